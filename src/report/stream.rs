//! Text that is made as it is written out. A report can be far larger than the results in it, so none is held whole.

use std::cell::RefCell;
use std::fmt::{self, Display, Write};
use std::io;

use serde::{Serialize, Serializer};

use crate::diagnostic::harmless;

/// Hands the text written to it to a closure, piece by piece.
struct Sink<F>(F);

impl<F: FnMut(&str) -> fmt::Result> Write for Sink<F> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        (self.0)(piece)
    }
}

/// For `serde_json`, which never splits a character between two writes.
impl<F: FnMut(&str) -> fmt::Result> io::Write for Sink<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.0)(str::from_utf8(bytes).map_err(io::Error::other)?).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `text` with `replacement(c)` in place of each character `c` that has one.
pub fn replaced<R: Display>(text: impl Display, replacement: impl Fn(char) -> Option<R>) -> impl Display {
    fmt::from_fn(move |f| {
        let write = |mut piece: &str| {
            while let Some((at, old, new)) = piece.char_indices().find_map(|(at, c)| Some((at, c, replacement(c)?))) {
                write!(f, "{}{new}", &piece[..at])?;
                piece = &piece[at + old.len_utf8()..];
            }
            f.write_str(piece)
        };
        write!(Sink(write), "{text}")
    })
}

/// `text` made safe for a terminal.
pub fn printable(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| write!(Sink(|piece: &str| f.write_str(&harmless(piece))), "{text}"))
}

/// `text` with `margin` spaces before each line that is not empty, and a line end after each.
pub fn indented(text: impl Display, margin: usize) -> impl Display {
    fmt::from_fn(move |f| {
        let mut is_mid_line = false;
        let write = |piece: &str| {
            piece.split_inclusive('\n').try_for_each(|line| {
                let margin = if is_mid_line || line == "\n" { 0 } else { margin };
                is_mid_line = !line.ends_with('\n');
                write!(f, "{:margin$}{line}", "")
            })
        };
        write!(Sink(write), "{text}")?;
        f.write_str(if is_mid_line { "\n" } else { "" })
    })
}

/// `value` as one line of JSON. The control characters that JSON lets through are escaped too, for a terminal's sake.
pub fn json_line(value: impl Serialize) -> impl Display {
    let json = fmt::from_fn(move |f| {
        serde_json::to_writer(Sink(|piece: &str| f.write_str(piece)), &value).or(Err(fmt::Error))
    });
    let escaped = replaced(json, |c| c.is_control().then(|| format!("\\u{:04x}", c as u32)));
    fmt::from_fn(move |f| writeln!(f, "{escaped}"))
}

/// A JSON object with these fields, in this order. Unlike `serde_json::json!` it copies nothing, and keeps arrays lazy.
macro_rules! object {
    ($($(#[$attribute:meta])* $field:ident: $value:expr),* $(,)?) => {{
        // Each field is its own type parameter.
        #[allow(non_camel_case_types)]
        {
            #[derive(serde::Serialize)]
            struct Object<$($field),*> { $($(#[$attribute])* $field: $field),* }
            Object { $($field: $value),* }
        }
    }};
}
pub(super) use object;

/// A JSON array whose items are made one at a time. It can be serialised only once.
pub struct LazyArray<'a, T>(RefCell<Option<Box<dyn Iterator<Item = T> + 'a>>>);

impl<'a, T> LazyArray<'a, T> {
    pub fn new(items: impl Iterator<Item = T> + 'a) -> Self {
        LazyArray(RefCell::new(Some(Box::new(items))))
    }

    pub fn take(&self) -> impl Iterator<Item = T> {
        self.0.take().expect("an array is written once")
    }
}

impl<T: Serialize> Serialize for LazyArray<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.take())
    }
}

//! Turns files into one list of tokens, with comments dropped and each `include` replaced by its file.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use logos::{Lexer, Logos};

use super::token::{Gap, Lexeme, Token, skip_line};
use super::{Loader, Origin, error};
use crate::diagnostic::Diagnostic;
use crate::limits::checkpoint;
use crate::source::{File, Sources, Span};

/// How deep includes may nest.
const INCLUDE_DEPTH_LIMIT: usize = 100;
/// How many includes a script may perform in all. Without it, a few short files could include each other for ever.
const INCLUDE_COUNT_LIMIT: usize = 10_000;

/// The tokens of a script and of all that it includes.
pub struct Scanned {
    pub lexemes: Vec<Lexeme>,
    /// The script's own file.
    pub whole: Span,
    /// The includes that failed.
    pub errors: Vec<Diagnostic>,
}

/// Fails if the script itself cannot be read.
pub fn scan_script(sources: &mut Sources, script: Origin, loader: &dyn Loader) -> Result<Scanned, Vec<Diagnostic>> {
    let (path, file) = match script {
        Origin::Text { name, text } => (Path::new(name), add_file(sources, name, text)),
        Origin::Path(path) => {
            let text = loader.read(path).map_err(|error| vec![unreadable(path, &error)])?;
            (path, add_file(sources, &path.to_string_lossy(), &text))
        }
    };
    let file = file.map_err(|error| vec![error])?;
    let open = vec![(path.to_owned(), loader.identity(path))];
    let mut includer = Includer { sources, loader, open, count: 0, lexemes: Vec::new(), errors: Vec::new() };
    includer.splice(&file);
    Ok(Scanned { lexemes: includer.lexemes, whole: file.span(), errors: includer.errors })
}

pub fn add_file(sources: &mut Sources, name: &str, text: &str) -> Result<Arc<File>, Diagnostic> {
    let limit = Sources::SIZE_LIMIT >> 20;
    let too_long = || Diagnostic::error(format!("`{name}` takes the script past the limit of {limit} MiB of text"));
    sources.add(name, text).ok_or_else(too_long)
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read `{}`: {error}", path.display()))
}

/// The tokens of `text`, which starts at the offset `start`.
pub fn scan(text: &str, start: u32) -> Vec<Lexeme> {
    let mut lexer = Token::lexer(text);
    let mut lexemes: Vec<Lexeme> = Vec::new();
    let mut gap = Gap::Line;
    while let Some(token) = lexer.next() {
        checkpoint(1, "reading the script");
        match token.unwrap_or(Token::Invalid) {
            Token::LineEnd => gap = Gap::Line,
            Token::LineComment => {}
            Token::BlockComment if gap == Gap::SameLine && !lexer.slice().contains('\n') => {}
            Token::BlockComment => gap = Gap::Comment,
            token => {
                let token = if token == Token::Print { print_or_name(&mut lexer, gap) } else { token };
                let range = lexer.span();
                if gap == Gap::Line && (range.start == 0 || text[..range.start].ends_with('\n')) {
                    gap = Gap::Margin;
                }
                let span = Span::new(start + range.start as u32, start + range.end as u32);
                push(&mut lexemes, Lexeme { token, gap, span });
                gap = Gap::SameLine;
            }
        }
    }
    lexemes
}

/// A print statement is one token, as far as the end of its line.
fn print_or_name(lexer: &mut Lexer<Token>, gap: Gap) -> Token {
    if gap == Gap::SameLine || !lexer.remainder().starts_with(|c: char| c.is_whitespace() && c != '\n') {
        return Token::Name;
    }
    skip_line(lexer);
    Token::Print
}

/// `(|` is put together here and not by longest match, which would break up `(|||` and `(|~|`.
fn push(lexemes: &mut Vec<Lexeme>, next: Lexeme) {
    match lexemes.last_mut() {
        Some(last)
            if (last.token, next.token) == (Token::RoundOpen, Token::Bar) && last.span.end == next.span.start =>
        {
            last.token = Token::MapOpen;
            last.span.end = next.span.end;
        }
        _ => lexemes.push(next),
    }
}

struct Includer<'a> {
    sources: &'a mut Sources,
    loader: &'a dyn Loader,
    /// The path and identity of each file being read, outermost first.
    open: Vec<(PathBuf, PathBuf)>,
    count: usize,
    lexemes: Vec<Lexeme>,
    errors: Vec<Diagnostic>,
}

impl Includer<'_> {
    fn splice(&mut self, file: &File) {
        let mut lexemes = scan(file.text(), file.span().start).into_iter().peekable();
        let mut at_boundary = true;
        while let Some(mut lexeme) = lexemes.next() {
            checkpoint(1, "reading the script");
            if std::mem::take(&mut at_boundary) {
                lexeme.gap = Gap::File;
            }
            if lexeme.token != Token::Include {
                self.lexemes.push(lexeme);
                continue;
            }
            at_boundary = true;
            let argument = lexemes.next_if(|next| next.gap == Gap::SameLine);
            let span = lexeme.span.to(argument.unwrap_or(lexeme).span);
            let quoted = argument.map_or("", |argument| &file.text()[file.range(argument.span)]);
            let result = match quoted.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
                Some(name) => self.include(name),
                None if quoted.starts_with(|c: char| !c.is_ascii()) => Err(error::stray(quoted)),
                None => Err(Diagnostic::error("`include` needs a file name in double quotes")),
            };
            self.errors.extend(result.err().map(|error| error.at(span)));
            if self.count > INCLUDE_COUNT_LIMIT {
                return;
            }
        }
    }

    fn include(&mut self, name: &str) -> Result<(), Diagnostic> {
        self.count += 1;
        if self.count > INCLUDE_COUNT_LIMIT {
            return Err(Diagnostic::error(format!("a script may perform at most {INCLUDE_COUNT_LIMIT} includes")));
        }
        if self.open.len() > INCLUDE_DEPTH_LIMIT {
            return Err(Diagnostic::error(format!("includes may nest at most {INCLUDE_DEPTH_LIMIT} deep")));
        }
        let (path, text) = self.find(name)?;
        let identity = self.loader.identity(&path);
        if let Some(first) = self.open.iter().position(|open| open.1 == identity) {
            let cycle = self.open[first..].iter().map(|open| &open.0).chain([&path]);
            let cycle: Vec<_> = cycle.map(|path| path.to_string_lossy()).collect();
            return Err(Diagnostic::error(format!("`{name}` includes itself")).note(cycle.join(" includes ")));
        }
        let file = add_file(self.sources, &path.to_string_lossy(), &text).inspect_err(|_| self.give_up())?;
        self.open.push((path, identity));
        self.splice(&file);
        self.open.pop();
        Ok(())
    }

    fn give_up(&mut self) {
        self.count = INCLUDE_COUNT_LIMIT + 1;
    }

    /// FDR looks beside the root script, and its manual says beside the including file.
    fn find(&self, name: &str) -> Result<(PathBuf, String), Diagnostic> {
        let beside = |index: usize| self.open[index].0.parent().unwrap_or(Path::new("")).join(name);
        let read = |path: PathBuf| match self.loader.read(&path) {
            Ok(text) => Ok((path, text)),
            Err(error) => Err(unreadable(&path, &error)),
        };
        read(beside(self.open.len() - 1)).or_else(|error| read(beside(0)).map_err(|_| error))
    }
}

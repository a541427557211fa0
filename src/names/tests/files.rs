//! Includes, and files as editors save them.

use super::*;
use crate::syntax::{FileSystem, Origin};

/// Writes the files to a new folder and loads the first.
fn load_files(files: &[(&str, &[u8])]) -> (Sources, Result<Program, Vec<Diagnostic>>) {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    load(Origin::Path(&folder.path().join(files[0].0)), &FileSystem, &[])
}

fn first_error(files: &[(&str, &[u8])]) -> String {
    let (sources, result) = load_files(files);
    describe(&sources, &result.unwrap_err()).remove(0)
}

#[test]
fn an_include_is_found_beside_its_file_or_the_root() {
    let (_, program) = unwrap(load_files(&[
        ("main.csp", b"module M\ninclude \"d\xc3\xa9 p/a.csp\" -- note\nendmodule\nw = M::x"),
        ("dé p/a.csp", b"include \"b.csp\"\nexports\ninclude \"c.csp\"\nx = y + z"),
        ("dé p/b.csp", b"y = 1"),
        ("c.csp", b"z = 2"),
    ]));
    assert_eq!(program.show(body(&program, "M::x")), "M::y + M::z");
}

#[test]
fn faulty_includes_are_located() {
    assert!(first_error(&[("a", b"\ninclude \"gone\"")]).starts_with("2: cannot read"));
    assert!(
        first_error(&[("a", b"include \"b\""), ("b", b"\n\ninclude \"./a\"")]).starts_with("3: `./a` includes itself")
    );
    assert!(first_error(&[("a", b"include b")]).contains("double quotes"));
    assert!(first_error(&[("a", b"x = 1 +\ninclude \"b\""), ("b", b"2")]).contains("cannot run on into another file"));
    assert!(first_error(&[("a", b"f(0) = 0\ninclude \"b\""), ("b", b"f(1) = 1")]).contains("in one file"));
}

#[test]
fn includes_that_multiply_are_stopped() {
    let text = |level: usize| if level < 40 { format!("include \"{}\"\n", level + 1).repeat(2) } else { String::new() };
    let files: Vec<_> = (0..=40).map(|level| (level.to_string(), text(level))).collect();
    let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
    assert!(first_error(&files).contains("at most 10000 includes"));
}

#[test]
fn every_usual_encoding_gives_the_same_program() {
    let clean = "channel a -- note\nP = a -> P\nassert P [T= P\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{FEFF}{clean}").encode_utf16().flat_map(unit).collect();
    let variants: [Vec<u8>; 9] = [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        format!("\u{FEFF}{clean}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [b"{- \x93caf\xe9\x94 -} ", clean.as_bytes(), b"-- \xe9"].concat(),
        clean.replace(' ', "\t").into(),
        clean.replace(' ', "\u{A0}").into(),
        clean.trim_end().into(),
    ];
    for bytes in variants {
        let (sources, program) = unwrap(load_files(&[("a.csp", &bytes)]));
        let [Query::Assertion(assertion)] = &program.queries[..] else { panic!("{bytes:?}") };
        assert!(shape(&program) == shape(&loaded(clean).1), "{bytes:?}");
        assert_eq!(sources.start(assertion.span).line, 3);
    }
    assert!(first_error(&[("a.csp", b"x = \xe9")]).contains("not UTF-8"));
}

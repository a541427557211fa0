//! Runs the examples in `README.md`, in `docs/` and in `tests/transcripts/`.
//!
//! Each document has a scratch folder of its own, with a copy of `specs/`. Its fenced blocks are taken in order.
//!
//! - A `csp` block is a whole script, and all its assertions must hold. If its first line is `-- NAME.csp`, it is
//!   instead saved under that name for the commands that follow; `-- NAME.csp, continued` appends to that file.
//!   Mark a block `csp fragment`, or `text`, to leave it alone.
//! - A `console` block holds commands, each after `$ `, with what it writes to standard output and standard error.
//!   A command is `tcsp ARGUMENTS` (or `target/release/tcsp`, or `cargo run --release --`), `cat FILE`, or `echo $?`
//!   for the last exit status. Words are split as a shell does, but there is no shell. Put other commands in `sh`.
//! - Under `tcsp repl`, whatever follows a prompt (`NAME.csp>`, `tcsp>`, `probe>`, `debug>` or a row of dots) is typed.
//! - In output, a line of just `...` stands for any lines. Durations and the sizes of searches are not compared.
//!
//! With `TCSP_BLESS=1`, output that does not match is rewritten in the document.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use regex_lite::Regex;
use tempfile::TempDir;
use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Document {
    folder: TempDir,
    status: Option<i32>,
    prompt: Regex,
    figure: Regex,
    faults: Vec<String>,
}

impl Document {
    fn new() -> Document {
        let folder = TempDir::new().unwrap();
        for entry in WalkDir::new(Path::new(ROOT).join("specs")).into_iter().flatten() {
            let copy = folder.path().join(entry.path().strip_prefix(ROOT).unwrap());
            if entry.path().is_dir() { fs::create_dir(copy) } else { fs::copy(entry.path(), copy).map(drop) }.unwrap();
        }
        let prompt = Regex::new(r"^(?:(?:\S+\.csp|tcsp|probe|debug)>|\.{4,})(?: |$)(.*)").unwrap();
        let figure =
            Regex::new(r"\b(\d+ min )?[\d.]+ m?s\b|· [\d,]+ (state|zone|view)s?, [\d,]+ transitions? ").unwrap();
        Document { folder, status: None, prompt, figure, faults: Vec::new() }
    }

    /// The document as it would be if every example in it were right.
    fn run(&mut self, text: &str) -> String {
        let fence = Regex::new(r"(?ms)^```(csp|console)\n(.*?)^```$").unwrap();
        let block = |found: &regex_lite::Captures| match &found[1] {
            "csp" => {
                self.script(&found[2]);
                found[0].to_owned()
            }
            _ => format!("```console\n{}```", self.console(&found[2])),
        };
        fence.replace_all(text, block).into_owned()
    }

    fn script(&mut self, text: &str) {
        let heading = Regex::new(r"^-- (\S+\.csp)(, continued)?\n").unwrap();
        let Some(named) = heading.captures(text) else {
            let output = self.tcsp(&["check".into(), "-".into()], text);
            if self.status != Some(0) {
                self.faults.push(format!("this script does not pass:\n{text}\n{output}"));
            }
            return;
        };
        let path = self.folder.path().join(&named[1]);
        let before = named.get(2).map(|_| fs::read_to_string(&path).unwrap() + "\n").unwrap_or_default();
        fs::write(path, before + text).unwrap();
    }

    fn console(&mut self, block: &str) -> String {
        let lines: Vec<&str> = block.lines().collect();
        let mut corrected = String::new();
        for exchange in lines.chunk_by(|_, line| !line.starts_with("$ ")) {
            let (command, expected) = (exchange[0], &exchange[1..]);
            let output = self.command(command, expected);
            let actual: Vec<&str> = output.trim_end().lines().collect();
            if self.matches(expected, &actual) {
                corrected += &(exchange.join("\n") + "\n");
            } else {
                self.faults.push(format!("{command}\n--- expected\n{}\n--- found\n{output}", expected.join("\n")));
                corrected += &([vec![command], elided(expected, actual)].concat().join("\n") + "\n");
            }
        }
        corrected
    }

    fn command(&mut self, line: &str, expected: &[&str]) -> String {
        let words = shlex::split(line).unwrap_or_default();
        let arguments = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["$", "echo", "$?"] => return self.status.map_or(String::new(), |status| status.to_string()),
            ["$", "cat", file] => return fs::read_to_string(self.folder.path().join(file)).unwrap(),
            ["$", "tcsp" | "target/release/tcsp", ..] => &words[2..],
            ["$", "cargo", "run", "--release", "--", ..] => &words[5..],
            _ => panic!("`{line}` is not a command that a `console` block can hold"),
        };
        if arguments.first().is_none_or(|command| command != "repl") {
            return self.tcsp(arguments, "");
        }
        let typed =
            expected.iter().filter_map(|line| self.prompt.captures(line)).map(|found| format!("{}\n", &found[1]));
        let input: String = typed.collect();
        self.tcsp(&[arguments, &["--echo".into()]].concat(), &input)
    }

    /// What the program writes to both streams, in the order in which a terminal would show it.
    fn tcsp(&mut self, arguments: &[String], input: &str) -> String {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut child = Command::new(env!("CARGO_BIN_EXE_tcsp"))
            .args(arguments)
            .current_dir(self.folder.path())
            .env("NO_COLOR", "1")
            .stdin(Stdio::piped())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let mut output = String::new();
        reader.read_to_string(&mut output).unwrap();
        self.status = child.wait().unwrap().code();
        output
    }

    fn matches(&self, expected: &[&str], actual: &[&str]) -> bool {
        let plain = |line: &str| self.figure.replace_all(line.trim_end(), "").into_owned();
        match (expected, actual) {
            (["...", rest @ ..], _) => (0..=actual.len()).any(|skipped| self.matches(rest, &actual[skipped..])),
            ([first, rest @ ..], [line, more @ ..]) => plain(first) == plain(line) && self.matches(rest, more),
            _ => actual.is_empty() && expected.iter().all(|line| line.is_empty()),
        }
    }
}

/// `actual`, with the same stretches left out as in `expected`, as far as their ends can still be found.
fn elided<'a>(expected: &[&'a str], mut actual: Vec<&'a str>) -> Vec<&'a str> {
    let mut from = 0;
    for (gap, _) in expected.iter().enumerate().filter(|&(_, &line)| line == "...") {
        let find = |from: usize, line: &str| actual[from..].iter().position(|&other| other == line).map(|at| from + at);
        let start = gap.checked_sub(1).map_or(Some(0), |before| find(from, expected[before]).map(|at| at + 1));
        let end = start.and_then(|start| expected.get(gap + 1).map_or(Some(actual.len()), |after| find(start, after)));
        if let (Some(start), Some(end)) = (start, end) {
            actual.splice(start..end, ["..."]);
            from = start + 1;
        }
    }
    actual
}

fn run_all(place: &str) {
    let entries = WalkDir::new(Path::new(ROOT).join(place)).sort_by_file_name().into_iter();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().into_path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    assert!(!paths.is_empty());
    let mut faults = Vec::new();
    for path in paths {
        let (mut document, text) = (Document::new(), fs::read_to_string(&path).unwrap().replace("\r\n", "\n"));
        let corrected = document.run(&text);
        if corrected != text && std::env::var_os("TCSP_BLESS").is_some() {
            fs::write(&path, corrected).unwrap();
        }
        faults.extend(document.faults.iter().map(|fault| format!("=== {}\n{fault}", path.display())));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_readme_is_true() {
    run_all("README.md");
}

#[test]
fn the_manual_is_true() {
    run_all("docs");
}

#[test]
fn transcripts_replay() {
    run_all("tests/transcripts");
}

#[test]
fn a_wrong_example_is_caught() {
    let mut document = Document::new();
    document.run("```csp\n-- a.csp\nN = 2\n```\n```console\n$ tcsp eval a.csp 'N + 1'\n3\n$ tcsp repl\n...\n```\n");
    assert_eq!(document.faults, [""; 0]);
    document.run("```console\n$ tcsp eval a.csp N\n3\n```\n```csp\nassert STOP :[deadlock free]\n```\n");
    assert_eq!(document.faults.len(), 2);
}

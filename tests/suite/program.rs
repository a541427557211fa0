//! Runs tcsp: the binary in a scratch folder, or the library on a text.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tcsp::{Options, Outcome, Script};
use tempfile::TempDir;

/// The outcome of each assertion, from one checker.
pub fn outcomes(text: &str, options: Options) -> Vec<Outcome> {
    let script = Script::from_text(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut checker = script.checker(options);
    script.assertions().map(|assertion| checker.check(assertion)).collect()
}

/// `script` with another value for a constant that has a line of its own.
pub fn with_constant(script: &str, name: &str, value: u32) -> String {
    let start = script.find(&format!("\n{name} = ")).unwrap() + 1;
    format!("{}{name} = {value}{}", &script[..start], &script[start + script[start..].find('\n').unwrap()..])
}

pub struct Folder(TempDir);

impl Folder {
    /// A folder with these files, each a path and its text.
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tcsp"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn pipe(&self, arguments: &str, input: &[u8]) -> Run {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Run {
        assert_eq!(self.status, Some(status), "{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Run {
        assert!(self.out.contains(text), "{text:?} is not in\n{}", self.out);
        self
    }

    #[track_caller]
    pub fn logs(self, text: &str) -> Run {
        assert!(self.err.contains(text), "{text:?} is not in\n{}", self.err);
        self
    }

    /// Ends with status 2, and says this on standard error.
    #[track_caller]
    pub fn refuses(self, text: &str) -> Run {
        self.exits(2).logs(text)
    }

    /// The object on each line.
    pub fn objects(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

/// One field of each object in an array, as an array.
pub fn column(objects: &Value, field: &str) -> Value {
    objects.as_array().unwrap().iter().map(|object| object[field].clone()).collect()
}

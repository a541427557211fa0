//! The command line. It is the only code that prints or exits.

mod arguments;
mod batch;
mod check;
mod eval;
mod failure;
mod graph;
mod job;
mod lint;
mod lsp;
mod manual;
mod output;
mod progress;
mod refines;
mod repl;
mod sweep;
mod system;
mod target;
mod worker;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use arguments::{Command, CommandLine};
use failure::{CliError, Status};
use output::Output;

/// Runs the program with the arguments of this process.
pub fn main() -> ExitCode {
    system::survive_full_files();
    let status = std::thread::scope(|scope| {
        system::spawn(scope, || CliError::on_panic(run))?.join().expect("the thread catches its panics")
    });
    ExitCode::from(status.unwrap_or_else(CliError::report) as u8)
}

fn run() -> Result<Status, CliError> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if words.first().and_then(|program| Path::new(program).file_stem()).is_some_and(|name| name == "refines") {
        words.splice(..1, ["tcsp".into(), "refines".into()]);
    }
    match CommandLine::parse_from(words).command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Lint(arguments) => lint::run(&arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Repl(arguments) => repl::run(arguments),
        Command::Graph(arguments) => graph::run(&arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Refines(arguments) => refines::run(&arguments),
        Command::Worker(arguments) => worker::run(&arguments),
        Command::Lsp(_) => lsp::run(),
        Command::Completions { shell } => generate(|text| {
            clap_complete::generate(shell, &mut CommandLine::command(), "tcsp", text);
            Ok(())
        }),
        Command::Man => generate(|text| manual::write(CommandLine::command(), text)),
    }
}

fn generate(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Result<Status, CliError> {
    let mut text = Vec::new();
    write(&mut text).expect("writing to memory succeeds");
    Output::Standard.write(&String::from_utf8_lossy(&text)).map(|()| Status::Success)
}

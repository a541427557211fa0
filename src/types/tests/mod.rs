mod annotations;
mod classes;
mod dots;
mod fuzz;
mod inference;
mod messages;
mod scale;

use super::{Types, check};
use crate::diagnostic::{Colour, Diagnostic};
use crate::names::{Program, load_text};
use crate::source::Sources;

/// Declarations that every script in these tests may use.
const PRELUDE: &str = "
datatype Colour = Red | Green
datatype Packet = Ack | Data.{0..3}.Bool | Wrap.Colour
channel go
channel num : {0..3}
channel pair : {0..3}.Bool
channel send : Packet
channel route : Colour.Packet.{0..3}
";

fn load(script: &str) -> (Sources, Program, Result<Types, Vec<Diagnostic>>) {
    let (sources, program) = load_text(&format!("{script}\n{PRELUDE}"));
    let program = program.unwrap_or_else(|errors| panic!("{}", render(&sources, &errors)));
    let types = check(&program);
    (sources, program, types)
}

fn render(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| diagnostic.render(sources, Colour::Plain)).collect()
}

#[track_caller]
fn accepted(script: &str) -> (Sources, Program, Types) {
    match load(script) {
        (sources, program, Ok(types)) => (sources, program, types),
        (sources, _, Err(errors)) => panic!("{}", render(&sources, &errors)),
    }
}

#[track_caller]
fn accepts(script: &str) {
    let (sources, _, types) = accepted(script);
    assert_eq!(render(&sources, types.warnings()), "");
}

/// The message of each error, with the text of each place that it marks.
fn errors(script: &str) -> Vec<(String, Vec<String>)> {
    let (sources, _, types) = load(script);
    let marked = |error: &Diagnostic| error.labels.iter().map(|label| sources.snippet(label.span).into()).collect();
    types.err().unwrap_or_default().iter().map(|error| (error.message.clone(), marked(error))).collect()
}

/// The script has just one error, which says `words`, at the text `place`.
#[track_caller]
fn refuses(script: &str, words: &str, place: &str) {
    let errors = errors(script);
    assert!(matches!(&errors[..], [(message, marked)] if message.contains(words) && marked[0] == place), "{errors:?}");
}

#[track_caller]
fn type_of(script: &str, expression: &str) -> String {
    let (mut sources, mut program, mut types) = accepted(script);
    let expr = program.add_expression(&mut sources, "input", expression).unwrap();
    types.add_expression(&program, expr).unwrap().text
}

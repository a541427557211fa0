//! Results in the formats of FDR's `refines`, for the programs that read them.

mod behaviour;
mod json;
mod plain;

pub use json::Json;
pub use plain::Plain;

use super::Answered;
use super::words::indent;
use crate::check::Outcome;
use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Span};

/// Callers look for the digits after `Version `.
pub const NAME: &str = concat!("tcsp Version ", env!("CARGO_PKG_VERSION"));

/// How much of a counterexample to give.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct RefinesView {
    /// Give verdicts without counterexamples
    #[arg(short, long)]
    pub brief: bool,
    /// Split each counterexample among the components
    #[arg(short, long)]
    pub divide: bool,
    /// Also give each trace with its hidden events named
    #[arg(long)]
    pub reveal_taus: bool,
}

/// Each starts with a location and a colon, and has its text indented on the next lines.
pub fn messages<'a>(sources: &Sources, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<String> {
    let message = |diagnostic: &Diagnostic| {
        let text: String =
            [&diagnostic.message].into_iter().chain(diagnostic.details()).map(|line| indent(line, 4)).collect();
        let place = diagnostic.span().map_or("<unknown location>".to_owned(), |span| location(sources, span));
        format!("{place}:\n{}", text.trim_end())
    };
    diagnostics.into_iter().map(message).collect()
}

/// These formats have no third verdict, so a limit that was reached is an error.
pub fn errors(sources: &Sources, entry: &Answered) -> Vec<String> {
    let Answered::Assertion(checked) = entry else { return messages(sources, entry.errors()) };
    let Outcome { reason, span, .. } = &checked.outcome;
    let limit = reason.as_ref().map(|reason| Diagnostic::error(format!("inconclusive: {reason}")).at(*span));
    messages(sources, entry.errors().iter().chain(&limit))
}

fn location(sources: &Sources, span: Span) -> String {
    let end = sources.end(span);
    match sources.start(span).line == end.line {
        true => format!("{}-{}", sources.describe(span), end.column),
        false => format!("{}-{}:{}", sources.describe(span), end.line, end.column),
    }
}

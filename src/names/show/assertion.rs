//! Prints assertions: in the form that FDR's output has, or as they are written.

use itertools::Itertools;

use crate::names::*;
use crate::source::{Sources, Span};
use crate::syntax::{self, CspModel};

/// The first word of each option of an assertion.
const OPTION_WORDS: [&str; 5] = ["tau", "partial", "symmetry", "for", "assuming"];

/// The tokens that `span` covers, each after one space if any comment or space is written before it.
fn spaced_tokens(sources: &Sources, span: Span) -> Vec<String> {
    let spans = syntax::scan(sources.snippet(span), span.start).into_iter().map(|lexeme| lexeme.span);
    let spaced = |end: &mut u32, token: Span| {
        let space = if std::mem::replace(end, token.end) < token.start { " " } else { "" };
        Some(format!("{space}{}", sources.snippet(token)))
    };
    spans.scan(span.start, spaced).collect()
}

fn starts_option(tokens: &[String]) -> bool {
    let start: String = tokens.iter().take(3).map(|token| token.trim_start()).collect();
    start.strip_prefix(":[").is_some_and(|rest| OPTION_WORDS.iter().any(|word| rest.starts_with(word)))
}

impl Program {
    /// Without the word `assert`, and with a leading `not` if it is negated.
    pub fn show_assertion(&self, assertion: &Assertion) -> String {
        let (not, options) = (if assertion.negated { "not " } else { "" }, &assertion.options);
        format!("{not}{}{}", self.show_claim(&assertion.claim), options_text(options, |id| self.show(id)))
    }

    /// The same with the script's own brackets and spelling, on one line and without comments. The options are those
    /// in force, which the command line may have changed.
    pub fn quote_assertion(&self, sources: &Sources, assertion: &Assertion) -> String {
        let tokens = spaced_tokens(sources, assertion.span);
        let end = (1..tokens.len()).find(|&index| starts_option(&tokens[index..])).unwrap_or(tokens.len());
        let quote = |id: ExprId| spaced_tokens(sources, self[id].span).concat();
        tokens[1..end].concat().trim_start().to_owned() + &options_text(&assertion.options, quote)
    }

    fn show_claim(&self, claim: &Claim) -> String {
        match *claim {
            Claim::Refinement { specification, model, implementation } => {
                format!("{} [{model}= {}", self.show_subject(specification), self.show(implementation))
            }
            Claim::Property { process, ref property, model } => {
                format!("{} {}", self.show_subject(process), self.show_property(property, model))
            }
            Claim::Boolean(condition) => self.show_subject(condition),
            Claim::Symmetric(subject, _) => format!("{} :[symmetric]", self.show_subject(subject)),
        }
    }

    /// A leading `not` would negate the assertion.
    fn show_subject(&self, id: ExprId) -> String {
        let text = self.show(id);
        if text.starts_with("not ") { format!("({text})") } else { text }
    }

    fn show_property(&self, property: &Property, model: Option<CspModel>) -> String {
        let (words, argument) = match *property {
            Property::Temporal(ref temporal) => return format!("|= {}", temporal.text),
            Property::DeadlockFree => ("deadlock free", String::new()),
            Property::DivergenceFree => ("divergence free", String::new()),
            Property::Deterministic => ("deterministic", String::new()),
            Property::TimelockFree => ("timelock free", String::new()),
            Property::ZenoFree => ("zeno free", String::new()),
            Property::HasTrace(trace) => ("has trace", format!(" {}", self.show(trace))),
            Property::BoundedResponse { triggers, responses, bound } => {
                let arguments: Vec<_> =
                    [triggers, responses].into_iter().chain(bound).map(|id| self.show(id)).collect();
                ("bounded response", format!(": ({})", arguments.join(", ")))
            }
        };
        format!(":[{words}{}]{argument}", model.map_or(String::new(), |model| format!(" [{model}]")))
    }
}

fn options_text(options: &AssertionOptions, show: impl Fn(ExprId) -> String) -> String {
    let AssertionOptions { tau_priority, partial_order, symmetry, ref any, ref assuming } = *options;
    let mut text = String::new();
    text.extend(tau_priority.map(|events| format!(" :[tau priority over]: {}", show(events))));
    text.extend(partial_order.map(|mode| match mode {
        PartialOrderMode::Precise => " :[partial order reduce]",
        PartialOrderMode::Hybrid => " :[partial order reduce [hybrid]]",
        PartialOrderMode::Fast => " :[partial order reduce [fast]]",
    }));
    text.extend(symmetry.map(|_| " :[symmetry reduce]"));
    for (words, arguments) in [("for any", any), ("assuming", assuming)] {
        if !arguments.is_empty() {
            text += &format!(" :[{words}]: {}", arguments.iter().map(|&id| show(id)).join(", "));
        }
    }
    text
}

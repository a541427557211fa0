//! What came of running a script, as the plain data that every format renders.

use std::time::Duration;

use super::words::settings;
use crate::check::{Outcome, Verdict};
use crate::diagnostic::Diagnostic;
use crate::names::{Assertion, Claim, ExprId, Name, Property};
use crate::script::Script;
use crate::source::{File, Sources, Span};

/// The results of one script.
#[derive(Clone, Debug, Default)]
pub struct ScriptReport {
    /// The script's name, as the user gave it.
    pub file: String,
    pub sources: Sources,
    pub overrides: Vec<Override>,
    /// Why the script did not load, or why nothing in it was selected. If there are any, there are no entries.
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// In the order written.
    pub entries: Vec<Answered>,
}

/// A constant that `-D` has replaced.
#[derive(Clone, Debug)]
pub struct Override {
    pub name: String,
    pub value: String,
    /// Its name in the definition that was not used, if the script has loaded.
    pub replaces: Option<Span>,
}

impl Override {
    pub fn new((name, value): &(String, String), script: Option<&Script>) -> Override {
        let place = |script: &Script| match script.program().lookup(name)? {
            Name::Definition(id) => Some(script.program()[id].span),
            _ => None,
        };
        Override { name: name.clone(), value: value.clone(), replaces: script.and_then(place) }
    }
}

/// The answer to one of a script's queries.
#[derive(Clone, Debug)]
pub enum Answered {
    Assertion(Box<Checked>),
    Print(Printed),
}

#[derive(Clone, Debug)]
pub struct Checked {
    /// As it is written, without the word `assert`.
    pub text: String,
    /// The same in the form that FDR's output has.
    pub normal_text: String,
    /// The process that is checked, or the expression of a Boolean assertion.
    pub subject: String,
    /// The left side of a refinement.
    pub specification: Option<String>,
    pub assertion: Assertion,
    pub outcome: Outcome,
}

impl Checked {
    pub fn new(script: &Script, assertion: &Assertion, outcome: Outcome) -> Checked {
        let (program, (subject, specification)) = (script.program(), sides(assertion));
        Checked {
            text: script.describe(assertion),
            normal_text: program.show_assertion(assertion),
            subject: program.show(subject),
            specification: specification.map(|expr| program.show(expr)),
            assertion: assertion.clone(),
            outcome,
        }
    }

    /// The sentences that qualify the verdict. The first says why it has failed, if no counterexample can.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.failure().into_iter().chain(self.outcome.notes.iter().map(String::as_str))
    }

    fn failure(&self) -> Option<&'static str> {
        Some(match (&self.assertion.claim, self.assertion.negated) {
            _ if self.outcome.verdict != Verdict::Failed => return None,
            (Claim::Boolean(_), false) => "the expression is false",
            (_, false) => return None,
            (Claim::Boolean(_), true) => "the expression after `not` is true",
            (Claim::Refinement { .. }, true) => "`assert not` expects a counterexample, but the refinement holds",
            (Claim::Property { property: Property::HasTrace(_), .. }, true) => {
                "`assert not` expects the trace to be impossible, but the process has it"
            }
            (_, true) => "`assert not` expects a counterexample, but the process has this property",
        })
    }
}

/// What an assertion checks, and the specification if it is a refinement.
pub fn sides(assertion: &Assertion) -> (ExprId, Option<ExprId>) {
    match assertion.claim {
        Claim::Refinement { specification, implementation, .. } => (implementation, Some(specification)),
        Claim::Property { process: expr, .. } | Claim::Boolean(expr) | Claim::Symmetric(expr, _) => (expr, None),
    }
}

#[derive(Clone, Debug)]
pub struct Printed {
    pub span: Span,
    /// Without the word `print`.
    pub text: String,
    pub value: Result<String, Diagnostic>,
}

impl ScriptReport {
    /// Records that a limit was reached while the script was loading. Its assertions are unknown, so one called `load`
    /// stands for them all, and no reader of any format can take the lack of results for a pass.
    pub fn stop_loading(&mut self, reason: String, elapsed: Duration) {
        let span = self.sources.add(&self.file, "").expect("no text has been added").span();
        let claim = Claim::Boolean(ExprId(0));
        let assertion = Assertion { span, negated: false, claim, options: Default::default() };
        let outcome = Outcome { elapsed, reason: Some(reason), ..Outcome::new(span, Verdict::Inconclusive) };
        let [text, normal_text, subject] = ["load"; 3].map(String::from);
        let checked = Checked { text, normal_text, subject, specification: None, assertion, outcome };
        self.entries.push(Answered::Assertion(Box::new(checked)));
    }

    /// The name and the value of each override.
    pub fn settings(&self) -> impl Iterator<Item = (&String, &String)> {
        self.overrides.iter().map(|Override { name, value, .. }| (name, value))
    }

    /// What to say beside a line, counted from 1, that defines a constant which `-D` has replaced.
    pub fn replacement_on(&self, file: &File, line: usize) -> Option<String> {
        let is_here = |span| self.sources.file(span).span() == file.span() && self.sources.start(span).line == line;
        let own = self.overrides.iter().filter(|given| given.replaces.is_some_and(is_here));
        let given = settings(own.map(|Override { name, value, .. }| (name, value)));
        (!given.is_empty()).then(|| format!("this run has {given}"))
    }

    pub fn assertions(&self) -> impl Iterator<Item = &Checked> {
        self.entries.iter().filter_map(|entry| match entry {
            Answered::Assertion(checked) => Some(&**checked),
            Answered::Print(_) => None,
        })
    }

    pub fn prints(&self) -> impl Iterator<Item = &Printed> {
        self.entries.iter().filter_map(|entry| match entry {
            Answered::Assertion(_) => None,
            Answered::Print(printed) => Some(printed),
        })
    }

    /// A script that did not load counts as one error, and so does each `print` that failed.
    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        let load = (!self.errors.is_empty()).then_some(Verdict::Error);
        self.entries.iter().filter_map(Answered::verdict).chain(load)
    }

    pub fn tally(&self) -> Tally {
        self.verdicts().collect()
    }

    /// The time spent on the assertions.
    pub fn elapsed(&self) -> Duration {
        self.assertions().map(|checked| checked.outcome.elapsed).sum()
    }
}

impl Answered {
    pub fn errors(&self) -> &[Diagnostic] {
        match self {
            Answered::Assertion(checked) => &checked.outcome.errors,
            Answered::Print(printed) => printed.value.as_ref().err().map_or(&[], std::slice::from_ref),
        }
    }

    pub fn is_problem(&self) -> bool {
        self.verdict().is_some_and(|verdict| verdict != Verdict::Passed)
    }

    /// Whether coverage was measured, and the process was not seen to take everything.
    pub fn lacks_coverage(&self) -> bool {
        let Answered::Assertion(checked) = self else { return false };
        checked.outcome.coverage.as_ref().is_some_and(|coverage| !coverage.is_full())
    }

    /// A `print` that has a value has no verdict.
    pub fn verdict(&self) -> Option<Verdict> {
        match self {
            Answered::Assertion(checked) => Some(checked.outcome.verdict),
            Answered::Print(printed) => printed.value.is_err().then_some(Verdict::Error),
        }
    }
}

/// How often each verdict was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally([usize; VERDICTS.len()]);

impl Tally {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.0[verdict as usize]
    }

    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// The verdicts that were given at all.
    pub fn given(self) -> impl Iterator<Item = Verdict> {
        VERDICTS.into_iter().filter(move |&verdict| self.count(verdict) > 0)
    }

    /// The verdict on the whole: an error outweighs a failure, and a failure a limit.
    pub fn verdict(&self) -> Verdict {
        let gravest_first = [Verdict::Error, Verdict::Failed, Verdict::Inconclusive];
        gravest_first.into_iter().find(|&verdict| self.count(verdict) > 0).unwrap_or(Verdict::Passed)
    }
}

impl FromIterator<Verdict> for Tally {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Tally {
        let mut tally = Tally::default();
        verdicts.into_iter().for_each(|verdict| tally.0[verdict as usize] += 1);
        tally
    }
}

/// Every verdict, in the order in which summaries and legends list them.
pub const VERDICTS: [Verdict; 4] = [Verdict::Passed, Verdict::Failed, Verdict::Inconclusive, Verdict::Error];

pub fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "passed",
        Verdict::Failed => "failed",
        Verdict::Inconclusive => "inconclusive",
        Verdict::Error => "error",
    }
}

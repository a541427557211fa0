//! Finds the events, branches and timeouts that a checked process never takes.
//!
//! A check may stop at its first fault, or skip states by a reduction, so its search says nothing of this. Coverage has
//! a search of its own, of the process alone, with no compression, minimisation, symmetry or partial order. It has a
//! compiler of its own too, in which each branch and timeout carries a marker that changes nothing. So a check without
//! coverage pays nothing for it.

mod ledger;
mod search;
mod sites;

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use self::search::CoverageSearch;
use self::sites::CoverageSite;
use super::checker::new_compiler;
use super::{EngineKind, Options, question};
use crate::compile::Compiler;
use crate::diagnostic::catch_panic;
use crate::error::{Error, Result};
use crate::limits::Limit;
use crate::names::{Assertion, ExprId, Program, SectionId};
use crate::source::{Sources, Span};
use crate::term::{Compressions, Equivalence};
use crate::threads::Threads;
use crate::types::Types;

/// What a process takes of the definitions that it names. For a refinement the process is the implementation.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// The first assertion of the checker that has this coverage.
    pub assertion: Span,
    /// What was not taken, in the order written, without what is written inside another gap.
    pub gaps: Vec<CoverageGap>,
    /// Why the search did not end. The gaps may then yet be taken.
    pub reason: Option<String>,
    /// Whether the assertion leaves constants open. Coverage is for the values that they have in the script.
    pub is_for_given_values: bool,
    /// The kind of search.
    pub engine: EngineKind,
    /// The states or zones that it visited. It ends as soon as everything has been taken.
    pub states: u64,
    /// The limit that is the reason, if one is. The end of its budget counts as [`Limit::Capacity`].
    pub(crate) limit: Option<Limit>,
    shares: [CoverageShare; 3],
}

/// What a process can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum SiteKind {
    /// A prefix. It is taken if any of its events is performed, hidden or not.
    Event,
    /// A process that a condition, a clause, `|~|`, `;` or an exception may start.
    Branch,
    /// `[>`, `[>{d}`, `/\{d}`, or a `WAIT(d)` that races against events.
    Timeout,
}

/// A place that was not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CoverageGap {
    /// What is written there.
    pub kind: SiteKind,
    /// The event, the process of the branch, or the operator of the timeout.
    pub span: Span,
}

/// How many places of one kind there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CoverageShare {
    /// Those that were seen to be taken.
    pub taken: usize,
    /// All of them.
    pub total: usize,
}

impl Coverage {
    /// The count for one kind of place.
    pub fn share(&self, kind: SiteKind) -> CoverageShare {
        self.shares[kind as usize]
    }

    /// Whether everything is taken.
    pub fn is_full(&self) -> bool {
        self.shares.iter().all(|share| share.taken == share.total)
    }

    fn says_the_same_as(&self, other: &Coverage) -> bool {
        let words = |it: &Coverage| (it.gaps.clone(), it.shares, it.reason.clone(), it.is_for_given_values);
        words(self) == words(other)
    }
}

/// What a checker lends to a search for coverage.
pub(super) struct CoverageScope<'a> {
    pub program: &'a Arc<Program>,
    pub types: &'a Arc<Types>,
    pub sources: &'a Sources,
    pub options: &'a Options,
    pub threads: &'a Arc<Threads>,
    /// The work that the search may count.
    pub budget: Option<u64>,
}

/// A process, and how an assertion reads it.
#[derive(PartialEq, Eq, Hash)]
struct CoverageSubject {
    text: String,
    section: Option<SectionId>,
    timed: bool,
    low: Option<ExprId>,
    is_open: bool,
}

/// Those that have been measured. Assertions about one process share one.
#[derive(Default)]
pub(super) struct Coverages(HashMap<CoverageSubject, Arc<Coverage>>);

impl Coverages {
    /// `None` if the assertion is about no process.
    pub fn of(&mut self, assertion: &Assertion, scope: &CoverageScope) -> Option<Arc<Coverage>> {
        let process = question::sides(&assertion.claim).last()?;
        let subject = CoverageSubject {
            text: scope.program.show(process),
            section: scope.program[process].section,
            timed: question::is_timed(scope.program, &assertion.claim),
            low: assertion.options.tau_priority,
            is_open: !assertion.options.any.is_empty(),
        };
        let is_final = |known: &&Arc<Coverage>| known.limit != Some(Limit::Capacity) || scope.budget.is_some();
        if let Some(known) = self.0.get(&subject).filter(is_final) {
            return Some(known.clone());
        }
        let measured = measure(scope, assertion.span, process, &subject);
        let earlier = self.0.values().find(|earlier| earlier.says_the_same_as(&measured)).cloned();
        let coverage = earlier.unwrap_or_else(|| measured.into());
        self.0.insert(subject, coverage.clone());
        Some(coverage)
    }
}

fn measure(scope: &CoverageScope, assertion: Span, process: ExprId, subject: &CoverageSubject) -> Coverage {
    let sites = sites::sites(scope.program, scope.types, scope.sources, process);
    let mut search = CoverageSearch::new(scope, sites.clone());
    let ended = catch_panic(|| run(scope, &mut search, process, subject)).unwrap_or_else(|fault| Err(fault.into()));
    let missed = missed_by_all(&sites, &search.missed);
    let is_blind = search.ledger.is_blind;
    let reason = match &ended {
        _ if missed.is_empty() => None,
        _ if is_blind => Some("it cannot see inside `chase`, `deter` or a watchdog".into()),
        ended => ended.as_ref().err().map(|error| reason(scope.sources, error)),
    };
    let share = |kind| {
        let count =
            |sites: &[CoverageSite]| sites.iter().filter(|it| it.kind == kind).map(|it| it.span).unique().count();
        CoverageShare { taken: count(&sites) - count(&missed), total: count(&sites) }
    };
    let limit = match ended {
        Err(Error::Limit(limit, _)) => Some(limit),
        Err(Error::Fuel) => Some(Limit::Capacity),
        _ => None,
    };
    Coverage {
        assertion,
        gaps: if is_blind { Vec::new() } else { outermost(scope.program, &missed) },
        limit: limit.filter(|_| reason.is_some()),
        reason,
        is_for_given_values: subject.is_open,
        engine: search.engine,
        states: search.states,
        shares: [SiteKind::Event, SiteKind::Branch, SiteKind::Timeout].map(share),
    }
}

fn run(scope: &CoverageScope, search: &mut CoverageSearch, process: ExprId, subject: &CoverageSubject) -> Result<()> {
    let mut compiler = new_compiler(scope.program.clone(), scope.types.clone(), scope.options);
    compiler.evaluator.set_limits(scope.options.start_limits().with_threads(scope.threads.clone()));
    compiler.evaluator.marked = search.missed.iter().filter_map(|it| Some((it.expr, it.marker?))).collect();
    compiler.minimises_leaves = false;
    let mut tour = |compiler: &mut Compiler| {
        let mut side = question::side(compiler, process, Equivalence::Failures, subject.timed, subject.low)?;
        side.context.compressions = Compressions::Ignored;
        search.run(compiler, side)
    };
    match scope.budget {
        Some(budget) => compiler.rationed(budget, tour),
        None => tour(&mut compiler),
    }
}

fn reason(sources: &Sources, error: &Error) -> String {
    if *error == Error::Fuel {
        return "the process is large or infinite; with `--timeout`, the search goes on for that long".into();
    }
    let diagnostic = error.diagnostic();
    match diagnostic.span() {
        Some(span) => format!("its search met an error at {}: {}", sources.describe(span), diagnostic.message),
        None => diagnostic.message,
    }
}

/// The instances of a module have the same places. One is missed only if all of them miss it.
fn missed_by_all(sites: &[CoverageSite], missed: &[CoverageSite]) -> Vec<CoverageSite> {
    let missing: HashSet<_> = missed.iter().map(|site| (site.kind, site.expr)).collect();
    let taken = sites.iter().filter(|site| !missing.contains(&(site.kind, site.expr)));
    let taken: HashSet<_> = taken.map(|site| (site.kind, site.span)).collect();
    missed.iter().copied().filter(|site| !taken.contains(&(site.kind, site.span))).collect()
}

/// What is written after a gap is missed because of it, and would only bury it.
fn outermost(program: &Program, missed: &[CoverageSite]) -> Vec<CoverageGap> {
    let extent = |site: &CoverageSite| program[site.expr].span;
    let outer_first =
        |site: &&CoverageSite| (extent(site).start, u32::MAX - extent(site).end, site.kind == SiteKind::Event);
    let (mut gaps, mut end) = (Vec::new(), 0);
    for site in missed.iter().sorted_by_key(outer_first) {
        if extent(site).end > end {
            end = extent(site).end;
            gaps.push(CoverageGap { kind: site.kind, span: site.span });
        }
    }
    gaps.sort_by_key(|gap| gap.span);
    gaps
}

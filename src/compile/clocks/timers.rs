//! Steps terms whose running timers are numbered, and says what becomes of each timer.
//!
//! A *marked* term has its timers numbered from 0, and they never count down. Stepping it by the
//! ordinary semantics leaves the marks on the survivors, so the unmarked timers are the fresh ones.
//!
//! Two kinds of τ are *inert*: that of `SKIP ; P`, and that by which `WAIT_BETWEEN` or `CHAOS` picks a
//! delay. No other move can see or disable them, and no time passes first, so they are taken at once.
//! The delay is left open, as a range. Where a delay that makes no sense is a dead end, a τ that may start one is not
//! inert: the state before it would be lost with it, and the other moves of that state may show a failure.

use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::process::{CLOCKED, Features, admit, is_skip, runs, tock_is_not_time, unsupported};
use crate::compile::Compiler;
use crate::compile::build::IsExit;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::{FRESH, Timer, TimerSources};
use crate::semantics::operator::Then;
use crate::semantics::{Derivation, Moves, Semantics};
use crate::stack::with_stack;
use crate::term::{Operator, Term, TermId, Tock};

/// A longer run of inert τs may be a divergence, so its next τ stays an ordinary edge.
const MAX_INERT: usize = 64;

/// One step of a marked term.
#[derive(Clone, Debug)]
pub struct MarkedStep {
    pub term: TermId,
    pub sources: TimerSources,
    /// Whether it picks a delay. Its one fresh timer is then that delay; it has none if the delay must be 0.
    pub picks: bool,
}

/// A step, and the inert τs that follow it.
#[derive(Clone, Debug)]
pub struct InertRun(pub SmallVec<[MarkedStep; 2]>);

/// An event transition of a marked term.
pub struct MarkedMove {
    pub event: Event,
    pub run: InertRun,
    pub is_strict: bool,
}

impl InertRun {
    pub fn end(&self) -> TermId {
        self.0[self.0.len() - 1].term
    }

    pub fn sources(&self) -> TimerSources {
        run_sources(&self.0)
    }
}

/// The sources of one step or more in a row.
#[inline]
pub fn run_sources(run: &[MarkedStep]) -> TimerSources {
    if run[run.len() - 1].sources.is_empty() {
        return TimerSources::new();
    }
    run[1..].iter().fold(run[0].sources.clone(), |sources, marked| compose(&sources, &marked.sources))
}

/// The sources of two steps in a row.
pub fn compose(first: &[u16], second: &[u16]) -> TimerSources {
    second.iter().map(|&source| if source == FRESH { FRESH } else { first[source as usize] }).collect()
}

/// Steps the terms of one leaf. Marks mean nothing to any other.
#[derive(Default)]
pub struct TimerStepper {
    features: Features,
    /// What a mark stands for: the timer's number, and its earliest expiry.
    marks: IndexSet<(u16, i64), foldhash::fast::RandomState>,
    timers: HashMap<TermId, SmallVec<[Timer; 1]>>,
    exits: HashSet<TermId>,
    /// The terms that have been reached with a timer already running.
    inheritors: HashSet<TermId>,
    /// The terms that are exits once their timer has expired, or would be now but for their timers.
    near_exits: Vec<TermId>,
    /// Buffers that are not in use.
    #[expect(clippy::vec_box, reason = "each is large, and is taken out for every step")]
    spare: Vec<Box<Moves>>,
}

/// Rebuilds a term with each running timer replaced, from left to right.
pub fn map_timers(
    compiler: &mut Compiler,
    term: TermId,
    replace: &mut dyn FnMut(&mut Compiler, TermId) -> Result<TermId>,
) -> Result<TermId> {
    match compiler.evaluator.term(term) {
        Term::Wait { .. } => replace(compiler, term),
        Term::Operator(operator, operands) => {
            let (operator, mut operands, mut changed) = (*operator, operands.clone(), false);
            let active = operator.active(operands.len());
            for operand in &mut operands[..active] {
                let replaced = with_stack(|| map_timers(compiler, *operand, replace))?;
                changed |= std::mem::replace(operand, replaced) != replaced;
            }
            Ok(if changed { compiler.compose(operator, operands) } else { term })
        }
        _ => Ok(term),
    }
}

fn parts(semantics: &Semantics, timer: TermId) -> (i64, TermId, Option<u32>, Tock) {
    let Term::Wait { remaining, then, clock, tock } = *semantics.evaluator.term(timer) else {
        unreachable!("only a timer is replaced")
    };
    (remaining, then, clock, tock)
}

fn has_inert_tau(semantics: &Semantics, term: &Term) -> bool {
    match term {
        Term::Operator(operator, operands) => is_skip(semantics, operands[0]) && operator.is_sequential(),
        _ => matches!(term, Term::WaitBetween { .. } | Term::Chaos(_)),
    }
}

fn is_inert(semantics: &Semantics, moves: &Moves, index: u32) -> bool {
    let step = moves.tau_origin(index);
    matches!(step.derivation, Derivation::Choose { .. } | Derivation::Firing { then: Then::Become(_), .. })
        && has_inert_tau(semantics, semantics.evaluator.term(step.source))
}

/// Whether an expiry could take a move away: a priority operator can block it, or it binds the `u` of a timed prefix.
fn is_strict(semantics: &mut Semantics, moves: &Moves, index: u32) -> Result<bool> {
    let mut pending = vec![index];
    while let Some(index) = pending.pop() {
        let Term::Operator(operator, _) = *semantics.evaluator.term(moves.get(index).source) else { continue };
        for &(_, part) in moves.parts(index) {
            if matches!(operator, Operator::Until(_))
                || semantics.blocking_flag(operator, moves.get(part).event)?.is_some()
            {
                return Ok(true);
            }
            pending.push(part);
        }
    }
    Ok(false)
}

impl TimerStepper {
    pub fn new(features: Features) -> TimerStepper {
        TimerStepper { features, ..TimerStepper::default() }
    }

    pub fn timers(&self, term: TermId) -> &[Timer] {
        self.timers.get(&term).map_or(&[], |timers| timers)
    }

    pub fn is_exit(&self, term: TermId) -> bool {
        self.exits.contains(&term)
    }

    pub fn has_exits(&self) -> bool {
        !self.exits.is_empty()
    }

    /// Whether the order of an expiry and another step can decide if an exit is passed. Guards assume that it cannot.
    pub fn has_racing_exits(&self) -> bool {
        self.has_exits() && self.near_exits.iter().any(|term| self.inheritors.contains(term))
    }

    /// How a head-normal term starts.
    pub fn start(&mut self, compiler: &mut Compiler, term: TermId, is_exit: &mut IsExit) -> Result<InertRun> {
        let first = self.mark(compiler, term, None, &mut |_, _| false)?;
        self.follow(compiler, first, is_exit)
    }

    /// The event transitions of a marked term, and whether it lets time pass.
    pub fn steps(
        &mut self,
        compiler: &mut Compiler,
        term: TermId,
        is_exit: &mut IsExit,
    ) -> Result<(Vec<MarkedMove>, bool)> {
        let mut steps = Vec::new();
        let evolves = self.visit_steps(compiler, term, is_exit, |event, run, is_strict| {
            steps.push(MarkedMove { event, run: InertRun(run.into()), is_strict });
        })?;
        Ok((steps, evolves))
    }

    /// As [`TimerStepper::steps`], but it hands on the parts of each [`MarkedMove`] in turn.
    pub fn visit_steps(
        &mut self,
        compiler: &mut Compiler,
        term: TermId,
        is_exit: &mut IsExit,
        mut visit: impl FnMut(Event, &[MarkedStep], bool),
    ) -> Result<bool> {
        admit(compiler, term, self.features)?;
        let mut moves = self.spare.pop().unwrap_or_default();
        compiler.moves(term, self.features.context(), &mut moves)?;
        // An operator may swallow a `tock` that finds no partner here, though with time read as `tock` it has one.
        if self.features.tock.is_some_and(|tock| moves.occurs_within(tock)) {
            return Err(tock_is_not_time("`tock` is written as an event"));
        }
        let mut count = 0;
        for (index, step) in moves.iter().filter(|(_, step)| step.event != Event::TIME) {
            let is_menu = |&target: &TermId| matches!(compiler.evaluator.term(target), Term::Menu(..));
            // A menu has no timer to mark and no τ to follow, and a move with a plain target has no operator above it.
            if let Some(term) = compiler.plain_target(&moves, index).filter(is_menu) {
                self.note_exit(compiler, term, is_exit);
                visit(step.event, &[MarkedStep { term, sources: TimerSources::new(), picks: false }], false);
            } else {
                let first = self.take(compiler, &moves, index, is_exit)?;
                let is_strict = self.features.has_strict_edges() && is_strict(compiler, &moves, index)?;
                visit(step.event, &self.follow(compiler, first, is_exit)?.0, is_strict);
            }
            count += 1;
        }
        let evolves = count < moves.indices().len();
        self.spare.push(moves);
        compiler.spend(count + 1)?;
        Ok(evolves)
    }

    /// Says whether a term with no marked timer is an exit, and remembers it if so.
    fn note_exit(&mut self, compiler: &mut Compiler, term: TermId, is_exit: &mut IsExit) -> bool {
        self.is_exit(term) || is_exit(compiler, term) && self.exits.insert(term)
    }

    /// What a marked term is once timer number `timer` has expired.
    pub fn expire(
        &mut self,
        compiler: &mut Compiler,
        term: TermId,
        timer: u16,
        is_exit: &mut IsExit,
    ) -> Result<InertRun> {
        let mut numbers = 0..;
        let expired = map_timers(compiler, term, &mut |compiler, wait| {
            if numbers.next() == Some(timer) {
                compiler.head_normal_form(parts(compiler, wait).1, CLOCKED)
            } else {
                Ok(wait)
            }
        })?;
        let first = self.mark(compiler, expired, None, is_exit)?;
        self.near_exits.extend(self.is_exit(first.term).then_some(term));
        // A timer of no length has run out as it starts. If inert τs led from one to the next for ever, some timer would
        // always have run out, and no strict move could be made.
        if self.features.has_strict_edges() && compiler.evaluator.may_be_zero(self.timers(term)[timer as usize].latest)
        {
            return Ok(InertRun([first].into_iter().collect()));
        }
        self.follow(compiler, first, is_exit)
    }

    /// The plain term in which each timer has this much time left, or never expires.
    pub fn concretise(compiler: &mut Compiler, term: TermId, left: &[Option<i64>]) -> Result<TermId> {
        let mut left = left.iter();
        map_timers(compiler, term, &mut |compiler, wait| {
            let (_, then, _, tock) = parts(compiler, wait);
            match left.next() {
                None => Ok(wait),
                Some(None) => Ok(compiler.evaluator.intern(Term::Stop(None))),
                Some(Some(..=0)) => compiler.head_normal_form(then, CLOCKED),
                Some(&Some(remaining)) => {
                    Ok(compiler.evaluator.intern(Term::Wait { remaining, then, clock: None, tock }))
                }
            }
        })
    }

    fn take(&mut self, compiler: &mut Compiler, moves: &Moves, index: u32, is_exit: &mut IsExit) -> Result<MarkedStep> {
        let range = moves.choices(index).map(|range| Timer { earliest: *range.start(), latest: *range.end() });
        let is_chaos = matches!(compiler.evaluator.term(moves.tau_origin(index).source), Term::Chaos(_));
        if range.is_some_and(Timer::is_endless) && !is_chaos {
            return Err(unsupported("a delay has no upper bound"));
        }
        let target = compiler.target(moves, index, range.map_or(1, |range| range.latest), self.features.context())?;
        self.mark(compiler, target, range, is_exit)
    }

    /// Numbers the timers of a term afresh. `picked` is the range of the one that has no mark, if it has a range.
    fn mark(
        &mut self,
        compiler: &mut Compiler,
        term: TermId,
        picked: Option<Timer>,
        is_exit: &mut IsExit,
    ) -> Result<MarkedStep> {
        let (mut sources, mut timers, picks) = (TimerSources::new(), SmallVec::new(), picked.is_some());
        let is_marked = |term: &Term| matches!(term, Term::Wait { clock: Some(_), .. });
        let can_leave = !picks && term != TermId::TERMINATED && !runs(compiler, term, &is_marked);
        if can_leave && self.note_exit(compiler, term, is_exit) {
            return Ok(MarkedStep { term, sources, picks });
        }
        let term = map_timers(compiler, term, &mut |compiler, wait| {
            let (latest, then, mark, tock) = parts(compiler, wait);
            let fresh = (FRESH, picked.map_or(latest, |range| range.earliest));
            let (source, earliest) = mark.map_or(fresh, |mark| self.marks[mark as usize]);
            if sources.len() >= FRESH as usize / 2 {
                return Err(Error::too_many("the timers of a component"));
            }
            let clock = Some(self.marks.insert_full((sources.len() as u16, earliest)).0 as u32);
            sources.push(source);
            timers.push(Timer { earliest, latest });
            Ok(compiler.evaluator.intern(Term::Wait { remaining: latest, then, clock, tock }))
        })?;
        if sources.iter().any(|&source| source != FRESH) && self.inheritors.insert(term) && is_exit(compiler, term) {
            self.near_exits.push(term);
        }
        if !timers.is_empty() {
            self.timers.insert(term, timers);
        }
        Ok(MarkedStep { term, sources, picks })
    }

    fn follow(&mut self, compiler: &mut Compiler, first: MarkedStep, is_exit: &mut IsExit) -> Result<InertRun> {
        let mut inert_run = InertRun([first].into_iter().collect());
        while inert_run.0.len() <= MAX_INERT
            && let Some(marked) = self.inert_step(compiler, inert_run.end(), is_exit)?
        {
            inert_run.0.push(marked);
        }
        Ok(inert_run)
    }

    /// A step to an exit is never inert, since it is a move of the network. Nor is one from a term with a fault.
    fn inert_step(
        &mut self,
        compiler: &mut Compiler,
        term: TermId,
        is_exit: &mut IsExit,
    ) -> Result<Option<MarkedStep>> {
        if self.features.fairness || self.is_exit(term) || !runs(compiler, term, &|part| has_inert_tau(compiler, part))
        {
            return Ok(None);
        }
        let mut moves = self.spare.pop().unwrap_or_default();
        let marked = admit(compiler, term, self.features)
            .and_then(|()| compiler.moves(term, self.features.context(), &mut moves))
            .and_then(|()| {
                for (index, step) in moves.iter() {
                    if step.event == Event::TAU && is_inert(compiler, &moves, index) {
                        let marked = self.take(compiler, &moves, index, is_exit)?;
                        if !self.may_be_dead_end(compiler, &marked) {
                            return Ok(Some(marked));
                        }
                    }
                }
                Ok(None)
            });
        self.spare.push(moves);
        Ok(unless_faulty(marked)?.flatten().filter(|marked| !self.is_exit(marked.term)))
    }

    /// An empty range is a fault as soon as it runs, so the blame lies with the step to it and not with the pick.
    fn may_be_dead_end(&self, compiler: &Compiler, marked: &MarkedStep) -> bool {
        if !compiler.broken_delays_are_dead_ends || marked.picks {
            return false;
        }
        let may_break = |earliest, latest| compiler.evaluator.may_be_broken(earliest, latest);
        let mut timers = self.timers(marked.term).iter().zip(&marked.sources);
        timers.any(|(timer, &source)| source == FRESH && may_break(timer.earliest, timer.latest))
            || runs(
                compiler,
                marked.term,
                &|part| matches!(*part, Term::WaitBetween { lo, hi, .. } if may_break(lo, hi)),
            )
    }
}

/// `None` for a fault in the script or a term that zones cannot follow, which counts only once the whole process reaches it.
pub fn unless_faulty<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Script(_) | Error::Unsupported(_)) => Ok(None),
        other => other.map(Some),
    }
}

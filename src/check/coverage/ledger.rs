//! Turns what the leaves of a model do into the prefixes that are performed, and the marked processes that start.
//!
//! A table keeps no places, so each move is derived once more from its term. A marker is gone from a head-normal term,
//! so it is looked for in the target as that is written.

use hashbrown::HashSet;

use crate::compile::clocks::{CLOCKED, InertRun, TimerStepper, map_timers};
use crate::compile::{Compiler, ModelSource};
use crate::engine::tour::{Deed, LeafDeed};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::{FRESH, FieldId, Model, Network, NodeKind};
use crate::names::ExprId;
use crate::semantics::operator::Then;
use crate::semantics::{Derivation, Moves, Wanted};
use crate::term::{Compression, Context, Term, TermId};

#[derive(Default)]
pub struct Ledger {
    pub performed: HashSet<ExprId>,
    pub started: HashSet<ExprId>,
    /// Whether the process has reached something whose inside cannot be seen.
    pub is_blind: bool,
    /// The terms that are known to start.
    begun: HashSet<TermId>,
}

impl Ledger {
    /// Notes the markers that go when a term is made head-normal.
    pub fn begin(&mut self, compiler: &mut Compiler, term: TermId, context: Context) -> Result<()> {
        if self.begun.contains(&term) {
            return Ok(());
        }
        // This rules out recursion that never ends. The search meets the error itself.
        let state = compiler.head_normal_form(term, context)?;
        let mut pending = Vec::from_iter((!matches!(compiler.evaluator.term(state), Term::Error(_))).then_some(term));
        while let Some(term) = pending.pop() {
            match compiler.evaluator.term(term) {
                _ if !self.begun.insert(term) => {}
                Term::Call(_) => pending.push(compiler.evaluator.unfold(term)?),
                Term::Operator(operator, operands) => pending.extend(&operands[..operator.active(operands.len())]),
                Term::Compress(compression, _) if compression.changes_meaning() => self.is_blind = true,
                &Term::Compress(compression, operand) => {
                    self.started.extend(if let Compression::Marker(expr) = compression { Some(expr) } else { None });
                    pending.push(operand);
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn note(
        &mut self,
        compiler: &mut Compiler,
        (model, source): (&Model, &mut ModelSource),
        deed: &Deed,
    ) -> Result<()> {
        let leaves = source.clocked.as_mut().map(|clocked| &mut clocked.leaves);
        match (deed, leaves) {
            (&Deed::Switch(field, survivor), _) => self.switch(compiler, &model.network, field, survivor as usize),
            (Deed::Stay(leaf, _), leaves) => {
                leaves.map_or(Ok(()), |leaves| self.inert_run(compiler, &leaves[leaf.index()].start))
            }
            (Deed::Move(step), leaves) => {
                let table = &model.network[step.leaf].table;
                match leaves {
                    Some(leaves) => {
                        self.timed_move(compiler, &mut leaves[step.leaf.index()].stepper, table.term(step.state), step)
                    }
                    None => {
                        self.moves_by(compiler, (table.term(step.state), table.context), step.event, !step.is_discarded)
                    }
                }
            }
        }
    }

    /// An operator above the leaves may give way to a dormant operand.
    fn switch(&mut self, compiler: &mut Compiler, network: &Network, field: FieldId, survivor: usize) -> Result<()> {
        let is_switch = |kind| matches!(kind, NodeKind::Operator(operator) if operator.is_switch());
        let node = network.nodes.iter().find(|node| is_switch(node.kind) && node.field(0) == field);
        let node = node.expect("only a switch is given a mode");
        match compiler.evaluator.term(node.term) {
            Term::Operator(_, operands) if survivor >= node.active => {
                self.begin(compiler, operands[survivor], network.context)
            }
            _ => Ok(()),
        }
    }

    fn moves_by(
        &mut self,
        compiler: &mut Compiler,
        (term, context): (TermId, Context),
        event: Event,
        goes_on: bool,
    ) -> Result<()> {
        let mut moves = Moves::default();
        compiler.some_moves(
            term,
            context,
            if event.is_declared() { Wanted::Event(event) } else { Wanted::All },
            &mut moves,
        )?;
        let mut fitting = moves.iter().filter(|(_, step)| step.event == event);
        fitting.try_for_each(|(index, _)| self.derivation(compiler, (&moves, index), context, goes_on))
    }

    /// Notes all that takes part in a move. Only the parts that go on start their targets.
    fn derivation(
        &mut self,
        compiler: &mut Compiler,
        (moves, index): (&Moves, u32),
        context: Context,
        goes_on: bool,
    ) -> Result<()> {
        let mut pending = vec![(index, goes_on)];
        while let Some((index, goes_on)) = pending.pop() {
            let (step, parts) = (moves.get(index), moves.parts(index));
            let target = match (&step.derivation, compiler.evaluator.term(step.source)) {
                (&Derivation::Axiom { target, prefix }, _) => {
                    self.performed.extend(prefix);
                    Some(target)
                }
                (Derivation::Count { most: 1 }, &Term::Wait { then, .. }) => Some(then),
                (&Derivation::Firing { then, .. }, Term::Operator(_, operands)) => {
                    let survives = |operand| goes_on && (then == Then::Stay || then == Then::Become(operand));
                    pending.extend(parts.iter().map(|&(operand, part)| (part, survives(operand))));
                    if let Then::Become(survivor) = then { Some(operands[survivor as usize]) } else { None }
                }
                _ => None,
            };
            target.filter(|_| goes_on).map_or(Ok(()), |target| self.begin(compiler, target, context))?;
        }
        Ok(())
    }

    fn timed_move(
        &mut self,
        compiler: &mut Compiler,
        stepper: &mut TimerStepper,
        mut term: TermId,
        step: &LeafDeed,
    ) -> Result<()> {
        let mut awaited = step.guard.clone();
        while let Some(timer) = awaited.pop() {
            let run = self.expire(compiler, stepper, term, timer)?;
            let renumbered = |&old: &u16| run.sources().iter().position(|&source| source == old).map(|new| new as u16);
            (term, awaited) = (run.end(), awaited.iter().filter_map(renumbered).collect());
        }
        if step.event == Event::EXPIRY {
            return Ok(());
        }
        let ((marked, _), mut moves) = (stepper.steps(compiler, term, &mut |_, _| false)?, Moves::default());
        compiler.moves(term, CLOCKED, &mut moves)?;
        for ((index, _), own) in moves.iter().filter(|(_, own)| own.event != Event::TIME).zip(marked) {
            if own.event == step.event && (step.is_strict || !own.is_strict) {
                self.derivation(compiler, (&moves, index), CLOCKED, !step.is_discarded)?;
                if !step.is_discarded {
                    self.inert_run(compiler, &own.run)?;
                }
            }
        }
        Ok(())
    }

    fn expire(
        &mut self,
        compiler: &mut Compiler,
        stepper: &mut TimerStepper,
        term: TermId,
        timer: u16,
    ) -> Result<InertRun> {
        let mut timers = Vec::new();
        map_timers(compiler, term, &mut |_, wait| {
            timers.push(wait);
            Ok(wait)
        })?;
        if let Term::Wait { then, .. } = *compiler.evaluator.term(timers[timer as usize]) {
            self.begin(compiler, then, CLOCKED)?;
        }
        let run = stepper.expire(compiler, term, timer, &mut |_, _| false)?;
        self.inert_run(compiler, &run).map(|()| run)
    }

    /// Nothing can block a τ, so each term on the way can make all of its own.
    fn inert_run(&mut self, compiler: &mut Compiler, InertRun(steps): &InertRun) -> Result<()> {
        steps[..steps.len() - 1]
            .iter()
            .try_for_each(|step| self.moves_by(compiler, (step.term, CLOCKED), Event::TAU, true))
    }

    /// Notes all that could start if the timers of `term` ran out, as far as no move of a model need show that.
    pub fn suppose_expiries(
        &mut self,
        compiler: &mut Compiler,
        stepper: &mut TimerStepper,
        term: TermId,
    ) -> Result<()> {
        let (mut pending, mut seen) = (vec![term], HashSet::new());
        while let Some(term) = pending.pop() {
            let count = stepper.timers(term).len();
            for timer in (0..count as u16).filter(|_| count <= compiler.thresholds.guarded_timers).collect::<Vec<_>>() {
                let is_folded = |run: &InertRun| !run.sources().contains(&FRESH);
                match stepper.expire(compiler, term, timer, &mut |_, _| false) {
                    Ok(run) if is_folded(&run) => {
                        self.expire(compiler, stepper, term, timer)?;
                        pending.extend(seen.insert(run.end()).then_some(run.end()));
                    }
                    Err(limit @ (Error::Limit(..) | Error::Fuel)) => return Err(limit),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

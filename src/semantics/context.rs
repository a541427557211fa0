//! What each operator lets the context see of its operands.

use super::Semantics;
use crate::error::Result;
use crate::event::Event;
use crate::term::{Context, Equivalence, Operator, Priority, PriorityId, Time};

impl Semantics {
    /// How the operands of `operator` are read when the whole is read as `context`.
    #[inline]
    pub fn operand_context(&mut self, operator: Operator, context: Context) -> Result<Context> {
        let untimed = context.time == Time::Untimed;
        let sees_picks = context.pick == Event::ACCEPTANCE && operator.is_priority();
        let context = if sees_picks { Context { pick: Event::UNCHASED, ..context } } else { context };
        Ok(match operator {
            Operator::MaximalProgress => context.at_least(Equivalence::Branching),
            // In a timed process a τ stops time anyway, so what an unstable state offers adds nothing.
            Operator::Urgent(..) if untimed => context.at_least(Equivalence::Steps).with_blockers(1),
            Operator::Urgent(..) if context.equivalence < Equivalence::Structure => context.with_blockers(1),
            Operator::Prioritise(id) if context.equivalence < Equivalence::Structure => {
                let (blocks_events, blockers) = self.reach_of(id)?;
                let isolates_events = context.isolates_events || blocks_events;
                Context { isolates_events, ..context.at_least(Equivalence::Branching).with_blockers(blockers) }
            }
            Operator::Rename(relation) if untimed && context.equivalence > Equivalence::Failures => {
                let mut isolates_events = context.isolates_events;
                for &tock in self.evaluator.tocks().iter() {
                    isolates_events |= !self.evaluator.preimages(relation, tock)?.is_empty();
                }
                Context { isolates_events, ..context }
            }
            _ => context,
        })
    }

    /// Whether a priority can block an event other than `tock`, and how many visible events can raise all its flags.
    fn reach_of(&mut self, id: PriorityId) -> Result<(bool, usize)> {
        if let Some(&reach) = self.reaches.get(&id) {
            return Ok(reach);
        }
        let reach = match &*self.evaluator.priority(id) {
            Priority::Levels(levels) => {
                let mut blocks_events = false;
                for &level in &levels[1..] {
                    let tocks = self.evaluator.tocks_in(level)?.len();
                    blocks_events |= self.evaluator.size_hint(level) != Some(tocks);
                }
                let is_empty = |&level| self.evaluator.size_hint(level) == Some(0);
                (blocks_events, usize::from(!levels[..levels.len() - 1].iter().all(is_empty)))
            }
            Priority::Order(entries) => (true, super::priority::width(entries)),
        };
        self.reaches.insert(id, reach);
        Ok(reach)
    }
}

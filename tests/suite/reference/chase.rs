//! `chase`, where it does not matter which τ it takes.
//!
//! `CHAOS` and the normal forms have no τs for it to follow. Here they do have τs, which say what they may refuse, so
//! those pass beneath it as [`Label::Refusal`]. That is exact only while nothing between can tell one graph of theirs
//! from another, and the other cases are left open.

use std::collections::HashSet;

use super::Undecided;
use super::context::{Chased, Context};
use super::rules::{Label, Moves, Rules};
use super::syntax::{Operator, Process};

impl Rules<'_> {
    pub fn chased_moves(&self, process: &Process, context: Context) -> Result<Moves, Undecided> {
        let inner = context.beneath(&Operator::Chase);
        let end = self.only_end(&process.operands[0], inner, &mut Vec::new(), &mut HashSet::new())?;
        let end = end.expect("a path of τs that does not loop has an end");
        let seen = |label| if label == Label::Refusal && context.chase == Chased::No { Label::Tau } else { label };
        let wrap = |(label, next)| (seen(label), process.beside(Operator::Chase, [next]));
        Ok(self.moves(&end, inner)?.into_iter().map(wrap).collect())
    }

    /// The one state without a τ that the τs of `state` lead to, or `None` if it has been `visited` before.
    fn only_end(
        &self,
        state: &Process,
        context: Context,
        path: &mut Vec<Process>,
        visited: &mut HashSet<Process>,
    ) -> Result<Option<Process>, Undecided> {
        if path.contains(state) {
            return Err(Undecided::Open);
        }
        if !visited.insert(state.clone()) {
            return Ok(None);
        }
        let mut taus = self.moves(state, context)?;
        taus.retain(|(label, _)| *label == Label::Tau);
        let mut end = taus.is_empty().then(|| state.clone());
        path.push(state.clone());
        for (_, next) in &taus {
            if let Some(found) = self.only_end(next, context, path, visited)?
                && end.replace(found).is_some()
            {
                return Err(Undecided::Open);
            }
        }
        path.pop();
        Ok(end)
    }
}

/// A `CHAOS`, or the argument of a normal form, as it runs in `context`.
pub fn unchased(process: Process, context: Context) -> Result<Process, Undecided> {
    match context.chase {
        Chased::No => Ok(process),
        Chased::Directly => Ok(Operator::Unchased.of([process])),
        Chased::Indirectly => Err(Undecided::Open),
    }
}

//! Says when a formula holds only because the left side of an implication is never met.
//!
//! Each is a further question: whether the formula holds with `false` for the right side (Beer, Ben-David, Eisner and
//! Rodeh, 1997). Fairness alone never empties a pass, since a scheduler that serves every condition in turn is fair.

use std::sync::Arc;

use crate::eval::Evaluator;
use crate::ltl::{Ltl, Premise, PremiseStanding};
use crate::property::{Goal, Problem};

/// Problems, each with the note that is due if it holds.
pub fn questions(problem: &Problem) -> Vec<(Problem, String)> {
    let Goal::Ltl(ltl) = &problem.goal else { return Vec::new() };
    let question = |Premise { text, denial, standing }| {
        let runs = if ltl.fairness.is_empty() { "run" } else { "fair run" };
        let note = match standing {
            PremiseStanding::Assumption => format!("no {runs} satisfies `{text}`, so the pass is empty"),
            PremiseStanding::Case => format!("no {runs} satisfies `{text}`, so what should follow it is never due"),
            PremiseStanding::Trigger { is_conditional } => {
                let place = if is_conditional { " where it is asked about" } else { "" };
                format!("`{text}` never holds{place}, so what should follow it is never due")
            }
        };
        let goal = Goal::Ltl(Arc::new(Ltl { formula: denial, ..Ltl::clone(ltl) }));
        (Problem { goal, ..*problem }, note)
    };
    ltl.formula.premises().into_iter().map(question).collect()
}

/// A note if an atom or a condition of fairness is about `tock` alone, where that is time.
pub fn tock_note(evaluator: &mut Evaluator, problem: &Problem) -> Option<String> {
    let (Goal::Ltl(ltl), Some(tock)) = (&problem.goal, problem.subject.tock) else { return None };
    let is_tock = |set| evaluator.size_hint(set) == Some(1) && evaluator.contains(set, tock).unwrap_or(false);
    let names_tock = ltl.atoms.iter().copied().chain(ltl.fair_sets()).any(is_tock);
    names_tock
        .then(|| "`tock` is time here and no event, so `[tock]` never holds, and fairness to it asks nothing".into())
}

//! What stands above a process, for the few constructs whose meaning depends on it.
//!
//! Priority, `URGENT` and `chase` stay for as long as their operand runs, so a process keeps its context.

use super::syntax::Operator;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Context {
    /// Beneath priority, a timed `CHAOS` may stably offer any subset of its events.
    pub prioritised: bool,
    /// Whether the check, or an operator above, sees more of a process than its failures and divergences.
    pub sees_branching: bool,
    pub chase: Chased,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Chased {
    #[default]
    No,
    /// The nearest `chase` has a τ to follow wherever this process has one, and no other on its account.
    Directly,
    /// An operator between makes τs of this process's events, or looks at what its unstable states offer.
    Indirectly,
}

impl Context {
    /// The context of the operands of `operator` that are running.
    pub fn beneath(self, operator: &Operator) -> Context {
        use Operator::*;
        let indirect =
            Context { chase: if self.chase == Chased::No { Chased::No } else { Chased::Indirectly }, ..self };
        match operator {
            Chase if self.chase == Chased::No => Context { chase: Chased::Directly, ..self },
            Unchased => Context { chase: Chased::No, ..self },
            Prioritise(_) => Context { prioritised: true, sees_branching: true, ..indirect },
            Urgent(_) => Context { sees_branching: true, ..indirect },
            Hide(_) | Project(_) | Link(_) | Sequence => indirect,
            _ => self,
        }
    }
}

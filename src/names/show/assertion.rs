//! Prints assertions in the form that FDR's output has.

use itertools::Itertools;

use crate::names::*;
use crate::syntax::CspModel;

impl Program {
    /// Without the word `assert`, and with a leading `not` if it is negated.
    pub fn show_assertion(&self, assertion: &Assertion) -> String {
        let mut text = String::from(if assertion.negated { "not " } else { "" });
        text += &self.show_claim(&assertion.claim);
        let AssertionOptions { tau_priority, partial_order, symmetry, ref any, ref assuming } = assertion.options;
        text.extend(tau_priority.map(|events| format!(" :[tau priority over]: {}", self.show(events))));
        text.extend(partial_order.map(|mode| match mode {
            PartialOrderMode::Precise => " :[partial order reduce]",
            PartialOrderMode::Hybrid => " :[partial order reduce [hybrid]]",
            PartialOrderMode::Fast => " :[partial order reduce [fast]]",
        }));
        text.extend(symmetry.map(|_| " :[symmetry reduce]"));
        for (words, arguments) in [("for any", any), ("assuming", assuming)] {
            if !arguments.is_empty() {
                text += &format!(" :[{words}]: {}", arguments.iter().map(|&id| self.show(id)).join(", "));
            }
        }
        text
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

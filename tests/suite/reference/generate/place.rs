//! Which names and variables may be written where, so that recursion is guarded and nearly always finite.

use crate::reference::data::Variable;
use crate::reference::syntax::Operator::{self, *};

/// Definitions come in layers of this many, which may call one another and the layers below.
const LAYER: usize = 2;

/// What may be written at some point of a script.
#[derive(Clone)]
pub struct Place {
    pub scope: Vec<Variable>,
    /// The definitions below these numbers may be called: here, after a τ, after an event, and beneath an operator
    /// that stays.
    pub callable: usize,
    after_tau: usize,
    pub guarded: usize,
    nested: usize,
}

impl Place {
    pub fn body_of(name: usize, parameters: &[Variable]) -> Self {
        let layer = name - name % LAYER;
        Place {
            scope: parameters.to_vec(),
            callable: name,
            after_tau: layer + LAYER,
            guarded: layer + LAYER,
            nested: layer,
        }
    }

    pub fn outside(definitions: usize) -> Self {
        Place {
            scope: Vec::new(),
            callable: definitions,
            after_tau: definitions,
            guarded: definitions,
            nested: definitions,
        }
    }

    pub fn guarded(&self) -> Self {
        Place { callable: self.guarded, after_tau: self.guarded, ..self.clone() }
    }

    pub fn after_tau(&self) -> Self {
        Place { callable: self.after_tau, ..self.clone() }
    }

    /// A choice stays until an event resolves it.
    pub fn in_choice(&self) -> Self {
        Place { callable: self.nested, after_tau: self.nested, ..self.clone() }
    }

    pub fn nested(&self) -> Self {
        Place { guarded: self.nested, ..self.in_choice() }
    }

    pub fn binding(&self, variable: Variable) -> Self {
        Place { scope: [&self.scope[..], &[variable]].concat(), ..self.clone() }
    }
}

pub fn operand_places(operator: &Operator, place: &Place) -> [Place; 2] {
    match operator {
        If(_) | InternalChoice => [place.clone(), place.clone()],
        ExternalChoice(None) => [place.in_choice(), place.in_choice()],
        Timeout(_) | SlidingChoice => [place.in_choice(), place.after_tau()],
        Sequence | TimedInterrupt(_) => [place.nested(), place.after_tau()],
        Exception(_) => [place.nested(), place.guarded()],
        Interrupt(None) => [place.nested(), place.in_choice()],
        _ => [place.nested(), place.nested()],
    }
}

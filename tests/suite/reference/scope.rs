//! The variables that a process leaves unbound.

use super::data::{FIELD_SIZE, Open, Value, Variable};
use super::syntax::{Field, Operator, Process};

impl Process {
    pub fn free_variables(&self) -> Vec<Variable> {
        let mut free: Vec<_> = self.operands.iter().flat_map(Process::free_variables).collect();
        self.operator.clone().each_atom(&mut |atom| {
            if let Value::Variable(variable) = atom {
                free.push(*variable);
            }
        });
        let bound = binders(&self.operator);
        free.retain(|variable| !bound.contains(variable));
        free
    }

    /// The closed process for each way of giving field values to the free variables.
    pub fn instances(&self) -> Vec<Process> {
        match self.free_variables().first() {
            Some(&variable) => (0..FIELD_SIZE).flat_map(|number| self.with(variable, number).instances()).collect(),
            None => vec![self.clone()],
        }
    }
}

fn binders(operator: &Operator) -> Vec<Variable> {
    let bound = |field: &Field| match *field {
        Field::Input(variable, _) | Field::FurtherInput(variable) | Field::Choose(variable, _) => Some(variable),
        _ => None,
    };
    match operator {
        Operator::Let(variable, _) | Operator::Replicated(variable, ..) => vec![*variable],
        Operator::Prefix(prefix) => {
            prefix.fields.iter().filter_map(bound).chain(prefix.elapsed.map(|(u, _)| u)).collect()
        }
        _ => Vec::new(),
    }
}

//! Proofs for all values of the constants that `:[for any]` leaves open.
//!
//! How the constants are used chooses the method, and each method then refuses any use that it cannot reason about. A
//! method proves on its own, and rechecks its proof. It leaves failures to an ordinary check at given values.

mod capacities;
mod delays;
mod instances;
mod ranges;
mod sizes;

pub use instances::{Instance, Instances};
use itertools::Itertools;

use super::{OpenConstants, question};
use crate::engine::Statistics;
use crate::error::Result;
use crate::names::{ChainOperator, ExprId, ExprKind, Head, Name, ReplicatedOperator, Statement};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The constants are capacities of buffers.
    Queues,
    /// They are delays.
    Parameters,
    /// One is the number of processes in a family.
    Views,
}

impl Method {
    /// Its name in reports, and what its search counts.
    pub fn name_and_unit(self) -> (&'static str, &'static str) {
        match self {
            Method::Queues => ("queues", "state"),
            Method::Parameters => ("parameters", "zone"),
            Method::Views => ("views", "view"),
        }
    }
}

/// The answer for the claim under any `not`.
pub enum Conclusion {
    /// It is proved.
    Holds,
    /// This ordinary check has the answer, and any counterexample.
    As(Box<Instance>),
    /// It does not use the open constants, so an ordinary check has the answer.
    Independent,
    /// With the reason.
    Undecided(String),
}

/// What a method has established. It keeps this up to date, so that a limit does not lose it.
pub struct Findings {
    /// The method gives the `condition`, if it has one.
    pub open: OpenConstants,
    /// For which values the claim holds or fails, in words.
    pub sentences: Vec<String>,
    pub statistics: Statistics,
}

impl Findings {
    pub fn new(instances: &Instances) -> Findings {
        let open = OpenConstants { names: instances.names().map(str::to_owned).collect(), ..Default::default() };
        Findings { open, sentences: Vec::new(), statistics: Statistics::default() }
    }
}

pub fn prove(instances: &Instances, findings: &mut Findings) -> Result<Conclusion> {
    if first_use(instances).is_none() {
        findings.sentences.push(format!("this assertion does not use {}", instances.names().join(" or ")));
        return Ok(Conclusion::Independent);
    }
    let method = method(instances);
    findings.open.searched_by = Some(method);
    match method {
        Method::Queues => capacities::prove(instances, findings),
        Method::Parameters => delays::prove(instances, findings),
        Method::Views => sizes::prove(instances, findings),
    }
}

/// The type of any channel counts, since `Events` depends on them all.
fn first_use(Instances { program, assertion, constants, .. }: &Instances) -> Option<ExprId> {
    let fields = program.channels().flat_map(|channel| program[channel].fields.iter().copied()).unique();
    let mut roots = assertion.expressions().into_iter().chain(assertion.options.assuming.iter().copied()).chain(fields);
    roots.find_map(|root| program.use_of(constants, root))
}

fn method(Instances { program, assertion, constants, .. }: &Instances) -> Method {
    let is_open_range = |id: ExprId| match program[id].kind {
        ExprKind::Collection { head: Head::Range(..), .. } => program.use_of(constants, id).is_some(),
        _ => false,
    };
    let reached = || question::sides(&assertion.claim).flat_map(|side| program.reached(side));
    // A variable may have been given any range that the assertion reaches.
    let has_open_range = reached().any(is_open_range);
    let may_be_open = |id: ExprId| {
        is_open_range(id) || has_open_range && matches!(program[id].kind, ExprKind::Name(Name::Variable(_)))
    };
    let is_open = |statement: &Statement| match *statement {
        Statement::Generator(_, source) => program.reached(source).any(may_be_open),
        Statement::Guard(_) => false,
    };
    let is_family = |id: ExprId| match &program[id].kind {
        ExprKind::Replicated { operator, statements, .. } => {
            use ReplicatedOperator::{Alphabetised, Chain, Linked, Parallel};
            let is_parallel =
                matches!(operator, Chain(ChainOperator::Interleave) | Parallel(_) | Alphabetised(_) | Linked(_));
            is_parallel && statements.iter().any(is_open)
        }
        _ => false,
    };
    if reached().any(is_family) {
        Method::Views
    } else if question::is_timed(program, &assertion.claim) {
        Method::Parameters
    } else {
        Method::Queues
    }
}

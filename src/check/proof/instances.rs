//! An assertion with open constants, and its ordinary checks at given values of them.

use std::sync::Arc;

use itertools::Itertools;

use crate::check::checker::{new_compiler, task};
use crate::check::driver::{self, Decision, Record};
use crate::check::{EngineKind, Options, question};
use crate::compile::Compiler;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::names::{Assertion, DefinitionId, Program};
use crate::property::Problem;
use crate::threads::Threads;
use crate::types::Types;

/// The steps of the evaluator that a check may take, however small its budget.
const LEAST_FUEL: u64 = 1 << 19;

pub struct Instances<'a> {
    pub assertion: &'a Assertion,
    /// At least one, in the order written. Every list of values follows this order.
    pub constants: Vec<DefinitionId>,
    pub program: Arc<Program>,
    pub types: Arc<Types>,
    pub options: &'a Options,
    pub threads: &'a Threads,
    /// Those of the whole proof.
    pub limits: Limits,
}

/// An ordinary check that has been decided.
pub struct Instance {
    pub values: Vec<i64>,
    pub compiler: Compiler,
    pub problem: Problem,
    pub decision: Decision,
    pub record: Record,
}

impl Instance {
    pub fn holds(&self) -> bool {
        matches!(self.decision, Decision::Holds(_))
    }
}

impl<'a> Instances<'a> {
    pub fn new(
        assertion: &'a Assertion,
        program: Arc<Program>,
        types: Arc<Types>,
        options: &'a Options,
        threads: &'a Threads,
        limits: Limits,
    ) -> Result<Self> {
        let constants: Vec<_> = assertion.options.any.iter().map(|&name| program.open_constant(name)).try_collect()?;
        if constants.is_empty() {
            let error = Diagnostic::error("an assumption narrows the constants that are left open, and none is");
            let place = program[assertion.options.assuming[0]].span;
            return Err(error.at(place).note("name them with `:[for any]` or `--any`").into());
        }
        let constants = constants.into_iter().unique().collect();
        Ok(Instances { assertion, constants, program, types, options, threads, limits })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.constants.iter().map(|&constant| &*self.program[constant].name)
    }

    /// As in `A = 1, B = 2`.
    pub fn equations(&self, values: &[i64]) -> String {
        self.names().zip(values).map(|(name, value)| format!("{name} = {value}")).join(", ")
    }

    /// One that has evaluated nothing, so that its constants can still be bound.
    pub fn compiler(&self) -> Compiler {
        let mut compiler = new_compiler(self.program.clone(), self.types.clone(), self.options);
        compiler.evaluator.set_limits(self.limits.clone());
        compiler
    }

    /// One in which to use an open constant is an error, so that no pass rests on its seeming to be unused.
    pub fn compiler_without_values(&self) -> Compiler {
        let mut compiler = self.compiler();
        for &constant in &self.constants {
            let error = Diagnostic::error("this constant is left open, and is used in a way that no method admits");
            compiler.evaluator.bind_failure(constant, error.at(self.program[constant].span));
        }
        compiler
    }

    pub fn compiler_at(&self, values: &[i64]) -> Compiler {
        let mut compiler = self.compiler();
        for (&constant, &value) in self.constants.iter().zip_eq(values) {
            compiler.evaluator.bind_integer(constant, value);
        }
        compiler
    }

    /// The ordinary check at `values`, or `None` if it takes more than the `most` work.
    pub fn check(&self, values: &[i64], most: u64) -> Result<Option<Box<Instance>>> {
        let mut compiler = self.compiler_at(values);
        let problem = question::problem(&mut compiler, self.assertion)?;
        let (task, mut record) = (task(&problem, self.options, self.threads), Record::new(EngineKind::Discrete));
        let mut decide =
            |compiler: &mut Compiler| driver::decide(compiler, task, self.options.engine, most, &mut record);
        // A budget is looked at between states, and one state may take for ever, as an endless run of τ in a specification does.
        let decision =
            if most == u64::MAX { decide(&mut compiler) } else { compiler.rationed(most.max(LEAST_FUEL), decide) };
        compiler.drop_postponed();
        match decision {
            Ok(decision) => Ok(Some(Box::new(Instance { values: values.into(), compiler, problem, decision, record }))),
            Err(Error::Fuel) => Ok(None),
            Err(error) => Err(self.met_at(values, error)),
        }
    }

    /// A check that may be left out: it is too much work, or the script is at fault at these values.
    pub fn sample(&self, values: &[i64], most: u64) -> Result<Option<Box<Instance>>> {
        self.check(values, most).or_else(|error| if error.is_final() { Err(error) } else { Ok(None) })
    }

    /// The ordinary check with no bound on the work.
    pub fn decide(&self, values: &[i64]) -> Result<Box<Instance>> {
        self.check(values, u64::MAX)?.ok_or(Error::Fuel)
    }

    /// Says of an error in the script at which `values` it was reached.
    pub fn met_at(&self, values: &[i64], error: Error) -> Error {
        let Error::Script(error) = error else { return error };
        Arc::unwrap_or_clone(error).note(format!("this is reached with {}", self.equations(values))).into()
    }
}

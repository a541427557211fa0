//! An assertion that has been admitted, and its evaluation with identities that can be renamed.

use itertools::Itertools;

use crate::check::proof::Instances;
use crate::check::question;
use crate::compile::{Compiler, Side, Style};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::eval::{Families, Reservation};
use crate::names::{Claim, DefinitionKind, ExprId};
use crate::property::Goal;
use crate::source::Span;
use crate::syntax::CspModel;
use crate::term::{Compressions, Context};
use crate::types::identities;

pub struct AdmittedClaim<'a> {
    pub instances: &'a Instances<'a>,
    /// The greatest value that is never renamed.
    pub pinned: i64,
    /// The expression that has that value, unless a pattern has.
    pub pinned_by: Option<ExprId>,
    /// How many members of any `{c..N}` are pinned, at most.
    pub pinned_count: u64,
    /// The most identities in one event.
    pub width: usize,
    pub specification: Span,
    pub implementation: Span,
}

/// The two sides, with all compressions left out.
pub struct Evaluated {
    pub compiler: Compiler,
    pub specification: Side,
    pub implementation: Side,
}

impl<'a> AdmittedClaim<'a> {
    pub fn admit(instances: &'a Instances<'a>) -> Result<AdmittedClaim<'a>> {
        let (program, sides) = (&instances.program, sides(instances)?);
        let admitted = instances.limits.watch(|| identities::admit(program, instances.constants[0], &sides));
        let admitted = admitted
            .map_err(|stopped| Error::Limit(stopped.limit, "the types of identities".into()))?
            .map_err(|(reason, span)| reason.diagnostic(&program[instances.constants[0]].name, span))?;
        let mut compiler = instances.compiler();
        let mut pins = |exprs: Vec<ExprId>, below: i64| -> Result<Vec<_>> {
            exprs
                .into_iter()
                .map(|expr| Ok((compiler.evaluator.integer(expr)?.saturating_sub(below), Some(expr))))
                .collect()
        };
        let (constants, below_ranges) = (pins(admitted.constants, 0)?, pins(admitted.least, 1)?);
        let lowest = below_ranges.iter().map(|pin| pin.0).min();
        let literals = admitted.literals.into_iter().map(|value| (value, None)).collect_vec();
        let (pinned, pinned_by) =
            [literals, below_ranges, constants].concat().into_iter().max_by_key(|pin| pin.0).unwrap_or((0, None));
        let [specification, implementation] = sides.map(|side| program[side].span);
        if pinned >= identities::NUMBER_LIMIT {
            return Err(identities::Inadmissible::Huge
                .diagnostic(&program[instances.constants[0]].name, implementation)
                .into());
        }
        let pinned_count = lowest.map_or(0, |lowest| pinned.abs_diff(lowest));
        Ok(AdmittedClaim {
            instances,
            pinned,
            pinned_by,
            pinned_count,
            width: admitted.width,
            specification,
            implementation,
        })
    }

    pub fn name(&self) -> &str {
        &self.instances.program[self.instances.constants[0]].name
    }

    /// The greatest pinned value, with its name if it has one.
    pub fn pin(&self) -> String {
        let mut definitions = self.instances.program.definitions.iter();
        let named =
            definitions.find(|it| matches!(it.kind, DefinitionKind::Value(value) if Some(value) == self.pinned_by));
        named.map_or_else(|| self.pinned.to_string(), |named| format!("{} = {}", named.name, self.pinned))
    }

    /// With `count` identities besides the pinned ones.
    pub fn evaluate(&self, count: usize, families: Families) -> Result<Evaluated> {
        let (mut compiler, size) = (self.instances.compiler(), self.instances.constants[0]);
        compiler.evaluator.reserve_identities(Reservation { size, pinned: self.pinned, count, families });
        let problem = question::problem(&mut compiler, self.instances.assertion)?;
        let Goal::Refinement(specification, _) = problem.goal else { unreachable!("only refinements are admitted") };
        let plain =
            |side: Side| Side { context: Context { compressions: Compressions::Ignored, ..side.context }, ..side };
        Ok(Evaluated { compiler, specification: plain(specification), implementation: plain(problem.subject) })
    }
}

/// The specification and the implementation, if the assertion is of a kind that views can prove.
fn sides(Instances { assertion, program, constants, .. }: &Instances) -> Result<[ExprId; 2]> {
    let refuse = |span: Span, fault: &str, advice: &str| {
        Err(Diagnostic::error(format!("a proof for any number of processes {fault}")).at(span).note(advice).into())
    };
    let Claim::Refinement {
        specification,
        model: model @ (CspModel::Traces | CspModel::TimewiseTraces),
        implementation,
    } = assertion.claim
    else {
        return refuse(assertion.span, "is only of `[T=` or `[TW=`", "state the property as a specification of traces");
    };
    let (allowed, actual) = (question::style(program, specification)?, question::style(program, implementation)?);
    match (model, allowed, actual) {
        _ if constants.len() > 1 => {
            refuse(assertion.span, "leaves only that number open", "give the other constants their values")
        }
        _ if let Some(low) = assertion.options.tau_priority => {
            refuse(program[low].span, "allows no priority", "leave the option out: it only removes traces")
        }
        (_, Style::Timed, _) | (CspModel::TimewiseTraces, Style::Tock, _) => {
            refuse(program[specification].span, "needs an untimed specification", "say in what order events may come")
        }
        (CspModel::Traces, _, Style::Timed) => {
            refuse(assertion.span, "cannot compare times", "use `[TW=`, which strikes them out")
        }
        (CspModel::TimewiseTraces, _, Style::Tock) => {
            refuse(program[implementation].span, "cannot read `tock` as time", "use timed operators, or `[T=`")
        }
        _ => Ok([specification, implementation]),
    }
}

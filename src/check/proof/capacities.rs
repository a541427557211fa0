//! Proofs for every capacity of a `BUFFER`: what is admitted, when to give up, and the words for the result.

use itertools::Itertools;

use super::ranges::{self, ConstantRanges, describe};
use super::{Conclusion, Findings, Instance, Instances};
use crate::check::question;
use crate::compile::Expander;
use crate::diagnostic::Diagnostic;
use crate::engine::queues::{QueueSearch, Reachability};
use crate::error::Result;
use crate::names::{Claim, Property};
use crate::property::{Goal, Problem};
use crate::syntax::CspModel;

/// A proof may take this many times the work of the least capacities, if that is more than the usual allowance.
const WORK_FACTOR: u64 = 16;
/// It may take this many times more while a coarse summary has not been refuted, as most proofs come from one.
const COARSE_FACTOR: u64 = 8;

const ROSE_TOGETHER: &str =
    "the trace can be refused wherever the capacities rise together, and no others were tried; leave only one open";

pub fn prove(instances: &Instances, findings: &mut Findings) -> Result<Conclusion> {
    admit(instances)?;
    let assumed = ranges::assumed(instances, 1)?;
    for ranges in &assumed {
        if let Some(conclusion) = CapacityProof::new(instances, ranges).run(findings)? {
            return Ok(conclusion);
        }
    }
    let everywhere = assumed.iter().map(|ranges| describe(instances, ranges)).join(", and ");
    let is_unbounded = assumed.iter().flatten().all(|range| *range.end() == i64::MAX);
    let unbounded = if is_unbounded { ", and for unbounded channels" } else { "" };
    if !asks_for_a_trace(instances) {
        findings.sentences = vec![format!("proved for {everywhere}{unbounded}")];
        return Ok(Conclusion::Holds);
    }
    findings.sentences = vec![format!("fails for {everywhere}{unbounded}")];
    let least = assumed[0].iter().map(|range| *range.start()).collect_vec();
    confirmed(instances, &least, false).map(Conclusion::As)
}

fn asks_for_a_trace(instances: &Instances) -> bool {
    matches!(instances.assertion.claim, Claim::Property { property: Property::HasTrace(_), .. })
}

fn admit(Instances { assertion, program, constants, .. }: &Instances) -> Result<()> {
    let error = match assertion.claim {
        Claim::Property { property: Property::HasTrace(_), .. } => return Ok(()),
        Claim::Refinement { specification, model: CspModel::Traces, .. } => {
            let Some(used) = program.use_of(constants, specification) else { return Ok(()) };
            Diagnostic::error("the specification may not use a capacity that is left open")
                .at(program[used].span)
                .note("with more room it would allow more, so no one search would stand for all; give it a number")
        }
        _ => Diagnostic::error("only `[T=` and `:[has trace]` can be proved for any capacity")
            .note("other properties can hold for unbounded channels and fail for full ones, as deadlock freedom can")
            .note("to prove that something never happens, refine `RUN` of all the other events"),
    };
    Err(error.into())
}

/// The ordinary check at `values`, which the proof has shown to have the answer that it `holds`, or not.
fn confirmed(instances: &Instances, values: &[i64], holds: bool) -> Result<Box<Instance>> {
    let instance = instances.decide(values)?;
    assert_eq!(instance.holds(), holds, "the ordinary check with {} disagrees", instances.equations(values));
    Ok(instance)
}

/// The search over one range of each constant.
struct CapacityProof<'a> {
    instances: &'a Instances<'a>,
    ranges: &'a ConstantRanges,
    /// The most work that each search gets. It is set once the least capacities have been searched.
    allowance: Option<u64>,
}

impl<'a> CapacityProof<'a> {
    fn new(instances: &'a Instances<'a>, ranges: &'a ConstantRanges) -> Self {
        CapacityProof { instances, ranges, allowance: None }
    }

    /// `None` if no capacity in range violates the specification, or has the trace.
    fn run(mut self, findings: &mut Findings) -> Result<Option<Conclusion>> {
        let (instances, mut compiler) = (self.instances, self.instances.compiler());
        for (&constant, range) in instances.constants.iter().zip(self.ranges) {
            compiler.evaluator.bind_capacity(constant, range.clone());
        }
        let problem = question::problem(&mut compiler, instances.assertion)?;
        let model = compiler.buffered_model(problem.subject, &instances.constants)?;
        let mut expander = Expander::new(&mut compiler);
        let mut search = QueueSearch::new(&problem, model, self.ranges.clone(), &mut expander)?;
        loop {
            let answer = search.turn(&mut expander, &instances.options.progress);
            self.record(&search, findings);
            match answer.map_err(|error| instances.met_at(&search.capacities(), error))? {
                Reachability::Unreachable => return Ok(None),
                Reachability::Reached => {
                    if let Some(instance) = self.reached(&problem, search.capacities(), findings)? {
                        return Ok(Some(Conclusion::As(instance)));
                    }
                }
                Reachability::Saturated if self.ranges.len() == 1 => return Ok(None),
                Reachability::Saturated => return Ok(Some(Conclusion::Undecided(ROSE_TOGETHER.into()))),
                Reachability::Unknown => {}
            }
            if self.is_spent(&search) {
                return Ok(Some(self.give_up()));
            }
        }
    }

    fn record(&self, search: &QueueSearch, findings: &mut Findings) {
        findings.statistics = search.statistics;
        let Some(greatest) = &search.exhausted else { return };
        let searched = self.ranges.iter().zip(greatest).map(|(range, &most)| *range.start()..=most).collect_vec();
        findings.sentences = match asks_for_a_trace(self.instances) {
            false => vec![format!("holds for {}", describe(self.instances, &searched))],
            true if searched.len() == 1 => vec![format!("fails for {}", describe(self.instances, &searched))],
            true => Vec::new(),
        };
    }

    /// With a time limit, the user has said how long to go on.
    fn is_spent(&mut self, search: &QueueSearch) -> bool {
        let options = self.instances.options;
        if search.exhausted.is_none() || options.timeout.is_some() {
            return false;
        }
        let allowance = *self.allowance.get_or_insert(options.thresholds.proof_work.max(search.given * WORK_FACTOR));
        search.given > allowance * if search.is_coarse() { COARSE_FACTOR } else { 1 }
    }

    fn give_up(&self) -> Conclusion {
        let advice =
            if self.instances.options.timeout.is_none() { "; with `--timeout` it goes on for that long" } else { "" };
        Conclusion::Undecided(format!("the search found no answer for all capacities{advice}"))
    }

    /// The ordinary check that answers, now that `values` reach the goal. A trace that can be refused is no answer.
    fn reached(&self, problem: &Problem, values: Vec<i64>, findings: &mut Findings) -> Result<Option<Box<Instance>>> {
        let (instances, wanted) = (self.instances, asks_for_a_trace(self.instances));
        let is_monotone = !matches!(problem.goal, Goal::HasTrace { refusals: true, .. });
        let instance = match is_monotone {
            true => self.minimise(confirmed(instances, &values, wanted)?)?,
            false => instances.decide(&values)?,
        };
        if instance.holds() != wanted {
            return Ok(None);
        }
        let (verb, place) = (if wanted { "has the trace" } else { "fails" }, if is_monotone { "from" } else { "at" });
        findings.sentences = vec![format!("{verb} {place} {}", instances.equations(&instance.values))];
        Ok(Some(instance))
    }

    /// Several constants have risen together. This lowers each in turn, as far as the answer stays the same.
    fn minimise(&self, mut least: Box<Instance>) -> Result<Box<Instance>> {
        for (position, range) in self.ranges.iter().enumerate().filter(|_| self.ranges.len() > 1) {
            let (mut floor, mut values) = (*range.start(), least.values.clone());
            while floor < least.values[position] {
                values[position] = floor.midpoint(least.values[position] - 1);
                match self.instances.decide(&values)? {
                    lower if lower.holds() == least.holds() => least = lower,
                    _ => floor = values[position] + 1,
                }
            }
        }
        Ok(least)
    }
}

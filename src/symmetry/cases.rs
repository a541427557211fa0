//! The rules of a model, multiplied out into a set that does not depend on which leaf triggers which.
//!
//! Only the cases whose moves all lie in given alphabets are listed. Rules are derived as leaves show their events, so
//! the others may be missing on one side of a true symmetry, and none of them can fire in a state that has been read.

use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use super::labels::LabelId;
use super::obstacle::{Attempted, Culprit, Hindrance};
use super::reader::{LocalValue, RowReader};
use super::survey::Alphabet;
use super::transposition::Transposition;
use crate::model::{FieldId, LeafId, Model, RulePart, Ways, Writes, Yield};
use crate::property::Specification;

/// Rules of more conditions and moves than this, all told, are not compared.
const MOST_PARTS: usize = 1 << 23;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CasePart {
    Move(u32, LabelId),
    Is(LocalValue),
    /// The last value written to each component, ascending.
    Write(Vec<LocalValue>),
    /// Both may write to one component, and the first takes effect first.
    Before(Box<[CasePart; 2]>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum CaseResult {
    /// With all that the monitor can tell of it, other than by a normal form.
    Event { label: LabelId, class: u32, is_observed: bool },
    /// The flags that a probe raises, ascending, and its stage.
    Flags(Vec<u32>, u32),
    /// To enter the state that the case tests is to make its writes.
    Exit,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RuleCase {
    pub result: CaseResult,
    /// Ascending.
    pub parts: Vec<CasePart>,
}

pub type RuleCases = IndexSet<RuleCase, RandomState>;

fn write(writes: &Writes) -> CasePart {
    let last = writes.iter().map(|&(field, value)| (field.0, value)).collect::<BTreeMap<_, _>>();
    CasePart::Write(last.into_iter().map(|(component, value)| LocalValue { component, value }).collect())
}

/// The components to which a part may write.
fn written(model: &Model, part: &CasePart) -> Vec<u32> {
    match part {
        &CasePart::Move(component, _) => {
            let leaf = model.network.leaf_of(FieldId(component)).expect("a leaf moves");
            let started = model.network[leaf].exits.iter().flat_map(|&(_, node)| model.network.start(node));
            started.map(|(field, _)| field.0).chain([component]).collect()
        }
        CasePart::Write(writes) => writes.iter().map(|local| local.component).collect(),
        CasePart::Is(_) | CasePart::Before(_) => Vec::new(),
    }
}

/// `parts` come in the order in which they take effect. Only as much of that order is kept as can matter.
fn unordered(model: &Model, mut parts: Vec<CasePart>) -> Vec<CasePart> {
    let is_local = |part: &CasePart| !matches!(part, CasePart::Write(_)) && written(model, part).len() <= 1;
    if parts.len() > 1 && !parts.iter().all(is_local) {
        let writers =
            parts.iter().enumerate().flat_map(|(at, part)| written(model, part).into_iter().map(move |to| (to, at)));
        let pairs =
            writers.into_group_map().into_values().flat_map(|writers| writers.into_iter().dedup().array_combinations());
        let order = pairs.map(|[first, second]| CasePart::Before([parts[first].clone(), parts[second].clone()].into()));
        parts.extend(order.collect_vec());
    }
    parts.sort_unstable();
    parts.dedup();
    parts
}

/// `alphabets` are by component.
pub fn cases<S: Specification>(reader: &mut RowReader<S>, alphabets: &[&Alphabet]) -> Attempted<RuleCases> {
    let system = &mut *reader.system;
    system.monitor.learn(system.expander, &system.machine.model.rules)?;
    let (model, labels, mut ways) = (&system.machine.model, &mut reader.known.labels, Ways::default());
    let (mut cases, mut size) = (exits(model), 0);
    for rule in &model.rules.rules {
        system.expander.spend(1)?;
        let result = match &rule.yields {
            &Yield::Transition(event) => CaseResult::Event {
                label: labels.of(event, system.expander)?,
                class: system.monitor.class_of(event),
                is_observed: !model.unobserved.contains(&event),
            },
            Yield::Flags(flags) => {
                CaseResult::Flags(flags.iter().map(|flag| flag.0).sorted().dedup().collect(), rule.stage)
            }
        };
        let part = |part: &RulePart| match *part {
            RulePart::Move(leaf, event) => {
                let field = model.network[leaf].field;
                labels
                    .known(event)
                    .filter(|label| alphabets[field.index()].contains(label))
                    .map(|label| CasePart::Move(field.0, label))
            }
            RulePart::Is(field, value) => Some(CasePart::Is(LocalValue { component: field.0, value })),
            RulePart::Write(number) => Some(write(&model.rules.writes[number as usize])),
            RulePart::All(_) | RulePart::Any(_) => unreachable!("not an atom"),
        };
        let Some(own) = part(&RulePart::Move(rule.leaf, rule.label)) else { continue };
        let options = |atom: &RulePart| 0..u32::from(!matches!(atom, RulePart::Move(..)) || part(atom).is_some());
        model.rules.for_each_way(rule.rest, &mut ways, &options, &mut |way| {
            let mut parts = way.iter().filter_map(|&(atom, _)| part(&model.rules[atom])).collect_vec();
            parts.insert(if model.network[rule.leaf].moves_last(rule.label) { parts.len() } else { 0 }, own.clone());
            let parts = unordered(model, parts);
            system.expander.spend(4 * parts.len())?;
            size += parts.len();
            cases.insert(RuleCase { result: result.clone(), parts });
            if size > MOST_PARTS {
                Err(Hindrance::Unprovable("its components synchronise in too many ways"))
            } else {
                Ok(())
            }
        })?;
    }
    Ok(cases)
}

fn exits(model: &Model) -> RuleCases {
    let all =
        model.network.leaf_ids().flat_map(|leaf| model.network[leaf].exits.iter().map(move |&(exit, _)| (leaf, exit)));
    let case = |(leaf, value): (LeafId, u32)| {
        let exit = CasePart::Is(LocalValue { component: model.network[leaf].field.0, value });
        RuleCase { result: CaseResult::Exit, parts: vec![exit, write(&model.network.enter(leaf, value))] }
    };
    all.map(case).collect()
}

impl Transposition {
    /// It is an involution, so if every image is a case, it permutes them.
    pub fn check_cases<S: Specification>(&mut self, reader: &mut RowReader<S>, cases: &RuleCases) -> Attempted<()> {
        for case in cases {
            reader.spend(case.parts.len())?;
            if !self.image_of_case(reader, case).is_some_and(|image| image == *case || cases.contains(&image)) {
                let (component, label) = match case.parts[0] {
                    CasePart::Move(component, label) => (component, Some(label)),
                    CasePart::Is(local) => (local.component, None),
                    _ => unreachable!("a case has a move, or is an exit"),
                };
                return Err(Culprit::Rule(component, label.and_then(|label| reader.known.labels.event(label))).into());
            }
        }
        Ok(())
    }

    fn image_of_case<S>(&mut self, reader: &mut RowReader<S>, case: &RuleCase) -> Option<RuleCase> {
        let result = match &case.result {
            &CaseResult::Event { label, class, is_observed } => {
                CaseResult::Event { label: self.label(&mut reader.known.labels, label), class, is_observed }
            }
            CaseResult::Flags(flags, stage) => {
                CaseResult::Flags(flags.iter().map(|&flag| self.component(flag)).sorted().collect(), *stage)
            }
            CaseResult::Exit => CaseResult::Exit,
        };
        let mut parts = case.parts.iter().map(|part| self.image_of_part(reader, part)).collect::<Option<Vec<_>>>()?;
        parts.sort_unstable();
        Some(RuleCase { result, parts })
    }

    fn image_of_part<S>(&mut self, reader: &mut RowReader<S>, part: &CasePart) -> Option<CasePart> {
        Some(match part {
            &CasePart::Move(component, label) => {
                CasePart::Move(self.component(component), self.label(&mut reader.known.labels, label))
            }
            &CasePart::Is(local) => CasePart::Is(self.image(local)?),
            CasePart::Write(writes) => {
                let images = writes.iter().map(|&local| self.image(local)).collect::<Option<Vec<_>>>()?;
                CasePart::Write(images.into_iter().sorted().collect())
            }
            CasePart::Before(pair) => {
                CasePart::Before([self.image_of_part(reader, &pair[0])?, self.image_of_part(reader, &pair[1])?].into())
            }
        })
    }
}

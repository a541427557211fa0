//! The constructs that are defined by others: names, conditions, replication, `$`, compressions, `CHAOS` and
//! `WAIT_BETWEEN`.

use super::Undecided;
use super::chase::unchased;
use super::context::{Chased, Context};
use super::data::{Domain, Event, Events, FIELD_SIZE, Open, Value, Variable};
use super::rules::Rules;
use super::syntax::Operator::{self, *};
use super::syntax::{Field, NORMAL_FORMS, Process};

impl Rules<'_> {
    /// What `process` stands for, or `None` if its operator has rules of its own.
    pub fn unfold(&self, process: &Process, context: Context) -> Result<Option<Process>, Undecided> {
        let operand = |index: usize| process.operands[index].clone();
        let leaf = |operator| process.beside(operator, []);
        Ok(Some(match &process.operator {
            Call(name, arguments) => {
                let definition = &self.script.definitions[*name];
                let bindings = definition.parameters.iter().zip(arguments);
                bindings
                    .fold(definition.body.clone(), |body, (&parameter, value)| body.with(parameter, value.evaluate()))
            }
            If(condition) => operand(if condition.evaluate() == 1 { 0 } else { 1 }),
            Guard(condition) if condition.evaluate() == 1 => operand(0),
            Guard(_) => leaf(Stop),
            Let(variable, value) => operand(0).with(*variable, value.evaluate()),
            Replicated(variable, domain, operator) => replicate(process, *variable, domain, operator)?,
            Compress(function) => compressed(function, operand(0), context)?,
            Chase if !self.chases => operand(0),
            Pause(0) => operand(0),
            Wait(delay) if delay.evaluate() == 0 => leaf(Skip),
            WaitBetween(low, high) => {
                let waits = (low.evaluate()..=high.evaluate()).map(|delay| leaf(Wait(Value::Number(delay))));
                internal_choice(process, waits.collect())?
            }
            Chaos(_) if context.chase != Chased::No => unchased(process.clone(), context)?,
            Chaos(set) => self.chaos(process, &set.members(), context)?,
            Prefix(_) => return choose_field(process),
            _ => return Ok(None),
        }))
    }

    /// `CHAOS` is not rewritten by a section, so neither are its parts.
    fn chaos(&self, process: &Process, events: &[Event], context: Context) -> Result<Process, Undecided> {
        let offer = |events: &[Event]| {
            let branches = events.iter().map(|&event| Operator::event(event).of([process.clone()]));
            branches.fold(Stop.of([]), |p, q| ExternalChoice(None).of([p, q]))
        };
        if !self.timed {
            return internal_choice(process, subsets(events)?.iter().map(|subset| offer(subset)).collect());
        }
        let later = Sequence.of([Wait(Value::Number(1)).of([]), process.clone()]);
        let mut branches = vec![Stop.of([]), SlidingChoice.of([offer(events), later])];
        if context.prioritised {
            let for_a_unit = |subset: &Vec<Event>| Timeout(Value::Number(1)).of([offer(subset), process.clone()]);
            branches.extend(subsets(events)?.iter().map(for_a_unit));
        }
        internal_choice(process, branches)
    }
}

fn compressed(function: &str, argument: Process, context: Context) -> Result<Process, Undecided> {
    if context.chase == Chased::No || !NORMAL_FORMS.contains(&function) {
        return Ok(argument);
    }
    // Beneath `chase` it really is a normal form, which keeps only failures and divergences.
    if context.sees_branching { Err(Undecided::Open) } else { unchased(argument, context) }
}

fn subsets(events: &[Event]) -> Result<Vec<Vec<Event>>, Undecided> {
    if events.len() > 4 {
        return Err(Undecided::Unfit);
    }
    let subset = |bits: u32| events.iter().zip(0..).filter(|(_, bit)| bits >> bit & 1 == 1).map(|(&e, _)| e).collect();
    Ok((0..1 << events.len()).map(subset).collect())
}

fn internal_choice(place: &Process, branches: Vec<Process>) -> Result<Process, Undecided> {
    if branches.is_empty() { Err(Undecided::Unfit) } else { Ok(place.beside(InternalChoice, branches)) }
}

/// A prefix with a `$` field is an internal choice of prefixes with that field filled.
fn choose_field(process: &Process) -> Result<Option<Process>, Undecided> {
    let Prefix(prefix) = &process.operator else { return Ok(None) };
    for (index, field) in prefix.fields.iter().enumerate() {
        if let Field::Choose(variable, domain) = field {
            let mut filled = prefix.clone();
            filled.fields[index] = Field::Output(Value::Variable(*variable));
            let filled = process.under(Prefix(filled));
            let numbers = domain.as_ref().map_or((0..FIELD_SIZE).collect(), Domain::members);
            return internal_choice(process, numbers.iter().map(|&number| filled.with(*variable, number)).collect())
                .map(Some);
        }
    }
    Ok(None)
}

fn replicate(
    process: &Process,
    variable: Variable,
    domain: &Domain,
    operator: &Operator,
) -> Result<Process, Undecided> {
    let instance = |number| (operator.with(variable, number), process.operands[0].with(variable, number));
    let mut instances: Vec<_> = domain.members().into_iter().map(instance).collect();
    let leaf = |operator| process.beside(operator, []);
    let Some((last_operator, last)) = instances.pop() else {
        return match operator {
            InternalChoice | Link(_) => Err(Undecided::Unfit),
            ExternalChoice(_) => Ok(leaf(Stop)),
            _ => Ok(leaf(Skip)),
        };
    };
    // The last operand of an alphabetised parallel is confined by a partner that only terminates.
    let (mut rest, mut rest_alphabet) = match last_operator {
        Alphabetised(alphabet, _) => {
            (process.beside(Alphabetised(alphabet.clone(), Events::NONE), [last, leaf(Skip)]), alphabet)
        }
        InternalChoice => (process.beside(InternalChoice, [last]), Events::NONE),
        _ => (last, Events::NONE),
    };
    for (mut operator, operand) in instances.into_iter().rev() {
        if let Alphabetised(own, others) = &mut operator {
            *others = rest_alphabet.clone();
            rest_alphabet = rest_alphabet.union(own.clone());
        }
        rest = process.beside(operator, [operand, rest]);
    }
    Ok(rest)
}

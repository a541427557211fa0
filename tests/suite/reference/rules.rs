//! The transition rules of the operators.
//!
//! Time passes by a label of its own, the pace: `tock` for an operator in a `Timed` section, and [`Label::Time`] for
//! every operator of a timed process. Maximal progress is applied later, to the graph of the whole process.

use std::cell::Cell;

use super::Undecided;
use super::context::Context;
use super::data::{Channel, Event, Events, Open, Value};
use super::syntax::Operator::*;
use super::syntax::{Field, LONGEST_ELAPSED, Prefix, Priority, Process, Script};

/// How much work, and how deep a term, the reference takes on.
const FUEL: usize = 12_000;
const DEEPEST: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label {
    Tau,
    /// A τ that `chase` does not follow. It is seen only beneath one.
    Refusal,
    Tick,
    Time,
    Event(Event),
}

impl Label {
    pub const TOCK: Label = Label::Event(Event::TOCK);

    pub fn is_in(self, set: &Events) -> bool {
        matches!(self, Label::Event(event) if set.contains(event))
    }

    fn is_internal(self) -> bool {
        matches!(self, Label::Tau | Label::Refusal)
    }

    pub fn is_urgent(self) -> bool {
        matches!(self, Label::Tau | Label::Tick)
    }
}

pub type Moves = Vec<(Label, Process)>;

/// What a move of one operand of a binary operator does.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// The operator stays, around the operand's next state.
    Stays,
    /// The operand's next state replaces the whole.
    Resolves,
    /// It needs a move of the other operand.
    Shared,
    Blocked,
}

pub struct Rules<'a> {
    pub script: &'a Script,
    pub timed: bool,
    pub chases: bool,
    fuel: Cell<usize>,
    depth: Cell<usize>,
}

impl<'a> Rules<'a> {
    pub fn new(script: &'a Script, timed: bool) -> Self {
        Rules { script, timed, chases: true, fuel: Cell::new(FUEL), depth: Cell::new(0) }
    }

    /// Rules by which `chase` does nothing. A process then has all the states that any choice of τs would give it.
    pub fn without_chase(self) -> Self {
        Rules { chases: false, ..self }
    }

    pub fn moves(&self, process: &Process, context: Context) -> Result<Moves, Undecided> {
        self.depth.set(Some(self.depth.get() + 1).filter(|&depth| depth < DEEPEST).ok_or(Undecided::Unfit)?);
        let moves = match self.unfold(process, context)? {
            Some(unfolded) => self.moves(&unfolded, context)?,
            None => self.operator_moves(process, context)?,
        };
        self.depth.set(self.depth.get() - 1);
        self.fuel.set(self.fuel.get().checked_sub(1 + moves.len()).ok_or(Undecided::Unfit)?);
        let finish = |(label, next)| (label, if label == Label::Tick { Terminated.of([]) } else { next });
        Ok(moves.into_iter().map(finish).collect())
    }

    /// Whether a `WAIT`, a timeout or a timed interrupt is counting down.
    pub fn has_timer(&self, process: &Process, context: Context) -> Result<bool, Undecided> {
        if let Some(unfolded) = self.unfold(process, context)? {
            return self.has_timer(&unfolded, context);
        }
        let running = match process.operator {
            Wait(_) | Timeout(_) | TimedInterrupt(_) => return Ok(true),
            Prefix(_) | InternalChoice | Pause(_) => &[],
            Sequence | Exception(_) | SlidingChoice => &process.operands[..1],
            _ => &process.operands[..],
        };
        let inner = context.beneath(&process.operator);
        running.iter().try_fold(false, |found, operand| Ok(found || self.has_timer(operand, inner)?))
    }

    fn pace(&self, process: &Process) -> Option<Label> {
        if process.in_section { Some(Label::TOCK) } else { self.timed.then_some(Label::Time) }
    }

    fn operator_moves(&self, process: &Process, context: Context) -> Result<Moves, Undecided> {
        let pace = self.pace(process);
        let idle = |next: Process| pace.map(|pace| (pace, next));
        let stay = |label| (label, process.clone());
        Ok(match &process.operator {
            Terminated | Timestop => Vec::new(),
            Stop => pace.map(stay).into_iter().collect(),
            Skip => pace.into_iter().chain([Label::Tick]).map(stay).collect(),
            Div => vec![stay(Label::Tau)],
            Run(set) => {
                set.members().into_iter().map(Label::Event).chain(self.timed.then_some(Label::Time)).map(stay).collect()
            }
            Wait(delay) => idle(process.beside(Wait(less_one(delay)), [])).into_iter().collect(),
            Pause(tocks) => vec![(Label::TOCK, process.under(Pause(tocks - 1)))],
            InternalChoice => process.operands.iter().map(|branch| (Label::Tau, branch.clone())).collect(),
            Prefix(prefix) => {
                let mut later = prefix.clone();
                later.elapsed = prefix.elapsed.map(|(variable, time)| (variable, LONGEST_ELAPSED.min(time + 1)));
                let events =
                    prefix.channel.events().filter_map(|e| Some((Label::Event(e), self.after(process, prefix, e)?)));
                events.chain(idle(process.under(Prefix(later)))).collect()
            }
            ExternalChoice(_) | Interrupt(_) | Parallel(_) | Alphabetised(..) | Link(_) => {
                self.both_run(process, context)?
            }
            Chase => self.chased_moves(process, context)?,
            _ => self.first_runs(process, context)?,
        })
    }

    /// What follows `event`, if the prefix offers it.
    fn after(&self, process: &Process, prefix: &Prefix, event: Event) -> Option<Process> {
        let mut next = process.operands[0].clone();
        if let Some(delay) = &prefix.delay {
            next = process.beside(Sequence, [process.beside(Wait(delay.clone()), []), next]);
        }
        if let Some((variable, time)) = prefix.elapsed {
            next = next.with(variable, time);
        }
        let mut fields = prefix.fields.clone();
        for (index, &number) in event.fields().iter().enumerate() {
            let (matches, binds) = match &fields[index] {
                Field::Dot(value) | Field::Output(value) => (value.evaluate() == number, None),
                Field::Pattern(literal) => (literal.is_none_or(|literal| literal == number), None),
                Field::Input(variable, Some(domain)) => (domain.members().contains(&number), Some(*variable)),
                Field::Input(variable, None) | Field::FurtherInput(variable) => (true, Some(*variable)),
                Field::Choose(..) => unreachable!("it has been unfolded"),
            };
            matches.then_some(())?;
            if let Some(variable) = binds {
                (fields, next) = (fields.with(variable, number), next.with(variable, number));
            }
        }
        match self.script.event_times.filter(|_| process.in_section) {
            Some(times) => Some(process.beside(Pause(times[usize::from(event.channel != Channel(0))]), [next])),
            None => Some(next),
        }
    }

    /// The operators in which only the first operand runs.
    fn first_runs(&self, process: &Process, context: Context) -> Result<Moves, Undecided> {
        let inner = self.moves(&process.operands[0], context.beneath(&process.operator))?;
        let offered: Vec<Label> = inner.iter().map(|(label, _)| *label).collect();
        let second = || process.operands[1].clone();
        let mut moves = Vec::new();
        for (label, next) in inner {
            let around =
                |operator| process.beside(operator, [std::slice::from_ref(&next), &process.operands[1..]].concat());
            let same = around(process.operator.clone());
            let is_pace = Some(label) == self.pace(process);
            match (&process.operator, label) {
                (Hide(set), _) if label.is_in(set) => moves.push((Label::Tau, same)),
                (Project(set), Label::Event(_)) if !label.is_in(set) => moves.push((Label::Tau, same)),
                (Rename(relation), Label::Event(event)) if !relation.images(event).is_empty() => {
                    moves.extend(relation.images(event).into_iter().map(|image| (Label::Event(image), same.clone())));
                }
                (Prioritise(priority), _) if offered.iter().any(|&other| blocks(priority, other, label)) => {}
                (Urgent(set), _) if is_pace && offered.iter().any(|other| other.is_in(set)) => {}
                (Unchased, Label::Tau) => moves.push((Label::Refusal, same)),
                (Sequence, Label::Tick) => moves.push((Label::Tau, second())),
                (Exception(set), _) if label.is_in(set) => moves.push((label, second())),
                (Timeout(delay), _) if is_pace => moves.push((label, around(Timeout(less_one(delay))))),
                (TimedInterrupt(delay), _) if is_pace => moves.push((label, around(TimedInterrupt(less_one(delay))))),
                (Timeout(_) | SlidingChoice, _) if !label.is_internal() => moves.push((label, next)),
                _ => moves.push((label, same)),
            }
        }
        match &process.operator {
            SlidingChoice => moves.push((Label::Tau, second())),
            Timeout(delay) | TimedInterrupt(delay) if delay.evaluate() == 0 => moves.push((Label::Tau, second())),
            _ => {}
        }
        Ok(moves)
    }

    /// The operators in which both operands run.
    fn both_run(&self, process: &Process, context: Context) -> Result<Moves, Undecided> {
        let inner = context.beneath(&process.operator);
        let [left, right] = [self.moves(&process.operands[0], inner)?, self.moves(&process.operands[1], inner)?];
        let around = |p: &Process, q: &Process| process.beside(process.operator.clone(), [p.clone(), q.clone()]);
        let mut moves = Vec::new();
        for (side, (label, next)) in left.iter().map(|step| (0, step)).chain(right.iter().map(|step| (1, step))) {
            match self.effect(process, side, *label) {
                Effect::Stays if side == 0 => moves.push((*label, around(next, &process.operands[1]))),
                Effect::Stays => moves.push((*label, around(&process.operands[0], next))),
                Effect::Resolves => moves.push((*label, next.clone())),
                Effect::Shared if side == 0 => {
                    let (partners, seen) = match (&process.operator, *label) {
                        (Link(links), Label::Event(e)) => {
                            (links.images(e).into_iter().map(Label::Event).collect(), Label::Tau)
                        }
                        _ => (vec![*label], *label),
                    };
                    let answers = right.iter().filter(|(label, _)| partners.contains(label));
                    moves.extend(answers.map(|(_, answer)| (seen, around(next, answer))));
                }
                Effect::Shared | Effect::Blocked => {}
            }
        }
        Ok(moves)
    }

    fn effect(&self, process: &Process, side: usize, label: Label) -> Effect {
        match (&process.operator, label) {
            _ if label.is_internal() => Effect::Stays,
            _ if Some(label) == self.pace(process) => Effect::Shared,
            (ExternalChoice(Some(set)) | Interrupt(Some(set)) | Parallel(Some(set)), _) if label.is_in(set) => {
                Effect::Shared
            }
            (Interrupt(_), _) if side == 0 => Effect::Stays,
            (ExternalChoice(_) | Interrupt(_), _) => Effect::Resolves,
            (_, Label::Tick) => Effect::Shared,
            (Alphabetised(left, right), _) if !label.is_in([left, right][side]) => Effect::Blocked,
            (Alphabetised(left, right), _) if label.is_in([right, left][side]) => Effect::Shared,
            (Link(links), Label::Event(event)) if side == 0 && !links.images(event).is_empty() => Effect::Shared,
            (Link(links), Label::Event(event)) if side == 1 && links.has_image(event) => Effect::Shared,
            _ => Effect::Stays,
        }
    }
}

/// A timeout that is due lets time pass, as `WAIT(0)` does. Only maximal progress makes its τ come first.
fn less_one(delay: &Value) -> Value {
    Value::Number((delay.evaluate() - 1).max(0))
}

fn blocks(priority: &Priority, high: Label, low: Label) -> bool {
    match (priority, high, low) {
        (Priority::Timed, ..) => high.is_urgent() && low == Label::TOCK,
        (Priority::Levels(levels), ..) => {
            let level =
                |label: Label| levels.iter().position(|set| label.is_in(set)).or(label.is_urgent().then_some(0));
            level(high).zip(level(low)).is_some_and(|(high, low)| high < low)
        }
        (Priority::Order { events, maximal, .. }, Label::Tau | Label::Tick, Label::Event(low)) => {
            events.contains(&low) && !maximal.contains(&low)
        }
        (Priority::Order { above, .. }, Label::Event(high), _) => {
            let mut below = above.iter().filter(|pair| pair.0 == high).map(|pair| Label::Event(pair.1));
            below.any(|middle| middle == low || blocks(priority, middle, low))
        }
        _ => false,
    }
}

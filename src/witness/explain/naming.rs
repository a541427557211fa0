//! Text for events, states and components.

use hashbrown::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::abridge::abridged;
use super::tree::{ComponentId, ComponentTree};
use super::{Breach, Fault, Offered, Refusal, Text};
use crate::compile::Compiler;
use crate::event::Event;
use crate::property::Violation;
use crate::term::{Operator, Term, TermId};

/// The longest text of a state, in characters.
const STATE_LENGTH: usize = 160;
/// The longest name of a component that the script has not named.
const UNNAMED_LENGTH: usize = 32;
/// The longest name of one that it has, with its arguments.
const NAME_LENGTH: usize = 48;
/// Past this many different states, those in the middle of a run go unnamed.
const STATES_NAMED: usize = 50_000;

/// Keeps what it has worked out, since a run repeats few events and states.
#[derive(Default)]
pub struct NameCache {
    events: HashMap<Event, Text>,
    states: HashMap<TermId, Text>,
}

impl NameCache {
    pub fn event(&mut self, compiler: &Compiler, event: Event) -> Text {
        self.events.entry(event).or_insert_with(|| compiler.evaluator.event_name(event).into()).clone()
    }

    /// Without repeats, in the order of the script's declarations.
    pub fn events(&mut self, compiler: &Compiler, events: &[Event]) -> Vec<Text> {
        let mut events = events.to_vec();
        events.sort_by(|&left, &right| compiler.evaluator.compare_events(left, right));
        events.dedup();
        events.into_iter().map(|event| self.event(compiler, event)).collect()
    }

    pub fn state(&mut self, compiler: &Compiler, term: TermId) -> Text {
        self.states.entry(term).or_insert_with(|| short_state_text(compiler, term).into()).clone()
    }

    /// As [`NameCache::state`], but `…` once very many have been named.
    pub fn passing_state(&mut self, compiler: &Compiler, term: TermId) -> Text {
        if self.states.len() < STATES_NAMED { self.state(compiler, term) } else { "…".into() }
    }

    /// `trigger` is the step that asked for a response, now that steps have been added and merged.
    pub fn fault(&mut self, compiler: &Compiler, fault: &Violation, trigger: Option<usize>) -> Fault {
        let trigger = trigger.unwrap_or(0);
        match fault {
            Fault::Trace { allows } => Fault::Trace { allows: self.events(compiler, allows) },
            Fault::Refusal(refusal) => Fault::Refusal(self.refusal(compiler, refusal)),
            Fault::RefusalTrace(refusal) => Fault::RefusalTrace(self.refusal(compiler, refusal)),
            Fault::TimewiseRefusal(refusal) => Fault::TimewiseRefusal(self.refusal(compiler, refusal)),
            Fault::Revival(state) => Fault::Revival(self.offered(compiler, state)),
            Fault::Nondeterminism(state) => Fault::Nondeterminism(self.offered(compiler, state)),
            Fault::RefusedEvent(state) => Fault::RefusedEvent(self.offered(compiler, state)),
            Fault::MissingEvent { event } => Fault::MissingEvent { event: self.event(compiler, *event) },
            Fault::Divergence => Fault::Divergence,
            Fault::Deadlock => Fault::Deadlock,
            Fault::Termination => Fault::Termination,
            Fault::Silence => Fault::Silence,
            Fault::Timelock => Fault::Timelock,
            Fault::Zeno => Fault::Zeno,
            Fault::LateResponse { bound, .. } => Fault::LateResponse { trigger, bound: *bound },
            Fault::EndlessResponse { .. } => Fault::EndlessResponse { trigger },
            Fault::NoResponse { .. } => Fault::NoResponse { trigger },
            Fault::Ltl(breach) => Fault::Ltl(Box::new(Breach {
                end: breach.end,
                promise: breach.promise.clone(),
                lapse: breach.lapse.clone(),
                trigger: breach.trigger.and(Some(trigger)),
                always_offered: self.events(compiler, &breach.always_offered),
                often_offered: self.events(compiler, &breach.often_offered),
                awaited: self.events(compiler, &breach.awaited),
            })),
        }
    }

    fn refusal(&mut self, compiler: &Compiler, Refusal { offers, acceptances }: &Refusal<Event>) -> Refusal {
        let mut acceptances: Vec<Vec<Text>> = acceptances.iter().map(|events| self.events(compiler, events)).collect();
        acceptances.sort_by(|left, right| left.len().cmp(&right.len()).then_with(|| left.cmp(right)));
        Refusal { offers: self.events(compiler, offers), acceptances }
    }

    fn offered(&mut self, compiler: &Compiler, Offered { offers, event }: &Offered<Event>) -> Offered {
        Offered { offers: self.events(compiler, offers), event: self.event(compiler, *event) }
    }
}

/// A state that is too long is shown without the hiding and renaming around it, which never change.
fn short_state_text(compiler: &Compiler, term: TermId) -> String {
    let mut text = state_text(compiler, term);
    if text.width() > STATE_LENGTH {
        text = state_text(compiler, unary_chain(compiler, term).last().unwrap_or(term));
    }
    clipped(&text, STATE_LENGTH)
}

/// `term`, then its operand if it has just one, and so on inwards: `(P \ A) [[R]]`, `P \ A` and `P`.
pub fn unary_chain(compiler: &Compiler, term: TermId) -> impl Iterator<Item = TermId> {
    std::iter::successors(Some(term), |&outer| match compiler.evaluator.term(outer) {
        Term::Operator(_, operands) if operands.len() == 1 => Some(operands[0]),
        _ => None,
    })
}

/// A state by its name, or as CSP_M with its parts by theirs.
pub fn state_text(compiler: &Compiler, term: TermId) -> String {
    compiler.evaluator.show_term(term, &mut |part| part_name(compiler, part))
}

/// A state as CSP_M, where only the parts that `is_folded` go by their names.
pub fn unfolded_text(compiler: &Compiler, term: TermId, is_folded: impl Fn(TermId) -> bool) -> String {
    let is_graph = |part| matches!(compiler.evaluator.term(part), Term::Graph { .. });
    let mut name = |part| if is_folded(part) || is_graph(part) { part_name(compiler, part) } else { None };
    compiler.evaluator.show_term(term, &mut name)
}

fn part_name(compiler: &Compiler, term: TermId) -> Option<String> {
    let written = |term| compiler.evaluator.show_term(term, &mut |_| None);
    match (compiler.call_of(term), compiler.evaluator.term(term)) {
        (_, Term::Menu(..)) if compiler.evaluator.call_name(term).is_some() => None,
        (Some(call), _) => Some(written(call)),
        (None, &Term::Graph { graph, state }) => {
            let source = clipped(&written(compiler.graph(graph).source), NAME_LENGTH);
            Some(format!("{source} {{- compressed, in state {state} -}}"))
        }
        _ => None,
    }
}

/// Whether a term is a process's name with its arguments.
pub fn is_named(compiler: &Compiler, term: TermId) -> bool {
    compiler.evaluator.call_name(term).is_some()
}

/// What to call the part of a process that started as `label`.
pub fn label_text(compiler: &Compiler, label: TermId) -> String {
    let text = state_text(compiler, label);
    if is_named(compiler, label) { abridged_call(&text) } else { clipped(&text, UNNAMED_LENGTH) }
}

/// A call with as many of its arguments as fit. The first ones usually tell it from other calls of the process.
fn abridged_call(call: &str) -> String {
    let (mut depth, mut cut) = (0, None);
    for (at, character) in call.char_indices().take(NAME_LENGTH) {
        match character {
            '(' | '{' | '<' => depth += 1,
            ')' | '}' | '>' => depth -= 1,
            ',' if depth == 1 => cut = Some(at),
            _ => {}
        }
    }
    match cut {
        Some(at) if call.width() > NAME_LENGTH => format!("{}, …)", &call[..at]),
        _ => clipped(call, NAME_LENGTH),
    }
}

/// A name for each component. Those that a named one has split into go by its name: `WORKER/1`, `WORKER/2`.
/// Any that still have the same name are numbered: `CELL #1`, `CELL #2`.
pub fn component_names(compiler: &Compiler, tree: &ComponentTree, components: &IndexSet<ComponentId>) -> Vec<String> {
    let labels = components.iter().map(|&component| tree.label(component)).collect_vec();
    let mut names = label_texts(compiler, &labels);
    let (uses, mut offspring) = (names.iter().cloned().counts(), HashMap::new());
    for (index, &component) in components.iter().enumerate() {
        let Some(parent) = tree.parent(component).and_then(|parent| components.get_index_of(&parent)) else { continue };
        if !is_named(compiler, labels[index]) || labels[index] == labels[parent] {
            let number = offspring.entry(parent).and_modify(|count| *count += 1).or_insert(1);
            names[index] = format!("{}/{number}", names[parent]);
        } else if uses[&names[index]] > 1 {
            names[index] = format!("{}/{}", names[parent], names[index]);
        }
    }
    for indices in namesakes(&names) {
        (1..).zip(indices).for_each(|(number, index): (u32, usize)| names[index] += &format!(" #{number}"));
    }
    names
}

/// As [`label_text`], except that calls which it would make alike keep the arguments in which they differ.
fn label_texts(compiler: &Compiler, labels: &[TermId]) -> Vec<String> {
    let mut texts = labels.iter().map(|&label| label_text(compiler, label)).collect_vec();
    for indices in namesakes(&texts) {
        if is_named(compiler, labels[indices[0]]) && !indices.iter().map(|&index| labels[index]).all_equal() {
            let calls = indices.iter().map(|&index| clipped(&state_text(compiler, labels[index]), usize::MAX));
            let short = abridged(&calls.collect_vec(), NAME_LENGTH);
            indices.into_iter().zip(short).for_each(|(index, text)| texts[index] = text);
        }
    }
    texts
}

/// The positions of each name that occurs more than once.
fn namesakes(names: &[String]) -> Vec<Vec<usize>> {
    names.iter().zip(0..).into_group_map().into_values().filter(|indices| indices.len() > 1).collect()
}

/// `text` on one line, and in at most `length` columns.
pub fn clipped(text: &str, length: usize) -> String {
    let line = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    if line.width() <= length {
        return line;
    }
    let mut used = 0;
    let kept = line.chars().take_while(|character| {
        used += character.width().unwrap_or(1);
        used < length
    });
    kept.collect::<String>().trim_end().to_owned() + "…"
}

/// `term` without the operators that a check puts around a whole process, which have no syntax.
pub fn unwrapped(compiler: &Compiler, term: TermId) -> TermId {
    let is_added =
        |term: &Term| matches!(term, Term::Operator(Operator::MaximalProgress | Operator::TockAsTime(..), _));
    unary_chain(compiler, term).find(|&inner| !is_added(compiler.evaluator.term(inner))).unwrap_or(term)
}

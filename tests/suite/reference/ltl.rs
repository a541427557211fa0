//! LTL with fairness, by other means than tcsp's: no automaton, and no strongly connected components.
//!
//! A node is a state with a guess of which subformulas are true of the rest of the word (Lichtenstein and Pnueli, 1985).
//! Endless runs are a greatest fixed point, and every way of being fair to the strong conditions is tried in turn.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::Undecided;
use super::data::{Event, Events};
use super::graph::Graph;
use super::rules::Label;

const MOST_STRONG: usize = 5;
const MOST_NODES: usize = 20_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Symbol {
    Constant(bool),
    Atom(Events),
    Not,
    Next,
    Finally,
    Globally,
    And,
    Or,
    Implies,
    Until,
    WeakUntil,
    Release,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Formula(pub Symbol, pub Vec<Formula>);

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub is_strong: bool,
    /// `None` for each event.
    pub sets: Option<Vec<Events>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ltl {
    pub fairness: Vec<Condition>,
    pub formula: Formula,
}

/// The subformulas with the numbers of their operands, which come first.
struct Closure<'a>(Vec<(&'a Symbol, Vec<usize>)>);

/// The value of each subformula.
type Guess = Vec<bool>;

impl<'a> Closure<'a> {
    fn add(&mut self, Formula(symbol, operands): &'a Formula) -> usize {
        let operands = operands.iter().map(|operand| self.add(operand)).collect();
        self.0.push((symbol, operands));
        self.0.len() - 1
    }

    /// The values before a letter, given those after it. With none, the letter is followed by itself for ever.
    fn before(&self, letter: Option<Event>, after: Option<&Guess>) -> Guess {
        let mut now = Guess::new();
        for (own, (symbol, operands)) in self.0.iter().enumerate() {
            let operand = |index: usize| now[operands[index]];
            let later = |in_the_end| after.map_or(in_the_end, |after| after[own]);
            now.push(match symbol {
                Symbol::Constant(value) => *value,
                Symbol::Atom(set) => letter.is_some_and(|event| set.contains(event)),
                Symbol::Not => !operand(0),
                Symbol::And => operand(0) && operand(1),
                Symbol::Or => operand(0) || operand(1),
                Symbol::Implies => !operand(0) || operand(1),
                Symbol::Next => after.unwrap_or(&now)[operands[0]],
                Symbol::Finally => operand(0) || later(false),
                Symbol::Globally => operand(0) && later(true),
                Symbol::Until => operand(1) || operand(0) && later(false),
                Symbol::WeakUntil => operand(1) || operand(0) && later(true),
                Symbol::Release => operand(1) && (operand(0) || later(true)),
            });
        }
        now
    }

    /// Whether the guess for a subformula rests on nothing that is still to come. That must be so again and again.
    fn is_settled(&self, own: usize, guess: &Guess) -> bool {
        let (symbol, operands) = &self.0[own];
        let last = operands.last().is_some_and(|&operand| guess[operand]);
        match symbol {
            Symbol::Finally | Symbol::Until => !guess[own] || last,
            Symbol::Globally | Symbol::Release => guess[own] || !last,
            Symbol::WeakUntil => guess[own] || !last && !guess[operands[0]],
            _ => true,
        }
    }

    /// All that can stand before one of these letters, whatever is guessed of the rest.
    fn guesses(&self, letters: &BTreeSet<Event>) -> Vec<Guess> {
        let looked_ahead = self.0.iter().enumerate().filter_map(|(own, (symbol, operands))| match symbol {
            Symbol::Next => Some(operands[0]),
            Symbol::Finally | Symbol::Globally | Symbol::Until | Symbol::WeakUntil | Symbol::Release => Some(own),
            _ => None,
        });
        let mut guesses = BTreeSet::from([self.before(None, None)]);
        for chosen in looked_ahead.powerset() {
            let after = (0..self.0.len()).map(|own| chosen.contains(&own)).collect();
            guesses.extend(letters.iter().map(|&letter| self.before(Some(letter), Some(&after))));
        }
        guesses.into_iter().collect()
    }
}

#[derive(Clone, Copy)]
struct Step {
    source: usize,
    label: Label,
    target: usize,
}

type Need<'a> = Box<dyn Fn(&Step) -> bool + 'a>;

/// The nodes that can be reached from a guess that the formula is false.
struct Tableau<'a> {
    graph: &'a Graph,
    closure: Closure<'a>,
    guesses: Vec<Guess>,
    /// Each is a state and the number of a guess.
    nodes: Vec<(usize, usize)>,
    steps: Vec<Step>,
}

impl<'a> Tableau<'a> {
    fn new(formula: &'a Formula, graph: &'a Graph, letters: &BTreeSet<Event>) -> Result<Self, Undecided> {
        let mut closure = Closure(Vec::new());
        let (root, guesses) = (closure.add(formula), closure.guesses(letters));
        let before = |(&letter, (after, guess))| ((letter, closure.before(Some(letter), Some(guess))), after);
        let afters = letters.iter().cartesian_product(guesses.iter().enumerate()).map(before).into_group_map();
        let mut nodes: indexmap::IndexSet<_> =
            guesses.iter().positions(|guess| !guess[root]).map(|guess| (0, guess)).collect();
        let (mut steps, mut source) = (Vec::new(), 0);
        while let Some(&(state, guess)) = nodes.get_index(source) {
            for &(label, next) in &graph.edges[state] {
                let later = match label {
                    Label::Event(event) => afters.get(&(event, guesses[guess].clone())).cloned().unwrap_or_default(),
                    _ => vec![guess],
                };
                steps.extend(later.into_iter().map(|guess| Step {
                    source,
                    label,
                    target: nodes.insert_full((next, guess)).0,
                }));
            }
            source = Some(source + 1).filter(|&count| count < MOST_NODES).ok_or(Undecided::Unfit)?;
        }
        Ok(Tableau { graph, closure, guesses, nodes: nodes.into_iter().collect(), steps })
    }

    fn state(&self, node: usize) -> usize {
        self.nodes[node].0
    }

    fn guess(&self, node: usize) -> &Guess {
        &self.guesses[self.nodes[node].1]
    }

    fn offers(&self, node: usize, set: &[Event]) -> bool {
        self.graph.can(self.state(node), |label| is_among(label, set))
    }

    /// Whether an endless run takes only `allowed` steps, and endlessly many for each of the `needs`.
    fn has_endless_run(&self, allowed: impl Fn(&Step) -> bool, needs: &[Need]) -> bool {
        let mut steps: Vec<Step> = self.steps.iter().copied().filter(allowed).collect();
        loop {
            let count = steps.len();
            for need in needs {
                let sources = steps.iter().map(|step| (step.target, step.source)).into_group_map();
                let (mut pending, mut leads_there) = (
                    steps.iter().filter(|step| need(step)).map(|step| step.source).collect_vec(),
                    vec![false; self.nodes.len()],
                );
                while let Some(node) = pending.pop() {
                    if !std::mem::replace(&mut leads_there[node], true) {
                        pending.extend(sources.get(&node).into_iter().flatten());
                    }
                }
                steps.retain(|step| leads_there[step.target]);
            }
            if steps.len() == count {
                return count > 0;
            }
        }
    }

    /// Whether a run is endless, is weakly fair to the `weak` sets, performs each of those `served` again and again, and in
    /// the end offers none of those `avoided`.
    fn has_fair_run(&self, timed: bool, [weak, served, avoided]: [&[Vec<Event>]; 3]) -> bool {
        let mut needs: Vec<Need> = vec![Box::new(move |step| !timed || step.label == Label::Time)];
        for set in weak {
            needs.push(Box::new(move |step| is_among(step.label, set) || !self.offers(step.source, set)));
        }
        for set in served {
            needs.push(Box::new(move |step| is_among(step.label, set)));
        }
        let avoids = |step: &Step| avoided.iter().all(|set| !self.offers(step.source, set));
        let blanks = self.closure.before(None, None);
        let is_silent = |step: &Step| {
            let waits = step.label == Label::Time && self.graph.offer(self.state(step.source)).is_empty();
            *self.guess(step.source) == blanks && (waits || step.label == Label::Tau)
        };
        if self.has_endless_run(|step| avoids(step) && is_silent(step), &needs) {
            return true;
        }
        needs.push(Box::new(|step| matches!(step.label, Label::Event(_))));
        for own in 0..self.closure.0.len() {
            needs.push(Box::new(move |step| self.closure.is_settled(own, self.guess(step.source))));
        }
        self.has_endless_run(avoids, &needs)
    }

    fn has_finite_run(&self, timed: bool) -> bool {
        let (graph, blanks) = (self.graph, self.closure.before(None, None));
        let goes_on = graph
            .leading_to(|state| graph.terminated == Some(state) || graph.can(state, |it| it == Label::Time), |_| true);
        let is_end = |state: usize| graph.edges[state].is_empty() || timed && !goes_on.contains(&state);
        (0..self.nodes.len()).any(|node| is_end(self.state(node)) && *self.guess(node) == blanks)
    }
}

fn is_among(label: Label, set: &[Event]) -> bool {
    matches!(label, Label::Event(event) if set.contains(&event))
}

impl Ltl {
    pub fn holds(&self, graph: &Graph, timed: bool) -> Result<bool, Undecided> {
        let event = |&(label, _): &(Label, usize)| if let Label::Event(event) = label { Some(event) } else { None };
        let letters: BTreeSet<Event> = graph.edges.iter().flatten().filter_map(event).collect();
        let [weak, strong] = [false, true].map(|is_strong| self.sets(is_strong, &letters));
        if strong.len() > MOST_STRONG {
            return Err(Undecided::Unfit);
        }
        let tableau = Tableau::new(&self.formula, graph, &letters)?;
        let is_broken = |served: Vec<Vec<Event>>| {
            let avoided = strong.iter().filter(|set| !served.contains(set)).cloned().collect_vec();
            tableau.has_fair_run(timed, [&weak, &served, &avoided])
        };
        Ok(!tableau.has_finite_run(timed) && !strong.iter().cloned().powerset().any(is_broken))
    }

    fn sets(&self, is_strong: bool, letters: &BTreeSet<Event>) -> Vec<Vec<Event>> {
        let within = |set: &Events| letters.iter().copied().filter(|&event| set.contains(event)).collect_vec();
        let sets = |condition: &Condition| match &condition.sets {
            Some(sets) => sets.iter().map(within).collect_vec(),
            None => letters.iter().map(|&event| vec![event]).collect(),
        };
        self.fairness.iter().filter(|condition| condition.is_strong == is_strong).flat_map(sets).unique().collect()
    }
}

impl Display for Ltl {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let condition =
            |Condition { is_strong, sets }: &Condition| match (if *is_strong { 'S' } else { 'W' }, sets.as_deref()) {
                (strength, None) => format!("{strength}EF"),
                (strength, Some([only])) => format!("{strength}F({only})"),
                (strength, Some(sets)) => format!("{strength}F({{{}}})", sets.iter().join(", ")),
            };
        let arrow = if self.fairness.is_empty() { "" } else { " => " };
        write!(f, "{}{arrow}{}", self.fairness.iter().map(condition).join(" & "), self.formula)
    }
}

impl Display for Formula {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let word = match &self.0 {
            Symbol::Constant(value) => return write!(f, "{value}"),
            Symbol::Atom(set) => return write!(f, "[{set}]"),
            Symbol::Not => "not",
            Symbol::Next => "X",
            Symbol::Finally => "F",
            Symbol::Globally => "G",
            Symbol::And => "&",
            Symbol::Or => "or",
            Symbol::Implies => "=>",
            Symbol::Until => "U",
            Symbol::WeakUntil => "W",
            Symbol::Release => "R",
        };
        match &self.1[..] {
            [left, right] => write!(f, "({left} {word} {right})"),
            operands => write!(f, "{word} {}", operands[0]),
        }
    }
}

//! Looks inside compressed components, so that compression costs the reader nothing.
//!
//! The run is projected on each compressed leaf, a run of the original process is found to match, and its steps are
//! spliced in: hidden events get their names back, and inner components their lanes. A leaf for which that would be
//! too much work stays as it is.
//!
//! Nested compressions can stand for exponentially many components: `P(n) = normal(P(n - 1) ||| P(n - 1))` is only
//! `n` graphs. So they are opened by iterative deepening, and the deepest attempt that fits its budget is kept.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;

use super::network::{Network, NodeId, Share, Update};
use super::retrace::{Ending, Observation, retrace};
use super::trail::{Marks, Trail, TrailStep, labels};
use super::within_fuel;
use crate::eval::{Compression, Error, Result, Term};
use crate::event::Event;
use crate::process::{Action, Fidelity, Graph, Moves, Semantics, with_stack};

/// The most compressions that are opened inside further copies of a graph. Compiling paid for only one copy.
const OPENED_IN_COPIES: usize = 1024;

/// What one compressed leaf did, from its birth.
#[derive(Default)]
struct Projection {
    steps: Vec<(Share, i64)>,
    /// Whether every step that it takes in the run's loop is a τ, if it takes any.
    spins: Option<bool>,
    /// The leaf at the end, if it lasts until then.
    end: Option<NodeId>,
}

/// The inner steps that are still to be spliced in.
struct Inside {
    start: Vec<Update>,
    stem: VecDeque<TrailStep>,
    /// A loop of τs, which must come last.
    cycle: Vec<TrailStep>,
    end: NodeId,
}

/// The compressed leaves, and those that have been opened, by the nodes at which they began.
type Projections = IndexMap<NodeId, Projection>;
type Insides = IndexMap<NodeId, Inside>;

/// One attempt to open the compressions down to some depth. The evaluator's fuel bounds it.
struct Opener<'a> {
    semantics: &'a mut Semantics,
    network: &'a mut Network,
    graphs_opened: HashSet<u32>,
    opened_in_copies: usize,
    /// Whether a compression stayed closed for lying too deep.
    has_deeper: bool,
    /// Whether no run was found to match that of a compression which keeps the meaning.
    has_unmatched: bool,
}

/// What the compressions around a leaf ask of the attempt to open it.
#[derive(Clone, Copy)]
struct Context {
    levels_left: usize,
    is_in_copy: bool,
    /// Whether the run that is found must end by refusing what the leaf refuses.
    keeps_refusal: bool,
}

struct Splicer<'a> {
    network: &'a Network,
    insides: Insides,
    steps: Vec<TrailStep>,
}

/// Opens as many levels as the budget and the limits allow, which may be none, and says whether that is all.
pub fn splice(semantics: &mut Semantics, network: &mut Network, trail: Trail, keeps_refusal: bool) -> (Trail, bool) {
    let mut is_open = false;
    let (projections, mut deepest) = (project(semantics, network, &trail), Insides::new());
    for levels in (0..usize::BITS).map(|power| 1 << power) {
        let mut insides = Insides::new();
        let attempt = within_fuel(semantics, |semantics| {
            let (graphs_opened, opened_in_copies, has_deeper, has_unmatched) = Default::default();
            let mut opener = Opener { semantics, network, graphs_opened, opened_in_copies, has_deeper, has_unmatched };
            let context = Context { levels_left: levels, is_in_copy: false, keeps_refusal };
            let opened = opener.open_all(&projections, context, &mut insides);
            is_open = opened.is_ok() && !opener.has_deeper && !opener.has_unmatched;
            opened.map(|()| opener.has_deeper)
        });
        if attempt.is_ok() || levels == 1 {
            deepest = insides;
        }
        if !matches!(attempt, Ok(true)) {
            break;
        }
    }
    (weave(semantics, network, trail, deepest), is_open)
}

fn weave(semantics: &mut Semantics, network: &mut Network, trail: Trail, insides: Insides) -> Trail {
    if insides.is_empty() {
        return trail;
    }
    let grafts: HashMap<_, _> = insides.iter().map(|(&birth, inside)| (birth, inside.end)).collect();
    let end = network.graft(semantics, trail.end, &grafts);
    Splicer { network, insides, steps: Vec::new() }.weave(Trail { end, ..trail })
}

fn birth(network: &Network, share: &Share) -> NodeId {
    network.leaf(share.node).expect("a share is a leaf's").birth
}

fn project(semantics: &Semantics, network: &Network, trail: &Trail) -> Projections {
    let updates = trail.start.iter().chain(trail.steps.iter().flat_map(|step| &step.updates));
    let is_graph =
        |birth: &NodeId| matches!(semantics.evaluator.term(network[*birth].term), Term::Graph { state: 0, .. });
    let mut projections: Projections =
        updates.map(|update| update.birth).filter(is_graph).map(|birth| (birth, Projection::default())).collect();
    for (position, step) in trail.steps.iter().enumerate() {
        let amount = if let Action::Delay(units) = step.action { units } else { 1 };
        for share in &step.shares {
            let Some(projection) = projections.get_mut(&birth(network, share)) else { continue };
            projection.steps.push((*share, amount));
            if trail.marks.loop_start.is_some_and(|start| position >= start) {
                projection.spins = Some(projection.spins != Some(false) && share.event == Event::TAU);
            }
        }
    }
    for (node, leaf) in network.leaves(trail.end) {
        projections.entry(leaf.birth).and_modify(|projection| projection.end = Some(node));
    }
    projections
}

/// What a leaf offers, time included, ascending, if it is stable.
fn stable_offers(semantics: &mut Semantics, network: &Network, node: NodeId) -> Result<Option<Vec<Event>>> {
    let mut moves = Moves::default();
    semantics.moves(network[node].term, network[node].reading, &mut moves)?;
    let offers = labels(&moves, |_| true);
    semantics.spend(offers.len())?;
    Ok((offers.first() != Some(&Event::TAU)).then_some(offers))
}

fn observations(semantics: &mut Semantics, network: &Network, projection: &Projection) -> Result<Vec<Observation>> {
    let mut observations = Vec::new();
    for &(Share { node, event, .. }, amount) in projection.steps.iter().filter(|(share, _)| share.event != Event::TAU) {
        let is_watched = network[node].reading.fidelity >= Fidelity::Branching;
        let within = if is_watched { stable_offers(semantics, network, node)? } else { None };
        let (copies, amount) = if event == Event::TIME { (1, amount) } else { (amount, 1) };
        for _ in 0..copies {
            semantics.spend(1)?;
            observations.push(Observation { event, amount, within: within.clone() });
        }
    }
    Ok(observations)
}

impl Opener<'_> {
    /// Fails when the budget is spent or a limit is reached, with the leaves opened until then in `insides`.
    fn open_all(&mut self, projections: &Projections, context: Context, insides: &mut Insides) -> Result<()> {
        if context.levels_left == 0 {
            self.has_deeper |= !projections.is_empty();
            return Ok(());
        }
        for (&birth, projection) in projections {
            let opened = with_stack(|| self.open(birth, projection, context));
            self.network.take_updates();
            match opened {
                Ok(inside) => insides.extend(inside.map(|inside| (birth, inside))),
                Err(Error::Script(_) | Error::Imprecise { .. }) => self.has_unmatched = true,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn open(&mut self, birth: NodeId, projection: &Projection, context: Context) -> Result<Option<Inside>> {
        let (semantics, network) = (&mut *self.semantics, &mut *self.network);
        let &Term::Graph { graph, .. } = semantics.evaluator.term(network[birth].term) else { return Ok(None) };
        let &Graph { compression, source, reading, .. } = semantics.graph(graph);
        if matches!(compression, Compression::TraceWatchdog(..) | Compression::FailureWatchdog(..)) {
            return Ok(None);
        }
        self.opened_in_copies += usize::from(context.is_in_copy);
        if self.opened_in_copies > OPENED_IN_COPIES {
            return Err(Error::Fuel);
        }
        let is_copy = !self.graphs_opened.insert(graph);
        let ending = match projection.end {
            _ if projection.spins == Some(true) => Ending::Divergent,
            Some(node) if context.keeps_refusal => {
                stable_offers(semantics, network, node)?.map_or(Ending::Any, Ending::Within)
            }
            _ => Ending::Any,
        };
        let observations = observations(semantics, network, projection)?;
        let root = network.open(semantics, birth, source, reading)?;
        let Some(found) = retrace(semantics, network[root].term, reading, &observations, &ending)? else {
            self.has_unmatched |= !matches!(compression, Compression::Chase | Compression::Deter);
            return Ok(None);
        };
        let mut trail = Trail::follow(semantics, network, root, &found.run)?;
        trail.marks.loop_start = found.loop_start;
        let (projections, mut insides) = (project(semantics, network, &trail), Insides::new());
        let (is_in_copy, keeps_refusal) = (context.is_in_copy || is_copy, matches!(ending, Ending::Within(_)));
        let inner = Context { levels_left: context.levels_left - 1, is_in_copy, keeps_refusal };
        self.open_all(&projections, inner, &mut insides)?;
        let Trail { start, mut steps, end, marks } = weave(self.semantics, self.network, trail, insides);
        self.semantics.spend(start.len() + steps.len())?;
        let cycle = steps.split_off(marks.loop_start.unwrap_or(steps.len()));
        Ok(Some(Inside { start, stem: steps.into(), cycle, end }))
    }
}

fn is_internal(step: &TrailStep) -> bool {
    matches!(step.action, Action::Event { event: Event::TAU, .. })
}

impl Inside {
    /// Moves the τs that come next to `steps`.
    fn flush(&mut self, steps: &mut Vec<TrailStep>) {
        let count = self.stem.iter().take_while(|step| is_internal(step)).count();
        steps.extend(self.stem.drain(..count));
    }

    /// The time that can pass before the next inner step. A `tock` is one unit.
    fn stride(&self) -> i64 {
        if let Some(TrailStep { action: Action::Delay(units), .. }) = self.stem.front() { *units } else { 1 }
    }

    /// Lets at most a stride pass, and returns what changes.
    fn pass(&mut self, units: i64) -> Vec<Update> {
        match self.stem.front_mut() {
            Some(TrailStep { action: Action::Delay(left), .. }) if *left > units => {
                *left -= units;
                Vec::new()
            }
            _ => self.stem.pop_front().map_or_else(Vec::new, |step| step.updates),
        }
    }
}

impl Splicer<'_> {
    fn weave(mut self, trail: Trail) -> Trail {
        let start = self.translate(trail.start);
        let mut marks = Marks::default();
        for (position, step) in trail.steps.into_iter().enumerate() {
            if trail.marks.loop_start == Some(position) {
                let spinning = self.insides.values_mut().filter(|inside| !inside.cycle.is_empty());
                spinning.for_each(|inside| inside.flush(&mut self.steps));
                marks.loop_start = Some(self.steps.len());
            }
            match step.action {
                Action::Delay(units) => self.delay(step, units),
                Action::Event { .. } => self.event(step),
            }
            if trail.marks.trigger == Some(position) {
                marks.trigger = Some(self.steps.len().saturating_sub(1));
            }
        }
        for inside in self.insides.into_values() {
            self.steps.extend(inside.stem.into_iter().chain(inside.cycle));
        }
        Trail { start, steps: self.steps, end: trail.end, marks }
    }

    /// Replaces the births and deaths of opened leaves by those of the components inside them.
    fn translate(&mut self, updates: Vec<Update>) -> Vec<Update> {
        let mut translated = Vec::new();
        for update in updates {
            match self.insides.get_mut(&update.birth) {
                None => translated.push(update),
                Some(inside) if update.state.is_some() => translated.append(&mut inside.start),
                Some(inside) => translated.extend(self.network.endings(inside.end)),
            }
        }
        translated
    }

    fn event(&mut self, mut step: TrailStep) {
        let (mut shares, mut updates) = (Vec::new(), Vec::new());
        for share in std::mem::take(&mut step.shares) {
            let Some(inside) = self.insides.get_mut(&birth(self.network, &share)) else {
                shares.push(share);
                continue;
            };
            inside.flush(&mut self.steps);
            if share.event == Event::TAU {
                return;
            }
            if let Some(inner) = inside.stem.pop_front() {
                shares.extend(inner.shares);
                updates.extend(inner.updates);
            }
        }
        updates.extend(self.translate(step.updates));
        self.steps.push(TrailStep { shares, updates, ..step });
    }

    /// A delay is cut wherever something happens inside.
    fn delay(&mut self, mut step: TrailStep, mut left: i64) {
        let births = step.shares.iter().map(|share| birth(self.network, share));
        let opened: Vec<usize> = births.filter_map(|birth| self.insides.get_index_of(&birth)).collect();
        while left > 0 {
            opened.iter().for_each(|&index| self.insides[index].flush(&mut self.steps));
            let units = opened.iter().map(|&index| self.insides[index].stride()).fold(left, i64::min);
            let mut updates: Vec<Update> = opened.iter().flat_map(|&index| self.insides[index].pass(units)).collect();
            left -= units;
            if left == 0 {
                updates.extend(self.translate(std::mem::take(&mut step.updates)));
            }
            let (action, offers) = (Action::Delay(units), step.offers.clone());
            self.steps.push(TrailStep { action, origin: step.origin, shares: Vec::new(), updates, offers });
        }
    }
}

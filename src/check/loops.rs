//! The faults that lie in loops, or in being unable to leave one.
//!
//! Each is a question about the strongly connected components of part of the visited graph. That
//! part is built once from the store, with the slots as states. A state that has not been expanded
//! yet has no edges and counts as a way out, so a fault that is found in mid-search is real.

use hashbrown::{HashMap, HashSet};

use super::observer::{Classes, Observer};
use super::product::{Product, Scratch};
use super::search::{Path, Search, out_of};
use super::store::Slots;
use crate::eval::Result;
use crate::event::Event;
use crate::limits::Limits;
use crate::lts::{self, Edge, Lts};
use crate::machine::{Stage, Width};
use crate::threads::share;

const PIECE_SLOTS: usize = 1 << 12;
/// The targets of this many states are prefetched together.
const BATCH_STATES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loop {
    /// A cycle of τs.
    Divergence,
    /// A cycle of event transitions.
    Zeno,
    /// A cycle of τs, and of delays during which nothing is on offer.
    Silence,
    /// A cycle of τs and delays, during which less is on offer than the specification must accept.
    Refusal,
    /// States from which time can never pass.
    Timelock,
    /// States from which neither a pending response nor a delay can ever happen.
    NoResponse,
}

/// A state with the fault, at the least depth, and the cycle through it if the fault is one.
pub struct Lasso {
    pub state: Vec<u64>,
    pub depth: usize,
    pub cycle: Path,
}

/// The product and, for a divergence, just the rules that may lie on one. No observer changes on a τ.
type Source<'a> = (&'a Product, Option<&'a Stage>);

/// A numbered run of slots: their edges, and which of them are ways out.
type Piece = (usize, Lts, Vec<bool>);

impl Loop {
    fn is_trap(self) -> bool {
        matches!(self, Loop::Timelock | Loop::NoResponse)
    }

    fn follows(self, event: Event) -> bool {
        match self {
            Loop::Divergence => event == Event::TAU,
            Loop::Silence | Loop::Refusal => !event.is_visible(),
            Loop::Zeno | Loop::Timelock | Loop::NoResponse => event != Event::TIME,
        }
    }

    /// Whether the leaves alone show that there is no such fault.
    pub fn is_ruled_out(self, product: &Product, limits: &Limits) -> Result<bool> {
        Ok(!self.is_trap() && product.machine.looping_rules(|event| self.follows(event), limits)?.is_empty())
    }

    /// Leaves in `scratch`, after what was there, the transitions of `state` that can be part of the fault.
    /// Returns whether the state is a way out of a trap.
    #[inline]
    fn expand<W: Width>(self, width: W, (product, taus): Source, state: &[u64], scratch: &mut Scratch) -> bool {
        if let Some(taus) = taus {
            if state[0] != 0 && product.is_open(state) {
                product.machine.successors_by(width, taus, state, &mut scratch.successors);
            }
            return false;
        }
        let first = scratch.successors.events.len();
        if state[0] == 0 || product.expand(width, state, scratch).is_err() {
            return true;
        }
        let events = &scratch.successors.events[first..];
        let way_out = match (self, &product.observer) {
            (Loop::NoResponse, Observer::Response { classes, .. }) => {
                product.machine.layout.observer.get(state) == 0
                    || events.iter().any(|&event| event == Event::TIME || classes.of(event) == Classes::RESPONSE)
            }
            (Loop::Timelock, _) if events.is_empty() => product.machine.is_terminated(state),
            (Loop::Timelock, _) => events.iter().any(|&event| event == Event::TIME || event == Event::TICK),
            _ => false,
        };
        let offers = self == Loop::Silence && events.iter().any(|event| event.is_visible());
        // The observer has judged idling already, and a cycle that idles on its way refuses no more than that.
        let moves_on = |target: &[u64]| !offers && target != state;
        scratch.successors.retain(width, first, |event, target| {
            !way_out && self.follows(event) && (event != Event::TIME || moves_on(target))
        });
        way_out
    }

    pub fn find<W: Width>(self, search: &mut Search<W>, product: &Product) -> Result<Option<Lasso>> {
        let (width, threads, limits) = (search.width, search.options.threads.max(1), search.limits.clone());
        let rules = (!self.is_trap()).then(|| product.machine.looping_rules(|event| self.follows(event), &limits));
        let rules = rules.transpose()?;
        if rules.as_ref().is_some_and(Vec::is_empty) {
            return Ok(None);
        }
        search.options.progress.set(super::Phase::FindingCycles, search.statistics);
        let taus = rules
            .filter(|_| self == Loop::Divergence)
            .map(|rules| product.machine.select(&rules, search.statistics.states));
        let graph_source = (product, taus.as_ref());
        let (levels, store) = search.split();
        let slots = store.slots(width).map_err(out_of)?;
        let (graph, ways_out) = self.subgraph(width, graph_source, &slots, threads, &limits)?;
        if graph.edge_count() == 0 && !self.is_trap() {
            return Ok(None);
        }
        limits.reserve(graph.state_count() * 16).map_err(out_of)?;
        let mut components = graph.components();
        let faulty = match self {
            Loop::Timelock | Loop::NoResponse => traps(&graph, &components, &ways_out),
            Loop::Refusal => {
                RefusalFinder { width, product, slots: &slots, graph: &graph, limits: &limits }.find(&mut components)?
            }
            _ => graph.on_cycles(&components),
        };
        if !faulty.contains(&true) {
            return Ok(None);
        }
        let is_faulty = |state: &[u64]| slots.find(state).is_some_and(|slot| faulty[slot as usize]);
        let Some((state, depth)) = levels.first(is_faulty) else { return Ok(None) };
        let component = |state: &[u64]| slots.find(state).map(|slot| components[slot as usize]);
        let mut scratch = Scratch::default();
        // A refusal's cycle starts with a delay, and has delays only at the states that were found to refuse enough.
        let successors = |source: &Vec<u64>| {
            scratch.successors.clear();
            self.expand(width, graph_source, source, &mut scratch);
            let allowed = |event| {
                self != Loop::Refusal || if event == Event::TIME { is_faulty(source) } else { *source != state }
            };
            let steps = scratch
                .successors
                .iter(width)
                .filter(|&(event, target)| allowed(event) && component(target) == component(&state));
            steps.map(|(event, target)| (event, target.to_vec())).collect()
        };
        let cycle = if self.is_trap() { Some(Path::new()) } else { lts::shortest_cycle(state.clone(), successors) };
        Ok(Some(Lasso { cycle: cycle.expect("the state lies on a cycle"), state, depth }))
    }

    /// The graph over all slots, and which of them are ways out.
    fn subgraph<W: Width>(
        self,
        width: W,
        source: Source,
        slots: &Slots<W>,
        threads: usize,
        limits: &Limits,
    ) -> Result<(Lts, Vec<bool>)> {
        let pieces = slots.pieces(PIECE_SLOTS);
        let mut workers: Vec<(Scratch, Vec<Piece>)> = (0..threads).map(|_| Default::default()).collect();
        let build = |(scratch, built): &mut (Scratch, Vec<_>), index: usize| {
            let (mut graph, mut ways_out, mut row, mut ends) = (Lts::default(), Vec::new(), Vec::new(), Vec::new());
            for batch in pieces[index].chunks(BATCH_STATES * width.words()) {
                scratch.successors.clear();
                for state in batch.chunks_exact(width.words()) {
                    ends.push((self.expand(width, source, state, scratch), scratch.successors.events.len()));
                }
                scratch.successors.iter(width).for_each(|(_, target)| slots.prefetch(target));
                let (mut steps, mut done) = (scratch.successors.iter(width), 0);
                for (mut way_out, end) in ends.drain(..) {
                    for (event, target) in steps.by_ref().take(end - std::mem::replace(&mut done, end)) {
                        let target = slots.find(target);
                        way_out |= target.is_none();
                        row.extend(target.map(|target| Edge { event, target }));
                    }
                    graph.push_state(&mut row);
                    ways_out.push(way_out);
                }
            }
            built.push((index, graph, ways_out));
            scratch.successors.check()?;
            limits.poll().map_err(out_of)
        };
        share(&mut workers, pieces.len(), build, |_| Ok(()))?;
        let mut built: Vec<_> = workers.into_iter().flat_map(|(_, built)| built).collect();
        built.sort_unstable_by_key(|piece| piece.0);
        let (mut graph, mut ways_out) = (Lts::default(), Vec::new());
        for (_, piece, more) in built {
            graph.append(&piece);
            ways_out.extend(more);
            limits.poll().map_err(out_of)?;
        }
        Ok((graph, ways_out))
    }
}

/// The states of the components that have neither a way out nor an edge to another component.
fn traps(graph: &Lts, components: &[u32], ways_out: &[bool]) -> Vec<bool> {
    let mut open = vec![false; components.len()];
    for (state, &component) in components.iter().enumerate() {
        let leaves = graph.edges(state as u32).iter().any(|edge| components[edge.target as usize] != component);
        open[component as usize] |= ways_out[state] || leaves;
    }
    components.iter().map(|&component| !open[component as usize]).collect()
}

/// Looks for a cycle whose offers, taken together over its delays, hold no acceptance of the specification.
///
/// If a component's offers do hold one, such a cycle must avoid some event of that acceptance. So
/// each of its events is banned in turn, and what is left of the component is searched again.
struct RefusalFinder<'a, W> {
    width: W,
    product: &'a Product,
    slots: &'a Slots<'a, W>,
    graph: &'a Lts,
    limits: &'a Limits,
}

/// A strongly connected set of states, and those of them whose delays stay within it.
struct Knot {
    members: Vec<u32>,
    delaying: Vec<u32>,
}

impl<W: Width> RefusalFinder<'_, W> {
    /// Marks the states whose delays lie on such a cycle, and makes each cycle's knot a component of its own.
    fn find(&self, components: &mut [u32]) -> Result<Vec<bool>> {
        let mut faulty = vec![false; components.len()];
        let knots = knots(self.graph, components, |state| state);
        components.fill(u32::MAX);
        for (number, knot) in (0..).zip(knots) {
            let offers = knot.delaying.iter().map(|&state| (state, self.offers(state))).collect();
            if let Some(knot) = self.refusing(knot, &offers)? {
                knot.members.iter().for_each(|&state| components[state as usize] = number);
                knot.delaying.iter().for_each(|&state| faulty[state as usize] = true);
            }
        }
        Ok(faulty)
    }

    fn offers(&self, state: u32) -> Vec<Event> {
        let mut scratch = Scratch::default();
        self.product.machine.successors(self.width, self.slots.state(state), &mut scratch.successors);
        scratch.successors.events.into_iter().filter(|event| event.is_visible()).collect()
    }

    fn refusing(&self, knot: Knot, offers: &HashMap<u32, Vec<Event>>) -> Result<Option<Knot>> {
        self.limits.poll().map_err(out_of)?;
        let Observer::Refinement(normaliser, _) = &self.product.observer else { return Ok(None) };
        let node = normaliser.node(self.product.machine.layout.observer.get(self.slots.state(knot.members[0])));
        let offered: HashSet<Event> = knot.delaying.iter().flat_map(|state| &offers[state]).copied().collect();
        let Some(acceptance) = node.and_then(|node| node.within(|event| offered.contains(&event)).next()) else {
            return Ok(Some(knot));
        };
        for banned in acceptance {
            let may_delay = |state: &u32| knot.delaying.binary_search(state).is_ok() && !offers[state].contains(banned);
            let (mut graph, mut row) = (Lts::default(), Vec::new());
            for state in &knot.members {
                let edges =
                    self.graph.edges(*state).iter().filter(|edge| edge.event != Event::TIME || may_delay(state));
                row.extend(edges.filter_map(|edge| {
                    Some(Edge { target: knot.members.binary_search(&edge.target).ok()? as u32, ..*edge })
                }));
                graph.push_state(&mut row);
            }
            let mut inner = knots(&graph, &graph.components(), |state| knot.members[state as usize]);
            inner.sort_by_cached_key(|knot| knot.members.iter().map(|&state| self.slots.state(state)).min());
            for knot in inner {
                if let Some(found) = crate::process::with_stack(|| self.refusing(knot, offers))? {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }
}

/// The components of `graph` that have a delay within them. `name` gives the number by which a state is known outside.
fn knots(graph: &Lts, components: &[u32], name: impl Fn(u32) -> u32) -> Vec<Knot> {
    let mut knots = indexmap::IndexMap::<u32, Knot>::new();
    for (state, &component) in (0..).zip(components) {
        if graph
            .edges(state)
            .iter()
            .any(|edge| edge.event == Event::TIME && components[edge.target as usize] == component)
        {
            knots
                .entry(component)
                .or_insert(Knot { members: Vec::new(), delaying: Vec::new() })
                .delaying
                .push(name(state));
        }
    }
    for (state, component) in (0..).zip(components) {
        knots.get_mut(component).into_iter().for_each(|knot| knot.members.push(name(state)));
    }
    knots.into_values().collect()
}

//! Families of graphs, each of about the size asked for.

use bisimulation_benchmark::event::Event;
use bisimulation_benchmark::lts::{Edge, Lts};

pub type Shape = (&'static str, fn(u32) -> Lts);

pub const RANDOM: Shape = ("random", random);
pub const CHAIN: Shape = ("chain", chain);
pub const COUNTERS: Shape = ("counters", counters);
pub const PIPELINE: Shape = ("pipeline", pipeline);
pub const TREE: Shape = ("tree", tree);

fn graph(size: u32, mut edges: impl FnMut(u32) -> Vec<Edge>) -> Lts {
    let mut lts = Lts::default();
    (0..size).for_each(|state| lts.push_state(&mut edges(state)));
    lts
}

fn edge(event: u32, target: u32) -> Edge {
    Edge { event: Event(Event::FIRST_DECLARED + event), target }
}

/// Few rounds, no locality, and almost nothing to merge.
fn random(size: u32) -> Lts {
    let mut rng = fastrand::Rng::with_seed(1);
    graph(size, |_| (0..rng.u32(2..8)).map(|_| edge(rng.u32(0..4), rng.u32(0..size))).collect())
}

/// As many rounds as states. Every other step is a τ.
fn chain(size: u32) -> Lts {
    let step = |state| if state % 2 == 0 { edge(0, state + 1) } else { Edge::tau(state + 1) };
    graph(size, |state| if state + 1 < size { vec![step(state)] } else { vec![] })
}

/// Four interleaved counters with the same events, so that all but their sum is forgotten.
fn counters(size: u32) -> Lts {
    let base = f64::from(size).powf(0.25).round() as u32;
    graph(base.pow(4), |state| {
        let moves = |place: u32| {
            let (unit, count) = (base.pow(place), state / base.pow(place) % base);
            [(count + 1 < base).then(|| edge(0, state + unit)), (count > 0).then(|| edge(1, state - unit))]
        };
        (0..4).flat_map(moves).flatten().collect()
    })
}

/// A chain of one-place buffers over two values, with the links hidden. A cell is a ternary digit, 0 when empty.
fn pipeline(size: u32) -> Lts {
    let cells = f64::from(size).log(3.0).round() as u32;
    graph(3u32.pow(cells), |state| {
        let cell = |place| state / 3u32.pow(place) % 3;
        let inputs = (1..3).filter(|_| cell(0) == 0).map(|value| edge(value, state + value));
        let movable = (0..cells - 1).filter(|&place| cell(place) > 0 && cell(place + 1) == 0);
        let links = movable.map(|place| Edge::tau(state + 2 * cell(place) * 3u32.pow(place)));
        let last = cell(cells - 1);
        let output = (last > 0).then(|| edge(2 + last, state % 3u32.pow(cells - 1)));
        inputs.chain(links).chain(output).collect()
    })
}

/// A binary tree with random labels, some of them τ, which merges near its leaves.
fn tree(size: u32) -> Lts {
    let mut rng = fastrand::Rng::with_seed(2);
    graph(size, |state| {
        let children = [2 * state + 1, 2 * state + 2].into_iter().filter(|&child| child < size);
        children.map(|child| if rng.u8(0..4) == 0 { Edge::tau(child) } else { edge(rng.u32(0..3), child) }).collect()
    })
}

//! Times strong bisimulation beside `merc_reduction`, and shows how each compression scales.
//!
//! Run it with `cargo run --release --manifest-path benches/bisimulation/Cargo.toml`. Each time is the least of three
//! runs, and covers both finding the classes and building the quotient.

mod shapes;

use std::time::Instant;

use bisimulation_benchmark::limits::{Limit, Limits};
use bisimulation_benchmark::lts::{self, Keep, Lts};
use merc_lts::{LTS, LabelIndex, LabelledTransitionSystem, StateIndex, TransitionLabel};
use merc_reduction::{Equivalence, reduce_lts};
use merc_utilities::Timing;
use shapes::{CHAIN, COUNTERS, PIPELINE, RANDOM, Shape, TREE};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const STATES: u32 = 500_000;

type Compression = fn(&Lts, &Limits) -> Result<Lts, Limit>;

const COMPRESSIONS: [(&str, Compression); 7] = [
    ("sbisim", lts::sbisim),
    ("dbisim", lts::dbisim),
    ("wbisim", lts::wbisim),
    ("tau_loop_factor", lts::tau_loop_factor),
    ("diamond", |graph, limits| lts::diamond(graph, Keep::Failures, limits)),
    ("normal", |graph, limits| lts::normal(graph, Keep::Failures, limits)),
    ("model_compress", |graph, limits| lts::model_compress(graph, Keep::Failures, limits)),
];

fn main() {
    println!("| Graph | States | Transitions | Classes | tcsp (s) | merc_reduction (s) | Ratio |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    [RANDOM, CHAIN, COUNTERS, PIPELINE, TREE].into_iter().for_each(compare_with_peer);
    println!("\n| Graph | Compression | Small (s) | Large (s) | Growth in transitions | Growth in time |");
    println!("|---|---|--:|--:|--:|--:|");
    [CHAIN, COUNTERS, PIPELINE, TREE].into_iter().for_each(show_scaling);
}

fn compare_with_peer((name, shape): Shape) {
    let graph = shape(STATES);
    let (ours, classes) = time_compression(lts::sbisim, &graph);
    let reduce = |peer| reduce_lts(peer, Equivalence::StrongBisim, false, &Timing::new()).num_of_states();
    let (theirs, peer_classes) = least_time(|| for_peer(&graph), reduce);
    assert_eq!(classes, peer_classes, "the two disagree on {name}");
    let (states, edges, ratio) = (graph.state_count(), graph.edge_count(), theirs / ours);
    println!("| {name} | {states} | {edges} | {classes} | {ours:.3} | {theirs:.3} | {ratio:.1} |");
}

fn show_scaling((name, shape): Shape) {
    let graphs = [STATES / 10, STATES].map(shape);
    let edges = graphs[1].edge_count() as f64 / graphs[0].edge_count() as f64;
    for (function, compress) in COMPRESSIONS {
        let [small, large] = graphs.each_ref().map(|graph| time_compression(compress, graph).0);
        println!("| {name} | {function} | {small:.4} | {large:.3} | {edges:.1} | {:.1} |", large / small);
    }
}

fn time_compression(compress: Compression, graph: &Lts) -> (f64, usize) {
    least_time(|| graph, |graph| compress(graph, &Limits::default()).expect("no limit is set").state_count())
}

/// The seconds that `work` takes, without those of `prepare`, and the number of states that it reports.
fn least_time<T>(prepare: impl Fn() -> T, work: impl Fn(T) -> usize) -> (f64, usize) {
    let run = |_| {
        let input = prepare();
        let started = Instant::now();
        let states = work(input);
        (started.elapsed().as_secs_f64(), states)
    };
    (0..3).map(run).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a run")
}

fn for_peer(graph: &Lts) -> LabelledTransitionSystem<String> {
    let edges = || graph.states().flat_map(|state| graph.edges(state).iter().map(move |edge| (state, edge)));
    let last_event = edges().map(|(_, edge)| edge.event.0).max().unwrap_or(0);
    let labels =
        (0..=last_event).map(|event| if event == 0 { String::tau_label() } else { event.to_string() }).collect();
    let state = |number: u32| StateIndex::new(number as usize);
    let transitions =
        || edges().map(|(source, edge)| (state(source), LabelIndex::new(edge.event.index()), state(edge.target)));
    LabelledTransitionSystem::new(state(0), Some(graph.state_count()), transitions, labels)
}

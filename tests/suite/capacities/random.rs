//! Random communicating machines: a proof may never stand beside a failure, and a failure is at the least capacity.
//!
//! The answers at given capacities come from a plain search here, which shares nothing with tcsp.

use std::collections::VecDeque;

use fastrand::Rng;
use hashbrown::HashSet;
use itertools::Itertools;
use tcsp::Verdict;

use crate::differential::cases;
use crate::program::outcomes;

const MESSAGES: usize = 2;
/// Of machines, and of channels.
const MOST: usize = 3;
/// Every capacity up to this is tried.
const TRIED: usize = 8;
/// The plain search stops at so many states. That bounds only the capacities at which a proof is tested.
const MOST_STATES: usize = 50_000;

#[derive(Clone, Copy)]
enum Action {
    Send(usize, usize),
    Receive(usize, usize),
}

struct System {
    /// For each state of each machine, its actions and their targets.
    machines: Vec<Vec<Vec<(Action, usize)>>>,
    lossy: Vec<bool>,
    /// A state of each machine. To be in them all at once is wrong.
    bad: Vec<usize>,
}

impl System {
    fn random(rng: &mut Rng) -> System {
        let (count, channels) = (rng.usize(2..=MOST), rng.usize(2..=MOST));
        let machine = |rng: &mut Rng, own: usize| {
            let states = rng.usize(2..=6);
            let edge = |rng: &mut Rng, from: usize| {
                // Mostly a channel has one writer, and another machine reads it.
                let channel = rng.usize(..channels);
                let sends = (channel % count == own) != (rng.u8(..10) == 0);
                let action = if sends { Action::Send } else { Action::Receive };
                (
                    action(channel, rng.usize(..MESSAGES)),
                    if rng.bool() { (from + 1) % states } else { rng.usize(..states) },
                )
            };
            (0..states).map(|from| (0..rng.usize(1..=3)).map(|_| edge(rng, from)).collect_vec()).collect_vec()
        };
        let machines = (0..count).map(|own| machine(rng, own)).collect_vec();
        let bad = machines.iter().map(|states| rng.usize(..states.len())).collect();
        System { machines, lossy: (0..channels).map(|_| rng.u8(..4) == 0).collect(), bad }
    }

    fn script(&self, is_hidden: bool) -> String {
        let mut text = format!("C = 1\nchannel put, get : {{0..2}}.{{0..{}}}\nchannel wrong\n", MESSAGES - 1);
        for (number, states) in self.machines.iter().enumerate() {
            for (state, edges) in states.iter().enumerate() {
                let prefix = |&(action, target): &(Action, usize)| match action {
                    Action::Send(channel, message) => format!("put.{channel}.{message} -> M{number}({target})"),
                    Action::Receive(channel, message) => format!("get.{channel}.{message} -> M{number}({target})"),
                };
                let alarm = (state == self.bad[number]).then(|| "wrong -> STOP".to_owned());
                text += &format!("M{number}({state}) = {}\n", edges.iter().map(prefix).chain(alarm).join(" [] "));
            }
        }
        let channel = |(number, &lossy): (usize, &bool)| {
            let loss = if lossy { format!(" ||| RUN({{| put.{number} |}})") } else { String::new() };
            format!("BUFFER(C, {{(put.{number}.m, get.{number}.m) | m <- {{0..{}}}}}){loss}", MESSAGES - 1)
        };
        let machines = (0..self.machines.len()).map(|number| format!("M{number}(0)")).join(" [| {wrong} |] ");
        let channels = self.lossy.iter().enumerate().map(channel).join(" ||| ");
        let hiding = if is_hidden { " \\ {| put, get |}" } else { "" };
        text + &format!(
            "assert RUN({{| put, get |}}) [T= (({machines}) [| {{| put, get |}} |] ({channels})){hiding} :[for any]: C\n"
        )
    }

    /// `None` if there are too many states to tell. A word is its messages as bits, first lowest, below a leading 1.
    fn fails_at(&self, capacity: usize) -> Option<bool> {
        let start = ([0; MOST], [1u64; MOST]);
        let (mut seen, mut queue) = (HashSet::<_>::from_iter([start]), VecDeque::from([start]));
        while let Some((states, words)) = queue.pop_front() {
            if states.starts_with(&self.bad) || seen.len() > MOST_STATES {
                return states.starts_with(&self.bad).then_some(true);
            }
            for (machine, edges) in self.machines.iter().enumerate() {
                for &(action, target) in &edges[states[machine]] {
                    let (mut states, mut changed) = (states, words);
                    states[machine] = target;
                    let (happens, is_lost) = match action {
                        Action::Send(channel, message) => {
                            let length = words[channel].ilog2();
                            changed[channel] += (1 + message as u64) << length;
                            ((length as usize) < capacity, self.lossy[channel])
                        }
                        Action::Receive(channel, message) => {
                            changed[channel] >>= 1;
                            (words[channel] > 1 && words[channel] & 1 == message as u64, false)
                        }
                    };
                    let nexts = happens.then_some(changed).into_iter().chain(is_lost.then_some(words));
                    queue.extend(nexts.map(|words| (states, words)).filter(|&next| seen.insert(next)));
                }
            }
        }
        Some(false)
    }
}

#[test]
fn no_proof_stands_beside_a_failure() {
    let systems = cases() / 20;
    let (mut proved, mut failed, mut failed_late, mut cut_short) = (0, 0, 0, 0);
    for seed in 0..systems {
        let mut rng = Rng::with_seed(seed);
        let system = System::random(&mut rng);
        let script = system.script(rng.bool());
        let outcome = outcomes(&script, super::options()).remove(0);
        assert_ne!(outcome.verdict, Verdict::Error, "seed {seed}: {:?}\n{script}", outcome.errors);
        let least = outcome.open.fails_at.as_ref().map(|values| values[0] as usize);
        let answers = (1..=least.unwrap_or(TRIED)).map_while(|capacity| system.fails_at(capacity)).collect_vec();
        for (capacity, &fails) in (1..).zip(&answers).filter(|_| outcome.verdict != Verdict::Inconclusive) {
            assert_eq!(
                fails,
                least == Some(capacity),
                "seed {seed}, capacity {capacity}: {:?}\n{script}",
                outcome.notes
            );
        }
        proved += u64::from(outcome.verdict == Verdict::Passed);
        failed += u64::from(outcome.verdict == Verdict::Failed);
        failed_late += u64::from(least > Some(1));
        cut_short += u64::from(answers.len() < least.unwrap_or(TRIED));
    }
    println!(
        "{systems} systems: {proved} proved, {failed} failed ({failed_late} above 1); {cut_short} not tried in full"
    );
    assert!((proved + failed) * 100 >= systems * 99 && proved > systems / 8 && failed_late > 0);
}

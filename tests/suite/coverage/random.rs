//! Coverage of random processes, against ordinary checks. A place is taken exactly if an error put there is reached.
//!
//! That would not hold of a prefix whose event raises an exception, so no prefix has the event `d` that does.

use fastrand::Rng;
use tcsp::{Coverage, Engine, Options, SiteKind, Thresholds, Verdict};

use crate::program::outcomes;

const CASES: u64 = 150;

#[derive(Clone, Copy, PartialEq)]
enum Timing {
    Untimed,
    Timed,
    /// In a `Timed` section, in which an event takes so many units.
    Tocks(u64),
}

/// Writes a process in which each place that can be taken is `<` and the process that it starts.
struct Writer {
    random: Rng,
    timed: bool,
}

impl Writer {
    fn event(&mut self) -> &'static str {
        ["a", "b", "c"][self.random.usize(..3)]
    }

    /// The process of a branch. Around an event or another branch it would not be a place of its own.
    fn branch(&mut self, depth: u32) -> String {
        format!("<({} \\ {{}})", self.process(depth))
    }

    /// The body of `P`, which may start again.
    fn body(&mut self) -> String {
        self.process(4) + ["", " ; <(P)", " /\\ (c -> <(P))", " [| {d} |> <(P)"][self.random.usize(..4)]
    }

    fn process(&mut self, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1) else {
            return ["STOP", "SKIP", "SKIP", "(STOP ||| SKIP)", "(SKIP ||| SKIP)", "RUN({d})", "CHAOS({c})"]
                [self.random.usize(..7)]
            .into();
        };
        let (event, delay, left) = (self.event(), self.random.u32(..4), self.process(below));
        let text = match self.random.u32(..if self.timed { 21 } else { 13 }) {
            0..3 => format!("{event} -> <({left})"),
            3 => format!("{left} [] {}", self.process(below)),
            4 => format!("<({left} \\ {{}}) |~| {}", self.branch(below)),
            5 => format!("{left} ; {}", self.branch(below)),
            6 => format!("{left} [| {{{event}}} |] {}", self.process(below)),
            7 => format!("{left} \\ {{{event}}}"),
            8 => format!("{left} [| {{d}} |> {}", self.branch(below)),
            9 => format!("if {delay} != 3 then <({left} \\ {{}}) else {}", self.branch(below)),
            10 => format!("{left} /\\ {}", self.process(below)),
            11 => format!("{left} [> {}", self.branch(below)),
            12 => format!("prioritise({left}, ORDER)"),
            13..15 => format!("{left} [>{{{delay}}} {}", self.branch(below)),
            15..17 => format!("{left} /\\{{{delay}}} {}", self.branch(below)),
            17 => format!("WAIT({delay}) ; {}", self.branch(below)),
            18 => format!("WAIT_BETWEEN(1, {}) ; {}", delay + 1, self.branch(below)),
            19 => format!("{event}@u -> <((if u != {delay} then <({left} \\ {{}}) else <(STOP)))"),
            _ => format!("URGENT({{{event}}}, {left})"),
        };
        format!("({text})")
    }
}

/// With an error in place number `broken`.
fn script(process: &str, broken: Option<usize>, timing: Timing) -> String {
    let place = |(number, rest): (usize, &str)| {
        let start = if broken == Some(number) { "(if true then error(\"reached\") else " } else { "(" };
        format!("{start}{}", &rest[1..])
    };
    let (first, places) = process.split_once('<').unwrap_or((process, ""));
    let places: String = places.split('<').filter(|rest| !rest.is_empty()).enumerate().map(place).collect();
    let (body, anything) = (format!("{first}{places}"), "RUN(Events) /\\ SKIP");
    let rest = match timing {
        Timing::Untimed => format!("P = {body}\nassert {anything} [T= P"),
        Timing::Timed => format!("P = {body}\nassert {anything} [TW= WAIT(0) ||| P"),
        Timing::Tocks(units) => {
            format!(
                "channel tock\nTimed(\\ _ @ {units}) {{\nP = {body}\nQ = timed_priority(P)\n}}\nassert {anything} [T= Q"
            )
        }
    };
    format!("external prioritise\nchannel a, b, c, d\nORDER = <{{}}, {{a}}, {{b}}>\n{rest}")
}

fn measured(text: &str, options: Options) -> Coverage {
    let outcome = outcomes(text, Options { coverage: true, threads: 1, ..options }).remove(0);
    assert_eq!(outcome.verdict, Verdict::Passed, "{text}\n{:?}", outcome.errors);
    Coverage::clone(&outcome.coverage.unwrap())
}

#[test]
fn a_place_is_taken_exactly_if_an_error_there_is_reached() {
    let cases = std::env::var("TCSP_CASES").map_or(CASES, |cases| cases.parse().unwrap());
    let (mut missed, mut on_zones) = (0, 0);
    for seed in 0..cases {
        let timing =
            [Timing::Untimed, Timing::Timed, Timing::Timed, Timing::Tocks(0), Timing::Tocks(1)][seed as usize % 5];
        let process = Writer { random: Rng::with_seed(seed), timed: timing != Timing::Untimed }.body();
        let (text, places) = (script(&process, None, timing), process.matches('<').count());
        let discrete = Options { engine: Some(Engine::Discrete), threads: 1, ..Options::default() };
        let is_reached = |&place: &usize| {
            outcomes(&script(&process, Some(place), timing), discrete.clone())[0].verdict == Verdict::Error
        };
        let is_event = Vec::from_iter(process.split('<').map(|before| before.ends_with("-> ")));
        let (events, others): (Vec<_>, Vec<_>) = (0..places).filter(is_reached).partition(|&place| is_event[place]);
        let in_parts = Thresholds { small_network_work: 0, guarded_timers: seed as usize % 4, ..Thresholds::default() };
        let ways = [
            discrete.clone(),
            Options::default(),
            Options { thresholds: in_parts, ..discrete.clone() },
            Options { thresholds: in_parts, ..Options::default() },
        ];
        let found = ways.map(|options| measured(&text, options));
        for coverage in &found {
            let [event, branch, timeout] =
                [SiteKind::Event, SiteKind::Branch, SiteKind::Timeout].map(|it| coverage.share(it));
            let sums = (branch.taken + timeout.taken, event.total + branch.total + timeout.total);
            assert_eq!((sums, &coverage.reason), ((others.len(), places), &None), "seed {seed}\n{text}");
            // What follows an event that takes time may be cut off.
            assert!(
                event.taken == events.len() || event.taken > events.len() && timing == Timing::Tocks(1),
                "seed {seed}\n{text}"
            );
            assert_eq!(coverage.gaps, found[0].gaps, "seed {seed}\n{text}");
        }
        (missed, on_zones) =
            (missed + places - events.len() - others.len(), on_zones + u64::from(found[1].engine == Engine::Zones));
    }
    assert!(missed as u64 > cases && on_zones > cases / 3, "{missed} {on_zones}");
}

//! Random symmetric scripts, a third of them with one flaw in the symmetry, against the plain search.

use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use tcsp::{Engine, Options, Outcome, SearchOrder, Symmetry, Verdict};

use crate::differential::setup::Setup;
use crate::differential::{cases, setting};
use crate::program::outcomes;

const CHANNELS: [&str; 6] = ["a", "b", "p", "q", "d", "s"];

struct Writer {
    rng: Rng,
    is_timed: bool,
    has_data: bool,
    /// Whether a flaw is still to be planted.
    is_flawed: bool,
}

impl Writer {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        self.rng.choice(choices).unwrap()
    }

    /// Says yes at most once in a script.
    fn flaw(&mut self, odds: u8) -> bool {
        self.rng.u8(..odds) == 0 && std::mem::take(&mut self.is_flawed)
    }

    /// States `0..count` of a machine. `i` is an identity, `x` is one or nil, and `v` is a datum.
    fn machine(&mut self, name: &str, count: usize, may_be_timed: bool) -> String {
        let mut state = |number| {
            let branches = (0..self.rng.usize(1..=3)).map(|_| self.branch(name, count, may_be_timed)).collect_vec();
            format!("{name}{number}(i, x, v) = {}\n", branches.join(self.pick(&[" [] ", " [] ", " [] ", " |~| "])))
        };
        (0..count).map(&mut state).collect()
    }

    fn branch(&mut self, name: &str, count: usize, may_be_timed: bool) -> String {
        let prefixes =
            ["a.i", "a.i", "b.i", "a?j", "b?j", "b$j", "p.i?j", "p.i.x", "p?j!x", "q?j!i", "q.i.x", "p?_?j", "s"];
        let prefix = if self.has_data && self.rng.u8(..3) == 0 {
            self.pick(&["d.i?w", "d.i.v", "d?j?w"])
        } else {
            self.pick(&prefixes)
        };
        let pointer =
            if prefix.contains('j') { self.pick(&["j", "j", "x"]) } else { self.pick(&["x", "x", "Nil", "i"]) };
        let datum = if prefix.contains('w') { "w" } else { "v" };
        let mut next = || format!("{name}{}(i, {pointer}, {datum})", self.rng.usize(..count));
        let (first, second) = (next(), next());
        let then = match self.rng.u8(..16) {
            _ if self.flaw(12) => {
                format!("(if {} then {first} else {second})", self.pick(&["i == One", "x == Two", "before(x, i)"]))
            }
            0..3 => format!("(if {pointer} == {} then {first} else {second})", self.pick(&["i", "Nil"])),
            3 => self.pick(&["STOP", "SKIP"]).into(),
            _ => first,
        };
        let (guard, delay) = (self.pick(&["", "", "", "", "x != i & ", "x != Nil & "]), self.rng.u8(1..=3));
        match self.rng.u8(..6) {
            0 | 1 if self.is_timed && may_be_timed => format!("({guard}{prefix} -> (WAIT({delay}) ; {then}))"),
            2 if self.is_timed && may_be_timed => format!("({guard}{prefix} -> (WAIT_BETWEEN(0, {delay}) ; {then}))"),
            3 if self.is_timed && may_be_timed => {
                format!("(({guard}{prefix} -> {then}) [>{{{delay}}} {name}0(i, x, v))")
            }
            _ => format!("({guard}{prefix} -> {then})"),
        }
    }

    fn events(&mut self, odds: u8) -> String {
        let mut channels = CHANNELS.into_iter().filter(|_| self.rng.u8(..odds) == 0).collect_vec();
        channels.extend(self.flaw(8).then_some("a.One"));
        if channels.is_empty() { "{}".into() } else { format!("{{| {} |}}", channels.join(", ")) }
    }

    fn system(&mut self) -> String {
        let (own, small) = ("T0(i, Nil, 0)", "(b.i -> SKIP ||| q.i.Nil -> SKIP)");
        let member = match self.rng.u8(..12) {
            0 => format!(
                "{}({own})",
                self.pick(if self.is_timed { &["sbisim"] } else { &["sbisim", "normal", "diamond"] })
            ),
            1 => format!("{own}[[a <- b, s <- a.i]]"),
            2 => format!("({small} ; {own})"),
            3 => format!("(({own} ||| b.i -> STOP) /\\ a.i -> STOP)"),
            4 => format!("(a.i -> ({own} [| {{b.i}} |] RUN({{b.i}})))"),
            5 if !self.is_timed => format!("({own} [| {{b.i}} |] CHAOS({{b.i}}))"),
            _ => own.into(),
        };
        let family = match self.rng.u8(..4) {
            0 => format!("[| {} |] i : Id @ {member}", self.events(3)),
            1 => format!("|| i : Id @ [{{| a.i, b, p.i, q.i, q.j.i, d.i, s | j <- Id |}}] {member}"),
            _ => format!("||| i : Id @ {member}"),
        };
        let server = self.pick(&["(a?i -> S0(i, Nil, 0))", "S0(One, Nil, 0)", "(|~| i : Id @ S0(i, i, 0))", "STOP"]);
        let whole = format!("(({family}) [| {} |] {server})", self.events(4));
        let whole = match self.rng.u8(..10) {
            0 if !self.is_timed => format!("prioritise({whole}, <{{| a |}}, {{| b, q |}}>)"),
            1 => format!("({whole} /\\ s -> STOP)"),
            2 if self.is_timed => format!("URGENT({}, {whole})", self.events(3)),
            _ => whole,
        };
        format!("{whole} \\ {}", self.events(3))
    }

    fn claim(&mut self) -> String {
        let specification = self.pick(&[
            "(|~| i : Id @ U0(i, Nil, 0)) ||| CHAOS({| p, q, d, s |})",
            "||| i : Id @ (U0(i, Nil, 0) [| {| a |} |] RUN({a.i}))",
            "MUTEX ||| CHAOS({| p, q, d, s |})",
            "LOOSE({})",
            "LOOSE({})",
            "CHAOS(diff(Events, {| q.i.i | i <- Id |}))",
        ]);
        let reduce = self.pick(&["", "", " :[partial order reduce]"]);
        match (self.is_timed, self.rng.u8(..10)) {
            (true, 0..4) => format!("({specification}) [TW= SYSTEM"),
            (true, 4..7) => {
                format!("SYSTEM :[bounded response]: ({{| a |}}, {}{})", self.events(2), self.pick(&["", ", 4"]))
            }
            (true, _) => {
                format!("SYSTEM :[{}]", self.pick(&["deadlock free", "timelock free", "zeno free", "divergence free"]))
            }
            (_, 0..6) => {
                format!("({specification}) [{}= SYSTEM{reduce}", self.pick(&["T", "T", "F", "F", "FD", "V", "R", "RD"]))
            }
            (_, 6) => {
                format!("SYSTEM :[has trace{}]: {}", self.pick(&["", " [T]"]), self.pick(&["<s, s>", "<a.One, b.One>"]))
            }
            _ => format!(
                "SYSTEM :[{}]{reduce}",
                self.pick(&["deadlock free", "deadlock free [F]", "divergence free", "deterministic"])
            ),
        }
    }

    fn script(&mut self) -> String {
        let count = if self.rng.u8(..if self.has_data || self.is_timed { 2 } else { 4 }) == 0 { 2 } else { 3 };
        let sorts = if self.rng.bool() {
            format!("Nil = 0\nOne = 1\nTwo = 2\nPointer = {{0..{count}}}\nbefore(x, y) = x < y")
        } else {
            format!(
                "datatype Pointer = Nil | {}\nbefore(x, y) = x == One and y == Two",
                ["One", "Two", "Three"][..count].join(" | ")
            )
        };
        let sizes = [self.rng.usize(1..=3), self.rng.usize(1..=2), self.rng.usize(1..=2)];
        let machines =
            [self.machine("T", sizes[0], true), self.machine("S", sizes[1], true), self.machine("U", sizes[2], false)];
        let (system, claims) = (self.system(), (0..3).map(|_| format!("assert {}\n", self.claim())).join(""));
        format!(
            "transparent sbisim, normal, diamond\nexternal prioritise\n{sorts}\nId = diff(Pointer, {{Nil}})
channel a, b : Id\nchannel p, q : Id.Pointer\nchannel d : Id.{{0, 1}}\nchannel s
MUTEX = a?i -> b.i -> MUTEX
LOOSE(seen) =
  STOP |~| SKIP |~| (|~| i : Id @ a.i -> LOOSE(union(seen, {{i}})))
  |~| (a?i -> LOOSE(union(seen, {{i}})) [] ([] e : diff(Events, {{| a, q.i.i | i <- seen |}}) @ e -> LOOSE(seen)))
{}SYSTEM = {system}\n{claims}",
            machines.concat()
        )
    }
}

/// A script that is symmetric, or all but so, and whether it is timed.
pub fn symmetric_script(rng: &mut Rng) -> (String, bool) {
    let (is_timed, has_data, is_flawed) = (rng.u8(..4) == 0, rng.u8(..4) == 0, rng.u8(..3) == 0);
    (Writer { rng: rng.fork(), is_timed, has_data, is_flawed }.script(), is_timed)
}

/// All of an outcome that the reduction must keep.
fn kept(outcome: &Outcome, is_shortest: bool) -> (Verdict, Option<i64>, bool, Option<usize>) {
    let run = outcome.counterexample.as_ref().filter(|_| is_shortest);
    let latency = outcome.worst_latency.filter(|_| outcome.verdict == Verdict::Passed);
    // The work of confirming depends on the run, and the two searches may find different ones.
    let is_unconfirmed =
        outcome.notes.iter().any(|note| note.contains("not confirmed") && !note.ends_with("too much work"));
    (outcome.verdict, latency, is_unconfirmed, run.map(|found| found.steps.len()))
}

#[test]
fn the_reduced_search_agrees_with_the_plain_one() {
    let (first, scripts) = (setting("TCSP_SEED", 0), cases() / 20);
    let (mut compared, mut reduced, mut passed, mut timed) = (0, 0, 0, 0);
    for seed in first..first + scripts {
        let mut rng = Rng::with_seed(seed);
        let (script, is_timed) = symmetric_script(&mut rng);
        let engine = is_timed.then(|| if rng.u8(..3) == 0 { Engine::Discrete } else { Engine::Zones });
        let setup = Setup::random(engine, &mut rng);
        let options =
            Options { timeout: Some(Duration::from_millis(setting("TCSP_MILLISECONDS", 100))), ..setup.options() };
        let [plain, symmetric] = [Symmetry::Off, if rng.u8(..4) == 0 { Symmetry::Auto } else { Symmetry::On }]
            .map(|symmetry| outcomes(&script, Options { symmetry, ..options.clone() }));
        for (plain, symmetric) in plain.iter().zip(&symmetric) {
            let is_cut_short = |outcome: &Outcome| {
                outcome.verdict == Verdict::Inconclusive || outcome.elapsed > options.timeout.unwrap()
            };
            if is_cut_short(plain) || is_cut_short(symmetric) {
                continue;
            }
            // Loops are sought by the count of states, so one search may meet a loop where the other meets another fault.
            let has_loop =
                |outcome: &Outcome| outcome.counterexample.as_ref().is_some_and(|it| it.loop_start.is_some());
            let is_shortest = options.search == SearchOrder::Breadth
                && !(is_timed || script.contains("partial order") || has_loop(plain) || has_loop(symmetric));
            assert_eq!(
                kept(symmetric, is_shortest),
                kept(plain, is_shortest),
                "seed {seed}\n{setup}\n{script}\n{symmetric:?}\n{plain:?}"
            );
            let is_reduced = symmetric.notes.iter().any(|note| note.starts_with("reduced by symmetry"));
            (compared, reduced) = (compared + 1, reduced + u64::from(is_reduced));
            passed += u64::from(is_reduced && symmetric.verdict == Verdict::Passed);
            timed += u64::from(is_reduced && is_timed);
        }
    }
    println!("{scripts} scripts, {compared} assertions compared, {reduced} reduced: {passed} passes, {timed} timed");
    assert!(reduced > compared / 4 && passed > reduced / 10 && timed > 0);
}

//! Facts that hold of all processes, asserted of random ones.

use std::fmt::Write;

use fastrand::Rng;
use tcsp::Engine;

use super::product::{assert_all_passed, confirmed_answers};
use super::setup::Setup;
use crate::reference::data::Events;
use crate::reference::generate::{Dialect, Generator};
use crate::reference::syntax::{Assertion, Claim, Model, Operator, Process, Script};
use crate::reference::verdict::{Judge, Style};

/// They hold in refusal testing, and in timed failures.
const EQUATIONS: [(&str, &str); 25] = [
    ("P |~| P", "P"),
    ("P |~| Q", "Q |~| P"),
    ("(P |~| Q) |~| R", "P |~| (Q |~| R)"),
    ("P [] STOP", "P"),
    ("P [] Q", "Q [] P"),
    ("(P [] Q) [] R", "P [] (Q [] R)"),
    ("P [] (Q |~| R)", "(P [] Q) |~| (P [] R)"),
    ("P [+ {} +] Q", "P [] Q"),
    ("P ||| SKIP", "P"),
    ("P [| A |] Q", "Q [| A |] P"),
    ("(P [| A |] Q) [| A |] R", "P [| A |] (Q [| A |] R)"),
    ("P [| A |] (Q |~| R)", "(P [| A |] Q) |~| (P [| A |] R)"),
    ("P [ Events || Events ] Q", "P [| Events |] Q"),
    ("(P \\ A) \\ B", "P \\ union(A, B)"),
    ("(P ||| Q) \\ A", "(P \\ A) ||| (Q \\ A)"),
    ("(P ; Q) \\ A", "(P \\ A) ; (Q \\ A)"),
    ("P |\\ A", "P \\ diff(Events, A)"),
    ("SKIP ; P", "P"),
    ("(P ; Q) ; R", "P ; (Q ; R)"),
    ("(P |~| Q) ; R", "(P ; R) |~| (Q ; R)"),
    ("loop(P)", "P ; loop(P)"),
    ("(STOP /\\ P) /\\ STOP", "P"),
    ("(P /\\ Q) /\\ R", "P /\\ (Q /\\ R)"),
    ("P [| {} |> Q", "P"),
    ("P [[ a <- b, b <- a ]] [[ a <- b, b <- a ]]", "P"),
];

/// They hold in failures-divergences, and in no finer model.
const COARSE_EQUATIONS: [(&str, &str); 4] = [
    ("P [] P", "P"),
    ("P [> Q", "(P [] Q) |~| Q"),
    ("P |~| (Q [] R)", "(P |~| Q) [] (P |~| R)"),
    ("(a -> P) [] (a -> Q)", "a -> (P |~| Q)"),
];

const TIMED_EQUATIONS: [(&str, &str); 9] = [
    ("WAIT(0) ; P", "P"),
    ("WAIT(1) ; WAIT(2) ; P", "WAIT(3) ; P"),
    ("(WAIT(1) ||| WAIT(2)) ; P", "WAIT(2) ; P"),
    ("WAIT_BETWEEN(1, 2) ; P", "(WAIT(1) ; P) |~| (WAIT(2) ; P)"),
    ("a ->{2} P", "a -> (WAIT(2) ; P)"),
    ("P [>{0} Q", "P [> Q"),
    ("STOP [>{2} P", "STOP /\\{2} P"),
    ("(P |~| Q) [>{2} R", "(P [>{2} R) |~| (Q [>{2} R)"),
    ("URGENT(A, URGENT(B, P))", "URGENT(union(A, B), P)"),
];

/// A script that defines small random processes `P`, `Q` and `R` and sets `A` and `B`.
struct Instance {
    seed: u64,
    generator: Generator,
    processes: [Process; 3],
}

impl Instance {
    fn all(dialect: Dialect, share: u64) -> impl Iterator<Item = Instance> {
        super::seeds().filter_map(move |seed| Instance::new(seed, dialect)).take((super::cases() / share) as usize)
    }

    fn new(seed: u64, dialect: Dialect) -> Option<Instance> {
        let mut generator = Generator::new(seed, dialect);
        let processes = [3, 2, 1].map(|size| generator.closed_process(size));
        generator.script.assertions =
            processes.iter().map(|p| Assertion::new(Claim::Refines(Model::T), [p.clone(), p.clone()])).collect();
        let script = &generator.script;
        let as_checked = if dialect == Dialect::Untimed { Claim::DivergenceFree } else { Claim::ZenoFree };
        let is_small = |p: &Process| {
            Judge::new(script).size(&Assertion::new(as_checked.clone(), [p.clone()])).is_ok_and(|size| size <= 12)
        };
        let is_fit = processes.iter().all(is_small)
            && (dialect == Dialect::Untimed || script.style(&processes[0]) == Style::Timed);
        is_fit.then_some(Instance { seed, generator, processes })
    }

    fn holds(&self, claim: Claim, sides: &[usize]) -> Option<bool> {
        let sides: Vec<_> = sides.iter().map(|&side| self.processes[side].clone()).collect();
        Judge::new(&self.generator.script).holds(&Assertion::new(claim, sides)).ok()
    }

    fn assert_all(mut self, declarations: &str, claims: &[String]) {
        let [p, q, r] = &self.processes;
        let [a, b] = [(); 2].map(|()| self.generator.events(&[]));
        let mut text =
            format!("{}P = {p}\nQ = {q}\nR = {r}\nA = {a}\nB = {b}\n{declarations}\n", self.generator.script);
        claims.iter().for_each(|claim| writeln!(text, "assert {claim}").unwrap());
        assert_passes(self.seed, &text);
    }
}

fn assert_passes(seed: u64, text: &str) {
    let (text, mut rng) = (format!("-- seed {seed}\n{text}"), Rng::with_seed(seed));
    for engine in [None, Some(Engine::Discrete)] {
        let setup = Setup::random(engine, &mut rng);
        assert_all_passed(&text, &confirmed_answers(&text, setup), setup);
    }
}

fn both_ways(equations: &[(&str, &str)], model: &str) -> Vec<String> {
    equations.iter().flat_map(|&(l, r)| [format!("({l}) [{model}= ({r})"), format!("({r}) [{model}= ({l})")]).collect()
}

#[test]
fn the_laws_of_untimed_csp_hold() {
    let claims = [both_ways(&EQUATIONS, "R"), both_ways(&EQUATIONS, "FD"), both_ways(&COARSE_EQUATIONS, "FD")].concat();
    Instance::all(Dialect::Untimed, 600).for_each(|instance| instance.assert_all("", &claims));
}

#[test]
fn the_laws_of_timed_csp_hold() {
    let claims = [both_ways(&EQUATIONS, "FD"), both_ways(&TIMED_EQUATIONS, "F")].concat();
    Instance::all(Dialect::Timed, 600).for_each(|instance| instance.assert_all("", &claims));
}

#[test]
fn deter_and_the_watchdogs_do_what_they_are_for() {
    // `Events` would take in the watchdogs' signal.
    let instances =
        Instance::all(Dialect::Untimed, 80).filter(|it| !it.generator.script.to_string().contains("Events"));
    for instance in instances {
        let unless = |holds: Option<bool>, claim: &str| Some(format!("{}{claim}", if holds? { "" } else { "not " }));
        let converges = |side| instance.holds(Claim::DivergenceFree, &[side]) == Some(true);
        let claims = [
            unless(Some(true), "P [FD= deter(P)"),
            unless(Some(true), "deter(P) :[deterministic]"),
            unless(instance.holds(Claim::Deterministic(Model::FD), &[0]), "deter(P) [FD= P"),
            unless(
                instance.holds(Claim::Refines(Model::T), &[0, 1]).filter(|_| !terminates(&instance)),
                TRACE_WATCHDOG,
            ),
            unless(
                instance.holds(Claim::Refines(Model::F), &[0, 1]).filter(|_| !terminates(&instance) && converges(1)),
                FAILURE_WATCHDOG,
            ),
        ];
        instance
            .assert_all("channel bark\nAll = diff(Events, {bark})", &claims.into_iter().flatten().collect::<Vec<_>>());
    }
}

const TRACE_WATCHDOG: &str = "STOP [T= (trace_watchdog(P, All, bark) [| All |] Q) \\ All";
const FAILURE_WATCHDOG: &str = "failure_watchdog(P, All, bark) [| All |] Q :[deadlock free [F]]";

/// Whether `Q` can do ✓, which a watchdog does not watch.
fn terminates(instance: &Instance) -> bool {
    let sides = [Operator::Run(Events::All).of([]), instance.processes[1].clone()];
    Judge::new(&instance.generator.script).holds(&Assertion::new(Claim::Refines(Model::T), sides)) != Ok(true)
}

#[test]
fn a_timed_process_equals_its_translation_into_a_section() {
    let scripts = super::seeds().filter_map(|seed| {
        let mut generator = Generator::new(seed, Dialect::Portable);
        let timed = generator.system();
        let translated = generator.translation(&timed);
        let both_ways = |model| {
            [[&timed, &translated], [&translated, &timed]]
                .map(|sides| Assertion::new(Claim::Refines(model), sides.map(Process::clone)))
        };
        let script = Script { assertions: [Model::F, Model::FD].map(both_ways).concat(), ..generator.script };
        let is_fit = script.style(&timed) == Style::Timed && Judge::new(&script).holds(&script.assertions[0]).is_ok();
        is_fit.then_some((seed, script))
    });
    scripts.take((super::cases() / 100) as usize).for_each(|(seed, script)| assert_passes(seed, &script.to_string()));
}

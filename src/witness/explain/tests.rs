//! Explanations of small scripts, and of random ones.

use std::sync::Arc;

use super::{Action, Counterexample, Fault, Obstacle};
use crate::check::{Checker, Options};
use crate::names::{self, Query};
use crate::types;

/// The counterexample to each assertion.
fn counterexamples(script: &str) -> Vec<Option<Counterexample>> {
    let program = Arc::new(names::load_text(script).1.unwrap_or_else(|errors| panic!("{errors:?}")));
    let types = Arc::new(types::check(&program).unwrap());
    let mut checker =
        Checker::new(program.clone(), types, Default::default(), Options { threads: 1, ..Options::default() });
    let check = |query: &Query| {
        let Query::Assertion(assertion) = query else { panic!("only assertions are expected") };
        let outcome = checker.check(assertion);
        assert_eq!(outcome.errors, [], "{script}");
        outcome.counterexample
    };
    program.queries.iter().map(check).collect()
}

fn told(script: &str) -> Counterexample {
    counterexamples(script).remove(0).expect("the assertion fails")
}

fn names(told: &Counterexample) -> Vec<&str> {
    told.components.iter().map(|component| &*component.name).collect()
}

/// Each step that has a name or takes time, with those who take part.
fn steps(told: &Counterexample) -> Vec<String> {
    let named = told.steps.iter().filter(|step| !matches!(step.action, Action::Internal(_)));
    let line = |step: &super::Step| {
        let names = step.parts.iter().map(|part| format!(" {}", told.components[part.component].name));
        format!("{}:{}", step.action, names.collect::<String>())
    };
    named.map(line).collect()
}

fn waits(told: &Counterexample) -> Vec<String> {
    let phrases = |component: &super::Component| {
        told.describe_waits(component).iter().map(|phrase| format!("{} {phrase}", component.name)).collect::<Vec<_>>()
    };
    told.components.iter().flat_map(phrases).collect()
}

fn stoppers(told: &Counterexample) -> Vec<&str> {
    told.components.iter().filter(|component| component.stops_time).map(|component| &*component.name).collect()
}

const LOCKS: &str = "
    channel take, drop : {0, 1}.{0, 1}
    USER(i) = take.i.i -> take.i.(1 - i) -> drop.i.i -> drop.i.(1 - i) -> USER(i)
    LOCK(k) = take?i!k -> drop.i.k -> LOCK(k)
    USERS = USER(0) ||| USER(1)
    LOCKS = ||| k : {0, 1} @ LOCK(k)
";

const LOCK_WAITS: [&str; 4] = [
    "USER(0) waits for take.0.1, which LOCK(1) refuses",
    "USER(1) waits for take.1.0, which LOCK(0) refuses",
    "LOCK(0) waits for drop.0.0, which USER(0) refuses",
    "LOCK(1) waits for drop.1.1, which USER(1) refuses",
];

#[test]
fn a_deadlock_blames_only_the_partner_that_could_have_helped() {
    let told = told(&format!("{LOCKS} assert USERS [| Events |] LOCKS :[deadlock free]"));
    assert_eq!(steps(&told), ["take.0.0: USER(0) LOCK(0)", "take.1.1: USER(1) LOCK(1)"]);
    assert_eq!(waits(&told), LOCK_WAITS);
}

#[test]
fn compression_hides_neither_components_nor_events() {
    for compress in ["sbisim", "wbisim", "dbisim", "diamond", "normal", "tau_loop_factor", "explicate"] {
        let system = format!("{compress}(({compress}(USERS) [| Events |] {compress}(LOCKS)) \\ {{| take |}})");
        let told = told(&format!("transparent {compress}\n{LOCKS} assert {system} :[deadlock free [F]]"));
        let mut steps = steps(&told);
        steps.sort();
        assert_eq!(steps, ["τ take.0.0: USER(0) LOCK(0)", "τ take.1.1: USER(1) LOCK(1)"], "{compress}");
        assert_eq!(waits(&told), LOCK_WAITS, "{compress}");
    }
}

#[test]
fn compressions_that_double_are_opened_to_one_depth_throughout() {
    let doubled = |depth: usize, property: &str| {
        told(&format!(
            "transparent normal
             channel left, right
             CELL = left -> right -> CELL
             ROW(0) = normal(CELL [| Events |] RUN(Events))
             ROW(n) = normal(ROW(n - 1) [| Events |] ROW(n - 1))
             assert {}",
            property.replace("ROW", &format!("ROW({depth})"))
        ))
    };
    for property in
        ["ROW \\ Events :[divergence free]", "ROW [| Events |] left -> STOP :[deadlock free]", "STOP [T= ROW"]
    {
        assert_eq!(doubled(5, property).components.iter().filter(|part| part.name.starts_with("CELL #")).count(), 32);
        let deep = doubled(1000, property);
        assert_eq!(names(&deep).iter().filter(|name| name.starts_with("ROW(992) #")).count(), 256, "{property}");
    }
}

#[test]
fn a_long_chain_of_compressions_is_opened_to_its_end() {
    let told = told(
        "transparent sbisim
         channel a
         CELL(n) = a -> STOP
         CHAIN(n) = if n == 0 then CELL(0) else sbisim(CELL(n) [| {a} |] CHAIN(n - 1))
         assert CHAIN(200) :[deadlock free]",
    );
    assert_eq!(told.steps[0].parts.len(), 201);
}

#[test]
fn a_limit_stops_the_explanation_of_a_run() {
    let script =
        crate::Script::from_text("channel a\nP(n) = n < 9 & a -> P(n + 1)\nassert P(0) :[deadlock free]").unwrap();
    let options = Options::default();
    let mut checker = script.checker(options.clone());
    let witness = checker.check(script.assertions().next().unwrap()).counterexample.unwrap().witness.unwrap();
    options.interrupt.store(true, std::sync::atomic::Ordering::Relaxed);
    assert!(matches!(super::explain(checker.compiler(), witness), Err(crate::error::Error::Limit(..))));
}

#[test]
fn a_divergence_inside_a_compression_has_its_loop() {
    let told = told(
        "transparent wbisim
         channel go, ping, pong
         L = go -> M
         M = ping -> pong -> M
         assert wbisim((L [| {ping} |] RUN({ping})) \\ {ping, pong}) :[divergence free]",
    );
    assert_eq!(told.summary, "After <go> the process diverges: it can repeat the hidden ping and pong for ever.");
    assert_eq!(told.loop_start, Some(1));
}

#[test]
fn hidden_events_inside_a_timed_compression_keep_their_times() {
    let told = told(
        "transparent sbisim
         channel ready, out
         A = WAIT(3) ; ready -> STOP
         B = ready ->{2} out -> STOP
         assert STOP [TW= sbisim((A [| {ready} |] B) \\ {ready})",
    );
    assert_eq!(steps(&told), ["3 units pass:", "τ ready: A B", "2 units pass:", "out: B"]);
}

#[test]
fn components_come_and_go() {
    let told = told(
        "channel start, a, b, over
         A = a -> SKIP
         B = b -> SKIP
         BOSS = start -> ((A ||| B) ; LAST)
         LAST = over -> STOP
         assert BOSS :[deadlock free]",
    );
    assert_eq!(steps(&told), ["start: BOSS", "a: A", "b: B", "over: LAST"]);
    let living: Vec<_> = told.components.iter().map(|component| component.last_state.as_deref()).collect();
    assert_eq!(living, [None, None, None, Some("STOP")]);
}

#[test]
fn a_component_that_is_restarted_keeps_its_lane() {
    let told = told(
        "channel a, b
         A = a -> SKIP
         B = b -> SKIP
         ROUND = (A ||| B) ; ROUND
         assert a -> b -> a -> b -> STOP [T= ROUND [| {a, b} |] a -> b -> a -> b -> a -> STOP",
    );
    assert_eq!((told.trace().count(), &names(&told)[..2], told.components.len()), (5, &["A", "B"][..], 3));
}

#[test]
fn namesakes_are_numbered_and_keep_their_own_events() {
    let told = told(
        "channel left, right, mid
         CELL = left -> right -> STOP
         assert CELL [[right <- mid]] [| {mid} |] (CELL [[left <- mid]] ||| STOP) :[deadlock free]",
    );
    assert_eq!(steps(&told), ["left: CELL #1", "mid: CELL #1 CELL #2", "right: CELL #2"]);
}

#[test]
fn an_event_that_can_never_happen_says_so() {
    let told = told(
        "channel a, b, c
         P = a -> STOP
         Q = b -> STOP
         OTHERS = STOP ||| c -> STOP
         assert (P [| {a, c} |] OTHERS) [{a, c} || {}] Q :[deadlock free]",
    );
    assert_eq!(waits(&told)[0], "P waits for a, which OTHERS never offers");
    assert_eq!(told.components[3].waits[0].obstacle, Obstacle::OutsideAlphabet);
}

#[test]
fn a_timelock_names_the_instant_and_the_component() {
    let all = counterexamples(
        "channel a, b
         IDLE = b -> IDLE
         DEADLINE = WAIT(7) ; TIMESTOP
         EAGER = WAIT(2) ; SPIN
         SPIN = a -> SPIN
         assert IDLE ||| DEADLINE :[timelock free]
         assert IDLE ||| (EAGER \\ {a}) :[timelock free]
         assert URGENT({a}, IDLE ||| EAGER) :[timelock free]",
    );
    let found: Vec<_> = all.iter().flatten().map(|told| (told.end_time(), stoppers(told))).collect();
    assert_eq!(found, [(7, vec!["DEADLINE"]), (2, vec!["EAGER"]), (2, vec!["EAGER"])]);
}

#[test]
fn a_timed_refusal_says_from_when_until_when() {
    let told = told("channel a, b\nassert a ->{2} b -> STOP [F= a ->{5} b -> STOP");
    assert!(matches!(told.fault, Fault::RefusalTrace(_)));
    assert_eq!(
        told.summary,
        "From time 0 until 3 the implementation refuses b, but at time 2 the specification must offer b."
    );
}

#[test]
fn a_wide_network_is_explained_in_full() {
    let told = told(
        "N = 300
         channel pass : {0..N}
         STAGE(i) = pass.i -> pass.(i + 1) -> STOP
         assert || i : {0..N - 1} @ [{pass.i, pass.(i + 1)}] STAGE(i) :[deadlock free]",
    );
    assert_eq!(told.components.len(), 300);
    assert_eq!(steps(&told)[200], "pass.200: STAGE(199) STAGE(200)");
}

#[test]
fn an_outline_has_the_trace_the_times_and_the_fault() {
    let script = crate::Script::from_text(
        "channel a, b
         SPIN = b -> SPIN
         assert a -> STOP [T= a -> a -> STOP
         assert a -> (SPIN \\ {b}) :[divergence free]
         assert a ->{2} a -> STOP [F= a -> (WAIT(1) ||| WAIT(5)) ; a -> STOP [| {a} |] RUN({a})
         assert (WAIT(1) ||| a ->{7} TIMESTOP) :[timelock free]",
    )
    .unwrap();
    let mut checker = script.checker(Options::default());
    for assertion in script.assertions() {
        let full = checker.check(assertion).counterexample.unwrap();
        let witness = full.witness.as_ref().unwrap();
        let actions: Vec<_> = witness.run.steps.iter().map(|step| step.action).collect();
        let outline = super::outline(checker.compiler(), (&actions, witness.loop_start), &witness.fault, full.timed);
        assert!(outline.is_outline() && outline.trace().eq(full.trace()));
        assert_eq!((&outline.fault, outline.end_time()), (&full.fault, full.end_time()));
        assert_eq!(outline.loop_start, full.loop_start);
    }
}

fn random_process(random: &mut fastrand::Rng, depth: usize, timed: bool) -> String {
    let event = random.choice(["a", "b", "c"]).unwrap();
    if depth == 0 {
        return random.choice(["STOP", "SKIP", "LOOP", "a -> SKIP", "HIDING"]).unwrap().into();
    }
    let (left, right) = (random_process(random, depth - 1, timed), random_process(random, depth - 1, timed));
    let delay = random.usize(1..4);
    match random.usize(..if timed { 17 } else { 14 }) {
        0 | 1 => format!("{event} -> {left}"),
        2 => format!("({left} \\ {{{event}}})"),
        3 => format!("({left}) [[{event} <- b]]"),
        4 | 5 => format!("{}({left} ||| {right})", random.choice(["sbisim", "wbisim", "explicate"]).unwrap()),
        kind @ 6..14 => {
            let operator = ["|||", "[| {a, b} |]", "[]", "|~|", ";", "/\\", "[| {c} |>", "[a <-> b]"][kind - 6];
            format!("(({left}) {operator} ({right}))")
        }
        14 => format!("{event} ->{{{delay}}} {left}"),
        15 => format!("(({left}) [>{{{delay}}} ({right}))"),
        _ => format!("(WAIT_BETWEEN(0, {delay}) ; ({left}))"),
    }
}

/// However components fork, end and are compressed, the account has the run's trace and times, and is consistent.
#[test]
fn an_account_is_faithful_to_its_run() {
    let mut explained = 0;
    for seed in 0..300 {
        let process = random_process(&mut fastrand::Rng::with_seed(seed), 3, seed % 2 == 1);
        let script = format!(
            "transparent sbisim, wbisim, explicate\nchannel a, b, c\nLOOP = b -> c -> LOOP\nP = {process}\n\
             HIDING = (a -> (b -> HIDING [] c -> STOP)) \\ {{a}}\nTWO = |~| x : Events, y : Events @ x -> y -> STOP\n\
             assert P :[deadlock free]\nassert P :[divergence free]\nassert TWO [TW= P"
        );
        for told in counterexamples(&script).iter().flatten() {
            assert!(is_faithful(told), "seed {seed}: {script}\n{told:#?}");
            explained += 1;
        }
    }
    assert!(explained > 300, "only {explained} checks failed");
}

fn is_faithful(told: &Counterexample) -> bool {
    let mut living: Vec<bool> = told.components.iter().map(|component| component.first_state.is_some()).collect();
    for step in &told.steps {
        if step.parts.iter().any(|part| !living[part.component])
            || step.parts.is_empty() != matches!(step.action, Action::Delay(_))
        {
            return false;
        }
        step.changes.iter().for_each(|change| living[change.component] = change.state.is_some());
    }
    let actions = || told.witness.as_ref().unwrap().run.steps.iter().map(|step| step.action);
    let time: i64 =
        actions().map(|action| if let crate::witness::RunAction::Delay(units) = action { units } else { 0 }).sum();
    told.components.iter().map(|component| component.last_state.is_some()).eq(living)
        && told.trace().count() == actions().filter(|action| action.event().is_visible()).count()
        && told.end_time() == time
        && told.loop_start.is_none_or(|start| start < told.steps.len())
}

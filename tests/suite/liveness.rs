//! LTL: its notation, what a counterexample says, and the notes on a pass. `differential` has the verdicts at large.

use tcsp::counterexample::{Fault, RunEnd};
use tcsp::{Counterexample, Engine, Options, Outcome, Script, Symmetry, Verdict};

use crate::differential::product::assert_passes;
use crate::program::{Folder, outcomes};

const PRELUDE: &str = "channel a, b, c, tock
channel ask, enter, leave : {0..2}
THREAD(i) = ask.i -> enter.i -> leave.i -> THREAD(i)
FREE = ||| i : {0..2} @ THREAD(i)
LOCK = enter?i -> leave.i -> LOCK
LOCKED = FREE [| {| enter, leave |} |] LOCK
";

fn check_with(assertion: &str, options: Options) -> Outcome {
    outcomes(&format!("{PRELUDE}assert {assertion}"), options).remove(0)
}

fn check(process: &str, formula: &str) -> Outcome {
    check_with(&format!("{process} |= LTL: \"{formula}\""), Options::default())
}

fn counterexample(process: &str, formula: &str) -> Counterexample {
    let outcome = check(process, formula);
    assert!(outcome.notes.is_empty(), "{:?}", outcome.notes);
    outcome.counterexample.unwrap_or_else(|| panic!("{formula}: {:?}", outcome.errors))
}

/// Each case is a process, a formula, and whether that holds.
fn assert_verdicts(cases: &[(&str, &str, bool)]) {
    let line = |&(process, formula, holds): &(&str, &str, bool)| {
        format!("assert {} ({process}) |= LTL: \"{formula}\"\n", if holds { "" } else { "not" })
    };
    assert_passes(&format!("{PRELUDE}{}", cases.iter().map(line).collect::<String>()));
}

#[test]
fn operators_bind_as_the_manual_says() {
    let run = "a -> b -> c -> STOP";
    assert_verdicts(&[
        (run, "not [a] U [b]", false),
        (run, "not ([c] U [b])", true),
        (run, "[b] & [a] U [b] or [a]", true),
        (run, "[a] or [b] & [c]", true),
        (run, "[a] or [b] => [c]", false),
        (run, "[b] => [b] => [c]", true),
        (run, "[a] U [c] U [b]", true),
        (run, "XX[c] & XF[c] & FG not [Events] & not GF[c]", true),
        (run, "not[b]&(true or false)", true),
    ]);
}

#[test]
fn an_atom_is_an_event_or_a_set_and_may_lack_fields() {
    assert_verdicts(&[
        ("LOCKED", "[ask] & G F [{enter}] & G F [{| leave |}]", true),
        ("LOCKED", "G ([enter.1] => X ([{ask.i | i <- {0, 2}}] U [leave.(2 - 1)]))", true),
        ("LOCKED", "G not [{}] & G [diff(Events, {a})]", true),
        ("LOCKED", "[if ']' == ')' then a else ask.0]", false),
    ]);
}

#[test]
fn a_set_of_sets_is_a_condition_for_each() {
    let turn = "G ([ask.0] => F [enter.0])";
    let under = |fairness: &str| format!("{fairness} => {turn}");
    assert_verdicts(&[
        ("FREE", turn, false),
        ("FREE", &under("WF({| enter |})"), false),
        ("FREE", &under("WF({ {enter.i} | i <- {0..2} })"), true),
        ("FREE", &under("WF(Set({| enter |}))"), true),
        ("FREE", &under("WF({})"), false),
        ("FREE", &under("WEF"), true),
        ("LOCKED", &under("WEF"), false),
        ("LOCKED", &under("SEF"), true),
        ("LOCKED", &under("WF(leave) & (G F [a] or true) & SF(enter.0)"), true),
    ]);
}

#[test]
fn fairness_sees_unstable_states_and_a_compression_keeps_them() {
    let blinking = "let P = a -> STOP [] b -> (SKIP ; P) within P";
    assert_verdicts(&[
        ("let P = a -> STOP [] b -> P within P", "WF(a) => F [a]", true),
        (blinking, "WF(a) => F [a]", false),
        (&format!("let transparent diamond within diamond({blinking})"), "WF(a) => F [a]", false),
        (&format!("WAIT(1000) ; ({blinking})"), "WF(a) => F [a]", false),
        (&format!("WAIT(1000) ; ({blinking})"), "SF(a) => F [a]", true),
        ("a -> STOP ||| DIV", "F [a]", false),
        ("a -> STOP ||| DIV", "WF(a) => F [a]", true),
    ]);
}

#[test]
fn only_runs_in_which_time_goes_on_count() {
    let spinning = "let P = b -> P within P /\\{5} URGENT({a}, a -> STOP)";
    assert_verdicts(&[
        (spinning, "F [a]", true),
        ("WAIT(3) ; a -> STOP", "F [a]", true),
        ("WAIT(3) ; (a -> STOP [>{2} STOP)", "F [a]", false),
        ("WAIT(3) ; URGENT({a}, a -> TIMESTOP)", "F [a]", false),
        ("WAIT(3) ; URGENT({a}, a -> SKIP)", "F [a]", true),
        // The automaton cannot read `b`, and yet time goes on after it.
        ("WAIT(3) ; URGENT({b}, b -> STOP)", "F [b]", true),
        ("let P = tock -> a -> P within P", "G F [a] & G not [tock]", true),
    ]);
}

#[test]
fn zones_take_no_longer_with_longer_delays() {
    let visited = |delay: u64| {
        let process = format!("(||| i : {{0..2}} @ let P = ask.i ->{{{delay}}} enter.i -> leave.i -> P within P)");
        let formula = "SF(enter.0) & WF(leave) => G ([ask.0] => F [enter.0])";
        let outcome = check(&format!("{process} [| {{| enter, leave |}} |] LOCK"), formula);
        assert_eq!((outcome.verdict, outcome.engine), (Verdict::Passed, Engine::Zones));
        outcome.statistics.states
    };
    assert_eq!(visited(1_000), visited(1_000_000_000));
}

#[test]
fn a_counterexample_names_the_promise_and_how_the_run_ends() {
    let cases = [
        ("a -> b -> RUN({c})", "G not [b]", RunEnd::Event, "After <a> the process can do b, which breaks `G not [b]`."),
        (
            "a -> STOP",
            "[a] & G ([a] => F [b])",
            RunEnd::Deadlock,
            "`G ([a] => F [b])` is not kept: after a, `[b]` never holds. After <a> the process is deadlocked.",
        ),
        (
            "a -> SKIP",
            "[a] U [b]",
            RunEnd::Termination,
            "`[a] U [b]` is not kept: `[b]` never holds. After <a> the process terminates.",
        ),
        ("WAIT(30) ; TIMESTOP", "F [a]", RunEnd::Timelock, "`F [a]` is not kept: `[a]` never holds. Time stops at 30."),
        (
            "RUN({a})",
            "G F [a] => F G [b]",
            RunEnd::Loop,
            "`F G [b]` is not kept: `[b]` is false again and again. At the start the process can repeat a for ever.",
        ),
        (
            "a -> DIV",
            "G F [a]",
            RunEnd::Loop,
            "`G F [a]` is not kept: `[a]` never holds in the end. After <a> the process can repeat its internal steps for ever.",
        ),
    ];
    for (process, formula, end, summary) in cases {
        let found = counterexample(process, formula);
        let Fault::Ltl(breach) = &found.fault else { panic!("{:?}", found.fault) };
        assert_eq!((breach.end, &*found.summary, found.loop_start.is_some()), (end, summary, end == RunEnd::Loop));
    }
}

#[test]
fn a_loop_that_ignores_a_component_suggests_the_fairness_that_rules_it_out() {
    for (process, advice) in [
        ("FREE", "ignores THREAD(1), which is always ready for enter.1; to rule it out, assume `WF(enter.1)`."),
        (
            "LOCKED",
            "ignores THREAD(1), which is again and again ready for enter.1; to rule it out, assume `SF(enter.1)`.",
        ),
    ] {
        let (turn, condition) = ("G ([ask.1] => F [enter.1])", advice.rsplit('`').nth(1).unwrap());
        let found = counterexample(process, turn);
        assert!(found.summary.ends_with(advice), "{}", found.summary);
        assert_eq!(check(process, &format!("{condition} => {turn}")).verdict, Verdict::Passed);
    }
}

#[test]
fn a_fair_loop_is_the_same_on_any_number_of_threads() {
    let assertion = "LOCKED |= LTL: \"WEF => G ([ask.1] => F [enter.1])\" :[symmetry reduce] :[partial order reduce]";
    let [one, two] = [1, 3].map(|threads| {
        let outcome = check_with(assertion, Options { threads, symmetry: Symmetry::On, ..Options::default() });
        assert_eq!(outcome.notes.len(), 2, "{:?}", outcome.notes);
        outcome.counterexample.unwrap().steps
    });
    assert_eq!(one, two);
}

#[test]
fn an_infinite_process_can_fail() {
    let counter = "let C(n) = a -> C(n + 1) [] n == 50 & b -> RUN({b}) within C(0)";
    assert_verdicts(&[(counter, "G F [a]", false), (counter, "G not [b]", false), (counter, "[a]", true)]);
}

#[test]
fn a_pass_says_when_it_is_empty() {
    for (formula, note) in [
        ("G ([ask.0] => F [enter])", None),
        (
            "G ([ask.0] => F [enter]) & G ([a] => F [b])",
            Some("`[a]` never holds, so what should follow it is never due"),
        ),
        ("G F [a] => G F [b]", Some("no run satisfies `G F [a]`, so the pass is empty")),
        ("([b] => X [c]) & G F [ask]", Some("no run satisfies `[b]`, so what should follow it is never due")),
        ("F G not [ask.0] => G F [enter]", None),
        (
            "SEF & F G not [ask.0] => G F [b]",
            Some("no fair run satisfies `SEF & F G not [ask.0]`, so the pass is empty"),
        ),
    ] {
        let outcome = check("LOCKED", formula);
        assert_eq!((outcome.verdict, outcome.notes.first().map(String::as_str)), (Verdict::Passed, note), "{formula}");
    }
}

#[test]
fn a_pass_says_when_time_can_stop_in_a_loop() {
    let assertion = "WAIT(3) ; URGENT({a}, RUN({a})) |= LTL: \"F G not [b]\"";
    for engine in [Engine::Discrete, Engine::Zones] {
        let outcome = check_with(assertion, Options { engine: Some(engine), ..Options::default() });
        assert_eq!(outcome.verdict, Verdict::Passed);
        assert!(outcome.notes[0].starts_with("time can stop"), "{:?}", outcome.notes);
    }
}

#[test]
fn a_formula_about_tock_is_told_that_it_is_time() {
    let is_told = |formula| {
        let notes = check("let P = tock -> a -> P within P", formula).notes;
        notes.iter().any(|note| note.starts_with("`tock` is time here"))
    };
    assert_eq!(["G F [tock]", "WF(tock) => F [a]", "G F [Events]"].map(is_told), [true, true, false]);
}

#[test]
fn the_fairness_suggested_is_for_what_the_promise_awaits_and_is_strong_enough() {
    let blinking = "let P = a -> STOP [] b -> (SKIP ; P) within P";
    for (process, formula, condition) in [
        ("RUN({a}) ||| b -> STOP ||| enter.2 -> STOP", "F [enter]", "WF(enter.2)"),
        (&format!("let transparent diamond within diamond({blinking})"), "F [a]", "SF(a)"),
    ] {
        let summary = counterexample(process, formula).summary;
        assert!(summary.ends_with(&format!("assume `{condition}`.")), "{summary}");
        assert_eq!(check(process, &format!("{condition} => {formula}")).verdict, Verdict::Passed);
    }
}

#[test]
fn a_formula_past_a_limit_is_refused() {
    let repeated = |part: &dyn Fn(usize) -> String, count| (0..count).map(part).collect::<Vec<_>>().join(" & ");
    let script = |formula| format!("channel d : {{0..99}}\nassert RUN({{| d |}}) |= LTL: \"{formula}\"");
    let eventualities = |count| script(repeated(&|i| format!("G F [d.{i}]"), count) + " => G F [d.0]");
    let verdicts = [63, 65].map(|count| outcomes(&eventualities(count), Options::default())[0].verdict);
    assert_eq!(verdicts, [Verdict::Passed, Verdict::Inconclusive]);
    assert!(Script::from_text(&script(repeated(&|_| "true".into(), 3_000))).is_err());
}

#[test]
fn twenty_conditions_translate_even_as_a_formula() {
    let each = |form: &dyn Fn(usize) -> String| (0..20).map(form).collect::<Vec<_>>().join(" & ");
    let assumptions = [each(&|i| format!("G F [d.{i}]")), each(&|i| format!("SF(d.{i})"))];
    for assumed in assumptions {
        let text = format!("channel d : {{0..20}}\nassert RUN({{| d |}}) |= LTL: \"{assumed} => G F [d.19]\"");
        let outcome = outcomes(&text, Options::default()).remove(0);
        assert!(outcome.verdict == Verdict::Passed && outcome.statistics.states < 10, "{outcome:?}");
    }
}

#[test]
fn an_error_points_into_the_formula() {
    for (formula, place, message) in [
        ("G ([a] => F b)", "b", "expected a formula, but found `b`"),
        ("[a] and [b]", "and", "expected an operator, but found `and`"),
        ("G ([a] => F [b]", "", "expected an operator or `)`, but found the end of the formula"),
        ("F [a", "[", "this `[` is never closed"),
        ("[] [a]", "[]", "an event or a set of events is needed here"),
        ("F [a ->]", "", "expected an expression"),
        ("F [nobody]", "nobody", "nobody"),
        ("F [1 + 1]", "1 + 1", "Int"),
        ("F [{{a}}]", "{{a}}", "Event"),
        ("WF(a) => SF(b) => F [a]", "SF(b)", "fairness can stand only"),
        ("WF(a) or WF(b) => F [a]", "WF(a)", "fairness can stand only"),
        ("WEF", "WEF", "fairness can stand only"),
    ] {
        let text = format!("{PRELUDE}assert STOP |= LTL: \"{formula}\"");
        let failure = Script::from_text(&text).err().unwrap_or_else(|| panic!("{formula} loads"));
        let error = &failure.diagnostics[0];
        assert!(error.message.contains(message), "{formula}: {}", error.message);
        assert_eq!(failure.sources.snippet(error.span().unwrap()), place, "{formula}");
    }
}

#[test]
fn what_only_prob_checks_is_an_error_of_its_own_assertion() {
    for (claim, missing) in [
        ("LTL: \"G e(a)\"", "`e(...)`"),
        ("LTL: \"not F deadlock\"", "`deadlock`"),
        ("LTL: \"G {x > 0}\"", "`{...}`"),
        ("LTL: \"G ([a] => Y [b])\"", "past operator `Y`"),
        ("LTL: \"[a] S [b]\"", "past operator `S`"),
        ("CTL: \"AG EF [a]\"", "CTL"),
    ] {
        let both = outcomes(&format!("{PRELUDE}assert STOP |= {claim}\nassert STOP [T= STOP"), Options::default());
        assert_eq!((both[0].verdict, both[1].verdict), (Verdict::Error, Verdict::Passed), "{claim}");
        assert!(both[0].errors[0].message.contains(missing), "{claim}: {:?}", both[0].errors);
    }
}

#[test]
fn every_format_has_the_stem_and_the_loop() {
    let script = format!("{PRELUDE}assert FREE |= LTL: \"G ([ask.1] => F [enter.1])\"\n");
    let folder = Folder::with(&[("turn.csp", &script)]);
    let json = folder.run("check turn.csp --format json").exits(1).json();
    let found = &json["results"][0]["counterexample"];
    assert_eq!(json["results"][0]["assertion"], "FREE |= LTL: \"G ([ask.1] => F [enter.1])\"");
    assert_eq!(
        [&found["kind"], &found["promise"], &found["fairness"]],
        ["ltl", "G ([ask.1] => F [enter.1])", "WF(enter.1)"]
    );
    assert_eq!([&found["trigger"], &found["loop_start"]], [0, 1]);
    for format in ["text", "junit", "html"] {
        folder
            .run(&format!("check turn.csp --format {format}"))
            .exits(1)
            .prints("the loop starts")
            .prints("WF(enter.1)");
    }
    folder.run("refines turn.csp --format json").prints("\"loop_start\"");
    folder.pipe("repl turn.csp", b":run 0\n:debug 0\n").prints("the loop starts");
}

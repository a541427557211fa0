//! Where two features meet. Every assertion is true as written, on every engine that takes it.

use std::time::Duration;

use tcsp::{Engine, Options, Outcome, SearchOrder, Thresholds, Verdict};

use crate::differential::product::assert_passes;
use crate::program::outcomes;

fn outcome(text: &str, options: Options) -> Outcome {
    outcomes(text, options).remove(0)
}

fn assert_passes_with(text: &str, options: Options) {
    for (number, outcome) in outcomes(text, options.clone()).into_iter().enumerate() {
        assert_eq!(outcome.verdict, Verdict::Passed, "assertion {number}, {options:?}: {outcome:?}");
    }
}

fn has_note(outcome: &Outcome, words: &str) -> bool {
    outcome.notes.iter().any(|note| note.contains(words))
}

fn within(seconds: f64) -> Options {
    Options { timeout: Some(Duration::from_secs_f64(seconds)), threads: 1, ..Options::default() }
}

#[test]
fn chase_follows_no_tau_that_only_picks_an_acceptance() {
    assert_passes(
        "transparent normal, diamond, model_compress, sbisim
         external chase, prioritise
         channel left, right, go
         FORK = left -> FORK |~| right -> STOP
         MAYBE = left -> STOP |~| STOP
         assert chase(normal(FORK)) [FD= FORK
         assert FORK [FD= chase(normal(FORK))
         assert chase(sbisim(diamond(FORK))) [F= FORK
         assert chase(chase(model_compress(FORK)) ||| STOP) [F= FORK
         assert chase((normal(go -> FORK) [| {go} |] go -> STOP) \\ {go}) [F= FORK
         assert chase(normal(FORK)) [R= left -> right -> STOP
         assert prioritise(chase(normal(MAYBE)), <{}, {left}>) [T= left -> STOP
         assert chase(CHAOS({left, right})) [F= FORK
         assert prioritise(chase(CHAOS({left, right})), <{left}, {right}>) [T= right -> STOP
         assert not chase(normal(DIV |~| FORK)) :[divergence free]",
    );
}

#[test]
fn chase_follows_no_such_tau_through_priority_either() {
    for function in ["normal", "diamond", "model_compress"] {
        assert_passes(&format!(
            "transparent {function}
             external chase, prioritise
             channel tock, high, low
             FORK = high -> STOP |~| low -> STOP
             RANKED(P) = prioritise(P, <{{high}}, {{low}}>)
             Timed(\\ _ @ 0) {{
               TIMED = high -> STOP |~| low -> STOP
               PROMPT = URGENT({{high}}, TIMED)
               WHOLE = timed_priority(TIMED)
               LESS = timed_priority({function}(TIMED))
               SMALL = URGENT({{high}}, {function}(TIMED))
             }}
             assert chase(RANKED({function}(FORK))) [F= FORK
             assert FORK [FD= chase(RANKED({function}(FORK)))
             assert chase(chase(RANKED(chase({function}(FORK))))) [F= FORK
             assert high -> STOP [FD= chase(RANKED({function}(high -> STOP [] low -> STOP)))
             assert chase(RANKED(CHAOS({{high, low}}))) [F= CHAOS({{high, low}})
             SOME = STOP |~| (high -> STOP [] low -> STOP)
             assert SOME [V= chase({function}(SOME))
             assert high -> STOP [T= RANKED(chase({function}(SOME)))
             BOTH = CHAOS({{high}}) [[high <- high, high <- low]]
             assert RUN({{high}}) [T= RANKED(chase(BOTH))
             assert chase(LESS) [F= WHOLE
             assert WHOLE [F= chase(LESS)
             assert chase(SMALL) [F= PROMPT
             Timed(\\ _ @ 0) {{ RACE = timed_priority({function}((SKIP /\\ high -> STOP) ; STOP)) }}
             assert RACE [T= chase(RACE)
             HIDDEN = chase(RANKED({function}(tock -> high -> STOP [] tock -> low -> STOP) \\ {{tock}}))
             assert HIDDEN [F= FORK"
        ));
    }
}

#[test]
fn a_hidden_event_is_not_taken_for_the_choice_of_an_acceptance() {
    assert_passes(
        "transparent normal, diamond
         channel h, x, go
         BUSY = h -> BUSY
         SOON = (h -> BUSY) [> BUSY
         WILLING = (h -> WILLING) [> STOP
         assert not (WILLING [| {h} |] SOON) \\ {h} :[divergence free]
         assert not (SOON [| {h} |] WILLING) \\ {h} :[divergence free]
         assert not STOP [FD= (CHAOS({h}) [| {h} |] SOON) \\ {h}
         assert not (CHAOS({h}) [| {h} |] normal(BUSY |~| x -> STOP)) \\ {h} :[divergence free]
         assert not (CHAOS({h}) [| {h} |] diamond(BUSY |~| x -> STOP)) \\ {h} :[deterministic]",
    );
}

#[test]
fn a_loop_that_restarts_a_compressed_process_is_confirmed() {
    assert_passes(
        "transparent sbisim
         AGAIN = sbisim(WAIT_BETWEEN(0, 2)) ; AGAIN
         LATER = sbisim(WAIT_BETWEEN(2, 4)) ; LATER
         assert not SKIP ; AGAIN :[zeno free]
         assert not SKIP [FW= LATER",
    );
}

#[test]
fn a_refusal_is_confirmed_without_counting_u_where_the_search_never_went() {
    assert_passes("channel a\nassert not STOP |~| (a@u -> u < 3 & a -> STOP) [F= WAIT(4) ; a -> STOP");
}

#[test]
fn chase_means_the_same_in_every_context() {
    for (before, after, model) in [("", "", "F"), ("", "", "V"), ("", "", "R"), ("prioritise(", ", <{}, {x}>)", "F")] {
        assert_passes(&format!(
            "transparent normal
             external chase, prioritise
             channel a, b, c, d, x
             FORK = chase(normal(a -> b -> STOP [] a -> c -> STOP) \\ {{a}})
             RACE = chase((normal(a -> c -> STOP |~| STOP) [| {{a}} |] (a -> STOP [] b -> d -> STOP)) \\ {{a, b}})
             LATE = chase((CHAOS({{b}}) [| {{b}} |] a -> (b -> c -> STOP [] d -> STOP)) \\ {{b}})
             SEEN(P) = {before}P{after}
             assert not b -> STOP [{model}= SEEN(FORK)
             assert not c -> STOP [{model}= SEEN(FORK)
             assert c -> STOP [{model}= SEEN(RACE)
             assert a -> c -> STOP [{model}= SEEN(LATE)
             assert not SEEN(chase(normal(a -> b -> STOP [] a -> DIV) \\ {{a}})) :[divergence free]"
        ));
    }
}

#[test]
fn chase_takes_the_first_tau_as_written_however_it_is_compiled() {
    let script = "external chase
         transparent sbisim
         channel m, n : {0..2}
         channel out : {0..5}
         RACE = (n?i -> out.(3 + i) -> STOP [] m?i -> out.i -> STOP) \\ {|m, n|}
         PAIR = ((m.2 -> out.0 -> STOP ||| m.1 -> out.1 -> STOP) [| {|m|} |] m?i -> STOP) \\ {|m|}
         TWINS = out.4 -> (out.0 -> STOP |~| out.1 -> STOP) [] out.5 -> (out.1 -> STOP |~| out.0 -> STOP)
         assert m.0 -> m.1 -> n.2 -> n.1 -> STOP :[divergence free]
         assert out.3 -> STOP [FD= chase(RACE)
         assert out.0 -> STOP [FD= chase(PAIR)
         assert out.4 -> out.0 -> STOP [] out.5 -> out.1 -> STOP [FD= chase(sbisim(TWINS))";
    let defaults = Thresholds::default();
    let apart = Thresholds { small_network_work: 0, tabulation_states: 0, rows_per_rule: 1000, ..defaults };
    for thresholds in [defaults, apart, Thresholds { leaf_work: 0, ..apart }] {
        assert_passes_with(script, Options { thresholds, ..Options::default() });
    }
}

#[test]
fn deter_picks_by_the_order_of_the_script_and_not_by_earlier_assertions() {
    assert_passes(
        "external deter
         channel first, second
         assert second -> first -> STOP :[divergence free]
         assert first -> STOP [FD= deter(second -> STOP |~| first -> STOP)",
    );
}

#[test]
fn chase_is_not_taken_for_a_transparent_compression_in_a_timed_check() {
    assert_passes(
        "external chase
         channel tock, a, b
         Timed(\\ _ @ 0) { P = a -> P |~| b -> P }
         assert RUN({a}) [TW= chase(P)
         Timed(\\ _ @ 0) { Q = URGENT({b}, chase(P)) }
         assert RUN({a}) [TW= Q",
    );
}

#[test]
fn chase_counts_u_as_far_as_the_check_does() {
    assert_passes(
        "external chase
         channel tock, press, quick, slow
         Timed(\\ _ @ 0) { BUTTON = press@u -> if u < 7 then quick -> BUTTON else slow -> BUTTON }
         assert BUTTON [T= chase(BUTTON)
         assert not RUN({tock, press, quick}) [T= chase(BUTTON)",
    );
}

#[test]
fn urgency_sees_through_a_weak_compression() {
    for compression in ["dbisim", "wbisim", "normal", "diamond", "model_compress", "tau_loop_factor"] {
        assert_passes(&format!(
            "transparent {compression}
             channel tock, a
             Timed(\\ _ @ 0) {{
               LATE = SKIP ; a -> STOP
               PLAIN = URGENT({{a}}, LATE ||| STOP)
               SMALL = URGENT({{a}}, {compression}(LATE) ||| STOP)
             }}
             assert SMALL [F= PLAIN
             assert PLAIN [F= SMALL"
        ));
    }
}

#[test]
fn chaos_may_offer_any_subset_under_priority() {
    let anything = "ANY(A) = |~| X : Set(A) @ [] x : X @ x -> ANY(A)";
    let contexts = [
        "prioritise(P, <{a}, {b}, {c}>)",
        "prioritise(P ||| RUN({d}), <{a}, {d}>) [| {a} |] STOP",
        "prioritisepo(P ||| RUN({d, e}), {a, b, d, e}, {(a, d), (b, e)}, {a, b}) [| {a, b} |] STOP",
        "prioritise(prioritise(P ||| RUN({d}), <{a}, {d}>) [| {a} |] STOP, <{d}, {b}>)",
        "prioritise(P [[ c <- tock ]] \\ {a}, <{}, {tock}>)",
    ];
    for (context, model) in contexts.iter().flat_map(|context| ["T", "F", "V", "R"].map(|model| (context, model))) {
        assert_passes(&format!(
            "external prioritise, prioritisepo
             channel a, b, c, d, e, tock
             {anything}
             AROUND(P) = {context}
             assert AROUND(CHAOS({{a, b, c}})) [{model}= AROUND(ANY({{a, b, c}}))
             assert AROUND(ANY({{a, b, c}})) [{model}= AROUND(CHAOS({{a, b, c}}))"
        ));
    }
    assert_passes(
        "external prioritise
         channel a, b
         assert not RUN({a}) [TW= prioritise(WAIT(2) ; CHAOS({a, b}), <{a}, {b}>)",
    );
}

#[test]
fn an_empty_parallel_in_a_section_terminates() {
    assert_passes(
        "channel tock, a
         Timed(\\ _ @ 0) {
           DONE = a -> STOP
           P = (||| i : {} @ STOP) ; ([| {a} |] i : {} @ STOP) ; (|| i : {} @ [{a}] STOP) ; DONE
         }
         assert not STOP [TW= P",
    );
}

const TWO_CLOCKS: &str = "channel tock, ask, answer
    module Part
    exports
      channel tock
      Timed(\\ _ @ 0) { SERVER = ask -> WAIT(40) ; answer -> SERVER }
      BY_HAND = ask -> tock -> tock -> answer -> BY_HAND
    endmodule
";

#[test]
fn a_module_counts_time_by_its_own_tock() {
    let sides = [("Part::SERVER", 40), ("Part::BY_HAND", 2), ("Part::SERVER [[ Part::tock <- tock ]]", 40)];
    for ((side, latency), engine) in
        sides.iter().flat_map(|side| [None, Some(Engine::Discrete)].map(|engine| (side, engine)))
    {
        let script = format!("{TWO_CLOCKS} assert {side} :[bounded response]: ({{ask}}, {{answer}}, 99)");
        assert_eq!(outcome(&script, Options { engine, ..Options::default() }).worst_latency, Some(*latency), "{side}");
    }
}

#[test]
fn tock_is_refused_as_a_trigger() {
    let script = "channel tock, answer\nassert RUN({tock}) :[bounded response]: ({tock}, {answer}, 0)";
    assert!(outcome(script, Options::default()).errors[0].message.contains("neither a trigger nor a response"));
}

#[test]
fn a_process_with_two_clocks_is_refused() {
    let script =
        format!("{TWO_CLOCKS} assert Part::SERVER ||| RUN({{tock}}) :[bounded response]: ({{ask}}, {{answer}}, 3)");
    assert!(outcome(&script, Options::default()).errors[0].message.contains("both `tock` and `Part::tock`"));
}

#[test]
fn a_timer_in_a_type_is_a_timer() {
    assert_passes(
        "datatype Task = Pause.{WAIT(5)}
         subtype Some = Pause
         channel done
         assert not STOP [T= (|~| Pause.p : Some @ p) ; done -> STOP
         assert not STOP [T= (|~| task : Task @ let Pause.p = task within p) ; done -> STOP",
    );
}

#[test]
fn what_zones_cannot_check_goes_to_the_discrete_engine() {
    assert_passes(
        "external prioritise
         channel a, b
         BEAT = WAIT(90) ; a -> BEAT
         assert BEAT :[timelock free] :[tau priority over]: {a}
         assert BEAT [TW= BEAT :[tau priority over]: {a}
         channel tock
         Timed(\\ _ @ 0) { LATE = (SKIP ; (STOP [| {a} |] CHAOS({a}))) [>{3} STOP }
         assert STOP [TW= LATE
         assert RUN({a}) [TW= WAIT(40) ; ([] i : {1..7} @ CHAOS({}) ; WAIT(i))",
    );
}

#[test]
fn a_long_bound_is_not_counted_out() {
    for bound in [4_000_000_000, i64::MAX] {
        let script = format!("channel a, b\nassert a ->{{1}} STOP :[bounded response]: ({{a}}, {{b}}, {bound})");
        let outcome = outcome(&script, Options::default());
        assert_eq!((outcome.verdict, outcome.engine), (Verdict::Failed, Engine::Zones));
        assert_eq!(outcome.counterexample.is_none(), has_note(&outcome, "does not fit in 64 bits"));
    }
}

#[test]
fn a_zone_counterexample_replays_when_a_network_starts_beneath_a_timer() {
    let script = "channel a, b, c
        BOTH = a -> STOP ||| b -> STOP
        AGAIN = (STOP [> ((WAIT(30) ; STOP) [>{50} c -> AGAIN)) \\ {a}
        assert not RUN({a, b}) [TW= (WAIT(70) ; BOTH) [>{90} c -> STOP
        assert not RUN({a, b}) [TW= (WAIT(70) ; BOTH) /\\{90} c -> STOP
        assert not RUN({a, b}) [TW= (WAIT(70) ; BOTH) [] (WAIT(90) ; c -> STOP)
        assert not RUN({a, b}) [TW= (WAIT_BETWEEN(1, 70) ; BOTH) /\\ (WAIT(90) ; c -> BOTH)
        assert not c -> STOP [TW= AGAIN";
    assert_passes_with(script, Options { engine: Some(Engine::Zones), ..Options::default() });
}

const DEEP: &str = "channel step : {1..16}
    channel down, goal
    PIT(n) = if n < 300 then down -> PIT(n + 1) else error(\"too deep\")
    WIDE = (||| i : {1..16} @ step.i -> SKIP) ; goal -> STOP
";

#[test]
fn a_look_ahead_finds_a_deep_fault_early_and_reports_no_error_of_its_own() {
    let early =
        Options { thresholds: Thresholds { look_ahead_states: 64, ..Thresholds::default() }, ..Options::default() };
    let script = format!("{DEEP} assert RUN({{|step|}}) [T= WIDE");
    let (ahead, plain) =
        (outcome(&script, early.clone()), outcome(&script, Options { search: SearchOrder::Breadth, ..early.clone() }));
    assert!(ahead.verdict == Verdict::Failed && has_note(&ahead, "depth-first") && ahead.statistics.states < 1000);
    assert!(plain.verdict == Verdict::Failed && plain.notes.is_empty() && plain.statistics.states > 1 << 16);
    for side in ["PIT(0) [] WIDE", "WIDE [] PIT(0)"] {
        assert_passes_with(&format!("{DEEP} assert not RUN({{|step, down|}}) [T= {side}"), early.clone());
    }
}

#[test]
fn a_depth_first_search_decides_every_kind_of_assertion() {
    let script = format!(
        "{DEEP} TICK = WAIT(2) ; goal -> TICK
         assert not RUN({{|step|}}) [T= WIDE
         assert not (goal -> STOP [] down -> RUN({{down}})) \\ {{down}} :[divergence free]
         assert step.1 -> step.2 -> STOP :[has trace [T]]: <step.1, step.2>
         assert not step.1 -> STOP :[has trace [T]]: <step.1, step.2>
         assert TICK :[timelock free]
         assert not TICK \\ {{goal}} :[deadlock free]"
    );
    let options = Options { search: SearchOrder::Depth, ..Options::default() };
    assert!(outcome(&script, options.clone()).statistics.states < 100);
    assert_passes_with(&script, options);
}

#[test]
fn a_result_says_when_it_depends_on_the_unit_of_time() {
    let script = "external prioritise
        channel a, b
        TIMER = a@u -> (if u > 2 then b -> STOP else b -> TIMER)
        PLAIN = a ->{1} b -> PLAIN
        assert TIMER :[bounded response]: ({a}, {b}, 5)
        assert prioritise(PLAIN, <{a}, {b}>) :[bounded response]: ({a}, {b}, 5)
        assert PLAIN :[bounded response]: ({a}, {b}, 5) :[tau priority over]: {a}
        assert TIMER [TW= PLAIN
        assert PLAIN :[bounded response]: ({a}, {b}, 5)";
    let noted: Vec<_> =
        outcomes(script, Options::default()).iter().map(|outcome| has_note(outcome, "in whole time units")).collect();
    assert_eq!(noted, [true, true, true, true, false]);
}

#[test]
fn a_process_that_holds_u_is_not_told_from_one_that_it_may_be() {
    let definitions = "channel a, b, wrong
        datatype Box = Boxed.Proc
        Q(x) = b -> Q(x)
        FAULTY(x) = head(<>)
        SAME(x, y) = [] _ : inter({x}, {y}) @ wrong -> STOP";
    for process in [
        "SAME(Q(u), Q(7))",
        "SAME(Q(u + 1), Q(7))",
        "SAME(Q((0, <u>)), Q((0, <7>)))",
        "SAME(WAIT(u) ; STOP, WAIT(7) ; STOP)",
        "SAME(Boxed.Q(u), Boxed.Q(7))",
        "SAME(Q(<1> ^ (if u == 7 then <2> else <3>)), Q(<1, 2>))",
        "SAME(Q(FAULTY(u)), Q(FAULTY(7)))",
        "mapMember((| Q(7) => 1 |), Q(u)) & wrong -> STOP",
        "show(Q(u)) == show(Q(7)) & wrong -> STOP",
    ] {
        assert_passes(&format!("{definitions}\nassert not RUN({{a, b}}) [TW= a@u -> {process}"));
    }
    assert_passes(&format!("{definitions}\nassert RUN({{a, b}}) [TW= a@u -> SAME(Q(if u > 7 then 1 else 2), Q(3))"));
    assert_passes(
        "channel a, b\nH(s) = head(s) -> STOP\nassert RUN({a, b}) [TW= a@u -> H(<b> ^ (if u % 2 == 0 then <a> else <>))",
    );
}

#[test]
fn u_is_blamed_only_where_no_timeout_bounds_it() {
    let script = "channel a, b
        ECHO = a@u -> (WAIT(u) ; b -> STOP)
        assert RUN({a, b}) [TW= ECHO
        assert RUN({a, b}) [TW= ECHO [>{1000000000} STOP";
    let blames = |outcome: &Outcome| outcome.reason.as_ref().unwrap().contains("`u`");
    assert_eq!(outcomes(script, within(0.5)).iter().map(blames).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_fault_that_cannot_be_confirmed_says_so() {
    let script = "channel a, b
        assert WAIT(1000000000) ; a -> STOP [TW= b -> STOP
        assert WAIT(100) ; a -> STOP [TW= b -> STOP
        assert WAIT(1000000000) ; a -> STOP :[has trace]: <b>
        assert WAIT(100) ; a -> STOP :[has trace]: <b>";
    let outcomes = outcomes(script, Options::default());
    assert!(outcomes.iter().all(|outcome| outcome.verdict == Verdict::Failed && outcome.counterexample.is_some()));
    assert_eq!(
        outcomes.iter().map(|outcome| has_note(outcome, "not confirmed")).collect::<Vec<_>>(),
        [true, false, true, false]
    );
}

#[test]
fn a_failure_outlasts_an_interruption_of_its_explanation() {
    let script = "channel e : {0..9}
        COUNT(n) = n < 20000 & e.(n % 10) -> COUNT(n + 1)
        assert COUNT(0) [| Events |] ([| Events |] i : {1..300} @ RUN(Events)) :[deadlock free]";
    let options = Options::default();
    let outcome = std::thread::scope(|scope| {
        let check = scope.spawn(|| outcome(script, options.clone()));
        while !check.is_finished() && options.progress.get().0 != tcsp::Phase::Explaining {
            std::thread::yield_now();
        }
        options.interrupt.store(true, std::sync::atomic::Ordering::Relaxed);
        check.join().unwrap()
    });
    assert_eq!(outcome.verdict, Verdict::Failed);
    assert!(has_note(&outcome, "interrupted"), "{:?}", outcome.notes);
}

#[test]
fn loops_are_ruled_out_along_a_chain_of_any_length() {
    let script = "channel link : {0..4000}
        CELL(i) = link.i -> link.(i + 1) -> CELL(i)
        CHAIN = || i : {0..3999} @ [{link.i, link.(i + 1)}] CELL(i)
        assert CHAIN [| {link.0} |] link.0 -> STOP |\\ {link.0} :[divergence free]";
    assert_passes_with(script, within(120.0));
}

#[test]
fn the_second_choice_of_engine_answers_where_the_first_is_slow() {
    let script = "channel a
        assert (WAIT(100000000) ; a -> STOP) :[divergence free]";
    let thresholds = Thresholds {
        long_delay: i64::MAX,
        timer_values: i64::MAX,
        leaf_work: 100,
        first_budget: 1 << 10,
        ..Thresholds::default()
    };
    for threads in [1, 2] {
        let outcome = outcome(script, Options { thresholds, threads, ..within(120.0) });
        assert_eq!((outcome.verdict, outcome.engine), (Verdict::Passed, Engine::Zones));
    }
}

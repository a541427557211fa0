//! The shapes of real scripts that have a way of their own through the explicit engine.

use fastrand::Rng;
use tcsp::{Engine, Options, Outcome, Script, SearchOrder, Thresholds, Verdict};

/// All the assertions of `text`, which must hold.
fn all_hold(text: &str, thresholds: Thresholds) -> Vec<Outcome> {
    let script = Script::from_text(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let options = Options { engine: Some(Engine::Discrete), threads: 2, thresholds, ..Options::default() };
    let mut checker = script.checker(options);
    let outcomes: Vec<_> = script.assertions().map(|assertion| checker.check(assertion)).collect();
    for outcome in &outcomes {
        assert_eq!(outcome.verdict, Verdict::Passed, "{text}\n{thresholds:?}\n{outcome:?}");
        assert!(outcome.notes.iter().all(|note| !note.contains("not confirmed")), "{text}\n{outcome:?}");
    }
    outcomes
}

fn holds(text: &str) -> Outcome {
    all_hold(text, Thresholds::default()).remove(0)
}

fn on_demand() -> Thresholds {
    Thresholds { leaf_work: 0, small_network_work: 0, ..Thresholds::default() }
}

fn trace_length(outcome: &Outcome) -> usize {
    outcome.counterexample.as_ref().unwrap().trace().count()
}

fn has_note(outcome: &Outcome, words: &str) -> bool {
    outcome.notes.iter().any(|note| note.contains(words))
}

#[test]
fn a_variable_of_a_large_type_costs_only_the_values_that_are_written() {
    for input in ["?w", "?w : Value"] {
        let outcomes = all_hold(
            &format!(
                "N = 20000
                 Value = {{0..N-1}}
                 channel get, put : Value
                 VAR(v) = get!v -> VAR(v) [] put{input} -> VAR(w)
                 STEP = get?v -> put!((v + 1) % N) -> STEP
                 SYSTEM = VAR(0) [| {{| get, put |}} |] STEP
                 assert SYSTEM :[deadlock free]
                 assert not CHAOS(diff(Events, {{put.2000}})) [T= SYSTEM"
            ),
            Thresholds { leaf_work: 1 << 17, ..Thresholds::default() },
        );
        assert_eq!((outcomes[0].statistics.states, trace_length(&outcomes[1])), (40_000, 4000));
    }
}

#[test]
fn a_symbolic_input_keeps_its_other_branches_and_its_loops() {
    let text = "transparent explicate
         Value = {0..79}
         channel get, put : Value
         channel odd
         VAR(v) = get!v -> VAR(v) [] put?w -> VAR(w) [] put.7 -> odd -> VAR(v)
         ONE = get?v -> put!((v + 1) % 80) -> ONE
         ANY = |~| w : Value @ put!w -> get?_ -> ANY
         WITH(P) = VAR(0) [| {| get, put |} |] P
         assert not CHAOS({| get, put |}) [T= WITH(ONE)
         assert not WITH(ONE) \\ Events :[divergence free]
         assert not WITH(ONE) :[deterministic]
         assert WITH(ANY) :[deadlock free]
         assert WITH(ANY) [FD= VAR(0) [| {| get, put |} |] explicate(ANY)";
    let [listed, symbolic] = [Thresholds::default(), on_demand()].map(|thresholds| all_hold(text, thresholds));
    assert_eq!(trace_length(&symbolic[0]), trace_length(&listed[0]));
    assert_eq!(symbolic[3].statistics.transitions, listed[3].statistics.transitions);
}

#[test]
fn evicted_rows_are_made_again_for_a_path_and_for_a_loop() {
    let text = "channel left, right, stuck
         GRID(x, y) = x < 40 & left -> GRID(x + 1, y) [] y < 40 & right -> GRID(x, y + 1) [] x + y == 80 & stuck -> END
         END = STOP
         LATE(n) = if n < 300 then left -> LATE(n + 1) else right -> SPIN
         SPIN = SPIN |~| STOP
         assert not GRID(0, 0) :[deadlock free]
         assert not LATE(0) :[divergence free]
         assert GRID(0, 0) :[divergence free]";
    let outcomes = all_hold(text, Thresholds { kept_edges: 8, ..on_demand() });
    assert_eq!([trace_length(&outcomes[0]), trace_length(&outcomes[1])], [81, 301]);
    assert_eq!(outcomes[2].statistics.states, 41 * 41 + 1);
}

#[test]
fn a_search_without_the_hints_has_the_fuel_to_make_its_rows_again() {
    let text = "transparent model_compress
         external prioritise
         channel c
         channel d : {0..2}
         channel p : {0..2}.{0..2}
         P(n) = WAIT_BETWEEN(4, 7) /\\ (STOP /\\ (d?x -> STOP [] p?x.y -> STOP))
         assert not (; n : <1> @ SKIP ; prioritise(model_compress(P(n)), <{c}>)) :[has trace]: <c, c>";
    let hasty = Thresholds { small_compression_work: 40, first_hinted_budget: 0, ..Thresholds::default() };
    assert!(all_hold(text, Thresholds { leaf_work: 1, kept_edges: 0, ..hasty })[0].counterexample.is_some());
}

/// Some switches around a network, with operands that may start the whole afresh, which is written `again`.
fn restarting(rng: &mut Rng, again: &str) -> String {
    let mut process = "NET".to_owned();
    for _ in 0..rng.usize(1..=3) {
        let mut branch = || {
            let event = rng.choice(["x", "y", "z", "a"]).unwrap();
            let at_once = ["@", "@", "y -> @", "SKIP", "STOP", "(NET ; @)", "(@ |~| SKIP)"];
            let later =
                ["(NET ; y -> @)", "(NET [| {a} |> @)", "(NET [| {a} |> y -> @)", "(NET /\\ z -> @)", "(NET [> @)"];
            format!("{event} -> {}", rng.choice([&at_once[..], &later].concat()).unwrap())
        };
        let (one, two) = (branch(), branch());
        let other = [format!("({one})"), format!("({one} [] {two})"), format!("({one} |~| {two})")];
        let other = rng.choice(other).unwrap();
        process = match rng.u8(0..4) {
            0 => format!("({process} [] {other})"),
            1 => format!("({other} [] {process})"),
            // No event of its left operand resolves an interrupt, so a recursion there would never end.
            _ => format!("({} /\\ {other})", process.replace('@', "STOP")),
        };
    }
    process.replace('@', again)
}

#[test]
fn a_switch_that_restarts_itself_is_the_process_that_its_terms_are() {
    let contexts = [
        "P",
        "P ; z -> STOP",
        "let R = P ; R within R",
        "P [| {x} |> z -> STOP",
        "P [| {x, y} |] (x -> y -> x -> SKIP)",
        "(x -> x -> y -> SKIP) [| {x, y} |] P",
        "P \\ {x}",
        "P [] z -> SKIP",
        "prioritise(P, <{x}, {a}>)",
    ];
    for seed in 0..250 {
        // Hiding an event that never happens makes the recursion one that only terms can follow.
        let [network, term] =
            ["NETWORK", "(TERM \\ {never})"].map(|again| restarting(&mut Rng::with_seed(seed), again));
        let context = contexts[seed as usize % contexts.len()];
        let text = format!(
            "channel a, b, x, y, z, never
             external prioritise
             NET = (a -> b -> SKIP) ||| (b -> SKIP)
             NETWORK = {network}
             TERM = {term}
             IN(P) = {context}
             assert IN(NETWORK) [RD= IN(TERM)
             assert IN(TERM) [RD= IN(NETWORK)
             assert not CHAOS({{a, b, x, y, z}}) [T= (IN(NETWORK) ; never -> STOP) ||| (x -> x -> x -> never -> STOP)"
        );
        let tabulation_states = if seed % 2 == 0 { 0 } else { u64::MAX };
        all_hold(
            &text,
            Thresholds { small_network_work: 0, tabulation_states, rows_per_rule: 1000, ..Thresholds::default() },
        );
    }
}

#[test]
fn a_switch_starts_afresh_from_within_the_operand_that_it_has_become() {
    for rest in ["(NET ; y -> P)", "((NET ; y -> STOP) [| {y} |> P)"] {
        holds(&format!(
            "channel a : {{0..11}}
             channel x, y, again
             NET = ||| i : {{0..11}} @ a.i -> SKIP
             P = NET /\\ (x -> {rest})
             USER = x -> (; i : <0..11> @ a.i -> SKIP) ; a.0 -> again -> STOP
             assert not CHAOS({{| a, x, y |}}) [T= P [| {{| a, x |}} |] USER"
        ));
    }
}

#[test]
fn a_counterexample_outlasts_the_lookup_tables_that_found_it() {
    for (left, right) in (1..6).flat_map(|left| (1..6).map(move |right| (left, right))) {
        all_hold(
            &format!(
                "channel bad, x, y, z
                 channel put : {{0..39}}
                 COUNT(e, n) = e -> COUNT(e, if n == 0 then 0 else n - 1) [] n == 0 & bad -> STOP
                 LATE(n) = if n > 0 then z -> LATE(n - 1) else put?w -> STOP
                 PAIR = (bad -> STOP [| {{bad}} |] STOP) ||| (COUNT(x, {left}) [| {{bad}} |] COUNT(y, {right}))
                 assert not CHAOS(diff(Events, {{bad}})) [T=
                     PAIR ||| (put.1 -> STOP [| {{| put |}} |] LATE({left} + {right}))"
            ),
            Thresholds { rows_per_rule: 1000, ..on_demand() },
        );
    }
}

#[test]
fn a_compression_that_is_huge_alone_is_left_out_and_one_that_pays_is_kept() {
    let outcomes = all_hold(
        "transparent sbisim, normal
         channel up, down : {1..40}
         channel link : {0..40}
         BIT(i) = up.i -> down.i -> BIT(i)
         TURN(i) = up.i -> down.i -> TURN(i % 40 + 1)
         CELL(i) = link.(i-1) -> link.i -> CELL(i)
         CHAIN(n) = if n == 1 then CELL(1) else normal((CHAIN(n-1) [| {link.(n-1)} |] CELL(n)) \\ {link.(n-1)})
         assert TURN(1) [FD= sbisim(||| i : {1..40} @ BIT(i)) [| {| up, down |} |] TURN(1)
         assert sbisim(||| i : {1..40} @ BIT(i)) [T= TURN(1)
         assert not CHAOS({| up |}) [T= sbisim(||| i : {1..40} @ BIT(i))
         assert CHAIN(40) :[deadlock free]",
        Thresholds::default(),
    );
    assert!(outcomes[..3].iter().all(|outcome| has_note(outcome, "compressions were not computed")));
    assert_eq!([outcomes[0].statistics.states, outcomes[3].statistics.states], [80, 41]);
    assert!(outcomes[3].notes.is_empty());
}

#[test]
fn a_process_that_only_its_compressions_make_small_is_still_checked() {
    let outcome = holds(
        "transparent sbisim
         channel tick, step : {1..13}
         BASE = sbisim((||| i : {1..13} @ RUN({tick.i}) /\\ (step.i -> RUN({tick.i, step.i}))) \\ {| step |} [| {} |] STOP)
         TWICE(n) = if n == 0 then BASE else sbisim(TWICE(n-1) [| Events |] TWICE(n-1))
         assert RUN({| tick |}) [T= TWICE(60)",
    );
    assert_eq!(outcome.statistics.states, 1);
}

#[test]
fn partial_order_reduction_is_dropped_where_it_does_not_pay() {
    let outcome = holds(
        "channel read, write : {1..6}.{0..3}
         VAR(v) = read?_!v -> VAR(v) [] write?_?w -> VAR(w)
         USER(i) = read.i?v -> write.i!((v + 1) % 4) -> USER(i)
         assert (||| i : {1..6} @ USER(i)) [| Events |] VAR(0) :[deadlock free] :[partial order reduce]",
    );
    assert!(has_note(&outcome, "faster without it"), "{outcome:?}");
}

#[test]
fn a_large_normal_form_is_minimised_in_mid_search() {
    let outcome = holds(
        "channel req, ack
         SPEC = req -> (WAIT_BETWEEN(0, 2500) ; ack -> SPEC)
         assert SPEC [T= SPEC",
    );
    assert_eq!(outcome.statistics.states, 2504);
}

#[test]
fn determinism_with_hidden_steps_needs_no_normal_form() {
    let outcomes = all_hold(
        "channel link : {0..10}.Bool
         CELL(i) = link.i?v -> link.(i+1)!v -> CELL(i)
         LOSSY(i) = link.i?v -> (link.(i+1)!v -> LOSSY(i) |~| LOSSY(i))
         ROW(LAST) = (|| i : {0..9} @ [{| link.i, link.(i+1) |}] (if i == 9 then LAST else CELL(i))) \\ {| link.i | i <- {1..9} |}
         assert ROW(CELL(9)) :[deterministic]
         assert not ROW(LOSSY(9)) :[deterministic]",
        Thresholds::default(),
    );
    assert_eq!((outcomes[0].statistics.states, trace_length(&outcomes[1])), (3u64.pow(10), 1));
}

#[test]
fn a_long_chain_of_chased_steps_ends_at_the_first_state_of_its_loop() {
    all_hold(
        "external chase
         channel step, show : {0..99}
         LINE(n, last, back) = step.n -> LINE(if n == last then back else n + 1, last, back) [] show.n -> STOP
         assert not CHAOS(diff(Events, {show.37})) [T= chase(LINE(0, 90, 37) \\ {| step |})
         assert CHAOS({show.x | x <- {37..90}}) [T= chase(LINE(0, 90, 37) \\ {| step |})",
        Thresholds::default(),
    );
}

#[test]
fn an_acceptance_is_found_among_many_by_its_first_event() {
    all_hold(
        "channel a : {0..40}
         PAIR(x) = a.x -> STOP [] a.(x + 1) -> STOP
         SOME = |~| x : {0..39} @ PAIR(x)
         assert SOME [F= PAIR(7) [] a.3 -> STOP
         assert not SOME [F= a.7 -> STOP [] a.9 -> STOP
         assert not SOME [V= PAIR(7) [] a.3 -> STOP
         assert SOME [V= PAIR(7) [] PAIR(2)
         assert not SOME [V= STOP
         assert SOME |~| STOP [V= STOP",
        Thresholds::default(),
    );
}

#[test]
fn many_short_sequences_and_tuples_are_each_one_state() {
    let outcomes = all_hold(
        "channel push : {0..5}
         channel pop, turn
         QUEUE(s) = #s < 5 & push?x -> QUEUE(s ^ <x>) [] #s > 0 & pop -> QUEUE(tail(s))
         PAIR((x, y)) = turn -> PAIR((y, x)) [] pop -> PAIR(((x + 1) % 90, y))
         BOTH(s, t) = pop -> BOTH(<1, 2>, (1, 2)) [] s == <1, 2> and t == (1, 2) & turn -> STOP
         assert QUEUE(<>) :[deadlock free [F]]
         assert PAIR((0, 0)) :[deadlock free [F]]
         assert BOTH(<>, (0, 0)) :[has trace]: <pop, turn>",
        on_demand(),
    );
    assert_eq!([outcomes[0].statistics.states, outcomes[1].statistics.states], [9331, 8100]);
}

#[test]
fn normal_forms_and_compressions_are_the_same_on_any_number_of_threads() {
    let text = "transparent sbisim, diamond, normal, model_compress
         channel a, b, c
         channel up, down, hop : {1..7}
         GUESS = a -> GUESS [] b -> GUESS [] a -> AFTER(10)
         AFTER(n) = if n == 0 then c -> GUESS else a -> AFTER(n - 1) [] b -> AFTER(n - 1)
         CELL(i) = up.i -> hop.i -> (down.i -> CELL(i) [] up.i -> down.i -> CELL(i))
         CELLS = (||| i : {1..6} @ CELL(i)) \\ {hop.1, hop.2, down.3}
         assert GUESS [F= normal(GUESS)
         assert model_compress(GUESS) [FD= GUESS
         assert CELLS [F= diamond(CELLS)
         assert normal(CELLS) [T= sbisim(CELLS)
         assert not normal(GUESS) :[deterministic]";
    let results = [1, 3].map(|threads| {
        let thresholds = Thresholds { small_network_work: 0, small_compression_work: 1 << 40, ..Thresholds::default() };
        let outcomes = crate::program::outcomes(text, Options { threads, thresholds, ..Options::default() });
        assert!(outcomes.iter().all(|outcome| outcome.verdict == Verdict::Passed), "{outcomes:?}");
        let figures = outcomes.iter().map(|outcome| (outcome.statistics.states, outcome.statistics.transitions));
        let trace = outcomes[4].counterexample.as_ref().unwrap().trace().map(String::from);
        (figures.collect::<Vec<_>>(), trace.collect::<Vec<_>>())
    });
    assert_eq!(results[0], results[1]);
}

#[test]
fn a_state_with_too_many_transitions_stops_only_a_search_that_needs_it() {
    let text = "channel a, go, big
         PICK = go -> go -> go -> (big -> STOP [] big -> a -> STOP [] big -> a -> a -> STOP [] big -> go -> STOP)
         WIDE = [| {go, big} |] i : {1..13} @ PICK
         COUNT(n) = a -> COUNT((n + 1) % 3000)
         assert WIDE ||| COUNT(0) [T= COUNT(0)
         assert WIDE :[deadlock free [F]]";
    for (eager_normal_form_work, search) in [(0, SearchOrder::Auto), (1 << 19, SearchOrder::Depth)] {
        let thresholds = Thresholds { word_bits: 1, eager_normal_form_work, ..Thresholds::default() };
        let options = Options { thresholds, search, engine: Some(tcsp::Engine::Discrete), ..Options::default() };
        let outcomes = crate::program::outcomes(text, options);
        assert_eq!([outcomes[0].verdict, outcomes[1].verdict], [Verdict::Passed, Verdict::Inconclusive]);
    }
}

//! Proofs for every capacity of a buffer.

mod random;

use tcsp::{Options, Outcome, Thresholds, Verdict};

use crate::program::outcomes;

const PRELUDE: &str = "transparent sbisim, normal
C = 2
D = 2
datatype Message = A | B
channel put, get, put2, get2 : Message
channel done, wrong
QUEUE(capacity, input, output) = BUFFER(capacity, {(input.m, output.m) | m <- Message})
Q = QUEUE(C, put, get)
WITH(channels, sender, receiver) = (sender [| {done} |] receiver) [| {| put, get, put2, get2 |} |] channels
SAFE = RUN(diff(Events, {wrong}))
BURST(n) = if n == 0 then done -> STOP else put.A -> BURST(n - 1)
FLOOD = put.A -> FLOOD [] done -> STOP
DRAIN(n) = if n == 0 then wrong -> STOP else get.A -> DRAIN(n - 1)
AHEAD(channels, n) = WITH(channels, BURST(n), done -> wrong -> STOP)
";

/// Gives up sooner than a user's check would.
fn options() -> Options {
    Options { threads: 1, thresholds: Thresholds { proof_work: 1 << 16, ..Default::default() }, ..Default::default() }
}

fn check(definitions: &str, assertion: &str) -> Outcome {
    outcomes(&format!("{PRELUDE}{definitions}\nassert {assertion}"), options()).remove(0)
}

#[track_caller]
fn says(assertion: &str, verdict: Verdict, sentence: &str) -> Outcome {
    let outcome = check("", assertion);
    assert_eq!((outcome.verdict, outcome.notes.first().map(|note| &**note)), (verdict, Some(sentence)), "{outcome:?}");
    outcome
}

#[track_caller]
fn is_proved(definitions: &str, claim: &str) {
    let outcome = check(definitions, &format!("{claim} :[for any]: C"));
    assert_eq!(outcome.notes, ["proved for every C, and for unbounded channels"], "{outcome:?}");
    assert_eq!(outcome.verdict, Verdict::Passed);
}

#[track_caller]
fn is_refused(definitions: &str, claim: &str, message: &str) {
    let outcome = check(definitions, &format!("{claim} :[for any]: C"));
    assert!(outcome.errors.first().is_some_and(|error| error.message.contains(message)), "{claim}: {outcome:?}");
}

#[test]
fn a_failure_is_found_at_its_least_capacity() {
    for system in ["AHEAD(Q, 20)", "WITH(Q, FLOOD, done -> DRAIN(20))", "sbisim(AHEAD(normal(Q), 20) \\ {| put |})"] {
        let outcome = says(&format!("SAFE [T= {system} :[for any]: C"), Verdict::Failed, "fails from C = 20");
        assert_eq!(outcome.open.fails_at, Some(vec![20]));
        assert_eq!(outcome.counterexample.unwrap().trace().last(), Some("wrong"));
    }
    says("not SAFE [T= AHEAD(Q, 300) :[for any]: C", Verdict::Passed, "without its `not`: fails from C = 300");
}

#[test]
fn counts_tokens_and_parities_are_proved() {
    is_proved("", "SAFE [T= WITH(Q, BURST(6), done -> DRAIN(7))");
    let token = "BEATS = put.A -> BEATS\nONCE = put.A -> ONCE [] put.B -> BEATS
WATCH(seen) = get.A -> WATCH(seen) [] get.B -> if seen then wrong -> STOP else WATCH(true)";
    is_proved(token, "SAFE [T= WITH(Q, ONCE, WATCH(false))");
    let pairs = "PAIRS = put.A -> put.A -> PAIRS [] put.B -> PAIRS
EVEN = get.B -> EVEN [] get.A -> (get.A -> EVEN [] get.B -> wrong -> STOP)";
    is_proved(pairs, "SAFE [T= WITH(Q, PAIRS, EVEN)");
    // One move receives from the first buffer and sends to the second.
    is_proved(token, "SAFE [T= WITH(QUEUE(C, put, put2) [put2 <-> get2] QUEUE(C, get2, get), ONCE, WATCH(false))");
}

#[test]
fn go_back_n_needs_more_numbers_than_its_window_has_places() {
    let protocol =
        "channel data, arrives : {0..2}.Message\nchannel ack, acked : {0..2}\nchannel accept, deliver : Message
LOSSY(input, output) = BUFFER(C, {(input.m, output.m) | m <- extensions(input)}) ||| RUN({| input |})
drop(k, s) = if k == 0 then s else drop(k - 1, tail(s))
SEND(numbers, base, held) =
  #held < 2 & accept?x -> SEND(numbers, base, held ^ <x>)
  [] ([] k : {0..#held - 1} @ data!(base + k) % numbers!head(drop(k, held)) -> SEND(numbers, base, held))
  [] acked?n -> let k = (n - base) % numbers within
       if k <= #held then SEND(numbers, n, drop(k, held)) else SEND(numbers, base, held)
TAKE(numbers, next) =
  ack!next -> TAKE(numbers, next)
  [] arrives?n?x -> if n == next then deliver!x -> TAKE(numbers, (next + 1) % numbers) else TAKE(numbers, next)
GO_BACK(numbers) = ((SEND(numbers, 0, <>) ||| TAKE(numbers, 0)) [| {| data, arrives, ack, acked |} |]
  (LOSSY(data, arrives) ||| LOSSY(ack, acked))) |\\ {| accept, deliver |}
assert QUEUE(2, accept, deliver) [T= GO_BACK(3) :[for any]: C
assert QUEUE(2, accept, deliver) [T= GO_BACK(2) :[for any]: C";
    let results = outcomes(&format!("{PRELUDE}{protocol}"), Options::default());
    assert_eq!((results[0].verdict, results[1].open.fails_at.clone()), (Verdict::Passed, Some(vec![1])));
}

#[test]
fn what_no_summary_proves_is_inconclusive_and_says_how_far_it_holds() {
    let twice = "TWICE = put.A -> put2.A -> TWICE [] put.B -> put2.B -> STOP
COMPARE = get?x -> get2?y -> if x == y then COMPARE else wrong -> STOP";
    let outcome = check(twice, "SAFE [T= WITH(Q ||| QUEUE(C, put2, get2), TWICE, COMPARE) :[for any]: C");
    assert_eq!(outcome.verdict, Verdict::Inconclusive);
    assert!(outcome.notes[0].starts_with("holds for every C from 1 to "), "{outcome:?}");
}

#[test]
fn an_assumption_narrows_the_capacities() {
    let assuming = |condition| format!("SAFE [T= AHEAD(Q, 20) :[for any]: C :[assuming]: {condition}");
    says(&assuming("C < 20"), Verdict::Passed, "proved for every C from 1 to 19");
    says(&assuming("C <= 20"), Verdict::Failed, "fails from C = 20");
    says(&assuming("C >= 1000000000000"), Verdict::Failed, "fails from C = 1000000000000");
    says(&assuming("member(C, {3, 33})"), Verdict::Failed, "fails from C = 33");
    says(&assuming("C == 3 or C == 5"), Verdict::Passed, "proved for C = 3, and C = 5");
    assert!(check("", &assuming("C % 2 == 0")).errors[0].message.contains("compare each open constant with numbers"));
    assert!(check("", &assuming("C < 1")).errors[0].message.contains("no values"));
    let guarded = "SAFE [T= WITH(Q, FLOOD, C < 5 & wrong -> STOP) :[for any]: C :[assuming]: C >= 5";
    says(guarded, Verdict::Passed, "proved for every C from 5, and for unbounded channels");
}

#[test]
fn each_of_several_capacities_is_as_low_as_can_be() {
    let system = "WITH(Q ||| QUEUE(D, put2, get2), put2.A -> put2.A -> BURST(7), done -> wrong -> STOP)";
    says(&format!("SAFE [T= {system} :[for any]: C, D"), Verdict::Failed, "fails from C = 7, D = 2");
    let assumed = format!("SAFE [T= {system} :[for any]: C, D :[assuming]: D < 2");
    says(&assumed, Verdict::Passed, "proved for every C with D = 1");
}

#[test]
fn a_trace_is_sought_at_every_capacity() {
    let hidden = "AHEAD(Q, 9) \\ {| put |}";
    says(&format!("{hidden} :[has trace [T]]: <done> :[for any]: C"), Verdict::Passed, "has the trace from C = 9");
    says(&format!("{hidden} :[has trace]: <done> :[for any]: C"), Verdict::Passed, "has the trace at C = 9");
    says("Q :[has trace]: <> :[for any]: C", Verdict::Passed, "has the trace at C = 1");
    let never = "fails for every C, and for unbounded channels";
    let outcome = says(
        "WITH(Q, FLOOD, RUN({| get |})) \\ {| put |} :[has trace [T]]: <get.B> :[for any]: C",
        Verdict::Failed,
        never,
    );
    assert_eq!(outcome.open.fails_at, Some(vec![1]));
    says("(STOP |~| put.A -> STOP) [| {| put |} |] Q :[has trace]: <put.A> :[for any]: C", Verdict::Failed, never);
}

#[test]
fn any_other_use_of_the_capacity_is_refused() {
    let apart = "tell two values";
    is_refused("", "SAFE [T= WITH(Q, FLOOD, C >= 20 & wrong -> STOP)", apart);
    is_refused("", "SAFE [T= WITH(Q, FLOOD, done -> get.A -> get.A -> get.A -> C == 7 & wrong -> STOP)", apart);
    is_refused("", "SAFE [T= AHEAD(QUEUE(C + 1, put, get), 20)", apart);
    is_refused("", "SAFE [T= AHEAD(Q, C)", apart);
    is_refused("channel level : {0..C}", "SAFE [T= Q ||| level.3 -> STOP", apart);
    is_refused("OWN(s) = #s < C & put?m -> OWN(s ^ <m>)", "SAFE [T= AHEAD(OWN(<>), 20)", apart);
    is_refused("", "SAFE [T= WEAK_BUFFER(C, done, {(put.A, get.A)})", apart);
    is_refused("", "Q [T= STOP", "specification may not");
    for claim in ["SAFE [F= Q", "Q :[deadlock free]", "Q :[divergence free]", "Q :[deterministic]"] {
        is_refused("", claim, "only `[T=`");
    }
}

#[test]
fn a_buffer_must_be_permanent_and_beneath_monotone_operators() {
    let places = [
        "done -> Q",
        "Q [] done -> STOP",
        "Q |~| STOP",
        "SKIP ; Q",
        "Q ; SKIP",
        "Q /\\ done -> STOP",
        "(Q ||| STOP) [> STOP",
        "done -> (Q ||| STOP)",
        "chase(Q)",
        "deter(Q)",
        "prioritise(Q, <{put.A}, {get.A}>)",
        "prioritise(Q ||| STOP, <{put.A}, {get.A}>)",
        "Q :[tau priority over]: {get.A}",
    ];
    for place in places {
        is_refused(
            "transparent chase\nexternal deter, prioritise",
            &format!("SAFE [T= {place}"),
            "must be there from the start",
        );
    }
}

#[test]
fn an_error_counts_only_where_a_capacity_really_reaches_it() {
    let fragile = "COUNT(n) = get.A -> if n == 6 then error(\"a seventh\") else COUNT(n + 1)";
    is_proved(fragile, "SAFE [T= WITH(Q, BURST(6), COUNT(0))");
    is_refused(fragile, "SAFE [T= WITH(Q, BURST(7), COUNT(0))", "a seventh");
}

#[test]
fn a_large_buffer_costs_only_what_is_reached() {
    let script = "channel put, get : {1..5000}
SEND(n) = n < 2000 & put!(n * n % 5000 + 1) -> SEND(n + 1)
assert RUN({| put |}) [T= SEND(0) [| {| put, get |} |] BUFFER(1000000, {(put.m, get.m) | m <- {1..5000}})";
    let outcome = outcomes(script, options()).remove(0);
    assert_eq!((outcome.verdict, outcome.statistics.states), (Verdict::Passed, 2001));
}

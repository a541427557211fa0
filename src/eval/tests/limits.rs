use std::sync::atomic::AtomicBool;

use super::*;

#[test]
fn honest_deep_work_succeeds() {
    let script = "
        datatype List = Nil | Cons.Int.List
        down(n) = if n == 0 then 0 else 1 + down(n - 1)
        total(n, sum) = if n == 0 then sum else total(n - 1, same(sum) + n)
        same(x) = x
        upto(n) = if n == 0 then <> else <n> ^ upto(n - 1)
        reverse(<>) = <>
        reverse(<x> ^ s) = reverse(s) ^ <x>
        list(n) = if n == 0 then Nil else Cons.n.list(n - 1)
        count(Nil) = 0
        count(Cons._.rest) = 1 + count(rest)
        unused(n, junk) = if n == 0 then 0 else unused(n - 1, same(junk))";
    assert_values(
        script,
        &[
            ("down(200000)", "200000"),
            ("total(100000, 0)", "5000050000"),
            ("reverse(upto(100000)) == <1..100000>", "true"),
            ("count(list(100000))", "100000"),
            ("unused(100000, 0)", "0"),
        ],
    );
}

#[test]
fn deep_and_wide_expressions_compile_and_run() {
    let sum = format!("f(x) = x{}", " + x".repeat(9_999));
    let nest = format!("g(x) = {}x{}", "{".repeat(2_000), "}".repeat(2_000));
    assert_values(&format!("{sum}\n{nest}"), &[("f(2)", "20000"), ("g(1) == g(2)", "false")]);
    let branches: Vec<String> = (0..10_000).map(|n| format!("c.{n} -> P")).collect();
    assert_eq!(Session::new(&format!("channel c : Int\nP = {}", branches.join(" [] "))).menu("P").len(), 10_000);
}

#[test]
fn printing_is_bounded() {
    let script = "twice(f) = \\ x @ f(f(f(f(x))))\nnest(0) = \\ x @ x + 1\nnest(n) = twice(nest(n - 1))
        channel a\nHold(f) = f(0) > 0 & a -> STOP";
    let mut session = Session::new(script);
    let term = session.process("Hold(nest(50000))");
    assert!(session.text(term).len() <= 2003);
    assert_eq!(session.show("Hold(nest(1))").expect("a menu"), "a -> STOP");
}

#[test]
fn endless_work_is_a_located_error() {
    assert_errors(
        "up(n) = up(n + 1)\nknot = knot + 1\nones = <1> ^ ones",
        &[
            ("up(0)", "up(n + 1): this recursion is more than 1000000 calls deep"),
            ("knot", "knot: this value is defined in terms of itself"),
            ("card(Int)", "card(Int): the set Int is infinite"),
            ("card(Set({1..64}))", "card(Set({1..64})): the set Set({1..64}) has more members than"),
            ("{s | s <- Set({1..64})}", "Set({1..64}): cannot list the set Set({1..64}): it has more than"),
            ("{n | n <- {0..2000000000}}", "{0..2000000000}: cannot list the set {0..2000000000}"),
            ("<0..>", "<0..>: this sequence is infinite"),
            ("ones == ones", "ones == ones: this sequence is infinite"),
        ],
    );
}

#[test]
fn fuel_runs_out_and_leaves_no_trace() {
    let mut session = Session::new("channel c : Wide\nWide = {n * n | n <- {0..20000}}\nP = SKIP ; RUN({| c |})");
    let expr = session.add("P");
    let call = session.evaluator.process(expr).expect("a call");
    assert_eq!(session.evaluator.set_fuel(Some(1000)), None);
    assert!(matches!(session.evaluator.unfold(call), Err(Error::Fuel)));
    assert_eq!(session.evaluator.set_fuel(Some(1_000_000)), Some(0));
    let body = session.evaluator.unfold(call).expect("enough fuel");
    assert_eq!(session.text(body), "SKIP ; RUN({|c|})");
    assert!(session.evaluator.set_fuel(None).is_some_and(|left| (900_000..980_000).contains(&left)));
}

#[test]
fn a_limit_says_what_was_growing() {
    let mut session = Session::new("squares(n) = {i * i | i <- {0..n}}");
    session.show("1").expect("no limit yet");
    session.evaluator.set_limits(Limits::new(None, None, Arc::new(AtomicBool::new(true))));
    let Err(Error::Limit(limit, growing)) = session.show("squares(100000)") else { panic!("no limit") };
    assert_eq!((limit, &*growing), (Limit::Interrupt, "the results of a generator, in squares(100000)"));
}

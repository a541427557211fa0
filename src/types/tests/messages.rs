use super::*;

#[test]
fn an_error_marks_the_fault_and_the_source_of_the_demand() {
    for (script, marked) in [
        ("v = if true then 1 else 'x'", &["'x'", "1"][..]),
        ("v = {1, 2, 'x'}", &["'x'", "1"]),
        ("f(0) = 1\nf(1) = 'x'", &["'x'", "f(0) = 1"]),
        ("f(n) = n + 1\nv = f('x')", &["'x'", "f", "f"]),
        ("v :: Int\nv = 'x'", &["'x'", "v :: Int"]),
        ("P = route.Red.Wrap.'x'.1 -> P", &["'x'", "Wrap"]),
        ("Out(c) = c!'x' -> STOP\nP = Out(num)", &["Out", "'x'", "c"]),
    ] {
        assert_eq!(errors(script)[0].1, marked, "{script}");
    }
}

#[test]
fn a_call_with_the_wrong_number_of_arguments_says_so() {
    refuses("f(x, y) = x\nv = f(1)", "`f` takes 2 arguments, but is given 1", "f(1)");
    refuses("P = num(1) -> P", "`num` is not a function", "num(1)");
}

#[test]
fn independent_errors_are_all_reported_in_order() {
    let found = errors("P = Q [] 1\nQ = num.true -> STOP [] num.Red -> STOP\nassert P [T= 2");
    let places: Vec<_> = found.iter().map(|(_, marked)| marked[0].as_str()).collect();
    assert_eq!(places, ["1", "true", "Red", "2"]);
}

#[test]
fn one_fault_gives_one_error() {
    refuses("bad = if true then 1 else go\nP = bad -> STOP\nn = #bad", "expected `Int`", "go");
    refuses("f(x) = not x and x > 0 and x > 1 and x > 2", "expected", "0");
    refuses("b = not (go == num.1)", "expected an event", "num");
    refuses("S = {go, 1, 2, 3}", "expected an event", "1");
    refuses("channel c : 1\nP = c?x -> c!(x + 1) -> P", "expected a set", "1");
    refuses("module M(S)\nexports\nx = not 1\nendmodule\ninstance A = M(1)\ninstance B = M(2)", "expected", "1");
}

#[test]
fn a_likely_fix_is_offered() {
    for (script, hint) in [
        ("P = STOP \\ {num}", "`{| c |}`"),
        ("b = go == num.1", "binds more tightly than a dot"),
        ("P = go -> go", "`e -> SKIP`"),
        ("Q(n) = STOP\nP = go -> Q", "has not been given its 1 argument"),
    ] {
        let (sources, _, types) = load(script);
        let text = render(&sources, &types.unwrap_err());
        assert!(text.contains(hint), "{text}");
    }
}

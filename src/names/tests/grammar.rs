//! Precedence, the rules for line ends, `>` and delays, and the wording of syntax errors.

use super::*;
use crate::syntax::{Input, classify};

fn assert_same(cases: &[(&str, &str)]) {
    for (written, meant) in cases {
        assert!(shape(&with_prelude(written)) == shape(&with_prelude(meant)), "{written:?} is not {meant:?}");
    }
}

#[test]
fn values_group_as_in_fdr() {
    assert_same(&[
        ("#s ^ t * 2", "(#(s ^ t)) * 2"),
        ("-7 / 2 + 1", "(-(7 / 2)) + 1"),
        ("m / -n / 2", "m / (-(n / 2))"),
        ("m - n - 1", "(m - n) - 1"),
        ("not m == n and true or false", "((not (m == n)) and true) or false"),
        ("c.n + 1.m == n", "c.(n + 1).(m == n)"),
        ("1 + if true then 2 else 3 * 4", "1 + (if true then 2 else (3 * 4))"),
        ("f(1)(2) ^ s", "((f(1))(2)) ^ s"),
    ]);
}

#[test]
fn processes_group_as_in_fdr() {
    assert_same(&[
        ("true & a -> P [[a <- b]] [] Q", "(true & (a -> (P [[a <- b]]))) [] Q"),
        ("a -> P ; Q [> R /\\ P [] Q |~| R", "(((((a -> P) ; Q) [> R) /\\ P) [] Q) |~| R"),
        ("P ||| Q [| A |] R |~| P \\ B", "(P ||| (Q [| A |] (R |~| P))) \\ B"),
        ("P [| A |] Q [A || B] R", "(P [| A |] Q) [A || B] R"),
        ("P [+ A +] Q /+ B +\\ R", "P [+ A +] (Q /+ B +\\ R)"),
        ("P \\ A ||| Q [] R \\ B", "((P \\ A) ||| (Q [] R)) \\ B"),
        ("true & [] x : A @ P [] Q", "true & ([] x <- A @ (P [] Q))"),
        ("||| i : A @ P \\ B", "||| i : A @ (P \\ B)"),
        ("a -> || i : A @ [B] P [] Q \\ B", "(a -> (|| i : A @ [B] (P [] Q))) \\ B"),
        ("c?x.y:A.B!x.1 -> P", "c?(x.y):(A.B)!(x.1) -> P"),
    ]);
}

#[test]
fn timed_operators_bind_as_their_twins() {
    assert_same(&[
        ("a ->{1} P ; Q [>{2} R /\\{3} P", "(((a ->{1} P) ; Q) [>{2} R) /\\{3} P"),
        ("c?x@u ->{u + x}\n P", "(c?x) @ u -> {(u + x)} (P)"),
        ("[] x : A @ a@u -> P", "[] x : A @ (a@u -> P)"),
        ("[] x : A @ a -> P", "[] x : (A) @ (a -> P)"),
        ("\\ x @ a -> P", "\\ x @ (a -> P)"),
        ("a -> {n} <= A & P", "a -> (({n} <= A) & P)"),
        ("a ->{- note -} P", "a -> P"),
    ]);
    loaded("f :: (Int) -> {Int}\nf(x) = {x}\nchannel a\nP = a ->{1} P");
}

#[test]
fn a_written_choice_is_flat() {
    let program = with_prelude("P [] Q [] (P [] R) [] R");
    assert!(matches!(&program[body(&program, "it")].kind, ExprKind::Chain(_, operands) if operands.len() == 4));
}

#[test]
fn angle_brackets_are_told_from_comparisons() {
    assert_same(&[
        ("<x | x <- <1..>, x < 2, (x > 0)>", "<x | x <- (<1..>), (x < 2), (x > 0)>"),
        ("<{x | x <- A, x > 1}>", "<({x | x <- A, (x > 1)})>"),
        ("<<>, < >, <<1>>>", "<(<>), (<>), (<(<1>)>)>"),
        ("<3 > 1, true>", "<(3 > 1), true>"),
        ("<1>==s", "<1> == s"),
        ("<-1>", "<(-1)>"),
        ("s < <1>", "s < (<1>)"),
        ("(|1 => 2|)", "(| 1 => 2 |)"),
        ("(|~| x : A @ P) [|{|a|}|] (||| x : A @ P)", "( |~| x : A @ P) [| {| a |} |] ( ||| x : A @ P)"),
    ]);
}

#[test]
fn a_line_end_separates_only_whole_declarations() {
    assert_same(&[
        ("1\n + 2", "1 + 2"),
        ("1 -\n\n 2 -- note\n * 3", "1 - 2 * 3"),
        ("(1\n - 2)", "1 - 2"),
        ("1\n{- note -} - 2", "1 - 2"),
        ("a\n->\nP\n[]\nQ\n\\ A", "a -> P [] Q \\ A"),
        ("(let\n x = 1\n (y, z) = x\n within\n y)", "let x = 1\n(y, z) = x within y"),
    ]);
    assert_eq!(shown("x = 1\n{- note -} y = 2", "y"), "2");
    assert_eq!(shown("x = y\n(y, z) = (1, 2)\n<w> = <3>", "x"), "y");
    assert_refused(&[
        ("x = 1\n - 2\ny = 3", "2: expected `=`"),
        ("x = 1 y = 2", "1: expected an operator or a new line"),
    ]);
}

#[test]
fn comments_nest_and_close_as_in_fdr() {
    assert_eq!(shown("{- {- -} x = 1 -} x = 2 -- end", "x"), "2");
    assert_eq!(shown("{- --} x = 1 -} x = 2", "x"), "2");
    assert_eq!(shown("{-- FDR would not close this --} x = 1", "x"), "1");
}

#[test]
fn literals_keep_their_values() {
    assert_eq!(
        shown(r#"x = ('\n', '\'', "a\t\"\\", 9223372036854775807)"#, "x"),
        r#"('\n', '\'', "a\t\"\\", 9223372036854775807)"#
    );
    assert_eq!(shown("x'' = iffy\niffy = 1", "x''"), "iffy");
}

#[test]
fn every_assertion_reads_and_prints() {
    let cases = [
        ("P [T=Q", "P [T= Q"),
        ("not P\n [FW= Q", "not P [FW= Q"),
        ("P :[ deadlock-free[F] ]", "P :[deadlock free [F]]"),
        ("P :[livelock free]", "P :[divergence free]"),
        ("P :[deterministic [FD]]:", "P :[deterministic [FD]]"),
        ("P :[has trace [T]]:\n <a, b>", "P :[has trace [T]] <a, b>"),
        ("P :[timelock free]", "P :[timelock free]"),
        ("P :[zeno free]", "P :[zeno free]"),
        ("P :[bounded response]: ({a}, {b}, 3)", "P :[bounded response]: ({a}, {b}, 3)"),
        ("P [RD= Q :[tau priority]: {tock}", "P [RD= Q :[tau priority over]: {tock}"),
        (
            "P [F= Q :[symmetry reduce]:\n:[partial order reduce [fast]]",
            "P [F= Q :[partial order reduce [fast]] :[symmetry reduce]",
        ),
        ("(not true) or false", "(not true or false)"),
    ];
    for (written, printed) in cases {
        let program = loaded(&format!("{PRELUDE}assert {written}\nnext = 1")).1;
        let [Query::Assertion(assertion)] = &program.queries[..] else { panic!("{written}") };
        assert_eq!(program.show_assertion(assertion), printed);
    }
}

#[test]
fn a_faulty_print_does_not_stop_the_load() {
    let program = loaded("print 1 + 2 -- three\nprint _ +\nprint let y = 1 within z\nx = 1").1;
    let outcomes = program.queries.iter().map(|query| match query {
        Query::Print(print) => (print.text.as_str(), print.expr.as_ref().err().map(|error| error.message.as_str())),
        Query::Assertion(_) => unreachable!(),
    });
    let unfinished = Some("expected an expression, but found the end of the text");
    let expected = [("1 + 2", None), ("_ +", unfinished), ("let y = 1 within z", Some("`z` is not defined"))];
    assert_eq!(outcomes.collect::<Vec<_>>(), expected);
    assert_eq!(program.definitions.len(), 1);
}

#[test]
fn syntax_errors_say_what_is_wrong() {
    assert_refused(&[
        ("x = (1", "expected `)`, but found the end of the text"),
        ("x = (1))", "this `)` has no opening bracket"),
        ("x = if true then 1", "`else`"),
        ("x = 1 < 2 < 3", "comparisons cannot be chained"),
        ("x = {-1..1}", "this comment is never closed"),
        ("x = \"abc\ny = 1", "this string is not closed"),
        ("x = 9223372036854775808", "above the largest integer"),
        ("x = _", "`_` can stand only in a pattern"),
        ("x = c?y", "must be followed by `->`"),
        ("x = c?y$z -> STOP", "a `$` field must come before"),
        ("f(x + 1) = 0", "a pattern is needed here"),
        ("f(s ^ <x> ^ t) = 0", "at most one part"),
        ("f({x, y}) = 0", "at most one element"),
        ("channel then", "`then` is a keyword"),
        ("datatype T = 1", "must start with the name of a constructor"),
        ("x = let channel c within 1", "a channel cannot stand inside a `let`"),
        ("module M exports\nassert STOP [T= STOP\nendmodule", "2: an assertion cannot stand inside a module"),
        ("x :: Int", "no definition beside it"),
        ("x :: Int\nx :: Int\nx = 1", "2: `x` has two type annotations"),
        ("assert STOP :[dedlock free]", "the nearest is `:[deadlock free]`"),
        ("assert STOP :[deadlock free [X]]", "cannot be followed by `[X]`"),
        ("assert STOP :[bounded response]: {}", "takes `(triggers, responses)` or"),
        ("assert STOP [T= STOP :[deterministic]", "only one claim"),
    ]);
}

#[test]
fn typeset_symbols_get_their_ascii() {
    assert_refused(&[
        ("P = a → P", "write `->`"),
        ("P = P □ P", "write `[]`"),
        ("P = P ⊓ P", "write `|~|`"),
        ("P = P ▷ P", "write `[>`"),
        ("x = “a”", "write `\"`"),
        ("include “a.csp”", "write `\"`"),
        ("x’ = 1", "write `'`"),
        ("café = 1", "`é` cannot be used in a name"),
    ]);
}

#[test]
fn independent_syntax_errors_are_all_reported() {
    let lines: Vec<_> =
        errors("x = (1\ny = 2\nz = 1 +* 2\nok = 1\nchannel 3").iter().map(|error| error[..1].to_owned()).collect();
    assert_eq!(lines, ["1", "3", "5"]);
}

#[test]
fn typed_input_is_classified() {
    for text in ["1 +", "P = a ->", "let x = 1", "(1,", "{- note", "module M", "assert P [T=", "if true then 1"] {
        assert_eq!(classify(text), Input::Unfinished, "{text}");
    }
    for text in ["x", "1 +\n 2", "let x = 1\ny = 2 within x", "1 )", "_"] {
        assert_eq!(classify(text), Input::Expression, "{text}");
    }
    for text in ["", "x = 1", "channel c", "x = )", "include \"a.csp\"", "x = 1\ninclude \"a.csp\"", "x :: Int"] {
        assert_eq!(classify(text), Input::Declarations, "{text}");
    }
}

//! Sizes at which recursion on the stack, or work that is not linear, would show.

use super::*;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|index| line(index) + "\n").collect()
}

#[test]
fn long_chains_and_cycles_of_definitions_are_checked() {
    let chain = lines(25_000, |i| format!("P{}(x) = num.x -> P{i}(x)", i - 1));
    assert_eq!(type_of(&format!("{chain}P25000(x) = STOP"), "P0"), "(Int) -> Proc");
    assert_eq!(type_of(&format!("{chain}P25000(x) = P0(x)"), "P0"), "(Int) -> Proc");
}

#[test]
fn wide_and_deep_expressions_are_checked() {
    accepts(&format!("P(c, x) = {} STOP\nQ = P(pair, 1)", "c.x?y -> P(c, x) []".repeat(10_000)));
    accepts(&format!("P = {} STOP", "num?x -> ".repeat(10_000)));
    accepts(&format!("b = {0}1{1} == {0}2{1}", "(0, ".repeat(5_000), ")".repeat(5_000)));
}

#[test]
fn a_type_with_shared_parts_is_not_written_out() {
    let doubling =
        |name: char| format!("{name}0 = 0\n") + &lines(200, |i| format!("{name}{i} = ({name}{0}, {name}{0})", i - 1));
    let script = doubling('a') + &doubling('b') + "same = a200 == b200";
    assert!(type_of(&script, "a200").len() < 2_000);
}

#[test]
fn waiting_dots_do_not_multiply() {
    let calls = lines(200, |i| format!("P{i}(c) = P{0}(c) [] P{0}(c)", i - 1));
    refuses(&format!("P0(c) = c!1 -> STOP\n{calls}Q = P200(num)\nR = P200(send)"), "expected `Packet`", "P200");
}

#[test]
fn types_that_double_are_refused() {
    let script = "f0(x) = (x, x)\n".to_owned() + &lines(60, |i| format!("f{i}(x) = f{0}(f{0}(x))", i - 1));
    assert!(matches!(&errors(&script)[..], [(message, _)] if message.contains("too large")));
}

#[test]
fn errors_past_a_limit_are_left_out() {
    assert_eq!(errors(&lines(500, |i| format!("x{i} = not {i}"))).len(), 20);
}

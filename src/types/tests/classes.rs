use super::*;

#[test]
fn processes_and_functions_have_no_equality() {
    refuses("b = <SKIP> == <>", "processes cannot be compared", "<SKIP> == <>");
    refuses("b = card({DIV})", "processes cannot be compared", "{DIV}");
    refuses("same(x, y) = x == y\nb = same(head, head)", "functions cannot be compared", "head");
    refuses("only({x}) = x\nP = only({SKIP})", "processes cannot be compared", "{SKIP}");
    refuses("channel c : Bool.Proc", "processes cannot be compared", "Proc");
}

#[test]
fn a_datatype_has_equality_if_its_fields_do() {
    let types = "datatype Even = Zero | Up.Odd\ndatatype Odd = Down.Even";
    accepts(&format!("{types}\nb = Zero == Zero"));
    refuses(&format!("{types} | Run.Proc\nb = Zero == Zero"), "`Even` cannot be compared", "Zero == Zero");
}

#[test]
fn sets_hold_processes_but_not_functions() {
    accepts("P = [] p : union({STOP}, set(<SKIP>)) @ p");
    refuses("S = {(1, card)}", "functions cannot be members", "{(1, card)}");
    refuses("m = (| card => 1 |)", "functions cannot be members", "(| card => 1 |)");
}

#[test]
fn order_needs_numbers_or_containers() {
    accepts("b = ('a', 1) < ('b', 0) and {Red} <= Colour and <go> < <go, go>");
    refuses("b = Red < Green", "`Colour` have no order", "Red < Green");
    refuses("b = (1, true) < (2, true)", "`Bool` have no order", "(1, true) < (2, true)");
}

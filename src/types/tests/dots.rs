use super::*;

#[test]
fn dots_fill_fields_whatever_their_grouping() {
    for (expression, expected) in [
        ("route", "Colour => Packet => Int => Event"),
        ("route.Red.Data", "Int => Bool => Int => Event"),
        ("route.(Red.Data.1).(true.2)", "Event"),
        ("route.Red.(Wrap.Green)", "Int => Event"),
        ("1.Red.Wrap", "Int.Colour.(Colour => Packet)"),
        ("go.num.1.Ack", "Event.Event.Packet"),
        ("{| send.Data, go |}", "{Event}"),
        ("productions(Data.1)", "{Packet}"),
        ("extensions(route.Red)", "{Packet.Int}"),
        ("\\ x @ pair.x -> STOP", "(Int.Bool) -> Proc"),
        ("\\ x, y @ pair.x.y -> STOP", "(Int, Bool) -> Proc"),
        ("\\ x, y @ x.y", "(a, b) -> c where a.b is c"),
    ] {
        assert_eq!(type_of("", expression), expected);
    }
}

#[test]
fn an_event_has_exactly_its_fields() {
    refuses("P = pair.1 -> P", "too few fields for an event", "pair.1");
    refuses("P = num!1!2 -> P", "too many fields for an event", "2");
    refuses("P = send?kind?rest -> P", "too many fields for an event", "rest");
    refuses("P = send.Wrap.3 -> P", "expected `Colour`, found `Int`", "3");
    refuses("P = pair -> P", "expected an event, found `Int => Bool => Event`", "pair");
    refuses("P(x) = pair.x.Red -> STOP", "expected `Bool`, found `Colour`", "Red");
    refuses("S = {| 1 |}", "expected a channel or a constructor", "1");
    refuses("S = {| go, Data |}", "expected an event, found `Packet`", "Data");
}

#[test]
fn an_input_takes_one_field_unless_it_is_last() {
    accepts("P = route?c?rest -> route.c.rest -> (c == Red) & P");
    accepts("P = route?_?Data.n.b!n -> (b and n > 0) & P");
    accepts("P = route?front:{Red.Ack}?n -> num.n -> P");
    refuses("P = route?c!1 -> P", "expected `Packet`, found `Int`", "1");
    refuses("P = send?k:{Wrap}?c -> P", "still lack fields", "{Wrap}");
}

#[test]
fn a_parameter_may_fill_any_number_of_fields() {
    let emit = "Emit(c, x, y) = c.x.y -> STOP\n";
    accepts(&format!("{emit}P = Emit(pair, 1, true) [] Emit(route, Red.Ack, 1) [] Emit(send, Wrap, Red)"));
    accepts("Own(i) = {| route.i |}\nA = union(Own(Red), Own(Red.Data.1))");
    refuses(&format!("{emit}P = Emit(pair, 1, 2)"), "expected `Bool`, found `Int`", "2");
    refuses(&format!("{emit}Via(c) = Emit(c, 1, true)\nP = Via(num)"), "too many fields", "Via");
}

#[test]
fn a_pattern_takes_a_value_apart_by_its_constructor() {
    assert_eq!(type_of("body(Data.rest) = rest", "body"), "(Packet) -> Int.Bool");
    assert_eq!(type_of("cut(x.y) = (x, y)", "cut(1.Red.go)"), "(Int, Colour.Event)");
    assert_eq!(type_of("", "{b | send.Data._.b <- Events}"), "{Bool}");
    accepts("cut(((x.y) @@ both).z) = both\nv = cut(1.2.3)");
    refuses("first(x._) = x\nv = first(num.1)", "too many fields", "first");
    refuses("S = {x | tag.x <- Packet}", "too many fields for `Packet`", "x");
}

#[test]
fn faults_that_spoil_no_type_are_warnings() {
    for (script, words) in [
        ("S = {n | (n, tag._) <- {(1, Ack)}}", "cannot take `Packet` apart"),
        ("Copy(c) = c?x?y -> c!x!y -> STOP\nP = Copy(pair)\nQ = Copy(num)", "too many fields"),
    ] {
        let (_, _, types) = accepted(script);
        assert!(matches!(types.warnings(), [warning] if warning.message.contains(words)), "{:?}", types.warnings());
    }
}

#[test]
fn the_sides_of_a_renaming_or_a_link_lack_the_same_fields() {
    accepts("P = STOP [[ route.Red.Ack <- num, go <- pair.1.true ]] [ num <-> route.c.Ack | c <- Colour ] STOP");
    refuses("P = STOP [[ num <- pair ]]", "expected `Int => Event`", "pair");
    refuses("P = STOP [ num <-> go ] STOP", "expected `Int => Event`", "go");
    refuses("P = STOP [[ Wrap <- Wrap ]]", "expected an event, found `Packet`", "Wrap");
    refuses("Swap(a, b) = STOP [[ a.1 <- b.1 ]]\nP = Swap(num, pair)", "too few fields", "Swap");
}

#[test]
fn fields_are_declared_by_sets_and_their_products() {
    let script = "nametype Two = Bool.Colour\nsets = (Bool, Colour)\nchannel c : Two.(Two, {1}).sets";
    assert_eq!(type_of(script, "c"), "Bool => Colour => (Bool.Colour, Int) => (Bool, Colour) => Event");
    assert_eq!(type_of("subtype Small = Ack | Data.{0}", "Small"), "{Packet}");
    refuses("channel c : 3", "expected a set, found `Int`", "3");
    refuses("channel c : {Wrap}", "still lack fields", "{Wrap}");
    refuses("subtype Mixed = Ack | Red", "expected `Packet`, found `Colour`", "Red");
    refuses("channel c : Bool.{}", "no definite type", "c");
}

#[test]
fn declarations_may_depend_on_their_own_values() {
    accepts("datatype Tree = Leaf | Fork.Small.Small\nSmall = {Leaf, Fork.Leaf.Leaf}");
    accepts("datatype Chain = End | Link.Later\nLater = {Link.End}\nx = Link.End");
}

//! Values outside a field: harmless where FDR4 makes no range check, until a process offers one.

use tcsp::{Options, Script, Verdict};

const DECLARATIONS: &str = "
    external prioritisepo
    datatype Floor = Level.{0..2}
    subtype Served = Level.{1..2}
    Top = {Level.2}
    datatype Call = To.Served
    channel stop : Served
    channel roof : Top
    channel call : Call
    channel door : Served.Bool
    channel route : Seq(Served).(Set(Top), Int)
    channel lamp : Served.{0..1}
    channel bell : {Level.1}
    channel a
    LIFT = stop?f -> LIFT
    Stops = {stop.f | f <- Floor}
    pit = Level.0
    number(stop.Level.n) = n";

#[track_caller]
fn assert_all(expected: Verdict, assertions: &[&str]) {
    for text in assertions {
        let script = Script::from_text(&format!("{DECLARATIONS}\nassert {text}")).unwrap();
        let outcome = script.checker(Options::default()).check(script.assertions().next().unwrap());
        assert_eq!(outcome.verdict, expected, "{text}: {:?}", outcome.errors);
        assert!(outcome.errors.iter().all(|error| error.message.contains("does not exist")), "{text}");
    }
}

#[test]
fn sets_and_relations_may_hold_them() {
    assert_all(
        Verdict::Passed,
        &[
            "LIFT [| Stops |] LIFT :[deadlock free]",
            "|| i : {0..11} @ [Stops] LIFT :[deadlock free]",
            "STOP [T= LIFT \\ Stops",
            "STOP [T= LIFT \\ {| stop.f | f <- Floor |}",
            "LIFT [FD= LIFT [[ stop.f <- stop.f | f <- Floor ]]",
            "LIFT [FD= LIFT [[ roof.f <- stop.f | f <- Floor ]]",
            "STOP [T= (call?c -> STOP) \\ {call.To.f | f <- Floor}",
            "STOP [T= (door?f?b -> STOP) \\ {door.f.b | f <- Floor, b <- Bool}",
            "LIFT [T= prioritisepo(LIFT, Stops, {(stop.pit, stop.Level.1)}, {})",
            "LIFT :[bounded response]: ({stop.pit}, {a}, 1)",
            "STOP [FD= (stop.Level.1 -> a -> STOP) [stop.f <-> roof.f | f <- Floor] (roof?f -> STOP)",
            "STOP [FD= (roof?f -> STOP) [roof.f <-> stop.f | f <- Floor] (stop.Level.1 -> a -> STOP)",
            "card({route.<pit>.({pit}, 0), stop.Level.0, stop.pit}) == 2 and number(stop.pit) == 0",
        ],
    );
}

#[test]
fn they_belong_to_no_type() {
    assert_all(
        Verdict::Passed,
        &[
            "not member(stop.pit, Events) and not member(To.pit, Call)",
            "diff(Stops, {| stop |}) == {stop.pit} and card(diff({| stop |}, {stop.pit})) == 2",
            "card(union({| stop |}, Stops)) == 3 and member(stop.pit, union(Stops, {| route |}))",
            "LIFT [FD= RUN(inter(Stops, Events))",
        ],
    );
}

#[test]
fn offering_one_is_an_error_where_it_is_reached() {
    let offers = [
        "stop.pit -> STOP",
        "call.To.pit -> STOP",
        "door.pit.true -> STOP",
        "[] e : Stops @ e -> STOP",
        "RUN(Stops)",
        "CHAOS(union(Stops, {| call |}))",
        "BUFFER(1, {(stop.pit, a)})",
        "LIFT [[ stop.f <- roof.f | f <- Floor ]]",
        "(stop.pit -> STOP) \\ Stops",
    ];
    for offer in offers {
        assert_all(Verdict::Error, &[&format!("{offer} :[divergence free]")]);
        assert_all(Verdict::Passed, &[&format!("STOP [T= (a -> ({offer})) [| {{a}} |] STOP")]);
    }
    assert_all(Verdict::Passed, &["STOP [T= ((a -> LIFT) [[ stop.f <- roof.f | f <- Floor ]]) [| {a} |] STOP"]);
}

#[test]
fn what_fdr_checks_is_still_checked() {
    let sets = ["{lamp.pit.0}", "{bell.pit}", "{| door.pit |}", "{stop.Level.3}", "{c.pit | c <- {stop}}"];
    for set in sets {
        assert_all(Verdict::Error, &[&format!("card(Stops) + card({set}) > 0")]);
    }
    for prefix in ["stop!pit", "stop?f:Floor", "door.pit?b", "call!To.pit"] {
        assert_all(Verdict::Error, &[&format!("({prefix} -> STOP) \\ Stops :[divergence free]")]);
    }
}

use super::*;
use crate::term::{Elapsed, Operator, Priority};

const CHANNELS: &str = "
datatype Note = Hum | Sing.{0, 1}
channel a, b, tock
channel c, d : {0..2}
channel two : {0, 1}.Note
channel any, copy : Int
";

fn session(definitions: &str) -> Session {
    Session::new(&format!("{CHANNELS}{definitions}"))
}

#[test]
fn a_tree_of_prefixes_is_one_menu() {
    let mut session =
        session("P(n) = n > 0 & a -> P(n - 1) [] (let m = n + 1 within [] i : {0, 1} @ c.i -> P(m * i)) [] STOP");
    assert_eq!(session.menu("P(0)"), ["c.0: P(0)", "c.1: P(1)"]);
    assert_eq!(session.menu("P(1)"), ["a: P(0)", "c.0: P(0)", "c.1: P(2)"]);
    // Ω, and P at 0, 1 and 2.
    assert_eq!(session.evaluator.term_count(), 4);
}

#[test]
fn menus_that_are_listed_ahead_have_the_same_offers_and_errors() {
    let definitions = "P(n) = c?x : {n, 2} -> P(x) [] n < 2 & a -> if n == 0 then P(1) else STOP";
    let (mut plain, mut ahead, texts) = (session(definitions), session(definitions), ["P(0)", "P(1)", "P(3)", "P(2)"]);
    let menus = texts.map(|text| ahead.process(text));
    ahead.evaluator.list_ahead(&menus, crate::eval::Listing::All);
    assert_eq!(ahead.evaluator.listed_ahead().map(<[_]>::len).collect::<Vec<_>>(), [3, 3]);
    for text in ["P(1)", "P(0)", "P(2)"] {
        assert_eq!(ahead.menu(text), plain.menu(text));
    }
    let error = ahead.offers(menus[2]).expect_err("3 is outside the field");
    assert!(ahead.describe(&error).starts_with("{n, 2}: c.3 does not exist"));
}

#[test]
fn inputs_take_one_field_and_the_last_takes_the_rest() {
    let mut session = session("Q(x) = x == x & a -> STOP");
    assert_eq!(session.menu("two?x -> Q(x)")[..2], ["two.0.Hum: Q(0.Hum)", "two.0.Sing.0: Q(0.Sing.0)"]);
    assert_eq!(session.menu("two?x!Hum -> Q(x)"), ["two.0.Hum: Q(0)", "two.1.Hum: Q(1)"]);
    assert_eq!(session.menu("two?1.Sing.y -> Q(y)"), ["two.1.Sing.0: Q(0)", "two.1.Sing.1: Q(1)"]);
    assert_eq!(session.menu("two?x:{1}?Sing.y:{Hum, Sing.x} -> Q(y)"), ["two.1.Sing.1: Q(1)"]);
    assert_eq!(session.menu("any?7 -> STOP [] c?7 -> STOP"), ["any.7: STOP"]);
}

#[test]
fn a_faulty_prefix_is_a_located_error() {
    let mut session = session("");
    for (text, expected) in [
        ("c?x:{2, 3} -> STOP", "{2, 3}: c.3 does not exist"),
        ("c!1 + 2 -> STOP", "1 + 2: c.3 does not exist"),
        ("any?x -> STOP", "x: cannot list the set {|any|}: it is infinite"),
    ] {
        let menu = session.process(text);
        let error = session.offers(menu).expect_err(text);
        assert!(session.describe(&error).starts_with(expected), "{}", session.describe(&error));
    }
}

#[test]
fn a_dollar_field_is_an_internal_choice_of_menus() {
    let mut session = session("");
    let choice = session.process("two$x?y -> c!x -> STOP");
    let Term::InternalChoice(menus) = session.evaluator.term(choice).clone() else { panic!("not a choice") };
    let offers = session.offers(menus[1]).expect("a menu");
    assert_eq!((menus.len(), offers.len()), (2, 3));
    assert_eq!(session.evaluator.event_name(offers[0].event), "two.1.Hum");
    assert_eq!(session.text(offers[0].next), "c!1 -> STOP");
}

#[test]
fn a_state_holds_only_what_it_uses() {
    let mut session = session(
        "P(n) = let Q = a -> R
                    R = c!half -> Q
                    half = n / 2
                    unused = b -> P(n)
                within Q
         S(x) = x == x & a -> STOP",
    );
    assert_eq!(session.process("P(2)"), session.process("P(3)"));
    assert_ne!(session.process("P(1)"), session.process("P(2)"));
    assert_eq!(session.process("S({| c |})"), session.process("S({c.2, c.1, c.0})"));
    assert_eq!(session.process("S(tail(<0..2>))"), session.process("S(<1> ^ <x | x <- <2>>)"));
    let menu = session.process("c?x -> a -> STOP");
    let offers = session.offers(menu).expect("a menu");
    assert_eq!(offers[0].next, offers[2].next);
}

#[test]
fn a_state_may_hold_many_values() {
    let mut session = session("P(s, t, u, v, w, x, y) = a -> P(t, u, v, w, x, y, s)");
    assert_eq!(session.menu("P(1, -2, 3, 4, 5, 6, 7000000000)"), ["a: P(-2, 3, 4, 5, 6, 7000000000, 1)"]);
}

#[test]
fn recursion_through_an_operand_is_put_off() {
    let mut session = session(
        "transparent normal
         external loop
         Twice(P) = P ; P
         Self = Twice(Self)
         Small = normal(Small)
         Count = \\ n @ SKIP ; Count(n + 1)
         All = <SKIP ; head(All)>",
    );
    for (text, expected) in [
        ("Self", "Self ; Self"),
        ("Small", "normal(Small)"),
        ("Count(0)", "SKIP ; Count(1)"),
        ("head(All)", "SKIP ; head(All)"),
        ("loop(SKIP)", "SKIP ; loop(SKIP)"),
    ] {
        let term = session.process(text);
        assert_eq!(session.text(term), expected);
    }
}

#[test]
fn a_pattern_may_define_processes() {
    let mut session = session("Ring(n) = let (P, Q) = (c!n -> Q, b -> P) within P");
    let (first, mut seen) = (session.process("Ring(1)"), Vec::new());
    let mut state = first;
    for _ in 0..2 {
        let offer = session.offers(state).expect("a menu")[0];
        seen.push(session.evaluator.event_name(offer.event));
        state = session.evaluator.unfold(offer.next).expect("a call");
    }
    assert_eq!((seen.join(" ").as_str(), state), ("c.1 b", first));
}

#[test]
fn an_error_waits_for_whatever_reaches_it() {
    let mut session = session("P(n, m) = a -> STOP [] n > 0 & c!m -> STOP\nFeed(s) = any!head(s) -> Feed(tail(s))");
    assert_eq!(session.menu("P(0, 1 / 0)"), ["a: STOP"]);
    assert_eq!(session.menu("a -> WAIT(-1)"), ["a: error(...)"]);
    assert!(session.menu("Feed(<5..>)")[0].starts_with("any.5: Feed(<6, 7, "));
    let term = session.process("STOP ||| (|~| x : {} @ x)");
    assert_eq!(session.text(term), "STOP ||| error(...)");
    let menu = session.process("P(1, 1 / 0)");
    let error = session.offers(menu).expect_err("the argument is used");
    assert_eq!(session.describe(&error), "1 / 0: 1 / 0 divides by zero");
}

#[test]
fn operators_are_simplified_and_nested() {
    assert_values(
        &format!("{CHANNELS}P(n) = SKIP"),
        &[
            ("STOP [] SKIP [] false & DIV", "SKIP"),
            ("(SKIP \\ {}) [[ a <- b | false ]]", "SKIP"),
            ("; n : <0..2> @ P(n)", "P(0) ; P(1) ; P(2)"),
            ("[c.n <-> d.n] n : <1..3> @ P(n)", "P(1) [c.1 <-> d.1] (P(2) [c.2 <-> d.2] P(3))"),
            ("|| n : {0, 1} @ [{c.n}] P(n)", "P(0) [{c.0} || {c.1}] P(1)"),
            ("(||| n : {} @ P(n)) /\\{3} WAIT(0)", "SKIP /\\{3} SKIP"),
        ],
    );
}

#[test]
fn a_section_adds_the_time_that_each_event_takes() {
    let mut session = session(
        "cost(e) = if e == a then 0 else 2
         Timed(cost) {
             P = a -> STOP [] b ->{1} STOP
             Q = tock -> STOP [] b -> STOP
         }",
    );
    assert_eq!(session.menu("P"), ["a: STOP", "b: WAIT(2) ; (WAIT(1) ; STOP)"]);
    let (choice, tock) = (session.process("Q"), session.evaluator.tock());
    let Term::Operator(operator, _) = session.evaluator.term(choice) else {
        panic!("`tock` must not resolve the choice")
    };
    assert_eq!(*operator, Operator::ExternalChoice(None, tock));
}

#[test]
fn a_lower_bound_on_time_answers_only_what_it_settles() {
    let mut session = session("Q(n) = n < 3 & b -> STOP");
    for (then, least, expected) in [
        ("u < 3 & b -> STOP", 3, None),
        ("u < 3 & b -> STOP", 2, Some(Some(3))),
        ("u <= 3 & b -> STOP", 3, Some(Some(4))),
        ("3 > u & b -> STOP", 0, Some(Some(3))),
        ("u == 3 & b -> STOP", 3, Some(Some(4))),
        ("member(u, {1, 5}) & b -> STOP", 4, Some(Some(6))),
        ("Q(u)", 3, None),
        ("let v = u + 1 within u < 3 & c!v -> STOP", 3, None),
        ("WAIT(u)", 9, Some(None)),
        ("any!u -> STOP", 9, Some(None)),
    ] {
        let start = session.process(&format!("a@u -> {then}"));
        let Term::TimedMenu(closure, ..) = session.evaluator.term(start).clone() else { panic!("not timed") };
        let late = session.evaluator.intern(Term::TimedMenu(closure, Elapsed::AtLeast(least), None));
        let next = session.offers(late).expect(then)[0].next;
        let error = match session.evaluator.term(next) {
            Term::Error(id) => Some(session.evaluator.error(*id)),
            Term::Menu(..) => session.offers(next).err(),
            _ => None,
        };
        let needs =
            error.map(|error| if let Error::Imprecise { needs, .. } = error { needs } else { panic!("{error:?}") });
        assert_eq!(needs, expected, "{then} from {least}");
    }
}

#[test]
fn a_renaming_is_completed_on_demand() {
    let mut session = session("");
    let term = session.process("STOP [[ any <- copy, any.1 <- a, two.0.Sing <- c, copy <- c ]]");
    let Term::Operator(Operator::Rename(relation), _) = *session.evaluator.term(term) else { panic!("not a renaming") };
    let [one, copied, a, sung, c, far] =
        ["any.1", "copy.1", "a", "two.0.Sing.1", "c.1", "copy.9"].map(|text| session.event(text));
    let evaluator = &mut session.evaluator;
    assert_eq!(evaluator.images(relation, one).expect("in range")[..], [a, copied]);
    assert_eq!(evaluator.preimages(relation, c).expect("in range")[..], [sung, copied]);
    assert!(evaluator.images(relation, a).expect("not mentioned").is_empty());
    assert!(evaluator.images(relation, far).is_err());
}

#[test]
fn bad_arguments_to_process_functions_are_refused() {
    assert_errors(
        &format!("{CHANNELS}external prioritisepo"),
        &[
            ("STOP [c <-> d, c.1 <-> a] STOP", "STOP [c <-> d, c.1 <-> a] STOP: c.1 is linked more than once"),
            ("WAIT_BETWEEN(2, 1)", "WAIT_BETWEEN(2, 1): WAIT_BETWEEN(2, 1) needs"),
            ("BUFFER(1, {(a, a)})", "BUFFER(1, {(a, a)}): a has more than one use"),
            (
                "prioritisepo(STOP, {a}, {(a, a)}, {})",
                "prioritisepo(STOP, {a}, {(a, a)}, {}): in `prioritisepo`, a is above",
            ),
        ],
    );
}

#[test]
fn a_partial_order_is_closed_transitively() {
    let mut session = session("external prioritisepo");
    let [a, b, tock] = ["a", "b", "tock"].map(|text| session.event(text));
    let term = session.process("prioritisepo(STOP, {a, b, tock}, {(a, b), (b, tock)}, {a})");
    let Term::Operator(Operator::Prioritise(id), _) = *session.evaluator.term(term) else { panic!("no priority") };
    assert_eq!(*session.evaluator.priority(id), Priority::Order([(b, [a].into()), (tock, [a, b].into())].into()));
}

#[test]
fn a_buffer_is_a_queue() {
    let mut session = session("");
    let mut state = session.process("SIGNAL_BUFFER(2, a, b, {(c.n, d.n) | n <- {0, 1}})");
    for (expected, taken) in [("c.0 c.1 b", 1), ("c.0 c.1 d.1", 0), ("a d.1", 1), ("c.0 c.1 d.0", 2), ("c.0 c.1 b", 0)]
    {
        let offers = session.offers(state).expect("a menu");
        let names: Vec<String> = offers.iter().map(|offer| session.evaluator.event_name(offer.event)).collect();
        assert_eq!(names.join(" "), expected);
        state = offers[taken].next;
    }
}

#[test]
fn a_run_of_sequences_has_one_active_operator() {
    let mut session = Session::new("channel a\nA = a -> SKIP");
    let run = session.process("A ; SKIP ; A ; STOP");
    assert_eq!(session.process("A ; (SKIP ; (A ; STOP))"), run);
    assert_eq!(session.text(run), "A ; SKIP ; A ; STOP");
}

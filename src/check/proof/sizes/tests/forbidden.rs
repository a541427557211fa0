//! Each construct that could count the identities is refused, wherever it is planted in an admitted script.

use super::families::RandomFamily;
use super::{outcome, seeds};
use crate::Verdict;

const SIZE: &str = "other than as the top of a set";
const NUMBER: &str = "used as a number";
const RANGE: &str = "range of identities is not constant";
const SET: &str = "can count or list";
const CHANNEL: &str = "carries a collection";
const DRAW: &str = "no event shows which";
const FIELD: &str = "not a field of each result";
const ORDER: &str = "depends on the order";
const CHOICE: &str = "not among prefixes";
const PRIORITY: &str = "priority";
const PLACE: &str = "not the only one";
const PARTIAL: &str = "only some of the identities";
const NO_FAMILY: &str = "no family that grows";
const KEY: &str = "a key of a map";

const HELPERS: &str = "
external prioritise, chase
size(s) = #seq(s)
apply(f, v) = f(v)
same(p, q) = p == q
after(p, q) = p > q
those(test) = {j | j <- Id, test(j)}
any_of(s) = |~| v : s @ e -> STOP
next :: (Int) -> Int
next(v) = v + 1
count :: (Eq t) => ({t}) -> Int
count(s) = card(s)
lone({_}) = true
lone(_) = false
second(_.v) = v
field(c._.v) = v
Top = N - 1
datatype Box = Boxed.Id | Bag.Set({0, 1})
datatype List = Nil | Cons.Id.List
";

/// Conditions, in which `x` is an identity.
const CONDITIONS: &[(&str, &str)] = &[
    ("x == N", SIZE),
    ("Top > 5", SIZE),
    ("member(x, {1..N + 1})", SIZE),
    ("elem(x, <1..N>)", SIZE),
    ("x + 1 == 7", NUMBER),
    ("-x < 0", NUMBER),
    ("next(x) == 7", NUMBER),
    ("apply(\\ v @ v % 2, x) == 0", NUMBER),
    ("second(0.x) * 2 == 14", NUMBER),
    ("(let (v, _) = (x, 0) within v / 2) == 3", NUMBER),
    ("head(<x>) - 1 == 6", NUMBER),
    ("mapLookup((| 0 => x |), 0) + 1 == 7", NUMBER),
    ("field(c.1.x) + 1 == 7", NUMBER),
    ("(let Boxed.v = Boxed.x within v + v) == 14", NUMBER),
    ("(let f(v) = v + 1 within x == f(6))", NUMBER),
    ("x == length(<e, e>)", NUMBER),
    ("x == card({e})", NUMBER),
    ("show(x) == \"7\"", NUMBER),
    ("member(x, Int)", NUMBER),
    ("member(x, {x..7})", RANGE),
    ("member(x, {7..})", RANGE),
    ("member(x, {x..N})", RANGE),
    ("x == 4611686018427387904", "too large"),
    ("card(Id) == 7", SET),
    ("card({| a |}) == 7", SET),
    ("card(Events) == 7", SET),
    ("card(Box) == 7", SET),
    ("card(extensions(a)) == 7", SET),
    ("count(Id) == 7", SET),
    ("apply(card, Id) == 7", SET),
    ("size(Id) == 7", SET),
    ("empty(diff(Id, {x}))", SET),
    ("mapMember((| RUN({| a |}) => 0 |), RUN({a.x}))", KEY),
    ("mapMember(mapUpdate(emptyMap, (0, RUN({| a |})), 0), (0, STOP))", KEY),
    ("mapLookup(mapFromList(<(RUN({| a |}), true)>), STOP)", KEY),
    ("let S = {RUN({a.x}), RUN({| a |})} within true", KEY),
    ("let S = set(<RUN({| a |})>) within true", KEY),
    ("Id == {x}", SET),
    ("Id <= {x}", SET),
    ("same((Id, 0), ({x}, 0))", SET),
    ("member(Id, {{x}})", SET),
    ("member(0, Union(diff({{0}, Id}, {{x}})))", SET),
    ("elem(Id, <{x}>)", SET),
    ("mapMember((| Id => 0 |), {x})", SET),
    ("member({x}, Set(Id))", SET),
    ("lone(Id)", SET),
    ("member(0, {0 | j <- Id, j != x})", FIELD),
    ("member(e, {e | _ <- diff(Id, {x})})", FIELD),
    ("member(x, {j | j <- Id, k <- Id, j != k})", FIELD),
    ("member(x, {j | (j, _) <- {(j, k) | j <- Id, k <- Id}})", FIELD),
    ("member(x, Union({diff(Id, {j}) | j <- Id}))", FIELD),
    ("member(e, {| a.j, e | j <- Id |})", FIELD),
    ("member(x, {j | j <- Id, j > x})", ORDER),
    ("member(x, {j | j <- Id, after((j, 0), (x, 0))})", ORDER),
    ("member(x, those(\\ j @ j < x))", ORDER),
    ("member((x, true), {(j, j < x) | j <- Id})", ORDER),
];

const PROCESSES: &[(&str, &str)] = &[
    ("WAIT(x)", NUMBER),
    ("e ->{x} STOP", NUMBER),
    ("STOP [>{x} STOP", NUMBER),
    ("e@u -> u > 1 & STOP", "reads the time"),
    ("|~| j : Id @ a.j -> STOP", DRAW),
    ("any_of(Id)", DRAW),
    ("a$j -> STOP", DRAW),
    ("c$_?j -> STOP", DRAW),
    ("[+ {e} +] j : Id @ a.j -> STOP", DRAW),
    ("STOP [a.j <-> b.j | j <- Id] STOP", DRAW),
    ("[] j : Id @ j > x & e -> STOP", CHOICE),
    ("[] j : Id @ a.j -> STOP [] e -> STOP", CHOICE),
    ("[] j : Id @ a.j -> SKIP ; STOP", CHOICE),
    ("[] j : Id @ j > x & RUN({a.j})", CHOICE),
    ("[] v : {| a |} @ e -> v -> STOP", CHOICE),
    ("STOP [[ a.j <- e | j <- Id ]]", FIELD),
    ("STOP [[ a.j <- b.j | j <- Id, j < x ]]", ORDER),
    ("||| j : Id, j > x @ STOP", "one identity for each process"),
    ("||| v : {| a |} @ STOP", "one identity for each process"),
    ("prioritise(STOP, <{| a |}, {e}>)", PRIORITY),
    ("chase(STOP)", PRIORITY),
    ("BUFFER(1, {(a.j, b.j) | j <- Id})", SET),
];

/// These show only in a state that is reached.
const STARTED: &[(&str, &str)] = &[
    ("||| j : Id @ STOP", PLACE),
    ("SKIP ; (||| j : diff(Id, {0}) @ e -> STOP)", PLACE),
    ("URGENT({| a |}, STOP)", "`URGENT`"),
];

const CHANNELS: [&str; 4] = ["Set(Id)", "Seq(Id)", "List", "{(j, {j}) | j <- Id}"];

/// The script with `process` as an alternative to the first state of the members, or of the server.
fn planted(family: &RandomFamily, process: &str, in_member: bool, declarations: &str) -> String {
    let head = if in_member { "M0(i, x) =" } else { "S0(x, y) =" };
    let parameters = &head[2..head.len() - 2];
    // Whatever else the script does, this makes `x` an identity.
    let alternative =
        format!("{head} (member(x, Id) & STOP) [] (({process}) |~| FIRST{parameters})\nFIRST{parameters} =");
    let definitions = family.definitions.replace(head, &alternative) + HELPERS + declarations;
    RandomFamily { definitions, claim: family.claim.replace("[T=", "[TW=") }.script()
}

#[track_caller]
fn assert_refused(script: &str, reason: &str) {
    let outcome = outcome(script);
    let is_refused = outcome.errors.iter().any(|error| error.message.contains(reason) && error.span().is_some());
    assert!(outcome.verdict == Verdict::Error && is_refused, "expected `{reason}`:\n{script}\n{:?}", outcome.errors);
}

#[test]
fn each_forbidden_construct_is_refused() {
    let conditions =
        CONDITIONS.iter().map(|&(condition, reason)| (format!("({condition}) & STOP"), String::new(), reason));
    let processes = PROCESSES.iter().map(|&(process, reason)| (process.to_owned(), String::new(), reason));
    let channels = CHANNELS.map(|field| ("wide?_ -> STOP".to_owned(), format!("channel wide : {field}\n"), CHANNEL));
    let constructs: Vec<_> = conditions.chain(processes).chain(channels).collect();
    for seed in seeds(2 * constructs.len() as u64) {
        let (process, declarations, reason) = &constructs[seed as usize % constructs.len()];
        let in_member = (seed as usize / constructs.len()).is_multiple_of(2);
        assert_refused(&planted(&RandomFamily::new(seed), process, in_member, declarations), reason);
    }
}

#[test]
fn so_is_one_that_only_the_terms_show() {
    for (seed, &(process, reason)) in
        (0..).zip(STARTED).flat_map(|(index, case)| [(2 * index, case), (2 * index + 1, case)])
    {
        let mut family = RandomFamily::new(seed);
        family.claim = format!("RUN({{| a, b, c, e, enter, leave, bad |}}) {}", &family.claim["SPEC".len()..]);
        assert_refused(&planted(&family, process, seed % 2 == 0, ""), reason);
    }
}

#[test]
fn so_is_an_assertion_of_another_form() {
    let header =
        "N = 3\nK = 1\nId = {1..N}\nchannel a, b : Id\nchannel tock\nF = ||| i : Id @ a.i -> STOP\nALL = RUN(Events)\n";
    for (claim, reason) in [
        ("ALL [F= F", "only of `[T=` or `[TW=`"),
        ("F :[deadlock free]", "only of `[T=` or `[TW=`"),
        ("ALL [T= WAIT(1) ||| F", "cannot compare times"),
        ("WAIT(1) ; ALL [TW= F", "untimed specification"),
        ("ALL [TW= tock -> STOP ||| F", "cannot read `tock`"),
        ("ALL [T= F :[tau priority over]: {tock}", "no priority"),
        ("F [T= F", PLACE),
        ("ALL [T= F ||| F", PLACE),
        ("ALL [T= F ; STOP", PLACE),
        ("ALL [T= b?_ -> F", NO_FAMILY),
        ("ALL [T= ||| i : inter(Id, {1..4}) @ a.i -> STOP", NO_FAMILY),
        ("ALL [T= ||| i : Id @ a.i -> ||| j : diff(Id, {i}) @ b.j -> STOP", PARTIAL),
        ("ALL [T= ||| i : Id @ a?j -> ||| k : {i, j} @ b.k -> STOP", PARTIAL),
        ("ALL [T= F [[ a <- b ]]", PLACE),
        ("(b?_ -> ALL) \\ {| b |} [T= F", "hides an event"),
    ] {
        assert_refused(&format!("{header}assert {claim} :[for any]: N"), reason);
    }
    assert_refused(&format!("{header}assert ALL [T= F :[for any]: N, K"), "only that number");
}

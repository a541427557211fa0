use super::*;

const DATA: &str = "
datatype Colour = Red | Grey.{0..2} | Mix.Bool.Bool
datatype Tree = Tip | Fork.Tree.Int.Tree
channel paint : {1, 2}.Colour
channel wide : Int
channel go
nametype Cell = {0, 1}.{5, 6}
channel at : Cell.Bool
subtype Dull = Grey.{0, 1} | Red
";

#[test]
fn division_rounds_down_and_overflow_is_an_error() {
    let cases = [("(-7) / 2", "-4"), ("(-7) % 2", "1"), ("7 % (-2)", "-1"), ("7 / (-2)", "-4"), ("(-8) / (-2)", "4")];
    assert_values("", &cases);
    assert_values("least = -9223372036854775807 - 1", &[("least % (-1)", "0")]);
    assert_errors(
        "least = -9223372036854775807 - 1",
        &[
            ("1 + 5 % 0", "5 % 0: 5 % 0 divides by zero"),
            ("least / (-1)", "least / (-1): -9223372036854775808 / -1 overflows"),
            ("-least", "-least: 0 - -9223372036854775808 overflows"),
            ("4294967296 * 4294967296", "4294967296 * 4294967296: 4294967296 * 4294967296 overflows"),
        ],
    );
}

#[test]
fn what_is_not_needed_is_not_evaluated() {
    let script = "
        first(a, _) = a
        choose(c, a, b) = if c then a else b
        factorial(n) = choose(n == 0, 1, n * factorial(n - 1))
        from(n) = <n> ^ from(n + 1)
        take(0, _) = <>
        take(n, <x> ^ s) = <x> ^ take(n - 1, s)
        sums(<x> ^ s, <y> ^ t) = <x + y> ^ sums(s, t)
        (low, high) = (1, low + 1)
        fibonacci(a) = let all = <a, 1> ^ sums(all, tail(all)) within all
        sieve(<p> ^ s) = <p> ^ sieve(<n | n <- s, n % p != 0>)";
    assert_values(
        script,
        &[
            ("first(1, 1 / 0)", "1"),
            ("factorial(5)", "120"),
            ("false and 1 / 0 == 0", "false"),
            ("#<1 / 0, 2>", "2"),
            ("high", "2"),
            ("take(3, from(4))", "<4, 5, 6>"),
            ("from(0) == <>", "false"),
            ("<0, 1> < from(0)", "true"),
            ("elem(900, <0..>)", "true"),
            ("take(5, sieve(<2..>))", "<2, 3, 5, 7, 11>"),
            ("take(3, concat(<<n, n> | n <- <7..>>))", "<7, 7, 8>"),
            ("elem(2880067194370816120, fibonacci(0))", "true"),
            ("mapLookup((| 1 => 1 / 0, 2 => 3 |), 2)", "3"),
        ],
    );
}

#[test]
fn local_definitions_see_the_right_variables() {
    let script = "
        parity(n, yes, no) = let
            even(k) = if k == 0 then positive else odd(k - 1)
            odd(k) = if k == 0 then negative else even(k - 1)
            (positive, negative) = (yes, no + unit)
            unit = n / n
          within even(n)
        adder(a)(b) = \\ c @ let d = a * 100 within let e(f) = d + b * 10 + f within e(c)";
    assert_values(
        script,
        &[
            ("(parity(4, 1, 5), parity(3, 1, 5))", "(1, 6)"),
            ("adder(1)(2)(3)", "123"),
            ("<g(2)(3) | g <- <adder(4), adder(5)>>", "<423, 523>"),
            ("adder(1)", "adder(1)"),
            (
                "<(x, y) | x <- <1..3>, x != 2, (y, true) <- <(x, true), (0, false), (9, true)>>",
                "<(1, 1), (1, 9), (3, 3), (3, 9)>",
            ),
        ],
    );
}

#[test]
fn a_variable_that_holds_the_tail_of_a_sequence_has_only_that() {
    let script = "look(s) = if null(s) then (0, false, 0) else (length(s), elem(1, s), head(s))
        rest(<_> ^ s) = look(s)
        first(<_> ^ s) = head(s)";
    let cases =
        [("rest(<1>)", "(0, false, 0)"), ("rest(<1, 2, 3>)", "(2, false, 2)"), ("rest(<0, 2, 1>)", "(2, true, 2)")];
    assert_values(script, &cases);
    assert_errors(script, &[("first(<1>)", "head(s): the empty sequence has no `head`")]);
}

#[test]
fn patterns_take_values_apart() {
    let script = format!(
        "{DATA}
        ends(<a> ^ middle ^ <b>) = (a, middle, b)
        only({{x}}) = x
        only(_) = 0
        both(s @@ <x> ^ _) = (s, x)
        shade(paint.n.Grey.g) = n + g
        shade(paint._.other) = if other == Red then 10 else 20
        rest(Fork.left.more) = more
        sum(Tip) = 0
        sum(Fork.l.n.r) = sum(l) + n + sum(r)"
    );
    assert_values(
        &script,
        &[
            ("ends(<1..4>)", "(1, <2, 3>, 4)"),
            ("(only({7}), only({}), only({1, 2}), only(Int))", "(7, 0, 0, 0)"),
            ("both(\"ab\")", "(\"ab\", 'a')"),
            ("<shade(e) | e <- <paint.2.Grey.1, paint.1.Red, paint.1.Mix.true.true>>", "<3, 10, 20>"),
            ("rest(Fork.Tip.3.Fork.Tip.4.Tip)", "3.Fork.Tip.4.Tip"),
            ("sum(Fork.Fork.Tip.1.Tip.2.(Fork.Tip.4.Tip))", "7"),
        ],
    );
    assert_errors(&script, &[("ends(<1>)", "ends(<1>): no clause of `ends` matches ends(<1>)")]);
}

#[test]
fn a_long_table_of_clauses_keeps_its_order() {
    let rows: String = (0..20).map(|n| format!("f({}, {}) = {n}\n", n % 10, n >= 10)).collect();
    let script = format!("{rows}f(n, true) = 100\nf(50, _) = 200");
    let cases = "<f(3, false), f(3, true), f(50, true), f(50, false), f(5000000000, true)>";
    assert_values(&script, &[(cases, "<3, 13, 100, 200, 100>")]);
}

#[test]
fn grouping_does_not_matter_to_dots() {
    assert_values(
        DATA,
        &[
            ("((paint.1.Grey).2) == (paint.(1.Grey.2))", "true"),
            ("(((1.Mix).true).false) == (1.(Mix.(true.false)))", "true"),
            ("extensions(paint.1.Mix.true)", "{false, true}"),
            ("extensions(at.0)", "{5.false, 5.true, 6.false, 6.true}"),
            ("{| paint.2.Grey, go |}", "{paint.2.Grey.0, paint.2.Grey.1, paint.2.Grey.2, go}"),
            ("Dull", "{Red, Grey.0, Grey.1}"),
            ("(card(Colour), card({| at |}), member(1.6, Cell))", "(8, 8, true)"),
            ("member(Fork.Tip.5.Tip, Tree)", "true"),
            ("diff(Events, {| wide, paint, at |})", "{go}"),
            ("diff({| wide |}, {wide.3})", "diff({|wide|}, {|wide.3|})"),
        ],
    );
}

#[test]
fn a_value_must_lie_in_its_field() {
    assert_errors(
        &format!("{DATA}\nchannel odd : {{0.0, 1.1}}\ndatatype Knot = Tie.{{Tie.Loose}} | Loose"),
        &[
            ("paint.3", "paint.3: paint.3 does not exist: 3 is not in {1, 2}, field 1 of `paint`"),
            ("paint.1.Grey.7", "paint.1.Grey.7: Grey.7 does not exist: 7 is not in {0, 1, 2}, the field of `Grey`"),
            ("odd.0", "{0.0, 1.1}: {0.0, 1.1} cannot be a field"),
            ("Tie.Loose", "Tie: the fields of `Tie` depend on themselves"),
        ],
    );
}

#[test]
fn order_does_not_depend_on_what_was_made_first() {
    assert_values(
        DATA,
        &[
            (
                "seq({Mix.true.false, Grey.2, Mix.false.true, Red, Grey.0})",
                "<Red, Grey.0, Grey.2, Mix.false.true, Mix.true.false>",
            ),
            ("{{Grey.2}, {Grey.0, Grey.2}, {}}", "{{}, {Grey.0, Grey.2}, {Grey.2}}"),
            ("{{1, 3}, {1, 2}, {1}, {100}, { -1}}", "{{ -1}, {1}, {1, 2}, {1, 3}, {100}}"),
            ("(| Grey.2 => 1, Grey.0 => 2 |)", "(| Grey.0 => 2, Grey.2 => 1 |)"),
        ],
    );
}

#[test]
fn comparisons_are_partial_orders() {
    assert_values(
        "",
        &[
            ("({1} < {1, 2}, {1} < {2}, {1} >= {2}, {1} < {1}, {5} <= {0..})", "(true, false, false, false, true)"),
            ("(<1> < <1, 2>, <1> < <2>, <1> >= <2>)", "(true, false, false)"),
            ("((1, {2}) < (1, {2, 3}), (2, 0) <= (1, 5))", "(true, false)"),
            ("((| 1 => 2 |) < (| 1 => 2, 3 => 4 |), (| 1 => 2 |) <= (| 3 => 4 |))", "(true, false)"),
        ],
    );
}

#[test]
fn maps_and_relations() {
    assert_values(
        "external mtransclose, relational_image, relational_inverse_image\nR = {(1, 2), (1, 3), (2, 3), (7, 8)}",
        &[
            ("mapFromList(<(2, 0), (1, 5), (2, 6)>)", "(| 1 => 5, 2 => 6 |)"),
            ("mapToList(mapDelete(mapUpdate((| 1 => 5, 4 => 0 |), 3, 7), 4))", "<(1, 5), (3, 7)>"),
            ("Map({0}, Bool)", "{(| |), (| 0 => false |), (| 0 => true |)}"),
            ("<relational_image(R)(x) | x <- <0..2>>", "<{}, {2, 3}, {3}>"),
            ("relational_inverse_image(R)(3)", "{1, 2}"),
            ("mtransclose(R, {2, 3, 7, 8, 9})", "{(2, 3), (7, 8)}"),
        ],
    );
}

#[test]
fn an_error_names_its_callers() {
    let mut session = Session::new("inner(n) = error(\"no \" ^ show({n}))\nouter(n) = inner(n + 1) + 1");
    let Err(Error::Script(diagnostic)) = session.show("outer(1)") else { panic!("no error") };
    assert_eq!(diagnostic.message, "no {2}");
    assert_eq!(diagnostic.notes, ["in inner(2), from outer(1)"]);
}

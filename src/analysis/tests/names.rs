//! Hover, definitions and completion.

use super::*;
use crate::check::Options;

fn hover(marked: &str) -> String {
    let (text, byte) = unmarked(marked);
    let show = |NameFacts { name, type_text, value, .. }| {
        let value = value.map(|value| value.map_or_else(|why| format!(" ({why})"), |value| format!(" = {value}")));
        format!("{name}: {}{}", type_text.unwrap_or_default(), value.unwrap_or_default())
    };
    analysed(&text).describe(Path::new(ROOT), byte, &Options::default()).into_iter().map(show).join("; ")
}

fn offered(marked: &str) -> Vec<String> {
    let (text, byte) = unmarked(marked);
    let all = complete(&analysed(&text), &files(&[(ROOT, &text)]), Path::new(ROOT), byte);
    let own = all.into_iter().filter(|each| !matches!(each.kind, SuggestionKind::Builtin | SuggestionKind::Keyword));
    own.map(|each| each.name).collect()
}

#[test]
fn a_name_has_its_type_and_a_constant_its_value() {
    for (text, expected) in [
        ("N = 2 * 3\nM = N¦ + 1", "N: Int = 6"),
        ("¦id(x) = x", "id: (a) -> a"),
        ("channel c : {0..1}.Bool\nP = c?x?¦y -> P", "y: Bool"),
        ("channel c : {0..1}.Bool\nP = ¦c?x?y -> P", "c: Int => Bool => Event"),
        ("channel a\n¦P = a -> P", "P: Proc"),
        ("datatype ¦T = A | B.Bool", "T: {T} = {A, B.false, B.true}"),
        ("(x, ¦y) = (1, <2>)", "y: <Int> = <2>"),
        ("N = ¦card({})", "card: Eq a => ({a}) -> Int"),
        ("f(x) = let ¦y = x + 1 within y", "y: Int"),
        (
            "module M(n)\n ¦k = n + 1\nexports\nendmodule\ninstance A = M(1)\ninstance B = M(2)",
            "A::k: Int = 2; B::k: Int = 3",
        ),
        ("module M(n)\n ¦k = n + 1\nexports\nendmodule", "M::k: Int"),
        ("¦N = 1\nP = (", "N: Int"),
        ("N = 1\nP = (¦N +", "N: Int"),
        ("N = 1 -- ¦N", ""),
    ] {
        assert_eq!(hover(text), expected, "{text}");
    }
}

#[test]
fn a_value_that_cannot_be_had_says_why() {
    assert!(hover("¦N = 1 / 0").contains("zero"));
    for endless in ["f(0)\nf(n) = f(n + 1)", "<x | x <- <0..>, x < 0>", "card({x * x | x <- {0..10000000}})"] {
        assert!(hover(&format!("¦N = {endless}")).ends_with("(its value is too much work to show here)"), "{endless}");
    }
    for large in ["<0..>", "<0..5000>", "Set({0..40})", "{0..1000000000000}", "Seq({0})"] {
        assert!(hover(&format!("¦N = {large}")).len() < 1100, "{large}");
    }
}

#[test]
fn an_evaluation_can_be_interrupted() {
    let analysis = analysed("N = card({x * x | x <- {1..20000}})");
    let value = |options: Options| analysis.describe(Path::new(ROOT), 0, &options).remove(0).value.unwrap().ok();
    assert_eq!(value(Options::default()).as_deref(), Some("20000"));
    assert_eq!(value(Options { interrupt: Arc::new(true.into()), ..Options::default() }), None);
}

#[test]
fn a_use_leads_to_the_nearest_declaration() {
    for (text, line) in [
        ("x = 1\nf(x) =\n ¦x", 2),
        ("x = 1\nN = let\n x = 2 within ¦x", 3),
        ("f(0) = 0\n¦f(n) = 1", 1),
        ("¦f :: Int\nf = 1", 2),
        ("module M(n)\nexports\n k = n\nendmodule\ninstance I = M(1)\nN = I::¦k", 3),
        ("module M(n)\nexports\n k = n\nendmodule\ninstance I = M(1)\nN = ¦I::k", 5),
        ("P = (\nQ = ¦P", 1),
    ] {
        let (text, byte) = unmarked(text);
        let analysis = analysed(&text);
        let lines = analysis.declarations(Path::new(ROOT), byte).into_iter().map(|at| analysis.sources.start(at).line);
        assert_eq!(lines.collect_vec(), [line], "{text}");
    }
}

#[test]
fn completion_offers_what_is_in_scope() {
    let module = "module M\n hidden = 1\nexports\n shown = 2\nendmodule\n";
    for (text, expected) in [
        ("channel c : Bool\nP(n) = c?v -> ¦\nQ(other) = STOP", "P Q c n v"),
        ("channel c : Bool\nP(n) = (c?v -> ¦\nQ(other) = STOP", "P Q c n v"),
        ("N = let k = 1 within or¦", "N k"),
        ("N = {¦ | i <- {1}}", "N i"),
        ("N = 1\ncha¦", "N"),
        ("datatype T = A\nf(¦) = 1", "A T f"),
        (&format!("{module}N = M::¦"), "shown"),
        (&format!("{module}N = (M::sh¦"), "shown"),
        (&module.replace('2', "¦"), "M hidden shown"),
        ("N = 1 -- ¦", ""),
        ("N = \"¦\"", ""),
    ] {
        assert_eq!(offered(text).join(" "), expected, "{text}");
    }
}

#[test]
fn no_keyword_is_a_name() {
    assert!(!crate::syntax::KEYWORDS.into_iter().any(crate::syntax::is_plain_name));
}

//! One fault gives one message, and all around it is still checked.

use super::*;
use crate::syntax::{OutlineEntry, outline};

/// Each has one fault. What follows it uses the names that it was to declare.
const HALF_WRITTEN: &[&str] = &[
    "P = a ->\nQ = a -> P",
    "P = (a -> STOP\nQ = a -> P",
    "P = c?x\nQ = a -> P",
    "P = a -> STOP)\nQ = P",
    "P = if true then STOP\nQ = P",
    "P = a → STOP\nQ = P",
    "P = let x = 1\nQ = P\nR = Q",
    "P = let\n  x = \n  y = x + 1\n within c!y -> P\nQ = P",
    "P = let x =\nQ = P\nR = let y = Q within y",
    "(x, y\nN = x + y",
    "P = let within STOP\nQ = P",
    "P(x, = STOP\nQ = P(1, 2)",
    "Pro\nQ = a -> STOP",
    "f(0) = 1\nf(1) = +\nf(n) = n\nN = f(2) + 1",
    "f(0) = 1\nf(1, 2) = 3\nN = f(2) + 1",
    "f :: (Int) -> Int\nf(x) = x +\nN = f(1)",
    "f :: (Int) ->\nf(x) = x\nN = f(1)",
    "(x, y) = (1,\nN = x + y",
    "channel d, e : {0..\nP = d.1.2 -> e?x -> d -> STOP\nS = {| d, e |}\nf(d.x) = x",
    "channel d : Missing\nP = d.1 -> d?x -> STOP",
    "channel d : Missing\nP = d.1.2 -> d?x!x -> STOP",
    "channel d : union(Missing, {})\nP = d.1 -> STOP",
    "datatype T = A | B.{0..1} |\nchannel d : T\nf(A, A) = 0\nf(B.x, _) = x\nP = d.B.1 -> d.A -> STOP\ng :: (T) -> Bool\ng(t) = t == A",
    "nametype T = {0..\nchannel d : T\ng :: (T) -> Int\ng(t) = t + 1\nP = d.1 -> STOP",
    "P = missing(1) [] a -> P\nQ = P ||| P",
    "N = missing\nP = c!N -> N\nS = union(N, {1})",
    "N = 1 + true\nP = c!N -> STOP",
    "module M\n  x = (\nexports\n  y = x\nendmodule\nN = M::y + 1",
    "module M\nexports\n  y = 1 +\nendmodule\nN = M::y + 1",
    "module M\nexports\n  y = 1\nN = M::y + 1\nassert STOP [T= STOP",
    "module M\n  y = 1\nendmodule\nN = M::y + 1",
    "module M(x\nexports\n  y = x\nendmodule\ninstance I = M(1)\nN = I::y + 1\nf :: (I::T) -> Int\nf(I::A.x) = x",
    "module M(x)\nexports\n  y = x\nendmodule\ninstance I = M(1, 2)\nN = I::y + 1",
    "module M\nexports\n  y = let z = 1\n  w = 2\nendmodule\nN = M::y + M::w",
    "instance I = Missing(1)\nN = I::y + 1",
    "Timed(\\_ @ 0) {\n  P = a ->\n}\nQ = P",
    "Timed(\\_ @ 0) {\n  P = c?x:{0, 1 -> P\n  R = P\n}\nQ = P [] R",
    "Timed(\\_ @ 0) {\n  P = a -> P\n  R = P\nQ = P [] R",
    "transparent normal,\nP = normal(STOP)",
    "N = \nassert STOP :[deadlock free] :[for any]: N",
    "assert STOP [T=\nP = STOP",
    "assert STOP :[deadlock fre]\nP = STOP",
    "assert STOP |= LTL: \"G (\"\nP = STOP",
    "assert STOP |= LTL: \"G [let x = _ within a]\"\nP = STOP",
    "endmodule\nP = STOP",
    "P(n) =\n    x = n\n    y = {x}\n  within c!x -> STOP\nQ = P(1)",
    "P = x = 1\n  y = 2\nwithin c!x -> STOP\nQ = P",
    "Timed(\\_ @ 0) {\n  P =\n    x = {1}\n    y = 2\n  within c!y -> STOP\n}\nQ = P",
];

#[test]
fn a_fault_is_reported_once_and_hides_no_other() {
    for case in HALF_WRITTEN {
        let text = format!("channel a, tock\nchannel c : {{0..3}}\n{case}\n");
        let analysis = analysed(&text);
        assert!(analysis.script.is_none() && Script::from_text(&text).is_err(), "{case}");
        assert_eq!(faults(&analysis).len(), 1, "{case}\n{:?}", faults(&analysis));

        let found = faults(&analysed(&format!("{text}One = nowhere\nTwo = 1 + STOP\n")));
        let line = text.lines().count();
        let has = |line: usize, words: &str| found.iter().any(|fault| fault.starts_with(&format!("{line}: {words}")));
        assert!(found.len() == 3 && has(line + 1, "`nowhere` is not") && has(line + 2, ""), "{case}\n{found:?}");
    }
}

#[test]
fn an_unfinished_declaration_is_reported_where_it_stops() {
    let unfinished = "expected an expression, but found the end of the line";
    for (text, line, words) in [
        ("P = STOP []\n\n-- Q\nQ(x) = STOP", 1, unfinished),
        ("P = STOP []\nf :: Int\nf = 1", 1, unfinished),
        ("P = STOP []\n\nassert P [T= P", 1, unfinished),
        ("N = let\n  x = 1 +\n  y = 2\n within y", 2, unfinished),
        ("P = (STOP\nQ = P", 1, "but found the end of the line"),
        ("B = true and\n  B = true", 2, "but found `=`"),
    ] {
        let first = faults(&analysed(text)).remove(0);
        assert!(first.starts_with(&format!("{line}: ")) && first.ends_with(words), "{text}\n{first}");
    }
}

#[test]
fn a_block_that_ends_in_another_file_takes_no_blame_for_what_follows() {
    let main = "module M\nexports\n  x = 1\ninclude \"end.csp\"\nN = _\nK = M::x + true";
    let found = faults(&ScriptAnalysis::new(Path::new(ROOT), &files(&[(ROOT, main), ("end.csp", "endmodule")])));
    assert!(matches!(&found[..], [one, two] if one.starts_with("5: `_`") && two.starts_with("6: ")), "{found:?}");
}

#[test]
fn text_that_might_declare_anything_silences_the_later_phases() {
    for text in ["include \"gone.csp\"\nP = a -> Q", "P = a -> Q\n{- channel a\nQ = P"] {
        assert_eq!(faults(&analysed(text)).len(), 1, "{text}");
    }
}

#[test]
fn more_faults_than_are_shown_leave_none_for_the_resolver() {
    for line in ["P# = c?x\n", "P# = (\n"] {
        let text: String = (0..100).map(|number| line.replace('#', &number.to_string())).collect();
        assert_eq!(faults(&analysed(&text)).len(), crate::diagnostic::ERROR_LIMIT);
    }
}

#[test]
fn a_script_that_is_nested_too_deeply_has_just_that_error() {
    let found = faults(&analysed(&format!("N = {}1", "- ".repeat(30_000))));
    assert!(matches!(&found[..], [only] if only.contains("nested more than")), "{found:?}");
}

#[test]
fn the_outline_has_what_is_around_a_fault() {
    fn show(entries: &[OutlineEntry]) -> String {
        let one = |entry: &OutlineEntry| match &entry.children[..] {
            [] => entry.title.clone(),
            children => format!("{}[{}]", entry.title, show(children)),
        };
        entries.iter().map(one).join(" ")
    }
    let text = "include \"other.csp\"\nchannel a, b\ndatatype T = A | B.T\nf(0) = let x = 1 within x\nf(n) = n\nP = a ->\n\
        module M\n  (u, v) = (1, 2)\nexports\n  Timed { Q = STOP }\nendmodule\nassert P\n  [T= P";
    assert_eq!(show(&outline(text).1), "a b T[A B] f[x] P M[u v Timed[Q]] assert P [T= P");
}

use super::*;

#[test]
fn a_rename_reaches_every_use_and_nothing_else() {
    // From each `§` in turn, all of them must change. The `old`s are other names, or no names.
    for case in [
        "§ :: (Int) -> Int\n§(0) = 1\n§(n) = §(n - 1) -- old\ng(old) = old\nprint §(2)\nS = \"old\"",
        "old = 1\nf(§) = § + (let old = 2 within old)",
        "(§, b) = (1, 2)\nN = §",
        "channel §, e : {0..1}\nf(§.x) = x\nP = §?x -> P [[§ <- e]] \\ {| § |}",
        "channel §\nassert STOP |= LTL: \"WF(§) => G ([§] => F [ § ] & X [{§}])\"",
        "datatype T = § | B\nsubtype S = §\nf(§) = §\nassert STOP :[deadlock free] :[symmetry reduce]: diff(T, {| § |})",
        "datatype § = A\nf :: (§) -> {§}\nf(_) = §\nassert STOP :[deadlock free] :[symmetry reduce]: §",
        "f :: Eq § => (§) -> §\nf(x) = x\ng :: (old) -> old\ng(x) = x",
        "module M(n)\nexports\n § = n\n k = §\nendmodule\ninstance A = M(1)\ninstance B = M(2)\nold = A::§ + B::§",
        "module M(§)\nexports\n k = §\nendmodule",
        "module §(n)\nexports\n k = n\nendmodule\ninstance A = §(1)",
        "module M\nexports\n module §\n exports\n  datatype T = A\n endmodule\nendmodule\nf :: (M::§::T) -> Int\nf(M::§::A) = 1",
        "§ = 3\nassert STOP :[deadlock free] :[for any]: § :[assuming]: § > 0",
        "channel a, tock\nTimed(\\_ @ 0) { P = a@§ -> WAIT(§) }",
        "§ = 1\nP = (\nN = §",
    ] {
        let text = case.replace('§', "old");
        for (count, (at, _)) in case.match_indices('§').enumerate() {
            let byte = at + count * ("old".len() - '§'.len_utf8());
            assert_eq!(renamed(&text, byte, "fresh'"), Ok(case.replace('§', "fresh'")), "{case}");
        }
    }
}

#[test]
fn a_rename_that_could_change_the_meaning_is_refused() {
    for (text, new, reason) in [
        ("¦x = 1", "let", "is a keyword"),
        ("¦x = 1", "print", "is a keyword"),
        ("¦x = 1", "", "is not a name"),
        ("¦x = 1", "1x", "is not a name"),
        ("¦x = 1", "a b", "is not a name"),
        ("¦x = 1", "y--", "is not a name"),
        ("¦x = 1", "M::y", "is not a name"),
        ("¦x = 1", "é", "is not a name"),
        ("¦x = 1\ny = 2", "y", "defined twice"),
        ("f(¦x, y) = 1", "y", "bound twice"),
        ("¦x = 1\nf(y) = x + y", "y", "would change what `x` means at main.csp:2:8"),
        ("y = 1\nf(¦x) = x + y", "y", "would change what `y` means at main.csp:2:12"),
        ("datatype T = A | B\nf(¦x) = 1", "A", "would change"),
        ("datatype T = ¦A | B\nf(x) = 1", "x", "would change"),
        ("f(¦x) = 1", "True", "would change"),
        ("f(0) = 1\n¦g(n) = 2", "f", "would change"),
        ("¦size(s) = 0\nN = card({})", "card", "would change"),
        ("nametype ¦T = {0}\nf :: (a) -> a\nf(x) = x", "a", "would change"),
        ("nametype ¦T = {0}\nf :: (Int) -> Int\nf(x) = x", "Int", "would change"),
        ("y = 1\nmodule M\n ¦x = 2\nexports\n z = y\nendmodule", "y", "would change"),
        ("N = ¦card({})", "size", "is built in"),
        ("transparent ¦normal", "other", "is built in"),
        ("channel ¦tock", "tick", "channel of time"),
        ("channel ¦tick", "tock", "channel of time"),
        ("¦x = 1\nP = (x +", "y", "could not be read"),
        ("¦x = 1\nprint x + missing", "y", "could not be read"),
        ("channel ¦a\nassert STOP |= CTL: \"EF [a]\"", "b", "could not be read"),
        ("¦x = 1\ninclude \"gone.csp\"", "y", "correct its errors first"),
        ("x = ¦1", "y", "no known name"),
    ] {
        let (text, byte) = unmarked(text);
        let outcome = renamed(&text, byte, new);
        assert!(outcome.as_ref().is_err_and(|why| why.contains(reason)), "{text} to {new}: {outcome:?}");
    }
}

#[test]
fn a_name_may_hide_another_that_is_not_used_there() {
    assert_eq!(renamed("y = 1\nf(x) = x", 8, "y").unwrap(), "y = 1\nf(y) = y");
}

#[test]
fn a_rename_is_refused_if_a_faulty_declaration_includes_a_file() {
    let main = "x = 1\nmodule M(1 + 1)\nexports\ninclude \"part.csp\"\nendmodule";
    let loader = files(&[(ROOT, main), ("part.csp", "y = x")]);
    let analysis = Arc::new(ScriptAnalysis::new(Path::new(ROOT), &loader));
    assert!(analysis.has_gaps);
    assert!(rename(&analysis, (Path::new(ROOT), 0), "z", &loader, |_| vec![analysis.clone()]).is_err());
}

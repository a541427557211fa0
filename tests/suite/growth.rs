//! Recursion that nests an operator for ever: `lint` warns where it is certain, and a limit names it.

use std::time::Duration;

use tcsp::{Options, Script};

use crate::program::Folder;

const HEAD: &str = "channel a, b\nchannel c : Int\nchannel d : {0..2}\n";

fn lint(text: &str) -> String {
    Folder::with(&[("s.csp", &format!("{HEAD}{text}"))]).run("lint s.csp").exits(0).err
}

const GROWING: [(&str, &str); 12] = [
    ("P = (a -> P) /\\{50} b -> STOP", "`P` recurses through the left of the timed interrupt"),
    ("P = (a -> Q) /\\ b -> STOP\nQ = d?x -> P", "`P` recurses, by way of `Q`, through the left of the interrupt"),
    ("P = (WAIT(1) ; P) /\\ b -> STOP", "`P` recurses through the left of the interrupt"),
    ("P = a -> P ; b -> SKIP [] b -> SKIP", "`P` recurses through the left of `;`"),
    ("P = (a -> P) [| {b} |> STOP", "`P` recurses through the left of the exception"),
    ("P = a -> (P ||| P)", "`P` recurses through the interleaving"),
    ("P = a -> (P [| {| d |} |] STOP)", "`P` recurses through a parallel"),
    ("P = a -> (STOP [{b} || {a}] P)", "`P` recurses through a parallel"),
    ("P = (a -> P) [[a <- b]]", "`P` recurses through the renaming"),
    ("P = let L(x) = d.x -> (L(x) ||| b -> STOP) within L(0)", "`L` recurses through the interleaving"),
    ("P = (a -> SKIP ; P) \\ {b} ; SKIP", "`P` recurses through the left of `;`"),
    ("P = Q [] b -> P\nQ = (a -> Q) ; SKIP\nR = (b -> R) ; SKIP", "`Q` recurses through the left of `;`"),
];

#[test]
fn lint_warns_of_certain_growth() {
    for (text, words) in GROWING {
        assert!(lint(text).contains(words), "{text}: {}", lint(text));
    }
}

#[test]
fn lint_is_silent_where_the_recursion_may_be_bounded() {
    let bounded = [
        "P = (a -> P) \\ {b}",
        "P = (a ->{1} P) ||| TIMESTOP",
        "P = DIV ||| (WAIT(1) ; P)",
        "P = URGENT({b}, RUN({b})) ||| (a ->{1} P)",
        "P = SKIP [] (WAIT(1) ; (P ||| STOP))",
        "P = (DIV [] WAIT(1)) ; (P ||| STOP)",
        "P = (a -> SKIP) ; P",
        "P = (a -> STOP) /\\ b -> P",
        "P = (a -> P) [>{5} b -> P",
        "P = (a ->{1} P) /\\{5} STOP",
        "P = (WAIT(2) ; P) /\\ WAIT(5)",
        "P = (a -> P) [| {a} |> STOP",
        "P = a -> (P [| {a} |] STOP)",
        "P = a -> (P [| Events |] STOP)",
        "P = a -> (P [{b} || {}] STOP)",
        "P = a -> (P [a <-> b] STOP)",
        "P = a -> (P [[a <- b]] [| {b} |] STOP)",
        "P = (STOP ; P) ||| STOP",
        "P = d?x:{} -> (P ||| STOP)",
        "P(n) = n < 3 & a -> (P(n + 1) ||| STOP)",
        "P(n) = if n == 0 then SKIP else a -> P(n - 1) ; SKIP",
        "P(0) = STOP\nP(n) = STOP ||| P(n - 1)",
        "P(S) = ||| x : S @ a -> P(diff(S, {x}))",
    ];
    for text in bounded {
        assert_eq!(lint(text), "", "{text}");
    }
}

fn reason(text: &str) -> String {
    let script = Script::from_text(&format!("{HEAD}{text}\nassert P :[divergence free]")).unwrap();
    let options = Options { timeout: Some(Duration::from_millis(500)), threads: 1, ..Options::default() };
    script.checker(options).check(script.assertions().next().unwrap()).reason.expect(text)
}

#[test]
fn a_limit_names_the_recursion_that_grew() {
    let uncertain = [
        ("P = H(0)\nH(n) = a -> H(n + 1) \\ {c.n}", "`H` recurses through the hiding `\\` on line 5"),
        ("P = W(a -> P)\nW(X) = X /\\ b -> STOP", "`W` recurses, by way of `P`, through the left of the interrupt"),
    ];
    for (text, words) in GROWING.into_iter().chain(uncertain) {
        let reason = reason(text);
        assert!(reason.contains(words), "{text}: {reason}");
    }
}

#[test]
fn a_limit_blames_no_recursion_that_did_not_grow() {
    let count = "C(n) = b -> C(n + 1)\nG = (a -> G) ; SKIP\nB(n) = if n == 0 then C(0) else a -> (B(n - 1) ; SKIP)\n";
    for process in ["P = C(0)", "P = B(6)"] {
        let reason = reason(&format!("{count}{process}"));
        assert!(!reason.contains("recurses"), "{process}: {reason}");
    }
}

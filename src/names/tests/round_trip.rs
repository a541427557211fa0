//! Printing and then parsing gives the same tree.

use super::*;

/// Writes random, fully bracketed expressions. In a form, `E` is an expression, `%` a pattern and `V` a new variable.
pub struct Generator {
    random: fastrand::Rng,
    variables: usize,
}

const ATOMS: [&str; 9] = ["a", "P", "n", "1", "true", "'c'", "\"s\\\"\"", "<>", "STOP"];

#[rustfmt::skip]
const FORMS: [&str; 66] = [
    "- E", "not E", "# E", "E + E", "E - E", "E * E", "E / E", "E ^ E", "E == E", "E < E", "E > E", "E >= E", "E and E",
    "E or E", "E . E", "E . E . E", "f(E, E)", "f(E)()", "\\ %, % @ E", "if E then E else E", "let V = E within E",
    "let V(%)(%) = E\n(V, %) = E within E", "(E, E)", "{E, E}", "<E, E>", "<E..>", "{E..E}", "<E | % <- E, E>",
    "{E | % : E, E}", "{| E | E |}", "(| E => E |)", "E -> E", "E?%:E!E -> E", "E$%?% -> E", "E!E@V ->{E} E", "E@V -> E",
    "E ->{E} E", "E & E", "E [] E [] E", "E |~| E", "E ||| E", "E ; E", "E [> E", "E [>{E} E", "E /\\ E", "E /\\{E} E",
    "E [+ E +] E", "E /+ E +\\ E", "E [| E |] E", "E [| E |> E", "E [E || E] E", "E [E <-> E | % <- E] E", "E \\ E",
    "E |\\ E", "E [[E <- E, E <- E]]", "E [[E <- E | E]]", "[] % : E @ E", "|~| % : E, E @ E", "||| % : E @ E",
    "; % : E @ E", "[+ E +] % : E @ E", "[| E |] % : E @ E", "|| % : E @ [E] E", "[E <-> E] % : E @ E", "{}", "(| |)",
];

const PATTERN_ATOMS: [&str; 6] = ["_", "V", "a", "-1", "<>", "{}"];
const PATTERNS: [&str; 7] = ["(%, %)", "<%, %>", "{%}", "% . %", "% @@ %", "<%> ^ V ^ <%>", "_ ^ <%>"];

impl Generator {
    pub fn new(seed: u64) -> Self {
        Generator { random: fastrand::Rng::with_seed(seed), variables: 0 }
    }

    pub fn expression(&mut self, depth: usize) -> String {
        self.choose(&ATOMS, &FORMS, depth)
    }

    fn choose(&mut self, atoms: &[&str], forms: &[&str], depth: usize) -> String {
        let choices = if depth == 0 || self.random.u8(..5) == 0 { atoms } else { forms };
        let form = choices[self.random.usize(..choices.len())];
        let fill = |symbol| match symbol {
            'E' => self.expression(depth - 1),
            '%' => self.choose(&PATTERN_ATOMS, &PATTERNS, depth - 1),
            'V' => {
                self.variables += 1;
                format!("v{}", self.variables)
            }
            other => other.to_string(),
        };
        format!("( {} )", form.chars().map(fill).collect::<String>())
    }
}

#[test]
fn random_expressions_read_back_as_printed() {
    for seed in 0..5000 {
        let written = Generator::new(seed).expression(1 + seed as usize % 4);
        let first = with_prelude(&written);
        let printed = first.show(body(&first, "it"));
        let second = load_text(&format!("{PRELUDE}it = {printed}")).1;
        assert!(second.is_ok_and(|second| shape(&first) == shape(&second)), "seed {seed}:\n{written}\n{printed}");
    }
}

#[test]
fn only_the_brackets_that_fdr_needs_are_printed() {
    for text in [
        "a -> b -> P [] n > 1 & c?x:A!n + 1 -> Q",
        "(a -> P [] Q) ; R",
        "(P [| A |] Q) [| B |] R",
        "(P \\ A) ||| Q \\ B",
        "(if true then P else Q) [] [] x <- A @ P [] Q",
        "m - (n - 1) - -1",
        "<x | x <- s, (x > 1), x < 2>",
        "{ -1..1}",
        "let g(<x> ^ y) = x\ng(_) = 0 within g",
        "let Timed(f) { X = a -> X } within X",
    ] {
        assert_eq!(shown(&format!("{PRELUDE}it = {text}"), "it"), text);
    }
}

//! Feeds damaged scripts to the lexer, the parser, the resolver and the type checker. None of them may panic, and
//! each refusal must mark a place and be printable.
//!
//! For a longer run, set `TCSP_FUZZ_SECONDS`. `TCSP_FUZZ_SEED` changes the seed, and `TCSP_FUZZ_SCRIPTS` names a
//! folder of further scripts to start from.

use std::env;
use std::panic::catch_unwind;
use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::*;
use crate::syntax::decode;

const QUICK_CASES: usize = 2_000;

/// Longer scripts are left out, since a few changes hardly alter them.
const SCRIPT_LIMIT: usize = 8_000;

const STARTS: [&str; 4] = [
    "Emit(c, x) = c!x?y:{true} -> Emit(c, x) [] send$k -> STOP
     P = (Emit(pair, 1) [| {| num, route.Red |} |] RUN({go})) [[ route.c.Ack <- num | c <- Colour ]] \\ {go}
     Q = || i : {0..2} @ [{num.i}] (i > 0 & num.i -> SKIP) ; [num <-> num] j : <1, 2> @ P
     assert not P [FD= Q :[tau priority over]: {go}
     assert Q :[has trace [T]]: <go, send.Data.1.true>",
    "fold :: ((a, b) -> b, b, <a>) -> b
     fold(f, z, <>) = z
     fold(f, z, s@@<x>^t) = let r = fold(f, z, t) within if #s > 9 then z else f(x, r)
     All :: Set b => (a =>* b, a => b) -> {b}
     All(c, d) = union({| c |}, {d.x | x <- extensions(d)})
     (low, {only}, Data.n.b) = (-1, {'c'}, Data.0.false)
     m = mapUpdate((| 1 => \"a\" |), 2, <y | y <- \"bc\", (y > 'b')>)
     print fold(\\ x, y @ x + y, low, <1..>)",
    "module M(S, f)
       hidden = {x | Tag.x._ <- T}
     exports
       datatype T = Tag.S.(S, Bool) | More.Seq(T)
       subtype U = Tag.hidden
       nametype N = S.{| num |}
       channel c, d : N.T
       P = c?x?e?t -> d!f(x).e.t -> P
     endmodule
     instance I = M(Colour, \\ x @ x)
     transparent sbisim
     assert sbisim(I::P) :[deadlock free [F]]",
    "channel tock {- a {- nested -} comment -}
     Timed(\\ _ @ 1) { T = timed_priority(go -> WAIT(2) ; T) }
     P(n) = (num?x@u ->{x} P(u)) [>{n} (go -> SKIP) /\\{3} WAIT_BETWEEN(1, n) [+ {go} +] URGENT({go}, TIMESTOP)
     assert P(1) :[bounded response]: ({go}, {| num |}, 4) -- a comment
     assert STOP [TW= |~| n : {1, 2} @ P(n) [| {go} |> STOP",
];

const WORDS: &str = "( ) { } < > [ ] {| |} (| |) [[ ]] [| |] |> , . .. ? ! $ : :: @ @@ = == <= -> <- <-> => =>* | & ; \\ \
    [] |~| ||| || [> /\\ ^ # + - * _ ' \" {- -} -- \n \r \t \u{a0} é → \0 0 99999999999999999999 {} <> not and if then \
    else let within true channel datatype subtype nametype module exports endmodule instance Timed include print \
    assert external [T= :[ STOP Int Events Proc Set Eq head union extensions productions error";

/// Cuts text into names, runs of symbols, and single other characters.
fn tokens(text: &str) -> Vec<&str> {
    let class = |byte: u8| match byte {
        b'_' | b'\'' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => Some(0),
        b' ' | b'\n' | b'(' | b')' | b',' | b'.' | b'?' | b'!' | b'{' | b'}' => None,
        _ => Some(1),
    };
    let runs = text.as_bytes().chunk_by(|&left, &right| class(left).is_some() && class(left) == class(right));
    runs.map(|run| str::from_utf8(run).expect("the bytes of one character are in one run")).collect()
}

struct Mutator<'a> {
    rng: Rng,
    scripts: Vec<Vec<&'a str>>,
    words: Vec<&'a str>,
}

impl<'a> Mutator<'a> {
    fn start(&mut self) -> Vec<&'a str> {
        // The scripts above use every construct, so they keep their share however many others there are.
        let count = if self.rng.u8(..3) == 0 { STARTS.len() } else { self.scripts.len() };
        self.scripts[self.rng.usize(..count)].clone()
    }

    fn damage(&mut self, mut script: Vec<&'a str>) -> Vec<&'a str> {
        // Changes to the text mostly stop at the parser, so most cases have only one that can reach the types.
        if self.rng.u8(..3) > 0 {
            self.damage_meaning(&mut script);
            return script;
        }
        for _ in 0..1 << self.rng.u8(..3) {
            if !script.is_empty() {
                self.damage_text(&mut script);
            }
        }
        script
    }

    /// Whether to go on from a damaged script, so that damage piles up in scripts that still get far.
    fn keeps(&mut self, outcome: Outcome) -> bool {
        match outcome {
            Outcome::Unresolved => false,
            Outcome::IllTyped => self.rng.u8(..4) == 0,
            Outcome::Loaded => true,
        }
    }

    fn damage_text(&mut self, script: &mut Vec<&'a str>) {
        let at = self.rng.usize(..script.len());
        let end = (at + self.rng.usize(1..8)).min(script.len());
        let message = self.words[self.rng.usize(..self.words.len())];
        let other = &self.scripts[self.rng.usize(..self.scripts.len())];
        let (removed, added) = match self.rng.u8(..6) {
            0 => (at..end, Vec::new()),
            1 => (at..script.len(), Vec::new()),
            2 => (at..at, vec![message]),
            3 => (at..at + 1, vec![message]),
            4 => (at..at, script[at..end].repeat(1 << self.rng.u8(..9))),
            _ => (at..end, other[self.rng.usize(..=other.len())..].iter().copied().take(30).collect()),
        };
        script.splice(removed, added);
    }

    /// Replaces a name or a number with a small expression.
    fn damage_meaning(&mut self, script: &mut Vec<&'a str>) {
        let is_operand = |token: &str| token.starts_with(char::is_alphanumeric) && !self.words.contains(&token);
        let places: Vec<_> = (0..script.len()).filter(|&at| is_operand(script[at])).collect();
        if places.is_empty() {
            return;
        }
        let index = self.rng.usize(..places.len());
        let near = self.rng.usize(index.saturating_sub(8)..(index + 2).min(places.len()));
        let (old, new) = (script[places[index]], script[places[near]]);
        let replacement = match self.rng.u8(..16) {
            0 => vec![old, ".", new],
            1 => vec!["(", new, ".", old, ")"],
            2 => vec!["(", old, ",", new, ")"],
            3 => vec!["{", old, "}"],
            4 => vec!["{|", old, "|}"],
            5 => vec![" <", new, "> "],
            6 => vec![new, "(", old, ")"],
            7 => vec!["(if ", new, " == ", old, " then ", old, " else ", new, ")"],
            8 => vec!["(let v = ", old, " within \\ w @ v.w)(", new, ")"],
            9 => vec![["{}", "_", "STOP", "extensions(error(<>))", "Events", "true"][self.rng.usize(..6)]],
            _ => vec![new],
        };
        script.splice(places[index]..=places[index], replacement);
    }
}

/// How far a script got.
#[derive(Clone, Copy)]
enum Outcome {
    Unresolved,
    IllTyped,
    Loaded,
}

fn try_script(text: &str) -> Outcome {
    let expect_located = |sources: &Sources, errors: &[Diagnostic]| {
        assert!(!errors.is_empty() && errors.iter().all(|error| error.span().is_some()), "{errors:?}");
        assert!(!render(sources, &errors[..errors.len().min(3)]).is_empty());
    };
    let (mut sources, program) = load_text(text);
    let Ok(mut program) = program.inspect_err(|errors| expect_located(&sources, errors)) else {
        return Outcome::Unresolved;
    };
    let Ok(mut types) = check(&program).inspect_err(|errors| expect_located(&sources, errors)) else {
        return Outcome::IllTyped;
    };
    let defined = program.definitions.iter().filter(|definition| !definition.local).take(8);
    for name in defined.map(|definition| definition.name.clone()).collect::<Vec<_>>() {
        if let Ok(expr) = program.add_expression(&mut sources, "input", &name) {
            types.add_expression(&program, expr).expect("a name in a well-typed script has a type");
        }
    }
    Outcome::Loaded
}

fn read_scripts(path: &Path, scripts: &mut Vec<String>) {
    if path.is_dir() {
        let mut entries: Vec<_> = path.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        entries.sort();
        entries.iter().for_each(|entry| read_scripts(entry, scripts));
    } else if path.extension().is_some_and(|extension| extension == "csp") {
        scripts.extend(Some(decode(&std::fs::read(path).unwrap())).filter(|text| text.len() <= SCRIPT_LIMIT));
    }
}

#[test]
fn the_scripts_to_be_damaged_are_sound() {
    STARTS.iter().for_each(|script| accepts(script));
}

#[test]
fn damaged_scripts_are_loaded_or_refused_at_a_place() {
    let setting = |name: &str| env::var(name).ok().map(|value| value.parse::<u64>().expect("a whole number"));
    let (seed, seconds) = (setting("TCSP_FUZZ_SEED").unwrap_or(1), setting("TCSP_FUZZ_SECONDS").unwrap_or(0));
    println!("seed {seed}");
    let mut texts: Vec<_> = STARTS.iter().map(|script| format!("{script}{PRELUDE}")).collect();
    if let Some(folder) = env::var_os("TCSP_FUZZ_SCRIPTS") {
        read_scripts(Path::new(&folder), &mut texts);
    }
    let scripts = texts.iter().map(|text| tokens(text)).collect();
    let mut mutator = Mutator { rng: Rng::with_seed(seed), scripts, words: WORDS.split(' ').collect() };

    let (end, mut counts, mut slowest) = (Instant::now() + Duration::from_secs(seconds), [0; 3], Duration::ZERO);
    while counts.iter().sum::<usize>() < QUICK_CASES || Instant::now() < end {
        let mut script = mutator.start();
        for _ in 0..1 << mutator.rng.u8(2..7) {
            let damaged = mutator.damage(script.clone());
            let (text, started) = (damaged.concat(), Instant::now());
            let outcome = catch_unwind(|| try_script(&text)).unwrap_or_else(|_| panic!("with seed {seed}:\n{text}"));
            counts[outcome as usize] += 1;
            slowest = slowest.max(started.elapsed());
            if mutator.keeps(outcome) && text.len() <= 2 * SCRIPT_LIMIT {
                script = damaged;
            }
        }
    }
    println!("unresolved, ill-typed and loaded: {counts:?}; the slowest took {slowest:?}");
    assert!(counts.iter().all(|&count| count > QUICK_CASES / 100), "some stage is hardly reached: {counts:?}");
}

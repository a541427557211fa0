//! Random networks of a few small components, which are always finite and so need no reference to vet them.

use fastrand::Rng;
use itertools::Itertools;

const EVENTS: usize = 6;

fn event(rng: &mut Rng) -> String {
    format!("e.{}", rng.usize(..EVENTS))
}

fn events(rng: &mut Rng) -> String {
    format!("{{{}}}", (0..rng.usize(..4)).map(|_| event(rng)).join(", "))
}

/// A sequential process, which starts as `NAME0`.
fn component(rng: &mut Rng, name: &str) -> String {
    let states = rng.usize(1..=4);
    let mut state = |number| {
        let operator = ["[]", "[]", "[]", "|~|", "[>"][rng.usize(..5)];
        let mut branches = (0..rng.usize(1..=3)).map(|_| match rng.u8(..24) {
            0 => "STOP".into(),
            1 | 2 => "SKIP".into(),
            _ => format!("{} -> {name}{}", event(rng), rng.usize(..states)),
        });
        format!("{name}{number} = {}\n", branches.join(&format!(" {operator} ")))
    };
    (0..states).map(&mut state).collect()
}

fn network(rng: &mut Rng, names: &[String]) -> String {
    let inner = match names {
        [name] => format!("{name}0"),
        _ => {
            let (left, right) = names.split_at(rng.usize(1..names.len()));
            let operator = match rng.u8(..16) {
                0 => ";".into(),
                1 => "[]".into(),
                2 => "/\\".into(),
                3 => "[>".into(),
                4 => format!("[| {} |>", events(rng)),
                5 => format!("[{} <-> {}]", event(rng), event(rng)),
                6..9 => "|||".into(),
                _ => format!("[| {} |]", events(rng)),
            };
            format!("({} {operator} {})", network(rng, left), network(rng, right))
        }
    };
    match rng.u8(..14) {
        0 | 1 => format!("({inner} \\ {})", events(rng)),
        2 => format!("({inner} [[{} <- {}, {} <- {}]])", event(rng), event(rng), event(rng), event(rng)),
        3 => format!("prioritise({inner}, <{{}}, {{e.{}}}, {{e.{}}}>)", rng.usize(..3), rng.usize(3..EVENTS)),
        _ => inner,
    }
}

/// One network, with two assertions about it.
pub fn script(rng: &mut Rng) -> String {
    let names = (0..rng.usize(2..=5)).map(|number| format!("C{number}_")).collect_vec();
    let components = names.iter().map(|name| component(rng, name)).join("") + &component(rng, "S");
    let (system, shown) = (network(rng, &names), events(rng));
    let mut claim = || {
        let model = ["T", "F", "FD"][rng.usize(..3)];
        match rng.u8(..8) {
            0 => format!("SYSTEM :[deadlock free [{}]]", ["F", "FD"][rng.usize(..2)]),
            1 => "SYSTEM :[divergence free]".into(),
            2 => format!("SYSTEM :[has trace [{model}]]: <{}>", (0..rng.usize(..4)).map(|_| event(rng)).join(", ")),
            3 => format!("(S0 |~| DIV) [{model}= SYSTEM"),
            4 => format!("CHAOS(diff(Events, {})) [> SKIP [{model}= SYSTEM", events(rng)),
            5 => format!("LOOSE [{model}= SYSTEM"),
            _ => format!("(S0 [| {shown} |] RUN({shown})) ||| LOOSE \\ {shown} [{model}= SYSTEM"),
        }
    };
    format!(
        "external prioritise\nchannel e : {{0..{}}}\n{components}SYSTEM = {system}
LOOSE = SKIP |~| (|~| x : Events @ x -> LOOSE)\nassert {}\nassert {}\n",
        EVENTS - 1,
        claim(),
        claim()
    )
}

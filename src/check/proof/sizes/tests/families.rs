//! Random admitted scripts: a family whose members hold one identity besides their own, and a server that holds two.

use fastrand::Rng;
use itertools::Itertools;

const HEADER: &str = "N = 3\nId = {1..N}\nchannel a, b, enter, leave, bad : Id\nchannel c : Id.{0..N}\nchannel e\n";

pub struct RandomFamily {
    /// All but the assertion. The member's first state is `M0(i, x)`, and the server's `S0(x, y)`.
    pub definitions: String,
    pub claim: String,
}

impl RandomFamily {
    pub fn new(seed: u64) -> RandomFamily {
        let mut random = Rng::with_seed(seed);
        let (is_timed, has_pins) = (random.u8(..4) == 0, random.u8(..3) == 0);
        let mut writer = Writer { random, is_timed, has_pins };
        let definitions = [HEADER.into(), writer.automaton(Part::Member), writer.automaton(Part::Server)].concat();
        let (specification, system) = (writer.specification(), writer.system());
        let model = if is_timed { "[TW=" } else { "[T=" };
        RandomFamily { definitions: definitions + &specification, claim: format!("SPEC {model} {system}") }
    }

    pub fn script(&self) -> String {
        format!("{}assert {} :[for any]: N\n", self.definitions, self.claim)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Member,
    Server,
}

struct Writer {
    random: Rng,
    is_timed: bool,
    /// Whether identities other than 0 are written as constants.
    has_pins: bool,
}

impl Writer {
    fn pick(&mut self, options: &[&str]) -> String {
        options[self.random.usize(..options.len())].into()
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    /// The first branch of each state leads on, and the last state does what a specification may forbid. A member that
    /// stops there has few events to give, so the server may need several members to get as far.
    fn automaton(&mut self, part: Part) -> String {
        let (name, parameters, most) = if part == Part::Member { ("M", "i, x", 3) } else { ("S", "x, y", 6) };
        let (count, stops) = (self.random.usize(2..=most), part == Part::Member && !self.one_in(3));
        let state = |state| {
            let onward = match (state + 1 == count, part) {
                (false, _) => self.branch(part, state + 1, true),
                (true, Part::Member) if stops => {
                    self.pick(&["STOP", "STOP", "enter.i -> leave.i -> STOP", "x != 0 & bad.x -> STOP"])
                }
                (true, Part::Member) => format!("(enter.i -> leave.i -> {})", self.call(part, 0, &[])),
                (true, Part::Server) => {
                    format!("({} -> {})", self.pick(&["bad?_", "x != 0 & bad.x"]), self.call(part, 0, &[]))
                }
            };
            let others = (0..self.random.usize(..3)).map(|_| {
                let target = if stops { state } else { self.random.usize(..=state) };
                self.branch(part, target, false)
            });
            let body = std::iter::once(onward).chain(others).join("\n  [] ");
            let body = match self.random.u8(..12) {
                0 | 1 if self.is_timed => {
                    format!("({body}) [>{{{}}} {}", self.random.u8(1..3), self.call(part, 0, &[]))
                }
                2 if state > 0 => format!("({body}) |~| {}", self.call(part, state - 1, &[])),
                3 if state > 0 => format!("({body}) [> {}", self.call(part, state - 1, &[])),
                _ => body,
            };
            format!("{name}{state}({parameters}) =\n  {body}\n")
        };
        (0..count).map(state).collect()
    }

    /// A branch that leads on is likely to find a partner.
    fn branch(&mut self, part: Part, target: usize, leads_on: bool) -> String {
        let (event, bound): (String, &[&str]) = match (part, self.random.u8(..10)) {
            (Part::Member, _) if leads_on && !self.one_in(4) => ("a.i".into(), &[]),
            (Part::Server, _) if leads_on && !self.one_in(4) => match self.random.u8(..4) {
                0 => (format!("[] j : Id @ j {} x & a.j", self.pick(&[">", "!=", ">="])), &["j"]),
                _ => (self.pick(&["a?j", "a?j", "a?j:diff(Id, {x, y})"]), &["j"]),
            },
            (Part::Member, 0..=4) => (self.pick(&["b.i", "b.i", "c.i.x", "c.i.i", "c.i.0", "e"]), &[]),
            (Part::Member, 5..=8) => (self.pick(&["c.i?j", "c.i?j", "c?j!i", "b?j", "b?j:diff(Id, {i})"]), &["j"]),
            (Part::Server, 0..=1) => (self.pick(&["e", "c?_!x", "c?_!y", "x != 0 & b.x", "y != 0 & a.y"]), &[]),
            (Part::Server, 2..=6) => (self.pick(&["b?j", "b?j", "c?j!x", "c?_?j", "enter?j"]), &["j"]),
            (Part::Server, 7) => ("c?j?k".into(), &["j", "k"]),
            _ => (format!("[] j : Id @ {} & b.j", self.condition(part, &["j"])), &["j"]),
        };
        let delay =
            if self.is_timed && self.one_in(3) { format!("{{{}}}", self.random.u8(1..4)) } else { String::new() };
        let mut next = self.call(part, target, bound);
        match self.random.u8(..16) {
            0..=3 => {
                next = format!("if {} then {next} else {}", self.condition(part, bound), self.call(part, 0, bound))
            }
            4 if part == Part::Member => next = self.ending(&next),
            _ => {}
        }
        let guard = if self.one_in(if leads_on { 12 } else { 4 }) {
            format!("{} & ", self.condition(part, &[]))
        } else {
            String::new()
        };
        format!("({guard}({event} ->{delay} ({next})))")
    }

    /// A continuation that has operators and sets in its term.
    fn ending(&mut self, next: &str) -> String {
        let forms = [
            "SKIP",
            "CHAOS({| b |}) /\\ a.i -> NEXT",
            if self.is_timed { "WAIT_BETWEEN(1, 2) ; NEXT" } else { "STOP" },
            "RUN(diff({| a, b |}, {a.i}))",
            "((c.i?j -> j != 0 & b.j -> SKIP) \\ {| c |}) ; NEXT",
            "((a?j -> SKIP) [[ a.j <- c.j.i | j <- Id ]]) ; NEXT",
            "RUN({c.j.x | j <- Id, j != i}) [| {c.j.x | j <- Id} |> NEXT",
            "(a.i -> SKIP ||| b?_ -> SKIP) ; NEXT",
        ];
        self.pick(&forms).replace("NEXT", next)
    }

    fn value(&mut self, part: Part, bound: &[&str]) -> String {
        let held: &[&str] = if part == Part::Member { &["i", "x", "x", "0"] } else { &["x", "y", "x", "y", "0"] };
        self.pick(&[held, bound, bound, bound].concat())
    }

    fn condition(&mut self, part: Part, bound: &[&str]) -> String {
        let left = bound.first().map_or_else(|| self.value(part, &[]), |&first| first.into());
        let right = if self.has_pins && self.one_in(3) { self.pick(&["1", "2"]) } else { self.value(part, &[]) };
        format!("{left} {} {right}", self.pick(&["==", "!=", "<", ">", ">="]))
    }

    fn call(&mut self, part: Part, state: usize, bound: &[&str]) -> String {
        match part {
            Part::Member => format!("M{state}(i, {})", self.value(part, bound)),
            Part::Server => format!("S{state}({}, {})", self.value(part, bound), self.value(part, bound)),
        }
    }

    fn system(&mut self) -> String {
        let members = if self.has_pins && self.one_in(4) { "diff(Id, {1})" } else { "Id" };
        let operator = self.pick(&[
            "||| i : IDS @",
            "||| i : IDS @",
            "[| {e} |] i : IDS @",
            "[| {| b |} |] i : IDS @",
            "|| i : IDS @ [Union({{| a.i, b.i, c.i, enter.i, leave.i, bad.i, e |}, {c.j.i | j <- Id}})]",
            "|| i : IDS @ [{| a, b.i, c.i, enter.i, leave.i, bad.i |}]",
        ]);
        let mut family = format!("({} M0(i, 0))", operator.replace("IDS", members));
        if self.one_in(8) {
            family = format!("({family} \\ {{| b |}})");
        }
        let shared = self.pick(&["{| a, b, c, e |}", "{| a, c |}", "diff(Events, {| leave, bad |})", "{| a, enter |}"]);
        let system = match self.random.u8(..8) {
            0 => format!("S0(0, 0) [ union({shared}, {{| bad |}}) || diff(Events, {{| bad |}}) ] {family}"),
            1 => format!("({family} [| {shared} |] S0(0, 0)) [| {{| a |}} |] a?_ -> a?_ -> RUN({{| a |}})"),
            _ => format!("{family} [| {shared} |] S0(0, 0)"),
        };
        let system = if self.is_timed && self.one_in(3) { format!("URGENT({{| b, e |}}, {system})") } else { system };
        format!("({system}){}", self.pick(&["", "", " \\ {| c |}", " \\ {| a, e |}", " |\\ {| enter, leave, bad |}"]))
    }

    fn specification(&mut self) -> String {
        let property = self.pick(&[
            "RUN({| enter, leave |})",
            "RUN({| bad |}) ||| enter?j -> RUN({enter.j, leave.j})",
            "RUN({| enter, leave |})",
            "RUN({| enter, leave |})",
            "let FREE = enter?j -> leave.j -> FREE [] bad?_ -> FREE within FREE",
            "RUN({| enter, leave |}) ||| bad?j -> RUN({bad.j})",
            "RUN({| enter, leave |}) ||| bad?j -> (RUN({bad.j}) |~| RUN(diff({| bad |}, {bad.j})))",
            "RUN({| enter, leave |}) ||| bad?_ -> bad?_ -> bad?_ -> STOP",
            "let UP(k) = ([] j : Id @ j >= k & enter.j -> UP(j)) within UP(0) ||| RUN({| leave, bad |})",
        ]);
        let others = if self.one_in(6) {
            "(let A = a?j -> (a?k:diff(Id, {j}) -> A [] a.j -> A) within A) ||| RUN({| b, c, e |})"
        } else {
            "RUN({| a, b, c, e |})"
        };
        format!("SPEC = ({property}) ||| {others}\n")
    }
}

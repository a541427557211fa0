//! Random networks of recursive timed components.

use fastrand::Rng;

const EVENTS: [&str; 4] = ["a", "b", "c", "d"];
const NAMES: usize = 3;

/// Every delay is written as a multiple of `K`.
pub struct Generator {
    pub rng: Rng,
    /// Whether the processes will stand in a `Timed` section, which has no link parallel and no timed `CHAOS`.
    pub sectioned: bool,
    /// Whether they may use priority and timed prefixes, with which a verdict can depend on the unit.
    pub counts_units: bool,
}

impl Generator {
    pub fn event(&mut self) -> &'static str {
        EVENTS[self.rng.usize(..EVENTS.len())]
    }

    pub fn set(&mut self) -> String {
        let events: Vec<_> = EVENTS.into_iter().filter(|_| self.rng.u8(..5) < 2).collect();
        format!("{{{}}}", events.join(", "))
    }

    fn delay(&mut self) -> String {
        format!("{} * K", self.rng.u8(..4))
    }

    fn wait(&mut self) -> String {
        let least = self.rng.u8(..3);
        match self.rng.bool() {
            true => format!("WAIT({} * K)", least + 1),
            false => format!("WAIT_BETWEEN({least} * K, {} * K)", least + self.rng.u8(..3)),
        }
    }

    /// What may follow a guard. It names a process only if `recursive`, which keeps the states finite.
    fn sequel(&mut self, depth: u32, recursive: bool) -> String {
        if recursive && (depth == 0 || self.rng.bool()) {
            return format!("P{}", self.rng.usize(..NAMES));
        }
        self.process(depth, recursive)
    }

    fn prefix(&mut self, depth: u32, recursive: bool) -> String {
        if self.counts_units && self.rng.u8(..8) == 0 {
            let (event, test) = (self.event(), self.rng.choice(["<", "<=", "==", ">"]).unwrap());
            let (soon, late) = (self.sequel(depth, recursive), self.sequel(0, recursive));
            return format!("({event}@u -> if u {test} {} then {soon} else {late})", self.delay());
        }
        let delay = if self.rng.u8(..3) == 0 { format!("{{{}}}", self.delay()) } else { String::new() };
        format!("({} ->{delay} {})", self.event(), self.sequel(depth, recursive))
    }

    fn atom(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => "STOP".into(),
            1 => format!("({} ; TIMESTOP)", self.wait()),
            2 if !self.sectioned && !self.counts_units => format!("CHAOS({})", self.set()),
            3 if !self.sectioned => format!("RUN({})", self.set()),
            4..8 => self.wait(),
            _ => "SKIP".into(),
        }
    }

    fn process(&mut self, depth: u32, recursive: bool) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.atom() };
        let first = self.process(depth, false);
        match self.rng.u8(..16) {
            0..3 => self.prefix(depth, recursive),
            3..5 => format!("({} ; {})", self.wait(), self.sequel(depth, recursive)),
            5 => format!("({} [] {})", self.prefix(depth, recursive), self.prefix(depth, recursive)),
            6 => {
                format!("({} [] ({} ; {}))", self.prefix(depth, recursive), self.wait(), self.prefix(depth, recursive))
            }
            7 => format!("({} [] {first})", self.prefix(depth, recursive)),
            8 => format!("({} |~| {})", self.sequel(depth, recursive), self.sequel(depth, recursive)),
            9..11 => {
                format!("({} [>{{{}}} {})", self.prefix(depth, recursive), self.delay(), self.sequel(depth, recursive))
            }
            11 => format!("({first} /\\{{{}}} {})", self.delay(), self.sequel(depth, recursive)),
            12 => format!("({first} /\\ ({} ; {}))", self.wait(), self.prefix(depth, recursive)),
            13 => format!("({first} [| {} |> {})", self.set(), self.sequel(depth, recursive)),
            _ => {
                let second = self.process(depth, false);
                format!("({} ; {})", self.combine(first, second), self.sequel(depth, recursive))
            }
        }
    }

    fn combine(&mut self, left: String, right: String) -> String {
        let mut both = match self.rng.u8(..8) {
            0 if !self.sectioned => format!("({left} [ {} <-> {} ] {right})", self.event(), self.event()),
            1 => format!("({left} [ {} || {} ] {right})", self.set(), self.set()),
            2 => format!("({left} /\\ {right})"),
            _ => format!("({left} [| {} |] {right})", self.set()),
        };
        if self.counts_units && self.rng.u8(..3) == 0 {
            let mut events = EVENTS;
            self.rng.shuffle(&mut events);
            let [high, middle, low, _] = events;
            both = format!("prioritise({both}, <{{{high}}}, {{{middle}}}, {{{low}}}>)");
        }
        match self.rng.u8(..6) {
            0..2 => format!("({both} \\ {})", self.set()),
            2..4 => format!("URGENT({}, {both})", self.set()),
            4 => format!("({both} [[ {} <- {} ]])", self.event(), self.event()),
            _ => both,
        }
    }

    /// Definitions of `P0`, `P1`, `P2` and `SYSTEM`.
    pub fn definitions(&mut self) -> String {
        let mut text: String = (0..NAMES).map(|name| format!("P{name} = {}\n", self.process(2, true))).collect();
        let mut system = self.combine("P0".into(), "P1".into());
        if self.rng.bool() {
            system = self.combine(system, "P2".into());
        }
        text += &format!("SYSTEM = {system}\n");
        text
    }

    pub fn untimed_specification(&mut self) -> String {
        let (first, second) = (self.event(), self.event());
        format!(
            "SPEC = {first} -> (SPEC [] {second} -> SPEC) [] ([] x : diff(Events, {{{first}, {second}}}) @ x -> SPEC) [] SKIP\n"
        )
    }
}

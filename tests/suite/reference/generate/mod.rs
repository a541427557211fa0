//! Random scripts.
//!
//! Each script draws its own few channels and its own subset of the operators, so that those it has meet often. Its
//! definitions come twice, the second time slightly changed, so that refinement between them holds about as often as not.

mod assertions;
mod data;
mod formulas;
mod insertion;
mod kinds;
mod place;
mod processes;
mod variants;

use fastrand::Rng;

use super::data::{Channel, Variable};
use super::syntax::{Definition, Module, Operator, Priority, Process, Script, Tock};
pub use formulas::ltl_script;
use kinds::Kind;
use place::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Untimed,
    /// Untimed networks of plain components with hidden links, where reductions have the most to get wrong.
    Networks,
    Timed,
    /// `Timed` sections as FDR has them, where `tock` is an event like any other.
    Sections,
    /// Timed processes that mean the same when they are written in a section.
    Portable,
}

pub struct Generator {
    pub rng: Rng,
    pub script: Script,
    dialect: Dialect,
    channels: Vec<Channel>,
    /// The script's kinds of operator, and those of them that may be written at this point.
    selection: Vec<Kind>,
    kinds: Vec<Kind>,
    /// Whether what is being written will stand in a section.
    in_section: bool,
    /// Whether processes recurse wherever they can, so that they have a chance of being free of deadlock.
    perpetual: bool,
    /// The number of parameters of each definition, written yet or not.
    arities: Vec<usize>,
    variables: u32,
}

/// A script with assertions of every kind that suits the dialect.
pub fn script(seed: u64, dialect: Dialect) -> Script {
    let mut generator = Generator::new(seed, dialect);
    let sides = generator.sides();
    generator.add_assertions(sides);
    generator.script
}

impl Generator {
    /// Starts a script with a few definitions.
    pub fn new(seed: u64, dialect: Dialect) -> Self {
        let mut rng = Rng::with_seed(seed);
        let event_times = match dialect {
            Dialect::Untimed | Dialect::Networks | Dialect::Timed => None,
            Dialect::Sections if rng.bool() => Some([rng.i64(0..3), rng.i64(0..2)]),
            Dialect::Sections | Dialect::Portable => Some([0, 0]),
        };
        let tocks =
            if event_times.is_some() { &[Tock::Outside, Tock::Inside, Tock::Both][..] } else { &[Tock::Outside] };
        let module = Module { is_instance: rng.bool(), tock: tocks[rng.usize(0..tocks.len())] };
        let selection = Kind::selection(&mut rng, dialect);
        let mut generator = Generator {
            script: Script { event_times, module: (rng.u8(0..4) == 0).then_some(module), ..Script::default() },
            channels: data::channels(&mut rng),
            kinds: selection.clone(),
            selection,
            in_section: false,
            arities: (0..rng.usize(1..6)).map(|_| rng.usize(0..5).saturating_sub(2)).collect(),
            perpetual: rng.u8(0..5) < 2,
            variables: 0,
            dialect,
            rng,
        };
        for name in 0..generator.arities.len() {
            let in_section = !generator.chance(6);
            generator.write_in_section(in_section);
            generator.add_definition(name);
        }
        generator.write_in_section(true);
        generator
    }

    /// Where `tock` counts time, timed operators stand only inside sections, and links and `$` only outside.
    fn write_in_section(&mut self, inside: bool) {
        if self.dialect == Dialect::Sections {
            let suits = |kind: &Kind| if inside { kind.suits_a_section() } else { !kind.is_timed() };
            (self.kinds, self.in_section) = (self.selection.iter().copied().filter(suits).collect(), inside);
        }
    }

    fn add_definition(&mut self, name: usize) {
        let parameters: Vec<_> = (0..self.arities[name]).map(|_| self.variable()).collect();
        let size = self.rng.usize(2..8);
        let place = Place::body_of(name, &parameters);
        let body = match parameters.first() {
            Some(&count) if self.chance(6) => self.spawner(name, count, &place),
            _ => self.process(size, &place),
        };
        self.script.definitions.push(Definition { parameters, body: self.placed(body) });
    }

    fn placed(&self, process: Process) -> Process {
        if self.in_section { in_a_section(process) } else { process }
    }

    /// A system and a variant of it, fit to stand in assertions.
    pub fn sides(&mut self) -> [Process; 2] {
        let original = self.system();
        let variant = self.variant(&original);
        [original, variant].map(|side| self.side(side))
    }

    /// A closed process over the definitions.
    pub fn closed_process(&mut self, size: usize) -> Process {
        self.process(size, &Place::outside(self.arities.len()))
    }

    /// What a script is about: any process, or a network with operators above it.
    pub fn system(&mut self) -> Process {
        let place = Place::outside(self.arities.len());
        if self.dialect == Dialect::Networks {
            return self.hidden_network(&place);
        }
        let size = self.rng.usize(1..9);
        let mut system = if self.rng.bool() { self.process(size, &place) } else { self.network(&place) };
        if self.uses(Kind::Stack) && self.chance(3) {
            system = self.stack(system, &[]);
        }
        self.placed(system)
    }

    /// A network with some events hidden, which may start again whenever it terminates.
    fn hidden_network(&mut self, place: &Place) -> Process {
        let mut network = self.network(place);
        if !self.perpetual && self.rng.bool() {
            let again = Operator::Call(self.arities.len(), Vec::new()).of([]);
            self.arities.push(0);
            network = self.script.define(Operator::Sequence.of([network, again]));
        }
        let hidden = if self.rng.bool() { self.most_events(&[]) } else { self.few_events(&[]) };
        Operator::Hide(hidden).of([network])
    }

    /// Makes a process fit to stand in an assertion, where the operators of a section cannot be written.
    fn side(&mut self, mut process: Process) -> Process {
        if process.in_section && self.chance(3) {
            process = process.beside(Operator::Prioritise(Priority::Timed), [process.clone()]);
        }
        if process.in_section || self.rng.bool() { self.script.define(process) } else { process }
    }

    /// The same process, with it and its definitions written in a section.
    pub fn translation(&mut self, process: &Process) -> Process {
        let translated = self.copy(process, |_, process| in_a_section(process));
        self.side(translated)
    }

    /// True once in `odds` times.
    fn chance(&mut self, odds: u32) -> bool {
        self.rng.u32(0..odds) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(0..items.len())].clone()
    }

    fn variable(&mut self) -> Variable {
        self.variables += 1;
        Variable(self.variables)
    }
}

impl Script {
    /// Names a closed process.
    pub fn define(&mut self, body: Process) -> Process {
        self.definitions.push(Definition { parameters: Vec::new(), body });
        Operator::Call(self.definitions.len() - 1, Vec::new()).of([])
    }
}

fn in_a_section(mut process: Process) -> Process {
    process.rewrite(&mut |node| node.in_section = true);
    process
}

//! The process beside its monitor, without the contents of its buffers: an automaton whose moves send and receive.

use std::rc::Rc;

use hashbrown::HashMap;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::words::LetterId;
use crate::compile::{BufferLeaf, BufferedModel, Expander, Explorer, ModelSource};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::machine::{Machine, Numbering, Room, Successors};
use crate::model::{LeafId, Transition};
use crate::property::{Goal, Monitor, Problem, Reaction};

/// The monitor's state once the specification has been left behind.
const VIOLATED: u32 = u32::MAX;

/// What a buffer holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Letter {
    /// The event by which it leaves.
    pub message: Event,
    /// In a tagged letter, the other leaves that sent it, and their states then. A receiver does not see these, but they
    /// make the windows follow the sender's own automaton, and so capture parities and sequence numbers.
    pub senders: Vec<(LeafId, u32)>,
}

#[derive(Clone, Copy)]
pub enum BufferAccess {
    Send { plain: LetterId, tagged: LetterId },
    Receive(Event),
}

pub struct ControlMove {
    /// Each with the number of its buffer. No buffer has two.
    pub accesses: SmallVec<[(u32, BufferAccess); 1]>,
    pub target: u32,
}

pub struct Control {
    pub machine: Machine,
    source: ModelSource,
    pub monitor: Monitor<Explorer>,
    pub buffers: Vec<BufferLeaf>,
    /// For each event of a buffer's leaf: the buffer's number, and the message that it stores, if it takes the event.
    roles: HashMap<(LeafId, Event), (u32, Option<Event>)>,
    /// The machine's words, and then the monitor's state. The initial one is 0.
    pub states: Numbering,
    rows: Vec<Option<Result<Rc<[ControlMove]>>>>,
    pub letters: IndexSet<Letter>,
    scratch: Successors,
    /// The transitions of the machine that have been listed.
    pub listed: u64,
}

impl Control {
    /// `problem` is a traces refinement, or asks for a trace. Then its refusals are not looked at.
    pub fn new(problem: &Problem, buffered: BufferedModel, expander: &mut Expander) -> Result<Control> {
        let BufferedModel { model, source, buffers } = buffered;
        let mut problem = problem.without_hints();
        if let Goal::HasTrace { refusals, .. } = &mut problem.goal {
            *refusals = false;
        }
        let monitor = Monitor::new(&problem, expander, |expander, side| expander.explorer(side))?;
        let machine = Machine::new(model, Room::AMPLE, expander.thresholds());
        let mut roles = HashMap::new();
        for (number, &BufferLeaf { leaf, ref pairs, .. }) in (0..).zip(&buffers) {
            for &[taken, given] in pairs {
                roles.extend([((leaf, taken), (number, Some(given))), ((leaf, given), (number, None))]);
            }
        }
        let (states, (rows, letters, scratch, listed)) = (Numbering::new(machine.layout.words + 1), Default::default());
        let mut control = Control { machine, source, monitor, buffers, roles, states, rows, letters, scratch, listed };
        control.number(control.machine.initial(), 0);
        Ok(control)
    }

    fn number(&mut self, mut state: Vec<u64>, monitor: u32) -> u32 {
        state.push(monitor.into());
        self.states.number(state.len(), &state)
    }

    /// The machine's state and the monitor's.
    pub fn parts(&self, state: u32) -> (&[u64], u32) {
        let (&monitor, words) = self.states.state(state).split_last().expect("the monitor has a word");
        (words, monitor as u32)
    }

    /// Whether this is what the search is for: a violation of the specification, or the end of the trace.
    pub fn is_goal(&self, state: u32) -> bool {
        let (_, at) = self.parts(state);
        at == VIOLATED || self.monitor.has_succeeded(at)
    }

    pub fn message(&self, letter: LetterId) -> Event {
        self.letters[letter.index()].message
    }

    /// Those that would be possible if every buffer had room, and had every message first.
    pub fn moves(&mut self, expander: &mut Expander, state: u32) -> Result<Rc<[ControlMove]>> {
        if let Some(Some(known)) = self.rows.get(state as usize) {
            return known.clone();
        }
        let row = self.list(expander, state);
        self.rows.resize(self.states.count(), None);
        self.rows[state as usize].insert(row).clone()
    }

    fn list(&mut self, expander: &mut Expander, number: u32) -> Result<Rc<[ControlMove]>> {
        let (state, at) = self.parts(number);
        let (state, mut moves) = (state.to_vec(), Vec::new());
        if at == VIOLATED {
            return Ok(moves.into());
        }
        if self.states.is_full() {
            return Err(Error::too_many("the states of the process"));
        }
        expander.prepare(&mut self.source, &mut self.machine, &state)?;
        self.monitor.learn(expander, &self.machine.model.rules)?;
        self.monitor.prepare(expander, at)?;
        for transition in self.machine.detailed_moves(&state, &mut self.scratch, None)? {
            self.listed += 1;
            let next = match self.monitor.state(at).expect("it has been prepared").after(transition.event) {
                Reaction::Become(next) => next,
                Reaction::Ignore => continue,
                Reaction::Forbid | Reaction::ForbidAfterRefusal => VIOLATED,
            };
            let accesses = self.accesses(&state, &transition);
            moves.push(ControlMove { accesses, target: self.number(self.machine.target(&state, &transition), next) });
        }
        Ok(moves.into())
    }

    fn accesses(&mut self, state: &[u64], transition: &Transition) -> SmallVec<[(u32, BufferAccess); 1]> {
        let mut accesses = SmallVec::new();
        for (leaf, edge) in transition.moves() {
            let Some(&(buffer, stored)) = self.roles.get(&(leaf, edge.event)) else { continue };
            let access = stored.map_or(BufferAccess::Receive(edge.event), |message| {
                let others = transition.moves().map(|(other, _)| other).filter(|&other| other != leaf);
                let senders = others.map(|other| (other, self.machine.leaf_state(other, state))).collect();
                let [plain, tagged] = [Vec::new(), senders]
                    .map(|senders| LetterId(self.letters.insert_full(Letter { message, senders }).0 as u32));
                BufferAccess::Send { plain, tagged }
            });
            accesses.push((buffer, access));
        }
        accesses
    }
}

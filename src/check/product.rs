//! A machine and an observer, as the one transition system that the search sees.

use super::observer::{Halt, Marks, Observer, Scene};
use super::question::Comparison;
use crate::eval::{Error, Result};
use crate::event::Event;
use crate::limits::Limit;
use crate::machine::{Dependencies, Layout, Machine, Network, Reduction, Room, Settling, Successors, Width, Yield};
use crate::process::Semantics;

/// A field whose values are found on demand grows by this many bits at a time.
const GROWTH_BITS: u32 = 8;

pub struct Product {
    pub machine: Machine,
    pub observer: Observer,
    pub reduction: Option<Reduction>,
    settling: Option<Settling>,
    open_bits: u32,
}

/// One thread's buffers, and what it has noticed.
#[derive(Default)]
pub struct Scratch {
    pub successors: Successors,
    marks: Marks,
    dependencies: Dependencies,
    /// Whether some unterminated state had no transition at all.
    pub stopped: bool,
    /// The greatest state of the observer.
    pub furthest: u32,
}

impl Product {
    pub fn new(semantics: &mut Semantics, network: Network, observer: Observer) -> Result<Product> {
        Product::with_bits(semantics, network, observer, semantics.thresholds.open_field_bits)
    }

    /// The same product with wider fields, for a search that starts again.
    pub fn widen(self, semantics: &mut Semantics) -> Result<Product> {
        if self.open_bits == u32::BITS {
            return Err(Error::Limit(Limit::Capacity, "the states of a component".into()));
        }
        let bits = u32::BITS.min(self.open_bits + GROWTH_BITS);
        Product::with_bits(semantics, self.machine.network, self.observer, bits)
    }

    fn with_bits(semantics: &mut Semantics, network: Network, mut observer: Observer, least: u32) -> Result<Product> {
        let room = |bits| Room { open_leaf_bits: bits, observer_bits: observer_bits(&observer, bits) };
        let words = |bits| Layout::new(&network, room(bits), semantics.thresholds.word_bits).words;
        let sizes = least..=u32::BITS.min(least + semantics.thresholds.spare_field_bits);
        let open_bits =
            sizes.step_by(GROWTH_BITS as usize).filter(|&bits| words(bits) <= words(least)).max().unwrap_or(least);
        let room = room(open_bits);
        let sees_refusals_on_the_way = matches!(observer, Observer::Refinement(_, Comparison::RefusalTesting));
        let settling = Settling::new(&network).filter(|_| !sees_refusals_on_the_way);
        if let Observer::Confined(classes) | Observer::Response { classes, .. } = &mut observer {
            classes.rules_seen = 0;
        }
        let mut product = Product {
            machine: Machine::new(semantics, network, room)?,
            observer,
            reduction: None,
            settling,
            open_bits,
        };
        product.classify(semantics)?;
        Ok(product)
    }

    /// Appends the transitions of `state` to the scratch's. After a halt it has appended none.
    #[inline(always)]
    pub fn expand<W: Width>(&self, width: W, state: &[u64], scratch: &mut Scratch) -> std::result::Result<(), Halt> {
        let field = self.machine.layout.observer;
        let at = field.get(state);
        scratch.furthest = scratch.furthest.max(at);
        if self.observer.is_satisfied(at) {
            return Ok(());
        }
        if !self.machine.is_ready(state) {
            return Err(Halt::Unready);
        }
        let (out, marks) = (&mut scratch.successors, &mut scratch.marks);
        let first = out.events.len();
        match &self.reduction {
            None => self.machine.successors(width, state, out),
            Some(reduction) => {
                self.machine.reduced_successors(width.words(), reduction, state, &mut scratch.dependencies, out)
            }
        }
        if out.events.len() == first && !scratch.stopped {
            scratch.stopped = !self.machine.is_terminated(state);
        }
        let observed = self.observer.observe(at, &mut Scene { width, field, state, out, first, marks });
        observed.inspect_err(|_| scratch.successors.truncate(width, first))?;
        if let (Some(settling), None) = (&self.settling, &self.reduction) {
            self.machine.settle_last(width.words(), settling, state, &mut scratch.successors, first);
        }
        Ok(())
    }

    /// Whether `state` is ready, and what it does still matters.
    #[inline]
    pub fn is_open(&self, state: &[u64]) -> bool {
        let at = self.machine.layout.observer.get(state);
        let unexpanded = matches!(&self.observer, Observer::Refinement(normaliser, _) if normaliser.node(at).is_none());
        !unexpanded && !self.observer.is_satisfied(at) && self.machine.is_ready(state)
    }

    /// Makes `state` ready, and says whether all fields still fit. If they do not, the product must be widened.
    pub fn prepare(&mut self, semantics: &mut Semantics, state: &[u64], scratch: &mut Scratch) -> Result<bool> {
        let (field, words) = (self.machine.layout.observer, self.machine.layout.words);
        let at = field.get(state);
        if let Observer::Refinement(normaliser, _) = &mut self.observer {
            normaliser.expand(semantics, at)?;
        }
        if !self.observer.is_satisfied(at) {
            self.machine.prepare(semantics, state)?;
            self.classify(semantics)?;
        }
        if !self.machine.fits() {
            return Ok(false);
        }
        Ok(match &mut self.observer {
            Observer::Refinement(normaliser, comparison) => {
                if comparison.records_refusal_before(Event::TIME) && self.machine.is_ready(state) {
                    scratch.successors.clear();
                    self.machine.successors(words, state, &mut scratch.successors);
                    scratch.marks.fill(&scratch.successors.events);
                    if !scratch.marks.has(Event::TAU) {
                        normaliser.expand_view(semantics, at, |event| scratch.marks.has(event))?;
                    }
                }
                field.holds(normaliser.node_count() as u64 - 1)
            }
            _ => at < u32::MAX,
        })
    }

    /// Looks up the events of new rules in the observer's sets.
    fn classify(&mut self, semantics: &mut Semantics) -> Result<()> {
        let (Observer::Confined(classes) | Observer::Response { classes, .. }) = &mut self.observer else {
            return Ok(());
        };
        for rule in &self.machine.rules.rules[classes.rules_seen..] {
            let Yield::Transition(event) = rule.yields else { continue };
            classes.by_event.resize(classes.by_event.len().max(event.index() + 1), None);
            for (number, &set) in classes.sets.iter().enumerate() {
                if semantics.evaluator.contains(set, event)? {
                    classes.by_event[event.index()] = Some(number as u8);
                    break;
                }
            }
        }
        classes.rules_seen = self.machine.rules.rules.len();
        Ok(())
    }

    pub fn retire(self, semantics: &mut Semantics) {
        self.machine.retire(semantics);
        if let Observer::Refinement(normaliser, _) = self.observer {
            normaliser.retire(semantics);
        }
    }
}

fn observer_bits(observer: &Observer, open_bits: u32) -> u32 {
    let bits_for = |greatest: u64| crate::machine::bits_for(greatest).min(u32::BITS);
    match observer {
        Observer::Idle | Observer::Deadlock | Observer::Branching | Observer::Confined(_) => 0,
        Observer::Refinement(normaliser, _) if normaliser.is_complete() => bits_for(normaliser.node_count() as u64 - 1),
        Observer::Refinement(normaliser, _) => bits_for(normaliser.node_count() as u64 * 2).max(open_bits),
        Observer::Trace { trace, .. } => bits_for(trace.len() as u64),
        Observer::Response { bound, .. } => bits_for(*bound as u64 + 1),
    }
}

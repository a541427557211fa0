//! Copies of a process and its definitions that differ a little from the original.

use super::kinds::Kind;
use super::{Dialect, Generator, in_a_section};
use crate::reference::data::{Function, Value};
use crate::reference::syntax::Operator::*;
use crate::reference::syntax::{Definition, Process};

impl Generator {
    /// Copies the first definitions under new names, and `process` to call those. `change` rewrites each copy.
    pub(super) fn copy(&mut self, process: &Process, mut change: impl FnMut(&mut Self, Process) -> Process) -> Process {
        let shift = self.script.definitions.len();
        let mut copy = |generator: &mut Self, mut process: Process| {
            process.rewrite(&mut |node| {
                if let Call(name, _) = &mut node.operator {
                    *name += shift;
                }
            });
            change(generator, process)
        };
        for name in 0..self.arities.len() {
            let Definition { parameters, body } = self.script.definitions[name].clone();
            let body = copy(self, body);
            self.script.definitions.push(Definition { parameters, body });
        }
        copy(self, process.clone())
    }

    pub(super) fn variant(&mut self, original: &Process) -> Process {
        let bodies = self.script.named_by([original]).into_iter().map(|name| &self.script.definitions[name].body);
        let size: usize = bodies.chain([original]).map(|process| process.nodes().len()).sum();
        let erases_time = self.dialect == Dialect::Timed && self.chance(3);
        let mut variant = self.copy(original, |generator, mut process| {
            process.rewrite(&mut |node| {
                if generator.chance(size.div_ceil(2) as u32 + 1) {
                    generator.mutate(node);
                }
            });
            if erases_time {
                process.rewrite(&mut erase_time);
            }
            if generator.dialect == Dialect::Portable { in_a_section(process) } else { process }
        });
        if self.kinds.contains(&Kind::Compress) && self.rng.bool() {
            variant = variant.beside(self.compression(), [variant.clone()]);
        }
        variant
    }

    fn mutate(&mut self, node: &mut Process) {
        let old = node.clone();
        let leaf = |operator| old.beside(operator, []);
        let step = old.beside(Prefix(self.prefix(&mut Vec::new())), [leaf(Stop)]);
        let other = self.pick(&[leaf(Stop), leaf(Skip), step.clone(), step]);
        let longer = |delay: &mut Value| *delay = Value::binary(Function::Plus, delay.clone(), Value::Number(1));
        match (self.rng.u8(0..8), &mut node.operator) {
            // The test of an elapsed time guards its uses, and must follow the prefix directly to be recognised.
            (_, If(_)) => {}
            (0..5, Wait(delay) | WaitBetween(_, delay) | Timeout(delay) | TimedInterrupt(delay)) => longer(delay),
            (0..5, Chase | Prioritise(_) | Urgent(_)) => *node = old.operands[0].clone(),
            (0..2, ExternalChoice(None)) => node.operator = InternalChoice,
            (3, ExternalChoice(None) | InternalChoice) => node.operator = SlidingChoice,
            (0..2, InternalChoice | SlidingChoice) => *node = old.operands[0].clone(),
            (0..3, _) => *node = old.beside(InternalChoice, [old.clone(), other]),
            (3, _) => *node = old.beside(ExternalChoice(None), [old.clone(), other]),
            (4, _) => *node = old.beside(SlidingChoice, [old.clone(), old.clone()]),
            (5, _) => *node = old.beside(SlidingChoice, [other, old.clone()]),
            (6, _) if self.kinds.contains(&Kind::Div) => *node = old.beside(InternalChoice, [old.clone(), leaf(Div)]),
            _ => *node = other,
        }
    }
}

/// Replaces a timed operator by the nearest untimed one.
fn erase_time(node: &mut Process) {
    match &mut node.operator {
        Wait(_) | WaitBetween(..) => node.operator = Skip,
        Timestop => node.operator = Stop,
        Timeout(_) => node.operator = SlidingChoice,
        // The right operand may recurse, so it stays behind a τ.
        TimedInterrupt(_) => {
            let right = Sequence.of([Skip.of([]), node.operands[1].clone()]);
            *node = Interrupt(None).of([node.operands[0].clone(), right]);
        }
        Urgent(_) => *node = node.operands[0].clone(),
        Prefix(prefix) => {
            prefix.delay = None;
            if let Some((elapsed, _)) = prefix.elapsed.take() {
                node.operands_mut()[0] = Let(elapsed, Value::Number(0)).of([node.operands[0].clone()]);
            }
        }
        _ => {}
    }
}

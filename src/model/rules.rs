//! The rules of a model.

use std::ops::{Index, Range};

use super::network::{FieldId, LeafId, Writes};
use crate::event::Event;
use crate::ids::ids;
use crate::stack::with_stack;

ids!(PartId);

const LONG_CONJUNCTION: usize = 256;

/// While `leaf` can perform `label` and `rest` holds, the model has what the rule `yields`.
#[derive(Clone, Debug)]
pub struct Rule {
    pub leaf: LeafId,
    pub label: Event,
    pub rest: PartId,
    pub yields: Yield,
    pub stage: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Yield {
    Transition(Event),
    /// A probe: it makes no transition, but shows a priority operator that an event is enabled beneath it.
    Flags(Box<[FieldId]>),
}

/// Conditions read the state before the move. Writes take effect from left to right.
#[derive(Clone, Debug)]
pub enum RulePart {
    /// The leaf performs the event.
    Move(LeafId, Event),
    /// A mode or a flag has this value.
    Is(FieldId, u32),
    /// By its place in [`Rules::writes`].
    Write(u32),
    /// Holds no `All` directly.
    All(Box<[PartId]>),
    Any(Box<[PartId]>),
}

#[derive(Default)]
pub struct Rules {
    pub rules: Vec<Rule>,
    parts: Vec<RulePart>,
    /// For each part, the number of its moves, conditions and writes.
    atoms: Vec<u32>,
    pub writes: Vec<Writes>,
    /// The number of parts, each counted once for every part that holds it.
    size: usize,
}

/// Buffers for [`Rules::for_each_way`].
#[derive(Default)]
pub struct Ways {
    chosen: Vec<(PartId, u32)>,
    pending: Vec<PartId>,
}

impl Rules {
    pub fn add(&mut self, part: RulePart) -> PartId {
        self.size += if let RulePart::All(parts) | RulePart::Any(parts) = &part { parts.len() } else { 1 };
        self.atoms.push(match &part {
            RulePart::All(parts) | RulePart::Any(parts) => {
                parts.iter().map(|&part| self.atoms(part)).fold(0, u32::saturating_add)
            }
            _ => 1,
        });
        self.parts.push(part);
        PartId(self.parts.len() as u32 - 1)
    }

    pub fn atoms(&self, part: PartId) -> u32 {
        self.atoms[part.index()]
    }

    /// About how much work it is to read all the rules.
    pub fn size(&self) -> usize {
        self.rules.len() + self.size
    }

    /// The parts that must all hold for `part` to hold. None of them is an `All`.
    #[inline]
    pub fn conjuncts<'a>(&'a self, part: &'a PartId) -> &'a [PartId] {
        match &self[*part] {
            RulePart::All(parts) => parts,
            _ => std::slice::from_ref(part),
        }
    }

    pub fn all(&mut self, parts: &[PartId]) -> PartId {
        if let [only] = parts {
            return *only;
        }
        let mut conjuncts = Vec::new();
        for part in parts {
            // Copying a long conjunction at each level of a deep network would be quadratic.
            match self.conjuncts(part) {
                short if short.len() <= LONG_CONJUNCTION => conjuncts.extend_from_slice(short),
                _ => conjuncts.push(self.add(RulePart::Any([*part].into()))),
            }
        }
        self.add(RulePart::All(conjuncts.into()))
    }

    pub fn any(&mut self, parts: Vec<PartId>) -> Option<PartId> {
        match parts[..] {
            [] => None,
            [only] => Some(only),
            _ => Some(self.add(RulePart::Any(parts.into()))),
        }
    }

    /// Whether `part` holds, given which of its moves and conditions do.
    #[inline]
    pub fn holds(&self, part: PartId, atom: &impl Fn(&RulePart) -> bool) -> bool {
        self.conjuncts(&part).iter().all(|&part| match &self[part] {
            RulePart::Any(parts) => self.any_holds(parts, atom),
            RulePart::Write(..) => true,
            other => atom(other),
        })
    }

    #[inline(never)]
    fn any_holds(&self, parts: &[PartId], atom: &impl Fn(&RulePart) -> bool) -> bool {
        with_stack(|| parts.iter().any(|&part| self.holds(part, atom)))
    }

    /// Calls `visit` on every move, condition and write in `part`.
    pub fn visit_atoms(&self, part: PartId, visit: &mut impl FnMut(&RulePart)) {
        match &self[part] {
            RulePart::All(parts) | RulePart::Any(parts) => {
                with_stack(|| parts.iter().for_each(|&part| self.visit_atoms(part, visit)))
            }
            atom => visit(atom),
        }
    }

    /// Multiplies `part` out: visits every list of one option for each atom of one alternative, in a fixed order.
    /// `options` numbers those of an atom, and has none if the atom does not hold.
    #[inline]
    pub fn for_each_way<E>(
        &self,
        part: PartId,
        ways: &mut Ways,
        options: &impl Fn(&RulePart) -> Range<u32>,
        visit: &mut impl FnMut(&[(PartId, u32)]) -> Result<(), E>,
    ) -> Result<(), E> {
        ways.chosen.clear();
        ways.pending.clear();
        // Most rules hold in one way or in none, and need no recursion.
        let mut rest = self.conjuncts(&part);
        while let [first, others @ ..] = rest
            && !matches!(self[*first], RulePart::Any(_))
        {
            match options(&self[*first]) {
                none if none.is_empty() => return Ok(()),
                one if one.len() == 1 => ways.chosen.push((*first, one.start)),
                _ => break,
            }
            rest = others;
        }
        if rest.is_empty() {
            visit(&ways.chosen)
        } else if rest.iter().all(|&part| self.holds(part, &|atom| !options(atom).is_empty())) {
            self.complete(rest, ways, options, visit)
        } else {
            Ok(())
        }
    }

    /// Visits each way of satisfying `parts` and then the pending ones, and leaves `ways` as it was.
    fn complete<E>(
        &self,
        parts: &[PartId],
        ways: &mut Ways,
        options: &impl Fn(&RulePart) -> Range<u32>,
        visit: &mut impl FnMut(&[(PartId, u32)]) -> Result<(), E>,
    ) -> Result<(), E> {
        let pending = ways.pending.len();
        ways.pending.extend(parts.iter().rev());
        let Some(part) = ways.pending.pop() else { return visit(&ways.chosen) };
        with_stack(|| match &self[part] {
            RulePart::All(parts) => self.complete(parts, ways, options, visit),
            RulePart::Any(parts) => {
                let mut possible = parts.iter().filter(|&&part| self.holds(part, &|atom| !options(atom).is_empty()));
                possible.try_for_each(|&part| self.complete(&[part], ways, options, visit))
            }
            atom => options(atom).try_for_each(|option| {
                ways.chosen.push((part, option));
                self.complete(&[], ways, options, visit).map(|()| ways.chosen.truncate(ways.chosen.len() - 1))
            }),
        })?;
        ways.pending.push(part);
        ways.pending.truncate(pending);
        Ok(())
    }
}

impl Index<PartId> for Rules {
    type Output = RulePart;

    #[inline]
    fn index(&self, id: PartId) -> &RulePart {
        &self.parts[id.index()]
    }
}

//! The typing of dots, as relations between types that are solved when enough is known.
//!
//! The type of `x.y` is no function of one known type: `x` may be a channel, a constructor or a plain value, and `y`
//! may fill one field, several, or part of one. So each dot is a [`DotRelation`], and only what follows from it for
//! certain is concluded. One that cannot be solved yet waits for the variables that block it. If it still waits when
//! its definition is generalised, it becomes part of that definition's type and is tried again at each use.

use std::collections::VecDeque;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::store::{Form, Ty, TypeArena, Tys};
use super::unify::Clash;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DotRule {
    /// The parts, dotted together, have the type of the result.
    Dot,
    /// The same for a function's parameter, whose last variable completes the value if its type is not known.
    Parameter,
    /// The only part has the type of the result after zero or more fields.
    Yields,
}

#[derive(Clone, Copy, Debug)]
pub struct TypedPart {
    pub ty: Ty,
    pub span: Span,
    /// Whether it is a pattern. One of unknown type matches one component, or all that are left if it comes last.
    pub matches: bool,
}

impl TypedPart {
    pub fn value(ty: Ty, span: Span) -> TypedPart {
        TypedPart { ty, span, matches: false }
    }
}

pub type TypedParts = SmallVec<[TypedPart; 4]>;

#[derive(Clone, Debug)]
pub struct DotRelation {
    pub rule: DotRule,
    pub parts: TypedParts,
    pub result: Ty,
    pub span: Span,
    /// The use of a polymorphic definition that brought this copy here.
    pub used_at: Option<Span>,
}

impl DotRelation {
    pub fn types(&self) -> impl Iterator<Item = Ty> {
        self.parts.iter().map(|part| part.ty).chain([self.result])
    }
}

/// Why a relation cannot hold.
#[derive(Clone, Copy, Debug)]
pub enum DotError {
    /// The value at `span` has the wrong type: for a field of `owner`, if there is one.
    Mismatch { span: Span, expected: Ty, found: Ty, clash: Clash, owner: Option<Span> },
    /// The value is complete before this part.
    Surplus(TypedPart),
    /// Fields of these types are still to come.
    Missing(Ty),
    /// This is not, and cannot become, an event or a value of a datatype.
    NotYieldable(Ty),
}

/// The relations that are not solved yet.
#[derive(Clone, Debug, Default)]
pub struct DotQueue {
    relations: Vec<Option<DotRelation>>,
    waiting: HashMap<Ty, SmallVec<[usize; 2]>>,
    /// Tried in turn, so that a fault is found where the text first shows it.
    woken: VecDeque<usize>,
}

impl DotQueue {
    pub fn add(&mut self, relation: DotRelation) {
        self.woken.push_back(self.relations.len());
        self.relations.push(Some(relation));
    }

    pub fn waiting_for(&self, variable: Ty) -> usize {
        self.waiting.get(&variable).map_or(0, SmallVec::len)
    }

    pub fn wake(&mut self, variable: Ty) {
        if !self.waiting.is_empty() {
            self.woken.extend(self.waiting.remove(&variable).into_iter().flatten());
        }
    }

    /// Empties the queue, and gives the relations that were still waiting.
    pub fn take(&mut self) -> Vec<DotRelation> {
        self.waiting = HashMap::default();
        self.woken.clear();
        self.relations.drain(..).flatten().collect()
    }
}

/// Why a walk along the parts stopped short.
enum Stop {
    /// It cannot go on before this is known.
    Wait(Ty),
    /// It met [`Form::Any`], whose width is unknown.
    Abandon,
    Fault(DotError),
}

/// A component that is still to come, and the channel or constructor whose field it is.
#[derive(Clone, Copy)]
struct Expected {
    ty: Ty,
    owner: Option<Span>,
}

impl TypeArena {
    /// Solves all that can be solved now, and gives the relations that turned out not to hold.
    pub fn solve_pending(&mut self) -> Vec<(DotRelation, DotError)> {
        let mut faults = Vec::new();
        while let Some(index) = self.queue.woken.pop_front() {
            let Some(relation) = self.queue.relations[index].take() else { continue };
            if !self.spend(relation.parts.len()) {
                continue;
            }
            let mut waits = Tys::new();
            match self.solve(&relation, &mut waits) {
                Ok(()) => {}
                Err(Stop::Wait(variable)) => {
                    waits.push(variable);
                    self.wait(index, relation, &waits);
                }
                Err(Stop::Abandon) => self.abandon_relation(&relation),
                Err(Stop::Fault(fault)) => {
                    self.abandon_relation(&relation);
                    faults.push((relation, fault));
                }
            }
        }
        faults
    }

    fn wait(&mut self, index: usize, relation: DotRelation, types: &[Ty]) {
        for &ty in types {
            let ty = self.compress(ty);
            self.queue.waiting.entry(ty).or_default().push(index);
        }
        self.queue.relations[index] = Some(relation);
    }

    fn abandon_relation(&mut self, relation: &DotRelation) {
        for ty in relation.parts.iter().filter(|part| part.matches).map(|part| part.ty).chain([relation.result]) {
            if self.is_variable(ty) {
                self.abandon(ty);
            }
        }
    }

    /// `waits` receives further variables whose binding would let a stopped walk go on.
    fn solve(&mut self, relation: &DotRelation, waits: &mut Tys) -> Result<(), Stop> {
        if relation.rule == DotRule::Yields {
            return self.solve_yields(relation.parts[0], relation.result);
        }
        let whole = self.components(relation.result);
        let last = self.form(whole[whole.len() - 1]);
        if last == Form::Any || !self.spend(whole.len()) {
            return Err(Stop::Abandon);
        }
        if !matches!(last, Form::Variable | Form::Partial) {
            return Walk::new(self, relation, &whole).run();
        }
        match Walk::new(self, relation, &[]).run() {
            Err(Stop::Wait(variable)) if last == Form::Partial => {
                waits.push(variable);
                Walk::new(self, relation, &whole).run()
            }
            outcome => {
                waits.push(relation.result);
                outcome
            }
        }
    }

    fn solve_yields(&mut self, value: TypedPart, result: Ty) -> Result<(), Stop> {
        let found = match self.form(value.ty) {
            Form::Variable => return Err(Stop::Wait(value.ty)),
            Form::Any => return Err(Stop::Abandon),
            Form::Partial => self.children(value.ty)[1],
            Form::Event | Form::Datatype(_) | Form::Rigid(_) => value.ty,
            _ => return Err(Stop::Fault(DotError::NotYieldable(value.ty))),
        };
        self.agree(Expected { ty: result, owner: None }, found, value.span)
    }

    fn agree(&mut self, need: Expected, found: Ty, span: Span) -> Result<(), Stop> {
        let Expected { ty: expected, owner } = need;
        self.unify(expected, found)
            .map_err(|clash| Stop::Fault(DotError::Mismatch { span, expected, found, clash, owner }))
    }

    /// The components of a type whose width is known.
    fn known_components(&mut self, ty: Ty) -> Result<Tys, Stop> {
        match self.form(ty) {
            Form::Variable => Err(Stop::Wait(ty)),
            Form::Any => Err(Stop::Abandon),
            _ => {
                let components = self.components(ty);
                if self.spend(components.len()) { Ok(components) } else { Err(Stop::Abandon) }
            }
        }
    }

    /// Whether a value of this type can be written as several parts.
    fn is_divisible(&self, ty: Ty) -> bool {
        match self.form(ty) {
            Form::Datatype(id) => self.datatype_fields.get(&id).is_none_or(|fields| !fields.is_empty()),
            form => matches!(form, Form::Event | Form::Rigid(_) | Form::Partial),
        }
    }
}

/// One pass along the parts of a dot, from left to right. All that it concludes holds however the dot is solved, so
/// a walk that has to wait is simply made again later.
struct Walk<'a> {
    store: &'a mut TypeArena,
    relation: &'a DotRelation,
    /// Whether the result was known at the start, and so is at the bottom of `needs`.
    guided: bool,
    /// The next component is on top.
    needs: SmallVec<[Expected; 8]>,
    /// Unless guided: the components of the result so far. While there are needs, the last is unfinished.
    made: Tys,
}

impl<'a> Walk<'a> {
    fn new(store: &'a mut TypeArena, relation: &'a DotRelation, result: &[Ty]) -> Self {
        let needs = result.iter().rev().map(|&ty| Expected { ty, owner: None }).collect();
        Walk { store, relation, guided: !result.is_empty(), needs, made: Tys::new() }
    }

    fn run(mut self) -> Result<(), Stop> {
        let parts = &self.relation.parts;
        for (index, &part) in parts.iter().enumerate() {
            if self.store.is_variable(part.ty) {
                self.take_unknown(part, parts.len() - index)?;
                continue;
            }
            for component in self.store.known_components(part.ty)? {
                self.take(component, part)?;
            }
        }
        self.finish()
    }

    fn take(&mut self, component: Ty, part: TypedPart) -> Result<(), Stop> {
        let span = part.span;
        let (fields, found) = match self.store.form(component) {
            Form::Partial => (Some(self.store.children(component)[0]), self.store.children(component)[1]),
            _ => (None, component),
        };
        match self.needs.pop() {
            // Only a walk that starts without the result can tell how many fields a partial result lacks.
            Some(need) if fields.is_some() && self.store.form(need.ty) == Form::Partial => {
                self.store.agree(Expected { ty: self.store.children(need.ty)[1], ..need }, found, span)?;
                return Err(Stop::Wait(need.ty));
            }
            Some(need) => self.store.agree(need, found, span)?,
            None if self.guided => return Err(Stop::Fault(DotError::Surplus(part))),
            None => self.made.extend(self.store.known_components(found)?),
        }
        if let Some(fields) = fields {
            let fields = self.store.known_components(fields)?;
            self.needs.extend(fields.into_iter().rev().map(|ty| Expected { ty, owner: Some(span) }));
        }
        Ok(())
    }

    /// `remaining` counts this part and those after it.
    fn take_unknown(&mut self, part: TypedPart, remaining: usize) -> Result<(), Stop> {
        if self.guided && self.needs.is_empty() {
            return Err(Stop::Fault(DotError::Surplus(part)));
        }
        let completes = self.relation.rule == DotRule::Parameter && self.store.is_variable(self.relation.result);
        let width = match remaining {
            1 if self.guided || completes => self.needs.len(),
            1 => 0,
            _ if part.matches || self.guided && self.leaves_no_choice(remaining) => self.needs.len().min(1),
            _ => 0,
        };
        if width == 0 {
            return Err(Stop::Wait(part.ty));
        }
        let owner = self.needs[self.needs.len() - 1].owner;
        let ty = self.take_needs(width);
        self.store.agree(Expected { ty, owner }, part.ty, part.span)
    }

    /// Whether each part can only be one whole component.
    fn leaves_no_choice(&mut self, parts: usize) -> bool {
        let count = self.needs.len();
        parts >= count && self.store.spend(count) && !self.needs.iter().any(|need| self.store.is_divisible(need.ty))
    }

    fn take_needs(&mut self, count: usize) -> Ty {
        let types: Tys = self.needs.drain(self.needs.len() - count..).rev().map(|need| need.ty).collect();
        self.store.dotted(&types)
    }

    fn finish(mut self) -> Result<(), Stop> {
        let missing = (!self.needs.is_empty()).then(|| self.take_needs(self.needs.len()));
        if self.guided {
            return missing.map_or(Ok(()), |missing| Err(Stop::Fault(DotError::Missing(missing))));
        }
        if let (Some(missing), Some(last)) = (missing, self.made.last_mut()) {
            *last = self.store.make(Form::Partial, &[missing, *last]);
        }
        let found = self.store.dotted(&self.made);
        self.store.agree(Expected { ty: self.relation.result, owner: None }, found, self.relation.span)
    }
}

//! The types of the built-ins: constant data, turned into a type at each use, so that a script pays only for the
//! built-ins that it names.

use super::checker::Inference;
use super::store::{Form, Ty, TypeArena, Tys};
use crate::names::{Builtin, Constraint};
use crate::source::Span;

#[derive(Clone, Copy)]
enum Signature {
    Is(Ty),
    /// The first or second variable, and a class that it must belong to.
    Variable(usize, Option<Constraint>),
    Of(Form, &'static [Signature]),
}

use Signature::{Is, Of, Variable};

const INT: Signature = Is(Ty::INT);
const BOOL: Signature = Is(Ty::BOOL);
const EVENT: Signature = Is(Ty::EVENT);
const EVENTS: Signature = Is(Ty::EVENTS);
const PROC: Signature = Is(Ty::PROC);
const A: Signature = Variable(0, None);
const B: Signature = Variable(1, None);
const EQ_A: Signature = Variable(0, Some(Constraint::Eq));
const EQ_B: Signature = Variable(1, Some(Constraint::Eq));
const SET_A: Signature = Variable(0, Some(Constraint::Set));
const SET_B: Signature = Variable(1, Some(Constraint::Set));
const YIELDABLE_B: Signature = Variable(1, Some(Constraint::Yieldable));

macro_rules! set {
    ($element:expr) => {
        Of(Form::Set, &[$element])
    };
}

macro_rules! sequence {
    ($element:expr) => {
        Of(Form::Sequence, &[$element])
    };
}

macro_rules! pair {
    ($first:expr, $second:expr) => {
        Of(Form::Tuple, &[$first, $second])
    };
}

macro_rules! function {
    ($($parameter:expr),* => $result:expr) => {
        Of(Form::Function, &[$($parameter,)* $result])
    };
}

const MAP: Signature = Of(Form::Map, &[SET_A, B]);
const STRING: Signature = sequence!(Is(Ty::CHAR));
const EVENT_PAIRS: Signature = set!(pair!(EVENT, EVENT));

fn signature(builtin: Builtin) -> Signature {
    use Builtin::*;
    match builtin {
        Int => set!(INT),
        Bool => set!(BOOL),
        Char => set!(Is(Ty::CHAR)),
        Events => EVENTS,
        Proc => set!(PROC),
        True | False => BOOL,
        Union | Inter | Diff => function!(set!(SET_A), set!(A) => set!(A)),
        UnionAll | InterAll => function!(set!(set!(SET_A)) => set!(A)),
        Member => function!(EQ_A, set!(A) => BOOL),
        Card => function!(set!(EQ_A) => INT),
        Empty => function!(set!(EQ_A) => BOOL),
        ToSet => function!(sequence!(SET_A) => set!(A)),
        ToSequence => function!(set!(EQ_A) => sequence!(A)),
        Subsets => function!(set!(SET_A) => set!(set!(A))),
        Sequences => function!(set!(SET_A) => set!(sequence!(A))),
        Length => function!(sequence!(A) => INT),
        Null => function!(sequence!(A) => BOOL),
        Head => function!(sequence!(A) => A),
        Tail => function!(sequence!(A) => sequence!(A)),
        Concat => function!(sequence!(sequence!(A)) => sequence!(A)),
        Elem => function!(EQ_A, sequence!(A) => BOOL),
        EmptyMap => MAP,
        MapFromList => function!(sequence!(pair!(A, B)) => MAP),
        MapToList => function!(MAP => sequence!(pair!(A, B))),
        MapLookup => function!(MAP, A => B),
        MapMember => function!(MAP, A => BOOL),
        MapUpdate => function!(MAP, A, B => MAP),
        MapDelete => function!(MAP, A => MAP),
        MapUpdateMultiple => function!(MAP, sequence!(pair!(A, B)) => MAP),
        Maps => function!(set!(A), set!(SET_B) => set!(MAP)),
        Error => function!(STRING => A),
        Show => function!(A => STRING),
        Extensions => function!(Of(Form::Partial, &[A, YIELDABLE_B]) => set!(A)),
        Productions => function!(A => set!(B)),
        Stop | Skip | Div | Timestop => PROC,
        Run | Chaos => function!(EVENTS => PROC),
        Buffer => function!(INT, EVENT_PAIRS => PROC),
        WeakBuffer => function!(INT, EVENT, EVENT_PAIRS => PROC),
        SignalBuffer => function!(INT, EVENT, EVENT, EVENT_PAIRS => PROC),
        Wait => function!(INT => PROC),
        WaitBetween => function!(INT, INT => PROC),
        Urgent => function!(EVENTS, PROC => PROC),
        TimedPriority | Sbisim | Dbisim | Wbisim | TauLoopFactor | Diamond | Normal | Normalise | Explicate
        | LazyEnumerate | LazyNorm | ModelCompress | Chase | ChaseNoCache | Deter | Loop => function!(PROC => PROC),
        Prioritise | PrioritiseNoCache => function!(PROC, sequence!(EVENTS) => PROC),
        PrioritisePartialOrder => function!(PROC, EVENTS, EVENT_PAIRS, EVENTS => PROC),
        TraceWatchdog | FailureWatchdog => function!(PROC, EVENTS, EVENT => PROC),
        MTransClose => function!(set!(pair!(EQ_A, A)), set!(A) => set!(pair!(A, A))),
        RelationalImage => function!(set!(pair!(EQ_A, SET_B)) => function!(A => set!(B))),
        RelationalInverseImage => function!(set!(pair!(SET_A, EQ_B)) => function!(B => set!(A))),
        Transpose => function!(set!(pair!(SET_A, SET_B)) => set!(pair!(B, A))),
    }
}

impl Builtin {
    /// The number of arguments in each group, as its type gives them. A constant has no groups.
    pub fn groups(self) -> impl Iterator<Item = usize> {
        let children = |signature| if let Of(Form::Function, children) = signature { Some(children) } else { None };
        let functions = std::iter::successors(children(signature(self)), move |function| children(*function.last()?));
        functions.map(|function| function.len() - 1)
    }
}

impl Inference<'_> {
    /// The type of a built-in for its use at `span`.
    pub fn builtin_type(&mut self, builtin: Builtin, span: Span) -> Ty {
        let mut variables = [None; 2];
        let ty = self.store.build(signature(builtin), &mut variables);
        if let (Builtin::Productions, [Some(start), Some(complete)]) = (builtin, variables) {
            self.yields(start, complete, span);
        }
        ty
    }
}

impl TypeArena {
    fn build(&mut self, signature: Signature, variables: &mut [Option<Ty>; 2]) -> Ty {
        match signature {
            Is(Ty::INT) => self.int(),
            Is(ty) => ty,
            Variable(index, class) => {
                let variable = *variables[index].get_or_insert_with(|| self.variable());
                if let Some(class) = class {
                    self.classes_mut(variable).set(class, true);
                }
                variable
            }
            Of(form, children) => {
                let children: Tys = children.iter().map(|&child| self.build(child, variables)).collect();
                self.make(form, &children)
            }
        }
    }
}

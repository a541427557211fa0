//! The constructs that have the same shape in the syntax tree, the resolved program and compiled code.
//!
//! Each is generic in what that stage has for an expression (`E`), a pattern (`P`) and the pairs of a link (`L`).

use itertools::Either::{self, Left, Right};
use smallvec::{SmallVec, smallvec};

use super::ChainOperator;

/// What stands before the `|` of a set or sequence.
#[derive(Clone, Debug, PartialEq)]
pub enum Head<E> {
    Items(Vec<E>),
    /// `m..n`, or the endless `m..`.
    Range(E, Option<E>),
}

/// A generator's variables are visible in the statements after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatementOf<E, P = E> {
    /// `p <- e` or `p : e`
    Generator(P, E),
    Guard(E),
}

impl<E, P> StatementOf<E, P> {
    /// Translates it for the next stage. The source goes first, since it cannot see what the pattern binds.
    pub fn map<S, F, Q>(self, stage: &mut S, expr: fn(&mut S, E) -> F, bind: fn(&mut S, P) -> Q) -> StatementOf<F, Q> {
        match self {
            Self::Guard(condition) => StatementOf::Guard(expr(stage, condition)),
            Self::Generator(pattern, source) => {
                let source = expr(stage, source);
                StatementOf::Generator(bind(stage, pattern), source)
            }
        }
    }
}

/// The `a <- b` of a renaming or the `a <-> b` of a link. The statements scope over the pairs alone.
#[derive(Clone, Debug, PartialEq)]
pub struct PairsOf<E, P = E> {
    pub pairs: Vec<(E, E)>,
    pub statements: Vec<StatementOf<E, P>>,
}

/// A field of a prefix. A dot stays inside its field: `c?x.y` is one input with a dotted pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldOf<E, P = E> {
    /// `!e`
    Output(E),
    /// `?p` or `?p:S`
    Input(P, Option<E>),
    /// `$p` or `$p:S`
    Nondeterministic(P, Option<E>),
}

/// An operator between two processes. It converts to its spelling, with a `_` for each of its arguments.
#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
pub enum ProcessOperator<E, L> {
    #[strum(serialize = ";")]
    Sequential,
    #[strum(serialize = "[>")]
    SlidingChoice,
    #[strum(serialize = "[>{_}")]
    Timeout(E),
    #[strum(serialize = "/\\")]
    Interrupt,
    #[strum(serialize = "/\\{_}")]
    TimedInterrupt(E),
    #[strum(serialize = "[+ _ +]")]
    SynchronisingChoice(E),
    #[strum(serialize = "/+ _ +\\")]
    SynchronisingInterrupt(E),
    #[strum(serialize = "[| _ |>")]
    Exception(E),
    #[strum(serialize = "[| _ |]")]
    Parallel(E),
    #[strum(serialize = "[_ || _]")]
    Alphabetised(E, E),
    #[strum(serialize = "[_]")]
    Linked(L),
}

impl<E: Copy, L> ProcessOperator<E, L> {
    /// What is written inside the operator, from left to right.
    pub fn arguments(&self) -> SmallVec<[Either<E, &L>; 2]> {
        use ProcessOperator::*;
        match *self {
            Sequential | SlidingChoice | Interrupt => smallvec![],
            Timeout(delay) | TimedInterrupt(delay) => smallvec![Left(delay)],
            SynchronisingChoice(a) | SynchronisingInterrupt(a) | Exception(a) | Parallel(a) => smallvec![Left(a)],
            Alphabetised(a, b) => smallvec![Left(a), Left(b)],
            Linked(ref links) => smallvec![Right(links)],
        }
    }

    /// Translates it for the next stage.
    pub fn map<S, F, M>(
        &self,
        stage: &mut S,
        expr: fn(&mut S, E) -> F,
        links: impl FnOnce(&mut S, &L) -> M,
    ) -> ProcessOperator<F, M> {
        use ProcessOperator::*;
        match *self {
            Sequential => Sequential,
            SlidingChoice => SlidingChoice,
            Timeout(delay) => Timeout(expr(stage, delay)),
            Interrupt => Interrupt,
            TimedInterrupt(delay) => TimedInterrupt(expr(stage, delay)),
            SynchronisingChoice(set) => SynchronisingChoice(expr(stage, set)),
            SynchronisingInterrupt(set) => SynchronisingInterrupt(expr(stage, set)),
            Exception(set) => Exception(expr(stage, set)),
            Parallel(set) => Parallel(expr(stage, set)),
            Alphabetised(left, right) => Alphabetised(expr(stage, left), expr(stage, right)),
            Linked(ref pairs) => Linked(links(stage, pairs)),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReplicatedOperator<E, L> {
    Chain(ChainOperator),
    /// `;`, which draws from sequences.
    Sequential,
    /// `[+ A +]`. The set cannot see the bound variables.
    SynchronisingChoice(E),
    /// `[| A |]`. The set cannot see the bound variables.
    Parallel(E),
    /// `|| statements @ [A] P`. The alphabet sees the bound variables.
    Alphabetised(E),
    /// `[a <-> b]`, which draws from sequences. The links see the bound variables.
    Linked(L),
}

impl<E: Copy, L> ReplicatedOperator<E, L> {
    /// Translates it for the next stage.
    pub fn map<S, F, M>(
        &self,
        stage: &mut S,
        expr: fn(&mut S, E) -> F,
        links: impl FnOnce(&mut S, &L) -> M,
    ) -> ReplicatedOperator<F, M> {
        use ReplicatedOperator::*;
        match *self {
            Chain(operator) => Chain(operator),
            Sequential => Sequential,
            SynchronisingChoice(set) => SynchronisingChoice(expr(stage, set)),
            Parallel(set) => Parallel(expr(stage, set)),
            Alphabetised(set) => Alphabetised(expr(stage, set)),
            Linked(ref pairs) => Linked(links(stage, pairs)),
        }
    }
}

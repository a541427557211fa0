//! Why a script is not admitted, and how to write it so that it is.

use crate::diagnostic::Diagnostic;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inadmissible {
    Size,
    Number,
    Huge,
    Range,
    SetUse,
    ProcessKey,
    Channel,
    Draw,
    Comprehension,
    Order,
    Choice,
    Family,
    Priority,
    Section,
    TimedPrefix,
    Untyped,
    // These show only in the terms.
    Placement,
    PartialFamily,
    NoFamily,
    Urgency,
    Hiding,
}

impl Inadmissible {
    /// `size` is the name of the open constant.
    pub fn diagnostic(self, size: &str, span: Span) -> Diagnostic {
        let (fault, advice) = self.words();
        Diagnostic::error(format!("this cannot be proved for any {size}: {}", fault.replace("{N}", size)))
            .at(span)
            .note(format!(
                "an identity is a member of a set such as `{{1..{size}}}`, and may only be stored and compared"
            ))
            .note(advice.replace("{N}", size))
    }

    fn words(self) -> (&'static str, &'static str) {
        use Inadmissible::*;
        match self {
            Size => (
                "{N} is used other than as the top of a set",
                "write `Id = {1..{N}}`, and pass on `Id` or its members instead of {N}",
            ),
            Number => (
                "an identity is used as a number",
                "for the next identity after `c`, offer any later one: `[] d : Id @ d > c & next.d -> ...`",
            ),
            Huge => ("this number is too large", "keep numbers below 2^61"),
            Range => (
                "this range of identities is not constant",
                "draw from `{1..{N}}` with a guard: `[] j : Id @ j < i & c.j -> ...`",
            ),
            SetUse => (
                "this can count or list a set of identities",
                "use only `member`, `union`, `inter`, `diff` and `Union` on such sets, and on sets of events",
            ),
            ProcessKey => (
                "a process is a member of a set or a key of a map",
                "use a value of a datatype that stands for the process, or keep the processes in a sequence",
            ),
            Channel => (
                "this channel carries a collection of identities",
                "send them one at a time, or let each receiver choose whether it is in the set",
            ),
            Draw => (
                "this chooses among identities, and no event shows which",
                "offer them on a channel with `c?j`, and hide that channel above the family",
            ),
            Comprehension => (
                "the identity drawn here is not a field of each result",
                "keep it in the result, as in `{c.j | j <- Id}`",
            ),
            Order => (
                "a set or a renaming depends on the order of identities",
                "compare in a guard instead: `[] j : Id @ j > i & c.j -> ...`",
            ),
            Choice => (
                "this choice is not among prefixes that show the identity",
                "write out each prefix, with the identity as a field: `[] j : Id @ guard & c.j -> P(j)`",
            ),
            Family => (
                "a family has one identity for each process, and no condition",
                "write `||| i : Id @ P(i)`, and leave identities out with `diff`",
            ),
            Priority => (
                "priority, `chase`, `deter` and the watchdogs depend on what other processes offer",
                "check the process without it: priority, `chase` and `deter` only remove traces",
            ),
            Section => ("this is in a `Timed` section", "write the timed operators outside any section"),
            TimedPrefix => ("this prefix reads the time", "use a timeout, `[>{d}`, in place of `@`"),
            Untyped => (
                "the type of this does not follow from its uses alone",
                "write it so that it needs no annotation, with one part of a dot for each field, \
                 and with few dots of values whose types are left open",
            ),
            Placement => (
                "this family is not the only one, at the top of the implementation",
                "have one family, beneath nothing but `|||`, `[| |]`, `[ || ]`, hiding and `URGENT`",
            ),
            PartialFamily => (
                "this parallel operator is over only some of the identities",
                "write out its operands, as in `P(i) ||| P(j)`; a family is over all identities but some constants",
            ),
            NoFamily => (
                "no family that grows with {N} is there from the start",
                "have one, over all identities but some constants, with no prefix before it; \
                 for a fixed set of processes, give {N} its value",
            ),
            Urgency => ("`URGENT` is used within one of the processes", "put it around the family"),
            Hiding => (
                "the specification hides an event that holds an identity",
                "leave that event visible, and let the specification ignore it",
            ),
        }
    }
}

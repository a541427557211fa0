//! The generator itself: a fault where two operators meet is found only if they do meet.

use std::collections::BTreeSet;

use crate::reference::data::Domain;
use crate::reference::generate::{Dialect, Generator};
use crate::reference::syntax::Operator::*;
use crate::reference::syntax::{NORMAL_FORMS, Priority, Process};

/// The family of an operator, for all but the commonest.
fn family(node: &Process) -> Option<&'static str> {
    Some(match &node.operator {
        Chaos(_) => "CHAOS",
        Run(_) => "RUN",
        Div => "DIV",
        Timestop => "TIMESTOP",
        WaitBetween(..) => "WAIT_BETWEEN",
        Replicated(_, Domain::Listed(values), _) if values.is_empty() => "empty replication",
        Prefix(prefix) if prefix.elapsed.is_some() => "a@u",
        Hide(_) | Project(_) => "hiding",
        Rename(_) => "renaming",
        Prioritise(Priority::Levels(_)) => "prioritise",
        Prioritise(Priority::Order { .. }) => "prioritisepo",
        Prioritise(Priority::Timed) => "timed_priority",
        Urgent(_) => "URGENT",
        Compress(function) if NORMAL_FORMS.contains(function) => "normal form",
        Compress(_) => "quotient",
        Chase => "chase",
        Interrupt(_) => "interrupt",
        Exception(_) => "exception",
        SlidingChoice => "sliding choice",
        Timeout(_) => "timeout",
        TimedInterrupt(_) => "timed interrupt",
        Parallel(_) | Alphabetised(..) => "parallel",
        Link(_) => "link",
        _ => return None,
    })
}

#[test]
fn the_generator_puts_every_operator_beneath_every_other() {
    let mut pairs = BTreeSet::new();
    // Only in this dialect do all the operators occur.
    for seed in 0..10_000 {
        let mut generator = Generator::new(seed, Dialect::Sections);
        let system = generator.system();
        generator.script.define(system);
        let script = generator.script;
        for outer in script.definitions.iter().flat_map(|definition| definition.body.nodes()) {
            let Some(above) = family(outer) else { continue };
            let bodies = script.named_by([outer]).into_iter().map(|name| &script.definitions[name].body);
            let beneath = outer.operands.iter().chain(bodies).flat_map(Process::nodes).filter_map(family);
            pairs.extend(beneath.map(|beneath| (above, beneath)));
        }
    }
    let (outer, inner): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().copied().unzip();
    assert_eq!((outer.len(), inner.len()), (18, 23), "{outer:?} above {inner:?}");
    let all = outer.iter().flat_map(|&above| inner.iter().map(move |&beneath| (above, beneath)));
    let missing: Vec<_> = all.filter(|pair| !pairs.contains(pair)).collect();
    assert!(missing.is_empty(), "the first never stands above the second: {missing:?}");
}

//! Names the recursion that kept nesting an operator, for the message of a check that reached a limit.

use std::time::Duration;

use crate::limits::Limits;
use crate::names::{ExprId, ExprKind, Name};
use crate::semantics::Semantics;
use crate::source::Sources;

/// A limit has been reached already, so the search for a culprit is given only this long.
const PATIENCE: Duration = Duration::from_millis(100);

/// The recursion that made the operator which repeats in the deepest state, if that is what grew.
pub fn culprit(semantics: &Semantics, sources: &Sources) -> Option<String> {
    let program = semantics.evaluator.program();
    let mut repeating = semantics.repeating_operators().into_iter();
    let search = || {
        repeating.find_map(|(enclosure, places)| {
            let is_running = |id: ExprId| match program[id].kind {
                ExprKind::Name(Name::Definition(definition)) => places.contains(&program[definition].span),
                _ => places.contains(&program[id].span),
            };
            let found = program.recursions(is_running).find(|found| found.enclosure == enclosure)?;
            let span = program[found.operator].span;
            let (line, file) = (sources.start(span).line, sources.file(span).name());
            Some(format!("{found} on line {line} of {file}, and nests it deeper each time"))
        })
    };
    Limits::new(Some(PATIENCE), None, Default::default()).watch(search).ok()?
}

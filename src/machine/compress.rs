//! Computes the compression functions: each argument is compiled, explored and handed to [`crate::lts`].

use super::chase::Chase;
use super::explorer::{Explorer, explore};
use crate::diagnostic::Diagnostic;
use crate::eval::{Compression, Error, Result, TermId};
use crate::event::Event;
use crate::lts::{self, Keep, Lts};
use crate::process::{Compressions, Fidelity, Graph, GraphBody, Reading, Semantics, Time};

/// The [`crate::process::Compressor`].
pub fn compress(semantics: &mut Semantics, asked: Compression, source: TermId, outer: Reading) -> Result<TermId> {
    let Some(compression) = sound(asked, outer)? else { return semantics.settle(source, outer) };
    // What a function that changes the meaning makes of its argument must not depend on the context.
    let reading = match compression {
        Compression::Chase => Reading::new(Time::Untimed, outer.fidelity.min(Fidelity::Failures)),
        _ if changes_meaning(compression) => Reading::new(Time::Untimed, Fidelity::Failures),
        _ => Reading { compressions: Compressions::Computed, ..outer },
    };
    let body = if compression == Compression::Chase {
        let chased = Reading { compressions: Compressions::Chased, ..reading };
        let settled = semantics.settle(source, chased)?;
        GraphBody::Lazy(Some(Box::new(Chase::new(Explorer::new(semantics, settled, chased)?, outer))))
    } else {
        let settled = semantics.settle(source, reading)?;
        let graph = match explore(semantics, settled, reading, usize::MAX) {
            // The context may never let the argument reach its fault, so it goes on uncompressed.
            Err(Error::Script(_) | Error::Imprecise { .. })
                if !changes_meaning(compression) && outer.compressions != Compressions::Chased =>
            {
                return Ok(settled);
            }
            graph => apply(semantics, compression, graph?.unwrap_or_default(), reading)?,
        };
        let label = outer.acceptance_label();
        GraphBody::Explicit(if label == Event::TAU {
            graph
        } else {
            graph.relabelled(|event| if event == Event::TAU { label } else { event })
        })
    };
    Ok(semantics.add_graph(Graph { compression, source, reading, body }))
}

fn changes_meaning(compression: Compression) -> bool {
    use Compression::{Chase, Deter, FailureWatchdog, TraceWatchdog};
    matches!(compression, Chase | Deter | TraceWatchdog(..) | FailureWatchdog(..))
}

/// The compression to use in place of the one asked for, or `None` to use the argument as it is.
fn sound(asked: Compression, reading: Reading) -> Result<Option<Compression>> {
    use Compression::{DelayBisimulation, Diamond, LazyEnumerate, ModelCompress, Normal, TauLoopFactor};
    if changes_meaning(asked) && reading.fidelity == Fidelity::Structure {
        return Err(Error::Unsupported("it uses `chase`, `deter` or a watchdog".into()));
    }
    if changes_meaning(asked) && reading.time != Time::Untimed {
        let diagnostic = Diagnostic::error("`chase`, `deter` and the watchdogs cannot be applied to a timed process")
            .note("they would not keep its timed meaning; `sbisim`, `dbisim` and `wbisim` do");
        return Err(Error::Script(diagnostic.into()));
    }
    let (removes_taus, coarse) =
        (matches!(asked, Diamond | Normal | ModelCompress), reading.fidelity <= Fidelity::Failures);
    Ok(match reading.compressions {
        _ if changes_meaning(asked) => Some(asked),
        // The normal form is the only graph without τs that is the same however the states are numbered.
        Compressions::Chased => (removes_taus && coarse).then_some(Normal),
        Compressions::Ignored => None,
        _ if asked == LazyEnumerate || reading.fidelity == Fidelity::Structure => None,
        _ if reading.fidelity == Fidelity::Steps => Some(Compression::StrongBisimulation),
        _ if (removes_taus || asked == TauLoopFactor) && !coarse => Some(DelayBisimulation),
        Compressions::Computed => Some(asked),
    })
}

fn apply(semantics: &mut Semantics, compression: Compression, graph: Lts, reading: Reading) -> Result<Lts> {
    let limits = &semantics.evaluator.limits().clone();
    let keep = if reading.fidelity == Fidelity::Traces { Keep::Traces } else { Keep::Failures };
    let compressed = match compression {
        Compression::Explicate | Compression::LazyEnumerate | Compression::Chase => Ok(graph),
        Compression::StrongBisimulation => lts::sbisim(&graph, limits),
        Compression::DelayBisimulation => lts::dbisim(&graph, limits),
        Compression::WeakBisimulation => lts::wbisim(&graph, limits),
        Compression::TauLoopFactor => lts::tau_loop_factor(&graph, limits),
        Compression::Diamond => lts::diamond(&graph, keep, limits),
        Compression::Normal => lts::normal(&graph, keep, limits),
        Compression::ModelCompress => lts::model_compress(&graph, keep, limits),
        Compression::Deter => lts::deter(&graph, |left, right| semantics.evaluator.compare_events(left, right), limits),
        Compression::TraceWatchdog(alphabet, bark) => {
            lts::trace_watchdog(&graph, &semantics.evaluator.members(alphabet)?, bark, limits)
        }
        Compression::FailureWatchdog(alphabet, bark) => {
            lts::failure_watchdog(&graph, &semantics.evaluator.members(alphabet)?, bark, limits)
        }
    };
    compressed.map_err(|limit| Error::Limit(limit, "a compression".into()))
}

//! Computes the compression functions: each argument is compiled, explored and handed to [`crate::lts`].

use super::Compiler;
use super::chase::Chase;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::lts::{self, Keep, Lts};
use crate::semantics::{Graph, GraphBody, Semantics};
use crate::term::{Compression, Compressions, Context, Equivalence, TermId, Time};

impl Compiler {
    /// The head-normal term that stands for a compression of `source`, which is sound in the `outer` context.
    pub(super) fn compress(&mut self, compression: Compression, source: TermId, outer: Context) -> Result<TermId> {
        let context = if compression.changes_meaning() && compression != Compression::Chase {
            Context::new(Time::Untimed, Equivalence::Failures)
        } else {
            Context { compressions: Compressions::Computed, pick: Event::TAU, ..outer }
        };
        if compression == Compression::Chase {
            let chase = Chase::new(self, source, outer)?;
            let (graph, start) =
                self.add_graph(Graph { compression, source, context, body: GraphBody::Partial(Default::default()) });
            self.chases.insert(graph, Some(Box::new(chase)));
            return Ok(start);
        }
        let head_normal = self.head_normal_form(source, context)?;
        let mut graph = match self.explore(head_normal, context, usize::MAX) {
            // The context may never let the argument reach its fault, so it goes on uncompressed.
            Err(Error::Script(_) | Error::Imprecise { .. })
                if !compression.changes_meaning() && outer.compressions != Compressions::Chased =>
            {
                return Ok(head_normal);
            }
            graph => apply(self, compression, graph?.unwrap_or_default(), context)?,
        };
        if outer.compressions == Compressions::Chased {
            // Hiding must not hand `chase` a choice that a normal form would have removed.
            if compression == Compression::StrongBisimulation {
                graph = graph.with_choices_as_taus();
            }
            let label = if compression == Compression::Normal { outer.pick } else { Event::UNCHASED };
            graph = graph.relabelled(|event| if event == Event::TAU { label } else { event });
        }
        Ok(self.add_graph(Graph { compression, source, context, body: GraphBody::Whole(graph) }).1)
    }
}

fn apply(semantics: &mut Semantics, compression: Compression, graph: Lts, context: Context) -> Result<Lts> {
    let limits = &semantics.evaluator.limits().clone();
    let keep = match context.equivalence {
        Equivalence::Traces => Keep::Traces,
        Equivalence::Failures => Keep::Failures,
        _ => Keep::Acceptances,
    };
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
            lts::watchdog(&graph, Keep::Traces, &semantics.evaluator.members(alphabet)?, bark, limits)
        }
        Compression::FailureWatchdog(alphabet, bark) => {
            lts::watchdog(&graph, Keep::Failures, &semantics.evaluator.members(alphabet)?, bark, limits)
        }
    };
    compressed.map_err(|limit| Error::Limit(limit, "a compression".into()))
}

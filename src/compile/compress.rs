//! Computes the compression functions: each argument is compiled, explored and handed to [`crate::lts`].
//!
//! One that keeps the meaning is only a hint, and may cost more than it saves. So its work is counted, and it can be
//! postponed when an allowance is spent, or left out altogether.

use hashbrown::HashMap;

use super::chase::Chase;
use super::{Compiler, Explorer};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::Limits;
use crate::lts::{self, Keep, Lts};
use crate::semantics::{Graph, GraphBody, Semantics};
use crate::term::{Compression, Compressions, Context, Equivalence, TermId, Time};

/// What it costs to list and store one state or edge of an argument, in transitions of a search.
const EXPLORATION_COST: u64 = 3;
/// What it usually costs to reduce one.
const REDUCTION_COST: u64 = 6;
/// A transition of a search costs as much as this many steps of a reduction.
const STEPS_PER_WORK: u64 = 2;
/// A reduction cannot be paused, so it may overrun its estimate by this factor before it is abandoned.
const OVERRUN: u64 = 2;

/// The compressions that have been begun.
#[derive(Default)]
pub(super) struct Postponed {
    /// The work that they may still do, if it is limited.
    pub allowance: Option<i64>,
    unfinished: HashMap<(TermId, Context), Unfinished>,
}

struct Unfinished {
    /// `None` once the graph is whole.
    explorer: Option<Explorer>,
    graph: Lts,
    /// What is left of the work that any compression may do without being charged.
    credit: i64,
    /// The work to be set aside before the graph is reduced.
    estimate: u64,
}

impl Compiler {
    /// The head-normal term that stands for `term`, which is a compression of `source` and sound in the `outer` context.
    pub(super) fn compress(
        &mut self,
        term: TermId,
        (compression, source): (Compression, TermId),
        outer: Context,
    ) -> Result<TermId> {
        let is_small = outer.compressions == Compressions::Small;
        let compressions = if is_small { Compressions::Small } else { Compressions::Computed };
        let context = if compression.changes_meaning() && compression != Compression::Chase {
            Context { compressions, ..Context::new(Time::Untimed, Equivalence::Failures) }
        } else {
            Context { compressions, pick: Event::TAU, ..outer }
        };
        if compression == Compression::Chase {
            let chase = Chase::new(self, source, outer)?;
            let (graph, start) =
                self.add_graph(Graph { compression, source, context, body: GraphBody::Partial(Default::default()) });
            self.chases.insert(graph, Some(Box::new(chase)));
            return Ok(start);
        }
        let is_hint = !compression.changes_meaning() && outer.compressions != Compressions::Chased;
        let computed = Context { compressions: Compressions::Computed, ..outer };
        if let Some(known) = self.known_head_normal_form(term, computed).filter(|_| is_small && is_hint) {
            return Ok(known);
        }
        let head_normal = self.head_normal_form(source, context)?;
        let credit = self.thresholds.small_compression_work;
        let mut work = match self.postponed.unfinished.remove(&(term, outer)) {
            Some(work) => work,
            None => match Explorer::new(self, head_normal, context) {
                Err(Error::Script(_) | Error::Imprecise { .. }) if is_hint => return Ok(head_normal),
                explorer => Unfinished { explorer: Some(explorer?), graph: Lts::default(), credit, estimate: 0 },
            },
        };
        let mut graph = match self.resume(&mut work, compression, context, is_hint) {
            // The context may never let the argument reach its fault, so it goes on uncompressed.
            Err(Error::Script(_) | Error::Imprecise { .. }) if is_hint => return Ok(head_normal),
            Ok(None) if is_small => return Ok(head_normal),
            Ok(None) | Err(Error::Postponed) => {
                self.postponed.unfinished.insert((term, outer), work);
                return Err(Error::Postponed);
            }
            Ok(Some(graph)) => graph,
            Err(error) => return Err(error),
        };
        drop(work);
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

    /// Goes on with a compression. `None` if it is a hint, and needs more work than it may do.
    fn resume(
        &mut self,
        work: &mut Unfinished,
        compression: Compression,
        context: Context,
        is_hint: bool,
    ) -> Result<Option<Lts>> {
        let available = |this: &Self, credit: i64| match this.postponed.allowance {
            _ if !is_hint => u64::MAX,
            _ if context.compressions == Compressions::Small => credit as u64,
            Some(allowance) => (credit + allowance.max(0)) as u64,
            None => u64::MAX,
        };
        let size = |graph: &Lts| (graph.state_count() + graph.edge_count()) as u64;
        while let Some(explorer) = &mut work.explorer {
            if available(self, work.credit) == 0 {
                return Ok(None);
            }
            let before = size(&work.graph);
            explorer.extend(self, &mut work.graph)?;
            self.charge(&mut work.credit, EXPLORATION_COST * (size(&work.graph) - before));
            if work.graph.state_count() == explorer.states.count() {
                (work.explorer, work.estimate) = (None, REDUCTION_COST * size(&work.graph));
            }
        }
        let available = available(self, work.credit);
        if available < work.estimate {
            return Ok(None);
        }
        let most = available.max(work.estimate * OVERRUN).saturating_mul(STEPS_PER_WORK).min(i64::MAX as u64);
        let limits = self.evaluator.limits().clone();
        let (reduced, steps) = limits.metered(most, |limits| apply(self, compression, &work.graph, context, limits));
        self.charge(&mut work.credit, steps / STEPS_PER_WORK);
        if steps > most {
            work.estimate = 2 * most / STEPS_PER_WORK;
            return Ok(None);
        }
        reduced.map(Some)
    }

    fn charge(&mut self, credit: &mut i64, work: u64) {
        let free = (work as i64).min(*credit);
        *credit -= free;
        self.postponed.allowance.iter_mut().for_each(|allowance| *allowance -= work as i64 - free);
    }

    /// Frees what postponed compressions have done.
    pub fn drop_postponed(&mut self) {
        self.postponed.unfinished = HashMap::new();
    }
}

fn apply(
    semantics: &mut Semantics,
    compression: Compression,
    graph: &Lts,
    context: Context,
    limits: &Limits,
) -> Result<Lts> {
    let keep = match context.equivalence {
        Equivalence::Traces => Keep::Traces,
        Equivalence::Failures => Keep::Failures,
        _ => Keep::Acceptances,
    };
    let compressed = match compression {
        Compression::Explicate | Compression::LazyEnumerate | Compression::Chase | Compression::Marker(_) => {
            Ok(graph.clone())
        }
        Compression::StrongBisimulation => lts::sbisim(graph, limits),
        Compression::DelayBisimulation => lts::dbisim(graph, limits),
        Compression::WeakBisimulation => lts::wbisim(graph, limits),
        Compression::TauLoopFactor => lts::tau_loop_factor(graph, limits),
        Compression::Diamond => lts::diamond(graph, keep, limits),
        Compression::Normal => lts::normal(graph, keep, limits),
        Compression::ModelCompress => lts::model_compress(graph, keep, limits),
        Compression::Deter => lts::deter(graph, |left, right| semantics.evaluator.compare_events(left, right), limits),
        Compression::TraceWatchdog(alphabet, bark) => {
            lts::watchdog(graph, Keep::Traces, &semantics.evaluator.members(alphabet)?, bark, limits)
        }
        Compression::FailureWatchdog(alphabet, bark) => {
            lts::watchdog(graph, Keep::Failures, &semantics.evaluator.members(alphabet)?, bark, limits)
        }
    };
    compressed.map_err(|limit| Error::Limit(limit, "a compression".into()))
}

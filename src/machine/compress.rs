//! Computes the compression functions: each argument is compiled, explored and handed to [`crate::lts`].

use hashbrown::HashMap;

use super::explorer::{Explorer, explore};
use crate::diagnostic::Diagnostic;
use crate::eval::{Compression, Error, Result, TermId};
use crate::event::Event;
use crate::lts::{self, Edge, Keep, Lts};
use crate::process::{Fidelity, Graph, GraphBody, LazyGraph, Reading, Semantics, Time};

/// The [`crate::process::Compressor`].
pub fn compress(semantics: &mut Semantics, asked: Compression, source: TermId, reading: Reading) -> Result<TermId> {
    let Some(compression) = sound(asked, reading)? else { return semantics.settle(source, reading) };
    let reading = if changes_meaning(compression) { reading.at_least(Fidelity::Failures) } else { reading };
    let settled = semantics.settle(source, reading)?;
    let body = if compression == Compression::Chase {
        let explorer = Explorer::new(semantics, settled, reading)?;
        GraphBody::Lazy(Some(Box::new(Chase { explorer, ends: HashMap::new() })))
    } else {
        match explore(semantics, settled, reading, usize::MAX) {
            // The context may never let the argument reach its fault, so it goes on uncompressed.
            Err(Error::Script(_) | Error::Imprecise { .. }) if !changes_meaning(compression) => return Ok(settled),
            graph => GraphBody::Explicit(apply(semantics, compression, graph?.unwrap_or_default(), reading)?),
        }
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
    if changes_meaning(asked) && reading.time != Time::Untimed {
        let diagnostic = Diagnostic::error("`chase`, `deter` and the watchdogs cannot be applied to a timed process")
            .note("they would not keep its timed meaning; `sbisim`, `dbisim` and `wbisim` do");
        return Err(Error::Script(diagnostic.into()));
    }
    Ok(match asked {
        _ if reading.fidelity == Fidelity::Structure => None,
        LazyEnumerate => None,
        _ if reading.fidelity == Fidelity::Steps => Some(Compression::StrongBisimulation),
        Diamond | Normal | ModelCompress | TauLoopFactor if reading.fidelity > Fidelity::Failures => {
            Some(DelayBisimulation)
        }
        _ => Some(asked),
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
        Compression::Deter => lts::deter(&graph, limits),
        Compression::TraceWatchdog(alphabet, bark) => {
            lts::trace_watchdog(&graph, &semantics.evaluator.members(alphabet)?, bark, limits)
        }
        Compression::FailureWatchdog(alphabet, bark) => {
            lts::failure_watchdog(&graph, &semantics.evaluator.members(alphabet)?, bark, limits)
        }
    };
    compressed.map_err(|limit| Error::Limit(limit, "a compression".into()))
}

/// `chase`, on demand: its argument is usually far too large alone. A state acts as the one that its τs lead to.
struct Chase {
    explorer: Explorer,
    ends: HashMap<u32, u32>,
}

impl Chase {
    /// Follows the first τ of each state, up to a stable state or once round a loop.
    fn end(&mut self, semantics: &mut Semantics, mut state: u32) -> Result<u32> {
        let (mut path, mut taus) = (indexmap::IndexSet::<u32>::new(), Vec::new());
        while !self.ends.contains_key(&state) && path.insert(state) {
            let mut first = true;
            self.explorer
                .edges_where(semantics, state, &mut taus, |event| event == Event::TAU && std::mem::take(&mut first))?;
            state = taus.pop().map_or(state, |tau| tau.target);
        }
        let end = self.ends.get(&state).copied().unwrap_or(state);
        self.ends.extend(path.into_iter().map(|passed| (passed, end)));
        Ok(end)
    }

    fn chased_edges(&mut self, semantics: &mut Semantics, state: u32) -> Result<Vec<Edge>> {
        let (end, mut edges) = (self.end(semantics, state)?, Vec::new());
        self.explorer.edges(semantics, end, &mut edges)?;
        for edge in &mut edges {
            let target = self.end(semantics, edge.target)?;
            edge.target = if target == self.ends[&0] { 0 } else { target };
        }
        Ok(edges)
    }
}

impl LazyGraph for Chase {
    /// The inner machine must not be left half prepared, so fuel is charged only afterwards.
    fn edges(&mut self, semantics: &mut Semantics, state: u32) -> Result<Vec<Edge>> {
        let (fuel, before) = (semantics.evaluator.set_fuel(None), self.explorer.state_count());
        if fuel == Some(0) {
            semantics.evaluator.set_fuel(fuel);
            return Err(Error::Fuel);
        }
        let edges = self.chased_edges(semantics, state);
        let cost = (self.explorer.state_count() - before) * self.explorer.machine.network.leaves.len();
        semantics.evaluator.set_fuel(fuel.map(|fuel| fuel.saturating_sub(cost as u64)));
        edges
    }
}

//! Watchdogs: processes that run beside an implementation and signal when it breaks a specification.
//!
//! They follow Goldsmith et al., "Watchdog transformations for property-oriented model-checking" (FME 2003).

use super::labelled::{Acceptance, Labelled, StateLabel, events, minimal_sets};
use super::normal::normal_form;
use super::support::Meter;
use super::{Edge, Keep, Lts};
use crate::event::Event;
use crate::limits::{Limit, Limits};

/// Follows `lts`, and after an event of `alphabet` that `lts` cannot do, does `bark` and stops.
///
/// With [`Keep::Failures`] it also deadlocks against a partner that refuses more than `lts` can. Where `lts` can refuse
/// everything, the watchdog diverges so as not to deadlock.
pub fn watchdog(lts: &Lts, keep: Keep, alphabet: &[Event], bark: Event, limits: &Limits) -> Result<Lts, Limit> {
    let normal = normal_form(lts, keep, limits)?;
    let mut meter = Meter::new(limits);
    let mut watchdog = Labelled::default();
    let mut edges = Vec::new();
    let barking = normal.graph.state_count() as u32;
    let mut can_bark = false;
    for node in normal.graph.states() {
        let allowed = normal.graph.edges(node);
        let forbidden =
            alphabet.iter().filter(|event| allowed.binary_search_by_key(event, |edge| &edge.event).is_err());
        edges.extend(forbidden.map(|&event| Edge { event, target: barking }));
        can_bark |= !edges.is_empty();
        edges.extend(allowed);
        edges.sort_unstable();
        meter.spend(edges.len())?;
        let label = match keep {
            Keep::Traces => StateLabel::Stable,
            _ => probing_label(normal.label(node), allowed, &edges, &mut meter)?,
        };
        watchdog.push_state(&mut edges, label);
    }
    if can_bark {
        watchdog.push_state(&mut vec![Edge { event: bark, target: barking + 1 }], StateLabel::Stable);
        watchdog.push_state(&mut Vec::new(), StateLabel::Stable);
    }
    watchdog.encode(limits)
}

/// The watchdog offers, in turn, each least set that the specification cannot refuse.
fn probing_label(label: &StateLabel, allowed: &[Edge], edges: &[Edge], meter: &mut Meter) -> Result<StateLabel, Limit> {
    let probes = match label {
        StateLabel::Stable => events(allowed).map(|event| vec![event]).collect(),
        StateLabel::Unstable { acceptances, .. } => minimal_hitting_sets(acceptances, meter)?,
    };
    let divergent = probes.is_empty();
    Ok(StateLabel::new(probes, divergent, edges))
}

/// The least sets that meet every one of `sets`, by Berge's algorithm.
fn minimal_hitting_sets(sets: &[Acceptance], meter: &mut Meter) -> Result<Vec<Acceptance>, Limit> {
    let mut hitting = vec![Acceptance::new()];
    for set in sets {
        let mut extended = Vec::new();
        for partial in hitting {
            meter.spend(set.len() * partial.len())?;
            if set.iter().any(|event| partial.binary_search(event).is_ok()) {
                extended.push(partial);
                continue;
            }
            for &event in set {
                let (below, above) = partial.split_at(partial.partition_point(|&other| other < event));
                extended.push([below, &[event], above].concat());
            }
        }
        hitting = minimal_sets(extended, meter)?;
    }
    Ok(hitting)
}

//! The Aldebaran format: a header, then a line for each transition.

use std::fmt::{self, Display};

use hashbrown::HashMap;

use crate::eval::Evaluator;
use crate::event::Event;
use crate::lts::Lts;

pub fn write(graph: Lts, evaluator: &Evaluator) -> impl Display + use<> {
    let (states, mut labels) = (0..graph.state_count() as u32, HashMap::new());
    for edge in states.clone().flat_map(|state| graph.edges(state)) {
        labels.entry(edge.event).or_insert_with(|| label(evaluator, edge.event));
    }
    fmt::from_fn(move |f| {
        writeln!(f, "des (0, {}, {})", graph.edge_count(), graph.state_count())?;
        let mut edges = states.clone().flat_map(|state| graph.edges(state).iter().map(move |edge| (state, edge)));
        edges.try_for_each(|(state, edge)| writeln!(f, "({state}, \"{}\", {})", labels[&edge.event], edge.target))
    })
}

/// No event of a script may read as τ, ✓ or evolution: CADP's τ is `i`. The format has no escapes, so a quote becomes its code.
fn label(evaluator: &Evaluator, event: Event) -> String {
    match event {
        Event::TAU => "tau".into(),
        Event::TICK => "tick".into(),
        Event::TIME => "time".into(),
        _ => match evaluator.event_name(event) {
            name if ["i", "tau", "tick", "time"].contains(&&*name) => format!("event({name})"),
            name => name
                .chars()
                .map(|c| if c == '"' || c.is_control() { c.escape_unicode().to_string() } else { c.into() })
                .collect(),
        },
    }
}

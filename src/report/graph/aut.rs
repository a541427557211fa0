//! The Aldebaran format: a header, then a line for each transition.

use std::fmt::Write;

use hashbrown::HashMap;

use crate::eval::Evaluator;
use crate::event::Event;
use crate::lts::Lts;

pub fn write(graph: &Lts, evaluator: &Evaluator) -> String {
    let mut text = format!("des (0, {}, {})\n", graph.edge_count(), graph.state_count());
    let mut labels = HashMap::new();
    for state in 0..graph.state_count() as u32 {
        for edge in graph.edges(state) {
            let label = labels.entry(edge.event).or_insert_with(|| label(evaluator, edge.event));
            writeln!(text, "({state}, \"{label}\", {})", edge.target).expect("writing to memory succeeds");
        }
    }
    text
}

/// No event of a script may read as τ, ✓ or evolution. The format has no escapes, so a quote becomes its code.
fn label(evaluator: &Evaluator, event: Event) -> String {
    match event {
        Event::TAU => "tau".into(),
        Event::TICK => "tick".into(),
        Event::TIME => "time".into(),
        _ => match evaluator.event_name(event) {
            name if ["tau", "tick", "time"].contains(&&*name) => format!("event({name})"),
            name => name
                .chars()
                .map(|c| if c == '"' || c.is_control() { c.escape_unicode().to_string() } else { c.into() })
                .collect(),
        },
    }
}

//! The part of each component that is read in advance, from which symmetries are guessed and first tested.
//!
//! A component that is expanded on demand is read by whole breadth-first levels. So if the system is symmetric, what has
//! been read of it is too.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::labels::LabelId;
use super::obstacle::Attempted;
use super::reader::{LocalValue, RowReader};
use crate::property::{Monitor, Specification};

/// A level that would take a component this many times past its share is left unread.
const OVERSHOOT: usize = 64;

pub type Alphabet = IndexSet<LabelId, RandomState>;

#[derive(Clone, Default)]
pub struct SurveyedPart {
    /// Its first state comes first. A component with no rows has none.
    pub states: IndexSet<u32, RandomState>,
    pub alphabet: Alphabet,
    /// Whether those are all the states that it can reach.
    pub is_whole: bool,
}

/// By component. Those that are expanded on demand share about so many `edges`.
pub fn survey<S: Specification>(reader: &mut RowReader<S>, edges: usize) -> Attempted<Vec<SurveyedPart>> {
    let (system, starts) = (&*reader.system, reader.system.starts());
    let is_closed = |start: &LocalValue| match (system.leaf(start.component), &*system.monitor) {
        (Some(leaf), _) => system.machine.model.network[leaf].table.is_closed(),
        (None, monitor) => matches!(monitor, Monitor::Refinement(normaliser, _) if normaliser.is_complete()),
    };
    let share = edges / starts.iter().filter(|start| !is_closed(start)).count().max(1);
    let shares: Vec<_> = starts.iter().map(|start| if is_closed(start) { usize::MAX } else { share }).collect();
    let mut parts = vec![SurveyedPart::default(); system.monitor_component() as usize + 1];
    for (start, share) in starts.into_iter().zip(shares) {
        parts[start.component as usize] = survey_part(reader, start, share)?;
    }
    Ok(parts)
}

fn survey_part<S: Specification>(
    reader: &mut RowReader<S>,
    start: LocalValue,
    share: usize,
) -> Attempted<SurveyedPart> {
    let (mut part, mut edges, mut read) = (SurveyedPart::default(), 0, 0);
    part.states.insert(start.value);
    'levels: while read < part.states.len() && edges <= share {
        let (end, labels) = (part.states.len(), part.alphabet.len());
        for place in read..end {
            let row = reader.row(start.with(part.states[place]))?;
            edges += row.edges.len() + row.acceptances.iter().map(Vec::len).sum::<usize>();
            if read > 0 && edges / OVERSHOOT > share {
                part.alphabet.truncate(labels);
                break 'levels;
            }
            part.states.extend(row.edges.iter().map(|edge| edge.target));
            part.alphabet.extend(row.edges.iter().map(|edge| edge.label));
        }
        read = end;
    }
    part.is_whole = read == part.states.len();
    part.states.truncate(read);
    Ok(part)
}

//! What exchanging two values does to the components and their states, and the proof that it preserves their rows.
//!
//! States are paired by running a component beside its counterpart. Where one event has several targets, the pairing is
//! a guess, by hashes of what lies ahead. Nothing rests on a guess: each row is then compared exactly with its image.

use hashbrown::HashMap;
use itertools::Itertools;

use super::labels::{Exchange, LabelId, LabelTable, entry};
use super::mix;
use super::obstacle::{Attempted, Culprit, Hindrance};
use super::reader::{LabelledEdge, LocalRow, LocalValue, RowReader};
use super::survey::SurveyedPart;
use crate::property::Specification;

/// How many steps ahead states are told apart.
const LOOK_AHEAD: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Pairing {
    image: Option<u32>,
    is_compared: bool,
}

/// An involution, so far as it is defined.
pub struct Transposition {
    pub exchange: Exchange,
    labels: Vec<Option<LabelId>>,
    components: Vec<u32>,
    /// By component and value.
    pairings: Vec<Vec<Pairing>>,
}

/// Hashes of what a state can do in so many steps, with the values exchanged or not.
type KnownSignatures = HashMap<(LocalValue, u32, bool), u64>;

impl Transposition {
    /// One that as yet maps only labels.
    pub fn new(exchange: Exchange) -> Transposition {
        Transposition { exchange, labels: Vec::new(), components: Vec::new(), pairings: Vec::new() }
    }

    pub fn set_components(&mut self, components: Vec<u32>) {
        (self.pairings, self.components) = (vec![Vec::new(); components.len()], components);
    }

    #[inline]
    pub fn label(&mut self, labels: &mut LabelTable, label: LabelId) -> LabelId {
        *entry(&mut self.labels, label.index()).get_or_insert_with(|| {
            let is_fixed = labels.parts(label).occurrences.iter().all(|&each| self.exchange.image(each) == each.atom);
            if is_fixed { label } else { labels.number(labels.mapped(label, |each| self.exchange.image(each))) }
        })
    }

    pub fn component(&self, component: u32) -> u32 {
        self.components[component as usize]
    }

    pub fn image(&self, local: LocalValue) -> Option<LocalValue> {
        let value = self.pairings[local.component as usize].get(local.value as usize)?.image?;
        Some(LocalValue { component: self.component(local.component), value })
    }

    /// Whether it leaves every state that it maps as it is.
    pub fn is_trivial(&self) -> bool {
        (0..).zip(&self.pairings).all(|(component, pairings)| {
            self.component(component) == component
                && (0..).zip(pairings).all(|(value, to)| to.image.is_none_or(|to| to == value))
        })
    }

    fn pairing(&mut self, local: LocalValue) -> &mut Pairing {
        entry(&mut self.pairings[local.component as usize], local.value as usize)
    }

    /// Makes `local` and this `value` of its counterpart each other's images.
    pub fn pair(&mut self, local: LocalValue, value: u32) -> Attempted<()> {
        let image = LocalValue { component: self.component(local.component), value };
        for (from, to) in [(local, image), (image, local)] {
            if *self.pairing(from).image.get_or_insert(to.value) != to.value {
                return Err(Culprit::State(local, None).into());
            }
        }
        Ok(())
    }

    /// Pairs and compares all that has been surveyed of the component that begins at `start`.
    ///
    /// The first state need not be the image of a first state: a search of the orbits of what is reachable finds every
    /// fault that is itself symmetric. That image is sought only where the whole component is known.
    pub fn match_part<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        parts: &[SurveyedPart],
        start: LocalValue,
    ) -> Attempted<()> {
        let counterpart = LocalValue { component: self.component(start.component), value: 0 };
        let (own, other) = (&parts[start.component as usize], &parts[counterpart.component as usize]);
        let is_unmoved = counterpart.component == start.component && own.is_whole;
        if is_unmoved && own.alphabet.iter().all(|&label| self.label(&mut reader.known.labels, label) == label) {
            own.states.iter().try_for_each(|&value| self.pair(start.with(value), value))?;
            own.states.iter().for_each(|&value| self.pairing(start.with(value)).is_compared = true);
            return reader.spend(own.states.len() + own.alphabet.len());
        }
        let saved = [start, counterpart].map(|local| self.pairings[local.component as usize].clone());
        match self.match_from(reader, own, start, self.image(start).map_or(other.states[0], |image| image.value)) {
            Err(Hindrance::Asymmetry(culprit)) if own.is_whole && other.is_whole => {
                [start, counterpart]
                    .iter()
                    .zip(saved)
                    .for_each(|(local, old)| self.pairings[local.component as usize] = old);
                let image = self.most_alike(
                    reader,
                    start,
                    other.states.iter().map(|&value| counterpart.with(value)).collect(),
                )?;
                self.match_from(reader, own, start, image.ok_or(culprit)?.value)
            }
            matched => matched,
        }
    }

    /// The surveyed states are in breadth-first order, so each is paired before it is compared.
    fn match_from<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        part: &SurveyedPart,
        start: LocalValue,
        image: u32,
    ) -> Attempted<()> {
        self.pair(start, image)?;
        part.states.iter().try_for_each(|&value| self.compare(reader, start.with(value)))
    }

    fn most_alike<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        local: LocalValue,
        mut candidates: Vec<LocalValue>,
    ) -> Attempted<Option<LocalValue>> {
        let mut known = KnownSignatures::new();
        for depth in 0..=LOOK_AHEAD {
            let wanted = self.signature(reader, &mut known, (local, depth, true))?;
            for candidate in std::mem::take(&mut candidates) {
                candidates.extend(
                    (self.signature(reader, &mut known, (candidate, depth, false))? == wanted).then_some(candidate),
                );
            }
            if candidates.len() <= 1 {
                break;
            }
        }
        Ok(candidates.first().copied())
    }

    fn signature<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        known: &mut KnownSignatures,
        key: (LocalValue, u32, bool),
    ) -> Attempted<u64> {
        if let Some(&signature) = known.get(&key) {
            return Ok(signature);
        }
        let (local, depth, is_exchanged) = key;
        let row = reader.row(local)?;
        let mut signature = mix(row.character().into(), row.acceptances.len() as u64);
        for edge in &row.edges {
            let label = if is_exchanged { self.label(&mut reader.known.labels, edge.label) } else { edge.label };
            let ahead = match depth.checked_sub(1) {
                Some(less) => self.signature(reader, known, (local.with(edge.target), less, is_exchanged))?,
                None => 0,
            };
            signature = signature.wrapping_add(mix(u64::from(label.0) << 32 | u64::from(edge.timing), ahead));
        }
        Ok(*known.entry(key).or_insert(signature))
    }

    /// Pairs the targets of a state that has an image, and requires the row of that image to be the image of its row.
    pub fn compare<S: Specification>(&mut self, reader: &mut RowReader<S>, local: LocalValue) -> Attempted<()> {
        if self.pairing(local).is_compared {
            return Ok(());
        }
        let image = self.image(local).expect("it has been paired");
        let (own, other) = (reader.row(local)?, reader.row(image)?);
        let labels = &mut reader.known.labels;
        let mut edges =
            own.edges.iter().map(|&edge| LabelledEdge { label: self.label(labels, edge.label), ..edge }).collect_vec();
        edges.sort_unstable();
        let kind = |edge: &LabelledEdge| (edge.label, edge.timing);
        if let Some(odd) =
            edges.iter().map(kind).merge_join_by(other.edges.iter().map(kind), Ord::cmp).find(|pair| !pair.is_both())
        {
            let label = odd.map_left(|(label, timing)| (self.label(labels, label), timing));
            let (at, (label, _)) = (if label.has_left() { local } else { image }, label.reduce(|left, _| left));
            return Err(Culprit::State(at, labels.event(label)).into());
        }
        let groups = edges.chunk_by(|a, b| kind(a) == kind(b)).zip(other.edges.chunk_by(|a, b| kind(a) == kind(b)));
        for (ours, theirs) in groups {
            self.pair_targets(reader, [local, image], [ours, theirs])?;
        }
        if !self.maps_row(&mut reader.known.labels, local, &own, &other) {
            return Err(Culprit::State(local, None).into());
        }
        [local, image].into_iter().for_each(|each| self.pairing(each).is_compared = true);
        Ok(())
    }

    /// The whole of the proof for one state.
    fn maps_row(&mut self, labels: &mut LabelTable, local: LocalValue, own: &LocalRow, other: &LocalRow) -> bool {
        let edge = |edge: &LabelledEdge| {
            let target = self.image(local.with(edge.target))?.value;
            Some(LabelledEdge { label: self.label(labels, edge.label), target, ..*edge })
        };
        let Some(edges) = own.edges.iter().map(edge).collect::<Option<Vec<_>>>() else { return false };
        let acceptance =
            |set: &Vec<LabelId>| set.iter().map(|&label| self.label(labels, label)).sorted_unstable().collect_vec();
        own.character() == other.character()
            && edges.iter().sorted_unstable().eq(&other.edges)
            && own.acceptances.iter().map(acceptance).sorted_unstable().collect_vec() == other.acceptances
    }

    /// Pairs the targets that are still free, of two states' edges by one label.
    fn pair_targets<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        from: [LocalValue; 2],
        edges: [&[LabelledEdge]; 2],
    ) -> Attempted<()> {
        let blame = |reader: &RowReader<S>| Culprit::State(from[1], reader.known.labels.event(edges[1][0].label));
        if let [[ours], [theirs]] = edges {
            return self.pair(from[0].with(ours.target), theirs.target).map_err(|_| blame(reader).into());
        }
        let mut free = [0, 1].map(|side| {
            let targets = edges[side].iter().map(|edge| from[side].with(edge.target));
            targets.filter(|&target| self.image(target).is_none()).map(|target| (0, target)).collect_vec()
        });
        let mut known = KnownSignatures::new();
        for depth in 0..=LOOK_AHEAD {
            if free[0].iter().tuple_windows().all(|(a, b)| a.0 != b.0) {
                break;
            }
            for (side, targets) in free.iter_mut().enumerate() {
                for (signature, target) in targets.iter_mut() {
                    *signature = self.signature(reader, &mut known, (*target, depth, side == 0))?;
                }
                targets.sort_unstable();
            }
        }
        let [ours, theirs] = free;
        ours.iter()
            .zip(&theirs)
            .try_for_each(|(ours, theirs)| self.pair(ours.1, theirs.1.value))
            .map_err(|_| blame(reader).into())
    }
}

//! A proved group of permutations, and the extension of its proof to the states that a search comes to.
//!
//! A local state is *proved* once its whole orbit has rows, and every generator maps each of those to another. Its targets
//! then have orbits too. A search may expand only states whose parts are all proved. The rules grow as leaves show new
//! events, so they are compared again before any verdict.

use hashbrown::HashMap;
use itertools::Itertools;

use super::cases::cases;
use super::counterparts::Surveyed;
use super::labels::{Exchange, entry};
use super::obstacle::{Attempted, Culprit, Hindrance};
use super::orbits::{Orbits, Sorter};
use super::reader::{LocalValue, MonitoredModel, RowReader, Vocabularies};
use super::sorts::Sort;
use super::survey::Alphabet;
use super::transposition::Transposition;
use crate::compile::Expander;
use crate::event::{Event, Occurrence};
use crate::machine::Layout;
use crate::model::Purpose;
use crate::property::Specification;

/// A note names no more values, or channels, than this.
const NAMED: usize = 6;

pub struct SymmetryGroup {
    pub(super) known: Vocabularies,
    pub(super) proof: GroupProof,
}

pub(super) struct GroupProof {
    sorts: Vec<Sort>,
    pub orbits: Orbits,
    /// By component and value.
    proved: Vec<Vec<bool>>,
    /// The components that can reach a state which is not proved.
    unfinished: Vec<u32>,
    /// By component, the labels of its proved states.
    alphabets: Vec<Alphabet>,
    /// How many labels there are in those, and were when the rules were last compared.
    labels: usize,
    compared_labels: usize,
    /// For each node of the normal form, how many of its views have been paired.
    views: HashMap<u32, usize>,
    /// The exchange that was last in hand, which is the one to blame for an asymmetry.
    pub tested: Exchange,
}

impl GroupProof {
    pub fn new<S: Specification>(
        reader: &mut RowReader<S>,
        surveyed: &Surveyed,
        sorts: Vec<Sort>,
    ) -> Attempted<GroupProof> {
        let (count, tested) = (surveyed.parts.len(), sorts[0].generators[0].exchange.clone());
        let (orbits, compared_labels) =
            (Orbits::new(&sorts, count), surveyed.parts.iter().map(|part| part.alphabet.len()).sum());
        let (proved, alphabets, (unfinished, labels, views)) =
            (vec![Vec::new(); count], vec![Alphabet::default(); count], Default::default());
        let mut this =
            GroupProof { sorts, orbits, proved, unfinished, alphabets, labels, compared_labels, views, tested };
        for (component, purpose) in (0..).zip(reader.system.machine.model.network.fields.clone()) {
            let modes = if let Purpose::Mode { operands } = purpose { operands } else { 0 };
            for local in (0..=modes).map(|value| LocalValue { component, value }).filter(|_| purpose != Purpose::Flag) {
                this.enter(reader, local)?;
                *entry(&mut this.proved[component as usize], local.value as usize) = true;
            }
        }
        for (component, part) in (0..).zip(&surveyed.parts) {
            let mut is_finished = part.is_whole || part.states.is_empty();
            for &value in &part.states {
                is_finished &= this.prove(reader, LocalValue { component, value })?;
            }
            let has_views = component == reader.system.monitor_component() && reader.system.monitor.records_refusals();
            this.unfinished.extend((!is_finished || has_views).then_some(component));
        }
        Ok(this)
    }

    fn enter<S: Specification>(&mut self, reader: &mut RowReader<S>, local: LocalValue) -> Attempted<()> {
        let work = self.orbits.enter(&self.sorts, local)?;
        reader.spend(work / 4)
    }

    #[inline]
    fn is_proved(&self, local: LocalValue) -> bool {
        self.proved[local.component as usize].get(local.value as usize) == Some(&true)
    }

    fn for_each_generator(&mut self, mut test: impl FnMut(&mut Transposition) -> Attempted<()>) -> Attempted<()> {
        let mut generators = self.sorts.iter_mut().flat_map(|sort| &mut sort.generators);
        generators.try_for_each(|generator| test(generator).inspect_err(|_| self.tested = generator.exchange.clone()))
    }

    /// Proves the orbit of a state that is paired, and the views of those. It says no if the state fails to evaluate.
    fn prove<S: Specification>(&mut self, reader: &mut RowReader<S>, local: LocalValue) -> Attempted<bool> {
        let mut pending = vec![local];
        while let Some(next) = pending.pop() {
            self.enter(reader, next)?;
            let orbit = self.orbits.of(next).expect("it has been entered").to_vec();
            if !self.is_proved(next) {
                if reader.row(next)?.fails() {
                    return if next == local { Ok(false) } else { Err(Culprit::State(next, None).into()) };
                }
                self.prove_rows(reader, &orbit)?;
            }
            if next.component == reader.system.monitor_component() {
                pending.extend(self.pair_views(reader, &orbit)?);
            }
        }
        Ok(true)
    }

    fn prove_rows<S: Specification>(&mut self, reader: &mut RowReader<S>, orbit: &[LocalValue]) -> Attempted<()> {
        self.for_each_generator(|generator| orbit.iter().try_for_each(|&local| generator.compare(reader, local)))?;
        for &local in orbit {
            for edge in &reader.row(local)?.edges {
                self.labels += usize::from(self.alphabets[local.component as usize].insert(edge.label));
                if self.orbits.of(local.with(edge.target)).is_none() {
                    self.enter(reader, local.with(edge.target))?;
                }
            }
        }
        orbit.iter().for_each(|local| *entry(&mut self.proved[local.component as usize], local.value as usize) = true);
        Ok(())
    }

    /// Gives each node of an orbit the images of the others' views, and returns the views that are newly paired.
    fn pair_views<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        orbit: &[LocalValue],
    ) -> Attempted<Vec<LocalValue>> {
        let views = |system: &MonitoredModel<S>, node: LocalValue| {
            system.monitor.node(node.value).map_or(Vec::new(), |node| node.known_views())
        };
        let (mut paired, mut pending) =
            (Vec::new(), if reader.system.monitor.records_refusals() { orbit.to_vec() } else { Vec::new() });
        while let Some(node) = pending.pop() {
            let own = views(reader.system, node);
            if self.views.get(&node.value).copied().unwrap_or(0) == own.len() {
                continue;
            }
            for (offers, view) in &own {
                self.for_each_generator(|generator| {
                    let (image, labels) = (generator.image(node).expect("it is proved"), &mut reader.known.labels);
                    let exchanged = |&event| {
                        labels
                            .known(event)
                            .map(|label| generator.label(labels, label))
                            .and_then(|label| labels.event(label))
                    };
                    let offers = offers
                        .iter()
                        .map(exchanged)
                        .map(|event| event.expect("its image offers it"))
                        .sorted()
                        .collect_vec();
                    reader.system.monitor.prepare_offers(reader.system.expander, image.value, &offers)?;
                    let other = views(reader.system, image).into_iter().find(|(known, _)| *known == offers);
                    pending.push(image);
                    generator.pair(node.with(*view), other.ok_or(Culprit::State(node, None))?.1)
                })?;
                paired.push(node.with(*view));
            }
            self.views.insert(node.value, own.len());
        }
        Ok(paired)
    }

    fn unfinished_parts<'a>(&'a self, layout: &'a Layout, state: &'a [u64]) -> impl Iterator<Item = LocalValue> {
        self.unfinished
            .iter()
            .map(|&component| LocalValue { component, value: self.orbits.field(layout, component).get(state) })
    }

    pub fn prepare<S: Specification>(&mut self, reader: &mut RowReader<S>, state: &[u64]) -> Attempted<()> {
        let (monitor, has_views) = (reader.system.monitor_component(), reader.system.monitor.records_refusals());
        let is_due = |&local: &LocalValue| !self.is_proved(local) || has_views && local.component == monitor;
        for local in self.unfinished_parts(&reader.system.machine.layout, state).filter(is_due).collect_vec() {
            if !self.prove(reader, local)? {
                return Err(Hindrance::Unprovable("the search came to a state that fails to evaluate"));
            }
        }
        // A search that rests on a false symmetry is wasted, so that should not wait for its end.
        if self.labels > 2 * self.compared_labels { self.compare_rules(reader) } else { Ok(()) }
    }

    pub fn compare_rules<S: Specification>(&mut self, reader: &mut RowReader<S>) -> Attempted<()> {
        if self.labels != self.compared_labels {
            let cases = cases(reader, &self.alphabets.iter().collect_vec())?;
            self.for_each_generator(|generator| generator.check_cases(reader, &cases))?;
            self.compared_labels = self.labels;
        }
        Ok(())
    }
}

impl SymmetryGroup {
    /// Whether a state may be expanded. If not, the reduction must be prepared for it.
    #[inline]
    pub fn is_ready(&self, layout: &Layout, state: &[u64]) -> bool {
        self.proof.unfinished_parts(layout, state).all(|local| self.proof.is_proved(local))
    }

    /// Replaces a successor of a ready state by a representative of its orbit.
    #[inline]
    pub fn represent(&self, layout: &Layout, state: &mut [u64], sorter: &mut Sorter) {
        self.proof.orbits.represent(layout, state, sorter);
    }

    /// The number of permutations, or the greatest number if there are more.
    pub fn order(&self) -> u64 {
        self.proof.sorts.iter().flat_map(|sort| 1..=sort.atoms.len() as u64).fold(1, u64::saturating_mul)
    }

    pub(super) fn generators(&self) -> u64 {
        self.proof.sorts.iter().map(|sort| sort.generators.len() as u64).sum()
    }

    /// About what finding a representative costs, in explicit transitions.
    pub fn cost(&self) -> u64 {
        3 + (self.proof.orbits.moving_count() + self.proof.orbits.index_count()) as u64 / 16
    }

    /// The image of an event of a proved state.
    pub(super) fn event(&self, event: Event, permutation: &[u32]) -> Event {
        let (labels, sorts) = (&self.known.labels, self.proof.sorts.iter().zip(&self.proof.orbits.sorts));
        let image = |each: Occurrence| {
            let mut sorts = sorts.clone().filter(|(sort, _)| sort.positions.contains(&each.position));
            let within = |(sort, indices): (&Sort, &std::ops::Range<usize>)| {
                let index = indices.start + sort.atoms.iter().position(|&atom| atom == each.atom)?;
                Some(sort.atoms[permutation[index] as usize - indices.start])
            };
            sorts.find_map(within).unwrap_or(each.atom)
        };
        labels
            .known(event)
            .map_or(event, |label| labels.event_with(&labels.mapped(label, image)).expect("a symmetry permutes events"))
    }

    /// Which values are permuted, and on which channels.
    pub(super) fn describe(&self, expander: &Expander) -> String {
        let sort = |sort: &Sort| {
            let channels = sort.positions.iter().map(|&position| expander.channel_of_position(position).to_owned());
            let (values, channels) = (expander.atom_names(&sort.atoms), channels.sorted().dedup().collect_vec());
            format!("{{{}}} on {}", as_range(&values).unwrap_or_else(|| listed(&values)), listed(&channels))
        };
        self.proof.sorts.iter().map(sort).join("; and ")
    }
}

fn listed(names: &[String]) -> String {
    match names.len().checked_sub(NAMED + 1) {
        Some(beyond) if beyond > 0 => format!("{} and {} more", names[..NAMED].join(", "), beyond + 1),
        _ => names.join(", "),
    }
}

/// `first..last`, for many consecutive integers that ascend.
fn as_range(names: &[String]) -> Option<String> {
    let [first, last] = [names.first()?, names.last()?].map(|name| name.parse::<i128>().ok());
    let (first, last) = first.zip(last)?;
    (names.len() > NAMED && last - first + 1 == names.len() as i128).then(|| format!("{first}..{last}"))
}

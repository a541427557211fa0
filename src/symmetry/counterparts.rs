//! Guesses which component an exchange of values takes each component to, and then has the guess proved.
//!
//! Each leaf is coloured by a hash of its rows. Leaves that renaming alone tells apart are coloured again by the rules
//! that they take part in, as in the Weisfeiler-Leman test. A leaf's counterpart has the colour that it has itself once
//! the values are exchanged.

use itertools::Itertools;

use super::cases::{CasePart, CaseResult, RuleCases, cases};
use super::labels::{Exchange, LabelId};
use super::mix;
use super::obstacle::{Attempted, Culprit, Hindrance};
use super::reader::{LocalValue, RowReader};
use super::survey::{SurveyedPart, survey};
use super::transposition::Transposition;
use crate::model::{FieldId, LeafId, Network, NodeId, Purpose};
use crate::property::Specification;

const MOST_ROUNDS: usize = 8;

/// What has been read of a system, with all that the proofs for its different exchanges share.
pub struct Surveyed {
    pub parts: Vec<SurveyedPart>,
    pub cases: RuleCases,
    /// By round and component, with nothing exchanged. Only leaves have one.
    colours: Vec<Vec<u64>>,
}

fn image<S>(reader: &mut RowReader<S>, by: &mut Option<&mut Transposition>, label: LabelId) -> u64 {
    by.as_mut().map_or(label, |by| by.label(&mut reader.known.labels, label)).0.into()
}

impl Surveyed {
    pub fn new<S: Specification>(reader: &mut RowReader<S>, edges: usize) -> Attempted<Surveyed> {
        let parts = survey(reader, edges)?;
        let cases = cases(reader, &parts.iter().map(|part| &part.alphabet).collect_vec())?;
        let mut this = Surveyed { parts, cases, colours: Vec::new() };
        let mut colours = this.first_colours(reader, None)?;
        let leaves = reader.system.machine.model.network.leaves.iter().map(|leaf| leaf.field.index()).collect_vec();
        let distinct = |colours: &[u64]| leaves.iter().map(|&leaf| colours[leaf]).unique().count();
        while this.colours.len() < MOST_ROUNDS
            && this.colours.last().is_none_or(|last| distinct(last) < distinct(&colours))
        {
            let next =
                if distinct(&colours) < leaves.len() { this.refined(reader, None, &colours)? } else { colours.clone() };
            this.colours.push(std::mem::replace(&mut colours, next));
        }
        Ok(this)
    }

    /// A hash of all pairs of consecutive edges.
    fn first_colours<S: Specification>(
        &self,
        reader: &mut RowReader<S>,
        mut by: Option<&mut Transposition>,
    ) -> Attempted<Vec<u64>> {
        let mut colours = vec![0; self.parts.len()];
        for (component, part) in (0..reader.system.monitor_component()).zip(&self.parts) {
            if by.is_some() && part.alphabet.iter().all(|&label| image(reader, &mut by, label) == u64::from(label.0)) {
                colours[component as usize] = self.colours[0][component as usize];
                continue;
            }
            let mut hashes = vec![0; part.states.len()];
            for _ in 0..2 {
                let ahead = hashes.clone();
                for (hash, &value) in hashes.iter_mut().zip(&part.states) {
                    let row = reader.row(LocalValue { component, value })?;
                    *hash = row.edges.iter().fold(mix(row.character().into(), 0), |sum, edge| {
                        let ahead = part.states.get_index_of(&edge.target).map_or(0, |place| ahead[place]);
                        sum.wrapping_add(mix(image(reader, &mut by, edge.label), ahead))
                    });
                }
            }
            colours[component as usize] = hashes.into_iter().fold(0, |sum: u64, hash| sum.wrapping_add(mix(hash, 0)));
        }
        Ok(colours)
    }

    fn refined<S: Specification>(
        &self,
        reader: &mut RowReader<S>,
        mut by: Option<&mut Transposition>,
        colours: &[u64],
    ) -> Attempted<Vec<u64>> {
        let mut refined = colours.to_vec();
        for case in &self.cases {
            reader.spend(case.parts.len())?;
            let CaseResult::Event { label, .. } = case.result else { continue };
            let moves = case.parts.iter().filter_map(|part| match *part {
                CasePart::Move(component, label) => {
                    Some((component as usize, mix(image(reader, &mut by, label), colours[component as usize])))
                }
                _ => None,
            });
            let moves = moves.collect_vec();
            let whole = moves.iter().fold(image(reader, &mut by, label), |sum, &(_, own)| sum.wrapping_add(own));
            moves
                .into_iter()
                .for_each(|(component, own)| refined[component] = refined[component].wrapping_add(mix(own, whole)));
        }
        Ok(refined)
    }

    /// The counterpart of each leaf. Those of one colour are taken in order.
    fn leaves<S: Specification>(&self, reader: &mut RowReader<S>, by: &mut Transposition) -> Attempted<Vec<LeafId>> {
        let (mut exchanged, mut counterparts) = (self.first_colours(reader, Some(by))?, Vec::new());
        for (round, colours) in self.colours.iter().enumerate() {
            if round > 0 {
                exchanged = self.refined(reader, Some(by), &exchanged)?;
            }
            let network = &reader.system.machine.model.network;
            let colour =
                |colours: &[u64], leaf: LeafId| (colours[network[leaf].field.index()], network[leaf].permanent);
            let mut free =
                network.leaf_ids().collect_vec().into_iter().rev().into_group_map_by(|&leaf| colour(colours, leaf));
            let counterpart = |leaf| {
                free.get_mut(&colour(&exchanged, leaf))
                    .and_then(Vec::pop)
                    .ok_or(Culprit::Component(network[leaf].field.0))
            };
            counterparts = network.leaf_ids().map(counterpart).try_collect()?;
        }
        Ok(counterparts)
    }

    /// Says more of a leaf that has no counterpart, by running it beside the leaf whose events are nearest to its images.
    pub fn blame<S: Specification>(
        &self,
        reader: &mut RowReader<S>,
        exchange: &Exchange,
        culprit: Culprit,
    ) -> Attempted<Culprit> {
        let (mut by, starts) = (Transposition::new(exchange.clone()), reader.system.starts());
        let Some(&start) =
            starts.iter().find(|start| matches!(culprit, Culprit::Component(odd) if odd == start.component))
        else {
            return Ok(culprit);
        };
        let images = self.parts[start.component as usize]
            .alphabet
            .iter()
            .map(|&label| by.label(&mut reader.known.labels, label))
            .collect_vec();
        let distance = |other: &&LocalValue| {
            let alphabet = &self.parts[other.component as usize].alphabet;
            alphabet.len() + images.len() - 2 * images.iter().filter(|&label| alphabet.contains(label)).count()
        };
        let nearest = starts
            .iter()
            .filter(|other| reader.system.leaf(other.component).is_some())
            .min_by_key(distance)
            .unwrap_or(&start);
        let mut components = (0..self.parts.len() as u32).collect_vec();
        components.swap(start.component as usize, nearest.component as usize);
        by.set_components(components);
        match by.match_part(reader, &self.parts, start) {
            Err(Hindrance::Asymmetry(exact)) => Ok(exact),
            other => other.map(|()| culprit),
        }
    }

    /// Proves that an exchange preserves all that has been surveyed.
    pub fn prove<S: Specification>(&self, reader: &mut RowReader<S>, exchange: Exchange) -> Attempted<Transposition> {
        let mut transposition = Transposition::new(exchange);
        reader.spend(self.parts.len())?;
        let leaves = self.leaves(reader, &mut transposition)?;
        pair_fields(&reader.system.machine.model.network, &leaves, &mut transposition)?;
        for start in reader.system.starts() {
            transposition.match_part(reader, &self.parts, start)?;
        }
        transposition.check_cases(reader, &self.cases).map(|()| transposition)
    }
}

/// Gives every field its counterpart, and pairs the values that have no rows: modes, flags, and being stopped.
fn pair_fields(network: &Network, leaves: &[LeafId], transposition: &mut Transposition) -> Attempted<()> {
    let mut components = (0..=network.fields.len() as u32).collect_vec();
    let mut values = Vec::new();
    for (leaf, &other) in network.leaf_ids().zip(leaves) {
        components[network[leaf].field.index()] = network[other].field.0;
        values.push((network[leaf].field, 0, 0));
    }
    for node in (0..network.nodes.len() as u32).map(NodeId).filter(|&node| own_fields(network, node) > 0) {
        let other = counterpart(network, leaves, node).ok_or(Culprit::Component(network[node].fields.start))?;
        for offset in 0..own_fields(network, node) {
            let field = network[node].field(offset);
            components[field.index()] = network[other].field(offset).0;
            values.push((field, 0, 0));
            if network.fields[field.index()] == Purpose::Flag {
                values.push((field, 1, 1));
                continue;
            }
            for (place, &child) in (1..).zip(&network[node].children) {
                let moved = first_leaf(network, child).map(|leaf| network[leaves[leaf.index()]].field.0);
                let holds = |&child: &NodeId| moved.is_some_and(|field| network[child].fields.contains(&field));
                values.push((
                    field,
                    place,
                    network[other].children.iter().position(holds).map_or(place, |at| at as u32 + 1),
                ));
            }
        }
    }
    if let Some((odd, _)) = (0..).zip(&components).find(|&(own, &other)| components[other as usize] != own) {
        return Err(Culprit::Component(odd).into());
    }
    transposition.set_components(components);
    values
        .into_iter()
        .try_for_each(|(field, value, image)| transposition.pair(LocalValue { component: field.0, value }, image))
}

/// How many modes or flags a node has.
fn own_fields(network: &Network, node: NodeId) -> u32 {
    network[node].children.first().map_or(0, |&child| network[child].fields.start - network[node].fields.start)
}

fn first_leaf(network: &Network, node: NodeId) -> Option<LeafId> {
    network[node].fields.clone().find_map(|field| network.leaf_of(FieldId(field)))
}

/// The node of the same form that stands above the counterparts of the leaves of `node`.
fn counterpart(network: &Network, leaves: &[LeafId], node: NodeId) -> Option<NodeId> {
    let form = |node: NodeId| {
        (network[node].fields.len(), own_fields(network, node), network.fields[network[node].fields.start as usize])
    };
    let leaf = network[leaves[first_leaf(network, node)?.index()]].node;
    std::iter::successors(Some(leaf), |&above| Some(network[above].parent?.0)).find(|&above| form(above) == form(node))
}

//! How any permutation acts on a state, and the choice of one state in an orbit.
//!
//! The values of all sorts are numbered together, as *indices*. A local state is described by the indices that it
//! *mentions*, each in a role: that of a thread, say, or of the node that it points to. To permute it is to permute those
//! and look the result up. Entering an orbit into that table also proves that the table agrees with every generator, so
//! any permutation acts as some product of them does.
//!
//! A representative is found by colouring each index with the roles that it has, refining the colours along states that
//! mention several, and sorting. Any state of the orbit is a sound choice, so a tie that is broken badly costs only states.

use std::ops::Range;

use hashbrown::HashMap;
use itertools::Itertools;

use super::labels::entry;
use super::mix;
use super::obstacle::{Attempted, Hindrance};
use super::reader::LocalValue;
use super::sorts::Sort;
use crate::machine::{Field, Layout};
use crate::model::FieldId;

/// An orbit may have this many descriptions for each state. It has several where a state holds, say, a set of pairs.
const DESCRIPTIONS_PER_STATE: usize = 256;
/// Refining changes only these bits of a colour, so that it keeps the order that the roles alone give.
const REFINED_BITS: u64 = u32::MAX as u64;

const IRREGULAR: Hindrance = Hindrance::Unprovable("its components are permuted in a way that is too irregular");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    /// Stands for the orbit and the role.
    role: u64,
    index: u32,
}

#[derive(Clone, Copy, Default)]
struct MentionList {
    /// Where its mentions are.
    start: u32,
    count: u32,
    /// The number of its orbit, from 1.
    orbit: u32,
}

#[derive(Default)]
pub struct Orbits {
    /// The indices of each sort.
    pub sorts: Vec<Range<usize>>,
    /// By component and value.
    described: Vec<Vec<MentionList>>,
    mentions: Vec<Mention>,
    by_key: HashMap<u64, LocalValue>,
    /// The components of which some state mentions an index, ascending.
    moving: Vec<u32>,
    /// The states of each orbit.
    members: Vec<Vec<LocalValue>>,
}

/// One thread's buffers, and what its last choice of a representative did.
#[derive(Default)]
pub struct Sorter {
    held: Vec<(u32, MentionList)>,
    colours: Vec<u64>,
    /// For each index, a hash of its neighbours. It is 0 if no state mentions it with another.
    links: Vec<u64>,
    order: Vec<(u64, u32)>,
    /// The image of each index.
    pub permutation: Vec<u32>,
    /// The components that have changed places, each with its new one.
    pub moved: Vec<(u32, u32)>,
}

/// No two descriptions in the table have the same. It does not depend on their order.
#[inline]
fn key(mentions: &[Mention], permutation: impl Fn(u32) -> u32) -> u64 {
    mentions.iter().fold(0, |sum, mention| sum.wrapping_add(mix(mention.role, permutation(mention.index).into())))
}

impl Orbits {
    pub fn new(sorts: &[Sort], components: usize) -> Orbits {
        let ends = sorts.iter().scan(0, |end, sort| Some(std::mem::replace(end, *end + sort.atoms.len())..*end));
        Orbits { sorts: ends.collect(), described: vec![Vec::new(); components], ..Orbits::default() }
    }

    pub fn index_count(&self) -> usize {
        self.sorts.last().map_or(0, |sort| sort.end)
    }

    pub fn moving_count(&self) -> usize {
        self.moving.len()
    }

    /// The orbit of a state that has been entered.
    pub fn of(&self, local: LocalValue) -> Option<&[LocalValue]> {
        let orbit = self.described[local.component as usize].get(local.value as usize)?.orbit.checked_sub(1)?;
        Some(&self.members[orbit as usize])
    }

    /// Enters the orbit of a state, all of which every generator must map. It says how much work that was.
    pub fn enter(&mut self, sorts: &[Sort], first: LocalValue) -> Attempted<usize> {
        if self.of(first).is_some() {
            return Ok(0);
        }
        self.members.push(Vec::new());
        let mut found = vec![(self.roles(sorts, first)?, first)];
        let (mut places, mut next) = (HashMap::<_, _>::from_iter([(key(&found[0].0, |index| index), 0)]), 0);
        while let Some((mentions, local)) = found.get(next).cloned() {
            self.add(&mentions, local)?;
            for (sort, indices) in sorts.iter().zip(&self.sorts) {
                for (generator, other) in sort.generators.iter().zip(indices.start as u32 + 1..) {
                    let exchanged = |index| {
                        if index == other {
                            indices.start as u32
                        } else if index == indices.start as u32 {
                            other
                        } else {
                            index
                        }
                    };
                    let image = mentions.iter().map(|&each| Mention { index: exchanged(each.index), ..each });
                    let image = (image.sorted_unstable().collect_vec(), generator.image(local).ok_or(IRREGULAR)?);
                    let place = *places.entry(key(&mentions, exchanged)).or_insert(found.len());
                    match found.get(place) {
                        None => found.push(image),
                        Some(known) if *known == image => {}
                        Some(_) => return Err(IRREGULAR),
                    }
                }
            }
            next += 1;
            if next > self.members[self.members.len() - 1].len() * DESCRIPTIONS_PER_STATE {
                return Err(IRREGULAR);
            }
        }
        Ok(found.len() * self.index_count())
    }

    /// Two indices have one role if to exchange them leaves the state as it is. The commonest role is not mentioned.
    fn roles(&self, sorts: &[Sort], local: LocalValue) -> Attempted<Vec<Mention>> {
        let mut mentions = Vec::new();
        for (sort, indices) in sorts.iter().zip(&self.sorts) {
            let with_first =
                |place: usize, local| place.checked_sub(1).map_or(Some(local), |at| sort.generators[at].image(local));
            let mut roles = Vec::<Vec<usize>>::new();
            for place in 0..sort.atoms.len() {
                let exchanged = |other| with_first(other, with_first(place, with_first(other, local)?)?);
                match roles.iter_mut().find(|role| exchanged(role[0]) == Some(local)) {
                    Some(role) => role.push(place),
                    None => roles.push(vec![place]),
                }
            }
            roles.sort_by_key(Vec::len);
            for places in &roles[..roles.len() - 1] {
                let role = mix(self.members.len() as u64, (indices.start + places[0]) as u64);
                mentions.extend(places.iter().map(|&place| Mention { role, index: (indices.start + place) as u32 }));
            }
        }
        mentions.sort_unstable();
        Ok(mentions)
    }

    fn add(&mut self, mentions: &[Mention], local: LocalValue) -> Attempted<()> {
        let (orbit, described) =
            (self.members.len() as u32, entry(&mut self.described[local.component as usize], local.value as usize));
        if described.orbit == 0 {
            let start = u32::try_from(self.mentions.len()).map_err(|_| IRREGULAR)?;
            *described = MentionList { start, count: mentions.len() as u32, orbit };
            self.mentions.extend_from_slice(mentions);
            self.members[orbit as usize - 1].push(local);
        }
        if mentions.is_empty() {
            return Ok(());
        }
        if let Err(place) = self.moving.binary_search(&local.component) {
            self.moving.insert(place, local.component);
        }
        self.by_key.try_insert(key(mentions, |index| index), local).map(drop).map_err(|_| IRREGULAR)
    }

    #[inline(always)]
    fn mentions(&self, described: MentionList) -> &[Mention] {
        &self.mentions[described.start as usize..][..described.count as usize]
    }

    #[inline(always)]
    pub fn field(&self, layout: &Layout, component: u32) -> Field {
        if component as usize + 1 == self.described.len() { layout.monitor } else { layout[FieldId(component)] }
    }

    /// The image of a state that has been entered.
    pub fn image(&self, local: LocalValue, permutation: &[u32]) -> LocalValue {
        match self.mentions(self.described[local.component as usize][local.value as usize]) {
            [] => local,
            mentions => self.by_key[&key(mentions, |index| permutation[index as usize])],
        }
    }

    #[inline]
    fn read(&self, layout: &Layout, state: &[u64], sorter: &mut Sorter) {
        let described = |&component: &u32| {
            (component, self.described[component as usize][self.field(layout, component).get(state) as usize])
        };
        sorter.held.clear();
        sorter.held.extend(self.moving.iter().map(described).filter(|(_, described)| described.count > 0));
    }

    #[inline]
    fn write(&self, layout: &Layout, state: &mut [u64], sorter: &mut Sorter) {
        for &(component, described) in &sorter.held {
            let mentions = self.mentions(described);
            if mentions.iter().any(|mention| sorter.permutation[mention.index as usize] != mention.index) {
                let image = self.by_key[&key(mentions, |index| sorter.permutation[index as usize])];
                self.field(layout, image.component).set(state, image.value);
                sorter.moved.extend((image.component != component).then_some((component, image.component)));
            }
        }
    }

    pub fn permute(&self, layout: &Layout, state: &mut [u64], permutation: &[u32]) {
        let mut sorter = Sorter { permutation: permutation.to_vec(), ..Sorter::default() };
        self.read(layout, state, &mut sorter);
        self.write(layout, state, &mut sorter);
    }

    /// Replaces a state by a representative of its orbit. That depends on nothing but the state.
    pub fn represent(&self, layout: &Layout, state: &mut [u64], sorter: &mut Sorter) {
        let count = self.index_count();
        self.read(layout, state, sorter);
        sorter.colours.clear();
        sorter.colours.resize(count, 0);
        for mention in sorter.held.iter().flat_map(|&(_, described)| self.mentions(described)) {
            sorter.colours[mention.index as usize] = sorter.colours[mention.index as usize].wrapping_add(mention.role);
        }
        self.refine(sorter);
        let mut colours = self.sort(sorter);
        for _ in 0..2 * count {
            if sorter.linked_tie(0).is_none() {
                break;
            }
            self.refine(sorter);
            let before = std::mem::replace(&mut colours, self.sort(sorter));
            if colours <= before && !sorter.break_tie(&mut colours) {
                break;
            }
        }
        sorter.permutation.resize(count, 0);
        (0..).zip(&sorter.order).for_each(|(place, &(_, index))| sorter.permutation[index as usize] = place);
        sorter.moved.clear();
        self.write(layout, state, sorter);
    }

    /// Mixes into each colour those of the indices that are mentioned beside it.
    #[inline]
    fn refine(&self, Sorter { held, colours, links, .. }: &mut Sorter) {
        links.clear();
        links.resize(colours.len(), 0);
        for mentions in
            held.iter().filter(|(_, described)| described.count > 1).map(|&(_, described)| self.mentions(described))
        {
            let all = mentions
                .iter()
                .fold(0, |sum: u64, each| sum.wrapping_add(mix(each.role, colours[each.index as usize])));
            mentions.iter().for_each(|each| {
                links[each.index as usize] = links[each.index as usize].wrapping_add(mix(each.role, all))
            });
        }
        colours.iter_mut().zip(&*links).for_each(|(colour, &links)| *colour ^= links & REFINED_BITS);
    }

    /// Orders the indices of each sort by colour, and counts the runs of one colour.
    #[inline]
    fn sort(&self, Sorter { colours, order, .. }: &mut Sorter) -> usize {
        order.clear();
        order.extend(colours.iter().copied().zip(0..));
        self.sorts.iter().for_each(|indices| order[indices.clone()].sort_unstable());
        1 + order.windows(2).filter(|pair| pair[0].0 != pair[1].0).count()
    }
}

impl Sorter {
    /// The first run of indices that have one colour, and that are mentioned beside others. Any order suits the rest.
    #[inline]
    fn linked_tie(&self, from: usize) -> Option<Range<usize>> {
        let is_tie = |pair: &[(u64, u32)]| pair[0].0 == pair[1].0 && self.links[pair[0].1 as usize] != 0;
        let start = from + self.order[from..].windows(2).position(is_tie)?;
        Some(start..start + self.order[start..].iter().take_while(|other| other.0 == self.order[start].0).count())
    }

    /// Gives the indices of the first tie colours in their present order, and says whether that may settle another tie.
    fn break_tie(&mut self, colours: &mut usize) -> bool {
        let Some(tie) = self.linked_tie(0).filter(|tie| self.linked_tie(tie.end).is_some()) else { return false };
        *colours += tie.len() - 1;
        for (step, (colour, index)) in (0..).zip(&mut self.order[tie]) {
            *colour = colour.wrapping_add(step);
            self.colours[*index as usize] = *colour;
        }
        true
    }
}

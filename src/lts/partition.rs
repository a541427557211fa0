//! A partition of states that can be split in time proportional to the states that change class.

use std::ops::Range;

use super::Lts;
use super::support::{Rows, class_count};

/// A state with more edges than this is a hub: its signature costs too much to compute in every round.
const HUB_DEGREE: usize = 256;

#[derive(Clone, Default)]
struct ClassEntry {
    size: u32,
    hubs: u32,
    /// A range of [`Partition::listed`] that holds every member, and perhaps states that have since left.
    listed: Range<usize>,
}

pub(super) struct Partition<'a> {
    pub lts: &'a Lts,
    pub class_of: Vec<u32>,
    classes: Vec<ClassEntry>,
    /// The members of each class in turn. A state that moves is listed again, and its old entry goes stale.
    listed: Vec<u32>,
}

impl<'a> Partition<'a> {
    pub fn new(lts: &'a Lts, class_of: Vec<u32>) -> Self {
        let mut classes = vec![ClassEntry::default(); class_count(&class_of)];
        for (state, &class) in lts.states().zip(&class_of) {
            classes[class as usize].size += 1;
            classes[class as usize].hubs += u32::from(is_hub(lts, state));
        }
        let mut partition = Partition { lts, class_of, classes, listed: Vec::new() };
        partition.relist();
        partition
    }

    pub fn size(&self, class: u32) -> u32 {
        self.classes[class as usize].size
    }

    pub fn is_alone(&self, state: u32) -> bool {
        self.size(self.class_of[state as usize]) == 1
    }

    pub fn shares_class_with_hub(&self, state: u32) -> bool {
        self.classes[self.class_of[state as usize] as usize].hubs > 0
    }

    pub fn members(&self, class: u32) -> impl Iterator<Item = u32> {
        let entries = &self.listed[self.classes[class as usize].listed.clone()];
        entries.iter().copied().filter(move |&state| self.class_of[state as usize] == class)
    }

    /// Makes an empty class into which exactly `size` states will be moved.
    pub fn add_class(&mut self, size: u32) -> u32 {
        let start = self.listed.len();
        self.listed.resize(start + size as usize, 0);
        self.classes.push(ClassEntry { size: 0, hubs: 0, listed: start..start });
        self.classes.len() as u32 - 1
    }

    pub fn move_state(&mut self, state: u32, class: u32) {
        let hubs = u32::from(is_hub(self.lts, state));
        let old = std::mem::replace(&mut self.class_of[state as usize], class);
        let old = &mut self.classes[old as usize];
        old.size -= 1;
        old.hubs -= hubs;
        let new = &mut self.classes[class as usize];
        new.size += 1;
        new.hubs += hubs;
        self.listed[new.listed.end] = state;
        new.listed.end += 1;
    }

    /// Drops stale entries of `listed` once they are many. Every class that was added must have been filled.
    pub fn tidy(&mut self) {
        if self.listed.len() > 4 * self.class_of.len() {
            self.relist();
        }
    }

    fn relist(&mut self) {
        let members = Rows::members(&self.class_of);
        self.listed.clear();
        for (number, class) in (0..).zip(&mut self.classes) {
            let start = self.listed.len();
            self.listed.extend(members.row(number));
            class.listed = start..self.listed.len();
        }
    }
}

fn is_hub(lts: &Lts, state: u32) -> bool {
    lts.edges(state).len() > HUB_DEGREE
}

//! A partition of states that can be split in time proportional to the states that change class.

use std::ops::Range;

use super::Lts;
use super::support::{Rows, class_count};

/// A state with more edges than this is a hub: its signature is too dear to compute in every round.
const HUB_DEGREE: usize = 256;

#[derive(Clone, Default)]
struct Class {
    size: u32,
    hubs: u32,
    /// A range of the roll that holds every member, and perhaps states that have since left.
    roll: Range<usize>,
}

pub(super) struct Partition<'a> {
    lts: &'a Lts,
    class_of: Vec<u32>,
    classes: Vec<Class>,
    roll: Vec<u32>,
}

impl<'a> Partition<'a> {
    pub fn new(lts: &'a Lts, class_of: Vec<u32>) -> Self {
        let mut classes = vec![Class::default(); class_count(&class_of)];
        for (state, &class) in lts.states().zip(&class_of) {
            classes[class as usize].size += 1;
            classes[class as usize].hubs += u32::from(is_hub(lts, state));
        }
        let mut partition = Partition { lts, class_of, classes, roll: Vec::new() };
        partition.rewrite_roll();
        partition
    }

    pub fn classes(&self) -> &[u32] {
        &self.class_of
    }

    pub fn into_classes(self) -> Vec<u32> {
        self.class_of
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
        let listed = &self.roll[self.classes[class as usize].roll.clone()];
        listed.iter().copied().filter(move |&state| self.class_of[state as usize] == class)
    }

    /// Makes an empty class into which exactly `size` states will be moved.
    pub fn add_class(&mut self, size: u32) -> u32 {
        let start = self.roll.len();
        self.roll.resize(start + size as usize, 0);
        self.classes.push(Class { size: 0, hubs: 0, roll: start..start });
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
        self.roll[new.roll.end] = state;
        new.roll.end += 1;
    }

    /// Keeps the roll linear in the number of states. No class may be waiting for states.
    pub fn tidy(&mut self) {
        if self.roll.len() > 4 * self.class_of.len() {
            self.rewrite_roll();
        }
    }

    fn rewrite_roll(&mut self) {
        let members = Rows::members(&self.class_of);
        self.roll.clear();
        for (number, class) in (0..).zip(&mut self.classes) {
            let start = self.roll.len();
            self.roll.extend(members.row(number));
            class.roll = start..self.roll.len();
        }
    }
}

fn is_hub(lts: &Lts, state: u32) -> bool {
    lts.edges(state).len() > HUB_DEGREE
}

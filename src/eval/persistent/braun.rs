//! A finished sequence as a Braun tree, whose shape follows from its length.
//!
//! A short sequence is an array. A longer one is dealt out to the children like cards, so that child `c` holds the
//! elements at `c`, `c + WAYS` and so on. An element more or less, at either end, changes one child and at most
//! rotates the others. Braun's tree has two children and an element in each node; this one is shallower.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

use crate::eval::identity::{CachedHash, EqualityClass, ordered_by_cmp};
use crate::eval::value::{Items, Row, Value, ValueForm};

/// The children of a branch. It is a power of two, so that wrapping arithmetic keeps remainders.
const WAYS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Braun(BraunNode);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum BraunNode {
    Leaf(Row),
    Branch(BraunBranch),
}

#[derive(Clone, Debug)]
struct BraunBranch {
    children: [Rc<Braun>; WAYS],
    len: u32,
    form: ValueForm,
    hash: CachedHash,
    class: EqualityClass,
}

/// The elements of a slice at every multiple of a stride.
#[derive(Clone, Copy)]
struct Hand<'a>(&'a [Value], usize);

impl<'a> Hand<'a> {
    fn len(self) -> usize {
        self.0.len().div_ceil(self.1)
    }

    fn iter(self) -> impl Iterator<Item = &'a Value> {
        self.0.iter().step_by(self.1)
    }

    /// What a child is dealt, if `dealt` other elements come first.
    fn deal(self, child: usize, dealt: usize) -> Hand<'a> {
        let skipped = child.wrapping_sub(dealt) % WAYS;
        Hand(self.0.get(skipped * self.1..).unwrap_or_default(), self.1 * WAYS)
    }
}

impl Braun {
    /// The most elements in an array.
    pub const LEAF: usize = 32;

    #[inline]
    pub fn new(items: Items) -> Braun {
        if items.len() <= Braun::LEAF {
            Braun(BraunNode::Leaf(Row::new(items)))
        } else {
            Braun::of_hand(Hand(&items, 1))
        }
    }

    fn of_hand(hand: Hand) -> Braun {
        if hand.len() <= Braun::LEAF {
            return Braun::new(hand.iter().cloned().collect_vec().into());
        }
        Braun::branch(|child| Rc::new(Braun::of_hand(hand.deal(child, 0))))
    }

    fn branch(child: impl FnMut(usize) -> Rc<Braun>) -> Braun {
        let children: [_; WAYS] = std::array::from_fn(child);
        let len = children.iter().map(|child| child.len() as u32).sum();
        let form = children.iter().map(|child| child.form()).fold(ValueForm::Plain, Ord::max);
        let (hash, class) = Default::default();
        Braun(BraunNode::Branch(BraunBranch { children, len, form, hash, class }))
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            BraunNode::Leaf(row) => row.items.len(),
            BraunNode::Branch(branch) => branch.len as usize,
        }
    }

    #[inline]
    pub fn form(&self) -> ValueForm {
        match &self.0 {
            BraunNode::Leaf(row) => row.form(),
            BraunNode::Branch(branch) => branch.form,
        }
    }

    pub fn digest(&self) -> u64 {
        match &self.0 {
            BraunNode::Leaf(row) => row.digest(),
            BraunNode::Branch(branch) => branch.digest(),
        }
    }

    #[inline]
    pub fn get(&self, mut index: usize) -> Option<&Value> {
        let mut tree = self;
        loop {
            match &tree.0 {
                BraunNode::Leaf(row) => return row.items.get(index),
                BraunNode::Branch(branch) => (tree, index) = (&branch.children[index % WAYS], index / WAYS),
            }
        }
    }

    /// The elements, if they are few enough to lie in one array.
    #[inline]
    pub fn as_array(&self) -> Option<&[Value]> {
        if let BraunNode::Leaf(row) = &self.0 { Some(&row.items) } else { None }
    }

    #[inline]
    pub fn range(&self, places: Range<usize>) -> impl ExactSizeIterator<Item = &Value> {
        places.map(|index| self.get(index).expect("the place is in the sequence"))
    }

    #[inline]
    pub fn iter_from(&self, start: usize) -> impl ExactSizeIterator<Item = &Value> {
        self.range(start..self.len())
    }

    /// Appends the elements of `other` from `start`.
    pub fn extend(&mut self, other: &Braun, start: usize) {
        match &mut self.0 {
            BraunNode::Leaf(row) if row.items.len() + other.len() - start <= Braun::LEAF => {
                row.extend(other.iter_from(start))
            }
            _ => *self = self.surround(&[], 0..self.len(), &other.iter_from(start).cloned().collect::<Items>()),
        }
    }

    /// `front`, then the elements at `kept`, then `back`. The cost follows what is added or left out.
    pub fn surround(&self, front: &[Value], kept: Range<usize>, back: &[Value]) -> Braun {
        self.between(Hand(front, 1), kept, Hand(back, 1))
    }

    fn between(&self, front: Hand, kept: Range<usize>, back: Hand) -> Braun {
        let (before, len) = (front.len(), front.len() + kept.len() + back.len());
        match &self.0 {
            BraunNode::Branch(branch) if len > Braun::LEAF => Braun::branch(|child| {
                let old = (child + kept.start).wrapping_sub(before) % WAYS;
                let [start, end] = [kept.start, kept.end].map(|count| (count + WAYS - 1 - old) / WAYS);
                let (front, back) = (front.deal(child, 0), back.deal(child, before + kept.len()));
                let old = &branch.children[old];
                let is_same = front.0.is_empty() && back.0.is_empty() && end - start == old.len();
                if is_same { old.clone() } else { Rc::new(old.between(front, start..end, back)) }
            }),
            _ => {
                let mut items = Vec::with_capacity(len);
                items.extend(front.iter().cloned());
                match &self.0 {
                    BraunNode::Leaf(row) => items.extend_from_slice(&row.items[kept]),
                    BraunNode::Branch(_) => items.extend(self.range(kept).cloned()),
                }
                items.extend(back.iter().cloned());
                Braun::new(items.into())
            }
        }
    }

    /// Changes the elements in order, apart from subtrees that are in this form already.
    pub fn try_map<E>(self, form: ValueForm, mut change: impl FnMut(Value) -> Result<Value, E>) -> Result<Braun, E> {
        match self.0 {
            _ if self.form() <= form => Ok(self),
            BraunNode::Leaf(mut row) => {
                let mut items = std::mem::take(&mut row.items);
                items.iter_mut().try_for_each(|item| change(item.clone()).map(|changed| *item = changed))?;
                Ok(Braun::new(items))
            }
            BraunNode::Branch(_) => {
                let mut found = Vec::new();
                self.gather(form, 0, 1, &mut found);
                for (_, item) in found.iter_mut().sorted_unstable_by_key(|found| found.0) {
                    *item = change(item.clone())?;
                }
                Ok(self.scatter(form, &mut found.into_iter().map(|found| found.1)))
            }
        }
    }

    /// Lists the elements of the leaves that are not in this form, each with its place in the whole.
    fn gather(&self, form: ValueForm, first: usize, stride: usize, found: &mut Vec<(usize, Value)>) {
        let places = (first..).step_by(stride);
        match &self.0 {
            _ if self.form() <= form => {}
            BraunNode::Leaf(row) => found.extend(places.zip(row.items.iter().cloned())),
            BraunNode::Branch(branch) => {
                places.zip(&branch.children).for_each(|(first, child)| child.gather(form, first, stride * WAYS, found));
            }
        }
    }

    /// Replaces the elements that [`Self::gather`] lists.
    fn scatter(&self, form: ValueForm, items: &mut impl Iterator<Item = Value>) -> Braun {
        match &self.0 {
            BraunNode::Leaf(row) => Braun::new(items.take(row.items.len()).collect_vec().into()),
            BraunNode::Branch(branch) => Braun::branch(|child| match &branch.children[child] {
                done if done.form() <= form => done.clone(),
                child => Rc::new(child.scatter(form, items)),
            }),
        }
    }
}

impl BraunBranch {
    fn digest(&self) -> u64 {
        self.hash.of(&self.children)
    }
}

impl Ord for BraunBranch {
    fn cmp(&self, other: &BraunBranch) -> Ordering {
        self.class.compare(&other.class, 1, || (self.len, &self.children).cmp(&(other.len, &other.children)))
    }
}

impl Hash for BraunBranch {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest());
    }
}

ordered_by_cmp!(BraunBranch);

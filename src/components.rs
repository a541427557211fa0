//! Strongly connected components, by Tarjan's algorithm with its recursion on the heap.
//!
//! The graph is never stored: each node is asked for its successors once. As in Pearce, "A space-efficient algorithm
//! for finding strongly connected components" (2016), a node needs only one number.

use std::convert::Infallible;

use crate::intrinsics::prefetch;

/// The component of each of the nodes `0..count`.
///
/// Components are numbered from 0 in reverse topological order: no edge leads to a higher number.
pub fn components<I: Iterator<Item = u32>>(count: usize, successors: impl Fn(u32) -> I) -> Vec<u32> {
    let mut tarjan = Tarjan::new(count);
    let list = |node, targets: &mut Vec<u32>| {
        targets.extend(successors(node));
        Ok::<_, Infallible>(false)
    };
    let Ok(()) = tarjan.search(0..count as u32, list, |_| {});
    tarjan.marks.iter_mut().for_each(|mark| *mark = u32::MAX - *mark);
    tarjan.marks
}

pub struct StrongComponent<'a> {
    pub members: &'a [u32],
    /// Whether it has an edge within it.
    pub is_cyclic: bool,
    /// Whether it has no edge to another component.
    pub is_terminal: bool,
    /// Whether an exit can be reached from it.
    pub reaches_exit: bool,
}

#[derive(Default)]
pub struct Tarjan {
    /// 0 for a new node. For an open one, the lowest place in `open` that it is known to reach, counted from 1.
    /// For the others, `u32::MAX` less the number of the component, which is above every place.
    marks: Vec<u32>,
    /// The nodes that have been entered and have no component yet.
    open: Vec<u32>,
    /// For each component, whether it reaches an exit.
    reach_exits: Vec<bool>,
}

/// A node on the depth-first path, with what is known so far of its component.
struct OpenNode {
    node: u32,
    place: u32,
    /// Where its successors start on the stack of those still to be followed.
    first_target: usize,
    is_cyclic: bool,
    is_terminal: bool,
    reaches_exit: bool,
}

impl Tarjan {
    /// Nodes may be numbered beyond `expected`, but there must be under 2^32 of them.
    pub fn new(expected: usize) -> Tarjan {
        Tarjan { marks: vec![0; expected], open: Vec::new(), reach_exits: Vec::new() }
    }

    /// Visits each component that `roots` reach, after all those that it reaches.
    /// `successors` appends the targets of a node, and says whether the node is an exit.
    pub fn search<E>(
        &mut self,
        roots: impl Iterator<Item = u32>,
        mut successors: impl FnMut(u32, &mut Vec<u32>) -> Result<bool, E>,
        mut visit: impl FnMut(StrongComponent),
    ) -> Result<(), E> {
        let (mut path, mut targets) = (Vec::<OpenNode>::new(), Vec::new());
        for root in roots {
            targets.push(root);
            loop {
                if let Some(frame) = path.pop_if(|frame| frame.first_target == targets.len()) {
                    self.leave(&frame, path.last_mut(), &mut visit);
                    continue;
                }
                let Some(node) = targets.pop() else { break };
                if self.marks.len() <= node as usize {
                    self.marks.resize(node as usize + 1, 0);
                }
                if self.marks[node as usize] != 0 {
                    path.last_mut().into_iter().for_each(|frame| self.follow(frame, node));
                    continue;
                }
                self.open.push(node);
                let (place, first_target) = (self.open.len() as u32, targets.len());
                self.marks[node as usize] = place;
                let reaches_exit = successors(node, &mut targets)?;
                targets[first_target..].reverse();
                targets[first_target..].iter().for_each(|&target| prefetch(&self.marks, target as usize));
                path.push(OpenNode { node, place, first_target, is_cyclic: false, is_terminal: true, reaches_exit });
            }
        }
        Ok(())
    }

    /// Takes note of an edge to a node that has been entered.
    #[inline]
    fn follow(&mut self, frame: &mut OpenNode, target: u32) {
        let mark = self.marks[target as usize];
        if mark as usize <= self.open.len() {
            frame.is_cyclic = true;
            self.marks[frame.node as usize] = self.marks[frame.node as usize].min(mark);
        } else {
            frame.is_terminal = false;
            frame.reaches_exit |= self.reach_exits[(u32::MAX - mark) as usize];
        }
    }

    #[inline]
    fn leave(&mut self, frame: &OpenNode, parent: Option<&mut OpenNode>, visit: &mut impl FnMut(StrongComponent)) {
        let &OpenNode { node, place, is_cyclic, is_terminal, reaches_exit, .. } = frame;
        if self.marks[node as usize] == place {
            let (first, mark) = (place as usize - 1, u32::MAX - self.reach_exits.len() as u32);
            visit(StrongComponent { members: &self.open[first..], is_cyclic, is_terminal, reaches_exit });
            self.open.drain(first..).for_each(|member| self.marks[member as usize] = mark);
            self.reach_exits.push(reaches_exit);
        }
        if let Some(parent) = parent {
            parent.is_terminal &= is_terminal;
            parent.reaches_exit |= reaches_exit;
            self.follow(parent, node);
        }
    }
}

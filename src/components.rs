//! Strongly connected components, by Tarjan's algorithm with its recursion on the heap.

const NONE: u32 = u32::MAX;

/// The component of each of the nodes `0..count`.
///
/// Components are numbered from 0 in reverse topological order: no edge leads to a higher number.
pub fn components<I: Iterator<Item = u32>>(count: usize, successors: impl Fn(u32) -> I) -> Vec<u32> {
    let mut search = Search { component: vec![NONE; count], low: vec![NONE; count], open: Vec::new(), found: 0 };
    let mut path = Vec::new();
    for root in 0..count as u32 {
        if search.is_new(root) {
            path.push((root, search.enter(root), successors(root)));
        }
        while let Some((node, depth, rest)) = path.last_mut() {
            let (node, depth) = (*node, *depth);
            match rest.next() {
                Some(next) if search.is_new(next) => path.push((next, search.enter(next), successors(next))),
                Some(next) => search.follow(node, next),
                None => {
                    search.leave(node, depth);
                    path.pop();
                    if let Some(&(parent, ..)) = path.last() {
                        search.follow(parent, node);
                    }
                }
            }
        }
    }
    search.component
}

struct Search {
    component: Vec<u32>,
    /// The lowest place in `open` that each node is known to reach.
    low: Vec<u32>,
    /// The nodes that have been entered and have no component yet.
    open: Vec<u32>,
    found: u32,
}

impl Search {
    fn is_new(&self, node: u32) -> bool {
        self.low[node as usize] == NONE
    }

    /// Returns the node's place in `open`.
    fn enter(&mut self, node: u32) -> u32 {
        let depth = self.open.len() as u32;
        self.low[node as usize] = depth;
        self.open.push(node);
        depth
    }

    fn follow(&mut self, node: u32, next: u32) {
        if self.component[next as usize] == NONE {
            self.low[node as usize] = self.low[node as usize].min(self.low[next as usize]);
        }
    }

    fn leave(&mut self, node: u32, depth: u32) {
        if self.low[node as usize] == depth {
            self.open.drain(depth as usize..).for_each(|member| self.component[member as usize] = self.found);
            self.found += 1;
        }
    }
}

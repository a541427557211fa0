//! Lays a graph out in layers, by the method of Sugiyama, Tagawa and Toda.
//!
//! Nodes go on even layers. An edge has a point on every layer that it crosses, and one of those is as large as its
//! label, so that labels are kept apart just as nodes are. Transition systems are full of cycles, and read best in
//! the order in which states are reached: every edge is laid from its lower-numbered end, whichever way it points.
//!
//! The crates for this do not suit such graphs: `dagre` takes seconds and hundreds of megabytes on 300 states that can
//! all reset, and `rust-sugiyama` routes no edges and draws three to four times as wide.

use crate::limits::{Limit, Limits};

const GAP_BESIDE: f64 = 16.0;
const GAP_BELOW: f64 = 24.0;
const ORDERING_SWEEPS: usize = 12;
const PLACING_SWEEPS: usize = 40;

/// The room that something takes around the point at which edges meet it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub left: f64,
    pub right: f64,
    pub height: f64,
}

/// An edge between two different nodes.
pub struct Link {
    pub ends: (usize, usize),
    pub label: Extent,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    pub x: f64,
    /// The middle of the layer.
    pub y: f64,
    /// That of the whole layer.
    pub height: f64,
}

pub struct Route {
    /// Downwards, without the ends.
    pub spots: Vec<Spot>,
    pub label: Spot,
}

pub struct Layout {
    pub nodes: Vec<Spot>,
    pub routes: Vec<Route>,
    pub width: f64,
    pub height: f64,
}

#[derive(Default)]
struct Item {
    extent: Extent,
    layer: usize,
    /// The neighbours in the layers above and below.
    neighbours: [Vec<usize>; 2],
    /// While ordering, the position in the layer.
    x: f64,
}

#[derive(Default)]
struct Layers {
    items: Vec<Item>,
    layers: Vec<Vec<usize>>,
}

pub fn lay_out(nodes: &[Extent], links: &[Link], limits: &Limits) -> Result<Layout, Limit> {
    let mut layers = Layers::default();
    let ranks = ranks(nodes.len(), links);
    // A point costs about this many bytes, with its share of the picture's text.
    limits.reserve(
        400 * links.iter().map(|Link { ends, .. }| 2 * ranks[ends.0].abs_diff(ranks[ends.1])).sum::<usize>(),
    )?;
    for (&extent, rank) in nodes.iter().zip(ranks) {
        layers.add(extent, 2 * rank);
    }
    let chains: Vec<Vec<usize>> = links.iter().map(|link| layers.thread(link)).collect();
    layers.order(limits)?;
    layers.place(limits)?;
    let (spots, width, height) = layers.spots();
    let route = |chain: &Vec<usize>| Route {
        spots: chain.iter().map(|&item| spots[item]).collect(),
        label: spots[chain[label_position(chain.len())]],
    };
    Ok(Layout { routes: chains.iter().map(route).collect(), nodes: spots[..nodes.len()].to_vec(), width, height })
}

fn downwards((from, to): (usize, usize)) -> (usize, usize) {
    (from.min(to), from.max(to))
}

/// The length of the longest path to each node.
fn ranks(count: usize, links: &[Link]) -> Vec<usize> {
    let mut edges: Vec<_> = links.iter().map(|link| downwards(link.ends)).collect();
    edges.sort_unstable();
    let mut ranks = vec![0; count];
    for (upper, lower) in edges {
        ranks[lower] = ranks[lower].max(ranks[upper] + 1);
    }
    ranks
}

/// Near the middle of a chain, and on a layer that has no nodes.
fn label_position(length: usize) -> usize {
    length / 4 * 2
}

impl Layers {
    fn add(&mut self, extent: Extent, layer: usize) -> usize {
        if self.layers.len() <= layer {
            self.layers.resize(layer + 1, Vec::new());
        }
        self.items.push(Item { extent, layer, x: self.layers[layer].len() as f64, ..Item::default() });
        self.layers[layer].push(self.items.len() - 1);
        self.items.len() - 1
    }

    /// Gives an edge its points, and returns them.
    fn thread(&mut self, link: &Link) -> Vec<usize> {
        let (upper, lower) = downwards(link.ends);
        let crossed = self.items[upper].layer + 1..self.items[lower].layer;
        let labelled = crossed.start + label_position(crossed.len());
        let chain: Vec<usize> = crossed
            .map(|layer| self.add(if layer == labelled { link.label } else { Extent::default() }, layer))
            .collect();
        for pair in [&[upper], &chain[..], &[lower]].concat().windows(2) {
            self.items[pair[0]].neighbours[1].push(pair[1]);
            self.items[pair[1]].neighbours[0].push(pair[0]);
        }
        chain
    }

    /// The mean place of an item's neighbours on the given sides, or its own if it has none.
    fn pull(&self, item: usize, sides: std::ops::Range<usize>) -> f64 {
        let neighbours = self.items[item].neighbours[sides].iter().flatten();
        let (sum, count) = neighbours.fold((0.0, 0.0), |(sum, count), &other| (sum + self.items[other].x, count + 1.0));
        if count == 0.0 { self.items[item].x } else { sum / count }
    }

    /// The layers in the order of a sweep, which goes down and up by turns.
    fn sweep(&self, number: usize) -> impl Iterator<Item = usize> + use<> {
        let count = self.layers.len();
        (0..count).map(move |layer| if number.is_multiple_of(2) { layer } else { count - 1 - layer })
    }

    /// Sorts each layer by barycentres, and keeps the order with the fewest crossings.
    fn order(&mut self, limits: &Limits) -> Result<(), Limit> {
        let mut best = (self.crossings(), self.layers.clone());
        for number in 0..ORDERING_SWEEPS {
            limits.poll()?;
            for layer in self.sweep(number) {
                let side = number % 2;
                let mut pulled: Vec<_> =
                    self.layers[layer].iter().map(|&item| (self.pull(item, side..side + 1), item)).collect();
                pulled.sort_by(|left, right| left.0.total_cmp(&right.0));
                for (position, (_, item)) in pulled.into_iter().enumerate() {
                    (self.layers[layer][position], self.items[item].x) = (item, position as f64);
                }
            }
            let crossings = self.crossings();
            if crossings < best.0 {
                best = (crossings, self.layers.clone());
            }
        }
        self.layers = best.1;
        Ok(())
    }

    fn crossings(&self) -> usize {
        let mut count = 0;
        for layer in &self.layers {
            let mut earlier: Vec<usize> = Vec::new();
            for &item in layer {
                let ends = || self.items[item].neighbours[1].iter().map(|&lower| self.items[lower].x as usize);
                count +=
                    ends().map(|end| earlier.len() - earlier.partition_point(|&other| other <= end)).sum::<usize>();
                ends().for_each(|end| earlier.insert(earlier.partition_point(|&other| other <= end), end));
            }
        }
        count
    }

    fn place(&mut self, limits: &Limits) -> Result<(), Limit> {
        self.items.iter_mut().for_each(|item| item.x = 0.0);
        (0..PLACING_SWEEPS).try_for_each(|number| {
            self.sweep(number).for_each(|layer| self.place_layer(layer));
            limits.poll()
        })
    }

    /// Puts items as near to their neighbours as order and spacing allow: isotonic regression, by pooling violators.
    fn place_layer(&mut self, layer: usize) {
        let (mut offsets, mut edge) = (Vec::new(), 0.0);
        let mut pools: Vec<(f64, usize)> = Vec::new();
        for &item in &self.layers[layer] {
            let Extent { left, right, .. } = self.items[item].extent;
            offsets.push(edge + left);
            let (mut mean, mut size) = (self.pull(item, 0..2) - (edge + left), 1);
            edge += left + right + GAP_BESIDE;
            while let Some((other, more)) = pools.pop_if(|(other, _)| *other > mean) {
                (mean, size) = ((mean * size as f64 + other * more as f64) / (size + more) as f64, size + more);
            }
            pools.push((mean, size));
        }
        let shifts = pools.into_iter().flat_map(|(mean, size)| std::iter::repeat_n(mean, size));
        for ((&item, offset), shift) in self.layers[layer].iter().zip(offsets).zip(shifts) {
            self.items[item].x = offset + shift;
        }
    }

    /// The place of every item, and the width and height of the whole.
    fn spots(&self) -> (Vec<Spot>, f64, f64) {
        let left = self.items.iter().map(|item| item.x - item.extent.left).fold(f64::INFINITY, f64::min);
        let right = self.items.iter().map(|item| item.x + item.extent.right).fold(left, f64::max);
        let (mut spots, mut top) = (vec![Spot::default(); self.items.len()], 0.0);
        for layer in &self.layers {
            let height = layer.iter().map(|&item| self.items[item].extent.height).fold(0.0, f64::max);
            layer
                .iter()
                .for_each(|&item| spots[item] = Spot { x: self.items[item].x - left, y: top + height / 2.0, height });
            top += height + GAP_BELOW;
        }
        (spots, right - left, top - GAP_BELOW)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_node_or_label_overlaps_another() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut extent = || Extent { left: random.f64() * 40.0, right: random.f64() * 80.0, height: 20.0 };
            let (nodes, labels): (Vec<_>, Vec<_>) =
                ((0..12).map(|_| extent()).collect(), (0..30).map(|_| extent()).collect());
            let link = |&label| {
                let from = random.usize(..12);
                Link { ends: (from, (from + random.usize(1..12)) % 12), label }
            };
            let layout = lay_out(&nodes, &labels.iter().map(link).collect::<Vec<_>>(), &Limits::default()).unwrap();
            let spots = layout.nodes.iter().chain(layout.routes.iter().map(|route| &route.label));
            let boxes: Vec<_> = spots.zip(nodes.iter().chain(&labels)).collect();
            for (index, (spot, extent)) in boxes.iter().enumerate() {
                assert!(spot.x - extent.left > -0.01 && spot.x + extent.right < layout.width + 0.01, "seed {seed}");
                for (other, room) in &boxes[..index] {
                    let is_apart =
                        spot.x + extent.right < other.x - room.left || other.x + room.right < spot.x - extent.left;
                    assert!(is_apart || (spot.y - other.y).abs() > 20.0, "seed {seed}");
                }
            }
        }
    }
}

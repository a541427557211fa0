//! Lays a graph out in layers, by the method of Sugiyama, Tagawa and Toda.
//!
//! Nodes go on even layers. An edge has a point on every layer that it crosses, and one of those is as large as its
//! label, so that labels are kept apart just as nodes are. Transition systems are full of cycles, and read best in
//! the order in which states are reached: every edge is laid from its lower-numbered end, whichever way it points.
//!
//! The crates for this do not suit such graphs: `dagre` and `layout-rs` take over ten seconds on 300 states that can
//! all reset, `rust-sugiyama` routes no edges, and it and `layout-rs` draw up to four or five times as wide.

use itertools::Itertools;

use crate::limits::{Limit, Limits};

const GAP_BESIDE: f64 = 16.0;
const GAP_BELOW: f64 = 24.0;
const ORDERING_SWEEPS: usize = 12;
const PLACING_SWEEPS: usize = 40;

/// The room that something takes around the point at which edges meet it.
#[derive(Clone, Copy, Debug, Default)]
pub struct BoundingBox {
    pub left: f64,
    pub right: f64,
    pub height: f64,
}

/// An edge between two different nodes.
pub struct Link {
    pub ends: (usize, usize),
    pub label: BoundingBox,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub x: f64,
    /// The middle of the layer.
    pub y: f64,
    /// That of the whole layer.
    pub height: f64,
}

pub struct Route {
    /// Downwards, without the ends.
    pub places: Vec<Placement>,
    pub label: Placement,
}

pub struct GraphLayout {
    pub nodes: Vec<Placement>,
    pub routes: Vec<Route>,
    pub width: f64,
    pub height: f64,
}

#[derive(Default)]
struct Vertex {
    extent: BoundingBox,
    layer: usize,
    /// The neighbours in the layers above and below.
    neighbours: [Vec<usize>; 2],
    /// While ordering, the position in the layer.
    x: f64,
}

#[derive(Default)]
struct Layers {
    vertices: Vec<Vertex>,
    layers: Vec<Vec<usize>>,
}

pub fn lay_out(nodes: &[BoundingBox], links: &[Link], limits: &Limits) -> Result<GraphLayout, Limit> {
    let mut layers = Layers::default();
    let ranks = ranks(nodes.len(), links);
    // A point costs about this many bytes, with its share of the picture's text.
    let points: usize = links.iter().map(|Link { ends, .. }| 2 * ranks[ends.0].abs_diff(ranks[ends.1])).sum();
    limits.reserve(400 * points)?;
    for (&extent, rank) in nodes.iter().zip(ranks) {
        layers.add(extent, 2 * rank);
    }
    let chains: Vec<Vec<usize>> = links.iter().map(|link| layers.add_dummies(link)).collect();
    layers.order(limits)?;
    layers.place(limits)?;
    let (places, width, height) = layers.placements();
    let route = |(chain, link): (&Vec<usize>, &Link)| Route {
        places: chain.iter().map(|&vertex| places[vertex]).collect(),
        label: places[chain[label_position(link, chain.len())]],
    };
    Ok(GraphLayout {
        routes: chains.iter().zip(links).map(route).collect(),
        nodes: places[..nodes.len()].to_vec(),
        width,
        height,
    })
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

/// Beside the node from which the edge starts, where a reader looks for it.
fn label_position(Link { ends: (from, to), .. }: &Link, length: usize) -> usize {
    if from < to { 0 } else { length - 1 }
}

impl Layers {
    fn add(&mut self, extent: BoundingBox, layer: usize) -> usize {
        if self.layers.len() <= layer {
            self.layers.resize(layer + 1, Vec::new());
        }
        self.vertices.push(Vertex { extent, layer, x: self.layers[layer].len() as f64, ..Vertex::default() });
        self.layers[layer].push(self.vertices.len() - 1);
        self.vertices.len() - 1
    }

    /// Adds a dummy vertex on each layer that an edge crosses, and returns them.
    fn add_dummies(&mut self, link: &Link) -> Vec<usize> {
        let (upper, lower) = downwards(link.ends);
        let crossed = self.vertices[upper].layer + 1..self.vertices[lower].layer;
        let labelled = crossed.start + label_position(link, crossed.len());
        let chain: Vec<usize> = crossed
            .map(|layer| self.add(if layer == labelled { link.label } else { BoundingBox::default() }, layer))
            .collect();
        for pair in [&[upper], &chain[..], &[lower]].concat().windows(2) {
            self.vertices[pair[0]].neighbours[1].push(pair[1]);
            self.vertices[pair[1]].neighbours[0].push(pair[0]);
        }
        chain
    }

    /// The mean place of a vertex's neighbours on the given sides, or its own if it has none.
    fn barycentre(&self, vertex: usize, sides: std::ops::Range<usize>) -> f64 {
        let neighbours = self.vertices[vertex].neighbours[sides].iter().flatten();
        let (sum, count) =
            neighbours.fold((0.0, 0.0), |(sum, count), &other| (sum + self.vertices[other].x, count + 1.0));
        if count == 0.0 { self.vertices[vertex].x } else { sum / count }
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
                let pulled = self.layers[layer].iter().map(|&vertex| (self.barycentre(vertex, side..side + 1), vertex));
                for (position, (_, vertex)) in pulled.sorted_by(|left, right| left.0.total_cmp(&right.0)).enumerate() {
                    (self.layers[layer][position], self.vertices[vertex].x) = (vertex, position as f64);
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
            for &vertex in layer {
                let ends = || self.vertices[vertex].neighbours[1].iter().map(|&lower| self.vertices[lower].x as usize);
                count +=
                    ends().map(|end| earlier.len() - earlier.partition_point(|&other| other <= end)).sum::<usize>();
                ends().for_each(|end| earlier.insert(earlier.partition_point(|&other| other <= end), end));
            }
        }
        count
    }

    fn place(&mut self, limits: &Limits) -> Result<(), Limit> {
        self.vertices.iter_mut().for_each(|vertex| vertex.x = 0.0);
        (0..PLACING_SWEEPS).try_for_each(|number| {
            self.sweep(number).for_each(|layer| self.place_layer(layer));
            limits.poll()
        })
    }

    /// Puts vertices as near to their neighbours as order and spacing allow: isotonic regression, by pooling violators.
    fn place_layer(&mut self, layer: usize) {
        let (mut offsets, mut edge) = (Vec::new(), 0.0);
        let mut pools: Vec<(f64, usize)> = Vec::new();
        for &vertex in &self.layers[layer] {
            let BoundingBox { left, right, .. } = self.vertices[vertex].extent;
            offsets.push(edge + left);
            let (mut mean, mut size) = (self.barycentre(vertex, 0..2) - (edge + left), 1);
            edge += left + right + GAP_BESIDE;
            while let Some((other, more)) = pools.pop_if(|(other, _)| *other > mean) {
                (mean, size) = ((mean * size as f64 + other * more as f64) / (size + more) as f64, size + more);
            }
            pools.push((mean, size));
        }
        let shifts = pools.into_iter().flat_map(|(mean, size)| std::iter::repeat_n(mean, size));
        for ((&vertex, offset), shift) in self.layers[layer].iter().zip(offsets).zip(shifts) {
            self.vertices[vertex].x = offset + shift;
        }
    }

    /// The place of every vertex, and the width and height of the whole.
    fn placements(&self) -> (Vec<Placement>, f64, f64) {
        let left = self.vertices.iter().map(|vertex| vertex.x - vertex.extent.left).fold(f64::INFINITY, f64::min);
        let right = self.vertices.iter().map(|vertex| vertex.x + vertex.extent.right).fold(left, f64::max);
        let (mut places, mut top) = (vec![Placement::default(); self.vertices.len()], 0.0);
        for layer in &self.layers {
            let height = layer.iter().map(|&vertex| self.vertices[vertex].extent.height).fold(0.0, f64::max);
            layer.iter().for_each(|&vertex| {
                places[vertex] = Placement { x: self.vertices[vertex].x - left, y: top + height / 2.0, height }
            });
            top += height + GAP_BELOW;
        }
        (places, right - left, top - GAP_BELOW)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_node_or_label_overlaps_another() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut extent = || BoundingBox { left: random.f64() * 40.0, right: random.f64() * 80.0, height: 20.0 };
            let (nodes, labels): (Vec<_>, Vec<_>) =
                ((0..12).map(|_| extent()).collect(), (0..30).map(|_| extent()).collect());
            let link = |&label| {
                let from = random.usize(..12);
                Link { ends: (from, (from + random.usize(1..12)) % 12), label }
            };
            let layout = lay_out(&nodes, &labels.iter().map(link).collect::<Vec<_>>(), &Limits::default()).unwrap();
            let places = layout.nodes.iter().chain(layout.routes.iter().map(|route| &route.label));
            let boxes: Vec<_> = places.zip(nodes.iter().chain(&labels)).collect();
            for (index, (place, extent)) in boxes.iter().enumerate() {
                assert!(place.x - extent.left > -0.01 && place.x + extent.right < layout.width + 0.01, "seed {seed}");
                for (other, room) in &boxes[..index] {
                    let is_apart =
                        place.x + extent.right < other.x - room.left || other.x + room.right < place.x - extent.left;
                    assert!(is_apart || (place.y - other.y).abs() > 20.0, "seed {seed}");
                }
            }
        }
    }
}

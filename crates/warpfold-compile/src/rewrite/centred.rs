//! Takes a sum of products of distances from means in the same pass as the means.
//!
//! A state holds a count, a centre for each variable, and the sums of all the lower products of distances from those. The
//! binomial theorem moves such sums to any other centres. Each tile takes its own mean for a centre, which keeps them as
//! small as they can be, and at the end they move to the very means that the program subtracts.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{Graph, NamedOp, Node, NodeId};
use warpfold_ir::scalar::Op;
use warpfold_size::Facts;

use super::sums::{Sum, depends_on, needed_without, replace};
use crate::term::{self, Term, Tile};

const MOST_FACTORS: usize = 4;
/// The products that one state holds the sums of.
const MOST_PRODUCTS: usize = 16;

/// The distances that are multiplied, in order. A distance is a node `x - mean`.
type Product = Vec<NodeId>;

struct Centred {
    sum: Sum,
    product: Product,
}

/// The layout of a state: the count, a centre for each distance, and a sum for each product.
struct Moments {
    distances: Vec<NodeId>,
    products: Vec<Product>,
}

pub(crate) fn merge_centred_sums(graph: &mut Graph, facts: &Facts) {
    loop {
        let live = graph.live_nodes();
        let all: Vec<Centred> =
            live.iter().filter_map(|&id| Centred::of(graph, Sum::of(graph, id)?)).collect();
        let shared = needed_without(graph, &all.iter().map(|it| it.sum.id).collect::<FxHashSet<_>>());
        let pays = |it: &&Centred| {
            it.sum.is_worth_a_state(graph, facts, it.product.iter().all(|id| shared.contains(id)))
        };
        let Some(first) = all.iter().find(pays) else { return };
        let mut group: Vec<&Centred> = Vec::new();
        for it in all.iter().filter(pays) {
            let is_alike = it.sum.over.is_same(&first.sum.over)
                && (graph.axes_of(it.sum.id), graph.type_of(it.sum.id))
                    == (graph.axes_of(first.sum.id), graph.type_of(first.sum.id));
            let earlier: Vec<NodeId> = group.iter().map(|it| it.sum.id).collect();
            let fits = Moments::of(group.iter().copied().chain([it])).products.len() <= MOST_PRODUCTS;
            group.extend((is_alike && fits && !depends_on(graph, [it.sum.term], &earlier)).then_some(it));
        }
        let new = merged(graph, &group);
        replace(graph, &new);
    }
}

impl Centred {
    fn of(graph: &Graph, sum: Sum) -> Option<Centred> {
        let (mut pending, mut product) = (vec![sum.term], Product::new());
        while let Some(id) = pending.pop() {
            match graph.node(id) {
                Node::Apply(Op::Mul, factors) => pending.extend(factors),
                Node::Apply(Op::Sub, sides) if is_mean_of(graph, sides[1], sides[0], &sum) => {
                    product.push(id)
                }
                _ => return None,
            }
            (product.len() + pending.len() <= MOST_FACTORS).then_some(())?;
        }
        product.sort();
        (product.len() > 1).then_some(Centred { sum, product })
    }
}

fn is_mean_of(graph: &Graph, id: NodeId, x: NodeId, along: &Sum) -> bool {
    let is_count = |id: NodeId| graph.axes_of(id).is_empty();
    let is_total =
        |id: NodeId| Sum::of(graph, id).is_some_and(|it| it.term == x && it.over.is_same(&along.over));
    match graph.node(id) {
        Node::Named(it) => {
            matches!(it.op, NamedOp::Mean | NamedOp::Centre)
                && it.body() == x
                && graph.over(id).is_same(&along.over)
        }
        Node::Apply(Op::Div, parts) => is_total(parts[0]) && is_count(parts[1]),
        Node::Apply(Op::Mul, parts) => (0..2).any(|side| is_total(parts[side]) && is_count(parts[1 - side])),
        _ => false,
    }
}

/// Each way to part a product's factors in two, as what is kept and what is left, with how many choices lead to it.
fn partings(product: &[NodeId]) -> Vec<(Product, Product, f64)> {
    let mut all: Vec<(Product, Product, f64)> = Vec::new();
    for choice in 0..1 << product.len() {
        let side = |bit: usize| {
            (0..product.len())
                .filter(|place| choice >> place & 1 == bit)
                .map(|place| product[place])
                .collect()
        };
        match all.iter_mut().find(|known| known.0 == side(1)) {
            Some(known) => known.2 += 1.0,
            None => all.push((side(1), side(0), 1.0)),
        }
    }
    all
}

impl Moments {
    fn of<'a>(sums: impl Iterator<Item = &'a Centred>) -> Moments {
        let parts = sums.flat_map(|it| partings(&it.product)).map(|parting| parting.0);
        let products: BTreeSet<Product> = parts.filter(|it| !it.is_empty()).collect();
        let distances = products.iter().filter(|it| it.len() == 1).map(|it| it[0]).collect();
        Moments { distances, products: products.into_iter().collect() }
    }

    fn centre(&self, distance: NodeId) -> usize {
        1 + self.distances.binary_search(&distance).expect("it has a centre")
    }

    fn sum(&self, product: &Product) -> usize {
        1 + self.distances.len() + self.products.binary_search(product).expect("it has every lower product")
    }

    /// A state's sum of a product, about other centres.
    fn moved<'g>(&self, state: &[Term<'g>], product: &Product, to: &dyn Fn(NodeId) -> Term<'g>) -> Term<'g> {
        let count = state[0];
        let gap = |distance: NodeId| count.gt(0.0).select(state[self.centre(distance)] - to(distance), 0.0);
        let times_gaps =
            |first: Term<'g>, of: &[NodeId]| of.iter().fold(first, |all, &distance| all * gap(distance));
        let lower = partings(product).into_iter().filter(|parting| !parting.0.is_empty());
        let lower = lower.map(|(kept, left, ways)| times_gaps(state[self.sum(&kept)] * ways, &left));
        // One element lies at its own centre. Its count is a constant, so only the product of the gaps is left of this.
        let lower = count.gt(1.0).select(lower.reduce(|a, b| a + b).expect("it is its own part"), -0.0);
        times_gaps(count, &product[1..]).apply(Op::Fma, &[gap(product[0]), lower])
    }

    fn fold<'g>(&self, tile: &Tile<'g>) -> Vec<Term<'g>> {
        let count = tile.total(Op::Add, |each| each[0]);
        let mean = |&distance: &NodeId| {
            let (centre, excess) = (self.centre(distance), self.sum(&vec![distance]));
            tile.total(Op::Add, |each| each[0] * each[centre] + each[excess]) / count.maximum(1.0)
        };
        let mut state: Vec<Term> = std::iter::once(count).chain(self.distances.iter().map(mean)).collect();
        for product in &self.products {
            state.push(
                tile.total(Op::Add, |each| {
                    self.moved(each, product, &|distance| state[self.centre(distance)])
                }),
            );
        }
        state
    }
}

/// What stands for each of the sums.
fn merged(graph: &mut Graph, group: &[&Centred]) -> FxHashMap<NodeId, NodeId> {
    let (moments, mut new) = (Moments::of(group.iter().copied()), FxHashMap::default());
    term::write(graph, group[0].sum.term, |any| {
        let side =
            |distance: NodeId, side: usize| any.sibling(any.look(|graph| graph.operands(distance)[side]));
        let variables = moments.distances.iter().map(|&distance| side(distance, 0));
        let elements: Vec<Term> = [any.like(1.0)]
            .into_iter()
            .chain(variables)
            .chain(moments.products.iter().map(|_| any.like(-0.0)))
            .collect();
        let identity = vec![any.like(0.0); elements.len()];
        let state = term::reduce_tiles(&identity, &|tile| moments.fold(tile), &elements, &group[0].sum.over);
        for it in group {
            let total = moments.moved(&state, &it.product, &|distance| side(distance, 1));
            let is_square = it.product.chunks(2).all(|pair| pair.len() == 2 && pair[0] == pair[1]);
            new.insert(it.sum.id, it.sum.finish(if is_square { total.maximum(0.0) } else { total }).id);
        }
        any.id
    });
    new
}

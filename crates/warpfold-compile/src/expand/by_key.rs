//! Picks an algorithm for each total by key. With few bins or few elements it stays as it is written. Integers and extrema
//! are tallied. Anything else is a stable sort of the keys, and then a total of each run, so that the bits repeat.

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{AxisId, Graph, Keyed, Named, NamedOp, Node, NodeId, Reduction};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Facts;

use super::keys::{Field, bits_of, range};
use super::kit::Kit;
use super::pieces::{Pieces, Runs, bisect};
use crate::term::{self, Term};

/// Up to these, every element may be tested against every bin.
const FEW_BINS: i64 = 32;
const FEW_ELEMENTS: i64 = 32;
/// Where only some bins are read, every element may be tested against each of those in a row of up to this many.
const PAIRED_ELEMENTS: i64 = 4096;
const PAIRED_WIDE_ELEMENTS: i64 = 128;
/// Each table of bins reads the keys again, so past these a sort is quicker, unless the keys are few.
const TALLIED_BINS: i64 = 1 << 18;
const TALLIED_WIDE_BINS: i64 = 1024;
const FEW_KEYS: i64 = 1 << 14;

struct Total<'g> {
    any: Term<'g>,
    reduction: Reduction,
    keyed: Keyed,
}

pub(super) fn expand(graph: &mut Graph, facts: &Facts) {
    let keyed_of = |graph: &Graph, id: NodeId| graph.keyed(graph.reduction(graph.total_of(id)?));
    let live = graph.live_nodes();
    if live.iter().all(|&id| keyed_of(graph, id).is_none()) {
        return;
    }
    let is_at = |id: &NodeId| matches!(graph.node(*id), Node::Named(it) if it.op == NamedOp::At);
    let indexed: FxHashSet<NodeId> = graph
        .reachable(live.iter().filter(|id| is_at(id)).map(|&id| graph.operands(id)[0]))
        .into_iter()
        .collect();
    let (kit, mut rebuilt) = (Kit::new(facts), FxHashMap::default());
    graph.rewrite_stores(|graph, old, id| {
        let (body, lookup) = match graph.node(id) {
            Node::Named(at) if at.op == NamedOp::At => match rebuilt.get(&graph.operands(old)[0]) {
                Some(&body) => (body, Some(at.clone())),
                None => return id,
            },
            _ => (id, None),
        };
        let (Some(keyed), &Node::Reduced { reduction, component }) =
            (keyed_of(graph, body), graph.node(body))
        else {
            return id;
        };
        rebuilt.extend(lookup.is_none().then_some((old, id)));
        let reduction = graph.reduction(reduction).clone();
        term::write(graph, body, |any| {
            let total = Total { any, reduction, keyed };
            match lookup {
                Some(at) if at.over == total.keyed.bins => {
                    total.looked_up(&kit, &at, component).unwrap_or(id)
                }
                Some(_) => id,
                None => total.of_every_bin(&kit, component, indexed.contains(&old)).unwrap_or(id),
            }
        })
    });
    kit.stash.finish(graph);
}

impl<'g> Total<'g> {
    /// Where an `at` reads fewer bins than there may be, it takes a time that does not depend on how many those are.
    fn looked_up(&self, kit: &Kit, at: &Named, component: usize) -> Option<NodeId> {
        let (any, index) = (self.any, self.any.sibling(at.free[0]));
        let wanted: Vec<AxisId> =
            any.look(|graph| (graph.axes_of(index.id) - graph.axes_of(any.id)).iter().collect());
        let (bins, elements) = (kit.numel(any, &self.keyed.bins).1, kit.numel(any, &self.reduction.axes).1);
        if elements <= if self.is_wide() { PAIRED_WIDE_ELEMENTS } else { PAIRED_ELEMENTS } && bins > FEW_BINS
        {
            return Some(any.at(&at.over, any.sibling(at.bound[1]), index).id);
        }
        (bins > TALLIED_BINS.min(kit.numel(any, &wanted).1).max(FEW_BINS))
            .then(|| self.by_sorting(kit, index)[component].id)
    }

    fn of_every_bin(&self, kit: &Kit, component: usize, is_indexed: bool) -> Option<NodeId> {
        let (any, bins) = (self.any, &self.keyed.bins);
        let (most, elements) = (kit.numel(any, bins).1, kit.numel(any, &self.reduction.axes).1);
        if most <= FEW_BINS || elements <= FEW_ELEMENTS {
            return None;
        }
        let can_tally = if self.is_wide() {
            most <= TALLIED_WIDE_BINS
        } else {
            most <= TALLIED_BINS || (elements <= FEW_KEYS && most <= i32::MAX.into())
        };
        let found = can_tally.then(|| self.tallied(kit)).flatten();
        let found = found.unwrap_or_else(|| self.by_sorting(kit, any.position(bins))[component]);
        Some(if is_indexed { kit.stash.kept(found, &[]) } else { found }.id)
    }

    /// Whether each key has many elements, along axes of their own.
    fn is_wide(&self) -> bool {
        let Keyed { key, elements, .. } = &self.keyed;
        self.any.look(|graph| elements.iter().any(|&it| !graph.axes_of(*key).includes(graph.axes_of(it))))
    }

    /// The key, or the count of the bins for an element that is skipped.
    fn key(&self, kit: &Kit) -> Field<'g> {
        let (key, bins) = (self.any.sibling(self.keyed.key), self.any.numel(&self.keyed.bins));
        let ((least, most), (fewest, greatest)) =
            (key.look(|graph| range(graph, key.id)), kit.numel(key, &self.keyed.bins));
        let bounds =
            [(least < 0).then(|| key.like(0).le(key)), (most >= fewest.into()).then(|| key.lt(bins))];
        let counts = bounds
            .into_iter()
            .flatten()
            .chain(self.keyed.tests.iter().map(|&id| key.sibling(id)))
            .reduce(|a, b| a & b);
        counts.map_or(Field::of(key, most), |counts| Field::of(counts.select(key, bins), greatest.into()))
    }

    fn tallied(&self, kit: &Kit) -> Option<Term<'g>> {
        let (op, axes, any) =
            (self.any.look(|graph| graph.only_op(&self.reduction.monoid))?, &self.reduction.axes, self.any);
        let (x, nothing) =
            (any.sibling(self.keyed.elements[0]), any.sibling(self.reduction.monoid.identity[0]));
        let own = match self.keyed.bins[..] {
            [axis] => axis,
            _ => kit.axis(any, "bins", any.look(|graph| graph.numel(self.keyed.bins.iter().copied()))),
        };
        let (key, (least, most)) =
            (any.sibling(self.keyed.key), any.look(|graph| range(graph, self.keyed.key)));
        // A table skips what lies past its bins, as a negative key of 32 bits does.
        let fits = least >= i32::MIN.into() && most <= u32::MAX.into() && self.keyed.tests.is_empty();
        let key = if fits { key.cast(Type::U32) } else { self.key(kit).term };
        let tally = |x: Term<'g>| x.tally(op, key, own, false, axes);
        let found = match (op, x.ty()) {
            (Op::Min | Op::Max, Type::F32 | Type::F64) => {
                // Here the zeros differ, and a NaN wins either way.
                let [bits, sign] = bits_of(x);
                let ordered = x.is_nan().select(!bits.identity(op), bits.lt(sign).select(bits | sign, !bits));
                let found = tally(ordered);
                found
                    .eq(bits.identity(op))
                    .select(x.identity(op), found.lt(sign).select(!found, found ^ sign).bitcast(x.ty()))
            }
            (_, Type::F32 | Type::F64) | (Op::Mul, _) => return None,
            (_, Type::Bool) => (tally(x.cast(Type::U32)) & 1).ne(0),
            (Op::Add, Type::I64) if self.is_small_sum(kit, x) => tally(x.cast(Type::I32)).cast(Type::I64),
            _ => tally(x),
        };
        let is_neutral = nothing.as_constant() == x.identity(op).as_constant();
        let found = if is_neutral { found } else { found.apply(op, &[nothing]) };
        Some(if self.keyed.bins == [own] {
            found
        } else {
            kit.stash.whole(found, own).at(any.position(&self.keyed.bins))
        })
    }

    fn is_small_sum(&self, kit: &Kit, x: Term<'g>) -> bool {
        let (least, most) = x.look(|graph| range(graph, x.id));
        most.max(-least) * i128::from(kit.numel(x, &self.reduction.axes).1) <= i32::MAX.into()
    }

    /// The total of the bin that `bin` names.
    fn by_sorting(&self, kit: &Kit, bin: Term<'g>) -> Vec<Term<'g>> {
        let (any, all, key) = (self.any, &self.reduction.axes, self.key(kit));
        let (along, inner) = all.split_at(
            1 + all
                .iter()
                .rposition(|&it| any.look(|graph| graph.axes_of(key.term.id).contains(it)))
                .unwrap_or(0),
        );
        let (position, (_, most)) = (any.position(along), kit.numel(any, along));
        let [keys, sources] = kit.sort(&[key], None, along).try_into().ok().expect("a key and a position");
        let [keys, sources] = [keys, sources].map(|it| kit.stash.kept(it, along));
        let at = |of: Term<'g>, place: Term<'g>| of.at(along, position, place).cast(Type::I64);
        let count_below = |bin: Term<'g>| bisect(any.numel(along), most, |place| at(keys, place).lt(bin));
        let bins = any.numel(&self.keyed.bins);
        let held = |bin: Term<'g>| {
            kit.stash.kept(Field::of(count_below(bin.minimum(bins)), most.into()).term, &[]).cast(Type::I64)
        };
        let runs = Runs {
            own: bin,
            ends: [held(bin), held(bin + 1)],
            at: &|place| {
                let owner = at(keys, place);
                [owner.lt(bins).select(owner, owner.int(-1)), count_below(owner)]
            },
            element: &|id, _, place| any.sibling(id).at(along, position, at(sources, place)),
        };
        let own = Reduction { elements: self.keyed.elements.clone(), ..self.reduction.clone() };
        Pieces::new(kit, any, along, self.is_wide()).reduce(kit, &runs, &own, inner)
    }
}

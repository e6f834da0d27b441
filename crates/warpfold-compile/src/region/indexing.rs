//! Sees a kernel's integer maths as sizes, so that the prover can reason about its addresses.

use rustc_hash::FxHashMap;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, Graph, Node, NodeId};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::{Facts, Interval, Size, Symbol};

/// Index maths past this many factors in all is left as plain integers, so that it cannot blow up.
const MAX_FACTORS: usize = 24;

/// Symbols for the axes' indices, numbered after the call's own, and the nodes that are sizes in them.
pub(crate) struct Indexing {
    /// The variant's facts, and the range of each index.
    pub facts: Facts,
    lengths: Vec<Size>,
    first_axis: u32,
    sizes: FxHashMap<NodeId, Size>,
}

/// How a flat position is turned into an index along each of its axes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unflatten {
    /// As remainders, whose ranges are known.
    Remainders,
    /// As differences of quotients. In an offset these cancel wherever the strides let axes merge.
    Quotients,
}

/// Stands for the count of a split's parts until a schedule gives it. It follows the call's own symbols.
pub(crate) fn parts_symbol(graph: &Graph) -> Symbol {
    Symbol(graph.symbol_count() as u32)
}

impl Indexing {
    pub fn new(graph: &Graph, facts: &Facts, nodes: &[NodeId]) -> Indexing {
        let mut facts = facts.clone();
        facts.assume_within(&parts_symbol(graph).into(), Interval::at_least(1));
        let mut indexing = Indexing {
            // No index of an empty axis is ever used, and one keeps the divisors positive.
            lengths: graph.axes.values().map(|axis| facts.simplify(&axis.length.maximum(1))).collect(),
            facts,
            first_axis: parts_symbol(graph).0 + 1,
            sizes: FxHashMap::default(),
        };
        for axis in graph.axes.keys() {
            let max = indexing.facts.interval(&indexing.lengths[axis.index()]).max.map(|length| length - 1);
            indexing.facts.assume_within(&indexing.index(axis), Interval { min: Some(0), max });
        }
        indexing.facts.assume_within(&indexing.any_position(), Interval::at_least(0));
        for &id in nodes {
            let size = indexing.as_size(graph, id);
            indexing.sizes.extend(size.map(|size| (id, size)));
        }
        indexing
    }

    pub fn index(&self, axis: AxisId) -> Size {
        Symbol(self.first_axis + axis.index() as u32).into()
    }

    /// The axis that a symbol is the index of.
    pub fn axis_of(&self, symbol: Symbol) -> Option<AxisId> {
        let number = symbol.0.checked_sub(self.first_axis)? as usize;
        (number < self.lengths.len()).then(|| AxisId::new(number))
    }

    /// A symbol that stands for any position at all.
    pub fn any_position(&self) -> Size {
        Symbol(self.first_axis + self.lengths.len() as u32).into()
    }

    /// The first symbol that has no meaning yet.
    pub fn first_free_symbol(&self) -> u32 {
        self.first_axis + self.lengths.len() as u32 + 1
    }

    /// Whether a size depends on the call alone, so that the host can evaluate it.
    pub fn is_of_call(&self, size: &Size) -> bool {
        size.symbols().iter().all(|symbol| symbol.0 < self.first_axis)
    }

    pub fn size_of(&self, id: NodeId) -> Option<&Size> {
        self.sizes.get(&id)
    }

    /// The row-major position within several axes.
    pub fn flatten(&self, axes: &[AxisId]) -> Size {
        axes.iter()
            .fold(0.into(), |outer: Size, &axis| outer * &self.lengths[axis.index()] + self.index(axis))
    }

    /// The index of `axes[place]` at a row-major `position` within `axes`.
    pub fn unflatten(&self, axes: &[AxisId], place: usize, position: &Size, form: Unflatten) -> Size {
        let inner: Size = axes[place + 1..].iter().map(|axis| self.lengths[axis.index()].clone()).product();
        let (quotient, length) = (position.floor_div(&inner), &self.lengths[axes[place].index()]);
        match form {
            _ if place == 0 => quotient,
            Unflatten::Remainders => quotient.modulo(length),
            Unflatten::Quotients => quotient - position.floor_div(inner * length) * length,
        }
    }

    /// Whether `0 <= index < length` wherever every axis's index is in range.
    pub fn is_in_range(&self, graph: &Graph, index: &Size, length: &Size) -> bool {
        let (mut facts, used) = (self.facts.clone(), index.symbols());
        for axis in
            graph.axes.keys().filter(|&axis| self.index(axis).symbols().iter().any(|it| used.contains(it)))
        {
            facts.assume_within(&(&graph.axes[axis].length - self.index(axis)), Interval::at_least(1));
        }
        facts.prove_le(&0.into(), index).is_proved() && facts.prove_le(&(index + 1), length).is_proved()
    }

    fn as_size(&self, graph: &Graph, id: NodeId) -> Option<Size> {
        if graph.type_of(id) != Type::I64 {
            return None;
        }
        let (op, operands) = match graph.node(id) {
            Node::Constant(value) => return Some((value.as_int() as i64).into()),
            Node::Length(size) => return Some(size.clone()),
            Node::Index(axis) => return Some(self.index(*axis)),
            Node::Apply(op, operands) => (op, operands),
            _ => return None,
        };
        let (a, b) = (self.sizes.get(&operands[0])?, self.sizes.get(operands.last()?)?);
        // Sums and products agree with i64 modulo 2^64. The other ops agree only if nothing has wrapped.
        let exact = || [a, b].iter().all(|size| self.facts.interval(size).within(i64::MIN + 1, i64::MAX));
        let size = match op {
            Op::Neg => -a.clone(),
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div if exact() => a.floor_div(b),
            Op::Mod if exact() => a.modulo(b),
            Op::Min if exact() => a.minimum(b),
            Op::Max if exact() => a.maximum(b),
            _ => return None,
        };
        let small_coefficients = size.terms().iter().all(|term| i32::try_from(term.coefficient).is_ok());
        (small_coefficients && factor_count(&size) <= MAX_FACTORS).then_some(size)
    }
}

fn factor_count(size: &Size) -> usize {
    use warpfold_size::Atom::*;
    let atoms = size.terms().iter().flat_map(|term| term.factors.iter());
    atoms
        .map(|atom| match atom {
            Symbol(_) => 1,
            FloorDiv(a, b) | Mod(a, b) | Min(a, b) | Max(a, b) => 1 + factor_count(a) + factor_count(b),
        })
        .sum()
}

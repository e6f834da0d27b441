//! What a program computes. It holds no block size and no device fact.
//!
//! Every node is a function of some axes, and nodes broadcast by axis identity. Nodes are interned and
//! come after their operands, so equal maths is one node and index order is an evaluation order.

mod axis;
mod keyed;
mod named;
mod node;
mod pages;
mod print;
mod rewrite;
mod sharding;
mod signature;
mod span;
mod substitute;
mod verify;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use serde::Serialize;
use warpfold_size::{Facts, Interval, Size, Symbol};

pub use axis::{Axis, AxisId, AxisSet};
pub use keyed::Keyed;
pub use named::{Named, NamedOp, Part};
pub use node::{Key, Monoid, Node, NodeId, Operands, Placing, Prefix, Reduction, ReductionId, Side};
pub use pages::{PAGE, Page, Storage};
pub use sharding::{Round, Sharding, Share};
pub use signature::{Condition, Dim, Requirement, Role, ScalarArgument, ScalarId, Store, Tensor, TensorId};
pub use span::{Over, Span};
pub use substitute::{Outgrown, Room};

use crate::scalar::{DType, Op, Scalar, Type};

/// No length, stride or tensor span may pass this many elements.
pub const MAX_LENGTH: i64 = 1 << 48;

/// A whole program. Its serialised form holds all that shapes the code.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Graph {
    /// The user's name for it.
    pub name: String,
    /// The names of the lengths that a call supplies. `Symbol(i)` is the `i`th.
    pub lengths: Vec<String>,
    /// What the lengths must satisfy; a call that breaks one is refused.
    pub requirements: Vec<Requirement>,
    /// The axes. One that the user split is here only as its parts.
    pub axes: PrimaryMap<AxisId, Axis>,
    /// The tensor arguments, and after them any scratch tensors that the compiler adds.
    pub tensors: PrimaryMap<TensorId, Tensor>,
    /// The scalar arguments.
    pub scalars: PrimaryMap<ScalarId, ScalarArgument>,
    /// What is written, at most once a tensor. Every load sees the values from before the call.
    pub stores: Vec<Store>,
    /// If set, each of several ranks holds a part of one axis.
    pub sharding: Option<Sharding>,
    nodes: PrimaryMap<NodeId, Node>,
    reductions: PrimaryMap<ReductionId, Reduction>,
    #[serde(skip)]
    signatures: Vec<(Type, AxisSet)>,
    #[serde(skip)]
    interned: FxHashMap<Node, NodeId>,
    #[serde(skip)]
    interned_reductions: FxHashMap<Reduction, ReductionId>,
}

impl Graph {
    /// Interns a node.
    ///
    /// # Panics
    /// If an op's operands do not suit it.
    pub fn add(&mut self, node: Node) -> NodeId {
        if let Some(&id) = self.interned.get(&node) {
            return id;
        }
        // A scan's first component stands for it in a kernel, so it must come before the others.
        if let Node::Reduced { reduction, component: 1.. } = node
            && self.reductions[reduction].prefix.is_some()
        {
            self.add(Node::Reduced { reduction, component: 0 });
        }
        self.signatures.push(self.signature(&node));
        let id = self.nodes.push(node.clone());
        self.interned.insert(node, id);
        id
    }

    /// Interns a constant.
    pub fn constant(&mut self, value: Scalar) -> NodeId {
        self.add(Node::Constant(value))
    }

    /// Interns an op.
    pub fn apply(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        self.add(Node::Apply(op, operands.into()))
    }

    /// Interns a reduction, and gives a node for each component of its result.
    pub fn reduce(&mut self, reduction: Reduction) -> Vec<NodeId> {
        let components = 0..reduction.elements.len();
        let reduction = self.intern_reduction(reduction);
        components.map(|component| self.add(Node::Reduced { reduction, component })).collect()
    }

    /// Interns the read of a tensor along its own axes.
    pub fn read(&mut self, tensor: TensorId) -> NodeId {
        let dims = self.tensors[tensor].dims.clone();
        let indices = dims.iter().map(|dim| self.flat_index(&dim.axes)).collect();
        self.add(Node::Load { tensor, indices, guard: None })
    }

    /// Interns the row-major position within several axes.
    pub fn flat_index(&mut self, axes: &[AxisId]) -> NodeId {
        let Some((&inner, outer)) = axes.split_last() else {
            return self.constant(Scalar::int(Type::I64, 0));
        };
        let index = self.add(Node::Index(inner));
        if outer.is_empty() {
            return index;
        }
        let (outer, length) =
            (self.flat_index(outer), self.add(Node::Length(self.axes[inner].length.clone())));
        let start = self.apply(Op::Mul, &[outer, length]);
        self.apply(Op::Add, &[start, index])
    }

    /// The axes of such a position, outermost first.
    pub fn axes_in_order(&self, position: NodeId) -> Vec<AxisId> {
        match self.node(position) {
            Node::Index(axis) => vec![*axis],
            _ => {
                let mut parts: Vec<Vec<AxisId>> =
                    self.operands(position).iter().map(|&it| self.axes_in_order(it)).collect();
                // The outer axes are the ones that are multiplied, whichever side of the sum they are on.
                let is_scaled = |id: &NodeId| matches!(self.node(*id), Node::Apply(Op::Mul, _));
                if self.operands(position).last().is_some_and(is_scaled) {
                    parts.reverse();
                }
                parts.concat()
            }
        }
    }

    /// The axes that a store runs over.
    pub fn store_axes(&self, store: &Store) -> AxisSet {
        match self.node(store.value) {
            Node::Placed { .. } => self.axes_of(store.value),
            _ => self.tensors[store.tensor].axes(),
        }
    }

    /// A node.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }

    /// How many nodes there are, dead ones included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// A reduction.
    pub fn reduction(&self, id: ReductionId) -> &Reduction {
        &self.reductions[id]
    }

    /// A node's type.
    pub fn type_of(&self, id: NodeId) -> Type {
        self.signatures[id.index()].0
    }

    /// The axes that a node varies along.
    pub fn axes_of(&self, id: NodeId) -> AxisSet {
        self.signatures[id.index()].1
    }

    /// The reduction that a node is a component of.
    pub fn reduction_of(&self, id: NodeId) -> Option<ReductionId> {
        if let Node::Reduced { reduction, .. } = *self.node(id) { Some(reduction) } else { None }
    }

    /// The same, if that is no scan.
    pub fn total_of(&self, id: NodeId) -> Option<ReductionId> {
        self.reduction_of(id).filter(|&it| self.reductions[it].prefix.is_none())
    }

    /// The same, if that is a scan.
    pub fn scan_of(&self, id: NodeId) -> Option<ReductionId> {
        self.reduction_of(id).filter(|&it| self.reductions[it].prefix.is_some())
    }

    /// The node of a scan's first component.
    pub fn first_component(&self, scan: ReductionId) -> NodeId {
        self.interned[&Node::Reduced { reduction: scan, component: 0 }]
    }

    /// The one op that a monoid is.
    pub fn only_op(&self, monoid: &Monoid) -> Option<Op> {
        let &[combine] = &monoid.combine[..] else { return None };
        let Node::Apply(op, sides) = self.node(combine) else { return None };
        let has = |wanted: Side| {
            sides.iter().any(|&it| matches!(self.node(it), Node::State { side, .. } if *side == wanted))
        };
        Some(*op).filter(|op| op.is_reducing() && has(Side::Left) && has(Side::Right))
    }

    /// Whether a node is a product that a sum may fuse with: a multiply-add that adds the identity.
    pub fn is_fusable_product(&self, id: NodeId) -> bool {
        let is_nothing =
            |id: NodeId| matches!(self.node(id), Node::Constant(it) if *it == Op::Add.identity(it.ty()));
        matches!(self.node(id), Node::Apply(Op::Fma, it) if is_nothing(it[2]))
    }

    /// The tensor that a node loads from.
    pub fn tensor_of(&self, id: NodeId) -> Option<TensorId> {
        if let Node::Load { tensor, .. } = *self.node(id) { Some(tensor) } else { None }
    }

    /// Adds dense memory for one launch to leave for a later one, with its axes outermost first.
    pub fn add_scratch(&mut self, dtype: DType, axes: &[AxisId]) -> TensorId {
        let dim = |&axis: &AxisId| {
            let Axis { name, length } = self.axes[axis].clone();
            Dim { name, length, axes: vec![axis] }
        };
        let dims = axes.iter().map(dim).collect();
        self.tensors.push(Tensor {
            name: "scratch".into(),
            dtype,
            dims,
            role: Role::Scratch,
            storage: Storage::Strided,
        })
    }

    /// How many scratch tensors come before one.
    pub fn scratch_number(&self, tensor: TensorId) -> usize {
        self.tensors.values().take(tensor.index()).filter(|it| it.role == Role::Scratch).count()
    }

    /// The axes that tell a reduction's results apart.
    pub fn kept_axes(&self, id: ReductionId) -> AxisSet {
        let reduction = &self.reductions[id];
        let of_key = reduction.key.map_or(AxisSet::EMPTY, |key| self.axes_of(key.index) | reduction.bins());
        (self.axes_of_all(&reduction.elements) | self.axes_of_span(reduction.span) | of_key)
            - reduction.axis_set()
    }

    /// The axes that a node runs over inside itself.
    pub fn bound_axes(&self, id: NodeId) -> &[AxisId] {
        match self.node(id) {
            Node::Reduced { reduction, .. } => &self.reductions[*reduction].axes,
            Node::Named(named) => &named.over,
            _ => &[],
        }
    }

    /// The axes that a node varies along, with those that it reduces.
    pub fn domain_of(&self, id: NodeId) -> AxisSet {
        match self.node(id) {
            Node::Named(named) if named.op == NamedOp::At => self.axes_of(id),
            _ => self.axes_of(id) | self.bound_axes(id).iter().copied().collect(),
        }
    }

    /// The product of some axes' lengths.
    pub fn numel(&self, axes: impl IntoIterator<Item = AxisId>) -> Size {
        axes.into_iter().map(|axis| self.axes[axis].length.clone()).product()
    }

    /// All that is known of the lengths before a call.
    pub fn declared_facts(&self) -> Facts {
        let mut facts = Facts::default();
        for symbol in 0..self.lengths.len() {
            facts.assume_within(&Symbol(symbol as u32).into(), Interval::new(0, MAX_LENGTH));
        }
        for requirement in &self.requirements {
            requirement.condition.assume(&mut facts);
        }
        facts
    }

    fn intern_reduction(&mut self, reduction: Reduction) -> ReductionId {
        let reductions = &mut self.reductions;
        *self.interned_reductions.entry(reduction).or_insert_with_key(|it| reductions.push(it.clone()))
    }

    fn axes_of_all(&self, nodes: &[NodeId]) -> AxisSet {
        nodes.iter().fold(AxisSet::EMPTY, |axes, &node| axes | self.axes_of(node))
    }

    fn axes_of_span(&self, span: Option<Span>) -> AxisSet {
        span.map_or(AxisSet::EMPTY, |span| self.axes_of_all(&[span.start, span.end]))
    }

    fn signature(&self, node: &Node) -> (Type, AxisSet) {
        match node {
            Node::Constant(value) => (value.ty(), AxisSet::EMPTY),
            Node::Scalar(scalar) => (self.scalars[*scalar].dtype.widened(), AxisSet::EMPTY),
            Node::Length(_) => (Type::I64, AxisSet::EMPTY),
            Node::Index(axis) => (Type::I64, AxisSet::of(*axis)),
            Node::Placed { value, indices, .. } => (self.type_of(*value), self.axes_of_all(indices)),
            Node::Load { tensor, indices, .. } => {
                (self.tensors[*tensor].dtype.widened(), self.axes_of_all(indices))
            }
            Node::Apply(op, operands) => {
                let types: Vec<Type> = operands.iter().map(|&operand| self.type_of(operand)).collect();
                let ty = op.result_type(&types).unwrap_or_else(|| panic!("{op} does not take {types:?}"));
                (ty, self.axes_of_all(operands))
            }
            Node::Reduced { reduction, component } => {
                let it = &self.reductions[*reduction];
                let along = it.prefix.map_or(AxisSet::EMPTY, |_| it.axis_set());
                (self.type_of(it.elements[*component]), self.kept_axes(*reduction) | along)
            }
            Node::Named(named) => {
                let body = self.type_of(named.body());
                let ty = match named.op {
                    op if op.part() == Some(Part::Index) => Type::I64,
                    op if op.part().is_some() => body,
                    NamedOp::At | NamedOp::Boundary | NamedOp::Owner | NamedOp::Marked(_) => body,
                    _ if body.is_float() => body,
                    _ => named.free.last().map_or(Type::F32, |&last| self.type_of(last)),
                };
                (
                    ty,
                    ((self.axes_of_all(&named.bound) | self.axes_of_span(named.span)) - named.axis_set())
                        | self.axes_of_all(&named.free),
                )
            }
            Node::State { ty, .. } => (*ty, AxisSet::EMPTY),
            Node::Across(_, value) => self.signatures[value.index()],
        }
    }
}

//! The instructions that one thread spends on a node or on a monoid.

use std::ops::{Add, AddAssign, Mul};

use warpfold_ir::graph::{Graph, Node, NodeId, ReductionId};
use warpfold_ir::scalar::{DType, Function, Op, Type};

use crate::space::Problem;

/// All the instructions, and those of them that run on a pipe narrower than the issue of one a cycle.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pipes {
    pub issue: f32,
    /// Comparisons, selects, extrema and integer logic.
    pub logic: f32,
    /// Approximate functions, and conversions to and from integers.
    pub special: f32,
    pub double: f32,
    /// The passes of loads, stores and shuffles through L1 and shared memory.
    pub memory: f32,
}

impl Pipes {
    pub const NONE: Pipes = Pipes { issue: 0.0, logic: 0.0, special: 0.0, double: 0.0, memory: 0.0 };
    pub const PLAIN: Pipes = Pipes { issue: 1.0, ..Pipes::NONE };
    pub const LOGIC: Pipes = Pipes { logic: 1.0, ..Pipes::PLAIN };
    /// Addresses are worked out on both of the pipes above.
    pub const INDEX: Pipes = Pipes { logic: 0.6, ..Pipes::PLAIN };
    pub const SPECIAL: Pipes = Pipes { special: 1.0, ..Pipes::PLAIN };
    pub const DOUBLE: Pipes = Pipes { double: 1.0, ..Pipes::PLAIN };
    pub const MEMORY: Pipes = Pipes { memory: 1.0, ..Pipes::PLAIN };

    pub fn of_node(problem: &Problem, id: NodeId) -> Pipes {
        let graph = problem.graph();
        match graph.node(id) {
            _ if problem.analysis.indexing.size_of(id).is_some() => Pipes::INDEX * 0.5,
            Node::Apply(op, operands) if problem.analysis.inputs(id).is_empty() && !operands.is_empty() => {
                Pipes::of_op(*op, Type::I32, false)
            }
            Node::Apply(Op::Math(Function::Div), by) if graph.axes_of(by[1]) != graph.axes_of(id) => {
                Pipes::PLAIN * 2.0
            }
            Node::Apply(op, operands) => {
                let ty = graph.type_of(operands[operands.len() - 1]);
                // Indices are mostly proved to fit 32 bits.
                let is_index = ty == Type::I64
                    && matches!(op, Op::Select | Op::Min | Op::Max | Op::Eq | Op::Ne | Op::Lt | Op::Le);
                Pipes::of_op(*op, if is_index { Type::I32 } else { ty }, problem.setting().options.precise)
            }
            _ => Pipes::NONE,
        }
    }

    /// `ty` is that of the last operand.
    pub fn of_op(op: Op, ty: Type, precise: bool) -> Pipes {
        use Function::*;
        let words = ty.bits().div_ceil(32) as f32;
        let function = |plain: f32, logic: f32, special: f32| {
            Pipes::PLAIN * plain + Pipes::LOGIC * logic + Pipes::SPECIAL * special
        };
        match op {
            Op::Neg | Op::Abs if ty.is_float() => Pipes::NONE,
            Op::Bitcast(_) => Pipes::NONE,
            Op::Cast(to) if to.is_integer() && ty.is_integer() => Pipes::INDEX * 0.5,
            Op::Cast(_) | Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven if ty != Type::Bool => {
                Pipes::SPECIAL
            }
            Op::RoundTo(_) => Pipes::LOGIC * 1.5,
            Op::Select => Pipes::LOGIC * words,
            Op::Math(Div | Sqrt | Rsqrt) | Op::Div if ty == Type::F64 => {
                Pipes::DOUBLE * 9.0 + function(4.0, 3.0, 1.0)
            }
            Op::Math(Sqrt | Div) | Op::Div if ty == Type::F32 && (precise || op == Op::Div) => {
                function(7.0, 2.0, 1.0)
            }
            Op::Math(_) if ty == Type::F64 || precise => Pipes::DOUBLE * 20.0 + function(6.0, 8.0, 1.0),
            Op::Math(Exp | Exp2) => function(1.0, 0.0, 1.0),
            Op::Math(Sqrt | Div | Log | Log2 | Rsqrt) => function(2.0, 1.0, 1.0),
            Op::Math(Sigmoid) => function(3.0, 1.0, 2.0),
            Op::Math(_) => function(10.0, 3.0, 2.0),
            Op::Min | Op::Max if ty == Type::F64 => Pipes::DOUBLE * 2.0 + Pipes::LOGIC * 4.0,
            _ if ty == Type::F64 => Pipes::DOUBLE,
            Op::Div | Op::Mod => function(10.0, 8.0, 1.0) * words * words,
            Op::Add | Op::Sub | Op::Mul | Op::Fma if ty.is_float() => Pipes::PLAIN,
            Op::Add | Op::Sub | Op::Mul => Pipes::INDEX * words,
            _ => Pipes::LOGIC * words,
        }
    }

    /// Of widening one element, or of rounding it and packing it.
    pub fn of_conversion(dtype: DType) -> Pipes {
        match dtype.bytes() {
            1 => Pipes::INDEX * 1.5,
            2 => Pipes::INDEX,
            _ => Pipes::NONE,
        }
    }
}

impl Add for Pipes {
    type Output = Pipes;

    fn add(self, other: Pipes) -> Pipes {
        Pipes {
            issue: self.issue + other.issue,
            logic: self.logic + other.logic,
            special: self.special + other.special,
            double: self.double + other.double,
            memory: self.memory + other.memory,
        }
    }
}

impl AddAssign for Pipes {
    fn add_assign(&mut self, other: Pipes) {
        *self = *self + other;
    }
}

impl Mul<f32> for Pipes {
    type Output = Pipes;

    fn mul(self, times: f32) -> Pipes {
        let Pipes { issue, logic, special, double, memory } = self;
        Pipes {
            issue: issue * times,
            logic: logic * times,
            special: special * times,
            double: double * times,
            memory: memory * times,
        }
    }
}

/// What a reduction's monoid costs.
pub(super) struct FoldCost {
    /// For each fresh element that a thread folds, and once for the tile.
    pub element: Pipes,
    pub tile: Pipes,
    /// For each state that is folded with others, and once for them all.
    pub state: Pipes,
    pub states: Pipes,
    pub combine: Pipes,
    /// Of a butterfly's step.
    pub shuffle: Pipes,
    /// The steps that a fold takes one after another.
    pub depth: f32,
    pub words: f32,
}

impl FoldCost {
    pub fn of(problem: &Problem, id: ReductionId) -> FoldCost {
        let (graph, reducing) = (problem.graph(), &problem.analysis.reductions[&id]);
        let (reduction, monoid) = (graph.reduction(id), &graph.reduction(id).monoid);
        let words_of = |id: NodeId| if graph.type_of(id) == Type::F64 { 2.0 } else { 1.0 };
        let across = |op: Op, term: NodeId| {
            Pipes::of_op(
                op,
                if graph.type_of(term) == Type::I64 { Type::I32 } else { graph.type_of(term) },
                false,
            )
        };
        let total = |nodes: &mut dyn Iterator<Item = NodeId>| {
            nodes.fold(Pipes::NONE, |all, id| all + Pipes::of_node(problem, id))
        };
        let words: f32 = reduction.elements.iter().map(|&id| words_of(id)).sum();
        let combine = total(&mut body(graph, &monoid.combine).into_iter());
        let (Some(fold), Some(in_steps)) = (&monoid.fold, &reducing.in_steps) else {
            let shuffle = combine + (Pipes::MEMORY + Pipes::LOGIC * 2.0) * words;
            return FoldCost {
                element: combine,
                tile: Pipes::NONE,
                state: combine,
                states: Pipes::NONE,
                combine,
                shuffle,
                depth: 1.0,
                words,
            };
        };
        let mut cost = FoldCost {
            element: Pipes::NONE,
            tile: Pipes::NONE,
            state: Pipes::NONE,
            states: Pipes::NONE,
            combine,
            shuffle: Pipes::NONE,
            depth: 0.0,
            words,
        };
        let mut depths: Vec<(NodeId, bool, f32)> = Vec::new();
        for node in body(graph, fold) {
            let inputs = depths.iter().filter(|it| graph.operands(node).contains(&it.0));
            let (is_of_state, depth) = inputs
                .fold((matches!(graph.node(node), Node::State { .. }), 0.0f32), |all, it| {
                    (all.0 || it.1, all.1.max(it.2))
                });
            if let Node::Across(op, term) = *graph.node(node) {
                cost.state += across(op, term);
                cost.shuffle += across(op, term) + Pipes::MEMORY * words_of(term);
                cost.depth = cost.depth.max(depth + 1.0);
                depths.push((node, false, depth + 1.0));
            } else {
                *(if is_of_state { &mut cost.state } else { &mut cost.states }) +=
                    Pipes::of_node(problem, node);
                depths.push((node, is_of_state, depth));
            }
        }
        let is_own = |node: NodeId| !reduction.elements.contains(&node) && !reducing.captured.contains(&node);
        let own = match reducing.op {
            Some(op) => {
                return FoldCost { element: per_term(graph, op, reduction.elements[0], across), ..cost };
            }
            None => graph.reachable_through(in_steps.iter().copied(), is_own),
        };
        for node in own.into_iter().filter(|&node| is_own(node)) {
            match graph.reduction_of(node).map(|step| graph.reduction(step)) {
                Some(step) => {
                    let Node::Apply(op, _) = *graph.node(step.monoid.combine[0]) else {
                        unreachable!("a step is one op")
                    };
                    cost.element += per_term(graph, op, step.elements[0], across);
                }
                None if graph.axes_of(node).intersects(reduction.axis_set()) => {
                    cost.element += Pipes::of_node(problem, node)
                }
                None if graph.axes_of(node).is_empty() && !graph.kept_axes(id).is_empty() => {}
                None => cost.tile += Pipes::of_node(problem, node),
            }
        }
        cost
    }
}

/// A product joins its sum in one instruction, and halves are compared in pairs.
fn per_term(graph: &Graph, op: Op, term: NodeId, across: impl Fn(Op, NodeId) -> Pipes) -> Pipes {
    let is_half = graph
        .tensor_of(term)
        .is_some_and(|tensor| matches!(graph.tensors[tensor].dtype, DType::F16 | DType::BF16));
    match (op, graph.node(term)) {
        (Op::Add, Node::Apply(Op::Fma, factors)) if matches!(graph.node(factors[2]), Node::Constant(_)) => {
            Pipes::NONE
        }
        (Op::Min | Op::Max, _) if is_half => Pipes::PLAIN * 0.5,
        _ => across(op, term),
    }
}

/// The nodes of a monoid's own.
fn body(graph: &Graph, roots: &[NodeId]) -> Vec<NodeId> {
    graph.reachable_through(roots.iter().copied(), |id| {
        matches!(graph.node(id), Node::Apply(..) | Node::Across(..))
    })
}

//! The instructions that one thread spends on a node.

use std::ops::{Add, AddAssign, Mul};

use warpfold_ir::graph::{Node, NodeId};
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
    pub matrix: f32,
    /// The passes of loads, stores and shuffles through L1 and shared memory.
    pub memory: f32,
}

impl Pipes {
    pub const NONE: Pipes =
        Pipes { issue: 0.0, logic: 0.0, special: 0.0, double: 0.0, matrix: 0.0, memory: 0.0 };
    pub const PLAIN: Pipes = Pipes { issue: 1.0, ..Pipes::NONE };
    pub const LOGIC: Pipes = Pipes { logic: 1.0, ..Pipes::PLAIN };
    /// Addresses are worked out on both of the pipes above.
    pub const INDEX: Pipes = Pipes { logic: 0.6, ..Pipes::PLAIN };
    pub const SPECIAL: Pipes = Pipes { special: 1.0, ..Pipes::PLAIN };
    /// Nothing else issues in its second cycle.
    pub const DOUBLE: Pipes = Pipes { double: 1.0, issue: 2.0, ..Pipes::NONE };
    pub const MATRIX: Pipes = Pipes { matrix: 1.0, ..Pipes::PLAIN };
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
            Node::Apply(Op::Cast(Type::F32), from) if let Some(saved) = of_field(problem, from[0]) => {
                Pipes::LOGIC + Pipes::PLAIN + saved * -1.0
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

    /// The divisor whose reciprocal a node shares, if loads give it, and what that costs.
    pub fn of_reciprocal(problem: &Problem, id: NodeId) -> Option<(NodeId, Pipes)> {
        let graph = problem.graph();
        let Node::Apply(op @ Op::Math(Function::Div), by) = graph.node(id) else { return None };
        let is_loaded = graph.expression([by[1]]).iter().any(|&it| graph.tensor_of(it).is_some());
        (is_loaded && graph.axes_of(by[1]) != graph.axes_of(id))
            .then(|| (by[1], Pipes::of_op(*op, Type::F32, false) + Pipes::PLAIN * -2.0))
    }

    /// No instruction has room for an f64, so each trip sets a function's coefficients anew, half by half.
    pub fn of_coefficients(problem: &Problem, id: NodeId) -> Pipes {
        let graph = problem.graph();
        let is_function = matches!(graph.node(id), Node::Apply(Op::Math(_), _));
        if is_function && graph.type_of(id) == Type::F64 { Pipes::PLAIN * 24.0 } else { Pipes::NONE }
    }

    /// `ty` is that of the last operand.
    pub fn of_op(op: Op, ty: Type, precise: bool) -> Pipes {
        use Function::*;
        let words = ty.words() as f32;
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
            Op::Encode(DType::F4E2M1X2) => function(6.0, 2.0, 0.0),
            Op::RoundTo(DType::F4E2M1X2) => function(7.0, 6.0, 0.0),
            Op::Decode(DType::F4E2M1X2) => function(1.0, 4.0, 0.0),
            Op::RoundTo(_) | Op::Encode(_) | Op::Decode(_) => Pipes::LOGIC * 1.5,
            Op::Select => Pipes::LOGIC * words,
            Op::Math(Div | Sqrt | Rsqrt) | Op::Div if ty == Type::F64 => {
                Pipes::DOUBLE * 9.0 + function(4.0, 3.0, 1.0)
            }
            Op::Math(Sqrt | Div) | Op::Div if ty == Type::F32 && (precise || op == Op::Div) => {
                function(7.0, 2.0, 1.0)
            }
            Op::Math(Exp) if ty == Type::F64 || precise => Pipes::DOUBLE * 16.0 + function(5.0, 5.0, 1.0),
            Op::Math(Pow) if ty == Type::F64 || precise => Pipes::DOUBLE * 110.0 + function(5.0, 48.0, 6.0),
            Op::Math(Tanh | Sigmoid) if ty == Type::F64 || precise => {
                Pipes::DOUBLE * 30.0 + function(5.0, 8.0, 3.0)
            }
            Op::Math(_) if ty == Type::F64 || precise => Pipes::DOUBLE * 45.0 + function(5.0, 15.0, 3.0),
            Op::Math(Exp | Exp2) => function(1.0, 0.0, 1.0),
            Op::Math(Sqrt | Log | Log2 | Rsqrt) => function(2.0, 1.0, 1.0),
            Op::Math(Div) => function(3.0, 2.0, 1.0),
            Op::Math(Sigmoid) => function(2.0, 0.0, 2.0),
            Op::Math(Pow) => function(16.0, 22.0, 5.0),
            Op::Math(_) => function(10.0, 2.0, 2.0),
            Op::Min | Op::Max if ty == Type::F64 => Pipes::DOUBLE * 2.0 + Pipes::LOGIC * 3.0,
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

/// If an integer is a few bits of a word, what cutting them out costs. Making a float of them takes the place of that.
fn of_field(problem: &Problem, id: NodeId) -> Option<Pipes> {
    let graph = problem.graph();
    let constant =
        |id: NodeId| if let Node::Constant(it) = graph.node(id) { Some(it.as_int()) } else { None };
    let is_shift = |id: &&NodeId| matches!(graph.node(**id), Node::Apply(Op::Shr, _));
    let inner = match graph.node(id) {
        _ if !matches!(graph.type_of(id), Type::I32 | Type::U32) => return None,
        Node::Load { tensor, .. } if graph.tensors[*tensor].dtype.bytes() < 4 => Pipes::INDEX,
        Node::Apply(Op::Add | Op::Sub | Op::Shr, sides) => sides
            .iter()
            .find_map(|&it| of_field(problem, it))
            .filter(|_| sides.iter().any(|&it| constant(it).is_some()))?,
        Node::Apply(Op::And, sides)
            if sides.iter().any(|&it| constant(it).is_some_and(|mask| (1..1 << 16).contains(&mask))) =>
        {
            Pipes::LOGIC * sides.iter().filter(is_shift).count() as f32
        }
        _ => return None,
    };
    Some(inner + Pipes::of_node(problem, id))
}

impl Add for Pipes {
    type Output = Pipes;

    fn add(self, other: Pipes) -> Pipes {
        Pipes {
            issue: self.issue + other.issue,
            logic: self.logic + other.logic,
            special: self.special + other.special,
            double: self.double + other.double,
            matrix: self.matrix + other.matrix,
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
        let Pipes { issue, logic, special, double, matrix, memory } = self;
        Pipes {
            issue: issue * times,
            logic: logic * times,
            special: special * times,
            double: double * times,
            matrix: matrix * times,
            memory: memory * times,
        }
    }
}

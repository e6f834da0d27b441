//! Takes f64 exponentials of pairs, which arithmetic binds, in a quicker form that cannot overflow. A branch mends the rest.

use warpfold_ir::graph::{Node, NodeId};
use warpfold_ir::kernel::{Control, Expr, Value};
use warpfold_ir::scalar::{Function, MODERATE_EXPONENT, Op, Scalar, Type};

use super::Lowering;
use crate::algebra::Algebra;

/// The arguments of so many stay in registers until their branch.
const GROUP: usize = 8;

impl Lowering<'_> {
    pub fn is_exponential_of_pairs(&self, id: NodeId) -> bool {
        let (graph, dims) = (self.problem.graph(), self.problem.dims_of_node(id));
        matches!(graph.node(id), Node::Apply(Op::Math(Function::Exp), _))
            && graph.type_of(id) == Type::F64
            && self.problem.accesses.iter().all(|it| !it.dims.includes(dims))
    }

    pub fn exponentials(&mut self, arguments: &[Value]) -> Vec<Value> {
        let limit = self.code.constant(Scalar::float(Type::F64, MODERATE_EXPONENT));
        let group = |arguments: &[Value]| {
            let quick: Vec<Value> =
                arguments.iter().map(|&it| self.code.define(Expr::ModerateExp(it))).collect();
            let are_moderate = arguments.iter().fold(None, |all, &argument| {
                let is_moderate = self.code.apply(Op::Le, &[argument, limit]);
                self.code.both(all, Some(is_moderate))
            });
            let is_any_beyond = self.code.apply(Op::Not, &[are_moderate.expect("a group has an argument")]);
            self.code.open();
            let current = self.code.fresh_like(&quick);
            let whole: Vec<Value> =
                arguments.iter().map(|&it| self.code.apply(Op::Math(Function::Exp), &[it])).collect();
            self.code.close_carrying(Control::If(is_any_beyond), [&quick, &current, &whole])
        };
        arguments.chunks(GROUP).flat_map(group).collect()
    }
}

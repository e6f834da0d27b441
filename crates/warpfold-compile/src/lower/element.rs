//! Computes a node of the graph at a point, once.

use warpfold_ir::graph::{Node, NodeId, ReductionId};
use warpfold_ir::kernel::{Value, Values};
use warpfold_ir::plan::Argument;
use warpfold_ir::scalar::{Op, Type};

use super::Lowering;
use super::point::Point;
use super::sizes::split_constant;
use crate::indexing::Unflatten;

impl Lowering<'_> {
    pub fn value(&mut self, id: NodeId, point: &Point) -> Value {
        let key = (id, self.project(point, self.graph.axes_of(id)));
        if let Some(&value) = self.values.get(&key).filter(|&&value| self.code.is_visible(value)) {
            return value;
        }
        let value = self.compute(id, &key.1);
        self.values.insert(key, value);
        value
    }

    /// Makes a reduction's result known at a row.
    pub fn record(&mut self, reduction: ReductionId, row: &Point, state: &[Value]) {
        let row = self.project(row, self.graph.kept_axes(reduction));
        self.results.insert((reduction, row), state.to_vec());
    }

    /// Compares two indices with their constant terms on one side, so that a vector's elements share the other.
    fn compare_indices(&mut self, op: Op, operands: &[NodeId], point: &Point) -> Option<Value> {
        let (Op::Eq | Op::Ne | Op::Lt | Op::Le, &[a, b]) = (op, operands) else { return None };
        let [a, b] = [self.problem.indexing.size_of(a)?, self.problem.indexing.size_of(b)?]
            .map(|size| self.size_at(size, point, Unflatten::Remainders));
        // Neither side has wrapped, and nor does their difference.
        if ![&a, &b].iter().all(|size| self.sizes.facts.interval(size).within(-1 << 60, 1 << 60)) {
            return None;
        }
        let (varying, constant) = split_constant(&self.sizes.facts.simplify(&(a - b)), 1);
        let sides = [self.size(&varying, Type::I64), self.code.int(Type::I64, -constant)];
        Some(self.code.apply(op, &sides))
    }

    fn compute(&mut self, id: NodeId, point: &Point) -> Value {
        if let Some(size) = self.problem.indexing.size_of(id) {
            return self.size(&self.size_at(size, point, Unflatten::Remainders), Type::I64);
        }
        match self.graph.node(id) {
            Node::Constant(value) => self.code.constant(*value),
            Node::Scalar(scalar) => {
                let ty = self.graph.type_of(id);
                let passed = self
                    .code
                    .parameter(Argument::Scalar(*scalar), if ty == Type::Bool { Type::U32 } else { ty });
                self.code.cast(passed, ty)
            }
            Node::Load { .. } => self.read(id, point),
            Node::Apply(op, operands) => {
                if let Some(test) = self.compare_indices(*op, operands, point) {
                    return test;
                }
                let operands: Values = operands.iter().map(|&operand| self.value(operand, point)).collect();
                self.code.apply(*op, &operands)
            }
            Node::Reduced { reduction, component } => {
                let key = (*reduction, point.clone());
                if !self
                    .results
                    .get(&key)
                    .is_some_and(|state| state.iter().all(|&it| self.code.is_visible(it)))
                {
                    let state = self.reduce_nested(*reduction, point);
                    self.record(*reduction, point, &state);
                }
                self.results[&key][*component]
            }
            Node::Length(_) | Node::Index(_) => unreachable!("{id} is a size"),
            Node::Named(_) => unreachable!("{id} has been expanded"),
            Node::State { .. } | Node::Across(..) => unreachable!("{id} is outside its monoid"),
        }
    }
}

//! Computes a node of the graph at each of a thread's elements.

use warpfold_ir::graph::{Node, NodeId};
use warpfold_ir::kernel::{Value, Values};
use warpfold_ir::plan::Argument;
use warpfold_ir::scalar::{Op, Type};

use super::Lowering;
use super::place::Point;
use super::sizes::split_constant;
use crate::algebra::Algebra;
use crate::region::Unflatten;
use crate::tile;

impl Lowering<'_> {
    pub fn map(&mut self, value: tile::Value, node: NodeId, operands: &[tile::Value]) {
        if self.problem.is_exponential_of_pairs(node) {
            self.values[value] = self.exponentials(&self.values[operands[0]].clone());
            return;
        }
        let points = self.place.points(self.program.shapes[value].dims);
        self.values[value] = points.iter().map(|point| self.compute(node, operands, point)).collect();
    }

    fn compute(&mut self, id: NodeId, operands: &[tile::Value], point: &Point) -> Value {
        let graph = self.problem.graph();
        if let Some(size) = self.problem.analysis.indexing.size_of(id) {
            return self.code.size(&self.size_at(size, point, Unflatten::Remainders), Type::I64);
        }
        match graph.node(id) {
            Node::Constant(value) => self.code.constant(*value),
            Node::Scalar(scalar) => {
                let ty = graph.type_of(id);
                let passed = self
                    .code
                    .parameter(Argument::Scalar(*scalar), if ty == Type::Bool { Type::U32 } else { ty });
                self.code.cast(passed, ty)
            }
            Node::Apply(op, sides) if operands.is_empty() => {
                self.compare_indices(*op, [sides[0], sides[1]], point)
            }
            Node::Apply(op, _) => {
                let operands: Values = operands.iter().map(|&operand| self.element(operand, point)).collect();
                self.code.apply(*op, &operands)
            }
            other => unreachable!("{other:?} is not mapped"),
        }
    }

    /// Compares two indices with their constant terms on one side, so that a vector's elements share the other.
    fn compare_indices(&mut self, op: Op, sides: [NodeId; 2], point: &Point) -> Value {
        let indexing = &self.problem.analysis.indexing;
        let [a, b] = sides.map(|side| {
            self.size_at(indexing.size_of(side).expect("it is a size"), point, Unflatten::Remainders)
        });
        // That holds only if neither side has wrapped, and nor does their difference.
        let sides = if [&a, &b].iter().all(|size| self.code.facts.interval(size).within(-1 << 60, 1 << 60)) {
            let (varying, constant) = split_constant(&self.code.facts.simplify(&(a - b)), 1);
            [varying, i64::from(-constant).into()]
        } else {
            [a, b]
        };
        let sides = sides.map(|side| self.code.size(&side, Type::I64));
        self.code.apply(op, &sides)
    }
}

//! Axes' lengths as size expressions.

use rustc_hash::FxHashMap;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, Condition, Node, NodeId, Requirement};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::{Atom, Size, Symbol};

use super::Mistake;
use super::draft::Draft;
use super::limits::Limit;
use super::value::Operand;

/// Stands for an axis's length, whatever is declared of it before or after.
pub(super) fn length_symbol(axis: AxisId) -> Size {
    Symbol(axis.as_u32()).into()
}

impl Draft {
    /// The product of some axes' lengths.
    pub fn numel(&mut self, axes: &[AxisId]) -> NodeId {
        self.graph.add(Node::Length(axes.iter().copied().map(length_symbol).product()))
    }

    /// `size` in the symbols of the axes whose lengths are still unknown.
    pub fn resolve(&self, size: &Size) -> Size {
        size.substitute(&|symbol| Some(self.graph.axes[AxisId::from_u32(symbol.0)].length.clone()))
    }

    pub fn require(&mut self, condition: Condition, reason: String) {
        self.requirements.push((Requirement { condition, reason }, self.line));
    }

    /// Makes `length` the axis's: by definition if it has none yet, and otherwise by a check at each call.
    pub fn equate(&mut self, axis: AxisId, length: Size) -> Result<(), Mistake> {
        let (current, length) = (self.graph.axes[axis].length.clone(), self.resolve(&length));
        let Some(unknown) = current.as_symbol().filter(|symbol| !length.symbols().contains(symbol)) else {
            let [first, second] = [&current, &length].map(|size| self.graph.show_size(size));
            let reason = format!("axis {} has both the lengths {first} and {second}", self.axis_name(axis));
            self.require(Condition::Exactly(current - length, 0), reason);
            return Ok(());
        };
        self.origins[axis.index()].line = self.line;
        self.graph.axes.values_mut().try_for_each(|axis| {
            axis.length = axis.length.substitute(&|symbol| (symbol == unknown).then(|| length.clone()));
            Limit::LengthFactors.check(factor_count(&axis.length))
        })
    }

    /// The size that a value computes, as the length of `axis`.
    pub fn size_of(&self, value: Operand, axis: AxisId) -> Result<Size, Mistake> {
        let refusal =
            || Mistake::NotALength { axis: self.axis_name(axis), value: self.describe_operand(value) };
        let root = match value {
            _ if self.type_of(value) != Type::I64 => return Err(refusal()),
            Operand::Literal(literal) => return Ok(Size::from(literal.as_int() as i64)),
            Operand::Node(root) => root,
        };
        let mut sizes: FxHashMap<NodeId, Size> = FxHashMap::default();
        for node in self.graph.reachable([root]) {
            let size = match self.graph.node(node) {
                Node::Length(size) => Some(self.resolve(size)),
                Node::Constant(constant) if constant.ty() == Type::I64 => {
                    Some((constant.as_int() as i64).into())
                }
                Node::Apply(op, operands) => {
                    apply(*op, &operands.iter().map(|id| &sizes[id]).collect::<Vec<_>>())
                }
                _ => None,
            };
            let size = size.ok_or_else(refusal)?;
            Limit::LengthFactors.check(factor_count(&size))?;
            sizes.insert(node, size);
        }
        Ok(sizes[&root].clone())
    }
}

fn apply(op: Op, operands: &[&Size]) -> Option<Size> {
    Some(match (op, operands) {
        (Op::Neg, &[a]) => -a,
        (Op::Add, &[a, b]) => a + b,
        (Op::Sub, &[a, b]) => a - b,
        (Op::Mul, &[a, b]) => a * b,
        (Op::Div, &[a, b]) => a.floor_div(b),
        (Op::Mod, &[a, b]) => a.modulo(b),
        (Op::Min, &[a, b]) => a.minimum(b),
        (Op::Max, &[a, b]) => a.maximum(b),
        _ => return None,
    })
}

fn factor_count(size: &Size) -> usize {
    let of_atom = |atom: &Atom| match atom {
        Atom::Symbol(_) => 1,
        Atom::FloorDiv(a, b) | Atom::Mod(a, b) | Atom::Min(a, b) | Atom::Max(a, b) => {
            1 + factor_count(a) + factor_count(b)
        }
    };
    size.terms().iter().flat_map(|term| &term.factors).map(of_atom).sum()
}

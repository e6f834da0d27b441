//! Reading a value at other positions.

use warpfold_ir::graph::{AxisSet, Named, NamedOp, Node, NodeId, Operands};
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::draft::Draft;
use super::promotion::Domain;
use super::value::compute;
use super::{Axis, Mistake, Val};

/// # Indexing
impl Val {
    /// This value where the position along `axis` is `index`. It varies along the index's axes instead.
    ///
    /// The index is any integer value, so this is a slice, a shifted read or a table look-up. Where it lies
    /// outside the axis, no stray memory is read but the result is unspecified; see [`gather`](Self::gather).
    ///
    /// ```
    /// # use warpfold::{F32, Program};
    /// # Program::build("differences", |k| {
    /// let n = k.axis("n");
    /// let gaps = k.axis("gaps").exactly(n.length() - 1);
    /// let x = k.input("x", F32, [n]);
    /// k.output("dx", F32, [gaps], x.at(n, gaps.index() + 1) - x.at(n, gaps.index()));
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn at(self, axis: Axis, index: impl Into<Val>) -> Val {
        let index = index.into();
        compute(|draft| {
            let (mut value, axis) = (draft.settle(self, Domain::Any)?, draft.any_axis(axis)?);
            draft.check_stateless(value)?;
            draft.take_own_segments(&mut [&mut value], AxisSet::EMPTY, Some(axis));
            draft.check_varies(draft.graph.axes_of(value), axis, "index")?;
            let (index, span) = (draft.index(index)?, draft.span(&[axis]));
            let free = Operands::from_slice(&[
                span.map_or(index, |span| draft.graph.apply(Op::Add, &[span.start, index]))
            ]);
            let position = span.map_or_else(|| draft.position(&[axis]), |span| span.position);
            let (over, bound) = (draft.leaves(&[axis]), Operands::from_slice(&[value, position]));
            draft.last_indexing = Some(draft.line);
            Ok(draft.graph.add(Node::Named(Box::new(Named {
                op: NamedOp::At,
                over,
                span: None,
                bound,
                free,
            }))))
        })
    }

    /// As [`at`](Self::at), but `fill` where the index is negative or past the end.
    #[track_caller]
    pub fn gather(self, axis: Axis, index: impl Into<Val>, fill: impl Into<Val>) -> Val {
        let index = index.into().to_index();
        axis.holds(index).select(self.at(axis, index), fill)
    }

    /// An integer as a `u64`.
    #[track_caller]
    pub(super) fn to_word(self) -> Val {
        if self.ty() == Type::U64 { self.to_type(Type::U64) } else { self.to_index().to_type(Type::U64) }
    }

    /// An integer as an `i64`.
    #[track_caller]
    pub(crate) fn to_index(self) -> Val {
        compute(|draft| draft.index(self))
    }
}

impl Axis {
    /// Whether an `i64` is a position along it.
    #[track_caller]
    pub(crate) fn holds(self, index: Val) -> Val {
        index.ge(0) & index.lt(self.length())
    }
}

impl Draft {
    /// An integer that is to be clamped, as an `i64`. A `u64` that does not fit gives the greatest, and so stays too large.
    pub(super) fn count(&mut self, count: Val) -> Result<NodeId, Mistake> {
        let (operand, index) = (self.operand(count)?, self.index(count)?);
        if self.type_of(operand) != Type::U64 {
            return Ok(index);
        }
        let [zero, most] = [0, i64::MAX].map(|it| self.graph.constant(Scalar::int(Type::I64, it.into())));
        let has_wrapped = self.graph.apply(Op::Lt, &[index, zero]);
        Ok(self.graph.apply(Op::Select, &[has_wrapped, most, index]))
    }

    pub(super) fn index(&mut self, index: Val) -> Result<NodeId, Mistake> {
        let index = self.operand(index)?;
        if !self.type_of(index).is_integer() {
            let (value, fix) =
                (self.describe_operand(index), "declare it with an integer dtype, or `cast` it");
            return Err(Mistake::WrongType { op: "indexing", wanted: "an integer", value, fix });
        }
        let index = self.convert(index, Type::I64)?;
        self.check_stateless(index).map(|()| index)
    }
}

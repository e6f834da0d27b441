//! The row of a reduction or a named node, as the rules for its elements see it.

use warpfold_ir::graph::{
    AxisId, AxisSet, Keyed, Monoid, Named, NamedOp, Node, NodeId, Operands, Over, Prefix, Reduction, Side,
};
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::{Adjoint, axes_of, look, node, val};
use crate::dsl::Val;
use crate::dsl::promotion::Domain;
use crate::dsl::recording::step;
use crate::dsl::value::compute;

pub(super) struct Row {
    pub over: Over,
    /// The axes that its elements lie along.
    pub domain: AxisSet,
    /// If set, an element's row is the bin that its key names.
    pub keyed: Option<Keyed>,
}

/// The total by one op.
pub(super) fn total(op: Op, element: Val, over: &Over) -> Val {
    compute(|draft| {
        let element = draft.settle(element, Domain::Any)?;
        let (ty, graph) = (draft.graph.type_of(element), &mut draft.graph);
        let [left, right, each] = [Side::Left, Side::Right, Side::Tile]
            .map(|side| graph.add(Node::State { side, component: 0, ty }));
        let (identity, combine) = (graph.constant(nothing(op, ty)), graph.apply(op, &[left, right]));
        let fold = Some(vec![graph.add(Node::Across(op, each))]);
        let monoid = Monoid { identity: vec![identity], combine: vec![combine], commutes: true, fold };
        Ok(graph.reduce(Reduction {
            span: over.span,
            ..Reduction::total(over.axes.clone(), vec![element], monoid)
        })[0])
    })
}

fn nothing(op: Op, ty: Type) -> Scalar {
    if op == Op::Add { Scalar::int(ty, 0) } else { op.identity(ty) }
}

/// A value where the row-major position within `axes` is `index`.
pub(super) fn at(value: Val, axes: &[AxisId], index: Val) -> Val {
    compute(|draft| {
        let (value, index) = (draft.settle(value, Domain::Any)?, draft.index(index)?);
        if axes.iter().all(|&axis| !draft.graph.axes_of(value).contains(axis)) {
            return Ok(value);
        }
        let (bound, free) =
            (Operands::from_slice(&[value, draft.position(axes)]), Operands::from_slice(&[index]));
        draft.last_indexing = Some(draft.line);
        Ok(draft.graph.add(Node::Named(Box::new(Named {
            op: NamedOp::At,
            over: axes.into(),
            span: None,
            bound,
            free,
        }))))
    })
}

pub(super) fn position(axes: &[AxisId]) -> Val {
    compute(|draft| Ok(draft.position(axes)))
}

pub(super) fn numel(axes: &[AxisId]) -> Val {
    compute(|draft| Ok(draft.numel(axes)))
}

impl Row {
    pub fn of(id: NodeId, keyed: Option<Keyed>) -> Option<Row> {
        let over = look(|draft| draft.graph.over(id))?;
        let bins: AxisSet = keyed.iter().flat_map(|keyed| keyed.bins.iter().copied()).collect();
        Some(Row { domain: (axes_of(id) - bins) | over.axis_set(), over, keyed })
    }

    /// A value of each row, at each of its elements.
    pub fn at_elements(&self, value: Val) -> Val {
        self.keyed.as_ref().map_or(value, |keyed| at(value, &keyed.bins, val(keyed.key)))
    }

    /// Likewise a gradient, which is left out at elements that are in no row.
    pub fn spread(&self, adjoint: Adjoint) -> Adjoint {
        let has_bin = self.keyed.iter().map(|it| val(it.key).ge(0) & val(it.key).lt(numel(&it.bins)));
        self.inside(has_bin.chain(self.tests()).fold(adjoint.map(|it| self.at_elements(it)), Adjoint::only))
    }

    /// Left out past the ends of a row that is cut.
    pub fn inside(&self, adjoint: Adjoint) -> Adjoint {
        self.is_inside().map_or(adjoint, |test| adjoint.only(test))
    }

    /// The total of each element's row.
    pub fn total(&self, op: Op, element: Val) -> Val {
        let is_named = self.keyed.iter().map(|keyed| val(keyed.key).eq(position(&keyed.bins)));
        let nothing = Val::literal(nothing(op, element.ty()));
        self.at_elements(total(
            op,
            self.tests().chain(is_named).fold(element, |it, test| test.select(it, nothing)),
            &self.over,
        ))
    }

    /// How many elements of each element's row meet a test.
    pub fn count_of(&self, test: Val) -> Val {
        self.total(Op::Add, test.to_type(Type::I64))
    }

    /// How many elements it has.
    pub fn count(&self) -> Val {
        self.over
            .span
            .map_or_else(|| numel(&self.over.axes), |span| self.elements_in(val(span.end) - val(span.start)))
    }

    /// The position within its axes of the element at an index of the row.
    pub fn position_of(&self, index: Val) -> Val {
        self.over.span.map_or(index, |span| self.elements_in(val(span.start)) + index)
    }

    /// A named function of the same row.
    pub fn named(&self, op: NamedOp, body: Val, free: &[Val]) -> Val {
        compute(|draft| {
            let bound = Operands::from_slice(&[draft.settle(body, Domain::Any)?]);
            let free = free.iter().map(|&it| draft.settle(it, Domain::Any)).collect::<Result<_, _>>()?;
            let Over { axes, span } = self.over.clone();
            Ok(draft.graph.add(Node::Named(Box::new(Named { op, over: axes, span, bound, free }))))
        })
    }

    /// A scan along the same row.
    pub fn scan(&self, elements: &[Val], monoid: &Monoid, prefix: Prefix) -> Option<Vec<Val>> {
        let (is_inside, span) = (self.is_inside(), self.over.span.filter(|span| span.owner.is_some()));
        let masked = |(&own, &nothing): (&Val, &NodeId)| {
            node(is_inside.map_or(own, |test| test.select(own, val(nothing))))
        };
        let elements = elements.iter().zip(&monoid.identity).map(masked).collect::<Option<_>>()?;
        let scan =
            Reduction::total(self.over.axes.clone(), elements, Monoid { fold: None, ..monoid.clone() });
        let results = step(|draft| {
            let mut results = draft.graph.reduce(Reduction { prefix: Some(prefix), span, ..scan });
            if let Some(span) = span {
                let segments = draft.graph.axes_of(span.start).iter().next().expect("it counts the segments");
                results.iter_mut().for_each(|it| {
                    *it = draft.at_owner(*it, segments, span.owner.expect("they are segments"))
                });
            }
            Ok(results)
        })?;
        Some(results.into_iter().map(val).collect())
    }

    /// The same elements, with no end to the row but that of its axes, unless it is a segment.
    pub fn uncut(&self) -> Row {
        let span = self.over.span.filter(|span| span.owner.is_some());
        Row { over: Over { axes: self.over.axes.clone(), span }, domain: self.domain, keyed: None }
    }

    /// `None` unless the row is cut.
    pub fn is_inside(&self) -> Option<Val> {
        let span = self.over.span.filter(|span| span.owner.is_none())?;
        Some(val(span.position).lt(val(span.end)) & val(span.position).ge(val(span.start)))
    }

    fn tests(&self) -> impl Iterator<Item = Val> {
        self.keyed.iter().flat_map(|keyed| &keyed.tests).copied().map(val)
    }

    fn elements_in(&self, positions: Val) -> Val {
        let inner = look(|draft| self.over.parts(&draft.graph).1.to_vec()).unwrap_or_default();
        if inner.is_empty() { positions } else { positions * numel(&inner) }
    }
}

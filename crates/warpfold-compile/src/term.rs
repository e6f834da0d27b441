//! Writes graph nodes as maths.

use std::cell::RefCell;
use std::ops;

use warpfold_ir::graph::{
    AxisId, Graph, Key, Monoid, Named, NamedOp, Node, NodeId, Over, Prefix, Reduction, Side,
};
use warpfold_ir::scalar::{Function, Op, Scalar, Type};

/// A node of a graph that is being added to. Operands have one type, and a number takes its neighbour's.
#[derive(Clone, Copy)]
pub(crate) struct Term<'g> {
    graph: &'g RefCell<Graph>,
    pub id: NodeId,
}

/// A commutative monoid, as functions of its states.
pub(crate) struct Commutative<'g, 'f, const N: usize> {
    pub identity: [Term<'g>; N],
    pub combine: &'f dyn Fn([Term<'g>; N], [Term<'g>; N]) -> [Term<'g>; N],
    /// Of each state of a tile, with [`Term::across`] for the totals.
    pub fold: &'f dyn Fn([Term<'g>; N]) -> [Term<'g>; N],
}

/// The states that a monoid is to combine: two of them, or each of a whole tile.
pub(crate) struct Tile<'g>(Vec<Vec<Term<'g>>>);

impl<'g> Tile<'g> {
    /// The total by one op of what `term` makes of each state.
    pub fn total(&self, op: Op, term: impl Fn(&[Term<'g>]) -> Term<'g>) -> Term<'g> {
        match &self.0[..] {
            [left, right] => term(left).apply(op, &[term(right)]),
            each => term(&each[0]).across(op),
        }
    }
}

/// Reduces by a commutative monoid that combines two states just as it folds many.
pub(crate) fn reduce_tiles<'g>(
    identity: &[Term<'g>],
    fold: &dyn Fn(&Tile<'g>) -> Vec<Term<'g>>,
    elements: &[Term<'g>],
    over: &Over,
) -> Vec<Term<'g>> {
    let of = |sides: &[Side]| fold(&Tile(sides.iter().map(|&side| state(side, elements)).collect()));
    reduce([identity, &of(&[Side::Left, Side::Right]), &of(&[Side::Tile])], elements, over)
}

/// A state of the same types as some elements.
pub(crate) fn state<'g>(side: Side, elements: &[Term<'g>]) -> Vec<Term<'g>> {
    (0..).zip(elements).map(|(component, it)| it.node(Node::State { side, component, ty: it.ty() })).collect()
}

/// `monoid` is the identity, the combination and the fold.
fn reduce<'g>(monoid: [&[Term<'g>]; 3], elements: &[Term<'g>], over: &Over) -> Vec<Term<'g>> {
    let ids = |terms: &[Term]| terms.iter().map(|term| term.id).collect();
    let ([identity, combine, fold], any) = (monoid.map(ids), elements[0]);
    let monoid = Monoid { identity, combine, commutes: true, fold: Some(fold) };
    let state = any.edit(|graph| {
        graph.reduce(Reduction {
            span: over.span,
            ..Reduction::total(over.axes.clone(), ids(elements), monoid)
        })
    });
    state.into_iter().map(|id| any.sibling(id)).collect()
}

/// Adds what `write` makes of a node to the graph.
pub(crate) fn write(graph: &mut Graph, id: NodeId, write: impl FnOnce(Term) -> NodeId) -> NodeId {
    let shared = RefCell::new(std::mem::take(graph));
    let made = write(Term { graph: &shared, id });
    *graph = shared.into_inner();
    made
}

/// A term, or a number that becomes one.
pub(crate) trait Beside<'g>: Copy {
    fn beside(self, neighbour: Term<'g>) -> Term<'g>;
}

impl<'g> Beside<'g> for Term<'g> {
    fn beside(self, _: Term<'g>) -> Term<'g> {
        self
    }
}

impl<'g> Beside<'g> for f64 {
    fn beside(self, neighbour: Term<'g>) -> Term<'g> {
        neighbour.constant(Scalar::float(neighbour.ty(), self))
    }
}

impl<'g> Beside<'g> for u32 {
    fn beside(self, neighbour: Term<'g>) -> Term<'g> {
        neighbour.constant(Scalar::int(neighbour.ty(), self.into()))
    }
}

macro_rules! binary {
    ($($method:ident $op:ident),*) => {$(
        pub fn $method(self, other: impl Beside<'g>) -> Term<'g> {
            self.apply(Op::$op, &[other.beside(self)])
        }
    )*};
}

impl<'g> Term<'g> {
    /// Another node of the same graph.
    pub fn sibling(self, id: NodeId) -> Term<'g> {
        Term { id, ..self }
    }

    pub fn look<T>(self, ask: impl FnOnce(&Graph) -> T) -> T {
        ask(&self.graph.borrow())
    }

    pub fn edit<T>(self, change: impl FnOnce(&mut Graph) -> T) -> T {
        change(&mut self.graph.borrow_mut())
    }

    pub fn ty(self) -> Type {
        self.look(|graph| graph.type_of(self.id))
    }

    pub fn as_constant(self) -> Option<Scalar> {
        self.look(|graph| if let Node::Constant(value) = graph.node(self.id) { Some(*value) } else { None })
    }

    pub fn constant(self, value: Scalar) -> Term<'g> {
        self.node(Node::Constant(value))
    }

    /// A number of its own type.
    pub fn like(self, value: impl Beside<'g>) -> Term<'g> {
        value.beside(self)
    }

    /// Likewise of any integer, which wraps.
    pub fn int(self, value: i128) -> Term<'g> {
        self.constant(Scalar::int(self.ty(), value))
    }

    /// What `op` leaves any value of its type unchanged with.
    pub fn identity(self, op: Op) -> Term<'g> {
        self.constant(op.identity(self.ty()))
    }

    /// The greatest finite float of its type.
    pub fn largest(self) -> Term<'g> {
        self.like(if self.ty() == Type::F32 { f32::MAX.into() } else { f64::MAX })
    }

    /// The product of some axes' lengths.
    pub fn numel(self, axes: &[AxisId]) -> Term<'g> {
        self.node(Node::Length(self.look(|graph| graph.numel(axes.iter().copied()))))
    }

    /// The count of a row's elements.
    pub fn count(self, over: &Over) -> Term<'g> {
        over.span.map_or(self.numel(&over.axes), |span| {
            self.elements_in(self.sibling(span.end) - self.sibling(span.start), over)
        })
    }

    /// The count of the elements in so many positions of a row's span.
    pub fn elements_in(self, positions: Term<'g>, over: &Over) -> Term<'g> {
        let inner = self.look(|graph| over.parts(graph).1);
        if inner.is_empty() { positions } else { positions * self.numel(inner) }
    }

    /// The row-major position within some axes.
    pub fn position(self, axes: &[AxisId]) -> Term<'g> {
        let id = self.graph.borrow_mut().flat_index(axes);
        self.sibling(id)
    }

    /// It where the `position` within some axes is `index`.
    pub fn at(self, axes: &[AxisId], position: Term<'g>, index: Term<'g>) -> Term<'g> {
        if self.look(|graph| axes.iter().all(|&axis| !graph.axes_of(self.id).contains(axis))) {
            return self;
        }
        let (bound, free) = ([self.id, position.id][..].into(), [index.id][..].into());
        self.node(Node::Named(Box::new(Named {
            op: NamedOp::At,
            over: axes.into(),
            span: None,
            bound,
            free,
        })))
    }

    /// An op of this and some further operands.
    pub fn apply(self, op: Op, others: &[Term<'g>]) -> Term<'g> {
        self.node(Node::Apply(op, std::iter::once(self.id).chain(others.iter().map(|it| it.id)).collect()))
    }

    binary!(minimum Min, maximum Max, eq Eq, ne Ne, lt Lt, le Le);

    pub fn gt(self, other: impl Beside<'g>) -> Term<'g> {
        other.beside(self).lt(self)
    }

    pub fn abs(self) -> Term<'g> {
        self.apply(Op::Abs, &[])
    }

    pub fn is_finite(self) -> Term<'g> {
        self.abs().lt(f64::INFINITY)
    }

    pub fn is_nan(self) -> Term<'g> {
        self.ne(self)
    }

    pub fn math(self, function: Function) -> Term<'g> {
        self.apply(Op::Math(function), &[])
    }

    pub fn select(self, then: Term<'g>, otherwise: impl Beside<'g>) -> Term<'g> {
        self.apply(Op::Select, &[then, otherwise.beside(then)])
    }

    pub fn cast(self, ty: Type) -> Term<'g> {
        if self.ty() == ty { self } else { self.apply(Op::Cast(ty), &[]) }
    }

    pub fn bitcast(self, ty: Type) -> Term<'g> {
        self.apply(Op::Bitcast(ty), &[])
    }

    /// In a fold, its total over the tile.
    pub fn across(self, op: Op) -> Term<'g> {
        self.node(Node::Across(op, self.id))
    }

    /// Its reduction by one op.
    pub fn total(self, op: Op, over: &Over) -> Term<'g> {
        let identity = [if op == Op::Add { self.like(0.0) } else { self.identity(op) }];
        let (combine, fold) =
            (&|[a]: [Term<'g>; 1], [b]: [Term<'g>; 1]| [a.apply(op, &[b])], &|[each]: [Term<'g>; 1]| {
                [each.across(op)]
            });
        Commutative { identity, combine, fold }.reduce([self], over)[0]
    }

    /// Its total by one op for each of some `bins`, which a `U32` key names.
    pub fn tally(self, op: Op, key: Term<'g>, bins: AxisId, is_sparse: bool, axes: &[AxisId]) -> Term<'g> {
        let total = self.total(op, &Over { axes: axes.into(), span: None });
        self.sibling(self.edit(|graph| {
            let plain = graph.reduction(graph.reduction_of(total.id).expect("it has axes")).clone();
            graph.reduce(Reduction { key: Some(Key { index: key.id, bins, is_sparse }), ..plain })[0]
        }))
    }

    /// Its scan by one op, which leaves any element unchanged with `nothing`.
    pub fn running(self, op: Op, nothing: Term<'g>, axes: &[AxisId], prefix: Prefix) -> Term<'g> {
        let [a, b] = [Side::Left, Side::Right].map(|side| state(side, &[self])[0]);
        let monoid = Monoid {
            identity: vec![nothing.id],
            combine: vec![a.apply(op, &[b]).id],
            commutes: true,
            fold: None,
        };
        let scan = Reduction { prefix: Some(prefix), ..Reduction::total(axes.into(), vec![self.id], monoid) };
        self.sibling(self.edit(|graph| graph.reduce(scan)[0]))
    }

    fn node(self, node: Node) -> Term<'g> {
        let id = self.graph.borrow_mut().add(node);
        self.sibling(id)
    }
}

impl<'g, const N: usize> Commutative<'g, '_, N> {
    pub fn reduce(&self, elements: [Term<'g>; N], over: &Over) -> [Term<'g>; N] {
        if over.axes.is_empty() {
            return elements;
        }
        let array = |terms: Vec<Term<'g>>| std::array::from_fn(|component| terms[component]);
        let [left, right, each] =
            [Side::Left, Side::Right, Side::Tile].map(|side| array(state(side, &elements)));
        array(reduce([&self.identity, &(self.combine)(left, right), &(self.fold)(each)], &elements, over))
    }
}

macro_rules! operators {
    ($($Operator:ident $method:ident $op:ident),*) => {$(
        impl<'g, T: Beside<'g>> ops::$Operator<T> for Term<'g> {
            type Output = Term<'g>;

            fn $method(self, other: T) -> Term<'g> {
                self.apply(Op::$op, &[other.beside(self)])
            }
        }
    )*};
}

operators!(
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Mod, Shl shl Shl, Shr shr Shr,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor
);

impl<'g> ops::Neg for Term<'g> {
    type Output = Term<'g>;

    fn neg(self) -> Term<'g> {
        self.apply(Op::Neg, &[])
    }
}

impl<'g> ops::Not for Term<'g> {
    type Output = Term<'g>;

    fn not(self) -> Term<'g> {
        self.apply(Op::Not, &[])
    }
}

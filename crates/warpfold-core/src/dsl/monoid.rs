//! The one mechanism behind every reduction.

use std::fmt;
use std::rc::Rc;

use warpfold_ir::graph::{self, AxisSet, Node, NodeId, Prefix, Reduction, Side};
use warpfold_ir::scalar::{Op, Type};

use super::by_key::over_positions;
use super::draft::Draft;
use super::gradient::{Mark, MonoidRule};
use super::limits::Limit;
use super::lists::unlisted;
use super::promotion::Domain;
use super::ragged::in_two_stages;
use super::recording::step;
use super::value::{Operand, compute};
use super::{Along, Axis, Mistake, Val};

type Combine<const N: usize> = Box<dyn Fn([Val; N], [Val; N]) -> [Val; N]>;
type Fold<const N: usize> = Box<dyn Fn(&Tile, [Val; N]) -> [Val; N]>;

/// A reduction of your own: an associative way to combine states of `N` values.
///
/// The library's reductions all come down to these, so yours gets the same schedules.
///
/// ```
/// use warpfold::{F32, Monoid, Program};
///
/// // The least and greatest element, in one reduction.
/// let extent = Monoid::new([f64::INFINITY, f64::NEG_INFINITY], |[a_low, a_high], [b_low, b_high]| {
///     [a_low.minimum(b_low), a_high.maximum(b_high)]
/// })
/// .commutative();
///
/// Program::build("range", |k| {
///     let (rows, columns) = (k.axis("rows"), k.axis("columns"));
///     let x = k.input("x", F32, [rows, columns]);
///     let [low, high] = extent.reduce([x, x], columns);
///     k.output("range", F32, [rows], high - low);
/// })?;
/// # Ok::<(), warpfold::ProgramError>(())
/// ```
#[must_use]
pub struct Monoid<const N: usize> {
    identity: [Val; N],
    combine: Combine<N>,
    commutes: bool,
    fold: Option<Fold<N>>,
    gradient: Option<MonoidRule>,
}

impl<const N: usize> Monoid<N> {
    /// `combine` is given the state of some elements and the state of those that follow, and must be
    /// associative. `identity` is the state of no elements, and may be combined on either side, or both.
    pub fn new(
        identity: [impl Into<Val>; N],
        combine: impl Fn([Val; N], [Val; N]) -> [Val; N] + 'static,
    ) -> Monoid<N> {
        Monoid {
            identity: identity.map(Into::into),
            combine: Box::new(combine),
            commutes: false,
            fold: None,
            gradient: None,
        }
    }

    /// Declares that the order of the elements does not matter, which allows faster schedules.
    pub fn commutative(self) -> Monoid<N> {
        Monoid { commutes: true, ..self }
    }

    /// Gives a [commutative](Self::commutative) monoid a cheaper way to combine many states at once.
    ///
    /// `fold` is given one state, which stands for each state of a tile, and returns their combination. A
    /// tile has at least one state. Each may stand for any number of elements, and any or all may be the
    /// identity.
    pub fn with_fold(self, fold: impl Fn(&Tile, [Val; N]) -> [Val; N] + 'static) -> Monoid<N> {
        Monoid { fold: Some(Box::new(fold)), ..self }
    }

    /// Gives its totals a rule for their [gradients](crate::Builder::gradient), in place of the one that is derived from
    /// `combine` with two scans.
    ///
    /// `rule` is given an element, the total and the total's gradient, and returns the element's gradient. It is not asked about
    /// scans, and what it gives for a value that is no float is ignored.
    ///
    /// ```
    /// # use warpfold::Monoid;
    /// let hypotenuse = Monoid::new([0.0], |[a], [b]| [(a * a + b * b).sqrt()])
    ///     .commutative()
    ///     .with_gradient(|[x], [total], [gradient]| [gradient * x / total]);
    /// ```
    pub fn with_gradient(
        self,
        rule: impl Fn([Val; N], [Val; N], [Val; N]) -> [Val; N] + 'static,
    ) -> Monoid<N> {
        let rule = move |states: [&[Val]; 3]| {
            let [element, total, gradient] =
                states.map(|state| std::array::from_fn(|component| state[component]));
            rule(element, total, gradient).into()
        };
        Monoid { gradient: Some(Rc::new(rule)), ..self }
    }

    /// Combines `elements`, the state of one element, over `axes` in row-major order.
    ///
    /// The elements give the state its types. A literal among them is an `i64`, or the widest float type of
    /// the others, or failing that an `f32`.
    #[track_caller]
    pub fn reduce(&self, elements: [impl Into<Val>; N], axes: impl AsRef<[Axis]>) -> [Val; N] {
        self.total(elements.map(Into::into), axes.as_ref())
    }

    #[track_caller]
    fn total(&self, elements: [Val; N], axes: &[Axis]) -> [Val; N] {
        if let Some([inner, outer]) = in_two_stages(axes) {
            return self.total(self.total(elements, &inner), &outer);
        }
        let (axes, is_live) = unlisted(axes);
        match is_live {
            Some(is_live) => self.apply(self.masked(elements, is_live, &axes), &axes, None),
            None => self.apply(elements, &axes, None),
        }
    }

    /// Combines the elements whose integer `key` is each position along `bins`, in row-major order. See [totals by key](Val#totals-by-key).
    #[track_caller]
    pub fn reduce_by(
        &self,
        elements: [impl Into<Val>; N],
        axes: impl AsRef<[Axis]>,
        key: Val,
        bins: Axis,
    ) -> [Val; N] {
        let (elements, (axes, key)) = (elements.map(Into::into), over_positions(axes.as_ref(), key));
        let is_named = bins.is_named_by(key, &elements, &axes);
        self.reduce(self.masked(elements, is_named, &unlisted(&axes).0), axes)
    }

    /// The identity wherever `test` fails.
    #[track_caller]
    fn masked(&self, elements: [Val; N], test: Val, axes: &[Axis]) -> [Val; N] {
        let masked = step(|draft| {
            let (types, test) = (draft.state_types(&elements)?, draft.settle(test, Domain::Any)?);
            let identity = draft.monoid_part(Part::Identity, &self.identity, &types)?;
            let mut masked = elements;
            for ((element, ty), nothing) in masked.iter_mut().zip(types).zip(identity) {
                let mut own = draft.convert(draft.operand(*element)?, ty)?;
                draft.take_positions_segments(&draft.reduced_axes(axes)?, &mut own);
                let node = draft.graph.apply(Op::Select, &[test, own, nothing]);
                *element = draft.handle(node.into());
            }
            Ok(masked)
        });
        masked.unwrap_or(elements)
    }

    /// At each position along an axis, the combination of the elements up to it. The result still varies along the axis.
    ///
    /// Give the axis itself for an inclusive scan from its start, or see [`Axis::reversed`] and [`Axis::exclusive`].
    ///
    /// ```
    /// # use warpfold::{BOOL, F32, Monoid, Program};
    /// // The latest valid reading.
    /// let latest = Monoid::new([0.0, 0.0], |[a, has_a], [b, has_b]| [has_b.gt(0).select(b, a), has_a.maximum(has_b)]);
    /// # Program::build("fill_gaps", |k| {
    /// let time = k.axis("time");
    /// let (x, is_valid) = (k.input("x", F32, [time]), k.input("is_valid", BOOL, [time]));
    /// k.output("filled", F32, [time], latest.scan([is_valid.select(x, 0.0), is_valid.cast(F32)], time)[0]);
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn scan(&self, elements: [impl Into<Val>; N], along: impl Into<Along>) -> [Val; N] {
        let Along { axis, prefix } = along.into();
        self.apply(elements.map(Into::into), &[axis], Some(prefix))
    }

    #[track_caller]
    fn apply(&self, elements: [Val; N], axes: &[Axis], prefix: Option<Prefix>) -> [Val; N] {
        let Some(types) = step(|draft| draft.state_types(&elements)) else { return [Val::INVALID; N] };
        let states = step(|draft| {
            let outer_start = std::mem::replace(&mut draft.monoid_start, draft.values.len());
            Ok((outer_start, [Side::Left, Side::Right, Side::Tile].map(|side| draft.state(side, &types))))
        });
        let Some((outer_start, [left, right, each])) = states else { return [Val::INVALID; N] };
        let combine = (self.combine)(left, right);
        let fold = self.fold.as_ref().filter(|_| prefix.is_none()).map(|fold| fold(&Tile(()), each));

        let reduced = step(|draft| {
            if fold.is_some() && !self.commutes {
                return Err(Mistake::OrderedFold);
            }
            let mut monoid = graph::Monoid {
                identity: draft.monoid_part(Part::Identity, &self.identity, &types)?,
                combine: draft.monoid_part(Part::Combine, &combine, &types)?,
                commutes: self.commutes,
                fold: fold.map(|fold| draft.monoid_part(Part::Fold, &fold, &types)).transpose()?,
            };
            if let (Some(rule), Some(first)) = (&self.gradient, monoid.combine.first_mut()) {
                *first = draft.mark(*first, Mark::Monoid(rule.clone()));
            }
            draft.monoid_start = outer_start;
            let results = draft.reduce(&elements, &types, axes, monoid, prefix)?;
            Ok(std::array::from_fn(|component| draft.handle(results[component].into())))
        });
        reduced.unwrap_or([Val::INVALID; N])
    }
}

impl<const N: usize> fmt::Debug for Monoid<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Monoid { identity, commutes, .. } = self;
        f.debug_struct("Monoid")
            .field("identity", identity)
            .field("commutes", commutes)
            .finish_non_exhaustive()
    }
}

/// Some states that a monoid's [fold](Monoid::with_fold) combines at once.
///
/// Each method takes a value computed from each state, and gives one total of the same type.
#[derive(Debug)]
pub struct Tile(());

macro_rules! totals {
    ($($(#[$doc:meta])* $name:ident: $op:ident, $domain:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&self, each: Val) -> Val {
            self.total(Op::$op, $domain, each)
        }
    )*};
}

impl Tile {
    totals! {
        /// The sum.
        sum: Add, Domain::Numbers;
        /// The product.
        prod: Mul, Domain::Numbers;
        /// The greatest. A NaN wins.
        max: Max, Domain::Numbers;
        /// The least. A NaN wins.
        min: Min, Domain::Numbers;
        /// The `&` of bools or integers.
        and: And, Domain::Bits("`and`");
        /// The `|` of bools or integers.
        or: Or, Domain::Bits("`or`");
        /// The `^` of bools or integers.
        xor: Xor, Domain::Bits("`xor`");
    }

    #[track_caller]
    pub(super) fn total(&self, op: Op, domain: Domain, each: Val) -> Val {
        compute(|draft| {
            let each = draft.settle(each, domain)?;
            if !draft.summary(each).reads_each {
                return Err(Mistake::StatelessTotal);
            }
            Ok(draft.graph.add(Node::Across(op, each)))
        })
    }
}

#[derive(Clone, Copy)]
enum Part {
    Identity,
    Combine,
    Fold,
}

impl Part {
    fn name(self) -> &'static str {
        match self {
            Part::Identity => "identity",
            Part::Combine => "combination",
            Part::Fold => "fold",
        }
    }
}

impl Draft {
    fn state_types<const N: usize>(&self, elements: &[Val; N]) -> Result<[Type; N], Mistake> {
        Limit::StateComponents.check(N)?;
        let elements = self.operands(elements)?;
        let is_double = |element: &Operand| match *element {
            Operand::Node(node) => self.graph.type_of(node) == Type::F64,
            Operand::Literal(_) => false,
        };
        let float = if elements.iter().any(is_double) { Type::F64 } else { Type::F32 };
        Ok(std::array::from_fn(|component| match elements[component] {
            Operand::Literal(literal) if literal.ty().is_float() => float,
            element => self.type_of(element),
        }))
    }

    fn state<const N: usize>(&mut self, side: Side, types: &[Type; N]) -> [Val; N] {
        std::array::from_fn(|component| {
            let node = self.graph.add(Node::State { side, component, ty: types[component] });
            self.handle(node.into())
        })
    }

    fn monoid_part(&mut self, part: Part, values: &[Val], types: &[Type]) -> Result<Vec<NodeId>, Mistake> {
        let check = |(component, (&value, &wanted)): (usize, (&Val, &Type))| {
            let node = match self.operand(value)? {
                Operand::Node(node) => node,
                literal => self.convert(literal, wanted)?,
            };
            let (found, axes, summary) =
                (self.graph.type_of(node), self.graph.axes_of(node), self.summary(node));
            if !axes.is_empty() {
                return Err(Mistake::VaryingMonoid { part: part.name(), axes: self.show_axes(axes.iter()) });
            }
            if found != wanted {
                return Err(Mistake::StateType { part: part.name(), component, found, wanted });
            }
            match part {
                Part::Identity => self.check_stateless(node).map(|()| node),
                Part::Combine if summary.reads_each || summary.reads_total => Err(Mistake::StrayState),
                Part::Fold if summary.reads_pair => Err(Mistake::StrayState),
                Part::Fold if summary.reads_each => Err(Mistake::UnfoldedState { component }),
                Part::Combine | Part::Fold => Ok(node),
            }
        };
        values.iter().zip(types).enumerate().map(check).collect()
    }

    fn reduce(
        &mut self,
        values: &[Val],
        types: &[Type],
        axes: &[Axis],
        monoid: graph::Monoid,
        prefix: Option<Prefix>,
    ) -> Result<Vec<NodeId>, Mistake> {
        let mut elements = Vec::new();
        for (&value, &ty) in values.iter().zip(types) {
            let element = self.convert(self.operand(value)?, ty)?;
            self.check_stateless(element)?;

            elements.push(element);
        }
        let axes = self.reduced_axes(axes)?;
        let span = self.settle_row(&axes, &mut elements);
        self.check_one_span(&axes, span)?;
        let present =
            elements.iter().fold(AxisSet::EMPTY, |axes, &element| axes | self.graph.axes_of(element));
        axes.iter()
            .try_for_each(|&axis| self.check_varies(present, axis, prefix.map_or("reduce", |_| "scan")))?;
        if axes.is_empty() {
            return Ok(elements);
        }
        Ok(self.graph.reduce(Reduction {
            axes: self.leaves(&axes),
            elements,
            monoid,
            prefix,
            span,
            key: None,
        }))
    }
}

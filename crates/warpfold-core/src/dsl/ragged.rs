//! Axes whose lengths are data.

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, AxisSet, Named, NamedOp, Node, NodeId, Operands, Span};
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::draft::Draft;
use super::length::length_symbol;
use super::lists::unlisted;
use super::promotion::Domain;
use super::recording::step;
use super::{Axis, Mistake, Val};

/// What a ragged axis stands for. Its nodes are held by their places among the draft's values, since a split changes them.
#[derive(Clone, Copy)]
pub(super) struct Ragged {
    pub whole: AxisId,
    start: usize,
    end: usize,
    /// If offsets mark it: the axis that counts its segments, and each position's place along that.
    pub segments: Option<(AxisId, usize)>,
}

/// # Ragged axes
///
/// A ragged axis is a part of another, whose ends come from a tensor. It can be reduced over, scanned along and indexed,
/// and its [`index`](Self::index) and [`length`](Self::length) are those within each row. Among several reduced axes it
/// counts as the outermost, after any that its length varies along. No tensor has it as a dim.
impl Axis {
    /// Cuts this axis at some offsets into as many runs as `segments` is long, and returns the axis within a run.
    ///
    /// `offsets` are integers along an axis of their own, one longer than `segments`. In a value that varies along this
    /// axis, or is stored along it, `segments` then means each position's own. At a position that no segment has, such a
    /// value is 0.
    ///
    /// An offset is raised to the greatest before it, and held between 0 and this axis's length.
    ///
    /// ```
    /// # use warpfold::{F32, I32, Program};
    /// # Program::build("centre", |k| {
    /// let (tokens, sequences) = (k.axis("tokens"), k.axis("sequences"));
    /// let members = tokens.split_at(sequences, k.input("offsets", I32, [k.axis("bounds")]));
    /// let x = k.input("x", F32, [tokens]);
    /// k.output("mean", F32, [sequences], x.mean(members));
    /// k.output("centred", F32, [tokens], x - x.mean(members));
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn split_at(self, segments: Axis, offsets: Val) -> Axis {
        Axis::of(self.owner, step(|draft| draft.split_at(draft.axis(self)?, draft.axis(segments)?, offsets)))
    }

    /// The first `length` positions of this axis, where `length` is an integer that may differ from row to row. It is held
    /// between 0 and this axis's length.
    ///
    /// ```
    /// # use warpfold::{F32, I32, Program};
    /// # Program::build("padded_mean", |k| {
    /// let (rows, padded) = (k.axis("rows"), k.axis("padded"));
    /// let live = padded.up_to(k.input("lengths", I32, [rows]));
    /// k.output("mean", F32, [rows], k.input("x", F32, [rows, padded]).mean(live));
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn up_to(self, length: impl Into<Val>) -> Axis {
        let length = length.into();
        let made = step(|draft| {
            let (whole, length) = (draft.axis(self)?, draft.count(length)?);
            if draft.graph.axes_of(length).intersects(draft.with_their_segments(draft.leaf_set(&[whole]))) {
                return Err(Mistake::OwnLength { axis: draft.axis_name(whole) });
            }
            let (zero, most) = (draft.graph.constant(Scalar::int(Type::I64, 0)), draft.numel(&[whole]));
            let length = draft.graph.apply(Op::Max, &[length, zero]);
            let end = draft.graph.apply(Op::Min, &[length, most]);
            let ragged = Ragged { whole, start: draft.hold(zero), end: draft.hold(end), segments: None };
            draft.new_ragged(format!("live {}", draft.axis_name(whole).0), ragged)
        });
        Axis::of(self.owner, made)
    }

    /// The axis that [`up_to`](Self::up_to) made this one of, if it did.
    #[track_caller]
    pub(crate) fn padded(self) -> Option<Axis> {
        let ragged =
            step(|draft| Ok(draft.reduced_axes(&[self])?.first().and_then(|&axis| draft.ragged(axis))))??;
        ragged.segments.is_none().then(|| Axis::of(self.owner, Some(ragged.whole)))
    }
}

impl Val {
    /// This value, but `fill` outside the rows of any ragged one of `axes`.
    #[track_caller]
    pub(crate) fn or_past_end(self, axes: &[Axis], fill: impl Into<Val>) -> Val {
        self.is_in_row(axes).map_or(self, |test| test.select(self, fill))
    }

    /// `None` unless it has positions outside its rows. A segment has none, since each position reads its own.
    #[track_caller]
    pub(super) fn is_in_row(self, axes: &[Axis]) -> Option<Val> {
        let (is_staged, axes) = (in_two_stages(axes).is_some(), unlisted(axes).0);
        step(|draft| {
            let (mut value, axes) = ([draft.settle(self, Domain::Any)?], draft.reduced_axes(&axes)?);
            let Some(span) = draft.settle_row(&axes, &mut value) else { return Ok(None) };
            let (zero, graph) = (draft.graph.constant(Scalar::int(Type::I64, 0)), &mut draft.graph);
            let test = match span.owner {
                Some(owner) => is_staged.then(|| graph.apply(Op::Le, &[zero, owner])),
                None => Some(graph.is_inside(span)),
            };
            Ok(test.map(|test| draft.handle(test.into())))
        })?
    }
}

/// Where a ragged axis is reduced along with some that its ends vary along: the axes within a row, and then those others.
#[track_caller]
pub(super) fn in_two_stages(axes: &[Axis]) -> Option<[Vec<Axis>; 2]> {
    let plain = unlisted(axes).0;
    let of_ends = step(|draft| {
        let span = draft.span(&draft.reduced_axes(&plain)?);
        let ends = span.map_or(AxisSet::EMPTY, |span| draft.axes_of_ends(span));
        Ok(Vec::from_iter(plain.iter().copied().filter(|axis| {
            draft.ragged(axis.id).is_none()
                && draft.with_their_segments(draft.leaf_set(&[axis.id])).intersects(ends)
        })))
    })?;
    let (outer, inner): (Vec<Axis>, _) = axes.iter().partition(|axis| of_ends.contains(axis));
    (!outer.is_empty()).then_some([inner, outer])
}

impl Draft {
    fn axes_of_ends(&self, span: Span) -> AxisSet {
        self.graph.axes_of(span.start) | self.graph.axes_of(span.end)
    }

    /// A node has one span for each of its results.
    pub fn check_one_span(&self, axes: &[AxisId], span: Option<Span>) -> Result<(), Mistake> {
        let ends = span.map_or(AxisSet::EMPTY, |span| self.axes_of_ends(span));
        match axes.iter().find(|&&axis| self.leaf_set(&[axis]).intersects(ends)) {
            Some(&rows) => {
                Err(Mistake::RaggedWithRows { axis: self.axis_name(axes[0]), rows: self.axis_name(rows) })
            }
            None => Ok(()),
        }
    }

    pub fn ragged(&self, axis: AxisId) -> Option<Ragged> {
        self.origins[axis.index()].ragged
    }

    /// That of a row along some reduced axes.
    pub fn span(&mut self, axes: &[AxisId]) -> Option<Span> {
        let Ragged { whole, start, end, segments } = self.ragged(*axes.first()?)?;
        let owner = segments.map(|(_, owner)| self.values[owner]);
        Some(Span {
            position: self.position(&[whole]),
            start: self.values[start],
            end: self.values[end],
            owner,
        })
    }

    /// Likewise, with the row's `elements` and its ends made to mean each position's own segments.
    pub fn settle_row(&mut self, axes: &[AxisId], elements: &mut [NodeId]) -> Option<Span> {
        let mut span = self.span(axes);
        let ends = span.iter_mut().flat_map(|span| [&mut span.start, &mut span.end]);
        let mut nodes: Vec<&mut NodeId> = elements.iter_mut().chain(ends).collect();
        self.take_own_segments(&mut nodes, AxisSet::EMPTY, axes.first().copied());
        // Rows that another axis's positions pick are no longer one for each segment.
        let segments = self.ragged(*axes.first()?)?.segments;
        let are_segments =
            |span: &Span| segments.is_some_and(|it| self.graph.axes_of(span.start) == AxisSet::of(it.0));
        span.map(|span| Span { owner: span.owner.filter(|_| are_segments(&span)), ..span })
    }

    fn split_at(&mut self, whole: AxisId, segments: AxisId, offsets: Val) -> Result<AxisId, Mistake> {
        let (offsets, own) = (self.count(offsets)?, self.leaf_set(&[whole]));
        let (whole_name, segments_name) = (self.axis_name(whole), self.axis_name(segments));
        let involved = own | self.leaf_set(&[segments]) | self.graph.axes_of(offsets);
        self.check_unsharded(
            involved,
            "cut at offsets or count segments along",
            "use a total by key, or `up_to`",
        )?;
        let bounds: Vec<AxisId> = self.graph.axes_of(offsets).iter().collect();
        if bounds.len() != 1 || (own | AxisSet::of(segments)).contains(bounds[0]) {
            return Err(Mistake::BadOffsets { axes: self.show_axes(bounds), segments: segments_name });
        } else if self.leaves(&[segments]).len() > 1 {
            return Err(Mistake::SplitSegments { axis: segments_name });
        } else if self.with_their_segments(AxisSet::of(segments)).intersects(own) {
            return Err(Mistake::EntangledSplit { whole: whole_name, part: segments_name });
        }
        let (position, total, number) =
            (self.position(&[whole]), self.numel(&[whole]), self.position(&[segments]));
        let one = self.graph.constant(Scalar::int(Type::I64, 1));
        let next = self.graph.apply(Op::Add, &[number, one]);
        let [start, end, owner] =
            [(NamedOp::Boundary, number), (NamedOp::Boundary, next), (NamedOp::Owner, position)].map(
                |(op, at)| {
                    let (bound, free) =
                        (Operands::from_slice(&[offsets]), Operands::from_slice(&[at, total]));
                    self.graph.add(Node::Named(Box::new(Named {
                        op,
                        over: bounds.clone(),
                        span: None,
                        bound,
                        free,
                    })))
                },
            );
        if let Some((known, .., place)) = self.segmentations().find(|it| (it.1, it.2) == (whole, segments)) {
            let parts = self.show_axes([segments, known]);
            return if self.values[place] == owner {
                Ok(known)
            } else {
                Err(Mistake::AlreadySplit { axis: whole_name, parts })
            };
        }
        self.equate(segments, length_symbol(bounds[0]) - 1)?;
        let ragged = Ragged {
            whole,
            start: self.hold(start),
            end: self.hold(end),
            segments: Some((segments, self.hold(owner))),
        };
        self.new_ragged(format!("{} / {}", whole_name.0, segments_name.0), ragged)
    }

    fn new_ragged(&mut self, name: String, ragged: Ragged) -> Result<AxisId, Mistake> {
        let axis = self.new_axis(name)?;
        self.origins[axis.index()].ragged = Some(ragged);
        self.equate(axis, length_symbol(ragged.whole)).map(|()| axis)
    }

    fn hold(&mut self, node: NodeId) -> usize {
        self.values.push(node);
        self.values.len() - 1
    }
}

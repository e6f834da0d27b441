//! Works out which part of each dim a block takes, and which elements of that a thread has.

use warpfold_ir::graph::AxisId;
use warpfold_ir::scalar::Type;
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use crate::region::{Unflatten, parts_symbol};
use crate::space::{Cover, Digit, Dims, MAX_DIMS, PerDim, Tile};

/// One of a thread's elements: for each dim, its number among the thread's positions.
pub(super) type Point = PerDim<usize>;

#[derive(Clone)]
pub(super) struct Position {
    pub at: Size,
    pub mask: Mask,
    /// Its place in its vector, or `None` at the end of a peeled row.
    pub element: Option<u32>,
}

/// A block's part of a dim. Places in it count from `head`, the start of a peeled row's interior.
#[derive(Clone)]
pub(super) struct Span {
    pub head: Size,
    pub start: Size,
    pub end: Size,
    /// Whether every tile that starts before the end also ends by it.
    pub is_exact: bool,
    pub edges: Vec<Position>,
}

/// A thread's vectors in a span. Those of a trip are `stride` apart, and the trips `step`.
pub(super) struct Run {
    pub first: Size,
    pub end: Size,
    pub stride: i64,
    pub step: Size,
}

pub(super) struct Place {
    pub thread: Size,
    /// The number of the block's cluster in the order that they run.
    pub cluster: Size,
    pub rank: Size,
    /// Along each dim.
    pub blocks: Vec<Size>,
    pub spans: Vec<Span>,
    pub positions: PerDim<Vec<Position>>,
    /// For each loop that the block keeps in step in: the number of the trip, and where its tile starts.
    pub trips: PerDim<Option<(Size, Size)>>,
}

impl Default for Place {
    fn default() -> Place {
        let (blocks, spans, positions, trips) = Default::default();
        Place { thread: 0.into(), cluster: 0.into(), rank: 0.into(), blocks, spans, positions, trips }
    }
}

impl Place {
    /// Every element of a value with these dims, in the order that it has them.
    pub fn points(&self, dims: Dims) -> Vec<Point> {
        dims.iter().fold(vec![[0; MAX_DIMS]], |inner, dim| {
            let along = |number: usize| {
                inner
                    .iter()
                    .map(move |&point| std::array::from_fn(|it| if it == dim { number } else { point[it] }))
            };
            (0..self.positions[dim].len()).flat_map(along).collect()
        })
    }

    pub fn index(&self, dims: Dims, point: &Point) -> usize {
        dims.iter()
            .fold((0, 1), |(index, inner), dim| {
                (index + point[dim] * inner, inner * self.positions[dim].len())
            })
            .0
    }

    pub fn digit(&self, Digit { stride, count }: Digit) -> Size {
        self.thread.floor_div(i64::from(stride)).modulo(i64::from(count))
    }

    /// The number that some digits of the thread's index make, the least first.
    pub fn number(&self, digits: &[Digit]) -> Size {
        digits
            .iter()
            .rfold(0.into(), |outer: Size, &digit| outer * i64::from(digit.count) + self.digit(digit))
    }
}

impl Lowering<'_> {
    /// Takes the place of the block with this number.
    pub fn enter(&mut self, block: &Size) {
        let (problem, schedule, cluster) =
            (self.problem, &self.mapping.schedule, i64::from(self.mapping.cluster));
        (self.place.rank, self.place.cluster) =
            (self.code.bind(&block.modulo(cluster)), self.code.bind(&block.floor_div(cluster)));
        self.place.blocks = self.blocks_of(&self.place.cluster.clone());
        self.place.spans = problem
            .all_dims()
            .iter()
            .map(|dim| {
                self.span(dim, &self.place.blocks[dim].clone(), 0.into(), problem.dims[dim].length.clone())
            })
            .collect();
        // A peeled row's ends depend on where the thread is along the other dims.
        let peeled: Dims = problem.peeled_dim(schedule).into_iter().collect();
        for dim in (problem.all_dims() - peeled).iter().chain(peeled.iter()) {
            if peeled.contains(dim) {
                self.place.spans[dim] = self.peeled_span(dim);
            }
            if !self.mapping.looped.contains(dim) {
                let (run, span) = (self.run(dim), self.place.spans[dim].clone());
                let known = if span.is_exact { u32::MAX } else { 0 };
                self.place.positions[dim] = [self.tile(dim, &run, &run.first, known), span.edges].concat();
            }
        }
    }

    /// The count of the grid's clusters, or of its blocks if it has none.
    pub fn clusters(&self) -> Size {
        let spread = self.mapping.schedule.dims_where(Tile::is_numbered);
        spread.iter().map(|dim| self.program.geometry.blocks[dim].clone()).product()
    }

    /// The place along each dim of this block's counterpart in a cluster.
    pub fn blocks_of(&mut self, cluster: &Size) -> Vec<Size> {
        let (schedule, counts) = (&self.mapping.schedule, &self.program.geometry.blocks);
        let mut blocks: Vec<Size> = schedule
            .tiles()
            .iter()
            .map(|tile| if tile.cluster > 1 { self.place.rank.clone() } else { 0.into() })
            .collect();
        let mut rest = cluster.clone();
        if schedule.is_backwards {
            let reversed = self.code.size(&(self.clusters() - 1 - rest), Type::I64);
            rest = self.code.counter(reversed, &self.clusters());
        }
        let moving: Vec<usize> = schedule
            .block_order()
            .filter(|&dim| schedule.tiles[dim].is_numbered() && self.code.bound(&counts[dim]) > 1)
            .collect();
        for (turn, &dim) in moving.iter().enumerate() {
            let (count, is_last) =
                (self.code.facts.simplify(&counts[dim].maximum(1)), turn + 1 == moving.len());
            let index = if is_last { rest.clone() } else { rest.modulo(&count) };
            let index = self.code.size(
                &if self.problem.dims[dim].is_reversed() { &count - 1 - index } else { index },
                Type::I64,
            );
            blocks[dim] = self.code.counter(index, &count);
            rest = if is_last { rest } else { self.code.bind(&rest.floor_div(&count)) };
        }
        blocks
    }

    /// That of the block at `block` along a dim, within the `interior` that starts at `head`.
    pub fn span(&mut self, dim: usize, block: &Size, head: Size, interior: Size) -> Span {
        let (tile, it) = (&self.mapping.schedule.tiles[dim], &self.problem.dims[dim]);
        let covered = tile.round() * self.mapping.repeats[dim];
        let (start, end, is_exact) = if tile.is_shared()
            || (it.is_ordered && matches!(tile.cover, Cover::Resident(_)))
        {
            let share = self.code.bind(&self.program.geometry.shares[dim]);
            let mut start = block * &share;
            if self.code.type_of(&start) == Type::I64 {
                // The factors' bounds multiply to more than any row has, which would cost 64-bit indices.
                start = start.minimum(&interior);
            }
            let start = self.code.bind(&start);
            let count = self.code.bind(&(interior - &start).minimum(&share).maximum(0));
            let is_exact = self.code.facts.prove_divisible(&count, &i64::from(covered).into()).is_proved();
            (start.clone(), start + count, is_exact)
        } else {
            let is_exact =
                it.is_multiple_of(covered) && interior == it.length && (it.least > 0 || !it.is_split);
            (block * i64::from(tile.step()), interior, is_exact && tile.overlap == 0)
        };
        Span {
            head,
            start,
            end,
            is_exact: is_exact && tile.cover != Cover::Whole && !it.is_ordered,
            edges: Vec::new(),
        }
    }

    /// Numbers the elements before and after the interior together, and deals them to the first block's lanes.
    fn peeled_span(&mut self, dim: usize) -> Span {
        let (tile, length, margin) = (
            self.mapping.schedule.tiles[dim],
            &self.problem.dims[dim].length,
            i64::from(self.mapping.margin),
        );
        let (vector, anchor) =
            (i64::from(tile.vector), &self.problem.peel.as_ref().expect("it is legal").anchor);
        let anchor = self.size_at(anchor, &[0; MAX_DIMS], Unflatten::Quotients);
        let head = self.code.bind(&((-anchor).modulo(vector) + margin));
        let interior = self.code.bind(&((length - &head - margin).maximum(0).floor_div(vector) * vector));
        let block = self.place.blocks[dim].clone();
        let is_first = self.code.less(&block, &1.into());
        let edge = |round: u32| {
            let number = self.place.digit(self.mapping.digit(dim)) + i64::from(round * tile.lanes);
            let at = self.code.skipping(&number, &head, &interior);
            let is_inside = self.code.less(&at, length);
            Position { at, mask: self.code.both(is_inside, is_first), element: None }
        };
        let edges = (0..self.mapping.edges).map(edge).collect();
        Span { edges, is_exact: false, ..self.span(dim, &block, head, interior) }
    }

    pub fn run(&mut self, dim: usize) -> Run {
        let (tile, span, geometry) =
            (&self.mapping.schedule.tiles[dim], self.place.spans[dim].clone(), &self.program.geometry);
        let (lane, vector, repeats) = (
            self.place.digit(self.mapping.digit(dim)),
            i64::from(tile.vector),
            i64::from(self.mapping.repeats[dim]),
        );
        if !self.problem.dims[dim].is_ordered {
            let step = match tile.cover {
                Cover::Resident(_) => geometry.blocks[dim].maximum(1) * i64::from(tile.extent()),
                _ => (i64::from(tile.round()) * repeats).into(),
            };
            let stride = if self.mapping.blocked.contains(dim) { vector } else { tile.round().into() };
            return Run {
                first: span.start + lane * i64::from(self.mapping.pitch(dim)),
                end: span.end,
                stride,
                step,
            };
        }
        // Each lane takes a run of its own, so that lane order is element order.
        let own = if tile.is_looped() {
            self.code.bind(&(geometry.shares[dim].ceil_div(i64::from(tile.round())) * vector))
        } else {
            (vector * repeats).into()
        };
        let first = span.start + lane * &own;
        let end =
            if tile.is_looped() { self.code.bind(&(&first + own).minimum(&span.end)) } else { span.end };
        Run { first, end, stride: vector, step: (vector * repeats).into() }
    }

    /// The thread's positions in the trip whose first vector is at `first`. The first `known` vectors are in the run.
    pub fn tile(&mut self, dim: usize, run: &Run, first: &Size, known: u32) -> Vec<Position> {
        let (head, remaining) = (self.place.spans[dim].head.clone(), &run.end - first);
        let mut positions = Vec::new();
        for round in 0..self.mapping.repeats[dim] {
            let ahead = run.stride * i64::from(round);
            // Against what remains, each test has a constant on one side.
            let mask = if round < known { None } else { self.code.less(&ahead.into(), &remaining) };
            let start = self.code.facts.simplify(&(&head + first + ahead));
            let elements = 0..self.mapping.schedule.tiles[dim].vector;
            positions.extend(elements.map(|element| Position {
                at: &start + i64::from(element),
                mask,
                element: Some(element),
            }));
        }
        positions
    }

    pub fn mask_of(&mut self, dims: Dims, point: &Point) -> Mask {
        dims.iter().fold(None, |mask, dim| self.code.both(mask, self.place.positions[dim][point[dim]].mask))
    }

    /// Whether the thread's index is zero in all but these digits, which makes it the first of those that they cannot
    /// tell apart.
    pub fn is_first_with(&mut self, digits: impl IntoIterator<Item = Digit>) -> Mask {
        let mut digits: Vec<Digit> = digits.into_iter().filter(|digit| digit.count > 1).collect();
        digits.sort_by_key(|digit| digit.stride);
        let (mut mask, mut covered) = (None, 1);
        for Digit { stride, count } in
            digits.into_iter().chain([Digit { stride: self.mapping.threads, count: 1 }])
        {
            let between = self.place.digit(Digit { stride: covered, count: stride / covered });
            let is_zero = self.code.less(&between, &1.into());
            (mask, covered) = (self.code.both(mask, is_zero), stride * count);
        }
        mask
    }

    /// A size in the axes' indices, at a point.
    pub fn size_at(&self, size: &Size, point: &Point, form: Unflatten) -> Size {
        self.substitute(size, &|dim, place, axes| {
            self.problem.analysis.indexing.unflatten(
                axes,
                place,
                &self.place.positions[dim][point[dim]].at,
                form,
            )
        })
    }

    /// `index` gives the index of an axis, from its dim, its place there and all that dim's axes.
    pub fn substitute(&self, size: &Size, index: &dyn Fn(usize, usize, &[AxisId]) -> Size) -> Size {
        let (problem, schedule, geometry) = (self.problem, &self.mapping.schedule, &self.program.geometry);
        size.substitute(&|symbol| {
            if symbol == parts_symbol(problem.graph()) {
                return Some(geometry.parts(problem, schedule));
            }
            let axis = problem.analysis.indexing.axis_of(symbol)?;
            if problem.analysis.region.split.is_some_and(|split| split.parts == axis) {
                let parted = problem.parted_dims(schedule).iter();
                return Some(parted.fold(0.into(), |outer: Size, dim| {
                    outer * &geometry.blocks[dim] + &self.place.blocks[dim]
                }));
            }
            let mut dims = problem.dims.iter().enumerate();
            // An axis of one element is in no dim.
            Some(
                dims.find_map(|(dim, it)| {
                    Some(index(dim, it.axes.iter().position(|&own| own == axis)?, &it.axes))
                })
                .unwrap_or(0.into()),
            )
        })
    }
}

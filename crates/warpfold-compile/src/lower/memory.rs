//! Loads and stores a thread's elements, in the widest pieces that are proved legal.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Graph, Role, TensorId};
use warpfold_ir::kernel::{Address, Expr, Value, Values};
use warpfold_ir::plan::Argument;
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use super::place::Point;
use super::window::View;
use crate::algebra::Algebra;
use crate::region::{CheckedIndex, Unflatten};
use crate::tile::{self, Trip};

/// Elements often share an address in an operand that is broadcast along them.
pub(super) type Loaded = FxHashMap<(Value, i32, u32, Mask), Values>;

impl Lowering<'_> {
    pub fn load(
        &mut self,
        value: tile::Value,
        access: usize,
        indices: &[tile::Value],
        window: Option<usize>,
    ) {
        let (dims, operand) = (self.problem.accesses[access].dims, self.problem.operand(access));
        let (view, mut loaded) = (window.map(|window| self.view(window, Trip::Ahead(0))), Loaded::default());
        // Spare lanes repeat the others' work, and must not read what those then overwrite.
        let spare = self
            .problem
            .dims
            .iter()
            .position(|dim| dim.axes.is_empty())
            .map_or(0.into(), |dim| self.place.digit(self.mapping.digit(dim)));
        let is_needed = self.code.less(&spare, &1.into());
        let mut elements = vec![None; self.place.points(dims).len()];
        let pieces = self.pieces(access);
        let paged = self.problem.accesses[access]
            .is_paged
            .then(|| self.load_paged(access, &pieces, indices, is_needed));
        for (number, piece) in pieces.into_iter().enumerate() {
            let is_wanted = indices.get(operand.checked.len()).and_then(|&guard| {
                let each: Vec<Value> = piece.iter().map(|point| self.element(guard, point)).collect();
                each.into_iter().reduce(|any, one| self.code.apply(Op::Or, &[any, one]))
            });
            let words = if let Some(paged) = &paged {
                paged[number].clone()
            } else if self.mapping.widths[access].is_shifted && piece.len() > 1 {
                self.load_shifted(access, &piece[0], is_wanted, &mut loaded)
            } else {
                let (from, mask) = self.address(access, &piece[0], indices, view.as_ref(), &0.into());
                let mask = [is_needed, is_wanted].into_iter().fold(mask, |all, one| self.code.both(all, one));
                self.load_once(from, piece.len() as u32 * operand.dtype.bytes(), mask, &mut loaded)
            };
            for (element, point) in (0..).zip(&piece) {
                elements[self.place.index(dims, point)] =
                    Some(self.code.decode(operand.dtype, &words, element));
            }
        }
        self.values[value] =
            elements.into_iter().map(|element| element.expect("the pieces cover it")).collect();
    }

    pub fn store(
        &mut self,
        value: tile::Value,
        access: usize,
        indices: &[tile::Value],
        window: Option<usize>,
    ) {
        let (dims, dtype) = (self.problem.accesses[access].dims, self.problem.operand(access).dtype);
        let view = window.map(|window| self.view(window, Trip::Ahead(0)));
        let (is_first_thread, is_first_block) =
            (self.is_first_with(dims.iter().map(|dim| self.mapping.digit(dim))), self.is_first_block(access));
        let owns = self.code.both(is_first_thread, is_first_block);
        if self.problem.accesses[access].is_paged {
            return self.store_paged(value, access, &self.pieces(access), owns);
        }
        let overlapped =
            self.mapping.schedule.overlapped_dim().filter(|&dim| window.is_none() && dims.contains(dim));
        // What only a few points store is worked out in a branch, which most warps pass by.
        let mut groups: Vec<(Mask, Vec<Vec<Point>>)> = Vec::new();
        for piece in self.pieces(access) {
            let test = indices.iter().find_map(|&index| self.picked(self.element(index, &piece[0])).0);
            match groups.iter_mut().find(|group| group.0 == test) {
                Some(group) => group.1.push(piece),
                None => groups.push((test, vec![piece])),
            }
        }
        for (test, pieces) in groups {
            self.only_where(test, |this| {
                for piece in pieces {
                    let elements: Vec<Value> = piece.iter().map(|point| this.element(value, point)).collect();
                    let words = this.code.encode(dtype, &elements);
                    let (to, mask) = this.address(access, &piece[0], indices, view.as_ref(), &0.into());
                    let is_own = overlapped.and_then(|dim| {
                        let end =
                            &this.place.spans[dim].start + i64::from(this.mapping.schedule.tiles[dim].step());
                        this.code.less(&this.place.positions[dim][piece[0][dim]].at, &end)
                    });
                    let mask = [owns, is_own].into_iter().fold(mask, |all, one| this.code.both(all, one));
                    this.code.store(to, piece.len() as u32 * dtype.bytes(), &words, mask);
                }
            });
        }
    }

    /// Of an index that is negative unless some test holds, that test and the index that it picks.
    pub fn picked(&self, index: Value) -> (Mask, Value) {
        match self.code.definition(index) {
            Some(Expr::Apply(Op::Select, parts))
                if self.code.as_constant(parts[2]).is_some_and(|it| it.as_int() < 0) =>
            {
                (Some(parts[0]), parts[1])
            }
            _ => (None, index),
        }
    }

    /// Whether the block is the first of those that have the same elements of a store.
    pub fn is_first_block(&mut self, access: usize) -> Mask {
        let (problem, mut others) =
            (self.problem, self.problem.all_dims() - self.problem.accesses[access].dims);
        if problem.is_partial(access) {
            others = others - problem.parted_dims(&self.mapping.schedule);
        }
        others.iter().fold(None, |mask, dim| {
            let is_first = self.code.less(&self.place.blocks[dim], &1.into());
            self.code.both(mask, is_first)
        })
    }

    pub fn pointer(&mut self, tensor: TensorId) -> Value {
        let graph = self.problem.graph();
        let argument = if graph.tensors[tensor].role == Role::Scratch {
            Argument::Scratch(graph.scratch_number(tensor))
        } else {
            Argument::Tensor(tensor)
        };
        self.code.parameter(argument, Type::U64)
    }

    /// An operand's offset, where `at` gives the position along each dim.
    pub fn offset(&self, access: usize, at: &dyn Fn(usize) -> Size) -> Size {
        let (indexing, strides) = (&self.problem.analysis.indexing, &self.problem.accesses[access].strides);
        self.substitute(&self.problem.operand(access).offset, &|dim, place, axes| match strides[dim] {
            // With one stride for the whole dim, the innermost axis can stand for it.
            Some(_) if place + 1 < axes.len() => 0.into(),
            Some(_) => at(dim),
            None => indexing.unflatten(axes, place, &at(dim), Unflatten::Quotients),
        })
    }

    /// The thread's elements of an operand, in the groups that move together.
    fn pieces(&self, access: usize) -> Vec<Vec<Point>> {
        let (it, width) = (&self.problem.accesses[access], self.mapping.widths[access]);
        let (run, vector) = (&it.run[..width.steps], |dim: usize| self.mapping.schedule.tiles[dim].vector);
        // How far a point lies into the elements that the thread has side by side.
        let depth = |point: &Point| {
            run.iter().try_rfold(0, |outer, step| {
                Some(outer * vector(step.dim) + self.place.positions[step.dim][point[step.dim]].element?)
            })
        };
        let next = |&point: &Point| {
            let mut next = point;
            let carries = |dim: usize| self.place.positions[dim][point[dim]].element == Some(vector(dim) - 1);
            let moving = run.iter().position(|step| !carries(step.dim))?;
            run[..moving].iter().for_each(|step| next[step.dim] -= vector(step.dim) as usize - 1);
            next[run[moving].dim] += 1;
            Some(next)
        };
        let piece = |point: Point| match depth(&point) {
            Some(depth) => depth
                .is_multiple_of(width.elements)
                .then(|| std::iter::successors(Some(point), next).take(width.elements as usize).collect()),
            None => Some(vec![point]),
        };
        self.place.points(it.dims).into_iter().filter_map(piece).collect()
    }

    /// The address `back` elements before an operand's at a point, and whether it may be touched.
    fn address(
        &mut self,
        access: usize,
        point: &Point,
        indices: &[tile::Value],
        view: Option<&View>,
        back: &Size,
    ) -> (Address, Mask) {
        let (dims, operand) = (self.problem.accesses[access].dims, self.problem.operand(access));
        let mut mask = self.mask_of(dims, point);
        let position = |dim: usize| &self.place.positions[dim][point[dim]];
        if let Some(view) = view.filter(|_| dims.iter().all(|dim| position(dim).element.is_some())) {
            let element = view.element(&|dim| position(dim).at.clone());
            return (self.code.shared(&(&view.at + element * i64::from(operand.dtype.bytes()))), mask);
        }
        let offset = self.offset(access, &|dim| position(dim).at.clone()) - back;
        let mut pointer = self.pointer(operand.tensor);
        for (checked, &index) in operand.checked.iter().zip(indices) {
            let (index, is_valid) = self.checked_index(checked, index, point);
            mask = self.code.both(mask, Some(is_valid));
            let stride = self.code.size(&checked.stride, Type::I64);
            let elements = self.code.apply(Op::Mul, &[index, stride]);
            pointer = self.code.advance(pointer, elements, operand.dtype.bytes().into());
        }
        let at = self.code.global(pointer, &offset, operand.dtype.bytes());
        (Address { is_streamed: self.relay.streamed.contains(&access), ..at }, mask)
    }

    /// An index that is data, and whether it lies in its dim.
    pub fn checked_index(
        &mut self,
        checked: &CheckedIndex,
        index: tile::Value,
        point: &Point,
    ) -> (Value, Value) {
        let ((is_picked, index), length) =
            (self.picked(self.element(index, point)), self.code.size(&checked.length, Type::I64));
        // As an unsigned number, a negative index is past any length.
        let unsigned = [index, length].map(|value| self.code.apply(Op::Bitcast(Type::U64), &[value]));
        let in_range = self.code.apply(Op::Lt, &unsigned);
        (index, self.code.both(is_picked, Some(in_range)).expect("it has a test"))
    }

    /// Loads the two aligned pieces that a misaligned one straddles. The peel's margin keeps both inside the row.
    fn load_shifted(&mut self, access: usize, point: &Point, is_wanted: Mask, loaded: &mut Loaded) -> Values {
        let operand = self.problem.operand(access);
        let offset = self.offset(access, &|dim| self.place.positions[dim][point[dim]].at.clone());
        let past =
            self.code.facts.simplify(&(offset + &operand.phase).modulo(i64::from(operand.widest_access())));
        let (first, mask) = self.address(access, point, &[], None, &past);
        let mask = self.code.both(mask, is_wanted);
        let second = Address { offset: first.offset + Graph::PHASE_BYTES as i32, ..first };
        let both =
            [first, second].map(|from| self.load_once(from, Graph::PHASE_BYTES, mask, loaded)).concat();
        let shift = self.code.size(&(past * i64::from(operand.dtype.bytes())), Type::I32);
        self.code.shift_down(&both, shift, operand.dtype.bytes())
    }

    pub fn load_once(&mut self, from: Address, bytes: u32, mask: Mask, loaded: &mut Loaded) -> Values {
        loaded
            .entry((from.base, from.offset, bytes, mask))
            .or_insert_with(|| self.code.load(from, bytes, mask))
            .clone()
    }
}

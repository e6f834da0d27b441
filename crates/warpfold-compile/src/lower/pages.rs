//! Loads and stores the elements of a list of tensors, through its table of pages.
//!
//! A piece moves as one vector where its page has all of it, at an aligned address. The few others move an element at a time, in
//! a branch that most warps pass by.

use warpfold_ir::graph::{PAGE, Page};
use warpfold_ir::kernel::{Address, Control, Space, Value, Values};
use warpfold_ir::scalar::{DType, Op, Type};

use super::Lowering;
use super::builder::Mask;
use super::memory::Loaded;
use super::place::Point;
use crate::algebra::Algebra;
use crate::tile;

/// Some neighbouring elements of one page.
struct Piece {
    at: Address,
    elements: u32,
    /// How many elements the page has from the first on. It is not positive where the piece is masked.
    left: Value,
    is_whole: Value,
}

impl Lowering<'_> {
    /// The words of each piece.
    pub fn load_paged(
        &mut self,
        access: usize,
        pieces: &[Vec<Point>],
        indices: &[tile::Value],
        mask: Mask,
    ) -> Vec<Values> {
        let bytes = self.problem.accesses[access].element_bytes;
        let pieces = self.find_pieces(access, pieces, indices, mask);
        let load = |piece: &Piece| self.code.load(piece.at, piece.elements * bytes, Some(piece.is_whole));
        let mut all: Vec<Values> = pieces.iter().map(load).collect();
        let Some(is_broken) = self.any_is_broken(&pieces) else { return all };

        self.code.open();
        let initial = all.concat();
        let current = self.code.fresh_like(&initial);
        let (mut next, mut first_word) = (current.clone(), 0);
        for (piece, words) in pieces.iter().zip(&all) {
            for element in 0..piece.elements {
                let (from, mask) = self.lone_element(piece, element, bytes);
                for (word, bits) in
                    (first_word + (element * bytes / 4) as usize..).zip(self.code.load(from, bytes, mask))
                {
                    let bits = self.code.with_int(Op::Shl, bits, element * bytes % 4 * 8);
                    next[word] = self.code.apply(Op::Or, &[next[word], bits]);
                }
            }
            first_word += words.len();
        }
        let results = self.code.close_carrying(Control::If(is_broken), [&initial, &current, &next]);
        all.iter_mut().flatten().zip(results).for_each(|(word, result)| *word = result);
        all
    }

    pub fn store_paged(&mut self, value: tile::Value, access: usize, points: &[Vec<Point>], mask: Mask) {
        let (dtype, pieces) =
            (self.problem.operand(access).dtype, self.find_pieces(access, points, &[], mask));
        let mut all = Vec::new();
        for (piece, points) in pieces.iter().zip(points) {
            let elements: Vec<Value> = points.iter().map(|point| self.element(value, point)).collect();
            let words = self.code.encode(dtype, &elements);
            self.code.store(piece.at, piece.elements * dtype.bytes(), &words, Some(piece.is_whole));
            all.push(words);
        }
        let Some(is_broken) = self.any_is_broken(&pieces) else { return };
        self.only_where(Some(is_broken), |this| {
            for (piece, words) in pieces.iter().zip(&all) {
                for element in 0..piece.elements {
                    let (start, (to, mask)) =
                        (element * dtype.bytes(), this.lone_element(piece, element, dtype.bytes()));
                    let own = &words[start as usize / 4..][..dtype.bytes().div_ceil(4) as usize];
                    let own: Values =
                        own.iter().map(|&word| this.code.with_int(Op::Shr, word, start % 4 * 8)).collect();
                    this.code.store(to, dtype.bytes(), &own, mask);
                }
            }
        });
    }

    fn find_pieces(
        &mut self,
        access: usize,
        pieces: &[Vec<Point>],
        indices: &[tile::Value],
        mask: Mask,
    ) -> Vec<Piece> {
        let (operand, mut entries) = (self.problem.operand(access), Loaded::default());
        let table = self.pointer(operand.tensor);
        let find = |points: &Vec<Point>| {
            let own = self.mask_of(self.problem.accesses[access].dims, &points[0]);
            let mut mask = self.code.both(mask, own);
            let mut offset = self.offset(access, &|dim| self.place.positions[dim][points[0][dim]].at.clone());
            for (checked, &index) in operand.checked.iter().zip(indices) {
                let (index, is_valid) = self.checked_index(checked, index, &points[0]);
                mask = self.code.both(mask, Some(is_valid));
                let zero = self.code.int(Type::I64, 0);
                let index = self.code.masked(Some(is_valid), index, zero);
                offset = offset + self.code.counter(index, &checked.length) * &checked.stride;
            }
            let entry = self.code.global(table, &offset.floor_div(PAGE), Page::BYTES);
            let entry = self.load_once(entry, Page::BYTES, mask, &mut entries);
            let (page, first) =
                (self.code.decode(DType::U64, &entry, 0), self.code.size(&offset.modulo(PAGE), Type::I32));
            let [left, in_vectors] = [2, 3].map(|word| {
                let count = self.code.decode(DType::I32, &entry, word);
                self.code.apply(Op::Sub, &[count, first])
            });
            let elements = points.len() as u32;
            let count = self.code.int(Type::I32, elements);
            let is_whole = self.code.apply(Op::Le, &[count, if elements == 1 { left } else { in_vectors }]);
            let base = self.code.advance(page, first, operand.dtype.bytes().into());
            Piece {
                at: Address { space: Space::Global, base, offset: 0, is_streamed: false },
                elements,
                left,
                is_whole,
            }
        };
        pieces.iter().map(find).collect()
    }

    /// `None` where no piece can be broken, since each is one element.
    fn any_is_broken(&mut self, pieces: &[Piece]) -> Option<Value> {
        let tests: Vec<Mask> = pieces
            .iter()
            .filter(|piece| piece.elements > 1)
            .map(|piece| self.lone_element(piece, 0, 0).1)
            .collect();
        tests.into_iter().flatten().reduce(|any, one| self.code.apply(Op::Or, &[any, one]))
    }

    /// An element's address, and whether it must move alone.
    fn lone_element(&mut self, piece: &Piece, element: u32, bytes: u32) -> (Address, Mask) {
        let place = self.code.int(Type::I32, element);
        let tests =
            [self.code.apply(Op::Lt, &[place, piece.left]), self.code.apply(Op::Not, &[piece.is_whole])];
        (Address { offset: (element * bytes) as i32, ..piece.at }, Some(self.code.apply(Op::And, &tests)))
    }
}

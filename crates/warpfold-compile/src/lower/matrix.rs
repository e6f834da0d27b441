//! Sums a thread's products on the tensor cores, as `space/matrix.rs` lays them out.

use warpfold_ir::kernel::{Expr, Inst, Mma, QUAD, Value, WARP};
use warpfold_ir::scalar::{Op, Type};

use super::Lowering;
use super::place::Point;
use super::terms::tree;
use crate::algebra::Algebra;
use crate::space::{CHAINED_STEPS, Contraction};
use crate::tile;

fn joined(a: &Point, b: &Point) -> Point {
    std::array::from_fn(|dim| a[dim] + b[dim])
}

impl Lowering<'_> {
    pub fn contract(&mut self, it: &Contraction, job: &tile::Job) {
        let (bits, kept) = (it.picking_bits(self.mapping), self.problem.fold(it.reduction).kept);
        let mut states = vec![Vec::new(); self.place.points(kept).len()];
        for batch in self.place.points(it.batch) {
            for columns in self.place.points(it.columns).chunks(1 << bits.len()) {
                let each =
                    columns.iter().map(|column| self.words_along(it, job.inputs[1], &joined(&batch, column)));
                let own = self.picked_column(each.collect(), &bits);
                for rows in self.place.points(it.rows).chunks(2) {
                    let pair = [&rows[0], &rows[rows.len() - 1]]
                        .map(|row| self.words_along(it, job.inputs[0], &joined(&batch, row)));
                    let sums = self.multiply(it, &pair, &own);
                    for (row, sums) in rows.iter().zip(sums.chunks(2)) {
                        for (number, column) in columns.iter().enumerate() {
                            let result = self.place.index(kept, &joined(&joined(&batch, row), column));
                            states[result] = vec![self.own_part(sums, number, &bits)];
                        }
                    }
                }
            }
        }
        self.define_states(std::slice::from_ref(job), states);
    }

    /// The loaded words that hold a factor's elements along the summed dim.
    fn words_along(&self, it: &Contraction, factor: tile::Value, point: &Point) -> Vec<Value> {
        let word = |position: usize| {
            let mut point = *point;
            point[it.dim] = position;
            match self.code.definition(self.element(factor, &point)) {
                Some(&Expr::Unpack(_, word, 0)) => word,
                _ => unreachable!("a factor is loaded in whole words"),
            }
        };
        (0..self.place.positions[it.dim].len()).step_by(2).map(word).collect()
    }

    fn has_bit(&mut self, bit: u32) -> Value {
        let thread = self.code.define(Expr::Thread);
        let masked = self.code.with_int(Op::And, thread, bit);
        self.code.with_int(Op::Ne, masked, 0)
    }

    fn picked_column(&mut self, mut columns: Vec<Vec<Value>>, bits: &[u32]) -> Vec<Value> {
        for &bit in bits {
            let is_set = self.has_bit(bit);
            let pick = |pair: &[Vec<Value>]| {
                let sides = pair[0].iter().zip(&pair[pair.len() - 1]);
                sides.map(|(&low, &high)| self.code.apply(Op::Select, &[is_set, high, low])).collect()
            };
            columns = columns.chunks(2).map(pick).collect();
        }
        columns.remove(0)
    }

    fn multiply(
        &mut self,
        it: &Contraction,
        [upper, lower]: &[Vec<Value>; 2],
        column: &[Value],
    ) -> [Value; 4] {
        let zero = self.code.constant(Op::Add.identity(Type::F32));
        let firsts: Vec<usize> = (0..column.len()).step_by(2).collect();
        let chain = |firsts: &[usize]| {
            firsts.iter().fold([zero; 4], |before, &first| {
                let sums = [(); 4].map(|()| self.code.fresh(Type::F32));
                let rows = [upper[first], lower[first], upper[first + 1], lower[first + 1]];
                let column = [column[first], column[first + 1]];
                self.code.push(Inst::Mma(Mma { sums, dtype: it.dtype, rows, column, before }));
                sums
            })
        };
        let chains = firsts.chunks(CHAINED_STEPS as usize).map(chain).collect();
        tree(chains, |a, b| std::array::from_fn(|at| self.code.apply(Op::Add, &[a[at], b[at]])))
    }

    /// A row's sum with one of the columns in the lane that has it, and nothing in the rest of its quad.
    fn own_part(&mut self, sums: &[Value], number: usize, bits: &[u32]) -> Value {
        let picking: u32 =
            bits.iter().enumerate().map(|(place, bit)| bit * (number as u32 >> place & 1)).sum();
        let sum = if bits.contains(&QUAD) {
            sums[number % 2]
        } else {
            let is_odd = self.has_bit(QUAD);
            self.code.apply(Op::Select, &[is_odd, sums[1], sums[0]])
        };
        // The lane that gave the column has this one's elements of the second factor.
        let thread = self.code.define(Expr::Thread);
        let alike = self.code.with_int(Op::And, thread, WARP - 1 - bits.iter().sum::<u32>());
        let giver = self.code.with_int(Op::Or, alike, picking & !QUAD);
        let (holder, seat) = (
            self.code.with_int(Op::Shr, giver, (2 * QUAD).ilog2()),
            self.code.with_int(Op::And, thread, QUAD - 1),
        );
        let (holds, zero) =
            (self.code.apply(Op::Eq, &[holder, seat]), self.code.constant(Op::Add.identity(Type::F32)));
        self.code.apply(Op::Select, &[holds, sum, zero])
    }
}

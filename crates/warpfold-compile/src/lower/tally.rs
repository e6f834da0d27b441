//! Clears, updates and reads a tally's table, which `space/tally.rs` describes. It lies by row, bin and copy.

use warpfold_ir::graph::Graph;
use warpfold_ir::kernel::{Action, Address, Atomic, Inst, Value, WARP};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Size;

use super::Lowering;
use super::place::Point;
use super::repeat::Range;
use super::terms::tree;
use crate::algebra::Algebra;
use crate::space::{Table, Team};
use crate::tile::{self, Job};

/// The elements that share a branch.
const RUN: usize = 4;

impl Lowering<'_> {
    pub fn clear(&mut self, table: Table) {
        let (nothing, vector) = (self.identity(table.reduction)[0], i64::from(Graph::PHASE_BYTES));
        let dtype = self.code.types[nothing].dtype();
        let words = self.code.encode(dtype, &vec![nothing; (Graph::PHASE_BYTES / dtype.bytes()) as usize]);
        let range = Range {
            start: &self.place.thread * vector,
            end: table.bytes.into(),
            step: (vector * i64::from(self.mapping.threads)).into(),
        };
        self.repeat(&range, Vec::new(), |this, byte, nothing| {
            let to = this.code.shared(&(byte + table.at));
            this.code.store(to, Graph::PHASE_BYTES, &words, None);
            nothing
        });
    }

    pub fn tally(&mut self, table: Table, key: tile::Value, value: tile::Value) {
        let (fold, op) = (self.problem.fold(table.reduction), self.op_of(table));
        let dims = fold.folded | fold.kept;
        let (owns, copy) =
            (self.is_first_with(dims.iter().map(|dim| self.mapping.digit(dim))), self.place.thread.clone());
        let first = self.code.size(&self.place.spans[table.dim].start.clone(), Type::U32);
        let spare = self.place.thread.modulo(i64::from(WARP)).floor_div(i64::from(table.copies))
            + i64::from(table.bins);
        let (spare, is_sparse) =
            (self.code.size(&spare, Type::U32), !self.problem.is_crowded(table.reduction));
        for run in self.place.points(dims).chunks(RUN) {
            let bin_of = |point: &Point| {
                // As an unsigned number, a bin before the first is past the last.
                let (key, is_inside) = (self.element(key, point), self.mask_of(dims, point));
                let (bin, counts) =
                    (self.code.apply(Op::Sub, &[key, first]), self.code.both(owns, is_inside));
                self.code.masked(counts, bin, spare)
            };
            let bins: Vec<Value> = run.iter().map(bin_of).collect();
            // Where few elements count, most warps pass by the maths of their values too.
            let any = is_sparse.then(|| {
                let least = tree(bins.clone(), |a, b| self.code.apply(Op::Min, &[a, b]));
                self.code.with_int(Op::Lt, least, table.bins)
            });
            self.only_where(any, |this| {
                for (point, bin) in run.iter().zip(bins) {
                    let (bin, value) = (this.code.apply(Op::Min, &[bin, spare]), this.element(value, point));
                    let bin = this.code.apply(Op::Bitcast(Type::I32), &[bin]);
                    let bin = this.code.counter(bin, &i64::from(table.bins + WARP).into());
                    let (at, result) =
                        (this.entry(table, point, &bin, &copy), this.code.fresh_like(&[value])[0]);
                    let action = Action::Update(op, value);
                    this.code.push(Inst::Atomic(Atomic {
                        result,
                        action,
                        at,
                        acquires: false,
                        releases: false,
                        mask: None,
                    }));
                }
            });
        }
    }

    pub fn count_bins(&mut self, table: Table, job: &Job) {
        let (op, dtype) = (self.op_of(table), self.program.shapes[job.outputs[0]].ty.dtype());
        let mut totals = Vec::new();
        for point in self.place.points(self.problem.fold(table.reduction).results()) {
            let bin =
                &self.place.positions[table.dim][point[table.dim]].at - &self.place.spans[table.dim].start;
            let bytes = Graph::PHASE_BYTES.min(table.copies * dtype.bytes());
            let each = bytes / dtype.bytes();
            // Each lane starts with other copies, and so in other banks.
            let mut copies: Vec<Value> = Vec::new();
            for turn in 0..i64::from(table.copies / each) {
                let from = self.entry(table, &point, &bin, &((&self.place.thread + turn) * i64::from(each)));
                let words = self.code.load(from, bytes, None);
                copies.extend((0..each).map(|copy| self.code.decode(dtype, &words, copy)));
            }
            totals.push(vec![tree(copies, |a, b| self.code.apply(op, &[a, b]))]);
        }
        self.define_states(std::slice::from_ref(job), totals);
    }

    fn op_of(&self, table: Table) -> Op {
        self.problem.analysis.reductions[&table.reduction].op.expect("a tally is of one op")
    }

    fn entry(&mut self, table: Table, point: &Point, bin: &Size, copy: &Size) -> Address {
        let (graph, fold) = (self.problem.graph(), self.problem.fold(table.reduction));
        let (rows, copies) = (Team::of(self.mapping, fold.plain()), i64::from(table.copies));
        let row = self.place.number(&rows.kept) * i64::from(rows.results)
            + self.place.index(fold.kept, point) as i64;
        let bytes = i64::from(graph.type_of(graph.reduction(table.reduction).elements[0]).dtype().bytes());
        let own = self.code.bind(
            &((row * (i64::from(table.bins) * copies + i64::from(WARP)) + copy.modulo(copies)) * bytes),
        );
        self.code.shared(&(own + bin * (copies * bytes) + table.at))
    }
}

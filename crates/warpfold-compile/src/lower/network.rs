//! Sorts a tile's rows by the network of `space/network.rs`.

use warpfold_ir::kernel::{Expr, Inst, Source, Value};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Size;

use super::Lowering;
use super::monoid::State;
use super::place::Point;
use crate::algebra::Algebra;
use crate::space::{Fold, Network, Stage};
use crate::tile::{Job, Room};

impl Lowering<'_> {
    pub fn sort(&mut self, fold: Fold, job: &Job, room: Room) {
        let (along, padding) = (self.place.points(fold.folded), self.identity(job.reduction));
        let in_row = |row: Point| {
            along.iter().map(move |it| -> Point { std::array::from_fn(|dim| row[dim] + it[dim]) })
        };
        let points: Vec<Point> = self.place.points(fold.kept).into_iter().flat_map(in_row).collect();
        let key = |point: &Point| {
            let mask = self.mask_of(fold.folded, point);
            let own: State = job.inputs.iter().map(|&it| self.element(it, point)).collect();
            own.into_iter()
                .zip(&padding)
                .map(|(own, &nothing)| self.code.masked(mask, own, nothing))
                .collect()
        };
        let mut keys: Vec<State> = points.iter().map(key).collect();
        for stage in Network::of(self.mapping, fold).stages() {
            keys = self.run_stage(stage, &keys, along.len(), room);
        }
        for (component, &output) in job.outputs.iter().enumerate() {
            let at = |point: &Point| {
                self.place.index(fold.kept, point) * along.len() + self.place.index(fold.folded, point)
            };
            let own = self.place.points(self.program.shapes[output].dims);
            self.values[output] = own.iter().map(|point| keys[at(point)][component]).collect();
        }
    }

    /// `keys` has `length` for each row.
    fn run_stage(&mut self, stage: Stage, keys: &[State], length: usize, room: Room) -> Vec<State> {
        let (theirs, thread) = (self.of_partner(stage, keys, room), self.code.define(Expr::Thread));
        let bit = self.code.with_int(Op::And, thread, stage.highest.thread);
        let is_upper_thread = self.code.with_int(Op::Ne, bit, 0);
        let next = |(number, own): (usize, &State)| {
            let (element, partner) = (number % length, (number % length) ^ stage.apart.element as usize);
            let Some(other) = theirs.get(number - element + partner).filter(|_| partner < length) else {
                return own.clone();
            };
            let is_upper = match stage.highest.thread {
                0 => self.code.int(Type::Bool, element as u32 & stage.highest.element),
                _ => is_upper_thread,
            };
            self.kept_of(own, other, is_upper)
        };
        keys.iter().enumerate().map(next).collect()
    }

    /// The greater of two keys where `is_upper` holds, and the lesser elsewhere.
    fn kept_of(&mut self, own: &State, other: &State, is_upper: Value) -> State {
        if let ([a], [b], Type::U32) = (&own[..], &other[..], self.code.types[own[0]]) {
            let [greater, lesser] = [Op::Max, Op::Min].map(|op| self.code.apply(op, &[*a, *b]));
            return vec![self.code.masked(Some(is_upper), greater, lesser)];
        }
        // In one order for both of a pair, so that they share the test.
        let (a, b) = if own < other { (own, other) } else { (other, own) };
        let is_less = self.precedes(a, b);
        let takes_a = self.code.apply(Op::Xor, &[is_less, is_upper]);
        a.iter().zip(b).map(|(&a, &b)| self.code.masked(Some(takes_a), a, b)).collect()
    }

    fn precedes(&mut self, a: &[Value], b: &[Value]) -> Value {
        // A lone key is under 2^62, so it orders as a finite f64 does, and that takes one instruction on another pipe.
        if a.len() == 1 && self.problem.setting().target.has_quick_f64() {
            let doubles = [a[0], b[0]].map(|key| self.code.apply(Op::Bitcast(Type::F64), &[key]));
            return self.code.apply(Op::Lt, &doubles);
        }
        let is_less = self.code.int(Type::Bool, 0);
        a.iter().zip(b).rfold(is_less, |later, (&a, &b)| {
            let [is_less, is_equal] = [Op::Lt, Op::Eq].map(|op| self.code.apply(op, &[a, b]));
            let by_later = self.code.apply(Op::And, &[is_equal, later]);
            self.code.apply(Op::Or, &[is_less, by_later])
        })
    }

    /// The keys of the thread that a stage pairs this one with.
    fn of_partner(&mut self, stage: Stage, keys: &[State], room: Room) -> Vec<State> {
        let mut all = keys.concat();
        if stage.crosses_warps() {
            all = self.swap_through(room, &all, stage.apart.thread);
        } else if stage.apart.thread > 0 {
            all.iter_mut().for_each(|value| *value = self.shuffle(*value, Source::Xor(stage.apart.thread)));
        }
        all.chunks(keys[0].len()).map(Vec::from).collect()
    }

    fn swap_through(&mut self, room: Room, values: &[Value], apart: u32) -> Vec<Value> {
        let (threads, thread) = (i64::from(self.mapping.threads), self.code.define(Expr::Thread));
        let partner = self.code.with_int(Op::Xor, thread, apart);
        let (own, partner) = (self.place.thread.clone(), self.code.counter(partner, &threads.into()));
        let place = |plane: usize, thread: &Size| (thread + plane as i64 * threads) * 4 + room.at;
        // The last stage's readers must be done.
        self.code.push(Inst::Barrier);
        let words: Vec<Value> = values.iter().flat_map(|&value| self.code.words_of(value)).collect();
        for (plane, word) in words.into_iter().enumerate() {
            let to = self.code.shared(&place(plane, &own));
            self.code.store(to, 4, &[word], None);
        }
        self.code.push(Inst::Barrier);
        let mut planes = 0..;
        let theirs = |&value: &Value| {
            let count = self.code.words_of(value).len();
            let from: Vec<_> =
                planes.by_ref().take(count).map(|plane| self.code.shared(&place(plane, &partner))).collect();
            self.code.counterpart(value, &mut |code, word| code.load(from[word], 4, None)[0])
        };
        values.iter().map(theirs).collect()
    }
}

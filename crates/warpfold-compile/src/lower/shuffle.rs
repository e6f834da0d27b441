//! Combines states across the lanes of a warp, by a butterfly that leaves the same bits in every lane.

use warpfold_ir::kernel::{Expr, Inst, Value, Values};
use warpfold_ir::scalar::{Op, Type};

use super::Lowering;
use super::monoid::{Combiner, Job, State};

impl Lowering<'_> {
    /// Combines each job's states over `lanes` lanes that are `stride` threads apart.
    pub fn combine_lanes(&mut self, jobs: &[Job], stride: u32, lanes: u32) -> Vec<State> {
        if lanes == 1 {
            return jobs.iter().map(|job| self.fold(job)).collect();
        }
        self.fold_with(jobs, &mut |this, mut states| {
            // Near lanes meet first, so that each step joins two neighbouring runs of elements.
            for distance in (0..lanes.ilog2()).map(|step| stride << step) {
                for (combiner, state) in &mut states {
                    *state = this.butterfly_step(*combiner, state, distance);
                }
            }
            states.into_iter().map(|(_, state)| state).collect()
        })
    }

    fn butterfly_step(&mut self, combiner: Combiner, own: &[Value], distance: u32) -> State {
        let other: State = own.iter().map(|&value| self.shuffle(value, distance)).collect();
        if let Combiner::Op(_) = combiner {
            return self.combine(combiner, own, &other);
        }
        // Both lanes combine lower with upper: even a monoid that commutes may round the two ways differently.
        let thread = self.code.define(Expr::Thread);
        let bit = self.code.with_int(Op::And, thread, distance);
        let is_lower = Some(self.code.with_int(Op::Eq, bit, 0));
        let [left, right] = [(own, &other[..]), (&other[..], own)].map(|(if_lower, if_upper)| {
            if_lower.iter().zip(if_upper).map(|(&a, &b)| self.code.masked(is_lower, a, b)).collect::<State>()
        });
        self.combine(combiner, &left, &right)
    }

    fn shuffle(&mut self, value: Value, distance: u32) -> Value {
        if self.code.as_constant(value).is_some() {
            return value;
        }
        let dtype = self.code.types[value].dtype();
        let words = self.code.encode(dtype, &[value]).into_iter().map(|word| {
            let result = self.code.fresh(Type::U32);
            self.code.push(Inst::Shuffle {
                result,
                word,
                source: warpfold_ir::kernel::Source::Xor(distance),
            });
            result
        });
        let words: Values = words.collect();
        self.code.decode(dtype, &words, 0)
    }
}

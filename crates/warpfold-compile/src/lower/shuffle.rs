//! Combines states across the lanes of a warp, by a butterfly that leaves the same bits in every lane.

use rustc_hash::FxHashMap;
use warpfold_ir::kernel::{Expr, Inst, Source, Value, Values};
use warpfold_ir::scalar::{Op, Type};

use super::Lowering;
use super::monoid::{Combiner, Job, State};

use crate::space::Team;

impl Lowering<'_> {
    /// Combines each job's states over the first `lanes` of a team's members in the warp.
    pub fn combine_lanes(&mut self, jobs: &[Job], team: &Team, lanes: u32) -> Vec<State> {
        if lanes == 1 {
            return jobs.iter().map(|job| self.fold(job)).collect();
        }
        // Near lanes meet first, so that each step joins two neighbouring runs of elements.
        let distances =
            team.near.iter().flat_map(|digit| (0..digit.count.ilog2()).map(|step| digit.stride << step));
        let distances: Vec<u32> = distances.take(lanes.ilog2() as usize).collect();
        self.fold_with(jobs, &mut |this, mut states| {
            for &distance in &distances {
                let mut others = FxHashMap::default();
                for (combiner, state) in &mut states {
                    let mut other = |&own: &Value| {
                        *others.entry(own).or_insert_with(|| this.shuffle(own, Source::Xor(distance)))
                    };
                    let other: State = state.iter().map(&mut other).collect();
                    *state = this.butterfly_step(*combiner, state, &other, distance);
                }
            }
            states.into_iter().map(|(_, state)| state).collect()
        })
    }

    fn butterfly_step(&mut self, combiner: Combiner, own: &[Value], other: &[Value], distance: u32) -> State {
        if let Combiner::Op(_) = combiner {
            return self.combine_states(combiner, own, other);
        }
        // Both lanes combine lower with upper: even a monoid that commutes may round the two ways differently.
        let thread = self.code.define(Expr::Thread);
        let bit = self.code.with_int(Op::And, thread, distance);
        let is_lower = Some(self.code.with_int(Op::Eq, bit, 0));
        let [left, right] = [(own, other), (other, own)].map(|(if_lower, if_upper)| {
            if_lower.iter().zip(if_upper).map(|(&a, &b)| self.code.masked(is_lower, a, b)).collect::<State>()
        });
        self.combine_states(combiner, &left, &right)
    }

    pub fn shuffle(&mut self, value: Value, source: Source) -> Value {
        let words = self.code.words_of(value).into_iter().map(|word| {
            let result = self.code.fresh(Type::U32);
            self.code.push(Inst::Shuffle { result, word, source });
            result
        });
        let words: Values = words.collect();
        self.code.counterpart(value, &mut |_, word| words[word])
    }
}

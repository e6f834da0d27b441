//! Random programs with one axis sharded over 1 to 8 ranks, held to the reference of the same program without ranks.

use warpfold::{Options, Program, internals};

use super::arguments::{Arguments, Scope};
use super::program::Generator;
use super::source::Source;
use crate::harness::{Trial, guarded};

#[test]
fn random_shards() {
    super::for_each_seed(28, |seed| {
        let source = &mut Source::random(!seed);
        let (choice, ranks) = (source.below(12), 1 + source.below(8));
        let build = |is_sharded: bool| {
            let (mut arguments, mut position) = (Arguments::default(), 0);
            let program = Program::build("fuzz", |k| {
                let source = &mut Source::random(seed);
                let scope = Scope::new(k, source);
                position = choice % scope.axes.len();
                if is_sharded {
                    _ = scope.axes[position].0.sharded();
                }
                arguments = Generator::new(scope).finish();
            });
            program.ok().map(|program| (program, arguments, position))
        };
        let Some(((whole, arguments, position), (sharded, ..))) =
            guarded(|| Ok(build(false).zip(build(true))))?
        else {
            return Ok(false);
        };
        let is_used = internals::graph(&sharded).sharding.is_some();
        let Some(case) = arguments.case(whole).filter(|_| is_used) else { return Ok(false) };
        let (axis, length) = case.lengths[position].clone();
        let mut cuts: Vec<usize> = (1..ranks).map(|_| source.below(length + 1)).chain([0, length]).collect();
        cuts.sort_unstable();
        let parts: Vec<usize> = cuts.windows(2).map(|ends| ends[1] - ends[0]).collect();
        let case = if source.below(4) == 0 { case.options(Options::force_looped) } else { case };
        let outcome = Trial::new(&case)?.run_sharded(&sharded, &axis, &parts);
        outcome
            .map(|()| true)
            .map_err(|text| format!("{sharded:?}{case}\n`{axis}` in parts of {parts:?}\n{text}"))
    });
}

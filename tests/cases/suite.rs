//! The benchmark's ops: at small and odd sizes, and under the schedules that their real sizes get.

use rayon::prelude::*;
use warpfold::{BF16, DType, F16, F32, internals};
use warpfold_bench::{Declared, Op};
use warpfold_compile::{Compiler, Schedule};
use warpfold_ir::target::Target;

use crate::harness::{Case, Data, Trial, check_all, device, on_gpu};

/// About the elements that a suite case is cut down to, where its schedules allow.
const SMALL_NUMEL: usize = 6000;

fn case(op: Op, dtype: DType, shape: &[usize], declared: Declared) -> Case {
    let bench = warpfold_bench::Case::new(op, dtype, shape).unwrap();
    let mut case = Case::of(bench.program(declared), &[]);
    case.lengths = Op::axis_names(shape.len()).zip(shape.iter().copied()).collect();
    bench.inputs.iter().fold(case, |case, input| match input.name.as_str() {
        "target" => case.data("target", Data::Between(0.0, shape[1] as f64)),
        name @ ("mean" | "rstd") => case.data(name, Data::Between(0.5, 1.5)),
        _ if op.name().starts_with("sum") => case,
        name => case.data(name, Data::Between(-3.0, 3.0)),
    })
}

#[test]
fn at_small_and_odd_sizes() {
    let sizes = [(BF16, [2, 16, 128]), (F32, [3, 7, 17]), (F16, [1, 3, 1001])];
    check_all(Op::ALL.into_iter().flat_map(|op| {
        sizes.into_iter().flat_map(move |(dtype, shape)| {
            let shape = &shape[3 - (*op.ranks().start()).max(2)..];
            [Declared::Static, Declared::Dynamic].map(|declared| case(op, dtype, shape, declared).sample(2))
        })
    }));
}

#[test]
fn an_export_gives_the_bits_of_the_compiler() {
    Op::ALL.into_par_iter().for_each(|op| {
        let shape = &[2, 16, 128][3 - (*op.ranks().start()).max(2)..];
        let case = Case { bare: true, ..case(op, BF16, shape, Declared::Dynamic) };
        let (trial, device) = (Trial::new(&case).unwrap(), device());
        assert_eq!(trial.run_exported(&device).unwrap(), trial.run(&device, &[]).unwrap(), "{case}");
    });
}

/// A case's schedules on a target, given the first few.
fn schedules(case: &Case, target: Target, choices: &[Option<Schedule>]) -> Option<Vec<Option<Schedule>>> {
    let compiler = Compiler::new(internals::graph(&case.program), target, Default::default()).unwrap();
    let decisions = compiler.decisions(&compiler.dense_variants(&[]).unwrap()[0], choices).ok()?;
    Some(decisions.iter().map(|decision| Some(decision.schedule)).collect())
}

/// The case at a smaller shape, under the schedules of its real one.
fn cut_down(real: &warpfold_bench::Case, target: Target) -> Case {
    let at =
        |shape: &[usize]| case(real.key()[0].parse().unwrap(), real.inputs[0].dtype, shape, Declared::Static);
    let mut shape = real.inputs[0].shape.clone();
    let wanted = schedules(&at(&shape), target, &[]).unwrap();
    for dim in 0..shape.len() {
        while shape.iter().product::<usize>() > SMALL_NUMEL && shape[dim] > 3 {
            // Keeping the low bits keeps what divides the length.
            let shorter = [3, shape[dim] % 16 + 16, shape[dim] % 16 + shape[dim] / 128 * 16].into_iter();
            let others = shape.iter().product::<usize>() / shape[dim];
            let mut shapes = shorter
                .filter(|&length| (1..shape[dim]).contains(&length) && length * others * 8 >= SMALL_NUMEL)
                .map(|length| [&shape[..dim], &[length], &shape[dim + 1..]].concat());
            match shapes.find(|shape| schedules(&at(shape), target, &wanted[..1]).is_some()) {
                Some(smaller) => shape = smaller,
                None => break,
            }
        }
    }
    assert!(shape.iter().product::<usize>() <= 20 * SMALL_NUMEL, "{real} cannot be cut down from {shape:?}");
    // A later launch's schedule may suit only the real count of partial results.
    let kept = if schedules(&at(&shape), target, &wanted).is_some() { &wanted } else { &wanted[..1] };
    let texts: Vec<String> = kept.iter().flatten().map(Schedule::to_string).collect();
    at(&shape).under(&texts.join(";")).sample(0)
}

fn check_real_schedules(target: Target) {
    let cases: Vec<Case> =
        warpfold_bench::suite::standard().par_iter().map(|(real, _)| cut_down(real, target)).collect();
    let is_under_test = on_gpu() && device().target().arch() == target.arch;
    check_all(cases.into_iter().map(|case| if is_under_test { case } else { case.simulating(target) }));
}

#[test]
fn under_their_real_schedules_on_every_target() {
    Target::ALL.into_iter().for_each(check_real_schedules);
}

#[test]
fn the_oldest_driver_gets_no_ptx_that_is_newer_than_itself() {
    let cases = [(Op::QuantFp8, [64, 4096]), (Op::Softmax, [2048, 65536]), (Op::Softmax, [1, 128256])];
    for target in [89, 90].map(|arch| Target::nearest(arch).unwrap().under_driver((12, 0))) {
        for (op, shape) in cases {
            let program = case(op, BF16, &shape, Declared::Static).program;
            let compiler = Compiler::new(internals::graph(&program), target, Default::default()).unwrap();
            for launch in compiler.plan(&Default::default(), &[]).unwrap().launches {
                let ptx = warpfold_llvm::emit(&launch.kernel, &target).unwrap();
                assert!(ptx.contains(".version 7."), "{op} on sm_{}", target.arch);
            }
        }
    }
}

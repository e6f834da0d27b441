//! The RBLOCK rule, and the few things that any good default has. None of these runs a kernel.

use warpfold::{BF16, DType, Error, F32, I32, Options, Program, Scenario, Target, internals};
use warpfold_bench::{Declared, Length, Op};
use warpfold_compile::{Compiler, Decision, Force};
use warpfold_ir::kernel::{Inst, Space};
use warpfold_ir::plan::Plan;
use warpfold_runtime::{Signature, Values};

use crate::harness::schedules::is;
use crate::harness::walk;

const MANY_ROWS: Length = Length::Exact(1 << 20);

/// The first launch's decision and the plan of a program's most general variant.
fn planned(program: &Program, force: Option<Force>) -> (Decision, Plan) {
    let options = warpfold_compile::Options { force, ..Default::default() };
    let compiler =
        Compiler::new(internals::graph(program), warpfold_ir::target::Target::H100, options).unwrap();
    let key = compiler.dense_variants(&[]).unwrap().pop().unwrap();
    (compiler.decisions(&key, &[]).unwrap().remove(0), compiler.plan(&key, &[]).unwrap())
}

fn program(op: Op, dtype: DType, width: usize) -> Program {
    op.program(dtype, &[MANY_ROWS, Length::Exact(width)]).unwrap()
}

/// The bytes of the widest global load, and of the widest global store.
fn widest_accesses(plan: &Plan) -> [u32; 2] {
    let mut widest = [0; 2];
    walk(&mut plan.launches[0].kernel.body.clone(), &mut |inst| {
        match *inst {
            Inst::Load { from, bytes, .. } | Inst::Copy { from, bytes, .. }
                if from.space == Space::Global =>
            {
                widest[0] = widest[0].max(bytes);
            }
            Inst::Store { to, bytes, .. } if to.space == Space::Global => widest[1] = widest[1].max(bytes),
            _ => {}
        }
        true
    });
    widest
}

#[test]
fn persistent_needs_a_proof() {
    let softmax = |width| Op::Softmax.program(F32, &[Length::Exact(65536), width]).unwrap();
    assert!(planned(&softmax(Length::Exact(1024)), None).0.is_persistent);
    for (bound, rblock) in [(1, 1), (1024, 1024), (1025, 2048), (4000, 4096), (16384, 16384)] {
        let (decision, _) = planned(&softmax(Length::AtMost(bound)), Some(Force::Persistent));
        assert!(decision.is_persistent && decision.rblock == rblock, "..{bound}: {decision}");
    }
    let forced = Scenario::new().options(&Options::new().force_persistent());
    for (width, expression) in
        [(Length::Exact(16385), "16385"), (Length::AtMost(16385), "columns"), (Length::Unknown, "columns")]
    {
        assert!(!planned(&softmax(width), None).0.is_persistent);
        let error = softmax(width).explain(&forced).unwrap_err();
        assert!(matches!(&error, Error::NotPersistent { numel, .. } if numel == expression), "{error}");
    }
}

#[test]
fn a_step_that_cannot_be_persistent_is_refused() {
    let program = Program::build("weigh", |k| {
        let (tokens, segments) = (k.axis("tokens").exactly(1 << 18), k.axis("segments").exactly(100));
        tokens.split_at(segments, k.input("offsets", I32, [k.axis("bounds")]));
        k.output("y", F32, [tokens], k.input("x", F32, [tokens]) * k.input("w", F32, [segments]));
    });
    let error =
        program.unwrap().explain(&Scenario::new().options(&Options::new().force_persistent())).unwrap_err();
    assert!(matches!(&error, Error::Limit(text) if text.contains("cannot force")), "{error}");
}

#[test]
fn the_proof_is_of_the_simplified_numel() {
    let program = Program::build("window", |k| {
        let (n, heads) = (k.axis("n"), k.axis("heads").at_most(3));
        let window = k.axis("window").exactly(n.length().minimum(512));
        k.output("y", F32, [], k.input("x", F32, [heads, n]).at(n, window.index()).sum([heads, window]));
    });
    assert_eq!(planned(&program.unwrap(), Some(Force::Persistent)).0.rblock, 2048);
}

#[test]
fn xblock_grows_as_rows_shorten() {
    for op in [Op::SumRows, Op::AddRmsNorm] {
        let xblocks = [16, 256, 4096].map(|width| planned(&program(op, BF16, width), None).0.xblock);
        assert!(xblocks.is_sorted_by(|a, b| a > b), "{op}: {xblocks:?}");
    }
}

#[test]
fn a_looped_rblock_grows_with_the_row_up_to_32768() {
    let rblocks = [8, 14, 20]
        .map(|power| planned(&program(Op::SumRows, BF16, 1 << power), Some(Force::Looped)).0.rblock);
    assert!(rblocks[0] < rblocks[2] && rblocks.iter().all(|&rblock| rblock <= 32768), "{rblocks:?}");
}

#[test]
fn accesses_are_128_bits_wide_at_any_width() {
    for (dtype, width) in
        [(F32, 5), (F32, 17), (BF16, 128), (BF16, 197), (BF16, 1001), (F32, 4096), (BF16, 50257)]
    {
        let (schedule, plan) = planned(&program(Op::Softmax, dtype, width), None);
        assert_eq!(widest_accesses(&plan), [16, 16], "{dtype} by {width}: {schedule}");
    }
}

#[test]
fn a_wide_row_that_is_reused_stays_on_chip() {
    for width in [32768, 65536, 131072, 262144] {
        let schedule = planned(&program(Op::Softmax, BF16, width), None).0.schedule;
        assert!(
            is(&schedule, "whole !split") || is(&schedule, "loads !buffers !split"),
            "{width}: {schedule}"
        );
    }
}

#[test]
fn a_few_long_rows_are_spread_over_blocks_and_many_short_ones_are_not() {
    let is_spread = |shape: [usize; 2]| {
        let program = Op::SumRows.program(F32, &shape.map(Length::Exact)).unwrap();
        !is(&planned(&program, None).0.schedule, "!cluster !split")
    };
    assert_eq!([[1, 1 << 17], [16, 1 << 17], [65536, 2048]].map(is_spread), [true, true, false]);
}

#[test]
fn odd_rows_and_their_columns_share_one_read() {
    for width in [33, 486, 1333] {
        let (decision, plan) = planned(&program(Op::LayerNormBwd, BF16, width), None);
        assert!(plan.launches.len() == 2 && decision.to_string().contains("and also"), "{width}: {decision}");
    }
}

#[test]
fn lanes_run_along_the_axis_that_coalesces() {
    for op in [Op::SumCols, Op::SumRows] {
        assert!(is(&planned(&program(op, F32, 1024), None).0.schedule, "!across"));
    }
}

#[test]
fn scratch_memory_is_only_partial_results() {
    for (case, _) in warpfold_bench::suite::standard() {
        let program = case.program(Declared::Static);
        let (schedule, plan) = planned(&program, None);
        let bytes: i64 =
            plan.scratch.iter().map(|bytes| bytes.as_constant().expect("every length is exact")).sum();
        let input_bytes = case.inputs[0].bytes();
        assert!(bytes as usize <= input_bytes / 8, "{case} takes {bytes} bytes under {schedule}");
        assert!(plan.launches.len() <= 3, "{case} takes {} launches", plan.launches.len());
    }
}

#[test]
fn compiling_twice_gives_the_same_bytes() {
    for (op, target) in
        [Op::LayerNormBwd, Op::CrossEntropyGrad, Op::VarMeanAll].into_iter().zip(Target::all().skip(3))
    {
        let ptx = move || {
            let program = op.program(BF16, &[Length::Exact(4096), Length::Exact(1001)]).unwrap();
            program.ptx(&Scenario::new().target(target)).unwrap()
        };
        assert!(ptx() == std::thread::spawn(ptx).join().unwrap(), "{op} on {target}");
    }
}

#[test]
fn rows_of_unknown_length_take_time_in_proportion_to_it() {
    let clip = Program::build("clip", |k| {
        let n = k.axis("n");
        let x = k.inout("x", F32, [n]);
        x.write(x.read() / x.read().l2_norm(n));
    });
    let softmax = Op::Softmax.program(F32, &[Length::Exact(2), Length::Unknown]);
    let columns = Op::SoftmaxCols.program(F32, &[Length::Unknown, Length::Exact(4)]);
    for (program, rows) in [(clip.unwrap(), 1), (softmax.unwrap(), 2), (columns.unwrap(), 4)] {
        let (graph, target) = (internals::graph(&program), warpfold_ir::target::Target::H100);
        let (compiler, signature) =
            (Compiler::new(graph, target, Default::default()).unwrap(), Signature::new(graph.clone()));
        let [short, long] = [40_000_000, 400_000_000].map(|elements: i64| {
            let (lengths, mut values) = ([elements / rows], Values::new());
            let regions: Vec<_> = (0..graph.tensors.len())
                .map(|tensor| signature.dense_region(tensor, &lengths).unwrap())
                .collect();
            signature.bind(&regions.iter().map(Some).collect::<Vec<_>>(), &[], &mut values).unwrap();
            let defaults = compiler.decisions(&compiler.classify(&values), &[]).unwrap();
            let choices: Vec<_> = defaults.iter().map(|it| Some(it.schedule)).collect();
            let demands = compiler.demands(&values).unwrap()(&choices).unwrap();
            demands.iter().map(|it| it.estimate(compiler.rates()).microseconds).sum::<f64>()
        });
        assert!(long < 12.0 * short, "{rows} rows take {short} us, and {long} us at ten times the length");
    }
}

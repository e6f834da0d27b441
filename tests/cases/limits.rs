//! Large programs, and names that are any text.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use warpfold::{Axis, BF16, Device, Error, F32, Monoid, Program, Scenario, Tensor, Val, internals, ops};
use warpfold_bench::growth::{FAMILIES, Family};
use warpfold_bench::{Length, Op};
use warpfold_compile::Compiler;
use warpfold_ir::target::Target;

use crate::harness::{Case, check, check_all};

fn member(family: Family, count: usize) -> Case {
    Case::exact([5, 256], |k, axes| family(k, axes, count))
}

/// Allocations stand for time here, since they do not depend on what else the machine is doing.
#[test]
fn compile_time_and_memory_grow_in_step_with_the_program() {
    let mut steep = Vec::new();
    for (name, usual, family) in FAMILIES {
        let [small, large] = [usual, 10 * usual].map(|count| {
            allocation_counter::measure(|| {
                let case = member(family, count);
                let compiler =
                    Compiler::new(internals::graph(&case.program), Target::H100, Default::default()).unwrap();
                compiler.plan(&compiler.dense_variants(&[]).unwrap()[0], &[]).unwrap();
            })
        });
        let growth = [large.count_total / small.count_total, large.bytes_max / small.bytes_max];
        println!(
            "{name}: ten times the program takes {} times the allocations and {} times the memory",
            growth[0], growth[1]
        );
        steep.extend(Some(name).filter(|_| growth.iter().any(|&growth| growth > 15)));
    }
    assert_eq!(steep, [""; 0]);
}

#[test]
fn ptx_grows_in_step_with_the_program() {
    FAMILIES.into_par_iter().for_each(|(name, usual, family)| {
        let [small, large] = [usual, 10 * usual].map(|count| {
            let (program, start) = (member(family, count).program, Instant::now());
            (program.ptx(&Scenario::new()).unwrap().concat().len(), start.elapsed())
        });
        println!("{name}: {small:?} and {large:?} bytes of PTX");
        assert!(large.0 <= 15 * small.0, "{name}");
    });
}

#[test]
fn programs_of_ten_times_the_usual_size_are_right() {
    check_all(FAMILIES.map(|(_, usual, family)| member(family, 10 * usual).sample(0)));
}

#[test]
fn programs_at_the_limits_are_right() {
    let deepest = Case::dynamic([40], |k, [n]| {
        let x = k.input("x", F32, [n]);
        k.output("y", F32, [], (0..990).fold(x, |y, _| x - y).sum(n));
    });
    let highest_rank = Case::dynamic([2, 3, 1, 2, 2, 3, 2, 4], |k, axes| {
        let x = k.input("x", F32, axes);
        k.output(
            "y",
            F32,
            axes.into_iter().rev().collect::<Vec<_>>(),
            x - x.sum([axes[0], axes[3], axes[6]]),
        );
    });
    let widest_state = Case::dynamic([3, 50], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]);
        let sums = Monoid::new([0.0; 32], |a, b| std::array::from_fn(|at| a[at] + b[at])).commutative();
        let sums = sums.reduce(std::array::from_fn(|at| x.minimum(at as f32 / 4.0 - 4.0)), n);
        k.output("y", F32, [rows], sums.into_iter().reduce(|a, b| a - b).unwrap());
    });
    let most_arguments = member(FAMILIES[4].2, 24);
    check_all([deepest, highest_rank, widest_state, most_arguments].map(|case| case.sample(1)));
}

#[test]
fn many_launches() {
    // Each round turns the other way, so each needs a launch and a scratch buffer of its own.
    let case = Case::dynamic([6, 7], |k, axes| {
        let y = (0..40).fold(k.input("x", F32, axes), |y, round| y.max(axes[round % 2]) - y);
        k.output("y", F32, axes, y);
    });
    check(case.sample(0));
}

#[test]
fn past_a_limit_comes_a_quick_error() {
    for (name, _, family) in FAMILIES {
        let start = Instant::now();
        let program = Program::build(name, |k| family(k, [k.axis("rows"), k.axis("n")], 60_000));
        assert!(program.is_err_and(|error| error.is_limit()), "{name}");
        assert!(start.elapsed() < Duration::from_secs(5), "{name} took {:?}", start.elapsed());
    }
}

#[test]
fn copies_past_a_limit_are_refused_quickly() {
    let steps: [fn(Val, [Axis; 2]) -> Val; 3] = [
        |y, [rows, n]| ops::rms_norm(y + y.at(rows, rows.index() + 1), 1.0, n, 1e-6),
        |y, [_, n]| ops::layer_norm(y.at(n, n.index() + 1), 1.0, 0.0, n, 1e-6),
        |y, [rows, n]| (y / y.l2_norm(n)).at(rows, rows.index() + 1) + y.at(rows, rows.index() - 1),
    ];
    for step in steps {
        let start = Instant::now();
        let program = Program::build("shifted norms", |k| {
            let axes = [k.axis("rows"), k.axis("n")];
            k.output("y", F32, axes, (0..200).fold(k.input("x", F32, axes), |y, _| step(y, axes)));
        });
        assert!(program.is_err_and(|error| error.is_limit()));
        assert!(start.elapsed() < Duration::from_secs(2), "{:?}", start.elapsed());
    }
}

#[test]
fn too_many_variants_to_list_are_an_error_and_each_still_runs() {
    let case = Case::dynamic([2, 3, 4, 5, 6, 7, 8, 9], |k, axes| {
        for (index, pair) in axes.chunks(2).enumerate() {
            k.output(
                format!("y{index}"),
                F32,
                &pair[..1],
                k.input(format!("x{index}"), F32, pair).sum(pair[1]),
            );
        }
    });
    let error = case.program.explain(&Scenario::new()).unwrap_err();
    assert!(matches!(error, Error::Limit(_)) && error.to_string().contains("variants"), "{error}");
    check(case.sample(0));
}

#[test]
fn the_suites_variants_can_be_listed() {
    Op::ALL.into_par_iter().for_each(|op| {
        let program = op.program(BF16, &vec![Length::Unknown; (*op.ranks().start()).max(2)]).unwrap();
        let compiler = Compiler::new(internals::graph(&program), Target::H100, Default::default()).unwrap();
        let count = compiler.dense_variants(&[]).map(|keys| keys.len());
        println!("{op}: {count:?} variants");
        assert!(count.is_ok(), "{op}");
    });
}

#[test]
fn any_text_is_a_name() {
    let long = "x".repeat(100_000);
    let names = [
        "",
        "9",
        "a b\n}\n.entry evil(){",
        "\0",
        "../../up",
        "名前 🙂",
        "%r1;//",
        "\"'\\",
        "llvm.trap",
        &long,
    ];
    check_all(names.map(|name| {
        let program = Program::build(name, |k| {
            let n = k.axis(name).exactly(5);
            let scaled = k.input(name, F32, [n]) * k.scalar(format!("{name}s"), F32);
            k.output(format!("{name}y"), F32, [], scaled.sum(n));
        });
        let program = program.unwrap();
        let ptx = program.ptx(&Scenario::new()).unwrap().remove(0);
        assert!(ptx.is_ascii() && ptx.len() < 10_000 && ptx.matches(".entry ").count() == 1, "{ptx}");
        Case::of(program, &[]).sample(0)
    }));
}

#[test]
fn names_cannot_break_a_line_or_steer_a_terminal() {
    const NAME: &str = "a\nb\x1b[2J\u{202e}";
    let program = Program::build(NAME, |k| {
        let n = k.axis(NAME).at_most(100);
        k.output(format!("{NAME}y"), F32, [], k.input(NAME, F32, [n]).sum(n));
    });
    let (device, program) = (Device::simulator(), program.unwrap());
    let kernel = device.compile(&program).unwrap();
    let [x, long, square, wrong] = [&[3][..], &[101], &[2, 2], &[]]
        .map(|shape| Tensor::from_f64(&device, F32, shape, &vec![1.0; shape.iter().product()]).unwrap());
    let call = || kernel.call().input(NAME, &x);
    let tuner = warpfold::Tuner::new().budget(std::time::Duration::ZERO);
    let texts = [
        call().explain().unwrap(),
        call().tune(&tuner).unwrap().to_string(),
        format!("{program:?} {kernel:?}"),
        kernel.call().run().unwrap_err().to_string(),
        call().input(NAME, &x).run().unwrap_err().to_string(),
        call().input("other", &x).run().unwrap_err().to_string(),
        call().length(NAME, 4).run().unwrap_err().to_string(),
        kernel.call().input(NAME, &long).run().unwrap_err().to_string(),
        kernel.call().input(NAME, &square).run().unwrap_err().to_string(),
        call().reference().unwrap().check(&format!("{NAME}y"), &wrong).unwrap_err().to_string(),
        call().reference().unwrap().check(&format!("{NAME}y"), &x).unwrap_err().to_string(),
        warpfold::TuningFile::load(NAME).unwrap_err().to_string(),
    ];
    for text in texts {
        assert!(
            text.contains(r"a\nb") && !text.contains("a\nb") && !text.contains(['\x1b', '\u{202e}']),
            "{text}"
        );
    }
}

#[test]
fn many_sizes_fit_a_launchs_parameters() {
    let case = Case::dynamic([5000], |k, [n]| {
        let x = k.input("x", F32, [n]);
        let groups = (0..24).map(|group| (2..27).map(move |d| x.at(n, n.length() / (25 * group + d))));
        k.output(
            "y",
            F32,
            [],
            groups.filter_map(|reads| reads.reduce(|a, b| a + b)).reduce(|a, b| a + b).unwrap(),
        );
    });
    let ptx = case.program.ptx(&Scenario::new().length("a", 5000..=5000)).unwrap();
    assert!(ptx.iter().all(|module| module.matches(".param .").count() * 8 <= 4096));
    check(case.sample(0));
}

#[test]
fn an_answer_too_large_for_the_host_is_refused() {
    let program = Program::build("ones", |k| k.output("y", F32, [k.axis("n").exactly(1usize << 40)], 1.0));
    let reference = program.unwrap().reference().run().unwrap();
    assert!(matches!(reference.expected("y"), Err(Error::Limit(_))));
}

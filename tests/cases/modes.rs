//! The options that promise bits: batch invariance, precision, and the same bits on every run.

use warpfold::{Axis, BF16, F32, Program, Val, internals, ops};
use warpfold_bench::{Length, Op};
use warpfold_compile::Compiler;
use warpfold_ir::scalar::Scalar;
use warpfold_ir::target::Target;

use crate::harness::{Case, Data, Layout, Trial, check, check_all, device, schedules};
use crate::ragged::segmented;

fn bits(case: &Case, choices: &schedules::Choices) -> Vec<Scalar> {
    let written = Trial::new(case).and_then(|trial| trial.run(&device(), choices));
    written.unwrap_or_else(|error| panic!("{case}: {error}")).pop().unwrap()
}

#[test]
fn a_row_has_the_same_bits_in_any_batch_and_at_any_address() {
    let operations: [fn(Val, Axis) -> Val; 2] =
        [|x, n| ops::layer_norm(x, 1.0, 0.0, n, 1e-5), |x, n| x - x.sum(n)];
    for (width, most_rows) in [(24, 700), (197, 256), (1024, 70), (20_000, 3)] {
        for (operation, exactly) in operations.into_iter().zip([false, true]) {
            let first_row = |rows: usize, layout: Layout| {
                let case = Case::declared([rows, width], exactly, |k, [rows, n]| {
                    k.output("y", F32, [rows, n], operation(k.input("x", F32, [rows, n]), n));
                });
                let case =
                    case.data("x", Data::by(move |at| ((at % width) as f64).sin())).layout("x", layout);
                let all = bits(&case.options(|options| options.batch_invariant(true)), &Vec::new());
                assert!(
                    all.chunks(width).all(|row| row == &all[..width]),
                    "{rows} equal rows of {width} differ"
                );
                all[..width].to_vec()
            };
            let alone = first_row(1, Layout::dense());
            let others = [
                (most_rows, Layout::dense()),
                (3, Layout::dense().offset(1)),
                (2, Layout::dense().pad(1, 1)),
            ];
            for (rows, layout) in others {
                assert!(
                    alone == first_row(rows, layout.clone()),
                    "a row of {width} differs among {rows}, {layout}"
                );
            }
        }
    }
}

#[test]
fn a_wide_rows_schedule_does_not_depend_on_the_batch() {
    for (op, width) in [Op::Softmax, Op::LayerNorm, Op::SumRows]
        .into_iter()
        .flat_map(|op| [12_000, 70_001, 1 << 21].map(|it| (op, it)))
    {
        for declare in [Length::Exact, Length::AtMost] {
            // What decides the order of combining. A block's rows do not.
            let order = |rows: usize| {
                let program = op.program(BF16, &[Length::Exact(rows), declare(width)]).unwrap();
                let options = warpfold_compile::Options { batch_invariant: true, ..Default::default() };
                let compiler = Compiler::new(internals::graph(&program), Target::H100, options).unwrap();
                let values = compiler.variant(&Default::default()).typical;
                let schedule = compiler.decisions(&compiler.classify(&values), &[]).unwrap()[0].schedule;
                schedule.to_string().split(' ').find(|word| word.starts_with("a1=")).unwrap().to_owned()
            };
            assert_eq!([order(7), order(4096)], [order(1), order(1)], "{op} of {width}");
        }
    }
}

#[test]
fn a_column_has_the_same_bits_in_any_batch() {
    let first_column = |columns: usize, layout: Layout| {
        let case = Case::dynamic([700, columns], |k, [n, columns]| {
            k.output("y", F32, [columns], k.input("x", F32, [n, columns]).var(n, 0));
        });
        let case = case.data("x", Data::by(move |at| ((at / columns) as f64).sin())).layout("x", layout);
        bits(&case.options(|options| options.batch_invariant(true)), &Vec::new())[0]
    };
    let alone = first_column(1, Layout::dense());
    for (columns, layout) in [(64, Layout::dense()), (33, Layout::dense()), (8, Layout::ordered(&[1, 0]))] {
        assert_eq!(first_column(columns, layout), alone, "among {columns}");
    }
}

#[test]
fn another_reduction_does_not_let_the_batch_change_a_rows_bits() {
    let first_row = |batch: usize, layout: Layout| {
        let case = Case::dynamic([batch, 3, 11], |k, [batch, heads, n]| {
            let x = k.input("x", F32, [batch, heads, n]);
            k.output("across", F32, [batch, n], x.sum(heads));
            k.output("y", F32, [batch, heads], x.var(n, 0));
        });
        let case = case.data("x", Data::by(|at| (at as f64).sin())).layout("x", layout);
        bits(&case.options(|options| options.batch_invariant(true)), &Vec::new())[..3].to_vec()
    };
    let alone = first_row(1, Layout::dense());
    for (batch, layout) in [(1, Layout::dense().offset(1)), (500, Layout::dense())] {
        assert_eq!(first_row(batch, layout), alone, "among {batch}");
    }
}

#[test]
fn long_scans_and_sums_have_the_same_bits_in_any_layout() {
    let first_row = |rows: usize, layout: Layout| {
        let case = Case::dynamic([rows, 20_001], |k, [rows, n]| {
            let x = k.input("x", F32, [rows, n]);
            k.output("y", F32, [rows, n], x.cumsum(n) + x.sum(n));
        });
        let case = case.data("x", Data::by(|at| ((at * at) as f64).sin())).layout("x", layout);
        bits(&case.options(|options| options.batch_invariant(true)), &Vec::new())[..20_001].to_vec()
    };
    let alone = first_row(1, Layout::dense());
    for (rows, layout) in [(1, Layout::dense().offset(1)), (3, Layout::ordered(&[1, 0]))] {
        assert!(first_row(rows, layout.clone()) == alone, "among {rows}, {layout}");
    }
}

#[test]
fn a_sum_of_sums_has_the_same_bits_whichever_of_its_loads_need_masks() {
    let program = Program::build("sums", |k| {
        let (rows, n, c) = (k.axis("rows"), k.axis("n").exactly(3001), k.axis("c"));
        let total = k.input("x", F32, [rows, n, c]).sum(c).sum(n);
        k.output("y", F32, [rows, n], total + k.input("t", F32, [rows, n]));
    });
    let case = Case::of(program.unwrap(), &[("rows", 2), ("c", 3)]).data("t", [0.0]);
    let case =
        case.data("x", Data::by(|at| (at as f64).sin())).options(|options| options.batch_invariant(true));
    let turned = case.clone().layout("x", Layout::ordered(&[0, 2, 1]));
    assert!(bits(&case, &Vec::new()) == bits(&turned, &Vec::new()));
}

#[test]
fn a_segment_has_the_same_bits_in_any_batch() {
    let first_segments = |count: usize| {
        let case = segmented(&vec![3; count], 0, 1, |k, [tokens, segments, members, _]| {
            let x = k.input("x", F32, [tokens]);
            k.output("y", F32, [segments], (ops::softmax(x, members) * x).sum(members));
        });
        let case = case.data("x", Data::by(|at| ((at * at) as f64).sin()));
        bits(&case.options(|options| options.batch_invariant(true)), &Vec::new())[..20].to_vec()
    };
    assert_eq!(first_segments(150), first_segments(20));
}

#[test]
fn tuning_cannot_change_batch_invariant_bits() {
    let cases = [[40, 1000], [40, 197]].into_iter().flat_map(|shape| {
        [0, 1].map(|reduced| {
            Case::exact(shape, |k, axes| {
                k.output(
                    "y",
                    F32,
                    axes,
                    ops::layer_norm(k.input("x", F32, axes), 1.0, 0.0, axes[reduced], 1e-5),
                );
            })
        })
    });
    let mut compared = 0;
    for case in cases {
        let case = case.data("x", Data::Between(-1.0, 2.0)).options(|options| options.batch_invariant(true));
        let (kernel, key) = Trial::new(&case).unwrap().variant(&device()).unwrap();
        let (untuned, candidates) =
            (bits(&case, &Vec::new()), internals::compiler(&kernel).candidates(&key, &[], 0).unwrap());
        for &schedule in candidates[1..].iter().rev().take(3) {
            assert!(
                bits(&case, &vec![Some(schedule)]) == untuned,
                "{case}: {schedule} against {}",
                candidates[0]
            );
            compared += 1;
        }
    }
    assert!(compared > 0, "the tuner has no candidates");
}

#[test]
fn every_legal_schedule_of_each_mode_is_right() {
    let case = Case::exact([5, 100], |k, [rows, n]| {
        let x = k.input("x", BF16, [rows, n]);
        k.output("y", F32, [rows, n], ops::softmax(x / 3.0, n) * x.std(n, 1));
    });
    check_all([
        case.clone().precise(true).sample(10),
        case.clone().options(|options| options.batch_invariant(true)).sample(10),
        case.clone().options(|options| options.force_persistent()).covers(&["whole !cluster"]).sample(5),
        case.options(|options| options.force_looped()).covers(&["loop"]).sample(5),
    ]);
}

#[test]
fn precise_division_and_roots_are_exact() {
    let case = Case::exact([3000], |k, [n]| {
        let x = (n.index() + 1).cast(F32);
        k.output("quotient", F32, [n], (x * 7.0 / x).floor());
        k.output("root", F32, [n], (x * x).sqrt() - x);
    });
    check(case.precise(true).gives("quotient", [7.0]).gives("root", [0.0]).sample(0));
}

#[test]
fn precise_products_are_rounded_before_they_are_added() {
    let case = Case::exact([64, 2], |k, [rows, n]| {
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| k.input(name, F32, [rows, n]));
        k.output("sum", F32, [rows], (a * c).sum(n));
        k.output("difference", F32, [rows, n], b * c - b * d);
    });
    // Fused, each would leave one product's rounding error.
    let case = case.data("a", [1.1, -1.1]).data("b", [1.1]).data("c", [1e10]).data("d", [1e10]);
    let case = case.precise(true).gives("sum", [0.0]).gives("difference", [0.0]);
    check(case.under("a0=32x1x1:grid a1=1x2x1:whole").sample(4));
}

#[test]
fn shared_memory_and_splits_give_the_same_bits_on_every_run() {
    let case = Case::exact([6, 3000], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]);
        let centred = x - x.mean(n);
        k.output("y", F32, [rows, n], centred / centred.l2_norm(n));
    });
    let case = case.data("x", Data::Between(-1.0, 3.0));
    for schedule in [
        "a1=128x4x6:whole a0=2x1x1:grid",
        "a1=64x4x1:loop/4 a0=2x1x1:grid stage=loads",
        "a1=64x4x1:resident/1 a0=1x1x1:grid split",
    ] {
        let choices = vec![Some(schedule.parse().unwrap())];
        let first = bits(&case, &choices);
        assert!((0..2).all(|_| bits(&case, &choices) == first), "{schedule}");
    }
}

#[test]
fn a_batch_invariant_sum_of_sums_may_have_no_terms() {
    let program = Program::build("bilinear", |k| {
        let (n, one, m) = (k.axis("n").multiple_of(16), k.axis("one").exactly(1), k.axis("m"));
        let products = k.input("x", F32, [m, n]) * k.input("w", F32, [n, one]);
        k.output("y", F32, [one], products.sum(n).sum(m));
    });
    let case = Case::of(program.unwrap(), &[("n", 0), ("m", 1)]);
    check_all([case.options(|options| options.batch_invariant(true))]);
}

#[test]
fn batch_invariant_reductions_of_one_axis_may_read_it_in_different_places() {
    let case = Case::exact([1, 65], |k, [one, n]| {
        let down = k.input("down", F32, [n, one]);
        k.output("y", F32, [one], (down.var(n, 0) + k.input("along", F32, [one, n]) + down).var(n, 0));
    });
    check(case.options(|options| options.batch_invariant(true)));
}

//! Scans: each order, each rung of the ladder, and what they fuse with.

use warpfold::{Along, Axis, BF16, BOOL, F32, F64, I32, I64, Monoid, Program, Tensor, U8, U32, Val, ops};

use crate::harness::{Case, Data, Layout, check, check_all, device};

pub const ORDERS: [fn(Axis) -> Along; 4] =
    [Along::from, Axis::reversed, Axis::exclusive, |axis| axis.reversed().exclusive()];

/// The hash of the elements so far, which shows any that is out of order.
pub fn running_hash(x: Val, along: Along) -> Val {
    let hash = Monoid::new([0, 1], |[a, a_scale], [b, b_scale]| [a * b_scale + b, a_scale * b_scale]);
    hash.scan([x.cast(U32), Val::from(31).cast(U32)], along)[0]
}

#[track_caller]
fn of_row(row: &[f64], function: impl Fn(Val, Axis) -> Val, answer: &[f64]) -> Case {
    let (values, case) = (
        row.to_vec(),
        Case::dynamic([row.len()], |k, [n]| {
            let y = function(k.input("x", F32, [n]), n);
            k.output("y", y.dtype(), [n], y);
        }),
    );
    case.data("x", Data::by(move |at| values[at])).gives("y", answer)
}

#[test]
fn the_ready_scans_give_what_a_plain_loop_does() {
    let (x, ln) = ([3.0, 1.0, 4.0, 4.0, -2.0], f64::ln);
    check_all([
        of_row(&x, |x, n| x.cumsum(n), &[3.0, 4.0, 8.0, 12.0, 10.0]),
        of_row(&x, |x, n| x.cumsum(n.exclusive()), &[0.0, 3.0, 4.0, 8.0, 12.0]),
        of_row(&x, |x, n| x.cumsum(n.reversed()), &[10.0, 7.0, 6.0, 2.0, -2.0]),
        of_row(&x, |x, n| x.cumprod(n.reversed().exclusive()), &[-32.0, -32.0, -8.0, -2.0, 1.0]),
        of_row(&x, |x, n| x.cummin(n), &[3.0, 1.0, 1.0, 1.0, -2.0]),
        of_row(&x, |x, n| x.cummax_with_index(n).1, &[0.0, 0.0, 2.0, 2.0, 2.0]),
        of_row(&x, |x, n| x.cummax_with_index(n.reversed().exclusive()).1, &[3.0, 3.0, 3.0, 4.0, -1.0]),
        of_row(&[0.0, ln(2.0), ln(5.0)], |x, n| x.logcumsumexp(n), &[0.0, ln(3.0), ln(8.0)]),
        of_row(&x, |x, n| ops::linear_recurrence(0.5, x, 2.0, n), &[4.0, 3.0, 5.5, 6.75, 1.375]),
    ]);
}

#[test]
fn each_order_along_each_axis() {
    let shapes = [[3, 5, 700], [2, 300, 12], [150, 3, 7]];
    check_all(ORDERS.into_iter().flat_map(|order| {
        shapes.into_iter().zip([2, 1, 0]).flat_map(move |(shape, along)| {
            [true, false].map(|exactly| {
                let case = Case::declared(shape, exactly, |k, axes| {
                    k.output("y", U32, axes, running_hash(k.input("x", I32, axes), order(axes[along])));
                });
                case.sample(14)
            })
        })
    }));
}

#[test]
fn a_chain_has_several_levels() {
    check_all(ORDERS.into_iter().flat_map(|order| {
        let row = Case::dynamic([36_001], |k, [n]| {
            k.output("y", U32, [n], running_hash(k.input("x", I32, [n]), order(n)))
        });
        let columns = Case::dynamic([1100, 34], |k, [n, c]| {
            k.output("y", I64, [n, c], k.input("x", I32, [n, c]).cumsum(order(n)));
        });
        [
            row.under("a0=32x1x1:grid").under("a0=128x1x3:grid").under("a0=32x1x2:loop").sample(0),
            columns
                .under("a1=32x1x1:grid a0=1x1x4:grid")
                .under("a1=8x2x1:grid a0=16x1x1:grid first=a0")
                .sample(0),
        ]
    }));
}

#[test]
fn short_empty_strided_and_split_axes() {
    let sums = |shape: [usize; 2], exactly: bool| {
        Case::declared(shape, exactly, |k, [rows, n]| {
            k.output("y", F32, [rows, n], k.input("x", BF16, [rows, n]).cumsum(n.reversed()));
        })
    };
    let split = Case::exact([3, 96, 8], |k, [rows, n, group]| {
        let x = k.input("x", I32, [rows, n]);
        n.split_by(group);
        k.output("y", U32, [rows, n], running_hash(x - x.max(group), n.into()));
    });
    let shapes = [[100, 3], [5, 1], [4, 0], [0, 9]]
        .into_iter()
        .flat_map(|shape| [sums(shape, true), sums(shape, false)]);
    check_all(shapes.chain([sums([9, 130], false).layout("x", Layout::ordered(&[1, 0])), split]));
}

#[test]
fn a_nan_or_an_infinity_midway_spoils_only_what_follows() {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let row = |special: f64| Vec::from_iter((0..600).map(|at| if at == 300 { special } else { 1.0 }));
    let after = |before: &dyn Fn(f64) -> f64, after: f64| {
        Vec::from_iter((0..600).map(|at| if at < 300 { before(at.into()) } else { after }))
    };
    check_all([inf, nan].into_iter().flat_map(|special| {
        [
            of_row(&row(special), |x, n| x.cumsum(n), &after(&|at| at + 1.0, special)),
            of_row(&row(special), |x, n| x.cummax(n), &after(&|_| 1.0, special)),
            of_row(&row(special), |x, n| x.cummax_with_index(n).1, &after(&|_| 0.0, 300.0)),
            of_row(&row(special), |x, n| x.logcumsumexp(n), &after(&|at| 1.0 + (at + 1.0).ln(), special)),
        ]
    }));
}

#[test]
fn logcumsumexp_may_start_with_minus_infinity_and_ignores_an_offset() {
    let row = Vec::from_iter((0..500).map(|at| if at < 200 { f64::NEG_INFINITY } else { 1000.0 }));
    let answer = Vec::from_iter((0..500).map(|at| 1000.0 + f64::from(at - 199).max(0.0).ln()));
    check(of_row(&row, |x, n| x.logcumsumexp(n), &answer));
}

#[test]
fn floats_keep_to_the_sharp_bounds() {
    check_all([F32, F64].map(|dtype| {
        let case = Case::dynamic([2, 3000], |k, [rows, n]| {
            let x = k.input("x", dtype, [rows, n]);
            k.output("sum", dtype, [rows, n], x.cumsum(n));
            k.output("product", dtype, [rows, n], (1.0 + x * 0.01).cumprod(n));
            k.output("log", dtype, [rows, n], x.logcumsumexp(n));
            k.output("state", dtype, [rows, n], ops::linear_recurrence(x.sigmoid(), x, 1.0, n));
        });
        case.data("x", Data::Between(-3.0, 3.0)).sharp().sample(10)
    }));
}

#[test]
fn scans_fuse_with_reductions_and_with_each_other() {
    let of = |define: fn(Val, Axis, Axis) -> (Val, Vec<Axis>)| {
        Case::dynamic([6, 260], |k, [rows, n]| {
            let (y, axes) = define(k.input("x", I32, [rows, n]), rows, n);
            k.output("y", y.dtype(), axes, y);
        })
    };
    check_all([
        of(|x, rows, n| ((x - x.max(n)).cumsum(n), vec![rows, n])),
        of(|x, rows, n| (x.cumsum(n).max(n), vec![rows])),
        of(|x, rows, n| (x.cumsum(n) - x.cumsum(n).min(n), vec![rows, n])),
        of(|x, rows, n| (x.cumsum(n).cumsum(rows), vec![rows, n])),
        of(|x, rows, n| (x.cumsum(n).cummax(n), vec![rows, n])),
        of(|x, rows, n| (x.cumsum(n) * x.cumsum(n.reversed()), vec![rows, n])),
        of(|x, rows, n| (x.sum(n).cumsum(rows) + x, vec![rows, n])),
        of(|x, rows, n| (x.cumsum(n).sum(rows), vec![n])),
        of(|x, rows, n| (crate::monoids::polynomial_hash(x.cumsum(n), &[n]), vec![rows])),
        of(|x, rows, n| (x.cumsum(n) - x.cumsum(n).at(n, n.index() / 2), vec![rows, n])),
        of(|x, rows, n| {
            (x.cummax_with_index(n).1.at(rows, 1) + x.at(n, x.gt(0).cumsum(n.exclusive())), vec![rows, n])
        }),
    ]);
}

#[test]
fn a_long_row_may_be_scanned_both_ways_and_totalled() {
    let case = Case::dynamic([40_000], |k, [n]| {
        let x = k.input("x", I32, [n]);
        k.output("y", I64, [n], x.cumsum(n) * x.cummax(n.reversed()));
        k.output("total", I64, [], x.sum(n));
        k.output("hash", U32, [], crate::monoids::polynomial_hash(x.cumsum(n), &[n]));
    });
    check(case.sample(4));
}

#[test]
fn a_selective_scan_stores_no_state() {
    let case = Case::exact([200, 24, 16], |k, [time, channels, state]| {
        let (x, step) = (k.input("x", F32, [time, channels]), k.input("step", F32, [time, channels]));
        let decay = (step * k.input("a", F32, [channels, state])).exp();
        let h = ops::linear_recurrence(decay, step * x * k.input("b", F32, [time, state]), 0.0, time);
        k.output("y", F32, [time, channels], (h * k.input("c", F32, [time, state])).sum(state));
    });
    check(case.data("step", Data::Between(0.01, 0.3)).data("a", Data::Between(-2.0, -0.1)).launches(2));
}

#[test]
fn a_scan_may_be_written_in_place() {
    check(Case::dynamic([3, 900], |k, [rows, n]| {
        let x = k.inout("x", F32, [rows, n]);
        x.write(k.input("keep", BOOL, [n]).select(x.read(), 0.0).cumsum(n.reversed()));
    }));
}

#[test]
#[ignore = "needs a GPU"]
fn long_rows_keep_their_digits_and_their_bits() {
    let device = device();
    let sums = |dtype, stored| {
        let program = Program::build("sums", |k| {
            let n = k.axis("n");
            k.output("y", stored, [n], k.input("x", dtype, [n]).cumsum(n));
        });
        device.compile(&program.unwrap()).unwrap()
    };
    let last = |y: &Tensor| y.slice(0, y.numel() - 1..).unwrap().to_f64().unwrap()[0];
    let (of_floats, ones) =
        (sums(F32, F32), Tensor::from_slice(&device, &[1 << 25], &vec![1f32; 1 << 25]).unwrap());
    let total = last(&of_floats.call().input("x", &ones).run().unwrap()["y"]);
    assert!((total / 33554432.0 - 1.0).abs() <= 1e-6, "{total}");

    let noise = Vec::from_iter((0..1 << 24).map(|at| (at as f32).sin()));
    let noise = Tensor::from_slice(&device, &[noise.len()], &noise).unwrap();
    let run = || of_floats.call().input("x", &noise).run().unwrap()["y"].to_bytes().unwrap();
    let first = run();
    assert!((0..8).all(|_| run() == first));

    let count = (1 << 32) + 77;
    let threes = Tensor::from_slice(&device, &[1], &[3u8]).unwrap().expand(&[count]).unwrap();
    let y = sums(U8, U32).call().input("x", &threes).run().unwrap()["y"].clone();
    for at in [0, 1 << 31, (1 << 32) - 1, 1 << 32, count - 1] {
        assert_eq!(last(&y.slice(0, ..at + 1).unwrap()), f64::from((3 * (at + 1)) as u32));
    }
}

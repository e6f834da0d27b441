//! Every read of an inout sees the values from before the call.

use warpfold::{Axis, BF16, F32, Val, ops};
use warpfold_ir::target::Target;

use crate::harness::{Case, Layout, check, check_all};

#[test]
fn outputs_of_several_ranks() {
    let case = Case::dynamic([5, 136], |k, [rows, n]| {
        let (residual, peak) = (k.inout("residual", BF16, [rows, n]), k.inout("peak", F32, [rows]));
        let h = (k.input("x", BF16, [rows, n]) + residual.read()).round_to(BF16);
        residual.write(h);
        peak.write(peak.read().maximum(h.max(n)));
        k.output("y", F32, [rows, n], ops::rms_norm(h, peak.read(), n, 1e-6));
    });
    check(case.launches(1));
}

#[test]
fn reads_of_other_elements() {
    let updates: [fn(Val, Axis, Axis) -> Val; 7] = [
        |x, _, n| x.at(n, n.length() - 1 - n.index()),
        |x, _, n| x.gather(n, n.index() + 1, 0.0) + x.sum(n),
        |x, rows, n| x.gather(rows, rows.index() - 1, 0.0) + x.sum(n),
        |x, rows, n| x.at(n, 0) + x.at(rows, 0) + x,
        |x, rows, n| x - x.sum(rows) - x.max(n),
        |x, _, n| x - x.at(n, x.argmin(n)),
        |x, rows, n| x - x.sum([rows, n]),
    ];
    check_all(updates.into_iter().enumerate().map(|(index, update)| {
        let case = Case::declared([9, 72], index % 2 == 1, |k, [rows, n]| {
            let x = k.inout("x", F32, [rows, n]);
            x.write(update(x.read(), rows, n));
        });
        case.sample(20)
    }));
}

#[test]
fn a_swap() {
    let case = Case::dynamic([50], |k, [n]| {
        let (a, b) = (k.inout("a", F32, [n]), k.inout("b", F32, [n]));
        a.write(b.read().at(n, n.length() - 1 - n.index()));
        b.write(a.read());
    });
    check(case.sample(12));
}

#[test]
fn running_statistics() {
    let case = Case::exact([6, 5, 16], |k, [n, c, pixels]| {
        let (x, running) = (k.input("x", F32, [n, c, pixels]), k.inout("running", F32, [c]));
        running.write(0.5 * running.read() + (x - running.read()).sum([n, pixels]));
    });
    check(case.launches(2).sample(25));
}

#[test]
fn a_write_that_goes_by_way_of_scratch_takes_no_more_shared_memory() {
    let case = Case::exact([6, 16], |k, [rows, n]| {
        let (x, z) = (k.input("x", F32, [rows, n]), k.inout("z", F32, [rows, n]));
        z.write(z.read().gather(rows, n.index(), 2.0));
        k.output("sums", F32, [rows], (x + z.read()).sum(n));
        for name in ["first", "second"] {
            k.output(name, F32, [rows, n], x + z.read());
        }
    });
    let case = case.layout("z", Layout::dense().offset(1)).simulating(Target::ALL[0]);
    check(case.under("a1=2x1x8:whole a0=64x1x1:whole stage=both").sample(0));
}

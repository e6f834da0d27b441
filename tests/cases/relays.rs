//! Rows that blocks share by waiting for each other.

use warpfold::{BF16, F32, F64, I32, I64, ops};
use warpfold_ir::target::Target;

use crate::harness::{Case, Data, Layout, check, check_all};

const RELAYS: &[&str] = &["relay !peeled", "relay loads", "relay stores", "relay tail", "relay dealt"];

#[test]
fn rows_of_any_length() {
    check_all(
        [([3, 1000], true), ([1, 333], true), ([5, 517], false), ([2, 0], false), ([0, 200], false)].map(
            |(shape, exactly)| {
                let case = Case::declared(shape, exactly, |k, [rows, n]| {
                    let x = k.input("x", BF16, [rows, n]);
                    k.output(
                        "y",
                        BF16,
                        [rows, n],
                        x * k.input("w", F32, [n]) - x.sum(n) * k.input("b", F32, [rows]),
                    );
                    k.output("largest", F32, [rows], x.max(n));
                });
                case.covers(if shape.contains(&0) { &RELAYS[..1] } else { RELAYS }).sample(0)
            },
        ),
    );
}

#[test]
fn states_of_several_words_and_stores_in_both_passes() {
    let case = Case::exact([4, 301], |k, [rows, n]| {
        let (x, y) = (k.input("x", F64, [rows, n]), k.inout("y", F32, [rows, n]));
        k.output("twice", F64, [rows, n], x * 2.0);
        k.output("marks", I64, [rows, n], x.argmax(n) + x.gt(0).any(n).cast(I64) - n.index());
        y.write(ops::layer_norm(y.read(), 1.0, 0.0, n, 1e-5));
    });
    let case = case.data("y", Data::Between(-2.0, 2.0)).layout("y", Layout::dense().offset(1));
    check_all([
        case.clone().covers(RELAYS).covers(&["relay peeled"]).sample(0),
        case.simulating(Target::ALL[0]).covers(&RELAYS[..2]).sample(0),
    ]);
}

#[test]
fn strips_of_columns() {
    check_all([true, false].map(|exactly| {
        let case = Case::declared([300, 44], exactly, |k, [rows, n]| {
            k.output("y", F32, [rows, n], ops::softmax(k.input("x", F32, [rows, n]), rows));
        });
        case.under("a1=8x4x1:grid a0=8x1x2:relay/3").covers(RELAYS).sample(0)
    }));
}

#[test]
fn a_block_takes_both_passes_once_the_tiles_outnumber_the_lag() {
    let case = Case::exact([9, 1 << 17], |k, [rows, n]| {
        let x = k.input("x", I32, [rows, n]);
        k.output("y", I32, [rows, n], x - x.sum(n));
    });
    check(
        case.under("a1=64x4x4:relay/8 a0=1x1x1:grid")
            .under("a1=64x4x4:relay/4 a0=1x1x1:grid stage=both backwards")
            .sample(0),
    );
}

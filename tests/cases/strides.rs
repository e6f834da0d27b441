//! Inputs and outputs with any strides.

use warpfold::{BF16, F32, I64};

use crate::harness::{Case, Layout, check_all};

fn layouts() -> Vec<Layout> {
    vec![
        Layout::ordered(&[2, 1, 0]),
        Layout::ordered(&[1, 0, 2]),
        Layout::dense().pad(2, 8),
        Layout::dense().pad(2, 3).pad(1, 1).offset(1),
        Layout::dense().step(2, 2),
        Layout::dense().step(2, -1),
        Layout::dense().step(0, -1).step(1, -2),
        Layout::ordered(&[0, 2, 1]).step(1, -1),
    ]
}

fn case(index: usize) -> Case {
    let case = Case::declared([3, 4, 40], index.is_multiple_of(2), |k, [a, b, c]| {
        let x = k.input("x", BF16, [a, b, c]);
        k.output("y", F32, [a, b, c], x - x.sum(c));
        k.output("where", I64, [a, b], x.argmax(c));
    });
    case.sample(10).launches(1)
}

#[test]
fn inputs() {
    let expanded = [0, 1, 2].map(|dim| Layout::dense().step(dim, 0));
    check_all(
        layouts().into_iter().chain(expanded).enumerate().map(|(index, it)| case(index).layout("x", it)),
    );
}

#[test]
fn outputs() {
    let place = Layout::ordered(&[1, 0]).step(0, -3);
    let cases = layouts().into_iter().enumerate();
    check_all(
        cases.map(|(index, layout)| case(index + 1).layout("y", layout).layout("where", place.clone())),
    );
}

#[test]
fn reduced_axes_merge_only_where_the_strides_allow() {
    check_all(layouts().into_iter().enumerate().map(|(index, layout)| {
        let case = Case::declared([3, 6, 8], index % 2 == 1, |k, [a, b, c]| {
            let x = k.input("x", F32, [a, b, c]);
            k.output("y", F32, [a], (x * (b.index() * 8 + c.index())).sum([b, c]));
        });
        case.layout("x", layout).sample(6)
    }));
}

#[test]
fn a_staged_vector_may_span_two_dims_whatever_covers_the_inner() {
    let transposed =
        Case::exact([24, 2], |k, [n, pair]| k.output("y", F32, [n, pair], k.input("x", F32, [pair, n])));
    let summed = Case::exact([5, 8, 3], |k, [a, b, c]| {
        let x = k.inout("x", F32, [a, b, c]);
        x.write(x.read().sum([a, c]));
    });
    check_all([
        transposed.under("a0=32x4x1:whole a1=1x2x1:grid stage=both"),
        summed.under("a0=8x5x1:whole/2 a1=12x2x1:grid a2=1x3x1:loop stage=loads buffers=3"),
    ]);
}

//! Sums that are taken in the same pass as the statistics that their terms use, and functions that are taken out of extrema.

use warpfold::{Axis, BF16, DType, F32, F64, Val, internals, ops};
use warpfold_compile::Compiler;
use warpfold_ir::graph::{Node, NodeId};
use warpfold_ir::scalar::Op;
use warpfold_ir::target::Target;

use crate::harness::{Case, Data, Trial, check_all, device};

type Function = fn(Val, Val, Axis) -> Val;

const WEIGHTED: [Function; 6] = [
    |x, v, n| (ops::softmax(x, n) * v).sum(n),
    |x, v, n| ((x - x.max(n)).exp() * v).mean(n),
    |x, _, n| x.logsumexp(n) - (ops::softmax(x, n) * x).sum(n),
    |x, v, n| (-ops::softmax(x, n) * (v * v)).sum(n),
    |x, v, n| (-(ops::softmax(x, n) * v.abs())).sum(n) + (ops::softmax(x, n) * v).sum(n) * x.max(n),
    |x, v, n| ((x - x.max(n)).exp() * v).sum(n) / (x - x.max(n)).exp().sum(n),
];

const CENTRED: [Function; 4] = [
    |x, _, n| (x - x.mean(n)).square().mean(n),
    |x, y, n| ((x - x.mean(n)) * (y - y.sum(n) / n.length())).sum(n),
    |x, _, n| {
        let d = x - x.mean(n);
        (d.square() * d).mean(n) + d.square().square().mean(n)
    },
    |x, y, n| ((x - x.mean(n)).square() * (y - y.var_mean(n, 0).1)).sum(n),
];

#[track_caller]
fn of(function: Function, dtype: DType, lengths: [usize; 2], along: usize) -> Case {
    Case::dynamic(lengths, |k, axes| {
        let y = function(k.input("x", dtype, axes), k.input("v", dtype, axes), axes[along]);
        k.output("y", y.dtype(), [axes[1 - along]], y);
    })
}

fn all() -> impl Iterator<Item = Function> {
    WEIGHTED.into_iter().chain(CENTRED)
}

#[test]
fn they_are_right_under_every_kind_of_schedule() {
    check_all(all().flat_map(|function| {
        [of(function, F32, [3, 700], 1), of(function, BF16, [300, 8], 0), of(function, F64, [2, 130], 1)].map(
            |case| {
                case.data("x", Data::Between(-9.0, 5.0))
                    .data("v", Data::Between(1.0, 300.0))
                    .sharp()
                    .sample(6)
            },
        )
    }));
}

#[test]
fn no_reduction_waits_for_another() {
    for function in all() {
        let program = of(function, F32, [1, 1], 0).program;
        let compiler = Compiler::new(internals::graph(&program), Target::H100, Default::default()).unwrap();
        let graph = compiler.expanded(&Default::default());
        for id in graph.live_nodes().into_iter().filter_map(|id| graph.reduction_of(id)) {
            let needed = graph.reachable(graph.reduction(id).elements.iter().copied());
            assert!(needed.iter().all(|&it| graph.reduction_of(it).is_none()), "{graph}");
        }
    }
}

#[test]
fn special_values_and_empty_rows_give_what_two_passes_do() {
    for function in all() {
        for (lengths, special) in [([40, 100], 30), ([3, 0], 0), ([3, 1], 0)] {
            let case = of(function, F32, lengths, 1)
                .data("x", Data::Special(special))
                .data("v", Data::Special(special));
            Trial::new(&case).unwrap().run(&device(), &[]).unwrap();
        }
    }
}

#[test]
fn masked_scores_weigh_nothing_however_large_their_factors() {
    check_all([f64::NEG_INFINITY, -1e30, f32::MIN.into()].map(|masked| {
        let case = of(
            |x, v, n| (ops::softmax(x, n) * v * v).sum(n) + (ops::softmax(x, n) * v).sum(n),
            F32,
            [2, 3000],
            1,
        );
        let is_live = |at: usize| (2900..2910).contains(&(at % 3000));
        case.data("x", Data::by(move |at| if is_live(at) { 7.0 } else { masked }))
            .data("v", Data::by(move |at| if is_live(at) { 3.0 } else { 1e25 }))
            .gives("y", [12.0])
    }));
}

#[test]
fn a_weighted_mean_keeps_its_range_and_a_spread_ignores_an_offset() {
    let large = of(WEIGHTED[0], F32, [1, 5000], 1).data("x", [1.0]).data("v", [3e37]).gives("y", [3e37]);
    let offset = of(CENTRED[0], F32, [2, 4096], 1).data("x", [1e6 - 0.5, 1e6 + 0.5]).gives("y", [0.25]);
    let outlier = Data::by(|at| if at == 0 { 4096.0 } else { 0.0 });
    check_all([large, offset, of(CENTRED[0], F32, [1, 4096], 1).data("x", outlier).gives("y", [4095.0])]);
}

#[test]
fn attention_shares_its_maximum_among_the_values() {
    check_all([true, false].map(|exactly| {
        let case = Case::declared([2, 2, 300, 8, 16], exactly, |k, [b, g, n, d, e]| {
            let scores = (k.input("q", BF16, [b, g, d]) * k.input("k", BF16, [b, n, d])).sum(d) * 0.125;
            k.output("o", F32, [b, g, e], (ops::softmax(scores, n) * k.input("v", BF16, [b, n, e])).sum(n));
        });
        case.sharp()
    }));
}

#[test]
fn a_covariance_matrix_shares_its_centres() {
    let case = Case::exact([500, 4, 6], |k, [n, i, j]| {
        let (x, y) = (k.input("x", F32, [n, i]), k.input("y", F32, [n, j]));
        k.output("c", F32, [i, j], ((x - x.mean(n)) * (y - y.mean(n))).mean(n));
    });
    check_all([case.data("x", Data::Between(10.0, 11.0)).sharp()]);
}

const RISING: [Function; 5] = [
    |x, _, n| ((x * 0.02).tanh() * 50.0).exp().max(n),
    |x, v, n| (x * v).sigmoid().min(n),
    |x, _, n| (x.cast(F64) * 0.5).tanh().abs_max(n),
    |x, _, n| x.erf().abs().min(n),
    |x, v, n| (x - v).exp().max(n),
];

#[test]
fn a_rising_function_is_taken_once_for_an_extremum() {
    for function in RISING {
        let program = Case::exact([3, 50], |k, axes| {
            let y = function(k.input("x", F32, axes), k.input("v", F32, axes), axes[1]);
            k.output("y", y.dtype(), [axes[0]], y);
        })
        .program;
        let compiler = Compiler::new(internals::graph(&program), Target::H100, Default::default()).unwrap();
        let graph = compiler.expanded(&Default::default());
        let is_function = |&id: &NodeId| matches!(graph.node(id), Node::Apply(Op::Math(_), _));
        let counts: Vec<usize> =
            graph.live_nodes().into_iter().filter(is_function).map(|id| graph.axes_of(id).len()).collect();
        assert!(!counts.is_empty() && counts.iter().all(|&axes| axes == 1), "{graph}");
    }
}

#[test]
fn extrema_of_functions_keep_their_special_values_and_empty_rows() {
    let falling: [Function; 3] = [
        |x, _, n| (x.tanh() * -2.0).exp().max(n),
        |x, _, n| x.sigmoid().abs().max(n),
        |x, _, n| (x.exp() * 0.0).min(n) + x.log().max(n),
    ];
    for function in RISING.into_iter().chain(falling) {
        for (dtype, lengths, special) in
            [(F32, [40, 100], 30), (F64, [40, 100], 90), (F32, [3, 0], 0), (F64, [3, 1], 0)]
        {
            let case = of(function, dtype, lengths, 1).data("x", Data::Special(special));
            Trial::new(&case).unwrap().run(&device(), &[]).unwrap();
        }
    }
}

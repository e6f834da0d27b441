//! Programs with a sharded axis, on several ranks in this process.

use std::thread;

use warpfold::{
    ArgumentError, Axis, BF16, Builder, Communicator, Error, F32, I64, Monoid, Options, Program, Scenario,
    Tensor, ops,
};

use crate::harness::{Case, Data, Trial};

const SPLITS: [&[usize]; 3] = [&[70], &[35, 35], &[0, 3, 66, 0, 1]];

/// Holds a program over `[3, 70]`, with its columns sharded in each of a few ways, to its unsharded reference.
fn check_sharded(data: &[(&str, Data)], define: impl Fn(&Builder, [Axis; 2])) {
    let case =
        data.iter().fold(Case::dynamic([3, 70], &define), |case, (name, data)| case.data(name, data.clone()));
    let sharded = Program::build("sharded", |k| define(k, [k.axis("a"), k.axis("b").sharded()])).unwrap();
    for parts in SPLITS {
        let trial = Trial::new(&case).unwrap();
        trial.require_constrained().unwrap();
        trial
            .run_sharded(&sharded, "b", parts)
            .unwrap_or_else(|text| panic!("in parts of {parts:?}: {text}"));
    }
}

fn loss_and_gradient(k: &Builder, [rows, vocab]: [Axis; 2]) {
    let (logits, labels) = (k.input("x", BF16, [rows, vocab]), k.input("labels", I64, [rows]));
    let loss = ops::cross_entropy(logits, labels, vocab);
    k.output("loss", F32, [rows], loss);
    k.output("gradient", BF16, [rows, vocab], k.gradient(loss, 1.0, [logits])[0]);
}

#[test]
fn reductions_and_indices_cover_all_ranks() {
    check_sharded(&[], |k, [rows, columns]| {
        let x = k.input("x", F32, [rows, columns]);
        let last_positive = Monoid::new([0.0], |[a], [b]| [b.gt(0).select(b, a)]);
        k.output("mean", F32, [rows], x.mean(columns));
        k.output("variance", F32, [rows], x.var(columns, 1));
        k.output("best", I64, [rows], x.argmax(columns));
        k.output("last", F32, [rows], last_positive.reduce([x.maximum(0)], columns)[0]);
        k.output("place", I64, [columns], columns.index() + columns.length());
    });
}

#[test]
fn a_forced_mode_leaves_the_ranks_in_one_order() {
    let define = |k: &Builder, [rows, columns]: [Axis; 2]| {
        let x = k.input("x", F32, [rows, columns.at_most(70)]);
        k.output("total", F32, [rows], x.sum(columns));
        k.output("share", F32, [rows, columns], ops::softmax(x, columns));
    };
    let sharded = Program::build("sharded", |k| define(k, [k.axis("a"), k.axis("b").sharded()])).unwrap();
    for force in [Options::force_looped, Options::force_persistent] {
        let case = Case::dynamic([3, 70], define).options(force);
        Trial::new(&case).unwrap().run_sharded(&sharded, "b", &[1, 3, 50, 0, 1, 2, 8, 5]).unwrap();
    }
}

#[test]
fn a_weighted_sum_does_not_ride_with_the_maximum_that_its_collective_waits_for() {
    let define = |k: &Builder, [rows, columns]: [Axis; 2]| {
        let x = k.input("x", F32, [rows, columns]);
        let (peak, weights) = (x.max(rows), k.input("w", F32, [rows, columns]));
        k.output("y", F32, [columns], ((x - peak).exp() * (peak * weights).sum(columns)).sum(rows));
    };
    let sharded = Program::build("sharded", |k| define(k, [k.axis("a"), k.axis("b").sharded()])).unwrap();
    Trial::new(&Case::dynamic([100, 5], define)).unwrap().run_sharded(&sharded, "b", &[3, 0, 2]).unwrap();
}

#[test]
fn every_rank_breaks_a_tie_of_zeros_alike() {
    let define = |k: &Builder, [rows, columns]: [Axis; 2]| {
        let (x, places) = (k.input("x", F32, [rows, columns]), k.axis("places").exactly(3));
        k.output("y", F32, [rows, places], x.top_k(columns, places).0);
    };
    let sharded = Program::build("sharded", |k| define(k, [k.axis("a"), k.axis("b").sharded()])).unwrap();
    let case = Case::dynamic([33, 3], define).data("x", [-0.0, 0.0, 0.0, -0.0, -0.0]);
    Trial::new(&case).unwrap().run_sharded(&sharded, "b", &[0, 0, 1, 0, 1, 0, 1, 0]).unwrap();
}

#[test]
fn scans_carry_across_ranks() {
    check_sharded(&[], |k, [rows, columns]| {
        k.output("y", F32, [rows, columns], k.input("x", F32, [rows, columns]).cumsum(columns));
    });
}

#[test]
fn cross_entropy_has_its_gradient() {
    check_sharded(
        &[("x", Data::Between(-3.0, 3.0)), ("labels", [0.0, 36.0, 69.0].into())],
        loss_and_gradient,
    );
}

#[test]
fn cross_entropy_takes_one_small_collective() {
    let program = Program::build("loss", |k| {
        loss_and_gradient(k, [k.axis("rows").exactly(64), k.axis("vocab").sharded()])
    });
    let scenario = Scenario::new().length("vocab", 4096..=4096).length("ranks of vocab", 8..=8);
    let text = program.unwrap().explain(&scenario).unwrap();
    let collectives: Vec<&str> =
        text.lines().map(str::trim).filter(|line| line.contains("collective")).collect();
    assert_eq!(
        collectives,
        [format!("then collective 0: an all-gather of {} bytes from each rank", 64 * 12)]
    );
}

#[test]
fn a_sort_along_it_is_a_mistake_with_a_line() {
    let outcome = Program::build("sort", |k| {
        let n = k.axis("n").sharded();
        k.output("y", F32, [n], k.input("x", F32, [n]).sort(n));
    });
    let (text, place) = (outcome.unwrap_err().to_string(), format!("shards.rs:{}", line!() - 2));
    assert!(text.contains("sort along") && text.contains(&place), "{text}");
}

#[test]
fn ranks_that_disagree_all_get_an_error() {
    let program = Program::build("sums", |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns").sharded());
        k.output("y", F32, [rows], k.input("x", F32, [rows, columns]).sum(columns));
    });
    let program = program.unwrap();
    let check = |rank: Communicator| {
        let x = Tensor::zeros(rank.device(), F32, &[2 + rank.rank(), 4]).unwrap();
        let outcome =
            rank.device().compile(&program).unwrap().call().communicator(&rank).input("x", &x).check_ranks();
        assert!(matches!(outcome, Err(Error::Argument(ArgumentError::Ranks { .. }))), "{outcome:?}");
    };
    thread::scope(|scope| {
        Communicator::simulators(2).into_iter().for_each(|rank| _ = scope.spawn(|| check(rank)))
    });
}

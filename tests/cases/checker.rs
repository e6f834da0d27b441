//! That the reference refuses wrong answers, passes right ones, and says where it can tell neither.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use warpfold::{Axis, Device, Element, Error, F32, I32, I64, Outputs, Program, Reference, Tensor, Val, ops};

use crate::harness::{Case, Data, check, device};

fn normal(seed: u64, count: usize, mean: f32, deviation: f32) -> Vec<f32> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut draw = || {
        (-2.0 * (1.0 - rng.random::<f32>()).ln()).sqrt() * (std::f32::consts::TAU * rng.random::<f32>()).cos()
    };
    (0..count).map(|_| mean + deviation * draw()).collect()
}

/// The reference's answer for a row, and the device's.
fn run(program: &Program, row: &[f32]) -> (Reference, Outputs) {
    let device = device();
    let (kernel, x) =
        (device.compile(program).unwrap(), Tensor::from_slice(&device, &[row.len()], row).unwrap());
    let call = kernel.call().input("x", &x);
    (call.reference().unwrap(), call.run().unwrap())
}

fn reduction(function: fn(Val, Axis) -> Val) -> Program {
    let program = Program::build("reduction", |k| {
        let n = k.axis("n");
        k.output("y", F32, [], function(k.input("x", F32, [n]), n));
    });
    program.unwrap()
}

fn passes<T: Element>(reference: &Reference, name: &str, shape: &[usize], found: &[T]) -> bool {
    match reference.check(name, &Tensor::from_slice(&Device::simulator(), shape, found).unwrap()) {
        Ok(()) => true,
        Err(Error::Mismatch(_)) => false,
        Err(other) => panic!("{other}"),
    }
}

fn top_of_softmax() -> Program {
    let program = Program::build("router", |k| {
        let (n, top) = (k.axis("n").at_most(64), k.axis("top").exactly(4));
        let (values, indices) = ops::softmax(k.input("x", F32, [n]), n).top_k(n, top);
        k.output("values", F32, [top], values);
        k.output("indices", I64, [top], indices);
    });
    program.unwrap()
}

#[test]
fn a_top_k_of_inexact_values_is_held_to_its_order() {
    let (reference, outputs) = run(&top_of_softmax(), &normal(1, 64, 0.0, 1.0));
    reference.check_outputs(&outputs).unwrap();
    assert_eq!(["values", "indices"].map(|name| reference.unconstrained(name).unwrap()), [0, 0]);
    assert!(!passes(&reference, "indices", &[4], &[0i64; 4]));
    assert!(!passes(&reference, "values", &[4], &[-12345f32; 4]));
    let mut swapped = outputs["indices"].to_vec::<i64>().unwrap();
    swapped.swap(2, 3);
    assert!(!passes(&reference, "indices", &[4], &swapped));
}

#[test]
fn a_near_tie_may_go_either_way_but_no_further() {
    let mut row = vec![0.0; 64];
    (row[3], row[40], row[9], row[50]) = (1.0, 1f32.next_up(), 0.5, 0.25);
    let (reference, _) = run(&top_of_softmax(), &row);
    let verdicts = [[3i64, 40, 9, 50], [40, 3, 9, 50], [20, 40, 9, 50]]
        .map(|found| passes(&reference, "indices", &[4], &found));
    assert_eq!(verdicts, [true, true, false]);
}

#[test]
fn a_variance_is_bounded_by_its_spread_and_not_by_its_mean() {
    for (mean, factor) in [(1000.0, 1.1), (10000.0, 0.0), (1e6, 1.01)] {
        let (reference, outputs) = run(&reduction(|x, n| x.var(n, 0)), &normal(2, 4096, mean, 1.0));
        assert!(!passes(&reference, "y", &[], &[outputs["y"].to_vec::<f32>().unwrap()[0] * factor]));
        reference.sharp().check_outputs(&outputs).unwrap();
    }
}

#[test]
fn a_sharp_product_does_not_underflow_in_an_order_that_nothing_takes() {
    let mut row = normal(3, 4096, 1.0, 0.1);
    row[0] *= (1.9e-4 / row.iter().map(|&x| f64::from(x)).product::<f64>()) as f32;
    let (reference, outputs) = run(&reduction(|x, n| x.prod(n)), &row);
    let reference = reference.sharp();
    reference.check_outputs(&outputs).unwrap();
    assert!(!passes(&reference, "y", &[], &[0f32]));
}

#[test]
fn a_sharp_sum_misses_no_block() {
    let row = normal(4, 1 << 20, 0.0, 1.0);
    let (reference, outputs) = run(&reduction(|x, n| x.sum(n)), &row);
    let (expected, total) = (reference.sharp().expected("y").unwrap()[0], outputs["y"].to_f64().unwrap()[0]);
    assert_eq!(expected, total);
    let unseen = row.chunks(256).filter(|block| expected == total - f64::from(block.iter().sum::<f32>()));
    assert!(unseen.count() < row.len() / 256 / 20);
}

#[test]
fn sharp_bounds_pass_the_longest_chains_on_one_sided_data() {
    let ramp = Data::by(|at| at as f64 * 1e-4);
    for data in
        [Data::from([0.1]), Data::Between(0.0, 1.0), ramp, Data::by(|at| if at < 4000 { 0.1 } else { -0.3 })]
    {
        let case = Case::exact([8192], |k, [n]| {
            let x = k.input("x", F32, [n]);
            k.output("sum", F32, [], x.sum(n));
            k.output("variance", F32, [], x.var(n, 0));
            k.output("norm", F32, [], x.l2_norm(n));
            k.output("logsumexp", F32, [], x.logsumexp(n));
        });
        check(case.data("x", data).sharp().under("a0=32x1x1:loop").sample(0));
    }
}

#[test]
fn the_bound_covers_a_rescaling_at_every_step() {
    let case = Case::exact([8192], |k, [n]| {
        let x = k.input("x", F32, [n]);
        k.output("y", F32, [], (x - x.max(n)).exp().sum(n));
    });
    let case = case.data("x", Data::by(|at| at as f64 * 1e-6)).under("a0=32x1x1:loop").sample(0);
    let expected = crate::harness::Trial::new(&case).unwrap().expected_of("y")[0];
    // Each of a thread's 256 steps may multiply its sum by an `exp` that is 5.1 roundings off.
    assert!(expected.bound() / expected.value().as_float() > (256.0 * 5.1) * 2f64.powi(-24));
    check(case);
}

#[test]
fn what_the_bounds_cannot_constrain_is_counted() {
    let program = Program::build("open", |k| {
        let n = k.axis("n");
        let x = k.input("x", F32, [n]);
        k.output("bits", I32, [n], x.lt(0).select(x.exp(), x).bitcast(I32));
    });
    let (reference, _) = run(&program.unwrap(), &[-1.0, 2.0, -3.0]);
    assert_eq!(reference.unconstrained("bits").unwrap(), 2);
}

//! What a program says without running a kernel: the reference's answer, its schedules and its PTX.

use super::{counting, in_place, weighted_sum};
use crate::{ArgumentError, Device, Error, F32, Program, Scenario, Tensor};

#[test]
fn the_reference_catches_one_wrong_element_at_either_end() {
    let device = Device::simulator();
    let (x, w) = (counting(&device, &[1000, 2]), counting(&device, &[2]));
    let reference =
        weighted_sum().reference().input("x", &x).input("w", &w).scalar("scale", 1).run().unwrap();
    let right = x.select(1, 1).unwrap();
    reference.check("y", &right).unwrap();
    reference.check_sample("y", &right, 300).unwrap();
    for wrong in [0, 999] {
        let found = Tensor::from_slice(&device, &[1000], &right.to_vec::<f32>().unwrap()).unwrap();
        found.select(0, wrong).unwrap().write(&[-1.0f32]).unwrap();
        let error = reference.check_sample("y", &found, 200).unwrap_err();
        assert!(error.to_string().starts_with(&format!("`y`[{wrong}] is -1.0")), "{error}");
    }
    assert!(matches!(reference.check("y", &w), Err(Error::Argument(_))));
}

#[test]
fn a_check_of_no_outputs_does_not_pass() {
    let device = Device::simulator();
    let (kernel, x) = (device.compile(&in_place(1.0)).unwrap(), counting(&device, &[4, 128]));
    let call = kernel.call().inout("x", &x);
    let checked = call.reference().unwrap().check_outputs(&call.run().unwrap());
    assert!(matches!(checked, Err(Error::Argument(ArgumentError::NothingToCheck))));
}

#[test]
fn a_scenario_with_a_layout_explains_what_the_call_would_do() {
    let device = Device::simulator();
    let (x, w) = (counting(&device, &[64, 32]).transpose(0, 1).unwrap(), counting(&device, &[64]));
    let kernel = device.compile(&weighted_sum()).unwrap();
    let of_call = kernel.call().input("x", &x).input("w", &w).scalar("scale", 1).explain().unwrap();

    let transposed = Scenario::new().length("rows", 32..=32).layout("x", &[1, 32], 0);
    assert!(weighted_sum().explain(&transposed).is_err());
    let transposed = transposed.length("columns", 64..=64);
    assert_eq!(weighted_sum().explain(&transposed).unwrap(), of_call);
    assert!(weighted_sum().ptx(&transposed).unwrap()[0].contains(".entry warpfold_weighted_sum_0("));
}

#[test]
fn a_range_that_no_call_can_be_in_is_refused() {
    let program = Program::build("sum", |k| {
        let n = k.axis("n").at_most(64).multiple_of(8);
        k.output("y", F32, [], k.input("x", F32, [n]).sum(n));
    });
    let explain = |range| program.as_ref().unwrap().explain(&Scenario::new().length("n", range));
    for range in [72..=80, 9..=15] {
        let error = explain(range.clone()).unwrap_err().to_string();
        assert!(error.ends_with(&format!("but `n` is given the range {range:?}")), "{error}");
    }
    assert!(explain(60..=80).unwrap().contains("variant 1 of 1"));
}

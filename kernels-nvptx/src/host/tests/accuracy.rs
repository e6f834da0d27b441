//! The error bounds on ordinary arguments.

use super::hardware::at_every_extreme;
use super::samples::arguments;
use super::{Form, Function, check};
use crate::host::bounds::ulp_f64;

const SAMPLES: usize = 40_000;

fn worst_share(function: Function, form: Form) -> f64 {
    arguments(function, form, SAMPLES).map(|(a, b)| check(function, form, a, b)).fold(0.0, f64::max)
}

#[test]
fn fast_forms_keep_their_bounds_on_the_worst_hardware() {
    for function in Function::ALL {
        let mut worst = worst_share(function, Form::Fast);
        at_every_extreme(|| worst = worst.max(worst_share(function, Form::Fast)));
        println!("fast {function:?}: {worst:.3}");
        assert!(worst > 0.4, "the bound of {function:?} is needlessly loose: {worst} of it was used");
    }
}

#[test]
fn precise_forms_keep_their_bounds() {
    for function in Function::ALL {
        println!("precise {function:?}: {:.3}", worst_share(function, Form::Precise));
    }
}

#[test]
fn double_forms_agree_with_the_platform() {
    for function in Function::ALL {
        worst_share(function, Form::Double);
    }
}

#[test]
fn double_forms_keep_their_bounds_against_exact_values() {
    let rows: Vec<Vec<&str>> =
        include_str!("exact.txt").lines().map(|line| line.split(' ').collect()).collect();
    for function in Function::ALL {
        let mut worst = 0.0f64;
        for row in rows.iter().filter(|row| row[0] == function.name()) {
            let [a, b, nearest, ulps_beyond] = [1, 2, 3, 4].map(|i| row[i].parse::<f64>().unwrap());
            let result = function.evaluate(Form::Double, a, b);
            let ulp = ulp_f64(nearest);
            let ulps = ((result - nearest) / ulp - ulps_beyond).abs();
            let bound = function.error_bound(Form::Double, a, b, nearest) / ulp;
            assert!(ulps <= bound, "{row:?} gave {result:e}, which is {ulps} ulp off");
            worst = worst.max(ulps);
        }
        println!("double {function:?}: {worst:.2} ulp");
        assert!(worst > 0.0, "the table has no inexact row for {function:?}");
    }
}

#[test]
fn sine_and_cosine_survive_the_worst_cancellation() {
    // The f32 nearest to a multiple of π/2, and both sides of the change of reduction.
    for angle in [16_367_173.0 * 72f32.exp2(), 65_536f32.next_down(), 65_536.0, f32::MAX] {
        for function in [Function::Sin, Function::Cos] {
            for form in super::FORMS {
                check(function, form, angle.into(), 0.0);
            }
        }
    }
}

#[test]
fn a_moderate_exponential_has_the_bits_of_any_other() {
    let drawn = arguments(Function::Exp, Form::Double, 100_000).map(|(a, _)| a);
    let subnormal = (0..100_000).map(|step| -700.0 - f64::from(step) * 0.00053);
    for a in drawn.chain(subnormal).filter(|&a| a <= crate::MODERATE_EXPONENT) {
        assert_eq!(
            crate::moderate_exp(a).to_bits(),
            Function::Exp.evaluate(Form::Double, a, 0.0).to_bits(),
            "{a}"
        );
    }
}

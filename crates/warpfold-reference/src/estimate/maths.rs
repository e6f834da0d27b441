//! The functions that a device only approximates.

use warpfold_ir::scalar::{Form, Function, Op};

use super::float::round;
use super::{Float, Format, Operation};

/// How far the host's `f64` functions can be from the truth, relatively.
const HOST_ERROR: f64 = 2.0 * f64::EPSILON;

/// The function that may stand for a float op, unless the op is correctly rounded.
#[inline]
pub fn approximation(operation: &Operation) -> Option<(Function, Form)> {
    let function = match operation.op {
        Op::Div => Function::Div,
        Op::Math(function) => function,
        _ => return None,
    };
    let form = operation.ty.math_form(operation.precise);
    (form == Form::Fast || !matches!(function, Function::Div | Function::Sqrt)).then_some((function, form))
}

/// A function in `f64`. Unary functions ignore `b`.
// Inlined into a loop, every function here is computed ahead of it.
#[inline(never)]
pub fn true_value(function: Function, a: f64, b: f64) -> f64 {
    match function {
        Function::Exp => a.exp(),
        Function::Exp2 => a.exp2(),
        Function::Expm1 => a.exp_m1(),
        Function::Log => a.ln(),
        Function::Log2 => a.log2(),
        Function::Log1p => a.ln_1p(),
        Function::Sqrt => a.sqrt(),
        Function::Rsqrt => a.sqrt().recip(),
        Function::Tanh => a.tanh(),
        Function::Sigmoid if a < 0.0 => a.exp() / (1.0 + a.exp()),
        Function::Sigmoid => (1.0 + (-a).exp()).recip(),
        Function::Erf => libm::erf(a),
        Function::Sin => a.sin(),
        Function::Cos => a.cos(),
        Function::Pow => a.powf(b),
        Function::Div => a / b,
    }
}

impl Operation {
    #[inline]
    pub(super) fn approximate(&self, function: Function, form: Form, a: &Float, b: &Float) -> Float {
        let b = if function.arity() == 2 { *b } else { Float::exact(0.0) };
        let mut result = Float::empty(true_value(function, a.value, b.value));
        let include = |result: &mut Float, x: f64, y: f64| {
            let is_known = (x.to_bits(), y.to_bits()) == (a.value.to_bits(), b.value.to_bits());
            let truth = if is_known { result.value } else { true_value(function, x, y) };
            self.include_outcomes(result, function, form, [x, y], truth);
        };
        let is_ordinary = a.is_finite() && b.is_exact() && (a.low > 0.0 || a.high < 0.0);
        if is_ordinary
            && matches!(function, Function::Exp | Function::Tanh | Function::Sigmoid | Function::Div)
        {
            include(&mut result, a.low, b.low);
            if a.low < a.high {
                include(&mut result, a.high, b.low);
            }
            return result;
        }
        let turning_point = match function {
            Function::Log1p => Some(-1.0),
            Function::Pow => Some(1.0),
            _ => None,
        };
        for x in a.landmarks().chain(turning_point.filter(|&x| a.low < x && x < a.high)) {
            b.landmarks().for_each(|y| include(&mut result, x, y));
        }
        match function {
            Function::Sin | Function::Cos if a.low < a.high => {
                // Between two points, a wave passes the greater of them by at most this.
                let bulge = ((a.high - a.low).powi(2) / 8.0).min(2.0);
                let peak = 1.0 + function.error_bound(form, 0.0, 0.0, 1.0);
                result.include(if result.has_numbers() { result.low } else { 0.0 });
                result.low = (result.low - bulge).max(-peak);
                result.high = (result.high + bulge).min(peak);
                result.rounded(self.ty)
            }
            Function::Pow if a.low.is_sign_negative() && b.low < b.high => Float::undetermined(result.value),
            Function::Pow if a.low < 0.0 && a.low < a.high => {
                Float { nan: result.nan || b.low.fract().abs() > 0.0, ..result }
            }
            _ => result,
        }
    }

    #[inline(always)]
    fn include_outcomes(
        &self,
        result: &mut Float,
        function: Function,
        form: Form,
        [a, b]: [f64; 2],
        truth: f64,
    ) {
        let is_limit = |x: f64| x == 0.0 || x.is_infinite();
        if !truth.is_finite() || (truth == 0.0 && (is_limit(a) || b.is_infinite())) {
            return result.include(truth);
        }
        let error = function.error_bound(form, a, b, truth) + HOST_ERROR * truth.abs();
        let ends = match function {
            // The error near 1 is absolute, so it can change the sign.
            Function::Log | Function::Log2 => [truth - error, truth + error],
            _ => [(truth.abs() - error).max(0.0), truth.abs() + error].map(|end| end.copysign(truth)),
        };
        for end in ends {
            result.include(round(self.ty, end));
            if end.abs() > Format::of(self.ty).largest {
                result.include(f64::INFINITY.copysign(end));
            }
        }
    }
}

//! Functions of values, point by point.

use warpfold_ir::scalar::{Function, Op};

use super::Val;
use super::promotion::{Domain, apply};
use super::value::compute;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident: $function:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(self) -> Val {
            apply(Op::Math(Function::$function), Domain::Floats, &[self])
        }
    )*};
}

macro_rules! roundings {
    ($($(#[$doc:meta])* $name:ident: $op:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(self) -> Val {
            if self.ty().is_float() { apply(Op::$op, Domain::Floats, &[self]) } else { self }
        }
    )*};
}

macro_rules! binary_methods {
    ($($(#[$doc:meta])* $name:ident: $op:expr, $domain:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(self, other: impl Into<Val>) -> Val {
            apply($op, Domain::$domain, &[self, other.into()])
        }
    )*};
}

/// # Maths
impl Val {
    functions! {
        /// `e^self`.
        exp: Exp;
        /// `2^self`.
        exp2: Exp2;
        /// `e^self - 1`, accurate near zero.
        #[doc(alias = "exp_m1")]
        expm1: Expm1;
        /// The natural logarithm.
        #[doc(alias = "ln")]
        log: Log;
        /// The base-2 logarithm.
        log2: Log2;
        /// `log(1 + self)`, accurate near zero.
        #[doc(alias = "ln_1p")]
        log1p: Log1p;
        /// The square root.
        sqrt: Sqrt;
        /// `1 / sqrt(self)`.
        rsqrt: Rsqrt;
        /// The hyperbolic tangent.
        tanh: Tanh;
        /// `1 / (1 + e^-self)`.
        sigmoid: Sigmoid;
        /// The error function.
        erf: Erf;
        /// The sine, in radians.
        sin: Sin;
        /// The cosine, in radians.
        cos: Cos;
    }

    roundings! {
        /// Rounds down.
        floor: Floor;
        /// Rounds up.
        ceil: Ceil;
        /// Rounds towards zero.
        trunc: Trunc;
        /// Rounds to the nearest whole number, ties to even.
        round: RoundEven;
    }

    binary_methods! {
        /// `self^other`, as a float, with C's special cases.
        #[doc(alias = "powf", alias = "powi")]
        pow: Op::Math(Function::Pow), Floats;
        /// The lesser of the two. A NaN wins.
        minimum: Op::Min, Numbers;
        /// The greater of the two. A NaN wins.
        maximum: Op::Max, Numbers;
    }

    /// `self * self`.
    #[track_caller]
    pub fn square(self) -> Val {
        self * self
    }

    /// The magnitude.
    #[track_caller]
    pub fn abs(self) -> Val {
        let ty = self.ty();
        if ty.is_float() || ty.is_signed() { apply(Op::Abs, Domain::Numbers, &[self]) } else { self }
    }

    /// `self.maximum(low).minimum(high)`. A NaN stays.
    #[track_caller]
    pub fn clamp(self, low: impl Into<Val>, high: impl Into<Val>) -> Val {
        self.maximum(low).minimum(high)
    }
}

/// # Conditions
impl Val {
    binary_methods! {
        /// `self == other`. False with a NaN.
        eq: Op::Eq, Any;
        /// `self != other`. True with a NaN.
        ne: Op::Ne, Any;
        /// `self < other`. False with a NaN.
        lt: Op::Lt, Numbers;
        /// `self <= other`. False with a NaN.
        le: Op::Le, Numbers;
    }

    /// `self > other`. False with a NaN.
    #[track_caller]
    pub fn gt(self, other: impl Into<Val>) -> Val {
        other.into().lt(self)
    }

    /// `self >= other`. False with a NaN.
    #[track_caller]
    pub fn ge(self, other: impl Into<Val>) -> Val {
        other.into().le(self)
    }

    /// Whether it is a NaN.
    #[track_caller]
    pub fn is_nan(self) -> Val {
        self.ne(self)
    }

    /// Whether it is infinite, of either sign.
    #[track_caller]
    pub fn is_infinite(self) -> Val {
        self.abs().eq(f64::INFINITY)
    }

    /// Whether it is neither infinite nor a NaN.
    #[track_caller]
    pub fn is_finite(self) -> Val {
        self.abs().lt(f64::INFINITY)
    }

    /// `then` where this bool is true, and `otherwise` elsewhere. What is not chosen has no effect, even if
    /// it is a NaN.
    #[track_caller]
    pub fn select(self, then: impl Into<Val>, otherwise: impl Into<Val>) -> Val {
        let choices = [then.into(), otherwise.into()];
        compute(|draft| {
            let (condition, choices) = (draft.condition(self, "`select`")?, draft.operands(&choices)?);
            let ty = draft.common_type(Domain::Any, &choices)?;
            let operands = [condition, draft.convert(choices[0], ty)?, draft.convert(choices[1], ty)?];
            Ok(draft.graph.apply(Op::Select, &operands))
        })
    }
}

//! Rust's operators on values.

use std::ops;

use warpfold_ir::scalar::Op;

use super::Val;
use super::promotion::{Domain, apply};

// Only one integer and one float type may stand on the left. With more, Rust could not infer the type of
// `1.0 - x`, and `(1.0 - x).exp()` would not compile.
macro_rules! binary_operators {
    ($($Operator:ident $method:ident, $Assign:ident $assign:ident, [$($Left:ty),*]: $define:expr;)*) => {$(
        impl<T: Into<Val>> ops::$Operator<T> for Val {
            type Output = Val;

            #[track_caller]
            fn $method(self, other: T) -> Val {
                let (op, domain) = $define;
                apply(op, domain, &[self, other.into()])
            }
        }

        impl<T: Into<Val>> ops::$Assign<T> for Val {
            #[track_caller]
            fn $assign(&mut self, other: T) {
                *self = ops::$Operator::$method(*self, other);
            }
        }

        $(impl ops::$Operator<Val> for $Left {
            type Output = Val;

            #[track_caller]
            fn $method(self, other: Val) -> Val {
                ops::$Operator::$method(Val::from(self), other)
            }
        })*
    )*};
}

binary_operators! {
    Add add, AddAssign add_assign, [i64, f64]: (Op::Add, Domain::Numbers);
    Sub sub, SubAssign sub_assign, [i64, f64]: (Op::Sub, Domain::Numbers);
    Mul mul, MulAssign mul_assign, [i64, f64]: (Op::Mul, Domain::Numbers);
    Div div, DivAssign div_assign, [i64, f64]: (Op::Div, Domain::Numbers);
    Rem rem, RemAssign rem_assign, [i64]: (Op::Mod, Domain::Integers("`%`"));
    Shl shl, ShlAssign shl_assign, [i64]: (Op::Shl, Domain::Integers("`<<`"));
    Shr shr, ShrAssign shr_assign, [i64]: (Op::Shr, Domain::Integers("`>>`"));
    BitAnd bitand, BitAndAssign bitand_assign, [i64, bool]: (Op::And, Domain::Bits("`&`"));
    BitOr bitor, BitOrAssign bitor_assign, [i64, bool]: (Op::Or, Domain::Bits("`|`"));
    BitXor bitxor, BitXorAssign bitxor_assign, [i64, bool]: (Op::Xor, Domain::Bits("`^`"));
}

impl ops::Neg for Val {
    type Output = Val;

    #[track_caller]
    fn neg(self) -> Val {
        apply(Op::Neg, Domain::Numbers, &[self])
    }
}

impl ops::Not for Val {
    type Output = Val;

    #[track_caller]
    fn not(self) -> Val {
        apply(Op::Not, Domain::Bits("`!`"), &[self])
    }
}

//! The symbols that kernels link against.

use crate::{double, fast, fp8, microscaling, precise};

macro_rules! export {
    ($symbol:expr, $function:path, ($($argument:ident: $type:ty),+) -> $result:ty) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            extern "C" fn exported($($argument: $type),+) -> $result {
                $function($($argument),+)
            }
        };
    };
}

macro_rules! export_forms {
    ($($name:ident($($argument:ident),+))*) => {$(
        export!(concat!("warpfold_", stringify!($name), "_f32"), fast::$name, ($($argument: f32),+) -> f32);
        export!(
            concat!("warpfold_", stringify!($name), "_precise_f32"),
            precise::$name,
            ($($argument: f32),+) -> f32
        );
        export!(concat!("warpfold_", stringify!($name), "_f64"), double::$name, ($($argument: f64),+) -> f64);
    )*};
}

export_forms! {
    exp(x) exp2(x) expm1(x) log(x) log2(x) log1p(x) sqrt(x) rsqrt(x)
    tanh(x) sigmoid(x) erf(x) sin(x) cos(x) pow(a, b) div(a, b)
}

export!("warpfold_moderate_exp", double::moderate_exp, (x: f64) -> f64);
export!("warpfold_encode_e4m3", fp8::encode_e4m3, (x: f32) -> u32);
export!("warpfold_encode_e5m2", fp8::encode_e5m2, (x: f32) -> u32);
export!("warpfold_decode_e4m3", fp8::decode_e4m3, (code: u32) -> f32);
export!("warpfold_decode_e5m2", fp8::decode_e5m2, (code: u32) -> f32);
export!("warpfold_encode_e2m1", microscaling::encode_e2m1, (x: f32) -> u32);
export!("warpfold_encode_e8m0", microscaling::encode_e8m0, (x: f32) -> u32);
export!("warpfold_decode_e2m1", microscaling::decode_e2m1, (code: u32) -> f32);
export!("warpfold_decode_e8m0", microscaling::decode_e8m0, (code: u32) -> f32);

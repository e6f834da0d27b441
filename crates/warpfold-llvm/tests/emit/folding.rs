//! What the patterns compute, without a GPU: LLVM folds them on constants, and must agree with the IR's
//! own evaluation. The oldest target is used, since its patterns have no inline assembly.

use std::ffi::CString;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{self, CodeModel, RelocMode};
use warpfold_ir::kernel::{Expr, Value};
use warpfold_ir::scalar::{DType, Op, Scalar, Type};
use warpfold_ir::target::Target;

use crate::sketch::{Sketch, legal_ops, packed_dtypes};

fn samples(ty: Type) -> Vec<Scalar> {
    let floats =
        [0.0, -0.0, 1.00390625, 1.01171875, 2.5, -7.5, 1e-7, 500.0, -3e9, 1e30, f64::INFINITY, f64::NAN];
    let ints = [0, 1, -1, 7, -7, 2, -2, 33, 0x1234_5680, i32::MIN.into(), i64::MIN.into(), i64::MAX.into()];
    match ty {
        Type::Bool => vec![Scalar::bool(false), Scalar::bool(true)],
        _ if ty.is_float() => floats.map(|value| Scalar::float(ty, value)).to_vec(),
        _ => ints.map(|value| Scalar::int(ty, value)).to_vec(),
    }
}

fn combinations(types: &[Type]) -> Vec<Vec<Scalar>> {
    types.iter().fold(vec![Vec::new()], |lists, &ty| {
        lists
            .iter()
            .flat_map(|list| samples(ty).into_iter().map(move |last| [&list[..], &[last]].concat()))
            .collect()
    })
}

/// The emitter's own passes leave a constant that is cast to a vector as it is.
fn folded(ir: &str) -> String {
    let (context, text) = (Context::create(), CString::new(ir).unwrap());
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes_with_nul(), "ir");
    let module = context.create_module_from_ir(buffer).unwrap();
    let (triple, level) = (module.get_triple(), OptimizationLevel::None);
    let machine = targets::Target::from_triple(&triple).unwrap().create_target_machine(
        &triple,
        "sm_75",
        "",
        level,
        RelocMode::Default,
        CodeModel::Default,
    );
    module
        .run_passes("instcombine<no-verify-fixpoint>", &machine.unwrap(), PassBuilderOptions::create())
        .unwrap();
    module.print_to_string().to_string()
}

/// Checks that `expr` of each list of constants folds to what `expected` gives.
fn check(types: &[Type], expr: impl Fn(&[Value]) -> Expr, expected: impl Fn(&[Scalar]) -> Option<Scalar>) {
    let mut sketch = Sketch::new();
    let mut cases = Vec::new();
    for constants in combinations(types) {
        let Some(expected) = expected(&constants) else { continue };
        let values: Vec<Value> =
            constants.iter().map(|&value| sketch.define(Expr::Constant(value))).collect();
        let result = sketch.define(expr(&values));
        sketch.keep(result);
        cases.push((expr(&values), constants, expected));
    }
    let ir = folded(&warpfold_llvm::emit_llvm_ir(&sketch.kernel, &Target::ALL[0]).unwrap());
    let stores: Vec<&str> = ir.lines().filter(|line| line.contains("st.global")).collect();
    assert_eq!(stores.len(), cases.len());
    for (store, (expr, constants, expected)) in stores.into_iter().zip(cases) {
        let word = |text: &str| text.split([',', ')']).next()?.parse::<i32>().ok();
        let words: Vec<i32> = store.split(" i32 ").skip(1).filter_map(word).collect();
        let [low, high] = words[..] else { panic!("{expr:?} of {constants:?} did not fold: {store}") };
        let folded = Scalar::from_bits(expected.ty(), u64::from(high as u32) << 32 | u64::from(low as u32));
        let both_nan = folded.as_float().is_nan() && expected.as_float().is_nan();
        assert!(folded == expected || both_nan, "{expr:?} of {constants:?} is {folded}, not {expected}");
    }
}

/// LLVM does not fold the saturating conversion that encodes e2m1. The `four_bits` cases hold that to a table on a GPU.
const UNFOLDED: DType = DType::F4E2M1X2;

/// LLVM gives a 16-bit NaN another payload than a GPU does.
fn has_payload(dtype: DType, elements: &[Scalar]) -> bool {
    matches!(dtype, DType::F16 | DType::BF16) && elements.iter().any(|element| element.as_float().is_nan())
}

#[test]
fn ops_agree_with_evaluation() {
    let folds = |op| !matches!(op, Op::Math(_) | Op::RoundTo(UNFOLDED) | Op::Encode(UNFOLDED));
    for (op, types) in legal_ops().into_iter().filter(|&(op, _)| folds(op)) {
        let evaluated = |constants: &[Scalar]| match op {
            Op::Encode(dtype) if has_payload(dtype, constants) => None,
            _ => Some(op.evaluate(constants, false)),
        };
        check(&types, |values| Expr::Apply(op, values.into()), evaluated);
    }
}

#[test]
fn unpacking_agrees_with_decoding() {
    for dtype in packed_dtypes() {
        for element in 0..32 / dtype.bits() {
            let decoded = |word: &[Scalar]| Scalar::decode(dtype, word[0].bits() >> (element * dtype.bits()));
            check(&[Type::U32], |word| Expr::Unpack(dtype, word[0], element), |word| Some(decoded(word)));
        }
    }
}

#[test]
fn packing_agrees_with_encoding() {
    for dtype in packed_dtypes().filter(|&dtype| dtype != UNFOLDED) {
        let joined = |elements: &[Scalar]| {
            let word = elements.iter().rfold(0, |word, element| word << dtype.bits() | element.encode(dtype));
            (!has_payload(dtype, elements)).then_some(Scalar::from_bits(Type::U32, word))
        };
        for count in 1..=(32 / dtype.bits() as usize).min(3) {
            check(&vec![dtype.widened(); count], |elements| Expr::Pack(dtype, elements.into()), joined);
        }
    }
}

#[test]
fn a_funnel_shift_takes_the_low_word() {
    let shifted = |words: &[Scalar]| (words[1].bits() << 32 | words[0].bits()) >> (words[2].bits() % 32);
    let expected = |words: &[Scalar]| Some(Scalar::from_bits(Type::U32, shifted(words)));
    check(&[Type::U32; 3], |words| Expr::FunnelShift(words[0], words[1], words[2]), expected);
}

//! The PTX that speed and the numeric contract depend on.

use warpfold_ir::kernel::{Expr, Inst, Value};
use warpfold_ir::scalar::{DType, Function, Op, Type};
use warpfold_ir::target::Target;
use warpfold_llvm::{EmitError, emit};

use crate::sketch::Sketch;

/// The PTX of a kernel that stores what `compute` makes of two unknown f32s.
fn ptx_for(arch: u32, compute: impl FnOnce(&mut Sketch, Value, Value) -> Value) -> String {
    let mut sketch = Sketch::new();
    let (a, b) = (sketch.unknown(Type::F32), sketch.unknown(Type::F32));
    let result = compute(&mut sketch, a, b);
    sketch.keep(result);
    emit(&sketch.kernel, &Target::nearest(arch).unwrap()).unwrap()
}

#[track_caller]
fn assert_counts(ptx: &str, expected: &[(&str, usize)]) {
    for (text, count) in expected {
        assert_eq!(ptx.matches(text).count(), *count, "{text} in\n{ptx}");
    }
}

#[test]
fn a_product_and_a_sum_round_separately() {
    let ptx = ptx_for(90, |sketch, a, b| {
        let product = sketch.apply(Op::Mul, &[a, b]);
        sketch.apply(Op::Add, &[product, b])
    });
    assert_counts(&ptx, &[("mul.rn.f32", 1), ("add.rn.f32", 1), ("fma", 0), (".ftz", 0)]);
}

#[test]
fn single_instructions() {
    let applied = |op| ptx_for(90, |sketch, a, b| sketch.apply(op, &[a, b]));
    assert_counts(&applied(Op::Max), &[("max.NaN.f32", 1), ("selp", 0)]);
    assert_counts(&applied(Op::Min), &[("min.NaN.f32", 1), ("selp", 0)]);
    assert_counts(&applied(Op::Div), &[("div.rn.f32", 1)]);
    for (dtype, instruction) in [
        (DType::BF16, "cvt.rn.bf16x2.f32"),
        (DType::F16, "cvt.rn.f16x2.f32"),
        (DType::F8E4M3, "cvt.rn.satfinite.e4m3x2.f32"),
    ] {
        let ptx = ptx_for(90, |sketch, a, b| sketch.define(Expr::Pack(dtype, [a, b][..].into())));
        assert_counts(&ptx, &[(instruction, 1), ("cvt.rn", 1)]);
    }
}

#[test]
fn a_masked_access_is_predicated_and_holds_its_offset() {
    let ptx = ptx_for(90, |sketch, a, b| {
        let (mask, from, to) = (Some(sketch.apply(Op::Lt, &[a, b])), sketch.global(), sketch.global());
        let words = sketch.load(from, 16, mask);
        sketch.push(Inst::Store { words, to, bytes: 16, mask });
        a
    });
    let predicated =
        |access: &str| ptx.lines().any(|line| line.trim().starts_with("@%p") && line.contains(access));
    assert!(predicated("ld.global.v4") && predicated("st.global.v4"), "{ptx}");
    assert_counts(&ptx, &[(".global.v4", 2), ("+48]", 1), ("bra", 0), (".nc", 0)]);
}

#[test]
fn divisions_by_one_value_share_its_reciprocal() {
    let ptx = ptx_for(90, |sketch, a, b| {
        (0..3).fold(a, |quotient, _| sketch.apply(Op::Math(Function::Div), &[quotient, b]))
    });
    assert_counts(&ptx, &[("rcp.approx.ftz.f32", 1), (".func", 0)]);
}

#[test]
fn loops_are_not_unrolled() {
    let ptx = ptx_for(90, |sketch, a, b| {
        sketch.repeat(Type::I32, a, |sketch, sum| sketch.apply(Op::Add, &[sum, b]))
    });
    assert_counts(&ptx, &[(".pragma \"nounroll\";", 1), ("add.rn.f32", 1)]);
}

#[test]
fn the_version_is_the_lowest_that_serves() {
    let fp8 = |sketch: &mut Sketch, a, _| sketch.apply(Op::RoundTo(DType::F8E4M3), &[a]);
    assert_counts(&ptx_for(75, fp8), &[(".version 6.3", 1)]);
    assert_counts(&ptx_for(89, |_, a, _| a), &[(".version 7.8", 1)]);
    assert_counts(&ptx_for(89, fp8), &[(".version 8.1", 1)]);
    assert_counts(&ptx_for(90, fp8), &[(".version 7.8", 1)]);
}

#[test]
fn a_kernel_may_have_the_name_of_a_library_function() {
    let ptx = ptx_for(90, |sketch, a, _| {
        sketch.kernel.name = "warpfold_exp_f32".to_owned();
        sketch.apply(Op::Math(Function::Exp), &[a])
    });
    assert_counts(&ptx, &[(".entry warpfold_exp_f32(", 1), ("ex2.approx.ftz.f32", 1)]);
}

#[test]
fn threads_emit_the_same_bytes() {
    let ptx = || ptx_for(90, |sketch, a, b| sketch.apply(Op::Math(Function::Pow), &[a, b]));
    let threads = [(); 4].map(|()| std::thread::spawn(ptx));
    assert!(threads.into_iter().all(|thread| thread.join().unwrap() == ptx()));
}

#[test]
fn what_llvm_cannot_take_is_an_error() {
    let mut sketch = Sketch::new();
    let unknown = Target { arch: 91, ..Target::H100 };
    assert!(matches!(emit(&sketch.kernel, &unknown), Err(EmitError::UnknownTarget(91))));
    sketch.push(Inst::CommitCopies);
    assert!(matches!(emit(&sketch.kernel, &Target::ALL[0]), Err(EmitError::Malformed(_))));
}

#[test]
fn the_text_ends_with_no_nul() {
    assert!(ptx_for(90, |_, a, _| a).trim_end().ends_with('}'));
}

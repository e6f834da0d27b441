//! The language's definitions, held to plain values through the CPU reference.

mod axes;
mod folds;
mod indexing;
mod mistakes;
mod ops;
mod reductions;
mod types;

use warpfold_compile::Compiler;
use warpfold_ir::graph::{Graph, Role};
use warpfold_ir::scalar::Scalar;
use warpfold_ir::target::Target;
use warpfold_reference::{Call, CallError, Reference, View};

use crate::{Axis, Builder, DType, F64, Program, Val};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

/// The contents of each written tensor, given the unknown lengths and each tensor that is read.
fn run(program: &Program, lengths: &[usize], inputs: &[&[f64]]) -> Result<Vec<Vec<f64>>, CallError> {
    run_graph(program.graph(), lengths, inputs)
}

/// A program with its named nodes turned into the algorithms that its declared sizes allow.
fn expanded(program: &Program) -> Graph {
    let compiler = Compiler::new(program.graph(), Target::H100, Default::default()).unwrap();
    compiler.expanded(&Default::default())
}

fn run_graph(graph: &Graph, lengths: &[usize], inputs: &[&[f64]]) -> Result<Vec<Vec<f64>>, CallError> {
    assert_eq!(graph.lengths.len(), lengths.len(), "the unknown lengths are {:?}", graph.lengths);
    let lengths: Vec<i64> = lengths.iter().map(|&length| length as i64).collect();
    let (mut inputs, mut memory) = (inputs.iter(), Vec::new());
    for tensor in graph.tensors.values() {
        let shape: Vec<i64> = tensor.dims.iter().map(|dim| dim.length.evaluate(&lengths).unwrap()).collect();
        let encode = |&value: &f64| {
            let bits = Scalar::float(tensor.dtype.widened(), value).encode(tensor.dtype);
            bits.to_le_bytes().into_iter().take(tensor.dtype.bytes() as usize)
        };
        let values = if tensor.role == Role::Output { &[] } else { *inputs.next().unwrap() };
        memory.push((values.iter().flat_map(encode).collect::<Vec<u8>>(), shape));
    }
    let tensors = memory.iter().map(|(bytes, shape)| Some(View::dense(bytes, shape))).collect();
    let mut reference = Reference::new(graph, Call { lengths, tensors, ..Call::default() })?;
    let contents = |tensor| reference.evaluate(tensor).iter().map(|one| one.value().as_float()).collect();
    Ok(graph.stores.iter().map(|store| store.tensor).map(contents).collect())
}

#[track_caller]
fn build(define: impl FnOnce(&Builder)) -> Program {
    Program::build("test", define).unwrap()
}

#[track_caller]
fn assert_close(got: &[f64], expected: &[f64]) {
    let close = |(a, b): (&f64, &f64)| {
        a == b || (a.is_nan() && b.is_nan()) || (b.is_finite() && (a - b).abs() <= 1e-12 * b.abs().max(1.0))
    };
    assert!(
        got.len() == expected.len() && got.iter().zip(expected).all(close),
        "{got:?} is not {expected:?}"
    );
}

/// Checks all that a program writes.
#[track_caller]
fn check(lengths: &[usize], inputs: &[&[f64]], expected: &[&[f64]], define: impl FnOnce(&Builder)) {
    let outputs = run(&build(define), lengths, inputs).unwrap();
    assert_eq!(outputs.len(), expected.len());
    for (got, expected) in outputs.iter().zip(expected) {
        assert_close(got, expected);
    }
}

/// Checks a function of one vector. Its result may vary along the vector, or not if one value is expected.
#[track_caller]
fn check_vector(dtype: DType, x: &[f64], function: impl FnOnce(Val, Axis) -> Val, expected: &[f64]) {
    check(&[x.len()], &[x], &[expected], |k| {
        let n = k.axis("n");
        let axes = if expected.len() == 1 { vec![] } else { vec![n] };
        k.output("y", F64, axes, function(k.input("x", dtype, [n]), n));
    });
}

/// `0, 1, 2, ...`
fn counting(count: usize) -> Vec<f64> {
    (0..count).map(|index| index as f64).collect()
}

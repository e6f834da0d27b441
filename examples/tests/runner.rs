//! Runs the examples' binary, on the simulator.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

/// Runs it, holds it to an exit code and to text that it must print, and gives all that it printed.
fn check(arguments: &[&str], code: i32, expected: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpfold-examples"));
    let output = command.args(arguments).env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    for part in expected {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
    text
}

#[test]
fn every_example_passes() {
    let text = check(&[], 0, &["simulator", "== demo", "== pairwise"]);
    assert!(text.ends_with(&format!("\n{} passed\n", text.matches("\n== ").count())), "{text}");
}

#[test]
fn the_demo_shows_its_schedule() {
    check(&["demo"], 0, &["simulator", "XBLOCK=", "agree with the reference", "\n1 passed"]);
}

#[test]
fn a_workload_is_explained_with_no_gpu() {
    check(&["--explain", "--ptx", "add_rms_norm"], 0, &["7168]: program", "XBLOCK=", ".entry"]);
}

#[test]
fn a_missing_gpu_or_example_is_a_failure() {
    check(&["--gpu", "demo"], 1, &["no GPU can be used"]);
    check(&["sofmax"], 2, &["sofmax", "softmax"]);
}

fn checkpoint(tensors: &[(&str, Dtype, &[usize], &[u8])]) -> Vec<u8> {
    let views = tensors
        .iter()
        .map(|&(name, dtype, shape, bytes)| (name, TensorView::new(dtype, shape.into(), bytes).unwrap()));
    safetensors::serialize(views, Some(HashMap::from([("format".into(), "pt".into())]))).unwrap()
}

/// Quantises `input` to the path `output` beside it, and gives what was written. Nothing else may change.
fn check_quantize(input: &[u8], output: &str, code: i32, expected: &str) -> Vec<u8> {
    check_quantize_with(&[], input, output, code, expected)
}

fn check_quantize_with(flags: &[&str], input: &[u8], output: &str, code: i32, expected: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [from, to] = ["in", output].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&from, input).unwrap();
    check(&[&["--quantize", &from, &to], flags].concat(), code, &[expected]);
    assert_eq!(fs::read(from).unwrap(), input);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), if code == 0 { 2 } else { 1 });
    fs::read(to).unwrap_or_default()
}

#[test]
fn matrices_are_quantised_and_the_rest_is_kept() {
    let (bf16, f16) = ([0xe0, 0x43, 0x80, 0xbf, 0, 0, 0, 0], [0x00, 0x63, 0x00, 0x40]);
    let input = checkpoint(&[
        ("448, -1; 0, 0", Dtype::BF16, &[2, 2], &bf16),
        ("896, 2", Dtype::F16, &[1, 2], &f16),
        ("ids", Dtype::I16, &[2, 2], &bf16),
        ("cube", Dtype::BF16, &[1, 2, 2], &bf16),
        ("empty", Dtype::F32, &[3, 0], &[]),
    ]);
    let output = check_quantize(&input, "out", 0, "error 0.00%");

    let [before, after] = [&input, &output].map(|bytes| SafeTensors::deserialize(bytes).unwrap());
    assert_eq!(after.tensor("448, -1; 0, 0").unwrap().data(), [0x7e, 0xb8, 0, 0]);
    assert_eq!(after.tensor("896, 2").unwrap().data(), [0x7e, 0x38]);
    assert_eq!(after.tensor("896, 2_scale").unwrap().data(), 2f32.to_le_bytes());
    for name in ["ids", "cube", "empty"] {
        assert_eq!(after.tensor(name).unwrap(), before.tensor(name).unwrap());
    }
    assert_eq!(SafeTensors::read_metadata(&output).unwrap().1.metadata().as_ref().unwrap()["format"], "pt");
    check_quantize(&output, "again", 1, "has no f32, f16 or bf16 matrix");
}

#[test]
fn mxfp4_takes_rows_of_whole_blocks_and_leaves_the_rest() {
    let quantize = |input: &[u8], code, expected| {
        check_quantize_with(&["--format", "mxfp4"], input, "out", code, expected)
    };
    let two_rows =
        |start: [f32; 2]| Vec::from_iter(start.into_iter().chain([0.0; 62]).flat_map(f32::to_le_bytes));
    let matrix = |name, shape, bytes| (name, Dtype::F32, shape, bytes);
    let exact = two_rows([12.0, -1.0]);
    let (whole, narrow) = (matrix("whole", &[2, 32][..], &exact[..]), matrix("narrow", &[4, 16], &exact));
    let output = quantize(&checkpoint(&[whole, narrow]), 0, "Leaving \"narrow\" as it is");

    let after = SafeTensors::deserialize(&output).unwrap();
    let view = |dtype, shape: [usize; 2], bytes| TensorView::new(dtype, shape.into(), bytes).unwrap();
    let codes = [&[0x97][..], &[0; 31]].concat();
    assert_eq!(after.tensor("whole").unwrap(), view(Dtype::F4, [2, 32], &codes));
    assert_eq!(after.tensor("whole_scale").unwrap(), view(Dtype::F8_E8M0, [2, 1], &[128, 0]));
    assert_eq!(after.tensor("narrow").unwrap(), view(Dtype::F32, [4, 16], &exact));
    assert_eq!(after.len(), 3);

    quantize(&checkpoint(&[whole]), 0, "error 0.00%");
    quantize(&checkpoint(&[narrow]), 1, "has no matrix whose rows MXFP4 can take");
    for spoiler in [f32::NAN, f32::INFINITY] {
        let input = checkpoint(&[("a", Dtype::F32, &[2, 32], &two_rows([1.0, spoiler]))]);
        quantize(&input, 1, "row 0 has a NaN or an infinity");
    }
    check(&["--format", "mxfp4"], 2, &["--quantize"]);
}

#[test]
fn a_bad_checkpoint_leaves_no_output() {
    let matrix = |name, bytes| (name, Dtype::BF16, &[2, 1][..], bytes);
    let (ones, with_nan, with_infinity) = ([0x80, 0x3f, 0x80, 0x3f], [0, 0, 0xc0, 0x7f], [0x80, 0xff, 0, 0]);
    let good = checkpoint(&[matrix("a", &ones[..])]);
    let cases = [
        (Vec::new(), "out", "is not a whole safetensors file"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "out", "is not a whole safetensors file"),
        (good[..good.len() - 1].to_vec(), "out", "is not a whole safetensors file"),
        (checkpoint(&[matrix("a", &ones), matrix("b", &with_nan)]), "out", "\"b\": row 1 has a NaN"),
        (checkpoint(&[matrix("a", &with_infinity)]), "out", "\"a\": row 0 has a NaN or an infinity"),
        (checkpoint(&[matrix("a", &ones), matrix("a_scale", &ones)]), "out", "would replace the tensor"),
        (good.clone(), "in", "already exists"),
        (good, "missing/out", "there is no folder"),
    ];
    for (input, output, expected) in cases {
        check_quantize(&input, output, 1, expected);
    }
}

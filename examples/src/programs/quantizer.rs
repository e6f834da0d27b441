//! Quantises a `.safetensors` checkpoint to fp8 or MXFP4.
//!
//! Each f32, f16 or bf16 matrix `NAME` gets a tensor `NAME_scale` to multiply it by. All else is copied, and so is
//! a matrix whose rows are not whole MXFP4 blocks, since padding would change its shape.

use std::fs::{self, File};
use std::io::{IsTerminal, Write, stderr};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use warpfold::{BF16, DType, Device, F4E2M1X2, F8E4M3, F8E8M0, F16, F32, Kernel, Program, Tensor, ops};

/// The stored types that are quantised.
const FLOATS: [(Dtype, DType); 3] = [(Dtype::F32, F32), (Dtype::F16, F16), (Dtype::BF16, BF16)];
/// A matrix goes to the device in pieces of about this size, which bounds its memory and paces the progress.
const PIECE_BYTES: usize = 8 << 20;
const MXFP4_BLOCK: usize = 32;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// e4m3, with an f32 scale for each row
    Fp8,
    /// e2m1, with an e8m0 scale for each 32 elements of a row
    Mxfp4,
}

impl Format {
    fn takes_rows_of(self, columns: usize) -> bool {
        self == Format::Fp8 || columns.is_multiple_of(MXFP4_BLOCK)
    }

    /// The stored type of a matrix, and the stored type and shape of its scales.
    fn storage(self, shape: &[usize]) -> (Dtype, Dtype, Vec<usize>) {
        match self {
            Format::Fp8 => (Dtype::F8_E4M3, Dtype::F32, vec![shape[0]]),
            Format::Mxfp4 => (Dtype::F4, Dtype::F8_E8M0, vec![shape[0], shape[1] / MXFP4_BLOCK]),
        }
    }
}

/// Quantises rows, and also measures what they lose, in a unit of each row's in which no square can overflow.
fn program(dtype: DType, format: Format) -> Result<Program> {
    Ok(Program::build("quantize_rows", |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns"));
        let x = k.input("x", dtype, [rows, columns]);
        let (unit, kept) = match format {
            Format::Fp8 => {
                let (values, scale) = ops::quantize(x, columns, F8E4M3);
                k.output("values", F8E4M3, [rows, columns], values);
                k.output("scale", F32, [rows], scale);
                (scale, values)
            }
            Format::Mxfp4 => {
                let block = k.axis("block");
                let blocks = columns.split_by(block);
                let (values, scale) = ops::quantize_mxfp4(x, block);
                k.output("values", F4E2M1X2, [rows, columns], values);
                k.output("scale", F8E8M0, [rows, blocks], scale);
                let unit = x.abs_max(columns).maximum(f32::MIN_POSITIVE);
                (unit, ops::dequantize(values, scale) / unit)
            }
        };
        k.output("unit", F32, [rows], unit);
        k.output("size", F32, [rows], (x / unit).l2_norm(columns));
        k.output("error", F32, [rows], (x / unit - kept).l2_norm(columns));
    })?)
}

/// A quantised matrix, with the sums of the squares of its elements and of their errors.
#[derive(Default)]
struct Quantized {
    rows: usize,
    values: Vec<u8>,
    scales: Vec<u8>,
    size: f64,
    error: f64,
}

/// Writes `output` whole or not at all, and never over another file. Gives the relative RMS error.
pub fn quantize_file(device: &Device, input: &Path, output: &Path, format: Format) -> Result<f64> {
    let folder = output.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
    ensure!(!output.exists(), "{} already exists", output.display());
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    let bytes = fs::read(input).with_context(|| format!("cannot read {}", input.display()))?;
    let (_, header) = SafeTensors::read_metadata(&bytes)
        .map_err(|error| anyhow!("{} is not a whole safetensors file: {error}", input.display()))?;
    let file = SafeTensors::deserialize(&bytes)?;

    let (mut matrices, mut tensors): (Vec<_>, Vec<_>) =
        file.tensors().into_iter().partition(|(_, tensor)| {
            tensor.shape().len() == 2
                && !tensor.data().is_empty()
                && FLOATS.iter().any(|it| it.0 == tensor.dtype())
        });
    matrices.sort_by(|a, b| a.0.cmp(&b.0));
    ensure!(!matrices.is_empty(), "{} has no f32, f16 or bf16 matrix", input.display());
    for (name, matrix) in matrices.extract_if(.., |(_, matrix)| !format.takes_rows_of(matrix.shape()[1])) {
        println!(
            "Leaving {name:?} as it is: its row length {} is no multiple of {MXFP4_BLOCK}",
            matrix.shape()[1]
        );
        tensors.push((name, matrix));
    }
    ensure!(!matrices.is_empty(), "{} has no matrix whose rows MXFP4 can take", input.display());
    for (name, _) in &matrices {
        let scale = scale_name(name);
        ensure!(header.info(&scale).is_none(), "the scales of {name:?} would replace the tensor {scale:?}");
    }

    let quantized = quantize_matrices(device, &matrices, format)?;
    for ((name, matrix), Quantized { values, scales, .. }) in matrices.iter().zip(&quantized) {
        let (value_type, scale_type, scale_shape) = format.storage(matrix.shape());
        tensors.push((name.clone(), TensorView::new(value_type, matrix.shape().into(), values)?));
        tensors.push((scale_name(name), TensorView::new(scale_type, scale_shape, scales)?));
    }
    let written = safetensors::serialize(tensors, header.metadata().clone())?;
    write_new(folder, output, &written).with_context(|| format!("cannot write {}", output.display()))?;

    let error = relative_error(&quantized);
    let [before, after] = [&bytes, &written].map(|bytes| bytes.len() as f64 / 1e6);
    println!("Wrote {}: {after:.1} MB from {before:.1} MB, error {:.2}%", output.display(), 100.0 * error);
    Ok(error)
}

fn scale_name(matrix: &str) -> String {
    format!("{matrix}_scale")
}

fn quantize_matrices(
    device: &Device,
    matrices: &[(String, TensorView)],
    format: Format,
) -> Result<Vec<Quantized>> {
    let compile = |&(stored, dtype)| Ok((stored, dtype, device.compile(&program(dtype, format)?)?));
    let kernels = FLOATS.iter().map(compile).collect::<Result<Vec<_>>>()?;
    let (mut done, total) = (0, matrices.iter().map(|(_, matrix)| matrix.data().len()).sum::<usize>());
    let mut all = Vec::new();
    for (name, matrix) in matrices {
        let (_, dtype, kernel) = kernels.iter().find(|it| it.0 == matrix.dtype()).context("not a float")?;
        let (columns, mut quantized) = (matrix.shape()[1], Quantized::default());
        let row_bytes = columns * dtype.bytes();
        for piece in matrix.data().chunks(PIECE_BYTES.next_multiple_of(row_bytes)) {
            if stderr().is_terminal() {
                eprint!("{:3}%\r", 100 * done / total);
            }
            let x = Tensor::from_bytes(device, *dtype, &[piece.len() / row_bytes, columns], piece)?;
            quantized.append(kernel, &x).with_context(|| format!("cannot quantise {name:?}"))?;
            done += piece.len();
        }
        let (name, error) = (name.escape_debug().to_string(), 100.0 * relative_error([&quantized]));
        println!("{:3}%  {name:<44} {dtype}{:?}  error {error:.2}%", 100 * done / total, matrix.shape());
        all.push(quantized);
    }
    Ok(all)
}

impl Quantized {
    fn append(&mut self, kernel: &Kernel, rows: &Tensor) -> Result<()> {
        let outputs = kernel.call().input("x", rows).run()?;
        let (sizes, errors) = (outputs["size"].to_f64()?, outputs["error"].to_f64()?);
        for (row, unit) in outputs["unit"].to_f64()?.into_iter().enumerate() {
            ensure!(unit.is_finite(), "row {} has a NaN or an infinity", self.rows);
            self.rows += 1;
            self.size += (sizes[row] * unit).powi(2);
            self.error += (errors[row] * unit).powi(2);
        }
        self.scales.extend(outputs["scale"].to_bytes()?);
        self.values.extend(outputs["values"].to_bytes()?);
        Ok(())
    }
}

fn relative_error<'a>(matrices: impl IntoIterator<Item = &'a Quantized>) -> f64 {
    let (error, size) = matrices.into_iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.error, sum.1 + it.size));
    if size == 0.0 { 0.0 } else { (error / size).sqrt() }
}

fn write_new(folder: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    // Made as any other file is, since a temporary file's permissions would hide it from other users.
    let mut file = tempfile::Builder::new().make_in(folder, |temporary| File::create_new(temporary))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)?)
}

pub fn run(device: &Device) -> Result<()> {
    check_round_trip(device, Format::Fp8, 300)?;
    check_round_trip(device, Format::Mxfp4, 320)
}

/// Quantises a small checkpoint of its own, and decodes the result by hand.
fn check_round_trip(device: &Device, format: Format, columns: usize) -> Result<()> {
    let rows = 6;
    let weight_at = |i: usize| (i as f32).sin() * 10f32.powi((i / columns) as i32 - 3);
    let weights: Vec<f32> = (0..rows * columns).map(weight_at).collect();
    let bytes: Vec<u8> = weights.iter().flat_map(|weight| weight.to_le_bytes()).collect();
    let bias = TensorView::new(Dtype::F32, vec![rows], &bytes[..4 * rows])?;
    let tensors =
        [("weight", TensorView::new(Dtype::F32, vec![rows, columns], &bytes)?), ("bias", bias.clone())];
    let folder = tempfile::tempdir()?;
    let [input, output] = ["f32.safetensors", "quantised.safetensors"].map(|name| folder.path().join(name));
    safetensors::serialize_to_file(tensors, None, &input)?;

    let reported = quantize_file(device, &input, &output, format)?;

    let written = fs::read(output)?;
    let file = SafeTensors::deserialize(&written)?;
    ensure!(file.tensor("bias")? == bias, "the bias has changed");
    let (values, scales) = (file.tensor("weight")?.data(), file.tensor("weight_scale")?.data());
    let (mut size, mut error) = (0.0, 0.0);
    for (i, weight) in weights.into_iter().map(f64::from).enumerate() {
        let (found, bound) = match format {
            Format::Fp8 => {
                let scale = f64::from(f32::from_le_bytes(scales.as_chunks().0[i / columns]));
                // e4m3 keeps four bits, and its smallest step is 2^-9.
                (decode_e4m3(values[i]) * scale, (weight.abs() / 16.0).max(scale / 1024.0))
            }
            Format::Mxfp4 => {
                let scale = 2f64.powi(i32::from(scales[i / MXFP4_BLOCK]) - 127);
                // e2m1 keeps two bits, and its smallest step is a half. The first of a pair has the low bits.
                (decode_e2m1(values[i / 2] >> (i % 2 * 4)) * scale, weight.abs().max(scale) / 4.0)
            }
        };
        ensure!((found - weight).abs() <= bound, "weight {i} was {weight}, and is now {found}");
        (size, error) = (size + weight * weight, error + (found - weight).powi(2));
    }
    let measured = (error / size).sqrt();
    ensure!((reported / measured - 1.0).abs() < 1e-3, "the error is {measured}, not {reported}");
    Ok(())
}

fn decode_e2m1(bits: u8) -> f64 {
    let magnitude = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0][usize::from(bits & 7)];
    if bits & 8 == 0 { magnitude } else { -magnitude }
}

fn decode_e4m3(byte: u8) -> f64 {
    let (exponent, fraction) = (i32::from(byte >> 3 & 15), f64::from(byte & 7) / 8.0);
    let magnitude = if exponent == 0 { fraction / 64.0 } else { (1.0 + fraction) * 2f64.powi(exponent - 7) };
    if byte < 128 { magnitude } else { -magnitude }
}

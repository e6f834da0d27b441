//! Nearest centroid and a Gaussian kernel sum: a sum inside another reduction, the pairs never stored. And a LoRA
//! adapter's first product, which `--explain` shows on the tensor cores.
//!
//! `scripts/pairwise_peers.py` times PyTorch on the first two.

use anyhow::Result;
use warpfold::{BF16, DType, F32, F64, I64, Program, ProgramError};

use super::plain;
use crate::harness::{Case, Cases, Data, on_sample};

const FEATURES: usize = 32;
const SPACE: usize = 3;
const RANK: usize = 8;

fn nearest_centroid(dtype: DType) -> Result<Program, ProgramError> {
    Program::build("nearest_centroid", |k| {
        let (points, centroids, d) = (k.axis("points"), k.axis("centroids"), k.axis("d").exactly(FEATURES));
        let (x, c) = (k.input("x", dtype, [points, d]), k.input("c", dtype, [centroids, d]));
        k.output("nearest", I64, [points], (x - c).square().sum(d).argmin(centroids));
    })
}

fn gaussian_sum(dtype: DType) -> Result<Program, ProgramError> {
    Program::build("gaussian_sum", |k| {
        let (targets, sources, d) = (k.axis("targets"), k.axis("sources"), k.axis("d").exactly(SPACE));
        let (x, y) = (k.input("x", dtype, [targets, d]), k.input("y", dtype, [sources, d]));
        let nearness = ((x - y).square().sum(d) * -k.scalar("gamma", dtype)).exp();
        k.output("sum", dtype, [targets], (nearness * k.input("weight", dtype, [sources])).sum(sources));
    })
}

fn low_rank(width: usize) -> Result<Program, ProgramError> {
    Program::build("low_rank", |k| {
        let (tokens, d, rank) = (k.axis("tokens"), k.axis("d").exactly(width), k.axis("rank").exactly(RANK));
        let (x, a) = (k.input("x", BF16, [tokens, d]), k.input("a", BF16, [rank, d]));
        k.output("y", BF16, [tokens, rank], (x * a).sum(d));
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    for dtype in [F32, F64] {
        cases.small(nearest_case(dtype, 20, 30)?);
        cases.small(gaussian_case(dtype, 20, 70)?);
        cases.large(nearest_case(dtype, 1_000_000, 1000)?);
        cases.large(gaussian_case(dtype, 100_000, 100_000)?);
    }
    cases.small(low_rank_case(20, 64)?);
    cases.large(low_rank_case(131_072, 2048)?);
    Ok(())
}

fn nearest_case(dtype: DType, points: usize, centroids: usize) -> Result<Case> {
    let label = format!("nearest {dtype} {points} x {centroids} x {FEATURES}");
    let mut case =
        Case::new(label, nearest_centroid(dtype)?, &[("points", points), ("centroids", centroids)]);
    let x = case.input("x", dtype, [points, FEATURES], -1.0..1.0);
    let c = case.input("c", dtype, [centroids, FEATURES], -1.0..1.0);
    case.output("nearest", I64, [points]);

    case.checked_by(move |found| {
        on_sample(points, |i| {
            let scores: Vec<f64> = (0..centroids).map(|j| -squared_distance(&x, i, &c, j)).collect();
            found.at("nearest", [i])?.is_index_of_greatest(&scores)
        })
    })
}

fn gaussian_case(dtype: DType, targets: usize, sources: usize) -> Result<Case> {
    let label = format!("gaussian {dtype} {targets} x {sources} x {SPACE}");
    let mut case = Case::new(label, gaussian_sum(dtype)?, &[("targets", targets), ("sources", sources)]);
    let x = case.input("x", dtype, [targets, SPACE], -1.0..1.0);
    let y = case.input("y", dtype, [sources, SPACE], -1.0..1.0);
    let weight = case.input("weight", dtype, [sources], 0.0..1.0);
    case.output("sum", dtype, [targets]);
    let gamma = case.scalar("gamma", 2.0);

    case.checked_by(move |found| {
        on_sample(targets, |i| {
            let term = |j| (-gamma * squared_distance(&x, i, &y, j)).exp() * weight.at([j]);
            // In runs, since one long sum would round more than an f64 kernel may.
            let terms: Vec<f64> = (0..sources).map(term).collect();
            found.at("sum", [i])?.is_near([terms.chunks(256).map(|run| run.iter().sum::<f64>()).sum()])
        })
    })
}

fn low_rank_case(tokens: usize, width: usize) -> Result<Case> {
    let mut case = Case::new(
        format!("low rank bf16 {tokens} x {width} x {RANK}"),
        low_rank(width)?,
        &[("tokens", tokens)],
    );
    let x = case.input("x", BF16, [tokens, width], 0.0..1.0);
    let a = case.input("a", BF16, [RANK, width], 0.0..1.0);
    case.output("y", BF16, [tokens, RANK]);

    case.checked_by(move |found| {
        on_sample(tokens, |t| {
            let dot = |r: usize| plain::zip_with(&x.row([t]), &a.row([r]), |x, a| x * a).iter().sum();
            found.at("y", [t])?.is_near((0..RANK).map(dot))
        })
    })
}

fn squared_distance(a: &Data, i: usize, b: &Data, j: usize) -> f64 {
    plain::zip_with(&a.row([i]), &b.row([j]), |a, b| (a - b).powi(2)).iter().sum()
}

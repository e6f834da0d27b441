//! Programs over an axis of which each of several ranks holds a part.
//!
//! Each is written as for one GPU, but for `sharded()`. Each function is what one rank runs, and takes any
//! communicator of any size. Here the ranks are simulators in threads, so that no second GPU is needed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use warpfold::{Call, Communicator, Device, F32, I64, Program, Random, Stream, Tensor, TensorList, U64, ops};

use super::numbers::{check_near, l2_norm, wave};

const RANKS: usize = 3;
const TOKENS: usize = 4;
/// No multiple of the ranks, so that the parts differ in length.
const VOCABULARY: usize = 1001;

pub struct Rank {
    pub communicator: Communicator,
    /// With this, each call is captured in a graph and replayed.
    pub captures_on: Option<Stream>,
}

impl Rank {
    fn run(&self, call: Call<'_>) -> Result<BTreeMap<String, Tensor>> {
        // A graph needs its outputs beforehand.
        let mut outputs = BTreeMap::new();
        for (name, dtype, shape) in call.missing_outputs()? {
            outputs.insert(name, Tensor::zeros(self.communicator.device(), dtype, &shape)?);
        }
        let call = outputs.iter().fold(call, |call, (name, tensor)| call.output(name, tensor));
        if let Some(stream) = &self.captures_on {
            let call = call.stream(stream);
            // NCCL connects the ranks in its first collective, which a capture would not allow.
            call.check_ranks()?;
            call.prepare()?;
            self.communicator.device().synchronize()?;
            stream.capture(|| call.run().map(drop))?.replay(stream)?;
        } else {
            call.run()?;
        }
        self.communicator.device().synchronize()?;
        Ok(outputs.clone())
    }
}

type RankProgram = fn(&Rank) -> Result<()>;

pub const PROGRAMS: [(&str, RankProgram); 4] = [
    ("vocabulary-parallel cross entropy", cross_entropy),
    ("vocabulary-parallel sampling", sampling),
    ("synchronised BatchNorm", batch_norm),
    ("the gradient norm of a sharded model", gradient_norm),
];

/// Every rank has a device of its own.
pub fn run(_: &Device) -> Result<()> {
    for (name, program) in PROGRAMS {
        let outcomes: Vec<Result<()>> = thread::scope(|scope| {
            // A thread owns its communicator. If it fails, the drop wakes the ranks that wait for it.
            let ranks = Communicator::simulators(RANKS).into_iter();
            let ranks = ranks.map(|communicator| Rank { communicator, captures_on: None });
            let threads: Vec<_> = ranks.map(|rank| scope.spawn(move || program(&rank))).collect();
            threads.into_iter().map(|it| it.join().unwrap_or_else(|_| Err(anyhow!("it panicked")))).collect()
        });
        // One rank's failure fails the others, so only all of them together show the cause.
        let describe =
            |(rank, outcome): (usize, Result<()>)| Some(format!("rank {rank}: {:#}", outcome.err()?));
        let failures: Vec<String> = outcomes.into_iter().enumerate().filter_map(describe).collect();
        ensure!(failures.is_empty(), "{name}: {}", failures.join("; "));
        println!("{name}: right on {RANKS} simulated ranks");
    }
    Ok(())
}

/// The positions of an axis that this rank holds.
fn own_part(rank: &Rank, whole: usize) -> Range<usize> {
    whole * rank.communicator.rank() / rank.communicator.ranks()
        ..whole * (rank.communicator.rank() + 1) / rank.communicator.ranks()
}

/// Some columns of a matrix of `[TOKENS, VOCABULARY]`.
fn columns(matrix: &[f64], part: &Range<usize>) -> Vec<f64> {
    matrix.chunks(VOCABULARY).flat_map(|row| &row[part.clone()]).copied().collect()
}

/// All the logits, which only the checks need, and the part of them that is on the rank's device.
fn logits(device: &Device, part: &Range<usize>) -> Result<(Vec<f64>, Tensor)> {
    let all: Vec<f64> = wave(TOKENS * VOCABULARY, 0).iter().map(|logit| logit * 4.0).collect();
    let own = Tensor::from_f64(device, F32, &[TOKENS, part.len()], &columns(&all, part))?;
    Ok((all, own))
}

/// The ranks exchange a few numbers for each token, and never the logits.
fn cross_entropy(rank: &Rank) -> Result<()> {
    let program = Program::build("vocabulary_parallel_loss", |k| {
        let (tokens, vocabulary) = (k.axis("tokens"), k.axis("vocabulary").sharded());
        let logits = k.input("logits", F32, [tokens, vocabulary]);
        // A label counts from the start of the whole vocabulary, whichever rank holds it.
        let loss = ops::cross_entropy(logits, k.input("labels", I64, [tokens]), vocabulary);
        k.output("loss", F32, [tokens], loss);
        k.output("gradient", F32, [tokens, vocabulary], k.gradient(loss, 1.0, [logits])[0]);
    })?;
    let (device, part) = (rank.communicator.device(), own_part(rank, VOCABULARY));
    let (kernel, (all_logits, own_logits)) = (device.compile(&program)?, logits(device, &part)?);
    let labels: [usize; TOKENS] = [0, VOCABULARY / 3, VOCABULARY / 2, VOCABULARY - 1];
    let label_tensor = Tensor::from_slice(device, &[TOKENS], &labels.map(|label| label as i64))?;
    let call = kernel.call().communicator(&rank.communicator).part(part.start, VOCABULARY);
    let call = call.input("logits", &own_logits).input("labels", &label_tensor);
    // Worth doing once: ranks that disagree get an error here, where running could hang.
    call.check_ranks()?;
    let outputs = rank.run(call)?;

    let (mut losses, mut gradient) = (Vec::new(), Vec::new());
    for (row, label) in all_logits.chunks(VOCABULARY).zip(labels) {
        let total: f64 = row.iter().map(|logit| logit.exp()).sum();
        losses.push(total.ln() - row[label]);
        gradient.extend(row.iter().enumerate().map(|(i, logit)| logit.exp() / total - f64::from(i == label)));
    }
    check_near("loss", &outputs["loss"].to_f64()?, &losses)?;
    check_near("gradient", &outputs["gradient"].to_f64()?, &columns(&gradient, &part))
}

/// The noise depends on a position in the whole vocabulary, so any number of ranks draws the same tokens.
fn sampling(rank: &Rank) -> Result<()> {
    const TEMPERATURE: f64 = 0.8;
    const SEED: u64 = 7;
    let program = Program::build("vocabulary_parallel_sampling", |k| {
        let (tokens, vocabulary) = (k.axis("tokens"), k.axis("vocabulary").sharded());
        let noise = Random::new(k.scalar("seed", U64), 0).gumbel([tokens, vocabulary]);
        let scores = k.input("logits", F32, [tokens, vocabulary]) / TEMPERATURE + noise;
        k.output("token", I64, [tokens], scores.argmax(vocabulary));
    })?;
    let (device, part) = (rank.communicator.device(), own_part(rank, VOCABULARY));
    let (kernel, (all_logits, own_logits)) = (device.compile(&program)?, logits(device, &part)?);
    let call = kernel.call().communicator(&rank.communicator).part(part.start, VOCABULARY);
    let found = rank.run(call.input("logits", &own_logits).scalar("seed", SEED))?["token"].to_vec::<i64>()?;

    let unsharded_noise = Program::build("noise", |k| {
        let all = [k.axis("tokens").exactly(TOKENS), k.axis("vocabulary").exactly(VOCABULARY)];
        k.output("noise", F32, all, Random::new(k.scalar("seed", U64), 0).gumbel(all));
    })?;
    let noise = device.compile(&unsharded_noise)?.call().scalar("seed", SEED).run()?["noise"].to_f64()?;
    let scores: Vec<f64> =
        all_logits.iter().zip(noise).map(|(logit, noise)| logit / TEMPERATURE + noise).collect();
    for (row, token) in scores.chunks(VOCABULARY).zip(found) {
        let best = (0..VOCABULARY).max_by(|&a, &b| row[a].total_cmp(&row[b])).context("no vocabulary")?;
        ensure!(token == best as i64, "it drew {token}, where a plain loop gives {best}");
    }
    Ok(())
}

/// Each rank normalises its own images by the statistics of the whole batch.
fn batch_norm(rank: &Rank) -> Result<()> {
    const CHANNELS: usize = 4;
    const PIXELS: usize = 25;
    const EPS: f64 = 1e-5;
    let program = Program::build("synchronised_batch_norm", |k| {
        let all @ [images, channels, pixels] =
            [k.axis("images").sharded(), k.axis("channels"), k.axis("pixels")];
        let x = k.input("x", F32, all);
        let stats = ops::batch_stats(x, [images, pixels]);
        k.output("variance", F32, [channels], stats.variance);
        k.output("y", F32, all, (x - stats.mean) * (stats.variance + EPS).rsqrt());
    })?;
    let (device, images) = (rank.communicator.device(), 2 * rank.communicator.ranks() + 1);
    let (part, batch) = (own_part(rank, images), wave(images * CHANNELS * PIXELS, 1));
    let own = &batch[part.start * CHANNELS * PIXELS..part.end * CHANNELS * PIXELS];
    let (kernel, x) =
        (device.compile(&program)?, Tensor::from_f64(device, F32, &[part.len(), CHANNELS, PIXELS], own)?);
    let outputs =
        rank.run(kernel.call().communicator(&rank.communicator).part(part.start, images).input("x", &x))?;

    let (channel_of, count) = (|i: usize| i / PIXELS % CHANNELS, (images * PIXELS) as f64);
    let (mut means, mut variances) = ([0.0; CHANNELS], [0.0; CHANNELS]);
    for (i, x) in batch.iter().enumerate() {
        means[channel_of(i)] += x / count;
    }
    for (i, x) in batch.iter().enumerate() {
        variances[channel_of(i)] += (x - means[channel_of(i)]).powi(2) / count;
    }
    let normalise =
        |(i, x): (usize, &f64)| (x - means[channel_of(i)]) / (variances[channel_of(i)] + EPS).sqrt();
    check_near("variance", &outputs["variance"].to_f64()?, &variances)?;
    check_near("y", &outputs["y"].to_f64()?, &Vec::from_iter(own.iter().enumerate().map(normalise)))
}

/// Each rank holds a part of every tensor, which may be empty, and all get the norms of the whole.
fn gradient_norm(rank: &Rank) -> Result<()> {
    let program = Program::build("sharded_gradient_norm", |k| {
        let (elements, tensors) = (k.axis("elements").sharded(), k.axis("tensors"));
        let members = elements.listed(tensors);
        let gradients = k.input("gradients", F32, [elements]);
        k.output("norm", F32, [], gradients.l2_norm(elements));
        k.output("tensor_norms", F32, [tensors], gradients.l2_norm(members));
    })?;
    let (device, model) = (rank.communicator.device(), [7000, 48, 1].map(|size| wave(size, size)));
    let upload = |whole: &Vec<f64>| {
        let own = &whole[own_part(rank, whole.len())];
        Tensor::from_f64(device, F32, &[own.len()], own)
    };
    let gradients = TensorList::new(device, F32, model.iter().map(upload).collect::<Result<Vec<_>, _>>()?)?;
    let kernel = device.compile(&program)?;
    let outputs = rank.run(kernel.call().communicator(&rank.communicator).list("gradients", &gradients))?;

    check_near("norm", &outputs["norm"].to_f64()?, &[l2_norm(model.iter().flatten())])?;
    check_near("tensor_norms", &outputs["tensor_norms"].to_f64()?, &model.each_ref().map(l2_norm))
}

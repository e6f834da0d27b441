//! AdamW and LAMB, with clipping by the global norm, over all of a model's tensors at once.
//!
//! The tensors stay where they are, in lists. A launch covers all of them, and no norm makes a trip to the host.

use anyhow::Result;
use warpfold::{Device, F32, Program, ProgramError, Tensor, TensorList};

use super::numbers::{check_near, l2_norm, wave};

const SHAPES: [&[usize]; 5] = [&[50, 48], &[48], &[16, 3, 3, 3], &[1], &[7]];
const BETAS: [f64; 2] = [0.9, 0.95];
const RATE: f64 = 0.01;
const DECAY: f64 = 0.1;
const EPS: f64 = 1e-6;
const MAX_NORM: f64 = 1.0;
/// The size of each step's gradients. The first are clipped, and the second are not.
const GRADIENT_SIZES: [f64; 2] = [1.0, 1.0 / 128.0];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    AdamW,
    /// AdamW's update, scaled in each tensor to the norm of its weights.
    Lamb,
}

fn program(rule: Rule) -> Result<Program, ProgramError> {
    Program::build("optimizer_step", |k| {
        // `elements` runs over the whole list, and `members` within one of its tensors.
        let (elements, tensors) = (k.axis("elements"), k.axis("tensors"));
        let members = elements.listed(tensors);
        let gradients = k.input("gradients", F32, [elements]);
        let [weights, means, squares] =
            ["weights", "means", "squares"].map(|name| k.inout(name, F32, [elements]));

        let norm = gradients.l2_norm(elements);
        k.output("norm", F32, [], norm);
        let clipped = gradients * (MAX_NORM / (norm + EPS)).minimum(1.0);

        let mean = means.read() * BETAS[0] + clipped * (1.0 - BETAS[0]);
        let square = squares.read() * BETAS[1] + clipped.square() * (1.0 - BETAS[1]);
        // The moments start at zero, so early ones are too small.
        let step = k.scalar("step", F32);
        let [mean_bias, square_bias] = BETAS.map(|beta| 1.0 - (step * beta.ln()).exp());
        let mut update = mean / mean_bias / ((square / square_bias).sqrt() + EPS) + weights.read() * DECAY;

        if rule == Rule::Lamb {
            let (weight_norm, update_norm) = (weights.read().l2_norm(members), update.l2_norm(members));
            // A tensor of zeros, such as a new bias, would otherwise never move.
            let trust = (weight_norm.gt(0) & update_norm.gt(0)).select(weight_norm / update_norm, 1.0);
            k.output("trust", F32, [tensors], trust);
            update *= trust;
        }
        weights.write(weights.read() - update * k.scalar("rate", F32));
        means.write(mean);
        squares.write(square);
    })
}

pub fn run(device: &Device) -> Result<()> {
    [Rule::AdamW, Rule::Lamb].into_iter().try_for_each(|rule| train(device, rule))
}

fn train(device: &Device, rule: Rule) -> Result<()> {
    let kernel = device.compile(&program(rule)?)?;
    let mut plain = PlainOptimizer { weights: model(0, 1.0), means: model(0, 0.0), squares: model(0, 0.0) };
    plain.weights[1].fill(0.0);
    // Making a list uploads a table of its addresses, so a list is made once and used for every step.
    let weights = upload(device, &plain.weights)?;
    let (means, squares) = (upload(device, &plain.means)?, upload(device, &plain.squares)?);

    for (step, size) in (1..).zip(GRADIENT_SIZES) {
        let plain_gradients = model(step as usize, size);
        // This stands in for a backward pass, which would write into the same tensors each time.
        let gradients = upload(device, &plain_gradients)?;
        let call = kernel.call().list("gradients", &gradients).list("weights", &weights);
        let call = call.list("means", &means).list("squares", &squares);
        let outputs = call.scalar("step", f64::from(step)).scalar("rate", RATE).run()?;

        let (norm, trusts) = plain.step(rule, step, &plain_gradients);
        check_near("norm", &outputs["norm"].to_f64()?, &[norm])?;
        if rule == Rule::Lamb {
            check_near("trust", &outputs["trust"].to_f64()?, &trusts)?;
        }
        check_list("weights", &weights, &plain.weights)?;
        check_list("means", &means, &plain.means)?;
        check_list("squares", &squares, &plain.squares)?;
        let (count, launches) = (SHAPES.len(), outputs.launches());
        println!("{rule:?} step {step}: gradient norm {norm:.3}, {count} tensors right, launches {launches}");
    }
    Ok(())
}

/// The elements of each tensor, on the host.
type Model = Vec<Vec<f64>>;

fn model(seed: usize, size: f64) -> Model {
    let tensor = |(at, shape): (usize, &[usize])| wave(shape.iter().product(), seed * SHAPES.len() + at);
    SHAPES
        .into_iter()
        .enumerate()
        .map(tensor)
        .map(|values| values.iter().map(|it| it * size).collect())
        .collect()
}

fn upload(device: &Device, model: &Model) -> Result<TensorList<'static>> {
    let tensors =
        SHAPES.iter().zip(model).map(|(shape, values)| Tensor::from_f64(device, F32, shape, values));
    Ok(TensorList::new(device, F32, tensors.collect::<Result<Vec<_>, _>>()?)?)
}

fn check_list(name: &str, list: &TensorList, expected: &Model) -> Result<()> {
    for (at, (found, expected)) in list.members().iter().zip(expected).enumerate() {
        check_near(&format!("{name}[{at}]"), &found.to_f64()?, expected)?;
    }
    Ok(())
}

struct PlainOptimizer {
    weights: Model,
    means: Model,
    squares: Model,
}

impl PlainOptimizer {
    /// Gives the gradients' norm, and what each tensor's update was scaled by.
    fn step(&mut self, rule: Rule, step: i32, gradients: &Model) -> (f64, Vec<f64>) {
        let norm = l2_norm(gradients.iter().flatten());
        let clip = (MAX_NORM / (norm + EPS)).min(1.0);
        let [mean_bias, square_bias] = BETAS.map(|beta| 1.0 - beta.powi(step));
        let mut trusts = Vec::new();
        for (at, gradients) in gradients.iter().enumerate() {
            let (weights, means, squares) =
                (&mut self.weights[at], &mut self.means[at], &mut self.squares[at]);
            let mut updates = Vec::new();
            for (i, gradient) in gradients.iter().map(|gradient| gradient * clip).enumerate() {
                means[i] += (1.0 - BETAS[0]) * (gradient - means[i]);
                squares[i] += (1.0 - BETAS[1]) * (gradient * gradient - squares[i]);
                updates.push(
                    means[i] / mean_bias / ((squares[i] / square_bias).sqrt() + EPS) + DECAY * weights[i],
                );
            }
            let (weight_norm, update_norm) = (l2_norm(&*weights), l2_norm(&updates));
            let is_scaled = rule == Rule::Lamb && weight_norm > 0.0 && update_norm > 0.0;
            let trust = if is_scaled { weight_norm / update_norm } else { 1.0 };
            weights.iter_mut().zip(updates).for_each(|(weight, update)| *weight -= RATE * trust * update);
            trusts.push(trust);
        }
        (norm, trusts)
    }
}

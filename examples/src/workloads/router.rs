//! An expert router: each token's best eight experts, with weights that sum to one.

use anyhow::Result;
use warpfold::{BF16, DType, F32, I32, Program, ProgramError, ops};

use super::{TOKENS, plain};
use crate::harness::{Case, Cases, on_sample};

const TOP: usize = 8;

fn program(dtype: DType, expert_count: usize) -> Result<Program, ProgramError> {
    Program::build("router", |k| {
        let (tokens, experts) = (k.axis("tokens"), k.axis("experts").exactly(expert_count));
        let top = k.axis("top").exactly(TOP);
        let (best, chosen) = k.input("logits", dtype, [tokens, experts]).top_k(experts, top);
        // A softmax over all the experts, renormalised over the best, is a softmax over the best alone.
        k.output("weights", F32, [tokens, top], ops::softmax(best, top));
        k.output("chosen", I32, [tokens, top], chosen);
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    for (dtype, experts) in [(BF16, 128), (BF16, 256), (F32, 128), (F32, 256)] {
        cases.small(case(5, experts, dtype)?);
        cases.scaled(TOKENS, |tokens| case(tokens, experts, dtype))?;
    }
    Ok(())
}

fn case(tokens: usize, experts: usize, dtype: DType) -> Result<Case> {
    let label = format!("{dtype} [{tokens}, {experts}]");
    let mut case = Case::new(label, program(dtype, experts)?, &[("tokens", tokens)]);
    let logits = case.input("logits", dtype, [tokens, experts], -8.0..8.0);
    case.output("weights", F32, [tokens, TOP]);
    case.output("chosen", I32, [tokens, TOP]);

    case.checked_by(move |found| {
        on_sample(tokens, |t| {
            let row = logits.row([t]);
            let order = plain::ranking(&row);
            let best = &order[..TOP];
            let total: f64 = best.iter().map(|&expert| row[expert].exp()).sum();
            found.at("chosen", [t])?.is_exactly(best.iter().map(|&expert| expert as f64))?;
            found.at("weights", [t])?.is_near(best.iter().map(|&expert| row[expert].exp() / total))
        })
    })
}

//! The mean of each sequence's tokens, where the sequences lie end to end.

use anyhow::Result;
use warpfold::{BF16, I32, Program, ProgramError};

use super::plain;
use crate::harness::{Case, Cases, on_sample};

fn program(width: usize) -> Result<Program, ProgramError> {
    Program::build("ragged_pooling", |k| {
        let (tokens, sequences, hidden) =
            (k.axis("tokens"), k.axis("sequences"), k.axis("hidden").exactly(width));
        let members = tokens.split_at(sequences, k.input("offsets", I32, [k.axis("bounds")]));
        k.output("pooled", BF16, [sequences, hidden], k.input("x", BF16, [tokens, hidden]).mean(members));
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    cases.small(case(5, 300, 8)?);
    cases.scaled(&[16, 256], |sequences| case(sequences, 8192, 1024))
}

fn case(sequences: usize, longest: usize, width: usize) -> Result<Case> {
    let lengths = plain::skewed(sequences, longest);
    let offsets: Vec<usize> = (0..=sequences).map(|count| lengths[..count].iter().sum()).collect();
    let (label, tokens) =
        (format!("{sequences} sequences, [{}, {width}]", offsets[sequences]), offsets[sequences]);
    let mut case = Case::new(label, program(width)?, &[("tokens", tokens), ("bounds", sequences + 1)]);
    case.input("offsets", I32, [sequences + 1], Vec::from_iter(offsets.iter().map(|&offset| offset as f64)));
    let x = case.input("x", BF16, [tokens, width], -1.0..2.0);
    case.output("pooled", BF16, [sequences, width]);

    case.checked_by(move |found| {
        on_sample(sequences, |s| {
            let mean = |h| plain::mean(&Vec::from_iter((offsets[s]..offsets[s + 1]).map(|t| x.at([t, h]))));
            found.at("pooled", [s])?.cancelling(1.0).is_near((0..width).map(mean))
        })
    })
}

//! The gradient of an embedding table: each row's is the sum over the tokens that looked it up.

use anyhow::Result;
use warpfold::{BF16, F32, I32, Program, ProgramError};

use super::plain;
use crate::harness::{Case, Cases, on_sample};

fn program(row_count: usize, width: usize) -> Result<Program, ProgramError> {
    Program::build("embedding_gradient", |k| {
        let (tokens, rows, hidden) =
            (k.axis("tokens"), k.axis("rows").exactly(row_count), k.axis("hidden").exactly(width));
        let (dy, ids) = (k.input("dy", BF16, [tokens, hidden]), k.input("ids", I32, [tokens]));
        k.output("dtable", F32, [rows, hidden], dy.sum_by(tokens, ids, rows));
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    cases.small(case(90, 40, 8)?);
    cases.real(case(32768, 50257, 1024)?);
    Ok(())
}

fn case(tokens: usize, rows: usize, width: usize) -> Result<Case> {
    let mut case = Case::new(
        format!("[{tokens}, {width}] into {rows} rows"),
        program(rows, width)?,
        &[("tokens", tokens)],
    );
    let ids = plain::skewed(tokens, rows - 1);
    case.input("ids", I32, [tokens], Vec::from_iter(ids.iter().map(|&id| id as f64)));
    let dy = case.input("dy", BF16, [tokens, width], -1.0..2.0);
    case.output("dtable", F32, [rows, width]);

    case.checked_by(move |found| {
        on_sample(rows, |row| {
            let own = Vec::from_iter((0..tokens).filter(|&t| ids[t] == row));
            let sum = |h: usize| own.iter().map(|&t| dy.at([t, h])).sum();
            found.at("dtable", [row])?.cancelling(own.len() as f64).is_near((0..width).map(sum))
        })
    })
}

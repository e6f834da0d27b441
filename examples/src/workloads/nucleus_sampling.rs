//! A server's sampler: each request has its own temperature, top-k, top-p and seed, and is penalised for its past tokens.

use anyhow::{Result, anyhow};
use warpfold::{F32, I32, Program, ProgramError, Random, ops};

use super::plain;
use crate::harness::{Case, Cases, on_sample};

const PENALTY: f64 = 1.25;

fn program(width: usize) -> Result<Program, ProgramError> {
    Program::build("nucleus_sampling", |k| {
        let (rows, past, vocabulary) = (k.axis("rows"), k.axis("past"), k.axis("vocabulary").exactly(width));
        let sampler = ops::Sampler::new(k.input("logits", F32, [rows, vocabulary]), vocabulary)
            .history(k.input("history", I32, [rows, past]), past)
            .repetition_penalty(PENALTY)
            .temperature(k.input("temperature", F32, [rows]))
            .top_k(k.input("k", I32, [rows]))
            .top_p(k.input("p", F32, [rows]));
        let random = Random::new(k.input("seed", I32, [rows]), k.input("step", I32, []));
        k.output("token", I32, [rows], sampler.draw(random));
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    cases.small(case(3, 500, 9)?);
    for rows in [1, 64] {
        cases.real(case(rows, 128256, 512)?);
    }
    Ok(())
}

fn case(rows: usize, width: usize, past: usize) -> Result<Case> {
    let mut case =
        Case::new(format!("[{rows}, {width}]"), program(width)?, &[("rows", rows), ("past", past)]);
    let logits = case.input("logits", F32, [rows, width], -8.0..8.0);
    let history = case.input("history", I32, [rows, past], plain::scattered(rows * past, width));
    let temperature = case.input("temperature", F32, [rows], 0.5..1.5);
    let count = case.input("k", I32, [rows], plain::scattered(rows, 60));
    let share = case.input("p", F32, [rows], 0.5..1.0);
    case.input("seed", I32, [rows], plain::scattered(rows, 1 << 20));
    case.input("step", I32, [], vec![17.0]);
    case.output("token", I32, [rows]);

    case.checked_by(move |found| {
        on_sample(rows, |r| {
            let (mut scores, own) = (logits.row([r]), logits.row([r]));
            for token in history.row([r]).into_iter().map(|token| token as usize) {
                scores[token] = if own[token] > 0.0 { own[token] / PENALTY } else { own[token] * PENALTY };
            }
            let mut best = plain::ranking(&scores);
            best.truncate(if count.at([r]) > 0.0 { count.at([r]) as usize } else { width });
            let odds = |&token: &usize| (scores[token] / temperature.at([r])).exp();
            let mut left = share.at([r]) * best.iter().map(odds).sum::<f64>();
            let mut kept = best.iter().take_while(|token| {
                left -= odds(token);
                left + odds(token) > 0.0
            });
            let drawn = found.at("token", [r])?;
            kept.find(|&&token| drawn.is_exactly([token as f64]).is_ok())
                .map(drop)
                .ok_or(anyhow!("row {r} drew a token that is cut"))
        })
    })
}

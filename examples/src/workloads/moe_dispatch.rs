//! A mixture of experts, before and after the experts' own matrix products: each token is routed, its copies are grouped by
//! expert in a stable order, and their results are weighted and summed.

use anyhow::Result;
use warpfold::{BF16, F32, I32, Program, ProgramError, ops};

use super::plain;
use crate::harness::{Case, Cases, on_sample};

fn dispatch(expert_count: usize, top_count: usize) -> Result<Program, ProgramError> {
    Program::build("moe_dispatch", |k| {
        let (experts, top) = (k.axis("experts").exactly(expert_count), k.axis("top").exactly(top_count));
        // A route is one of a token's choices, and a slot is its place among the grouped ones.
        let routes = k.axis("routes");
        let (tokens, slots) = (routes.split_by(top), k.axis("slots").exactly(routes.length()));
        let (best, expert) = k.input("logits", F32, [tokens, experts]).top_k(experts, top);
        k.output("weights", F32, [tokens, top], ops::softmax(best, top));

        // The sort takes a pass for each digit that a key can have.
        let expert = expert.clamp(0, expert_count as i64 - 1);
        let (counts, order) = (expert.bincount(routes, experts), expert.argsort(routes));
        k.output("counts", I32, [experts], counts);
        k.output("offsets", I32, [experts], counts.cumsum(experts.exclusive()));
        k.output("token_of_slot", I32, [routes], order / top.length());
        k.output("slot_of_route", I32, [slots], routes.index().max_by(routes, order, slots));
    })
}

fn combine(top_count: usize, width: usize) -> Result<Program, ProgramError> {
    Program::build("moe_combine", |k| {
        let (tokens, slots) = (k.axis("tokens"), k.axis("slots"));
        let (top, hidden) = (k.axis("top").exactly(top_count), k.axis("hidden").exactly(width));
        let slot = k.input("slot_of_route", I32, [tokens, top]);
        let results = k.input("results", BF16, [slots, hidden]).at(slots, slot);
        k.output("y", BF16, [tokens, hidden], (results * k.input("weights", F32, [tokens, top])).sum(top));
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    cases.small(dispatch_case(30, 40, 2)?);
    cases.small(combine_case(5, 2, 16)?);
    for tokens in [64, 8192] {
        cases.real(dispatch_case(tokens, 256, 8)?);
        cases.real(combine_case(tokens, 8, 2048)?);
    }
    Ok(())
}

fn dispatch_case(tokens: usize, experts: usize, top: usize) -> Result<Case> {
    let routes = tokens * top;
    let mut case =
        Case::new(format!("dispatch [{tokens}, {experts}]"), dispatch(experts, top)?, &[("routes", routes)]);
    let logits = case.input("logits", F32, [tokens, experts], -8.0..8.0);
    case.output("weights", F32, [tokens, top]);
    ["counts", "offsets"].into_iter().for_each(|name| case.output(name, I32, [experts]));
    ["token_of_slot", "slot_of_route"].into_iter().for_each(|name| case.output(name, I32, [routes]));

    case.checked_by(move |found| {
        let chosen: Vec<usize> =
            (0..tokens).flat_map(|t| plain::ranking(&logits.row([t])).into_iter().take(top)).collect();
        let (mut order, mut slots) = (Vec::from_iter(0..routes), vec![0.0; routes]);
        order.sort_by_key(|&route| chosen[route]);
        order.iter().enumerate().for_each(|(slot, &route)| slots[route] = slot as f64);
        let before = |expert: usize| order.partition_point(|&route| chosen[route] < expert) as f64;
        found.at("counts", [])?.is_exactly((0..experts).map(|expert| before(expert + 1) - before(expert)))?;
        found.at("offsets", [])?.is_exactly((0..experts).map(before))?;
        found.at("token_of_slot", [])?.is_exactly(order.iter().map(|route| (route / top) as f64))?;
        found.at("slot_of_route", [])?.is_exactly(slots)?;
        on_sample(tokens, |t| {
            let best = Vec::from_iter(chosen[t * top..][..top].iter().map(|&expert| logits.at([t, expert])));
            found
                .at("weights", [t])?
                .is_near(best.iter().map(|logit| (logit - plain::log_sum_exp(&best)).exp()))
        })
    })
}

fn combine_case(tokens: usize, top: usize, width: usize) -> Result<Case> {
    let (slots, label) = (tokens * top, format!("combine [{tokens}, {top}, {width}]"));
    let mut case = Case::new(label, combine(top, width)?, &[("tokens", tokens), ("slots", slots)]);
    let slot = case.input("slot_of_route", I32, [tokens, top], plain::scattered(slots, slots));
    let results = case.input("results", BF16, [slots, width], -2.0..2.0);
    let weights = case.input("weights", F32, [tokens, top], 0.0..0.25);
    case.output("y", BF16, [tokens, width]);

    case.checked_by(move |found| {
        on_sample(tokens, |t| {
            let term = |j: usize, h: usize| weights.at([t, j]) * results.at([slot.at([t, j]) as usize, h]);
            found
                .at("y", [t])?
                .cancelling(1.0)
                .is_near((0..width).map(|h| (0..top).map(|j| term(j, h)).sum()))
        })
    })
}

//! Per-head RMSNorm and rotary embedding of new keys, written to their slots in a paged cache. A slot of -1 pads.

use anyhow::Result;
use warpfold::{BF16, F32, I32, Program, ProgramError, ops};

use super::{EPS, plain};
use crate::harness::{Case, Cases, on_sample};

const HEAD: usize = 128;
const PAIRS: usize = HEAD / 2;
const PAGE: usize = 16;

fn program(head_count: usize) -> Result<Program, ProgramError> {
    Program::build("cache_write", |k| {
        let (tokens, pages, page) = (k.axis("tokens"), k.axis("pages"), k.axis("page").exactly(PAGE));
        let (heads, d) = (k.axis("heads").exactly(head_count), k.axis("d").exactly(HEAD));
        let pairs = k.axis("pairs").exactly(PAIRS);
        let [cos, sin] = ["cos", "sin"].map(|name| k.input(name, F32, [tokens, pairs]));

        let y = ops::rms_norm(k.input("keys", BF16, [tokens, heads, d]), k.input("w", BF16, [d]), d, EPS);
        let half = d.split_by(pairs);
        let partner = y.at(half, 1 - half.index());
        let turned = y * cos + half.index().eq(0).select(-partner, partner) * sin;
        k.inout("cache", BF16, [pages, page, heads, d]).write_at(
            [pages, page],
            k.input("slot", I32, [tokens]),
            turned,
        );
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    cases.small(case(4, 2, 3)?);
    for (tokens, pages) in [(1, 64), (64, 64), (64, 16384)] {
        cases.real(case(tokens, 8, pages)?);
    }
    Ok(())
}

fn case(tokens: usize, heads: usize, pages: usize) -> Result<Case> {
    let label = format!("[{tokens}, {heads}, {HEAD}] into {pages} pages");
    let mut case = Case::new(label, program(heads)?, &[("tokens", tokens), ("pages", pages)]);
    let mut slots = plain::scattered(tokens, pages * PAGE);
    slots.iter_mut().skip(2).step_by(7).for_each(|slot| *slot = -1.0);
    case.input("slot", I32, [tokens], slots.clone());
    let keys = case.input("keys", BF16, [tokens, heads, HEAD], -2.0..2.0);
    let w = case.input("w", BF16, [HEAD], 0.5..1.5);
    let [cos, sin] = ["cos", "sin"].map(|name| case.input(name, F32, [tokens, PAIRS], -1.0..1.0));
    let cache = case.inout("cache", BF16, [pages, PAGE, heads, HEAD], -2.0..2.0);
    case.only_writes("cache", tokens * heads * HEAD);

    case.checked_by(move |found| {
        let probed = plain::scattered(tokens + 8, pages * PAGE);
        on_sample(probed.len() * heads, |row| {
            let (slot, head) = (probed[row / heads], row % heads);
            let index = [slot as usize / PAGE, slot as usize % PAGE, head];
            let Some(t) = slots.iter().rposition(|&it| it == slot) else {
                return found.at("cache", index)?.is_exactly(cache.row(index));
            };
            let y = plain::rms_norm(&keys.row([t, head]), &w.row([]));
            found.at("cache", index)?.cancelling(plain::abs_max(&y)).is_near(plain::rotated(
                &y,
                &cos.row([t]),
                &sin.row([t]),
            ))
        })
    })
}

//! One step of decoding against a paged cache. The table is padded, and the time follows each sequence's own length.

use anyhow::Result;
use warpfold::{BF16, I32, Program, ProgramError, ops};

use super::plain;
use crate::harness::{Case, Cases, on_sample};

const PAGE: usize = 16;
/// The query heads that share a head of keys and values.
const GROUP: usize = 4;

fn program(kv_heads: usize, width: usize) -> Result<Program, ProgramError> {
    Program::build("paged_attention", |k| {
        let (sequences, pages, cached) = (k.axis("sequences"), k.axis("pages"), k.axis("cached"));
        let (slots, heads, d) =
            (k.axis("slots").exactly(PAGE), k.axis("heads").exactly(kv_heads), k.axis("d").exactly(width));
        let (group, keys) = (k.axis("group").exactly(GROUP), k.axis("keys").exactly(pages.length() * PAGE));
        let page = k.input("table", I32, [sequences, pages]).at(pages, keys.split_by(slots).index());
        let [key, value] =
            ["k", "v"].map(|name| k.input(name, BF16, [cached, slots, heads, d]).at(cached, page));
        let live = keys.up_to(k.input("lengths", I32, [sequences]));
        let scores =
            (k.input("q", BF16, [sequences, heads, group, d]) * key).sum(d) * (width as f64).sqrt().recip();
        k.output("y", BF16, [sequences, heads, group, d], (ops::softmax(scores, live) * value).sum(live));
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    cases.small(case([3, 100, 160], 1, 16)?);
    for padded in [8192, 32768] {
        cases.real(case([64, 8192, padded], 8, 128)?);
    }
    Ok(())
}

fn case([sequences, longest, padded]: [usize; 3], heads: usize, width: usize) -> Result<Case> {
    let (lengths, pages) = (plain::skewed(sequences, longest), padded / PAGE);
    let (live, cached) =
        (lengths.iter().sum::<usize>(), (sequences * longest / PAGE / 4).next_power_of_two());
    let label = format!("{sequences} sequences, {live} keys, padded to {padded}");
    let mut case = Case::new(
        label,
        program(heads, width)?,
        &[("sequences", sequences), ("pages", pages), ("cached", cached)],
    );
    let table = case.input("table", I32, [sequences, pages], plain::scattered(sequences * pages, cached));
    let [key, value] = ["k", "v"].map(|name| case.input(name, BF16, [cached, PAGE, heads, width], -1.0..1.0));
    case.input("lengths", I32, [sequences], Vec::from_iter(lengths.iter().map(|&length| length as f64)));
    let q = case.input("q", BF16, [sequences, heads, GROUP, width], -2.0..2.0);
    case.output("y", BF16, [sequences, heads, GROUP, width]);
    ["k", "v"].into_iter().for_each(|name| case.reads(name, live * heads * width));

    case.checked_by(move |found| {
        on_sample(sequences, |s| {
            let (head, member) = (s % heads, s % GROUP);
            let (place, q) =
                (|t: usize| [table.at([s, t / PAGE]) as usize, t % PAGE, head], q.row([s, head, member]));
            let score = |t| {
                plain::zip_with(&q, &key.row(place(t)), |q, k| q * k).iter().sum::<f64>()
                    / (width as f64).sqrt()
            };
            let scores: Vec<f64> = (0..lengths[s]).map(score).collect();
            let total = plain::log_sum_exp(&scores);
            let add = |y: Vec<f64>, t: usize| {
                plain::zip_with(&y, &value.row(place(t)), |y, v| y + (scores[t] - total).exp() * v)
            };
            found
                .at("y", [s, head, member])?
                .cancelling(1.0)
                .is_near((0..lengths[s]).fold(vec![0.0; width], add))
        })
    })
}

//! Per-head RMSNorm and rotary embedding, in place on the queries of a packed QKV buffer.

use anyhow::Result;
use warpfold::{BF16, F32, I64, Program, ProgramError, ops};

use super::{EPS, TOKENS, plain};
use crate::harness::{Case, Cases, Layout, on_sample};

const HEAD: usize = 128;
const PAIRS: usize = HEAD / 2;

fn program(head_count: usize) -> Result<Program, ProgramError> {
    Program::build("norm_rotary", |k| {
        let (tokens, heads, d) =
            (k.axis("tokens"), k.axis("heads").exactly(head_count), k.axis("d").exactly(HEAD));
        let (positions, pairs) = (k.axis("positions"), k.axis("pairs").exactly(PAIRS));
        let (q, w) = (k.inout("q", BF16, [tokens, heads, d]), k.input("w", BF16, [d]));
        let position = k.input("position", I64, [tokens]);
        let table = |name| k.input(name, F32, [positions, pairs]).at(positions, position);

        // Each element of a head's first half turns with its partner in the second.
        let half = d.split_by(pairs);
        let y = ops::rms_norm(q.read(), w, d, k.scalar("eps", F32));
        let partner = y.at(half, 1 - half.index());
        q.write(y * table("cos") + half.index().eq(0).select(-partner, partner) * table("sin"));
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    cases.small(case(3, 4, 10)?);
    cases.scaled(TOKENS, |tokens| case(tokens, 32, 8192))
}

fn case(tokens: usize, heads: usize, positions: usize) -> Result<Case> {
    let lengths = [("tokens", tokens), ("positions", positions)];
    let mut case = Case::new(format!("[{tokens}, {heads}, {HEAD}]"), program(heads)?, &lengths);
    // After a token's queries come its keys and values, with a quarter as many heads each.
    let packed = Layout::strided([tokens, heads, HEAD], [(heads + heads / 2) * HEAD, HEAD, 1]);
    let q = case.inout("q", BF16, packed, -2.0..2.0);
    let w = case.input("w", BF16, [HEAD], 0.5..1.5);
    let position = case.input("position", I64, [tokens], plain::scattered(tokens, positions));
    let [cos, sin] = ["cos", "sin"].map(|name| {
        let table = case.input(name, F32, [positions, PAIRS], -1.0..1.0);
        case.reads(name, tokens.min(positions) * PAIRS);
        table
    });
    case.scalar("eps", EPS);

    case.checked_by(move |found| {
        on_sample(tokens * heads, |row| {
            let (t, head) = (row / heads, row % heads);
            let (y, p) = (plain::rms_norm(&q.row([t, head]), &w.row([])), position.at([t]) as usize);
            let turned = plain::rotated(&y, &cos.row([p]), &sin.row([p]));
            found.at("q", [t, head])?.cancelling(plain::abs_max(&y)).is_near(turned)
        })
    })
}

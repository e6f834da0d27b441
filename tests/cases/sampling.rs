//! Random numbers, dropout and the sampler.

use warpfold::ops::{self, Sampler};
use warpfold::{Axis, BF16, Builder, DType, F32, I32, I64, Program, Random, Tensor, U32, U64, Val};

use crate::harness::{Case, Data, check, check_all, device, on_gpu};

/// So many values of a stream.
fn drawn(count: usize, dtype: DType, define: impl FnOnce(&Builder, Axis, Random) -> Val) -> Vec<f64> {
    let program = Program::build("draws", |k| {
        let n = k.axis("n").exactly(count);
        k.output("y", dtype, [n], define(k, n, Random::new(2026, 7)));
    });
    let (device, program) = (device(), program.unwrap());
    let y = Tensor::zeros(&device, dtype, &[count]).unwrap();
    device.compile(&program).unwrap().call().output("y", &y).run().unwrap();
    y.to_f64().unwrap()
}

#[test]
fn each_distribution_has_its_mean_and_variance() {
    const COUNT: usize = 40_000;
    type Draw = fn(Random, Axis) -> Val;
    let gumbel_variance = std::f64::consts::PI.powi(2) / 6.0;
    let all: [(Draw, f64, f64); 5] = [
        (Random::uniform, 0.5, 1.0 / 12.0),
        (Random::normal, 0.0, 1.0),
        (Random::gumbel, 0.577_215_66, gumbel_variance),
        (|random, n| random.bernoulli(0.2, n).cast(F32), 0.2, 0.16),
        (|random, n| ops::dropout(1.0.into(), 0.2, n, random), 1.0, 0.25),
    ];
    for (draw, mean, variance) in all {
        let values = drawn(COUNT, F32, |_, n, random| draw(random, n));
        let moment = |power: i32| values.iter().map(|it| (it - mean).powi(power)).sum::<f64>() / COUNT as f64;
        assert!(
            moment(1).abs() < 4.0 * (variance / COUNT as f64).sqrt(),
            "{mean} is missed by {}",
            moment(1)
        );
        assert!((moment(2) / variance - 1.0).abs() < 0.05, "{variance} is {}", moment(2));
    }
}

#[test]
fn a_number_depends_on_no_schedule() {
    let case = Case::dynamic([5, 203], |k, [rows, n]| {
        let (shared, own) = (
            Random::new(k.scalar("seed", U64), 1),
            Random::new(k.input("seeds", U64, [rows]), k.input("step", I64, [])),
        );
        k.output("bits", U32, [rows, n], shared.bits([rows, n]));
        k.output("noise", F32, [rows, n], own.normal(n) + own.gumbel(n));
        k.output(
            "sum",
            F32,
            [rows],
            ops::dropout(k.input("x", BF16, [rows, n]), 0.5, [rows, n], shared).sum(n),
        );
    });
    check(case.data("seeds", Data::Bits).sample(6));
}

#[test]
fn chances_of_0_and_1() {
    let case = Case::dynamic([2, 100], |k, [rows, n]| {
        let (p, random) = (k.input("p", F32, [rows]), Random::new(1, 0));
        k.output("true", I32, [rows], random.bernoulli(p, [rows, n]).sum(n));
        k.output(
            "kept",
            F32,
            [rows],
            ops::dropout(k.input("x", F32, [rows, n]), p, [rows, n], random).sum(n),
        );
    });
    check(
        case.data("p", [0.0, 1.0])
            .data("x", [1.0])
            .gives("true", [0.0, 100.0])
            .gives("kept", [100.0, 0.0])
            .sample(2),
    );
}

/// Token `t` ranks `RANKS[t]`, and equal neighbours put a tie across each cut.
const RANKS: [usize; 12] = [7, 0, 3, 11, 1, 8, 4, 2, 9, 5, 10, 6];
const LOGITS: [f64; 12] = [2.0, 1.5, 1.0, 0.75, 0.75, 0.5, 0.5, 0.0, -0.25, -0.5, -1.0, -1.0];

/// Pearson's statistic of some counts by rank, against the softmax of the first `kept`.
fn chi_squared(counts: &[f64], kept: usize, temperature: f64) -> f64 {
    let odds: Vec<f64> = LOGITS[..kept].iter().map(|logit| (logit / temperature).exp()).collect();
    let scale = counts.iter().sum::<f64>() / odds.iter().sum::<f64>();
    let expected = |rank: usize| odds.get(rank).map_or(f64::MIN_POSITIVE, |odds| odds * scale);
    counts.iter().enumerate().map(|(rank, count)| (count - expected(rank)).powi(2) / expected(rank)).sum()
}

#[test]
fn draws_follow_the_exact_distribution_under_each_cut_and_no_other() {
    /// Chance passes it once in 1000, with the most degrees of freedom here.
    const CRITICAL: f64 = 31.3;
    type Cut = fn(Sampler, Val) -> Sampler;
    let cuts: [(Cut, usize, f64); 7] = [
        (|it, _| it, 12, 1.0),
        (|it, _| it.temperature(2.0), 12, 2.0),
        (|it, _| it.top_k(4), 4, 1.0),
        (|it, zero| it.top_k(zero + 6), 6, 1.0),
        (|it, _| it.top_p(0.8), 6, 1.0),
        (|it, _| it.min_p(0.12), 8, 1.0),
        (|it, _| it.top_k(9).top_p(0.68).min_p(0.01), 4, 1.0),
    ];
    // A longer vocabulary, whose other tokens are masked, takes other algorithms.
    let sizes: &[(usize, usize)] =
        if on_gpu() { &[(1_000_000, 12), (1_000_000, 200)] } else { &[(1500, 12)] };
    for (&(draws, length), (cut, kept, temperature)) in
        sizes.iter().flat_map(|size| cuts.map(|cut| (size, cut)))
    {
        let tokens = drawn(draws, I32, |k, rows, random| {
            let (vocab, zero) = (k.axis("vocab").exactly(length), rows.index() / rows.length());
            let choose = |logit: Val, (token, &rank): (usize, &usize)| {
                (vocab.index() + zero).eq(token as i64).select(LOGITS[rank], logit)
            };
            let logits = RANKS.iter().enumerate().fold(Val::from(f32::NEG_INFINITY), choose);
            cut(Sampler::new(logits, vocab), zero).draw(random)
        });
        let mut counts = [0.0; 12];
        tokens.iter().for_each(|&token| counts[RANKS[token as usize]] += 1.0);
        assert!(chi_squared(&counts, kept, temperature) < CRITICAL, "{kept} kept: {counts:?}");
        for planted in [kept - 1, kept + 1].into_iter().filter(|&it| it <= LOGITS.len()) {
            assert!(chi_squared(&counts, planted, temperature) > CRITICAL, "{planted} fit too: {counts:?}");
        }
    }
}

/// With every setting a value of the row.
pub fn whole_sampler(k: &Builder, [rows, vocab, past]: [Axis; 3], dtype: DType) {
    let each = |name: &str| k.input(name, F32, [rows]);
    let sampler = Sampler::new(k.input("logits", dtype, [rows, vocab]), vocab)
        .history(k.input("past", I32, [rows, past]), past)
        .repetition_penalty(each("repetition"))
        .frequency_penalty(each("frequency"))
        .presence_penalty(each("presence"))
        .temperature(each("temperature"))
        .top_k(k.input("k", I32, [rows]))
        .top_p(each("p"))
        .min_p(each("min_p"));
    k.output("token", I32, [rows], sampler.draw(Random::new(k.input("seed", U64, [rows]), 0)));
    let places = k.axis("places").exactly(2);
    let (best, tokens) = sampler.top_log_probabilities(places);
    k.output("best", F32, [rows, places], best);
    k.output("tokens", I32, [rows, places], tokens);
}

/// Its settings change nothing.
fn sampled(rows: usize, vocab: usize) -> Case {
    let case = Case::dynamic([rows, vocab, 3], |k, axes| whole_sampler(k, axes, F32))
        .data("past", [-1.0])
        .data("seed", Data::Bits);
    let case = ["repetition", "temperature", "p"].into_iter().fold(case, |case, name| case.data(name, [1.0]));
    ["frequency", "presence", "k", "min_p"]
        .into_iter()
        .fold(case, |case, name| case.data(name, [0.0]))
        .sample(1)
}

#[test]
fn each_way_to_keep_one_token_gives_the_first_of_the_likeliest() {
    check_all([10, 90].map(|vocab| {
        let case = sampled(4, vocab).data("logits", Data::by(move |at| f64::from(at % vocab % 4 == 3)));
        let case = case.data("temperature", [0.0, 1.0, 1.0, 1.0]).data("k", [0.0, 1.0, 0.0, 1000.0]);
        case.data("p", [1.0, 1.0, 0.0, 1e-9]).gives("token", [3.0]).gives("tokens", [3.0, 7.0])
    }));
}

#[test]
fn a_masked_token_is_never_drawn_and_a_row_of_them_gives_minus_one() {
    check_all([10, 90].map(|vocab| {
        let masked = [f64::NEG_INFINITY, f64::NAN];
        let logit =
            move |at: usize| if at / vocab >= 2 && at % vocab == 5 { -1e30 } else { masked[at / vocab % 2] };
        sampled(4, vocab)
            .data("logits", Data::by(logit))
            .data("k", [0.0, 3.0, 3.0, 1000.0])
            .gives("token", [-1.0, -1.0, 5.0, 5.0])
    }));
}

#[test]
fn penalties_count_the_past_tokens() {
    check_all([4, 100].map(|vocab| {
        let logit = move |at: usize| [6.0, 5.0, 3.5].get(at % vocab).copied().unwrap_or(-9.0);
        let case = sampled(4, vocab)
            .data("logits", Data::by(logit))
            .data("past", [0.0, 1.0, 0.0])
            .data("temperature", [0.0]);
        let case = case.data("repetition", [1.0, 2.0, 1.0, 1.0]).data("frequency", [0.0, 0.0, 1.25, 0.0]);
        case.data("presence", [0.0, 0.0, 0.0, 3.0]).gives("token", [0.0, 2.0, 1.0, 2.0])
    }));
}

#[test]
fn a_share_that_equals_top_p_reaches_it() {
    let case = Case::exact([500, 50], |k, [rows, vocab]| {
        let random = Random::new(1, rows.index());
        let token = Sampler::new(k.input("logits", F32, [vocab]), vocab).top_p(0.5).draw(random);
        k.output("last", I32, [], token.max(rows));
    });
    check(case.data("logits", [0.0]).gives("last", [24.0]).sample(1));
}

#[test]
fn log_probabilities_lose_nothing_to_an_offset() {
    let case = Case::exact([2, 1], |k, [vocab, places]| {
        let sampler = Sampler::new(k.input("logits", F32, [vocab]), vocab);
        k.output("best", F32, [places], sampler.top_log_probabilities(places).0);
    });
    check(case.data("logits", [1e8]).gives_within("best", [0.5f64.ln()], 1e-6).sample(1));
}

#[test]
fn the_draws_are_the_references() {
    let whole = [30, 300].map(|vocab| {
        let case = sampled(5, vocab)
            .data("logits", Data::Between(-9.0, 9.0))
            .data("past", Data::Between(-1.0, 30.0));
        case.data("k", [0.0, 5.0, 20.0])
            .data("p", [0.9, 1.0])
            .data("min_p", [0.0, 0.0, 0.05])
            .data("frequency", [0.5])
    });
    let with_literals = [(300, 50), (20, 50), (17000, 20)].map(|(vocab, count)| {
        let case = Case::dynamic([2, vocab], |k, [rows, vocab]| {
            let sampler = Sampler::new(k.input("logits", BF16, [rows, vocab]), vocab)
                .temperature(0.7)
                .top_k(count)
                .top_p(0.9);
            k.output("token", I32, [rows], sampler.draw(Random::new(5, 0)));
        });
        case.data("logits", Data::Between(-9.0, 9.0)).sample(1)
    });
    check_all(whole.into_iter().chain(with_literals));
}

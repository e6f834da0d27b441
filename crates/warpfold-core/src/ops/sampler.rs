//! Drawing a language model's next token.

use crate::dsl::{Mistake, as_one_step, report};
use crate::{Axis, F32, I64, Random, U32, U64, Val};

/// Probabilities are whole multiples of one over this, so that their sums are exact.
const SCALE: f64 = (1u64 << 31) as f64;

/// What a few f32 roundings can take from the weights. A share that equals `top_p` must still reach it.
const ROUNDING: f64 = 512.0;

/// Draws a token from each row of logits. Each setting is a number, or a value that differs from row to row.
///
/// The penalties come first, then the temperature, top-k, top-p and min-p. Tokens that are equally likely rank by their indices, so
/// each cut is exact, though a share within 2^-22 of `top_p` counts as reaching it. A logit that is not finite masks its token.
///
/// ```
/// # use warpfold::{BF16, F32, I32, Program, Random, U64, ops};
/// # Program::build("sample", |k| {
/// let (rows, vocab) = (k.axis("rows"), k.axis("vocab"));
/// let random = Random::new(k.input("seed", U64, [rows]), k.input("step", I32, [rows]));
/// let sampler = ops::Sampler::new(k.input("logits", BF16, [rows, vocab]), vocab);
/// let token = sampler.temperature(k.input("temperature", F32, [rows])).top_k(50).top_p(0.9).draw(random);
/// k.output("token", I32, [rows], token);
/// # }).unwrap();
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Sampler {
    logits: Val,
    vocab: Axis,
    temperature: Option<Val>,
    top_k: Option<Val>,
    top_p: Option<Val>,
    min_p: Option<Val>,
    /// How often each token has come up.
    counts: Option<Val>,
    repetition: Option<Val>,
    frequency: Option<Val>,
    presence: Option<Val>,
}

macro_rules! settings {
    ($($(#[$doc:meta])* $method:ident: $field:ident,)*) => {$(
        $(#[$doc])*
        pub fn $method(self, value: impl Into<Val>) -> Sampler {
            Sampler { $field: Some(value.into()), ..self }
        }
    )*};
}

impl Sampler {
    /// With no settings, it draws from the softmax of the logits.
    pub fn new(logits: Val, vocab: Axis) -> Sampler {
        let [temperature, top_k, top_p, min_p, counts, repetition, frequency, presence] = [None; 8];
        Sampler { logits, vocab, temperature, top_k, top_p, min_p, counts, repetition, frequency, presence }
    }

    settings! {
        /// Divides the logits. Where it is not positive, the first of the likeliest tokens is taken.
        temperature: temperature,
        /// Keeps so many of the likeliest tokens, or all where it is not positive. A Rust number of up to 2048 is quickest.
        top_k: top_k,
        /// Of those, keeps the fewest likeliest whose share of their probability reaches this, and always one.
        top_p: top_p,
        /// Drops the tokens that are less likely than this many times the likeliest.
        min_p: min_p,
        /// Divides the positive logit, and multiplies the negative one, of each token in the [history](Self::history).
        repetition_penalty: repetition,
        /// Is taken from a token's logit for each time that it is in the history.
        frequency_penalty: frequency,
        /// Is taken once from the logit of each token in the history.
        presence_penalty: presence,
    }

    /// The past `tokens`, along an axis, that the penalties count. One outside the vocabulary is skipped, so -1 pads.
    #[track_caller]
    pub fn history(self, tokens: Val, past: Axis) -> Sampler {
        Sampler { counts: Some(tokens.bincount(past, self.vocab)), ..self }
    }

    /// The token as an `i64`, or -1 for a row with no finite logit.
    ///
    /// A row takes one word of `random`: the one at its row-major position among the rows that share its seed and offset. A token
    /// whose probability is under 2^-32 is never drawn.
    #[track_caller]
    pub fn draw(self, random: Random) -> Val {
        as_one_step(|| {
            let logits = self.penalised();
            let Some(places) = self.top_k.and_then(|k| k.places_along(self.vocab)) else {
                return self.draw_among(logits, self.vocab, random);
            };
            let (logits, tokens) = masked(logits).best_of_any(self.vocab, places);
            let place = Sampler { top_k: None, ..self }.draw_among(logits, places, random);
            places.index().eq(place).select(tokens, -1).max(places)
        })
    }

    /// The greatest log-probabilities and their tokens, best first along `places`. They follow the penalties, and neither the
    /// temperature nor the cuts.
    #[track_caller]
    pub fn top_log_probabilities(self, places: Axis) -> (Val, Val) {
        let logits = as_one_step(|| masked(self.penalised()));
        let (best, tokens) = logits.top_k(self.vocab, places);
        let greatest = logits.max(self.vocab);
        let log_probability = (best - greatest) - (logits - greatest).exp().sum(self.vocab).log();
        (best.is_finite().select(log_probability, f64::NEG_INFINITY), tokens)
    }

    fn penalised(self) -> Val {
        let mut logits = self.logits.to_float().along(&[self.vocab]);
        if self.counts.is_none() && self.repetition.or(self.frequency).or(self.presence).is_some() {
            report(Mistake::NoHistory);
        }
        if let Some(counts) = self.counts {
            let penalised =
                self.repetition.map_or(logits, |by| logits.gt(0).select(logits / by, logits * by));
            let penalised =
                self.frequency.map_or(penalised, |each| penalised - counts.cast(logits.dtype()) * each);
            logits = counts.gt(0).select(self.presence.map_or(penalised, |once| penalised - once), logits);
        }
        logits
    }

    fn draw_among(self, logits: Val, along: Axis, random: Random) -> Val {
        let finite = masked(logits);
        let (greatest, likeliest) = finite.max_with_index(along);
        let greatest = self.temperature.map_or(finite.max(along), |_| greatest);
        // A masked token's odds are zero or NaN, and either way it weighs nothing.
        let below = -(logits - greatest).abs();
        let mut odds = self
            .temperature
            .map_or(below, |it| below * (1.0 / it.cast(logits.dtype())).minimum(f32::MAX))
            .exp();
        if let Some(k) = self.top_k {
            let (last, index) = finite.reach(None, &[along], k);
            odds = (index.lt(0) | finite.gt(last) | (finite.eq(last) & along.index().le(index)))
                .select(odds, 0.0);
        }
        let weight =
            (odds * (SCALE / odds.is_nan().select(0.0, odds).sum(along).maximum(1.0)) + 0.5).cast(U32);
        let likely = self.min_p.map_or(weight, |share| (odds.ge(share) | below.eq(0)).select(weight, 0));

        let word = random.bits(random.shared_axes(likely, along)).cast(U64).cast(I64);
        let share_of = |total: Val| ((word / 2 * total) >> 31) + 1;
        let (among, target) = match self.top_p.map(|p| p.cast(F32)) {
            None => (likely, share_of(likely.sum(along).cast(I64))),
            Some(p) => {
                let wanted = p.lt(1).select((p * (SCALE - ROUNDING)).ceil().cast(I64).maximum(1), i64::MAX);
                let last = below.reach(Some(weight), &[along], wanted).0;
                // The tokens that tie at the cut weigh alike, so the first few that it keeps are drawn from apart.
                let [better, tied] = [below.gt(last), below.eq(last)].map(|it| it.select(likely, 0));
                let (before, each) = (better.sum(along).cast(I64), tied.max(along).cast(I64));
                let kept = (wanted - before - 1) / each.maximum(1) + 1;
                let target = share_of(before + kept * each);
                let is_tie = target.gt(before);
                (is_tie.select(tied, better), is_tie.select(target - before, target))
            }
        };
        let drawn = Val::from(0).reach(Some(among), &[along], target).1;
        let drawn = self.temperature.map_or(drawn, |it| it.gt(0).select(drawn, likeliest));
        greatest.is_finite().select(drawn, -1)
    }
}

fn masked(logits: Val) -> Val {
    logits.is_finite().select(logits, f64::NEG_INFINITY)
}

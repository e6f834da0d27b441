//! Whole programs drawn at random, to find the shapes of program that are slow.

mod recipe;

use std::fmt;
use std::str::FromStr;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::programs::Sheet;
use crate::{Argument, CaseError, Declared};
use recipe::Recipe;

/// The bytes that a program moves lie between these.
const BYTES: (f64, f64) = (32e6, 400e6);
/// The axis that makes up the bytes is no shorter than this.
const LEAST_FILLER: f64 = 16.0;
/// No program has more points than this for each byte: that would be a large matrix product.
const MOST_POINTS_PER_BYTE: f64 = 8.0;

/// One of a seed's programs.
#[derive(Clone, Copy, Debug)]
pub struct Drawn {
    /// Names the series.
    pub seed: u32,
    /// Its place in it.
    pub number: u32,
    /// Whether its axes are cut down to suit the simulator.
    pub is_small: bool,
}

impl Drawn {
    /// What a suite file has in place of an op.
    pub const NAME: &str = "drawn";

    pub(crate) fn write(self, sheet: &Sheet) {
        let mut rng = SmallRng::seed_from_u64(u64::from(self.seed) << 32 | u64::from(self.number));
        let wanted = rng.random_range(BYTES.0.ln()..BYTES.1.ln()).exp();
        loop {
            let recipe = Recipe(rng.random());
            let bytes = |filler: usize| {
                let written = Sheet::write(Drawn::NAME, false, Declared::Static, |k| recipe.write(k, filler));
                written.expect("a recipe is a program").1.iter().flatten().map(Argument::bytes).sum::<usize>()
                    as f64
            };
            let (fixed, each) = (2.0 * bytes(1) - bytes(2), bytes(2) - bytes(1));
            let filler = recipe.rounded((wanted - fixed) / each);
            let moved = fixed + each * filler as f64;
            if filler as f64 >= LEAST_FILLER
                && (BYTES.0..=BYTES.1).contains(&moved)
                && recipe.points(filler) <= MOST_POINTS_PER_BYTE * moved
            {
                return recipe.write(sheet, filler);
            }
        }
    }
}

impl FromStr for Drawn {
    type Err = CaseError;

    fn from_str(text: &str) -> Result<Drawn, CaseError> {
        let lower = text.to_lowercase();
        let parse = || {
            let (seed, number) = lower.trim_end_matches(":small").split_once(':')?;
            Some(Drawn {
                seed: seed.parse().ok()?,
                number: number.parse().ok()?,
                is_small: lower.ends_with(":small"),
            })
        };
        parse().ok_or_else(|| CaseError::Drawn(text.into()))
    }
}

impl fmt::Display for Drawn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}{}", self.seed, self.number, if self.is_small { ":small" } else { "" })
    }
}

//! Drawing tokens on the GPU.

use candle_core::{Result, Tensor};
use warpfold::{F32, Kernel, Program, Random, U32, U64, ops};

use crate::cache::Cache;
use crate::call::cuda;
use crate::drop_ins::last_dim;
use crate::error::from_warpfold;
use crate::launch::{ordinal, warpfold_dtype};
use crate::{Call, compile};

/// Draws a token from each row of logits, by the rules of [`warpfold::ops::Sampler`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Sampler {
    seed: u64,
    draws: u64,
    temperature: f64,
    top_k: u32,
    top_p: Option<f64>,
    min_p: Option<f64>,
}

impl Sampler {
    /// With no settings, it draws from the softmax of the logits.
    pub fn new(seed: u64) -> Sampler {
        Sampler { seed, draws: 0, temperature: 1.0, top_k: 0, top_p: None, min_p: None }
    }

    /// Divides the logits. 0 is greedy.
    pub fn temperature(self, temperature: f64) -> Sampler {
        Sampler { temperature, ..self }
    }

    /// Keeps so many of the likeliest tokens, or all for 0. Each count has a kernel of its own.
    pub fn top_k(self, top_k: u32) -> Sampler {
        Sampler { top_k, ..self }
    }

    /// Of those, keeps the fewest likeliest whose share reaches this.
    pub fn top_p(self, share: f64) -> Sampler {
        Sampler { top_p: Some(share), ..self }
    }

    /// Drops the tokens that are less likely than this many times the likeliest.
    pub fn min_p(self, ratio: f64) -> Sampler {
        Sampler { min_p: Some(ratio), ..self }
    }

    /// Gives `u32` tokens, in the shape of `logits` without its last dim. A row with no finite logit gives
    /// `u32::MAX`. Each call takes new random numbers.
    pub fn sample(&mut self, logits: &Tensor) -> Result<Tensor> {
        let kernel = self.kernel(logits)?;
        let mut call = Call::new(&kernel, logits.device())
            .input("logits", logits)
            .scalar("seed", self.seed)
            .scalar("draws", self.draws)
            .scalar("temperature", self.temperature);
        for (name, value) in [("top_p", self.top_p), ("min_p", self.min_p)] {
            if let Some(value) = value {
                call = call.scalar(name, value);
            }
        }
        let (_, tokens) = call.run_in_order()?.swap_remove(0);
        self.draws += 1;
        Ok(tokens)
    }

    fn kernel(&self, logits: &Tensor) -> Result<Kernel> {
        /// The GPU, the last dim, the dtype, top-k, and whether there are a top-p and a min-p.
        type Key = (usize, usize, u8, u32, bool, bool);
        static KERNELS: Cache<Key, Kernel> = Cache::new();

        let (gpu, last) = (ordinal(cuda(logits.device())?), last_dim(logits)?);
        let key = (gpu, last, logits.dtype() as u8, self.top_k, self.top_p.is_some(), self.min_p.is_some());
        KERNELS.get_or_make(key, || {
            let dtype = warpfold_dtype(logits.dtype())?;
            let program = Program::build("sample", |k| {
                let axes: Vec<_> = (0..=last).map(|dim| k.axis(format!("dim {dim}"))).collect();
                let mut sampler = ops::Sampler::new(k.input("logits", dtype, &axes), axes[last])
                    .temperature(k.scalar("temperature", F32));
                if self.top_k > 0 {
                    sampler = sampler.top_k(self.top_k);
                }
                if self.top_p.is_some() {
                    sampler = sampler.top_p(k.scalar("top_p", F32));
                }
                if self.min_p.is_some() {
                    sampler = sampler.min_p(k.scalar("min_p", F32));
                }
                let random = Random::new(k.scalar("seed", U64), k.scalar("draws", U64));
                k.output("tokens", U32, &axes[..last], sampler.draw(random).cast(U32));
            });
            compile(&program.map_err(from_warpfold)?, logits.device())
        })
    }
}

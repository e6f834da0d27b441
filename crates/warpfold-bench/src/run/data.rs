//! Random inputs of any size, which the host and the device both have without passing them back and forth.
//!
//! Each large input is a stretch of one repeating sequence. The period is prime, so that an index which is
//! off by a power of two, or by some rows, finds other numbers.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::thread;

use warpfold::{Device, Error, Tensor, internals};
use warpfold_bench::{Argument, Case, Fill};
use warpfold_runtime::backend::StreamHandle;

use crate::parallel::core_count;

const PERIOD: usize = 1_048_573;
/// How much further into the period each input of a case starts.
const PHASE_STEP: usize = 314_159;

pub struct Data(Vec<Sequence>);

struct Sequence {
    /// The longest input of its dtype and fill.
    longest: Argument,
    /// Enough for one period from any phase.
    head: OnceLock<Vec<u8>>,
    whole: OnceLock<Vec<u8>>,
}

impl Data {
    /// Data for these cases, made when first needed.
    pub fn new<'a>(cases: impl Iterator<Item = &'a Case>) -> Data {
        let mut inputs: Vec<&Argument> =
            cases.flat_map(|case| &case.inputs).filter(|input| is_periodic(input)).collect();
        inputs.sort_by_key(|input| std::cmp::Reverse(input.numel()));
        let mut data = Data(Vec::new());
        for input in inputs {
            if data.sequence(input).is_none() {
                data.0.push(Sequence {
                    longest: input.clone(),
                    head: OnceLock::new(),
                    whole: OnceLock::new(),
                });
            }
        }
        data
    }

    /// The input at a position of its case, on the host.
    pub fn on_host(&self, position: usize, input: &Argument) -> Cow<'_, [u8]> {
        match self.sequence(input) {
            Some(sequence) => sequence.whole()[sequence.phase(position)..][..input.bytes()].into(),
            None => input.random_bytes(position as u64).into(),
        }
    }

    /// The same elements on a device, whose default stream may still be filling them in.
    pub fn on_device(&self, device: &Device, position: usize, input: &Argument) -> Result<Tensor, Error> {
        let Some(sequence) = self.sequence(input) else {
            return Tensor::from_bytes(device, input.dtype, &[input.numel()], &self.on_host(position, input));
        };
        let tensor = Tensor::uninitialized(device, input.dtype, &[input.numel()])?;
        let first = tensor.slice(0, ..input.numel().min(PERIOD))?;
        let mut filled = first.numel() * input.dtype.bytes();
        first.write_bytes(&sequence.head()[sequence.phase(position)..][..filled])?;
        while filled < input.bytes() {
            let (start, bytes) = (tensor.address(), filled.min(input.bytes() - filled));
            internals::backend(device).copy(
                StreamHandle::DEFAULT,
                start,
                start + filled as u64,
                bytes as u64,
            )?;
            filled += bytes;
        }
        Ok(tensor)
    }

    fn sequence(&self, input: &Argument) -> Option<&Sequence> {
        self.0
            .iter()
            .find(|it| (it.longest.dtype, it.longest.fill) == (input.dtype, input.fill) && is_periodic(input))
    }
}

fn is_periodic(input: &Argument) -> bool {
    input.numel() > PERIOD && !matches!(input.fill, Fill::Shuffled | Fill::Listed(_))
}

impl Sequence {
    /// The byte at which a case's input starts.
    fn phase(&self, position: usize) -> usize {
        position * PHASE_STEP % PERIOD * self.longest.dtype.bytes()
    }

    fn head(&self) -> &[u8] {
        self.head.get_or_init(|| {
            Argument { shape: vec![PERIOD], ..self.longest.clone() }.random_bytes(0).repeat(2)
        })
    }

    fn whole(&self) -> &[u8] {
        self.whole.get_or_init(|| {
            let (head, mut whole) =
                (self.head(), vec![0; self.longest.bytes() + PERIOD * self.longest.dtype.bytes()]);
            // First touching gigabytes takes seconds on one core.
            let share = whole.len().div_ceil(core_count()).next_multiple_of(head.len());
            let fill = |share: &mut [u8]| {
                share.chunks_mut(head.len()).for_each(|part| part.copy_from_slice(&head[..part.len()]));
            };
            thread::scope(|scope| whole.chunks_mut(share).for_each(|share| _ = scope.spawn(|| fill(share))));
            whole
        })
    }
}

//! The tuner's own buffers and stream, on which candidates are run and timed.

use std::time::Duration;

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{PAGE, Page, Role, Storage, TensorId};
use warpfold_ir::scalar::DType;

use super::answer;
use crate::Error;
use crate::backend::{ALLOCATION_ALIGNMENT, Backend, BackendError, Recording, StreamHandle};
use crate::executable::{Bindings, Executable};
use crate::kernel::Kernel;
use crate::region::Region;
use crate::resource::{self, Allocation, OwnedStream};

/// Calls rotate over buffers that add up to this many times the L2, so that each finds it cold.
const CACHE_MULTIPLE: u64 = 5;
/// Tensors so small that this many sets fit the L2 would be found there in real use too.
const MAX_SETS: u64 = 64;
/// A timing covers about this many bytes, in this many calls: more is steadier, and tries fewer candidates.
const BYTES_PER_TIMING: u64 = 1 << 32;
const CALLS_PER_TIMING: (u64, u64) = (2, 16);
/// A NaN in every float dtype.
const POISON: u8 = 0xff;

/// One tensor's place in each set of buffers.
struct Slot {
    dtype: DType,
    role: Role,
    /// Where its lowest byte and its element at index zero are, from the start of a set.
    start: u64,
    /// Of a list, it is where its table is.
    origin: u64,
    bytes: u64,
    pattern: Vec<u8>,
}

/// Samples of each tensor that a call writes, by the tensor's position.
pub(super) struct Answer(Vec<(usize, Vec<u8>)>);

pub(super) struct Bench<'a> {
    kernel: &'a Kernel,
    values: &'a [i64],
    scalars: &'a [u64],
    slots: Vec<Slot>,
    set_bytes: u64,
    sets: u64,
    calls: u64,
    memory: Allocation,
    stream: OwnedStream,
}

/// A loaded candidate with all that timing it needs.
pub(super) struct Runner {
    recording: Option<Box<dyn Recording>>,
    scratch: Allocation,
    executable: Executable,
}

impl<'a> Bench<'a> {
    /// Lays out and fills buffers with the lengths, strides and phases of a call.
    pub(super) fn new(kernel: &'a Kernel, values: &'a [i64], scalars: &'a [u64]) -> Result<Bench<'a>, Error> {
        let (backend, graph) = (kernel.backend(), kernel.signature().graph());
        let (mut slots, mut set_bytes) = (Vec::<Slot>::new(), 0);
        for (id, tensor) in &graph.tensors {
            let region = layout_of(kernel, id, values)?;
            let start = set_bytes + region.bytes().start % ALLOCATION_ALIGNMENT;
            let (dtype, role, bytes) = (tensor.dtype, tensor.role, region.span());
            let pattern =
                answer::pattern(dtype, if role == Role::Output { 0 } else { bytes }, id.index() as u64);
            let mut slot =
                Slot { dtype, role, start, origin: region.moved_to(start).address(), bytes, pattern };
            set_bytes = (start + bytes).next_multiple_of(ALLOCATION_ALIGNMENT);
            // A list's pages are all full, and shared evenly among its members.
            if let Storage::Paged { live, starts } = tensor.storage {
                let (pages, members) =
                    (region.numel() as u64 / PAGE as u64, slots[starts.index()].bytes / 4 - 1);
                let words = |value: &dyn Fn(u64) -> u64, count| {
                    (0..count).flat_map(|at| (value(at) as u32).to_le_bytes()).collect()
                };
                slots[live.index()].pattern = words(&|_| PAGE as u64, pages);
                slots[starts.index()].pattern = words(&|member| member * pages / members.max(1), members + 1);
                slot.origin = set_bytes;
                set_bytes =
                    (set_bytes + pages * u64::from(Page::BYTES)).next_multiple_of(ALLOCATION_ALIGNMENT);
            }
            slots.push(slot);
        }
        let sets = (CACHE_MULTIPLE * backend.cache_bytes()).div_ceil(set_bytes.max(1)).clamp(1, MAX_SETS);
        let wanted = (BYTES_PER_TIMING / set_bytes.max(1)).clamp(CALLS_PER_TIMING.0, CALLS_PER_TIMING.1);
        let calls = if backend.can_capture() { wanted.next_multiple_of(sets) } else { sets };
        let (memory, stream) = (Allocation::new(backend, sets * set_bytes)?, OwnedStream::new(backend)?);

        let bench = Bench { kernel, values, scalars, slots, set_bytes, sets, calls, memory, stream };
        bench.slots.iter().try_for_each(|slot| bench.reset(slot))?;
        let first = bench.memory.address();
        (1..sets)
            .try_for_each(|set| backend.copy(bench.stream(), first, first + set * set_bytes, set_bytes))?;
        let lists = bench
            .slots
            .iter()
            .zip(graph.tensors.values())
            .filter(|(slot, it)| it.is_paged() && slot.bytes > 0);
        for (slot, _) in lists {
            for base in (0..sets).map(|set| first + set * set_bytes) {
                let pages = Page::all(
                    base + slot.start,
                    slot.bytes / u64::from(slot.dtype.bytes()),
                    slot.dtype.bytes(),
                );
                backend.upload(
                    bench.stream(),
                    base + slot.origin,
                    &Vec::from_iter(pages.flat_map(Page::to_bytes)),
                )?;
            }
        }
        Ok(bench)
    }

    pub(super) fn runner(&self, executable: Executable) -> Result<Runner, Error> {
        let scratch = Allocation::new(self.kernel.backend(), executable.scratch_bytes(self.values)?)?;
        let mut runner = Runner { recording: None, scratch, executable };
        if self.backend().can_capture() {
            // Replayed as a graph, short kernels are timed without the host's cost of launching them.
            runner.recording =
                Some(resource::capture(self.backend(), self.stream(), || self.queue_all(&runner))?);
        }
        Ok(runner)
    }

    /// Runs one call on fresh data, with its outputs poisoned.
    pub(super) fn answer(&self, runner: &Runner) -> Result<Answer, Error> {
        let written = || self.slots.iter().enumerate().filter(|(_, slot)| slot.role != Role::Input);
        written().try_for_each(|(_, slot)| self.reset(slot))?;
        self.queue(runner, 0)?;
        let mut samples = Vec::new();
        for (position, slot) in written() {
            let mut sample = Vec::new();
            for window in answer::windows(slot.dtype, slot.bytes) {
                let mut bytes = vec![0; (window.end - window.start) as usize];
                self.backend().download(
                    self.stream(),
                    self.memory.address() + slot.start + window.start,
                    &mut bytes,
                )?;
                sample.extend(bytes);
            }
            samples.push((position, sample));
        }
        Ok(Answer(samples))
    }

    /// How an answer is wrong, if it is.
    pub(super) fn fault_in(&self, found: &Answer, expected: &Answer) -> Option<String> {
        expected.0.iter().zip(&found.0).find_map(|((position, expected), (_, found))| {
            let tensor = self.kernel.signature().tensor(*position);
            let (expected, found) = answer::mismatch(tensor.dtype, expected, found)?;
            Some(format!("wrong answer: `{}` has {found} in place of {expected}", tensor.name))
        })
    }

    /// The time of one call.
    pub(super) fn time(&self, runner: &Runner) -> Result<Duration, Error> {
        let elapsed = match &runner.recording {
            Some(recording) => {
                // The device is still busy with this replay when the timed one is queued.
                recording.replay(self.stream())?;
                resource::time(self.backend(), self.stream(), || recording.replay(self.stream()))?
            }
            None => resource::time(self.backend(), self.stream(), || self.queue_all(runner))?,
        };
        Ok(elapsed / self.calls as u32)
    }

    fn queue_all(&self, runner: &Runner) -> Result<(), Error> {
        (0..self.calls).try_for_each(|call| self.queue(runner, call % self.sets))
    }

    fn queue(&self, runner: &Runner, set: u64) -> Result<(), Error> {
        let base = self.memory.address() + set * self.set_bytes;
        let tensors: Vec<u64> = self.slots.iter().map(|slot| base + slot.origin).collect();
        let call =
            Bindings { values: self.values, tensors: &tensors, scalars: self.scalars, collective: None };
        runner.executable.run(self.backend(), self.stream(), call, Some(runner.scratch.address())).map(drop)
    }

    /// Gives a tensor of the first set its starting contents.
    fn reset(&self, slot: &Slot) -> Result<(), BackendError> {
        let (backend, start) = (self.backend(), self.memory.address() + slot.start);
        if slot.bytes == 0 {
            return Ok(());
        }
        if slot.role == Role::Output {
            return backend.fill(self.stream(), start, slot.bytes, POISON);
        }
        backend.upload(self.stream(), start, &slot.pattern)?;
        let mut filled = slot.pattern.len() as u64;
        while filled < slot.bytes {
            let bytes = filled.min(slot.bytes - filled);
            backend.copy(self.stream(), start, start + filled, bytes)?;
            filled += bytes;
        }
        Ok(())
    }

    fn backend(&self) -> &dyn Backend {
        &**self.kernel.backend()
    }

    fn stream(&self) -> StreamHandle {
        self.stream.handle()
    }
}

/// A tensor as a call's symbols describe it.
fn layout_of(kernel: &Kernel, id: TensorId, values: &[i64]) -> Result<Region, Error> {
    let dense = kernel.signature().dense_region(id.index(), values)?;
    let phase = kernel.signature().graph().phase_symbol(id).0 as usize;
    let strides: Vec<isize> =
        values[phase + 1..][..dense.shape().len()].iter().map(|&stride| stride as isize).collect();
    Region::nowhere(dense.dtype(), values[phase] as usize, dense.shape(), &strides)
}

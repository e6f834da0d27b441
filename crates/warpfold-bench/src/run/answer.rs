//! The reference's answer to a case, sampled where it is large.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use warpfold::{Options, Target, Tensor, internals};
use warpfold_bench::{Argument, Case, Declared};
use warpfold_ir::graph::{self, NodeId, Role};
use warpfold_reference::{Call, Expected, Reference, View};

use super::buffers::POISON;
use super::data::Data;
use super::supervisor::{Worker, report_waiting};
use crate::parallel::{core_count, guarded};
use crate::preview::Preview;

/// A case with up to this many elements is checked in full.
const WHOLE_NUMEL: usize = 1 << 18;
/// Of a larger one, each output is checked in at most this many runs of this many elements.
const RUNS: usize = 24;
const RUN_LENGTH: usize = 128;
/// The samples of a reduced output are cut down to read about this many elements: a second of the reference.
const ELEMENTS_READ: usize = 1 << 23;
/// The first element, the last, and one between.
const LEAST_RUNS: usize = 3;
/// The reference leaves these to the thread that times, and to the driver's own.
const RESERVED_CORES: usize = 3;
const POLL: Duration = Duration::from_millis(5);

/// For each output, some runs of its elements with their positions.
pub struct Answer(Vec<Vec<(Range<usize>, Vec<Expected>)>>);

impl Answer {
    pub fn new(case: &Case, data: &Data) -> Result<Answer> {
        if case.inputs.iter().any(|input| input.members.is_some()) {
            return Ok(Answer(Vec::new()));
        }
        let program = case.program(Declared::Static);
        let graph = internals::graph(&program);
        // A sharded axis has lengths of the call's, even where it is declared.
        let lengths = Preview::new(&program, Target::default(), &Options::new())?.values(case)?.to_vec();
        let bytes: Vec<_> =
            case.inputs.iter().enumerate().map(|(position, input)| data.on_host(position, input)).collect();
        let mut inputs = case.inputs.iter().zip(&bytes).map(|(input, bytes)| View {
            bytes,
            origin: 0,
            shape: input.shape.iter().map(|&length| length as i64).collect(),
            strides: input.strides(),
        });
        let numel = |id| graph.numel(graph.domain_of(id).iter()).evaluate(&lengths).unwrap_or(0) as usize;
        // A ragged row has few of the points of its axes.
        let is_dense = |&id: &NodeId| {
            graph.tensor_of(id).is_some() || (!graph.bound_axes(id).is_empty() && graph.span_of(id).is_none())
        };
        let points = graph.live_nodes().into_iter().filter(is_dense).map(numel).max().unwrap_or(0);
        let poisoned = |tensor: &graph::Tensor| View {
            bytes: &[POISON; 8],
            origin: 0,
            shape: (0..tensor.dims.len()).filter_map(|dim| tensor.extent(dim).evaluate(&lengths)).collect(),
            strides: vec![0; tensor.dims.len()],
        };
        let tensors = graph
            .tensors
            .values()
            .map(|tensor| if tensor.role == Role::Input { inputs.next() } else { Some(poisoned(tensor)) });
        let tensors = tensors.collect();
        let mut reference = Reference::new(graph, Call { lengths, tensors, sharp: true, ..Call::default() })?;

        let written = graph.tensors.iter().filter(|(_, tensor)| tensor.role != Role::Input);
        let outputs = written.zip(&case.outputs).map(|((id, _), output)| {
            let (runs, each) = (sample(points, output), output.stored().count() as usize);
            let positions = runs.iter().flat_map(|run| run.start * each..run.end * each);
            let mut all = reference.evaluate_at(id, positions.map(|position| position as u64)).into_iter();
            runs.into_iter().map(|run| (run.clone(), all.by_ref().take(run.len() * each).collect())).collect()
        });
        let answer = Answer(outputs.collect());
        let open =
            answer.0.iter().flatten().flat_map(|(_, run)| run).filter(|it| it.is_unconstrained()).count();
        ensure!(open == 0, "the bounds leave {open} elements unconstrained");
        Ok(answer)
    }

    /// Fails with the first element of `outputs` that is outside its bound.
    pub fn check(&self, outputs: &[(String, Tensor)]) -> Result<()> {
        for ((name, tensor), runs) in outputs.iter().zip(&self.0) {
            let flat = tensor.reshape(&[tensor.numel()])?;
            for (run, expected) in runs {
                let found = flat.slice(0, run.clone())?.to_f64()?;
                if let Some(at) = expected.iter().zip(&found).position(|(expected, found)| expected != found)
                {
                    let (position, found, expected) =
                        (run.start + at * run.len() / found.len(), found[at], expected[at]);
                    bail!("wrong answer: element {position} of `{name}` is {found}, expected {expected}");
                }
            }
        }
        Ok(())
    }
}

/// The answer to each of a worker's cases. Other threads work them out, in order, while the device is busy.
pub struct Answers {
    pub worker: Worker,
    pub data: Data,
    each: Vec<OnceLock<Result<Answer>>>,
    next: AtomicUsize,
}

impl Answers {
    pub fn start(worker: Worker) -> Arc<Answers> {
        let (data, each) =
            (Data::new(worker.runnable()), worker.cases.iter().map(|_| OnceLock::new()).collect());
        let answers = Arc::new(Answers { worker, data, each, next: AtomicUsize::new(0) });
        for _ in 0..core_count().saturating_sub(RESERVED_CORES).max(1) {
            // Not scoped: after a fault the process ends without waiting for them.
            let answers = answers.clone();
            thread::spawn(move || answers.work());
        }
        answers
    }

    pub fn wait(&self, position: usize) -> Result<&Answer> {
        let started = Instant::now();
        while self.each[position].get().is_none() {
            report_waiting()?;
            thread::sleep(POLL);
        }
        if started.elapsed().as_secs() > 0 {
            eprintln!("(waited {:.1?} for the reference)", started.elapsed());
        }
        self.each[position].wait().as_ref().map_err(|error| anyhow!("the reference failed: {error:#}"))
    }

    fn work(&self) {
        let claims = std::iter::repeat_with(|| self.next.fetch_add(1, Ordering::Relaxed));
        for position in claims.take_while(|&position| position < self.each.len()) {
            if let (_, Ok(case)) = &self.worker.cases[position] {
                self.each[position].get_or_init(|| guarded(|| Answer::new(case, &self.data)));
            }
        }
    }
}

/// Runs at both ends and at random. Every other one lies across the end of a row, where the masks are.
fn sample(case_numel: usize, output: &Argument) -> Vec<Range<usize>> {
    let numel = output.numel();
    let read_for_each = case_numel.div_ceil(numel.max(1)).max(1);
    let count = (ELEMENTS_READ / read_for_each).clamp(LEAST_RUNS, RUNS * RUN_LENGTH);
    if case_numel <= WHOLE_NUMEL && numel <= WHOLE_NUMEL || numel <= count {
        return Vec::from_iter(Some(0..numel));
    }
    let (runs, width) = (count.min(RUNS), output.shape.last().copied().unwrap_or(1));
    let (length, mut rng) = (count / runs, SmallRng::seed_from_u64(0));
    let last = numel - length;
    let mut start = |run| match run {
        0 => 0,
        1 => last,
        _ if run % 2 == 0 || width == numel => rng.random_range(0..=last),
        _ => (rng.random_range(1..numel / width) * width).saturating_sub(length / 2).min(last),
    };
    (0..runs).map(&mut start).map(|start| start..start + length).collect()
}

#[cfg(test)]
mod tests {
    use warpfold::{Device, F32, Options};
    use warpfold_bench::Op;

    use super::*;
    use crate::run::buffers::Buffers;

    #[test]
    fn poison_and_a_wrong_last_element_are_caught() -> Result<()> {
        let (case, device) = (Case::new(Op::SumRows, F32, &[4100, 65])?, Device::simulator());
        let data = Data::new([&case].into_iter());
        let (answer, buffers) = (Answer::new(&case, &data)?, Buffers::new(&device, &case, &data)?);
        let verdict = || answer.check(buffers.first_outputs()).map_err(|error| error.to_string());

        buffers.poison()?;
        assert!(verdict().is_err_and(|error| error.contains("element 0 of `y` is NaN")));
        let kernel = device.compile_with(&case.program(Declared::Static), &Options::new().no_cache())?;
        buffers.call(&kernel, 0).run()?;
        assert_eq!(verdict(), Ok(()));
        buffers.first_outputs()[0].1.slice(0, 4099..)?.write(&[1000.0f32])?;
        assert!(verdict().is_err_and(|error| error.contains("element 4099 of `y` is 1000")));
        Ok(())
    }
}

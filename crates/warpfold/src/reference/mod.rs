//! The answer that every device is held to.

mod call;
mod expected;

use std::fmt;
use std::ops::Range;

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{Role, TensorId};
use warpfold_ir::scalar::Scalar;
use warpfold_reference as cpu;
use warpfold_runtime::{Signature, refusal};

pub use self::call::ReferenceCall;
pub use self::expected::Expected;
use crate::call::{Arguments, Checked};
use crate::error::layout_error;
use crate::tensor::decode;
use crate::{ArgumentError, Error, Outputs, View};

/// A sample is taken in runs of this many elements, which mostly share their reductions.
const SAMPLE_RUN: usize = 64;

/// What a call's outputs and inouts must hold afterwards, each element with its error bound.
pub struct Reference {
    signature: Signature,
    values: Vec<i64>,
    tensors: Vec<Option<Snapshot>>,
    scalars: Vec<Scalar>,
    precise: bool,
    sharp: bool,
}

/// A tensor on the host. A dimension that only repeats is held once.
struct Snapshot {
    bytes: Vec<u8>,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

impl Snapshot {
    fn of(view: &View<'_>) -> Result<Snapshot, Error> {
        let (mut distinct, mut strides, mut next) = (view.clone(), vec![0; view.shape().len()], 1i64);
        for (dim, (&length, &stride)) in view.shape().iter().zip(view.strides()).enumerate().rev() {
            if stride == 0 {
                distinct = distinct.slice(dim, ..length.min(1))?;
            } else {
                (strides[dim], next) = (next, next.saturating_mul(length as i64));
            }
        }
        let shape = view.shape().iter().map(|&length| length as i64).collect();
        Ok(Snapshot { bytes: distinct.to_bytes()?, shape, strides })
    }

    fn view(&self) -> cpu::View<'_> {
        cpu::View { bytes: &self.bytes, origin: 0, shape: self.shape.clone(), strides: self.strides.clone() }
    }
}

impl Reference {
    fn new(signature: &Signature, arguments: &Arguments<'_>, precise: bool) -> Result<Reference, Error> {
        let (graph, mut checked) = (signature.graph(), Checked::default());
        arguments.check(signature, &arguments.regions(), &mut checked)?;
        let read = graph.tensors.values().zip(arguments.tensors.iter());
        let read = read
            .map(|(tensor, view)| view.filter(|_| tensor.role != Role::Output).map(Snapshot::of).transpose());
        let scalars = graph.scalars.values().zip(&checked.scalars);
        let reference = Reference {
            signature: Signature::new(graph.clone()),
            values: checked.values.to_vec(),
            tensors: read.collect::<Result<_, Error>>()?,
            scalars: scalars.map(|(scalar, &bits)| Scalar::from_bits(scalar.dtype.widened(), bits)).collect(),
            precise,
            sharp: false,
        };
        match reference.evaluator() {
            Err(error @ Error::Argument(_)) => Err(error),
            _ => Ok(reference),
        }
    }

    /// The same answers, with the bounds that ordinary data keeps to in place of the worst case.
    ///
    /// Roundings are taken to fall either way, and large terms not to hide behind each other in a pattern, so this
    /// sees one dropped block in a sum of millions. A right result on contrived data can fail it.
    #[must_use]
    pub fn sharp(self) -> Reference {
        Reference { sharp: true, ..self }
    }

    /// How many elements of an output or inout the bounds could not constrain. A check passes those whatever they
    /// hold, so a test should require that there are none.
    pub fn unconstrained(&self, name: &str) -> Result<usize, Error> {
        let (tensor, mut evaluator, mut count) = (self.find_written(name)?, self.evaluator()?, 0);
        evaluator
            .visit(tensor, 0..evaluator.numel(tensor), |_, it| count += usize::from(it.is_unconstrained()));
        Ok(count)
    }

    /// Every element of an output or inout, in row-major order.
    pub fn expected(&self, name: &str) -> Result<Vec<Expected>, Error> {
        let tensor = self.find_written(name)?;
        let (mut evaluator, mut all) = (self.evaluator()?, Vec::new());
        let numel = evaluator.numel(tensor);
        all.try_reserve_exact(numel as usize).map_err(|_| {
            Error::Limit(format!(
                "the {numel} elements of `{name}` do not fit the host's memory; check a sample"
            ))
        })?;
        evaluator.visit(tensor, 0..numel, |_, expected| all.push(Expected(expected)));
        Ok(all)
    }

    /// Holds every element of `found` to the answer for the output or inout `name`.
    ///
    /// # Errors
    /// [`Error::Mismatch`], which names the first element outside its bound.
    pub fn check(&self, name: &str, found: &View<'_>) -> Result<(), Error> {
        self.check_sample(name, found, usize::MAX)
    }

    /// As [`Self::check`], for every output that a call allocated. Inouts and the outputs that the caller
    /// supplied are not among those.
    ///
    /// # Errors
    /// [`Error::Mismatch`], or [`ArgumentError::NothingToCheck`] if the call allocated none.
    pub fn check_outputs(&self, outputs: &Outputs) -> Result<(), Error> {
        if outputs.iter().next().is_none() {
            return Err(ArgumentError::NothingToCheck.into());
        }
        outputs.iter().try_for_each(|(name, found)| self.check(name, found))
    }

    /// As [`Self::check`], for about `count` elements spread from the first to the last. Only what those
    /// depend on is computed.
    pub fn check_sample(&self, name: &str, found: &View<'_>, count: usize) -> Result<(), Error> {
        let tensor = self.find_written(name)?;
        let wanted = self.signature.dense_region(tensor.index(), &self.values)?;
        if (wanted.dtype(), wanted.shape()) != (found.dtype().ir(), found.shape()) {
            return Err(layout_error(format!(
                "`{name}` is {}{:?}, not {found:?}",
                wanted.dtype(),
                wanted.shape()
            )));
        }
        let (runs, width) = (sample(found.numel(), count), found.dtype().bytes());
        let bytes = if found.is_dense() {
            let flat = found.reshape(&[found.numel()])?;
            runs.iter()
                .map(|run| flat.slice(0, run.clone())?.to_bytes())
                .collect::<Result<Vec<_>, Error>>()?
                .concat()
        } else {
            let all = found.to_bytes()?;
            runs.iter().flat_map(|run| &all[run.start * width..run.end * width]).copied().collect()
        };
        let element_at = |position: u64| {
            let run = runs.partition_point(|run| run.end <= position as usize);
            let index = run * runs[0].len() + (position as usize - runs[run].start);
            decode(found.dtype(), &bytes[index * width..][..width])
        };
        let positions = runs.iter().cloned().flatten().map(|position| position as u64);
        self.evaluator()?
            .check_at(tensor, positions, element_at)
            .map_err(|mismatch| Error::Mismatch(mismatch.to_string()))
    }

    fn find_written(&self, name: &str) -> Result<TensorId, ArgumentError> {
        let position = self.signature.find_tensor(name, None)?;
        if self.signature.tensor(position).role == Role::Input {
            return Err(refusal::unknown("output", name, "it is an input"));
        }
        Ok(TensorId::new(position))
    }

    fn evaluator(&self) -> Result<cpu::Reference<'_>, Error> {
        let tensors = self.tensors.iter().map(|tensor| tensor.as_ref().map(Snapshot::view)).collect();
        let call = cpu::Call {
            lengths: self.values.clone(),
            tensors,
            scalars: self.scalars.clone(),
            precise: self.precise,
            sharp: self.sharp,
        };
        cpu::Reference::new(self.signature.graph(), call).map_err(|error| match (error.to_string(), error) {
            (reason, cpu::CallError::TooLarge) => Error::Limit(reason),
            (reason, cpu::CallError::Offset { name, position, .. }) => {
                refusal::offset(name, position, reason).into()
            }
            (reason, _) => Error::Internal(reason),
        })
    }
}

/// Disjoint runs of one length, in order, with about `count` elements in all.
fn sample(numel: usize, count: usize) -> Vec<Range<usize>> {
    let runs = count.div_ceil(SAMPLE_RUN).max(2);
    if runs.saturating_mul(SAMPLE_RUN) >= numel {
        return Vec::from_iter(Some(0..numel));
    }
    let start = |run: usize| ((numel - SAMPLE_RUN) as u128 * run as u128 / (runs - 1) as u128) as usize;
    (0..runs).map(|run| start(run)..start(run) + SAMPLE_RUN).collect()
}

impl fmt::Debug for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reference({:?})", self.signature.graph().name)
    }
}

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
use crate::{ArgumentError, Error, Outputs, TensorList, View};

/// A sample is taken in runs of this many elements, which mostly share their reductions.
const SAMPLE_RUN: usize = 64;

/// What a call's outputs and inouts must hold afterwards, each element with its error bound.
pub struct Reference {
    signature: Signature,
    values: Vec<i64>,
    tensors: Vec<Option<Snapshot>>,
    /// Of each tensor that is a list, the positions of its members, with padding between them.
    members: Vec<Option<Vec<Range<u64>>>>,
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

    fn of_list(list: &TensorList<'_>) -> Result<Snapshot, Error> {
        let paged = list.arguments()[0];
        let (mut bytes, width) = (Vec::new(), paged.dtype().bytes());
        for (start, member) in list.placed() {
            bytes.resize(start * width, 0);
            bytes.extend(member.to_bytes()?);
        }
        bytes.resize(paged.numel() * width, 0);
        Ok(Snapshot { bytes, shape: vec![paged.numel() as i64], strides: vec![1] })
    }

    fn view(&self) -> cpu::View<'_> {
        cpu::View { bytes: &self.bytes, origin: 0, shape: self.shape.clone(), strides: self.strides.clone() }
    }
}

impl Reference {
    fn new(signature: &Signature, arguments: &Arguments<'_>, precise: bool) -> Result<Reference, Error> {
        let (graph, mut checked) = (signature.graph(), Checked::default());
        arguments.check(signature, &arguments.regions(), &mut checked)?;
        if graph.sharding.is_some_and(|it| checked.values[it.ranks.0 as usize] > 1) {
            return Err(layout_error(
                "the reference takes all of a sharded axis; give `Program::reference` the whole tensors"
                    .into(),
            ));
        }
        let list = |at: usize| arguments.lists.iter().find(|it| it.0 == at).map(|it| it.1);
        let read = arguments.tensors.iter().enumerate().map(|(at, view)| {
            let read = view.filter(|_| signature.tensor(at).role != Role::Output);
            read.map(|view| list(at).map_or_else(|| Snapshot::of(view), Snapshot::of_list)).transpose()
        });
        let positions = |list: &TensorList<'_>| {
            list.placed().map(|(start, it)| start as u64..(start + it.numel()) as u64).collect()
        };
        let scalars = graph.scalars.values().zip(&checked.scalars);
        let reference = Reference {
            signature: Signature::new(graph.clone()),
            values: checked.values.to_vec(),
            tensors: read.collect::<Result<_, Error>>()?,
            members: (0..graph.tensors.len()).map(|at| list(at).map(positions)).collect(),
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
        evaluator.visit(tensor, self.positions(tensor, evaluator.numel(tensor)), |_, it| {
            count += usize::from(it.is_unconstrained())
        });
        Ok(count)
    }

    /// Every element of an output or inout, in row-major order. A list gives those of each member in turn.
    pub fn expected(&self, name: &str) -> Result<Vec<Expected>, Error> {
        let tensor = self.find_written(name)?;
        let (mut evaluator, mut all) = (self.evaluator()?, Vec::new());
        let numel = evaluator.numel(tensor);
        all.try_reserve_exact(numel as usize).map_err(|_| {
            Error::Limit(format!(
                "the {numel} elements of `{name}` do not fit the host's memory; check a sample"
            ))
        })?;
        evaluator.visit(tensor, self.positions(tensor, numel), |_, expected| all.push(Expected(expected)));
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
        if self.members[tensor.index()].is_some() {
            return Err(refusal::unknown("tensor", name, "it is a list, which `check_list` takes").into());
        }
        let wanted = self.signature.dense_region(tensor.index(), &self.values)?;
        if (wanted.dtype(), wanted.shape()) != (found.dtype().ir(), found.shape()) {
            return Err(layout_error(format!(
                "`{name}` is {}{:?}, not {found:?}",
                wanted.dtype(),
                wanted.shape()
            )));
        }
        self.check_part(&mut self.evaluator()?, tensor, 0, found, count)
    }

    /// As [`Self::check_sample`], for about `count` elements of each member of a list.
    pub fn check_list(&self, name: &str, found: &TensorList<'_>, count: usize) -> Result<(), Error> {
        self.signature.find_list(name)?;
        let (tensor, mut evaluator) = (self.find_written(name)?, self.evaluator()?);
        let sizes = self.members[tensor.index()].iter().flatten().map(|it| (it.end - it.start) as usize);
        if !sizes.eq(found.members().iter().map(View::numel))
            || found.arguments()[0].dtype().ir() != self.signature.tensor(tensor.index()).dtype
        {
            return Err(layout_error(format!(
                "the list `{name}` does not have the dtype and the sizes of {found:?}"
            )));
        }
        found
            .placed()
            .try_for_each(|(start, member)| self.check_part(&mut evaluator, tensor, start, member, count))
    }

    /// `found` has the elements from `start` on.
    fn check_part(
        &self,
        evaluator: &mut cpu::Reference<'_>,
        tensor: TensorId,
        start: usize,
        found: &View<'_>,
        count: usize,
    ) -> Result<(), Error> {
        let (runs, width, dtype) = (sample(found.numel(), count), found.dtype().bytes(), found.dtype().ir());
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
        let (mut elements, each) = (Scalar::decode_all(dtype, &bytes), dtype.count() as usize);
        let positions = runs
            .iter()
            .flat_map(|run| run.start * each..run.end * each)
            .map(|position| (start + position) as u64);
        evaluator
            .check_at(tensor, positions, |_| elements.next().expect("there is one for each position"))
            .map_err(|mismatch| Error::Mismatch(mismatch.to_string()))
    }

    fn positions(&self, tensor: TensorId, numel: u64) -> impl Iterator<Item = u64> {
        self.members[tensor.index()]
            .clone()
            .unwrap_or_else(|| Vec::from_iter(Some(0..numel)))
            .into_iter()
            .flatten()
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

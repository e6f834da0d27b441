//! A program at some size: its tensors and its speed limit.

use std::fmt;

use warpfold::{Call, DType, Device, Error, Kernel, Program, Tensor, TensorList, internals};
use warpfold_ir::graph::Role;

use crate::programs::{self, Definition, Sheet};
use crate::{Argument, CaseError, Drawn, Fill, Length, Op, Shape, beyond, parse_dtype};

/// An H100's time for a plain copy, fitted as a fixed cost and a rate for each direction.
const LIMIT_FIXED_US: f64 = 1.3;
pub(crate) const LIMIT_READ_BYTES_PER_US: f64 = 3230e3;
const LIMIT_WRITTEN_BYTES_PER_US: f64 = 2890e3;
/// Keeps every count of bytes far from overflow.
const MAX_NUMEL: usize = 1 << 48;

/// A program at some size.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Case {
    source: Source,
    pub inputs: Vec<Argument>,
    pub outputs: Vec<Argument>,
}

#[derive(Clone, Debug)]
enum Source {
    Op(Op, DType, Shape),
    /// With whether it is small.
    Written(&'static str, Definition, bool),
    Drawn(Drawn),
    Sized(&'static beyond::Sized, Shape),
}

/// What a case's program is told of its lengths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    /// Each one exactly.
    Static,
    /// For an op, nothing. For a whole program, all but those that change from call to call.
    Dynamic,
}

/// Some of a case's tensors on a device, by name.
pub type Named = Vec<(String, Tensor)>;

/// All that a call needs.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Tensors {
    pub inputs: Named,
    pub outputs: Named,
    /// Each with whether a call writes it.
    pub lists: Vec<(String, TensorList<'static>, bool)>,
    /// For each output, whether it is an inout.
    are_inouts: Vec<bool>,
}

impl Case {
    /// Fails if the op does not take such a shape.
    pub fn new(op: Op, dtype: DType, shape: &[usize]) -> Result<Case, CaseError> {
        let shape = Shape(shape.into());
        check_numel(&shape)?;
        let program = op.program(dtype, &Declared::Static.lengths(&shape))?;
        let names: Vec<String> = Op::axis_names(shape.len()).collect();
        let length = |axis: &str| shape[names.iter().position(|name| name == axis).expect("one of its axes")];
        let fill = |name: &str| match name {
            "mean" | "rstd" => Fill::Between(0.5, 1.5),
            "target" => Fill::Between(0.0, shape[shape.len() - 1] as f64),
            _ => Fill::Normal,
        };
        let arguments = |role| {
            let tensors = internals::graph(&program).tensors.values().filter(|tensor| tensor.role == role);
            let arguments = tensors.map(|tensor| {
                let dtype = tensor.dtype.to_string().parse().expect("dtypes have one name");
                Argument::new(
                    &tensor.name,
                    dtype,
                    tensor.dims.iter().map(|dim| length(&dim.name)).collect(),
                    fill(&tensor.name),
                )
            });
            arguments.collect()
        };
        let (inputs, outputs) = (arguments(Role::Input), arguments(Role::Output));
        Ok(Case { source: Source::Op(op, dtype, shape), inputs, outputs })
    }

    /// Reads a case as a suite file spells it. A whole program has dtypes of its own, and the shape `full` or `small`.
    pub fn parse(op: &str, dtype: &str, shape: &str) -> Result<Case, CaseError> {
        if op.eq_ignore_ascii_case(Drawn::NAME) {
            let drawn: Drawn = shape.parse()?;
            let (_, [inputs, outputs]) =
                Sheet::write(Drawn::NAME, drawn.is_small, Declared::Static, |k| drawn.write(k))?;
            return Ok(Case { source: Source::Drawn(drawn), inputs, outputs });
        }
        let written = programs::ALL.iter().find(|it| it.0.eq_ignore_ascii_case(op));
        let size = ["full", "small"].iter().position(|size| size.eq_ignore_ascii_case(shape));
        // One name may be both a whole program's and a sized one's.
        if let (Some(&(name, define)), Some(size)) = (written, size) {
            let (_, [inputs, outputs]) = Sheet::write(name, size == 1, Declared::Static, define)?;
            return Ok(Case { source: Source::Written(name, define, size == 1), inputs, outputs });
        }
        let mut forms = beyond::ALL.iter().filter(|it| it.name.eq_ignore_ascii_case(op));
        if let Some(first) = forms.next() {
            let shape: Shape = shape.parse()?;
            let sized = forms.find(|it| it.sizes.len() == shape.len()).unwrap_or(first);
            if shape.len() != sized.sizes.len() || shape.iter().any(|size| !(1..=1 << 32).contains(size)) {
                return Err(CaseError::Sizes {
                    op: sized.name,
                    wanted: sized.sizes.join(" x "),
                    found: shape.to_string(),
                });
            }
            let (_, [inputs, outputs]) =
                Sheet::write(sized.name, false, Declared::Static, |k| (sized.define)(k, &shape))?;
            inputs.iter().chain(&outputs).try_for_each(|it| check_numel(&Shape(it.shape.clone())))?;
            return Ok(Case { source: Source::Sized(sized, shape), inputs, outputs });
        }
        if written.is_some() {
            return Err(CaseError::Size(shape.into()));
        }
        Case::new(op.parse()?, parse_dtype(dtype)?, &shape.parse::<Shape>()?)
    }

    /// Its op, dtype and shape, as a suite file spells them.
    pub fn key(&self) -> [String; 3] {
        match &self.source {
            Source::Op(op, dtype, shape) => [op.to_string(), dtype.to_string(), shape.to_string()],
            Source::Written(name, _, is_small) => {
                [*name, "own", if *is_small { "small" } else { "full" }].map(String::from)
            }
            Source::Sized(sized, shape) => [sized.name.into(), "own".into(), shape.to_string()],
            Source::Drawn(drawn) => [Drawn::NAME.into(), "own".into(), drawn.to_string()],
        }
    }

    /// Its program. For bounded lengths, or a mixture, there is [`Op::program`].
    pub fn program(&self, declared: Declared) -> Program {
        let program = match &self.source {
            Source::Op(op, dtype, shape) => op.program(*dtype, &declared.lengths(shape)).ok(),
            Source::Written(name, define, is_small) => {
                Sheet::write(name, *is_small, declared, define).ok().map(|it| it.0)
            }
            Source::Sized(sized, shape) => {
                Sheet::write(sized.name, false, declared, |k| (sized.define)(k, shape)).ok().map(|it| it.0)
            }
            Source::Drawn(drawn) => {
                Sheet::write(Drawn::NAME, drawn.is_small, declared, |k| drawn.write(k)).ok().map(|it| it.0)
            }
        };
        program.expect("it was built once before")
    }

    /// Random inputs, made on the host, and room for the outputs. The same seed gives the same numbers.
    pub fn random(&self, device: &Device, seed: u64) -> Result<Tensors, Error> {
        self.tensors(device, |position, input| {
            Tensor::from_bytes(
                device,
                input.dtype,
                &[input.numel()],
                &input.random_bytes(seed.rotate_left(8) ^ position as u64),
            )
        })
    }

    /// Tensors that hold nothing, which is enough to compile for.
    pub fn blank(&self, device: &Device) -> Result<Tensors, Error> {
        self.tensors(device, |_, input| {
            Tensor::uninitialized(
                device,
                input.dtype,
                &[if input.members.is_some() { 0 } else { input.numel() }],
            )
        })
    }

    /// `flat` gives the elements of the input at each position.
    pub fn tensors(
        &self,
        device: &Device,
        flat: impl Fn(usize, &Argument) -> Result<Tensor, Error>,
    ) -> Result<Tensors, Error> {
        let input =
            |(position, it): (usize, &Argument)| Ok((it.name.clone(), it.arrange(&flat(position, it)?)?));
        let output =
            |it: &Argument| Ok((it.name.clone(), Tensor::uninitialized(device, it.dtype, &it.shape)?));
        let is_written = |it: &Argument| self.outputs.iter().any(|output| output.name == it.name);
        let list = |(position, it): (usize, &Argument)| {
            Ok((it.name.clone(), it.deal(&flat(position, it)?)?, is_written(it)))
        };
        let (lists, inputs): (Vec<_>, Vec<_>) =
            self.inputs.iter().enumerate().partition(|it| it.1.members.is_some());
        let outputs = || self.outputs.iter().filter(|it| it.members.is_none());
        Ok(Tensors {
            inputs: inputs.into_iter().map(input).collect::<Result<_, Error>>()?,
            outputs: outputs().map(output).collect::<Result<_, Error>>()?,
            lists: lists.into_iter().map(list).collect::<Result<_, Error>>()?,
            are_inouts: outputs().map(|it| it.is_inout).collect(),
        })
    }

    /// The bytes of every input and output.
    pub fn bytes(&self) -> usize {
        total_bytes(&self.inputs) + total_bytes(&self.outputs)
    }

    /// The microseconds that an H100 needs to read each input and write each output once.
    pub fn limit(&self) -> f64 {
        let used = |arguments: &[Argument]| arguments.iter().map(Argument::used_bytes).sum::<usize>() as f64;
        LIMIT_FIXED_US
            + used(&self.inputs) / LIMIT_READ_BYTES_PER_US
            + used(&self.outputs) / LIMIT_WRITTEN_BYTES_PER_US
    }
}

fn check_numel(shape: &Shape) -> Result<(), CaseError> {
    let numel = shape.iter().fold(1usize, |numel, &length| numel.saturating_mul(length.max(1)));
    if numel <= MAX_NUMEL { Ok(()) } else { Err(CaseError::TooLarge(shape.to_string())) }
}

fn total_bytes(arguments: &[Argument]) -> usize {
    arguments.iter().map(Argument::bytes).sum()
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.key().join(" "))
    }
}

impl Declared {
    /// Both.
    pub const ALL: [Declared; 2] = [Declared::Static, Declared::Dynamic];

    fn lengths(self, shape: &[usize]) -> Vec<Length> {
        let length = |&length| if self == Declared::Static { Length::Exact(length) } else { Length::Unknown };
        shape.iter().map(length).collect()
    }
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Declared::Static { "static" } else { "dynamic" })
    }
}

impl Tensors {
    /// A call with these tensors.
    pub fn call<'a>(&'a self, kernel: &'a Kernel) -> Call<'a> {
        let call = self.inputs.iter().fold(kernel.call(), |call, (name, tensor)| call.input(name, tensor));
        let call = self.lists.iter().fold(call, |call, (name, list, _)| call.list(name, list));
        self.outputs.iter().zip(&self.are_inouts).fold(call, |call, ((name, tensor), &is_inout)| {
            if is_inout { call.inout(name, tensor) } else { call.output(name, tensor) }
        })
    }
}

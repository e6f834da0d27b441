//! A workload at one shape, described without touching a device.

use anyhow::{Result, bail};
use warpfold::{Call, DType, Kernel, Program, Scenario, Tensor};

use super::{Data, Found, Layout, Values};

/// A call that moves this much is long enough for the cost of its launches not to matter.
pub const LARGE_BYTES: usize = 512_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    /// For the simulator.
    Small,
    /// As models have it.
    Real,
    /// Where speed is judged.
    Large,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Input,
    InOut,
    Output,
}

pub struct Argument {
    pub name: &'static str,
    pub data: Data,
    role: Role,
    /// How many elements the maths has to read, and to write.
    reads: usize,
    writes: usize,
}

type Check = Box<dyn Fn(&Found) -> Result<()>>;

pub struct Case {
    pub(super) label: String,
    pub(super) program: Program,
    pub(super) size: Size,
    pub(super) tensors: Vec<Argument>,
    pub(super) check: Check,
    lengths: Vec<(&'static str, usize)>,
    scalars: Vec<(&'static str, f64)>,
}

impl Case {
    /// `lengths` are those that the program leaves open.
    pub fn new(label: String, program: Program, lengths: &[(&'static str, usize)]) -> Case {
        let (tensors, scalars) = Default::default();
        let check = Box::new(|_: &Found| bail!("the case has no check"));
        Case { label, program, size: Size::Real, tensors, check, lengths: lengths.into(), scalars }
    }

    pub fn input(
        &mut self,
        name: &'static str,
        dtype: DType,
        layout: impl Into<Layout>,
        values: impl Into<Values>,
    ) -> Data {
        self.tensor(name, Role::Input, dtype, layout.into(), values.into())
    }

    /// Gives its contents from before the call.
    pub fn inout(
        &mut self,
        name: &'static str,
        dtype: DType,
        layout: impl Into<Layout>,
        values: impl Into<Values>,
    ) -> Data {
        self.tensor(name, Role::InOut, dtype, layout.into(), values.into())
    }

    /// It starts full of noise, so that an element that is never written shows.
    pub fn output(&mut self, name: &'static str, dtype: DType, layout: impl Into<Layout>) {
        self.tensor(name, Role::Output, dtype, layout.into(), (-120.0..-60.0).into());
    }

    pub fn scalar(&mut self, name: &'static str, value: f64) -> f64 {
        self.scalars.push((name, value));
        value
    }

    /// Says that the maths reads this many of a tensor's elements, and not each of them once.
    pub fn reads(&mut self, name: &str, elements: usize) {
        self.tensors.iter_mut().filter(|it| it.name == name).for_each(|it| it.reads = elements);
    }

    /// Says that the maths writes this many of a tensor's elements, and reads none.
    pub fn only_writes(&mut self, name: &str, elements: usize) {
        self.tensors
            .iter_mut()
            .filter(|it| it.name == name)
            .for_each(|it| (it.reads, it.writes) = (0, elements));
    }

    /// Finishes the case with the plain loops that its results are held to.
    pub fn checked_by(self, check: impl Fn(&Found) -> Result<()> + 'static) -> Result<Case> {
        Ok(Case { check: Box::new(check), ..self })
    }

    fn tensor(
        &mut self,
        name: &'static str,
        role: Role,
        dtype: DType,
        layout: Layout,
        values: Values,
    ) -> Data {
        let reads = if role == Role::Output { 0 } else { layout.numel() };
        let writes = if role == Role::Input { 0 } else { layout.numel() };
        let data = Data { dtype, layout, values, seed: self.tensors.len() as u32 };
        self.tensors.push(Argument { name, data: data.clone(), role, reads, writes });
        data
    }

    pub(super) fn read_bytes(&self) -> usize {
        self.tensors.iter().map(|it| it.reads * it.data.dtype.bytes()).sum()
    }

    pub(super) fn written_bytes(&self) -> usize {
        self.tensors.iter().map(|it| it.writes * it.data.dtype.bytes()).sum()
    }

    pub(super) fn bytes(&self) -> usize {
        self.read_bytes() + self.written_bytes()
    }

    pub(super) fn call<'a>(&self, kernel: &'a Kernel, tensors: &'a [Tensor]) -> Call<'a> {
        let call = self.scalars.iter().fold(kernel.call(), |call, &(name, value)| call.scalar(name, value));
        self.tensors.iter().zip(tensors).fold(call, |call, (argument, tensor)| match argument.role {
            Role::Input => call.input(argument.name, tensor),
            Role::InOut => call.inout(argument.name, tensor),
            Role::Output => call.output(argument.name, tensor),
        })
    }

    pub(super) fn scenario(&self) -> Scenario {
        let sized = self.lengths.iter().fold(Scenario::new(), |it, &(axis, n)| it.length(axis, n..=n));
        let tensors = self.tensors.iter();
        tensors.fold(sized, |it, tensor| it.layout(tensor.name, &tensor.data.layout.signed_strides(), 0))
    }
}

/// The cases of one workload.
#[derive(Default)]
pub struct Cases(pub(super) Vec<Case>);

impl Cases {
    /// Adds a case for the simulator.
    pub fn small(&mut self, case: Case) {
        self.0.push(Case { size: Size::Small, ..case });
    }

    /// Adds a case for the GPU.
    pub fn real(&mut self, case: Case) {
        self.0.push(case);
    }

    /// Adds a case for the GPU whose speed is judged at the size that it has.
    pub fn large(&mut self, case: Case) {
        self.0.push(Case { size: Size::Large, ..case });
    }

    /// Adds a GPU case for each length of the leading axis, and goes on in multiples of the last length
    /// until one is large.
    pub fn scaled(&mut self, lengths: &[usize], case: impl Fn(usize) -> Result<Case>) -> Result<()> {
        let mut made = lengths.iter().map(|&length| case(length)).collect::<Result<Vec<_>>>()?;
        let (Some(mut largest), Some(&last)) = (made.pop(), lengths.last()) else { bail!("no lengths") };
        let mut times = LARGE_BYTES.div_ceil(largest.bytes());
        if times > 1 {
            made.push(std::mem::replace(&mut largest, case(last * times)?));
        }
        // Weights and tables do not grow with the rest.
        while largest.bytes() < LARGE_BYTES {
            times += 1;
            largest = case(last * times)?;
        }
        self.0.extend(made);
        self.large(largest);
        Ok(())
    }
}

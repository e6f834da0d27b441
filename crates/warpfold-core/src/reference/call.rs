//! Asking for the reference's answer.

use std::fmt;

use warpfold_ir::graph::Role;
use warpfold_runtime::Signature;

use super::Reference;
use crate::call::Arguments;
use crate::{Call, Element, Error, Program, TensorList, View};

/// The arguments of the reference, from [`Program::reference`]. They are given as to a [`Call`], and the
/// tensors may be on any device.
#[must_use = "a call does nothing until it is run"]
pub struct ReferenceCall<'a> {
    signature: Signature,
    arguments: Arguments<'a>,
    precise: bool,
}

impl Program {
    /// Starts a call that is answered on the CPU, in `f64`, with no compiler involved.
    ///
    /// ```
    /// use warpfold::{Device, F32, Program, Tensor};
    ///
    /// let program = Program::build("mean", |k| {
    ///     let n = k.axis("n");
    ///     k.output("y", F32, [], k.input("x", F32, [n]).mean(n));
    /// })?;
    /// let device = Device::simulator();
    /// let x = Tensor::from_slice(&device, &[3], &[0.1f32, 0.2, 0.4])?;
    ///
    /// let reference = program.reference().input("x", &x).run()?;
    /// let outputs = device.compile(&program)?.call().input("x", &x).run()?;
    /// reference.check("y", &outputs["y"])?;
    /// approx::assert_relative_eq!(reference.expected("y")?[..], outputs["y"].to_f64()?[..]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reference<'a>(&self) -> ReferenceCall<'a> {
        let signature = Signature::new(self.graph().clone());
        ReferenceCall { arguments: Arguments::new(&signature), signature, precise: false }
    }
}

impl Call<'_> {
    /// The reference's answer to this call, from what its tensors hold now. Where the program has an inout,
    /// ask before running the call.
    pub fn reference(&self) -> Result<Reference, Error> {
        Reference::new(self.signature(), &self.arguments, self.kernel.runtime()?.settings().options.precise)
    }
}

impl<'a> ReferenceCall<'a> {
    /// Gives an input.
    pub fn input(mut self, name: &str, tensor: &'a View<'_>) -> ReferenceCall<'a> {
        self.arguments.tensor(&self.signature, name, Role::Input, tensor);
        self
    }

    /// Gives an inout's contents from before the call. It is not written.
    pub fn inout(mut self, name: &str, tensor: &'a View<'_>) -> ReferenceCall<'a> {
        self.arguments.tensor(&self.signature, name, Role::InOut, tensor);
        self
    }

    /// Gives a list of tensors. It is not written.
    pub fn list(mut self, name: &str, list: &'a TensorList<'_>) -> ReferenceCall<'a> {
        self.arguments.list(&self.signature, name, list);
        self
    }

    /// Gives a scalar.
    pub fn scalar(mut self, name: &str, value: impl Element) -> ReferenceCall<'a> {
        self.arguments.scalar(&self.signature, name, value.widen());
        self
    }

    /// Gives the length of an axis that no input has.
    pub fn length(mut self, axis: &str, length: usize) -> ReferenceCall<'a> {
        self.arguments.length(&self.signature, axis, length);
        self
    }

    /// Takes the tighter bounds of a kernel compiled with [`Options::precise`](crate::Options::precise).
    pub fn precise(self, on: bool) -> ReferenceCall<'a> {
        ReferenceCall { precise: on, ..self }
    }

    /// Checks the arguments and copies the tensors to the host. Answers are computed when asked for.
    pub fn run(&self) -> Result<Reference, Error> {
        Reference::new(&self.signature, &self.arguments, self.precise)
    }
}

impl fmt::Debug for ReferenceCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReferenceCall").field("tensors", &&self.arguments.tensors[..]).finish_non_exhaustive()
    }
}

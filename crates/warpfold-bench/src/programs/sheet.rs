//! A builder that also writes down the shape and the contents of each argument.

use std::cell::RefCell;
use std::collections::HashMap;

use warpfold::{Axis, Builder, DType, F32, InOut, Program, ProgramError, Val};

use crate::{Argument, Declared, Fill};

pub(crate) struct Sheet<'a> {
    pub builder: &'a Builder,
    is_small: bool,
    declared: Declared,
    lengths: RefCell<HashMap<Axis, usize>>,
    inputs: RefCell<Vec<Argument>>,
    outputs: RefCell<Vec<Argument>>,
}

impl Sheet<'_> {
    /// The program, its inputs and its outputs. A small one suits the simulator.
    pub fn write(
        name: &str,
        is_small: bool,
        declared: Declared,
        define: impl FnOnce(&Sheet),
    ) -> Result<(Program, [Vec<Argument>; 2]), ProgramError> {
        let mut arguments = Default::default();
        let program = Program::build(name, |builder| {
            let (lengths, inputs, outputs) = Default::default();
            let sheet = Sheet { builder, is_small, declared, lengths, inputs, outputs };
            define(&sheet);
            arguments = [sheet.inputs.into_inner(), sheet.outputs.into_inner()];
        })?;
        Ok((program, arguments))
    }

    /// An axis of a model's own, with its length at full size and in a small case.
    pub fn axis(&self, name: &str, full: usize, small: usize) -> Axis {
        let length = if self.is_small { small } else { full };
        self.with_length(self.builder.axis(name).exactly(length), length)
    }

    /// An axis that changes from call to call, and so is declared only in the static column.
    pub fn lead(&self, name: &str, full: usize, small: usize) -> Axis {
        match self.declared {
            Declared::Static => self.axis(name, full, small),
            Declared::Dynamic => {
                self.with_length(self.builder.axis(name), if self.is_small { small } else { full })
            }
        }
    }

    pub fn split_by(&self, whole: Axis, inner: Axis) -> Axis {
        self.with_length(whole.split_by(inner), self.length(whole) / self.length(inner))
    }

    pub fn split_into(&self, whole: Axis, outer: Axis) -> Axis {
        self.with_length(whole.split_into(outer), self.length(whole) / self.length(outer))
    }

    /// Positions along an axis.
    pub fn below(&self, axis: Axis) -> Fill {
        Fill::Between(0.0, self.length(axis) as f64)
    }

    pub fn input(&self, name: &str, dtype: DType, axes: impl AsRef<[Axis]>) -> Val {
        self.filled(name, dtype, axes, Fill::Normal)
    }

    pub fn filled(&self, name: &str, dtype: DType, axes: impl AsRef<[Axis]>, fill: Fill) -> Val {
        self.inputs.borrow_mut().push(Argument { fill, ..self.argument(name, dtype, axes.as_ref()) });
        self.builder.input(name, dtype, axes.as_ref())
    }

    /// An input whose dims lie in memory in this order, outermost first.
    pub fn permuted(&self, name: &str, dtype: DType, axes: impl AsRef<[Axis]>, order: &[usize]) -> Val {
        self.inputs
            .borrow_mut()
            .push(Argument { order: order.into(), ..self.argument(name, dtype, axes.as_ref()) });
        self.builder.input(name, dtype, axes.as_ref())
    }

    pub fn output(&self, name: &str, dtype: DType, axes: impl AsRef<[Axis]>, value: Val) {
        self.outputs.borrow_mut().push(self.argument(name, dtype, axes.as_ref()));
        self.builder.output(name, dtype, axes.as_ref(), value);
    }

    /// An output of which a call writes only some elements.
    pub fn partly_written(&self, name: &str, dtype: DType, axes: impl AsRef<[Axis]>) -> InOut {
        self.outputs
            .borrow_mut()
            .push(Argument { is_inout: true, ..self.argument(name, dtype, axes.as_ref()) });
        self.builder.inout(name, dtype, axes.as_ref())
    }

    /// An `f32` list along a listed axis.
    pub fn list(&self, name: &str, elements: Axis, members: &[usize], fill: Fill) -> Val {
        self.inputs.borrow_mut().push(listed(name, members, fill));
        self.builder.input(name, F32, [elements])
    }

    /// Likewise one that is read and overwritten, and so counts as an input and as an output.
    pub fn updated_list(&self, name: &str, elements: Axis, members: &[usize], fill: Fill) -> InOut {
        [&self.inputs, &self.outputs]
            .iter()
            .for_each(|all| all.borrow_mut().push(listed(name, members, fill)));
        self.builder.inout(name, F32, [elements])
    }

    /// Says that a call touches only so many elements of an argument.
    pub fn uses(&self, name: &str, elements: usize) {
        let (mut inputs, mut outputs) = (self.inputs.borrow_mut(), self.outputs.borrow_mut());
        inputs
            .iter_mut()
            .chain(outputs.iter_mut())
            .find(|it| it.name == name)
            .expect("it was declared")
            .used = Some(elements);
    }

    fn argument(&self, name: &str, dtype: DType, axes: &[Axis]) -> Argument {
        let mut argument =
            Argument::new(name, dtype, axes.iter().map(|&axis| self.length(axis)).collect(), Fill::Normal);
        let count = argument.stored().count() as usize;
        argument.shape.last_mut().into_iter().for_each(|last| *last /= count);
        argument
    }

    fn length(&self, axis: Axis) -> usize {
        self.lengths.borrow()[&axis]
    }

    fn with_length(&self, axis: Axis, length: usize) -> Axis {
        self.lengths.borrow_mut().insert(axis, length);
        axis
    }
}

fn listed(name: &str, members: &[usize], fill: Fill) -> Argument {
    Argument { members: Some(members.into()), ..Argument::new(name, F32, vec![members.iter().sum()], fill) }
}

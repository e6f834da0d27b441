//! A gradient on its way back.

use warpfold_ir::graph::Node;

use super::{look, node};
use crate::{Axis, Val};

/// The gradient of a value, in that value's type.
#[derive(Clone, Copy)]
pub(crate) struct Adjoint {
    pub value: Val,
    /// Whether some of its zeros stand for what was left out. Those must stay zero, whatever multiplies them.
    pub(super) is_masked: bool,
}

impl Adjoint {
    pub(super) fn whole(value: Val) -> Adjoint {
        Adjoint { value, is_masked: false }
    }

    /// After a function that keeps a zero.
    pub fn map(self, function: impl FnOnce(Val) -> Val) -> Adjoint {
        Adjoint { value: function(self.value), ..self }
    }

    pub fn plus(self, other: Adjoint) -> Adjoint {
        Adjoint { value: self.value + other.value, is_masked: self.is_masked || other.is_masked }
    }

    pub fn minus(self, other: Adjoint) -> Adjoint {
        Adjoint { value: self.value - other.value, is_masked: self.is_masked || other.is_masked }
    }

    pub fn times(self, factor: impl Into<Val>) -> Adjoint {
        let factor = factor.into().to_type(self.value.ty());
        match [self.value, factor].map(constant) {
            [Some(1.0), _] => self.map(|_| factor),
            [_, Some(factor)] if factor.is_finite() => self.map(|value| value * factor),
            _ => self.guarding(self.value * factor),
        }
    }

    pub fn over(self, divisor: Val) -> Adjoint {
        self.guarding(self.value / divisor.to_type(self.value.ty()))
    }

    /// Left out wherever `test` fails.
    pub fn only(self, test: Val) -> Adjoint {
        Adjoint { value: test.select(self.value, 0.0), is_masked: true }
    }

    /// Says that a mask went into it.
    pub fn leaving_out_zeros(self) -> Adjoint {
        Adjoint { is_masked: true, ..self }
    }

    /// Left out outside the rows of any ragged one of `axes`.
    pub fn within(self, axes: &[Axis]) -> Adjoint {
        self.value.is_in_row(axes).map_or(self, |test| self.only(test))
    }

    /// A value that is linear in it.
    pub(super) fn guarding(self, product: Val) -> Adjoint {
        self.map(|value| if self.is_masked { value.eq(0).select(0.0, product) } else { product })
    }
}

fn constant(value: Val) -> Option<f64> {
    let id = node(value)?;
    look(|draft| if let Node::Constant(it) = draft.graph.node(id) { Some(it.as_float()) } else { None })?
}

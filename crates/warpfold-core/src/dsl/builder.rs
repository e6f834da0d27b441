//! Declaring a program's axes and arguments.

use warpfold_ir::graph::{AxisId, Dim, Node, NodeId, Role, ScalarArgument, Storage, Store, Tensor, TensorId};
use warpfold_ir::scalar::{Op, Type};

use super::draft::Draft;
use super::length::length_symbol;
use super::limits::Limit;
use super::recording::{Owner, step};
use super::value::{Operand, compute};
use super::{Axis, Mistake, Name, Val};
use crate::DType;

/// Declares the axes and arguments of the program that [`Program::build`](crate::Program::build) is making.
///
/// A name is any text. Arguments have distinct names, and so have axes. A tensor lists its axes outermost
/// first, and declares no strides: each call brings its own.
#[derive(Debug)]
pub struct Builder {
    pub(super) owner: Owner,
}

/// A tensor that the program both reads and overwrites.
#[derive(Clone, Copy, Debug)]
pub struct InOut {
    owner: Owner,
    pub(super) tensor: TensorId,
}

impl Builder {
    /// A new axis, of any length. Each call reads the length from its tensors, or is given it by name.
    #[track_caller]
    pub fn axis(&self, name: impl Into<String>) -> Axis {
        let name = name.into();
        let made = step(|draft| {
            draft.check_owner(self.owner, "the builder")?;
            if !draft.axis_names.insert(name.clone()) {
                return Err(Mistake::DuplicateName { what: "axes", name: Name(name) });
            }
            draft.new_axis(name)
        });
        Axis::of(self.owner, made)
    }

    /// A tensor that is only read. With no axes, it is a scalar that lives on the device.
    #[track_caller]
    pub fn input(&self, name: impl Into<String>, dtype: DType, axes: impl AsRef<[Axis]>) -> Val {
        self.tensor(name.into(), dtype, axes.as_ref(), Role::Input).read()
    }

    /// A tensor that is read and then overwritten. It must be written once.
    #[track_caller]
    pub fn inout(&self, name: impl Into<String>, dtype: DType, axes: impl AsRef<[Axis]>) -> InOut {
        self.tensor(name.into(), dtype, axes.as_ref(), Role::InOut)
    }

    /// A tensor that receives `value`, rounded to `dtype`.
    ///
    /// `axes` must hold every axis that the value varies along. It is repeated along the others.
    #[track_caller]
    pub fn output(
        &self,
        name: impl Into<String>,
        dtype: DType,
        axes: impl AsRef<[Axis]>,
        value: impl Into<Val>,
    ) {
        self.tensor(name.into(), dtype, axes.as_ref(), Role::Output).write(value);
    }

    /// A number that the host passes with each call.
    #[track_caller]
    pub fn scalar(&self, name: impl Into<String>, dtype: DType) -> Val {
        let name = name.into();
        compute(|draft| {
            draft.check_owner(self.owner, "the builder")?;
            draft.check_new_argument(&name)?;
            let scalar = draft.graph.scalars.push(ScalarArgument { name, dtype: dtype.ir() });
            Ok(draft.graph.add(Node::Scalar(scalar)))
        })
    }

    #[track_caller]
    pub(super) fn tensor(&self, name: String, dtype: DType, axes: &[Axis], role: Role) -> InOut {
        let made = step(|draft| {
            draft.check_owner(self.owner, "the builder")?;
            draft.check_new_argument(&name)?;
            Limit::Rank.check(axes.len())?;
            let list = axes
                .first()
                .and_then(|&axis| draft.list_of(axis))
                .filter(|it| axes.len() == 1 && it.elements == axes[0].id);
            if dtype.ir().is_pair() && (axes.is_empty() || list.is_some()) {
                return Err(Mistake::NoPairs { name: Name(name), dtype });
            }
            let axes = match list {
                Some(list) => vec![list.elements],
                None => {
                    axes.iter().try_for_each(|&axis| draft.axis(axis).map(drop))?;
                    draft.distinct_axes(axes, || format!("the axes of {}", Name(name.clone())))?
                }
            };
            let storage = list.map_or(Storage::Strided, |list| list.storage);
            let dim =
                |axis| Dim { name: draft.axis_name(axis).0, length: length_symbol(axis), axes: vec![axis] };
            let dims = axes.into_iter().map(dim).collect();
            draft.tensor_lines.push(draft.line);
            let tensor = draft.graph.tensors.push(Tensor { name, dtype: dtype.ir(), dims, role, storage });
            Ok(InOut { owner: self.owner, tensor })
        });
        made.unwrap_or(InOut { owner: Owner::NOBODY, tensor: TensorId::from_u32(0) })
    }
}

impl InOut {
    /// The tensor's values from before the call, whether or not it has been written.
    #[track_caller]
    pub fn read(self) -> Val {
        compute(|draft| {
            draft.check_owner(self.owner, "an inout")?;
            let axes = draft.declared_axes(self.tensor);
            let indices = axes.into_iter().map(|axis| draft.position(&[axis])).collect();
            Ok(draft.graph.add(Node::Load { tensor: self.tensor, indices, guard: None }))
        })
    }

    /// Overwrites the whole tensor, as [`Builder::output`] does.
    #[track_caller]
    pub fn write(self, value: impl Into<Val>) {
        let value = value.into();
        step(|draft| {
            let tensor = self.unwritten(draft)?;
            let value = draft.stored_form(tensor, draft.operand(value)?)?;
            let value = draft.stored_along(tensor, &draft.declared_axes(tensor), value)?;
            draft.store(tensor, value);
            Ok(())
        });
    }

    pub(super) fn unwritten(self, draft: &Draft) -> Result<TensorId, Mistake> {
        draft.check_owner(self.owner, "an inout")?;
        let is_written = draft.graph.stores.iter().any(|store| store.tensor == self.tensor);
        if is_written {
            Err(Mistake::WrittenTwice { name: draft.tensor_name(self.tensor) })
        } else {
            Ok(self.tensor)
        }
    }
}

impl Draft {
    pub fn tensor_name(&self, tensor: TensorId) -> Name {
        Name(self.graph.tensors[tensor].name.clone())
    }

    fn check_new_argument(&self, name: &str) -> Result<(), Mistake> {
        let (tensors, scalars) = (&self.graph.tensors, &self.graph.scalars);
        if tensors.values().any(|tensor| tensor.name == name) || scalars.values().any(|one| one.name == name)
        {
            return Err(Mistake::DuplicateName { what: "arguments", name: Name(name.to_owned()) });
        }
        Limit::Arguments.check(tensors.len() + scalars.len() + 1)
    }

    /// `value` in the tensor's widened type. What would lose its meaning on the way needs a written cast.
    pub fn stored_form(&mut self, tensor: TensorId, value: Operand) -> Result<NodeId, Mistake> {
        let dtype = self.graph.tensors[tensor].dtype;
        let (from, to) = (self.type_of(value), dtype.widened());
        let fix = if to == Type::Bool && from != Type::Bool {
            Some("compare it, as with `.ne(0)`")
        } else {
            (from.is_float() && !to.is_float())
                .then_some("`round_to` gives the nearest integer, and `cast` truncates")
        };
        if let Some(fix) = fix {
            let (name, value) = (self.tensor_name(tensor), self.describe_operand(value));
            return Err(Mistake::LossyStore { name, dtype: DType::from_ir(dtype), value, fix });
        }
        let value = self.convert(value, to)?;
        Ok(match self.graph.node(value) {
            // The store rounds in just this way.
            Node::Apply(op, unrounded) if *op == Op::RoundTo(dtype) => unrounded[0],
            _ => value,
        })
    }

    pub fn store(&mut self, tensor: TensorId, value: NodeId) {
        self.graph.stores.push(Store { tensor, value });
    }

    /// A value for a store that runs over `axes`.
    pub fn stored_along(
        &mut self,
        tensor: TensorId,
        axes: &[AxisId],
        mut value: NodeId,
    ) -> Result<NodeId, Mistake> {
        self.check_stateless(value)?;
        self.take_own_segments(&mut [&mut value], self.leaf_set(axes), None);
        let Some(stray) = (self.graph.axes_of(value) - self.leaf_set(axes)).iter().next() else {
            return Ok(value);
        };
        Err(Mistake::StrayAxis {
            name: self.tensor_name(tensor),
            axes: self.show_axes(self.declared_axes(tensor)),
            value: self.describe(value),
            stray: self.axis_name(stray),
        })
    }
}

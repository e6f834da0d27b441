//! Finds a program's arguments by name.

use std::ops::RangeInclusive;

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{Condition, MAX_LENGTH, Role, ScalarId, Storage, Tensor};
use warpfold_ir::scalar::{DType, Scalar, Type};
use warpfold_size::{Size, Symbol};

use super::Signature;
use crate::ArgumentError;

impl Signature {
    /// The position of a tensor argument. If a role is given, it must have that, and be no list.
    pub fn find_tensor(&self, name: &str, role: Option<Role>) -> Result<usize, ArgumentError> {
        let suits = |tensor: &Tensor| {
            role.is_none_or(|role| (tensor.role, tensor.storage) == (role, Storage::Strided))
                && tensor.name == name
        };
        self.graph
            .tensors
            .values()
            .position(suits)
            .ok_or_else(|| self.unknown(role.map_or("tensor", name_of), name))
    }

    /// The position of a list of tensors.
    pub fn find_list(&self, name: &str) -> Result<usize, ArgumentError> {
        let suits = |tensor: &Tensor| tensor.is_paged() && tensor.name == name;
        self.graph.tensors.values().position(suits).ok_or_else(|| self.unknown("list", name))
    }

    /// The position of a length.
    pub fn find_length(&self, name: &str) -> Result<usize, ArgumentError> {
        self.graph
            .lengths
            .iter()
            .position(|length| length == name)
            .ok_or_else(|| self.unknown("length", name))
    }

    /// The position of a scalar argument, and `value` rounded to its dtype and widened.
    pub fn find_scalar(&self, name: &str, value: Scalar) -> Result<(usize, Scalar), ArgumentError> {
        let position = self.graph.scalars.values().position(|scalar| scalar.name == name);
        let position = position.ok_or_else(|| self.unknown("scalar", name))?;
        let dtype = self.graph.scalars[ScalarId::new(position)].dtype;
        let refuse = || ArgumentError::Scalar {
            name: name.into(),
            dtype: dtype.to_string(),
            value: value.to_string(),
        };
        Ok((position, convert(value, dtype).ok_or_else(refuse)?))
    }

    /// Ranges of lengths, by name, as conditions. One that no call could be in is refused.
    pub fn conditions(
        &self,
        ranges: &[(&str, RangeInclusive<usize>)],
    ) -> Result<Vec<Condition>, ArgumentError> {
        let clamp = |length: &usize| (*length).min(MAX_LENGTH as usize) as i64;
        let mut conditions = Vec::new();
        for (position, (name, range)) in ranges.iter().enumerate() {
            let size = Size::from(Symbol(self.find_length(name)? as u32));
            if ranges[..position].iter().any(|(earlier, _)| earlier == name) {
                return Err(ArgumentError::Repeated { name: name.to_string() });
            }
            if range.is_empty() {
                return Err(ArgumentError::Layout(format!("the range {range:?} of `{name}` is empty")));
            }
            let (first, last) = (clamp(range.start()), clamp(range.end()));
            let excludes_all = |condition: &Condition| match *condition {
                Condition::AtLeast(_, bound) => last < bound,
                Condition::AtMost(_, bound) => first > bound,
                Condition::Exactly(_, value) => !(first..=last).contains(&value),
                Condition::MultipleOf(_, factor) => last - last % factor < first,
            };
            let mut own = self.graph.requirements.iter().filter(|it| *it.condition.size() == size);
            if let Some(broken) = own.find(|it| excludes_all(&it.condition)) {
                let found = format!("`{name}` is given the range {range:?}");
                return Err(ArgumentError::Requirement { reason: broken.reason.clone(), found });
            }
            conditions.push(Condition::AtLeast(size.clone(), first));
            conditions.push(Condition::AtMost(size, last));
        }
        Ok(conditions)
    }

    #[cold]
    fn unknown(&self, kind: &'static str, name: &str) -> ArgumentError {
        let tensors = self.graph.tensors.values().filter(|tensor| tensor.storage != Storage::OfList);
        let tensors = tensors.map(|tensor| (kind_of(tensor), &tensor.name));
        let scalars = self.graph.scalars.values().map(|scalar| ("scalar", &scalar.name));
        let all = tensors.chain(scalars).chain(self.graph.lengths.iter().map(|length| ("length", length)));
        let hint = match all.clone().find(|(_, known)| *known == name) {
            Some((actual, _)) => format!("pass it with `.{actual}(..)`"),
            None if kind == "length" && self.has_axis(name) => {
                "the program decides that axis's length, so leave it out".into()
            }
            None => {
                let known: Vec<String> = all.map(|(kind, name)| format!("{kind} `{name}`")).collect();
                format!("it has {}", known.join(", "))
            }
        };
        ArgumentError::Unknown { kind, name: name.into(), hint }
    }

    /// An axis that was split is left only as a tensor's dim.
    fn has_axis(&self, name: &str) -> bool {
        let mut dims = self.graph.tensors.values().flat_map(|tensor| &tensor.dims);
        self.graph.axes.values().any(|axis| axis.name == name) || dims.any(|dim| dim.name == name)
    }
}

pub(super) fn kind_of(tensor: &Tensor) -> &'static str {
    if tensor.is_paged() { "list" } else { name_of(tensor.role) }
}

fn name_of(role: Role) -> &'static str {
    match role {
        Role::Input => "input",
        Role::Output => "output",
        Role::InOut => "inout",
        Role::Scratch => "scratch",
    }
}

/// Any number rounds to a float. An integer or a `Bool` takes only its own kind, and only what fits.
fn convert(value: Scalar, dtype: DType) -> Option<Scalar> {
    let (from, to) = (value.ty(), dtype.widened());
    let widened = match from {
        _ if (from == Type::Bool) != (to == Type::Bool) => return None,
        Type::F32 | Type::F64 if to.is_float() => Scalar::float(to, value.as_float()),
        Type::F32 | Type::F64 => return None,
        _ => Scalar::int(to, value.as_int()),
    };
    let rounded = Scalar::decode(dtype, widened.encode(dtype));
    (to.is_float() || rounded.as_int() == value.as_int()).then_some(rounded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_round_to_floats_and_must_fit_integers() {
        let int = |value| Scalar::int(Type::I64, value);
        assert_eq!(convert(int(257), DType::BF16), Some(Scalar::float(Type::F32, 256.0)));
        assert_eq!(convert(int(-128), DType::I8), Some(Scalar::int(Type::I32, -128)));
        assert_eq!(convert(int(128), DType::I8), None);
        assert_eq!(convert(int(-1), DType::U64), None);
        assert_eq!(convert(int(1), DType::Bool), None);
        assert_eq!(convert(Scalar::float(Type::F64, 1.0), DType::I32), None);
    }
}

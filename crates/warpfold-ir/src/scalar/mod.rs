//! Element types, single values and the operations on them, shared by the graph and the kernel IR.

mod dtype;
mod evaluate;
mod op;
mod value;

pub use dtype::{DType, Type};
pub use kernels_nvptx::{Form, Function, MODERATE_EXPONENT, moderate_exp};
pub use op::Op;
pub use value::Scalar;

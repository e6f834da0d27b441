//! The benchmark ops and whole programs, written with warpfold's public API, and the files that list its cases.
//!
//! ```
//! use warpfold::{BF16, Device};
//! use warpfold_bench::{Case, Declared, Op};
//!
//! let (case, device) = (Case::new(Op::RmsNorm, BF16, &[3, 100])?, Device::simulator());
//! let kernel = device.compile(&case.program(Declared::Dynamic))?;
//! let tensors = case.random(&device, 7)?;
//! let reference = tensors.call(&kernel).reference()?;
//! tensors.call(&kernel).run()?;
//! reference.check("y", &tensors.outputs[0].1)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod argument;
mod beyond;
mod bound;
mod case;
mod drawn;
pub mod growth;
mod op;
mod programs;
mod shape;
pub mod suite;

pub use argument::{Argument, Fill};
pub use beyond::Pattern;
pub use case::{Case, Declared, Named, Tensors};
pub use drawn::Drawn;
pub use op::{EPS, Op, parse_dtype};
pub use shape::{Length, Shape};

/// Something that is not a case of the suite's ops.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum CaseError {
    #[error("{0:?} is not one of the ops {all}", all = Op::ALL.map(Op::name).join(", "))]
    Op(String),
    #[error("{0:?} is not one of the dtypes f32, f16 and bf16")]
    DType(String),
    #[error("{0:?} is not a length: write a shape like 65536x1024")]
    Length(String),
    #[error("{0:?} is not a length: write an exact one (4096), a bounded one (..4096) or an unknown one (?)")]
    DeclaredLength(String),
    #[error("{op} takes {wanted} lengths, not {found}")]
    Rank { op: Op, wanted: String, found: usize },
    #[error("a whole program's shape is `full` or `small`, not {0:?}")]
    Size(String),
    #[error("{op} takes the sizes {wanted}, each from 1 to 2^32, not {found}")]
    Sizes { op: &'static str, wanted: String, found: String },
    #[error("a drawn program's shape is its seed and its number, like 7:12 or 7:12:small, not {0:?}")]
    Drawn(String),
    #[error("the shape {0} has more than 2^48 elements")]
    TooLarge(String),
    #[error(transparent)]
    Program(#[from] warpfold::ProgramError),
}

use serde::Serialize;

/// What the caller asks of the compiler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Options {
    /// Overrides the choice between persistent and looped.
    pub force: Option<Force>,
    /// Correctly rounded division and square root, no fused multiply-adds, and functions within 2 ulp.
    pub precise: bool,
    /// A row's bits depend neither on how many rows come with it nor on its address.
    pub batch_invariant: bool,
}

/// A kind of kernel that every reduction must use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Force {
    /// The whole row in registers. It needs a proof from the declared sizes.
    Persistent,
    /// Always legal.
    Looped,
}

//! The kinds of GPU that can be planned for without having one.

use std::fmt;

use warpfold_ir::target::Target as Ir;

/// A kind of GPU. The default is the H100.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target(pub(crate) Ir);

impl Target {
    /// The H100 SXM.
    pub const H100: Target = Target(Ir::H100);

    /// A typical GPU of the generation that serves `sm_{arch}`, or `None` where that is too old.
    pub fn sm(arch: u32) -> Option<Target> {
        Ir::nearest(arch).map(Target)
    }

    /// A typical GPU of each generation, oldest first.
    pub fn all() -> impl Iterator<Item = Target> {
        Ir::ALL.into_iter().map(Target)
    }

    /// The same generation with another count of SMs, such as the 114 of the H100 PCIe. It is held between 1 and 4096.
    #[must_use]
    pub fn with_sm_count(self, count: u32) -> Target {
        Target(Ir { sm_count: count.clamp(1, 4096), ..self.0 })
    }

    /// The number in its `sm_` name.
    pub fn arch(self) -> u32 {
        self.0.arch
    }

    /// How many SMs it has.
    pub fn sm_count(self) -> u32 {
        self.0.sm_count
    }
}

impl Default for Target {
    fn default() -> Target {
        Target::H100
    }
}

/// Its `sm_` name.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.0.arch)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

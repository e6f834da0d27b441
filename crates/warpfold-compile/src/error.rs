//! What can keep a program from having a plan.

use warpfold_ir::VerifyError;
use warpfold_ir::kernel::Kernel;

/// Why there is no plan.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CompileError {
    /// Persistent was forced on a row with no proved bound.
    #[error(
        "cannot force a persistent kernel: `{numel} <= {limit}` is not proved from the declared sizes; \
         bound the reduced axes with `at_most` or `exactly`, or allow a looped kernel"
    )]
    NotPersistent {
        /// The simplified reduction numel, in the user's names.
        numel: String,
        /// The largest persistent RBLOCK.
        limit: u32,
    },
    /// The rows are bounded, but some step that the compiler adds cannot be of the kind that was forced.
    #[error(
        "cannot force this kind of kernel: a step of the program, such as one over segments or keys, has no such schedule \
         at these sizes; leave the choice to the compiler"
    )]
    CannotForce,
    /// The calls that were asked about reach too many variants to list.
    #[error(
        "calls of these sizes reach more than {limit} variants; give narrower ranges for the lengths, or bound the axes"
    )]
    TooManyVariants {
        /// The most that are listed.
        limit: usize,
    },
    /// A kernel needs more addresses, strides and lengths than a launch can pass.
    #[error(
        "a kernel needs {bytes} bytes of addresses, strides and lengths, and a launch passes at most {}; \
         divide the work among several programs",
        Kernel::MAX_PARAMETER_BYTES
    )]
    TooManyParameters {
        /// What it needs.
        bytes: u32,
    },
    /// A schedule that was asked for is not legal.
    #[error("the schedule given for launch {launch} is not legal: {reason}")]
    IllegalSchedule {
        /// Counted from zero.
        launch: usize,
        /// The rule that it breaks.
        reason: String,
    },
    /// A bug in warpfold.
    #[error(transparent)]
    Internal(#[from] VerifyError),
}

//! A finished program, and the error of one that could not be finished.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use warpfold_ir::graph::Graph;

use crate::dsl::{self, Builder, Mistake, Name};

/// Some maths over tensors, checked and ready to compile for any device. It is cheap to clone.
#[derive(Clone)]
pub struct Program {
    graph: Arc<Graph>,
}

impl Program {
    /// Runs `define` once, to record what the program computes.
    ///
    /// ```
    /// use warpfold::{BF16, F32, Program};
    ///
    /// let program = Program::build("rms_norm", |k| {
    ///     let (tokens, hidden) = (k.axis("tokens"), k.axis("hidden").at_most(8192));
    ///     let x = k.input("x", BF16, [tokens, hidden]);
    ///     let w = k.input("w", BF16, [hidden]);
    ///     let eps = k.scalar("eps", F32);
    ///     k.output("y", BF16, [tokens, hidden], x * ((x * x).mean(hidden) + eps).rsqrt() * w);
    /// })?;
    /// # Ok::<(), warpfold::ProgramError>(())
    /// ```
    ///
    /// # Errors
    /// The first mistake that `define` made, with its line.
    #[track_caller]
    pub fn build(name: impl Into<String>, define: impl FnOnce(&Builder)) -> Result<Program, ProgramError> {
        let name = name.into();
        match dsl::record(name.clone(), define) {
            Ok(graph) => Ok(Program { graph: Arc::new(graph) }),
            Err((mistake, location)) => {
                Err(ProgramError { program: Name(name), location, mistake: Box::new(mistake) })
            }
        }
    }

    /// The name that it was built with.
    pub fn name(&self) -> &str {
        &self.graph().name
    }

    /// Its graph, which passes [`Graph::verify`].
    pub(crate) fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }
}

/// A listing of what it computes, for people. The form may change.
impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.graph, f)
    }
}

/// A mistake in a program, or a limit that it passed. The message gives the line and the likely fix.
#[derive(Clone, thiserror::Error)]
#[error("{location}: in program {program}, {mistake}")]
pub struct ProgramError {
    program: Name,
    location: &'static Location<'static>,
    mistake: Box<Mistake>,
}

impl ProgramError {
    /// The line that made the mistake. A helper marked `#[track_caller]` passes the blame to its caller.
    pub fn location(&self) -> &'static Location<'static> {
        self.location
    }

    /// Whether the program is too large, and not otherwise known to be wrong.
    pub fn is_limit(&self) -> bool {
        matches!(*self.mistake, Mistake::Limit(_))
    }
}

/// The same as `Display`, so that `unwrap` shows the fix.
impl fmt::Debug for ProgramError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

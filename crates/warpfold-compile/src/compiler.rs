use serde::Serialize;
use warpfold_ir::VerifyError;
use warpfold_ir::graph::{Condition, Graph};
use warpfold_ir::kernel::Kernel;
use warpfold_ir::plan::Plan;
use warpfold_ir::target::Target;

use crate::expand::{expand, outline};
use crate::planner::{self, Setting, Step};
use crate::schedule::{self, MAX_PERSISTENT_RBLOCK, RowBound, Schedule};
use crate::variant::{Variant, VariantKey, Variants};
use crate::{Decision, explain, lower};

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

/// Compiles the variants of one graph for one target.
///
/// Wherever a method takes `choices`, an entry forces the schedule of the launch at its position, and
/// the heuristic picks the rest. A choice can change the launches after it.
#[derive(Debug)]
pub struct Compiler {
    graph: Graph,
    target: Target,
    options: Options,
    variants: Variants,
}

impl Compiler {
    /// Does the work that all variants share.
    pub fn new(graph: &Graph, target: Target, options: Options) -> Result<Compiler, CompileError> {
        let outline = outline(graph, options.precise);
        if options.force == Some(Force::Persistent) {
            require_bounded_rows(&outline)?;
        }
        Ok(Compiler {
            variants: Variants::new(&outline, &target, options.batch_invariant),
            graph: graph.clone(),
            target,
            options,
        })
    }

    /// The graph that a variant's kernels compute, in core nodes.
    pub fn expanded(&self, key: &VariantKey) -> Graph {
        expand(&self.graph, &self.variant(key).facts, self.options.precise)
    }

    /// The program as it was given.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The variant of a call that meets the graph's requirements, from the values of its symbols.
    pub fn classify(&self, values: &[i64]) -> VariantKey {
        self.variants.classify(&self.graph, values)
    }

    /// What holds for the calls of a variant.
    pub fn variant(&self, key: &VariantKey) -> Variant {
        self.variants.describe(&self.graph, key)
    }

    /// The variants that dense, aligned calls within some bounds can reach, the most general last.
    pub fn dense_variants(&self, within: &[Condition]) -> Result<Vec<VariantKey>, CompileError> {
        self.variants.dense(&self.graph, within)
    }

    /// Compiles a variant down to kernel IR.
    pub fn plan(&self, key: &VariantKey, choices: &[Option<Schedule>]) -> Result<Plan, CompileError> {
        let mut launches = Vec::new();
        let scratch = self.walk(key, choices, |step| launches.push(lower::launch(step)))?;
        for kernel in launches.iter().map(|launch| &launch.kernel) {
            if kernel.parameter_bytes() > Kernel::MAX_PARAMETER_BYTES {
                return Err(CompileError::TooManyParameters { bytes: kernel.parameter_bytes() });
            }
            kernel.verify(&self.target)?;
        }
        Ok(Plan { launches, scratch })
    }

    /// How each launch of a variant is scheduled, and why.
    pub fn decisions(
        &self,
        key: &VariantKey,
        choices: &[Option<Schedule>],
    ) -> Result<Vec<Decision>, CompileError> {
        let mut decisions = Vec::new();
        self.walk(key, choices, |step| decisions.push(Decision::of(step)))?;
        Ok(decisions)
    }

    /// The schedules worth trying for one launch: the heuristic's, then the others that are legal and
    /// should fit the registers, most like it first.
    pub fn candidates(
        &self,
        key: &VariantKey,
        choices: &[Option<Schedule>],
        launch: usize,
    ) -> Result<Vec<Schedule>, CompileError> {
        let found = self.ask(key, choices, launch, |it| schedule::candidates(it.0.offered, it.0.schedule))?;
        Ok(found.unwrap_or_default())
    }

    /// Puts questions about one launch, given the choices before it. `None` where there is no such launch.
    pub fn ask<T>(
        &self,
        key: &VariantKey,
        choices: &[Option<Schedule>],
        launch: usize,
        mut questions: impl FnMut(Judge) -> T,
    ) -> Result<Option<T>, CompileError> {
        let mut answer = None;
        self.walk(key, &choices[..launch.min(choices.len())], |step| {
            if step.index == launch {
                answer = Some(questions(Judge(step)));
            }
        })?;
        Ok(answer)
    }

    /// Describes some variants for a reader.
    pub fn explain(&self, keys: &[VariantKey], choices: &[Option<Schedule>]) -> Result<String, CompileError> {
        let variants = keys.iter().map(|key| Ok((key, self.variant(key), self.decisions(key, choices)?)));
        Ok(explain::report(&self.graph, &self.target, &variants.collect::<Result<Vec<_>, CompileError>>()?))
    }

    fn walk(
        &self,
        key: &VariantKey,
        choices: &[Option<Schedule>],
        each: impl FnMut(&Step),
    ) -> Result<Vec<warpfold_size::Size>, CompileError> {
        let variant = self.variant(key);
        let program = &expand(&self.graph, &variant.facts, self.options.precise);
        program.verify()?;
        let setting = Setting { program, variant: &variant, target: &self.target, options: self.options };
        planner::walk(setting, choices, each)
    }
}

/// Says which schedules one launch can have.
#[derive(Clone, Copy)]
pub struct Judge<'a>(&'a Step<'a>);

impl Judge<'_> {
    /// Gives the first rule that a schedule breaks.
    pub fn check(self, schedule: &Schedule) -> Result<(), String> {
        schedule::check(self.0.offered, schedule)
    }

    /// What the reduction numel is proved not to pass.
    pub fn longest_row(self) -> Option<i64> {
        self.0.offered.row.at_most
    }
}

fn require_bounded_rows(graph: &Graph) -> Result<(), CompileError> {
    let facts = graph.declared_facts();
    for id in graph.live_nodes() {
        if !graph.bound_axes(id).is_empty() {
            let row = RowBound::of(&facts, &graph.numel(graph.bound_axes(id).iter().copied()));
            if row.persistent_rblock().is_none() {
                return Err(CompileError::NotPersistent {
                    numel: graph.show_size(&row.numel),
                    limit: MAX_PERSISTENT_RBLOCK,
                });
            }
        }
    }
    Ok(())
}

//! Runs the stages, from a graph and a variant to a plan.

use std::rc::Rc;

use rayon::prelude::*;
use warpfold_ir::graph::{Condition, Graph};
use warpfold_ir::kernel::Kernel;
use warpfold_ir::plan::Plan;
use warpfold_ir::target::Target;

use crate::cost::{Demand, Rates};
use crate::error::CompileError;
use crate::expand::{expand, outline};
use crate::options::{Force, Options};
use crate::partition::Work;
use crate::region::Setting;
use crate::search::{Junction, Search, Step, Version1};
use crate::space::{MAX_PERSISTENT_RBLOCK, RowBound, Schedule};
use crate::variant::{Reach, Variant, VariantKey, Variants};
use crate::{Decision, explain, lower, rewrite, scratch, shard, tile};

/// Compiles the variants of one graph for one target.
///
/// Wherever a method takes `choices`, an entry forces the schedule of the launch at its position, and
/// the search picks the rest. A choice can change the launches after it.
#[derive(Debug)]
pub struct Compiler {
    graph: Graph,
    target: Target,
    options: Options,
    rates: Rates,
    variants: Variants,
}

impl Compiler {
    /// Does the work that all variants share.
    pub fn new(graph: &Graph, target: Target, options: Options) -> Result<Compiler, CompileError> {
        let graph = shard::localised(rewrite::pairs_as_bytes(graph), options.precise);
        let outline = outline(&graph, options.precise);
        if options.force == Some(Force::Persistent) {
            require_bounded_rows(&outline)?;
        }
        Ok(Compiler {
            variants: Variants::new(&outline, &target, options.batch_invariant),
            graph,
            rates: Rates::of(target.arch),
            target,
            options,
        })
    }

    /// The same, with these constants for the cost model if there are any.
    pub fn with_rates(self, rates: Option<Rates>) -> Compiler {
        Compiler { rates: rates.unwrap_or(self.rates), ..self }
    }

    /// What it was asked for.
    pub fn options(&self) -> Options {
        self.options
    }

    /// The GPU that it plans for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The cost model's constants.
    pub fn rates(&self) -> &Rates {
        &self.rates
    }

    /// The graph that a variant's kernels compute, in core nodes.
    pub fn expanded(&self, key: &VariantKey) -> Graph {
        expand(&self.graph, &self.variant(key).facts, self.options)
    }

    /// The program as one rank runs it, with its 4-bit pairs as bytes.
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

    /// Which calls a variant serves.
    pub fn reach(&self, key: &VariantKey) -> Reach {
        self.variants.reach(&self.graph, key)
    }

    /// The variants that dense, aligned calls within some bounds can reach, the most general last.
    pub fn dense_variants(&self, within: &[Condition]) -> Result<Vec<VariantKey>, CompileError> {
        self.variants.dense(&self.graph, within)
    }

    /// Compiles a variant down to kernel IR.
    pub fn plan(&self, key: &VariantKey, choices: &[Option<Schedule>]) -> Result<Plan, CompileError> {
        let (steps, mut launches) = (self.steps(key, choices)?, Vec::new());
        let mut scratch = steps.last().map(|step| scratch::sizes(&step.rest().graph)).unwrap_or_default();
        for (number, step) in steps.iter().enumerate() {
            let program = tile::Program::new(&step.model.problem, &step.mapping);
            program.verify()?;
            for launch in lower::launches(&program, number, &mut scratch) {
                if launch.kernel.parameter_bytes() > Kernel::MAX_PARAMETER_BYTES {
                    return Err(CompileError::TooManyParameters { bytes: launch.kernel.parameter_bytes() });
                }
                launch.kernel.verify(&self.target)?;
                launches.push(launch);
            }
        }
        Ok(scratch::allocate(&self.graph, launches, &scratch))
    }

    /// Each launch's region and its tile program, as text.
    pub fn listings(
        &self,
        key: &VariantKey,
        choices: &[Option<Schedule>],
    ) -> Result<Vec<[String; 2]>, CompileError> {
        let listing = |Step { model, mapping, .. }: &Step| {
            [model.problem.graph().to_string(), tile::Program::new(&model.problem, mapping).to_string()]
        };
        Ok(self.steps(key, choices)?.iter().map(listing).collect())
    }

    /// How each launch of a variant is scheduled, and why.
    pub fn decisions(
        &self,
        key: &VariantKey,
        choices: &[Option<Schedule>],
    ) -> Result<Vec<Decision>, CompileError> {
        Ok(self.steps(key, choices)?.iter().map(|step| Decision::of(step, &self.rates)).collect())
    }

    /// For any plan, what each of its launches asks of the GPU at a call with these symbol values.
    pub fn demands(&self, values: &[i64]) -> Result<impl Fn(&[Option<Schedule>]) -> Demands, CompileError> {
        let (search, work) =
            self.search(Variant { samples: vec![values.into()], ..self.variant(&self.classify(values)) })?;
        let first = Junction::new(&search, &work);
        Ok(move |choices: &[Option<Schedule>]| {
            let made = choices.first().copied().flatten().map(|it| first.obey(&it, 0)).transpose()?;
            let rest = made.as_ref().map_or_else(|| work.clone(), Step::rest);
            let steps = search.plan(made.into_iter().collect(), rest, choices, usize::MAX)?;
            Ok(steps.iter().flat_map(|step| step.model.demands(&step.mapping, &search.rates)).collect())
        })
    }

    /// The ways to make one launch, given the choices before it. `None` where there is no such launch.
    pub fn launch(
        &self,
        key: &VariantKey,
        choices: &[Option<Schedule>],
        launch: usize,
    ) -> Result<Option<Ways>, CompileError> {
        let (search, mut work) = self.search(self.variant(key))?;
        if launch > 0 {
            let steps = search.plan(Vec::new(), work, &choices[..launch.min(choices.len())], launch)?;
            let Some(before) = steps.get(launch - 1) else { return Ok(None) };
            work = before.rest();
        }
        Ok((work.remaining() > 0).then(|| Ways { junction: Junction::new(&search, &work), search }))
    }

    /// The schedules worth trying for one launch: the one that it has, and then the cost model's best.
    pub fn candidates(
        &self,
        key: &VariantKey,
        choices: &[Option<Schedule>],
        launch: usize,
    ) -> Result<Vec<Schedule>, CompileError> {
        let own = self.decisions(key, choices)?.get(launch).map(|decision| decision.schedule);
        let others = self.launch(key, choices, launch)?.map(|ways| ways.junction.candidates(&ways.search));
        Ok(own.into_iter().chain(others.into_iter().flatten().filter(|&it| Some(it) != own)).collect())
    }

    /// The schedules nearest to those of a version 1 tuning file. `None` if no kernel could have had one of them.
    pub fn migrate(&self, key: &VariantKey, old: &[Option<Version1>]) -> Option<Vec<Option<Schedule>>> {
        let (mut choices, is_alone) = (Vec::new(), old.len() == 1);
        for old in old {
            let Some(Ways { search, junction }) = self.launch(key, &choices, choices.len()).ok()? else {
                break;
            };
            choices.push(match old {
                Some(old) => Some(old.nearest(&search, &junction, is_alone)?),
                None => None,
            });
        }
        Some(choices)
    }

    /// Describes some variants for a reader.
    pub fn explain(&self, keys: &[VariantKey], choices: &[Option<Schedule>]) -> Result<String, CompileError> {
        let variants = keys.par_iter().map(|key| Ok((key, self.variant(key), self.decisions(key, choices)?)));
        Ok(explain::report(&self.graph, &self.target, &variants.collect::<Result<Vec<_>, CompileError>>()?))
    }

    fn search(&self, variant: Variant) -> Result<(Search, Work), CompileError> {
        let program = expand(&self.graph, &variant.facts, self.options);
        program.verify()?;
        let setting = Setting { program, variant, target: self.target, options: self.options };
        let work = Work::new(&setting.program);
        Ok((Search::new(setting, self.rates), work))
    }

    fn steps(&self, key: &VariantKey, choices: &[Option<Schedule>]) -> Result<Vec<Step>, CompileError> {
        let (search, work) = self.search(self.variant(key))?;
        search.plan(Vec::new(), work, choices, usize::MAX)
    }
}

type Demands = Result<Vec<Demand>, CompileError>;

/// The schedules that one launch can have.
pub struct Ways {
    search: Search,
    junction: Rc<Junction>,
}

impl Ways {
    /// Any legal schedule, with few more than `elements` of a value to a thread. `pick` gives a number below its argument.
    pub fn draw(&self, elements: u32, pick: &mut dyn FnMut(usize) -> usize) -> Option<Schedule> {
        self.junction.draw(elements, pick)
    }

    /// The legal schedules one step from a schedule, those that the model thinks the quickest first.
    pub fn neighbours(&self, schedule: &Schedule) -> Vec<Schedule> {
        self.junction.neighbours(&self.search, schedule)
    }
}

fn require_bounded_rows(graph: &Graph) -> Result<(), CompileError> {
    let (facts, of_ranks) = (graph.declared_facts(), graph.axes_of_ranks());
    for id in graph.live_nodes() {
        if graph.bound_axes(id).iter().any(|&axis| !of_ranks.contains(axis)) {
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

//! The choices for the next launch: its cuts, and their schedules.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::descent::{self, Effort, Priced};
use super::{Search, Step};
use crate::cost::Model;
use crate::error::CompileError;
use crate::partition::{Cut, Work};
use crate::region::{Analysis, Setting};
use crate::space::{Mapping, Problem, Schedule};

/// The tuner is offered this many schedules, none of which should take more than so many times the best.
const MOST_CANDIDATES: usize = 256;
const WORST_CANDIDATE: f64 = 2.0;
/// Each that is listed counts this share against those with the same tiles, and a third of it against others of its kind.
const SAMENESS: f64 = 0.02;
/// The seeds that a draw tries, and the most steps that it then takes.
const DRAWN_SEEDS: usize = 64;
const DRAWN_STEPS: usize = 24;
/// How far a drawn seed may exceed the elements asked for. `ptxas` takes minutes over 512 elements to a thread.
const DRAWN_EXCESS: u32 = 4;

pub(crate) struct Junction {
    setting: Rc<Setting>,
    pub cuts: Vec<Cut>,
    /// For each cut, those of its region's forms.
    models: Vec<OnceCell<Vec<Rc<Model>>>>,
}

impl Junction {
    pub fn new(search: &Search, work: &Work) -> Rc<Junction> {
        let cuts = work.cuts(&search.setting);
        Rc::new(Junction {
            setting: search.setting.clone(),
            models: cuts.iter().map(|_| OnceCell::new()).collect(),
            cuts,
        })
    }

    pub fn models(&self, cut: usize) -> &[Rc<Model>] {
        self.models[cut].get_or_init(|| {
            let analysis = Rc::new(Analysis::new(self.setting.clone(), self.cuts[cut].region.clone()));
            Problem::all(&analysis).into_iter().map(|problem| Rc::new(Model::new(problem))).collect()
        })
    }

    pub(super) fn step(self: &Rc<Self>, cut: usize, priced: &Priced) -> Step {
        let model = self.models(cut)[priced.model].clone();
        let mapping = model.problem.map(&priced.schedule).expect("it was priced");
        Step { junction: self.clone(), cut, model, mapping, is_given: false }
    }

    /// How a cut takes a schedule, if it has the same dims.
    fn fit(&self, cut: usize, schedule: &Schedule) -> Option<(&Rc<Model>, Result<Mapping, &'static str>)> {
        self.models(cut)
            .iter()
            .find_map(|model| Some((model, model.problem.map(&model.problem.adopt(schedule)?))))
    }

    /// The launch that a schedule stands for, or the first rule that it breaks.
    pub fn follow(self: &Rc<Self>, schedule: &Schedule) -> Result<Step, &'static str> {
        let (mut skipped, mut reason) = (0, None);
        for cut in 0..self.cuts.len() {
            match self.fit(cut, schedule) {
                Some((model, Ok(mapping))) if skipped == schedule.way => {
                    return Ok(Step {
                        junction: self.clone(),
                        cut,
                        model: model.clone(),
                        mapping,
                        is_given: true,
                    });
                }
                Some((_, Ok(_))) => skipped += 1,
                Some((_, Err(broken))) => _ = reason.get_or_insert(broken),
                None => {}
            }
        }
        Err(reason.unwrap_or("the launch has no form with such dims"))
    }

    /// As [`Self::follow`], for a schedule that the caller gave for the launch of this number.
    pub fn obey(self: &Rc<Self>, schedule: &Schedule, launch: usize) -> Result<Step, CompileError> {
        self.follow(schedule)
            .map_err(|reason| CompileError::IllegalSchedule { launch, reason: reason.into() })
    }

    /// The plainest schedule that [`Self::follow`] takes to this cut and mapping.
    pub fn name(&self, cut: usize, problem: &Problem, mapping: &Mapping) -> Schedule {
        let schedule = mapping.plainest(problem);
        let way =
            (0..cut).filter(|&earlier| self.fit(earlier, &schedule).is_some_and(|it| it.1.is_ok())).count();
        Schedule { way: way as u8, ..schedule }
    }

    /// The schedules that are worth a tuner's time, of every cut. The model's best come first, and unlike ones before those
    /// that differ only in a detail.
    pub fn candidates(self: &Rc<Self>, search: &Search) -> Vec<Schedule> {
        let mut all: Vec<(f64, usize, Priced)> = Vec::new();
        for cut in 0..self.cuts.len() {
            let best = all.iter().map(|it| it.0).fold(f64::INFINITY, f64::min);
            let found = descent::explore(search, self.models(cut), Effort::Thorough, best * WORST_CANDIDATE);
            let Some(rest) = found
                .first()
                .filter(|it| it.cost < best * WORST_CANDIDATE)
                .map(|it| self.step(cut, it).rest())
            else {
                continue;
            };
            let Some((_, of_rest)) = search.cheapest(rest, f64::INFINITY) else { continue };
            let beyond = of_rest + search.scratch_penalty(&self.cuts[cut]);
            all.extend(found.into_iter().map(|priced| (priced.cost + beyond, cut, priced)));
        }
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let limit = all.first().map_or(0.0, |best| best.0 * WORST_CANDIDATE);
        all.retain(|it| it.0 <= limit);
        let (mut of_tiles, mut of_kinds) = (FxHashMap::<_, f64>::default(), FxHashMap::<_, f64>::default());
        for (cost, cut, Priced { schedule, .. }) in &mut all {
            let covers = schedule.tiles.map(|tile| {
                (
                    tile.label,
                    std::mem::discriminant(&tile.cover),
                    tile.cluster > 1,
                    tile.relay > 0,
                    tile.overlap > 0,
                )
            });
            let same_tiles = of_tiles.entry((*cut, schedule.tiles)).or_default();
            let same_kind = of_kinds
                .entry((
                    *cut,
                    covers,
                    schedule.is_peeled,
                    (schedule.staging.loads, schedule.staging.partners, schedule.has_mma),
                    schedule.staging.buffers > 0,
                ))
                .or_default();
            *cost *= 1.0 + SAMENESS * (*same_tiles + *same_kind / 3.0);
            (*same_tiles, *same_kind) = (*same_tiles + 1.0, *same_kind + 1.0);
        }
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut listed = FxHashSet::default();
        let named = all.iter().map(|(_, cut, priced)| {
            let Step { model, mapping, .. } = self.step(*cut, priced);
            self.name(*cut, &model.problem, &mapping)
        });
        named.filter(|schedule| listed.insert(*schedule)).take(MOST_CANDIDATES).collect()
    }

    pub fn neighbours(self: &Rc<Self>, search: &Search, schedule: &Schedule) -> Vec<Schedule> {
        let Ok(Step { cut, model, mapping, .. }) = self.follow(schedule) else { return Vec::new() };
        let priced = |step: Schedule| {
            let mapping = model.problem.map(&step).ok()?;
            Some((search.weighted(search.times(&model, &mapping)), self.name(cut, &model.problem, &mapping)))
        };
        let mut all: Vec<(f64, Schedule)> =
            model.problem.steps(&mapping.schedule).into_iter().filter_map(priced).collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        all.into_iter().map(|it| it.1).collect()
    }

    /// Any legal schedule at all whose threads have at most `elements` of a value, or no more than their seed's. `pick`
    /// gives a number below its argument.
    pub fn draw(&self, elements: u32, pick: &mut dyn FnMut(usize) -> usize) -> Option<Schedule> {
        let mut one_of = |count: usize| (count > 0).then(|| pick(count));
        let size = |problem: &Problem, mapping: &Mapping| {
            problem.accesses.iter().map(|it| mapping.elements(it.dims)).max().unwrap_or(0)
        };
        let (cut, problem, mut mapping) = (0..DRAWN_SEEDS).find_map(|_| {
            let cut = one_of(self.cuts.len())?;
            let problem = &self.models(cut)[one_of(self.models(cut).len())?].problem;
            let kinds = problem.seeds();
            let kind = &kinds[one_of(kinds.len())?];
            let mapping = problem.map(&kind[one_of(kind.len())?]).ok()?;
            (size(problem, &mapping) <= DRAWN_EXCESS * elements).then_some((cut, problem, mapping))
        })?;
        for _ in 0..one_of(DRAWN_STEPS)? {
            let steps = problem.steps(&mapping.schedule);
            let next = problem.map(&steps[one_of(steps.len())?]).ok();
            mapping = next
                .filter(|next| {
                    size(problem, next) <= size(problem, &mapping).max(elements)
                        && next.threads <= mapping.threads.max(256)
                })
                .unwrap_or(mapping);
        }
        Some(self.name(cut, problem, &mapping))
    }
}

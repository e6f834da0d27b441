//! From a variant's key to its guards, and the list of keys that calls can reach.

use rustc_hash::FxHashSet;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{Condition, Graph, Role};
use warpfold_size::{Facts, Interval, Size, Symbol};

use super::bucket::Domain;
use super::factor::Factor;
use super::tiny::{self, Tiny};
use super::typical::Aim;
use super::{Buckets, Layout, NARROW_NUMEL, Sorting, Variant, VariantKey, Variants, typical};
use crate::error::CompileError;

/// Buckets multiply with each independent axis, so a list of variants must stop somewhere.
const MAX_LISTED: usize = 4096;
/// The elements of a typical call whose row count is not bucketed: enough to fill a device.
const UNBUCKETED_NUMEL: i64 = 1 << 24;
/// The elements of the largest call that a variant is priced at.
const FAR_NUMEL: i64 = NARROW_NUMEL / 2;

/// Guards, each kept only if it adds to the facts so far.
#[derive(Clone)]
struct Guards {
    facts: Facts,
    added: Vec<Condition>,
    /// Lengths that the paired number is known not to divide. The prover has no use for these.
    ragged: Vec<(Size, i64)>,
}

impl Guards {
    fn new(graph: &Graph) -> Guards {
        Guards { facts: graph.declared_facts(), added: Vec::new(), ragged: Vec::new() }
    }

    /// Adds a guard, or gives `None` if it is found to contradict the others.
    fn add(&mut self, guard: Condition) -> Option<()> {
        let size = self.facts.simplify(guard.size());
        let range = self.facts.interval(&size);
        let (min, max) = (range.min.unwrap_or(i128::MIN), range.max.unwrap_or(i128::MAX));
        let (known, possible) = match guard {
            Condition::AtLeast(_, bound) => (min >= bound.into(), max >= bound.into()),
            Condition::AtMost(_, bound) => (max <= bound.into(), min <= bound.into()),
            Condition::Exactly(_, value) => (range.within(value, value), (min..=max).contains(&value.into())),
            Condition::MultipleOf(_, factor) => {
                (self.divides(factor, &size), max - max.rem_euclid(factor.into()) >= min)
            }
        };
        if possible && !known {
            guard.assume(&mut self.facts);
            self.added.push(guard);
        }
        possible.then_some(())
    }

    /// Whether no guard has been contradicted by a later one that made its size a constant.
    fn is_consistent(&self) -> bool {
        let holds = |guard: &Condition| {
            let pinned = |symbol: Symbol| self.facts.simplify(&symbol.into()).as_constant().map(Size::from);
            let value = guard.size().substitute(&pinned).as_constant();
            value.is_none_or(|value| guard.allows(value))
        };
        self.added.iter().all(holds)
            && self.ragged.iter().all(|(length, factor)| !self.divides(*factor, length))
    }

    fn divides(&self, factor: i64, size: &Size) -> bool {
        self.facts.prove_divisible(size, &factor.into()).is_proved()
    }

    fn add_range(&mut self, size: &Size, range: Interval) -> Option<()> {
        self.add(Condition::AtLeast(size.clone(), range.min.unwrap_or(1) as i64))?;
        range.max.map_or(Some(()), |max| self.add(Condition::AtMost(size.clone(), max as i64)))
    }

    fn add_buckets(&mut self, sorting: Sorting, buckets: Buckets) -> Option<()> {
        let Sorting { domain, innermost, .. } = sorting;
        self.add_range(&domain.reduced, sorting.reduced_bounds().range(buckets.reduced))?;
        self.add_range(&domain.kept, sorting.kept_bounds(buckets.reduced).range(buckets.kept))?;
        if let Some((length, (bucket, _))) = sorting.run.zip(buckets.run) {
            self.add_range(length, domain.run_lengths.range(bucket))?;
        }
        let length = innermost.map_or(1.into(), |dim| dim.length.clone());
        self.add(Condition::MultipleOf(length.clone(), buckets.vector.into()))?;
        if let Some(&wider) = sorting.vectors().iter().rfind(|&&wider| wider > buckets.vector.into()) {
            (!self.divides(wider, &length)).then_some(())?;
            self.ragged.push((length, wider));
        }
        Some(())
    }

    fn add_factor(&mut self, factor: &Factor, (bucket, divides): (u8, bool)) -> Option<()> {
        self.add_range(&factor.length, factor.bounds.range(bucket))?;
        if divides {
            return self.add(Condition::MultipleOf(factor.length.clone(), factor.vector));
        }
        (!self.divides(factor.vector, &factor.length))
            .then(|| self.ragged.push((factor.length.clone(), factor.vector)))
    }
}

impl Variants {
    pub fn describe(&self, graph: &Graph, key: &VariantKey) -> Variant {
        let mut guards = Guards::new(graph);
        let mut layouts: Vec<Layout> =
            graph.tensors.values().map(|tensor| Layout::dense(graph, tensor)).collect();
        let (mut conditions, mut irregular) = (Vec::new(), Vec::new());
        for (tensor, layout) in Layout::exchanged(graph) {
            layouts[tensor.index()] = layout;
            irregular.push(tensor);
        }
        for class in &key.layouts {
            layouts[class.tensor.index()] = class.layout(graph, &mut conditions);
        }
        // Only some layouts tell of a dim with one element.
        conditions.retain(|condition| !(self.batch_invariant && matches!(condition, Condition::Exactly(..))));
        // A real call has met every guard of its key, so none can contradict another.
        for condition in conditions {
            guards.add(condition);
        }
        for condition in self.tiny.guards(&key.exact) {
            guards.add(condition);
        }
        for (domain, &buckets) in self.domains.iter().zip(&key.buckets) {
            guards.add_buckets(self.sorting(graph, key, domain), buckets);
        }
        for (factor, &class) in self.factors(key).iter().zip(&key.factors) {
            guards.add_factor(factor, class);
        }
        let numels = || self.domains.iter().flat_map(|domain| [&domain.reduced, &domain.kept]);
        let aims = Place::ALL.map(|place| {
            let mut aims = self.aims(graph, &guards.facts, key, place);
            // Some numel is huge. The one of the most lengths asks the least of each.
            let widest =
                aims.iter_mut().filter(|it| it.is_open && key.huge).max_by_key(|it| it.numel.symbols().len());
            widest.into_iter().for_each(|it| it.size = it.size.max(2 * NARROW_NUMEL));
            aims
        });
        if !key.buckets.is_empty() {
            for length in &self.unknown_lengths {
                guards.add(Condition::AtLeast(length.clone(), 1));
                // Even where that follows from a product, the prover needs it outright to bound the other factors.
                guards.facts.assume_within(length, Interval::at_least(1));
            }
            for numel in numels().filter(|_| !key.huge) {
                guards.add(Condition::AtMost(numel.clone(), NARROW_NUMEL));
            }
        }

        let mut samples: Vec<Vec<i64>> = Vec::new();
        for (aims, place) in aims.iter().zip(Place::ALL) {
            let mut values =
                typical::lengths(graph, &guards.facts, aims, &guards.ragged, matches!(place, Place::Far));
            for id in graph.tensors.keys().filter(|&id| graph.tensors[id].role != Role::Scratch) {
                for (dim, stride) in Layout::dense(graph, &graph.tensors[id]).strides.iter().enumerate() {
                    values[graph.stride_symbol(id, dim).0 as usize] = stride.evaluate(&values).unwrap_or(0);
                }
            }
            key.layouts.iter().for_each(|class| class.fill_typical(graph, &mut values));
            samples.extend(Some(values).filter(|values| !samples.contains(values)));
        }
        irregular.extend(key.layouts.iter().filter(|class| !class.is_dense()).map(|class| class.tensor));
        Variant {
            guards: guards.added,
            typical: samples[0].clone(),
            samples,
            facts: guards.facts,
            layouts,
            irregular,
        }
    }

    /// The size that each numel should have in the typical call, those that matter most first.
    fn aims(&self, graph: &Graph, facts: &Facts, key: &VariantKey, place: Place) -> Vec<Aim> {
        let aimed = |numel: &Size| Aim::at(facts, numel, aim(facts, key, numel, place));
        if !self.batch_invariant {
            let aims = |domain: &Domain| {
                // A run that is known to be long may take the whole row, as the innermost axis does by default, or be as short as it can.
                let is_least = matches!(place, Place::Low);
                let run = self
                    .sorting(graph, key, domain)
                    .run
                    .filter(|run| is_least || facts.interval(run).max.is_some());
                let [mut reduced, kept] = [&domain.reduced, &domain.kept].map(aimed);
                let is_open = !key.buckets.is_empty()
                    && facts.interval(&reduced.numel).max.is_none_or(|max| max >= NARROW_NUMEL.into());
                if matches!(place, Place::Far) && is_open {
                    reduced.size = reduced.size.max(FAR_NUMEL / kept.size.max(1));
                }
                run.map(|run| Aim { is_open: false, ..aimed(run) }).into_iter().chain([reduced, kept])
            };
            let factors =
                self.factors(key).iter().map(|it| &it.length).filter(|it| facts.interval(it).max.is_some());
            let mut aims: Vec<Aim> = factors.map(aimed).chain(self.domains.iter().flat_map(aims)).collect();
            aims.sort_by_cached_key(|it| (it.is_open, facts.simplify(&it.numel).symbols().len()));
            return aims;
        }
        let mut aims: Vec<Aim> = self.domains.iter().map(|domain| aimed(&domain.reduced)).collect();
        // A row's own bucket must set its length, not that of the row times the batch.
        aims.sort_by_cached_key(|it| it.numel.symbols().len());
        let rows = |row: &Size| (UNBUCKETED_NUMEL / aim(facts, key, row, place).max(1)).max(1);
        aims.extend(self.domains.iter().map(|domain| Aim::at(facts, &domain.kept, rows(&domain.reduced))));
        aims
    }

    /// The variants of dense, aligned calls that meet `within`, the most general last.
    pub fn dense(&self, graph: &Graph, within: &[Condition]) -> Result<Vec<VariantKey>, CompileError> {
        let mut start = Guards::new(graph);
        if within.iter().any(|condition| start.add(condition.clone()).is_none()) {
            return Ok(Vec::new());
        }
        let can_be_empty = |length: &Size| start.facts.interval(length).min.is_none_or(|min| min < 1);
        let nonempty =
            !self.unknown_lengths.is_empty() && !graph.axes.values().any(|axis| can_be_empty(&axis.length));
        let general = (within.is_empty() || !nonempty).then(VariantKey::default);
        if self.unknown_lengths.is_empty() {
            return Ok(general.into_iter().collect());
        }

        let mut partial = vec![(VariantKey::default(), start)];
        for domain in &self.domains {
            let sorting = self.sorting(graph, &VariantKey::default(), domain);
            let extended = partial.iter().flat_map(|(key, guards)| extensions(key, guards, sorting));
            // Finer buckets of runs do not count, so that a list which a release gave is still given.
            let (mut coarse, mut longer) = (FxHashSet::default(), Vec::new());
            for (key, guards) in extended {
                coarse.insert(key.version_1_name());
                longer.push((key, guards));
                if coarse.len() > MAX_LISTED {
                    return Err(CompileError::TooManyVariants { limit: MAX_LISTED });
                }
            }
            partial = longer;
        }
        for factor in self.factors(&VariantKey::default()) {
            let classes = (0..factor.bounds.count()).flat_map(|bucket| [(bucket, true), (bucket, false)]);
            let extended = |(key, guards): &(VariantKey, Guards), class: (u8, bool)| {
                let (mut key, mut guards) = (key.clone(), guards.clone());
                key.factors.push(class);
                guards.add_factor(factor, class).map(|()| (key, guards))
            };
            partial = partial
                .iter()
                .flat_map(|it| classes.clone().filter_map(move |class| extended(it, class)))
                .collect();
        }
        let exact: Vec<_> = partial.iter().flat_map(|it| self.with_exact_lengths(it)).collect();
        partial.extend(exact);
        let widths = |(key, guards): (VariantKey, Guards)| {
            let ranges = self
                .domains
                .iter()
                .flat_map(|it| [&it.kept, &it.reduced])
                .map(|it| guards.facts.interval(it));
            let can_be_narrow = ranges.clone().all(|range| range.min <= Some(NARROW_NUMEL.into()));
            let can_be_huge = !ranges.clone().all(|range| range.within(0, NARROW_NUMEL));
            [can_be_narrow.then(|| key.clone()), can_be_huge.then(|| VariantKey { huge: true, ..key })]
        };
        Ok(partial.into_iter().flat_map(widths).flatten().chain(general).collect())
    }

    /// A variant with each choice of tiny lengths that its guards allow.
    fn with_exact_lengths(&self, variant: &(VariantKey, Guards)) -> Vec<(VariantKey, Guards)> {
        let mut partial = vec![variant.clone()];
        for length in &self.tiny.lengths {
            let extended = |(key, guards): &(VariantKey, Guards), value: u8| {
                let (mut key, mut guards) = (key.clone(), guards.clone());
                key.exact.push(value);
                guards.add(Tiny::guard(length, value))?;
                (guards.is_consistent() && self.tiny.can_be_large(&guards.facts)).then_some((key, guards))
            };
            partial = partial
                .iter()
                .flat_map(|it| (0..=tiny::MOST).filter_map(move |value| extended(it, value)))
                .collect();
        }
        partial.retain(|(key, _)| key.exact.iter().any(|&value| value > 0));
        partial
    }
}

/// `key` with each choice of buckets for one more domain that its guards allow.
fn extensions(key: &VariantKey, guards: &Guards, sorting: Sorting) -> Vec<(VariantKey, Guards)> {
    let mut vectors: Vec<u8> = sorting.vectors().iter().map(|&vector| vector as u8).chain([1]).collect();
    vectors.dedup();
    let runs: Vec<Option<(u8, bool)>> = match sorting.run {
        Some(_) => {
            (0..sorting.domain.run_lengths.count()).map(|bucket| Some((bucket, sorting.by_rows))).collect()
        }
        None => vec![None],
    };
    let mut found = Vec::new();
    for reduced in 0..sorting.reduced_bounds().count() {
        for kept in 0..sorting.kept_bounds(reduced).count() {
            for (vector, run) in vectors.iter().flat_map(|&vector| runs.iter().map(move |&run| (vector, run)))
            {
                let (mut key, mut guards, buckets) =
                    (key.clone(), guards.clone(), Buckets { reduced, kept, vector, run });
                if guards.add_buckets(sorting, buckets).is_some() {
                    key.buckets.push(buckets);
                    found.push((key, guards));
                }
            }
        }
    }
    found
}

/// Where in its buckets a sample lies.
#[derive(Clone, Copy)]
enum Place {
    /// At the upper bounds, or at twice the lower where there is none.
    Typical,
    /// At the lower bounds, and in the middle. A bucket with no upper bound is sampled far out, where most calls lie.
    Low,
    Middle,
    /// As typical, but with rows of no upper bound as long as a device has room for. Where each block reads what all
    /// the others of its row have found, the cost grows as the square, and only shows there. And a product of
    /// lengths has its outermost long, where the other places have its innermost.
    Far,
}

impl Place {
    const ALL: [Place; 4] = [Place::Typical, Place::Low, Place::Middle, Place::Far];
}

fn aim(facts: &Facts, key: &VariantKey, numel: &Size, place: Place) -> i64 {
    let range = facts.interval(numel);
    let least = (range.min.unwrap_or(1).min(NARROW_NUMEL.into()) as i64).max(1);
    match (range.max.filter(|&max| max <= NARROW_NUMEL.into()), place) {
        (Some(max), Place::Low) if !key.buckets.is_empty() => least.max(max as i64 / 8),
        (Some(max), Place::Middle) if !key.buckets.is_empty() => {
            (least.max(max as i64 / 8) * max as i64).isqrt()
        }
        (Some(max), _) => max as i64,
        (None, _) if key.buckets.is_empty() => typical::UNBOUNDED,
        (None, Place::Typical | Place::Far) => 2 * (least - 1).max(1),
        (None, Place::Low) => 32 * least,
        (None, Place::Middle) => 8 * least,
    }
}

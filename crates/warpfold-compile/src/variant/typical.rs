//! Picks the lengths that stand for a variant. They guide the search and the tuner, and prove nothing.

use warpfold_ir::graph::{Graph, MAX_LENGTH};
use warpfold_size::{Facts, Size, Symbol};

/// Stands for a length that nothing bounds or buckets.
pub(super) const UNBOUNDED: i64 = 1 << 16;

/// The size that a numel should have.
pub(super) struct Aim {
    pub numel: Size,
    pub size: i64,
    /// Whether it has no upper bound, so that a later aim may raise it.
    pub is_open: bool,
}

impl Aim {
    pub fn at(facts: &Facts, numel: &Size, size: i64) -> Aim {
        Aim {
            numel: numel.clone(),
            size,
            is_open: facts.interval(numel).max.is_none_or(|max| max >= MAX_LENGTH.into()),
        }
    }
}

/// Values for the call symbols, with the lengths set so that each of `aims`, in turn, is met as nearly as the bounds on
/// them all allow. `ragged` pairs a length with a number that must not divide it.
pub(super) fn lengths(
    graph: &Graph,
    facts: &Facts,
    aims: &[Aim],
    ragged: &[(Size, i64)],
    is_outer_long: bool,
) -> Vec<i64> {
    let symbols = (0..graph.lengths.len() as u32).map(Symbol);
    let mut values = vec![0; graph.symbol_count()];
    for symbol in symbols.clone() {
        values[symbol.0 as usize] = Steps::of(facts, symbol).first;
    }
    let is_aimed =
        |symbol: &Symbol| aims.iter().any(|it| facts.simplify(&it.numel).symbols().contains(symbol));
    let unaimed: Vec<Aim> =
        symbols.filter(|it| !is_aimed(it)).map(|it| Aim::at(facts, &it.into(), UNBOUNDED)).collect();
    let limit =
        |it: &Aim| facts.interval(&it.numel).max.map_or(i64::MAX, |max| max.min(i64::MAX.into()) as i64);
    let limits: Vec<(&Size, i64)> = aims.iter().map(|it| (&it.numel, limit(it))).collect();
    let mut settled: Vec<Symbol> = Vec::new();
    for aim in aims.iter().chain(&unaimed) {
        let mut free: Vec<Symbol> = facts.simplify(&aim.numel).symbols();
        free.retain(|symbol| !settled.contains(symbol));
        // The innermost axis is usually declared last. The first to grow takes all of the size that it can.
        if !is_outer_long {
            free.reverse();
        }
        for &symbol in &free {
            grow(&mut values, symbol, Steps::of(facts, symbol), aim, &limits);
        }
        settled.extend(free.into_iter().filter(|_| !aim.is_open));
    }
    for (length, factor) in ragged {
        if let (Some(symbol), Some(value)) = (length.as_symbol(), length.evaluate(&values)) {
            let steps = Steps::of(facts, symbol);
            if value % factor == 0 && value > steps.first {
                values[symbol.0 as usize] -= steps.step;
            }
        }
    }
    values
}

/// The positive values that the facts allow a symbol: `first + step * (0..=last)`.
struct Steps {
    first: i64,
    step: i64,
    last: i64,
}

impl Steps {
    fn of(facts: &Facts, symbol: Symbol) -> Steps {
        let (range, congruence) = (facts.interval(&symbol.into()), facts.congruence(&symbol.into()));
        let max = range.max.map_or(MAX_LENGTH, |max| max as i64);
        let (min, step) = ((range.min.unwrap_or(1) as i64).max(1), (congruence.modulus as i64).max(1));
        let first = (min + (congruence.remainder as i64 - min).rem_euclid(step)).min(max);
        Steps { first, step, last: (max - first) / step }
    }
}

/// Raises `symbol` to its least value at which the aim is reached, or else as far as no numel passes its limit.
fn grow(values: &mut [i64], symbol: Symbol, steps: Steps, aim: &Aim, limits: &[(&Size, i64)]) {
    let place = symbol.0 as usize;
    let start = ((values[place] - steps.first) / steps.step).min(steps.last);
    let mut at = |index: i64, numel: &Size| {
        values[place] = steps.first + steps.step * index;
        numel.evaluate(values).unwrap_or(i64::MAX)
    };
    let size = aim.size.min(at(steps.last, &aim.numel));
    let limits: Vec<_> = limits.iter().filter(|(numel, limit)| at(start, numel) <= *limit).collect();
    let (mut low, mut high) = (start, steps.last);
    while low < high {
        let middle = low.midpoint(high);
        let is_far_enough = at(middle, &aim.numel) >= size
            || limits.iter().any(|(numel, limit)| at(middle + 1, numel) > *limit);
        if is_far_enough { high = middle } else { low = middle + 1 }
    }
    at(low, &aim.numel);
}

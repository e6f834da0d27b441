//! Picks the lengths that stand for a variant. They guide the search and the tuner, and prove nothing.

use warpfold_ir::graph::{Graph, MAX_LENGTH};
use warpfold_size::{Facts, Size, Symbol};

/// Stands for a length that nothing bounds or buckets.
pub(super) const UNBOUNDED: i64 = 1 << 16;

/// Values for the call symbols, with the lengths set so that each numel of `aims`, in turn, comes as
/// near as it can to the size given. `ragged` pairs a length with a number that must not divide it.
pub(super) fn lengths(
    graph: &Graph,
    facts: &Facts,
    aims: &[(Size, i64)],
    ragged: &[(Size, i64)],
) -> Vec<i64> {
    let symbols = (0..graph.lengths.len() as u32).map(Symbol);
    let mut values = vec![0; graph.symbol_count()];
    for symbol in symbols.clone() {
        values[symbol.0 as usize] = Steps::of(facts, symbol).first;
    }
    let mut settled: Vec<Symbol> = Vec::new();
    let unaimed = symbols.map(|symbol| (Size::from(symbol), UNBOUNDED));
    for (numel, aim) in aims.iter().cloned().chain(unaimed) {
        let mut free: Vec<Symbol> = facts.simplify(&numel).symbols();
        free.retain(|symbol| !settled.contains(symbol));
        // The innermost axis is usually declared last, and takes the whole size.
        if let Some(&symbol) = free.last() {
            let limit = facts.interval(&numel).max.map_or(i64::MAX, |max| max.min(i64::MAX.into()) as i64);
            grow(&mut values, symbol, Steps::of(facts, symbol), &numel, aim, limit);
        }
        settled.extend(free);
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

/// Sets `symbol` to its least value at which `numel` reaches `aim`, or to the one before if that passes `limit`.
fn grow(values: &mut [i64], symbol: Symbol, steps: Steps, numel: &Size, aim: i64, limit: i64) {
    let mut numel_at = |index: i64| {
        values[symbol.0 as usize] = steps.first + steps.step * index;
        numel.evaluate(values).unwrap_or(i64::MAX)
    };
    let (mut low, mut high) = (0, steps.last);
    let aim = aim.min(numel_at(high));
    while low < high {
        let middle = low.midpoint(high);
        if numel_at(middle) >= aim { high = middle } else { low = middle + 1 }
    }
    if numel_at(low) > limit && low > 0 {
        numel_at(low - 1);
    }
}

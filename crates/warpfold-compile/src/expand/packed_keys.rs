//! Top-k of a bounded row, on 32-bit keys that hold both a value's order and its index.
//!
//! No two such keys are equal, so each place costs one subtraction and one maximum an element. Carrying a
//! value and an index apart, as [`ranking`](super::ranking) does for any row, costs about ten operations.

use warpfold_ir::graph::{AxisId, Over};
use warpfold_ir::scalar::{Op, Type};

use super::keys::{float_key, float_of_key, spare_bits};
use super::kit::Kit;
use crate::term::Term;

/// Ranking takes a second pass for each place, which pays only while the row stays in registers.
const MOST_RANKED_INDEX_BITS: u32 = 12;
/// A rank has a bit for each place, and they fill the other 20 bits.
const MOST_RANKED_PLACES: usize = 20;

/// Where keys have no room for an index, the best of the groups' maxima say which few elements are worth ranking.
const GROUP: i64 = 4;
/// That saves instructions but adds steps, so it pays only once the rows fill the GPU.
const GROUPED_ROWS: i64 = 1 << 14;

/// The value and index at `place` among the best `count`, if `x` and its indices can be packed.
pub(super) fn top<'g>(
    kit: &Kit,
    x: Term<'g>,
    over: &Over,
    count: usize,
    place: Term<'g>,
) -> Option<[Term<'g>; 2]> {
    let (least, most) = kit.numel(x, &over.axes);
    let index_bits =
        u32::try_from(most).ok().filter(|_| x.ty() == Type::F32)?.checked_next_power_of_two()?.ilog2();
    let has_room = index_bits <= x.look(|graph| spare_bits(graph, x.id));
    if !has_room && (index_bits > MOST_RANKED_INDEX_BITS || count > MOST_RANKED_PLACES) {
        return None;
    }
    let (position, wanted) = (x.position(&over.axes), GROUP * count as i64);
    let rows: Vec<AxisId> = x.look(|graph| (graph.axes_of(x.id) - over.axis_set()).iter().collect());
    if has_room
        || over.span.is_some()
        || least != most
        || most % GROUP != 0
        || most < 2 * GROUP * wanted
        || kit.numel(x, &rows).0 < GROUPED_ROWS
        || count == 1
    {
        return Some(among(x, position, index_bits, over, count, place));
    }
    let [groups, group, candidates] = [("groups", most / GROUP), ("group", GROUP), ("candidates", wanted)]
        .map(|(name, length)| kit.axis(x, name, length));
    let (along, size) = (|axis| Over { axes: vec![axis], span: None }, GROUP as u32);
    let (number, candidate) = (x.position(&[groups]), x.position(&[candidates]));
    let maxima =
        x.at(&over.axes, position, number * size + x.position(&[group])).total(Op::Max, &along(group));
    let index = among(maxima, number, index_bits, &along(groups), count, candidate / size)[1] * size
        + candidate % size;
    Some(among(x.at(&over.axes, position, index), index, index_bits, &along(candidates), count, place))
}

/// The same of some elements whose `position`s differ.
fn among<'g>(
    x: Term<'g>,
    position: Term<'g>,
    index_bits: u32,
    over: &Over,
    count: usize,
    place: Term<'g>,
) -> [Term<'g>; 2] {
    // Counted down, so that the lowest index wins a tie.
    let (last, has_room) = ((1u32 << index_bits) - 1, index_bits <= x.look(|graph| spare_bits(graph, x.id)));
    let winners = |key: Term<'g>| {
        greatest_distinct(key + (position.like(last) - position).cast(Type::U32), over, count)
    };
    let by_place = |all: &[Term<'g>]| {
        (1..count).fold(all[0], |chosen, rank| place.eq(rank as u32).select(all[rank], chosen))
    };

    let (packed, key) = if has_room {
        let packed = by_place(&winners(float_key(x, (last + 1).into())));
        (packed, packed & !last)
    } else {
        // With no bits to spare, a key is first replaced by its rank among the greatest few.
        let key = float_key(x, 1);
        let ranks = Ranks::of(greatest_distinct(key, over, count));
        let packed = winners(ranks.complement_of(key) << index_bits);
        let keys: Vec<Term> =
            (0..count).map(|place| ranks.key(!packed[place] >> index_bits, place)).collect();
        (by_place(&packed), by_place(&keys))
    };
    [float_of_key(key), (!packed & last).cast(Type::I64)]
}

/// The `count` greatest different keys, in order. Where there are fewer, they start again from the first.
fn greatest_distinct<'g>(key: Term<'g>, over: &Over, count: usize) -> Vec<Term<'g>> {
    let mut found = vec![key.total(Op::Max, over)];
    for place in 1..count {
        // The subtraction wraps, which puts the keys below the last winner above all the others.
        let last = found[place - 1];
        found.push((key - last).total(Op::Max, over) + last);
    }
    found
}

/// Short numbers that rise as the best keys fall: their distances from the first, with each wide gap cut to 1.
///
/// A key's distance below `best[j] + ranks[j]` is its rank if no wide gap parts it from `best[j]`. Below such a
/// gap the distance is more, and above one it wraps round. So the least of those distances is the rank.
struct Ranks<'g> {
    best: Vec<Term<'g>>,
    ranks: Vec<Term<'g>>,
}

impl<'g> Ranks<'g> {
    fn of(best: Vec<Term<'g>>) -> Ranks<'g> {
        let mut ranks = vec![best[0].like(0)];
        for (place, pair) in best.windows(2).enumerate() {
            // The rank so far is under 2^place, so a wider gap is sure to wrap.
            let gap = pair[0] - pair[1];
            ranks.push(ranks[place] + gap.gt(1u32 << place).select(gap.like(1), gap));
        }
        Ranks { best, ranks }
    }

    /// The bitwise complement of a key's rank. Keys below all the best get more than any of those.
    fn complement_of(&self, key: Term<'g>) -> Term<'g> {
        let beyond = key.like(!(1u32 << (self.best.len() - 1)));
        let distances: Vec<Term> =
            self.best.iter().zip(&self.ranks).map(|(&best, &rank)| key + !(best + rank)).collect();
        // In threes, most subtractions go to the multiplier's pipe, which is otherwise idle.
        let greatest = |first: Term<'g>, rest: &[Term<'g>]| rest.iter().copied().fold(first, Term::maximum);
        distances.chunks(3).map(|three| greatest(three[0], &three[1..])).fold(beyond, Term::maximum)
    }

    /// The key that has a rank, given that it is no worse than `best[place]`.
    fn key(&self, rank: Term<'g>, place: usize) -> Term<'g> {
        (0..place).rev().fold(self.best[place], |worse, j| rank.le(self.ranks[j]).select(self.best[j], worse))
    }
}

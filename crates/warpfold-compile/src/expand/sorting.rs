//! Sorts rows. A block's network sorts a short one. A long one takes a stable pass for each digit of its keys, lowest first:
//! each tile counts its digits, a scan says where each of its runs goes, and it sorts itself and moves them there.

use warpfold_ir::graph::{AxisId, Monoid, Over, Placing, Prefix, Reduction, Side};
use warpfold_ir::scalar::{Op, Type};

use super::keys::{Code, Field, bits_of};
use super::kit::{Kit, is_inside};
use super::ranking::Candidate;
use crate::term::{self, Term};

/// The network takes rows of up to this length, whose widest keys fit any GPU's shared memory.
const NETWORK_ROW: i64 = 2048;
const LONG_NETWORK_ROW: i64 = 4096;
const TILE_BITS: u32 = 11;
const DIGIT_BITS: u32 = 9;
/// Of a key that is one word.
const MOST_PACKED_BITS: u32 = 62;

/// Some fields in as few words as they fit.
struct Packing {
    /// For each field: its word, and where in that it lies.
    places: Vec<(usize, u32, u32)>,
    bits: Vec<u32>,
}

impl Packing {
    fn of<'g>(fields: &[Field<'g>]) -> (Packing, Vec<Term<'g>>) {
        let (mut words, mut places): (Vec<Field>, Vec<(usize, u32, u32)>) = Default::default();
        for &field in fields {
            match words.last_mut().filter(|word| word.bits + field.bits <= MOST_PACKED_BITS) {
                Some(word) => *word = word.then(field),
                None => words.push(field),
            }
            places.iter_mut().filter(|it| it.0 + 1 == words.len()).for_each(|it| it.1 += field.bits);
            places.push((words.len() - 1, 0, field.bits));
        }
        (
            Packing { places, bits: words.iter().map(|it| it.bits).collect() },
            words.iter().map(|it| it.term).collect(),
        )
    }

    fn field<'g>(&self, words: &[Term<'g>], number: usize) -> Field<'g> {
        let (word, shift, bits) = self.places[number];
        Field { term: words[word], bits: self.bits[word] }.part(shift, bits)
    }
}

impl Kit<'_> {
    /// The value at a place of a row in order, and its position within the axes.
    pub fn sorted<'g>(
        &self,
        x: Term<'g>,
        over: &Over,
        is_descending: bool,
        place: Term<'g>,
    ) -> Candidate<'g> {
        let (axes, position) = (&over.axes[..], x.position(&over.axes));
        let (x, mut fields) = self.with_row_keys(x, over);
        let code = Code::of(x, is_descending);
        fields.push(code.key(x));
        let key = fields.len() - 1;
        let is_negative =
            x.ty().is_float().then(|| bits_of(x)).map(|[bits, sign]| Field::of(bits.eq(sign), 1));
        let fields = self.sort(&fields, is_negative, axes);

        let mut value = code.value(fields[key]);
        if is_negative.is_some() {
            value = fields[key + 2].ne(0).select(value.like(-0.0), value);
        }
        let of_segments = over.span.filter(|span| span.owner.is_some());
        let place = of_segments.map_or(place, |span| x.elements_in(x.sibling(span.start), over) + place);
        let is_own = over.span.is_none()
            && place.look(|graph| graph.as_position(place.id)).is_some_and(|it| it == axes);
        [value, fields[key + 1].cast(Type::I64)]
            .map(|it| if is_own { it } else { it.at(axes, position, place) })
    }

    /// The elements of ragged rows along their whole axes, and a key that keeps each row's together. A segment's stay where
    /// they are, and those of any other row come first.
    fn with_row_keys<'g>(&self, x: Term<'g>, over: &Over) -> (Term<'g>, Vec<Field<'g>>) {
        let Some((span, is_inside)) = over.span.zip(is_inside(x, over)) else { return (x, Vec::new()) };
        let Some(owner) = span.owner.map(|id| x.sibling(id)) else {
            return (x, vec![Field::of(!is_inside, 1)]);
        };
        let segments: Vec<AxisId> = x.look(|graph| graph.axes_of(span.start).iter().collect());
        let [x, start] = [x, x.sibling(span.start)].map(|it| it.at(&segments, x.position(&segments), owner));
        let start = owner.like(0).le(owner).select(start, x.sibling(span.position));
        (x, vec![Field::of(start, self.numel(x, &over.axes).1.into())])
    }

    /// Some `keys` in their order, the first counting most, and then the positions that they had. `rider` goes along last.
    pub fn sort<'g>(&self, keys: &[Field<'g>], rider: Option<Field<'g>>, axes: &[AxisId]) -> Vec<Term<'g>> {
        let any = keys[0].term;
        let fields: Vec<Field> =
            keys.iter().copied().chain([self.position(any, axes)]).chain(rider).collect();
        let (packing, mut words) = Packing::of(&fields);
        let longest = if words.len() == 1 { LONG_NETWORK_ROW } else { NETWORK_ROW };
        if axes.is_empty() {
        } else if self.numel(any, axes).1 <= longest {
            words = by_network(&words, axes);
        } else {
            for (number, key) in keys.iter().enumerate().rev().filter(|it| it.1.bits > 0) {
                let bits = key.bits.div_ceil(key.bits.div_ceil(DIGIT_BITS));
                for shift in (0..key.bits).step_by(bits as usize) {
                    let digit = packing.field(&words, number).part(shift, bits.min(key.bits - shift));
                    words = self.by_digit(&words, digit, axes);
                }
            }
        }
        (0..fields.len()).map(|number| packing.field(&words, number).term).collect()
    }

    fn by_digit<'g>(&self, words: &[Term<'g>], digit: Field<'g>, axes: &[AxisId]) -> Vec<Term<'g>> {
        let (any, length) = (digit.term, digit.term.look(|graph| graph.numel(axes.iter().copied())));
        let (tiles, tile) = (
            self.axis(any, "tiles", length.ceil_div(1i64 << TILE_BITS)),
            self.axis(any, "tile", 1i64 << TILE_BITS),
        );
        let (digits, position) = (self.axis(any, "digits", 1i64 << digit.bits), any.position(axes));
        let (first, within) = (any.position(&[tiles]) * (1u32 << TILE_BITS), any.position(&[tile]));
        let is_inside = (first + within).lt(any.numel(axes));
        let own = is_inside.select(digit.term.at(axes, position, first + within), 1u32 << digit.bits);

        let one = Field::of(position.like(1), self.numel(any, axes).1.into()).term;
        let counts = one.tally(Op::Add, own, digits, false, &[tile]);
        let in_tile = counts.running(Op::Add, one.like(0), &[digits], Prefix::EXCLUSIVE);
        let [counts, in_tile] = [counts, in_tile].map(|it| self.stash.kept(it, &[digits, tiles]));
        let moved = self.stash.kept(
            counts.running(Op::Add, one.like(0), &[digits, tiles], Prefix::EXCLUSIVE) - in_tile,
            &[digits, tiles],
        );

        let sorted = by_network(&[(own << TILE_BITS) | within.cast(Type::U32)], &[tile])[0];
        let source = first + (sorted & ((1u32 << TILE_BITS) - 1)).cast(Type::I64);
        let slot = moved.at(&[digits], any.position(&[digits]), (sorted >> TILE_BITS).cast(Type::I64))
            + within.cast(one.ty());
        let move_one = |word: &Term<'g>| {
            let word = word.at(axes, position, source);
            self.stash
                .place_beside(word, (is_inside, slot), &[tiles, tile], axes, &length, Placing::Scattered)
                .at(position)
        };
        words.iter().map(move_one).collect()
    }
}

fn by_network<'g>(words: &[Term<'g>], axes: &[AxisId]) -> Vec<Term<'g>> {
    let [a, b] = [Side::Left, Side::Right].map(|side| term::state(side, words));
    let later = |(a, b): (&Term<'g>, &Term<'g>), later: Term<'g>| a.lt(*b) | (a.eq(*b) & later);
    let is_less = a.iter().zip(&b).rfold(a[0].ne(a[0]), |rest, pair| later(pair, rest));
    let greatest = |word: &Term<'g>| {
        if words.len() == 1 && word.ty() == Type::U64 {
            word.int(1 << MOST_PACKED_BITS)
        } else {
            word.identity(Op::Min)
        }
    };
    let monoid = Monoid {
        identity: words.iter().map(|word| greatest(word).id).collect(),
        combine: a.iter().zip(&b).map(|(&a, &b)| is_less.select(a, b).id).collect(),
        commutes: true,
        fold: None,
    };
    let total = Reduction::total(axes.into(), words.iter().map(|it| it.id).collect(), monoid);
    let sort = Reduction { prefix: Some(Prefix { is_sort: true, ..Prefix::default() }), ..total };
    words[0].edit(|graph| graph.reduce(sort)).into_iter().map(|id| words[0].sibling(id)).collect()
}

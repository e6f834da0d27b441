//! The integers that give a ragged case its shape, or a scatter its keys. They come from a hash, so that the peers can be given the same.

/// Lengths with a power-law tail, or evenly spread ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lengths {
    pub count: usize,
    pub least: usize,
    /// The tail is `spread / (1 + hash % modulus)`, less its least value. With no spread, it is `hash % modulus`.
    pub spread: usize,
    pub modulus: usize,
}

/// What an input lists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    /// The lengths themselves.
    Lengths(Lengths),
    /// From zero, the running count of the pieces of this size that the lengths take.
    Offsets(Lengths, usize),
    /// The columns of a square sparse matrix with such rows, each row's spread evenly.
    Columns(Lengths),
    /// So many distinct pages, scattered over a cache of so many.
    Pages(usize, usize),
    /// Evenly spread numbers.
    #[allow(missing_docs)]
    Hashed { count: usize, stream: u32, modulus: usize },
    /// So many bytes of the hashes.
    Bytes(usize),
    /// So many halves of those bytes.
    Nibbles(usize),
    /// So many keys under a bound, a few of which are far commoner than the rest.
    Zipf(usize, usize),
    /// Some experts for each token.
    #[allow(missing_docs)]
    Routes { tokens: usize, each: usize, experts: usize },
}

fn hash(stream: u32, position: usize) -> usize {
    let x = (position as u32).wrapping_add(stream.wrapping_mul(0x9E37_79B9));
    let x = (x ^ x >> 16).wrapping_mul(0x7FEB_352D);
    let x = (x ^ x >> 15).wrapping_mul(0x846C_A68B);
    (x ^ x >> 16) as usize
}

impl Lengths {
    fn each(self) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |row| match (hash(1, row) % self.modulus, self.spread) {
            (drawn, 0) => self.least + drawn,
            (drawn, spread) => self.least + spread / (1 + drawn) - spread / self.modulus,
        })
    }

    /// The pieces of a size that they take in all.
    pub fn pieces(self, size: usize) -> usize {
        self.each().map(|length| length.div_ceil(size)).sum()
    }
}

impl Pattern {
    /// Its integers, in order.
    pub fn values(self) -> Box<dyn Iterator<Item = usize>> {
        match self {
            Pattern::Lengths(lengths) => Box::new(lengths.each()),
            Pattern::Offsets(lengths, size) => {
                Box::new([0].into_iter().chain(lengths.each()).scan(0, move |sum, length| {
                    *sum += length.div_ceil(size);
                    Some(*sum)
                }))
            }
            Pattern::Columns(rows) => {
                let places = rows.each().flat_map(move |length| {
                    (0..length).map(move |place| (place, (rows.count / length).max(1)))
                });
                Box::new(
                    places
                        .enumerate()
                        .map(move |(entry, (place, gap))| (place * gap + hash(2, entry) % gap) % rows.count),
                )
            }
            Pattern::Hashed { count, stream, modulus } => {
                Box::new((0..count).map(move |at| hash(stream, at) % modulus))
            }
            Pattern::Bytes(count) => Box::new((0..count).map(|at| hash(1, at / 4) >> (at % 4 * 8) & 0xff)),
            Pattern::Nibbles(count) => Box::new((0..count).map(|at| hash(1, at / 8) >> (at % 8 * 4) & 15)),
            Pattern::Zipf(count, n) => Box::new((0..count).map(move |at| {
                ((n + hash(2, at) % n) >> (1 + hash(3, at) % n.ilog2().max(1) as usize)) * 40503 % n
            })),
            Pattern::Routes { tokens, each, experts } => Box::new(
                (0..tokens * each)
                    .map(move |at| (hash(1, at / each) + at % each * (hash(2, at / each) | 1)) % experts),
            ),
            Pattern::Pages(count, cached) => Box::new((0..count).map(move |page| page * 40503 % cached)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lengths_are_those_that_the_peers_were_timed_on() {
        assert_eq!([0, 1, 2].map(|position| hash(1, position)), [33350994, 2672842292, 127880910]);
        assert_eq!(Lengths { count: 512, least: 16, spread: 8192, modulus: 128 }.pieces(1), 136_050);
        assert_eq!(Lengths { count: 16384, least: 1, spread: 0, modulus: 63 }.pieces(1), 525_971);
    }
}

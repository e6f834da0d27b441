//! How large a program may be. `docs/language.md` lists the same numbers.

use super::Mistake;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Limit {
    Rank,
    Axes,
    Arguments,
    Nodes,
    Depth,
    LengthFactors,
    StateComponents,
    TopK,
}

impl Limit {
    pub(super) const fn most(self) -> usize {
        match self {
            Limit::Rank => 8,
            // Leaves the compiler room for axes of its own in an `AxisSet`.
            Limit::Axes => 48,
            // At the greatest rank, their addresses and strides fit a launch's 4 KB of parameters.
            Limit::Arguments => 48,
            Limit::Nodes => 50_000,
            Limit::Depth => 1000,
            // Lengths are kept multiplied out, so each product can square their size.
            Limit::LengthFactors => 32,
            Limit::StateComponents => 32,
            Limit::TopK => 2048,
        }
    }

    /// What is counted.
    pub(super) const fn unit(self) -> &'static str {
        match self {
            Limit::Rank => "dims in a tensor",
            Limit::Axes => "axes",
            Limit::Arguments => "arguments",
            Limit::Nodes => "operations",
            Limit::Depth => "operations in one chain",
            Limit::LengthFactors => "factors in a length, multiplied out",
            Limit::StateComponents => "values in a monoid's state",
            Limit::TopK => "places in a top-k",
        }
    }

    pub(super) const fn fix(self) -> &'static str {
        match self {
            Limit::Rank => "merge neighbouring dims into one, and split its axis where the parts matter",
            Limit::Axes | Limit::Arguments => "divide the work among several programs",
            Limit::Nodes | Limit::Depth => "a Rust loop is unrolled; make it an axis and reduce over that",
            Limit::LengthFactors => "leave the axis's length unknown, and give it with each call",
            Limit::StateComponents => "use several monoids, or let the elements vary along one more axis",
            Limit::TopK => "for more places, use `sort_descending` and `argsort_descending`",
        }
    }

    pub(super) fn check(self, count: usize) -> Result<(), Mistake> {
        if count <= self.most() { Ok(()) } else { Err(Mistake::Limit(self)) }
    }
}

//! Reduces one thread's values by a single op, in as few instructions as the target allows.

use warpfold_ir::kernel::{Expr, Value};
use warpfold_ir::scalar::{DType, Op, Scalar, Type};

use super::Lowering;
use super::builder::Mask;
use crate::algebra::Algebra;
use crate::space::PRODUCTS_PER_CHAIN;

impl Lowering<'_> {
    /// Reduces the unmasked terms by `op`. The least or greatest of narrow integers stays narrow.
    pub fn across(&mut self, op: Op, mut groups: Vec<(Mask, Vec<Value>)>) -> Value {
        if matches!(op, Op::Min | Op::Max) {
            let mut narrow =
                |terms: &[Value]| terms.iter().map(|&term| self.code.as_narrow(term)).collect::<Option<_>>();
            let narrowed =
                groups.iter().map(|(mask, terms)| Some((*mask, narrow(terms)?))).collect::<Option<_>>();
            groups = narrowed.unwrap_or(groups);
        }
        // Whether a loop's first term is masked depends on its schedule, which must not change a fixed order.
        let is_rounded = groups.iter().any(|(mask, _)| mask.is_some()) && self.problem.has_fixed_orders();
        let (apart, whole): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|(mask, _)| mask.is_some() || is_rounded);
        let whole: Vec<Value> = whole.into_iter().flat_map(|(_, terms)| terms).collect();
        let totals =
            (!whole.is_empty()).then_some((None, whole)).into_iter().chain(apart).map(|(mask, terms)| {
                let total = self.reduce_terms(op, terms);
                let total = if is_rounded { self.rounded(total) } else { total };
                let identity = op.identity(self.code.types[total]);
                let identity = self.code.constant(identity);
                self.code.masked(mask, total, identity)
            });
        let totals: Vec<Value> = totals.collect();
        self.reduce_terms(op, totals)
    }

    fn reduce_terms(&mut self, op: Op, mut terms: Vec<Value>) -> Value {
        if let Some((dtype, words)) = self.as_pairs(op, &terms) {
            let word = tree(words, |a, b| self.code.define(Expr::Paired(op, dtype, a, b)));
            terms = [0, 1].map(|half| self.code.define(Expr::Unpack(dtype, word, half))).to_vec();
        }
        if op == Op::Add && self.as_product(terms[0]).is_some() {
            terms =
                terms.chunks(PRODUCTS_PER_CHAIN as usize).map(|chain| self.sum_of_products(chain)).collect();
        }
        let are_many_doubles = terms.len() > 2 && self.code.types[terms[0]] == Type::F64;
        if matches!(op, Op::Min | Op::Max) && are_many_doubles && !self.problem.has_fixed_orders() {
            return self.extremum_of_doubles(op, terms);
        }
        // Newer GPUs take the extremum of three values in one instruction.
        tree_of(if matches!(op, Op::Min | Op::Max) { 3 } else { 2 }, terms, |a, b| {
            self.code.apply(op, &[a, b])
        })
    }

    /// The sign of a reduction's zero is open, so ties need no settling here, and one test finds a NaN in two terms.
    fn extremum_of_doubles(&mut self, op: Op, terms: Vec<Value>) -> Value {
        let are_nan: Vec<Value> = terms.iter().map(|&it| self.code.apply(Op::Ne, &[it, it])).collect();
        let has_nan = tree(are_nan, |a, b| self.code.apply(Op::Or, &[a, b]));
        let extremum = tree(terms, |a, b| {
            let is_better = self.code.apply(Op::Lt, &if op == Op::Max { [a, b] } else { [b, a] });
            self.code.apply(Op::Select, &[is_better, b, a])
        });
        let nan = self.code.constant(Scalar::float(Type::F64, f64::NAN));
        self.code.apply(Op::Select, &[has_nan, nan, extremum])
    }

    fn sum_of_products(&mut self, terms: &[Value]) -> Value {
        terms[1..].iter().fold(terms[0], |sum, &term| self.add_term(sum, term))
    }

    /// A term that is a product which may be fused takes the sum as its addend.
    pub fn add_term(&mut self, sum: Value, term: Value) -> Value {
        match self.as_product(term) {
            Some([a, b]) => self.code.apply(Op::Fma, &[a, b, sum]),
            None => self.code.apply(Op::Add, &[sum, term]),
        }
    }

    /// As [`Self::add_term`], for a chain of so many products at most, which then starts from the sum.
    pub fn add_chain(&mut self, sum: Value, chain: Value, most: u32) -> Value {
        let (mut links, mut rest) = (Vec::new(), chain);
        while self.as_product(rest).is_none() {
            match self.code.definition(rest) {
                Some(Expr::Apply(Op::Fma, link)) if links.len() + 1 < most as usize => {
                    links.push([link[0], link[1]]);
                    rest = link[2];
                }
                _ => return self.add_term(sum, chain),
            }
        }
        let first = self.add_term(sum, rest);
        links.into_iter().rev().fold(first, |sum, [a, b]| self.code.apply(Op::Fma, &[a, b, sum]))
    }

    /// The same number, which no later sum may fuse with. A sum of one product is that product.
    pub fn rounded(&mut self, value: Value) -> Value {
        self.as_product(value).map_or(value, |factors| self.code.apply(Op::Mul, &factors))
    }

    fn as_product(&self, term: Value) -> Option<[Value; 2]> {
        match self.code.definition(term)? {
            Expr::Apply(Op::Fma, factors) if self.code.is_identity(Op::Add, factors[2]) => {
                Some([factors[0], factors[1]])
            }
            _ => None,
        }
    }

    /// The words that `terms` were unpacked from, if their extremum can be taken two at a time.
    fn as_pairs(&self, op: Op, terms: &[Value]) -> Option<(DType, Vec<Value>)> {
        let &Expr::Unpack(dtype @ (DType::F16 | DType::BF16), ..) = self.code.definition(terms[0])? else {
            return None;
        };
        let word =
            |pair: &[Value]| match (self.code.definition(pair[0])?, self.code.definition(*pair.get(1)?)?) {
                (&Expr::Unpack(a, low, 0), &Expr::Unpack(b, high, 1))
                    if a == dtype && b == dtype && low == high =>
                {
                    Some(low)
                }
                _ => None,
            };
        let is_possible =
            matches!(op, Op::Min | Op::Max) && self.problem.setting().target.has_packed_extrema();
        Some((dtype, terms.chunks(2).map(word).collect::<Option<_>>().filter(|_| is_possible)?))
    }
}

/// Combines neighbours, then pairs of them, and so on, which keeps their order and the chains short.
pub(super) fn tree<T: Clone>(items: Vec<T>, combine: impl FnMut(T, T) -> T) -> T {
    tree_of(2, items, combine)
}

fn tree_of<T: Clone>(branches: usize, mut items: Vec<T>, mut combine: impl FnMut(T, T) -> T) -> T {
    while items.len() > 1 {
        items = items.chunks(branches).filter_map(|near| near.iter().cloned().reduce(&mut combine)).collect();
    }
    items.pop().expect("at least one item")
}

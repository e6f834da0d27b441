//! Maps each call to one variant, and each variant to the facts that its kernels may rely on.
//!
//! The variant is a function of the call alone, never of what was compiled before, so the same call
//! always runs the same code.

mod bucket;
mod describe;
mod factor;
mod heavy;
mod layout;
mod reach;
mod tiny;
mod typical;

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, Condition, Dim, Graph, Role, TensorId};
use warpfold_ir::target::Target;
use warpfold_size::{Facts, Size};

use bucket::{Bounds, Domain};
use factor::Factor;
pub(crate) use layout::Layout;
use layout::LayoutClass;
pub use reach::Reach;
use tiny::{Exact, Tiny};

/// Numels up to this get 32-bit indices, with room left for the padding of a last tile.
const NARROW_NUMEL: i64 = 1 << 30;

/// How a domain is bucketed under some layouts.
#[derive(Clone, Copy)]
struct Sorting<'a> {
    domain: &'a Domain,
    /// The dim that is innermost in memory.
    innermost: Option<&'a Dim>,
    /// Whether that is reduced.
    by_rows: bool,
    /// The length of the innermost axis, if it is unknown and axes of the other kind part its runs.
    run: Option<&'a Size>,
    /// If set, the bounds of the kept numel, in place of the domain's.
    kept: Option<&'a Bounds>,
}

impl<'a> Sorting<'a> {
    fn vectors(self) -> &'a [i64] {
        self.domain.vectors(self.by_rows)
    }

    fn reduced_bounds(self) -> &'a Bounds {
        self.domain.reduced_bounds(self.by_rows)
    }

    fn kept_bounds(self, reduced_bucket: u8) -> &'a Bounds {
        self.kept.unwrap_or_else(|| self.domain.kept_bounds(self.by_rows, reduced_bucket))
    }
}

/// Names a variant of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VariantKey {
    layouts: SmallVec<[LayoutClass; 4]>,
    /// One for each domain, or none for the variant that has only the declared facts.
    buckets: SmallVec<[Buckets; 8]>,
    /// For each factor: its bucket, and whether its vector divides it.
    factors: SmallVec<[(u8, bool); 4]>,
    exact: Exact,
    /// Whether some numel passes [`NARROW_NUMEL`].
    huge: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Buckets {
    reduced: u8,
    kept: u8,
    /// The widest of the domain's vectors that divides its innermost length, or 1.
    vector: u8,
    /// Of the innermost axis, where that is bucketed, with whether it is reduced.
    run: Option<(u8, bool)>,
}

/// What holds for every call of a variant.
#[derive(Clone, Debug)]
pub struct Variant {
    /// What its calls meet, beyond the program's requirements and the pattern of their strides.
    pub guards: Vec<Condition>,
    /// The symbol values of a call that stands for it.
    pub typical: Vec<i64>,
    /// Those of the calls that the cost model judges it by, the typical one first.
    pub(crate) samples: Vec<Vec<i64>>,
    pub(crate) facts: Facts,
    pub(crate) layouts: Vec<Layout>,
    /// The tensors that are misaligned or have gaps.
    pub(crate) irregular: Vec<TensorId>,
}

impl Variant {
    pub(crate) fn layout(&self, graph: &Graph, tensor: TensorId) -> Layout {
        self.layouts
            .get(tensor.index())
            .cloned()
            .unwrap_or_else(|| Layout::dense(graph, &graph.tensors[tensor]))
    }

    /// Whether a tensor is aligned, with no gaps between its elements.
    pub(crate) fn is_dense(&self, tensor: TensorId) -> bool {
        !self.irregular.contains(&tensor)
    }

    /// A size at the typical call.
    pub(crate) fn hint(&self, size: &Size) -> i64 {
        size.evaluate(&self.typical).unwrap_or(i64::MAX)
    }
}

/// The variants of one graph on one target.
#[derive(Debug)]
pub(crate) struct Variants {
    domains: Vec<Domain>,
    /// Where each tensor has its dims in the declared order, and where some does not.
    factors: [Vec<Factor>; 2],
    tiny: Tiny,
    /// The lengths of the axes that are not constants.
    unknown_lengths: Vec<Size>,
    /// A row's facts decide its bits, so in this mode neither layouts nor row counts may add to them.
    batch_invariant: bool,
    one_bucket: Bounds,
}

impl Variants {
    pub fn new(graph: &Graph, target: &Target, batch_invariant: bool) -> Variants {
        let facts = graph.declared_facts();
        let lengths = graph.axes.values().map(|axis| axis.length.clone());
        let unknown_lengths =
            lengths.filter(|length| facts.simplify(length).as_constant().is_none()).collect();
        let (domains, factors, one_bucket) =
            (Domain::all(graph, target), Default::default(), Bounds::default());
        let mut variants = Variants {
            domains,
            factors,
            tiny: Tiny::default(),
            unknown_lengths,
            batch_invariant,
            one_bucket,
        };
        if !batch_invariant {
            let run = |domain| variants.sorting(graph, &VariantKey::default(), domain).run;
            let runs: Vec<&Size> = variants.domains.iter().filter_map(run).collect();
            variants.factors = [
                Factor::all(graph, &variants.domains, &runs, false),
                Factor::all(graph, &variants.domains, &[], true),
            ];
            variants.tiny = Tiny::new(graph, &variants.domains);
        }
        variants
    }

    pub fn classify(&self, graph: &Graph, values: &[i64]) -> VariantKey {
        let mut key = VariantKey::default();
        let mut rest = &values[graph.lengths.len()..];
        for (id, tensor) in graph.tensors.iter().filter(|(_, tensor)| tensor.role != Role::Scratch) {
            let own = rest.split_off(..1 + tensor.dims.len()).expect("a value for each symbol");
            key.layouts.extend(LayoutClass::of(id, tensor, own, values));
        }
        let value = |size: &Size| size.evaluate(values).unwrap_or(i64::MAX);
        if self.unknown_lengths.is_empty() || graph.axes.values().any(|axis| value(&axis.length) == 0) {
            return key;
        }
        for domain in &self.domains {
            let sorting = self.sorting(graph, &key, domain);
            let (kept, reduced) = (value(&domain.kept), value(&domain.reduced));
            let inner_length = sorting.innermost.map_or(1, |dim| value(&dim.length));
            let vector = sorting
                .vectors()
                .iter()
                .find(|&vector| inner_length & (vector - 1) == 0)
                .map_or(1, |&it| it as u8);
            let bucket = sorting.reduced_bounds().bucket_of(reduced);
            key.buckets.push(Buckets {
                reduced: bucket,
                kept: sorting.kept_bounds(bucket).bucket_of(kept),
                vector,
                run: sorting.run.map(|run| (domain.run_lengths.bucket_of(value(run)), sorting.by_rows)),
            });
            key.huge |= kept.max(reduced) > NARROW_NUMEL;
        }
        for factor in self.factors(&key) {
            let length = value(&factor.length);
            key.factors.push((factor.bounds.bucket_of(length), length & (factor.vector - 1) == 0));
        }
        key.exact = self.tiny.classify(value);
        key
    }

    fn factors(&self, key: &VariantKey) -> &[Factor] {
        &self.factors[usize::from(key.layouts.iter().any(LayoutClass::is_permuted))]
    }

    fn sorting<'a>(&'a self, graph: &'a Graph, key: &VariantKey, domain: &'a Domain) -> Sorting<'a> {
        let mut order: SmallVec<[&Dim; 8]> = SmallVec::new();
        if let Some(leader) = domain.leader {
            let dims = &graph.tensors[leader].dims;
            match key.layouts.iter().find(|class| class.tensor == leader) {
                _ if self.batch_invariant => order.extend(dims.last()),
                Some(class) => order.extend(class.order().map(|dim| &dims[dim])),
                None => order.extend(dims.iter().rev().filter(|dim| dim.length.as_constant() != Some(1))),
            }
        }
        let is_reduced = |axis: &&AxisId| domain.reduced_axes.contains(**axis);
        let mut axes = order.iter().flat_map(|dim| dim.axes.iter().rev()).peekable();
        let first = axes.peek().copied();
        let by_rows = first.as_ref().is_none_or(is_reduced);
        let is_alike = |axis: &&AxisId| is_reduced(axis) == by_rows;
        let is_broken =
            (by_rows || !self.batch_invariant) && axes.skip_while(is_alike).any(|axis| is_alike(&axis));
        let run = first
            .map(|&axis| &graph.axes[axis].length)
            .filter(|length| is_broken && length.as_constant().is_none());
        let kept = self.batch_invariant.then_some(&self.one_bucket);
        Sorting { domain, innermost: order.first().copied(), by_rows, run, kept }
    }
}

impl VariantKey {
    /// The name of the variant that its calls had in version 1 of the tuning file, which told fewer runs apart.
    pub fn version_1_name(&self) -> String {
        self.name(
            |bucket, is_reduced| {
                if is_reduced { format!("i{}", bucket::version_1_run(bucket)) } else { String::new() }
            },
        )
    }

    fn name(&self, run: impl Fn(u8, bool) -> String) -> String {
        let layouts = self.layouts.iter().map(ToString::to_string);
        let buckets = self.buckets.iter().map(|it| {
            let run = it.run.map(|(bucket, is_reduced)| run(bucket, is_reduced)).unwrap_or_default();
            format!("r{}k{}v{}{run}", it.reduced, it.kept, it.vector)
        });
        let parts: Vec<String> = layouts.chain(buckets).chain(self.huge.then(|| "huge".into())).collect();
        if parts.is_empty() { "declared".into() } else { parts.join(".") }
    }
}

impl fmt::Display for VariantKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name(|bucket, _| format!("j{bucket}")))?;
        self.factors
            .iter()
            .try_for_each(|&(bucket, divides)| write!(f, ".f{bucket}{}", if divides { "" } else { "o" }))?;
        self.exact.iter().try_for_each(|length| write!(f, ".e{length}"))
    }
}

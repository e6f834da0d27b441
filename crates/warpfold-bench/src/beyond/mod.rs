//! Programs that go beyond reductions, each at any sizes.

mod pairwise;
mod pattern;
mod ragged;
mod scans;
mod scatters;
mod selections;
mod training;

pub use self::pattern::Pattern;
use self::ragged::*;
use self::scans::*;
use crate::programs::Sheet;

/// A program, and the names of the sizes that it takes.
#[derive(Debug)]
pub(crate) struct Sized {
    pub name: &'static str,
    pub sizes: &'static [&'static str],
    pub define: fn(&Sheet, &[usize]),
}

const fn sized(name: &'static str, sizes: &'static [&'static str], define: fn(&Sheet, &[usize])) -> Sized {
    Sized { name, sizes, define }
}

pub(crate) const ALL: &[Sized] = &[
    sized("cumsum", &["n"], cumsum_f32),
    sized("cumsum_i32", &["n"], cumsum_i32),
    sized("cumsum_rows", &["rows", "columns"], cumsum_rows),
    sized("cumsum_cols", &["rows", "columns"], cumsum_columns),
    sized("logcumsumexp", &["rows", "columns"], logcumsumexp),
    sized("recurrence_channels", &["batch", "time", "channels"], |k, sizes| recurrence(k, sizes, 1)),
    sized("recurrence_time", &["batch", "channels", "time"], |k, sizes| recurrence(k, sizes, 2)),
    sized("returns", &["time", "environments"], returns),
    sized("compact", &["n"], compact),
    sized("selective_scan", &["batch", "time", "channels", "state"], selective_scan),
    sized("gaussian_sum", &["targets", "sources", "space"], pairwise::gaussian_sum),
    sized("nearest", &["points", "centroids", "width"], pairwise::nearest),
    sized("low_rank", &["tokens", "width", "rank"], pairwise::low_rank),
    sized("grouped_decode", &["sequences", "KV heads", "group", "keys", "width"], pairwise::grouped_decode),
    sized("histogram", &["n"], scatters::histogram),
    sized("histogram_equal", &["n"], scatters::histogram_equal),
    sized("bincount", &["n", "bins"], scatters::bincount),
    sized("bincount_zipf", &["n", "bins"], scatters::bincount_zipf),
    sized("embedding_grad", &["tokens", "rows", "width"], scatters::embedding_grad),
    sized("scatter_max", &["edges", "nodes", "width"], scatters::scatter_max),
    sized("moe_permute", &["tokens", "k", "experts"], scatters::moe_permute),
    sized("kv_write", &["tokens", "slots", "heads", "width"], scatters::kv_write),
    sized("top_k", &["rows", "n", "k"], selections::top_k),
    sized("router", &["tokens", "experts", "k"], selections::router),
    sized("sample", &["rows", "n"], selections::sample),
    sized("sample", &["rows", "n", "k"], selections::sample),
    sized("whole_sampler", &["rows", "n", "past"], selections::whole_sampler),
    sized("median", &["rows", "n"], selections::median),
    sized("sort", &["rows", "n"], selections::sort),
    sized("dropout_norm", &["rows", "n"], selections::dropout_norm),
    sized("nvfp4", &["rows", "n"], training::nvfp4),
    sized("mxfp4", &["rows", "n"], training::mxfp4),
    sized("int4_gemv", &["rows", "n"], training::int4_gemv),
    sized("grad_norm", &["layers", "d"], training::grad_norm),
    sized("adamw", &["layers", "d"], training::adamw),
    sized("softmax_derived", &["rows", "n"], training::softmax_derived),
    sized("cross_entropy_derived", &["rows", "n"], training::cross_entropy_derived),
    sized("cross_entropy_sharded", &["rows", "n"], training::cross_entropy_sharded),
    sized("cross_entropy_second_pass", &["rows", "n"], training::cross_entropy_second_pass),
    sized("rms_norm_derived", &["rows", "n"], |k, sizes| training::norm_derived(k, sizes, false)),
    sized("layer_norm_derived", &["rows", "n"], |k, sizes| training::norm_derived(k, sizes, true)),
    sized("segment_sum", &["segments"], segment_sum),
    sized("mean_pool", &["sequences", "width"], mean_pool),
    sized("segment_softmax", &["nodes", "heads"], segment_softmax),
    sized("embedding_bag", &["bags", "rows", "width"], embedding_bag),
    sized("spmv", &["n"], spmv),
    sized("paged_decode", &["sequences", "heads", "KV heads", "width"], |k, sizes| {
        paged_decode(k, sizes, 32768, 32768)
    }),
    sized("padded_decode", &["sequences", "heads", "KV heads", "width", "longest", "padded"], |k, sizes| {
        paged_decode(k, sizes, sizes[4].saturating_sub(LEAST_KEYS), sizes[5])
    }),
];

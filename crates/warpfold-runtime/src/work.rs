//! Running work that is slow, or that may panic.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// What `work` makes of each item, in their order, on all cores and inside the caller's span.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() <= 1 {
        return items.iter().map(work).collect();
    }
    // rayon's global pool is the embedding program's to set up.
    let pool = ThreadPoolBuilder::new().num_threads(core_count().min(items.len())).build();
    let span = tracing::Span::current();
    let each = || items.par_iter().with_max_len(1).map(|item| span.in_scope(|| work(item))).collect();
    let pool = pool.expect("threads can be started");
    // A caller that is another pool's worker would take up that pool's jobs while it waited, with a variant's lock held.
    std::thread::scope(|scope| scope.spawn(|| pool.install(each)).join())
        .unwrap_or_else(|panic| resume_unwind(panic))
}

/// How many threads [`side_by_side`] uses at most.
pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work`, and words a panic as "panicked: MESSAGE".
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        format!("panicked: {}", message.unwrap_or("with no message"))
    })
}

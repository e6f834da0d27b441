//! The draft that this thread is recording, and how a step reaches it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};

use warpfold_ir::graph::Graph;

use super::draft::Draft;
use super::{Builder, Mistake};

/// A place in the user's source.
pub(super) type Line = &'static Location<'static>;

/// Which draft a handle belongs to. It keeps the handle on the draft's thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Owner(u64, PhantomData<*const ()>);

impl Owner {
    /// The owner of what a failed step returns.
    pub const NOBODY: Owner = Owner(0, PhantomData);

    fn unique() -> Owner {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Owner(NEXT.fetch_add(1, Ordering::Relaxed), PhantomData)
    }
}

type Recording = Result<Draft, (Mistake, Line)>;

thread_local! {
    static CURRENT: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// Puts back the recording that a nested one displaced, even when the user's closure panics.
struct Displaced(Option<Recording>);

impl Drop for Displaced {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

/// Records the graph that `define` describes.
#[track_caller]
pub(crate) fn record(name: String, define: impl FnOnce(&Builder)) -> Result<Graph, (Mistake, Line)> {
    let (owner, line) = (Owner::unique(), Location::caller());
    let _outer = Displaced(CURRENT.replace(Some(Ok(Draft::new(name, owner, line)))));
    define(&Builder { owner });
    CURRENT.take().expect("a nested recording puts this one back")?.finish(line)
}

/// Changes the draft, or blames the caller's line. `change` must run none of the user's code.
#[track_caller]
pub(super) fn step<T>(change: impl FnOnce(&mut Draft) -> Result<T, Mistake>) -> Option<T> {
    let line = Location::caller();
    CURRENT.with_borrow_mut(|current| {
        let draft = current.as_mut()?.as_mut().ok()?;
        draft.line = line;
        let result = change(draft).and_then(|made| draft.check_size().map(|()| made));
        result.map_err(|mistake| *current = Some(Err((mistake, line)))).ok()
    })
}

/// Blames the caller's line for a mistake.
#[track_caller]
pub(crate) fn report(mistake: Mistake) {
    step::<()>(|_| Err(mistake));
}

/// Blames the caller for any mistake in `steps`, which `#[track_caller]` cannot do through a closure.
#[track_caller]
pub(crate) fn as_one_step<T>(steps: impl FnOnce() -> T) -> T {
    let (caller, was_sound) = (Location::caller(), step(|_| Ok(())).is_some());
    let made = steps();
    CURRENT.with_borrow_mut(|current| match current {
        Some(Err((_, line))) if was_sound => *line = caller,
        _ => {}
    });
    made
}

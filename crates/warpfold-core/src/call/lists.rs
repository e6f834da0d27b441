//! The checks of a call's lists, none of which visits their members.

use warpfold_ir::graph::Role;
use warpfold_runtime::backend::StreamHandle;
use warpfold_runtime::{Region, Signature, refusal};

use super::Arguments;
use crate::ArgumentError;

impl Arguments<'_> {
    /// Refuses lists over one axis whose members differ in size.
    pub(crate) fn check_list_sizes(&self, signature: &Signature) -> Result<(), ArgumentError> {
        for &(position, list) in &self.lists {
            let own = signature.tensor(position);
            let first = self
                .lists
                .iter()
                .find(|it| signature.tensor(it.0).storage == own.storage)
                .expect("it is one");
            if !list.has_sizes_of(first.1) {
                return Err(refusal::unlike_lists(&own.name, &signature.tensor(first.0).name));
            }
        }
        Ok(())
    }

    /// Holds lists to the rules that tensors have for their streams, for being written and for overlap.
    pub(super) fn check_list_memory(
        &self,
        signature: &Signature,
        scratch: Option<&Region>,
        stream: &mut Option<StreamHandle>,
    ) -> Result<(), ArgumentError> {
        let (name, is_written) =
            (|at: usize| &signature.tensor(at).name, |at: usize| signature.tensor(at).role != Role::Input);
        for &(at, list) in &self.lists {
            if is_written(at) && !list.is_writable() {
                return Err(refusal::read_only(name(at)));
            } else if list.stream().is_some_and(|own| *stream.get_or_insert(own) != own) {
                return Err(refusal::other_stream(name(at)));
            } else if scratch.is_some_and(|scratch| list.overlaps(&scratch.bytes())) {
                return Err(refusal::overlap("scratch", name(at)));
            }
            let meets = |other: usize| match self.lists.iter().find(|it| it.0 == other) {
                _ if other == at => list.overlaps_itself(),
                Some((_, theirs)) => list.overlaps_list(theirs),
                None => self.tensors[other].is_some_and(|view| list.overlaps(&view.region().bytes())),
            };
            if let Some(other) =
                (0..self.tensors.len()).find(|&other| (is_written(at) || is_written(other)) && meets(other))
            {
                let [written, other] = if is_written(at) { [at, other] } else { [other, at] };
                return Err(refusal::overlap(name(written), name(other)));
            }
        }
        Ok(())
    }
}

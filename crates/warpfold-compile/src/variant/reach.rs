//! Which calls a variant serves, as tests that need no compiler. An export keeps these in place of the keys.

use std::cmp::Reverse;

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{Condition, Graph, Role, Storage};
use warpfold_size::Size;

use super::layout::LayoutClass;
use super::{VariantKey, Variants};

/// Of several variants in [order](VariantKey::precedence), a call's own is the first that it passes the tests of.
#[derive(Clone, Debug)]
pub struct Reach {
    /// What its symbols must meet.
    pub guards: Vec<Condition>,
    /// For each tensor argument, the stride that each dim of several elements must have.
    pub strides: Vec<Vec<Size>>,
}

impl Variants {
    pub fn reach(&self, graph: &Graph, key: &VariantKey) -> Reach {
        let (mut variant, mut strides) = (self.describe(graph, key), Vec::new());
        variant.guards.extend((!key.exact.is_empty()).then(|| self.tiny.is_large()));
        for id in graph.tensors.keys().filter(|&id| graph.tensors[id].role != Role::Scratch) {
            let layout = &variant.layouts[id.index()];
            variant.guards.extend(
                (layout.phase == 0.into()).then(|| Condition::Exactly(graph.phase_symbol(id).into(), 0)),
            );
            strides.push(layout.strides.clone());
        }
        Reach { guards: variant.guards, strides }
    }
}

impl VariantKey {
    /// The variant that serves every call, of any size and layout.
    pub fn of_any_call(graph: &Graph) -> VariantKey {
        let strided =
            graph.tensors.iter().filter(|(_, it)| it.role != Role::Scratch && it.storage == Storage::Strided);
        VariantKey {
            layouts: strided.map(|(id, tensor)| LayoutClass::any(id, tensor)).collect(),
            ..VariantKey::default()
        }
    }

    /// A variant sorts before those whose tests its own imply.
    pub fn precedence(&self) -> impl Ord + use<> {
        let vectors =
            self.buckets.iter().map(|it| it.vector.ilog2()).chain(self.factors.iter().map(|it| it.1.into()));
        let looseness: usize = self.layouts.iter().map(LayoutClass::looseness).sum();
        (looseness, self.buckets.is_empty(), self.exact.is_empty(), self.huge, Reverse(vectors.sum::<u32>()))
    }
}

//! Sorts a tensor's strides and alignment into the few classes that change its code.

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use warpfold_ir::graph::{Condition, Dim, Graph, MAX_LENGTH, Round, Tensor, TensorId};
use warpfold_size::Size;

/// What is known of where a tensor's elements lie, in elements.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub strides: Vec<Size>,
    /// How far the first element lies past an aligned address.
    pub phase: Size,
}

impl Layout {
    pub fn dense(graph: &Graph, tensor: &Tensor) -> Layout {
        // Slots that data picks lie along no axis.
        let length =
            |dim: &Dim| if dim.axes.is_empty() { dim.length.clone() } else { graph.numel(dim.axes.clone()) };
        let after = |dim: usize| tensor.dims[dim + 1..].iter().map(length).product();
        Layout { strides: (0..tensor.dims.len()).map(after).collect(), phase: 0.into() }
    }

    /// Of each tensor that a collective sends or fills. They lie end to end, and then again for each further rank.
    pub(super) fn exchanged(graph: &Graph) -> Vec<(TensorId, Layout)> {
        let mut all = Vec::new();
        for Round { pieces, bytes } in graph.rounds() {
            for ([sent, received], offset) in pieces {
                let (width, own) = (
                    i64::from(graph.tensors[sent].dtype.bytes()),
                    Layout::dense(graph, &graph.tensors[sent]).strides,
                );
                let phase = offset.floor_div(width).modulo(elements_per_access(&graph.tensors[sent]));
                let strides = [bytes.floor_div(width)].into_iter().chain(own.clone()).collect();
                all.extend([
                    (sent, Layout { strides: own, phase: phase.clone() }),
                    (received, Layout { strides, phase }),
                ]);
            }
        }
        all
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Stride {
    /// The dim has one element, so its stride says nothing.
    Unused,
    Zero,
    One,
    /// It steps over exactly the whole of the dim before it in the class.
    Packed,
    /// Any multiple of the widest access.
    Aligned,
    Any,
}

/// The layout of a tensor that is not both row-major and aligned.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct LayoutClass {
    pub tensor: TensorId,
    /// `None` if it may be either.
    aligned: Option<bool>,
    /// The dims from the shortest stride up, with those that do not move last.
    dims: SmallVec<[(u8, Stride); 8]>,
}

fn elements_per_access(tensor: &Tensor) -> i64 {
    (Graph::PHASE_BYTES / tensor.dtype.bytes()).into()
}

impl LayoutClass {
    /// `own` is the tensor's phase and strides, out of the call's `values`. Dense and aligned is `None`.
    pub fn of(id: TensorId, tensor: &Tensor, own: &[i64], values: &[i64]) -> Option<LayoutClass> {
        let (aligned, strides) = (own[0] == 0, &own[1..]);
        let length = |dim: usize| tensor.dims[dim].length.evaluate(values).unwrap_or(MAX_LENGTH);
        let mut span = 1i64;
        let is_dense = (0..tensor.dims.len()).rev().all(|dim| {
            let (length, expected) = (length(dim), span);
            span = span.saturating_mul(length);
            length <= 1 || strides[dim] == expected
        });
        if (is_dense && aligned) || span == 0 {
            return None;
        }

        let mut dims: SmallVec<[(u8, Stride); 8]> =
            (0..tensor.dims.len() as u8).map(|dim| (dim, Stride::Any)).collect();
        dims.sort_unstable_by_key(|&(dim, _)| {
            let (stride, length) = (strides[dim as usize], length(dim as usize));
            (if stride == 0 || length == 1 { u64::MAX } else { stride.unsigned_abs() }, dim)
        });
        let mut packed = None;
        for (dim, class) in &mut dims {
            let (stride, length) = (strides[*dim as usize], length(*dim as usize));
            *class = match stride {
                _ if length == 1 => Stride::Unused,
                0 => Stride::Zero,
                1 => Stride::One,
                _ if Some(stride) == packed => Stride::Packed,
                _ if stride % elements_per_access(tensor) == 0 => Stride::Aligned,
                _ => Stride::Any,
            };
            packed = stride.checked_mul(length);
        }
        Some(LayoutClass { tensor: id, aligned: Some(aligned), dims })
    }

    /// The class that all others are in, which no call is sorted into.
    pub fn any(id: TensorId, tensor: &Tensor) -> LayoutClass {
        LayoutClass {
            tensor: id,
            aligned: None,
            dims: (0..tensor.dims.len() as u8).rev().map(|dim| (dim, Stride::Any)).collect(),
        }
    }

    /// More than that of any class that lies within it.
    pub fn looseness(&self) -> usize {
        let of_dims = self
            .dims
            .iter()
            .map(|it| usize::from(it.1 == Stride::Aligned) + 2 * usize::from(it.1 == Stride::Any));
        of_dims.sum::<usize>() + if self.aligned.is_none() { 2 } else { 1 }
    }

    /// Whether it is aligned, and its elements lie side by side in some order of its dims.
    pub fn is_dense(&self) -> bool {
        let mut classes = self.dims.iter().map(|&(_, class)| class).filter(|&class| class != Stride::Unused);
        self.aligned == Some(true)
            && classes.next().is_none_or(|class| class == Stride::One)
            && classes.all(|class| class == Stride::Packed)
    }

    /// Whether memory has some of its dims in another order than they were declared in.
    pub fn is_permuted(&self) -> bool {
        let moving = self.dims.iter().filter(|it| !matches!(it.1, Stride::Unused | Stride::Zero));
        !moving.rev().is_sorted_by_key(|it| it.0)
    }

    /// The dims from the shortest stride up.
    pub fn order(&self) -> impl Iterator<Item = usize> {
        self.dims.iter().map(|&(dim, _)| dim.into())
    }

    /// The layout, adding to `guards` what its free symbols must meet.
    pub fn layout(&self, graph: &Graph, guards: &mut Vec<Condition>) -> Layout {
        let tensor = &graph.tensors[self.tensor];
        let mut layout = Layout { strides: vec![0.into(); self.dims.len()], phase: 0.into() };
        if self.aligned != Some(true) {
            layout.phase = graph.phase_symbol(self.tensor).into();
            guards.push(Condition::AtLeast(layout.phase.clone(), self.aligned.is_some().into()));
            guards.push(Condition::AtMost(layout.phase.clone(), elements_per_access(tensor) - 1));
        }
        let mut packed = Size::from(1);
        for &(dim, class) in &self.dims {
            let dim = usize::from(dim);
            let symbol = Size::from(graph.stride_symbol(self.tensor, dim));
            match class {
                Stride::Unused => guards.push(Condition::Exactly(tensor.dims[dim].length.clone(), 1)),
                Stride::Aligned => {
                    guards.push(Condition::MultipleOf(symbol.clone(), elements_per_access(tensor)))
                }
                _ => {}
            }
            layout.strides[dim] = match class {
                Stride::Unused | Stride::Zero => 0.into(),
                Stride::One => 1.into(),
                Stride::Packed => packed,
                Stride::Aligned | Stride::Any => symbol,
            };
            packed = &layout.strides[dim] * graph.numel(tensor.dims[dim].axes.iter().copied());
        }
        layout
    }

    /// Fills in a phase and strides of this class, given the lengths in `values`.
    pub fn fill_typical(&self, graph: &Graph, values: &mut [i64]) {
        let tensor = &graph.tensors[self.tensor];
        let access = elements_per_access(tensor);
        values[graph.phase_symbol(self.tensor).0 as usize] = i64::from(self.aligned != Some(true));
        let mut span = 1i64;
        for &(dim, class) in &self.dims {
            let stride = match class {
                Stride::Unused | Stride::Zero => 0,
                Stride::One => 1,
                Stride::Packed => span,
                Stride::Aligned => (span / access + 1) * access,
                Stride::Any => span + 1 + i64::from((span + 1) % access == 0),
            };
            values[graph.stride_symbol(self.tensor, dim.into()).0 as usize] = stride;
            let length = tensor.dims[usize::from(dim)].length.evaluate(values).unwrap_or(1);
            span = stride.saturating_mul(length).min(MAX_LENGTH);
        }
    }
}

impl fmt::Display for LayoutClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.tensor,
            self.aligned.map_or("-anywhere", |aligned| if aligned { "" } else { "-misaligned" })
        )?;
        self.dims
            .iter()
            .try_for_each(|(dim, class)| write!(f, "-{dim}{}", format!("{class:?}").to_lowercase()))
    }
}

//! From the file's types to the runtime's.

use warpfold_ir::graph::{
    Axis, AxisId, Condition, Dim, Graph, Requirement, Role, ScalarArgument, ScalarId, Sharding, Share,
    Storage, Tensor, TensorId,
};
use warpfold_ir::plan::{Argument, Dispatch, Exchange};
use warpfold_ir::scalar::DType;
use warpfold_ir::target::Target;
use warpfold_size::{Atom, Size, Symbol, Term};

use super::format::{self, Factor, File, Sum, Test};
use crate::Signature;
use crate::backend::Entry;
use crate::executable::Binary;

impl Sum {
    pub fn size(&self) -> Size {
        let atom = |factor: &Factor| match factor {
            Factor::Symbol(symbol) => Atom::Symbol(Symbol(*symbol)),
            Factor::FloorDiv(a, b) => Atom::FloorDiv(a.size(), b.size()),
            Factor::Mod(a, b) => Atom::Mod(a.size(), b.size()),
            Factor::Min(a, b) => Atom::Min(a.size(), b.size()),
            Factor::Max(a, b) => Atom::Max(a.size(), b.size()),
        };
        let term = |(coefficient, factors): &(i128, Vec<Factor>)| {
            let number = Size::from(&Term { coefficient: *coefficient, factors: Default::default() });
            factors.iter().fold(number, |product, factor| product * Size::from(atom(factor)))
        };
        self.0.iter().map(term).sum()
    }
}

impl Test {
    pub fn condition(&self) -> Condition {
        match self {
            Test::AtLeast(sum, bound) => Condition::AtLeast(sum.size(), *bound),
            Test::AtMost(sum, bound) => Condition::AtMost(sum.size(), *bound),
            Test::Exactly(sum, value) => Condition::Exactly(sum.size(), *value),
            Test::MultipleOf(sum, factor) => Condition::MultipleOf(sum.size(), *factor),
        }
    }
}

impl File {
    /// `None` if it names a dtype that there is not.
    pub fn signature(&self) -> Option<Signature> {
        let mut graph = Graph::default();
        (graph.name, graph.lengths) = (self.name.clone(), self.lengths.clone());
        let requirement = |(test, reason): &(Test, String)| Requirement {
            condition: test.condition(),
            reason: reason.clone(),
        };
        graph.requirements = self.requirements.iter().map(requirement).collect();
        graph.axes = self
            .axes
            .iter()
            .map(|(name, length)| Axis { name: name.clone(), length: length.size() })
            .collect();
        graph.tensors = self.tensors.iter().map(format::Tensor::declared).collect::<Option<_>>()?;
        let scalar = |(name, dtype): &(String, String)| {
            Some(ScalarArgument { name: name.clone(), dtype: named(dtype)? })
        };
        graph.scalars = self.scalars.iter().map(scalar).collect::<Option<_>>()?;
        graph.sharding = self.sharding.map(|it| Sharding {
            axis: AxisId::from_u32(it.axis),
            ranks: Symbol(it.ranks),
            rank: Symbol(it.rank),
            part: it.part.map(|part| part.map(Symbol)).map(|[length, offset, whole]| Share {
                length,
                offset,
                whole,
            }),
        });
        let domains =
            self.domains.iter().map(|axes| axes.iter().copied().map(AxisId::from_u32).collect()).collect();
        Some(Signature::with_domains(graph.into(), domains))
    }

    /// `None` if an image does not inflate.
    pub fn binary(&self, variant: &format::Variant) -> Option<Binary> {
        let image = |launch: &format::Launch| {
            miniz_oxide::inflate::decompress_to_vec(self.images.get(launch.image as usize)?).ok()
        };
        let exchange = |it: &format::Exchange| Exchange {
            before: it.before as usize,
            sent: it.sent as usize,
            received: it.received as usize,
            bytes: it.bytes.size(),
        };
        Some(Binary {
            launches: variant.launches.iter().map(format::Launch::parts).collect(),
            scratch: variant.scratch.iter().map(Sum::size).collect(),
            exchanges: variant.exchanges.iter().map(exchange).collect(),
            images: variant.launches.iter().map(image).collect::<Option<_>>()?,
        })
    }
}

fn named(dtype: &str) -> Option<DType> {
    DType::ALL.into_iter().find(|it| it.to_string() == dtype)
}

impl format::Tensor {
    fn declared(&self) -> Option<Tensor> {
        let dim = |(name, length, axes): &(String, Sum, Vec<u32>)| Dim {
            name: name.clone(),
            length: length.size(),
            axes: axes.iter().copied().map(AxisId::from_u32).collect(),
        };
        let role = match self.role {
            format::Role::Input => Role::Input,
            format::Role::Output => Role::Output,
            format::Role::InOut => Role::InOut,
        };
        let storage = match self.storage {
            format::Storage::Strided => Storage::Strided,
            format::Storage::Paged { live, starts } => {
                Storage::Paged { live: TensorId::from_u32(live), starts: TensorId::from_u32(starts) }
            }
            format::Storage::OfList => Storage::OfList,
        };
        Some(Tensor {
            name: self.name.clone(),
            dtype: named(&self.dtype)?,
            dims: self.dims.iter().map(dim).collect(),
            role,
            storage,
        })
    }
}

impl format::Gpu {
    pub fn target(&self) -> Target {
        let format::Gpu { arch, sm_count, threads_per_sm, max_shared_bytes, max_cluster, has_fp8, .. } =
            *self;
        Target { arch, sm_count, threads_per_sm, max_shared_bytes, max_cluster, has_fp8 }
    }
}

impl format::Launch {
    fn parts(&self) -> (Entry, Dispatch) {
        let format::Launch { threads, cluster, max_shared_bytes, overlaps_previous, .. } = *self;
        let argument = |it: &format::Argument| match it {
            format::Argument::Tensor(tensor) => Argument::Tensor(TensorId::from_u32(*tensor)),
            format::Argument::Scratch(buffer, offset) => Argument::Within(*buffer as usize, offset.size()),
            format::Argument::Scalar(scalar) => Argument::Scalar(ScalarId::from_u32(*scalar)),
            format::Argument::Size(size) => Argument::Size(size.size()),
        };
        let (blocks, shared_bytes) = (self.blocks.size(), self.shared_bytes.size());
        (
            Entry { name: self.entry.clone(), threads, cluster, max_shared_bytes, overlaps_previous },
            Dispatch {
                blocks,
                shared_bytes,
                max_shared_bytes,
                arguments: self.arguments.iter().map(argument).collect(),
            },
        )
    }
}

//! Checks a call's arguments against a program, and sums them up as the values of its symbols.

mod names;
mod parts;

use std::sync::Arc;

use smallvec::SmallVec;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, AxisSet, Condition, Graph, MAX_LENGTH, Role, Storage, Tensor, TensorId};
use warpfold_size::{Size, Symbol};

use self::names::kind_of;
use crate::overlap::{overlap, overlaps_itself};
use crate::region::{Dims, Region};
use crate::{ArgumentError, Error};

/// No value of a program may have more elements than this.
const MAX_NUMEL: i64 = 1 << 62;

/// One value for each of a call's symbols.
pub type Values = SmallVec<[i64; 64]>;

/// A program's arguments. Each is known by its position among the graph's tensors, scalars or lengths.
#[derive(Debug)]
pub struct Signature {
    graph: Arc<Graph>,
    /// For each length, the tensors and dims that give it, outputs last.
    sources: Vec<Vec<(usize, usize)>>,
    /// For each length, the value that the program declares.
    declared: Vec<Option<i64>>,
    /// The sets of axes that values vary along.
    domains: Vec<AxisSet>,
}

impl Signature {
    /// The signature of a graph that has no scratch tensors.
    pub fn new(graph: Arc<Graph>) -> Signature {
        let of_nodes = graph.live_nodes().into_iter().map(|id| graph.domain_of(id));
        let mut domains: Vec<AxisSet> = of_nodes.chain(graph.tensors.values().map(Tensor::axes)).collect();
        domains.sort_by_key(|axes| Vec::from_iter(axes.iter()));
        domains.dedup();
        Signature::with_domains(graph, domains)
    }

    /// Likewise of one that has no nodes, given the sets of axes that its values vary along.
    pub(crate) fn with_domains(graph: Arc<Graph>, domains: Vec<AxisSet>) -> Signature {
        let mut sources = vec![Vec::new(); graph.lengths.len()];
        for (id, tensor) in &graph.tensors {
            for (position, dim) in tensor.dims.iter().enumerate() {
                if let Some(symbol) = dim.length.as_symbol() {
                    sources[symbol.0 as usize].push((id.index(), position));
                }
            }
        }
        for list in &mut sources {
            list.sort_by_key(|&(tensor, _)| graph.tensors[TensorId::new(tensor)].role == Role::Output);
        }
        let mut declared = vec![None; graph.lengths.len()];
        for requirement in &graph.requirements {
            if let Condition::Exactly(size, value) = &requirement.condition
                && let Some(symbol) = size.as_symbol()
            {
                declared[symbol.0 as usize] = Some(*value);
            }
        }
        Signature { graph, sources, declared, domains }
    }

    #[cfg(feature = "jit")]
    pub(crate) fn domains(&self) -> &[AxisSet] {
        &self.domains
    }

    /// The program.
    #[inline]
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// The tensor argument at a position.
    #[inline]
    pub fn tensor(&self, position: usize) -> &Tensor {
        &self.graph.tensors[TensorId::new(position)]
    }

    /// Checks tensors and lengths, each by position, and gives the call's symbols. An output that is left
    /// out is taken to be dense and aligned.
    pub fn bind(
        &self,
        tensors: &[Option<&Region>],
        lengths: &[(usize, i64)],
        values: &mut Values,
    ) -> Result<(), Error> {
        for (declared, given) in self.graph.tensors.values().zip(tensors) {
            check_kind(declared, *given)?;
        }
        self.bind_lengths(tensors, lengths, values)?;
        for (position, (declared, given)) in self.graph.tensors.values().zip(tensors).enumerate() {
            let Some(region) = given else {
                push_layout(values, &self.dense_region(position, values)?);
                continue;
            };
            for (number, (dim, &found)) in declared.dims.iter().zip(region.shape()).enumerate() {
                let expected = self.extent(declared, number, values)?;
                if expected != found {
                    let (name, axis) = (declared.name.clone(), dim.name.clone());
                    let origin = self.origin(&dim.length, tensors, lengths);
                    return Err(ArgumentError::Length { name, axis, expected, found, origin }.into());
                }
            }
            push_layout(values, region);
        }
        Ok(())
    }

    /// The first part of [`Self::bind`], which gives only the lengths.
    #[inline]
    pub fn bind_lengths(
        &self,
        tensors: &[Option<&Region>],
        lengths: &[(usize, i64)],
        values: &mut Values,
    ) -> Result<(), Error> {
        for symbol in 0..self.graph.lengths.len() {
            let given = lengths.iter().find(|&&(named, _)| named == symbol).map(|&(_, length)| length);
            let read = || self.source(symbol, tensors).map(|(_, length)| length as i64);
            let missing =
                || ArgumentError::Missing { kind: "length", name: self.graph.lengths[symbol].clone() };
            let default = || self.has_default(symbol).then_some(parts::UNSAID);
            values.push(given.or_else(read).or(self.declared[symbol]).or_else(default).ok_or_else(missing)?);
        }
        if let Some(sharding) = self.graph.sharding {
            self.bind_part(sharding, values)?;
        }
        self.check_lengths(values)
    }

    /// Refuses a written tensor that shares memory with itself or with any other. Lists are left out.
    pub fn check_overlap(&self, tensors: &[Option<&Region>]) -> Result<(), ArgumentError> {
        let strided =
            || tensors.iter().enumerate().filter(|&(position, _)| !self.tensor(position).is_paged());
        let given = || strided().filter_map(|(position, region)| Some((position, (*region)?)));
        let name = |position| self.tensor(position).name.clone();
        for (written, region) in given().filter(|&(position, _)| self.tensor(position).role != Role::Input) {
            if overlaps_itself(region) {
                let (shape, strides) = (region.shape().to_vec(), region.strides().to_vec());
                return Err(ArgumentError::SelfOverlap { name: name(written), shape, strides });
            }
            if let Some((other, _)) =
                given().find(|&(other, theirs)| other != written && overlap(region, theirs))
            {
                return Err(ArgumentError::Overlap { written: name(written), other: name(other) });
            }
        }
        Ok(())
    }

    /// Checks the lengths at the start of `values` against the program's requirements and our limits.
    pub fn check_lengths(&self, values: &[i64]) -> Result<(), Error> {
        let graph = &*self.graph;
        if let Some(symbol) = values[..graph.lengths.len()].iter().position(|&length| length > MAX_LENGTH) {
            return Err(Error::Limit(format!(
                "the length `{}` passes the limit of 2^48",
                graph.lengths[symbol]
            )));
        }
        if let Some(broken) =
            graph.requirements.iter().find(|requirement| !requirement.condition.holds(values))
        {
            let show =
                |symbol: Symbol| format!("`{}` is {}", graph.symbol_name(symbol), values[symbol.0 as usize]);
            let found: Vec<String> = broken.condition.size().symbols().into_iter().map(show).collect();
            return Err(ArgumentError::Requirement {
                reason: broken.reason.clone(),
                found: found.join(" and "),
            }
            .into());
        }
        if self.numel(graph.axes.keys(), values)? > MAX_NUMEL {
            for domain in &self.domains {
                if self.numel(domain.iter(), values)? > MAX_NUMEL {
                    let axes = graph.show_axes(domain.iter());
                    return Err(Error::Limit(format!(
                        "a value over {axes} passes the limit of 2^62 elements"
                    )));
                }
            }
        }
        Ok(())
    }

    /// The dense layout of a tensor argument at these lengths, at address zero.
    pub fn dense_region(&self, position: usize, values: &[i64]) -> Result<Region, Error> {
        let tensor = self.tensor(position);
        let lengths = (0..tensor.dims.len()).map(|dim| self.extent(tensor, dim, values));
        Region::dense(tensor.dtype, 0, &lengths.collect::<Result<Dims<usize>, Error>>()?)
    }

    /// The value that the program declares for a length.
    pub fn declared_length(&self, position: usize) -> Option<i64> {
        self.declared[position]
    }

    #[inline]
    fn extent(&self, tensor: &Tensor, dim: usize, values: &[i64]) -> Result<usize, Error> {
        Ok(self.evaluate(&tensor.dims[dim].length, values)? as usize >> tensor.elements_per_step(dim).ilog2())
    }

    #[inline]
    fn numel(&self, axes: impl Iterator<Item = AxisId>, values: &[i64]) -> Result<i64, Error> {
        let mut product = 1i64;
        for axis in axes {
            product = product.saturating_mul(self.evaluate(&self.graph.axes[axis].length, values)?.max(1));
        }
        Ok(product)
    }

    #[inline]
    fn evaluate(&self, size: &Size, values: &[i64]) -> Result<i64, Error> {
        size.evaluate(values).filter(|&value| value <= MAX_LENGTH).ok_or_else(|| self.too_long(size))
    }

    #[cold]
    fn too_long(&self, size: &Size) -> Error {
        Error::Limit(format!("the length {} passes the limit of 2^48", self.graph.show_size(size)))
    }

    /// The first tensor given that has a length, and that length.
    #[inline]
    fn source(&self, symbol: usize, tensors: &[Option<&Region>]) -> Option<(usize, usize)> {
        self.sources[symbol].iter().find_map(|&(tensor, dim)| {
            Some((
                tensor,
                tensors[tensor]?.shape()[dim] * self.tensor(tensor).elements_per_step(dim) as usize,
            ))
        })
    }

    #[cold]
    fn origin(&self, length: &Size, tensors: &[Option<&Region>], lengths: &[(usize, i64)]) -> String {
        match length.as_symbol().map(|symbol| symbol.0 as usize) {
            Some(symbol) if lengths.iter().any(|&(named, _)| named == symbol) => {
                "the length given by name".into()
            }
            Some(symbol) if let Some((tensor, _)) = self.source(symbol, tensors) => {
                format!("`{}`", self.tensor(tensor).name)
            }
            _ if length.as_constant().is_some() => "the program".into(),
            _ => format!("`{}`", self.graph.show_size(length)),
        }
    }
}

#[inline]
fn check_kind(declared: &Tensor, given: Option<&Region>) -> Result<(), ArgumentError> {
    let name = || declared.name.clone();
    match given {
        // The list that it comes with is missing too.
        None if declared.storage == Storage::OfList => Ok(()),
        None if declared.role != Role::Output || declared.is_paged() => {
            Err(ArgumentError::Missing { kind: kind_of(declared), name: name() })
        }
        Some(region) if region.dtype() != declared.dtype => {
            let (expected, found) = (declared.dtype.to_string(), region.dtype().to_string());
            Err(ArgumentError::DType { name: name(), expected, found })
        }
        Some(region) if region.shape().len() != declared.dims.len() => {
            let expected = declared.dims.iter().map(|dim| dim.name.clone()).collect();
            Err(ArgumentError::Rank { name: name(), expected, found: region.shape().to_vec() })
        }
        _ => Ok(()),
    }
}

#[inline]
fn push_layout(values: &mut Values, region: &Region) {
    let past_boundary = region.address() as u32 % Graph::PHASE_BYTES;
    values.push((past_boundary >> region.dtype().bytes().trailing_zeros()).into());
    region.strides().iter().for_each(|&stride| values.push(stride as i64));
}

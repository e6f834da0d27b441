//! Lists of tensors, which are checked once.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use warpfold_ir::graph::{PAGE, Page};
use warpfold_runtime::backend::StreamHandle;
use warpfold_runtime::{Region, refusal};
use xxhash_rust::xxh3::xxh3_128;

use super::{Tensor, View};
use crate::error::layout_error;
use crate::{DType, Device, Error};

/// Dense tensors of one dtype and any sizes, allocated apart, which a call takes as one argument along a listed axis.
///
/// It is checked as it is made, and keeps a table of its members on the device, so a call's cost on the host does not grow with
/// it. It is cheap to clone. Making one waits for that table, so make it once, and outside any capture.
#[derive(Clone)]
pub struct TensorList<'a>(Arc<Shared<'a>>);

struct Shared<'a> {
    /// The address of the table, with the shape that a program sees.
    paged: Tensor,
    /// The elements of each page, and the first page of each member.
    live: Tensor,
    starts: Tensor,
    members: Vec<View<'a>>,
    /// The members' memory, in order of its addresses.
    ranges: Vec<Range<u64>>,
    /// Equal for lists whose members have equal sizes.
    sizes: u128,
    overlaps_itself: bool,
    is_writable: bool,
    stream: Option<StreamHandle>,
    id: u64,
    /// The lists that are known to share no memory with it.
    apart: Mutex<BTreeSet<u64>>,
}

impl<'a> TensorList<'a> {
    /// There may be no members, and any may be empty.
    ///
    /// # Errors
    /// If a member is not dense, of `dtype` and on `device`, or if `dtype` is one of 4-bit pairs.
    pub fn new(
        device: &Device,
        dtype: DType,
        members: impl IntoIterator<Item = View<'a>>,
    ) -> Result<TensorList<'a>, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let members: Vec<View<'a>> = members.into_iter().collect();
        let stream = check_members(device, dtype, &members)?;
        let (mut pages, mut starts) = (Vec::new(), vec![0]);
        for member in &members {
            pages.extend(Page::all(member.address(), member.numel() as u64, dtype.bytes() as u32));
            starts.push(
                i32::try_from(pages.len())
                    .map_err(|_| Error::Limit("a list passes the limit of 2^42 elements".into()))?,
            );
        }
        let live: Vec<i32> = pages.iter().map(|page| page.live as i32).collect();
        let table: Vec<u8> = pages.iter().flat_map(|page| page.to_bytes()).collect();
        let table = Tensor::from_slice(device, &[table.len()], &table)?
            .keeping(members.iter().filter_map(View::owner).collect());
        let region = Region::dense(dtype.ir(), table.region.address(), &[pages.len() * PAGE as usize])?;
        let mut ranges: Vec<Range<u64>> =
            members.iter().map(|it| it.region.bytes()).filter(|it| !it.is_empty()).collect();
        ranges.sort_by_key(|range| range.start);
        Ok(TensorList(Arc::new(Shared {
            paged: View { region, ..table },
            live: Tensor::from_slice(device, &[live.len()], &live)?,
            starts: Tensor::from_slice(device, &[starts.len()], &starts)?,
            sizes: xxh3_128(bytemuck::cast_slice(&Vec::from_iter(members.iter().map(View::numel)))),
            overlaps_itself: ranges.windows(2).any(|pair| pair[1].start < pair[0].end),
            is_writable: members.iter().all(View::is_writable),
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            apart: Mutex::default(),
            members,
            ranges,
            stream,
        })))
    }

    /// Its tensors, in order.
    pub fn members(&self) -> &[View<'a>] {
        &self.0.members
    }

    /// What stands for it in a call, and the two tensors that come with it.
    pub(crate) fn arguments(&self) -> [&Tensor; 3] {
        [&self.0.paged, &self.0.live, &self.0.starts]
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.0.is_writable
    }

    pub(crate) fn stream(&self) -> Option<StreamHandle> {
        self.0.stream
    }

    pub(crate) fn has_sizes_of(&self, other: &TensorList<'_>) -> bool {
        self.0.sizes == other.0.sizes
    }

    pub(crate) fn overlaps_itself(&self) -> bool {
        self.0.overlaps_itself
    }

    /// Whether a member has some of these bytes. The answer is exact unless the list overlaps itself.
    pub(crate) fn overlaps(&self, bytes: &Range<u64>) -> bool {
        let before = &self.0.ranges[..self.0.ranges.partition_point(|range| range.start < bytes.end)];
        let nearest = if self.overlaps_itself() { before } else { &before[before.len().saturating_sub(1)..] };
        !bytes.is_empty() && nearest.iter().any(|range| range.end > bytes.start)
    }

    /// Only the first call with two lists compares their members.
    pub(crate) fn overlaps_list(&self, other: &TensorList<'_>) -> bool {
        /// Past this, the lists are likely to be gone.
        const MOST_KNOWN: usize = 64;
        let mut apart = self.0.apart.lock().unwrap_or_else(PoisonError::into_inner);
        if !apart.contains(&other.0.id) {
            if other.0.ranges.iter().any(|range| self.overlaps(range)) {
                return true;
            }
            if apart.len() == MOST_KNOWN {
                apart.pop_first();
            }
            apart.insert(other.0.id);
        }
        false
    }

    /// Each member, and the position of its first element as a program counts them.
    #[cfg(feature = "jit")]
    pub(crate) fn placed(&self) -> impl Iterator<Item = (usize, &View<'a>)> {
        self.members().iter().scan(0, |next, member| {
            Some((std::mem::replace(next, *next + member.numel().next_multiple_of(PAGE as usize)), member))
        })
    }
}

/// Gives the stream that they were borrowed for, if any was.
fn check_members(device: &Device, dtype: DType, members: &[View<'_>]) -> Result<Option<StreamHandle>, Error> {
    if dtype.ir().is_pair() {
        return Err(layout_error(format!("a list cannot hold the pairs of {dtype}")));
    }
    let mut stream = None;
    for (number, member) in members.iter().enumerate() {
        let name = || format!("member {number}");
        if member.dtype() != dtype {
            return Err(refusal::dtype(name(), dtype.to_string(), member.dtype().to_string()).into());
        } else if member.device() != device {
            return Err(refusal::other_device(name()).into());
        } else if !member.is_dense() {
            return Err(layout_error(format!(
                "{} of the list must be dense, but has strides {:?}",
                name(),
                member.strides()
            )));
        } else if member.stream().is_some_and(|own| *stream.get_or_insert(own) != own) {
            return Err(refusal::other_stream(name()).into());
        }
    }
    Ok(stream)
}

impl fmt::Debug for TensorList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tensors of {} on {}", self.members().len(), self.0.paged.dtype(), self.0.paged.device())
    }
}

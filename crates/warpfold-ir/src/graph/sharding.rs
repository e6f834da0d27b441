//! An axis of which each of several ranks holds a part.

use serde::Serialize;
use warpfold_size::{Size, Symbol};

use super::{Axis, AxisId, AxisSet, Graph, Storage, TensorId};

/// A program means what it would on one rank that held all of the axis. Only its tensors' dims have the length of a part.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sharding {
    /// The axis.
    pub axis: AxisId,
    /// How many ranks there are.
    pub ranks: Symbol,
    /// Which of them makes the call.
    pub rank: Symbol,
    /// `None` for the pages of a list, which each rank numbers for itself.
    pub part: Option<Share>,
}

/// A rank's part of an axis.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Share {
    /// Its length.
    pub length: Symbol,
    /// Where it starts.
    pub offset: Symbol,
    /// The length of all the parts together.
    pub whole: Symbol,
}

/// What each rank sends in one collective: some scratch tensors, end to end.
#[derive(Clone, Debug)]
pub struct Round {
    /// Each tensor that is sent and the one that gathers it from all ranks, with the byte that it starts at.
    pub pieces: Vec<([TensorId; 2], Size)>,
    /// A multiple of every piece's element size.
    pub bytes: Size,
}

impl Graph {
    /// The collectives, in order.
    pub fn rounds(&self) -> Vec<Round> {
        let of =
            |storage: Storage| self.tensors.keys().filter(move |&id| self.tensors[id].storage == storage);
        let round = |number: u32| {
            let mut pairs: Vec<[TensorId; 2]> =
                of(Storage::Sent(number)).zip(of(Storage::Received(number))).map(Into::into).collect();
            let width = |id: TensorId| i64::from(self.tensors[id].dtype.bytes());
            // With the widest first, none needs padding.
            pairs.sort_by_key(|pair| -width(pair[0]));
            let (widest, mut end) = (width(pairs.first()?[0]), Size::from(0));
            let mut place = |sent: TensorId| {
                let next = &end + self.tensors[sent].numel() * width(sent);
                std::mem::replace(&mut end, next)
            };
            let pieces = pairs.into_iter().map(|pair| (pair, place(pair[0]))).collect();
            Some(Round { pieces, bytes: end.ceil_div(widest) * widest })
        };
        (0..).map_while(round).collect()
    }
}

impl Graph {
    /// The axes along which gathered states lie. Each rank must fold those in the same order, whatever its own schedule.
    pub fn axes_of_ranks(&self) -> AxisSet {
        let ranks = self.sharding.map(|it| it.ranks);
        let is_of_ranks = |axis: &Axis| ranks.is_some() && axis.length.as_symbol() == ranks;
        self.axes.iter().filter(|(_, axis)| is_of_ranks(axis)).map(|(id, _)| id).collect()
    }
}

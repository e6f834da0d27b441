//! A call's place among several ranks.

use warpfold_ir::graph::Sharding;
use warpfold_runtime::{Turn, refusal};
use xxhash_rust::xxh3::xxh3_64;

use super::{Call, Checked};
use crate::{ArgumentError, Communicator, Error, Stream, Tensor, U64};

/// What a rank tells the others of its call: whether it can be made, its program, its other lengths, and its part's offset,
/// length and whole.
type Claim = [u64; 6];

/// # Several GPUs
impl<'a> Call<'a> {
    /// Makes this one rank's call of a program with a sharded axis. Without it, the call has all of the axis.
    pub fn communicator(mut self, communicator: &'a Communicator) -> Call<'a> {
        let place = |it: Sharding| [(it.ranks, communicator.ranks()), (it.rank, communicator.rank())];
        self.arguments.of_sharding(self.signature(), "communicator", |it| Some(place(it)));
        self.communicator = Some(communicator);
        self
    }

    /// Says where this rank's part of the sharded axis starts, and how long all the parts are together. Equal parts need neither.
    pub fn part(mut self, offset: usize, whole: usize) -> Call<'a> {
        self.arguments.of_sharding(self.signature(), "part", |it| {
            it.part.map(|part| [(part.offset, offset), (part.whole, whole)])
        });
        self
    }

    /// Checks that all ranks have the same program and options, and that this call's lengths agree among them, without running it.
    ///
    /// All ranks must ask together, and it waits for them. A rank whose own call is wrong still answers, so all get an error where
    /// running would hang.
    pub fn check_ranks(&self) -> Result<(), Error> {
        let mut checked = Checked::default();
        let own = self.check(&mut checked);
        let Some(communicator) = self.communicator else { return own.map(drop) };
        let (device, claim) =
            (communicator.device(), if own.is_ok() { self.claim(&checked.values) } else { Claim::default() });
        let (sent, all) = (
            Tensor::from_slice(device, &[claim.len()], &claim)?,
            Tensor::zeros(device, U64, &[communicator.ranks(), claim.len()])?,
        );
        let stream = communicator
            .stream
            .or(self.stream.map(Stream::handle))
            .unwrap_or_else(|| Stream::implied(device));
        let turn = Turn::take(&**device.backend(), stream);
        communicator.collective.all_gather(
            stream,
            sent.address(),
            all.address(),
            size_of::<Claim>() as u64,
        )?;
        drop(turn);
        device.backend().synchronize(Some(stream))?;
        own?;
        Ok(agree(all.to_vec::<u64>()?.as_chunks().0)?)
    }

    /// Refuses a call that is one of several and has nobody to tell.
    pub(crate) fn check_has_peers(&self, values: &[i64]) -> Result<(), ArgumentError> {
        match self.signature().graph().sharding {
            Some(it) if self.communicator.is_none() && values[it.ranks.0 as usize] > 1 => {
                Err(refusal::missing("communicator", "communicator"))
            }
            _ => Ok(()),
        }
    }

    fn claim(&self, values: &[i64]) -> Claim {
        let graph = self.signature().graph();
        let sharding = graph.sharding.expect("a communicator was accepted");
        let part = sharding.part.map(|it| [it.offset, it.length, it.whole]);
        // Each rank's lists have pages of their own.
        let own = part.map_or(graph.axes[sharding.axis].length.symbols(), Vec::from);
        let is_shared =
            |at: &usize| own.iter().chain([&sharding.rank]).all(|symbol| symbol.0 as usize != *at);
        let shared: Vec<i64> = (0..graph.lengths.len()).filter(is_shared).map(|at| values[at]).collect();
        let [offset, length, whole] =
            part.map_or([0; 3], |part| part.map(|symbol| values[symbol.0 as usize] as u64));
        [1, self.kernel.fingerprint(), xxh3_64(bytemuck::cast_slice(&shared)), offset, length, whole]
    }
}

fn agree(claims: &[Claim]) -> Result<(), ArgumentError> {
    if let Some(rank) = claims.iter().position(|claim| claim[0] == 0) {
        return Err(refusal::ranks(rank, "its own call is refused"));
    }
    let ([_, program, lengths, _, _, whole], mut end) = (claims[0], 0);
    for (rank, &[_, own_program, own_lengths, offset, length, own_whole]) in claims.iter().enumerate() {
        let reason = match () {
            _ if own_program != program => {
                "it has another program, other options or another release than rank 0".into()
            }
            _ if own_lengths != lengths => "the lengths of its other axes are not those of rank 0".into(),
            _ if own_whole != whole => {
                format!("its sharded axis has the length {own_whole}, and that of rank 0 has {whole}")
            }
            _ if offset != end => {
                format!("its part starts at {offset}, and the parts before it end at {end}")
            }
            _ => {
                end += length;
                continue;
            }
        };
        return Err(refusal::ranks(rank, reason));
    }
    Ok(())
}

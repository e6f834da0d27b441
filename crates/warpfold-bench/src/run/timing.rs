//! Times a kernel as `scripts/peers.py` times the peers: by replaying a graph of calls that rotate over sets.

use anyhow::Result;
use warpfold::{Error, Kernel, Stream, Tensor};

use super::answer::Answer;
use super::buffers::Buffers;
use super::median;

const CHECKED_OF_A_MEMBER: usize = 256;

/// How long to spend on a figure.
#[derive(Clone, Copy)]
pub struct Method {
    /// The graph has at least this many calls, and each set equally often.
    pub calls: usize,
    /// The figure is the median of this many replays, after one that is left out.
    pub replays: usize,
    /// Whether a call runs just before each replay. That hides the graph's own start, which would weigh on a few calls.
    pub is_primed: bool,
}

impl Method {
    /// The peers'.
    pub const STANDARD: Method = Method { calls: 16, replays: 11, is_primed: false };
}

/// All that calling a kernel takes.
pub struct Rig<'a> {
    pub kernel: &'a Kernel,
    pub buffers: &'a Buffers,
    pub scratch: &'a Tensor,
    pub stream: &'a Stream,
}

impl Rig<'_> {
    /// Makes one call, on the first set, and waits for it.
    pub fn run_once(&self) -> Result<()> {
        self.queue(0)?;
        Ok(self.stream.synchronize()?)
    }

    /// The microseconds of a call that gives the right answer, unless the device is a simulator.
    pub fn checked_time(&self, answer: &Answer, method: Method) -> Result<Option<f64>> {
        self.buffers.poison()?;
        if self.buffers.first_lists().is_empty() {
            self.run_once()?;
            answer.check(self.buffers.first_outputs())?;
        } else {
            self.check_lists()?;
        }
        (!self.stream.device().is_simulator()).then(|| self.time(method)).transpose()
    }

    /// The microseconds of one call, with the host's part in it.
    pub fn time_once(&self) -> Result<f64> {
        Ok(self.stream.time(|| self.queue(0))?.as_secs_f64() * 1e6)
    }

    /// The microseconds of a call.
    pub fn time(&self, method: Method) -> Result<f64> {
        let calls = method.calls.next_multiple_of(self.buffers.set_count());
        let graph = self.stream.capture(|| (0..calls).try_for_each(|turn| self.queue(turn)))?;
        let replay = |_| {
            if method.is_primed {
                self.queue(calls - 1)?;
            }
            Ok(self.stream.time(|| graph.replay(self.stream))?.as_secs_f64())
        };
        let mut seconds = (0..=method.replays).map(replay).collect::<Result<Vec<f64>>>()?;
        Ok(median(seconds.split_off(1)) * 1e6 / calls as f64)
    }

    /// Lists are updated in place, so their answer follows from what they hold now.
    fn check_lists(&self) -> Result<()> {
        let reference = self.buffers.call(self.kernel, 0).reference()?.sharp();
        self.run_once()?;
        self.buffers.first_outputs().iter().try_for_each(|(name, found)| reference.check(name, found))?;
        let mut written = self.buffers.first_lists().iter().filter(|list| list.2);
        Ok(written.try_for_each(|(name, list, _)| reference.check_list(name, list, CHECKED_OF_A_MEMBER))?)
    }

    fn queue(&self, turn: usize) -> Result<(), Error> {
        self.buffers.call(self.kernel, turn).scratch(self.scratch).stream(self.stream).run().map(drop)
    }
}

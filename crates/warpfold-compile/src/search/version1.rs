//! The schedules of version 1 tuning files, and the nearest of today's to each.
//!
//! Those had three dims: `r` for the reduced axes, or all those of a pointwise launch, `x` for the kept ones, and `y` for
//! a kept axis that some operand preferred. For example:
//!
//! ```text
//! staged cluster=4 peeled along=r x=1x1x1 r=256x8x2
//! ```

use std::fmt;
use std::rc::Rc;
use std::str::FromStr;

use super::{Junction, Search, Step};
use crate::space::{Cover, Dims, Mapping, ParseScheduleError, Prefetch, Problem, Schedule, Staging, Tile};

/// Lanes, vector and repeat.
type Numbers = [u32; 3];

/// A schedule as version 1 of the tuning file wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version1 {
    text: String,
    is_whole: bool,
    is_staged: bool,
    is_copied: bool,
    is_peeled: bool,
    is_along_x: bool,
    cluster: u32,
    split: Option<u32>,
    visits: Option<u32>,
    /// Of `y`, `x` and `r`.
    tiles: [Numbers; 3],
}

impl FromStr for Version1 {
    type Err = ParseScheduleError;

    fn from_str(text: &str) -> Result<Version1, ParseScheduleError> {
        let (is_whole, is_staged, is_copied, is_peeled, is_along_x, split, visits) = Default::default();
        let mut it = Version1 {
            text: text.to_lowercase(),
            is_whole,
            is_staged,
            is_copied,
            is_peeled,
            is_along_x,
            cluster: 1,
            split,
            visits,
            tiles: [[1; 3]; 3],
        };
        for word in text.split_whitespace() {
            it.set(&word.to_lowercase()).ok_or_else(|| ParseScheduleError(word.into()))?;
        }
        Ok(it)
    }
}

impl fmt::Display for Version1 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Version1 {
    fn set(&mut self, word: &str) -> Option<()> {
        match word.split_once('=').unwrap_or((word, "")) {
            (home @ ("persistent" | "held" | "staged" | "streamed"), "") => {
                (self.is_whole, self.is_staged) = (matches!(home, "persistent" | "held"), home == "staged")
            }
            ("block", "") => (self.cluster, self.split) = (1, None),
            ("cluster", blocks) => (self.cluster, self.split) = (blocks.parse().ok()?, None),
            ("split", blocks) => (self.cluster, self.split) = (1, Some(blocks.parse().ok()?)),
            (access @ ("aligned" | "peeled" | "flat" | "interleaved"), "") => {
                (self.is_peeled, self.is_copied) =
                    (access == "peeled", matches!(access, "flat" | "interleaved"))
            }
            ("along", dim @ ("x" | "r")) => self.is_along_x = dim == "x",
            ("visits", blocks) => self.visits = Some(blocks.parse().ok()?),
            (dim, tile) => {
                let numbers: Vec<u32> =
                    tile.split('x').map(|number| number.parse().ok()).collect::<Option<_>>()?;
                self.tiles[["y", "x", "r"].iter().position(|&known| known == dim)?] =
                    numbers.try_into().ok()?;
            }
        }
        Some(())
    }

    /// The same tiles and covers, where the problem's dims allow. `None` if no kernel could have had this schedule.
    /// A plan of several launches may have them in another order now, so there its lanes must suit the memory.
    pub(crate) fn nearest(
        &self,
        search: &Search,
        junction: &Rc<Junction>,
        is_alone: bool,
    ) -> Option<Schedule> {
        let threads = self.tiles.iter().try_fold(1u32, |all, tile| all.checked_mul(tile[0]))?;
        let is_sound = (32..=1024).contains(&threads)
            && self.tiles.iter().flatten().all(|number| (1..=1024).contains(number));
        is_sound.then_some(())?;
        let mut same = Vec::new();
        for cut in 0..junction.cuts.len() {
            for problem in junction.models(cut).iter().map(|model| &model.problem) {
                let mapping = self.translated(problem).and_then(|schedule| problem.map(&schedule).ok());
                let suits = |it: &Mapping| {
                    it.windows.is_empty() != (self.is_staged || self.is_copied)
                        && (is_alone || self.is_copied || it.schedule.lane_order().next() == Some(0))
                };
                same.extend(mapping.filter(suits).map(|it| {
                    (
                        (cut, problem.dims.len(), problem.in_steps != self.is_whole),
                        junction.name(cut, problem, &it),
                    )
                }));
            }
        }
        let nearest = || {
            junction
                .candidates(search)
                .into_iter()
                .filter_map(|it| Some((self.distance(&junction.follow(&it).ok()?, threads), it)))
                .min_by_key(|it| it.0)
        };
        same.into_iter().min_by_key(|it| it.0).map(|it| it.1).or_else(|| nearest().map(|it| it.1))
    }

    fn is_split(&self, problem: &Problem) -> bool {
        !problem.folds.is_empty()
            && (self.split.is_some() || (self.visits.is_some() && problem.analysis.region.split.is_some()))
    }

    fn translated(&self, problem: &Problem) -> Option<Schedule> {
        let (reduced, kept) = match problem.main_fold() {
            Some((_, fold)) => (fold.folded, fold.kept),
            None => (Dims::of(0), problem.all_dims() - Dims::of(0)),
        };
        (self.is_split(problem) == problem.analysis.region.split.is_some()).then_some(())?;
        let spare = || (problem.all_dims() - reduced).iter().find(|&dim| problem.dims[dim].axes.is_empty());
        let (r, x, y) = (reduced.iter().next(), kept.iter().next().or_else(spare), kept.iter().nth(1));
        let tile = |dim: usize| {
            let it = &problem.dims[dim];
            let [lanes, vector, repeat] =
                [y, x, r].iter().position(|&own| own == Some(dim)).map_or([1; 3], |which| self.tiles[which]);
            let cover = match (self.split, self.visits) {
                (Some(blocks), _) if Some(dim) == r && !self.is_whole => Cover::Resident(blocks),
                (_, Some(blocks)) if Some(dim) == x => Cover::Resident(blocks),
                _ if it.can_spread && (self.split.is_some() || !reduced.contains(dim)) => Cover::Grid,
                _ if (self.is_whole && reduced.contains(dim))
                    || (!reduced.contains(dim) && it.most <= 64) =>
                {
                    Cover::Whole
                }
                _ => Cover::Loop,
            };
            Tile {
                label: it.label,
                lanes,
                vector,
                repeat,
                cover,
                cluster: if Some(dim) == r { self.cluster } else { 1 },
                relay: 0,
                overlap: 0,
            }
        };
        let mut schedule = Schedule {
            is_peeled: self.is_peeled && problem.peel.is_some(),
            staging: Staging {
                partners: false,
                loads: self.is_staged || self.is_copied,
                stores: self.is_copied,
                buffers: u8::from(self.visits.is_some()),
            },
            prefetch: match () {
                _ if self.visits.is_some() => Prefetch::Ahead,
                _ if self.is_staged => Prefetch::Own,
                _ => Prefetch::None,
            },
            resident: self.visits.unwrap_or(0).try_into().ok()?,
            is_early: self.tiles[2][2] <= 3,
            ..problem.outline(&problem.all_dims().iter().map(tile).collect::<Vec<_>>())
        };
        let order = if self.is_along_x { [x, y, r] } else { [r, x, y] };
        schedule.order[..problem.dims.len()]
            .sort_by_key(|&dim| order.iter().position(|&own| own == Some(dim.into())).unwrap_or(order.len()));
        let settled = problem.settled(schedule);
        r.is_none_or(|dim| settled.tiles[dim].repeat <= schedule.tiles[dim].repeat).then_some(settled)
    }

    /// How many steps, each doubling a number or changing a kind, lie between it and a launch.
    fn distance(&self, step: &Step, threads: u32) -> u32 {
        let (problem, mapping) = (&step.model.problem, &step.mapping);
        let elements: u32 = self.tiles.iter().fold(1, |all: u32, tile| all.saturating_mul(tile[1] * tile[2]));
        let numbers = [
            (threads, mapping.threads),
            (elements, mapping.elements(problem.accesses[0].dims)),
            (self.cluster.max(1), mapping.cluster),
        ];
        let kinds = [
            self.is_split(problem) != problem.analysis.region.split.is_some(),
            (self.is_staged || self.is_copied) == mapping.windows.is_empty(),
            self.is_peeled != mapping.schedule.is_peeled,
        ];
        numbers
            .into_iter()
            .map(|(a, b)| a.ilog2().abs_diff(b.ilog2()))
            .chain(kinds.map(|differs| 2 * u32::from(differs)))
            .sum()
    }
}

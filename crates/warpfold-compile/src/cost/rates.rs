//! The constants that describe a GPU, and the table that holds them.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::LazyLock;

/// A row for each rate, and a column for each generation. An empty cell takes the last column's value.
const TABLE: &str = include_str!("rates.tsv");

macro_rules! rates {
    ($($(#[$doc:meta])* $name:ident $is_fitted:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Rate {
            $($(#[$doc])* $name,)*
        }

        impl Rate {
            pub const ALL: [Rate; [$($is_fitted),*].len()] = [$(Rate::$name),*];

            /// Whether measurements set it. The others are published.
            pub fn is_fitted(self) -> bool {
                [$($is_fitted),*][self as usize]
            }
        }
    };
}

rates! {
    /// Cycles a microsecond.
    Clock false,
    /// The bytes that may pass through L2 before half of what came earlier has left it.
    L2Size false,
    /// The cycles that a warp's instruction keeps the f64 pipe busy, that of special functions, and a tensor core.
    DoubleCycles false,
    SpecialCycles false,
    MatrixCycles false,
    /// Each SM's share of the bytes a microsecond that DRAM reads and writes, and that L2 serves.
    ReadSpeed true,
    WriteSpeed true,
    L2Speed true,
    /// What each contiguous run of a tile costs DRAM, as so many more bytes, and a stored one that starts inside a sector.
    ReadRunBytes true,
    WriteRunBytes true,
    RaggedRunBytes true,
    /// What DRAM loses as looping blocks drift apart, for each factor of e in their trips.
    DriftShare true,
    /// What it loses on the stores of resident blocks, which all turn from reading to writing together.
    TurnShare true,
    /// The lines that an SM can be waiting for, and how many times longer they take once shared memory has all of L1.
    LinesInFlight true,
    CrowdedL1 true,
    /// The cycles that an SM takes to send a line.
    StoreCycles true,
    /// The cycles of an issue slot that an instruction takes, and of the integer pipe, with what the count leaves out.
    IssueCycles true,
    LogicCycles true,
    /// The cycles between the instructions of a warp that is alone, and those of fetching one for the first time.
    DependentCycles true,
    FetchCycles true,
    /// How much of the time a scheduler with one warp finds none ready, and how much it counts that some have fewer than others.
    IdleShare true,
    UnevenShare true,
    /// The latencies of DRAM, L2, a barrier and a shuffle, and of an exchange for each doubling of a cluster.
    DramCycles true,
    L2Cycles true,
    BarrierCycles true,
    ShuffleCycles true,
    ClusterCycles true,
    /// The least that a loop's trip waits, for its branch and for shared memory.
    TripCycles true,
    /// How long memory idles while a wave waits at a level of a chain, without prefetches to fill that and with them.
    StallCycles true,
    PrefetchedStallCycles true,
    /// What a block loses by waiting for the slowest of its cluster, for each doubling of that.
    ClusterSkew true,
    /// The cycles between the starts of an SM's blocks.
    StartCycles true,
    /// How much of the time that a block's bytes take to move it cannot work in, and how much more if they come from DRAM.
    TransferShare true,
    ColdShare true,
    /// How far a scheduler's warps fall out of step in a loop with no barrier, so that one works while another waits.
    LooseShare true,
    /// How much of its neighbours' work a block waits behind, and how much of their transfers.
    WorkQueue true,
    TransferQueue true,
    /// The power of the soft maximum of memory's time and a block's own.
    Sharpness true,
    /// Likewise of that and the time of the busiest pipe.
    PipeSharpness true,
    /// How much of a wave the GPU spends filling and draining.
    TailShare true,
    /// The power of a block's trips by which that falls, since looping blocks that start together end together.
    TailFading true,
    /// Four of those for a sum over pairs whose copies run ahead of its work, and the share of their start and end that nothing hides.
    TiledIdleShare true,
    TiledBarrierCycles true,
    TiledSharpness true,
    TiledTailShare true,
    FillingShare true,
    /// What a launch takes, and what a prefetch hides of it behind the launch before.
    LaunchMicroseconds true,
    OverlapMicroseconds true,
}

/// The constants of one GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates([f64; Rate::ALL.len()]);

/// A table of rates is malformed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the table of rates needs a line with {0}, a tab and a positive number, and no quotes")]
pub struct ParseRatesError(String);

impl Rates {
    /// Those of the newest generation in the table that is no newer than this `sm_` number.
    pub fn of(arch: u32) -> Rates {
        static ALL: LazyLock<Vec<(u32, Rates)>> = LazyLock::new(|| {
            let header = TABLE.lines().next().unwrap_or_default().split('\t').skip(1);
            let archs =
                header.map(|name| name.trim_start_matches("sm_").parse().expect("a generation's name"));
            archs
                .zip(1..)
                .map(|(arch, column)| (arch, Rates::column(TABLE, column).expect("the table is checked in")))
                .collect()
        });
        ALL.iter().filter(|it| it.0 <= arch).max_by_key(|it| it.0).unwrap_or(&ALL[0]).1
    }

    fn column(table: &str, column: usize) -> Result<Rates, ParseRatesError> {
        let mut rates = Rates([0.0; Rate::ALL.len()]);
        for rate in Rate::ALL {
            let name = format!("{rate:?}");
            let mut rows = table.lines().map(|line| line.split('\t').map(str::trim).collect::<Vec<_>>());
            let row = rows.find(|row| row[0].eq_ignore_ascii_case(&name)).unwrap_or_default();
            let cell = row.get(column).filter(|cell| !cell.is_empty()).or(row.last());
            rates[rate] = cell
                .and_then(|cell| cell.parse().ok())
                .filter(|it: &f64| it.is_normal() && *it > 0.0)
                .ok_or(ParseRatesError(name))?;
        }
        Ok(rates)
    }

    /// The share of some bytes that have left L2 once this many others have passed through.
    pub(crate) fn missed(&self, distance: f64) -> f64 {
        1.0 - 1.0 / (1.0 + (distance / self[Rate::L2Size]).powi(3))
    }

    /// With each fitted rate at its nearest power of two, which forgets most of what a fit has learnt.
    pub fn coarse(mut self) -> Rates {
        Rate::ALL
            .into_iter()
            .filter(|rate| rate.is_fitted())
            .for_each(|rate| self[rate] = self[rate].log2().round().exp2());
        self
    }

    pub(crate) fn dram_microseconds(&self, read: f64, written: f64, sms: u32) -> f64 {
        (read / self[Rate::ReadSpeed] + written / self[Rate::WriteSpeed]) / f64::from(sms)
    }

    /// What no launch can beat that moves these bytes. L2 may have some of those that are `warm`.
    pub(crate) fn least_microseconds(&self, cold: f64, warm: f64, written: f64, sms: u32) -> f64 {
        self.dram_microseconds(cold + (warm - self[Rate::L2Size]).max(0.0), written, sms)
            + self[Rate::LaunchMicroseconds]
    }
}

impl std::str::FromStr for Rates {
    type Err = ParseRatesError;

    fn from_str(text: &str) -> Result<Rates, ParseRatesError> {
        Rates::column(&text.trim_start_matches('\u{feff}').replace('\r', "\n"), 1)
    }
}

impl fmt::Display for Rates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Rate::ALL.into_iter().try_for_each(|rate| {
            writeln!(f, "{rate:?}\t{:.*}", (3.0 - self[rate].log10()).ceil().max(0.0) as usize, self[rate])
        })
    }
}

impl Index<Rate> for Rates {
    type Output = f64;

    fn index(&self, rate: Rate) -> &f64 {
        &self.0[rate as usize]
    }
}

impl IndexMut<Rate> for Rates {
    fn index_mut(&mut self, rate: Rate) -> &mut f64 {
        &mut self.0[rate as usize]
    }
}

//! A schedule as one line of text, which tuning files store:
//!
//! ```text
//! a1=256x8x2:loop/4 a0=1x1x1:grid peeled stage=loads
//! ```
//!
//! Each dim is named by its axes, and has its lanes, vector and repeat, and then its cover. The dims are in the order
//! of their lanes. A choice that is left out keeps its plainest value.

use std::fmt;
use std::str::FromStr;

use super::schedule::Label;
use super::{Cover, Exchange, MAX_DIMS, Prefetch, Schedule, Tile};

/// A word of a schedule's text that means nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{0}` is not part of a schedule")]
pub struct ParseScheduleError(pub(crate) String);

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = (0..u128::BITS).filter(|axis| self.axes >> axis & 1 == 1).map(|axis| format!("a{axis}"));
        let names: Vec<String> = axes.chain(self.has_parts.then(|| "parts".into())).collect();
        f.write_str(&if names.is_empty() { "spare".into() } else { names.join("+") })
    }
}

impl Label {
    fn parse(text: &str) -> Option<Label> {
        text.split('+').try_fold(Label::default(), |label, name| match name {
            "spare" => Some(label),
            "parts" => Some(Label { has_parts: true, ..label }),
            _ => Some(Label {
                axes: label.axes | 1u128.checked_shl(name.strip_prefix('a')?.parse().ok()?)?,
                ..label
            }),
        })
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tile { label, lanes, vector, repeat, cover, cluster, relay, overlap } = self;
        write!(f, "{label}={lanes}x{vector}x{repeat}:")?;
        match cover {
            Cover::Resident(blocks) => write!(f, "resident/{blocks}"),
            _ if *overlap > 0 => write!(f, "overlap/{overlap}"),
            _ if *relay > 0 => write!(f, "relay/{relay}"),
            _ if *cluster > 1 => write!(f, "{}/{cluster}", name(cover)),
            _ => f.write_str(&name(cover)),
        }
    }
}

impl Tile {
    fn parse(label: &str, text: &str) -> Option<Tile> {
        let (numbers, cover) = text.split_once(':')?;
        let numbers: Vec<u32> =
            numbers.split('x').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let [lanes, vector, repeat] = numbers.try_into().ok()?;
        let (cover, number) = cover.split_once('/').unwrap_or((cover, "1"));
        let number = number.parse().ok()?;
        let tile = Tile { label: Label::parse(label)?, lanes, vector, repeat, ..Tile::UNIT };
        Some(match cover {
            "resident" => Tile { cover: Cover::Resident(number), ..tile },
            "relay" => Tile { cover: Cover::Loop, relay: number, ..tile },
            "overlap" => Tile { overlap: number, ..tile },
            _ => Tile {
                cover: named([Cover::Whole, Cover::Loop, Cover::Grid], cover)?,
                cluster: number,
                ..tile
            },
        })
    }
}

fn name(choice: impl fmt::Debug) -> String {
    format!("{choice:?}").to_lowercase()
}

fn named<T: fmt::Debug>(choices: impl IntoIterator<Item = T>, text: &str) -> Option<T> {
    choices.into_iter().find(|choice| name(choice) == text)
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let staged = ["", "loads", "stores", "both"]
            [usize::from(self.staging.loads) + 2 * usize::from(self.staging.stores)];
        let flag = |is_set: bool, word: &str| is_set.then(|| word.to_string());
        let number = |word: &str, number: u8| (number > 0).then(|| format!("{word}={number}"));
        let choices = [
            flag(self.is_split, "split"),
            flag(self.in_steps, "steps"),
            flag(self.is_peeled, "peeled"),
            (!staged.is_empty()).then(|| format!("stage={staged}")),
            flag(self.staging.partners, "partners"),
            number("buffers", self.staging.buffers),
            (self.exchange != Exchange::Direct).then(|| format!("exchange={}", name(self.exchange))),
            (self.prefetch != Prefetch::None).then(|| format!("prefetch={}", name(self.prefetch))),
            flag(self.is_early, "early"),
            flag(self.has_tail, "tail"),
            flag(self.is_blocked, "blocked"),
            flag(self.has_mma, "mma"),
            number("copies", self.copies).filter(|_| self.copies != 1),
            number("blocks", self.resident),
            self.first.map(|dim| format!("first={}", self.tiles[usize::from(dim)].label)),
            flag(self.is_backwards, "backwards"),
            number("way", self.way),
        ];
        let tiles = self.lane_order().map(|dim| self.tiles[dim].to_string());
        f.write_str(&tiles.chain(choices.into_iter().flatten()).collect::<Vec<_>>().join(" "))
    }
}

impl FromStr for Schedule {
    type Err = ParseScheduleError;

    fn from_str(text: &str) -> Result<Schedule, ParseScheduleError> {
        let mut schedule = Schedule::of(&[]);
        for word in text.split_whitespace() {
            schedule.set(&word.to_lowercase()).ok_or_else(|| ParseScheduleError(word.into()))?;
        }
        Ok(schedule)
    }
}

impl Schedule {
    fn set(&mut self, word: &str) -> Option<()> {
        let position = |label: Label| self.tiles().iter().position(|tile| tile.label == label);
        match word.split_once('=').unwrap_or((word, "")) {
            ("split", "") => self.is_split = true,
            ("steps", "") => self.in_steps = true,
            ("peeled", "") => self.is_peeled = true,
            ("stage", what @ ("loads" | "stores" | "both")) => {
                (self.staging.loads, self.staging.stores) = (what != "stores", what != "loads")
            }
            ("partners", "") => self.staging.partners = true,
            ("buffers", count) => self.staging.buffers = count.parse().ok()?,
            ("exchange", form) => {
                self.exchange = named([Exchange::Direct, Exchange::ByBlock, Exchange::Dealt], form)?
            }
            ("prefetch", what) => {
                self.prefetch = named([Prefetch::None, Prefetch::Own, Prefetch::Ahead], what)?
            }
            ("early", "") => self.is_early = true,
            ("tail", "") => self.has_tail = true,
            ("blocked", "") => self.is_blocked = true,
            ("mma", "") => self.has_mma = true,
            ("copies", count) => self.copies = count.parse().ok()?,
            ("blocks", count) => self.resident = count.parse().ok()?,
            ("first", label) => self.first = Some(position(Label::parse(label)?)? as u8),
            ("backwards", "") => self.is_backwards = true,
            ("way", number) => self.way = number.parse().ok()?,
            (label, tile) => {
                let tile = Tile::parse(label, tile)
                    .filter(|tile| position(tile.label).is_none() && usize::from(self.count) < MAX_DIMS)?;
                self.tiles[usize::from(self.count)] = tile;
                self.count += 1;
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips() {
        for text in [
            "a1=256x8x2:loop/4 a0=1x1x1:grid peeled stage=loads",
            "a1=256x8x4:relay/2 a0=32x1x1:overlap/8",
            "a0+a2=16x4x1:resident/3 parts=2x1x1:whole spare=2x1x1:grid split steps stage=both partners buffers=2 exchange=byblock \
             prefetch=ahead early tail mma blocks=6 first=a0+a2 backwards way=1",
        ] {
            assert_eq!(text.to_uppercase().parse::<Schedule>().unwrap().to_string(), text);
        }
        assert_eq!(
            "a0=1x2:grid".parse::<Schedule>().unwrap_err().to_string(),
            "`a0=1x2:grid` is not part of a schedule"
        );
    }
}

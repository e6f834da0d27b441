//! Draws legal schedules of every kind from the compiler's own space, with tiles so small that small inputs reach every
//! loop and mask.

use std::collections::BTreeSet;

use rand::Rng;
use rand::rngs::SmallRng;
use warpfold_compile::{Compiler, Schedule, VariantKey, Ways};

use super::trial::guarded;

/// The schedule of each launch. One that is missing is the search's.
pub type Choices = Vec<Option<Schedule>>;

/// The elements that a thread unrolls, unless its row needs more. Compile time grows with them.
const UNROLLED: u32 = 32;
/// The draws that look for kinds of every sort, and for one that a case names.
const DRAWS: usize = 40;
const DRAWS_FOR_KIND: usize = 20_000;

/// The words of a schedule's text without its numbers, and two more: `cluster`, and `across` where neighbouring lanes do
/// not step along the last axis.
pub fn words_of(schedule: &Schedule) -> BTreeSet<String> {
    let (text, mut words) = (schedule.to_string(), BTreeSet::new());
    let (tiles, choices): (Vec<&str>, Vec<&str>) = text.split(' ').partition(|word| word.contains(':'));
    for tile in &tiles {
        let cover = tile.split(':').next_back().unwrap();
        words.extend(cover.split('/').next().map(String::from));
        words.extend(
            (cover.contains('/') && ["whole", "loop"].iter().any(|it| cover.starts_with(it)))
                .then(|| "cluster".into()),
        );
    }
    let last_axis = |tile: &&str| {
        tile.split(['=', '+']).filter_map(|name| name.strip_prefix('a')?.parse::<u32>().ok()).max()
    };
    words.extend(
        (last_axis(&tiles[0]) < tiles.iter().map(last_axis).max().flatten()).then(|| "across".into()),
    );
    for choice in choices {
        match choice.split_once('=') {
            Some(("stage", "both")) => words.extend(["loads".into(), "stores".into()]),
            Some(("stage" | "exchange" | "prefetch", value)) => _ = words.insert(value.into()),
            Some((name, _)) => _ = words.insert(name.into()),
            None => _ = words.insert(choice.into()),
        }
    }
    words
}

/// The words that change what a kernel is made of.
pub fn kind_of(schedule: &Schedule) -> Vec<String> {
    let is_detail = |word: &String| {
        ["grid", "early", "blocks", "first", "backwards", "way", "own"].contains(&word.as_str())
    };
    words_of(schedule).into_iter().filter(|word| !is_detail(word)).collect()
}

/// Whether a schedule has all these words, and none that has a `!` before it.
pub fn is(schedule: &Schedule, words: &str) -> bool {
    let own = words_of(schedule);
    words.split(' ').all(|word| own.contains(word.trim_start_matches('!')) != word.starts_with('!'))
}

/// A legal schedule of the first launch with these words.
pub fn find(
    compiler: &Compiler,
    key: &VariantKey,
    words: &str,
    rng: &mut SmallRng,
) -> Result<Schedule, String> {
    let found = ask(compiler, key, &[], 0, |ways| {
        (0..DRAWS_FOR_KIND).filter_map(|_| draw(ways, rng)).find(|it| is(it, words))
    })?;
    found.flatten().ok_or(format!("no `{words}` schedule is legal"))
}

/// For each launch of the search's plan, plans with schedules there that between them have many pairs of words.
pub fn every_kind(compiler: &Compiler, key: &VariantKey, rng: &mut SmallRng) -> Result<Vec<Choices>, String> {
    let (mut plans, mut before) = (Vec::new(), Vec::new());
    for decision in guarded(|| compiler.decisions(key, &[]).map_err(|error| error.to_string()))? {
        let drawn = ask(compiler, key, &before, before.len(), |ways| {
            (0..DRAWS).filter_map(|_| draw(ways, rng)).collect::<Vec<_>>()
        })?;
        let mut pairs = BTreeSet::new();
        for schedule in drawn.into_iter().flatten() {
            let (kind, known) = (kind_of(&schedule), pairs.len());
            pairs.extend(kind.iter().flat_map(|a| kind.iter().map(move |b| (a.clone(), b.clone()))));
            if pairs.len() > known {
                let mut choices = [&before[..], &[Some(schedule)]].concat();
                // What a split leaves is finished by a launch that the search's plan may not have.
                if is(&schedule, "split") && rng.random() {
                    choices.extend(any(compiler, key, &choices, rng)?.map(Some));
                }
                plans.push(choices);
            }
        }
        before.push(Some(decision.schedule));
    }
    Ok(plans)
}

/// A legal schedule of any kind for the launch after `choices`, if there is such a launch.
pub fn any(
    compiler: &Compiler,
    key: &VariantKey,
    choices: &[Option<Schedule>],
    rng: &mut SmallRng,
) -> Result<Option<Schedule>, String> {
    Ok(ask(compiler, key, choices, choices.len(), |ways| draw(ways, rng))?.flatten())
}

/// Every launch's schedule, with the search's marked.
pub fn show(compiler: &Compiler, key: &VariantKey, choices: &[Option<Schedule>]) -> String {
    let Ok(decisions) = guarded(|| compiler.decisions(key, choices).map_err(|error| error.to_string()))
    else {
        return format!("{:?}", choices.iter().map(|it| it.map(|it| it.to_string())).collect::<Vec<_>>());
    };
    let launches = decisions.iter().enumerate().map(|(launch, decision)| {
        let is_forced = choices.get(launch).is_some_and(Option::is_some);
        format!("[{}{}]", if is_forced { "" } else { "by default: " }, decision.schedule)
    });
    launches.collect::<Vec<_>>().join(" ")
}

fn draw(ways: &Ways, rng: &mut SmallRng) -> Option<Schedule> {
    ways.draw(UNROLLED, &mut |count| rng.random_range(0..count))
}

fn ask<T>(
    compiler: &Compiler,
    key: &VariantKey,
    choices: &[Option<Schedule>],
    launch: usize,
    question: impl FnOnce(&Ways) -> T,
) -> Result<Option<T>, String> {
    guarded(|| {
        Ok(compiler.launch(key, choices, launch).map_err(|error| error.to_string())?.as_ref().map(question))
    })
}

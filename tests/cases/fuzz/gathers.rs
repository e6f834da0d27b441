//! The reference evaluates a gathered value at other coordinates. Here that is held to plain indexing of the value
//! itself.

use std::collections::BTreeMap;

use rayon::prelude::*;
use warpfold::{F64, I64, Program};
use warpfold_reference::Expected;

use super::arguments::Axes;
use super::program::Generator;
use super::source::Source;
use crate::harness::Trial;

const SEEDS: u64 = 1500;
const FILL: f64 = -77.0;

/// A position along each of some axes.
type Point = BTreeMap<usize, usize>;

fn members(set: Axes, lengths: &[usize]) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    lengths.iter().copied().enumerate().filter(move |(axis, _)| set >> axis & 1 == 1)
}

/// How many elements were compared.
fn compare(seed: u64) -> Option<usize> {
    let mut drawn = None;
    let program = Program::build("gather", |k| {
        let source = &mut Source::random(seed);
        let mut generator = Generator::new(super::arguments::Scope::new(k, source));
        let value = generator.operand();
        let index = if generator.below(2) == 0 { generator.operand() } else { generator.index_maths(2) };
        let (scope, choice) = (&mut generator.scope, seed as usize);
        let Some(&axis) = scope.members(value.axes).iter().cycle().nth(choice % 6) else { return };
        let (x, at) = (value.val.cast(F64), index.val.cast(I64));
        let sets = [value.axes, index.axes, value.axes & !(1 << axis) | index.axes];
        let vals = [("value", x), ("index", at), ("gathered", x.gather(scope.axes[axis].0, at, FILL))];
        for ((name, val), set) in vals.into_iter().zip(sets) {
            k.output(
                name,
                val.dtype(),
                scope.members(set).iter().map(|&it| scope.axes[it].0).collect::<Vec<_>>(),
                val,
            );
        }
        let lengths: Vec<usize> = scope.axes.iter().map(|&(_, length)| length).collect();
        drawn = Some((axis, sets, lengths, generator.finish()));
    });
    let (axis, [value_axes, index_axes, all_axes], lengths, arguments) = drawn?;
    let case = arguments.case(program.ok()?)?;
    let trial = Trial::new(&case).unwrap();
    let element = |name: &str, set: Axes, point: &Point| -> Expected {
        trial.expected_of(name)
            [members(set, &lengths).fold(0, |outer, (axis, length)| outer * length + point[&axis])]
    };

    let mut compared = 0;
    for (mut position, gathered) in trial.expected_of("gathered").iter().enumerate() {
        let mut point = Point::new();
        for (axis, length) in members(all_axes, &lengths).rev() {
            point.insert(axis, position % length);
            position /= length;
        }
        let index = element("index", index_axes, &point);
        if index.bound() == 0.0 {
            let plain = match usize::try_from(index.value().as_int()).ok().filter(|&at| at < lengths[axis]) {
                Some(at) => element("value", value_axes, &point.into_iter().chain([(axis, at)]).collect())
                    .value()
                    .as_float(),
                None => FILL,
            };
            let found = gathered.value().as_float();
            assert!(
                *gathered == plain || found.to_bits() == plain.to_bits(),
                "seed {seed}: {gathered} is not {plain}\n{:?}",
                case.program
            );
            compared += 1;
        }
    }
    Some(compared)
}

#[test]
fn agree_with_plain_indexing() {
    let programs = (0..SEEDS).into_par_iter().filter_map(compare).filter(|&compared| compared > 0).count();
    assert!(programs as u64 > SEEDS / 2, "only {programs} programs were compared");
}

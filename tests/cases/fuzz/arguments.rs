//! Random axes and tensors, with their lengths, layouts and data.

use std::collections::BTreeMap;

use warpfold::{Axis, BF16, Builder, DType, F16, F32, I32, InOut, Program, Val, internals};

use super::source::Source;
use crate::harness::{Case, Data, Layout};

/// The most points of all the axes together. Few programs get many, since time grows with them.
const NUMELS: [usize; 8] = [300, 300, 300, 1100, 1100, 1100, 2500, 6500];
#[rustfmt::skip]
const LENGTHS: [usize; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 40, 48, 64, 65, 96, 127, 128, 129, 200, 256, 257,
    520, 1024, 1031, 2400,
];

/// The most elements that a program's reductions and outputs may have in all.
const MAX_WORK: i64 = 30_000;

/// A set of the axes, by position.
pub type Axes = u32;

/// What a call of the program needs.
#[derive(Default)]
pub struct Arguments {
    pub lengths: Vec<(String, usize)>,
    pub layouts: BTreeMap<String, Layout>,
    pub data: BTreeMap<String, Data>,
    pub scalars: BTreeMap<String, f64>,
}

impl Arguments {
    /// `None` if they break the program's requirements, or are too much work for it.
    pub fn case(self, program: Program) -> Option<Case> {
        let Arguments { lengths, layouts, data, scalars } = self;
        let case = Case { lengths, layouts, data, scalars, ..Case::of(program, &[]) };
        (work(&case)? <= MAX_WORK).then_some(case)
    }
}

pub struct Scope<'a> {
    pub k: &'a Builder,
    pub source: &'a mut Source,
    /// Each with its length in the call.
    pub axes: Vec<(Axis, usize)>,
    pub arguments: Arguments,
    /// Whether there are three axes, the middle one kept as a rule. Chance alone seldom lets a block copy such rows.
    pub is_interleaved: bool,
    /// A dtype that most tensors share.
    usual: DType,
    names: usize,
}

impl<'a> Scope<'a> {
    pub fn new(k: &'a Builder, source: &'a mut Source) -> Scope<'a> {
        let usual = source.pick(&[F32, BF16, F32, F16, I32]);
        let is_interleaved = source.one_in(12);
        let mut scope = Scope {
            k,
            source,
            is_interleaved,
            axes: Vec::new(),
            arguments: Arguments::default(),
            usual,
            names: 0,
        };
        let (mut room, mut lengths) = (scope.source.pick(&NUMELS), Vec::new());
        for _ in 0..scope.source.pick(&[1, 2, 2, 2, 3, 3, 4]) {
            let fitting = LENGTHS.partition_point(|&length| length <= room);
            let length = scope.source.pick(&LENGTHS[..fitting]);
            room /= length;
            lengths.push(if scope.source.one_in(60) { 0 } else { length });
        }
        let all_exact = scope.source.one_in(3) || scope.is_interleaved;
        let lengths = match scope.is_interleaved {
            true => {
                [&[5, 16, 33][..], &[8, 16], &[2, 3, 6, 10]].map(|options| scope.source.pick(options)).into()
            }
            false => scope.source.shuffled(lengths),
        };
        for length in lengths {
            let name = scope.name("a");
            let axis = match scope.source.below(5) {
                _ if all_exact => k.axis(&name).exactly(length),
                0 => k.axis(&name).exactly(length),
                1 => k.axis(&name).at_most(length + scope.source.pick(&[0, 1, 100])),
                2 => k.axis(&name).multiple_of(1 << length.trailing_zeros().min(4)),
                _ => k.axis(&name),
            };
            scope.arguments.lengths.push((name, length));
            scope.axes.push((axis, length));
        }
        scope
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn members(&self, set: Axes) -> Vec<usize> {
        (0..self.axes.len()).filter(|at| set >> at & 1 == 1).collect()
    }

    pub fn numel(&self, set: Axes) -> usize {
        self.members(set).iter().map(|&at| self.axes[at].1).product()
    }

    /// A set's axes, usually in the order that they were declared in.
    pub fn list(&mut self, set: Axes) -> Vec<Axis> {
        let axes = self.members(set).iter().map(|&at| self.axes[at].0).collect();
        if self.source.one_in(5) { self.source.shuffled(axes) } else { axes }
    }

    pub fn dtype(&mut self) -> DType {
        if self.source.one_in(4) { self.source.pick(DType::ALL) } else { self.usual }
    }

    pub fn input(&mut self, dtype: DType, set: Axes) -> Val {
        let name = self.filled("x", set, &[2, -1, -3, 0]);
        let axes = self.list(set);
        self.k.input(name, self.storable(dtype, &axes), axes)
    }

    pub fn scalar(&mut self, dtype: DType) -> Val {
        let name = self.name("s");
        self.arguments.scalars.insert(name.clone(), self.source.pick(&[2.0, -3.0, 0.0, 0.1, 200.0]));
        self.k.scalar(name, dtype)
    }

    pub fn inout(&mut self, dtype: DType, set: Axes) -> InOut {
        let name = self.filled("z", set, &[2, -1, -3]);
        let axes = self.list(set);
        self.k.inout(name, self.storable(dtype, &axes), axes)
    }

    pub fn output(&mut self, dtype: DType, set: Axes, value: Val) {
        let name = self.placed("y", set, &[2, -1, -3]);
        let axes = self.list(set);
        self.k.output(name, self.storable(dtype, &axes), axes, value);
    }

    /// A dtype of pairs needs a last axis of even length.
    fn storable(&self, dtype: DType, axes: &[Axis]) -> DType {
        let is_even =
            self.axes.iter().any(|(axis, length)| Some(axis) == axes.last() && length.is_multiple_of(2));
        match dtype {
            DType::F4E2M1X2 if !is_even => DType::F8E4M3,
            DType::I4X2 | DType::U4X2 if !is_even => DType::I8,
            _ => dtype,
        }
    }

    fn filled(&mut self, stem: &str, set: Axes, steps: &[isize]) -> String {
        let name = self.placed(stem, set, steps);
        let data = match self.source.below(10) {
            0..5 => Data::Whole,
            5..8 => Data::Between(-3.0, 3.0),
            8 => Data::Special(self.source.pick(&[1, 3, 200])),
            _ => self.source.pick(&[Data::Between(0.0, 70.0), Data::Bits]),
        };
        self.arguments.data.insert(name.clone(), data);
        name
    }

    fn placed(&mut self, stem: &str, set: Axes, steps: &[isize]) -> String {
        let (name, rank, source) = (self.name(stem), set.count_ones() as usize, &mut *self.source);
        if source.one_in(3) {
            let order = (0..rank).collect();
            let mut layout = Layout::ordered(&if source.one_in(2) { source.shuffled(order) } else { order });
            for dim in 0..rank {
                layout = match source.below(6) {
                    4 => layout.pad(dim, source.pick(&[1, 3, 8, 16])),
                    5 => layout.step(dim, source.pick(steps)),
                    _ => layout,
                };
            }
            self.arguments
                .layouts
                .insert(name.clone(), layout.offset(source.pick(&[0, 0, 1, 2, 3, 4, 7, 13])));
        }
        name
    }
}

fn work(case: &Case) -> Option<i64> {
    let graph = internals::graph(&case.program);
    let lengths = case.length_values().ok()?;
    let mut reductions = graph.live_nodes();
    reductions.retain(|&id| graph.domain_of(id) != graph.axes_of(id));
    let reductions = reductions.into_iter().map(|id| graph.domain_of(id));
    let spaces = reductions.chain(graph.tensors.values().map(|tensor| tensor.axes()));
    let is_allowed = graph.requirements.iter().all(|it| it.condition.holds(&lengths));
    spaces.map(|axes| graph.numel(axes.iter()).evaluate(&lengths)).sum::<Option<i64>>().filter(|_| is_allowed)
}

//! A call, as data.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::Location;

use warpfold::{Axis, Builder, Options, Program};
use warpfold_ir::target::Target;

use super::{Data, Layout};

/// A program with its arguments. A tensor that is not spoken of is dense and holds [`Data::Whole`] numbers.
#[derive(Clone)]
#[must_use]
pub struct Case {
    pub program: Program,
    pub lengths: Vec<(String, usize)>,
    pub layouts: BTreeMap<String, Layout>,
    pub data: BTreeMap<String, Data>,
    pub scalars: BTreeMap<String, f64>,
    /// Outputs worked out by hand, each repeated to fill its tensor.
    pub answers: BTreeMap<String, Vec<f64>>,
    /// How far each of those may be missed, if not by a thousandth of each element.
    pub tolerances: BTreeMap<String, f64>,
    pub options: Options,
    pub precise: bool,
    /// Whether it is held to the sharp bounds.
    pub sharp: bool,

    /// Simulates this kind of GPU, whatever the device under test.
    pub target: Option<Target>,
    /// Kinds of schedule that must be legal for the first launch, and be run.
    pub kinds: Vec<String>,
    /// Further plans, each as the schedules of its first launches with `;` between them.
    pub schedules: Vec<String>,
    /// How many other kinds are run, if not all.
    pub sample: Option<usize>,
    /// The most launches that the default plan may use.
    pub launches: Option<usize>,
    /// Leaves out the poison around tensors and in scratch memory, which would hide faults from a sanitizer.
    pub bare: bool,
}

impl Case {
    pub fn of(program: Program, lengths: &[(&str, usize)]) -> Case {
        Case {
            program,
            lengths: lengths.iter().map(|&(name, length)| (name.to_owned(), length)).collect(),
            layouts: BTreeMap::new(),
            data: BTreeMap::new(),
            scalars: BTreeMap::new(),
            answers: BTreeMap::new(),
            tolerances: BTreeMap::new(),
            options: Options::new().no_cache(),
            precise: false,
            sharp: false,

            target: None,
            kinds: Vec::new(),
            schedules: Vec::new(),
            sample: None,
            launches: None,
            bare: false,
        }
    }

    /// A program whose axes are declared with these lengths.
    #[track_caller]
    pub fn exact<const N: usize>(lengths: [usize; N], define: impl FnOnce(&Builder, [Axis; N])) -> Case {
        Case::declared(lengths, true, define)
    }

    /// A program that learns these lengths from the call.
    #[track_caller]
    pub fn dynamic<const N: usize>(lengths: [usize; N], define: impl FnOnce(&Builder, [Axis; N])) -> Case {
        Case::declared(lengths, false, define)
    }

    #[track_caller]
    pub fn declared<const N: usize>(
        lengths: [usize; N],
        exactly: bool,
        define: impl FnOnce(&Builder, [Axis; N]),
    ) -> Case {
        let names = &["a", "b", "c", "d", "e", "f", "g", "h"][..N];
        let name =
            format!("{} at line {}", if exactly { "exact" } else { "dynamic" }, Location::caller().line());
        let program = Program::build(name, |k| {
            let axes = std::array::from_fn(|at| {
                if exactly { k.axis(names[at]).exactly(lengths[at]) } else { k.axis(names[at]) }
            });
            define(k, axes);
        });
        Case::of(program.unwrap(), &names.iter().copied().zip(lengths).collect::<Vec<_>>())
    }

    pub fn layout(mut self, tensor: &str, layout: Layout) -> Case {
        self.layouts.insert(tensor.into(), layout);
        self
    }

    pub fn data(mut self, tensor: &str, data: impl Into<Data>) -> Case {
        self.data.insert(tensor.into(), data.into());
        self
    }

    pub fn scalar(mut self, name: &str, value: f64) -> Case {
        self.scalars.insert(name.into(), value);
        self
    }

    /// An answer that holds beside the reference's.
    pub fn gives(mut self, tensor: &str, values: impl Into<Vec<f64>>) -> Case {
        self.answers.insert(tensor.into(), values.into());
        self
    }

    pub fn gives_within(mut self, tensor: &str, values: impl Into<Vec<f64>>, tolerance: f64) -> Case {
        self.tolerances.insert(tensor.into(), tolerance);
        self.gives(tensor, values)
    }

    pub fn options(self, change: impl FnOnce(Options) -> Options) -> Case {
        Case { options: change(self.options), ..self }
    }

    pub fn precise(self, precise: bool) -> Case {
        Case { precise, ..self.options(|options| options.precise(precise)) }
    }

    pub fn sharp(self) -> Case {
        Case { sharp: true, ..self }
    }

    pub fn simulating(self, target: Target) -> Case {
        Case { target: Some(target), ..self }
    }

    /// Each kind is some words of a schedule's text, such as `staged cluster`.
    pub fn covers(mut self, kinds: &[&str]) -> Case {
        self.kinds.extend(kinds.iter().map(|&kind| kind.to_owned()));
        self
    }

    pub fn under(mut self, schedule: &str) -> Case {
        self.schedules.push(schedule.into());
        self
    }

    pub fn sample(self, kinds: usize) -> Case {
        Case { sample: Some(kinds), ..self }
    }

    pub fn launches(self, most: usize) -> Case {
        Case { launches: Some(most), ..self }
    }

    /// The value of each of the graph's lengths: as the case gives it, or else as the program declares it.
    pub fn length_values(&self) -> Result<Vec<i64>, String> {
        let signature = warpfold_runtime::Signature::new(warpfold::internals::graph(&self.program).clone());
        let length = |(position, name): (usize, &String)| {
            let given = self.lengths.iter().find(|(axis, _)| axis == name).map(|&(_, length)| length as i64);
            given
                .or(signature.declared_length(position))
                .ok_or(format!("the case gives no length for `{name}`"))
        };
        signature.graph().lengths.iter().enumerate().map(length).collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.program.name(), self.lengths)?;
        for tensor in warpfold::internals::graph(&self.program).tensors.values() {
            write!(f, ", {} {}", tensor.name, tensor.dtype)?;
            self.data.get(&tensor.name).map_or(Ok(()), |data| write!(f, " {data:?}"))?;
            self.layouts.get(&tensor.name).map_or(Ok(()), |layout| write!(f, " {layout}"))?;
        }
        self.target
            .map_or(Ok(()), |target| write!(f, ", sm_{} with {} SMs", target.arch, target.sm_count))?;
        f.write_str(if self.precise { ", precise" } else { "" })
    }
}

//! Checks, before it is lowered, that in a tile program:
//!
//! - each value is defined before it is read, in scope, and inside a loop along each of its dims that is looped;
//! - only finished values are mapped, stored or folded, and a state climbs from thread to warp to team;
//! - no op gives a value fewer dims than it reads, but for the dims that a fold takes away;
//! - the exchanges lie within the shared memory that the schedule was judged by.

use rustc_hash::FxHashSet;
use warpfold_ir::VerifyError;

use super::{Job, Level, Op, Program, Value};
use crate::space::Dims;

impl Program<'_> {
    pub fn verify(&self) -> Result<(), VerifyError> {
        Verifier { program: self, known: FxHashSet::default(), open: Dims::NONE }.body(&self.body)
    }
}

#[derive(Clone)]
struct Verifier<'a> {
    program: &'a Program<'a>,
    known: FxHashSet<Value>,
    open: Dims,
}

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<(), VerifyError> {
    if holds { Ok(()) } else { Err(VerifyError(fault())) }
}

impl Verifier<'_> {
    fn body(&mut self, body: &[Op]) -> Result<(), VerifyError> {
        let (program, problem) = (self.program, self.program.problem);
        for op in body {
            match op {
                Op::Map { value, operands, .. } | Op::Load { value, indices: operands, .. } => {
                    self.read(operands, program.shapes[*value].dims, Level::Team)?;
                    self.define(&[*value])?;
                }
                Op::Store { value, access, indices, .. } => self.read(
                    &[&[*value], &indices[..]].concat(),
                    problem.accesses[*access].dims,
                    Level::Team,
                )?,
                Op::Pack { value, index, ring } => {
                    self.read(&[*value, *index], problem.accesses[ring.access].dims, Level::Team)?
                }
                Op::Fold { level: Level::Thread, fold, jobs } => self.jobs(jobs, fold.folded, Level::Team)?,
                Op::Fold { jobs, .. } => self.jobs(jobs, Dims::NONE, Level::Thread)?,
                Op::Contract { contraction, job } => {
                    self.jobs(std::slice::from_ref(job), Dims::of(contraction.dim), Level::Team)?
                }
                Op::Exchange { jobs, room, .. } => {
                    let end = room.at + room.bytes * (1 + i64::from(room.turns.is_some()));
                    ensure(end <= program.mapping.exchange_bytes, || {
                        format!("an exchange ends at byte {end}")
                    })?;
                    self.jobs(jobs, Dims::NONE, Level::Warp)?;
                }
                Op::Combine { job, later } => {
                    self.read(later, problem.fold(job.reduction).kept, Level::Thread)?;
                    self.jobs(std::slice::from_ref(job), Dims::NONE, Level::Thread)?;
                }
                Op::Post { jobs, .. } | Op::Collect { jobs, .. } => {
                    self.jobs(jobs, Dims::NONE, Level::Team)?
                }
                Op::Scan(it) => {
                    self.read(&it.before, it.fold.kept, Level::Team)?;
                    self.jobs(std::slice::from_ref(&it.job), it.fold.folded, Level::Team)?;
                    self.define(&it.total)?;
                }
                Op::Sort { fold, job, .. } => {
                    self.jobs(std::slice::from_ref(job), fold.folded, Level::Team)?
                }
                Op::Tally { table, key, value } => {
                    let fold = problem.fold(table.reduction);
                    self.read(&[*key, *value], fold.folded | fold.kept, Level::Team)?;
                }
                Op::Count { job, .. } => self.define(&job.outputs)?,
                Op::Pass(it) => self.clone().body(&it.body)?,
                Op::Loop(it) => {
                    ensure(!self.open.contains(it.dim), || format!("d{} is looped twice over", it.dim))?;
                    self.read(
                        it.cutoff.map(|it| it.0).as_slice(),
                        problem.all_dims() - (program.mapping.looped - self.open),
                        Level::Team,
                    )?;
                    let mut inner = Verifier { open: self.open | Dims::of(it.dim), ..self.clone() };
                    it.running.iter().try_for_each(|job| inner.define(&job.outputs))?;
                    inner.body(&it.body)?;
                    it.carried.iter().try_for_each(|job| {
                        inner.read(&job.inputs, problem.fold(job.reduction).kept, Level::Thread)
                    })?;
                    it.carried.iter().try_for_each(|job| self.define(&job.outputs))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn jobs(&mut self, jobs: &[Job], folded: Dims, level: Level) -> Result<(), VerifyError> {
        for job in jobs {
            self.read(&job.captured, Dims::NONE, Level::Team)?;
            self.read(&job.inputs, self.program.problem.fold(job.reduction).results() | folded, level)?;
            self.define(&job.outputs)?;
        }
        Ok(())
    }

    fn read(&self, values: &[Value], within: Dims, level: Level) -> Result<(), VerifyError> {
        ensure(self.open.includes(within & self.program.mapping.looped), || {
            format!("{values:?} are read outside a loop")
        })?;
        values.iter().try_for_each(|value| {
            let shape = self.program.shapes[*value];
            ensure(self.known.contains(value) && within.includes(shape.dims) && shape.level == level, || {
                format!("{value} cannot be read here")
            })
        })
    }

    fn define(&mut self, values: &[Value]) -> Result<(), VerifyError> {
        values
            .iter()
            .try_for_each(|&value| ensure(self.known.insert(value), || format!("{value} is defined twice")))
    }
}

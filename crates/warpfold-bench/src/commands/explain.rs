//! `explain`: how an op is scheduled, and the code that comes of it.

use std::fmt::Write;

use anyhow::{Result, ensure};
use warpfold::internals::VariantKey;
use warpfold::{DType, Options, Target};
use warpfold_bench::{Length, Op, Shape, parse_dtype};

use super::{Choice, Given, parse_target};
use crate::preview::Preview;

/// Says how an op of the suite is scheduled for dense inputs. It needs no GPU
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("code").args(["ptx", "ir"]).multiple(true))]
pub struct Explain {
    /// An op of the suite, such as softmax
    op: Op,
    /// f32, f16 or bf16
    #[arg(value_parser = parse_dtype)]
    dtype: DType,
    /// Like 65536x1024, where a length is exact (4096), bounded (..4096) or unknown (?)
    shape: Shape<Length>,
    /// Overrides the choice of kernel
    #[arg(long)]
    force: Option<Force>,
    /// Shows only the variant that a call of this shape takes
    #[arg(long, value_name = "SHAPE")]
    at: Option<Shape>,
    /// Sets a launch's schedule: once for each launch in turn, with - for the default
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    schedule: Vec<String>,
    /// Adds each launch's PTX and makes the rest comments, so that one launch can be piped to ptxas
    #[arg(long)]
    ptx: bool,
    /// Adds each launch's kernel IR
    #[arg(long)]
    ir: bool,
    /// Shows the code of only this launch, counted from 0
    #[arg(long, value_name = "N", requires = "code")]
    launch: Option<usize>,
    /// The kind of GPU
    #[arg(long, value_name = "sm_NN", value_parser = parse_target, default_value_t = Target::H100)]
    arch: Target,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Force {
    Persistent,
    Looped,
}

impl Explain {
    pub fn run(&self) -> Result<()> {
        let options = match self.force {
            Some(Force::Persistent) => Options::new().force_persistent(),
            Some(Force::Looped) => Options::new().force_looped(),
            None => Options::new(),
        };
        let preview = Preview::new(&self.op.program(self.dtype, &self.shape)?, self.arch, &options)?;
        let keys = match &self.at {
            Some(shape) => vec![preview.variant_at(shape)?],
            None => preview.compiler().dense_variants(&[])?,
        };
        let mut text = self.aside(&self.decisions(&preview, &keys)?);
        if self.ptx || self.ir {
            for key in &keys {
                text += &self.code(&preview, key)?;
            }
        }
        super::print(&text)
    }

    fn choices(&self, preview: &Preview, key: &VariantKey) -> Result<Vec<Choice>> {
        Given::parse(self.schedule.iter().map(String::as_str))?.choices(preview.compiler(), key)
    }

    fn decisions(&self, preview: &Preview, keys: &[VariantKey]) -> Result<String> {
        let forced = !self.schedule.is_empty();
        let mut text = if forced { String::new() } else { preview.compiler().explain(keys, &[])? };
        for key in keys.iter().filter(|_| forced || self.at.is_some()) {
            let decisions = preview.compiler().decisions(key, &self.choices(preview, key)?)?;
            let (given, launches) = (self.schedule.len(), decisions.len());
            ensure!(given <= launches, "{given} schedules were given for {launches} launches");
            for (number, decision) in decisions.iter().enumerate() {
                if forced {
                    writeln!(text, "variant {key}, launch {number}: {decision}")?;
                }
                writeln!(text, "schedule of launch {number}: {}", decision.schedule)?;
            }
        }
        Ok(text)
    }

    fn code(&self, preview: &Preview, key: &VariantKey) -> Result<String> {
        let choices = self.choices(preview, key)?;
        let plan = preview.compiler().plan(key, &choices)?;
        let decisions = preview.compiler().decisions(key, &choices)?;
        let launches = decisions.len();
        if let Some(only) = self.launch {
            ensure!(only < launches, "variant {key} has {launches} launches, and no launch {only}");
        }
        let mut text = String::new();
        for launch in plan.launches.iter().filter(|it| self.launch.is_none_or(|only| only == it.step)) {
            let (number, decision) = (launch.step, &decisions[launch.step]);
            text += &self.aside(&format!("\nvariant {key}, launch {number}: {}\n", decision.schedule));
            if self.ir {
                text += &self.aside(&launch.kernel.to_string());
            }
            if self.ptx {
                text += &preview.ptx(launch)?;
            }
        }
        Ok(text)
    }

    /// Text that is not PTX.
    fn aside(&self, text: &str) -> String {
        let prefix = if self.ptx { "// " } else { "" };
        text.lines().map(|line| format!("{prefix}{line}\n")).collect()
    }
}

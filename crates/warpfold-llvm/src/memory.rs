//! Memory accesses, each one PTX instruction written as inline assembly.
//!
//! LLVM's own loads and stores cannot be predicated without a branch, and LLVM may reorder them or make
//! them `ld.global.nc`. That is wrong for a kernel that writes in place, or overlaps the previous one's end.

use std::ops::Range;

use warpfold_ir::kernel::{Action, Atomic, Space};
use warpfold_ir::scalar::{Op, Type};

use crate::code::{Built, Code, Operand};

/// `[base + offset]` in one of PTX's state spaces.
#[derive(Clone, Copy)]
pub struct Place<'ctx> {
    pub space: &'static str,
    pub base: Operand<'ctx>,
    pub offset: i32,
    pub is_streamed: bool,
}

impl Place<'_> {
    /// What follows `ld.` or `st.` for an access of so many bytes.
    fn qualifiers(&self, bytes: u32) -> String {
        format!("{}{}.{}", self.space, if self.is_streamed { ".cs" } else { "" }, shape(bytes))
    }
}

/// The operands of a piece of inline assembly, numbered after its results.
struct Operands<'ctx> {
    results: u32,
    list: Vec<Operand<'ctx>>,
}

impl<'ctx> Operands<'ctx> {
    fn after(results: u32) -> Self {
        Operands { results, list: Vec::new() }
    }

    fn add(&mut self, operands: &[Operand<'ctx>]) -> String {
        let first = self.results + self.list.len() as u32;
        self.list.extend(operands);
        registers(first..first + operands.len() as u32)
    }

    fn address(&mut self, place: Place<'ctx>) -> String {
        format!("[{}+{}]", self.add(&[place.base]), place.offset)
    }

    fn guard(&mut self, mask: Option<Operand<'ctx>>) -> String {
        mask.map_or(String::new(), |mask| format!("@{} ", self.add(&[mask])))
    }
}

impl<'ctx> Code<'ctx> {
    pub fn load(
        &self,
        from: Place<'ctx>,
        bytes: u32,
        mask: Option<Operand<'ctx>>,
    ) -> Built<Vec<Operand<'ctx>>> {
        let words = bytes.div_ceil(4);
        let mut operands = Operands::after(words);
        let zeroed = if mask.is_some() { words } else { 0 };
        let zeros: String = (0..zeroed).map(|word| format!("mov.b32 ${word}, 0;\n\t")).collect();
        let (guard, address) = (operands.guard(mask), operands.address(from));
        let text = format!("{zeros}{guard}ld.{} {}, {address};", from.qualifiers(bytes), registers(0..words));
        self.ordered_ptx(text, words, &operands.list)
    }

    pub fn store(
        &self,
        to: Place<'ctx>,
        words: &[Operand<'ctx>],
        bytes: u32,
        mask: Option<Operand<'ctx>>,
    ) -> Built {
        self.guarded(mask, |operands| {
            format!("st.{} {}, {};", to.qualifiers(bytes), operands.address(to), operands.add(words))
        })
    }

    pub fn copy(&self, from: Place<'ctx>, to: Place<'ctx>, bytes: u32, mask: Option<Operand<'ctx>>) -> Built {
        // What is staged is not read from global memory again, but only 16 bytes can go round L1.
        let cache = if bytes == 16 { "cg" } else { "ca" };
        self.guarded(mask, |operands| {
            let (to, from) = (operands.address(to), operands.address(from));
            format!("cp.async.{cache}.shared.global {to}, {from}, {bytes};")
        })
    }

    pub fn atomic(
        &self,
        atomic: &Atomic,
        ty: Type,
        at: Place<'ctx>,
        operand: Option<Operand<'ctx>>,
        mask: Option<Operand<'ctx>>,
    ) -> Built<Operand<'ctx>> {
        let order = ["relaxed", "acquire", "release", "acq_rel"]
            [usize::from(atomic.acquires) + 2 * usize::from(atomic.releases)];
        let scope = if atomic.at.space == Space::Global { "gpu" } else { "cta" };
        let (how, bits) = (format!("{order}.{scope}.{}", at.space), ty.bits());
        let mut operands = Operands::after(1);
        let (guard, at) = (operands.guard(mask), operands.address(at));
        let value = operand.map_or(String::new(), |operand| operands.add(&[operand]));
        let access = match atomic.action {
            Action::Read => format!("ld.{how}.b{bits} $0, {at};"),
            Action::Write(_) => format!("st.{how}.b{bits} {at}, {value};\n\t{guard}mov.b{bits} $0, {value};"),
            Action::Update(op, _) => {
                let kind = match op {
                    Op::Min | Op::Max if ty.is_signed() => 's',
                    Op::Min | Op::Max | Op::Add => 'u',
                    _ => 'b',
                };
                format!("atom.{how}.{op}.{kind}{bits} $0, {at}, {value};")
            }
        };
        self.ordered_value(format!("mov.b{bits} $0, 0;\n\t{guard}{access}"), ty, &operands.list)
    }

    pub fn prefetch(&self, from: Place<'ctx>, mask: Option<Operand<'ctx>>) -> Built {
        self.guarded(mask, |operands| format!("prefetch.global.L2 {};", operands.address(from)))
    }

    fn guarded(
        &self,
        mask: Option<Operand<'ctx>>,
        text: impl FnOnce(&mut Operands<'ctx>) -> String,
    ) -> Built {
        let mut operands = Operands::after(0);
        let text = operands.guard(mask) + &text(&mut operands);
        self.ordered_ptx(text, 0, &operands.list).map(drop)
    }
}

/// The type of an access whose registers have 32 bits. The unsigned ones zero-extend.
fn shape(bytes: u32) -> &'static str {
    match bytes {
        1 => "u8",
        2 => "u16",
        4 => "b32",
        8 => "v2.b32",
        16 => "v4.b32",
        _ => unreachable!("a verified kernel has no access of {bytes} bytes"),
    }
}

/// One operand, or a vector of several.
fn registers(numbers: Range<u32>) -> String {
    let names: Vec<String> = numbers.map(|number| format!("${number}")).collect();
    match &names[..] {
        [one] => one.clone(),
        _ => format!("{{{}}}", names.join(", ")),
    }
}

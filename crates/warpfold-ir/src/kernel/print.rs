use std::fmt;

use super::{Address, Expr, Inst, Kernel, Space, Value};

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "kernel {}{:?} threads={} cluster={}",
            self.name, self.parameters, self.threads, self.cluster
        )?;
        self.print_body(f, &self.body, 1)
    }
}

impl Kernel {
    fn print_body(&self, f: &mut fmt::Formatter<'_>, body: &[Inst], depth: usize) -> fmt::Result {
        let indent = "  ".repeat(depth);
        let when = |mask: &Option<Value>| mask.map(|mask| format!(" if {mask}")).unwrap_or_default();
        for inst in body {
            let line = match inst {
                Inst::Let(value, expr) => format!("{value}: {} = {expr}", self.types[*value]),
                Inst::Load { words, from, bytes, mask } => {
                    format!("{words:?} = load.{bytes} {from}{}", when(mask))
                }
                Inst::Store { words, to, bytes, mask } => {
                    format!("store.{bytes} {to} = {words:?}{}", when(mask))
                }
                Inst::Copy { from, to, bytes, mask } => format!("copy.{bytes} {to} = {from}{}", when(mask)),
                Inst::Send { word, rank, to, mailbox, mask } => {
                    format!("send {to} of rank {rank} = {word} by mailbox {mailbox}{}", when(mask))
                }
                Inst::Prefetch { from, mask } => format!("prefetch {from}{}", when(mask)),
                Inst::Shuffle { result, word, source } => format!("{result} = shuffle {word} {source:?}"),
                Inst::Nested(nested) => nested.control.to_string(),
                other => format!("{other:?}"),
            };
            writeln!(f, "{indent}{line}")?;
            if let Inst::Nested(nested) = inst {
                for it in &nested.carried {
                    writeln!(
                        f,
                        "{indent}  carry {} from {} by {} to {}",
                        it.current, it.initial, it.next, it.result
                    )?;
                }
                self.print_body(f, &nested.body, depth + 1)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Expr::Constant(value) => value.fmt(f),
            Expr::Apply(op, operands) => write!(f, "{op} {operands:?}"),
            other => write!(f, "{other:?}"),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.space {
            Space::Global => f.write_str(if self.is_streamed { "streamed" } else { "global" })?,
            Space::Shared => f.write_str("shared")?,
        }
        write!(f, "[{}{:+}]", self.base, self.offset)
    }
}

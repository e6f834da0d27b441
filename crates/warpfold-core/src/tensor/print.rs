//! Tensors as text.

use std::fmt;

use warpfold_ir::scalar::Scalar;
use warpfold_runtime::Region;

use super::View;
use crate::Error;

/// A tensor with more elements than this shows only [`EDGE`] indices at each end of a long dimension.
const MOST_IN_FULL: usize = 256;
const EDGE: usize = 3;

enum Cell {
    Number(String),
    Skipped,
    List(Vec<Cell>),
}

impl View<'_> {
    fn cell(&self, part: &Region, precision: Option<usize>) -> Result<Cell, Error> {
        let Some(&length) = part.shape().first() else {
            let mut bytes = Vec::new();
            self.fetch(part, &mut bytes)?;
            let show = |value: Scalar| match precision.filter(|_| value.ty().is_float()) {
                Some(digits) => format!("{:.digits$}", value.as_float()),
                None => value.to_string(),
            };
            return Ok(Cell::Number(
                Vec::from_iter(Scalar::decode_all(self.dtype().ir(), &bytes).map(show)).join(" "),
            ));
        };
        let item = |index| self.cell(&part.select(0, index)?, precision);
        let cells: Result<_, Error> = if self.numel() > MOST_IN_FULL && length > 2 * EDGE {
            (0..EDGE).map(item).chain([Ok(Cell::Skipped)]).chain((length - EDGE..length).map(item)).collect()
        } else {
            (0..length).map(item).collect()
        };
        cells.map(Cell::List)
    }
}

impl Cell {
    fn width(&self) -> usize {
        match self {
            Cell::Number(text) => text.len(),
            Cell::Skipped => 0,
            Cell::List(cells) => cells.iter().map(Cell::width).max().unwrap_or(0),
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, width: usize, depth: usize) -> fmt::Result {
        let cells = match self {
            Cell::Number(text) => return write!(f, "{text:>width$}"),
            Cell::Skipped => return f.write_str("..."),
            Cell::List(cells) => cells,
        };
        let nested = matches!(cells.first(), Some(Cell::List(_)));
        let separator = if nested { format!(",\n{}", " ".repeat(depth + 1)) } else { ", ".into() };
        f.write_str("[")?;
        for (position, cell) in cells.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { &separator })?;
            cell.write(f, width, depth + 1)?;
        }
        f.write_str("]")
    }
}

/// Its dtype, shape and elements, fetched from the device. A large one shows only its corners, and a
/// precision, as in `{:.3}`, applies to floats.
impl fmt::Display for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}{:?}", self.dtype(), self.shape())?;
        if self.numel() == 0 {
            return f.write_str("[]");
        }
        match self.cell(&self.region, f.precision()) {
            Ok(cell) => cell.write(f, cell.width(), 0),
            Err(error) => write!(f, "<unreadable: {error}>"),
        }
    }
}

/// Its layout, without touching the device.
impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} with strides {:?} on {}", self.dtype(), self.shape(), self.strides(), self.device())
    }
}

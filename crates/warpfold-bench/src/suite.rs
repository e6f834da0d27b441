//! Suite files: tab-separated text whose header names the columns `op`, `dtype` and `shape`. Ops with dtypes of their
//! own may have `op` and `sizes` instead, and a `case` that names the row.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Case, CaseError, Drawn, Op, beyond, programs};

/// The columns that name a case, in suites and in results.
pub const KEY_COLUMNS: [&str; 3] = ["op", "dtype", "shape"];

/// A row of a suite.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its op, dtype and shape: in their usual spelling, or as written if they are no case.
    pub key: [String; 3],
    /// The case, or why it is none.
    pub case: Result<Case, CaseError>,
    /// What its row calls it, or else its op.
    pub name: String,
    /// Its other cells, in order.
    pub rest: Vec<String>,
}

/// Why a file is no suite.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum SuiteError {
    #[error("{}: {cause}", .path.display())]
    File { path: PathBuf, cause: Box<SuiteError> },
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is UTF-16 text; save it as UTF-8")]
    Utf16,
    #[error(transparent)]
    Malformed(#[from] csv::Error),
    #[error(
        "its header needs exactly one column `{column}`, with tabs between the columns, but is {header:?}"
    )]
    Header { column: &'static str, header: Vec<String> },
    #[error("line {0} opens a quote that it does not close")]
    Quote(u64),
    #[error("it has no cases")]
    Empty,
}

/// The suite that the speed targets are set on: each case with its regime.
pub fn standard() -> Vec<(Case, String)> {
    let entries = parse(include_bytes!("../suites/suite.tsv")).expect("the standard suite is well formed");
    entries.into_iter().map(|entry| (entry.case.expect("it has only cases"), entry.rest.concat())).collect()
}

/// Reads a suite file.
pub fn read(path: &Path) -> Result<Vec<Entry>, SuiteError> {
    let entries = fs::read(path).map_err(SuiteError::from).and_then(|bytes| parse(&bytes));
    entries.map_err(|cause| SuiteError::File { path: path.into(), cause: Box::new(cause) })
}

/// Reads a suite. Blank rows, and those that start with `#`, are skipped. With no header, the first three
/// columns are taken.
pub fn parse(bytes: &[u8]) -> Result<Vec<Entry>, SuiteError> {
    if matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] | [_, 0, ..]) {
        return Err(SuiteError::Utf16);
    }
    let mut reader = csv::ReaderBuilder::new();
    let mut rows = Vec::new();
    for record in reader.delimiter(b'\t').has_headers(false).flexible(true).from_reader(bytes).byte_records()
    {
        let record = record?;
        if record.as_slice().iter().any(|byte| b"\r\n".contains(byte)) {
            return Err(SuiteError::Quote(record.position().map_or(0, csv::Position::line)));
        }
        let cells: Vec<String> =
            record.iter().map(|cell| String::from_utf8_lossy(cell).trim().into()).collect();
        if cells.iter().any(|cell| !cell.is_empty()) && !cells[0].starts_with('#') {
            rows.push(cells);
        }
    }
    if rows.first().is_some_and(|cells| {
        let mut written = programs::ALL
            .iter()
            .map(|it| it.0)
            .chain(beyond::ALL.iter().map(|it| it.name))
            .chain([Drawn::NAME]);
        cells[0].parse::<Op>().is_ok() || written.any(|name| name.eq_ignore_ascii_case(&cells[0]))
    }) {
        rows.insert(0, KEY_COLUMNS.map(String::from).into());
    }
    let [header, rows @ ..] = &rows[..] else { return Err(SuiteError::Empty) };
    let find = |column: &'static str| {
        let mut found = (0..header.len()).filter(|&at| header[at].eq_ignore_ascii_case(column));
        let only = found.next().filter(|_| found.next().is_none());
        only.ok_or_else(|| SuiteError::Header { column, header: header.clone() })
    };
    let positions = match find("sizes") {
        Ok(sizes) if find("shape").is_err() => [Some(find("op")?), None, Some(sizes)],
        _ => [Some(find("op")?), Some(find("dtype")?), Some(find("shape")?)],
    };
    if rows.is_empty() {
        return Err(SuiteError::Empty);
    }
    Ok(rows.iter().map(|cells| Entry::new(cells, positions, find("case").ok())).collect())
}

impl Entry {
    fn new(cells: &[String], positions: [Option<usize>; 3], name: Option<usize>) -> Entry {
        let cell = |at: usize| cells.get(at).cloned().unwrap_or_default();
        let mut written = positions.map(|at| at.map_or("own".into(), cell));
        if positions[1].is_none() {
            written[2] = written[2].split_whitespace().collect::<Vec<_>>().join("x");
        }
        let (entry, rest) =
            (Entry::of(written), (0..cells.len()).filter(|&at| !positions.contains(&Some(at))));
        Entry { name: name.map_or(entry.name, cell), rest: rest.map(cell).collect(), ..entry }
    }

    /// A row of nothing but an op, a dtype and a shape.
    pub fn of(written: [String; 3]) -> Entry {
        let case = Case::parse(&written[0], &written[1], &written[2]);
        let key = case.as_ref().map_or(written, Case::key);
        Entry { name: key[0].clone(), key, case, rest: Vec::new() }
    }

    /// Its op, dtype and shape, with spaces between.
    pub fn label(&self) -> String {
        self.key.join(" ")
    }
}

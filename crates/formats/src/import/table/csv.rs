//! Finds a CSV table's separator and header, and splits it into columns.

use csv::{ReaderBuilder, StringRecord, Trim};
use itertools::Itertools;

use super::columns::{Column, ColumnTable, TableFault};
use super::numbers::Notation;
use super::{headings, numbers, optuna};
use crate::place::FilePlace;
use crate::read_options::ReadOptions;
use crate::statuses::status_named;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down the header may stand, below titles and comments.
const LATEST_HEADER: usize = 50;

struct CsvLine {
    number: usize,
    cells: StringRecord,
    starts_with_quote: bool,
}

struct Header {
    line: CsvLine,
    separator: u8,
    objective_column: usize,
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<ColumnTable, TableFault> {
    let objective = options.objective_name();
    let header = widest_header(text, objective)?;
    let rows = rows_below(&header, text, objective)?;
    let all_cells = rows.iter().flat_map(|line| &line.cells);
    let notation = Notation::new(header.separator, options.decimal, all_cells);
    let mut columns = Vec::new();
    for (index, heading) in header.line.cells.iter().enumerate() {
        columns.push(read_column(&rows, index, heading, &notation));
    }
    Ok(ColumnTable {
        columns,
        places: rows.iter().map(CsvLine::place).collect(),
        header: Some(header.line.place()),
        ..ColumnTable::default()
    })
}

/// The header under the separator that splits it into the most cells.
fn widest_header(text: &str, objective: &str) -> Result<Header, TableFault> {
    let headers = SEPARATORS
        .iter()
        .filter_map(|&separator| find_header(text, separator, objective));
    let widest = headers.max_by_key(|header| header.line.cells.len());
    widest.ok_or_else(|| TableFault {
        place: None,
        cause: format!(
            "this is no recording: neither JSON nor a table with a column named `{objective}`; if another column \
             is the objective, name it with --minimise or --maximise"
        ),
    })
}

fn rows_below(header: &Header, text: &str, objective: &str) -> Result<Vec<CsvLine>, TableFault> {
    let mut rows = Vec::new();
    for line in lines(text, header.separator) {
        let is_below = line.number > header.line.number;
        let repeats_header = line.cells == header.line.cells;
        if !is_below || repeats_header {
            continue;
        }
        let place = Some(line.place());
        if line.is_comment() {
            check_comment(&line, header).map_err(|cause| TableFault { place, cause })?;
            continue;
        }
        check_row(&line, header, objective).map_err(|cause| TableFault { place, cause })?;
        rows.push(line);
    }
    Ok(rows)
}

fn read_column(rows: &[CsvLine], index: usize, heading: &str, notation: &Notation) -> Column {
    let texts = rows
        .iter()
        .map(|line| line.cells.get(index).unwrap_or_default())
        .collect_vec();
    let read = notation.read(&texts);
    let mut column = Column::new(heading, read.cells);
    if let Some(row) = read.doubtful_row {
        column.doubt = Some(TableFault {
            place: Some(rows[row].place()),
            cause: numbers::describe_doubt(texts[row], heading),
        });
    }
    column
}

/// The lines that are not blank.
fn lines(text: &str, separator: u8) -> impl Iterator<Item = CsvLine> {
    let mut builder = ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .delimiter(separator);
    let mut counted_bytes = 0;
    let mut number = 1;
    // Text in memory, with rows of any length, cannot fail to be read.
    let records = builder
        .from_reader(text.as_bytes())
        .into_records()
        .map_while(Result::ok);
    records
        .filter(|cells| cells.iter().any(|cell| !cell.is_empty()))
        .map(move |cells| {
            // The reader's own line numbers leave out the blank lines just before a row.
            let start = cells
                .position()
                .map_or(counted_bytes, |position| position.byte() as usize);
            let start = text.len() - text[start..].trim_start_matches('\n').len();
            number += text[counted_bytes..start].matches('\n').count();
            counted_bytes = start;
            CsvLine {
                number,
                cells,
                starts_with_quote: text[start..].starts_with('"'),
            }
        })
}

/// A title can mention the objective too, so the header is the last line that does before the numbers begin.
fn find_header(text: &str, separator: u8, objective: &str) -> Option<Header> {
    let mut found: Option<Header> = None;
    for line in lines(text, separator).take(LATEST_HEADER) {
        let column = line.objective_column(objective);
        if let Some(header) = &found {
            if line.is_comment() && !header.line.is_comment() {
                continue;
            }
            let below_objective = line.cells.get(header.objective_column);
            if below_objective.is_some_and(numbers::is_numeric) {
                break;
            }
            let could_be_row = column.is_some_and(|column| line.could_be_row(column));
            if could_be_row && !header.line.has_numbers() {
                continue;
            }
        }
        if let Some(objective_column) = column {
            found = Some(Header {
                line,
                separator,
                objective_column,
            });
        }
    }
    found
}

/// A value such as `#pragma unroll` cannot be told from a row that was commented out.
fn check_comment(line: &CsvLine, header: &Header) -> Result<(), String> {
    let width = header.line.cells.len();
    let fills_header =
        line.cells.len() >= width && line.cells.iter().skip(width).all(str::is_empty);
    let result = line.cells.get(header.objective_column);
    if fills_header && result.is_some_and(numbers::is_numeric) {
        return Err(format!(
            "this line begins like a comment, but has the cells of a row; write \"{}\" in quotes if it is a value, \
             or else remove the line",
            &line.cells[0]
        ));
    }
    Ok(())
}

fn check_row(line: &CsvLine, header: &Header, objective: &str) -> Result<(), String> {
    let width = header.line.cells.len();
    let first = &line.cells[0];
    if line.looks_like_header(objective) {
        return Err(format!(
            "this looks like another header after that in line {}; remove the title or the second table",
            header.line.number
        ));
    }
    if let Some(extra) = line.cells.iter().skip(width).find(|cell| !cell.is_empty()) {
        return Err(format!(
            "`{extra}` is beyond the {width} columns of the header in line {}",
            header.line.number
        ));
    }
    if line.cells.len() == 1 && !numbers::is_numeric(first) {
        return Err(format!(
            "`{first}` is a title or a remark, not a row; remove it, or put # before it"
        ));
    }
    Ok(())
}

impl CsvLine {
    fn place(&self) -> FilePlace {
        FilePlace::Line(self.number)
    }

    fn looks_like_header(&self, objective: &str) -> bool {
        if self.has_numbers() {
            return false;
        }
        let column = self.objective_column(objective);
        column.is_some_and(|column| !self.could_be_row(column))
    }

    fn is_comment(&self) -> bool {
        // A spreadsheet quotes a comment that has a separator in it, but leaves the other cells empty.
        let is_value =
            self.starts_with_quote && self.cells.iter().skip(1).any(|cell| !cell.is_empty());
        self.cells[0].starts_with('#') && !is_value
    }

    fn has_numbers(&self) -> bool {
        self.cells.iter().any(numbers::is_numeric)
    }

    /// Where the objective stands, if this line is a header.
    fn objective_column(&self, objective: &str) -> Option<usize> {
        if self.cells.iter().filter(|cell| !cell.is_empty()).count() < 2 {
            return None;
        }
        let named = self
            .cells
            .iter()
            .position(|cell| headings::may_hold(cell, objective));
        named.or_else(|| optuna::value_columns(self.cells.iter()).first().copied())
    }

    /// Whether the cell that names the objective is as well a status, as `runtime` is.
    fn could_be_row(&self, objective_column: usize) -> bool {
        status_named(&self.cells[objective_column]).is_some()
    }
}

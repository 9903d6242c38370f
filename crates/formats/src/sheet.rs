//! Tables as spreadsheets save them and as people type them: any usual separator, decimal commas, and empty rows.

use std::collections::HashSet;

use csv::StringRecord;

use crate::Fault;
use crate::error::excerpt;

/// The first of these wins a tie.
const SEPARATORS: [u8; 4] = *b"\t;, ";
/// The rows that tell the separator and the decimal mark.
const TELLING_ROWS: usize = 200;

/// A row that is not empty. Its cells have no space around them.
pub(crate) struct Row {
    pub line: usize,
    pub cells: StringRecord,
}

impl Row {
    /// A cell past the end of the row is empty.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    /// A cell without the apostrophe that keeps a spreadsheet from running it.
    pub fn text(&self, column: usize) -> &str {
        let cell = self.cell(column);
        cell.strip_prefix('\'').filter(|rest| rest.trim_start().starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
    }

    /// The cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// Fails if it is wider than its header. Decimal commas between commas would shift every later column.
    pub fn check_width(&self, most: usize) -> Result<(), Fault> {
        let cause = || format!("this row has {} cells, but the header has {most}", self.width());
        if self.width() <= most { Ok(()) } else { Err(Fault::at(self.line, cause())) }
    }
}

pub(crate) struct Sheet {
    pub rows: Vec<Row>,
    /// Whether `1.000` and `1,000` surely mean one.
    decimal: [bool; 2],
}

/// A number as it is written.
struct Written {
    value: f64,
    /// Its decimal mark, if it has one: 0 for a point and 1 for a comma.
    mark: Option<usize>,
    /// Whether that could as well set off thousands.
    ambiguous: bool,
}

fn is_grouped(digits: &str, mark: char) -> bool {
    let mut groups = digits.trim_start_matches(['+', '-']).split(mark);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0') && is_digits(first))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

fn written(cell: &str) -> Option<Written> {
    let plain = |text: &str| text.parse().ok().filter(|value: &f64| !value.is_nan());
    if !cell.is_ascii() {
        let text = cell.replace('\u{2212}', "-").replace('∞', "inf").replace(['\u{a0}', '\u{202f}'], "");
        return text.is_ascii().then(|| written(&text)).flatten();
    }
    if let Some(value) = plain(cell) {
        let mark = cell.contains('.').then_some(0);
        return Some(Written { value, mark, ambiguous: cell.len() <= 8 && mark.is_some() && is_grouped(cell, '.') });
    }
    let (whole, rest) = cell.split_at(cell.rfind(['.', ','])?);
    let (last, other) = if rest.starts_with('.') { ('.', ',') } else { (',', '.') };
    if whole.contains(last) {
        let value = plain(&cell.replace(last, "")).filter(|_| is_grouped(cell, last))?;
        return Some(Written { value, mark: None, ambiguous: false });
    }
    let fits =
        rest[1..].starts_with(|c: char| c.is_ascii_digit()) && (!whole.contains(other) || is_grouped(whole, other));
    let value = plain(&format!("{}.{}", whole.replace(other, ""), &rest[1..])).filter(|_| fits)?;
    Some(Written { value, mark: Some(usize::from(last == ',')), ambiguous: is_grouped(cell, last) })
}

pub(crate) fn is_number(cell: &str) -> bool {
    written(cell).is_some()
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
    let (bytes, mut counted) = (text.as_bytes(), (0, 1));
    let row = move |mut cells: StringRecord| {
        // A record's own position is that of the line ends before it, and counts only those of one kind.
        let start = cells.position().map_or(0, |position| position.byte() as usize);
        let start = start + bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let ends = |&at: &usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
        counted = (start, counted.1 + (counted.0..start).filter(ends).count());
        if separator == b' ' {
            cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
        }
        Row { line: counted.1, cells }
    };
    builder.from_reader(bytes).into_records().flatten().map(row).filter(|row| row.width() > 0)
}

impl Sheet {
    /// The separator is the one that gives the most numbers. A row that starts with `# ` is a comment.
    pub fn new(text: &str) -> Self {
        let is_comment = |row: &Row, separator| {
            row.cell(0).starts_with("# ") || (row.cell(0) == "#" && (row.width() == 1 || separator == b' '))
        };
        let rows = |separator| rows(text, separator).filter(move |row| !is_comment(row, separator));
        let numbers = |separator| -> Vec<_> {
            rows(separator)
                .take(TELLING_ROWS)
                .flat_map(|row| Vec::from_iter(row.cells.iter().filter_map(written)))
                .collect()
        };
        let found = SEPARATORS.into_iter().rev().map(|separator| (separator, numbers(separator)));
        let (separator, numbers) = found.max_by_key(|found| found.1.len()).unwrap_or_default();
        let [points, commas] =
            [0, 1].map(|mark| numbers.iter().any(|number| number.mark == Some(mark) && !number.ambiguous));
        Self { rows: rows(separator).collect(), decimal: [points || !commas, commas || (separator == b';' && !points)] }
    }

    /// The number in a cell, or `None` if that is empty.
    pub fn number(&self, row: &Row, column: usize) -> Result<Option<f64>, Fault> {
        let fault = match written(row.text(column)) {
            _ if row.cell(column).is_empty() => return Ok(None),
            Some(Written { mark: Some(mark), ambiguous: true, .. }) if !self.decimal[mark] => {
                "could have decimals or thousands; write it without a mark for thousands"
            }
            Some(number) => return Ok(Some(number.value)),
            None => "is not a number",
        };
        Err(Fault::at(row.line, format!("`{}` in column {} {fault}", excerpt(row.cell(column)), column + 1)))
    }

    /// The same for a cell that must hold a finite number.
    pub fn finite(&self, row: &Row, column: usize) -> Result<f64, Fault> {
        let fault = || Fault::at(row.line, format!("`{}` in column {} is not a number", row.cell(column), column + 1));
        self.number(row, column)?.filter(|number| number.is_finite()).ok_or_else(fault)
    }
}

/// The place of the header among the rows above a table: the first with the most different cells. A title has fewer,
/// and a row of units comes later.
pub(crate) fn header_among<'a>(rows: impl DoubleEndedIterator<Item = (usize, &'a Row)>) -> Option<usize> {
    let variety = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len();
    rows.rev().max_by_key(|row| variety(row.1)).map(|row| row.0)
}

/// A heading in lower case, with only its letters and digits, and without a unit in brackets.
pub(crate) fn heading(cell: &str) -> String {
    let before_unit = cell.chars().take_while(|c| !"([".contains(*c));
    before_unit.filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

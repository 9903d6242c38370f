//! Tables with a variable and two numbers in each row.

use std::collections::HashMap;
use std::path::Path;

use super::{Bound, Measured, Names};
use crate::sheet::{Row, Sheet, heading, is_number};
use crate::{Fault, FileError, source};

const NAME: [&str; 8] = ["id", "reactionid", "rxnid", "variable", "reaction", "rxn", "rxns", "name"];
const LOWER: &[&str] = &["lower", "lb", "lowerbound", "lo", "low", "min", "minimum"];
const UPPER: &[&str] = &["upper", "ub", "upperbound", "hi", "high", "max", "maximum"];
const VALUE: &[&str] = &["value", "mean", "measured", "measurement", "flux", "rate", "average", "estimate"];
const SD: &[&str] =
    &["sd", "std", "stdev", "stddev", "sigma", "standarddeviation", "se", "sem", "stderr", "standarderror", "error"];

/// `(line, variable, numbers)`.
type Entry = (usize, usize, [Option<f64>; 2]);

/// Each number's column has one of its `headings`. With no header, they are the second and the third.
fn entries(path: &Path, names: &[String], headings: [&[&str]; 2]) -> Result<Vec<Entry>, Fault> {
    let (sheet, names) = (Sheet::new(&source::decode(&source::read_bytes(path)?)), Names::new(names));
    let column = |row: &Row, words: &[&str]| {
        words.iter().find_map(|word| row.cells.iter().position(|cell| heading(cell) == *word))
    };
    let has_numbers = |row: &Row| row.cells.iter().any(is_number);
    let is_header =
        |row: &Row| row.width() > 1 && !has_numbers(row) && headings.iter().any(|words| column(row, words).is_some());
    let first = sheet
        .rows
        .iter()
        .position(|row| has_numbers(row) && row.cells.iter().any(|cell| !is_number(cell) && names.get(cell).is_some()));
    let above = &sheet.rows[..first.unwrap_or(sheet.rows.len())];
    let (start, named, columns, width) = match above.iter().rposition(is_header) {
        Some(place) => {
            let header = &sheet.rows[place];
            let columns = headings.map(|words| column(header, words));
            // The first column with a known name, since `reaction` may as well head a formula and `name` a long name.
            let holds_names = |&k: &usize| {
                !columns.contains(&Some(k)) && first.is_some_and(|first| names.get(sheet.rows[first].text(k)).is_some())
            };
            (
                place + 1,
                (0..header.cells.len()).find(holds_names).or(column(header, &NAME)).unwrap_or(0),
                columns,
                header.cells.len(),
            )
        }
        None if first.is_some() && above.iter().all(|row| row.width() == 1) => (above.len(), 0, [Some(1), Some(2)], 3),
        None => {
            let [first, second] = headings.map(|words| words[0]);
            return Err(Fault::new(format!("it needs a header with the columns name, {first} and {second}")));
        }
    };
    let entry = |row: &Row| {
        row.check_width(width)?;
        let [first, second] = columns.map(|column| column.map_or(Ok(None), |column| sheet.number(row, column)));
        let variable = names.find(row.text(named)).map_err(|fault| Fault::at(row.line, fault.cause))?;
        Ok((row.line, variable, [first?, second?]))
    };
    // A row of units has neither a name nor a number.
    let says_something = |row: &&Row| has_numbers(row) || !row.cell(named).is_empty();
    let entries = sheet.rows[start..].iter().filter(says_something).map(entry).collect::<Result<Vec<_>, Fault>>()?;
    if entries.is_empty() { Err(Fault::new("it has no rows below its header")) } else { Ok(entries) }
}

/// Reads a table with the columns name, lower and upper. An empty cell leaves a bound as it is.
pub fn read_bounds(path: impl AsRef<Path>, names: &[String]) -> Result<Vec<Bound>, FileError> {
    let mut seen = HashMap::new();
    let bound = |(line, j, numbers @ [lower, upper]): Entry| match seen.insert(j, (line, numbers)) {
        Some((earlier, other)) if other != numbers => {
            Err(Fault::at(line, format!("`{}` has other bounds in line {earlier}", names[j])))
        }
        _ => Ok(Bound { name: names[j].clone(), lower, upper }),
    };
    let bounds =
        entries(path.as_ref(), names, [LOWER, UPPER]).and_then(|entries| entries.into_iter().map(bound).collect());
    bounds.map_err(|fault| fault.in_file(path.as_ref()))
}

/// Reads a table with the columns name, value and sd. A row with neither number is no measurement.
pub fn read_measurements(path: impl AsRef<Path>, names: &[String]) -> Result<Vec<Measured>, FileError> {
    let measured = |(line, j, [value, sd]): Entry| {
        let lacking = || Fault::at(line, format!("`{}` needs both a value and an sd", names[j]));
        let (value, sd) = value.zip(sd).ok_or_else(lacking)?;
        let measured = Measured { name: names[j].clone(), value, sd };
        measured.check().cloned().map_err(|fault| Fault::at(line, fault.cause))
    };
    let all = |entries: Vec<Entry>| entries.into_iter().filter(|entry| entry.2 != [None; 2]).map(measured).collect();
    entries(path.as_ref(), names, [VALUE, SD]).and_then(all).map_err(|fault| fault.in_file(path.as_ref()))
}

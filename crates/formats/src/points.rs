//! Reads points in the forms that draws are written in, to start chains from.

use std::collections::HashMap;
use std::path::Path;

use crate::error::excerpt;
use crate::output::as_cell;
use crate::{Fault, FileError, source};

const NPY_MAGIC: &[u8] = b"\x93NUMPY";

/// Reads one point from each row of a `.npy` array, or of a CSV table whose header has all of `names`.
/// Other columns, and anything above the header, are passed over.
pub fn read_points(path: impl AsRef<Path>, names: &[String]) -> Result<Vec<Vec<f64>>, FileError> {
    let read = || {
        let bytes = source::read_bytes(path.as_ref())?;
        let points = if bytes.starts_with(NPY_MAGIC) {
            from_npy(&bytes, names.len())
        } else {
            from_csv(&source::decode(&bytes), names)
        }?;
        if points.is_empty() { Err(Fault::new("it holds no points")) } else { Ok(points) }
    };
    read().map_err(|fault| fault.in_file(path.as_ref()))
}

fn from_npy(bytes: &[u8], variables: usize) -> Result<Vec<Vec<f64>>, Fault> {
    let array = npyz::NpyFile::new(bytes).map_err(Fault::new)?;
    if !matches!(array.shape(), [columns] | [_, columns] if *columns == variables as u64) {
        return Err(Fault::new(format!(
            "the array has shape {:?}, but there are {variables} variables",
            array.shape()
        )));
    }
    let by_rows = array.order() == npyz::Order::C;
    let values = array.data::<f64>().map_err(|_| Fault::new("the array must be of type float64"))?;
    let values = values.take(bytes.len()).collect::<Result<Vec<_>, _>>().map_err(Fault::new)?;
    let count = values.len() / variables;
    let entry = |i: usize, j: usize| values[if by_rows { i * variables + j } else { j * count + i }];
    Ok((0..count).map(|i| (0..variables).map(|j| entry(i, j)).collect()).collect())
}

fn from_csv(text: &str, names: &[String]) -> Result<Vec<Vec<f64>>, Fault> {
    // The fewest names that any row lacks, and the first of them.
    let mut nearest = (usize::MAX, &names[0]);
    for separator in *b",;\t" {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
        let mut records = builder.from_reader(text.as_bytes()).into_records().flatten();
        while let Some(header) = records.next() {
            let columns = columns_of(&header, names);
            let mut missing = names.iter().zip(&columns).filter(|named| named.1.is_none());
            if let Some((name, _)) = missing.next() {
                nearest = std::cmp::min_by_key(nearest, (missing.count(), name), |near| near.0);
                continue;
            }
            let filled = records.filter(|record| record.iter().any(|cell| !cell.is_empty()));
            let columns: Vec<_> = columns.into_iter().flatten().collect();
            return filled.map(|record| point(&record, header.len(), &columns, separator)).collect();
        }
    }
    Err(Fault::new(format!("no row is a header that names every variable; `{}` is missing", nearest.1)))
}

/// The column of each name: as it is written, or else in another letter case.
fn columns_of(header: &csv::StringRecord, names: &[String]) -> Vec<Option<usize>> {
    let exact: HashMap<_, _> = header.iter().zip(0..).collect();
    let loose: HashMap<_, _> = header.iter().map(str::to_lowercase).zip(0..).collect();
    let unambiguous = loose.len() == exact.len();
    let column = |name: &String| {
        let spellings = [name.into(), as_cell(name)];
        let found = spellings.iter().find_map(|name| exact.get(name.trim()));
        found.or_else(|| loose.get(&name.to_lowercase()).filter(|_| unambiguous)).copied()
    };
    names.iter().map(column).collect()
}

fn point(record: &csv::StringRecord, width: usize, columns: &[usize], separator: u8) -> Result<Vec<f64>, Fault> {
    let line = record.position().map_or(0, |position| position.line() as usize);
    // Decimal commas between commas would shift every later column.
    if record.iter().skip(width).any(|cell| !cell.is_empty()) {
        return Err(Fault::at(line, format!("this row has {} cells, but the header has {width}", record.len())));
    }
    let cell = |&column: &usize| {
        let text = record.get(column).unwrap_or_default();
        let number = if separator == b';' { text.replace(',', ".").parse() } else { text.parse() };
        let number = number.ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| Fault::at(line, format!("`{}` in column {} is not a number", excerpt(text), column + 1)))
    };
    columns.iter().map(cell).collect()
}

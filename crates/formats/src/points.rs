//! Reads draws, from isotrope or from any other sampler.

use std::collections::HashMap;
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use crate::conditions::Names;
use crate::sheet::{Row, Sheet, header_among, heading, is_number};
use crate::{Fault, FileError, numpy, source};

/// Headings of columns that only count the rows.
const COUNTERS: [&str; 6] = ["", "draw", "iteration", "iter", "unnamed0", "indexlevel0"];

/// Draws as a file holds them.
#[derive(Clone, Debug, PartialEq)]
pub struct Points {
    /// The names of the columns, if it has any.
    pub names: Option<Vec<String>>,
    /// For each chain, draw after draw. A file that does not tell its chains has one.
    pub chains: Vec<Vec<Vec<f64>>>,
}

/// What the columns of a table are.
struct Columns {
    chain: Option<usize>,
    variables: Vec<usize>,
}

impl Columns {
    /// Stan's own statistics end in `__`. After a column `draw` or `chain`, another of that name is a variable.
    fn new(header: &[&str]) -> Self {
        let first = |word: &str| header.iter().position(|name| heading(name) == word && !name.contains(['(', '[']));
        let (chain, counters) = (first("chain"), COUNTERS.map(first));
        let is_variable = |&k: &usize| {
            chain != Some(k)
                && !counters.contains(&Some(k))
                && !header[k].is_empty()
                && (header[k] == "lp__" || !header[k].ends_with("__"))
        };
        Self { chain, variables: (0..header.len()).filter(is_variable).collect() }
    }

    fn points(
        &self,
        header: &[&str],
        rows: impl Iterator<Item = Result<(String, Vec<f64>), Fault>>,
    ) -> Result<Points, Fault> {
        let (mut places, mut chains) = (HashMap::new(), Vec::<Vec<_>>::new());
        for row in rows {
            let (label, point) = row?;
            let place = *places.entry(label).or_insert(chains.len());
            chains.resize(chains.len().max(place + 1), Vec::new());
            chains[place].push(point);
        }
        Ok(Points { names: Some(self.variables.iter().map(|&k| header[k].into()).collect()), chains })
    }
}

/// Reads a CSV or Parquet table, in which a column `chain` tells the chains apart, or a `.npy` array of the shape
/// (draws, variables) or (chains, draws, variables).
pub fn read_draws(path: impl AsRef<Path>) -> Result<Points, FileError> {
    read(path.as_ref(), None)
}

/// Reads points in the given variables, from the same kinds of file. Other columns are passed over.
pub fn read_points(path: impl AsRef<Path>, names: &[String]) -> Result<Vec<Vec<f64>>, FileError> {
    let points = read(path.as_ref(), Some(names))?.chains.concat();
    let fault =
        || Fault::new(format!("a point has {} numbers, but there are {} variables", points[0].len(), names.len()));
    if points[0].len() == names.len() { Ok(points) } else { Err(fault().in_file(path.as_ref())) }
}

fn read(path: &Path, wanted: Option<&[String]>) -> Result<Points, FileError> {
    let read = || {
        let points = match source::read_bytes(path)? {
            bytes if bytes.starts_with(numpy::NPY_MAGIC) => from_npy(&bytes, wanted.is_some()),
            bytes if bytes.starts_with(b"PAR1") => {
                // The library trusts some lengths in a page, and panics if they are wrong.
                std::panic::catch_unwind(|| from_parquet(bytes, wanted))
                    .map_err(|_| Fault::new("the Parquet file is damaged"))?
            }
            bytes => from_csv(&Sheet::new(&source::decode(&bytes)), wanted),
        }?;
        let filled = points.chains.first().and_then(|chain| chain.first()).is_some_and(|point| !point.is_empty());
        if filled { Ok(points) } else { Err(Fault::new("it holds no points")) }
    };
    read().map_err(|fault| fault.in_file(path))
}

/// The columns of a header: those of the `wanted` variables in their order, or else all.
fn columns(header: &[&str], wanted: Option<&[String]>) -> Result<Columns, Fault> {
    let Some(wanted) = wanted else { return Ok(Columns::new(header)) };
    let header: Vec<_> = header.iter().map(|&name| name.to_owned()).collect();
    let known = Names::new(&header);
    let column = |name: &String| {
        known
            .get(name.trim())
            .ok_or_else(|| Fault::new(format!("the header must name every variable; `{name}` is missing")))
    };
    Ok(Columns { chain: None, variables: wanted.iter().map(column).collect::<Result<_, _>>()? })
}

/// A vector is one `point`, or else the draws of one variable.
fn from_npy(bytes: &[u8], point: bool) -> Result<Points, Fault> {
    let (shape, values) = numpy::numbers(bytes)?;
    let (length, width) = match shape[..] {
        [count] => {
            if point {
                (1, count)
            } else {
                (count, 1)
            }
        }
        [length, width] | [_, length, width] => (length, width),
        _ => return Err(Fault::new(format!("the array must have one to three axes, but has the shape {shape:?}"))),
    };
    if let Some(place) = values.iter().position(|value| !value.is_finite()) {
        return Err(Fault::new(format!("row {} of the array holds {}", place / width, values[place])));
    }
    let chain = |chain: &[f64]| chain.chunks(width).map(Vec::from).collect();
    Ok(Points { names: None, chains: values.chunks((length * width).max(1)).map(chain).collect() })
}

fn from_parquet(bytes: Vec<u8>, wanted: Option<&[String]>) -> Result<Points, Fault> {
    let reader = SerializedFileReader::new(bytes::Bytes::from(bytes)).map_err(Fault::new)?;
    let header: Vec<_> =
        reader.metadata().file_metadata().schema().get_fields().iter().map(|field| field.name()).collect();
    let columns = columns(&header, wanted)?;
    let point = |(index, row): (usize, parquet::errors::Result<parquet::record::Row>)| {
        let cells = row.map_err(Fault::new)?.into_columns();
        let number = |&k: &usize| match cells[k].1 {
            Field::Double(value) if value.is_finite() => Ok(value),
            Field::Float(value) if value.is_finite() => Ok(value.into()),
            Field::Long(value) => Ok(value as f64),
            Field::Int(value) => Ok(value.into()),
            _ => Err(Fault::new(format!("`{}` in row {} is not a number", header[k], index + 1))),
        };
        let label = columns.chain.map(|k| cells[k].1.to_string()).unwrap_or_default();
        Ok((label, columns.variables.iter().map(number).collect::<Result<_, _>>()?))
    };
    columns.points(&header, reader.get_row_iter(None).map_err(Fault::new)?.enumerate().map(point))
}

fn from_csv(sheet: &Sheet, wanted: Option<&[String]>) -> Result<Points, Fault> {
    let numbers = |row: &Row| row.cells.iter().filter(|cell| is_number(cell)).count();
    let most = sheet.rows.iter().take(100).map(numbers).max().unwrap_or(0);
    let mut first =
        sheet.rows.iter().position(|row| 2 * numbers(row) > most).ok_or_else(|| Fault::new("it holds no points"))?;
    // pandas heads nameless columns with their numbers.
    let counts =
        |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).zip(0..).all(|(cell, k)| cell.parse() == Ok(k));
    first += usize::from(first == 0 && counts(&sheet.rows[0]) && sheet.rows.len() > 1);
    let rows = &sheet.rows[first..];
    let named = header_among(sheet.rows[..first].iter().enumerate())
        .map(|place| &sheet.rows[place])
        .filter(|header| header.width() > 1 || rows[0].width() == 1);
    let plain: Vec<_> = (0..rows[0].width()).map(|j| format!("x{j}")).collect();
    let header: Vec<_> = match named {
        Some(header) => (0..header.cells.len()).map(|k| header.text(k)).collect(),
        None => plain.iter().map(String::as_str).collect(),
    };
    let mut columns = columns(&header, wanted.filter(|_| named.is_some()))?;
    // A column of notes is no variable.
    columns.variables.retain(|&k| wanted.is_some() || rows.iter().any(|row| is_number(row.cell(k))));
    let point = |row: &Row| {
        row.check_width(header.len())?;
        let label = columns.chain.map(|k| row.cell(k).to_owned()).unwrap_or_default();
        Ok((label, columns.variables.iter().map(|&k| sheet.finite(row, k)).collect::<Result<_, _>>()?))
    };
    columns.points(&header, rows.iter().map(point))
}

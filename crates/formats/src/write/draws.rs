//! Writers of draws.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use npyz::WriterBuilder;
use parquet::basic::{Repetition, Type as Physical};
use parquet::data_type::{DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::Type;
use rayon::prelude::*;

use super::Destination;
use crate::source::is_stream;
use crate::{Fault, FileError};

/// The numbers in a row group of a Parquet file, and its fewest rows.
const GROUP: (usize, usize) = (8_000_000, 256);
/// The numbers that one task formats, and the tasks whose text is held at once.
const TASK_NUMBERS: usize = 20_000;
const TASKS: usize = 32;

/// Draws to write. They are asked for one at a time, so the whole table need never be in memory.
pub struct Table<'a> {
    /// The names of the variables.
    pub names: &'a [String],
    /// The number of draws in each chain.
    pub chain_lengths: &'a [usize],
    /// `fill(chain, draw, values)` writes one draw.
    pub fill: &'a (dyn Fn(usize, usize, &mut [f64]) + Sync),
}

impl Table<'_> {
    fn rows(&self) -> Vec<(usize, usize)> {
        self.chain_lengths
            .iter()
            .enumerate()
            .flat_map(|(chain, &length)| (0..length).map(move |draw| (chain, draw)))
            .collect()
    }
}

type Sink<'a> = &'a mut (dyn Write + Send);

/// A place where draws can be written, in the format that its extension names.
#[derive(Clone, Debug)]
pub struct Output {
    /// The place.
    pub destination: Destination,
    writer: fn(&Table<'_>, Sink<'_>) -> io::Result<()>,
}

impl Output {
    /// Checks, without touching any file that is there, that `path` ends in `.csv`, `.npy` or `.parquet` and can be
    /// written. `-` is CSV on standard output.
    pub fn new(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let writer = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            _ if is_stream(path) => write_csv,
            Some("csv") => write_csv,
            Some("npy") => write_npy,
            Some("parquet") => write_parquet,
            _ => return Err(Fault::new("the name of the output must end in .csv, .npy or .parquet").in_file(path)),
        };
        Ok(Self { destination: Destination::new(path)?, writer })
    }

    /// Writes the table.
    pub fn write(&self, table: &Table<'_>) -> Result<(), FileError> {
        self.destination.write(|sink| (self.writer)(table, sink))
    }
}

/// A name as a CSV cell: a leading apostrophe keeps a spreadsheet from running it as a formula.
fn as_cell(name: &str) -> Cow<'_, str> {
    let formula = name.starts_with(['\t', '\r']) || name.trim_start().starts_with(['=', '+', '-', '@']);
    if formula { format!("'{name}").into() } else { name.into() }
}

fn write_csv(table: &Table<'_>, file: Sink<'_>) -> io::Result<()> {
    let mut header = csv::Writer::from_writer(&mut *file);
    header.write_record(
        ["chain", "draw"].map(String::from).into_iter().chain(table.names.iter().map(|name| as_cell(name).into())),
    )?;
    header.flush()?;
    drop(header);
    let (task_rows, rows) = (TASK_NUMBERS.div_ceil(table.names.len().max(1)), table.rows());
    let [mut texts, mut ready] = [0; 2].map(|_| vec![Vec::new(); TASKS]);
    // One batch is written while the next is formatted.
    for batch in rows.chunks(task_rows * TASKS).chain([&[][..]]) {
        texts.iter_mut().for_each(Vec::clear);
        let format =
            || batch.par_chunks(task_rows).zip(&mut texts).for_each(|(rows, text)| format_rows(table, rows, text));
        rayon::join(|| ready.iter().try_for_each(|text: &Vec<u8>| file.write_all(text)), format).0?;
        std::mem::swap(&mut texts, &mut ready);
    }
    Ok(())
}

fn format_rows(table: &Table<'_>, rows: &[(usize, usize)], text: &mut Vec<u8>) {
    let (mut values, mut digits) = (vec![0.0; table.names.len()], zmij::Buffer::new());
    for &(chain, draw) in rows {
        (table.fill)(chain, draw, &mut values);
        let _ = write!(text, "{chain},{draw}");
        for &value in &values {
            text.push(b',');
            text.extend_from_slice(digits.format(value).as_bytes());
        }
        text.push(b'\n');
    }
}

fn write_npy(table: &Table<'_>, file: Sink<'_>) -> io::Result<()> {
    let (rows, mut values) = (table.rows(), vec![0.0; table.names.len()]);
    // The library gives the header. Its writer would take a dynamic call for each number.
    let options = npyz::WriteOptions::<f64>::new().default_dtype();
    drop(options.shape(&[rows.len() as u64, values.len() as u64]).writer(&mut *file).begin_nd()?);
    for (chain, draw) in rows {
        (table.fill)(chain, draw, &mut values);
        file.write_all(bytemuck::cast_slice(&values))?;
    }
    Ok(())
}

fn write_parquet(table: &Table<'_>, file: Sink<'_>) -> io::Result<()> {
    let field = |(name, kind)| Type::primitive_type_builder(name, kind).with_repetition(Repetition::REQUIRED).build();
    let variables = table.names.iter().map(|name| (name.as_str(), Physical::DOUBLE));
    let fields = [("chain", Physical::INT64), ("draw", Physical::INT64)].into_iter().chain(variables).map(field);
    let fields = fields.map(|field| field.map(Arc::new)).collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("draws").with_fields(fields).build()?;
    let plain =
        WriterProperties::builder().set_dictionary_enabled(false).set_statistics_enabled(EnabledStatistics::None);
    let mut writer = SerializedFileWriter::new(file, schema.into(), plain.build().into())?;
    let (width, mut values) = (table.names.len(), Vec::new());
    for rows in table.rows().chunks((GROUP.0 / width).max(GROUP.1)) {
        values.resize(rows.len() * width, 0.0);
        values.par_chunks_mut(width).zip(rows).for_each(|(values, &(chain, draw))| (table.fill)(chain, draw, values));
        let mut group = writer.next_row_group()?;
        write_column::<Int64Type>(&mut group, rows.iter().map(|row| row.0 as i64))?;
        write_column::<Int64Type>(&mut group, rows.iter().map(|row| row.1 as i64))?;
        (0..width)
            .try_for_each(|j| write_column::<DoubleType>(&mut group, values[j..].iter().step_by(width).copied()))?;
        group.close()?;
    }
    Ok(writer.close().map(drop)?)
}

fn write_column<D: DataType>(
    group: &mut SerializedRowGroupWriter<'_, Sink<'_>>,
    values: impl Iterator<Item = D::T>,
) -> Result<(), ParquetError> {
    let Some(mut column) = group.next_column()? else { return Ok(()) };
    column.typed::<D>().write_batch(&values.collect::<Vec<_>>(), None, None)?;
    column.close()
}

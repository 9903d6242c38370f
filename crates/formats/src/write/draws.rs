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

use super::table::Task;
use super::{Destination, Table};
use crate::source::is_stream;
use crate::{Fault, FileError};

/// The numbers in a row group of a Parquet file, and its fewest rows.
const GROUP: (usize, usize) = (8_000_000, 256);
/// The tasks in a batch of text, for each thread.
const TASKS: usize = 4;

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
    let size = TASKS * rayon::current_num_threads();
    let [mut texts, mut ready] = [0; 2].map(|_| vec![Vec::new(); size]);
    // One batch is written while the next is formatted.
    for batch in table.tasks().chunks(size).chain([&[][..]]) {
        texts.iter_mut().for_each(Vec::clear);
        let format = || batch.par_iter().zip(&mut texts).for_each(|(task, text)| format_rows(table, task, text));
        rayon::join(|| ready.iter().try_for_each(|text: &Vec<u8>| file.write_all(text)), format).0?;
        std::mem::swap(&mut texts, &mut ready);
    }
    Ok(())
}

fn format_rows(table: &Table<'_>, task @ (chain, draws): &Task, text: &mut Vec<u8>) {
    let (mut points, width, mut digits) = (Vec::new(), table.names.len(), zmij::Buffer::new());
    table.gather(std::slice::from_ref(task), &mut points);
    for (row, draw) in draws.clone().enumerate() {
        let _ = write!(text, "{chain},{draw}");
        for &value in &points[row * width..][..width] {
            text.push(b',');
            text.extend_from_slice(digits.format(value).as_bytes());
        }
        text.push(b'\n');
    }
}

fn write_npy(table: &Table<'_>, file: Sink<'_>) -> io::Result<()> {
    let (shape, mut points) = ([table.chain_lengths.iter().sum(), table.names.len()], Vec::new());
    // The library gives the header. Its writer would take a dynamic call for each number.
    let options = npyz::WriteOptions::<f64>::new().default_dtype();
    drop(options.shape(&shape.map(|size| size as u64)).writer(&mut *file).begin_nd()?);
    for task in table.tasks() {
        table.gather(&[task], &mut points);
        file.write_all(bytemuck::cast_slice(&points))?;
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
    for tasks in table.tasks().chunks((GROUP.0 / width).max(GROUP.1).div_ceil(table.task_draws())) {
        table.gather(tasks, &mut values);
        let rows = tasks.iter().flat_map(|(chain, draws)| draws.clone().map(|draw| (*chain as i64, draw as i64)));
        let mut group = writer.next_row_group()?;
        write_column::<Int64Type>(&mut group, rows.clone().map(|row| row.0))?;
        write_column::<Int64Type>(&mut group, rows.map(|row| row.1))?;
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

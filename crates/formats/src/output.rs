//! Writers of draws. A file appears whole or not at all.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use npyz::WriterBuilder;
use rayon::prelude::*;
use tempfile::NamedTempFile;

use crate::{Fault, FileError};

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

/// A place where draws can be written, in the format that its extension names.
#[derive(Clone, Debug)]
pub struct Output {
    given: PathBuf,
    /// The same with symbolic links followed, so that a link is written through and not replaced.
    target: PathBuf,
    writer: fn(&Table<'_>, &File) -> io::Result<()>,
}

impl Output {
    /// Checks, without touching any file that is there, that `path` ends in `.csv` or `.npy` and can be written.
    pub fn new(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let given = path.as_ref().to_owned();
        let writer = match given.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "csv" => write_csv,
            Some(extension) if extension == "npy" => write_npy,
            _ => return Err(Fault::new("the name of the output must end in .csv or .npy").in_file(&given)),
        };
        let output = Self { target: fs::canonicalize(&given).unwrap_or_else(|_| given.clone()), given, writer };
        output.temporary().map_err(|error| output.failure(&error))?;
        Ok(output)
    }

    /// Writes the table beside the path, then moves it into place.
    pub fn write(&self, table: &Table<'_>) -> Result<(), FileError> {
        let attempt = || {
            let file = self.temporary()?;
            (self.writer)(table, file.as_file())?;
            // Without this, a power cut just after the move could cost the old file as well as the new one.
            if self.target.exists() {
                file.as_file().sync_data()?;
            }
            file.persist(&self.target).map(drop).map_err(|failed| failed.error)
        };
        attempt().map_err(|error| self.failure(&error))
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let existing = fs::metadata(&self.target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file() || existing.permissions().readonly()) {
            return Err(io::Error::other("it is read-only, or not a regular file"));
        }
        let folder = self.target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Opened by hand, because tempfile's own files are private to the user.
        let file = tempfile::Builder::new().prefix(".isotrope-").make_in(folder, |path| File::create_new(path))?;
        existing.map_or(Ok(()), |existing| file.as_file().set_permissions(existing.permissions()))?;
        Ok(file)
    }

    fn failure(&self, error: &io::Error) -> FileError {
        Fault::new(format!("cannot write it: {error}")).in_file(&self.given)
    }
}

/// A name as a CSV cell: a leading apostrophe keeps a spreadsheet from running it as a formula.
pub(crate) fn as_cell(name: &str) -> Cow<'_, str> {
    let formula = name.starts_with(['\t', '\r']) || name.trim_start().starts_with(['=', '+', '-', '@']);
    if formula { format!("'{name}").into() } else { name.into() }
}

fn write_csv(table: &Table<'_>, mut file: &File) -> io::Result<()> {
    let mut header = csv::Writer::from_writer(file);
    header.write_record(
        ["chain", "draw"].map(String::from).into_iter().chain(table.names.iter().map(|name| as_cell(name).into())),
    )?;
    header.flush()?;
    let task_rows = TASK_NUMBERS.div_ceil(table.names.len().max(1));
    let mut texts = vec![Vec::new(); TASKS];
    for batch in table.rows().chunks(task_rows * TASKS) {
        texts.iter_mut().for_each(Vec::clear);
        batch.par_chunks(task_rows).zip(&mut texts).try_for_each(|(rows, text)| {
            let (mut values, mut digits) = (vec![0.0; table.names.len()], zmij::Buffer::new());
            for &(chain, draw) in rows {
                (table.fill)(chain, draw, &mut values);
                write!(text, "{chain},{draw}")?;
                for &value in &values {
                    text.push(b',');
                    text.extend_from_slice(digits.format(value).as_bytes());
                }
                text.push(b'\n');
            }
            io::Result::Ok(())
        })?;
        texts.iter().try_for_each(|text| file.write_all(text))?;
    }
    Ok(())
}

fn write_npy(table: &Table<'_>, file: &File) -> io::Result<()> {
    let (rows, mut values) = (table.rows(), vec![0.0; table.names.len()]);
    let options = npyz::WriteOptions::new().default_dtype().shape(&[rows.len() as u64, values.len() as u64]);
    let mut writer = options.writer(BufWriter::with_capacity(1 << 18, file)).begin_nd()?;
    for (chain, draw) in rows {
        (table.fill)(chain, draw, &mut values);
        writer.extend(values.iter().copied())?;
    }
    writer.finish()
}

//! Measures every series, one to a core. Each cell goes into a journal, from which a later run resumes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};

use super::plan::{Failure, Job, Readings, Series, Table};
use crate::Outcome;

/// A series ends after a cell that took this share of the budget, since the next one would not finish.
const NEARLY_SPENT: f64 = 0.45;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub series: String,
    pub size: usize,
    pub seed: u64,
    pub budget: f64,
    pub readings: Readings,
    pub seconds: f64,
    /// When the program that measured it was built.
    build: String,
}

impl Cell {
    pub fn has_converged(&self) -> bool {
        !self.readings.values.is_empty()
    }

    /// Whether measuring again would give the same.
    fn serves(&self, series: &Series, job: Job) -> bool {
        let affordable =
            if self.has_converged() { self.readings.work <= job.budget } else { self.budget >= job.budget };
        (self.size, self.seed) == (job.size, job.seed) && self.series == series.id && affordable
    }
}

/// The cells of each series, by its id.
pub type Results = BTreeMap<String, Vec<Cell>>;

struct Journal {
    known: Vec<Cell>,
    file: Mutex<File>,
    build: String,
}

impl Journal {
    /// A line that an interruption has cut off is left out, and so are those of another build unless they are to be kept.
    fn open(path: &Path, keep: bool) -> Outcome<Self> {
        let build = format!("{:?}", std::env::current_exe()?.metadata()?.modified()?);
        let mut file = File::options().append(true).create(true).open(path)?;
        let text = fs::read_to_string(path)?;
        if !text.is_empty() && !text.ends_with('\n') {
            writeln!(file)?;
        }
        let cells = text.lines().rev().filter_map(|line| serde_json::from_str::<Cell>(line).ok());
        Ok(Self { known: cells.filter(|cell| keep || cell.build == build).collect(), file: Mutex::new(file), build })
    }

    fn cell(&self, series: &Series, job: Job) -> Result<Cell, Failure> {
        if let Some(known) = self.known.iter().find(|cell| cell.serves(series, job)) {
            return Ok(known.clone());
        }
        let (Job { size, seed, budget }, began) = (job, Instant::now());
        let readings = (series.measure)(job).map_err(|error| format!("{} at {size}: {error}", series.id))?;
        let (seconds, build) = (began.elapsed().as_secs_f64(), self.build.clone());
        let cell = Cell { series: series.id.clone(), size, seed, budget, readings, seconds, build };
        let line = serde_json::to_string(&cell)? + "\n";
        self.file.lock().map_err(|_| "another thread has failed")?.write_all(line.as_bytes())?;
        Ok(cell)
    }

    fn series(&self, series: &Series, seed: u64) -> Result<Vec<Cell>, Failure> {
        let mut cells = Vec::<Cell>::new();
        for &size in &series.sizes {
            if cells
                .last()
                .is_some_and(|last| !last.has_converged() || last.readings.work > NEARLY_SPENT * series.budget)
            {
                break;
            }
            cells.push(self.cell(series, Job { size, seed, budget: series.budget })?);
        }
        Ok(cells)
    }
}

pub fn run(tables: &[Table], journal: &Path, seed: u64, keep: bool) -> Outcome<Results> {
    let journal = Journal::open(journal, keep)?;
    let distinct: BTreeMap<_, _> =
        tables.iter().flat_map(|table| &table.lines).map(|line| (&line.series.id, &*line.series)).collect();
    let mut all: Vec<_> = distinct.into_values().collect();
    // The longest go first, so that no core waits at the end.
    all.sort_by(|a, b| b.budget.total_cmp(&a.budget));
    let style = ProgressStyle::with_template("{elapsed:>4} {bar:30} {pos}/{len} series  {wide_msg}")?;
    let (bar, next) = (ProgressBar::new(all.len() as u64).with_style(style), AtomicUsize::new(0));
    let work = || {
        // A cell has one core to itself, so that its times mean something.
        let (pool, mut done) = (rayon::ThreadPoolBuilder::new().num_threads(1).build()?, Results::new());
        while let Some(series) = all.get(next.fetch_add(1, Ordering::Relaxed)) {
            bar.set_message(series.id.clone());
            let cells = pool.install(|| journal.series(series, seed));
            done.insert(series.id.clone(), cells.inspect_err(|_| next.store(all.len(), Ordering::Relaxed))?);
            bar.inc(1);
        }
        Ok::<_, Failure>(done)
    };
    let parts: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..rayon::current_num_threads()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap_or_else(|_| Err("a cell has panicked".into()))).collect()
    });
    bar.finish_and_clear();
    let parts: Vec<_> = parts.into_iter().collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    Ok(parts.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::bench::plan::{Layout, Line};

    #[test]
    fn a_sweep_stops_at_its_budget_and_resumes_from_a_journal_that_was_cut_off() {
        let (folder, calls) = (tempfile::tempdir().unwrap(), Arc::new(AtomicUsize::new(0)));
        let path = folder.path().join("cells.jsonl");
        let sweep = |budget: f64, seed: u64| {
            let counter = calls.clone();
            let measure = move |job: Job| {
                counter.fetch_add(1, Ordering::Relaxed);
                let work = job.size as f64;
                Ok(if work > job.budget {
                    Readings::default()
                } else {
                    Readings { work, ..Readings::of([("steps", work, 0.1)]) }
                })
            };
            let series = Series { budget, ..Series::new("test".into(), ("n", vec![1, 10, 100, 1000]), measure) };
            let table = Table::new("", "", Layout::List, [Line::new(["", ""], series, "steps", None)]);
            let cells = run(&[table], &path, seed, false).unwrap().remove("test").unwrap();
            (cells.iter().map(Cell::has_converged).collect::<Vec<_>>(), calls.swap(0, Ordering::Relaxed))
        };
        assert_eq!(sweep(50.0, 1), (vec![true, true, false], 3));
        assert_eq!(sweep(50.0, 1), (vec![true, true, false], 0));
        let text = fs::read_to_string(&path).unwrap();
        fs::write(&path, &text[..text.len() - 9]).unwrap();
        assert_eq!(sweep(50.0, 1).1, 1);
        assert_eq!(sweep(150.0, 1), (vec![true; 3], 1));
        assert_eq!(sweep(150.0, 2).1, 3);
    }
}

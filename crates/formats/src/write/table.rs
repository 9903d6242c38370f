//! Draws on their way out.

use std::ops::Range;

use rayon::prelude::*;

/// The numbers that one task handles, and the fewest draws that are worth asking for.
const TASK: (usize, usize) = (20_000, 8);

type Fill<'a> = &'a (dyn Fn(usize, Range<usize>, &mut [f64]) + Sync);

/// Draws to write. They are asked for a few at a time, so the whole table need never be in memory.
pub struct Table<'a> {
    /// The names of the variables.
    pub names: &'a [String],
    /// The number of draws in each chain.
    pub chain_lengths: &'a [usize],
    /// `fill(chain, draws, points)` writes some draws of one chain, end to end.
    pub fill: Fill<'a>,
}

/// A chain, and some of its draws.
pub(super) type Task = (usize, Range<usize>);

impl Table<'_> {
    pub(super) fn task_draws(&self) -> usize {
        (TASK.0 / self.names.len().max(1)).max(TASK.1).next_power_of_two()
    }

    pub(super) fn tasks(&self) -> Vec<Task> {
        let size = self.task_draws();
        let of_chain = |(chain, &length): (usize, &usize)| {
            (0..length).step_by(size).map(move |first| (chain, first..length.min(first + size)))
        };
        self.chain_lengths.iter().enumerate().flat_map(of_chain).collect()
    }

    /// Makes `points` the draws of these tasks, on the current rayon pool.
    pub(super) fn gather(&self, tasks: &[Task], points: &mut Vec<f64>) {
        let length = |task: &Task| task.1.len() * self.names.len();
        points.resize(tasks.iter().map(length).sum(), 0.0);
        let mut rest = &mut points[..];
        let parts: Vec<_> = tasks.iter().map(|task| rest.split_off_mut(..length(task)).unwrap_or_default()).collect();
        parts.into_par_iter().zip(tasks).for_each(|(part, (chain, draws))| (self.fill)(*chain, draws.clone(), part));
    }

    /// All draws end to end, chain after chain.
    pub fn to_vec(&self) -> Vec<f64> {
        let mut points = vec![0.0; self.chain_lengths.iter().sum::<usize>() * self.names.len()];
        self.gather(&self.tasks(), &mut points);
        points
    }
}

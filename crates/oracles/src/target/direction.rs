//! Lines through a point: their directions, and their chords.

use std::ops::Range;

use isotrope_linalg_kernels::passes::{self, dot};
use isotrope_linalg_kernels::{Lanes, SparseAxes, SparseAxis, SparseRows};

use super::map::Map;
use super::{PASS_OVERHEAD, Target};
use crate::{Law, OracleError, Stretch};

/// If one of the law's own coordinates changes at most this many rows on average, they serve as the axes.
const SPARSE_AXIS: usize = 8;

/// An encoded direction.
#[derive(Clone, Debug)]
pub struct Direction<'a>(Form<'a>);

#[derive(Clone, Debug)]
enum Form<'a> {
    /// The rates are zero outside the span. Reciprocals cover only the span.
    Dense {
        rates: &'a [f64],
        span: Range<usize>,
        reciprocals: Option<&'a [f64]>,
    },
    Sparse(SparseAxis<'a>),
}

impl<'a> Direction<'a> {
    /// From what [`Target::encode`] gives.
    #[inline]
    pub fn dense(rates: &'a [f64]) -> Self {
        Self(Form::Dense { rates, span: 0..rates.len(), reciprocals: None })
    }

    /// Moves the row `values` by `distance`.
    #[inline(always)]
    pub fn shift(&self, values: &mut [f64], distance: f64) {
        match &self.0 {
            Form::Dense { rates, span, .. } => {
                passes::add_scaled(&mut values[span.clone()], distance, &rates[span.clone()])
            }
            Form::Sparse(axis) => axis.shift(values, distance),
        }
    }

    /// Visits `(row, rate)` for each of the `rows` that changes.
    #[inline]
    pub fn for_each_rate(&self, rows: Range<usize>, mut visit: impl FnMut(usize, f64)) {
        match &self.0 {
            Form::Dense { rates, .. } => rows.filter(|&row| rates[row] != 0.0).for_each(|row| visit(row, rates[row])),
            Form::Sparse(axis) => {
                axis.rates().filter(|(row, _)| rows.contains(row)).for_each(|(row, rate)| visit(row, rate))
            }
        }
    }

    /// The work of finding the chord among the walls, and of one move.
    #[inline]
    pub fn work(&self) -> u64 {
        match &self.0 {
            Form::Dense { span, .. } => span.len() as u64 + PASS_OVERHEAD,
            Form::Sparse(axis) => axis.work(),
        }
    }
}

/// `n` independent directions of unit length, along which moves are cheapest.
#[derive(Clone, Copy, Debug)]
pub struct Axes<'a>(Source<'a>);

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Columns { columns: &'a [f64], reciprocals: &'a [f64], spans: &'a [Range<usize>], length: usize },
    Sparse(&'a SparseAxes),
    Diagonal { scales: &'a [f64], block: usize },
}

impl<'a> Axes<'a> {
    /// One of the directions. It may be written into `room`, which is as long as a cursor.
    #[inline(always)]
    pub fn get(self, axis: usize, room: &'a mut [f64]) -> Direction<'a> {
        match self.0 {
            Source::Columns { columns, reciprocals, spans, length } => {
                let (first, span) = (axis * length, spans[axis].clone());
                let reciprocals = Some(&reciprocals[first..][span.clone()]);
                Direction(Form::Dense { rates: &columns[first..][..length], span, reciprocals })
            }
            Source::Sparse(axes) => Direction(Form::Sparse(axes.get(axis))),
            Source::Diagonal { scales, block } => {
                room.fill(0.0);
                (axis..scales.len()).step_by(block).for_each(|row| room[row] = scales[row]);
                Direction::dense(room)
            }
        }
    }
}

impl Target {
    /// Makes the law's own coordinates the axes, if each changes few rows, as a move between two coordinates of a
    /// simplex does. They also suit a singular power, whose tiny bases would block any move that changes them all.
    #[must_use]
    pub fn with_sparse_axes(self, law: &Law) -> Self {
        let entries = law.forms.nonzeros() + law.dimension() + law.powers.bases.matrix.nonzeros();
        if law.is_opaque() || (entries > SPARSE_AXIS * law.dimension() && !self.singular) {
            return self;
        }
        let axis = |(k, column): (usize, &[(usize, f64)])| {
            let length = match &*self.inverse {
                Stretch::Diagonal(scales) => scales[k].abs(),
                Stretch::Dense(matrix) => dot(matrix.col_as_slice(k), matrix.col_as_slice(k)).sqrt(),
            };
            column.iter().map(|&(row, entry)| (row, entry / (self.lengths[row] * length))).collect::<Vec<_>>()
        };
        let axes = SparseRows::from_rows(self.length(), law.linear_rows().transpose().iter().enumerate().map(axis));
        Self { sparse_axes: Some(SparseAxes::new(&axes, |row| (self.lower[row], self.upper[row])).into()), ..self }
    }

    /// The axes, if each changes only a few rows.
    pub fn sparse_axes(&self) -> Option<&SparseAxes> {
        self.sparse_axes.as_deref()
    }

    /// The axes. The first call may prepare a table for them.
    pub fn axes(&self) -> Axes<'_> {
        Axes(match (&self.sparse_axes, &*self.map) {
            (Some(axes), _) => Source::Sparse(axes),
            (None, Map::Diagonal { scales, dimension }) => {
                Source::Diagonal { scales, block: Lanes::padded(*dimension) }
            }
            (None, Map::Dense(map)) => {
                let reciprocals = self.reciprocals.get_or_init(|| {
                    let mut all = map.columns.clone();
                    all.iter_mut().for_each(|value| *value = passes::reciprocal(*value));
                    all
                });
                Source::Columns { columns: &map.columns, reciprocals, spans: &map.column_spans, length: self.length() }
            }
        })
    }

    /// The range `(back, ahead)`, around 0, of moves that stay within the walls.
    #[inline(always)]
    pub fn wall_chord(&self, values: &[f64], direction: &Direction<'_>) -> (f64, f64) {
        match &direction.0 {
            Form::Dense { span, reciprocals: Some(reciprocals), .. } => {
                passes::chord(self.walls().part(span.clone()), &values[span.clone()], reciprocals)
            }
            Form::Dense { rates, .. } => passes::chord_of_rates(self.walls(), values, rates),
            Form::Sparse(axis) => axis.chord(values),
        }
    }

    /// Whether a move by `distance` stays within the walls.
    #[inline]
    pub fn walls_allow(&self, values: &[f64], direction: &Direction<'_>, distance: f64) -> bool {
        if let Form::Dense { rates, span, .. } = &direction.0 {
            return passes::within(
                self.walls().part(span.clone()),
                &values[span.clone()],
                distance,
                &rates[span.clone()],
            );
        }
        let (back, ahead) = self.wall_chord(values, direction);
        (back..=ahead).contains(&distance)
    }

    /// The range of moves that stay within the walls, and within every body that knows its chords.
    #[inline]
    pub fn chord(
        &self,
        values: &[f64],
        direction: &Direction<'_>,
        scratch: &mut [f64],
    ) -> Result<(f64, f64), OracleError> {
        let (mut back, mut ahead) = self.wall_chord(values, direction);
        for piece in &self.pieces {
            // Only a law without bodies has sparse axes.
            if let (Some(chords), Form::Dense { rates, .. }) = (piece.body.as_chords(), &direction.0) {
                let (rows, scratch) = (piece.rows.clone(), &mut self.split(scratch).bodies[piece.scratch.clone()]);
                let own = chords.chord(&values[rows.clone()], &rates[rows], scratch)?;
                (back, ahead) = (back.max(own.0), ahead.min(own.1));
            }
        }
        Ok((back, ahead))
    }

    /// The first and second derivative, along a direction, of the Gaussian and exponential part of the energy.
    #[inline]
    pub fn quadratic_along(&self, values: &[f64], direction: &Direction<'_>) -> (f64, f64) {
        let (factors, weighted) = self.factors();
        match &direction.0 {
            _ if weighted.is_empty() => (0.0, 0.0),
            Form::Dense { rates, span, .. } => {
                let first = span.start.max(weighted.start);
                let rows = first..span.end.min(weighted.end).max(first);
                factors.part(rows.clone()).along(&values[rows.clone()], &rates[rows])
            }
            Form::Sparse(axis) => axis.rates().fold((0.0, 0.0), |(first, second), (row, rate)| {
                let precision = factors.precisions[row];
                (first + (precision * values[row] + factors.slopes[row]) * rate, second + precision * rate * rate)
            }),
        }
    }
}

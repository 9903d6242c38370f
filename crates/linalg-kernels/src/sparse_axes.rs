//! Chords of a polytope along directions that change only a few of its rows.

use crate::SparseRows;

/// The work of a step along such an axis, and of each row that it changes. Scalar code pays far more for a row than a
/// SIMD pass does.
const WORK: (u64, u64) = (50, 10);

/// One row that an axis changes.
#[derive(Clone, Copy, Debug)]
struct Crossing {
    row: usize,
    rate: f64,
    reciprocal: f64,
    /// The row's limits behind and ahead.
    limits: (f64, f64),
}

/// Directions, with the limits of the rows that they change.
#[derive(Debug)]
pub struct SparseAxes {
    crossings: Vec<Crossing>,
    /// Where the crossings of each axis start.
    starts: Vec<usize>,
}

/// One of the [`SparseAxes`].
#[derive(Clone, Copy, Debug)]
pub struct SparseAxis<'a>(&'a [Crossing]);

impl SparseAxes {
    /// Each of the `axes` lists its rates, and each row has `(lower, upper)` limits.
    pub fn new(axes: &SparseRows, limits: impl Fn(usize) -> (f64, f64)) -> Self {
        let crossing = |&(row, rate): &(usize, f64)| {
            let (lower, upper) = limits(row);
            let limits = if rate > 0.0 { (lower, upper) } else { (upper, lower) };
            Crossing { row, rate, reciprocal: 1.0 / rate, limits }
        };
        let mut starts = vec![0];
        axes.iter().for_each(|axis| starts.push(starts[starts.len() - 1] + axis.len()));
        Self { crossings: axes.iter().flatten().map(crossing).collect(), starts }
    }

    /// One of them.
    #[inline(always)]
    pub fn get(&self, axis: usize) -> SparseAxis<'_> {
        SparseAxis(&self.crossings[self.starts[axis]..self.starts[axis + 1]])
    }
}

impl SparseAxis<'_> {
    /// The range `(back, ahead)` of moves that keep the row `values` within their limits.
    #[inline(always)]
    pub fn chord(self, values: &[f64]) -> (f64, f64) {
        let ([back], [ahead]) = self.chords([values]);
        (back, ahead)
    }

    #[inline(always)]
    fn chords<const N: usize>(self, points: [&[f64]; N]) -> ([f64; N], [f64; N]) {
        let (mut back, mut ahead) = ([f64::NEG_INFINITY; N], [f64::INFINITY; N]);
        for Crossing { row, reciprocal, limits, .. } in self.0 {
            let values: [_; N] = std::array::from_fn(|k| points[k][*row]);
            for k in 0..N {
                let (behind, before) = ((limits.0 - values[k]) * reciprocal, (limits.1 - values[k]) * reciprocal);
                // Plain comparisons compile to one instruction each, where `max` and `min` also test for NaN.
                back[k] = if back[k] > behind { back[k] } else { behind };
                ahead[k] = if ahead[k] < before { ahead[k] } else { before };
            }
        }
        (back, ahead)
    }

    /// Moves the row values of each of some `points` to its own share of the way along its chord.
    #[inline(always)]
    pub fn slide<const N: usize>(self, points: &mut [&mut [f64]; N], shares: [f64; N]) {
        let (back, ahead) = self.chords::<N>(std::array::from_fn(|k| &*points[k]));
        let distances: [_; N] = std::array::from_fn(|k| back[k] + shares[k] * (ahead[k] - back[k]));
        for (row, rate) in self.rates() {
            (0..N).for_each(|k| points[k][row] += distances[k] * rate);
        }
    }

    /// Moves the row `values` by `distance`.
    #[inline(always)]
    pub fn shift(self, values: &mut [f64], distance: f64) {
        self.rates().for_each(|(row, rate)| values[row] += distance * rate);
    }

    /// `(row, rate)` for each row that it changes.
    #[inline(always)]
    pub fn rates(self) -> impl Iterator<Item = (usize, f64)> {
        self.0.iter().map(|crossing| (crossing.row, crossing.rate))
    }

    /// The work of a chord and a move.
    #[inline(always)]
    pub fn work(self) -> u64 {
        WORK.0 + WORK.1 * self.0.len() as u64
    }
}

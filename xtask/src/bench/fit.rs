//! Exponents with their confidence intervals, and what they say about a bound.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::plan::Line;
use super::sweep::Cell;

/// A range of sizes under this factor, or an interval that reaches farther than this to either side, tells nothing.
const SHORT: (f64, f64) = (2.5, 0.5);

/// The slope of a line through logarithms, and half the width of its 95% interval.
#[derive(Clone, Copy, Debug)]
pub struct Exponent {
    pub value: f64,
    pub margin: f64,
}

/// From at least three `(size, value, error of its logarithm)`. The interval is the wider of those that the stated errors
/// and the scatter about the line give, so a curve that bends gets a wide one.
pub fn exponent(points: &[(f64, f64, f64)]) -> Option<Exponent> {
    let (count, students) = (points.len() as f64, StudentsT::new(0.0, 1.0, points.len() as f64 - 2.0).ok()?);
    let mean = |of: &dyn Fn(&(f64, f64, f64)) -> f64| points.iter().map(of).sum::<f64>() / count;
    let (x, y) = (mean(&|point| point.0.ln()), mean(&|point| point.1.ln()));
    let spread = mean(&|point| (point.0.ln() - x).powi(2));
    let value = mean(&|point| (point.0.ln() - x) * (point.1.ln() - y)) / spread;
    let scatter = mean(&|point| (point.1.ln() - y - value * (point.0.ln() - x)).powi(2)) / (count - 2.0) / spread;
    let stated = mean(&|point| ((point.0.ln() - x) * point.2).powi(2)) / count / (spread * spread);
    let margin = (students.inverse_cdf(0.975) * scatter.sqrt()).max(1.96 * stated.sqrt());
    (value + margin).is_finite().then_some(Exponent { value, margin })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Better,
    Agrees,
    Worse,
    TooShort,
}

/// One line's measurements.
pub struct Curve<'a> {
    pub line: &'a Line,
    /// `(size, value, error of its logarithm)` of the cells that have converged.
    pub points: Vec<(f64, f64, f64)>,
    /// The size of the cell that has not, if there is one.
    pub failed: Option<usize>,
}

impl<'a> Curve<'a> {
    pub fn new(line: &'a Line, cells: &[Cell]) -> Self {
        let point =
            |cell: &Cell| cell.readings.values.get(line.quantity).map(|value| (cell.size as f64, value.0, value.1));
        let failed = cells.iter().find(|cell| !cell.has_converged()).map(|cell| cell.size);
        Self { line, points: cells.iter().filter_map(point).collect(), failed }
    }

    pub fn exponent(&self) -> Option<Exponent> {
        exponent(&self.points)
    }

    /// The exponent that the bound has over the same sizes, logarithms included.
    pub fn bound_exponent(&self) -> Option<f64> {
        let at = &self.line.bound.as_ref()?.at;
        exponent(&self.points.iter().map(|point| (point.0, at(point.0), 0.0)).collect::<Vec<_>>()).map(|fit| fit.value)
    }

    /// `None` if there is no bound to judge by, and the range is long enough.
    pub fn verdict(&self) -> Option<Verdict> {
        let long = self.points.first().zip(self.points.last()).is_some_and(|(first, last)| last.0 >= SHORT.0 * first.0);
        let Some(Exponent { value, margin }) = self.exponent().filter(|_| long) else { return Some(Verdict::TooShort) };
        let sign = if self.line.bound.as_ref().is_some_and(|bound| bound.from_below) { -1.0 } else { 1.0 };
        match self.bound_exponent().map(|bound| sign * (value - bound)) {
            Some(excess) if excess < -margin - 0.005 => Some(Verdict::Better),
            Some(excess) if excess > margin + 0.005 => Some(Verdict::Worse),
            _ if margin > SHORT.1 => Some(Verdict::TooShort),
            bound => bound.map(|_| Verdict::Agrees),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn intervals_cover_the_exponent_even_when_no_error_is_stated() {
        const TRIALS: usize = 4000;
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut point = |n: f64| (n, 7.0 * n.powf(1.5) * (0.2 * rng.sample::<f64, _>(StandardNormal)).exp(), 0.0);
        let fits: Vec<_> =
            (0..TRIALS).map(|_| exponent(&[8.0, 16.0, 32.0, 64.0, 128.0].map(&mut point)).unwrap()).collect();
        let covers = |share: f64| {
            let covered = fits.iter().filter(|fit| (fit.value - 1.5).abs() < share * fit.margin).count();
            (covered as f64 / TRIALS as f64 - 0.95).abs() < 4.5 * (0.95 * 0.05 / TRIALS as f64).sqrt()
        };
        // The normal quantile in place of Student's would give 0.62 of the margin.
        assert!(covers(1.0) && !covers(0.62));
        assert!(exponent(&[(8.0, 1.0, 0.1), (16.0, 2.0, 0.1)]).is_none());
    }
}

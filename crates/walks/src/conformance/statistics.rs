//! The statistics that the tests compare, and their standard errors.

/// A point is near the boundary if it leaves the set when moved out from the mean by one of these factors.
const STRETCHES: [f64; 2] = [1.02, 1.2];

fn pairs(dimension: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..dimension).flat_map(|k| (0..=k).map(move |l| (l, k)))
}

/// The statistics of a point in isotropic coordinates.
pub(super) fn statistics(point: &[f64], holds: impl Fn(&[f64]) -> bool) -> Vec<f64> {
    let near_boundary = |stretch: f64| f64::from(!holds(&point.iter().map(|y| stretch * y).collect::<Vec<_>>()));
    let products = pairs(point.len()).map(|(k, l)| point[k] * point[l]);
    point
        .iter()
        .copied()
        .chain(products)
        .chain([point.iter().map(|y| y * y).sum()])
        .chain(STRETCHES.map(near_boundary))
        .collect()
}

/// One of the statistics in words.
pub(super) fn describe(dimension: usize, index: usize) -> String {
    let names = (0..dimension).map(|k| format!("the mean of y{k}"));
    let mut names =
        names.chain(pairs(dimension).map(|(k, l)| format!("the mean of y{k} y{l}"))).chain(["the mean of |y|²".into()]);
    names.nth(index).unwrap_or_else(|| "the share of points near the boundary".into())
}

/// The means of some statistics.
#[derive(Clone, Debug, Default)]
pub(super) struct Estimates {
    pub means: Vec<f64>,
    squared_errors: Vec<f64>,
}

impl Estimates {
    /// From independent observations of all of them.
    pub fn of(observations: impl Iterator<Item: AsRef<[f64]>>) -> Self {
        let (mut sums, mut count) = (Vec::new(), 0.0);
        for observation in observations {
            sums.resize(observation.as_ref().len(), (0.0, 0.0));
            sums.iter_mut().zip(observation.as_ref()).for_each(|(sum, x)| *sum = (sum.0 + x, sum.1 + x * x));
            count += 1.0;
        }
        let estimate =
            |(sum, squares): (f64, f64)| (sum / count, (squares / count - (sum / count).powi(2)) / (count - 1.0));
        let (means, squared_errors) = sums.into_iter().map(estimate).unzip();
        Self { means, squared_errors }
    }

    /// By how many standard errors each mean differs from that of `other`, or from 0.
    pub fn scores(&self, other: Option<&Self>) -> Vec<f64> {
        let score = |k: usize| {
            let (mean, squared_error) = other.map_or((0.0, 0.0), |other| (other.means[k], other.squared_errors[k]));
            (self.means[k] - mean).abs() / (self.squared_errors[k] + squared_error).max(f64::MIN_POSITIVE).sqrt()
        };
        (0..self.means.len()).map(score).collect()
    }
}

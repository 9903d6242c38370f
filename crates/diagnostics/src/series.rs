//! All diagnostics of a series from one sort.

use isotrope_linalg_kernels::passes::{range, sum};
use rayon::prelude::*;

use crate::autocovariance::{centre, centred_ess, indicator_ess};
use crate::order::Order;
use crate::scores::NormalScores;

/// How well the chains have explored one variable. All three are NaN for a series that is constant, is not finite,
/// or has under four draws in a chain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diagnosis {
    /// The larger of the split R-hats of the ranks and of the ranked distances from the median.
    pub rhat: f64,
    /// The ESS of the rank-normalized draws.
    pub bulk_ess: f64,
    /// The smaller ESS of the indicators of the 5% and 95% quantiles.
    pub tail_ess: f64,
}

impl Diagnosis {
    const UNDEFINED: Self = Self { rhat: f64::NAN, bulk_ess: f64::NAN, tail_ess: f64::NAN };

    /// The smaller of bulk and tail ESS, and 0 where they are undefined.
    pub fn ess(&self) -> f64 {
        self.bulk_ess.min(self.tail_ess).max(0.0)
    }
}

/// Diagnoses `variables` series on all cores. `fill(variable, series)` writes one of them, chain after chain, each
/// chain with `length` draws.
///
/// # Panics
/// If a series has more than `u32::MAX` draws.
pub fn diagnose(
    variables: usize,
    chains: usize,
    length: usize,
    fill: impl Fn(usize, &mut [f64]) + Sync,
) -> Vec<Diagnosis> {
    assert!(u32::try_from(chains * length).is_ok(), "a series has too many draws");
    if length < 4 || chains == 0 {
        return vec![Diagnosis::UNDEFINED; variables];
    }
    let scores = NormalScores::new(chains * (length / 2 * 2));
    // Each task sets up its buffers once, so tasks should be few.
    let batch = variables / (2 * rayon::current_num_threads() - 1);
    let one = |workspace: &mut Workspace, variable| {
        workspace.series.resize(chains * length, 0.0);
        fill(variable, &mut workspace.series);
        workspace.diagnose(&scores, chains, length)
    };
    (0..variables).into_par_iter().with_min_len(batch.max(1)).map_init(Workspace::default, one).collect()
}

#[derive(Default)]
struct Workspace {
    series: Vec<f64>,
    order: Order,
}

impl Workspace {
    fn diagnose(&mut self, scores: &NormalScores, chains: usize, length: usize) -> Diagnosis {
        let Self { series, order } = self;
        let Some(range) = sum(series).is_finite().then(|| range(series)).filter(|range| range.0 < range.1) else {
            return Diagnosis::UNDEFINED;
        };
        let half = length / 2;
        order.sort(series, range);
        let quantiles = tail_quantiles(series, order);
        // Splitting drops the middle draw of an odd chain, but the quantiles still count it.
        if length % 2 == 1 {
            let mut places = 0..;
            series.retain(|_| places.next().is_some_and(|place| place % length != half));
            order.sort(series, range);
        }
        let [low, high] = quantiles.map(|quantile| order.count_up_to(series, quantile));
        // An indicator and its complement have the same ESS, and the rare one is quicker to write down.
        let [low_ess, high_ess] =
            [0..low, high..series.len()].map(|ranks| indicator_ess(order.places(ranks), 2 * chains, half));

        let normal = scores.assign(order);
        let bulk = centre(normal, half);
        let bulk_ess = centred_ess(normal, half, bulk);
        order.fold(series);
        let folded = centre(scores.assign(order), half);
        Diagnosis { rhat: bulk.rhat().max(folded.rhat()), bulk_ess, tail_ess: low_ess.min(high_ess) }
    }
}

/// The 5% and 95% quantiles, interpolated as R's default does.
fn tail_quantiles(values: &[f64], order: &Order) -> [f64; 2] {
    [0.05, 0.95].map(|share| {
        let rank = values.len() as f64 * share + (1.0 - share);
        let (below, weight) = (rank as usize, rank.fract());
        (1.0 - weight) * values[order.place(below - 1)] + weight * values[order.place(below)]
    })
}

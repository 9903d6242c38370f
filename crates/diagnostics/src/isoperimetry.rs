//! How much of a law lies near a hyperplane, and how often a walk crosses one.
//!
//! The true constants are infima over all sets. Halfspaces give upper bounds, which the KLS conjecture says are within a
//! constant factor of the truth.
//!
//! **Reference.** Kannan, Lovász and Simonovits, "Isoperimetric problems for convex bodies and a localization lemma",
//! Discrete Comput. Geom. 13, 1995.

/// The cuts that are tried, as the shares of the draws below them.
const CUTS: [f64; 5] = [0.2, 0.35, 0.5, 0.65, 0.8];
/// A density is measured between the quantiles this far to either side.
const WINDOW: f64 = 0.05;

fn quantiles(values: impl Iterator<Item = f64>) -> impl Fn(f64) -> f64 {
    let mut sorted: Vec<_> = values.collect();
    sorted.sort_by(f64::total_cmp);
    move |share| sorted.get((share * sorted.len() as f64) as usize).copied().unwrap_or(f64::NAN)
}

/// The least conductance of a few parallel halfspaces: the chance that a step from the smaller side leaves it.
/// Each chain gives the heights of consecutive points of a stationary walk along one direction, with no thinning.
///
/// ```
/// // A walk that goes around ten points in turn leaves either half in one step of five.
/// let heights: Vec<f64> = (0..10_000).map(|step| f64::from(step % 10)).collect();
/// assert!((isotrope_diagnostics::conductance(&[heights]) - 0.2).abs() < 1e-3);
/// ```
pub fn conductance(chains: &[Vec<f64>]) -> f64 {
    let (quantile, pairs) =
        (quantiles(chains.iter().flatten().copied()), chains.iter().flat_map(|chain| chain.windows(2)));
    let at = |share: f64| {
        let level = quantile(share);
        let crossings = pairs.clone().filter(|pair| (pair[0] < level) != (pair[1] < level)).count();
        let below = pairs.clone().filter(|pair| pair[0] < level).count();
        crossings as f64 / (2 * below.min(pairs.clone().count() - below)) as f64
    };
    CUTS.into_iter().map(at).fold(f64::NAN, f64::min)
}

/// The measure of the median hyperplane over that of a side, which is least there if the law is log-concave.
/// Each draw gives its height, and how fast the height can change there for a unit of length in the metric. For a unit
/// normal in the Euclidean metric that is 1.
pub fn halfspace_expansion(draws: &[(f64, f64)]) -> f64 {
    let quantile = quantiles(draws.iter().map(|draw| draw.0));
    let slab = quantile(0.5 - WINDOW)..quantile(0.5 + WINDOW);
    let rates: f64 = draws.iter().filter(|draw| slab.contains(&draw.0)).map(|draw| draw.1).sum();
    2.0 * rates / draws.len() as f64 / (slab.end - slab.start)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::{Exp1, StandardNormal};

    use super::*;

    const COUNT: usize = 400_000;

    #[test]
    fn an_autoregression_has_its_known_conductance() {
        let (mut rng, correlation) = (ChaCha8Rng::seed_from_u64(1), 0.9f64);
        let next = |x: &f64| Some(correlation * x + rng.sample::<f64, _>(StandardNormal));
        let heights: Vec<_> = std::iter::successors(Some(0.0), next).take(COUNT).collect();
        let exact = correlation.acos() / std::f64::consts::PI;
        // Crossings come in bursts, which about doubles the error of their count.
        let agrees = |found: f64| (found / exact - 1.0).abs() < 4.5 * 2.0 / (exact * COUNT as f64).sqrt();
        let thinned = heights.iter().copied().step_by(2).collect();
        assert!(agrees(conductance(&[heights])) && !agrees(conductance(&[thinned])));
    }

    #[test]
    fn an_exponential_law_has_its_known_expansion_in_two_metrics() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let heights: Vec<f64> = (0..COUNT).map(|_| rng.sample(Exp1)).collect();
        let found =
            |rate: fn(f64) -> f64| halfspace_expansion(&heights.iter().map(|&x| (x, rate(x))).collect::<Vec<_>>());
        let agrees = |found: f64, exact: f64| (found / exact - 1.0).abs() < 4.5 / (2.0 * WINDOW * COUNT as f64).sqrt();
        assert!(agrees(found(|_| 1.0), 1.0) && agrees(found(|x| x), 2f64.ln()) && !agrees(found(|x| x), 1.0));
    }
}

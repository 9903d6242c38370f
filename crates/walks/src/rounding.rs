//! Isotropic rounding by sampling, from one interior point.
//!
//! A narrow Gaussian around the point makes any law easy to sample. Annealing doubles its width in each phase, until it
//! no longer holds the chains back, and then drops it. A law with no finite mass never gets that far.

use faer::Mat;
use isotrope_linalg_kernels::{dense, small};
use isotrope_oracles::{Control, Factor, Law, OracleError, Progress, Stage, Stretch, Target, Transform};

use crate::driver::{FARTHEST_REACH, mixes_within};
use crate::{Annealer, Billiard, BoundWalk, Fit, WalkError};

/// Effective samples in a phase, for each dimension and besides: on the way, and at the end.
const ESS_ON_THE_WAY: (usize, usize) = (3, 60);
const ESS_AT_THE_END: (usize, usize) = (10, 300);
/// The Gaussian is dropped once its energy has a variance under this, and the draws one under this share of its own.
/// In a direction that it alone holds, those are at least 0.5 and 0.36.
const HARMLESS: (f64, f64) = (0.25, 0.1);
/// A law that is this many times wider than at its start has no finite mass, unless it is known to have.
const MOST_GROWTH: f64 = 1e8;
/// Phases without the Gaussian that may fail to mix.
const LAST_ATTEMPTS: usize = 4;

/// What rounding has found.
#[derive(Clone, Debug)]
pub enum Roundness {
    /// Coordinates in which the law has nearly mean 0 and unit covariance.
    Round {
        /// The coordinates.
        transform: Transform,
        /// False if the chains never mixed. The coordinates are valid all the same.
        settled: bool,
    },
    /// The law has no finite mass. It runs off along this direction, in the coordinates that were given.
    Unbounded(Vec<f64>),
}

/// Whether the billiard walk mixes so well in these coordinates that rounding would cost more than it saves. It costs
/// over ten effective samples for each dimension, so the more dimensions there are, the more is put up with.
pub fn is_round_enough(target: &Target, seed: u64, control: &Control<'_>) -> Result<bool, WalkError> {
    if (Billiard::FACTORY.fit)(target) == Fit::Unable {
        return Ok(false);
    }
    let walk = BoundWalk { name: Billiard::FACTORY.name, walk: Box::new(Billiard::new(target)) };
    // A round body takes about one reflection for each dimension.
    let (n, reflection) = (target.dimension() as f64, (target.energy_work() + target.gradient_work()) as f64);
    mixes_within(target, walk, (n / 20.0).clamp(3.0, 20.0) * (n + 10.0) * reflection, seed, control)
}

/// Rounds `law`, starting from coordinates whose origin is strictly inside. Their shape is only a hint.
/// `finite` promises that the law has a finite mass.
pub fn round_by_sampling(
    law: &Law,
    start: Transform,
    finite: bool,
    seed: u64,
    control: &Control<'_>,
) -> Result<Roundness, WalkError> {
    let (n, target) = (law.dimension(), Target::new(law, start.clone()));
    let mut scales = Vec::new();
    for axis in 0..n {
        control.check()?;
        // The geometric mean of the two reaches is two standard deviations of a Gaussian, even far out in its tail.
        let mut product = 1.0;
        for side in [-1.0, 1.0] {
            let direction: Vec<_> = (0..n).map(|k| side * f64::from(k == axis)).collect();
            let reach = target.reach(&direction, 2.0, FARTHEST_REACH)?;
            if reach > FARTHEST_REACH / 2.0 {
                return Ok(Roundness::Unbounded(direction));
            }
            product *= reach;
        }
        let scale = Some(product.sqrt() / 2.0).filter(|scale| scale.is_normal());
        scales.push(scale.ok_or_else(|| OracleError("the density is zero right beside the starting point".into()))?);
    }
    let inverse = Stretch::Diagonal(scales.iter().map(|scale| 1.0 / scale).collect());
    let near = start.clone().after(Transform { origin: vec![0.0; n], matrix: Stretch::Diagonal(scales), inverse });
    let distances = near.undoing();

    let report = |_: Progress| control.report(Stage::Rounding, None);
    let control = &Control { observer: Some(&report), ..*control };
    let (mut annealer, mut width) = (Annealer::new(near.clone(), seed), 2.0);
    loop {
        let mut held = law.clone();
        held.add_forms(&distances, |_| Factor::gaussian(0.0, width));
        let draws = annealer.phase(&held, ESS_ON_THE_WAY.0 * n + ESS_ON_THE_WAY.1, control)?.draws;
        let scores: Vec<_> = (0..draws.ncols()).map(|t| near.undo(draws.col_as_slice(t))).collect();
        if is_harmless(Mat::from_fn(n, scores.len(), |k, t| scores[t][k] / width)) {
            break;
        }
        width *= 2.0;
        if width > if finite { FARTHEST_REACH } else { MOST_GROWTH } {
            return Ok(Roundness::Unbounded(start.undo(draws.col_as_slice(draws.ncols() - 1))));
        }
    }
    let mut settled = false;
    for _ in 0..LAST_ATTEMPTS {
        settled = settled || annealer.phase(law, ESS_AT_THE_END.0 * n + ESS_AT_THE_END.1, control)?.mixed;
    }
    Ok(Roundness::Round { transform: annealer.into_transform(), settled })
}

/// Whether a standard Gaussian weight has little hold on draws, which are the columns of `scores`.
fn is_harmless(scores: Mat<f64>) -> bool {
    let largest_variance = |mut draws: Mat<f64>| {
        let count = draws.ncols() as f64;
        for row in draws.row_iter_mut() {
            let mean = row.as_ref().sum() / count;
            row.iter_mut().for_each(|x| *x -= mean);
        }
        let mut values = vec![0.0; draws.nrows()];
        small::eigen_into(dense::product(draws.as_ref(), draws.transpose()).as_ref(), &mut values, None);
        values[values.len() - 1] / count
    };
    let energies = Mat::from_fn(1, scores.ncols(), |_, t| scores.col(t).squared_norm_l2() / 2.0);
    largest_variance(energies) < HARMLESS.0 && largest_variance(scores) < HARMLESS.1
}

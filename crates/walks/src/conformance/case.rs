//! A law together with exact draws from it.

use faer::Mat;
use isotrope_linalg_kernels::dense;
use isotrope_oracles::{Cursor, Law, Stretch, Target, Transform};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Exp1;

use super::STARTS;
use super::statistics::{Estimates, statistics};

/// The effective samples of the long run: usually, and where a bias of 2% of a standard deviation must show.
const ESS: (usize, usize) = (3000, 200_000);
/// Exact draws for each effective sample.
const REFERENCE: usize = 8;

type Energy = dyn Fn(&[f64]) -> f64 + Send + Sync;

/// A target, with a second description of its law that no walk sees.
pub struct Case {
    name: &'static str,
    target: Target,
    transform: Transform,
    energy: Box<Energy>,
    /// Exact draws, in the target's coordinates.
    starts: Vec<Vec<f64>>,
    moments: Estimates,
    ess: usize,
}

/// How a standard case differs from one that [`Case::new`] makes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variant {
    Plain,
    /// Its long run is long enough to show a small bias.
    Precise,
    /// Its coordinates are only scaled, which takes a path of its own through the target.
    Diagonal,
    /// The coordinate walk follows the law's own axes.
    SparseAxes,
}

/// Draws by rejection from the cube `[-radius, radius]ⁿ`, where `energy` must not be negative.
pub(super) fn rejection(n: usize, radius: f64, energy: &Energy, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let mut point = vec![0.0; n];
    loop {
        point.fill_with(|| rng.random_range(-radius..radius));
        if energy(&point) < rng.sample(Exp1) {
            return point;
        }
    }
}

impl Case {
    /// A case from a law, and from its `energy` written anew: minus the logarithm of the density, which must not be
    /// negative, and infinite outside the set. Exact draws are made by rejection from `[-radius, radius]ⁿ`, which must
    /// hold all the mass, so `n` should be small. The mean must lie in the set.
    pub fn new(
        name: &'static str,
        law: &Law,
        radius: f64,
        energy: impl Fn(&[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self::build(name, law, Variant::Plain, Box::new(energy), |energy, rng| {
            rejection(law.dimension(), radius, energy, rng)
        })
    }

    pub(super) fn build(
        name: &'static str,
        law: &Law,
        variant: Variant,
        energy: Box<Energy>,
        draw: impl Fn(&Energy, &mut ChaCha8Rng) -> Vec<f64>,
    ) -> Self {
        let (mut rng, ess) = (ChaCha8Rng::seed_from_u64(0), if variant == Variant::Precise { ESS.1 } else { ESS.0 });
        let starts: Vec<_> = (0..STARTS).map(|_| draw(&*energy, &mut rng)).collect();
        let transform = whitening(&starts, variant == Variant::Diagonal);
        let target = Target::new(law, transform.clone());
        let mut case = Self {
            target: if variant == Variant::SparseAxes { target.with_sparse_axes(law) } else { target },
            starts: starts.iter().map(|start| transform.undo(start)).collect(),
            moments: Estimates::default(),
            name,
            transform,
            energy,
            ess,
        };
        let exact = (0..REFERENCE * ess).map(|_| case.statistics(&case.transform.undo(&draw(&*case.energy, &mut rng))));
        case.moments = Estimates::of(exact);
        case
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The law in nearly isotropic coordinates.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// A cursor at one of the exact draws.
    pub fn exact_cursor(&self, index: usize) -> Cursor {
        self.target.cursor(&self.starts[index % STARTS])
    }

    pub(super) fn ess(&self) -> usize {
        self.ess
    }

    pub(super) fn exact_moments(&self) -> &Estimates {
        &self.moments
    }

    fn holds(&self, point: &[f64]) -> bool {
        (self.energy)(&self.transform.apply(point)).is_finite()
    }

    /// Whether the point is inside, or outside by no more than rounding.
    pub(super) fn nearly_holds(&self, point: &[f64]) -> bool {
        self.holds(point) || self.holds(&point.iter().map(|y| y * (1.0 - 1e-8)).collect::<Vec<_>>())
    }

    pub(super) fn statistics(&self, point: &[f64]) -> Vec<f64> {
        statistics(point, |point| self.holds(point))
    }
}

/// The transform that gives the `draws` mean 0, and unit covariance or only unit variances.
fn whitening(draws: &[Vec<f64>], diagonal: bool) -> Transform {
    let origin = Estimates::of(draws.iter()).means;
    let (n, root) = (origin.len(), (draws.len() as f64).sqrt());
    let centred = Mat::from_fn(n, draws.len(), |k, t| (draws[t][k] - origin[k]) / root);
    let (matrix, inverse) = match dense::cholesky(&centred * centred.transpose()).filter(|_| !diagonal) {
        Some(factor) => (Stretch::Dense(factor.clone()), Stretch::Dense(dense::invert_lower(factor.as_ref()))),
        None => [1, -1]
            .map(|power| Stretch::Diagonal(centred.row_iter().map(|row| row.norm_l2().powi(power)).collect()))
            .into(),
    };
    Transform { origin, matrix, inverse }
}

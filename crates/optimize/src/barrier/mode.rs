//! The mode of a Gaussian or a Dirichlet density on a polytope, by the log barrier with long steps.
//!
//! Minus the logarithm of either density is a sum of squares and of logarithms, so `t f + φ` is self-concordant and has
//! a Hessian that is known as a product. After a full Newton step from near its minimum, the multipliers of that step
//! prove a gap of `m / t`.

use faer::Mat;
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::{add_scaled, dot};

use crate::facets::{localized, moved};
use crate::ledger::Ledger;
use crate::scene::Scene;
use crate::{Status, Stop};

const GROWTH: f64 = 20.0;
/// The Newton decrement under which `t` grows.
const CENTRED: f64 = 0.1;
const MOST_STEPS: usize = 600;

/// `-Σ weights[i] ln(1 - rows[i] · d)` for a move `d` from the point: the facets, and then the Dirichlet factors.
struct Logarithms {
    rows: Mat<f64>,
    weights: Vec<f64>,
}

impl Logarithms {
    fn at(scene: &Scene, point: &[f64], t: f64) -> Option<Self> {
        let (mut rows, powers) = (scene.facets.polar_points(point)?, &scene.law.powers);
        let (facets, bases, matrix) = (rows.nrows(), powers.bases.apply(point), powers.bases.matrix.to_matrix());
        rows.resize_with(facets + bases.len(), point.len(), |i, j| -matrix[(i - facets, j)] / bases[i - facets]);
        let weights = std::iter::repeat_n(1.0, facets).chain(powers.exponents.iter().map(|exponent| t * exponent));
        Some(Self { rows, weights: weights.collect() })
    }

    /// The multiple of a `step` that makes them least, together with `slope τ + curvature τ² / 2`.
    fn best_length(&self, step: &[f64], slope: f64, curvature: f64) -> f64 {
        let rates = dense::apply(self.rows.as_ref(), step);
        let (mut short, mut long) = (0.0f64, 1.0 / rates.iter().copied().fold(0.01, f64::max));
        for _ in 0..30 {
            let length = short.midpoint(long);
            let push: f64 =
                rates.iter().zip(&self.weights).map(|(rate, weight)| weight * rate / (1.0 - length * rate)).sum();
            *(if slope + length * curvature + push < 0.0 { &mut short } else { &mut long }) = length;
        }
        // Newton's method is slow to leave a facet that it has come very near to.
        short.min(0.99 / rates.into_iter().fold(0.01, f64::max))
    }
}

pub(crate) fn run(scene: &Scene, ledger: &mut Ledger<'_>) -> Result<Status, Stop> {
    let (n, rows) = (scene.dimension(), scene.law.linear_rows());
    let weighted: Vec<_> = (0..scene.law.factors.len()).filter(|&i| scene.law.factors[i].has_weight()).collect();
    let forms = rows.select(&weighted, &Vec::from_iter(0..n)).to_matrix();
    let factors: Vec<_> = weighted.iter().map(|&i| scene.law.factors[i]).collect();
    // The coordinates are round under the density itself, which is the law at t = 1.
    let (mut point, mut t) = (vec![0.0; n], 1.0);
    for _ in 0..MOST_STEPS {
        let Some(logarithms) = Logarithms::at(scene, &point, t) else { break };
        let Logarithms { rows, weights } = &logarithms;
        let values = dense::apply(forms.as_ref(), &point).into_iter().zip(&factors);
        let pulls: Vec<_> = values.map(|(value, factor)| t * (factor.precision * value + factor.slope)).collect();
        let pull = dense::apply(forms.transpose(), &pulls);
        let mut gradient = dense::apply(rows.transpose(), weights);
        add_scaled(&mut gradient, 1.0, &pull);

        let scales: Vec<_> =
            weights.iter().copied().chain(factors.iter().map(|own| t * own.precision)).map(f64::sqrt).collect();
        let entry =
            |i: usize, j| scales[i] * i.checked_sub(weights.len()).map_or_else(|| rows[(i, j)], |k| forms[(k, j)]);
        let frame = Mat::from_fn(scales.len(), n, entry).qr().thin_R().to_owned();
        let local = localized(frame.as_ref(), &gradient);
        let (step, centred) =
            (moved(&vec![0.0; n], frame.as_ref(), &local, -1.0), dot(&local, &local) <= CENTRED * CENTRED);
        let rates = dense::apply(forms.as_ref(), &step).into_iter().zip(&factors);
        let curvature = rates.map(|(rate, factor)| t * factor.precision * rate * rate).sum();
        add_scaled(
            &mut point,
            if centred { 1.0 } else { logarithms.best_length(&step, dot(&pull, &step), curvature) },
            &step,
        );
        if !scene.facets.holds(&point) {
            break;
        }
        ledger.t = Some(t);
        scene.arrive(&point, ledger)?;
        if centred {
            // One more facet covers what a Dirichlet factor has beyond its square.
            let room = (scene.facets.limits.len() + 1) as f64;
            ledger.bound(scene.value(&point)? - room / t);
            if ledger.is_met() {
                return Ok(Status::Optimal);
            }
            t *= (2.0 * room / t / ledger.allowed()).clamp(2.0, GROWTH);
        }
    }
    Ok(Status::NotConverged)
}

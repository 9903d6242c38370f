//! The densities that a problem can put on its set. None is normalized.

use std::sync::Arc;

use faer::{Mat, MatRef};
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{SparseRows, dense, small};
use serde::{Deserialize, Serialize};

use crate::symmetric::{self, WRITTEN};
use crate::{FunctionOracle, OracleError, ProblemError, Pull, short_number};

/// The least eigenvalue of a correlation matrix, beside its largest. Smaller ones are lost in rounding.
const LEAST_EIGENVALUE: f64 = 1e-12;
/// A variance under this share of the largest may be what cancellation has left of a zero.
const CANCELLED_VARIANCE: f64 = 1e-8;

/// A density on the problem's variables.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Density {
    /// 1.
    #[default]
    Uniform,
    /// `exp(-rate · x)`, which has the most entropy among densities with its mean.
    Exponential(Vec<f64>),
    /// `exp(-(x - mean)ᵀ C⁻¹ (x - mean) / 2)`.
    Gaussian(Gaussian),
    /// `∏ x[j]^(alpha[j] - 1)` where `x >= 0`, for any `alpha > 0`. The set must be bounded.
    Dirichlet(Vec<f64>),
    /// `exp(-f(x))` for any convex `f`.
    Function(Arc<FunctionOracle>),
}

/// Two functions are equal if they share one oracle.
impl PartialEq for Density {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Uniform, Self::Uniform) => true,
            (Self::Exponential(a), Self::Exponential(b)) | (Self::Dirichlet(a), Self::Dirichlet(b)) => a == b,
            (Self::Gaussian(a), Self::Gaussian(b)) => a == b,
            (Self::Function(a), Self::Function(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Density {
    /// The name of the kind, in lower case.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Exponential(_) => "exponential",
            Self::Gaussian(_) => "gaussian",
            Self::Dirichlet(_) => "dirichlet",
            Self::Function(_) => "function",
        }
    }

    /// The logarithm of the density at `x`.
    pub fn log_value(&self, x: &[f64]) -> Result<f64, OracleError> {
        Ok(match self {
            Self::Uniform => 0.0,
            Self::Exponential(rate) => -dot(rate, x),
            Self::Gaussian(Gaussian { mean, sds, whitening }) => {
                let away: Vec<_> = x.iter().zip(mean).map(|(x, mean)| x - mean).collect();
                let independent = || away.iter().zip(sds).map(|(away, sd)| away / sd).collect();
                let scores = whitening.as_ref().map_or_else(independent, |whitening| whitening.apply(&away));
                -dot(&scores, &scores) / 2.0
            }
            Self::Dirichlet(alpha) => {
                alpha.iter().zip(x).filter(|term| *term.0 != 1.0).map(|(alpha, x)| (alpha - 1.0) * x.ln()).sum()
            }
            Self::Function(oracle) => -oracle.value(x)?,
        })
    }

    pub(crate) fn check(&self, variables: usize) -> Result<(), ProblemError> {
        let (name, numbers) = match self {
            Self::Uniform => return Ok(()),
            Self::Exponential(rate) => ("rate", rate),
            Self::Gaussian(gaussian) => ("mean", &gaussian.mean),
            Self::Dirichlet(alpha) => ("alpha", alpha),
            Self::Function(oracle) => ("x0", &oracle.guarantee().start),
        };
        let name = format!("the density's {name}");
        ProblemError::check_count(&format!("the length of {name}"), numbers.len(), variables)?;
        ProblemError::check_finite(&name, numbers)?;
        if let Self::Dirichlet(alpha) = self { check_positive(&name, alpha) } else { Ok(()) }
    }

    /// Roughly where the density puts one variable. It is exact for an exponential or an independent Gaussian.
    pub fn pull(&self, variable: usize) -> Pull {
        match self {
            Self::Uniform => Pull::default(),
            // A smaller alpha would put the centre needlessly near its face.
            Self::Dirichlet(alpha) => Pull { exponent: alpha[variable].max(0.1) - 1.0, ..Pull::default() },
            Self::Exponential(rate) => Pull { slope: rate[variable], ..Pull::default() },
            Self::Gaussian(gaussian) => Pull::gaussian(gaussian.mean[variable], gaussian.sds[variable]),
            Self::Function(oracle) => {
                Pull::gaussian(oracle.guarantee().start[variable], oracle.guarantee().inner_radius)
            }
        }
    }
}

fn check_positive(name: &str, numbers: &[f64]) -> Result<(), ProblemError> {
    let Some(j) = numbers.iter().position(|&number| number.is_nan() || number <= 0.0) else { return Ok(()) };
    Err(ProblemError::invalid(format!("{name} must be positive, but entry {j} is {}", short_number(numbers[j]))))
}

/// A Gaussian whose covariance has been checked and factored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gaussian {
    mean: Vec<f64>,
    sds: Vec<f64>,
    whitening: Option<SparseRows>,
}

impl Gaussian {
    /// Independent variables. One with an infinite `sd` is left unweighted.
    pub fn independent(mean: Vec<f64>, sds: Vec<f64>) -> Result<Self, ProblemError> {
        ProblemError::check_count("the length of the density's sd", sds.len(), mean.len())?;
        check_positive("the density's sd", &sds)?;
        Ok(Self { mean, sds, whitening: None })
    }

    /// A covariance that is singular, or indefinite by no more than the rounding of six digits, gets just enough
    /// added to its diagonal.
    pub fn correlated(mean: Vec<f64>, covariance: MatRef<'_, f64>) -> Result<Self, ProblemError> {
        let covariance = symmetric::checked("the covariance", covariance, mean.len())?;
        let variances: Vec<_> = covariance.diagonal().column_vector().iter().copied().collect();
        let largest = variances.iter().copied().fold(0.0, f64::max);
        // Each variable is measured by its own spread, so that units do not matter, unless that spread is only noise.
        let attempt = |floor: f64| {
            let sds: Vec<_> = variances.iter().map(|variance| variance.max(floor * largest).sqrt()).collect();
            let inverse = whitening(Mat::from_fn(sds.len(), sds.len(), |i, j| covariance[(i, j)] / (sds[i] * sds[j])))?;
            let rows = inverse.row_iter().map(|row| row.iter().zip(&sds).map(|(a, sd)| a / sd).enumerate());
            Some((SparseRows::from_rows(sds.len(), rows), sds))
        };
        let Some((whitening, sds)) = attempt(0.0).or_else(|| attempt(CANCELLED_VARIANCE)) else {
            let least = small::eigen(covariance.as_ref()).and_then(|eigen| eigen.0.first().copied()).unwrap_or(0.0);
            return Err(ProblemError::invalid(format!(
                "the covariance is not positive definite: it has the eigenvalue {least:.3e}"
            )));
        };
        let independent = whitening.diagonal().filter(|_| variances.iter().all(|&variance| variance > 0.0));
        Ok(match independent {
            Some(_) => Self { mean, sds: variances.iter().map(|variance| variance.sqrt()).collect(), whitening: None },
            None => Self { mean, sds, whitening: Some(whitening) },
        })
    }

    /// The mean.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The standard deviation of each variable.
    pub fn sds(&self) -> &[f64] {
        &self.sds
    }

    /// The logarithm of its integral over all of space, which is infinite if a variable is unweighted.
    pub fn log_mass(&self) -> f64 {
        let pivot = |row: &[(usize, f64)]| row.last().map_or(0.0, |entry| entry.1);
        let log_widths: f64 = match &self.whitening {
            Some(whitening) => whitening.iter().map(|row| -pivot(row).ln()).sum(),
            None => self.sds.iter().map(|sd| sd.ln()).sum(),
        };
        log_widths + self.mean.len() as f64 * std::f64::consts::TAU.ln() / 2.0
    }

    /// A lower triangular matrix `W` with `WᵀW = C⁻¹`, unless the variables are independent.
    pub fn whitening(&self) -> Option<&SparseRows> {
        self.whitening.as_ref()
    }
}

/// The inverse Cholesky factor of a correlation matrix, or `None` if that is indefinite beyond rounding.
fn whitening(mut correlation: Mat<f64>) -> Option<Mat<f64>> {
    let invert = |matrix| dense::cholesky(matrix).map(|factor| dense::invert_lower(factor.as_ref()));
    let n = correlation.nrows();
    if !correlation.is_all_finite() {
        return None;
    }
    let safe = |inverse: &Mat<f64>| inverse.squared_norm_l2() * n as f64 * LEAST_EIGENVALUE < 1.0;
    if let Some(inverse) = invert(correlation.clone()).filter(safe) {
        return Some(inverse);
    }
    let mut values = vec![0.0; n];
    small::eigen_into(correlation.as_ref(), &mut values, None)?;
    let (least, largest) = (values[0], values[n - 1]);
    let lift = (LEAST_EIGENVALUE * largest - least - least.min(0.0)).max(0.0);
    (0..n).for_each(|k| correlation[(k, k)] += lift);
    invert(correlation).filter(|_| least >= -5.0 * WRITTEN * (n as f64).sqrt())
}

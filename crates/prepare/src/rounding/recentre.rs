//! The centre of a law whose weights couple its variables. Presolve sees each variable's weight alone, and far out in
//! the tail of a correlated Gaussian that can lead it to another corner than the one that holds the mass.

use isotrope_interior_point::{Interior, SolverError, System};
use isotrope_linalg_kernels::{Inexact, SparseRows};
use isotrope_oracles::{Control, Halt, Law, Pull};

/// The coordinates at which the product of all slacks and factors is about largest; the origin if that is not found.
pub(super) fn weighted_centre(law: &Law, control: &Control<'_>) -> Result<Vec<f64>, Halt> {
    // Each form gets a column for its value, ahead of the coordinates.
    let count = law.forms.rows();
    let equation = |(i, form): (usize, &[(usize, f64)])| -> Vec<_> {
        form.iter().map(|&(k, a)| (count + k, a)).chain([(i, -1.0)]).collect()
    };
    let mut interior = Interior::at_origin(System {
        matrix: SparseRows::from_rows(law.factors.len(), law.forms.iter().enumerate().map(equation)),
        rhs: vec![Inexact::ZERO; count],
        bounds: law.factors.iter().map(|factor| (factor.limits.0.into(), factor.limits.1.into())).collect(),
    });
    let pulls =
        law.factors.iter().map(|factor| Pull { precision: factor.precision, slope: factor.slope, ..Pull::default() });
    match interior.centre_towards(pulls.collect(), control) {
        Err(SolverError::Halted(halt)) => Err(halt),
        // A failure has left the point where it was.
        Ok(()) | Err(_) => Ok(interior.point().split_off(count)),
    }
}

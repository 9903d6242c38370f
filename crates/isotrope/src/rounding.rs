//! The rounding transform, for callers who want the coordinates themselves.

use crate::preparation::{Preparation, Purpose, Ready};
use crate::{Control, Error, Mat, Options, Outcome, Problem};

/// The map `x = centre + matrix * y` onto the affine hull of a problem's set.
#[derive(Clone, Debug, PartialEq)]
pub struct RoundingTransform {
    /// A point inside, near the mean.
    pub centre: Vec<f64>,
    /// A row for each variable, and a column for each dimension.
    pub matrix: Mat<f64>,
    /// False if the fit is only rough.
    pub settled: bool,
}

/// The coordinates that the options' `rounding` asks for.
///
/// By default, `y` has nearly mean 0 and unit covariance under the problem's law. With
/// [`Rounding::Ellipsoid`](crate::Rounding::Ellipsoid), `|y| <= 1` is the ellipsoid of largest volume in the set.
///
/// ```
/// use isotrope::{Control, Options, Rounding, families};
///
/// let options = Options { rounding: Rounding::Ellipsoid, ..Options::default() };
/// let ellipse = isotrope::round(&families::simplex(2).into(), &options, &Control::default())?.done().unwrap();
/// assert!(ellipse.centre.iter().all(|x| (x - 1.0 / 3.0).abs() < 1e-8));
/// assert!((ellipse.matrix.determinant().abs() - 3f64.sqrt() / 18.0).abs() < 1e-8);
/// # Ok::<(), isotrope::Error>(())
/// ```
pub fn round(problem: &Problem, options: &Options, control: &Control<'_>) -> Result<Outcome<RoundingTransform>, Error> {
    let outcome = Preparation {
        problem,
        plan: None,
        options,
        seed: options.settings()?.seed,
        purpose: Purpose::Measure,
        control,
    }
    .run(
        |_| Ok(None),
        |ready: Ready| {
            let centre = ready.rounded.to_variables(&vec![0.0; ready.findings.dimension]);
            Ok(RoundingTransform { centre, matrix: ready.rounded.axes(), settled: ready.settled })
        },
    )?;
    Ok(outcome.map(|(transform, _)| transform))
}

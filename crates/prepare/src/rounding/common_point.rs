//! A point inside all of a law's walls and bodies, by the ellipsoid method with deep cuts.
//!
//! **Reference.** Bland, Goldfarb and Todd, "The ellipsoid method: a survey", Operations Research 29(6), 1981.

use faer::Mat;
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Control, Law, OracleError, Piece, Transform};

use crate::PrepareError;

/// The search starts near its guess, where it is quickest, and widens by these factors.
const WIDENINGS: [f64; 4] = [1.0, 1e3, 1e7, 1e12];
/// An ellipsoid has no interior once its width is this share of the numbers that place it.
const THIN: f64 = 1e-14;

/// Separates a point from the walls and bodies of a law.
struct Separator<'a> {
    law: &'a Law,
    normal: Vec<f64>,
    scratch: Vec<Vec<f64>>,
}

impl<'a> Separator<'a> {
    fn new(law: &'a Law) -> Self {
        let scratch = law.pieces.iter().map(|piece: &Piece| vec![0.0; piece.scratch_length()]).collect();
        Self { law, normal: vec![0.0; law.dimension()], scratch }
    }

    /// The depth of a cut with the present normal, or `None` if the point is strictly inside.
    fn cut(&mut self, point: &[f64]) -> Result<Option<f64>, OracleError> {
        let forms = &self.law.forms;
        let values = forms.apply(point).into_iter().chain(point.iter().copied());
        for (i, (value, factor)) in values.zip(&self.law.factors).enumerate() {
            let (lower, upper) = factor.limits;
            let (sign, depth) = if value <= lower { (-1.0, lower - value) } else { (1.0, value - upper) };
            if depth >= 0.0 {
                self.normal.fill(0.0);
                match i.checked_sub(forms.rows()) {
                    Some(k) => self.normal[k] = sign,
                    None => forms.row(i).iter().for_each(|&(k, a)| self.normal[k] = sign * a),
                }
                return Ok(Some(depth));
            }
        }
        let mut pieces = self.law.pieces.iter().zip(&mut self.scratch);
        pieces.find_map(|(piece, scratch)| piece.separate(point, &mut self.normal, scratch).transpose()).transpose()
    }
}

/// Whether `point` is strictly inside, and has a positive density. In a star-shaped set it must lie in the kernel.
pub(super) fn is_inside(law: &Law, point: &[f64]) -> Result<bool, OracleError> {
    if point.is_empty() {
        // A single point may lie on the boundary.
        let inside = |piece: &Piece| piece.contains(point, &mut vec![0.0; piece.scratch_length()]);
        return law.pieces.iter().try_fold(true, |all, piece| Ok(all && inside(piece)?));
    }
    let finite =
        || law.function.as_ref().map_or(Ok(true), |(map, oracle)| oracle.value(&map.apply(point)).map(f64::is_finite));
    Ok(Separator::new(law).cut(point)?.is_none() && finite()?)
}

/// `None` if there is no such point within 1e12 times the size of `guess`, or only in a sliver that rounding hides.
pub(super) fn common_point(
    law: &Law,
    guess: &Transform,
    control: &Control<'_>,
) -> Result<Option<Vec<f64>>, PrepareError> {
    let (n, shape, mut separator) = (law.dimension() as f64, guess.matrix.clone().into_matrix(), Separator::new(law));
    for widening in WIDENINGS.into_iter().filter(|_| n > 0.0) {
        let (mut centre, mut axes): (_, Mat<f64>) = (guess.origin.clone(), &shape * (4.0 * n.sqrt() * widening));
        // Each cut shrinks the mean width by a factor of at least exp(1 / 2n (n + 1)).
        for _ in 0..(2.0 * n * (n + 1.0) * (widening / THIN).ln()) as u64 {
            control.check()?;
            let Some(depth) = separator.cut(&centre)? else { return Ok(Some(centre)) };
            let mut pole = dense::apply(axes.transpose(), &separator.normal);
            let width = dot(&pole, &pole).sqrt();
            let noise: f64 = separator.normal.iter().zip(&centre).map(|(a, z)| THIN * (a * z).abs()).sum();
            if width <= depth + noise || width.is_nan() {
                break;
            }
            pole.iter_mut().for_each(|entry| *entry /= width);
            let (share, reach) = (depth / width, dense::apply(axes.as_ref(), &pole));
            let (step, along) = ((1.0 + n * share) / (n + 1.0), n * (1.0 - share) / (n + 1.0));
            let across = if n > 1.0 { n * ((1.0 - share * share) / (n * n - 1.0)).sqrt() } else { 0.0 };
            centre.iter_mut().zip(&reach).for_each(|(z, reach)| *z -= step * reach);
            for (k, pole) in pole.iter().enumerate() {
                let column = axes.col_as_slice_mut(k).iter_mut().zip(&reach);
                column.for_each(|(entry, reach)| *entry = across * *entry + (along - across) * pole * reach);
            }
        }
    }
    Ok(None)
}

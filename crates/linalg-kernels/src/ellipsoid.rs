//! An ellipsoid that shrinks under cuts. It keeps its axes and not their products, which would lose half the digits.
//!
//! **Reference.** Bland, Goldfarb and Todd, "The ellipsoid method: a survey", Operations Research 29(6), 1981.

use faer::Mat;

use crate::dense;
use crate::passes::{add_scaled, dot};

/// `{centre + axes * u : |u| <= 1}`.
#[derive(Clone, Debug)]
pub struct Ellipsoid {
    /// The centre.
    pub centre: Vec<f64>,
    /// A square matrix.
    pub axes: Mat<f64>,
}

impl Ellipsoid {
    /// The largest `direction · (y - centre)` of its points.
    pub fn reach(&self, direction: &[f64]) -> f64 {
        let pole = dense::apply(self.axes.transpose(), direction);
        dot(&pole, &pole).sqrt()
    }

    /// Becomes the smallest ellipsoid around its points with `normal · (y - centre) <= -depth`. The depth may be negative,
    /// down to `-reach / n`. False, with nothing changed, if no such point is left.
    pub fn cut(&mut self, normal: &[f64], depth: f64) -> bool {
        let (mut pole, n) = (dense::apply(self.axes.transpose(), normal), normal.len() as f64);
        let width = dot(&pole, &pole).sqrt();
        if !(width.is_normal() && depth < width) {
            return false;
        }
        pole.iter_mut().for_each(|entry| *entry /= width);
        let (share, reach) = (depth / width, dense::apply(self.axes.as_ref(), &pole));
        let along = n * (1.0 - share) / (n + 1.0);
        let across = if n > 1.0 { n * ((1.0 - share * share) / (n * n - 1.0)).sqrt() } else { 0.0 };
        add_scaled(&mut self.centre, -(1.0 + n * share) / (n + 1.0), &reach);
        for (k, pole) in pole.iter().enumerate() {
            let column = self.axes.col_as_slice_mut(k).iter_mut().zip(&reach);
            column.for_each(|(entry, reach)| *entry = across * *entry + (along - across) * pole * reach);
        }
        true
    }
}

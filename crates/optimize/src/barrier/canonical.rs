//! The canonical barrier, on the sets where it has a closed form: a box, a simplex and an ellipsoid.
//!
//! On a box it is that of the body itself, `-Σ ln sin(π x)`. On the others it is that of the cone over the body, which is
//! the log barrier, times `(n + 1) / 2` on an ellipsoid.
//!
//! **Reference.** Hildebrand, "Canonical barriers on convex cones", Math. Oper. Res. 39(3), 2014.

use std::f64::consts::PI;

use faer::Mat;
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{SparseRows, dense, parallel_rows};
use isotrope_oracles::{Affine, Control, Objective, Polytope, Sense};

use super::weighted::{Rule, Weighted};
use super::{Barrier, Derivatives};
use crate::facets::Facets;
use crate::scene::Scene;
use crate::{Stop, quick_optimum};

/// With more facets than this for each dimension, no search is made for idle ones.
const MOST_FACETS: usize = 6;
/// A facet is idle if the others keep within this of it, in coordinates where the set is about 1 wide.
const IDLE: f64 = 1e-7;

pub(super) fn on_polytope(facets: &Facets, control: &Control<'_>) -> Result<Box<dyn Barrier>, Stop> {
    let (mut facets, n) = (facets.clone(), facets.normals.ncols());
    for facet in (0..facets.limits.len()).rev().filter(|&facet| facet <= MOST_FACETS * n) {
        let (m, normals) = (facets.limits.len(), SparseRows::from_matrix(facets.normals.as_ref()));
        if m == n + 1 || m > MOST_FACETS * n || opposites(&facets).is_some() {
            break;
        }
        let mut others = Polytope::free(n)?;
        for (i, row) in normals.iter().enumerate() {
            others.add_row("", row.iter().copied(), f64::NEG_INFINITY, facets.limits[i] + f64::from(i == facet))?;
        }
        let outward =
            Objective { terms: normals.row(facet).into(), constant: -facets.limits[facet], sense: Sense::Maximize };
        if quick_optimum(&others, &outward, control).is_some_and(|beyond| beyond <= IDLE) {
            facets.retain(|i| i != facet);
        }
        control.check()?;
    }
    match opposites(&facets) {
        Some(opposites) => Ok(Box::new(OnBox { facets, opposites })),
        None if facets.limits.len() == n + 1 => Ok(Box::new(Weighted::new(facets, Rule::Log))),
        None => Err(Stop::unfit(
            "the canonical barrier has a closed form only on a box, a simplex, an ellipsoid and their affine images; \
             choose the log, volumetric, universal or entropic barrier",
        )),
    }
}

/// The pairs of opposite facets, if the facets make a parallelepiped. Their normals must have unit length.
fn opposites(facets: &Facets) -> Option<Vec<(usize, usize)>> {
    let (m, n) = facets.normals.shape();
    let multiples = parallel_rows(&SparseRows::from_matrix(facets.normals.as_ref()), 1e-10).into_iter().enumerate();
    let mut pairs: Vec<_> =
        multiples.filter(|(_, multiple)| multiple.factor < 0.0).map(|(i, multiple)| (multiple.leader, i)).collect();
    pairs.sort_unstable();
    pairs.dedup_by_key(|pair| pair.0);
    (m == 2 * n && pairs.len() == n).then_some(pairs)
}

pub(super) struct OnBox {
    facets: Facets,
    opposites: Vec<(usize, usize)>,
}

impl Barrier for OnBox {
    fn parameter(&self) -> f64 {
        self.opposites.len() as f64
    }

    fn derivatives(&mut self, point: &[f64], _: &Control<'_>) -> Result<Option<Derivatives>, Stop> {
        let Some(local) = self.facets.local(point, 0.0) else { return Ok(None) };
        let slacks = self.facets.slacks(point);
        let (mut first, mut second) = (vec![0.0; slacks.len()], vec![0.0; slacks.len()]);
        for &(one, other) in &self.opposites {
            let near = if slacks[one] < slacks[other] { one } else { other };
            let angle = PI * slacks[near] / (slacks[one] + slacks[other]);
            (first[near], second[near]) = (angle / angle.tan(), (angle / angle.sin()).powi(2));
        }
        Ok(Some(Derivatives {
            gradient: local.combination(&first),
            hessian: local.weighted_square(&second),
            frame: local.frame,
        }))
    }
}

pub(super) struct OnBall {
    /// Onto the unit ball.
    map: Affine,
}

impl OnBall {
    /// `None` unless the set is an ellipsoid. Of all isotropic bodies, only the ball has so small a radius.
    pub fn new(scene: &Scene) -> Option<Self> {
        let [piece] = &scene.law.pieces[..] else { return None };
        let (outline, k) = (piece.body.outline()?, piece.body.dimension());
        let round = outline.isotropic && outline.radius <= (1.0 + 1e-12) * outline.spread * (k as f64 + 2.0).sqrt();
        let offset = outline.centre.iter().map(|centre| -centre / outline.radius).collect();
        let unit = Affine { matrix: SparseRows::from_diagonal(&vec![1.0 / outline.radius; k]), offset };
        (round && scene.facets.limits.is_empty()).then(|| Self { map: unit.after(&piece.map) })
    }
}

impl Barrier for OnBall {
    fn parameter(&self) -> f64 {
        (self.map.matrix.columns() + 1) as f64 / 2.0
    }

    fn derivatives(&mut self, point: &[f64], _: &Control<'_>) -> Result<Option<Derivatives>, Stop> {
        let (inner, matrix, n) = (self.map.apply(point), self.map.matrix.to_matrix(), point.len());
        let (room, outward) = (1.0 - dot(&inner, &inner), dense::apply(matrix.transpose(), &inner));
        let (scale, square) = (2.0 * self.parameter() / room, matrix.transpose() * &matrix);
        let hessian = Mat::from_fn(n, n, |i, j| scale * (square[(i, j)] + 2.0 * outward[i] * outward[j] / room));
        let gradient = outward.iter().map(|x| scale * x).collect();
        Ok(Some(Derivatives { frame: Mat::identity(n, n), gradient, hessian }))
    }
}

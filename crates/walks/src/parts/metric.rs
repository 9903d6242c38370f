//! The local norms of the Dikin walks: `G(x) = Σ weight[i] a[i] a[i]ᵀ / slack[i]²` over the facets, plus the Hessians
//! of the bodies' barriers and the curvature of the density.
//!
//! John's and Lee and Sidford's weights solve `w = σ(W^(α/2) B) + β`, where `σ` gives leverage scores. A walk is exact
//! as long as `G` is a function of `x` alone, so a fixed number of rounds from a fixed start stands in for the solution.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut};
use isotrope_linalg_kernels::small::{self, view};
use isotrope_linalg_kernels::{Lanes, dense};
use isotrope_oracles::{OracleError, Target};

use super::Layout;

/// Without a floor, the weights of far facets would underflow.
const LEAST_WEIGHT: f64 = 1e-8;

/// How facets are weighted. All but the first make a repeated facet count about once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weighting {
    /// 1: the logarithmic barrier.
    Dikin,
    /// `σ + n / m`: the volumetric-logarithmic barrier.
    Vaidya,
    /// `w`, with `β = n / 2m` and `α = 1 - 1 / log₂(1 / β)`, after so many rounds.
    John(u32),
    /// `w^α`, with `β` near 0 and `α = 1 - 1 / (1 + ln m)`, after so many rounds.
    LeeSidford(u32),
}

/// A finite limit of one of the wall rows.
#[derive(Clone, Copy, Debug)]
struct Facet {
    wall: usize,
    row: usize,
    limit: f64,
}

/// One weighting on one target, whose bodies must all have barriers.
#[derive(Debug)]
pub struct Metric<'a> {
    target: &'a Target,
    weighting: Weighting,
    facets: Vec<Facet>,
    /// The rows that have a facet, padded with zeros.
    walls: Mat<f64>,
    /// For each body, how its coordinates move.
    bases: Vec<Mat<f64>>,
    /// The part that is the same everywhere.
    constant: Mat<f64>,
    /// For each facet `1 / slack²`, `w` and its weight; for each wall a sum; a copy of the walls; the bodies' own.
    layout: Layout<6>,
}

impl<'a> Metric<'a> {
    /// Prepares the metric.
    pub fn new(target: &'a Target, weighting: Weighting) -> Self {
        let (matrix, rows, limits, n) = (target.to_matrix(), target.wall_rows(), target.walls(), target.dimension());
        let sides = |(wall, &row): (usize, &usize)| {
            [limits.lower[row], limits.upper[row]].map(|limit| Facet { wall, row, limit })
        };
        let facets: Vec<_> = rows.iter().enumerate().flat_map(sides).filter(|facet| facet.limit.is_finite()).collect();
        let walls = Mat::from_fn(Lanes::padded(rows.len()), n, |i, j| rows.get(i).map_or(0.0, |&row| matrix[(row, j)]));
        // Where no barrier closes the set, the density must: by its own curvature, or by that of a round target.
        let mut constant = Mat::from_fn(n, n, |i, j| f64::from(i == j && target.has_function()));
        let (factors, weighted) = target.factors();
        let roots = Mat::from_fn(n, weighted.len(), |j, i| {
            factors.precisions[weighted.start + i].sqrt() * matrix[(weighted.start + i, j)]
        });
        dense::add_lower_gram(constant.as_mut(), roots.as_ref(), 1.0);
        let barriers = target.pieces().iter().filter_map(|piece| piece.body.as_barrier());
        let own = barriers.map(|barrier| barrier.workspace_length(n)).max().unwrap_or(0);
        Self {
            layout: Layout::new([facets.len(), facets.len(), facets.len(), walls.nrows(), walls.nrows() * n, own]),
            bases: target.pieces().iter().map(|piece| matrix.get(piece.rows.clone(), ..).to_owned()).collect(),
            target,
            weighting,
            facets,
            walls,
            constant,
        }
    }

    /// The number of facets.
    pub fn facets(&self) -> usize {
        self.facets.len()
    }

    /// The numbers of workspace that [`factor`](Self::factor) needs.
    pub fn workspace_length(&self) -> usize {
        self.layout.length()
    }

    /// The work of [`factor`](Self::factor).
    pub fn work(&self) -> u64 {
        let (n, rows) =
            (self.walls.ncols() as u64, self.walls.nrows() + self.bases.iter().map(Mat::nrows).sum::<usize>());
        (2 * u64::from(self.iteration().0) + 1) * (n * n * (rows as u64 + n) / 10 + 3000)
    }

    /// `(rounds, α, β)`.
    fn iteration(&self) -> (u32, f64, f64) {
        let m = self.facets.len() as f64;
        let share = (self.walls.ncols() as f64 / m).min(1.0);
        match self.weighting {
            Weighting::Dikin => (0, 1.0, 0.0),
            Weighting::Vaidya => (1, 1.0, share),
            Weighting::John(rounds) => (rounds, 1.0 - 1.0 / (2.0 / share).log2(), share / 2.0),
            Weighting::LeeSidford(rounds) => (rounds, 1.0 - 1.0 / (1.0 + m.ln()), LEAST_WEIGHT),
        }
    }

    /// Writes the Cholesky factor of `G` at the row `values` to the lower triangle of `factor`, and gives
    /// `ln det G / 2`. `None` unless the point is strictly inside.
    pub fn factor(
        &self,
        values: &[f64],
        mut factor: MatMut<'_, f64>,
        workspace: &mut [f64],
    ) -> Result<Option<f64>, OracleError> {
        let [curvatures, scores, weights, sums, copy, own] = self.layout.split(workspace);
        for (curvature, facet) in curvatures.iter_mut().zip(&self.facets) {
            *curvature = (facet.limit - values[facet.row]).powi(-2);
        }
        weights.fill(1.0);
        let ((rounds, alpha, beta), (rows, n)) = (self.iteration(), self.walls.shape());
        for round in 1..=rounds {
            if self.assemble(values, (curvatures, weights), [sums, copy, own], factor.rb_mut())?.is_none() {
                return Ok(None);
            }
            let mut solved = view(copy, rows, n);
            solved.copy_from(&self.walls);
            small::solve_lower(factor.rb(), solved.transpose_mut());
            sums.fill(0.0);
            copy.chunks_exact(rows.max(1))
                .for_each(|column| sums.iter_mut().zip(column).for_each(|(sum, x)| *sum += x * x));
            let plain = alpha == 1.0 || (round == rounds && matches!(self.weighting, Weighting::John(_)));
            for (k, facet) in self.facets.iter().enumerate() {
                scores[k] = weights[k] * curvatures[k] * sums[facet.wall] + beta;
                weights[k] = if plain { scores[k] } else { scores[k].powf(alpha) };
            }
        }
        let factored = self.assemble(values, (curvatures, weights), [sums, copy, own], factor.rb_mut())?;
        // Products of a few entries save most of the logarithms, and are still far from overflow.
        let product = |first: usize| (first..n.min(first + 4)).map(|k| factor[(k, k)]).product::<f64>().ln();
        Ok(factored.map(|()| (0..n).step_by(4).map(product).sum::<f64>()).filter(|half| half.is_finite()))
    }

    /// Factors `G` with the given curvatures and weights of the facets.
    fn assemble(
        &self,
        values: &[f64],
        (curvatures, weights): (&[f64], &[f64]),
        [sums, copy, own]: [&mut [f64]; 3],
        mut factor: MatMut<'_, f64>,
    ) -> Result<Option<()>, OracleError> {
        let (rows, n) = self.walls.shape();
        sums.fill(0.0);
        self.facets.iter().zip(curvatures.iter().zip(weights)).for_each(|(facet, (c, w))| sums[facet.wall] += c * w);
        for (j, scaled) in copy.chunks_exact_mut(rows.max(1)).enumerate() {
            scaled
                .iter_mut()
                .zip(self.walls.col_as_slice(j).iter().zip(&*sums))
                .for_each(|(out, (a, sum))| *out = a * sum);
        }
        factor.copy_from(&self.constant);
        small::add_lower_product(factor.rb_mut(), 1.0, self.walls.as_ref(), view(copy, rows, n).rb());
        for (piece, basis) in self.target.pieces().iter().zip(&self.bases) {
            let barrier = piece.body.as_barrier().ok_or_else(|| OracleError("a body has no barrier".into()))?;
            if !barrier.add_hessian(&values[piece.rows.clone()], basis.as_ref(), factor.rb_mut(), own)? {
                return Ok(None);
            }
        }
        Ok(small::cholesky(factor))
    }
}

#[cfg(test)]
mod tests {
    use isotrope_oracles::{Factor, Law, Transform};

    use super::*;

    #[test]
    fn the_weights_converge_to_their_known_values() {
        let mut law = Law::independent(vec![Factor::between(0.0, f64::INFINITY); 2]);
        law.add_form([(0, 1.0), (1, 1.0)], Factor::between(f64::NEG_INFINITY, 1.0));
        law.add_form([(0, 1.0), (1, -1.0)], Factor::between(f64::NEG_INFINITY, 0.5));
        let target = Target::new(&law, Transform::uniform(vec![0.2, 0.3], 1.0));
        for (weighting, expected) in [
            (Weighting::Vaidya, [0.833_151_878_1, 0.755_307_566_7, 1.288_786_064_2, 1.122_754_491_0]),
            (Weighting::John(100), [0.516_145_665_5, 0.435_741_075_4, 1.099_690_143_7, 0.948_423_115_4]),
            (Weighting::LeeSidford(300), [0.163_863_383_1, 0.082_807_208_3, 0.922_434_070_4, 0.830_895_338_2]),
        ] {
            let metric = Metric::new(&target, weighting);
            let mut workspace = Lanes::filled(metric.workspace_length(), 0.0);
            metric.factor(&target.cursor(&[0.0; 2]).0, Mat::zeros(2, 2).as_mut(), &mut workspace).unwrap().unwrap();
            let [_, scores, ..] = metric.layout.split(&mut workspace);
            assert!(scores.iter().zip(expected).all(|(found, known)| (found - known).abs() < 1e-7), "{scores:?}");
        }
    }
}

//! The local norms of the Dikin walks: `G(x) = Σ weight[i] a[i] a[i]ᵀ / slack[i]²` over the facets, plus the Hessians
//! of the bodies' barriers and the curvature of the density.
//!
//! John's and Lee and Sidford's weights solve `w = σ(W^(α/2) B) + β`, where `σ` gives leverage scores. A walk is exact
//! as long as `G` is a function of `x` alone, so a fixed number of rounds from a fixed start stands in for the solution.

mod derivative;

use faer::{Mat, MatMut, MatRef};
use isotrope_linalg_kernels::passes::{Padded, add_scaled, add_weighted_gram, dot, solved_lengths, tile_room};
use isotrope_linalg_kernels::{Lanes, small};
use isotrope_oracles::{OracleError, Target};

use super::Layout;

/// Without a floor, the weights of far facets would underflow.
const LEAST_WEIGHT: f64 = 1e-8;
/// Past this many rows times dimensions, a step takes seconds.
const MOST_ENTRIES: usize = 50_000_000;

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

impl Weighting {
    /// As the `john` walk has it.
    pub const JOHN: Self = Self::John(3);
    /// As the `lee-sidford` walks have it.
    pub const LEE_SIDFORD: Self = Self::LeeSidford(4);

    fn rounds(self) -> u32 {
        match self {
            Self::Dikin => 0,
            Self::Vaidya => 1,
            Self::John(rounds) | Self::LeeSidford(rounds) => rounds,
        }
    }
}

/// One weighting on one target, whose bodies must all have barriers.
#[derive(Debug)]
pub struct LocalNorm<'a> {
    target: &'a Target,
    weighting: Weighting,
    /// The rows that have a facet. A row with two limits has two facets, which share its work.
    rows: Vec<usize>,
    facets: usize,
    /// The lower limits of those rows and then the upper ones, each padded.
    limits: Lanes,
    /// Those rows as padded columns, and the matrix of them by padded columns.
    normals: Lanes,
    walls: Lanes,
    /// For each body, how its coordinates move.
    bases: Vec<Mat<f64>>,
    /// The part that is the same everywhere, laid out as a factor.
    constant: Lanes,
    /// For each limit `1 / slack²` and its weight; for each row a sum; room for a solve; the bodies' own; the
    /// record of each round.
    layout: Layout<6>,
}

/// The columns of a matrix, each padded.
fn padded(matrix: MatRef<'_, f64>) -> Lanes {
    let mut numbers = Lanes::filled(Lanes::padded(matrix.nrows()) * matrix.ncols(), 0.0);
    small::view(&mut numbers, Lanes::padded(matrix.nrows()), matrix.ncols())
        .subrows_mut(0, matrix.nrows())
        .copy_from(matrix);
    numbers
}

impl<'a> LocalNorm<'a> {
    /// Prepares the norm.
    pub fn new(target: &'a Target, weighting: Weighting) -> Self {
        let (matrix, rows, n) = (target.to_matrix(), target.wall_rows(), target.dimension());
        let side = |all: &[f64]| {
            Lanes::from_slice(&rows.iter().map(|&row| all[row]).collect::<Vec<_>>(), f64::INFINITY).to_vec()
        };
        let limits = Lanes::from_slice(&[side(target.walls().lower), side(target.walls().upper)].concat(), 0.0);
        let walls = Mat::from_fn(rows.len(), n, |i, j| matrix[(rows[i], j)]);
        // Where no barrier closes the set, the density must: by its own curvature, or by that of a round target.
        let (stride, (factors, weighted)) = (Lanes::padded(n), target.factors());
        let mut constant = padded((Mat::<f64>::identity(stride, stride) * f64::from(target.has_function())).as_ref());
        let normals = Padded { numbers: &padded(matrix.get(weighted.clone(), ..).transpose()), rows: stride.max(1) };
        add_weighted_gram(
            &mut constant,
            n,
            normals,
            &factors.precisions[weighted],
            &mut Lanes::filled(tile_room(n), 0.0),
        );
        let barriers = target.pieces().iter().filter_map(|piece| piece.body.as_barrier());
        let own = barriers.map(|barrier| barrier.workspace_length(n)).max().unwrap_or(0);
        let history = weighting.rounds() as usize * (constant.len() + 3 * limits.len() / 2);
        Self {
            layout: Layout::new([limits.len(), limits.len(), rows.len(), tile_room(n), own, history]),
            bases: target.pieces().iter().map(|piece| matrix.get(piece.rows.clone(), ..).to_owned()).collect(),
            facets: limits.iter().filter(|limit| limit.is_finite()).count(),
            normals: padded(walls.transpose()),
            walls: padded(walls.as_ref()),
            target,
            weighting,
            rows,
            limits,
            constant,
        }
    }

    /// The number of facets.
    pub fn facets(&self) -> usize {
        self.facets
    }

    /// The numbers that a factor takes.
    pub fn factor_length(&self) -> usize {
        self.constant.len()
    }

    /// The numbers of workspace that [`factor`](Self::factor) needs.
    pub fn workspace_length(&self) -> usize {
        self.layout.length()
    }

    /// The work of [`factor`](Self::factor).
    pub fn work(&self) -> u64 {
        let (n, rows) =
            (self.target.dimension() as u64, self.rows.len() + self.bases.iter().map(Mat::nrows).sum::<usize>());
        (2 * u64::from(self.iteration().0) + 1) * (n * n * (rows as u64 + n) / 10 + 2000)
    }

    /// `(rounds, α, β)`.
    fn iteration(&self) -> (u32, f64, f64) {
        let m = self.facets as f64;
        let share = (self.target.dimension() as f64 / m).min(1.0);
        let (alpha, beta) = match self.weighting {
            Weighting::Dikin | Weighting::Vaidya => (1.0, share),
            Weighting::John(_) => (1.0 - 1.0 / (2.0 / share).log2(), share / 2.0),
            Weighting::LeeSidford(_) => (1.0 - 1.0 / (1.0 + m.ln()), LEAST_WEIGHT),
        };
        (self.weighting.rounds(), alpha, beta)
    }

    /// The power of the scores that makes the weights of a round.
    fn power(&self, round: u32) -> f64 {
        if self.weighting == Weighting::John(round) { 1.0 } else { self.iteration().1 }
    }

    /// The record of a round: its factor, the weights that made it, and the lengths of the rows.
    fn round_layout(&self) -> Layout<3> {
        Layout::new([self.constant.len(), self.limits.len(), self.rows.len()])
    }

    /// Whether a target has what the norm needs. Weights need facets, or they would change nothing.
    pub fn fits(target: &Target, weighting: Weighting) -> bool {
        let small = target.length().saturating_mul(target.dimension()) <= MOST_ENTRIES;
        let weighable = weighting == Weighting::Dikin || !target.wall_rows().is_empty();
        target.has_barriers() && small && weighable && !target.is_singular()
    }

    /// The target's rows that have a facet.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// Finds the weights at the row `values`, and gives the `c` of `G = Σ c[i] a[i] a[i]ᵀ + ...` for each of the
    /// [`rows`](Self::rows). `None` if a round fails.
    pub fn weigh<'w>(&self, values: &[f64], workspace: &'w mut [f64]) -> Result<Option<&'w [f64]>, OracleError> {
        let [curvatures, weights, sums, room, own, history] = self.layout.split(workspace);
        let (count, beta) = (sums.len().max(1), self.iteration().2);
        let combine = |weights: &[f64], curvatures: &[f64], sums: &mut [f64]| {
            let [lower, upper] =
                [0, sums.len()].map(|first| curvatures[first..].iter().zip(&weights[first..]).map(|(c, w)| c * w));
            sums.iter_mut().zip(lower.zip(upper)).for_each(|(sum, (lower, upper))| *sum = lower + upper);
        };
        self.measure(values, sums, curvatures);
        weights.fill(1.0);
        for (round, record) in (1..).zip(history.chunks_exact_mut(self.round_layout().length())) {
            let [factor, before, lengths] = self.round_layout().split(record);
            combine(weights, curvatures, sums);
            if self.assemble(values, sums, [room, own], factor)?.is_none() {
                return Ok(None);
            }
            self.wall_lengths(factor, lengths, room);
            before.copy_from_slice(weights);
            for (weights, curvatures) in weights.chunks_mut(count).zip(curvatures.chunks(count)) {
                let shares = curvatures.iter().zip(&*lengths).map(|(curvature, length)| curvature * length);
                weights.iter_mut().zip(shares).for_each(|(weight, share)| *weight = *weight * share + beta);
            }
            let power = self.power(round);
            let finite = weights.iter_mut().zip(&*curvatures).filter(|limit| power < 1.0 && *limit.1 > 0.0);
            finite.for_each(|(weight, _)| *weight = weight.powf(power));
        }
        combine(weights, curvatures, sums);
        Ok(Some(sums))
    }

    /// Writes the Cholesky factor `L` of `G` at the row `values`, by columns that are padded, and gives `ln det G / 2`.
    /// `None` unless the point is strictly inside every body. It must be within the walls.
    pub fn factor(
        &self,
        values: &[f64],
        factor: &mut [f64],
        workspace: &mut [f64],
    ) -> Result<Option<f64>, OracleError> {
        if self.weigh(values, workspace)?.is_none() {
            return Ok(None);
        }
        let ([_, _, sums, room, own, _], n) = (self.layout.split(workspace), self.target.dimension());
        let factored = self.assemble(values, sums, [room, own], factor)?;
        // Products of a few entries save most of the logarithms, and are still far from overflow.
        let product =
            |first: usize| (first..n.min(first + 4)).map(|k| factor[k * (Lanes::padded(n) + 1)]).product::<f64>().ln();
        Ok(factored.map(|()| (0..n).step_by(4).map(product).sum::<f64>()).filter(|half| half.is_finite()))
    }

    /// Writes `1 / slack²` for each limit.
    fn measure(&self, values: &[f64], own_values: &mut [f64], curvatures: &mut [f64]) {
        let count = own_values.len().max(1);
        own_values.iter_mut().zip(&self.rows).for_each(|(value, &row)| *value = values[row]);
        for (curvatures, limits) in curvatures.chunks_mut(count).zip(self.limits.chunks(count)) {
            let slacks = limits.iter().zip(&*own_values).map(|(limit, value)| limit - value);
            curvatures.iter_mut().zip(slacks).for_each(|(curvature, slack)| *curvature = 1.0 / (slack * slack));
        }
    }

    /// Writes `aᵀ G⁻¹ a` for each of the [`rows`](Self::rows). `room` is [`tile_room`] for the dimension.
    pub fn wall_lengths(&self, factor: &[f64], lengths: &mut [f64], room: &mut [f64]) {
        let lower = Padded { numbers: factor, rows: Lanes::padded(self.target.dimension()) };
        solved_lengths(lengths, Padded { numbers: &self.walls, rows: lengths.len().max(1) }, lower, room);
    }

    /// The numbers that a [`tangent`](Self::tangent) takes; 0 unless `G` follows from the slacks of walls alone.
    pub fn tangent_length(&self) -> usize {
        if self.weighting == Weighting::Dikin && self.bases.is_empty() { 3 * Lanes::padded(self.rows.len()) } else { 0 }
    }

    /// Writes what [`ratio_bound`](Self::ratio_bound) needs to know about a point, whose `factor` has just been made
    /// with this workspace.
    pub fn tangent(&self, factor: &[f64], tangent: &mut [f64], workspace: &mut [f64]) {
        if !tangent.is_empty() {
            let ([curvatures, _, _, room, ..], (lengths, own)) =
                (self.layout.split(workspace), tangent.split_at_mut(tangent.len() / 3));
            self.wall_lengths(factor, lengths, room);
            own.copy_from_slice(curvatures);
        }
    }

    /// An upper bound, in `O(m)`, on the rise of `ln det G / 2 - dᵀ G d / 2` from the point of a `tangent` to the row
    /// `values`, for the direction `d` with the given `rates`. It holds because `ln det` is concave.
    pub fn ratio_bound(&self, tangent: &[f64], (values, rates): (&[f64], &[f64]), workspace: &mut [f64]) -> f64 {
        if tangent.is_empty() {
            return f64::INFINITY;
        }
        let ([changes, _, sums, ..], (lengths, before)) =
            (self.layout.split(workspace), tangent.split_at(tangent.len() / 3));
        self.measure(values, sums, changes);
        add_scaled(changes, -1.0, before);
        sums.iter_mut()
            .zip(lengths.iter().zip(&self.rows))
            .for_each(|(sum, (length, &row))| *sum = length - rates[row] * rates[row]);
        changes.chunks(sums.len()).map(|changes| dot(changes, sums)).sum::<f64>() / 2.0
    }

    /// Replaces `ξ` by `L⁻ᵀ ξ`, which has the covariance `G⁻¹` if `ξ` is standard.
    pub fn shape(&self, factor: &[f64], step: &mut [f64]) {
        for j in (0..step.len()).rev() {
            let column = &factor[j * Lanes::padded(step.len())..][j..step.len()];
            step[j] = (step[j] - dot(&column[1..], &step[j + 1..])) / column[0];
        }
    }

    /// `stepᵀ G step`.
    pub fn squared_length(&self, factor: &[f64], step: &[f64]) -> f64 {
        (0..step.len()).map(|j| dot(&factor[j * Lanes::padded(step.len()) + j..], &step[j..]).powi(2)).sum()
    }

    fn matrix<'f>(&self, factor: &'f mut [f64]) -> MatMut<'f, f64> {
        let n = self.target.dimension();
        small::view(factor, Lanes::padded(n), n).subrows_mut(0, n)
    }

    /// Factors `G` with the given `sums` for the rows.
    fn assemble(
        &self,
        values: &[f64],
        sums: &[f64],
        [room, own]: [&mut [f64]; 2],
        factor: &mut [f64],
    ) -> Result<Option<()>, OracleError> {
        let n = self.target.dimension();
        factor.copy_from_slice(&self.constant);
        add_weighted_gram(factor, n, Padded { numbers: &self.normals, rows: Lanes::padded(n) }, sums, room);
        for (piece, basis) in self.target.pieces().iter().zip(&self.bases) {
            let barrier = piece.body.as_barrier().ok_or_else(|| OracleError("a body has no barrier".into()))?;
            if !barrier.add_hessian(&values[piece.rows.clone()], basis.as_ref(), self.matrix(factor), own)? {
                return Ok(None);
            }
        }
        Ok(small::cholesky(self.matrix(factor)))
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
            let norm = LocalNorm::new(&target, weighting);
            let [mut factor, mut workspace] =
                [norm.factor_length(), norm.workspace_length()].map(|length| Lanes::filled(length, 0.0));
            norm.factor(&target.cursor(&[0.0; 2]).0, &mut factor, &mut workspace).unwrap().unwrap();
            let power = if let Weighting::LeeSidford(_) = weighting { 1.0 / norm.iteration().1 } else { 1.0 };
            // The upper limits of the two forms, and the lower ones of the coordinates.
            let found = [8, 9, 2, 3].map(|limit| norm.layout.split(&mut workspace)[1][limit].powf(power));
            assert!(found.iter().zip(expected).all(|(found, known)| (found - known).abs() < 1e-7), "{found:?}");
        }
    }
}

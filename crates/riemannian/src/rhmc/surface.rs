//! The set `{A v = 0, lower < v < upper}` as a curved surface in flat space.
//!
//! The barrier's metric is a product of one-dimensional ones, so each column has a coordinate `q` in which it is flat:
//! the logit of its place between its limits, for the metric `(1 / (v - lower) + 1 / (upper - v))²`. The equations
//! become the surface `A v(q) = 0`. With `D = dv / dq` and `N = A D² Aᵀ`, the law has the potential
//! `f - Σ ln D + ln det N / 2` on it, whose gradient needs the leverage scores of `A D`.

use isotrope_linalg_kernels::passes::{Factors, Intervals, add_scaled, dot};
use isotrope_linalg_kernels::{Lanes, NormalEquations, normal_equations};
use isotrope_oracles::{ColumnPower, ConstrainedLaw, Factor, Halt, OracleError, Target};
use isotrope_walks::parts::Layout;

use super::TooDense;
use crate::anderson::{self, Guess};

/// A column with no limit gets one this far away, where no law that has been centred can reach.
const FAR: f64 = 1e12;
/// The equations hold to this share of their terms, and to this in the local norm unless rounding prevents that.
const TOLERANCE: (f64, f64) = (1e-10, 1e-8);
const ROUNDING: f64 = 1e-14;

/// The scalars of a place: its potential, 1 once it has been surveyed, and the signed uniform number of the filter.
pub(super) const POTENTIAL: usize = 0;
pub(super) const KNOWN: usize = 1;
pub(super) const LEVEL: usize = 2;

/// All that is known about one point of the surface, in a chain's memory.
pub(super) struct Place<'m> {
    pub coordinates: &'m mut [f64],
    pub values: &'m mut [f64],
    /// `D`.
    slopes: &'m mut [f64],
    /// The gradient of the potential along the surface.
    pub gradient: &'m mut [f64],
    factor: &'m mut [f64],
    pub scalars: &'m mut [f64],
}

pub(super) struct Surface<'a> {
    equations: Box<dyn NormalEquations>,
    /// The parts of the [`Intervals`], and of the [`Factors`] if there are any.
    intervals: [Lanes; 3],
    factors: Option<[Lanes; 2]>,
    powers: Vec<ColumnPower>,
    /// A target whose rows are the columns, if it has a function oracle.
    function: Option<&'a Target>,
    place: Layout<6>,
    /// Two numbers for each column; three for each row; an inverse; the iteration's workspace.
    room: Layout<7>,
}

impl<'a> Surface<'a> {
    /// `curvatures` add to the precisions in choosing the metric, and not in the law.
    pub fn new(
        law: &ConstrainedLaw,
        (function, curvatures): (Option<&'a Target>, &[f64]),
        check: impl Fn() -> Result<(), Halt>,
    ) -> Result<Result<Self, TooDense>, Halt> {
        let interval = |factor: &Factor| {
            let (lower, upper) = if factor.has_wall() { factor.limits } else { (-FAR, FAR) };
            let (near, width) = (if -lower <= upper { lower } else { upper }, upper - lower);
            (-near * (1.0 - near.abs() / width), near.abs() / width)
        };
        let (reaches, shares): (Vec<_>, Vec<_>) = law.factors.iter().map(interval).unzip();
        // A coordinate is stretched until the density is no narrower in it than the barrier alone would make it.
        let mut stiffness: Vec<_> = law.factors.iter().map(|factor| factor.precision).collect();
        stiffness.iter_mut().zip(curvatures).for_each(|(stiffness, curvature)| *stiffness += curvature);
        law.powers.iter().for_each(|power| stiffness[power.column] += power.exponent / (power.base * power.base));
        let rates: Vec<_> = stiffness
            .iter()
            .zip(&reaches)
            .map(|(stiffness, reach)| (1.0 + stiffness * reach * reach).sqrt().recip())
            .collect();
        let scales: Vec<_> = reaches.iter().zip(&rates).map(|(reach, rate)| (reach * rate).abs()).collect();

        let Some(equations) = normal_equations(&law.equations, &scales, check)? else { return Ok(Err(TooDense)) };
        let (n, m, factor) = (scales.len(), equations.rows().rows(), equations.factor_length());
        let column = |of: fn(&Factor) -> f64| Lanes::from_slice(&law.factors.iter().map(of).collect::<Vec<_>>(), 0.0);
        Ok(Ok(Self {
            // The padding feels no force, so it rests at 0.
            intervals: [
                Lanes::from_slice(&reaches, 1.0),
                Lanes::from_slice(&shares, 0.5),
                Lanes::from_slice(&rates, 1.0),
            ],
            factors: law
                .factors
                .iter()
                .any(Factor::has_weight)
                .then(|| [column(|factor| factor.precision), column(|factor| factor.slope)]),
            powers: law.powers.clone(),
            place: Layout::new([n, n, n, n, factor, 3]),
            room: Layout::new([n, n, m, m, m, factor, anderson::workspace_length(m)]),
            equations,
            function,
        }))
    }

    pub fn columns(&self) -> usize {
        self.equations.rows().columns()
    }

    /// Whether there are no equations.
    pub fn is_flat(&self) -> bool {
        self.equations.rows().rows() == 0
    }

    /// The lengths of a place and of the room to work in.
    pub fn lengths(&self) -> [usize; 2] {
        [self.place.length(), self.room.length()]
    }

    /// The work of a step without its iterations, and of one iteration.
    pub fn work(&self) -> (u64, u64) {
        let ((factoring, solving), n) = (self.equations.work(), self.columns() as u64);
        (
            factoring + 3 * solving + 45 * n + 2000 + self.function.map_or(0, Target::gradient_work),
            solving + 12 * n + 500,
        )
    }

    pub fn place<'m>(&self, numbers: &'m mut [f64]) -> Place<'m> {
        let [coordinates, values, slopes, gradient, factor, scalars] = self.place.split(numbers);
        Place { coordinates, values, slopes, gradient, factor, scalars }
    }

    pub fn intervals(&self) -> Intervals<'_> {
        Intervals { reaches: &self.intervals[0], shares: &self.intervals[1], rates: &self.intervals[2] }
    }

    /// Works out all else about a place from its coordinates. False if its density is zero, or rounding hides it.
    pub fn survey(&self, place: &mut Place<'_>, room: &mut [f64]) -> Result<bool, OracleError> {
        let [scores, weights, .., inverse, _] = self.room.split(room);
        let logs = self.intervals().derivatives(place.coordinates, [place.values, place.slopes, place.gradient]);
        let Some(half_log_det) = self.equations.factor(place.slopes, place.factor) else { return Ok(false) };
        let mut energy = 0.0;
        if let Some(target) = self.function {
            scores.copy_from_slice(target.offsets());
            add_scaled(scores, 1.0, place.values);
            energy = target.potential(scores)?;
            if energy.is_infinite() {
                return Ok(false);
            }
            target.row_gradient(scores, weights)?;
        } else if let Some([precisions, slopes]) = &self.factors {
            energy = Factors { precisions, slopes }.value(place.values);
            let terms = precisions.iter().zip(&**slopes).zip(&*place.values);
            weights
                .iter_mut()
                .zip(terms)
                .for_each(|(weight, ((precision, slope), value))| *weight = precision * value + slope);
        } else {
            weights.fill(0.0);
        }
        for ColumnPower { column, base, exponent } in self.powers.iter().filter(|_| self.function.is_none()) {
            energy -= exponent * (place.values[*column] / base).ln_1p();
            weights[*column] -= exponent / (base + place.values[*column]);
        }
        self.equations.leverages(place.slopes, place.factor, inverse, scores);
        for ((bend, score), (weight, slope)) in
            place.gradient.iter_mut().zip(&*scores).zip(weights.iter().zip(&*place.slopes))
        {
            *bend = weight * slope - *bend * (1.0 - score);
        }
        let potential = energy - logs + half_log_det;
        (place.scalars[POTENTIAL], place.scalars[KNOWN]) = (potential, 1.0);
        self.project_with((place.slopes, place.factor), place.gradient, room);
        Ok(potential.is_finite())
    }

    /// Removes the part of `vector` that leaves the surface.
    pub fn project(&self, place: &Place<'_>, vector: &mut [f64], room: &mut [f64]) {
        self.project_with((place.slopes, place.factor), vector, room);
    }

    fn project_with(&self, (slopes, factor): (&[f64], &[f64]), vector: &mut [f64], room: &mut [f64]) {
        let ([rates, _, changes, ..], rows) = (self.room.split(room), self.equations.rows());
        if rows.rows() > 0 {
            rates.iter_mut().zip(vector.iter().zip(slopes)).for_each(|(rate, (entry, slope))| *rate = entry * slope);
            changes.iter_mut().zip(rows.iter()).for_each(|(change, row)| *change = -row_sum(row, rates, |term| term));
            self.equations.whiten(factor, changes);
            self.combine_normals(factor, changes, rates);
            vector.iter_mut().zip(rates.iter().zip(slopes)).for_each(|(entry, (pull, slope))| *entry += pull * slope);
        }
    }

    /// Writes `Aᵀ C⁻ᵀ weights`, which `D` turns into a combination of orthonormal normals. It uses up the weights.
    fn combine_normals(&self, factor: &[f64], weights: &mut [f64], out: &mut [f64]) {
        self.equations.unwhiten(factor, weights);
        out.fill(0.0);
        self.equations.rows().add_combination(weights, out);
    }

    /// Moves `coordinates` onto the surface, along its normals at `from`. The factor there preconditions the iteration.
    /// False if that fails. It counts its `iterations`.
    pub fn land(
        &self,
        from: &Place<'_>,
        [coordinates, free]: [&mut [f64]; 2],
        room: &mut [f64],
        iterations: &mut u64,
    ) -> Result<bool, OracleError> {
        let ([values, pulls, unknowns, weights, sizes, _, history], rows) =
            (self.room.split(room), self.equations.rows());
        if rows.rows() == 0 {
            return Ok(true);
        }
        free.copy_from_slice(coordinates);
        unknowns.fill(0.0);
        let mut first = true;
        let outcome = anderson::solve(unknowns, history, |unknowns, correction| {
            if !first {
                weights.copy_from_slice(unknowns);
                self.combine_normals(from.factor, weights, pulls);
                let moves = pulls.iter().zip(&*from.slopes).map(|(pull, slope)| pull * slope);
                coordinates.iter_mut().zip(free.iter().zip(moves)).for_each(|(q, (free, moved))| *q = free + moved);
            }
            self.intervals().values(coordinates, values);
            // The solution's own terms are no measure, because at the centre they all vanish.
            if std::mem::take(&mut first) {
                sizes.iter_mut().zip(rows.iter()).for_each(|(size, row)| {
                    *size = match row {
                        [(column, a)] => (a * from.slopes[*column]).abs(),
                        _ => row_sum(row, values, f64::abs),
                    }
                });
            }
            correction.iter_mut().zip(rows.iter()).for_each(|(miss, row)| *miss = -row_sum(row, values, |term| term));
            let holds = |share: f64| correction.iter().zip(&*sizes).all(|(miss, size)| miss.abs() <= share * size);
            let (near, exact) = (holds(TOLERANCE.0), holds(ROUNDING));
            self.equations.whiten(from.factor, correction);
            *iterations += 1;
            let solves = exact || (near && dot(correction, correction) <= TOLERANCE.1 * TOLERANCE.1);
            Ok(if solves && dot(correction, correction).is_finite() { Guess::Solves } else { Guess::Misses })
        })?;
        Ok(outcome == Guess::Solves)
    }
}

/// The sum of a function of the terms in the product of a row with `values`.
#[inline]
fn row_sum(row: &[(usize, f64)], values: &[f64], of: impl Fn(f64) -> f64) -> f64 {
    let term = |&(column, a): &(usize, f64)| of(a * values[column]);
    // Four sums at once, or a long row would wait for each addition.
    let (blocks, rest) = row.as_chunks::<4>();
    let sums = blocks.iter().fold([0.0; 4], |sums, block| std::array::from_fn(|k| sums[k] + term(&block[k])));
    sums.into_iter().chain(rest.iter().map(term)).sum()
}

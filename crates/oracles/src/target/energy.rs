//! The energy of a point: minus the logarithm of its density, up to a constant, and infinite outside the set.

use std::ops::Range;

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::{add_scaled, dot, within};

use super::{Direction, Placed, Scratch, Target};
use crate::OracleError;

/// The work of a logarithm.
const LOG_WORK: u64 = 35;
/// Bisections that place a start well enough.
const BISECTIONS: usize = 20;

/// The energy of one power. A base that has underflowed counts as the smallest number.
#[inline]
fn power_energy(exponent: f64, base: f64) -> f64 {
    if base < 0.0 { f64::INFINITY } else { -exponent * base.max(f64::MIN_POSITIVE).ln() }
}

impl Target {
    /// The energy at the row `values`.
    #[inline]
    pub fn energy(&self, values: &[f64], scratch: &mut [f64]) -> Result<f64, OracleError> {
        if within(self.walls(), values, 0.0, values) {
            self.energy_within_walls(values, scratch)
        } else {
            Ok(f64::INFINITY)
        }
    }

    /// The energy at a point that is known to be within the walls.
    #[inline]
    pub fn energy_within_walls(&self, values: &[f64], scratch: &mut [f64]) -> Result<f64, OracleError> {
        if self.bodies_hold(values, self.split(scratch).bodies, |_| true)? {
            self.potential(values)
        } else {
            Ok(f64::INFINITY)
        }
    }

    /// The energy at a point that is known to be in the set.
    #[inline]
    pub fn potential(&self, values: &[f64]) -> Result<f64, OracleError> {
        let ((factors, weighted), (bases, exponents)) = (self.factors(), self.powers());
        let quadratic = if weighted.is_empty() { 0.0 } else { factors.part(weighted.clone()).value(&values[weighted]) };
        let powers: f64 =
            exponents.iter().zip(&values[bases]).map(|(&exponent, &base)| power_energy(exponent, base)).sum();
        Ok(quadratic + powers + self.function_value(values)?)
    }

    /// The value of the function oracle; 0 if there is none.
    #[inline]
    pub fn function_value(&self, values: &[f64]) -> Result<f64, OracleError> {
        self.function.as_ref().map_or(Ok(0.0), |(rows, oracle)| Ok(self.power * oracle.value(&values[rows.clone()])?))
    }

    /// The work of [`potential`](Self::potential).
    pub fn potential_work(&self) -> u64 {
        let function = self.function.as_ref().map_or(0, |function| function.1.work());
        self.weighted.len() as u64 + LOG_WORK * self.exponents.len() as u64 + function
    }

    /// The work of [`energy`](Self::energy).
    pub fn energy_work(&self) -> u64 {
        self.pass_work() + self.potential_work() + self.bodies_work()
    }

    /// The work of one query of every body.
    pub fn bodies_work(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.body.work()).sum()
    }

    #[inline]
    pub(super) fn bodies_hold(
        &self,
        values: &[f64],
        scratch: &mut [f64],
        asked: impl Fn(&Placed) -> bool,
    ) -> Result<bool, OracleError> {
        for piece in self.pieces.iter().filter(|piece| asked(piece)) {
            if !piece.body.contains(&values[piece.rows.clone()], &mut scratch[piece.scratch.clone()])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How much the energy of the powers rises in a move by `distance`, without those of the `skipped` rows.
    #[inline]
    pub fn power_rise(
        &self,
        values: &[f64],
        direction: &Direction<'_>,
        distance: f64,
        skipped: [Option<usize>; 2],
    ) -> f64 {
        let ((bases, exponents), mut rise) = (self.powers(), 0.0);
        direction.for_each_rate(bases.clone(), |row, rate| {
            if !skipped.contains(&Some(row)) {
                let (exponent, base) = (exponents[row - bases.start], values[row].max(f64::MIN_POSITIVE));
                rise += power_energy(exponent, (base + distance * rate) / base);
            }
        });
        rise
    }

    /// The value of the function oracle after a move by `distance` within the [`chord`](Self::chord). It is infinite
    /// outside any body that has no chords.
    #[inline]
    pub fn oracle_energy(
        &self,
        values: &[f64],
        direction: &Direction<'_>,
        distance: f64,
        scratch: &mut [f64],
    ) -> Result<f64, OracleError> {
        let Scratch { row: trial, bodies, .. } = self.split(scratch);
        trial.copy_from_slice(values);
        direction.shift(trial, distance);
        let inside = self.bodies_hold(trial, bodies, |piece| piece.body.as_chords().is_none())?;
        if inside { self.function_value(trial) } else { Ok(f64::INFINITY) }
    }

    /// Writes the derivative of the energy by each row's value, and gives the rows that it has written.
    pub fn row_gradient(&self, values: &[f64], weights: &mut [f64]) -> Result<Range<usize>, OracleError> {
        let (bases, exponents) = self.powers();
        let rows = if self.is_quadratic() { self.weighted.clone() } else { 0..self.length() };
        let factors = self.precisions[rows.clone()].iter().zip(&self.slopes[rows.clone()]);
        for ((weight, value), (precision, slope)) in
            weights[rows.clone()].iter_mut().zip(&values[rows.clone()]).zip(factors)
        {
            *weight = precision * value + slope;
        }
        bases.zip(exponents).for_each(|(row, exponent)| weights[row] = -exponent / values[row]);
        if let Some((own, oracle)) = &self.function {
            oracle.gradient(&values[own.clone()], &mut weights[own.clone()])?;
            weights[own.clone()].iter_mut().for_each(|weight| *weight *= self.power);
        }
        Ok(rows)
    }

    /// The rate at which the energy rises, as the `values` move at the given `rates`.
    pub fn slope(&self, values: &[f64], rates: &[f64], scratch: &mut [f64]) -> Result<f64, OracleError> {
        let weights = self.split(scratch).weights;
        let rows = self.row_gradient(values, weights)?;
        Ok(dot(&weights[rows.clone()], &rates[rows]))
    }

    /// Encodes the gradient of the energy. Gives its squared length, and its product with the velocity `rates`.
    /// A power pushes no harder than one can follow in steps of length `resolution`; 0 gives the exact gradient.
    pub fn gradient(
        &self,
        (values, rates): (&[f64], &[f64]),
        resolution: f64,
        encoded: &mut [f64],
        scratch: &mut [f64],
    ) -> Result<(f64, f64), OracleError> {
        let Scratch { weights, point, .. } = self.split(scratch);
        let rows = self.row_gradient(values, weights)?;
        let (bases, exponents) = self.powers();
        bases
            .zip(exponents)
            .for_each(|(row, exponent)| weights[row] = weights[row].max(-exponent.abs().sqrt() / resolution));
        let slope = dot(&weights[rows.clone()], &rates[rows.clone()]);
        Ok((self.map.lift(rows, weights, point, encoded), slope))
    }

    /// Writes the gradient of the energy by the point `y`.
    pub fn plain_gradient(&self, values: &[f64], out: &mut [f64], scratch: &mut [f64]) -> Result<(), OracleError> {
        let weights = self.split(scratch).weights;
        self.map.gather(self.row_gradient(values, weights)?, weights, out);
        Ok(())
    }

    /// The work of [`gradient`](Self::gradient).
    pub fn gradient_work(&self) -> u64 {
        self.potential_work() + 6 * self.map.work() + self.pass_work()
    }

    /// How many times `direction` fits between the origin and the place where the set ends or the energy has risen by
    /// `rise`, but no more than `most`. The result is always inside.
    pub fn reach(&self, direction: &[f64], rise: f64, most: f64) -> Result<f64, OracleError> {
        let [mut rates, mut trial, mut scratch] =
            [self.length(), self.length(), self.scratch_length()].map(|length| Lanes::filled(length, 0.0));
        self.encode(direction, &mut rates);
        let end = self.chord(&self.offsets, &Direction::dense(&rates), &mut scratch)?.1.min(most);
        if self.has_chords() && self.is_uniform() {
            return Ok(end);
        }
        let level = self.potential(&self.offsets)? + rise;
        let mut holds = |distance: f64| {
            trial.copy_from_slice(&self.offsets);
            add_scaled(&mut trial, distance, &rates);
            self.energy(&trial, &mut scratch).map(|energy| energy <= level && energy.is_finite())
        };
        // From a distance of 1 to the right power of two, and on by bisection.
        let (mut inside, mut outside, mut next) = (0.0, end, end.min(1.0));
        while inside < outside / 2.0 && next > 0.0 {
            *(if holds(next)? { &mut inside } else { &mut outside }) = next;
            next = if inside > 0.0 { 2.0 * inside } else { outside / 2.0 };
        }
        for _ in 0..BISECTIONS {
            let middle = inside.midpoint(outside);
            *(if holds(middle)? { &mut inside } else { &mut outside }) = middle;
        }
        Ok(inside)
    }
}

//! A move along a line that keeps the target's law on that line.
//!
//! With exact chords, a uniform, exponential or Gaussian density is drawn exactly, and so is a Dirichlet density along
//! an edge of its simplex. Everything else is slice sampling in a window that is placed at random and shrunk. That
//! is exact for any set and density, star-shaped ones included, and has no bisection tolerance.
//!
//! **Reference.** Neal, "Slice sampling", Annals of Statistics 31(3), 2003.

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{Direction, OracleError, Target};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::Exp1;

use super::filter::{accepts, cached};
use super::{Layout, line_laws};
use crate::{Experience, Tally};

/// After this many points of one window, the chain stays where it is. The move back would have tried as many.
const MOST_TRIES: u64 = 100;
/// The points that a window of the best width takes on average. Wider ones waste queries, and narrower ones steps.
const BEST_TRIES: f64 = 2.3;
/// The width of a window, in standard deviations: where tuning starts, and the most that can help.
const WIDTH: (f64, f64) = (5.0, 10.0);
/// A pole this near to the end of a chord, as a share of its length, is that end.
const SAME_END: f64 = 1e-9;
/// The work of an exact draw from a curved law, and of a logarithm.
const DRAW_WORK: u64 = 150;
const LOG_WORK: u64 = 35;

/// One end of a chord, and the power whose base is zero there.
#[derive(Clone, Copy)]
struct End {
    distance: f64,
    /// `(row, rate, exponent)`.
    power: Option<(usize, f64, f64)>,
}

/// Moves chains along lines. Its step size is the width of the window, if it needs one.
#[derive(Clone, Copy, Debug)]
pub struct LineSampler<'a> {
    target: &'a Target,
    /// Whether an oracle must be asked about each point.
    asks: bool,
    /// Whether walls alone make the law.
    plain: bool,
    /// The work of a chord beside that of the walls, and of a question to the oracles.
    work: (u64, u64),
    /// The function's value at the present point, and scratch memory.
    layout: Layout<2>,
}

impl<'a> LineSampler<'a> {
    /// A sampler for one target.
    pub fn new(target: &'a Target) -> Self {
        let chords = target.pieces().iter().filter(|piece| piece.body.as_chords().is_some());
        let chord_work = chords.map(|piece| 2 * piece.body.work()).sum::<u64>();
        Self {
            target,
            asks: target.has_function() || !target.has_chords(),
            plain: target.is_plain(),
            work: (chord_work, target.energy_work() - chord_work / 2),
            layout: Layout::new([Lanes::BLOCK, target.scratch_length()]),
        }
    }

    /// The length of its part of the memory.
    pub fn length(&self) -> usize {
        self.layout.length()
    }

    /// The first width of a window on an isotropic target, or `None` if every draw is exact.
    pub fn first_width(&self) -> Option<f64> {
        (self.asks || !self.target.is_quadratic()).then_some(WIDTH.0)
    }

    /// A better width.
    pub fn tune(&self, width: f64, seen: Experience) -> f64 {
        (width * (BEST_TRIES - seen.tries).clamp(-3.0, 2.0).exp2()).min(WIDTH.1 * seen.spread)
    }

    /// Moves the row `values` along `direction`.
    #[inline(always)]
    pub fn step(
        &self,
        values: &mut [f64],
        (direction, width): (&Direction<'_>, f64),
        part: &mut [f64],
        rng: &mut ChaCha8Rng,
    ) -> Result<Tally, OracleError> {
        if self.plain {
            let share: f64 = rng.random();
            let (back, ahead) = self.target.wall_chord(values, direction);
            direction.shift(values, back + share * (ahead - back));
            return Ok(Tally::step(true, direction.work()));
        }
        let [cache, scratch] = self.layout.split(part);
        let chord = self.target.chord(values, direction, scratch)?;
        let line = Line {
            direction,
            chord: (chord.0.min(0.0), chord.1.max(0.0)),
            quadratic: self.target.quadratic_along(values, direction),
        };
        let mut tally = if self.asks || !self.target.is_quadratic() {
            self.step_by_trials(values, line, width, [cache, scratch], rng)?
        } else {
            let distance = line_laws::quadratic(line.quadratic.0, line.quadratic.1, line.chord, rng);
            direction.shift(
                values,
                distance.ok_or_else(|| OracleError("the density has no finite mass along a line".into()))?,
            );
            Tally::step(true, DRAW_WORK + direction.work() / 2)
        };
        tally.work += direction.work() + self.work.0;
        Ok(tally)
    }

    fn step_by_trials(
        &self,
        values: &mut [f64],
        mut line: Line<'_>,
        width: f64,
        [cache, scratch]: [&mut [f64]; 2],
        rng: &mut ChaCha8Rng,
    ) -> Result<Tally, OracleError> {
        let (target, direction) = (self.target, line.direction);
        let (ends, powers) = self.ends(values, &line);
        let (mut tally, length) = (Tally::step(false, 0), ends[1].distance - ends[0].distance);
        let only_ends = powers == ends.iter().filter(|end| end.power.is_some()).count() && line.quadratic == (0.0, 0.0);
        let try_work = LOG_WORK * powers as u64 + if self.asks { self.work.1 } else { 0 };
        let present = cached(cache, target.power(), || target.function_value(values))?;
        // The rise of the energy in a move, with the function's value at its end. Some powers are left out.
        let mut rise = |values: &[f64], line: &Line<'_>, distance: f64, skipped: [Option<usize>; 2], present: f64| {
            let asked = if self.asks { target.oracle_energy(values, direction, distance, scratch)? } else { 0.0 };
            let known = distance * (line.quadratic.0 + line.quadratic.1 * distance / 2.0);
            Ok::<_, OracleError>((
                known + target.power_rise(values, direction, distance, skipped) + asked - present,
                asked,
            ))
        };

        // The powers at the two ends make a Beta law. It reaches the tiny bases that a window would take long to find.
        if length.is_normal() && (target.is_singular() || (only_ends && !self.asks)) {
            let shares = line_laws::beta(ends.map(|end| 1.0 + end.power.map_or(0.0, |power| power.2)), rng);
            let distance = if shares[0] < shares[1] {
                ends[0].distance + shares[0] * length
            } else {
                ends[1].distance - shares[1] * length
            };
            let (rise, asked) =
                rise(values, &line, distance, ends.map(|end| end.power.map(|power| power.0)), *present)?;
            tally = Tally::step(accepts(rise, rng), 2 * DRAW_WORK + try_work);
            if tally.accepted > 0 {
                direction.shift(values, distance);
                for (end, share) in ends.iter().zip(shares) {
                    end.power.inspect(|&(row, rate, _)| values[row] = rate.abs() * share * length);
                }
                (line.chord, *present) = ((-shares[0] * length, shares[1] * length), asked);
                line.quadratic.0 += line.quadratic.1 * distance;
            }
            if only_ends && !self.asks {
                return Ok(tally);
            }
        }

        let (level, behind): (f64, f64) = (rng.sample(Exp1), -width * rng.random::<f64>());
        let (mut back, mut ahead) = (line.chord.0.max(behind), line.chord.1.min(behind + width));
        for tries in 1..=MOST_TRIES {
            let distance = back + (ahead - back) * rng.random::<f64>();
            let (rise, asked) = rise(values, &line, distance, [None; 2], *present)?;
            (tally.tries, tally.work) = (tries, tally.work + try_work);
            if rise < level {
                direction.shift(values, distance);
                (tally.accepted, *present) = (1, asked);
                break;
            }
            *(if distance < 0.0 { &mut back } else { &mut ahead }) = distance;
        }
        Ok(tally)
    }

    /// The ends of the chord, and the number of powers that change along it.
    fn ends(&self, values: &[f64], line: &Line<'_>) -> ([End; 2], usize) {
        let ((bases, exponents), mut count) = (self.target.powers(), 0);
        let mut poles = [f64::NEG_INFINITY, f64::INFINITY].map(|distance| End { distance, power: None });
        line.direction.for_each_rate(bases.clone(), |row, rate| {
            let (pole, distance) = (&mut poles[usize::from(rate < 0.0)], -values[row].max(0.0) / rate);
            if distance.abs() < pole.distance.abs() {
                *pole = End { distance, power: Some((row, rate, exponents[row - bases.start])) };
            }
            count += 1;
        });
        let (back, ahead) = line.chord;
        let end = |pole: End, distance: f64| {
            if (pole.distance - distance).abs() <= SAME_END * (ahead - back) {
                pole
            } else {
                End { distance, power: None }
            }
        };
        ([end(poles[0], back), end(poles[1], ahead)], count)
    }
}

/// What is known of the law along one line.
struct Line<'a> {
    direction: &'a Direction<'a>,
    chord: (f64, f64),
    /// The slope and curvature of the Gaussian and exponential part of the energy.
    quadratic: (f64, f64),
}

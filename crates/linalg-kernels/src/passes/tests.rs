//! Every pass, on every instruction set of this processor, against plain scalar code.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulp::{Arch, Simd, WithSimd};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::chord::{Chord, Within};
use super::factors::{Along, Slices};
use super::flight::Flights;
use super::intervals::Mapping;
use super::leg::{ARCS, Force, PARABOLAS, STRAIGHT};
use super::series::Dot;
use super::tiles::{SolvedLengths, WeightedGram};
use super::variates::Variates;
use super::*;
use crate::Lanes;

/// Runs `check` once for each instruction set.
macro_rules! for_each_level {
    (|$level:ident| $check:block) => {
        for level in 0..3 {
            let $level = Level(level);
            $check
        }
    };
}

struct Level(u8);

impl Level {
    fn run<Pass: WithSimd>(&self, pass: Pass) -> Pass::Output {
        #[cfg(target_arch = "x86_64")]
        if let (1, Some(avx2)) = (self.0, pulp::x86::V3::try_new()) {
            return Simd::vectorize(avx2, pass);
        }
        if self.0 == 0 { pulp::Scalar::new().vectorize(pass) } else { Arch::new().dispatch(pass) }
    }
}

/// A polytope around the origin with unit rows, a third of them one-sided.
struct Table {
    rows: Vec<Vec<f64>>,
    lower: Lanes,
    upper: Lanes,
}

impl Table {
    fn new(rows: Vec<Vec<f64>>, lower: &[f64], upper: &[f64]) -> Self {
        let unit = |row: Vec<f64>| row.iter().map(|a| a / plain_dot(&row, &row).sqrt()).collect();
        let (lower, upper) = (Lanes::from_slice(lower, f64::NEG_INFINITY), Lanes::from_slice(upper, f64::INFINITY));
        Self { rows: rows.into_iter().map(unit).collect(), lower, upper }
    }

    fn random(rng: &mut ChaCha8Rng, rows: usize, dimension: usize) -> Self {
        let lower: Vec<_> =
            (0..rows).map(|i| if i % 3 == 2 { f64::NEG_INFINITY } else { -rng.random_range(0.5..2.0) }).collect();
        let upper: Vec<_> = (0..rows).map(|_| rng.random_range(0.5..2.0)).collect();
        Self::new((0..rows).map(|_| vector(rng, dimension)).collect(), &lower, &upper)
    }

    fn walls(&self) -> Walls<'_> {
        Walls { lower: &self.lower, upper: &self.upper }
    }

    fn times(&self, x: &[f64]) -> Lanes {
        Lanes::from_slice(&self.rows.iter().map(|row| plain_dot(row, x)).collect::<Vec<_>>(), 0.0)
    }

    fn gram(&self) -> Vec<f64> {
        self.rows.iter().flat_map(|row| self.times(row).to_vec()).collect()
    }

    /// The row and time of the next hit, in the body's own coordinates.
    fn next_hit(&self, x: &[f64], v: &[f64]) -> (usize, f64) {
        let time = |i: usize| {
            let rate = plain_dot(&self.rows[i], v);
            (if rate > 0.0 { self.upper[i] } else { self.lower[i] } - plain_dot(&self.rows[i], x)) / rate
        };
        (0..self.rows.len()).map(|i| (i, time(i))).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
    }

    fn plain_flight(&self, x: &mut [f64], v: &mut [f64], mut duration: f64) -> u64 {
        for reflections in 0.. {
            let (row, time) = self.next_hit(x, v);
            x.iter_mut().zip(&*v).for_each(|(x, v)| *x += time.min(duration) * v);
            if time >= duration {
                return reflections;
            }
            let kick = -2.0 * plain_dot(&self.rows[row], v);
            v.iter_mut().zip(&self.rows[row]).for_each(|(v, a)| *v += kick * a);
            duration -= time;
        }
        unreachable!()
    }

    fn plain_swing(&self, (x, v): (&mut [f64], &mut [f64]), frequency: f64, mut duration: f64) -> u64 {
        for reflections in 0.. {
            let outgoing = |(i, side, limit): (usize, f64, f64)| {
                let (p, q) = (side * plain_dot(&self.rows[i], x), side * plain_dot(&self.rows[i], v) / frequency);
                let phase = (q.atan2(p) - (side * limit / p.hypot(q)).acos()).rem_euclid(std::f64::consts::TAU);
                (i, if phase.is_nan() { f64::INFINITY } else { phase / frequency })
            };
            let walls = (0..self.rows.len()).flat_map(|i| [(i, 1.0, self.upper[i]), (i, -1.0, self.lower[i])]);
            let (row, time) = walls.map(outgoing).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            let (sine, cosine) = (frequency * time.min(duration)).sin_cos();
            for (x, v) in x.iter_mut().zip(&mut *v) {
                (*x, *v) = (cosine * *x + sine * *v / frequency, cosine * *v - sine * *x * frequency);
            }
            if time >= duration {
                return reflections;
            }
            let kick = -2.0 * plain_dot(&self.rows[row], v);
            v.iter_mut().zip(&self.rows[row]).for_each(|(v, a)| *v += kick * a);
            duration -= time;
        }
        unreachable!()
    }
}

fn plain_dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

fn vector(rng: &mut ChaCha8Rng, length: usize) -> Vec<f64> {
    (0..length).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn close(left: &[f64], right: &[f64]) -> bool {
    left.iter().zip(right).all(|(a, b)| (a - b).abs() < 1e-8)
}

#[test]
fn a_path_in_the_triangle_ends_where_geometry_says() {
    let limits = [0.0, 0.0, 0.5f64.sqrt()];
    let triangle = Table::new(vec![vec![-1.0, 0.0], vec![0.0, -1.0], vec![1.0, 1.0]], &[f64::NEG_INFINITY; 3], &limits);
    let run = |cap| {
        let (mut values, mut rates) = (triangle.times(&[0.2, 0.3]), triangle.times(&[0.6, 0.8]));
        let mut paths =
            [Path { walls: triangle.walls(), values: &mut values, rates: &mut rates, remaining: 1.0, reflections: 0 }];
        fly(Normals::Gram(&triangle.gram()), &mut paths, cap);
        (paths[0].reflections, paths[0].remaining, values, rates)
    };
    let (reflections, remaining, values, rates) = run(2);
    assert!(reflections == 2 && remaining == 0.0);
    assert!(close(&values, &triangle.times(&[0.1, 0.2])) && close(&rates, &triangle.times(&[0.8, -0.6])));
    assert!(run(1).1 > 0.0, "a path past the cap is left unfinished");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn flights_match_plain_reflections(seed: u64, rows in 6..90usize, dimension in 2..6usize, stored: bool) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let table = Table::random(&mut rng, rows, dimension);
        let unit = |j| (0..dimension).map(|k| f64::from(k == j)).collect::<Vec<_>>();
        let (gram, columns): (_, Vec<_>) = (table.gram(), (0..dimension).flat_map(|j| table.times(&unit(j)).to_vec()).collect());
        let velocities: Vec<_> = (0..3).map(|_| vector(&mut rng, dimension)).collect();
        for_each_level!(|level| {
            let mut states: Vec<_> = velocities.iter().map(|v| (Lanes::filled(rows, 0.0), table.times(v))).collect();
            let mut paths: Vec<_> = states.iter_mut().map(|(values, rates)| Path { walls: table.walls(), values, rates, remaining: 4.0, reflections: 0 }).collect();
            let scratch = &mut Lanes::filled(rows, 0.0);
            let normals = if stored { Normals::Gram(&gram) } else { Normals::Rows { columns: &columns, scratch } };
            level.run(Flights::<STRAIGHT> { normals, paths: &mut paths, force: Force::default(), cap: 1000 });
            for (path, velocity) in paths.iter().zip(&velocities) {
                let (mut x, mut v) = (vec![0.0; dimension], velocity.clone());
                prop_assert_eq!(path.reflections, table.plain_flight(&mut x, &mut v, 4.0));
                prop_assert!(close(path.values, &table.times(&x)) && close(path.rates, &table.times(&v)));
            }
        });
    }

    #[test]
    fn arcs_match_trigonometry(seed: u64, rows in 6..90usize, dimension in 2..6usize, frequency in 0.01..3.0f64) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (table, duration) = (Table::random(&mut rng, rows, dimension), (1.5 / frequency).min(2.0));
        let [start, velocity] = [0.2, 4.0].map(|size| vector(&mut rng, dimension).iter().map(|x| size * x).collect::<Vec<_>>());
        let (mut x, mut v) = (start.clone(), velocity.clone());
        let reflections = table.plain_swing((&mut x, &mut v), frequency, duration);
        for_each_level!(|level| {
            let (mut values, mut rates) = (table.times(&start), table.times(&velocity));
            let mut paths = [Path { walls: table.walls(), values: &mut values, rates: &mut rates, remaining: (frequency * duration / 2.0).tan() / frequency, reflections: 0 }];
            level.run(Flights::<ARCS> { normals: Normals::Gram(&table.gram()), paths: &mut paths, force: Force { stiffness: frequency * frequency, gravity: &[] }, cap: 1000 });
            prop_assert_eq!(paths[0].reflections, reflections);
            prop_assert!(close(&values, &table.times(&x)) && close(&rates, &table.times(&v)));
        });
    }

    #[test]
    fn parabolas_stay_inside_keep_their_energy_and_retrace_their_way(seed: u64, rows in 6..90usize, pull in 0.0..9.0) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (table, velocity) = (Table::random(&mut rng, rows, 2), vector(&mut rng, 2));
        let (gram, gravity) = (table.gram(), table.times(&[pull, 0.0]));
        let plane = |values: &[f64]| {
            let [a, b] = [&table.rows[0], &table.rows[1]];
            [values[0] * b[1] - values[1] * a[1], values[1] * a[0] - values[0] * b[0]].map(|x| x / (a[0] * b[1] - a[1] * b[0]))
        };
        for_each_level!(|level| {
            let (mut values, mut rates) = (Lanes::filled(rows, 0.0), table.times(&velocity));
            for _ in 0..2 {
                let mut paths = [Path { walls: table.walls(), values: &mut values, rates: &mut rates, remaining: 2.0, reflections: 0 }];
                level.run(Flights::<PARABOLAS> { normals: Normals::Gram(&gram), paths: &mut paths, force: Force { stiffness: 0.0, gravity: &gravity }, cap: 1000 });
                prop_assert!((0..rows).all(|i| (table.lower[i]..=table.upper[i]).contains(&values[i])));
                let (x, v) = (plane(&values), plane(&rates));
                prop_assert!(close(&[plain_dot(&v, &v) - 2.0 * pull * x[0]], &[plain_dot(&velocity, &velocity)]));
                rates.iter_mut().for_each(|rate| *rate = -*rate);
            }
            prop_assert!(close(&values, &table.times(&[0.0; 2])) && close(&rates, &table.times(&velocity)));
        });
    }

    #[test]
    fn chords_end_at_the_first_walls(seed: u64, rows in 6..90usize) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (table, direction) = (Table::random(&mut rng, rows, 3), vector(&mut rng, 3));
        let (x, backwards) = ([0.1, -0.2, 0.1], direction.iter().map(|d| -d).collect::<Vec<_>>());
        let reciprocals: Vec<_> = table.times(&direction).iter().map(|&rate| reciprocal(rate)).collect();
        for_each_level!(|level| {
            let (walls, values) = (table.walls(), &table.times(&x));
            let (back, ahead) = level.run(Chord::<false> { walls, values, motion: &reciprocals });
            prop_assert_eq!((back, ahead), level.run(Chord::<true> { walls, values, motion: &table.times(&direction) }));
            for share in [0.999, 1.001] {
                prop_assert_eq!(level.run(Within { walls, values, time: share * ahead, rates: &table.times(&direction) }), share < 1.0);
            }
            prop_assert!(close(&[-back, ahead], &[table.next_hit(&x, &backwards).1, table.next_hit(&x, &direction).1]));
        });
    }

    #[test]
    fn factors_match_plain_formulas(seed: u64, rows in 3..40usize) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let [mut precisions, mut slopes, values, rates, mut rises] =
            [(); 5].map(|()| Lanes::from_slice(&vector(&mut rng, rows), 0.0));
        precisions.iter_mut().for_each(|precision| *precision = precision.max(0.0));
        rises.iter_mut().for_each(|rise| *rise = rise.abs() + 1e-3);
        (precisions[0], slopes[0]) = (0.0, 0.0);
        let (factors, open) = (Factors { precisions: &precisions, slopes: &slopes }, Lanes::filled(rows, f64::INFINITY));
        let term = |i: usize, value: f64| value * (precisions[i] * value / 2.0 + slopes[i]);
        let at = |t: f64| (0..rows).map(|i| term(i, values[i] + t * rates[i])).sum::<f64>();
        prop_assert!(close(&[factors.value(&values)], &[at(0.0)]));
        for_each_level!(|level| {
            let (slope, curvature) = level.run(Along { factors, values: &values, rates: &rates });
            prop_assert!(close(&[slope + curvature / 2.0, 2.0 * slope + 2.0 * curvature], &[at(1.0) - at(0.0), at(2.0) - at(0.0)]));
            let (mut lower, mut upper) = (open.clone(), open.clone());
            let walls = Walls { lower: &Lanes::filled(rows, f64::NEG_INFINITY), upper: &open };
            level.run(Slices { factors, walls, values: &values, rises: &rises, lower: &mut lower, upper: &mut upper });
            for i in 0..rows {
                for (end, outward) in [(lower[i], -1.0), (upper[i], 1.0)] {
                    prop_assert_eq!(end.is_infinite(), precisions[i] == 0.0 && slopes[i] * outward <= 0.0);
                    prop_assert!((end - values[i]) * outward > 0.0);
                    prop_assert!(end.is_infinite() || close(&[term(i, end) - term(i, values[i])], &[rises[i]]));
                }
            }
        });
    }

    #[test]
    fn variates_match_plain_transforms(words: [u64; 6]) {
        let words = [&words[..], &[0, u64::MAX]].concat();
        for_each_level!(|level| {
            let [mut gaussians, mut exponentials] = [(); 2].map(|()| (Vec::from_iter(words.iter().map(|&word| f64::from_bits(word))), [0.0; 8]));
            level.run(Variates::<true> { first: &mut gaussians.0, second: &mut gaussians.1 });
            level.run(Variates::<false> { first: &mut exponentials.0, second: &mut exponentials.1 });
            for (k, word) in words.iter().enumerate() {
                let [low, high] = [*word as u32, (word >> 32) as u32].map(|half| (f64::from(half) + 0.5) / 2f64.powi(32));
                let (radius, (sin, cos)) = ((-2.0 * low.ln()).sqrt(), (std::f64::consts::TAU * (high - 0.5)).sin_cos());
                prop_assert!(close(&[gaussians.0[k], gaussians.1[k]], &[radius * cos, radius * sin]));
                prop_assert!(close(&[exponentials.0[k], exponentials.1[k]], &[-low.ln(), -high.ln()]) && exponentials.0[k] > 0.0);
            }
        });
    }

    #[test]
    fn intervals_match_the_plain_logistic(powers in prop::array::uniform8(-12.0..1.5f64), seed: u64) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let [reaches, shares, rates] = [(); 3].map(|()| vector(&mut rng, 8));
        let (shares, rates): (Vec<_>, Vec<_>) = shares.iter().zip(rates).map(|(share, rate)| (share.max(0.0) / 2.0, rate.abs() + 0.1)).unzip();
        let (intervals, arguments) = (Intervals { reaches: &reaches, shares: &shares, rates: &rates }, powers.map(|power| 10f64.powf(power) * power.sin()));
        for_each_level!(|level| {
            let [mut values, mut slopes, mut bends] = [[0.0; 8]; 3];
            let logs = level.run(Mapping::<true> { intervals, arguments: &arguments, out: [&mut values, &mut slopes, &mut bends] });
            prop_assert!(close(&[logs], &[(0..8).map(|k| (slopes[k] / (reaches[k] * rates[k])).ln()).sum()]));
            for k in 0..8 {
                let (t, room) = (rates[k] * arguments[k], shares[k] + (1.0 - shares[k]) * (-rates[k] * arguments[k]).exp());
                prop_assert!((values[k] * room / (reaches[k] * (-t).exp_m1()) + 1.0).abs() < 1e-14);
                prop_assert!((slopes[k] * room * room / (reaches[k] * rates[k] * (-t).exp()) - 1.0).abs() < 1e-14);
                prop_assert!(close(&[bends[k]], &[rates[k] * (2.0 * (room - shares[k]) / room - 1.0)]));
                prop_assert!(t.abs() > 10.0 || (intervals.argument(k, values[k]) / arguments[k] - 1.0).abs() < 1e-10);
            }
        });
    }

    #[test]
    fn tiles_match_plain_products(seed: u64, count in 1..300usize, order in 1..45usize) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (vectors, weights): (Vec<_>, _) = ((0..count).map(|_| vector(&mut rng, order)).collect(), Vec::from_iter(vector(&mut rng, count).into_iter().map(f64::abs)));
        let padded = |columns: &[Vec<f64>]| columns.iter().flat_map(|column| Lanes::from_slice(column, 0.0).to_vec()).collect::<Vec<_>>();
        let transposed: Vec<Vec<_>> = (0..order).map(|j| vectors.iter().map(|vector| vector[j]).collect()).collect();
        let mut lower: Vec<_> = (0..order).map(|_| vector(&mut rng, order)).collect();
        (0..order).for_each(|j| lower[j][j] += 4.0);
        let rows = Lanes::padded(order);
        for_each_level!(|level| {
            let mut gram = Lanes::filled(rows * rows, 1.0);
            level.run(WeightedGram { out: &mut gram, order, matrix: Padded { numbers: &padded(&vectors), rows }, weights: &weights, room: &mut Lanes::filled(tile_room(order), 0.0) });
            for (i, j) in (0..order).flat_map(|j| (j..order).map(move |i| (i, j))) {
                prop_assert!(close(&[gram[j * rows + i]], &[1.0 + vectors.iter().zip(&weights).map(|(v, w)| w * v[i] * v[j]).sum::<f64>()]));
            }
            let (mut lengths, mut room) = (Lanes::filled(count, 0.0), Lanes::filled(tile_room(order), 0.0));
            let matrix = Padded { numbers: &padded(&transposed), rows: lengths.len() };
            level.run(SolvedLengths { out: &mut lengths, matrix, lower: Padded { numbers: &padded(&lower), rows }, room: &mut room });
            for (mut solved, length) in vectors.iter().cloned().zip(&*lengths) {
                (0..order).for_each(|j| solved[j] = (solved[j] - (0..j).map(|k| lower[k][j] * solved[k]).sum::<f64>()) / lower[j][j]);
                prop_assert!(close(&[*length], &[plain_dot(&solved, &solved)]));
            }
        });
    }

    #[test]
    fn reductions_match_plain_loops(seed: u64, length in 1..200usize, lag in 0..200usize) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (left, right) = (vector(&mut rng, length), vector(&mut rng, length));
        for_each_level!(|level| { prop_assert!(close(&[level.run(Dot(&left, &right))], &[plain_dot(&left, &right)])); });
        prop_assert!(close(&[sum(&left)], &[left.iter().sum()]));
        prop_assert_eq!(range(&left), (left.iter().copied().fold(1.0, f64::min), left.iter().copied().fold(-1.0, f64::max)));

        let mut bits = vec![0; length / 64 + 2];
        (0..length).filter(|&i| left[i] > 0.0).for_each(|i| bits[i / 64] |= 1 << (i % 64));
        let pairs = (lag..length).filter(|&i| left[i] > 0.0 && left[i - lag] > 0.0).count();
        prop_assert_eq!(lagged_overlap(&bits, lag), pairs as u64);
    }
}

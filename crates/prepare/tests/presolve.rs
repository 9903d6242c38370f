//! Presolve on sets whose shape is known by construction, whatever their units, offset and thinness.

use faer::Mat;
use isotrope_oracles::{Control, Polytope, Subject, families};
use isotrope_prepare::{Findings, Outcome, presolve};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const INFINITY: f64 = f64::INFINITY;

fn polytope(bounds: &[(f64, f64)], rows: &[(&[f64], f64, f64)]) -> Polytope {
    let mut polytope = Polytope::unnamed(bounds.iter().copied()).unwrap();
    for (i, (row, lower, upper)) in rows.iter().enumerate() {
        polytope.add_row(format!("r{i}"), row.iter().copied().enumerate(), *lower, *upper).unwrap();
    }
    polytope
}

fn outcome(polytope: &Polytope) -> Outcome<'_> {
    presolve(polytope, &Control::default()).unwrap()
}

fn findings(polytope: &Polytope) -> Findings {
    let Outcome::Bounded(presolved) = outcome(polytope) else { panic!("not bounded") };
    presolved.findings().clone()
}

fn conflict(polytope: &Polytope) -> Vec<String> {
    let Outcome::Empty(conflict) = outcome(polytope) else { panic!("not empty") };
    assert!(conflict.minimal);
    conflict.constraints.iter().map(|&constraint| polytope.describe(constraint)).collect()
}

#[test]
fn families_have_their_dimensions() {
    for (name, size, dimension) in
        [("cube", "7", 7), ("simplex", "9", 9), ("birkhoff", "6", 25), ("birkhoff", "1", 0), ("cross", "6", 6)]
    {
        assert_eq!(findings(families::by_name(name, size).unwrap().polytope()).dimension, dimension);
    }
}

#[test]
fn a_cycle_of_inequalities_is_a_hidden_equality() {
    let cycle: [(&[f64], _, _); 3] =
        [(&[1.0, -1.0], -INFINITY, 0.0), (&[0.0, 1.0, -1.0], -INFINITY, 0.0), (&[-1.0, 0.0, 1.0], -INFINITY, 0.0)];
    let set = polytope(&[(0.0, 1.0); 4], &cycle);
    let found = findings(&set);
    assert_eq!((found.dimension, found.coupled), (2, vec![(1, 0), (2, 0)]));
    assert_eq!(
        found.hidden_equalities.iter().map(|&row| set.describe(row)).collect::<Vec<_>>(),
        ["r0 <= 0", "r1 <= 0", "r2 <= 0"]
    );
}

#[test]
fn fixed_variables_get_exact_values_and_parallel_rows_merge() {
    // 0.1 + 0.2 + 0.3 is not 0.6 in binary, and the two equalities fix x3 and x4 although no bound does.
    let bounds = [(0.1, 1.0), (0.2, 1.0), (0.3, 1.0), (-9.0, 9.0), (-9.0, 9.0), (0.0, 1.0), (0.0, 1.0)];
    let found = findings(&polytope(
        &bounds,
        &[
            (&[1.0, 1.0, 1.0], 0.6, 0.6),
            (&[0.0, 0.0, 0.0, 0.1, 0.3], 0.3, 0.3),
            (&[0.0, 0.0, 0.0, 0.7, -0.9], -0.9, -0.9),
            (&[0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 2.0], -INFINITY, 2.0),
            (&[1.0, 0.0, 0.0, 0.0, 0.0, -3.0, -6.0], -INFINITY, -1.0),
        ],
    ));
    assert_eq!((found.dimension, found.fixed, found.parallel_rows), (2, vec![0, 1, 2, 3, 4], vec![(4, 3)]));
    assert_eq!(found.point[..5], [0.1, 0.2, 0.3, 0.0, 1.0]);
}

#[test]
fn a_conflict_names_just_the_constraints_that_it_needs() {
    assert_eq!(conflict(&polytope(&[(0.0, 1.0), (3.0, 2.0)], &[])), ["x1 >= 3", "x1 <= 2"]);
    assert_eq!(conflict(&polytope(&[(0.0, 1.0)], &[(&[0.0], 0.5, 0.5)])), ["r0 = 0.5"]);
    let rows: [(&[f64], _, _); 3] =
        [(&[1.0, 1.0, 1.0], -INFINITY, 9.0), (&[2.0, -1.0], 0.0, 0.0), (&[0.0, 1.0, -1.0], 0.0, INFINITY)];
    assert_eq!(
        conflict(&polytope(&[(0.0, 1.0), (0.0, 5.0), (2.5, 5.0)], &rows)),
        ["x0 <= 1", "x2 >= 2.5", "r1 = 0", "r2 >= 0"]
    );
}

#[test]
fn only_the_variables_that_run_away_are_named() {
    let bounds = [(0.0, INFINITY), (0.0, INFINITY), (0.0, INFINITY), (-INFINITY, INFINITY), (-INFINITY, 1.0)];
    let set = polytope(&bounds, &[(&[1.0, -1.0], -1.0, 1.0), (&[0.0, 0.0, 1.0, 0.0, -1.0], -INFINITY, 3.0)]);
    let Outcome::Unbounded { findings, runaway } = outcome(&set) else { panic!("not unbounded") };
    assert_eq!((findings.dimension, runaway), (5, vec![0, 1, 3]));
}

#[test]
fn a_set_far_beyond_its_own_numbers_is_found() {
    // Each variable is ten times the one before plus the first, so the last is near 1e19 although no number is over 20.
    let mut chain = Polytope::unnamed([(1.0, 2.0)].into_iter().chain([(0.0, INFINITY); 19])).unwrap();
    for j in 1..20 {
        chain.add_row("at least", [(j, 1.0), (j - 1, -10.0), (0, -1.0)], 0.0, INFINITY).unwrap();
        chain.add_row("at most", [(j, 1.0), (j - 1, -20.0)], -INFINITY, 0.0).unwrap();
    }
    assert_eq!(findings(&chain).dimension, 20);
}

/// An uptake of at most 10 feeds growth, which needs a trace of a cofactor. Two reactions of that pathway form a loop.
fn network(default_bound: f64, least_growth: f64) -> Polytope {
    let (reversible, forward) = ((-default_bound, default_bound), (0.0, default_bound));
    let bounds = [(0.0, 10.0), forward, (least_growth, default_bound), reversible, reversible, reversible, forward];
    let balances: [(&[f64], _, _); 3] = [
        (&[1.0, -1.0, -3.0, -1.0], 0.0, 0.0),
        (&[0.0, 0.0, 0.0, 1.0, -1.0, -1.0], 0.0, 0.0),
        (&[0.0, 0.0, -2e-6, 0.0, 1.0, 1.0, -1.0], 0.0, 0.0),
    ];
    polytope(&bounds, &balances)
}

#[test]
fn huge_default_bounds_and_growth_near_its_optimum_change_no_dimension() {
    let optimum = 10.0 / (3.0 + 2e-6);
    for default_bound in [1e3, 999_999.0, 1e12] {
        for (share, dimension) in [(0.0, 4), (1.0 - 1e-6, 4), (1.0 - 1e-10, 4), (1.0, 1)] {
            assert_eq!(
                findings(&network(default_bound, share * optimum)).dimension,
                dimension,
                "{default_bound}, {share}"
            );
        }
        assert!(conflict(&network(default_bound, (1.0 + 1e-9) * optimum)).contains(&"x0 <= 10".into()));
    }
    assert!(matches!(outcome(&network(INFINITY, 0.0)), Outcome::Unbounded { runaway, .. } if runaway == [4, 5]));
}

/// How a plain set is made hard to recognize.
#[derive(Clone, Debug)]
struct Disguise {
    seed: u64,
    rotated: bool,
    /// Units of variables and rows span twice this many powers of ten.
    units: f64,
    offset: f64,
}

fn disguises() -> impl Strategy<Value = Disguise> {
    (any::<u64>(), any::<bool>(), 0.0..12.0, 0.0..3.0).prop_map(|(seed, rotated, units, offset): (_, _, _, f64)| {
        Disguise { seed, rotated, units, offset: 10f64.powf(offset) - 1.0 }
    })
}

impl Disguise {
    /// A box in `wide` coordinates, times the simplex `{y >= 0, Σ y <= gap}` in `narrow` ones, with some cuts that
    /// leave the middle. If `open`, the first coordinate has no upper limit.
    fn apply(&self, wide: usize, narrow: usize, gap: f64, open: bool) -> Polytope {
        let (n, mut rng) = (wide + narrow, ChaCha8Rng::seed_from_u64(self.seed));
        let axis = |k: usize| (0..n).map(|j| f64::from(j == k)).collect::<Vec<_>>();
        let limit = |k: usize| if k >= wide || (open && k == 0) { INFINITY } else { 1.0 };
        let mut rows: Vec<_> = (0..n).map(|k| (axis(k), if k < wide { -1.0 } else { 0.0 }, limit(k))).collect();
        rows.push(((0..n).map(|j| f64::from(j >= wide)).collect(), -INFINITY, gap));
        for _ in 0..wide {
            let cut = (0..n).map(|j| if j == 0 { -1.0 } else { f64::from(rng.random_range(-2..3)) }).collect();
            rows.push((cut, -INFINITY, 0.5 + 2.0 * gap.abs()));
        }

        let random = Mat::from_fn(n, n, |_, _| rng.random_range(-1.0..1.0));
        let turn = if self.rotated { random.qr().compute_Q() } else { Mat::identity(n, n) };
        let shift: Vec<_> = (0..n).map(|_| self.offset * rng.random_range(-1.0..1.0)).collect();
        let mut unit = || 10f64.powf(self.units * rng.random_range(-1.0..1.0));
        let units: Vec<_> = (0..n).map(|_| unit()).collect();
        let mut polytope = Polytope::unnamed(vec![(-INFINITY, INFINITY); n]).unwrap();
        for (i, (row, lower, upper)) in rows.into_iter().enumerate() {
            let (scale, moved) = (unit(), row.iter().zip(&shift).map(|(a, s)| a * s).sum::<f64>());
            let terms = (0..n).map(|j| (j, scale * units[j] * (0..n).map(|k| row[k] * turn[(k, j)]).sum::<f64>()));
            polytope.add_row(format!("r{i}"), terms, scale * (lower + moved), scale * (upper + moved)).unwrap();
        }
        polytope
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_flat_set_loses_exactly_its_narrow_dimensions(disguise in disguises(), wide in 1..12usize, narrow in 1..8usize) {
        let found = findings(&disguise.apply(wide, narrow, 0.0, false));
        prop_assert_eq!((found.dimension, found.hidden_equalities.len()), (wide, narrow + 1));
    }

    #[test]
    fn a_thin_set_keeps_its_dimensions(disguise in disguises(), wide in 1..12usize, narrow in 1..8usize, thinness in 0.0..10.0f64) {
        let found = findings(&disguise.apply(wide, narrow, (1.0 + disguise.offset) * 10f64.powf(-thinness), false));
        prop_assert_eq!((found.dimension, found.hidden_equalities.len()), (wide + narrow, 0));
    }

    #[test]
    fn a_barely_empty_set_names_its_simplex(disguise in disguises(), wide in 1..12usize, narrow in 1..8usize, thinness in 3.0..9.0f64) {
        let set = disguise.apply(wide, narrow, -(1.0 + disguise.offset) * 10f64.powf(-thinness), false);
        let Outcome::Empty(conflict) = outcome(&set) else { panic!("not empty") };
        let mut rows: Vec<_> = conflict.constraints.iter().map(|constraint| constraint.subject).collect();
        rows.sort();
        prop_assert_eq!(rows, (wide..=wide + narrow).map(Subject::Row).collect::<Vec<_>>());
    }

    #[test]
    fn one_open_direction_is_noticed(disguise in disguises(), wide in 1..12usize, narrow in 1..8usize, flat: bool) {
        let set = disguise.apply(wide, narrow, if flat { 0.0 } else { 1e-3 }, true);
        let Outcome::Unbounded { findings, runaway } = outcome(&set) else { panic!("not unbounded") };
        prop_assert_eq!(findings.dimension, if flat { wide } else { wide + narrow });
        prop_assert_eq!(runaway.len(), if disguise.rotated { wide + narrow } else { 1 });
    }
}

//! Dense and sparse factorizations against what they must satisfy.

use faer::Mat;
use isotrope_linalg_kernels::{
    Echelon, Elimination, Inexact, Pivots, SaddleSolution, SaddleSolver, Sides, SparseRows, Wide, dense, parallel_rows,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn random_matrix(rng: &mut ChaCha8Rng, rows: usize, columns: usize, density: f64) -> Mat<f64> {
    Mat::from_fn(rows, columns, |i, j| {
        if i == j || rng.random_bool(density) { rng.random_range(0.1..1.0) - 0.55 } else { 0.0 }
    })
}

fn units(rng: &mut ChaCha8Rng, count: usize) -> Vec<f64> {
    (0..count).map(|_| 10f64.powf(rng.random_range(-12.0..12.0))).collect()
}

fn eliminate(matrix: &SparseRows, scales: &[f64], pivots: Pivots) -> Echelon {
    let (rhs, first) = (vec![Inexact::ZERO; matrix.rows()], vec![false; scales.len()]);
    Elimination { matrix, rhs: &rhs, scales, first: &first }.run(pivots, || Ok::<_, ()>(())).unwrap()
}

fn solve(rows: &SparseRows, curvature: &[f64], sides: Sides) -> SaddleSolution {
    let mut solver = SaddleSolver::new(rows, curvature.iter().map(|&h| h == 0.0).collect()).unwrap();
    let scales: Vec<_> = curvature.iter().map(|&h| if h > 0.0 { h.sqrt().recip() } else { 1.0 }).collect();
    if !(solver.factor(curvature) && solver.is_trusted()) {
        assert!(solver.restate(&scales, || Ok::<_, ()>(())).unwrap() && solver.factor(curvature));
    }
    solver.solve(&sides, 1e-12).unwrap()
}

#[test]
fn blocked_routines_are_right_and_ignore_the_thread_count() {
    let rows = random_matrix(&mut ChaCha8Rng::seed_from_u64(1), 230, 300, 1.0);
    let whiten = || {
        let (mut gram, mut solved) = (Mat::zeros(230, 230), rows.clone());
        dense::gram(gram.as_mut(), rows.as_ref());
        assert!((&gram - &rows * rows.transpose()).norm_max() < 1e-12);
        dense::solve_lower(dense::cholesky(gram).unwrap().as_ref(), solved.as_mut());
        solved
    };
    let [one, three] =
        [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(whiten));
    assert!((&one * one.transpose() - Mat::<f64>::identity(230, 230)).norm_max() < 1e-10);
    assert!(one == three);
    assert!(dense::cholesky(-Mat::<f64>::identity(3, 3)).is_none());
}

#[test]
fn nearly_dependent_rows_are_solved_and_not_regularized() {
    // The rows differ only in a column that can move by 1e-12, so the normal equations have condition 1e24.
    let rows = SparseRows::from_dense(3, &[[1.0, 1.0, 0.0], [1.0, 1.0, 1.0]]);
    let step = solve(&rows, &[1.0, 1.0, 1e24], Sides { gradient: vec![0.0; 3], gap: vec![0.0, 1e-12] }).step;
    assert!((step[2] / 1e-12 - 1.0).abs() < 1e-6 && step[0].abs() < 1e-18, "{step:?}");
}

#[test]
fn wide_numbers_keep_what_doubles_lose() {
    let (one, tiny) = (Wide::from(1.0), 2f64.powi(-45));
    assert_eq!((Wide::from(1.0 + tiny) * (1.0 - tiny) - one).0, -tiny * tiny);
    assert_eq!(Inexact::sum(vec![Inexact::from(1e-5); 100_000].into_iter().chain([(-1.0).into()])).cleaned(), 0.0);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn rank_and_null_space_do_not_depend_on_units(seed: u64, rank in 1..25usize, extra in 0..15usize, density in 0.1..1.0) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (m, n) = (rank + extra, rank + 7);
        let product = random_matrix(&mut rng, m, rank, density) * random_matrix(&mut rng, rank, n, density);
        let (row_units, scales) = (&units(&mut rng, m), &units(&mut rng, n));
        let product = &product;
        let matrix = SparseRows::from_rows(n, (0..m).map(|i| (0..n).map(move |j| (j, row_units[i] * product[(i, j)] / scales[j]))));
        prop_assert_eq!(eliminate(&matrix, scales, Pivots::Cheap).pivot_rows().len(), rank);

        let echelon = eliminate(&matrix, scales, Pivots::Stable);
        prop_assert_eq!(echelon.pivot_rows().len(), rank);
        let null = echelon.null_vectors(&SparseRows::from_rows(1, echelon.free_columns().iter().map(|&j| [(0, scales[j])])), n).unwrap();
        let x: Vec<_> = (0..n).map(|j| null.dot(j, &[1.0])).collect();
        prop_assert!((0..m).all(|i| matrix.dot(i, &x).abs() < 1e-10 * row_units[i]));
        for leftover in echelon.leftovers() {
            let weights = echelon.original_weights([(leftover.row, 1.0 / row_units[leftover.row])]);
            prop_assert!((0..n).all(|j| (matrix.transpose().dot(j, &weights) * scales[j]).abs() < 1e-8));
        }
    }

    #[test]
    fn saddle_solutions_meet_both_blocks(seed: u64, m in 1..30usize, flat_columns in 0..10usize, spread in 0.0..24.0f64) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (n, dense) = (m + 5, &random_matrix(&mut rng, m, m + 5, 0.4));
        let rows = SparseRows::from_rows(n, (0..m).map(|i| (0..n).map(move |j| (j, dense[(i, j)]))));
        // Curvatures spread over 24 powers of ten defeat the first factor, so both ways of solving are tried.
        let curvature: Vec<_> = (0..n).map(|j| if j < flat_columns.min(m) { 0.0 } else { 10f64.powf(-spread * rng.random::<f64>()) }).collect();
        // A barrier's gradient is the root of its curvature.
        let gradient: Vec<_> = curvature.iter().map(|h| h.sqrt().max(1e-12)).collect();
        let found = solve(&rows, &curvature, Sides { gradient: gradient.clone(), gap: vec![-2.0; m] });
        let step = &found.step;
        let largest = |values: &[f64]| values.iter().fold(1.0, |size: f64, x| size.max(x.abs()));
        // A row is met to the precision of the longest move that one of its columns could make.
        let room = |i: usize| rows.row(i).iter().filter(|entry| curvature[entry.0] > 0.0).map(|&(j, a)| a.abs() / curvature[j].sqrt()).sum::<f64>();
        prop_assert!((0..m).all(|i| (rows.dot(i, step) + 2.0).abs() < 1e-10 * largest(step).max(room(i))));
        let first_block = |j: usize| curvature[j] * step[j] - rows.transpose().dot(j, &found.multipliers) - gradient[j];
        prop_assert!((0..n).all(|j| first_block(j).abs() < 1e-6 * largest(&found.multipliers)));
    }

    #[test]
    fn multiples_are_found_and_near_multiples_are_not(seed: u64, length in 2..30usize) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (row, other, factor) = (units(&mut rng, length), units(&mut rng, length), -units(&mut rng, 1)[0]);
        let multiple: Vec<_> = row.iter().map(|a| factor * a).collect();
        let mut near = multiple.clone();
        near[length - 1] *= 1.0 + 1e-12;
        let found = parallel_rows(&SparseRows::from_dense(length, &[row, other, near, multiple]), 1e-14);
        prop_assert_eq!(found.iter().map(|found| found.leader).collect::<Vec<_>>(), [0, 1, 2, 0]);
        prop_assert!((found[3].factor / factor - 1.0).abs() < 1e-15);
    }
}

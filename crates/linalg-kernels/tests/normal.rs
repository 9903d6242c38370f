//! Sparse normal equations against dense ones.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, Mat};
use isotrope_linalg_kernels::{SparseRows, normal_equations};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Few entries leave the whole factor sparse, and more give it a dense tail. A tall matrix has a factor of low rank.
    #[test]
    fn solves_determinants_and_leverages_match(seed: u64, m in 1..120usize, entries in 0..7usize, tall: bool) {
        let (mut rng, n) = (ChaCha8Rng::seed_from_u64(seed), m + if tall { 4 } else { m + 3 });
        let row = |i: usize| (0..entries).map(|_| (rng.random_range(m..n), rng.random_range(-2.0..2.0))).chain([(i, 1.0)]).collect::<Vec<_>>();
        let given = SparseRows::from_rows(n, (0..m).map(row));
        let scales: Vec<f64> = (0..n).map(|_| rng.random_range(0.1..3.0)).collect();
        let equations = normal_equations(&given, &scales, || Ok::<_, ()>(())).unwrap().unwrap();
        let (matrix, given) = (equations.rows().to_matrix(), given.to_matrix());
        let restated = &given * matrix.transpose() * (&matrix * matrix.transpose()).llt(faer::Side::Lower).unwrap().inverse() * &matrix;
        prop_assert!((restated - given).norm_max() < 1e-9);
        let scaled = Mat::from_fn(m, n, |i, j| matrix[(i, j)] * scales[j]);
        let dense = (&scaled * scaled.transpose()).llt(faer::Side::Lower).unwrap();

        let [mut factor, mut inverse] = [(); 2].map(|()| vec![f64::NAN; equations.factor_length()]);
        let half_log_det = equations.factor(&scales, &mut factor).unwrap();
        prop_assert!((half_log_det - dense.L().diagonal().column_vector().iter().map(|pivot| pivot.ln()).sum::<f64>()).abs() < 1e-9);
        let mut vector: Vec<_> = (0..m).map(|i| (i as f64).cos()).collect();
        let expected = dense.inverse() * Col::from_fn(m, |i| vector[i]);
        equations.whiten(&factor, &mut vector);
        equations.unwhiten(&factor, &mut vector);
        prop_assert!((0..m).all(|i| (vector[i] - expected[i]).abs() < 1e-8));
        let (mut scores, projection) = (vec![0.0; n], scaled.transpose() * dense.inverse() * &scaled);
        equations.leverages(&scales, &factor, &mut inverse, &mut scores);
        prop_assert!((0..n).all(|j| (scores[j] - projection[(j, j)]).abs() < 1e-9));
    }
}

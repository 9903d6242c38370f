//! The diagnostics against ArviZ, and the convergence rule against draws whose quality is known.

use isotrope_diagnostics::{Diagnosis, diagnose, rhat_limit};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

fn of(chains: usize, draws: &[f64]) -> Diagnosis {
    diagnose(1, chains, draws.len() / chains, |_, series| series.copy_from_slice(draws))[0]
}

/// Independent stationary Gaussian chains with the given correlation between neighbours.
fn autoregressive(seed: u64, variables: usize, chains: usize, length: usize, correlation: f64) -> Vec<Diagnosis> {
    diagnose(variables, chains, length, |variable, series| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(variable as u64);
        series.fill_with(|| rng.sample(StandardNormal));
        for chain in series.chunks_mut(length) {
            (1..length).for_each(|t| {
                chain[t] = correlation * chain[t - 1] + (1.0 - correlation * correlation).sqrt() * chain[t]
            });
        }
    })
}

fn largest_rhat(found: &[Diagnosis]) -> f64 {
    found.iter().map(|series| series.rhat).fold(0.0, f64::max)
}

/// The expected R-hat, bulk ESS and tail ESS are those of ArviZ 0.23.4.
#[test]
fn values_equal_arviz() {
    fn check(name: &str, chains: usize, length: usize, value: impl Fn(f64, f64) -> f64, expected: [f64; 3]) {
        let draws: Vec<_> = (0..chains * length).map(|i| value((i / length) as f64, (i % length) as f64)).collect();
        let Diagnosis { rhat, bulk_ess, tail_ess } = of(chains, &draws);
        let found = [rhat, bulk_ess, tail_ess];
        assert!(found.iter().zip(expected).all(|(a, b)| (a / b - 1.0).abs() < 1e-9), "{name}: {found:?}");
    }
    let wave = |c: f64, t: f64| (0.7 * t + c).sin() + 0.3 * c + t * t * (c + 3.0) % 17.0 / 17.0;
    let noise = |c: f64, t: f64| (t * t * t + 31.0 * c * t + 7.0 * c) % 1009.0 / 1009.0;
    check("wave", 4, 100, wave, [1.10575693633, 147.619063901, 286.229858799]);
    check("odd", 3, 101, wave, [1.05784952387, 119.144428184, 212.78410891]);
    check("short", 2, 5, wave, [1.44725895449, 7.22471989594, 7.22471989594]);
    check("ties", 4, 200, |c, t| (3.0 * wave(c, t)).floor(), [1.10733513203, 294.947160469, 505.656412365]);
    check(
        "slow",
        2,
        3000,
        |c, t| (0.002 * t + c).sin() + 0.2 * noise(c, t),
        [1.55848020334, 3.62884155277, 48.5051453534],
    );
    check("apart", 2, 5000, |c, t| c + 0.0001 * t + 0.01 * noise(c, t), [3.03910528056, 2.2531501946, 10.860300898]);
    check("alternating", 4, 300, |c, t| t % 2.0 - 0.5 + noise(c, t), [1.00010396509, 3695.01749526, 1209.27925694]);
    check(
        "outlier",
        4,
        250,
        |c, t| noise(c, t) + 1e-4 * c + 1e12 * f64::from(t == 7.0),
        [1.00109934106, 975.934697868, 836.717205513],
    );
}

#[test]
fn perfect_draws_pass_with_few_variables_and_with_many() {
    // Each run may fail once in 1,000. Of 2,000 runs, more than 9 fail with probability 5e-5.
    for (chains, length) in [(8, 64), (4, 250)] {
        let limit = rhat_limit(5, chains, (chains * length) as f64);
        let runs = autoregressive(1, 5 * 2000, chains, length, 0.0);
        assert!(runs.chunks(5).filter(|run| largest_rhat(run) > limit).count() <= 9);
    }
    for seed in 2..5 {
        let largest = largest_rhat(&autoregressive(seed, 10_000, 8, 126, 0.0));
        assert!(largest <= rhat_limit(10_000, 8, 1008.0));
        assert!(largest > 1.01, "the customary limit would have failed them");
    }
}

#[test]
fn one_displaced_or_narrow_chain_fails() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let perfect: Vec<f64> = (0..1000).map(|_| rng.sample(StandardNormal)).collect();
    let faults: [fn(f64) -> f64; 2] = [|x| x + 1.2, |x| 0.25 * x];
    for fault in faults {
        let draws: Vec<_> = perfect.iter().enumerate().map(|(i, &x)| if i < 125 { fault(x) } else { x }).collect();
        assert!(of(8, &draws).rhat > rhat_limit(10_000, 8, 1000.0));
    }
}

#[test]
fn ess_matches_a_known_correlation_time() {
    let sizes: Vec<_> = autoregressive(1, 100, 4, 20_000, 0.6).iter().map(|series| series.bulk_ess).collect();
    let mean = sizes.iter().sum::<f64>() / 100.0;
    let error = (sizes.iter().map(|size| (size - mean).powi(2)).sum::<f64>() / 99.0 / 100.0).sqrt();
    assert!((mean - 80_000.0 * 0.4 / 1.6).abs() < 5.0 * error, "{mean} ± {error}");
}

#[test]
fn a_series_that_cannot_be_judged_never_passes() {
    for draws in [vec![1.0; 40], vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [vec![f64::NAN], vec![1.0; 39]].concat()] {
        let found = of(2, &draws);
        assert!(found.rhat.is_nan() && found.ess() == 0.0);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn effective_sizes_depend_on_ranks_alone(draws in prop::collection::vec(-20.0..20.0f64, 16..600)) {
        let draws = &draws[..draws.len() / 2 * 2];
        let (plain, stretched) = (of(2, draws), of(2, &draws.iter().map(|x| x.exp()).collect::<Vec<_>>()));
        prop_assert_eq!(plain.bulk_ess, stretched.bulk_ess);
    }
}

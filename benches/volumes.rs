//! Whether the errors of volumes hold, and what they cost. It prints the tables of docs/volume.md.

#[path = "../crates/isotrope/tests/common/known_volumes.rs"]
mod known_volumes;

use std::time::Instant;

use isotrope::{Control, VolumeOptions};
use known_volumes::{Known, eight_families, family};

/// For each of so many seeds: the true error of the logarithm, its stated error, and one thread's seconds.
fn runs((_, problem, exact): &Known, error: f64, seeds: u64) -> Vec<[f64; 3]> {
    let run = |seed| {
        let (options, began) =
            (VolumeOptions { error, seed: Some(seed), threads: Some(1), ..VolumeOptions::default() }, Instant::now());
        let found = isotrope::volume(problem, &options, &Control::default()).expect("a valid body").done();
        let estimate = found.and_then(|found| found.estimate).expect("a volume");
        [estimate.log_value - exact, estimate.std_error, began.elapsed().as_secs_f64()]
    };
    (0..seeds).map(run).collect()
}

fn mean(runs: &[[f64; 3]], of: impl Fn([f64; 3]) -> f64) -> f64 {
    runs.iter().map(|&run| of(run)).sum::<f64>() / runs.len() as f64
}

fn calibration_row(name: &str, runs: &[[f64; 3]]) {
    let covered = 100.0 * mean(runs, |[miss, error, _]| f64::from(miss.abs() <= 1.96 * error));
    let (miss, stated) = (mean(runs, |run| run[0] * run[0]).sqrt(), mean(runs, |run| run[1] * run[1]).sqrt());
    println!("| {name} | {covered:.1}% | {miss:.4} | {stated:.4} | {:.3} |", mean(runs, |run| run[2]));
}

fn main() {
    println!("| Body | Covered | True error | Stated error | Seconds |\n| --- | --- | --- | --- | --- |");
    let mut all = Vec::new();
    for known in eight_families(100, 10) {
        let runs = runs(&known, VolumeOptions::default().error, 200);
        calibration_row(&known.0, &runs);
        all.extend(runs);
    }
    calibration_row("all", &all);

    println!("\n| Body | Squared error × seconds | volesti | Ratio |\n| --- | --- | --- | --- |");
    let baselines =
        [("rotated-cube", 100, 0.098), ("simplex", 100, 0.11), ("birkhoff", 10, 0.025), ("rotated-cube", 250, 1.1)];
    let mut log_ratio = 0.0;
    for (name, n, baseline) in baselines {
        let runs = runs(&family(name, n), 0.05, 100);
        let cost = mean(&runs, |run| run[0] * run[0]) * mean(&runs, |run| run[2]);
        println!("| {name}:{n} | {cost:.1e} | {baseline} | {:.0} |", baseline / cost);
        log_ratio += (baseline / cost).ln() / baselines.len() as f64;
    }
    println!("| geometric mean | | | {:.0} |", log_ratio.exp());

    println!("\n| Body | Mean of 10, less the truth | Its standard error | Seconds |\n| --- | --- | --- | --- |");
    for known in [family("simplex", 500), family("cube", 1000)] {
        let runs = runs(&known, 0.2, 10);
        let error = (mean(&runs, |run| run[1] * run[1]) / runs.len() as f64).sqrt();
        println!("| {} | {:.3} | {error:.3} | {:.1} |", known.0, mean(&runs, |run| run[0]), mean(&runs, |run| run[2]));
    }
}

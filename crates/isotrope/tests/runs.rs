//! What a run promises besides its law: repeatability, counts, memory, and draws after a stop.

use std::sync::atomic::{AtomicBool, Ordering};

use isotrope::{Control, Goal, Halt, Options, Outcome, Progress, Sample, Stage, Status, StepSize};

fn run(input: &str, options: &Options, control: &Control<'_>) -> Sample {
    match isotrope::sample(&isotrope::load(input).unwrap(), options, control).unwrap() {
        Outcome::Done(sample) => sample,
        other => panic!("{other:?}"),
    }
}

fn seeded(goal: Goal) -> Options {
    Options { goal, seed: Some(7), ..Options::default() }
}

fn points(input: &str, options: &Options) -> Vec<Vec<f64>> {
    run(input, options, &Control::default()).points().collect()
}

#[test]
fn a_seed_gives_the_same_draws_at_any_thread_count() {
    for input in ["birkhoff:13", "simplex:20", "random:20"] {
        let [one, two, seven] =
            [1, 2, 7].map(|threads| points(input, &Options { threads: Some(threads), ..seeded(Goal::Ess(300)) }));
        assert!(one == two && one == seven, "{input}");
        assert!(one != points(input, &Options { seed: Some(8), ..seeded(Goal::Ess(300)) }));
    }
}

#[test]
fn so_it_does_when_rounding_samples_a_body_with_a_memory_of_its_own() {
    let file = r#"{"body": {"kind": "zonotope", "generators": [[1, 0], [0, 1], [1, 1], [2, -1]]},
                   "density": {"kind": "exponential", "rate": 1}}"#;
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let options = Options { threads: Some(threads), ..seeded(Goal::Draws(300)) };
        let outcome = isotrope::sample(&isotrope::parse(file).unwrap(), &options, &Control::default());
        Vec::from_iter(outcome.unwrap().done().unwrap().points())
    });
    assert!(one == two && one == seven);
}

#[test]
fn each_walk_is_its_own_algorithm_and_knows_a_single_point() {
    let (mut seen, registry) = (Vec::new(), isotrope::registry());
    for factory in registry.factories() {
        let options = Options {
            walk: factory.name.into(),
            thinning: Some(20),
            step_size: StepSize::Theory,
            ..seeded(Goal::Draws(8))
        };
        let draws = points("simplex:3", &options);
        assert!(!seen.contains(&draws), "{}", factory.name);
        seen.push(draws);
        assert_eq!(points("birkhoff:1", &options), [[1.0]; 8]);
    }
}

#[test]
fn a_fresh_seed_is_reported_and_repeats_the_run() {
    let first = run("cube:3", &Options::default(), &Control::default());
    assert!(first.points().eq(points("cube:3", &Options { seed: Some(first.seed), ..Options::default() })));
    assert_ne!(first.seed, run("cube:3", &Options::default(), &Control::default()).seed);
}

#[test]
fn any_number_of_draws_is_exact_and_judged_on_a_long_enough_run() {
    for (input, count) in [("birkhoff:4", 1), ("birkhoff:4", 7), ("birkhoff:4", 1013), ("birkhoff:1", 13)] {
        let sample = run(input, &seeded(Goal::Draws(count)), &Control::default());
        assert_eq!((sample.draws(), sample.run.status), (count, Status::Converged));
        assert!(sample.findings.dimension == 0 || sample.run.verdict.min_ess >= 200.0);
    }
}

#[test]
fn the_reported_ess_is_that_of_the_draws() {
    let sample = run("birkhoff:5", &seeded(Goal::Ess(3000)), &Control::default());
    let lengths = sample.chain_lengths();
    assert!(lengths.iter().all(|&length| length == lengths[0]));
    let again =
        isotrope_diagnostics::diagnose(25, 8, lengths[0], |j, series| series.copy_from_slice(&sample.column(j)));
    let smallest = again.iter().map(|series| series.ess()).fold(f64::INFINITY, f64::min);
    assert!(smallest >= 3000.0 && (smallest / sample.run.verdict.min_ess - 1.0).abs() < 1e-9);
}

#[test]
fn memory_follows_the_draws_and_not_the_steps() {
    let crawling = Options { walk: "billiard".into(), step_size: StepSize::Fixed(0.05), ..seeded(Goal::Ess(500)) };
    let sample = run("cube:4", &crawling, &Control::default());
    assert_eq!(sample.run.status, Status::Converged);
    assert!(sample.draws() <= 4 * 500 + 16 && sample.run.steps > 100 * sample.draws() as u64);
}

#[test]
fn a_fixed_thinning_is_kept() {
    let sample = run("cube:4", &Options { thinning: Some(5), ..seeded(Goal::Draws(2000)) }, &Control::default());
    assert_eq!((sample.run.thinning, sample.run.steps, sample.draws()), (5, 10_000, 2000));
}

#[test]
fn an_interrupt_keeps_the_draws_so_far() {
    let flag = AtomicBool::new(false);
    let observer = |progress: Progress| {
        flag.fetch_or(progress.stage == Stage::Sampling && progress.fraction > Some(0.01), Ordering::Relaxed);
    };
    let control = Control { interrupt: Some(&flag), observer: Some(&observer), deadline: None };
    let sample = run("simplex:10", &seeded(Goal::Ess(1_000_000)), &control);
    assert_eq!(sample.run.status, Status::Halted(Halt::Interrupted));
    assert!(sample.run.warmed_up && (1000.0..1e6).contains(&sample.run.verdict.min_ess));
    let estimate = sample.estimate(3);
    assert!((estimate.mean - 1.0 / 11.0).abs() < 5.0 * estimate.std_error);
}

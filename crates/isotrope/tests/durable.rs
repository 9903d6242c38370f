//! Prepared problems, checkpoints and workers change no result.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use isotrope::{
    Aids, Checkpoint, Closures, Control, Courier, Destination, Goal, Integers, Measurement, Options, OracleError,
    Outcome, Prepared, Problem, Sample, Stage, Status, VolumeOptions, Worker, families,
};

const CUT_BALL: &str = r#"{"lb": [0, null, null], "body": {"kind": "ball"}}"#;

fn problems() -> Vec<(Problem, &'static str)> {
    let birkhoff = || Problem::from(families::birkhoff(3));
    let walks = ["hit-and-run", "ball", "dikin", "bouncy", "geodesic", "rhmc"];
    let others = [families::birkhoff(5).into(), isotrope::parse(CUT_BALL).unwrap(), isotrope::load("ball:3").unwrap()]
        .map(|problem| (problem, "auto"));
    walks
        .into_iter()
        .map(|walk| (birkhoff(), walk))
        .chain(others)
        .chain([(families::birkhoff(47).into(), "AUTO")])
        .collect()
}

fn options(walk: &str, aids: Aids) -> Options {
    Options { goal: Goal::Draws(300), walk: walk.into(), seed: Some(1), aids, ..Options::default() }
}

fn saving(path: &Path) -> Aids {
    Aids { checkpoint: Some(Checkpoint { path: path.into(), every: Duration::ZERO }), courier: None }
}

fn sampled(problem: &Problem, options: &Options) -> Sample {
    isotrope::sample(problem, options, &Control::default()).unwrap().done().unwrap()
}

fn measured(problem: &Problem, error: f64, aids: Aids, control: &Control<'_>) -> Outcome<Measurement> {
    isotrope::volume(problem, &VolumeOptions { error, seed: Some(1), aids, ..VolumeOptions::default() }, control)
        .unwrap()
}

/// Runs the job again and again, and stops each try after so many `reports` of progress. Gives the stops too.
fn in_fits<T>(
    reports: usize,
    counts: impl Fn(Stage) -> bool + Sync,
    job: impl Fn(&Control<'_>) -> Option<T>,
) -> (T, usize) {
    let attempt = |stops| {
        let (stop, seen) = (AtomicBool::new(false), AtomicUsize::new(0));
        let observer = |progress: isotrope::Progress| {
            stop.fetch_or(
                counts(progress.stage) && seen.fetch_add(1, Ordering::Relaxed) + 1 >= reports,
                Ordering::Relaxed,
            );
        };
        job(&Control { interrupt: Some(&stop), observer: Some(&observer), deadline: None }).map(|found| (found, stops))
    };
    (0..10_000).find_map(attempt).expect("the job must make progress")
}

#[test]
fn a_run_that_is_stopped_after_every_round_gives_the_same_draws() {
    for (problem, walk) in problems() {
        let folder = tempfile::tempdir().unwrap();
        let (path, whole) = (folder.path().join("run"), sampled(&problem, &options(walk, Aids::default())));
        let chains_run = |stage| path.exists() && [Stage::WarmUp, Stage::Sampling].contains(&stage);
        let (resumed, stops) = in_fits(1, chains_run, |control| {
            // Only the first try is given the seed.
            let options = Options { seed: (!path.exists()).then_some(1), ..options(walk, saving(&path)) };
            isotrope::sample(&problem, &options, control)
                .unwrap()
                .done()
                .filter(|run| run.run.status == Status::Converged)
        });
        assert!(stops >= 3, "{walk}: {stops}");
        assert_eq!((resumed.to_vec(), resumed.run.steps), (whole.to_vec(), whole.run.steps), "{walk}");
        assert_eq!(sampled(&problem, &options(walk, saving(&path))).to_vec(), whole.to_vec());

        let longer = sampled(&problem, &Options { goal: Goal::Ess(1500), ..options(walk, saving(&path)) });
        assert!(longer.run.verdict.min_ess >= 1500.0 && longer.run.steps > whole.run.steps, "{walk}");
    }
}

#[test]
fn a_volume_that_is_stopped_often_gives_the_same_estimate() {
    let (problem, folder) = (Problem::from(families::birkhoff(6)), tempfile::tempdir().unwrap());
    let (path, control) = (folder.path().join("run"), Control::default());
    let whole = measured(&problem, 0.03, Aids::default(), &control).done().unwrap();
    let (resumed, stops) = in_fits(
        8,
        |_| path.exists(),
        |control| {
            measured(&problem, 0.03, saving(&path), control).done().filter(|found| found.status == Status::Converged)
        },
    );
    assert!(stops >= 3 && resumed == whole, "{stops}");
    let estimate = whole.estimate.unwrap();
    assert!((whole.curve.last().unwrap() - estimate.log_value).abs() < estimate.std_error.powi(2));
    let finer = measured(&problem, estimate.std_error / 2.0, saving(&path), &control).done().unwrap();
    assert!(finer.replicas > 2 * whole.replicas && finer.estimate.unwrap().std_error <= estimate.std_error / 2.0);
}

/// Has each errand done by a worker that knows only the brief.
#[derive(Debug, Default)]
struct NextDoor(Mutex<Vec<u8>>, AtomicUsize);

impl Courier for NextDoor {
    fn brief(&self, brief: &[u8]) -> Result<(), OracleError> {
        *self.0.lock().unwrap() = brief.into();
        Ok(())
    }

    fn deliver(&self, errands: Vec<Vec<u8>>, _: &Control<'_>) -> Result<Vec<Vec<u8>>, OracleError> {
        let worker = Worker::new(&self.0.lock().unwrap(), Closures::default(), isotrope::registry()).unwrap();
        self.1.fetch_add(errands.len(), Ordering::Relaxed);
        Ok(errands.iter().map(|errand| worker.serve(errand).unwrap()).collect())
    }
}

#[test]
fn workers_give_the_same_results() {
    for (problem, walk) in problems() {
        let courier = Arc::new(NextDoor::default());
        let (aids, control) = (Aids { checkpoint: None, courier: Some(courier.clone()) }, Control::default());
        let draws = |aids| sampled(&problem, &options(walk, aids)).to_vec();
        assert_eq!(draws(aids.clone()), draws(Aids::default()), "{walk}");
        assert!(courier.1.swap(0, Ordering::Relaxed) >= 8);
        if walk == "auto" {
            assert_eq!(
                measured(&problem, 0.1, aids, &control).done(),
                measured(&problem, 0.1, Aids::default(), &control).done()
            );
            assert!(courier.1.load(Ordering::Relaxed) >= 8);
        }
    }
}

fn stored(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "stored", name].iter().collect()
}

#[test]
fn a_prepared_problem_comes_back_from_its_file() {
    let (folder, options, control) =
        (tempfile::tempdir().unwrap(), options("auto", Aids::default()), Control::default());
    for input in [stored("tilted.json"), stored("bodies.json"), "ball:3".into()] {
        let (problem, path) = (isotrope::load(&input).unwrap(), folder.path().join("prepared"));
        let prepared = Prepared::from(problem).prepare(&options, &control).unwrap().done().unwrap();
        prepared.save(&Destination::new(&path).unwrap()).unwrap();
        let draws = |prepared: &Prepared| prepared.sample(&options, &control).unwrap().done().unwrap().to_vec();
        assert_eq!(draws(&Prepared::load(&path, Integers::Refuse).unwrap()), draws(&prepared), "{input:?}");
    }
}

/// These files were written by the first release, and must never be written again. stored/README.md says how.
#[test]
fn files_of_version_1_open_whole() {
    let (folder, control) = (tempfile::tempdir().unwrap(), Control::default());
    let copy = |name: &str| {
        fs::copy(stored(name), folder.path().join(name)).unwrap();
        saving(&folder.path().join(name))
    };
    let holds = |sample: Sample, mean: f64| {
        let first = sample.estimate(0);
        assert!(
            sample.run.status == Status::Converged && (first.mean - mean).abs() < 4.5 * first.std_error,
            "{first:?}"
        );
    };
    let is_near = |found: Outcome<Measurement>, volume: f64| {
        let estimate = found.done().unwrap().estimate.unwrap();
        assert!((estimate.log_value - volume.ln()).abs() < 4.5 * estimate.std_error, "{estimate:?}");
    };
    let longer = |walk, aids| Options { goal: Goal::Ess(2000), seed: None, chains: 2, ..options(walk, aids) };
    // The first variable has the density x exp(-x) on [0, 1], and the bodies leave half a unit disc.
    let tilted_mean = (2.0 - 5.0 / std::f64::consts::E) / (1.0 - 2.0 / std::f64::consts::E);
    let (tilted, half_disc) = (isotrope::load(stored("tilted.json")).unwrap(), std::f64::consts::FRAC_PI_2);
    for (name, mean, volume) in
        [("tilted", tilted_mean, 0.5 * 2f64.sqrt()), ("bodies", 2.0 / (3.0 * half_disc), half_disc)]
    {
        let prepared = Prepared::load(stored(&format!("{name}.v1.isotrope")), Integers::Refuse).unwrap();
        assert!(prepared.findings().is_some());
        let seeded = Options { seed: Some(1), ..longer("auto", Aids::default()) };
        holds(prepared.sample(&seeded, &control).unwrap().done().unwrap(), mean);
        is_near(
            prepared.volume(&VolumeOptions { seed: Some(1), ..VolumeOptions::default() }, &control).unwrap(),
            volume,
        );
    }
    assert_eq!(isotrope::load(stored("tilted.v1.isotrope")).unwrap(), tilted);
    for walk in ["auto", "rhmc"] {
        let resumed = sampled(&tilted, &longer(walk, copy(&format!("{walk}.v1.checkpoint"))));
        assert_eq!(resumed.seed, 7);
        holds(resumed, tilted_mean);
    }
    is_near(
        measured(&families::simplex(12).into(), 0.005, copy("volume.v1.checkpoint"), &control),
        1.0 / 479_001_600.0,
    );
}

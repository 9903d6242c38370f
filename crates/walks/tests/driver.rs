//! When the driver stops, and what a chain's state holds.

use isotrope_oracles::{Control, Factor, Law, OracleError, Projection, Target, Transform, families};
use isotrope_walks::conformance::cases;
use isotrope_walks::{
    BoundWalk, Chain, Fit, Goal, Memory, Registry, Run, Settings, Status, StepSize, Tally, Walk, run,
};
use rand::RngExt;
use rand_distr::StandardNormal;

/// A walk from a closure on the point, to plant faults in.
struct Planted<'a, Step>(&'a Target, Step);

impl<Step: Fn(&mut [f64], &mut Chain) + Sync> Walk for Planted<'_, Step> {
    fn memory(&self) -> Memory {
        Memory::default()
    }

    fn first_step_size(&self) -> Option<f64> {
        None
    }

    fn step(&self, chain: &mut Chain, _: f64) -> Result<Tally, OracleError> {
        let mut point = self.0.point(&chain.cursor);
        self.1(&mut point, chain);
        chain.cursor = self.0.cursor(&point);
        // A high count of work makes the driver give up soon.
        Ok(Tally::step(true, 10_000_000))
    }
}

fn run_planted(target: &Target, settings: &Settings, step: impl Fn(&mut [f64], &mut Chain) + Sync) -> Run {
    let walks = [BoundWalk { name: "planted", walk: Box::new(Planted(target, step)) }];
    run(target, &Projection::identity(target.dimension()), &walks, settings, &Control::default()).unwrap()
}

fn run_named(target: &Target, name: &str, settings: &Settings) -> Run {
    let walks = Registry::default().bind(name, target).unwrap();
    run(target, &Projection::identity(target.dimension()), &walks, settings, &Control::default()).unwrap()
}

fn cube(n: usize) -> Target {
    Target::new(&Law::uniform_on(&families::cube(n).into()), Transform::uniform(vec![0.0; n], 1.0))
}

fn gaussian(n: usize) -> Target {
    Target::new(&Law::independent(vec![Factor::gaussian(0.0, 1.0); n]), Transform::uniform(vec![0.0; n], 1.0))
}

#[test]
fn a_walk_that_misses_a_direction_does_not_converge() {
    for thinning in [None, Some(5)] {
        let settings = Settings { goal: Goal::Draws(100), thinning, ..Settings::default() };
        let run = run_planted(&cube(3), &settings, |y, chain| y[1..].fill_with(|| chain.rng.random_range(-1.0..1.0)));
        assert_eq!((run.status, run.verdict.slowest()), (Status::NotConverged, Some(0)));
    }
}

#[test]
fn a_chain_that_is_stuck_in_a_corner_does_not_pass() {
    for (stuck, status) in [(0, Status::Converged), (1, Status::NotConverged), (8, Status::NotConverged)] {
        let settings = Settings { starts: vec![vec![1.0; 4]], ..Settings::default() };
        // A stuck chain creeps, as a ball walk in a corner does. The others draw perfectly.
        let run = run_planted(&cube(4), &settings, |y, chain| {
            let is_stuck = chain.rng.get_stream() < stuck;
            for y in y {
                *y =
                    if is_stuck { *y + chain.rng.random_range(-1e-6..1e-6) } else { chain.rng.random_range(-1.0..1.0) };
            }
        });
        assert_eq!(run.status, status);
        assert_eq!(run.verdict.halfspace_distance > run.verdict.halfspace_limit, stuck > 0, "{:?}", run.verdict);
    }
    let corner = Settings {
        starts: vec![vec![1.0; 30]],
        thinning: Some(30),
        step_size: StepSize::Theory,
        ..Settings::default()
    };
    assert_eq!(run_named(&cube(30), "ball", &corner).status, Status::NotConverged);
}

#[test]
fn a_short_run_on_a_long_thin_body_does_not_pass() {
    // A rod along the diagonal, 2,000 times as long as it is wide, in coordinates that are not rounded.
    let mut rod = Law::independent(vec![Factor::between(-1000.0, 1000.0); 5]);
    (1..5).for_each(|k| rod.add_form([(0, 1.0), (k, -1.0)], Factor::between(-0.5, 0.5)));
    let target = Target::new(&rod, Transform::uniform(vec![0.0; 5], 1.0));
    for walk in ["ball", "coordinate", "hit-and-run"] {
        let caught = (0..20).filter(|&seed| {
            let run = run_named(&target, walk, &Settings { thinning: Some(50), seed, ..Settings::default() });
            assert_eq!(run.status, Status::NotConverged, "{walk}");
            run.verdict.halfspace_distance > run.verdict.halfspace_limit
        });
        // Halfspaces alone miss the runs in which the two groups of chains happen to interleave along the rod. Of
        // runs that have mixed, they would reject one in 1,000.
        assert!(caught.count() >= 8, "{walk}");
    }
}

#[test]
fn the_halfspace_test_sees_an_oblique_direction_that_no_variable_shows() {
    const N: usize = 400;
    let settings = Settings { thinning: Some(1), ..Settings::default() };
    for (frozen, status) in [(false, Status::Converged), (true, Status::NotConverged)] {
        // Perfect draws, except that each chain may keep its own height along the diagonal.
        let run = run_planted(&gaussian(N), &settings, |y, chain| {
            y.fill_with(|| chain.rng.sample(StandardNormal));
            let height = (chain.rng.get_stream() as f64 - 3.5) / 2.3;
            let shift = f64::from(frozen) * (height / (N as f64).sqrt() - y.iter().sum::<f64>() / N as f64);
            y.iter_mut().for_each(|y| *y += shift);
        });
        let verdict = run.verdict;
        assert!(verdict.min_ess >= verdict.needed_ess && verdict.max_rhat <= verdict.rhat_limit);
        assert_eq!(run.status, status, "{} beside {}", verdict.halfspace_distance, verdict.halfspace_limit);
    }
}

#[test]
fn each_walk_tunes_its_step_size_unless_the_theorys_is_asked_for() {
    let wide = Target::new(&Law::uniform_on(&families::simplex(4).into()), Transform::uniform(vec![0.2; 4], 0.01));
    let settings = Settings { goal: Goal::Draws(10), thinning: Some(4), ..Settings::default() };
    for factory in Registry::default().factories() {
        let theory = (factory.bind)(&wide).unwrap().theory_step_size();
        assert_eq!(
            run_named(&wide, factory.name, &Settings { step_size: StepSize::Theory, ..settings.clone() }).step_size,
            theory
        );
        let tuned = run_named(&wide, factory.name, &settings).step_size;
        assert!(tuned.zip(theory).is_none_or(|(tuned, theory)| tuned > 2.0 * theory), "{}: {tuned:?}", factory.name);
    }
}

#[test]
fn a_stored_chain_goes_on_as_it_would_have() {
    for case in cases() {
        for factory in
            Registry::default().factories().iter().filter(|factory| (factory.fit)(case.target()) != Fit::Unable)
        {
            let walk = (factory.bind)(case.target()).unwrap();
            let step = |chain: &mut [Chain; 1]| walk.steps(chain, walk.first_step_size().unwrap_or(0.0), 45).unwrap();
            let mut chain = [Chain::new(case.exact_cursor(0), walk.memory(), 1, 0)];
            step(&mut chain);
            let mut restored = serde_json::from_str(&serde_json::to_string(&chain).unwrap()).unwrap();
            assert_eq!((step(&mut restored), &restored[0].cursor), (step(&mut chain), &chain[0].cursor));
        }
    }
}

//! Each walk must keep the uniform law, and the tests must catch walks that do not.
//!
//! Chains start from exact draws of a simplex and take a few steps. Their ends are independent, so the
//! Kolmogorov test is exact and mixing plays no part.

use faer::Mat;
use isotrope_linalg_kernels::SparseRows;
use isotrope_oracles::{Body, Control, DensePolytope, OracleError, Path, Projection};
use isotrope_walks::{Billiard, BoundWalk, Chain, Coordinate, Goal, Memory, Settings, Status, Tally, Walk, run};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

const N: usize = 3;
const CENTRE: f64 = 1.0 / (N + 1) as f64;
const CHAINS: usize = 40_000;

/// `{x >= 0, Σ x <= 1}`, moved so that its centre is the origin.
fn simplex() -> DensePolytope {
    let rows = Mat::from_fn(N + 1, N, |i, j| if i == 0 { -1.0 } else { f64::from(i == j + 1) });
    DensePolytope::new(rows.as_ref(), &[(-CENTRE, f64::INFINITY); N + 1], Mat::identity(N, N))
}

/// The largest Kolmogorov distance of any barycentric coordinate and of the gauge, as a share of its limit at the
/// level 1e-4 for all of them; and the share of chains that moved.
fn departure(body: &DensePolytope, walk: &dyn Walk, step_size: f64) -> (f64, f64) {
    let (mut rng, mut moved) = (ChaCha8Rng::seed_from_u64(1), 0);
    let mut uniforms = vec![Vec::new(); N + 2];
    for index in 0..CHAINS {
        let weights: [f64; N + 1] = std::array::from_fn(|_| rng.sample(Exp1));
        let start: Vec<_> = weights[..N].iter().map(|weight| weight / weights.iter().sum::<f64>() - CENTRE).collect();
        let mut chain = [Chain::new(body.cursor(&start), walk.memory(), 2, index as u64)];
        walk.steps(&mut chain, step_size, 4).unwrap();
        let mut end = body.point(&chain[0].cursor);
        moved += usize::from((end[0] - start[0]).abs() > 1e-9);
        end.push(-end.iter().sum::<f64>());
        assert!(end.iter().all(|x| x + CENTRE > -1e-12), "a chain left the body");
        (0..=N).for_each(|k| uniforms[k].push((1.0 - CENTRE - end[k]).powi(N as i32)));
        uniforms[N + 1].push(end.iter().map(|x| -x / CENTRE).fold(0.0, f64::max).powi(N as i32));
    }
    let distance = |values: &mut Vec<f64>| {
        values.sort_by(f64::total_cmp);
        values.iter().enumerate().map(|(i, u)| (u - (i as f64 + 0.5) / CHAINS as f64).abs()).fold(0.0, f64::max)
    };
    let limit = ((2.0 * (N + 2) as f64 / 1e-4).ln() / (2.0 * CHAINS as f64)).sqrt();
    (uniforms.iter_mut().map(distance).fold(0.0, f64::max) / limit, moved as f64 / CHAINS as f64)
}

#[test]
fn the_billiard_keeps_the_law_even_when_it_often_meets_its_cap() {
    let body = simplex();
    for (cap, least_moved) in [(1000, 1.0), (1, 0.5)] {
        let (departure, moved) = departure(&body, &Billiard::with_cap(body.as_reflection().unwrap(), cap), 0.3);
        assert!(departure < 1.0 && moved >= least_moved, "{departure}, {moved}");
    }
}

#[test]
fn the_coordinate_walk_keeps_the_law_on_dense_and_sparse_axes() {
    let edges = SparseRows::from_rows(N + 1, (0..N).map(|k| [(0, -1.0 / (N as f64).sqrt()), (k + 1, 1.0)]));
    for body in [simplex(), simplex().with_sparse_axes(&edges)] {
        let (departure, moved) = departure(&body, &Coordinate::new(&body).unwrap(), 0.0);
        assert!(departure < 1.0 && moved == 1.0, "{departure}, {moved}");
    }
}

/// A walk from a closure, to plant faults in.
struct Planted<Step>(Step);

impl<Step: Fn(&mut Chain) + Sync> Walk for Planted<Step> {
    fn memory(&self) -> Memory {
        Memory::default()
    }

    fn first_step_size(&self) -> Option<f64> {
        None
    }

    fn step(&self, chain: &mut Chain, _: f64) -> Result<Tally, OracleError> {
        self.0(chain);
        // A high count of work makes the driver give up soon.
        Ok(Tally::step(true, 10_000_000))
    }
}

#[test]
fn planted_faults_are_caught() {
    let body = simplex();
    let (chords, reflection) = (body.as_chords().unwrap(), body.as_reflection().unwrap());
    let short_chord = Planted(|chain: &mut Chain| {
        let axis = chain.rng.random_range(0..N);
        let (back, ahead) = chords.axis_chord(&chain.cursor, axis).unwrap();
        chords.move_along_axis(&mut chain.cursor, axis, back + chain.rng.random_range(0.01..0.99) * (ahead - back));
    });
    let stop_at_cap = Planted(|chain: &mut Chain| {
        let (velocity, mut rates) = ([(); N].map(|()| chain.rng.sample(StandardNormal)), [0.0; 8]);
        reflection.encode_velocities(&velocity, &mut rates);
        let path = Path { values: &mut chain.cursor.0, rates: &mut rates, remaining: 0.3, reflections: 0 };
        reflection.fly(&mut [path], 1, &mut []).unwrap();
    });
    assert!(departure(&body, &short_chord, 0.0).0 > 1.0);
    assert!(departure(&body, &stop_at_cap, 0.0).0 > 1.0);
}

#[test]
fn a_walk_that_misses_a_direction_does_not_converge() {
    let body = simplex();
    let chords = body.as_chords().unwrap();
    let two_axes = Planted(|chain: &mut Chain| {
        let axis = chain.rng.random_range(1..N);
        let (back, ahead) = chords.axis_chord(&chain.cursor, axis).unwrap();
        chords.move_along_axis(&mut chain.cursor, axis, back + chain.rng.random::<f64>() * (ahead - back));
    });
    let walks = [BoundWalk { name: "planted", walk: Box::new(two_axes) }];
    for thinning in [None, Some(5)] {
        let settings = Settings { goal: Goal::Draws(100), thinning, ..Settings::default() };
        let run = run(&body, &Projection::identity(N), &walks, &settings, &Control::default()).unwrap();
        assert_eq!((run.status, run.verdict.slowest()), (Status::NotConverged, Some(0)));
    }
}

#[test]
fn a_stored_chain_goes_on_as_it_would_have_with_or_without_a_partner() {
    let body = simplex();
    let walk = Billiard::new(body.as_reflection().unwrap());
    let mut pair = [0, 1].map(|index| Chain::new(body.cursor(&[0.0; N]), walk.memory(), 1, index));
    walk.steps(&mut pair, 0.3, 45).unwrap();
    let mut restored: [Chain; 1] = serde_json::from_str(&serde_json::to_string(&pair[1..]).unwrap()).unwrap();
    walk.steps(&mut pair, 0.3, 45).unwrap();
    walk.steps(&mut restored, 0.3, 45).unwrap();
    assert_eq!(restored[0], pair[1]);
    assert_ne!(pair[0].cursor, pair[1].cursor);
}

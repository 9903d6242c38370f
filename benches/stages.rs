//! The time of each stage on the way to the draws.

use criterion::{Criterion, Throughput};
use isotrope::{Control, Goal, Options, Problem, Rounding};
use isotrope_linalg_kernels::generic_number;
use isotrope_oracles::Body;
use isotrope_prepare::{Outcome, presolve, round};
use isotrope_walks::{Chain, Registry};

const BODIES: [&str; 5] = ["simplex:100", "birkhoff:10", "rotated-cube:100", "random:100", "birkhoff:30"];

fn stages(criterion: &mut Criterion, name: &str) {
    let (problem, control) = (isotrope::load(name).expect("a family"), Control::default());
    let mut group = criterion.benchmark_group(name);
    group.bench_function("presolve", |bencher| bencher.iter(|| presolve(problem.polytope(), &control)));
    let Ok(Outcome::Bounded(presolved)) = presolve(problem.polytope(), &control) else {
        panic!("{name} is not bounded")
    };
    group.bench_function("round", |bencher| bencher.iter(|| round(&presolved, Rounding::default(), &control)));

    let rounded = round(&presolved, Rounding::default(), &control).expect("a small body");
    let body = rounded.body();
    for bound in Registry::default().bind("auto", body).expect("a polytope has walks") {
        let (walk, origin) = (&bound.walk, body.cursor(&vec![0.0; body.dimension()]));
        let mut pair = [0, 1].map(|index| Chain::new(origin.clone(), walk.memory(), 1, index));
        let step_size = walk.first_step_size().unwrap_or_default();
        group.throughput(Throughput::Elements(2 * walk.sweep()));
        group.bench_function(bound.name, |bencher| bencher.iter(|| walk.steps(&mut pair, step_size, walk.sweep())));
    }
}

fn diagnostics(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("diagnose");
    for length in [256, 16_384] {
        let draws: Vec<_> = (0..8 * length as u64).map(generic_number).collect();
        group.throughput(Throughput::Elements(64 * draws.len() as u64));
        group.bench_function(format!("64 series of 8 x {length}"), |bencher| {
            bencher.iter(|| isotrope_diagnostics::diagnose(64, 8, length, |_, series| series.copy_from_slice(&draws)));
        });
    }
}

fn small_call(criterion: &mut Criterion) {
    let problem = Problem::from(isotrope::families::simplex(5));
    let options = Options { goal: Goal::Draws(100), seed: Some(1), ..Options::default() };
    criterion.bench_function("100 draws of simplex:5", |bencher| {
        bencher.iter(|| isotrope::sample(&problem, &options, &Control::default()));
    });
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    BODIES.iter().for_each(|name| stages(&mut criterion, name));
    diagnostics(&mut criterion);
    small_call(&mut criterion);
    criterion.final_summary();
}

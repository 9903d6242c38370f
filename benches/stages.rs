//! The time of each stage on the way to the draws.

use criterion::{Criterion, Throughput};
use isotrope::{Control, Density, Gaussian, Goal, Options, Problem, Rounding};
use isotrope_linalg_kernels::generic_number;
use isotrope_prepare::{Outcome, Reduced, Rounded, presolve_problem};
use isotrope_walks::{Chain, Fit};

const BODIES: [&str; 5] = ["simplex:100", "birkhoff:10", "rotated-cube:100", "random:100", "birkhoff:30"];

fn stages(criterion: &mut Criterion, name: &str) {
    let (problem, control) = (isotrope::load(name).expect("a family"), Control::default());
    let mut group = criterion.benchmark_group(name);
    group.bench_function("presolve", |bencher| bencher.iter(|| presolve_problem(&problem, &control)));
    group.bench_function("presolve and round", |bencher| bencher.iter(|| round(&problem)));
}

fn round(problem: &Problem) -> Rounded {
    let control = Control::default();
    let Ok(Outcome::Bounded(presolved)) = presolve_problem(problem, &control) else { panic!("there is no law") };
    let mut reduced = Reduced::new(problem, &presolved).expect("a small body");
    let fitted = reduced.fit(Rounding::Auto, &control).ok().flatten().expect("an interior");
    reduced.finish(fitted.transform, true)
}

/// A step of every registered walk, at its first step size, with and without a density.
fn steps(criterion: &mut Criterion, dimension: usize) {
    let uniform = Problem::from(isotrope::families::random(dimension, 5 * dimension));
    let gaussian = Gaussian::independent(vec![0.5; dimension], vec![1.0; dimension]).expect("valid numbers");
    for problem in [uniform.clone(), uniform.with_density(Density::Gaussian(gaussian)).expect("a matching size")] {
        let rounded = round(&problem);
        let (target, density) = (rounded.target(), problem.density().kind());
        let mut group = criterion.benchmark_group(format!("step, {density}, {} x {dimension}", 5 * dimension));
        for factory in isotrope::registry().factories().iter().filter(|factory| (factory.fit)(target) != Fit::Unable) {
            let (walk, origin) = ((factory.bind)(target).expect("it fits"), target.cursor(&vec![0.0; dimension]));
            let mut pair = [0, 1].map(|index| Chain::new(origin.clone(), walk.memory(), 1, index));
            let step_size = walk.first_step_size().unwrap_or_default();
            group.throughput(Throughput::Elements(2 * walk.sweep()));
            group.bench_function(factory.name, |bencher| {
                bencher.iter(|| walk.steps(&mut pair, step_size, walk.sweep()))
            });
        }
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
    [20, 100].into_iter().for_each(|dimension| steps(&mut criterion, dimension));
    diagnostics(&mut criterion);
    small_call(&mut criterion);
    criterion.final_summary();
}

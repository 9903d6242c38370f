//! The talk's table of optimization methods, and the cost of a volume.

use isotrope::cutting::{Reply, Search, search};
use isotrope::{
    BarrierKind, Control, Objective, OptimizeMethod as Method, OptimizeOptions, OptimizeSettings, Problem, Sense,
    SolutionStatus, VolumeMethod, VolumeOptions, families,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::bodies::Family;
use super::mixing::Sweep;
use super::plan::{Bound, Failure, Job, Layout, Line, Readings, Scale, Series, Table, ladder};

const CUTTING: [Method; 4] = [Method::Ellipsoid, Method::CuttingPlane, Method::Vaidya, Method::LeeSidfordWong];
/// The gap that path following and annealing must reach.
const TOLERANCE: f64 = 1e-3;
/// The error of the logarithm of a count, as seen over seeds.
const COUNT_ERROR: f64 = 0.04;

/// The calls that it takes to prove that no ball of radius `10^-digits` fits, where the set is a random point of the cube.
/// This is the worst case: a search for a set that is large enough may hit it early.
fn rule_out_a_ball(method: Method, n: usize, digits: usize, seed: u64) -> Result<Readings, Failure> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let hidden: Vec<f64> = (0..n).map(|_| rng.random_range(-0.9..0.9)).collect();
    let oracle = |x: &[f64], normal: &mut [f64]| {
        // A normal that pointed straight at the point would give its place away.
        let away = |axis: usize| x[axis] - hidden[axis];
        let axis = (0..n).max_by(|&a, &b| away(a).abs().total_cmp(&away(b).abs())).unwrap_or(0);
        normal[axis] = away(axis).signum();
        Ok(Reply::Outside { depth: 0.0 })
    };
    let space = Search { dimension: n, outer_radius: 1.0, inner_radius: 0.1f64.powi(digits as i32) };
    let found =
        search(space, oracle, &OptimizeSettings { method, seed, ..OptimizeSettings::default() }, &Control::default())?;
    Ok(if found.status == SolutionStatus::Infeasible {
        Readings::of([("oracle calls", found.oracle_calls as f64, COUNT_ERROR)])
    } else {
        Readings::default()
    })
}

fn cutting_lines(scale: &Scale, method: Method) -> [Line; 2] {
    let most = if method == Method::CuttingPlane { [16, 32, 45] } else { [23, 64, 91] };
    let in_n = Series::new(format!("{} | n", method.name()), ("n", scale.dimensions(most)), move |job| {
        rule_out_a_ball(method, job.size, 6, job.seed)
    });
    let digits = ("log₁₀(R/r)", vec![2, 3, 4, 6, 8, 11]);
    let in_digits = Series::new(format!("{} | digits", method.name()), digits, move |job| {
        rule_out_a_ball(method, 8, job.size, job.seed)
    });
    let (formula, power) = if method == Method::Ellipsoid { ("n² log(R/r)", 2) } else { ("n log(R/r)", 1) };
    [
        Line::new(
            [method.name(), "R/r = 1e6, in n"],
            in_n,
            "oracle calls",
            Bound::upper(formula, move |n| n.powi(power)),
        ),
        Line::new(
            [method.name(), "n = 8, in digits"],
            in_digits,
            "oracle calls",
            Bound::upper(formula, |digits| digits),
        ),
    ]
}

/// The iterations on a random linear program.
fn follow(options: &OptimizeOptions, sweep: Sweep, job: Job) -> Result<Readings, Failure> {
    let ((_, n, m), mut rng) = (sweep.shape(job.size as f64), ChaCha8Rng::seed_from_u64(job.seed));
    let terms = (0..n as usize).map(|j| (j, rng.random_range(-1.0..1.0))).collect();
    let problem = Problem::from(families::random(n as usize, m as usize)).with_objective(Objective {
        terms,
        constant: 0.0,
        sense: Sense::Minimize,
    })?;
    let found = isotrope::optimize(
        &problem,
        &OptimizeOptions { seed: Some(job.seed), tolerance: Some(TOLERANCE), ..options.clone() },
        &Control::default(),
    )?;
    Ok(if found.status == SolutionStatus::Optimal {
        Readings::of([("iterations", found.iterations as f64, COUNT_ERROR)])
    } else {
        Readings::default()
    })
}

fn path_lines(scale: &Scale) -> Vec<Line> {
    let by = |method| OptimizeOptions { method, ..OptimizeOptions::default() };
    let along = |barrier| OptimizeOptions { barrier: Some(barrier), ..OptimizeOptions::default() };
    // Each with its parameter as the powers of m and n, and its largest dimension and number of facets.
    let methods = [
        ("annealing", by(Method::Annealing), ("√n log(n/ε)", 0.0, 1.0), ([23, 64, 91], [256, 1024, 1024])),
        ("log barrier", along(BarrierKind::Log), ("√m log(m/ε)", 1.0, 0.0), ([32, 91, 128], [256, 1024, 2048])),
        (
            "volumetric barrier",
            along(BarrierKind::Volumetric),
            ("√ν log(ν/ε), ν = n√m", 0.5, 1.0),
            ([23, 45, 64], [256, 1024, 1024]),
        ),
        ("lee-sidford", by(Method::LeeSidford), ("√n log(n/ε)", 0.0, 1.0), ([32, 91, 128], [256, 1024, 2048])),
        ("entropic barrier", along(BarrierKind::Entropic), ("√n log(n/ε)", 0.0, 1.0), ([16, 32, 45], [128, 256, 512])),
        ("universal barrier", along(BarrierKind::Universal), ("√n log(n/ε)", 0.0, 1.0), ([8, 16, 23], [32, 128, 256])),
    ];
    let mut lines = Vec::new();
    for (name, options, (formula, a, b), most) in methods {
        let dimensions = (Sweep::Dimension(Family::Random), ("n", scale.dimensions(most.0)));
        for (sweep, sizes) in [dimensions, (Sweep::Facets(Family::Random), ("m", ladder(32, scale.pick(most.1), 2.0)))]
        {
            let options = options.clone();
            let series =
                Series::new(format!("{name} | {}", sweep.name()), sizes, move |job| follow(&options, sweep, job));
            let bound = Bound::upper(formula, move |size| {
                let (_, n, m) = sweep.shape(size);
                let parameter = m.powf(a) * n.powf(b);
                parameter.sqrt() * (parameter / TOLERANCE).ln()
            });
            lines.push(Line::new(
                [name, &sweep.name()],
                Series { family: Some(Family::Random), ..series },
                "iterations",
                bound,
            ));
        }
    }
    lines
}

fn volume_line(scale: &Scale, family: Family, method: VolumeMethod) -> Line {
    let measure = move |job: Job| {
        let set = if family == Family::Cube { families::rotated_cube(job.size) } else { families::simplex(job.size) };
        let options = VolumeOptions { error: 0.05, method, seed: Some(job.seed), ..VolumeOptions::default() };
        let found = isotrope::volume(&set.into(), &options, &Control::default())?.done().ok_or("there is no volume")?;
        let cost = found.estimate.map(|estimate| found.work as f64 * estimate.std_error.powi(2));
        Ok(Readings::of([("work × error²", cost.unwrap_or(f64::NAN), (2.0 / found.replicas as f64).sqrt())]))
    };
    let (most, bound) = match method {
        VolumeMethod::Balls => ([23, 64, 91], Bound::upper("n^5 calls × m", |n| n.powi(6))),
        _ => ([45, 256, 362], Bound::upper("n³ calls × m", |n| n.powi(4))),
    };
    let series = Series::new(format!("{} | {}", method.name(), family.name()), ("n", scale.dimensions(most)), measure);
    Line::new([method.name(), family.name()], Series { family: Some(family), ..series }, "work × error²", bound)
}

pub fn tables(scale: &Scale) -> Vec<Table> {
    let volumes = [VolumeMethod::GaussianCooling, VolumeMethod::Balls]
        .into_iter()
        .flat_map(|method| [Family::Cube, Family::Simplex].map(|family| volume_line(scale, family, method)));
    vec![
        Table::new(
            "cutting",
            "Cutting planes: oracle calls",
            Layout::List,
            CUTTING.into_iter().flat_map(|method| cutting_lines(scale, method)),
        ),
        Table::new("paths", "Annealing phases and barrier steps", Layout::List, path_lines(scale)),
        Table::new("volume", "The cost of a volume", Layout::List, volumes),
    ]
}

//! What the command prints, writes and returns.

mod command {
    mod files;
}

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;

use serde_json::Value;
use tempfile::TempDir;

const TOY_CELL: &str = include_str!("../../../docs/examples/toy-cell.json");

/// A folder of inputs to run the command in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        for (name, text) in [
            ("cell.json", TOY_CELL),
            ("starved.json", &TOY_CELL.replace(r#""lower_bound": -10,"#, r#""lower_bound": -0.1,"#)),
            (
                "open.json",
                r#"{"names": ["bonds", "stocks", "cash"], "A_eq": [[1, 1, 1]], "b_eq": [1], "ub": [null, null, 1]}"#,
            ),
            ("point.json", r#"{"A_eq": [[1, 1, 1]], "b_eq": [0.6], "lb": [0.1, 0.2, 0.3]}"#),
            ("tail.json", r#"{"lb": [40, null], "density": {"kind": "gaussian", "mean": 0, "sd": 1}}"#),
            ("level.json", r#"{"lb": 0, "density": {"kind": "exponential", "rate": [1, 0]}}"#),
            ("apart.json", r#"{"lb": [1, 1], "body": {"kind": "ball"}}"#),
            (
                "islands.json",
                r#"{"body": {"kind": "union", "bodies": [{"kind": "ball"}, {"kind": "ball", "center": [3, 0]}]}}"#,
            ),
            (
                "tied.json",
                r#"{"A_eq": [[1, -1]], "b_eq": [0], "ub": 1, "density": {"kind": "dirichlet", "alpha": 0.25}}"#,
            ),
            ("square.ext", "V-representation\nbegin\n4 3 integer\n1 0 0\n1 0 1\n1 1 0\n1 1 1\nend\n"),
            ("plan.lp", include_str!("../../../docs/examples/plan.lp")),
            ("whole.lp", "Maximize\n x\nSubject To\n 2 x <= 3\nGeneral\n x\nEnd\n"),
            ("debt.mps", "ROWS\n N COST\nCOLUMNS\n DEBT COST 1\nBOUNDS\n UP B DEBT -2\nENDATA\n"),
            ("outside.csv", "x0,x1\n0.5,0.25\n0.5,0.75\n"),
        ] {
            fs::write(desk.path().join(name), text).unwrap();
        }
        desk
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn run(&self, line: &str) -> (i32, String, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_isotrope"))
            .args(line.split(' '))
            .current_dir(self.path())
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn json(&self, line: &str) -> (i32, Value) {
        let (exit, stdout, _) = self.run(&format!("{line} --json"));
        (exit, serde_json::from_str(&stdout).unwrap())
    }

    /// Pins what some commands print, without the figures that depend on the processor or the clock.
    fn pin(&self, name: &str, lines: &[&str]) {
        let transcript = |line: &&str| {
            let (exit, stdout, stderr) = self.run(line);
            let stderr: String = stderr.lines().map(|line| format!("! {line}\n")).collect();
            format!("$ isotrope {line}\n{stdout}{stderr}exit {exit}\n\n")
        };
        let filters = vec![
            (r"(read|prepare|warmup|sample|write|mean|±|R-hat|differ by) \d[\d.e-]*", "$1 #"),
            (r"ESS [\d,]+ \(\w+;", "ESS # (NAME;"),
            (r"the (billiard|coordinate) walk,", "the WALK walk,"),
            (r#""seconds":\{[^}]*\}"#, r#""seconds":{...}"#),
            (
                r"(?m)^((?:volume|integral|probability) +)[\d.]+(e-?\d+), with 95% confidence from .*",
                "$1#, with 95% ...",
            ),
            (r"(?m)^((?:logarithm|seconds) +)[\d.-]+", "$1#"),
            (r"[\d,]+ iterations?", "# iterations"),
            (r"(?m)^(objective +280)[\d.]*", "$1"),
            (r"(gap +at most|solve) [\d.e-]+", "$1 #"),
            (r"[\d,]{2,} replicas", "# replicas"),
            (r"= [\d.e-]+ ±", "= # ±"),
            (r"(?m)^(interior point +).*", "$1..."),
            (r#"(cannot \w+ it): .*"#, "$1: CAUSE"),
        ];
        insta::with_settings!({ filters => filters, omit_expression => true }, {
            insta::assert_snapshot!(name, lines.iter().map(transcript).collect::<String>());
        });
    }
}

#[test]
fn summaries() {
    Desk::new().pin(
        "summaries",
        &[
            "sample cell.json --seed 1 -o flux.csv",
            "sample point.json --seed 1 --draws 3",
            "sample cell.json --quiet",
            "inspect cell.json",
            "inspect starved.json",
            "inspect open.json",
            "sample tail.json --seed 1 --walk dikin --step-size theory",
            "inspect tail.json",
            "inspect square.ext",
        ],
    );
}

#[test]
fn failures() {
    Desk::new().pin(
        "failures",
        &[
            "sample starved.json",
            "sample starved.json --json",
            "sample open.json",
            "sample cell.json --time-limit 0",
            "sample cube:3 --seed 1 --thin 1 --step-size 1e-4",
            "sample missing.xml --json",
            "sample cell.json -o missing/flux.csv",
            "sample cell.json -o flux.xlsx",
            "sample sphere:3",
            "sample cube:0",
            "sample cube:50000 --walk billiard",
            "sample cube:3 --walk jog",
            "sample cube:3 --draws 0",
            "sample cube:3 --draws 900000000",
            "sample cube:3 --threads 0",
            "sample cube:3 --walk coordinate --step-size 1",
            "sample cube:3 --step-size fast",
            "sample square.ext --walk dikin",
            "sample ball:3 --rounding ellipsoid",
            "sample level.json",
            "sample apart.json",
            "sample islands.json",
            "sample tied.json",
            "sample simplex:2 --start outside.csv",
        ],
    );
}

#[test]
fn measurements() {
    Desk::new().pin(
        "measurements",
        &[
            "volume cell.json --seed 1",
            "volume cell.json --method gaussian-cooling --seed 1",
            "volume ball:3 --method exact",
            "integrate cube:3 --method tilting",
            "volume point.json --seed 1",
            "volume square.ext --method BALLS --seed 1",
            "integrate tail.json --seed 1 --moments",
            "volume tail.json",
            "volume starved.json --quiet --json",
            "integrate level.json",
            "volume cube:3 --time-limit 0",
            "volume cube:3 --error 0",
            "volume cube:3 --method guess",
        ],
    );
}

#[test]
fn optimizations() {
    Desk::new().pin(
        "optimizations",
        &[
            "optimize plan.lp --seed 1 --method shadow-vertex",
            "optimize tail.json --quiet",
            "optimize whole.lp",
            "optimize whole.lp --relax --quiet",
            "optimize debt.mps",
            "optimize debt.mps --method vaidya",
            "optimize starved.json --method barrier",
            "optimize apart.json",
            "optimize plan.lp --time-limit 0",
            "optimize plan.lp --barrier canonical",
            "optimize plan.lp --method vaidya --barrier log",
            "optimize plan.lp --tolerance 0",
            "optimize square.ext --method interior-point",
            "optimize islands.json",
            "sample cube:3 --optimum-fraction 0.9",
            "sample plan.lp --optimum-fraction 90",
        ],
    );
}

#[test]
fn an_optimum_has_its_point_duals_and_path_in_json() {
    let (exit, report) = Desk::new().json("optimize plan.lp --path");
    let near = |found: &Value, exact: f64| (found.as_f64().unwrap() - exact).abs() < 1e-5;
    assert!(exit == 0 && report["status"] == "optimal" && near(&report["objective"], 280.0));
    assert!(near(&report["point"][0], 2.0) && report["names"][0] == "desks");
    assert!(near(&report["duals"][1], 10.0) && near(&report["reduced_costs"][1], -5.0));
    assert_eq!(report["path"].as_array().unwrap().len() as u64, report["iterations"].as_u64().unwrap());
}

#[test]
fn an_integral_has_its_figures_in_json() {
    let (exit, report) = Desk::new().json("integrate tail.json --error 0.02 --moments --seed 1");
    let near = |found: &Value, error: &Value, exact: f64| {
        (found.as_f64().unwrap() - exact).abs() < 4.5 * error.as_f64().unwrap()
    };
    let log_width = std::f64::consts::TAU.ln() / 2.0;
    assert!(exit == 0 && near(&report["log_integral"], &report["std_error"], -803.689_503_480_5 + log_width));
    assert!(near(&report["log_probability"], &report["std_error"], -803.689_503_480_5 - log_width));
    assert!(near(&report["centroid"][0], &report["centroid_std_error"][0], 40.024_968_847_2));
    assert!(near(&report["covariance"][1][1], &report["covariance_std_error"][1][1], 1.0));
}

#[test]
fn the_table_has_the_draws_in_the_models_own_fluxes() {
    let desk = Desk::new();
    let (exit, report) = desk.json("sample cell.json --draws 101 --chains 4 --seed 2 -o flux.csv");
    assert_eq!(
        (exit, &report["status"], &report["dimension"], &report["draws"]),
        (0, &"ok".into(), &5.into(), &101.into())
    );
    for key in ["seed", "chains", "min_ess", "max_rhat", "steps", "thinning", "acceptance"] {
        assert!(report[key].is_number(), "{key}");
    }
    assert!(["read", "prepare", "warmup", "sample"].iter().all(|stage| report["seconds"][stage].is_number()));

    let problem = isotrope::parse(TOY_CELL).unwrap();
    let points = isotrope::read_points(desk.path().join("flux.csv"), problem.polytope().names()).unwrap();
    assert_eq!(points.len(), 101);
    assert!(
        points
            .iter()
            .all(|point| problem.polytope().broken_constraint(point, &[1.0; 14]).is_none() && point[11] == 0.0)
    );

    desk.run("sample cell.json --draws 101 --chains 4 --seed 2 --threads 1 -o flux.npy");
    assert_eq!(isotrope::read_points(desk.path().join("flux.npy"), problem.polytope().names()).unwrap(), points);
    assert_eq!(desk.json("sample cell.json --start flux.csv").0, 0);
}

#[test]
fn a_run_that_has_not_converged_still_writes_and_one_without_draws_harms_nothing() {
    let desk = Desk::new();
    let (exit, report) = desk.json("sample cube:3 --thin 1 --step-size 1e-4 --draws 50 -o draws.csv");
    let written = fs::read_to_string(desk.path().join("draws.csv")).unwrap();
    assert_eq!((exit, &report["status"], written.lines().count()), (4, &"not_converged".into(), 51));
    for line in ["sample cube:3 --time-limit 0 -o draws.csv", "sample starved.json -o draws.csv"] {
        assert_ne!(desk.run(line).0, 0);
        assert_eq!(fs::read_to_string(desk.path().join("draws.csv")).unwrap(), written);
    }
}

#[test]
fn a_start_that_no_chain_takes_is_checked_too() {
    assert_eq!(Desk::new().run("sample simplex:2 --start outside.csv --chains 1").0, 2);
}

#[test]
fn an_interrupt_has_its_own_status() {
    let reply = isotrope_cli::execute(["isotrope", "sample", "cube:3", "--json"], &AtomicBool::new(true));
    let report: Value = serde_json::from_str(&reply.stdout).unwrap();
    assert_eq!((reply.exit, &report["status"], &report["draws"]), (130, &"interrupted".into(), &0.into()));
}

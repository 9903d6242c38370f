//! Round trips through the writers, and damaged input for every reader.

use std::fs;
use std::path::Path;

use isotrope_formats::{
    Destination, Integers, ProblemFormat, conditions, parse_bytes, read, read_draws, write_problem,
};
use isotrope_oracles::{Objective, Polytope, Problem, Sense};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// `PROPTEST_CASES` makes a longer search.
fn seeded(cases: u32) -> ProptestConfig {
    let usual = ProptestConfig::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { usual.cases } else { cases };
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..usual }
}

fn number() -> impl Strategy<Value = f64> {
    prop_oneof![
        Just(0.0),
        (-3..4).prop_map(f64::from),
        (-1.0..1.0, -12..12).prop_map(|(x, e): (f64, i32)| x * 10f64.powi(e))
    ]
}

fn limits() -> impl Strategy<Value = (f64, f64)> {
    let side = |open: f64| prop_oneof![Just(open), number()];
    prop_oneof![3 => (side(f64::NEG_INFINITY), side(f64::INFINITY)), 1 => number().prop_map(|x| (x, x))]
}

prop_compose! {
    fn problem()(n in 1..5usize)(
        variables in prop::collection::vec(("[ -~é]{0,6}", limits()), n),
        rows in prop::collection::vec(("[ -~]{0,3}", prop::collection::vec(number(), n), limits()), 1..5),
        (costs, constant, maximize) in (prop::collection::vec(number(), n), number(), any::<bool>()),
    ) -> Problem {
        let variables = variables.into_iter().enumerate().map(|(j, (name, (lower, upper)))| (format!("{name}{j}"), lower, upper));
        let mut polytope = Polytope::new(variables).unwrap();
        polytope.add_row("first", [(0, 1.0)], f64::NEG_INFINITY, 1.0).unwrap();
        for (name, row, (lower, upper)) in rows {
            polytope.add_row(name, row.into_iter().enumerate(), lower, upper).unwrap();
        }
        let (terms, sense) = (costs.into_iter().enumerate().collect(), if maximize { Sense::Maximize } else { Sense::Minimize });
        Problem::from(polytope).with_objective(Objective { terms, constant, sense }).unwrap()
    }
}

/// Every bound and row as `a · x <= b`, in a fixed order.
fn halfspaces(polytope: &Polytope) -> Vec<String> {
    let bounds = (0..polytope.variables()).map(|j| vec![(j, 1.0)]).zip(polytope.bounds());
    let sides = |(row, limits): (Vec<(usize, f64)>, &(f64, f64))| {
        let side = move |(sign, limit): (f64, f64)| {
            let terms: Vec<_> = row.iter().map(|&(j, a)| (j, sign * a)).collect();
            limit.is_finite().then(|| format!("{terms:?} {}", sign * limit + 0.0))
        };
        [(-1.0, limits.0), (1.0, limits.1)].map(side)
    };
    let rows = polytope.matrix().iter().map(Vec::from).zip(polytope.row_limits());
    let mut all: Vec<_> = bounds.chain(rows).flat_map(sides).flatten().collect();
    all.sort();
    all
}

const TEXTS: [&str; 8] = [
    include_str!("../../../docs/examples/toy-cell.json"),
    include_str!("../../../docs/examples/portfolio.json"),
    include_str!("../../../docs/examples/plan.lp"),
    include_str!("../../../docs/examples/blend.csv"),
    "H-representation\nlinearity 1 1\nbegin\n2 3 rational\n1 -1/2 -1\n0 1 0\nend\nmaximize 0 1 1\n",
    "V-representation\nbegin\n4 3 real\n1 0 0\n1 0 1\n1 1 0\n0 1 1\nend\n",
    "NAME A\nOBJSENSE\n MAX\nROWS\n N C\n L R\nCOLUMNS\n M 'MARKER' 'INTORG'\n X C 1 R 2\nRHS\n B R 4\nRANGES\n G R 1\nBOUNDS\n UP B X -3\nENDATA\n",
    r#"<sbml><model><listOfSpecies><species id="a"/></listOfSpecies><listOfParameters><parameter id="u" value="1"/></listOfParameters>
    <listOfInitialAssignments><initialAssignment symbol="u"><math><apply><times/><cn>2</cn><cn type="rational">1<sep/>2</cn></apply></math></initialAssignment></listOfInitialAssignments>
    <listOfReactions><reaction id="R_x__40__" fbc:upperFluxBound="u"><listOfReactants><speciesReference species="a" stoichiometry="2"/></listOfReactants></reaction></listOfReactions></model></sbml>"#,
];
const PIECES: [&[u8]; 16] = [
    b"\n",
    b" ",
    b",",
    b";",
    b"\"",
    b"-",
    b"0",
    b"1e999",
    b"4000000000",
    b"<=",
    b"\xc3\xa9",
    b"\0",
    b"\xff\xff\xff\x7f",
    b"\x01",
    b"[",
    b"/",
];

/// Where to damage a file as a share of its length, how many bytes to take out there, and what to put in.
fn damage() -> impl Strategy<Value = Vec<(f64, usize, Vec<u8>)>> {
    let piece =
        prop_oneof![prop::sample::select(&PIECES[..]).prop_map(Vec::from), prop::collection::vec(any::<u8>(), 0..2)];
    let same_length = (0.0..1.0, piece.clone()).prop_map(|(at, piece)| (at, piece.len(), piece));
    prop::collection::vec(prop_oneof![2 => same_length, 1 => (0.0..1.0, 0..12usize, piece)], 1..4)
}

fn damaged(bytes: &[u8], damage: &[(f64, usize, Vec<u8>)]) -> Vec<u8> {
    damage.iter().fold(bytes.to_vec(), |mut bytes, (share, removed, piece)| {
        let at = (share * bytes.len() as f64) as usize;
        bytes.splice(at..bytes.len().min(at + removed), piece.iter().copied());
        bytes
    })
}

fn binary(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)).unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_problem_survives_every_format(problem in problem()) {
        let folder = tempfile::tempdir().unwrap();
        for format in ProblemFormat::ALL {
            let path = folder.path().join("problem").with_extension(format.name());
            let notices = write_problem(&problem, &Destination::new(&path).unwrap(), None).unwrap();
            let back = read(&path).unwrap();
            prop_assert_eq!(halfspaces(back.polytope()), halfspaces(problem.polytope()), "{:?}", format);
            prop_assert_eq!(back.objective(), problem.objective());
            prop_assert_eq!(notices.is_empty(), back.polytope().names() == problem.polytope().names());
        }
    }

    #[test]
    fn damaged_problems_are_read_or_refused(damage in damage()) {
        let binaries = ["cobra.mat", "cobra-compressed.mat", "polytope.mat", "polytope.npz"].map(binary);
        for bytes in TEXTS.map(str::as_bytes).into_iter().chain(binaries.iter().map(Vec::as_slice)) {
            prop_assert!(parse_bytes(bytes, Integers::Relax).is_ok());
            let outcome = parse_bytes(&damaged(bytes, &damage), Integers::Relax);
            prop_assert!(outcome.err().is_none_or(|fault| !fault.cause.is_empty()));
        }
    }

    #[test]
    fn damaged_conditions_and_draws_are_read_or_refused(damage in damage()) {
        let (problem, file) = (isotrope_formats::parse(r#"{"names": ["a", "2é"]}"#).unwrap(), tempfile::NamedTempFile::new().unwrap());
        let text = damaged("1 <= 2.5e1 a - 2é / 3 <= 4 * a".as_bytes(), &damage);
        let mut faults = vec![conditions::with_constraints(problem.clone(), &[String::from_utf8_lossy(&text)]).err()];
        let tables = ["id;lb;ub\na;1,5;2\n2é;;3\n", "chain,draw,a\n0,0,1.5\n1,0,2\n"].map(Vec::from);
        for bytes in tables.into_iter().chain(["draws.npy", "draws.parquet"].map(binary)) {
            fs::write(&file, damaged(&bytes, &damage)).unwrap();
            faults.push(conditions::read_bounds(&file, problem.polytope().names()).err().map(|error| error.fault));
            faults.push(read_draws(&file).err().map(|error| error.fault));
        }
        prop_assert!(faults.into_iter().flatten().all(|fault| !fault.cause.is_empty()));
    }
}

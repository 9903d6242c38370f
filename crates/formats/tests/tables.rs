//! Spreadsheets, binary files, conditions and draws.

use std::fs;
use std::path::PathBuf;

use isotrope_formats::conditions::{self, Names};
use isotrope_formats::{Output, Table, parse, read, read_draws};
use isotrope_oracles::{Density, Problem, Sense};
use tempfile::NamedTempFile;

const INF: f64 = f64::INFINITY;
const DIET: &str = "name,oats,milk,relation,limit\nenergy,1.5,0.5,>=,2\nmass,1,,<=,1200\ncost,2,1,min,\n,0,0,lb,\n";

fn file(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "files", name].iter().collect()
}

fn saved(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

/// Each row with all its coefficients, and then its limits.
fn rows(problem: &Problem) -> Vec<Vec<f64>> {
    let (polytope, matrix) = (problem.polytope(), problem.polytope().matrix().to_matrix());
    let row = |(i, limits): (usize, &(f64, f64))| matrix.row(i).iter().copied().chain([limits.0, limits.1]).collect();
    polytope.row_limits().iter().enumerate().map(row).collect()
}

fn fluxes() -> Problem {
    parse(r#"{"names": ["PGI", "PFK", "2AGPA", "EX_glc(e)", "a-b", "a", "e1"], "lb": 0, "ub": 10}"#).unwrap()
}

#[test]
fn a_table_is_the_same_however_it_is_saved() {
    let clean = parse(DIET).unwrap();
    assert_eq!(rows(&clean), [[1.5, 0.5, 2.0, INF], [1.0, 0.0, -INF, 1200.0]]);
    assert_eq!(clean.polytope().bounds(), [(0.0, INF); 2]);
    assert_eq!(clean.objective().unwrap().terms, [(0, 2.0), (1, 1.0)]);
    let european = DIET.replace(',', ";").replace('.', ",");
    let quoted: String = DIET.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect();
    for variant in [
        european.replace("1200", "1.200,0"),
        format!("sep=;\n{european}"),
        DIET.replace(',', "\t").replace('\n', "\r"),
        DIET.replace(',', ", ").replace('\n', "\r\n\r\n"),
        format!("Minimize the cost of a diet, 2026,,,\n,,,,\n{DIET},,,,\nfrom the handbook,,,,\n"),
        DIET.replace(">=", "≥").replace("min", "MIN").replace("relation,limit", ","),
        DIET.lines().map(|line| format!(",{line},a note\n")).collect(),
        DIET.replacen('\n', "\n,kg,l,-,\n", 1),
        quoted,
    ] {
        assert_eq!(parse(&variant).as_ref(), Ok(&clean), "{variant}");
    }
}

#[test]
fn matlab_and_numpy_files_state_their_sets() {
    let model = read(file("cobra.mat")).unwrap();
    assert_eq!(read(file("cobra-compressed.mat")).unwrap(), model);
    assert_eq!(model.polytope().names(), ["in", "mid", "out", "slack"]);
    assert_eq!(model.polytope().bounds(), [(0.0, 10.0), (-5.0, INF), (0.0, 8.0), (0.0, 1.0)]);
    let coupled = [1.0, 0.0, -2.0, -1.0, -INF, 3.0];
    assert_eq!(rows(&model), [[1.0, -1.0, 0.0, 0.0, 0.0, 0.0], [0.0, 1.0, -1.0, 0.0, 0.0, INF], coupled]);
    assert_eq!(model.objective().map(|own| (&own.terms[..], own.sense)), Some((&[(2, 1.0)][..], Sense::Minimize)));

    let tilted = r#"{"A_ub": [[1, 2]], "b_ub": [4], "lb": 0, "density": {"kind": "exponential", "rate": [1, 0]}}"#;
    assert_eq!(read(file("polytope.mat")).unwrap(), parse(tilted).unwrap());
    let same = r#"{"A_ub": [[1, 2, 0], [0, 1, 1]], "b_ub": [4, 3], "lb": 0, "c": [1, 0, 1], "sense": "max", "names": ["a", "b", "ü"]}"#;
    assert_eq!(read(file("polytope.npz")).unwrap(), parse(same).unwrap());
}

#[test]
fn constraints_are_read_as_they_are_typed() {
    let row = |terms: &[(usize, f64)], lower, upper| {
        let mut row = vec![0.0; 7];
        terms.iter().for_each(|&(j, a)| row[j] = a);
        [row, vec![lower, upper]].concat()
    };
    for (text, expected) in [
        ("PGI - 2 PFK <= 5", vec![row(&[(0, 1.0), (1, -2.0)], -INF, 5.0)]),
        ("-pgi+2*R_PFK/4≥−1e-1", vec![row(&[(0, -1.0), (1, 0.5)], -0.1, INF)]),
        ("2AGPA + 2PFK + 2 2AGPA == PGI + 1", vec![row(&[(2, 3.0), (1, 2.0), (0, -1.0)], 1.0, 1.0)]),
        ("a-b - a < EX_glc(e) * 3", vec![row(&[(4, 1.0), (5, -1.0), (3, -3.0)], -INF, 0.0)]),
        ("1 <= 2e1 e1 <= 4", vec![row(&[(6, 20.0)], 1.0, INF), row(&[(6, 20.0)], -INF, 4.0)]),
    ] {
        assert_eq!(rows(&conditions::with_constraints(fluxes(), &[text]).unwrap()), expected, "{text}");
    }
}

#[test]
fn tables_of_bounds_and_measurements_are_read_by_their_headings() {
    let names = fluxes().polytope().names().to_vec();
    for text in [
        "name,lower,upper\nPGI,-1.5,\nPFK,2,inf\n",
        "PGI\t-1.5\t\nPFK\t2\tInf\n",
        "Medium 2, aerobic\n\nUpper bound;Reaction ID;Lower Bound (mmol/h)\n;pgi;-1,5\n;;\n∞;PFK;2\n",
        ",minimum,maximum\r\nPGI,-1.5,\r\nPFK,2.0,inf\r\n",
    ] {
        let problem =
            conditions::with_bounds(fluxes(), &conditions::read_bounds(saved(text), &names).unwrap()).unwrap();
        assert_eq!(problem.polytope().bounds()[..3], [(-1.5, 10.0), (2.0, INF), (0.0, 10.0)], "{text}");
    }
    let measured = conditions::read_measurements(saved("id,sd,mean\nPFK,3,1\nPFK,4,26\nPGI,,\n"), &names).unwrap();
    let problem = conditions::with_measurements(fluxes(), &measured).unwrap();
    let Density::Gaussian(pooled) = problem.density() else { panic!() };
    assert!((pooled.mean()[1] - 10.0).abs() < 1e-12 && (pooled.sds()[1] - 2.4).abs() < 1e-12 && pooled.sds()[0] == INF);
    let named = saved(r#"{"density": {"kind": "gaussian", "mean": {"PFK": 10}, "sd": 2.4}}"#);
    let Density::Gaussian(named) = conditions::read_density(named, &names).unwrap() else { panic!() };
    assert_eq!((named.mean()[1], &named.sds()[..3]), (10.0, &[INF, 2.4, INF][..]));
    assert_eq!(Names::new(&names).select(&["e1", "P*", "PGI"]).unwrap(), [6, 0, 1]);
}

#[test]
fn draws_come_back_from_every_format() {
    let value = |chain: usize, draw: usize, j: usize| (12 * chain + 3 * draw + j) as f64;
    let chains =
        Vec::from_iter((0..2).map(|c| Vec::from_iter((0..4).map(|t| Vec::from_iter((0..3).map(|j| value(c, t, j)))))));
    let (folder, names) = (tempfile::tempdir().unwrap(), ["=1+1", "draw", "a,b"].map(String::from));
    let fill = |chain, draws: std::ops::Range<usize>, values: &mut [f64]| {
        (0..values.len()).for_each(|k| values[k] = value(chain, draws.start + k / 3, k % 3))
    };
    for name in ["out.csv", "out.parquet"] {
        let path = folder.path().join(name);
        Output::new(&path).unwrap().write(&Table { names: &names, chain_lengths: &[4, 4], fill: &fill }).unwrap();
        let found = read_draws(path).unwrap();
        assert_eq!((found.names.as_deref(), &found.chains), (Some(&names[..]), &chains), "{name}");
    }
    assert!(["draws.npy", "draws.parquet"].iter().all(|name| read_draws(file(name)).unwrap().chains == chains));
    for text in ["# model = a\nlp__,stepsize__,b\n# adapted\n1,9,2\n3,9,4\n", ",0,1\n0,1.0,2\n1,3,4\n", "1e0 2\n3  4\n"]
    {
        assert_eq!(read_draws(saved(text)).unwrap().chains, [[[1.0, 2.0], [3.0, 4.0]]], "{text}");
    }
}

#[test]
fn bad_tables_and_conditions_are_refused_by_cause_and_place() {
    let (names, mut messages) = (fluxes().polytope().names().to_vec(), Vec::new());
    for (old, new) in [
        ("<=", "<>"),
        ("1200", ""),
        ("1200", "\"1,200\""),
        ("1.5", "lots"),
        ("milk", "oats"),
        ("0.5", "0,5"),
        ("mass,1,,<=", "mass,1,,"),
        ("milk", ""),
        ("1200", "1200,3"),
    ] {
        messages.push(parse(&DIET.replace(old, new)).unwrap_err().to_string());
    }
    for text in [
        "PGII <= 1",
        "2AGPB <= 1",
        "PGI",
        "PGI * PFK <= 1",
        "PGI / PFK >= 2",
        "PGI PFK <= 1",
        "1 <= 2",
        "PGI <=",
        "2 (PGI + PFK) <= 1",
        "PGI <= 1,5",
        "PGI <= 1 000",
    ] {
        messages.push(conditions::with_constraints(fluxes(), &[text]).unwrap_err().to_string());
    }
    messages.extend(
        ["PGI", "PGI<=5", "PGI=1:x", "PGI=:"].map(|text| text.parse::<conditions::Bound>().unwrap_err().to_string()),
    );
    for text in [
        "id,lb,ub\r\n\r\nPFL,0,1",
        "id,lb,ub\nPGI,0,1\nPGI,0,2",
        "id,lb,ub\nPGI,0,5,1,5",
        "id,from,to\nPGI,0,1",
        "id,lb,ub\n",
    ] {
        messages.push(conditions::read_bounds(saved(text), &names).unwrap_err().fault.to_string());
    }
    for text in ["id,value,sd\nPGI,1,0", "id,value\nPGI,1"] {
        messages.push(conditions::read_measurements(saved(text), &names).unwrap_err().fault.to_string());
    }
    let mut newer = fs::read(file("cobra.mat")).unwrap();
    newer[125] = 2;
    for bytes in
        [&newer[..], &fs::read(file("cobra.mat")).unwrap()[..400], &fs::read(file("polytope.npz")).unwrap()[..400]]
    {
        messages.push(isotrope_formats::parse_bytes(bytes, Default::default()).unwrap_err().to_string());
    }
    insta::assert_snapshot!(messages.join("\n"));
}

//! Each format gives the set that it states, however the file was saved, and bad input gets a clear message.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use isotrope_formats::{parse, read};
use isotrope_oracles::{Problem, Sense};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const INFINITY: f64 = f64::INFINITY;

const NATIVE: &str = r#"{"names": ["a", "b"], "A_ub": [[1, 3]], "b_ub": [6], "lb": [0, -Infinity], "ub": [null, "2.5"],
 "A_eq": {"shape": [1, 2], "rows": [0, 0, 0], "cols": [1, 0, 1], "values": [-1, 1, -1]}, "b_eq": [0.5],
 "c": [0, 2], "sense": "max"}"#;

const INE: &str = "a title\n* a comment\nH-representation\nlinearity 1 3\nbegin\n3 3 rational\n6 -1 -3\n0 1\n 0\n-1/2 1 -2\nend\nmaximize\n7 0 2\n";

const COBRA: &str = r#"{"metabolites": [{"id": "a", "notes": NaN}, {"id": "b"}], "reactions": [
 {"id": "EX_a(e)", "metabolites": {"a": -1}, "lower_bound": -5, "upper_bound": "inf"},
 {"id": "GROW", "metabolites": {"a": -2.5, "b": 1}, "lower_bound": 0, "upper_bound": 8, "objective_coefficient": 1},
 {"id": "OUT", "metabolites": {"b": -1}, "lower_bound": 0, "upper_bound": Infinity}]}"#;

/// The network of [`COBRA`], with the parts that differ between versions of SBML put in.
fn sbml(head: &str, exchange: (&str, &str), growth: (&str, &str), tail: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns:f="fbc"><model>
<notes><p>a <b>note</b></p></notes>
<listOfSpecies><species id="M_a"/><species id="M_b"/><species id="M_a_b" boundaryCondition="true"/></listOfSpecies>
{head}
<listOfReactions>
<reaction id="R_EX_a__40__e__41__" {}>
 <listOfReactants><speciesReference species="M_a"/></listOfReactants>
 <listOfProducts><speciesReference species="M_a_b"/></listOfProducts>{}
</reaction>
<reaction id="R_GROW" {}>
 <listOfReactants><speciesReference id="need" species="M_a" stoichiometry="3"/></listOfReactants>
 <listOfProducts><speciesReference species="M_b"/><speciesReference species="M_a" stoichiometry="0.5"/></listOfProducts>{}
</reaction>
<reaction id="R_OUT" reversible="false"><listOfReactants><speciesReference species="M_b"/></listOfReactants></reaction>
</listOfReactions>
{tail}
</model></sbml>"#,
        exchange.0, exchange.1, growth.0, growth.1
    )
}

const OBJECTIVES: &str = r#"<f:listOfObjectives f:activeObjective="two">
<f:objective f:id="one" f:type="minimize"/>
<f:objective f:id="two" f:type="maximize"><f:listOfFluxObjectives><f:fluxObjective f:reaction="R_GROW" f:coefficient="1"/>
</f:listOfFluxObjectives></f:objective></f:listOfObjectives>"#;

fn fbc2(rules: &str) -> String {
    let parameters = r#"<listOfParameters><parameter id="low" value="-5"/><parameter id="zero" value="0"/>
<parameter id="top" value="8"/><parameter id="far" value="INF"/></listOfParameters>"#;
    let exchange = r#"reversible="false" f:lowerFluxBound="low" f:upperFluxBound="far""#;
    sbml(
        &format!("{parameters}{rules}"),
        (exchange, ""),
        (r#"f:lowerFluxBound="zero" f:upperFluxBound="top""#, ""),
        OBJECTIVES,
    )
}

fn rule(kind: &str, formula: &str) -> String {
    fbc2(&format!(r#"<listOfRules><{kind} variable="top"><math>{formula}</math></{kind}></listOfRules>"#))
}

/// The terms and the limits of a row.
type Row = (Vec<(usize, f64)>, (f64, f64));

fn rows(problem: &Problem) -> Vec<Row> {
    problem.polytope().matrix().iter().map(<[_]>::to_vec).zip(problem.polytope().row_limits().iter().copied()).collect()
}

#[test]
fn the_native_file_gives_its_set() {
    let problem = parse(NATIVE).unwrap();
    assert_eq!(problem.polytope().bounds(), [(0.0, INFINITY), (-INFINITY, 2.5)]);
    assert_eq!(rows(&problem), [(vec![(0, 1.0), (1, 3.0)], (-INFINITY, 6.0)), (vec![(0, 1.0), (1, -2.0)], (0.5, 0.5))]);
    assert_eq!(
        problem.objective().map(|objective| (objective.value(&[1.0, 1.0]), objective.sense)),
        Some((2.0, Sense::Maximize))
    );
}

#[test]
fn an_ine_file_gives_its_set() {
    let problem = parse(INE).unwrap();
    let expected = [
        (vec![(0, -1.0), (1, -3.0)], (-6.0, INFINITY)),
        (vec![(0, 1.0)], (0.0, INFINITY)),
        (vec![(0, 1.0), (1, -2.0)], (0.5, 0.5)),
    ];
    assert_eq!(rows(&problem), expected);
    assert_eq!(problem.objective().unwrap().value(&[1.0, 1.0]), 9.0);

    let moved = INE.replace("linearity 1 3\n", "").replace("3 3 r", "***** 3 r") + "linearity 1\n3\n";
    let long_fraction = INE.replace("-1/2", &format!("-1{0}/2{0}", "0".repeat(400)));
    for variant in [
        moved,
        long_fraction,
        INE.to_uppercase(),
        INE.replace('\n', "\r"),
        INE.replace(' ', "\t").replace('\n', "\n\n"),
    ] {
        assert_eq!(parse(&variant).unwrap(), problem, "{variant}");
    }
    assert_eq!(
        parse("nonnegative\nbegin\n1 2 integer\n1 -1\n0 1\nend").unwrap().polytope().bounds(),
        [(0.0, INFINITY)]
    );
}

#[test]
fn every_way_to_write_a_network_gives_the_same_problem() {
    let problem = parse(COBRA).unwrap();
    assert_eq!(problem.polytope().names(), ["EX_a(e)", "GROW", "OUT"]);
    assert_eq!(problem.polytope().bounds(), [(-5.0, INFINITY), (0.0, 8.0), (0.0, INFINITY)]);
    assert_eq!(rows(&problem), [(vec![(0, -1.0), (1, -2.5)], (0.0, 0.0)), (vec![(1, 1.0), (2, -1.0)], (0.0, 0.0))]);

    let bound = |id, operation, value| {
        format!(r#"<f:fluxBound f:reaction="{id}" f:operation="{operation}" f:value="{value}"/>"#)
    };
    let listed = [
        bound("R_EX_a__40__e__41__", "greaterEqual", -5),
        bound("R_GROW", "lessEqual", 8),
        bound("R_GROW", "lessEqual", 9),
    ];
    let fbc1 = sbml(
        &format!("<f:listOfFluxBounds>{}</f:listOfFluxBounds>", listed.concat()),
        ("", ""),
        (r#"reversible="0""#, ""),
        OBJECTIVES,
    );
    let law = |values: &[(&str, i32)]| {
        let parameters: String =
            values.iter().map(|(id, value)| format!(r#"<parameter id="{id}" value="{value}"/>"#)).collect();
        format!("<kineticLaw><listOfParameters>{parameters}</listOfParameters></kineticLaw>")
    };
    let growth = law(&[("LOWER_BOUND", 0), ("UPPER_BOUND", 8), ("OBJECTIVE_COEFFICIENT", 1)]);
    let legacy = sbml("", ("", &law(&[("LOWER_BOUND", -5)])), ("", &growth), "");
    let formula = r#"<apply><minus/><cn type="rational"> 6 <sep/> 2 </cn><ci> low </ci></apply>"#;
    let ruled = rule("assignmentRule", formula).replace(r#"value="8""#, r#"value="1""#);
    let assignment = r#"<listOfInitialAssignments><initialAssignment symbol="need"><math><cn>3</cn></math></initialAssignment></listOfInitialAssignments>"#;
    let assigned = fbc2(assignment).replace(r#"stoichiometry="3""#, "");
    for text in [fbc2(""), fbc1, legacy, ruled, assigned] {
        assert_eq!(parse(&text).unwrap(), problem, "{text}");
    }
}

#[test]
fn each_kind_of_body_holds_what_it_states() {
    for (body, inside, outside) in [
        (r#""kind": "Ball", "centre": [1, 1], "radius": 2"#, [2.4, 2.4], [2.5, 2.5]),
        (r#""kind": "ellipsoid", "radii": [2, 1]"#, [1.9, 0.0], [0.0, 1.1]),
        (r#""kind": "ellipsoid", "matrix": [[4, 0], [0, 1]], "center": 1"#, [1.0, 1.9], [1.6, 1.0]),
        (r#""kind": "lp_ball", "p": 1"#, [0.5, -0.4], [0.6, -0.5]),
        (r#""kind": "lp-ball", "p": Infinity, "radius": 2, "center": [1, 0]"#, [2.9, 1.9], [-1.1, 0.0]),
        (r#""kind": "box", "lb": [0, null], "ub": 1"#, [0.5, -9.0], [-0.1, 0.0]),
        (r#""kind": "simplex""#, [0.5, 0.4], [0.5, 0.6]),
        (r#""kind": "polytope", "A_ub": [[1, 2]], "b_ub": [1]"#, [3.0, -1.0], [0.0, 0.6]),
        (r#""kind": "v-polytope", "vertices": [[0, 0], [2, 0], [0, 1]], "rays": []"#, [1.0, 0.4], [1.0, 0.6]),
        (r#""kind": "v-polytope", "vertices": [[0, 0], [2, 0]], "rays": [[1, 1]]"#, [90.0, 89.0], [90.0, 91.0]),
        (r#""kind": "zonotope", "generators": [[1, 0], [1, 1]], "center": [0, 5]"#, [1.9, 5.95], [-0.5, 5.9]),
        (
            r#""kind": "spectrahedron", "constant": [[0, 1], [1, 0]], "matrices": [[[1, 0], [0, 0]], [[0, 0], [0, 1]]]"#,
            [4.0, 0.3],
            [4.0, 0.2],
        ),
        (
            r#""kind": "affine-image", "matrix": [[0, -2], [1, 0]], "shift": [0, 1], "body": {"kind": "simplex"}"#,
            [-1.0, 1.4],
            [-1.0, 1.6],
        ),
        (r#""kind": "intersection", "bodies": [{"kind": "ball"}, {"kind": "box", "lb": 0}]"#, [0.7, 0.7], [0.7, -0.1]),
        (
            r#""kind": "union", "bodies": [{"kind": "ball"}, {"kind": "box", "lb": 0, "ub": 2}]"#,
            [-0.7, 0.7],
            [-0.1, 1.1],
        ),
    ] {
        let problem = parse(&format!(r#"{{"names": ["a", "b"], "body": {{{body}}}}}"#)).unwrap();
        assert_eq!([inside, outside].map(|x| problem.region().contains(&x).unwrap()), [true, false], "{body}");
        assert_eq!(problem.polytope().names(), ["a", "b"]);
    }
}

#[test]
fn a_v_representation_has_points_rays_and_lines() {
    let rows = "begin\n3 3 rational\n1 0 0\n1 1/2 0\n0 1 1\nend\n";
    for (head, below) in [("V-representation\n", false), ("v-representation\nlinearity 1 3\n", true)] {
        let strip = parse(&format!("{head}{rows}")).unwrap();
        let holds = [[7.4, 7.0], [7.6, 7.0], [-6.6, -7.0]].map(|x| strip.region().contains(&x).unwrap());
        assert_eq!(holds, [true, false, below]);
    }
}

#[test]
fn the_way_that_a_file_was_saved_does_not_matter() {
    let folder = tempfile::tempdir().unwrap();
    for text in [NATIVE, INE, COBRA, &fbc2("")] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(text.as_bytes()).unwrap();
        for bytes in
            [gzip.finish().unwrap(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()]
        {
            std::fs::write(folder.path().join("MODEL.TXT"), bytes).unwrap();
            assert_eq!(read(folder.path().join("MODEL.TXT")).unwrap(), parse(text).unwrap());
        }
    }
}

#[test]
fn bad_input_is_refused_by_cause_and_place() {
    let [density, body] =
        ["density", "body"].map(|key| move |keys: &str| format!(r#"{{"lb": [0, 0], "{key}": {{{keys}}}}}"#));
    let cases = [
        ("nothing", " \n".into()),
        ("another format", "NAME afiro\nROWS".into()),
        ("misspelt key", NATIVE.replace("A_eq", "Aeq")),
        ("repeated key", NATIVE.replace(r#""ub""#, r#""lb""#)),
        ("trailing comma", NATIVE.replace("[6]", "[6,]")),
        ("NaN", NATIVE.replace("[0.5]", "[NaN]")),
        ("null", NATIVE.replace("[0.5]", "[null]")),
        ("flat matrix", NATIVE.replace("[[1, 3]]", "[1, 3]")),
        ("ragged matrix", NATIVE.replace("[[1, 3]]", "[[1, 3], [1]]")),
        ("too many limits", NATIVE.replace("[6]", "[6, 7]")),
        ("indices from 1", NATIVE.replace("[1, 0, 1]", "[2, 1, 2]")),
        ("infinite coefficient", NATIVE.replace("[[1, 3]]", "[[1, Infinity]]")),
        ("infinite lower bound", NATIVE.replace("-Infinity", "Infinity")),
        ("repeated name", NATIVE.replace(r#""b"]"#, r#""a"]"#)),
        ("density", r#"{"lb": [0], "density": {"kind": "gaussian"}}"#.into()),
        ("unknown density", density(r#""kind": "gauss""#)),
        ("misspelt density key", density(r#""kind": "gaussian", "mean": 0, "std": 1"#)),
        ("short rate", density(r#""kind": "exponential", "rate": [1]"#)),
        ("zero sd", density(r#""kind": "gaussian", "mean": 0, "sd": [1, 0]"#)),
        ("zero alpha", density(r#""kind": "dirichlet", "alpha": [1, 0]"#)),
        ("lopsided covariance", density(r#""kind": "gaussian", "mean": 0, "covariance": [[1, 0], [0.5, 1]]"#)),
        ("indefinite covariance", density(r#""kind": "gaussian", "mean": 0, "covariance": [[1, 2], [2, 1]]"#)),
        ("body without a kind", body(r#""radius": 1"#)),
        ("body without a size", r#"{"body": {"kind": "ball"}}"#.into()),
        ("body of another size", body(r#""kind": "ball", "center": [0, 0, 0]"#)),
        ("key of another kind", body(r#""kind": "ball", "p": 1"#)),
        (
            "text for a radius",
            body(r#""kind": "union", "bodies": [{"kind": "ball"}, {"kind": "ball", "radius": "wide"}]"#),
        ),
        ("negative radius", body(r#""kind": "ball", "radius": -1"#)),
        ("p below 1", body(r#""kind": "lp-ball", "p": 0.5"#)),
        ("hyperbola", body(r#""kind": "ellipsoid", "matrix": [[1, 0], [0, -1]]"#)),
        ("ragged vertices", body(r#""kind": "v-polytope", "vertices": [[0, 0], [1]]"#)),
        (
            "matrices of two orders",
            body(r#""kind": "spectrahedron", "constant": [[1]], "matrices": [[[1]], [[1, 0], [0, 1]]]"#),
        ),
        ("projection", body(r#""kind": "affine-image", "matrix": [[1, 0, 1], [0, 1, 1]], "body": {"kind": "ball"}"#)),
        ("empty union", body(r#""kind": "union", "bodies": []"#)),
        ("deep body", format!(r#"{{"body": {}"#, r#"{"kind": "affine-image", "body": "#.repeat(1000))),
        ("huge shape", r#"{"A_ub": {"shape": [1, 99999999999], "rows": [], "cols": [], "values": []}}"#.into()),
        ("deep JSON", format!(r#"{{"lb": {}"#, "[".repeat(100_000))),
        ("unlisted metabolite", COBRA.replace(r#"{"b": -1}"#, r#"{"bb": -1}"#)),
        ("missing bound", COBRA.replace(r#""lower_bound": -5,"#, "")),
        ("columns miscounted", INE.replace("3 3 r", "3 2 r")),
        ("rows miscounted", INE.replace("0 1\n 0", "0 1 0").replace("3 3 r", "4 3 r")),
        ("decimal comma", INE.replace("-1/2", "-0,5")),
        ("linearity outside", INE.replace("1 3\nbegin", "1 4\nbegin")),
        ("vertices", INE.replace("H-rep", "V-rep")),
        ("cut .ine", INE[..70].into()),
        ("cut SBML", fbc2("")[..700].into()),
        ("other XML", "<html></html>".into()),
        ("deep XML", "<a>".repeat(100_000)),
        ("unknown species", fbc2("").replace(r#"species="M_a_b""#, r#"species="M_c""#)),
        ("unknown parameter", fbc2("").replace(r#"Bound="top""#, r#"Bound="tip""#)),
        ("rate rule", rule("rateRule", "<cn>1</cn>")),
        ("circular rule", rule("assignmentRule", "<ci>top</ci>")),
        ("unknown function", rule("assignmentRule", "<apply><sin/><cn>1</cn></apply>")),
        (
            "extra constraints",
            fbc2("<f:listOfUserDefinedConstraints><f:userDefinedConstraint/></f:listOfUserDefinedConstraints>"),
        ),
    ];
    let messages = cases.map(|(name, text): (_, String)| format!("{name}: {}", parse(&text).expect_err(name)));
    insta::assert_snapshot!(messages.join("\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_read_or_explained(format in 0..4usize, at: prop::sample::Index, cut in 0..12usize, patch in r#"[-0-9e/<>"\[\]{},*_ \né\\]{0,4}"#) {
        let mut text = [NATIVE.into(), INE.into(), COBRA.into(), rule("assignmentRule", "<cn>8</cn>")][format].clone();
        let at = at.index(text.len());
        text.replace_range(at..text.len().min(at + cut), &patch);
        match parse(&text) {
            Ok(problem) => prop_assert!(problem.polytope().bounds().iter().all(|bounds| bounds.0 < INFINITY && bounds.1 > -INFINITY)),
            Err(fault) => prop_assert!(!fault.cause.is_empty() && fault.line <= Some(text.lines().count() + 1)),
        }
    }
}

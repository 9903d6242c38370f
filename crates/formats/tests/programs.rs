//! MPS and CPLEX LP files.

use isotrope_formats::{Integers, parse, parse_with};
use isotrope_oracles::{Problem, Sense};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const INFINITY: f64 = f64::INFINITY;

const FREE: &str = "NAME test
OBJSENSE
    MAX
ROWS
 N gain
 L cap
 G need
 E up
 E down
 N spare
COLUMNS
 x gain 2 cap 1
 x need 1 spare 9
 y gain -1.5 up 1
 y cap 3
 z down 1
RHS
 rhs gain -7 cap 10
 rhs need 1 up 2
 rhs down 3
RANGES
 rng cap -4 up 5
 rng down -6
BOUNDS
 UP bnd x 8
 MI bnd y
 UP bnd y 1e30
 FX bnd z 2.5
ENDATA
";

const FIXED: &str = "NAME          TEST
OBJSENSE      MAXIMIZE
ROWS
 N  THE GAIN
 L  CAP
 G  NEED
 E  UP
 E  DOWN
COLUMNS
    X 1       THE GAIN            2.   CAP                 1.
    X 1       NEED                1.
    Y         THE GAIN          -1.5   UP               1.D+0
    Y         CAP                 3.
    Z         DOWN                1.
RHS
              THE GAIN           -7.   CAP                10.
              NEED                1.   UP                  2.
              DOWN                3.
RANGES
              CAP                 4.   UP                  5.
              DOWN               -6.
BOUNDS
 UP           X 1                 8.
 FR           Y
 FX           Z                  2.5
ENDATA
";

const LP: &str = r"\* A comment *\
Maximize
 gain: 2x-1.5e+0 y+7
Subject To
 cap: x + 3 y<=10
 need: x>=1 \ and another
Bounds
 x <= 8
 y free
 z = 2.5
End
";

/// All but the names, with the given number of rows.
fn numbers(problem: &Problem, rows: usize) -> String {
    let polytope = problem.polytope();
    let matrix: Vec<_> = polytope.matrix().iter().take(rows).collect();
    format!("{:?} {matrix:?} {:?}", polytope.bounds(), problem.objective())
}

#[test]
fn the_three_formats_state_one_program() {
    let [free, fixed, lp] = [FREE, FIXED, LP].map(|text| parse(text).unwrap());
    assert_eq!(free.polytope().bounds(), [(0.0, 8.0), (-INFINITY, INFINITY), (2.5, 2.5)]);
    assert_eq!(free.polytope().row_limits(), [(6.0, 10.0), (1.0, INFINITY), (2.0, 7.0), (-3.0, 3.0)]);
    let objective = free.objective().unwrap();
    assert_eq!((objective.value(&[1.0, 2.0, 5.0]), objective.sense), (6.0, Sense::Maximize));
    assert_eq!((numbers(&fixed, 4), fixed.polytope().row_limits()), (numbers(&free, 4), free.polytope().row_limits()));
    assert_eq!(fixed.polytope().names()[0], "X 1");
    assert_eq!(
        (numbers(&lp, 2), lp.polytope().row_limits()),
        (numbers(&free, 2), &[(-INFINITY, 10.0), (1.0, INFINITY)][..])
    );
}

#[test]
fn files_as_people_save_them_read_the_same() {
    for text in [FREE, FIXED, LP] {
        let clean = numbers(&parse(text).unwrap(), 9);
        let mut variants = vec![text.to_lowercase(), text.to_uppercase(), format!("Max's plan for March\n\n{text}")];
        variants.extend(["\r\n", "\r", "  \n\n"].map(|end| text.replace('\n', end)));
        if text != FIXED {
            variants.extend([text.replace(' ', "\t"), text.replace("\n ", "\n"), text.replace('\n', "\n  ")]);
        }
        variants.iter().for_each(|variant| assert_eq!(numbers(&parse(variant).unwrap(), 9), clean, "{variant}"));
    }
}

#[test]
fn lp_names_may_look_like_keywords_and_rows_may_share_one() {
    let problem =
        parse("min\n s1 + bin + end\nst\n c: s1 - bin >= 1\n c: 2 <= end + x[1,2] <= 4\nbounds\n bin <= 3\nend")
            .unwrap();
    assert_eq!(problem.polytope().names(), ["s1", "bin", "end", "x[1,2]"]);
    assert_eq!((problem.polytope().rows(), problem.polytope().bounds()[1]), (3, (0.0, 3.0)));
}

#[test]
fn conventions_come_with_a_notice() {
    let negative = parse(&FREE.replace("x 8", "x -8")).unwrap();
    let second_set = parse(&FREE.replace("rhs down", "other down")).unwrap();
    assert_eq!(
        (negative.polytope().bounds()[0], second_set.polytope().row_limits()[3]),
        ((-INFINITY, -8.0), (-6.0, 0.0))
    );
    assert!(
        [negative, second_set, parse(&LP.replace("End", "")).unwrap()]
            .iter()
            .all(|problem| problem.notices().len() == 1)
    );
    let by_comment = parse(&format!("*SENSE:Maximize\n{}", FREE.replace("OBJSENSE\n    MAX\n", ""))).unwrap();
    assert_eq!(by_comment, parse(FREE).unwrap());
}

#[test]
fn relaxed_integers_keep_their_bounds() {
    let marked = FREE.replace(
        " z down 1\n",
        " z down 1\n m 'MARKER' 'INTORG'\n w cap 1\n v cap 1\n m 'MARKER' 'INTEND'\n u cap 1\n",
    );
    let marked = parse_with(&marked.replace("ENDATA", " LI bnd v 2\nENDATA"), Integers::Relax).unwrap();
    assert_eq!(marked.polytope().bounds()[3..], [(0.0, 1.0), (2.0, INFINITY), (0.0, INFINITY)]);
    let sections =
        parse_with(&LP.replace("End", "General\n x\nBinary\n w\nSemi-continuous\nEnd"), Integers::Relax).unwrap();
    assert_eq!([0, 3].map(|j| sections.polytope().bounds()[j]), [(0.0, 8.0), (0.0, 1.0)]);
}

#[test]
fn refusals() {
    let changes = [
        (FREE, " z down 1", " m 'MARKER' 'INTORG'\n z down 1"),
        (FREE, "UP bnd x 8", "BV bnd x"),
        (FREE, "UP bnd x 8", "SC bnd x 8"),
        (FREE, "UP bnd x 8", "XX bnd x 8"),
        (FREE, "UP bnd x 8", "UP bnd w 8"),
        (FREE, "ENDATA", "QUADOBJ\n x x 2\nENDATA"),
        (FREE, "ENDATA", "QCMATRIX cap\n x x 2\nENDATA"),
        (FREE, "ENDATA", "SOS\n S1 SOS\nENDATA"),
        (FREE, "RANGES", "RANGE"),
        (FREE, "ENDATA", ""),
        (FREE, "-1.5", "-1,5"),
        (FREE, "y cap 3", "y cup 3"),
        (FREE, "y cap 3", "y up 3"),
        (FREE, "y cap 3", "y cap"),
        (FREE, "G need", "G cap"),
        (FREE, "MAX", "MOST"),
        (FIXED, "2.5", "2.x"),
        (LP, "End", "General\n x\nEnd"),
        (LP, "End", "Semi-continuous\n x\nEnd"),
        (LP, "End", "SOS\n s: S1:: x:1 y:2\nEnd"),
        (LP, "x>=1", "[ x ^ 2 ] >= 1"),
        (LP, "x>=1", "z = 1 -> x >= 1"),
        (LP, "x>=1", "x >= >= 1"),
        (LP, "3 y", "3 é"),
        (LP, "3 y", "3,5 y"),
        (LP, "x + 3 y", "x 3 y"),
        (LP, "x>=1", "x >= 2 y"),
        (LP, "+7", "+7\n other: x"),
        (LP, "y free", "y loose"),
    ];
    let refusal = |(text, old, new): (&str, &str, &str)| {
        format!(
            "{new:?}\n    {}\n",
            parse(&text.replace(old, new)).map_or_else(|fault| fault.to_string(), |_| "ACCEPTED".into())
        )
    };
    let all = changes.map(refusal).concat();
    insta::assert_snapshot!(all);
    assert!(!all.contains("ACCEPTED"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_files_are_refused_or_keep_sound_numbers(
        text in prop::sample::select(&[FREE, FIXED, LP][..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, "[ \n$é<>=:+*.0-9eE-]{0,3}|inf|nan"), 1..4),
    ) {
        let mut chars: Vec<_> = text.chars().collect();
        for (place, removed, added) in edits {
            let start = place.index(chars.len());
            chars.splice(start..chars.len().min(start + removed), added.chars());
        }
        if let Ok(problem) = parse(&chars.iter().collect::<String>()) {
            let polytope = problem.polytope();
            prop_assert!(polytope.bounds().iter().chain(polytope.row_limits()).all(|limits| !limits.0.is_nan() && !limits.1.is_nan()));
        }
    }
}

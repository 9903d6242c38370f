//! Draws are written whole and exactly, and read back as starting points.

use std::fs;
use std::ops::Range;
use std::path::Path;

use isotrope_formats::{Output, Table, read_points};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn write(path: &Path, names: &[String], chains: &[&[Vec<f64>]]) {
    let chain_lengths: Vec<_> = chains.iter().map(|chain| chain.len()).collect();
    let fill =
        |chain: usize, draws: Range<usize>, values: &mut [f64]| values.copy_from_slice(&chains[chain][draws].concat());
    Output::new(path).unwrap().write(&Table { names, chain_lengths: &chain_lengths, fill: &fill }).unwrap();
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let folder = tempfile::tempdir().unwrap();
    let (path, names) = (folder.path().join("draws.CSV"), ["=1+1", "a,\"b\"", "-x"].map(String::from));
    let points = [vec![0.1, -2.0, 1e-300], vec![1e21, 0.0, 1.0 / 3.0], vec![1.0; 3]];
    write(&path, &names, &[&points[..2], &points[2..]]);
    insta::assert_snapshot!(fs::read_to_string(&path).unwrap());
    assert_eq!(read_points(&path, &names).unwrap(), points);
}

#[test]
fn checking_an_output_touches_nothing_and_writing_leaves_only_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("draws.csv");
    fs::write(&path, "earlier work").unwrap();
    Output::new(&path).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier work");
    write(&path, &["x".into()], &[&[vec![1.5]]]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "chain,draw,x\n0,0,1.5\n");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

    fs::create_dir(folder.path().join("folder.csv")).unwrap();
    for name in ["draws.txt", "missing/draws.csv", "folder.csv"] {
        assert!(Output::new(folder.path().join(name)).is_err(), "{name}");
    }
}

#[test]
fn starting_points_are_read_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let read = |text: &str| {
        fs::write(folder.path().join("start.csv"), text).unwrap();
        read_points(folder.path().join("start.csv"), &["a".into(), "b".into()]).map_err(|error| error.fault.to_string())
    };
    for text in ["a,b\n1.5,2\n", "My start\n\nB;note;A\r\n2;fine;1,5\r\n;;\r\n", "\u{feff}a\tb\n 1.5 \t2"] {
        assert_eq!(read(text), Ok(vec![vec![1.5, 2.0]]), "{text}");
    }
    assert_eq!(read("a,c\n1,2").unwrap_err(), "the header must name every variable; `b` is missing");
    assert_eq!(read("a,b\n1,2\n3,x").unwrap_err(), "line 3: `x` in column 2 is not a number");
    assert_eq!(read("a,b\n1,5,2,5").unwrap_err(), "line 2: this row has 4 cells, but the header has 2");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_number_reads_back_exactly(points in prop::collection::vec(prop::collection::vec(any::<f64>(), 3), 2..50)) {
        let (folder, names) = (tempfile::tempdir().unwrap(), ["a", "b", "c"].map(String::from));
        for file in ["draws.csv", "draws.npy"] {
            write(&folder.path().join(file), &names, &[&points[..1], &points[1..]]);
            prop_assert_eq!(&read_points(folder.path().join(file), &names).unwrap(), &points);
        }
    }
}

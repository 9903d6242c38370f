//! Markdown that is aligned for a terminal too, and the CSV file of all cells.

use std::path::Path;

use super::fit::{Curve, Verdict};
use super::plan::{Layout, Table};
use super::sweep::Results;
use crate::Outcome;

pub const LEGEND: &str = "An exponent comes with its 95% interval. In a matrix, `<`, `≈` or `>` sets it beside its bound's, \
`?` means that the range is too short to tell, and the largest size follows in brackets. `†` marks a series whose next \
size did not converge within its budget; that cell is not fitted.";

pub fn markdown(table: &Table, curves: &[Curve<'_>]) -> String {
    let rows = match table.layout {
        Layout::List => list(curves),
        Layout::Matrix => matrix(curves),
        Layout::Values => values(curves),
    };
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).max(3);
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let line = |cells: &Vec<String>| {
        let padded: Vec<_> = cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("| {} |\n", padded.join(" | "))
    };
    let rule = widths.iter().map(|&width| "-".repeat(width)).collect();
    format!("## {}\n\n{}", table.title, [&rows[0], &rule].into_iter().chain(&rows[1..]).map(line).collect::<String>())
}

/// Three significant digits.
fn figure(value: f64) -> String {
    isotrope::short_number(format!("{value:.2e}").parse().unwrap_or(value))
}

fn fitted(curve: &Curve<'_>) -> String {
    curve
        .exponent()
        .map_or("-".into(), |fit| format!("{:.2} ± {:.2}", (100.0 * fit.value).round() / 100.0 + 0.0, fit.margin))
}

fn dagger(curve: &Curve<'_>) -> &'static str {
    if curve.failed.is_some() { " †" } else { "" }
}

pub fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a String> {
    names.fold(Vec::new(), |mut seen, name| {
        seen.extend((!seen.contains(&name)).then_some(name));
        seen
    })
}

fn list(curves: &[Curve<'_>]) -> Vec<Vec<String>> {
    let row = |curve: &Curve<'_>| {
        let line = curve.line;
        let ends = curve.points.first().zip(curve.points.last());
        let sizes =
            ends.map_or("none".into(), |(first, last)| format!("{} = {} to {}", line.series.axis, first.0, last.0));
        let values = ends.map(|(first, last)| format!("{} to {}", figure(first.1), figure(last.1))).unwrap_or_default();
        let exponent = curve
            .bound_exponent()
            .map(|exponent| format!(": {:.2}", (100.0 * exponent).round() / 100.0 + 0.0))
            .unwrap_or_default();
        let bound = line.bound.as_ref().map(|bound| format!("{}{exponent}", bound.formula)).unwrap_or_default();
        let verdict = match curve.verdict() {
            Some(Verdict::Better) => "better",
            Some(Verdict::Agrees) => "agrees",
            Some(Verdict::Worse) => "worse at these sizes",
            Some(Verdict::TooShort) => "too short to tell",
            None => "",
        };
        vec![line.row.clone(), line.column.clone(), sizes + dagger(curve), values, fitted(curve), bound, verdict.into()]
    };
    [["", "On", "Sizes", "Values", "Exponent", "Bound", "Verdict"].map(String::from).into()]
        .into_iter()
        .chain(curves.iter().map(row))
        .collect()
}

fn matrix(curves: &[Curve<'_>]) -> Vec<Vec<String>> {
    let columns = distinct(curves.iter().map(|curve| &curve.line.column));
    let entry = |curve: &Curve<'_>| {
        let bound =
            curve.bound_exponent().map(|exponent| figure((100.0 * exponent).round() / 100.0 + 0.0)).unwrap_or_default();
        let relation = match curve.verdict() {
            Some(Verdict::Better) => format!(" < {bound}"),
            Some(Verdict::Agrees) => format!(" ≈ {bound}"),
            Some(Verdict::Worse) => format!(" > {bound}"),
            Some(Verdict::TooShort) => " ?".into(),
            None => String::new(),
        };
        let largest = curve.points.last().map(|last| format!("{}{relation} ({})", fitted(curve), last.0));
        largest.unwrap_or("-".into()) + dagger(curve)
    };
    let row = |name: &String| {
        let own = || curves.iter().filter(|curve| curve.line.row == *name);
        let bound = own().find_map(|curve| curve.line.bound.as_ref()).map_or("", |bound| bound.formula);
        let entries = columns
            .iter()
            .map(|&column| own().find(|curve| curve.line.column == *column).map(entry).unwrap_or_default());
        [name.clone(), bound.into()].into_iter().chain(entries).collect()
    };
    let header =
        ["", "Bound"].map(String::from).into_iter().chain(columns.iter().map(|&column| column.clone())).collect();
    [header].into_iter().chain(distinct(curves.iter().map(|curve| &curve.line.row)).into_iter().map(row)).collect()
}

fn values(curves: &[Curve<'_>]) -> Vec<Vec<String>> {
    let series = &curves[0].line.series;
    let row = |curve: &Curve<'_>| {
        let entry = |&size: &usize| match curve.points.iter().find(|point| point.0 == size as f64) {
            Some(point) => figure(point.1),
            None => if curve.failed == Some(size) { "†" } else { "" }.into(),
        };
        [curve.line.row.clone(), curve.line.column.clone()].into_iter().chain(series.sizes.iter().map(entry)).collect()
    };
    let sizes = series.sizes.iter().map(|size| format!("{} = {size}", series.axis));
    [["", "On"].map(String::from).into_iter().chain(sizes).collect()]
        .into_iter()
        .chain(curves.iter().map(row))
        .collect()
}

/// One row for each quantity of each cell. A cell that has not converged has one row, with no quantity.
pub fn write_csv(results: &Results, path: &Path) -> Outcome {
    let mut writer = csv::Writer::from_path(path)?;
    writer.write_record(["series", "size", "converged", "quantity", "value", "log_std_error", "work", "seconds"])?;
    for cell in results.values().flatten() {
        let values = cell.readings.values.iter().map(Some).chain((!cell.has_converged()).then_some(None));
        for (quantity, numbers) in values.map(Option::unzip) {
            let (value, error) = numbers.copied().unzip();
            writer.serialize((
                &cell.series,
                cell.size,
                cell.has_converged(),
                quantity,
                value,
                error,
                cell.readings.work,
                cell.seconds,
            ))?;
        }
    }
    Ok(writer.flush()?)
}

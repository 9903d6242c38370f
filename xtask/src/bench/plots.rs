//! Log-log plots. A dashed line has the slope of the bound, and starts at the first measurement, since a bound has no constant.

use std::path::Path;

use plotters::prelude::*;

use super::fit::Curve;
use super::plan::{Layout, Table};
use super::tables::distinct;
use crate::Outcome;

const SIZE: (u32, u32) = (860, 440);
const LEGEND_WIDTH: u32 = 330;
const FONT: (&str, u32) = ("sans-serif", 15);
/// Paul Tol's muted colours, which stay apart for most kinds of colour blindness. Later rounds get hollow marks.
const COLOURS: [u32; 9] = [0x332288, 0xCC6677, 0x117733, 0x66AADD, 0x882255, 0x999933, 0x44AA99, 0xAA4499, 0xCCAA33];

/// Draws one plot for each column of a table, and gives the names of the files.
pub fn draw(table: &Table, curves: &[Curve<'_>], folder: &Path) -> Outcome<Vec<String>> {
    let mut files = Vec::new();
    for column in
        distinct(curves.iter().map(|curve| &curve.line.column)).into_iter().filter(|_| table.layout != Layout::Values)
    {
        let own: Vec<_> =
            curves.iter().filter(|curve| curve.line.column == *column && !curve.points.is_empty()).collect();
        let words: Vec<_> =
            column.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        if !own.is_empty() {
            let file = format!("{}-{}.svg", table.slug, words.join("-"));
            plot(&format!("{}: {column}", table.title), &own, &folder.join(&file))?;
            files.push(file);
        }
    }
    Ok(files)
}

/// The bound at each measured size.
fn bound_line(curve: &Curve<'_>) -> Vec<(f64, f64)> {
    let (Some(bound), first) = (&curve.line.bound, curve.points[0]) else { return Vec::new() };
    curve.points.iter().map(|point| (point.0, first.1 * (bound.at)(point.0) / (bound.at)(first.0))).collect()
}

fn plot(title: &str, curves: &[&Curve<'_>], path: &Path) -> Outcome {
    let range = |values: &mut dyn Iterator<Item = f64>| {
        values.fold((f64::MAX, f64::MIN_POSITIVE), |(low, high), value| (low.min(value), high.max(value)))
    };
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let (sizes, values) = (
        range(&mut points().map(|point| point.0)),
        range(&mut points().map(|point| point.1).filter(|&value| value > 0.0)),
    );
    let bounds = range(&mut curves.iter().flat_map(|curve| bound_line(curve)).map(|point| point.1));
    // A bound that is far too steep leaves the picture, so that the measurements stay readable.
    let shown = (bounds.0.clamp(values.0 / 10.0, values.0) / 1.5)..(bounds.1.clamp(values.1, values.1 * 10.0) * 1.5);

    let root = SVGBackend::new(path, SIZE).into_drawing_area();
    root.fill(&WHITE)?;
    let (area, legend) = root.titled(title, ("sans-serif", 19))?.split_horizontally(SIZE.0 - LEGEND_WIDTH);
    let mut chart = (ChartBuilder::on(&area).margin(10).x_label_area_size(40).y_label_area_size(72))
        .build_cartesian_2d((sizes.0 / 1.1..sizes.1 * 1.1).log_scale(), shown.clone().log_scale())?;
    let label =
        |value: &f64| if (1e-3..1e5).contains(value) { format!("{}", *value as f32) } else { format!("{value:.0e}") };
    (chart.configure_mesh().max_light_lines(0).bold_line_style(BLACK.mix(0.1)).label_style(FONT).axis_desc_style(FONT))
        .x_desc(curves[0].line.series.axis)
        .y_desc(if curves.iter().all(|curve| curve.line.quantity == curves[0].line.quantity) {
            curves[0].line.quantity
        } else {
            "value"
        })
        .x_label_formatter(&|size| {
            if format!("{size:e}").starts_with(['6', '7', '8', '9']) { String::new() } else { label(size) }
        })
        .y_label_formatter(&label)
        .draw()?;
    for (index, curve) in curves.iter().enumerate() {
        let [_, red, green, blue] = COLOURS[index % COLOURS.len()].to_be_bytes();
        let (colour, measured) = (RGBColor(red, green, blue), curve.points.iter().map(|point| (point.0, point.1)));
        let mark = if index < COLOURS.len() { colour.filled() } else { colour.stroke_width(1) };
        let bound = bound_line(curve).into_iter().take_while(|point| shown.contains(&point.1));
        chart.draw_series(DashedLineSeries::new(bound, 6, 5, colour.stroke_width(1)))?;
        chart.draw_series(LineSeries::new(measured.clone(), colour.stroke_width(2)))?;
        chart.draw_series(measured.map(|point| Circle::new(point, 4, mark)))?;
        let (height, formula) =
            (20 + 21 * index as i32, curve.line.bound.as_ref().map(|bound| format!("  ({})", bound.formula)));
        legend.draw(&Circle::new((8, height), 4, mark))?;
        legend.draw(&Text::new(
            format!("{}{}", curve.line.row, formula.unwrap_or_default()),
            (20, height - 6),
            FONT,
        ))?;
    }
    legend.draw(&Text::new("dashed: the bound's slope", (4, 20 + 21 * curves.len() as i32), FONT))?;
    Ok(root.present()?)
}

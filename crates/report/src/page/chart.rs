//! Line charts as inline SVG.

use plotters::prelude::*;

use crate::wording::rounded;

const SIZE: (u32, u32) = (510, 230);
/// Paul Tol's muted colours, which stay apart for most kinds of colour blindness.
const COLOURS: [u32; 8] = [0x332288, 0xCC6677, 0x117733, 0x66AADD, 0x882255, 0x999933, 0x44AA99, 0xAA4499];
/// A longer line is thinned to this.
const MOST_POINTS: usize = 400;
const FONT: (&str, u32) = ("sans-serif", 15);

/// One line in each colour, and perhaps a dashed one at some `level`. It is empty if nothing can be drawn.
pub(super) fn draw(lines: &[Vec<(f64, f64)>], [across, up]: [&str; 2], level: Option<f64>) -> String {
    let range = |of: fn(&(f64, f64)) -> f64, margin: f64| {
        let (low, high) =
            lines.iter().flatten().map(of).fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
        // The ticks of a range that is lost in rounding would never end.
        let room = (margin * (high - low)).max(1e-9 * low.abs().max(high.abs())).max(1e-200);
        low - room..high + room
    };
    let (wide, tall, mut svg) = (range(|point| point.0, 0.0), range(|point| point.1, 0.05), String::new());
    let digits = (tall.start.abs().max(tall.end.abs()) / (tall.end - tall.start)).log10().clamp(0.0, 10.0) as usize + 3;
    let paint = |svg: &mut String| -> Result<(), Box<dyn std::error::Error>> {
        let root = SVGBackend::with_string(svg, SIZE).into_drawing_area();
        let mut chart =
            (ChartBuilder::on(&root).margin(10).x_label_area_size(36).y_label_area_size(48 + 8 * digits as u32))
                .build_cartesian_2d(wide.clone(), tall.clone())?;
        (chart.configure_mesh().max_light_lines(0).bold_line_style(BLACK.mix(0.08)).x_labels(6).y_labels(6))
            .label_style(FONT)
            .x_label_formatter(&|&x| rounded(x, 6))
            .y_label_formatter(&|&y| rounded(if y.abs() < 1e-9 * (tall.end - tall.start) { 0.0 } else { y }, digits))
            .x_desc(across)
            .y_desc(up)
            .draw()?;
        for (line, colour) in lines.iter().zip(COLOURS.iter().cycle()) {
            let ([_, red, green, blue], stride) = (colour.to_be_bytes(), line.len().div_ceil(MOST_POINTS).max(1));
            let style = RGBColor(red, green, blue).mix(0.8).stroke_width(if lines.len() > 1 { 1 } else { 2 });
            chart.draw_series(LineSeries::new(line.iter().step_by(stride).chain(line.last()).copied(), style))?;
        }
        let level = level.map(|level| [(wide.start, level), (wide.end, level)]);
        chart.draw_series(DashedLineSeries::new(level.into_iter().flatten(), 6, 5, BLACK.into()))?;
        Ok(root.present()?)
    };
    if (tall.end - tall.start).is_normal() && tall.start < tall.end && paint(&mut svg).is_ok() {
        svg
    } else {
        String::new()
    }
}

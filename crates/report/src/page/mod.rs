//! The HTML page. It holds all that it shows, and may load nothing.

mod chains;
mod chart;
mod correlations;
mod variables;

use html_escape::encode_text as escape;
use isotrope::Sample;

use crate::{Ending, Report};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// A heading and its content, unless that is empty.
fn section(heading: &str, content: String) -> String {
    if content.is_empty() { content } else { format!("<h2>{heading}</h2>\n{content}\n") }
}

fn figure(caption: &str, charts: &str) -> String {
    format!("<figure><figcaption>{}</figcaption>{charts}</figure>\n", escape(caption))
}

fn list(lines: &[(String, String)]) -> String {
    let line = |(label, text): &(String, String)| format!("<dt>{}</dt><dd>{}</dd>\n", escape(label), escape(text));
    if lines.is_empty() { String::new() } else { format!("<dl>\n{}</dl>", lines.iter().map(line).collect::<String>()) }
}

impl Report {
    /// The page, with the tables and plots of a `sample` if there is one. It uses the current rayon pool.
    pub fn page(&self, title: &str, sample: Option<&Sample>) -> String {
        let verdict = match (&self.failure, self.ending) {
            (None, _) => format!("<div class=\"verdict good\"><strong>{}</strong></div>", self.success),
            (Some(failure), ending) => {
                let lacking = [Ending::Empty, Ending::Infeasible, Ending::Unbounded].contains(&ending);
                let words =
                    if lacking { "There is no answer." } else { "Not converged: do not rely on these results." };
                format!("<div class=\"verdict bad\"><strong>{words}</strong><p>{}</p></div>", escape(failure))
            }
        };
        let notices = self.notices.iter().map(|notice| ("notice".into(), notice.clone()));
        let curves = self.curves.iter().map(|curve| {
            figure(
                &curve.title,
                &chart::draw(std::slice::from_ref(&curve.points), [&curve.axes[0], &curve.axes[1]], None),
            )
        });
        let mut body = vec![
            list(&self.summary.iter().cloned().chain(notices).collect::<Vec<_>>()),
            section("What presolve found", list(&self.findings)),
            section("The way there", curves.collect()),
        ];
        if let Some(sample) = sample.filter(|sample| sample.draws() > 1) {
            body.push(section("Variables", variables::table(sample)));
            body.push(section("The variables that mix worst", chains::figures(sample)));
            body.push(section("The strongest correlations", correlations::table(sample)));
        }
        format!(
            include_str!("page.html"),
            policy = POLICY,
            title = escape(title),
            style = include_str!("page.css"),
            verdict = verdict,
            body = body.concat(),
            script = include_str!("page.js"),
        )
    }
}

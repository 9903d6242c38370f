//! Results in words, as JSON and as an HTML page. Every interface shows the same [`Report`].
//!
//! ```
//! use isotrope::{Control, Options, families};
//! use isotrope_report::{Ending, Report, Times};
//!
//! let (problem, options) = (families::simplex(3).into(), Options { seed: Some(1), ..Options::default() });
//! let outcome = isotrope::sample(&problem, &options, &Control::default())?;
//! let report = Report::of_sampling(&problem, &options, &outcome, Times::default());
//! assert_eq!((report.ending, &report.json["draws"]), (Ending::Ok, &1000.into()));
//! assert!(report.page("A simplex", outcome.done().as_ref()).contains("The chains have converged"));
//! # Ok::<(), isotrope::Error>(())
//! ```

mod inspect;
mod measure;
mod optimize;
mod page;
mod report;
mod sample;
mod wording;

pub use measure::Quantity;
pub use report::{Curve, Ending, Report};
pub use sample::Times;
pub use wording::printable;

//! Project chores, run as `cargo xtask`.

mod bench;
mod compare;
mod job;
mod python;
mod test;
mod tidy;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use workspace::Workspace;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure the talk's complexity tables, in about ten minutes
    Bench(bench::Options),
    /// Run the tests of the crates and of the Python package, which is installed under target/
    Test,
    /// Check the layering of the crates, and what each of them must have
    Tidy,
    /// Measure isotrope beside its peers, which are installed from PyPI under target/
    Compare {
        /// Measure only the rows whose names match
        #[arg(long, value_name = "REGEX", default_value = "")]
        only: String,
        /// A folder with BiGG's models, and Netlib's programs in netlib/. Their rows are left out without it
        #[arg(long, value_name = "FOLDER")]
        data: Option<PathBuf>,
    },
    #[command(hide = true)]
    Job(job::Job),
}

fn main() -> ExitCode {
    let task = Task::parse();
    let outcome = Workspace::load().and_then(|workspace| match task {
        Task::Bench(options) => bench::run(&workspace, &options),
        Task::Test => test::run(&workspace),
        Task::Tidy => tidy::run(&workspace),
        Task::Compare { only, data } => compare::run(&workspace, &only, data.as_deref()),
        Task::Job(job) => job.run(),
    });
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

//! The command line's grammar.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use clap_complete::Shell;
use isotrope::conditions::Bound;
use isotrope::{
    Aids, BarrierKind, Checkpoint, OptimizeMethod, Options, ProblemFormat, Rounding, StepSize, VolumeMethod,
    VolumeOptions,
};

const CONDITIONS: &str = "Conditions";

/// Samples, measures, integrates and optimizes over high-dimensional convex bodies, such as the flux spaces of metabolic networks.
#[derive(Debug, Parser)]
#[command(name = "isotrope", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Draw samples until the chains have converged
    #[command(after_help = "Example:\n  isotrope sample model.xml.gz --ess 1000 -o flux.csv")]
    Sample(SampleArguments),
    /// Measure the volume, with its standard error
    #[command(after_help = "Example:\n  isotrope volume birkhoff:10 --error 0.01")]
    Volume(MeasureArguments),
    /// Integrate the density over the set, with the standard error
    #[command(after_help = "Example:\n  isotrope integrate orthant.json --error 0.01 --moments")]
    Integrate {
        #[command(flatten)]
        measure: MeasureArguments,
        /// Give the centroid and the covariance too
        #[arg(long)]
        moments: bool,
    },
    /// Optimize the objective, or else maximize the density
    #[command(after_help = "Example:\n  isotrope optimize plan.mps --method vaidya")]
    Optimize(OptimizeArguments),
    /// Show the dimension, fixed variables and hidden equalities, or why the set is empty or unbounded
    #[command(after_help = "Example:\n  isotrope inspect model.xml.gz")]
    Inspect(Source),
    /// Presolve and round once, and save the result as an input for every command
    #[command(after_help = "Example:\n  isotrope prepare model.xml.gz -o model.isotrope")]
    Prepare {
        /// The file to write
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        shaping: Shaping,
        #[command(flatten)]
        source: Source,
    },
    /// Write the problem as native JSON, .ine or MPS
    #[command(after_help = "Example:\n  isotrope convert model.mat -o model.mps")]
    Convert {
        /// A .json, .ine or .mps file, or - for standard output
        #[arg(long, short, value_name = "FILE", default_value = "-")]
        output: PathBuf,
        /// The format [default: by the extension, and json on standard output]
        #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = one_of(&ProblemFormat::ALL, ProblemFormat::name))]
        to: Option<ProblemFormat>,
        #[command(flatten)]
        source: Source,
    },
    /// Judge the convergence of draws from any sampler
    #[command(after_help = "Example:\n  isotrope diagnose flux.csv --report flux.html")]
    Diagnose {
        /// A .csv, .parquet or .npy file of draws, or - for standard input
        file: PathBuf,
        /// Take the draws as K chains of equal length [default: as the file tells, or else one]
        #[arg(long, value_name = "K")]
        chains: Option<usize>,
    },
    /// Print the script that completes commands and options in a shell
    #[command(after_help = "Example:\n  source <(isotrope completions bash)")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

/// A problem, and changes to it.
#[derive(Debug, Args)]
pub(crate) struct Source {
    /// An SBML, JSON, .mat, MPS, LP, .ine, .ext, .npz, CSV or prepared file, perhaps gzipped; - for standard input; or a
    /// family such as cube:100
    pub input: PathBuf,
    /// Take integer variables as continuous
    #[arg(long, help_heading = CONDITIONS)]
    pub relax: bool,
    /// Replace the bounds of a variable; either number may be left out, and NAME=VALUE fixes it
    #[arg(long, value_name = "NAME=LO:HI", help_heading = CONDITIONS)]
    pub bound: Vec<Bound>,
    /// Replace bounds from a CSV file with the columns name, lower and upper
    #[arg(long, value_name = "FILE", help_heading = CONDITIONS)]
    pub bounds: Vec<PathBuf>,
    /// Add a linear constraint, such as "PGI - 2 PFK <= 5"
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = CONDITIONS)]
    pub constraint: Vec<String>,
    /// Replace the density by the one in a JSON file
    #[arg(long, value_name = "FILE", help_heading = CONDITIONS)]
    pub density: Option<PathBuf>,
    /// Weight by a Gaussian, from a CSV file with the columns name, value and sd
    #[arg(long, value_name = "FILE", help_heading = CONDITIONS)]
    pub measured: Vec<PathBuf>,
}

/// What decides the work before the chains start.
#[derive(Debug, Args)]
pub(crate) struct Shaping {
    /// Keep the objective within this fraction of its optimum, such as 0.9
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    pub optimum_fraction: Option<f64>,
    /// How to choose the coordinates of the walk
    #[arg(long, value_name = "HOW", default_value = "auto", ignore_case = true)]
    #[arg(value_parser = one_of(&Rounding::ALL, Rounding::name))]
    pub rounding: Rounding,
}

#[derive(Debug, Args)]
pub(crate) struct Saving {
    /// Save the run to this file, and go on from there if it exists
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// The time between two saves [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "checkpoint")]
    checkpoint_every: Option<Duration>,
}

impl Saving {
    pub fn aids(&self) -> Aids {
        let every = self.checkpoint_every.unwrap_or(Checkpoint::EVERY);
        Aids { checkpoint: self.checkpoint.clone().map(|path| Checkpoint { path, every }), courier: None }
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Common options")]
pub(crate) struct Common {
    /// Repeat a run exactly [default: a fresh one, which is reported]
    #[arg(long, global = true, value_name = "S")]
    pub seed: Option<u64>,
    /// The result does not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "T")]
    pub threads: Option<usize>,
    /// Stop after this long, and keep the result so far
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub time_limit: Option<Duration>,
    /// Write a page about the result to this .html file
    #[arg(long, global = true, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Show no progress and no summary
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Debug, Args)]
pub(crate) struct SampleArguments {
    #[command(flatten)]
    pub source: Source,
    /// Give exactly N nearly independent draws [default: 1000]
    #[arg(long, value_name = "N", conflicts_with = "ess")]
    pub draws: Option<usize>,
    /// Run until every variable has an effective sample size of N, and give all draws
    #[arg(long, value_name = "N")]
    pub ess: Option<usize>,
    /// Write the draws to a .csv, .npy or .parquet file, or with - as CSV to standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write only these variables, separated by commas; a name may end in *
    #[arg(long, value_name = "NAMES", requires = "output")]
    pub variables: Vec<String>,
    /// The number of chains
    #[arg(long, value_name = "K", default_value_t = Options::default().chains)]
    pub chains: usize,
    #[arg(long, value_name = "NAME", help = walk_names(), default_value_t = Options::default().walk)]
    pub walk: String,
    /// Take K steps between draws [default: chosen in warm-up]
    #[arg(long, value_name = "K")]
    pub thin: Option<u64>,
    /// A number, or `theory` for the value that the walk's analysis takes [default: tuned in warm-up]
    #[arg(long, value_name = "H", value_parser = step_size)]
    pub step_size: Option<StepSize>,
    /// Start the chains from the rows of a .csv, .npy or .parquet file
    #[arg(long, value_name = "FILE")]
    pub start: Option<PathBuf>,
    #[command(flatten)]
    pub shaping: Shaping,
    #[command(flatten)]
    pub saving: Saving,
}

#[derive(Debug, Args)]
pub(crate) struct MeasureArguments {
    #[command(flatten)]
    pub source: Source,
    /// The standard error of the logarithm, which is about the relative error
    #[arg(long, value_name = "E", default_value_t = VolumeOptions::default().error, allow_negative_numbers = true)]
    pub error: f64,
    /// The way to measure
    #[arg(long, value_name = "NAME", default_value = "auto", ignore_case = true)]
    #[arg(value_parser = one_of(&VolumeMethod::ALL, VolumeMethod::name))]
    pub method: VolumeMethod,
    #[command(flatten)]
    pub saving: Saving,
}

#[derive(Debug, Args)]
pub(crate) struct OptimizeArguments {
    #[command(flatten)]
    pub source: Source,
    /// The way to optimize
    #[arg(long, value_name = "NAME", default_value = "auto", ignore_case = true)]
    #[arg(value_parser = one_of(&OptimizeMethod::ALL, OptimizeMethod::name))]
    pub method: OptimizeMethod,
    /// The barrier of the method `barrier` [default: log]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(&BarrierKind::ALL, BarrierKind::name))]
    pub barrier: Option<BarrierKind>,
    /// The gap to reach, relative to max(1, |objective|) [default: 1e-8, and 1e-3 for methods that sample]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    pub tolerance: Option<f64>,
    /// Put the point of every iteration into the JSON object
    #[arg(long)]
    pub path: bool,
}

/// Parses the `name` of one of `all`.
fn one_of<T: Copy + Send + Sync>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice)))
        .try_map(move |text| isotrope::by_name(all, name, &text).ok_or("no such name"))
}

fn walk_names() -> String {
    let names: Vec<_> = isotrope::registry().factories().iter().map(|factory| factory.name).collect();
    format!("auto, {}", names.join(", "))
}

fn step_size(text: &str) -> Result<StepSize, &'static str> {
    if text.eq_ignore_ascii_case("theory") {
        return Ok(StepSize::Theory);
    }
    text.parse().map(StepSize::Fixed).map_err(|_| "expected a number or `theory`")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds: &f64| seconds >= 0.0).ok_or("expected a number of seconds")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

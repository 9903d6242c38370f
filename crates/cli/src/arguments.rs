//! The command line's grammar.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use isotrope::{BarrierKind, OptimizeMethod, Options, StepSize, VolumeMethod, VolumeOptions};

const INPUT: &str =
    "An SBML, cobra JSON, native JSON, MPS, LP, .ine or .ext file, perhaps gzipped, or a family such as cube:100";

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
    Volume {
        #[command(flatten)]
        measure: MeasureArguments,
        /// The way from a known volume to this one
        #[arg(long, value_name = "NAME", default_value = "auto", ignore_case = true)]
        #[arg(value_parser = one_of(&VolumeMethod::ALL, VolumeMethod::name))]
        method: VolumeMethod,
    },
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
    Inspect {
        #[arg(help = INPUT)]
        input: PathBuf,
    },
}

impl Command {
    pub fn input(&self) -> &Path {
        match self {
            Self::Sample(SampleArguments { input, .. })
            | Self::Optimize(OptimizeArguments { input, .. })
            | Self::Inspect { input } => input,
            Self::Volume { measure, .. } | Self::Integrate { measure, .. } => &measure.input,
        }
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
    /// Take the integer variables of an MPS or LP file as continuous
    #[arg(long, global = true)]
    pub relax: bool,
    /// Print one JSON object in place of the summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Show no progress and no summary
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Debug, Args)]
pub(crate) struct SampleArguments {
    #[arg(help = INPUT)]
    pub input: PathBuf,
    /// Give exactly N nearly independent draws [default: 1000]
    #[arg(long, value_name = "N", conflicts_with = "ess")]
    pub draws: Option<usize>,
    /// Run until every variable has an effective sample size of N, and give all draws
    #[arg(long, value_name = "N")]
    pub ess: Option<usize>,
    /// Write the draws to a .csv or .npy file
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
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
    /// Start the chains from the rows of a .csv or .npy file
    #[arg(long, value_name = "FILE")]
    pub start: Option<PathBuf>,
    /// Keep the objective within this fraction of its optimum, such as 0.9
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    pub optimum_fraction: Option<f64>,
    /// How to choose the coordinates of the walk
    #[arg(long, value_name = "HOW", default_value = "auto", ignore_case = true)]
    pub rounding: RoundingName,
}

#[derive(Debug, Args)]
pub(crate) struct MeasureArguments {
    #[arg(help = INPUT)]
    pub input: PathBuf,
    /// The standard error of the logarithm, which is about the relative error
    #[arg(long, value_name = "E", default_value_t = VolumeOptions::default().error, allow_negative_numbers = true)]
    pub error: f64,
}

#[derive(Debug, Args)]
pub(crate) struct OptimizeArguments {
    #[arg(help = INPUT)]
    pub input: PathBuf,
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

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum RoundingName {
    Auto,
    Sampling,
    Ellipsoid,
    None,
}

/// Parses the `name` of one of `all`.
fn one_of<T: Copy + Send + Sync>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice))).try_map(move |text| {
        all.iter().copied().find(|&choice| name(choice).eq_ignore_ascii_case(&text)).ok_or("no such name")
    })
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

//! Times one job through the Rust interface, for the survey of `cargo xtask compare`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use isotrope::{
    Control, Goal, OptimizeMethod, OptimizeOptions, Options, Output, Prepared, Sample, VolumeMethod, VolumeOptions,
};
use isotrope_report::Report;

use crate::Outcome;

/// A short job is repeated for about so long.
const REPEATS: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct Job {
    task: String,
    input: PathBuf,
    /// A walk, a method, or the file to write
    choice: String,
    /// Effective samples, or draws to write
    count: usize,
}

impl Job {
    /// Prints the seconds of each repeat.
    pub fn run(&self) -> Outcome {
        let (began, control) = (Instant::now(), Control::default());
        let options = Options { seed: Some(1), ..Options::default() };
        let drawn = Options { goal: Goal::Draws(self.count), ..options.clone() };
        let sample = (self.task == "write").then(|| isotrope::sample(&isotrope::load(&self.input)?, &drawn, &control));
        let sample = sample.transpose()?.and_then(isotrope::Outcome::done);
        let limit = began.elapsed() + REPEATS;
        while began.elapsed() < limit {
            let start = Instant::now();
            match &sample {
                Some(sample) => sample.write(&Output::new(&self.choice)?)?,
                None => self.once(options.clone(), &control)?,
            }
            println!("{}", start.elapsed().as_secs_f64());
        }
        Ok(())
    }

    fn once(&self, options: Options, control: &Control<'_>) -> Outcome {
        let (problem, seed) = (|| isotrope::load(&self.input), options.seed);
        let judged = || Sample::of_points(isotrope::read_draws(&self.input)?, None);
        match self.task.as_str() {
            "read" => _ = problem()?,
            "inspect" => _ = isotrope::inspect(&problem()?, control)?,
            "prepare" => _ = Prepared::from(problem()?).prepare(&options, control)?,
            "sample" => {
                let options = Options { goal: Goal::Ess(self.count), walk: self.choice.clone(), ..options };
                isotrope::sample(&problem()?, &options, control)?;
            }
            "volume" => {
                let method = isotrope::by_name(&VolumeMethod::ALL, VolumeMethod::name, &self.choice);
                let options =
                    VolumeOptions { method: method.ok_or("no such method")?, seed, ..VolumeOptions::default() };
                isotrope::volume(&problem()?, &options, control)?;
            }
            "integrate" => {
                isotrope::integrate(&problem()?, &VolumeOptions { seed, ..VolumeOptions::default() }, control)?;
            }
            "optimize" => {
                let method = isotrope::by_name(&OptimizeMethod::ALL, OptimizeMethod::name, &self.choice);
                let options =
                    OptimizeOptions { method: method.ok_or("no such method")?, seed, ..OptimizeOptions::default() };
                isotrope::optimize(&problem()?, &options, control)?;
            }
            "diagnose" => _ = judged()?,
            "report" => {
                let sample = judged()?;
                std::fs::write(&self.choice, Report::of_draws(&sample).page("draws", Some(&sample)))?;
            }
            other => return Err(format!("there is no task `{other}`").into()),
        }
        Ok(())
    }
}

//! What each command does.

use std::path::Path;
use std::time::{Duration, Instant};

use isotrope::conditions::Names;
use isotrope::{
    Control, Destination, Error, Fault, Goal, OptimizeOptions, Options, Outcome, Output, Prepared, Sample, Stage,
    VolumeOptions,
};
use isotrope_report::{Quantity, Report, Times};

use crate::arguments::{Command, Common, MeasureArguments, OptimizeArguments, SampleArguments, Shaping, Source};

/// A report, and any draws for the page to show.
type Found = (Report, Option<Sample>);

impl Command {
    fn source(&self) -> Option<&Source> {
        match self {
            Self::Sample(SampleArguments { source, .. })
            | Self::Optimize(OptimizeArguments { source, .. })
            | Self::Inspect(source)
            | Self::Prepare { source, .. }
            | Self::Convert { source, .. } => Some(source),
            Self::Volume(measure) | Self::Integrate { measure, .. } => Some(&measure.source),
            Self::Diagnose { .. } | Self::Completions { .. } => None,
        }
    }

    /// The files that it must not write over, starting with its input.
    fn inputs(&self) -> Vec<&Path> {
        let other = match self {
            Self::Sample(arguments) => arguments.saving.checkpoint.as_deref(),
            Self::Volume(measure) | Self::Integrate { measure, .. } => measure.saving.checkpoint.as_deref(),
            Self::Diagnose { file, .. } => Some(file.as_path()),
            _ => None,
        };
        self.source().into_iter().flat_map(Source::files).chain(other).collect()
    }

    pub fn output(&self) -> Option<&Path> {
        match self {
            Self::Sample(arguments) => arguments.output.as_deref(),
            Self::Prepare { output, .. } | Self::Convert { output, .. } => Some(output),
            _ => None,
        }
    }
}

pub(crate) struct Invocation<'a> {
    pub common: &'a Common,
    pub control: &'a Control<'a>,
}

fn timed<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<(T, Duration), Error> {
    let began = Instant::now();
    Ok((work()?, began.elapsed()))
}

fn add_output(report: &mut Report, path: &Path) {
    report.line("output", if path == Path::new("-") { "standard output".into() } else { path.display().to_string() });
}

impl Invocation<'_> {
    pub fn run(&self, command: &Command) -> Result<Report, Error> {
        let (page, inputs) = (self.common.report.as_deref(), command.inputs());
        let is_html = |path: &Path| {
            ["html", "htm"].iter().any(|own| path.extension().unwrap_or_default().eq_ignore_ascii_case(own))
        };
        if let Some(page) = page.filter(|page| !is_html(page)) {
            return Err(Fault::new("the name of the report must end in .html").in_file(page).into());
        }
        // An output that cannot be written should not have to wait for a large input.
        for path in command.output().into_iter().chain(page) {
            let place = Destination::new(path)?;
            if inputs.iter().any(|input| place.is(input)) {
                return Err(Fault::new("this command reads the file, and will not write over it").in_file(path).into());
            }
        }
        let (mut report, sample) = self.find(command)?;
        if let Some(page) = page {
            let title = inputs.first().and_then(|input| input.file_name()).unwrap_or_default().to_string_lossy();
            let html = self.options().on_threads(|| Ok(report.page(&title, sample.as_ref())))?;
            Destination::new(page)?.write(|sink| sink.write_all(html.as_bytes()))?;
            report.line("report", page.display().to_string());
        }
        Ok(report)
    }

    fn options(&self) -> Options {
        Options { seed: self.common.seed, threads: self.common.threads, ..Options::default() }
    }

    fn shaped(&self, &Shaping { optimum_fraction, rounding }: &Shaping) -> Options {
        Options { optimum_fraction, rounding, ..self.options() }
    }

    fn find(&self, command: &Command) -> Result<Found, Error> {
        let report = match command {
            Command::Sample(arguments) => return self.sample(arguments),
            Command::Volume(measure) => return self.measure(measure, Quantity::Volume, false),
            Command::Integrate { measure, moments } => {
                return self.measure(measure, Quantity::Integral, *moments);
            }
            Command::Diagnose { file, chains } => {
                let sample = self.options().on_threads(|| Sample::of_points(isotrope::read_draws(file)?, *chains))?;
                return Ok((Report::of_draws(&sample), Some(sample)));
            }
            Command::Optimize(arguments) => self.optimize(arguments)?,
            Command::Inspect(source) => {
                let problem = source.load()?.into_problem();
                Report::of_inspection(
                    &problem,
                    self.options().on_threads(|| isotrope::inspect(&problem, self.control))?,
                )
            }
            Command::Prepare { source, shaping, output } => self.prepare(&source.load()?, shaping, output)?,
            Command::Convert { source, output, to } => {
                let problem = source.load()?.into_problem();
                let mut report = Report::of_problem(&problem);
                report.notices.extend(isotrope::write_problem(&problem, &Destination::new(output)?, *to)?);
                add_output(&mut report, output);
                report
            }
            Command::Completions { .. } => Report::default(),
        };
        Ok((report, None))
    }

    fn sample(&self, arguments: &SampleArguments) -> Result<Found, Error> {
        let output = arguments.output.as_ref().map(Output::new).transpose()?;
        let (prepared, read) = timed(|| arguments.source.load())?;
        let (names, defaults) = (prepared.problem().polytope().names(), self.shaped(&arguments.shaping));
        // A name may hold a comma.
        let patterns = arguments.variables.iter().flat_map(|list| {
            if names.contains(list) {
                vec![list.as_str()]
            } else {
                list.split(',').filter(|name| !name.trim().is_empty()).collect()
            }
        });
        let variables = match arguments.variables.is_empty() {
            true => (0..names.len()).collect(),
            false => Names::new(names).select(&patterns.collect::<Vec<_>>())?,
        };
        let options = Options {
            goal: arguments.ess.map(Goal::Ess).or(arguments.draws.map(Goal::Draws)).unwrap_or(defaults.goal),
            chains: arguments.chains,
            walk: arguments.walk.clone(),
            thinning: arguments.thin,
            step_size: arguments.step_size.unwrap_or_default(),
            starts: arguments
                .start
                .as_ref()
                .map(|path| isotrope::read_points(path, names))
                .transpose()?
                .unwrap_or_default(),
            aids: arguments.saving.aids(),
            ..defaults
        };
        let (outcome, job) = timed(|| prepared.sample(&options, self.control))?;
        let (written, write) = timed(|| match (&outcome, &output) {
            // No draws are no reason to replace a file that has some.
            (Outcome::Done(sample), Some(output)) if sample.draws() > 0 => {
                self.control.report(Stage::Writing, None);
                options
                    .on_threads(|| sample.write_variables(output, &variables))
                    .map(|()| Some(output.destination.path()))
            }
            _ => Ok(None),
        })?;
        let mut report = Report::of_sampling(prepared.problem(), &options, &outcome, Times { read, job, write });
        let sample = outcome.done();
        match written {
            Some(path) => add_output(&mut report, path),
            None if sample.is_some() => report.line("output", "none; -o FILE.csv writes the draws".into()),
            None => {}
        }
        Ok((report, sample))
    }

    fn measure(&self, arguments: &MeasureArguments, quantity: Quantity, moments: bool) -> Result<Found, Error> {
        let (&Common { seed, threads, .. }, prepared) = (self.common, arguments.source.load()?);
        let &MeasureArguments { error, method, .. } = arguments;
        let options = VolumeOptions { error, method, seed, threads, aids: arguments.saving.aids() };
        Report::measure(&prepared, (quantity, &options), moments, self.control)
    }

    fn optimize(
        &self,
        &OptimizeArguments { ref source, method, barrier, tolerance, path }: &OptimizeArguments,
    ) -> Result<Report, Error> {
        let Common { seed, threads, ref report, .. } = *self.common;
        let options = OptimizeOptions {
            method,
            barrier,
            tolerance,
            path: path || report.is_some(),
            seed,
            threads,
            quasi_convex: false,
        };
        let (problem, read) = timed(|| source.load().map(Prepared::into_problem))?;
        let (solution, solve) = timed(|| isotrope::optimize(&problem, &options, self.control))?;
        Ok(Report::of_solution(&problem, &solution, path, [read, solve]))
    }

    fn prepare(&self, input: &Prepared, shaping: &Shaping, output: &Path) -> Result<Report, Error> {
        let outcome = input.prepare(&self.shaped(shaping), self.control)?;
        let mut report = Report::of_preparation(input.problem(), &outcome);
        if let Some(prepared) = outcome.done() {
            prepared.save(&Destination::new(output)?)?;
            add_output(&mut report, output);
        }
        Ok(report)
    }
}

//! The `isotrope` command as a library: arguments in, results out.
//!
//! ```
//! let reply = isotrope_cli::execute(["isotrope", "inspect", "birkhoff:4", "--json"], &Default::default());
//! assert_eq!(reply.exit, 0);
//! assert!(reply.stdout.contains(r#""dimension":9"#));
//! ```

mod arguments;
mod inspect;
mod measure;
mod optimize;
mod progress;
mod reply;
mod sample;
mod wording;

use std::ffi::OsString;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use arguments::{Arguments, Command, Common};
use clap::Parser;
use isotrope::{Control, Error, Integers, Output};
use progress::Bar;
pub use reply::Reply;
use reply::{BAD_INPUT, INTERRUPTED, Report};

/// Runs the command as a process does: it handles Ctrl-C, prints, and returns the exit status.
pub fn main(arguments: impl IntoIterator<Item: Into<OsString> + Clone>) -> u8 {
    static INTERRUPT: AtomicBool = AtomicBool::new(false);
    // The first Ctrl-C keeps the result so far, and a second one does not wait for that.
    // Without a handler, which an embedding program may own, Ctrl-C does what it did before.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPT.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED.into());
        }
    });
    let reply = execute(arguments, &INTERRUPT);
    // A reader that has gone away, as `head` does, is no failure of the run.
    let printed = std::io::stdout().write_all(reply.stdout.as_bytes());
    let _ = std::io::stderr().write_all(reply.stderr.as_bytes());
    match printed {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => BAD_INPUT,
        _ => reply.exit,
    }
}

/// Runs the command until it is done or `interrupt` is set. It prints nothing but progress on a terminal.
pub fn execute(arguments: impl IntoIterator<Item: Into<OsString> + Clone>, interrupt: &AtomicBool) -> Reply {
    let began = Instant::now();
    let Arguments { command, common } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => return Reply::bad_input(error.to_string()),
        Err(help) => return Reply { exit: 0, stdout: help.to_string(), stderr: String::new() },
    };
    let bar = Bar::new(common.quiet);
    let control = Control {
        deadline: common.time_limit.and_then(|limit| began.checked_add(limit)),
        interrupt: Some(interrupt),
        observer: Some(&|progress| bar.show(progress)),
    };
    let report = run(&command, &common, &control);
    report.map_or_else(|error| Reply::bad_input(format!("error: {error}\n")), |report| report.into_reply(&common))
}

fn run(command: &Command, common: &Common, control: &Control<'_>) -> Result<Report, Error> {
    // An output that cannot be written should not have to wait for a large input.
    let output = if let Command::Sample(arguments) = command {
        arguments.output.as_ref().map(Output::new).transpose()?
    } else {
        None
    };
    let began = Instant::now();
    let problem = isotrope::load_with(command.input(), if common.relax { Integers::Relax } else { Integers::Refuse })?;
    let (notices, read_time) = (problem.notices().to_vec(), began.elapsed());
    let report = match command {
        Command::Sample(arguments) => sample::run(&problem, arguments, (output, read_time), common, control),
        Command::Volume { measure, method } => measure::volume(problem, measure, *method, common, control),
        Command::Integrate { measure, moments } => measure::integrate(&problem, measure, *moments, common, control),
        Command::Optimize(arguments) => optimize::run(&problem, arguments, read_time, common, control),
        Command::Inspect { .. } => inspect::run(&problem, control),
    };
    Ok(Report { notices, ..report? })
}

//! The `isotrope` command as a library: arguments in, results out.
//!
//! ```
//! let reply = isotrope_cli::execute(["isotrope", "inspect", "birkhoff:4", "--json"], &Default::default());
//! assert_eq!(reply.exit, 0);
//! assert!(reply.stdout.contains(r#""dimension":9"#));
//! ```

mod arguments;
mod commands;
mod progress;
mod reply;
mod source;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use commands::Invocation;
use isotrope::Control;
use isotrope_report::printable;
use progress::Bar;
pub use reply::Reply;
use reply::{BAD_INPUT, INTERRUPTED};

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

/// Runs the command until it is done or `interrupt` is set. It prints only progress on a terminal, and the output `-`.
pub fn execute(arguments: impl IntoIterator<Item: Into<OsString> + Clone>, interrupt: &AtomicBool) -> Reply {
    let began = Instant::now();
    let Arguments { command, common } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => return Reply::bad_input(error.to_string()),
        Err(help) => return Reply::printing(help.to_string()),
    };
    if let Command::Completions { shell } = command {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Arguments::command(), "isotrope", &mut script);
        return Reply::printing(String::from_utf8_lossy(&script).into());
    }
    let bar = Bar::new(common.quiet);
    let control = Control {
        deadline: common.time_limit.and_then(|limit| began.checked_add(limit)),
        interrupt: Some(interrupt),
        observer: Some(&|progress| bar.show(progress)),
    };
    match (Invocation { common: &common, control: &control }).run(&command) {
        Ok(report) => Reply::new(&report, &common, command.output() == Some(Path::new("-"))),
        Err(error) => Reply::bad_input(format!("error: {}\n", printable(&error.to_string()))),
    }
}

//! Sets up the peer comparison, which lives in `benches/peers`.

use std::path::Path;
use std::process::Command;

use crate::Outcome;
use crate::workspace::{Workspace, cargo};

pub fn run(workspace: &Workspace, only: &str, programs: Option<&Path>) -> Outcome {
    let (folder, peers) = (workspace.target.join("compare"), workspace.root.join("benches/peers"));
    let environment = folder.join("environment");
    let python = environment.join("bin/python");
    succeed(cargo().args(["build", "--release"]).current_dir(&workspace.root))?;
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    succeed(Command::new(&python).args(["-m", "pip", "install", "--quiet", "-r"]).arg(peers.join("requirements.txt")))?;
    succeed(
        Command::new(&python)
            .args(["-B", "-W", "ignore"])
            .args([peers.join("compare.py"), workspace.target.join("release/isotrope"), folder])
            .args(["--only", only])
            .args(programs.into_iter().flat_map(|folder| [Path::new("--programs"), folder]))
            // The peer gets one thread, and the fastest linear algebra for this processor.
            .envs([("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")])
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE"),
    )
}

fn succeed(command: &mut Command) -> Outcome {
    let program = command.get_program().to_owned();
    let status = command.status().map_err(|error| format!("cannot start {}: {error}", program.display()))?;
    if status.success() { Ok(()) } else { Err(format!("{} ended with {status}", program.display()).into()) }
}

//! Sets up the peer comparison, which lives in `benches/peers`.

use std::path::Path;

use crate::Outcome;
use crate::python::Environment;
use crate::workspace::{Workspace, cargo, succeed};

pub fn run(workspace: &Workspace, only: &str, programs: Option<&Path>) -> Outcome {
    let (folder, peers) = (workspace.target.join("compare"), workspace.root.join("benches/peers"));
    succeed(cargo().args(["build", "--release"]).current_dir(&workspace.root))?;
    let environment = Environment::new(folder.join("environment"), &peers.join("requirements.txt"))?;
    environment.install_package(workspace)?;
    succeed(
        environment
            .python()
            .args(["-W", "ignore"])
            .args([peers.join("compare.py"), workspace.target.join("release/isotrope"), folder])
            .args(["--only", only])
            .args(programs.into_iter().flat_map(|folder| [Path::new("--programs"), folder]))
            // The peer gets one thread, and the fastest linear algebra for this processor.
            .envs([("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")])
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE"),
    )
}

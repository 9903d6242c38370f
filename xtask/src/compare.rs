//! Sets up the peer comparison, which lives in `benches/peers`.

use std::path::Path;

use crate::Outcome;
use crate::python::Environment;
use crate::workspace::{Workspace, cargo, succeed};

pub fn run(workspace: &Workspace, only: &str, data: Option<&Path>) -> Outcome {
    let (folder, peers) = (workspace.target.join("compare"), workspace.root.join("benches/peers"));
    succeed(cargo().args(["build", "--release"]).current_dir(&workspace.root))?;
    let environment = Environment::new(folder.join("environment"), &peers.join("requirements.txt"))?;
    environment.install_package(workspace)?;
    succeed(
        environment
            .python()
            .args(["-W", "ignore"])
            .args([
                peers.join("compare.py"),
                std::env::current_exe()?,
                workspace.target.join("release/isotrope"),
                folder,
            ])
            .args(["--only", only])
            .args(data.into_iter().flat_map(|folder| [Path::new("--data"), folder]))
            // Each side gets one thread, and the peer the fastest linear algebra for this processor.
            .envs(
                ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"]
                    .map(|name| (name, "1")),
            )
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE"),
    )
}

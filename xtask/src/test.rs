//! All tests: those of the crates, and those of the Python package as pip installs it.

use crate::Outcome;
use crate::python::Environment;
use crate::workspace::{Workspace, cargo, succeed};

pub fn run(workspace: &Workspace) -> Outcome {
    let root = &workspace.root;
    succeed(cargo().args(["test", "--workspace", "--no-fail-fast"]).current_dir(root))?;
    let requirements = root.join("crates/python/tests/requirements.txt");
    let environment = Environment::new(workspace.target.join("python"), &requirements)?;
    environment.install_package(workspace)?;
    succeed(environment.python().args(["-m", "pytest"]).current_dir(root))
}

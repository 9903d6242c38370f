//! Python environments under `target`, and the package built into them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Outcome;
use crate::workspace::{Workspace, succeed};

pub struct Environment(PathBuf);

impl Environment {
    /// Makes one in `folder`, with the packages that a file of requirements lists.
    pub fn new(folder: PathBuf, requirements: &Path) -> Outcome<Self> {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
        let environment = Self(folder);
        environment.install([OsStr::new("-r"), requirements.as_os_str()])?;
        Ok(environment)
    }

    pub fn python(&self) -> Command {
        let mut python = Command::new(self.0.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" }));
        python.env("PYTHONDONTWRITEBYTECODE", "1");
        python
    }

    fn install<'a>(&self, arguments: impl IntoIterator<Item = &'a OsStr>) -> Outcome {
        succeed(self.python().args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]).args(arguments))
    }

    /// Installs the package from the checkout, as a user does.
    pub fn install_package(&self, workspace: &Workspace) -> Outcome {
        self.install([OsStr::new("--no-deps"), OsStr::new("--force-reinstall"), workspace.root.as_os_str()])
    }
}

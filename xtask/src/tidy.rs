//! Checks the rules of docs/architecture.md that a compiler does not.

use std::fs;
use std::path::Path;

use crate::Outcome;
use crate::workspace::{Package, Workspace};

/// A crate may use only crates of earlier layers. A name that ends in `-` stands for all that start with it.
const LAYERS: [&[&str]; 11] = [
    &["linalg-kernels"],
    &["oracles", "diagnostics", "learn"],
    &["interior-point", "hulls"],
    &["formats", "prepare", "walks"],
    &["riemannian", "walk-"],
    &["volume"],
    &["optimize"],
    &["isotrope"],
    &["report"],
    &["cli"],
    &["python"],
];
/// Uses that the layers would allow, but that would keep a crate from being light on its own.
const FORBIDDEN: [(&str, &str); 2] = [("walks", "interior-point"), ("formats", "interior-point")];
const LICENCE: &str = "MIT OR Apache-2.0";

pub fn run(workspace: &Workspace) -> Outcome {
    let mut faults = Vec::new();
    for package in &workspace.packages {
        let folder = package.manifest_path.parent().ok_or("a manifest has no folder")?;
        if folder.starts_with(workspace.root.join("crates")) {
            let used = package.dependencies.iter().filter(|dependency| dependency.path.is_some());
            faults.extend(layer_faults(short(&package.name), used.map(|dependency| short(&dependency.name))));
            faults.extend(package_faults(package, folder)?);
        }
        source_faults(folder, short(&package.name), &mut faults)?;
    }
    if faults.is_empty() {
        println!("{} packages are tidy", workspace.packages.len());
        return Ok(());
    }
    Err(faults.join("\n       ").into())
}

fn short(package: &str) -> &str {
    package.strip_prefix("isotrope-").unwrap_or(package)
}

fn layer(name: &str) -> Option<usize> {
    let matches = |member: &&str| *member == name || (member.ends_with('-') && name.starts_with(member));
    LAYERS.iter().position(|members| members.iter().any(matches))
}

fn layer_faults<'a>(name: &str, used: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let Some(own) = layer(name) else { return vec![format!("{name} is in no layer; add it to LAYERS in xtask")] };
    let allowed = |other: &&str| layer(other).is_some_and(|theirs| theirs < own) && !FORBIDDEN.contains(&(name, other));
    used.into_iter().filter(|other| !allowed(other)).map(|other| format!("{name} must not use {other}")).collect()
}

fn package_faults(package: &Package, folder: &Path) -> Outcome<Vec<String>> {
    let (name, root) = (short(&package.name), fs::read_to_string(folder.join("src/lib.rs"))?);
    let rules = [
        (folder.ends_with(name) && package.name.starts_with("isotrope"), "be the package isotrope-NAME in crates/NAME"),
        (package.description.is_some(), "have a description"),
        (package.license.as_deref() == Some(LICENCE), "have the workspace's licence"),
        (
            name == "python" || root.lines().filter(|&line| line == "//! ```").count() >= 2,
            "open with an example that runs",
        ),
    ];
    Ok(rules.iter().filter(|rule| !rule.0).map(|rule| format!("{name} must {}", rule.1)).collect())
}

fn source_faults(path: &Path, name: &str, faults: &mut Vec<String>) -> Outcome {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| source_faults(&entry?.path(), name, faults));
    }
    if path.extension().is_some_and(|extension| extension == "rs") {
        let text = fs::read_to_string(path)?;
        if !text.starts_with("//!") {
            faults.push(format!("{} must open by saying what its job is", path.display()));
        }
        if !["linalg-kernels", "xtask"].contains(&name) && text.contains("unsafe_code") {
            faults.push(format!("{} must leave unsafe code to linalg-kernels", path.display()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::layer_faults;

    #[test]
    fn only_earlier_layers_may_be_used() {
        assert!(layer_faults("walk-john", ["walks", "prepare", "oracles"]).is_empty());
        assert_eq!(
            layer_faults("walks", ["oracles", "prepare", "formats", "isotrope", "xtask"]),
            ["prepare", "formats", "isotrope", "xtask"].map(|other| format!("walks must not use {other}"))
        );
        assert_eq!(layer_faults("misc", []).len(), 1);
    }
}

//! The talk's complexity tables, measured.

mod bodies;
mod chains;
mod fit;
mod geometry;
mod mixing;
mod optimization;
mod plan;
mod plots;
mod questions;
mod sweep;
mod tables;

use std::fs;
use std::io::{self, Write};
use std::time::Instant;

use bodies::Family;
use clap::{Args, ValueEnum};
use plan::{Scale, Table};

use crate::Outcome;
use crate::workspace::Workspace;

#[derive(Args)]
pub struct Options {
    /// Small sizes only, in about a minute
    #[arg(long, conflicts_with = "full")]
    quick: bool,
    /// Every walk on every family, in about an hour
    #[arg(long)]
    full: bool,
    /// Only these parts
    #[arg(long, value_delimiter = ',')]
    parts: Vec<Part>,
    /// Only these walks, which may be any in the registry
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    walks: Vec<String>,
    /// Only these bodies
    #[arg(long, value_delimiter = ',')]
    families: Vec<Family>,
    /// These dimensions, in place of the usual ones
    #[arg(long, value_delimiter = ',', value_name = "N", value_parser = clap::value_parser!(u16).range(4..=1000))]
    sizes: Vec<u16>,
    /// Fixes every figure but the times
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Keep the cells that an earlier build has measured, which are otherwise measured again
    #[arg(long)]
    keep: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Mixing,
    Optimization,
    Geometry,
    Questions,
}

pub fn run(workspace: &Workspace, options: &Options) -> Outcome {
    let (began, folder) = (Instant::now(), workspace.target.join("bench"));
    let tables = plan(options)?;
    fs::create_dir_all(&folder)?;
    let results = sweep::run(&tables, &folder.join("cells.jsonl"), options.seed, options.keep)?;
    let (mut report, mut shown) = (String::new(), String::new());
    for table in &tables {
        let curves: Vec<_> = table.lines.iter().map(|line| fit::Curve::new(line, &results[&line.series.id])).collect();
        let text = tables::markdown(table, &curves);
        shown += &format!("{text}\n");
        report += &format!("{text}\n");
        for file in plots::draw(table, &curves, &folder)? {
            report += &format!("![{}]({file})\n", table.title);
        }
        report += "\n";
    }
    fs::write(folder.join("tables.md"), format!("{}\n\n{report}", tables::LEGEND))?;
    tables::write_csv(&results, &folder.join("cells.csv"))?;
    let seconds: f64 = results.values().flatten().map(|cell| cell.seconds).sum();
    let mut out = io::stdout().lock();
    writeln!(out, "{shown}{}\n", tables::LEGEND)?;
    writeln!(out, "The cells took {seconds:.0} s in all, and this run {:.0} s.", began.elapsed().as_secs_f64())?;
    Ok(writeln!(out, "tables.md, cells.csv and the plots are in {}", folder.display())?)
}

/// The tables that were asked for, with only the lines that pass the filters.
fn plan(options: &Options) -> Outcome<Vec<Table>> {
    let registry = isotrope::registry();
    options.walks.iter().try_for_each(|name| registry.check(name))?;
    let mut sizes: Vec<_> = options.sizes.iter().map(|&n| usize::from(n)).collect();
    sizes.sort_unstable();
    sizes.dedup();
    let level = usize::from(!options.quick) + usize::from(options.full);
    let scale = Scale {
        level,
        sizes,
        every_walk: options.full || !options.walks.is_empty(),
        every_family: options.full || !options.families.is_empty(),
    };
    let mut tables = Vec::new();
    for &part in Part::value_variants().iter().filter(|part| options.parts.is_empty() || options.parts.contains(part)) {
        tables.extend(match part {
            Part::Mixing => mixing::tables(&scale),
            Part::Optimization => optimization::tables(&scale),
            Part::Geometry => geometry::tables(&scale),
            Part::Questions => questions::tables(&scale),
        });
    }
    for table in &mut tables {
        table.lines.retain(|line| {
            let walk =
                line.series.walk.is_some_and(|own| options.walks.iter().any(|name| name.eq_ignore_ascii_case(own)));
            let family = line.series.family.is_some_and(|own| options.families.contains(&own));
            (options.walks.is_empty() || walk) && (options.families.is_empty() || family)
        });
    }
    tables.retain(|table| !table.lines.is_empty());
    if tables.is_empty() { Err("no experiment passes these filters".into()) } else { Ok(tables) }
}

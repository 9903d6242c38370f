//! The pairs of variables that are most strongly correlated.

use isotrope::{Mat, Sample};
use rayon::prelude::*;

use super::escape;
use crate::wording::{grouped, rounded};

/// The pairs that are shown of those that are all but tied, of which a network has hundreds, and of the others.
const PAIRS: [usize; 2] = [5, 10];
const TIED: f64 = 0.999;
/// The search looks at so many variables and evenly spaced draws.
const MOST: (usize, usize) = (10_000, 1000);
/// The variables whose correlations with all later ones are held at once.
const BLOCK: usize = 256;

fn strongest(pairs: Vec<(f64, usize, usize)>) -> Vec<(f64, usize, usize)> {
    let order = |a: &(f64, usize, usize), b: &(f64, usize, usize)| {
        b.0.abs().total_cmp(&a.0.abs()).then((a.1, a.2).cmp(&(b.1, b.2)))
    };
    let (tied, others) = pairs.into_iter().partition(|pair| pair.0.abs() >= TIED);
    let first = |(mut pairs, count): (Vec<_>, usize)| {
        if pairs.len() > count {
            pairs.select_nth_unstable_by(count, order);
            pairs.truncate(count);
        }
        pairs.sort_by(order);
        pairs
    };
    [tied, others].into_iter().zip(PAIRS).flat_map(first).collect()
}

pub(super) fn table(sample: &Sample) -> String {
    let (all, draws) = (sample.distinct_variables(), sample.draws().min(MOST.1));
    let variables = &all[..all.len().min(MOST.0)];
    let mut scores = Mat::zeros(draws, variables.len());
    for (k, &j) in variables.iter().enumerate() {
        let (values, mut column) = (sample.column(j), scores.col_mut(k));
        column.as_mut().iter_mut().enumerate().for_each(|(t, score)| *score = values[t * values.len() / draws]);
        let mean = column.as_ref().sum() / draws as f64;
        column.as_mut().iter_mut().for_each(|score| *score -= mean);
        let length = column.as_ref().norm_l2();
        column /= length.max(f64::MIN_POSITIVE);
    }
    let block = |first: usize| {
        let rest = scores.subcols(first, variables.len() - first);
        let products: Mat<f64> = rest.transpose() * rest.subcols(0, rest.ncols().min(BLOCK));
        let pairs = (0..products.ncols()).flat_map(|a| (a + 1..products.nrows()).map(move |b| (a, b)));
        strongest(
            pairs
                .map(|(a, b)| (products[(b, a)].clamp(-1.0, 1.0), variables[first + a], variables[first + b]))
                .collect(),
        )
    };
    let pairs = strongest((0..variables.len()).into_par_iter().step_by(BLOCK).flat_map_iter(block).collect());
    let row = |&(r, a, b): &(f64, usize, usize)| {
        let ess = [a, b]
            .into_iter()
            .filter_map(|j| sample.diagnosis(j))
            .fold(draws as f64, |least, one| least.min(one.bulk_ess));
        let ([a, b], error) = ([a, b].map(|j| escape(&sample.names()[j])), rounded((1.0 - r * r) / ess.sqrt(), 1));
        format!("<tr><td>{a}<td class=\"name\">{b}<td>{r:.4}<td>{error}\n")
    };
    if pairs.is_empty() {
        return String::new();
    }
    let cut = if variables.len() < all.len() {
        format!(" and the first {} variables", grouped(MOST.0 as u64))
    } else {
        String::new()
    };
    format!(
        "<p class=\"note\">From {} draws{cut}. One variable stands for all that presolve found to move in proportion with it. \
         At most {} pairs beyond ±{TIED} are listed. The errors are those that a Gaussian would give.</p>\n<table id=\"correlations\"><thead><tr><th>Variable\
         <th class=\"name\">Variable<th>Correlation<th>± error</thead><tbody>\n{}</tbody></table>",
        grouped(draws as u64),
        PAIRS[0],
        pairs.iter().map(row).collect::<String>(),
    )
}

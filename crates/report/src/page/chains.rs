//! Trace and rank plots.

use isotrope::Sample;

use super::{chart, figure};

const WORST: usize = 4;
const MOST_CHAINS: usize = 8;
const BINS: usize = 10;

pub(super) fn figures(sample: &Sample) -> String {
    let mut worst: Vec<_> =
        sample.distinct_variables().into_iter().filter_map(|j| Some((j, sample.diagnosis(j)?))).collect();
    worst.sort_by(|a, b| a.1.ess().total_cmp(&b.1.ess()));
    // A chain that is stuck elsewhere may show in R-hat first.
    let apart = (WORST - 1..worst.len()).max_by(|&a, &b| worst[a].1.rhat.total_cmp(&worst[b].1.rhat));
    apart.into_iter().for_each(|apart| worst.swap(WORST - 1, apart));
    let plots = worst.iter().take(WORST).map(|&(j, diagnosis)| {
        let caption = format!("{}: ESS {:.0}, R-hat {:.3}", sample.names()[j], diagnosis.ess(), diagnosis.rhat);
        figure(&caption, &charts(&sample.column(j), &sample.chain_lengths()))
    });
    let note = format!(
        "<p class=\"note\">Each colour is one of the first {MOST_CHAINS} chains. Chains that have mixed overlap in their traces, and their ranks scatter around the dashed line.</p>\n"
    );
    if worst.is_empty() { String::new() } else { note + &plots.collect::<String>() }
}

fn charts(values: &[f64], lengths: &[usize]) -> String {
    let (mut sorted, mut rest) = (values.to_vec(), values);
    sorted.sort_unstable_by(f64::total_cmp);
    let chains: Vec<_> = lengths.iter().take(MOST_CHAINS).filter_map(|&length| rest.split_off(..length)).collect();
    let trace = |chain: &&[f64]| chain.iter().enumerate().map(|(draw, &value)| (draw as f64, value)).collect();
    let ranks = |chain: &&[f64]| {
        let mut shares = [0.0; BINS];
        let bin = |value: &f64| sorted.partition_point(|other| other < value) * BINS / sorted.len();
        chain.iter().for_each(|value| shares[bin(value)] += 100.0 / chain.len() as f64);
        let edges = |(bin, share)| [bin, bin + 1].map(|edge: usize| ((100 * edge / BINS) as f64, share));
        shares.into_iter().enumerate().flat_map(edges).collect()
    };
    let (traces, ranks): (Vec<_>, Vec<_>) = (chains.iter().map(trace).collect(), chains.iter().map(ranks).collect());
    chart::draw(&traces, ["draw", "value"], None)
        + &chart::draw(&ranks, ["rank among all draws, %", "% of a chain"], Some(100.0 / BINS as f64))
}

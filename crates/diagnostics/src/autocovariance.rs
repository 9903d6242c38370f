//! Effective sample sizes of real series and of indicators, at a cost that follows their correlation time.

use isotrope_linalg_kernels::passes::{dot, lagged_overlap, sum};
use realfft::RealFftPlanner;

use crate::ess::Variances;

/// Up to this lag, sums are cheaper than a Fourier transform.
const DIRECT_LAGS: usize = 128;
/// The same for bit counts, which take 64 draws at once.
const DIRECT_BIT_LAGS: usize = 1024;

/// Subtracts from each chain its mean.
pub(crate) fn centre(chains: &mut [f64], length: usize) -> Variances {
    let centre_one = |chain: &mut [f64]| {
        let mean = sum(chain) / length as f64;
        chain.iter_mut().for_each(|value| *value -= mean);
        mean
    };
    let means: Vec<_> = chains.chunks_exact_mut(length).map(centre_one).collect();
    Variances::new(&means, dot(chains, chains) / chains.len() as f64, length)
}

/// The ESS of chains that [`centre`] has prepared.
pub(crate) fn centred_ess(chains: &[f64], length: usize, variances: Variances) -> f64 {
    let mut all = None;
    let mut products = |lag: usize| match lag {
        ..DIRECT_LAGS => chains.chunks_exact(length).map(|chain| dot(chain, &chain[lag..])).sum(),
        _ => all.get_or_insert_with(|| all_lagged_products(chains, length))[lag],
    };
    variances.ess(|lag| Some(products(lag) / chains.len() as f64)).unwrap_or(f64::NAN)
}

fn all_lagged_products(chains: &[f64], length: usize) -> Vec<f64> {
    const SIZES: &str = "the buffers come from the plan";
    let size = (2 * length).next_power_of_two();
    let mut planner = RealFftPlanner::new();
    let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
    let (mut padded, mut spectrum, mut power) =
        (forward.make_input_vec(), forward.make_output_vec(), forward.make_output_vec());
    for chain in chains.chunks_exact(length) {
        padded.fill(0.0);
        padded[..length].copy_from_slice(chain);
        forward.process(&mut padded, &mut spectrum).expect(SIZES);
        power.iter_mut().zip(&spectrum).for_each(|(total, term)| total.re += term.norm_sqr() / size as f64);
    }
    inverse.process(&mut power, &mut padded).expect(SIZES);
    padded
}

/// The ESS of the series that is 1 at the places `ones` and 0 elsewhere.
pub(crate) fn indicator_ess(ones: impl Iterator<Item = usize> + Clone, chains: usize, length: usize) -> f64 {
    let words = length / 64 + 2;
    let (mut bits, mut means) = (vec![0u64; chains * words], vec![0.0; chains]);
    for place in ones.clone().map(|place| place as u32) {
        let (chain, draw) = ((place / length as u32) as usize, (place % length as u32) as usize);
        bits[chain * words + draw / 64] |= 1 << (draw % 64);
    }
    let size = length as f64;
    bits.chunks_exact(words).zip(&mut means).for_each(|(bits, mean)| *mean = lagged_overlap(bits, 0) as f64 / size);
    let spread = means.iter().map(|mean| mean * (1.0 - mean)).sum::<f64>() / chains as f64;

    // The ones among the first and the last `lag` draws of each chain. Lags come in order.
    let mut at_ends = vec![0; chains];
    let autocovariance = |lag: usize| {
        let mut total = 0.0;
        for ((bits, mean), at_ends) in bits.chunks_exact(words).zip(&means).zip(&mut at_ends) {
            *at_ends += [lag - 1, length - lag].map(|draw| bits[draw / 64] >> (draw % 64) & 1).iter().sum::<u64>();
            let paired = 2.0 * mean * size - *at_ends as f64;
            total += lagged_overlap(bits, lag) as f64 - mean * paired + (length - lag) as f64 * mean * mean;
        }
        (lag < DIRECT_BIT_LAGS).then_some(total / (chains * length) as f64)
    };
    Variances::new(&means, spread, length).ess(autocovariance).unwrap_or_else(|| {
        let mut series = vec![0.0; chains * length];
        ones.for_each(|place| series[place] = 1.0);
        let variances = centre(&mut series, length);
        centred_ess(&series, length, variances)
    })
}

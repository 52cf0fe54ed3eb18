//! Medians and their confidence intervals. Timings have outliers, so nothing here assumes a distribution.

use std::ops::RangeInclusive;

use serde::Serialize;

/// With fewer samples not even their whole range has the confidence. With more, the chances below underflow.
pub(super) const ROUNDS: RangeInclusive<usize> = 6..=1000;
const CONFIDENCE: f64 = 0.95;

#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Estimate {
    pub(super) low: f64,
    pub(super) median: f64,
    pub(super) high: f64,
}

/// How many samples fall below the true median is binomial, which says how many may be dropped from each end.
pub(super) fn estimate(samples: impl IntoIterator<Item = f64>) -> Estimate {
    let mut sorted = Vec::from_iter(samples);
    sorted.sort_by(f64::total_cmp);
    let count = sorted.len();
    let (mut dropped, mut exactly) = (0, 0.5f64.powi(count as i32));
    let mut at_most = exactly;
    loop {
        exactly *= (count - dropped) as f64 / (dropped + 1) as f64;
        at_most += exactly;
        if 2.0 * at_most > 1.0 - CONFIDENCE {
            break;
        }
        dropped += 1;
    }
    Estimate { low: sorted[dropped], median: median(&sorted), high: sorted[count - 1 - dropped] }
}

pub(super) fn median(sorted: &[f64]) -> f64 {
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ranks_are_those_of_the_sign_test() {
        for (count, low, median, high) in
            [(6, 1.0, 3.5, 6.0), (10, 2.0, 5.5, 9.0), (25, 8.0, 13.0, 18.0), (100, 40.0, 50.5, 61.0)]
        {
            assert_eq!(estimate((1..=count).rev().map(f64::from)), Estimate { low, median, high });
        }
    }
}

//! What the samples say. These types are the output of `-json`.

use serde::Serialize;

use super::Trial;
use super::binary::Sample;
use super::statistics::{Estimate, estimate, median};

/// About two cycles, which the loop itself may take.
const EMPTY_LOOP_NANOSECONDS: f64 = 0.7;
const SUSPECT_SPEEDUP: f64 = 50.0;
/// The testing package prints times down to this.
pub(super) const RESOLUTION: f64 = 1e-7;

#[derive(Serialize)]
pub(super) struct Comparison<'a> {
    pub(super) benchmarks: Vec<Benchmark<'a>>,
    /// Of those that have kept their work. None if there are none.
    pub(super) summary: Option<Summary>,
}

#[derive(Serialize)]
pub(super) struct Benchmark<'a> {
    pub(super) package: &'a str,
    pub(super) name: &'a str,
    pub(super) base: Costs,
    pub(super) new: Costs,
    pub(super) speedup: Estimate,
    pub(super) optimized_away: bool,
}

/// Of one operation.
#[derive(Serialize)]
pub(super) struct Costs {
    pub(super) nanoseconds: Estimate,
    pub(super) bytes: Estimate,
    pub(super) allocations: Estimate,
}

/// Of the speed-ups.
#[derive(Serialize)]
pub(super) struct Summary {
    pub(super) count: usize,
    pub(super) geomean: Estimate,
    pub(super) median: f64,
    pub(super) worst: f64,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(trials: &'a [Trial]) -> Self {
        let benchmarks = Vec::from_iter(trials.iter().map(Benchmark::new));
        let (sound, mut speedups): (Vec<_>, Vec<_>) = trials
            .iter()
            .zip(&benchmarks)
            .filter(|pair| !pair.1.optimized_away)
            .map(|(trial, benchmark)| (trial.speedups(), benchmark.speedup.median))
            .unzip();
        speedups.sort_by(f64::total_cmp);
        let summary = sound.first().map(|first| {
            let mean =
                |round: usize| (sound.iter().map(|each| each[round].ln()).sum::<f64>() / sound.len() as f64).exp();
            let geomean = estimate((0..first.len()).map(mean));
            Summary { count: sound.len(), geomean, median: median(&speedups), worst: speedups[0] }
        });
        Self { benchmarks, summary }
    }
}

impl<'a> Benchmark<'a> {
    fn new(trial: &'a Trial) -> Self {
        let [base, new] = trial.samples.each_ref().map(|samples| {
            let of = |figure: fn(&Sample) -> f64| estimate(samples.iter().map(figure));
            Costs {
                nanoseconds: of(|sample| sample.nanoseconds),
                bytes: of(|sample| sample.bytes),
                allocations: of(|sample| sample.allocations),
            }
        });
        let (a, b) = (base.nanoseconds.median, new.nanoseconds.median);
        let optimized_away = a.min(b) < EMPTY_LOOP_NANOSECONDS || a.max(b) > SUSPECT_SPEEDUP * a.min(b);
        let name = trial.name.strip_prefix("Benchmark").unwrap_or(&trial.name);
        Self { package: &trial.package, name, base, new, speedup: estimate(trial.speedups()), optimized_away }
    }
}

impl Trial {
    /// One for each round, since the two samples of a round have met the same noise.
    fn speedups(&self) -> Vec<f64> {
        let [base, new] =
            self.samples.each_ref().map(|side| side.iter().map(|sample| sample.nanoseconds.max(RESOLUTION)));
        base.zip(new).map(|(base, new)| base / new).collect()
    }
}

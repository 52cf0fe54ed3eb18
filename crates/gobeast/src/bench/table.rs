//! The comparison, for people and for benchstat.

use std::fmt::Write;

use super::Trial;
use super::comparison::{Benchmark, Comparison, RESOLUTION};
use super::statistics::Estimate;

pub(super) fn text(Comparison { benchmarks, summary }: &Comparison<'_>, [base, new]: [&str; 2]) -> String {
    let mut rows = vec![["", base, new, "B/op", "allocs/op", "speed (95% interval)"].map(String::from)];
    let has_several_packages = benchmarks.iter().any(|each| each.package != benchmarks[0].package);
    let mut notes = String::new();
    let mut warnings = String::new();
    for Benchmark { package, name, base, new, speedup, optimized_away } in benchmarks {
        let name = if has_several_packages { format!("{package}.{name}") } else { name.to_string() };
        if *optimized_away {
            let advice = "keep its results, or use `for b.Loop()`";
            let _ = writeln!(
                warnings,
                "warning: the work of {name} seems to be optimized away, so it is left out of the mean; {advice}"
            );
        }
        let counts = |base, new| format!("{} -> {}", count(base), count(new));
        let (bytes, allocations) = (counts(&base.bytes, &new.bytes), counts(&base.allocations, &new.allocations));
        rows.push([
            name,
            duration(&base.nanoseconds),
            duration(&new.nanoseconds),
            bytes,
            allocations,
            verdict(speedup),
        ]);
    }
    if let Some(summary) = summary.as_ref().filter(|summary| summary.count > 1) {
        rows.push(["geometric mean", "", "", "", "", &verdict(&summary.geomean)].map(String::from));
        notes = format!("{} benchmarks: median {:.2}x, worst {:.2}x\n", summary.count, summary.median, summary.worst);
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let [a, b, c, d, e] = std::array::from_fn(width);
    let line = |[name, base, new, bytes, allocations, speed]: &[String; 6]| {
        format!("{name:a$}  {base:>b$}  {new:>c$}  {bytes:>d$}  {allocations:>e$}  {speed}\n")
    };
    String::from_iter(rows.iter().map(line)) + &notes + &warnings
}

/// How far the interval reaches from the median, in percent.
fn spread(&Estimate { low, median, high }: &Estimate) -> f64 {
    100.0 * (high - median).max(median - low) / median.max(RESOLUTION)
}

fn duration(time: &Estimate) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (scale, unit) = units.into_iter().find(|unit| time.median >= unit.0).unwrap_or((1.0, "ns"));
    format!("{:.2} {unit} ±{:2.0}%", time.median / scale, spread(time))
}

/// Most counts do not vary, so the interval is shown only where it matters.
fn count(count: &Estimate) -> String {
    let spread = if count.median > 0.0 { spread(count).round() } else { 0.0 };
    if spread > 0.0 { format!("{:.0} ±{spread}%", count.median) } else { format!("{:.0}", count.median) }
}

fn verdict(&Estimate { low, median, high }: &Estimate) -> String {
    match () {
        () if low > 1.0 => format!("{median:.2}x faster ({low:.2} to {high:.2})"),
        () if high < 1.0 => format!("{:.2}x slower ({:.2} to {:.2})", median.recip(), high.recip(), low.recip()),
        () => format!("no clear difference ({low:.2} to {high:.2})"),
    }
}

pub(super) fn for_benchstat(trials: &[Trial], side: usize) -> String {
    let [os, arch] = platform::host();
    let mut text = format!("goos: {os}\ngoarch: {arch}\n");
    for package in trials.chunk_by(|a, b| a.package == b.package) {
        let _ = writeln!(text, "pkg: {}", package[0].package);
        text.extend(package.iter().flat_map(|trial| &trial.samples[side]).map(|sample| format!("{}\n", sample.line)));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_is_clear_only_if_the_interval_lacks_one() {
        let said = |low, median, high| verdict(&Estimate { low, median, high });
        assert_eq!(said(0.9, 1.5, 2.0), "no clear difference (0.90 to 2.00)");
        assert_eq!(said(1.1, 1.5, 2.0), "1.50x faster (1.10 to 2.00)");
        assert_eq!(said(0.25, 0.5, 0.8), "2.00x slower (1.25 to 4.00)");
    }
}

//! Runs the benchmarks of a test binary, and reads what they print.

use std::path::PathBuf;
use std::process::Command;

use crate::failure::Failure;
use crate::subcommand;

#[derive(Clone)]
pub(super) struct Binary {
    pub(super) path: PathBuf,
    /// Its package's folder.
    pub(super) dir: PathBuf,
    pub(super) cpus: usize,
    /// Its package and its side.
    pub(super) title: String,
}

pub(super) struct Sample {
    name: String,
    /// As `go test` prints it.
    pub(super) line: String,
    pub(super) nanoseconds: f64,
    pub(super) bytes: f64,
    pub(super) allocations: f64,
}

impl Binary {
    /// Benchmarks name their parts only as they run.
    pub(super) fn names(&self, pattern: &str) -> Result<Vec<String>, Failure> {
        Ok(self.run(pattern, "1x")?.into_iter().map(|sample| sample.name).collect())
    }

    /// Each sample has a process of its own, so that no benchmark inherits another's heap.
    pub(super) fn sample(&self, name: &str, benchtime: &str) -> Result<Sample, Failure> {
        let escape = |c: char| if c.is_ascii_punctuation() { format!("\\x{:02x}", c as u8) } else { c.into() };
        let parts = name.split('/').map(|part| format!("^{}$", String::from_iter(part.chars().map(escape))));
        let found =
            self.run(&Vec::from_iter(parts).join("/"), benchtime)?.into_iter().find(|sample| sample.name == name);
        found.ok_or_else(|| Failure::new(format!("{name} of {} has reported no result", self.title)))
    }

    pub(super) fn test(&self, pattern: &str) -> Result<(), Failure> {
        self.execute(&[format!("-test.run={pattern}")], "a test").map(drop)
    }

    fn run(&self, pattern: &str, benchtime: &str) -> Result<Vec<Sample>, Failure> {
        let (bench, benchtime) = (format!("-test.bench={pattern}"), format!("-test.benchtime={benchtime}"));
        let output =
            self.execute(&["-test.run=^$".into(), "-test.benchmem".into(), bench, benchtime], "a benchmark")?;
        Ok(parse(&output, &if self.cpus > 1 { format!("-{}", self.cpus) } else { String::new() }))
    }

    fn execute(&self, flags: &[String], what: &str) -> Result<String, Failure> {
        let mut command = Command::new(&self.path);
        command.current_dir(&self.dir).arg(format!("-test.cpu={}", self.cpus)).args(flags);
        subcommand::output(&mut command).map_err(|failure| failure.during(format_args!("{what} of {}", self.title)))
    }
}

/// What a benchmark prints itself comes between its name and its figures.
fn parse(output: &str, suffix: &str) -> Vec<Sample> {
    let (mut samples, mut name) = (Vec::new(), None);
    for line in output.lines() {
        let mut cells = Vec::from_iter(line.split('\t').map(str::trim));
        if cells.len() > 1
            && let Some(start) = cells[0].find("Benchmark")
        {
            name = Some(&cells.remove(0)[start..]);
        }
        let figure = |unit: &str| cells.iter().find_map(|cell| cell.strip_suffix(unit)?.parse::<f64>().ok());
        if let (Some(bytes), Some(allocations)) = (figure(" B/op"), figure(" allocs/op"))
            && let Some(name) = name.take()
        {
            let (line, nanoseconds) = (format!("{name}\t{}", cells.join("\t")), figure(" ns/op").unwrap_or(0.0));
            samples.push(Sample {
                name: name.strip_suffix(suffix).unwrap_or(name).into(),
                line,
                nanoseconds,
                bytes,
                allocations,
            });
        }
    }
    samples
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_benchmark_may_print() {
        let samples =
            super::parse("pkg: a\nBenchmarkA/n-1-4  \thello\n  10\t 2.5 ns/op\t 8 B/op\t 1 allocs/op\nPASS\n", "-4");
        let [only] = &samples[..] else { panic!("one sample") };
        assert_eq!((&*only.name, only.nanoseconds, only.bytes), ("BenchmarkA/n-1", 2.5, 8.0));
        assert_eq!(only.line, "BenchmarkA/n-1-4\t10\t2.5 ns/op\t8 B/op\t1 allocs/op");
    }
}

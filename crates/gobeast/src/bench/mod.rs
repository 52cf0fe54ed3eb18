//! `gobeast bench`: builds the user's benchmarks in two ways, and runs them in turns.

mod binary;
mod comparison;
mod prepare;
mod statistics;
mod table;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;

use self::binary::{Binary, Sample};
use self::comparison::Comparison;
use self::prepare::Side;
use crate::failure::Failure;
use crate::{files, subcommand};

pub(crate) const USAGE: &str = "\
usage: gobeast bench [flags] [build flags] [packages]

Builds the packages' benchmarks with gc and with gobeast, runs them in turns, and
compares time, bytes and allocations. Build flags apply to both sides, but for
-beast, -off and -stack, which apply to the new one.

\t-bench REGEXP   the benchmarks to run, as for go test (default: all)
\t-list FILE      take lines of package<TAB>regexp in place of packages and -bench
\t-run REGEXP     tests that both sides must pass first (default: none)
\t-count N        rounds, at least 6 (default 10)
\t-benchtime T    the length of one sample (default 100ms)
\t-cpu N          GOMAXPROCS of the benchmarks
\t-base FLAGS     compare with gobeast and these flags, not with gc: -base=-beast=off
\t-basedir DIR    compare with gobeast on another copy of the current folder
\t-with FLAGS     build flags for the new side only
\t-o DIR          write base.txt and new.txt there, for benchstat
\t-json           print the comparison as JSON
";

const VALUED: [&str; 10] = ["bench", "list", "run", "count", "benchtime", "cpu", "base", "basedir", "with", "o"];
/// Memory is always measured, but fingers know `-benchmem`.
const SWITCHES: [&str; 2] = ["json", "benchmem"];
const DEFAULT_ROUNDS: usize = 10;
const BAR_WIDTH: usize = 30;

/// One benchmark. Here and in the other modules, the base comes before the new side.
struct Trial {
    package: String,
    name: String,
    binaries: [Binary; 2],
    /// One from each round.
    samples: [Vec<Sample>; 2],
}

pub(crate) fn run(args: &[OsString]) -> Result<(), Failure> {
    let line = subcommand::parse(args, &VALUED, USAGE)?;
    let rounds = subcommand::number(&line, "count")?.unwrap_or(DEFAULT_ROUNDS);
    if !statistics::ROUNDS.contains(&rounds) {
        let (least, most) = statistics::ROUNDS.into_inner();
        return Err(Failure::new(format!("-count {rounds}: a confidence interval takes {least} to {most} rounds")));
    }
    let folder = line.last("o").map(Path::new);
    folder.into_iter().try_for_each(files::make_folder)?;
    let (sides, scratch) = (Side::both(&line)?, files::scratch()?);
    let measured = prepare::trials(&line, &sides, scratch.path()).and_then(|mut trials| {
        measure(&mut trials, rounds, line.last("benchtime").unwrap_or("100ms")).map(|()| trials)
    });
    progress("");
    let trials = measured?;
    let comparison = Comparison::new(&trials);
    subcommand::print(&match line.is_on("json") {
        true => serde_json::to_string_pretty(&comparison).map_err(Failure::new)? + "\n",
        false => table::text(&comparison, sides.each_ref().map(|side| side.label)),
    });
    if let Some(folder) = folder {
        for (side, name) in ["base.txt", "new.txt"].into_iter().enumerate() {
            files::write(&folder.join(name), table::for_benchstat(&trials, side).as_bytes())?;
        }
    }
    Ok(())
}

/// The sides of a trial run back to back, and take turns to go first. A round covers all trials, so a burst of noise
/// spoils one sample of several benchmarks and not all samples of one.
fn measure(trials: &mut [Trial], rounds: usize, benchtime: &str) -> Result<(), Failure> {
    let count = trials.len();
    for round in 0..rounds {
        for (index, trial) in trials.iter_mut().enumerate() {
            let bar = "#".repeat(BAR_WIDTH * (round * count + index) / (rounds * count));
            progress(&format!("[{bar:BAR_WIDTH$}] round {} of {rounds}: {:.28}", round + 1, trial.name));
            for side in [round % 2, 1 - round % 2] {
                trial.samples[side].push(trial.binaries[side].sample(&trial.name, benchtime)?);
            }
        }
    }
    Ok(())
}

fn progress(text: &str) {
    if std::io::stderr().is_terminal() {
        eprint!("\r\x1b[K{text}");
    }
}

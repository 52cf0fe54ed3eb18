//! The `gobeast` command. Users run it in place of `go`; the go command then runs it in place of each of its tools.

mod compile;
mod failure;
mod files;
mod flags;
mod importcfg;
mod link;
mod support;
mod toolexec;
mod wrapper;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::ffi::OsString;
use std::process::exit;

use crate::failure::Failure;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    std::panic::set_hook(Box::new(report_internal_error));
    let args = Vec::from_iter(std::env::args_os().skip(1));
    if let Err(failure) = run(&args) {
        eprint!("{failure}");
        exit(2);
    }
}

fn run(args: &[OsString]) -> Result<(), Failure> {
    match args.split_first() {
        Some((tool, rest)) if toolexec::is_tool(tool, rest) => toolexec::run(tool, rest),
        Some((command, rest)) => wrapper::run(command, rest),
        None => Err(Failure::verbatim(wrapper::USAGE.into())),
    }
}

/// Ends the process with the outcome of `action`, without spending time on freeing what it made.
fn run_on_large_stack(action: impl FnOnce() -> Result<i32, Failure> + Send) -> Result<(), Failure> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(syntax::STACK_BYTES).spawn_scoped(scope, action);
        let outcome = thread.map_err(|error| Failure::io("start", "a thread", error))?.join();
        exit(outcome.unwrap_or(Ok(2))?)
    })
}

fn report_internal_error(info: &std::panic::PanicHookInfo<'_>) {
    let place = info.location().map(|at| format!(" ({}:{})", at.file(), at.line())).unwrap_or_default();
    eprintln!("gobeast: internal compiler error: {}{place}", info.payload_as_str().unwrap_or("no message"));
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        eprintln!("{backtrace}");
    }
    eprintln!("This is a bug in gobeast. Please report it, with a program that shows it.");
    exit(2);
}

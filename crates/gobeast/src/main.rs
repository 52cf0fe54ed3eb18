//! The `gobeast` command. Users run it in place of `go`; the go command then runs it in place of each of its tools.

mod bench;
mod bisect;
mod compile;
mod crash;
mod explain;
mod failure;
mod files;
mod flags;
mod go_flags;
mod importcfg;
mod link;
mod preemption;
mod preprofile;
mod reports;
mod subcommand;
mod support;
mod toolexec;
mod trace;
mod wrapper;

use std::ffi::OsString;
use std::process::exit;

use crate::failure::Failure;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    std::panic::set_hook(Box::new(crash::report));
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
    exit(on_large_stack(action)?)
}

fn on_large_stack<T: Send>(action: impl FnOnce() -> Result<T, Failure> + Send) -> Result<T, Failure> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(syntax::STACK_BYTES).spawn_scoped(scope, action);
        thread.map_err(|error| Failure::io("start", "a thread", error))?.join().unwrap_or_else(|_| exit(2))
    })
}

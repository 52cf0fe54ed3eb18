//! One line on the terminal that says how far a long link is. The go command keeps a tool's output until it ends, so the
//! line goes to the terminal directly.

use std::fs::File;
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// The wrapper sets it if its standard error is a terminal.
pub(crate) const VARIABLE: &str = "GOBEAST_PROGRESS";

const QUIET: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_millis(200);
const ERASE_LINE: &str = "\x1b[K";

pub(super) fn shown_during<T>(work: impl FnOnce() -> T) -> T {
    let is_wanted = std::env::var_os(VARIABLE).is_some_and(|value| value == "on");
    let Some(mut terminal) = is_wanted.then(|| File::options().write(true).open("/dev/tty").ok()).flatten() else {
        return work();
    };
    let ((working, done), start) = (mpsc::channel::<()>(), Instant::now());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut wait = QUIET;
            while done.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let (step, count) = program::meter::progress();
                let count = if count == 0 { String::new() } else { format!(", {count} done") };
                // The cursor stays at the start, so that other output takes the line's place.
                let line = format!("{ERASE_LINE}gobeast: {step}{count} ({} s)\r", start.elapsed().as_secs());
                let _ = terminal.write_all(line.as_bytes());
                wait = INTERVAL;
            }
            if wait == INTERVAL {
                let _ = terminal.write_all(ERASE_LINE.as_bytes());
            }
        });
        let _working = working;
        work()
    })
}

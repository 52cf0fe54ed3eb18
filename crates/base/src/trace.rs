//! Where a build's time goes, in the trace format that Perfetto and Chrome read.
//!
//! All processes of a build append to one file, a line for each event. The format needs no closing bracket.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

static FILE: OnceLock<File> = OnceLock::new();

/// Empties the file, before a build.
pub fn begin(path: &Path) -> io::Result<()> {
    std::fs::write(path, "[\n")
}

/// Makes this process add its events.
pub fn join(path: &Path) -> io::Result<()> {
    let file = File::options().append(true).create(true).open(path)?;
    if file.metadata()?.len() == 0 {
        (&file).write_all(b"[\n")?;
    }
    FILE.get_or_init(|| file);
    Ok(())
}

pub fn is_on() -> bool {
    FILE.get().is_some()
}

/// Records the work under a name, with what it is done to.
pub fn span<T>(name: &str, subject: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    event(name, subject, start.elapsed(), &[]);
    result
}

/// Records what has just ended, with times that belong to it.
pub fn event(name: &str, subject: &str, took: Duration, times: &[(&str, Duration)]) {
    let Some(mut file) = FILE.get() else { return };
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let micros = |time: Duration| time.as_micros() as u64;
    let mut args = serde_json::Map::from_iter(times.iter().map(|&(name, time)| (name.into(), micros(time).into())));
    args.insert("subject".into(), subject.into());
    let (start, process) = (micros(now.saturating_sub(took)), std::process::id());
    let event = serde_json::json!({"name": name, "ph": "X", "ts": start, "dur": micros(took), "pid": process, "tid": 0, "args": args});
    // A trace is not worth failing a build for.
    let _ = file.write_all(format!("{event},\n").as_bytes());
}

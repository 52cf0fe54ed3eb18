//! Counts the work of a link, for its progress line and its trace.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use base::trace;
use rayon::prelude::*;

static STEP: Mutex<&str> = Mutex::new("loading");
static DONE: AtomicUsize = AtomicUsize::new(0);
static PASSES: Mutex<BTreeMap<&str, Duration>> = Mutex::new(BTreeMap::new());

/// What the link is doing, and to how many symbols it has done that.
pub fn progress() -> (&'static str, usize) {
    (*STEP.lock().unwrap_or_else(PoisonError::into_inner), DONE.load(Ordering::Relaxed))
}

/// Runs one of the steps of a link.
pub fn step<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    let enter = |name, done| {
        let outer = std::mem::replace(&mut *STEP.lock().unwrap_or_else(PoisonError::into_inner), name);
        (outer, DONE.swap(done, Ordering::Relaxed))
    };
    let (outer, done) = enter(name, 0);
    let result = trace::span(name, "", work);
    enter(outer, done);
    result
}

/// Works on all the items at once. The trace gets their total time, and the longest, which no number of threads shortens.
pub fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let start = Instant::now();
    let timed = |item| {
        let start = Instant::now();
        let result = work(item);
        DONE.fetch_add(1, Ordering::Relaxed);
        (result, start.elapsed())
    };
    // Items differ a thousandfold in size, so no thread takes a long run of them.
    let (results, times): (Vec<_>, Vec<_>) = items.into_par_iter().with_max_len(8).map(timed).unzip();
    if let Some(&longest) = times.iter().max().filter(|_| trace::is_on()) {
        trace::event("in parallel", "", start.elapsed(), &[("total", times.iter().sum()), ("longest", longest)]);
    }
    results
}

pub(crate) fn pass<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    if !trace::is_on() {
        return work();
    }
    let start = Instant::now();
    let result = work();
    *PASSES.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_default() += start.elapsed();
    result
}

/// Gives the trace the time of each pass, over all functions.
pub(crate) fn report_passes() {
    let passes = std::mem::take(&mut *PASSES.lock().unwrap_or_else(PoisonError::into_inner));
    trace::event("passes", "", Duration::ZERO, &Vec::from_iter(passes));
}

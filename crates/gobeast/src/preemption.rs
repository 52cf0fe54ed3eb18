//! Assembles the runtime's asynchronous preemption so that it is safe for vector loops, and leaves scalar code fast.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::failure::Failure;
use crate::files;

pub(crate) const FILE: &str = "preempt_amd64.s";

/// The go command wants one object for each source file, so this shares that of [`FILE`].
const BARRIER: &str = include_str!("compile/fast_paths/barrier_amd64.s");

/// Without this macro the runtime saves only the lower half of each vector register, and would corrupt a vector loop.
const SAVE_WHOLE_VECTORS: &str = "GOEXPERIMENT_simd";
/// The runtime saves register `n` at `n` times this many bytes from AX.
const STRIDE: usize = 64;

/// Gives the assembler's exit code.
pub(crate) fn assemble(assembler: &OsStr, flags: &[OsString], source: &Path) -> Result<i32, Failure> {
    let source = std::path::absolute(source).map_err(|error| Failure::io("find", source.display(), error))?;
    let (name, scratch) = (source.to_string_lossy(), files::scratch()?);
    let (text, copy) = (clear_upper_halves(&files::read_text(&name)?), scratch.path().join(FILE));
    let quoted = name.replace('\\', "\\\\").replace('"', "\\\"");
    let added = format!("#line 1 \"{}barrier_amd64.s\"\n{BARRIER}", archive::FAST_PATHS);
    files::write(&copy, format!("#line 1 \"{quoted}\"\n{text}{added}").as_bytes())?;
    let mut command = Command::new(assembler);
    command.args(["-D", SAVE_WHOLE_VECTORS, "-I"]).args(source.parent()).args(flags).arg(copy);
    let status = command.status().map_err(|error| Failure::io("run", assembler.display(), error))?;
    Ok(status.code().unwrap_or(2))
}

/// Once whole registers have been written, every SSE instruction waits for its destination's old value, until a
/// `VZEROUPPER`. So one follows saving them, and restoring them too if the upper halves are all zero anyway.
fn clear_upper_halves(source: &str) -> String {
    let words = (0..16).flat_map(|register| [16, 24].map(|offset| STRIDE * register + offset));
    let test: String = words.map(|offset| format!("ORQ {offset}(AX), CX; ")).collect();
    let (mut text, mut is_wide) = (String::new(), false);
    for line in source.lines() {
        match line.trim() {
            "JMP preempt" if is_wide => text += "VZEROUPPER; ",
            "JMP restoreGPs" if is_wide => text += &format!("XORL CX, CX; {test}JNE restoreGPs; VZEROUPPER; "),
            _ => {}
        }
        is_wide = line.trim().starts_with(['V', 'K']);
        text += line;
        text.push('\n');
    }
    text
}

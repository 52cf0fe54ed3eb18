//! Assembles the runtime's asynchronous preemption so that it is safe for vector loops, and leaves scalar code fast.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::failure::Failure;
use crate::files;

/// The runtime's file of preemption for one processor.
pub(crate) struct Preemption {
    arch: &'static str,
    /// The go command wants one object for each source file, so this shares that of the preemption.
    barrier: &'static str,
    /// The runtime saves only half of each vector register unless it is told otherwise.
    has_upper_halves: bool,
}

const ALL: [Preemption; 2] = [
    Preemption { arch: "amd64", barrier: include_str!("compile/fast_paths/barrier_amd64.s"), has_upper_halves: true },
    Preemption { arch: "arm64", barrier: include_str!("compile/fast_paths/barrier_arm64.s"), has_upper_halves: false },
];

/// Without this macro the runtime saves only the lower half of each vector register, and would corrupt a vector loop.
const SAVE_WHOLE_VECTORS: &str = "GOEXPERIMENT_simd";
/// The runtime saves register `n` at `n` times this many bytes from AX.
const STRIDE: usize = 64;

impl Preemption {
    /// The one that this source file of the runtime is, if any.
    pub(crate) fn of(source: &Path) -> Option<Self> {
        ALL.into_iter().find(|each| source.ends_with(each.file()))
    }

    fn file(&self) -> String {
        format!("preempt_{}.s", self.arch)
    }

    /// Gives the assembler's exit code.
    pub(crate) fn assemble(&self, assembler: &OsStr, flags: &[OsString], source: &Path) -> Result<i32, Failure> {
        let source = std::path::absolute(source).map_err(|error| Failure::io("find", source.display(), error))?;
        let (name, scratch) = (source.to_string_lossy(), files::scratch()?);
        let (mut text, copy) = (files::read_text(&name)?, scratch.path().join(self.file()));
        let mut command = Command::new(assembler);
        if self.has_upper_halves {
            text = clear_upper_halves(&text);
            command.args(["-D", SAVE_WHOLE_VECTORS]);
        }
        let quoted = name.replace('\\', "\\\\").replace('"', "\\\"");
        let added = format!("#line 1 \"{}barrier_{}.s\"\n{}", archive::FAST_PATHS, self.arch, self.barrier);
        files::write(&copy, format!("#line 1 \"{quoted}\"\n{text}{added}").as_bytes())?;
        command.arg("-I").args(source.parent()).args(flags).arg(copy);
        let status = command.status().map_err(|error| Failure::io("run", assembler.display(), error))?;
        Ok(status.code().unwrap_or(2))
    }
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

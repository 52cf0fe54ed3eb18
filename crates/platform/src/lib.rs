//! The systems and processors that programs can be built for. This is the only crate that names a back end.

use amd64::Amd64;
use arm64::Arm64;
use codegen::{Compiled, Observer, Options};
use goobj::Symbol;
use ir::{Function, Processor};
use serde::Serialize;

/// The go command's settings that [`Platform::new`] reads.
pub const SETTINGS: [&str; 4] = ["GOOS", "GOARCH", "GOAMD64", "GOARM64"];

#[derive(Clone, Copy, Serialize)]
pub struct Platform {
    /// As `GOOS` and `GOARCH` spell them.
    pub os: &'static str,
    pub arch: &'static str,
    back_end: BackEnd,
}

#[derive(Clone, Copy, Serialize)]
enum BackEnd {
    Amd64(Amd64),
    Arm64(Arm64),
}

/// The `GOOS` and `GOARCH` of the machine that runs the compiler.
pub fn host() -> [&'static str; 2] {
    [std::env::consts::OS, std::env::consts::ARCH].map(|name| match name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        same => same,
    })
}

impl Platform {
    /// Fails with the settings that are not supported.
    pub fn new(setting: impl Fn(&str) -> Option<String>, position_independent: bool) -> Result<Self, String> {
        let [os, arch, amd64_level, arm64_version] =
            SETTINGS.map(|name| setting(name).filter(|value| !value.is_empty()));
        // Each version after the first has LSE.
        let has_lse = arm64_version.is_some_and(|version| !version.starts_with("v8.0") || version.contains(",lse"));
        let (os, arch, back_end) = match (os.as_deref().unwrap_or(host()[0]), arch.as_deref().unwrap_or(host()[1])) {
            ("linux", "amd64") => {
                let level = amd64_level.and_then(|level| level.strip_prefix('v')?.parse().ok()).unwrap_or(1);
                ("linux", "amd64", BackEnd::Amd64(Amd64 { level, position_independent }))
            }
            ("linux", "arm64") => ("linux", "arm64", BackEnd::Arm64(Arm64 { has_lse })),
            ("darwin", "arm64") => ("darwin", "arm64", BackEnd::Arm64(Arm64 { has_lse })),
            ("darwin", arch) => return Err(format!("GOOS=darwin with GOARCH={arch}")),
            ("linux", arch) => return Err(format!("GOARCH={arch}")),
            (os, _) => return Err(format!("GOOS={os}")),
        };
        Ok(Self { os, arch, back_end })
    }

    pub fn processor(&self) -> &dyn Processor {
        match &self.back_end {
            BackEnd::Amd64(target) => target,
            BackEnd::Arm64(target) => target,
        }
    }

    /// See [`codegen::compile_observed`].
    pub fn compile(&self, func: &Function, options: &Options, observer: Observer<'_>) -> Result<Compiled, String> {
        match &self.back_end {
            BackEnd::Amd64(target) => codegen::compile_observed(target, func, options, observer),
            BackEnd::Arm64(target) => codegen::compile_observed(target, func, options, observer),
        }
    }

    /// See [`codegen::claim_depth`].
    pub fn claim_depth(&self, symbol: &mut Symbol, depth: u32) {
        match self.back_end {
            BackEnd::Amd64(_) => codegen::claim_depth::<Amd64>(symbol, depth),
            BackEnd::Arm64(_) => codegen::claim_depth::<Arm64>(symbol, depth),
        }
    }

    /// The runtime's variables and stack-ABI functions that machine code names itself, and assembly does not define.
    pub fn runtime_symbols(&self) -> &'static [&'static str] {
        const ALL: &[&str] = &["runtime.morestackc", "runtime.writeBarrier", arm64::LSE_FLAG];
        match self.back_end {
            BackEnd::Amd64(_) => &ALL[..2],
            BackEnd::Arm64(_) => ALL,
        }
    }
}

//! What gobeast can build, and the words for what it cannot.

use std::env;

use platform::Platform;

use crate::failure::Failure;
use crate::flags::Flag;

/// The release that the wrapper asks for when the installed Go is from another series.
pub(crate) const GO_RELEASE: &str = "go1.27.3";

/// Whether a version, such as `go1.27.3`, is of the series whose runtime this compiler knows.
pub(crate) fn is_supported_release(version: &str) -> bool {
    version.starts_with("go1.27.")
}

pub(crate) fn check_release(version: &str) -> Result<(), Failure> {
    if is_supported_release(version) {
        return Ok(());
    }
    Err(Failure::new(format!("Go 1.27 is required, but this build uses {version}; set GOTOOLCHAIN={GO_RELEASE}")))
}

pub(crate) fn refusal(what: &str) -> Failure {
    Failure::new(format!("{what} is not supported; use the go command without gobeast for this build"))
}

/// The go command passes its settings to each tool in the environment.
pub(crate) fn platform(position_independent: bool) -> Result<Platform, Failure> {
    Platform::new(|name| env::var(name).ok(), position_independent).map_err(|settings| refusal(&settings))
}

pub(crate) fn check_environment() -> Result<(), Failure> {
    platform(false)?;
    let fips = env::var("GOFIPS140").ok().filter(|value| !value.is_empty() && value != "off");
    fips.map_or(Ok(()), |value| Err(refusal(&format!("GOFIPS140={value}"))))
}

/// Takes a flag of the go command, the compiler or the linker.
pub(crate) fn check_flag(flag: &Flag<'_>) -> Result<(), Failure> {
    match (flag.name, flag.value) {
        ("race" | "msan" | "asan" | "linkshared", _) if flag.is_on() => Err(refusal(&format!("-{}", flag.name))),
        ("dynlink", _) if flag.is_on() => Err(refusal("dynamic linking (plugins, -buildmode=shared and -linkshared)")),
        ("buildmode", mode @ ("plugin" | "shared")) => Err(refusal(&format!("-buildmode={mode}"))),
        ("spectre", list) if !list.is_empty() => Err(refusal("-spectre")),
        ("fuzz", pattern) if !pattern.is_empty() => Err(refusal("fuzzing")),
        ("d", settings) if settings.split(',').any(|setting| setting == "libfuzzer") => Err(refusal("fuzzing")),
        _ => Ok(()),
    }
}

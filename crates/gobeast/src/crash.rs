//! What the user sees when gobeast finds a fault in itself.

use std::backtrace::Backtrace;
use std::env;
use std::fmt::Write as _;
use std::io::Write;
use std::panic::PanicHookInfo;

pub(crate) fn report(info: &PanicHookInfo<'_>) {
    // Held to the end, so that a second thread that fails adds nothing.
    let mut stderr = std::io::stderr().lock();
    let mut text =
        format!("gobeast: internal compiler error: {}\n", info.payload_as_str().unwrap_or("no message").trim_end());
    let work = program::current_work();
    if let Some((func, pass)) = work {
        let _ = writeln!(text, "\tfunction: {func}\n\tpass:     {pass}");
    } else if let Ok(package) = env::var("TOOLEXEC_IMPORTPATH") {
        let _ = writeln!(text, "\tpackage:  {package}");
    }
    let place = info.location().map(|at| format!(", {}:{}", at.file(), at.line())).unwrap_or_default();
    let _ = writeln!(text, "\tversion:  {}{place}", env!("CARGO_PKG_VERSION"));
    text += "This is a bug in gobeast. Please open an issue with this text and a program that shows it.\n";
    if let Some((func, pass)) = work.filter(|(_, pass)| program::optional_passes().contains(pass)) {
        let rule = format!("{}:{func}", program::flag_name(pass));
        let _ = writeln!(text, "To build without that pass, add -off={}", shlex::try_quote(&rule).unwrap_or_default());
    }
    if env::var_os("GOBEAST_BACKTRACE").is_some() {
        let _ = writeln!(text, "{}", Backtrace::force_capture());
    }
    let _ = stderr.write_all(text.as_bytes());
    std::process::exit(2);
}

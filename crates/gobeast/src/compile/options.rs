//! The compiler's command line: what the go command passes, and what users add with `-gcflags`.

use base::Name;
use syntax::GoVersion;

use crate::failure::Failure;
use crate::reports::Request;
use crate::{flags, support};

const VALUED: &str = "D I asmhdr buildid c coveragecfg d embedcfg goversion importcfg installsuffix json lang o p \
                      pgoprofile spectre symabis trimpath";

/// These change nothing that a program can observe, or ask for what is done anyway.
const WITHOUT_EFFECT: &str = "+ C D I L asan c dwarf dwarfbasentries dwarflocationlists dynlink gendwarfinl h \
                              installsuffix linkshared msan nolocalimports pack race smallframes spectre";

pub(super) struct Options<'a> {
    pub(super) files: &'a [String],
    pub(super) output: &'a str,
    pub(super) path: Name,
    pub(super) lang: GoVersion,
    pub(super) complete: bool,
    pub(super) all_errors: bool,
    /// Reports may name its files, or quote them.
    pub(super) is_reported: bool,
    pub(super) build_id: &'a str,
    pub(super) trimpath: &'a str,
    pub(super) importcfg: Option<&'a str>,
    pub(super) embedcfg: Option<&'a str>,
    pub(super) coveragecfg: Option<&'a str>,
    pub(super) symabis: Option<&'a str>,
    pub(super) asmhdr: Option<&'a str>,
    /// What takes effect at link time.
    pub(super) stored: archive::Options,
}

impl<'a> Options<'a> {
    pub(super) fn parse(args: &'a [String]) -> Result<Self, Failure> {
        let (flags, files) = flags::split(args, VALUED)?;
        let mut options = Self {
            files,
            output: "",
            path: "main".into(),
            lang: GoVersion::LATEST,
            complete: false,
            all_errors: false,
            is_reported: false,
            build_id: "",
            trimpath: "",
            importcfg: None,
            embedcfg: None,
            coveragecfg: None,
            symabis: None,
            asmhdr: None,
            stored: archive::Options::default(),
        };
        let (mut inline_level, mut profile) = (0, None);
        for flag in &flags {
            support::check_flag(flag)?;
            let value = flag.value;
            match flag.name {
                "o" => options.output = value,
                "p" => options.path = value.into(),
                "lang" => options.lang = language(value)?,
                "goversion" => support::check_release(value)?,
                "complete" => options.complete = flag.is_on(),
                "e" => options.all_errors = flag.is_on(),
                "buildid" => options.build_id = value,
                "trimpath" => options.trimpath = value,
                "importcfg" => options.importcfg = Some(value),
                "embedcfg" => options.embedcfg = Some(value),
                "coveragecfg" => options.coveragecfg = Some(value),
                "symabis" => options.symabis = Some(value),
                "asmhdr" => options.asmhdr = Some(value),
                "N" => options.stored.no_optimize = flag.is_on(),
                "l" => inline_level = flag.count(inline_level),
                "m" => options.stored.explain = flag.count(options.stored.explain),
                "pgoprofile" => profile = Some(value),
                "json" => options.stored.log_dir = Some(log_dir(value)?),
                "S" => options.stored.print_assembly = flag.is_on(),
                "B" => options.stored.no_bounds_checks = flag.is_on(),
                "d" => options.stored.debug.extend(value.split(',').map(str::to_owned)),
                "shared" => options.stored.shared = flag.is_on(),
                "std" => options.stored.std = flag.is_on(),
                name if WITHOUT_EFFECT.split(' ').any(|known| known == name) => {}
                name => return Err(Failure::new(format!("the compiler flag -{name} is not supported"))),
            }
        }
        if asks_for_help(&options.stored.debug) {
            return Err(Failure::verbatim(program::Settings::help()));
        }
        let settings = program::Settings::parse(&options.stored.debug).map_err(Failure::new)?;
        options.is_reported = settings.asks_for_reports()
            || options.stored.explain > 0
            || options.stored.log_dir.is_some()
            || Request::is_visible();
        if let Some(path) = profile.filter(|_| options.path == "main") {
            options.stored.profile = std::fs::read_to_string(path).map_err(|error| Failure::io("read", path, error))?;
        }
        // As in gc, a second -l turns inlining back on.
        options.stored.no_inline = inline_level == 1;
        if options.output.is_empty() || files.is_empty() {
            return Err(Failure::new("compile needs -o and at least one file"));
        }
        Ok(options)
    }

    pub(super) fn origin(&self) -> check::Origin {
        match self.stored.std {
            false => check::Origin::User,
            true if archive::is_runtime_package(&self.path) => check::Origin::Runtime,
            true => check::Origin::Std,
        }
    }
}

/// The settings of `-d` among the compiler's flags.
pub(crate) fn debug_settings(args: &[String]) -> Vec<String> {
    let flags = flags::split(args, VALUED).map(|(flags, _)| flags).unwrap_or_default();
    flags.iter().filter(|flag| flag.name == "d").flat_map(|flag| flag.value.split(',')).map(str::to_owned).collect()
}

pub(crate) fn asks_for_help(settings: &[String]) -> bool {
    settings.iter().any(|setting| setting == "help" || setting == "ssa/help")
}

fn language(text: &str) -> Result<GoVersion, Failure> {
    let version = GoVersion::parse(text).filter(|&version| version <= GoVersion::LATEST);
    version
        .ok_or_else(|| Failure::new(format!("invalid value {text:?} for -lang: the latest is {}", GoVersion::LATEST)))
}

/// Takes `0,DIR`, where 0 is the version of the format.
fn log_dir(value: &str) -> Result<Name, Failure> {
    let wanted = "want -json=0,DIR, where DIR starts with / or file://";
    let dir = value.strip_prefix("0,").and_then(|dir| match dir.strip_prefix("file://") {
        Some(url) => percent_encoding::percent_decode_str(url).decode_utf8().ok().map(|dir| Name::new(&dir)),
        None => dir.starts_with('/').then(|| Name::new(dir)),
    });
    dir.ok_or_else(|| Failure::new(format!("invalid value {value:?} for -json: {wanted}")))
}

//! The compiler's command line: what the go command passes, and what users add with `-gcflags`.

use base::Name;
use syntax::GoVersion;

use crate::failure::Failure;
use crate::{flags, support};

const VALUED: &str = "D I asmhdr buildid c coveragecfg d embedcfg goversion importcfg installsuffix lang o p \
                      pgoprofile spectre symabis trimpath";

/// These change nothing that a program can observe, or ask for what is done anyway.
const WITHOUT_EFFECT: &str = "+ C D I L asan c dwarf dwarfbasentries dwarflocationlists dynlink gendwarfinl h \
                              installsuffix linkshared msan nolocalimports pack pgoprofile race smallframes spectre";

pub(super) struct Options<'a> {
    pub(super) files: &'a [String],
    pub(super) output: &'a str,
    pub(super) path: Name,
    pub(super) lang: GoVersion,
    pub(super) complete: bool,
    pub(super) all_errors: bool,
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
            build_id: "",
            trimpath: "",
            importcfg: None,
            embedcfg: None,
            coveragecfg: None,
            symabis: None,
            asmhdr: None,
            stored: archive::Options::default(),
        };
        let mut inline_level = 0;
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
                "S" => options.stored.print_assembly = flag.is_on(),
                "B" => options.stored.no_bounds_checks = flag.is_on(),
                "d" => options.stored.debug.extend(value.split(',').map(str::to_owned)),
                "shared" => options.stored.shared = flag.is_on(),
                "std" => options.stored.std = flag.is_on(),
                name if WITHOUT_EFFECT.split(' ').any(|known| known == name) => {}
                name => return Err(Failure::new(format!("the compiler flag -{name} is not supported"))),
            }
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

fn language(text: &str) -> Result<GoVersion, Failure> {
    let version = GoVersion::parse(text).filter(|&version| version <= GoVersion::LATEST);
    version
        .ok_or_else(|| Failure::new(format!("invalid value {text:?} for -lang: the latest is {}", GoVersion::LATEST)))
}

//! What `-gcflags=-d=...` asks of one package.

use std::fmt::Write;

/// The steps that are not in the optimizer's table.
pub(crate) const START: &str = "start";
pub(crate) const INLINE: &str = "inline";
pub(crate) const CONSTANT_VARIABLES: &str = "constant variables";
pub(crate) const DEVIRTUALIZE: &str = "devirtualize";
pub(crate) const SPECIALIZE: &str = "specialize";
pub(crate) const SHARE_STRINGS: &str = "share strings";
pub(crate) const LATE_MOVE: &str = "late heap move";
pub(crate) const MERGE_ALLOCATIONS: &str = "merge allocations";
pub(crate) const REUSE_BUFFERS: &str = "reuse buffers";
pub(crate) const REUSE_LOOKUPS: &str = "reuse lookups";
pub(crate) const PROFILE: &str = "profile";
const ACROSS_FUNCTIONS: [&str; 10] = [
    CONSTANT_VARIABLES,
    DEVIRTUALIZE,
    INLINE,
    SPECIALIZE,
    SHARE_STRINGS,
    LATE_MOVE,
    PROFILE,
    MERGE_ALLOCATIONS,
    REUSE_BUFFERS,
    REUSE_LOOKUPS,
];
pub(crate) const STACK_ALLOC: &str = "stack alloc";
pub(crate) const DROP_CHECKS: &str = "drop checks";
pub(crate) const FMA: &str = "fma";
pub(crate) const RUNTIME_CALLS: &str = "runtime calls";
pub(crate) const CHECK_BCE: &str = "check bce";

#[derive(Default)]
pub struct Settings {
    /// Run the verifier after each pass.
    pub(crate) verify: bool,
    pub(crate) off: Vec<&'static str>,
    pub(crate) timed: Vec<&'static str>,
    pub(crate) crash: Vec<&'static str>,
    /// The function that each stack check calls first.
    pub(crate) stack_hook: Option<String>,
    levels: Vec<(&'static str, u8)>,
}

/// What can be switched off. Those that make work for others come first.
pub fn optional_passes() -> Vec<&'static str> {
    let table = opt::PASSES.iter().filter(|pass| !pass.required).map(|pass| pass.name);
    ACROSS_FUNCTIONS.into_iter().chain(table).chain([STACK_ALLOC]).collect()
}

/// The passes that can say why they change a value.
fn ssa_passes() -> impl Iterator<Item = &'static str> {
    ACROSS_FUNCTIONS.into_iter().chain(opt::PASSES.iter().map(|pass| pass.name)).chain([FMA, RUNTIME_CALLS, CHECK_BCE])
}

fn timed_passes() -> impl Iterator<Item = &'static str> {
    ssa_passes().chain(codegen::STAGES)
}

/// A pass's name as it is written in a flag.
pub fn flag_name(pass: &str) -> String {
    pass.replace(' ', "_")
}

/// The passes that a name in a flag stands for, of those to which the action applies.
pub(crate) fn select(
    name: &str,
    action: &str,
    eligible: impl IntoIterator<Item = &'static str>,
) -> Result<Vec<&'static str>, String> {
    let wanted = name.replace(['_', '-'], " ");
    let found = Vec::from_iter(eligible.into_iter().filter(|&pass| name == "all" || pass == wanted));
    let known = || timed_passes().chain([STACK_ALLOC]);
    match () {
        () if !found.is_empty() => Ok(found),
        () if !known().any(|pass| pass == wanted) => {
            let nearest = known().min_by_key(|pass| strsim::damerau_levenshtein(pass, &wanted)).unwrap_or_default();
            Err(format!("there is no pass {name}; the nearest is {}", flag_name(nearest)))
        }
        () if action == "off" => Err(format!("the pass {name} is required")),
        () => Err(format!("the pass {name} has no setting {action}")),
    }
}

impl Settings {
    /// Each setting is `name` or `name=value`.
    pub fn parse(settings: &[String]) -> Result<Self, String> {
        let mut parsed = Self::default();
        for setting in settings.iter().filter(|setting| !setting.is_empty()) {
            let listed = "-gcflags=-d=ssa/help lists the settings";
            parsed.add(setting).map_err(|problem| format!("-d={setting}: {problem}; {listed}"))?;
        }
        Ok(parsed)
    }

    fn add(&mut self, setting: &str) -> Result<(), String> {
        // No build has these checks.
        if setting == "checkptr=0" {
            return Ok(());
        }
        if let Some(func) = setting.strip_prefix("maymorestack=") {
            self.stack_hook = Some(func.to_owned());
            return Ok(());
        }
        let (name, value) = setting.split_once(['=', ':']).unwrap_or((setting, "1"));
        let name = name.strip_prefix("ssa/").ok_or("unknown setting")?;
        let (pass, action) = name.split_once('/').unwrap_or((name, "debug"));
        let level: u8 = value.parse().map_err(|_| format!("{value} is not a level"))?;
        let set = |list: &mut Vec<_>, passes: Vec<&'static str>, is_on: bool| {
            list.retain(|pass| !passes.contains(pass));
            list.extend(passes.into_iter().filter(|_| is_on));
        };
        match (pass, action) {
            ("check", "on") => self.verify = level > 0,
            ("check", "off") => self.verify = level == 0,
            (_, "off") => set(&mut self.off, select(pass, action, optional_passes())?, level > 0),
            (_, "on") => set(&mut self.off, select(pass, action, optional_passes())?, level == 0),
            (_, "time") => set(&mut self.timed, select(pass, action, timed_passes())?, level > 0),
            (_, "crash") => set(&mut self.crash, select(pass, action, ssa_passes())?, level > 0),
            (_, "debug") => {
                self.levels.extend(select(pass, action, ssa_passes())?.into_iter().map(|pass| (pass, level)))
            }
            _ => return Err(format!("a pass has no setting {action}")),
        }
        Ok(())
    }

    /// How much the pass is to say.
    pub(crate) fn level(&self, pass: &str) -> u8 {
        self.levels.iter().rfind(|given| given.0 == pass).map_or(0, |given| given.1)
    }

    pub fn asks_for_reports(&self) -> bool {
        !self.timed.is_empty() || self.levels.iter().any(|given| given.1 > 0)
    }

    /// The answer to `-d=ssa/help`.
    pub fn help() -> String {
        let mut text = String::from(
            "\
Usage: -gcflags=[pattern=]-d=setting[,setting...]

\tssa/check_bce/debug=1   list the bounds checks that are left
\tssa/check_bce/debug=2   the same, with the fact that each one lacks
\tssa/PASS/debug=1        list what a pass does, such as what prove proves
\tssa/PASS/debug=2        the same, with the reasons
\tssa/PASS/off            skip an optional pass; /on takes that back
\tssa/PASS/time           print the time that a pass takes in each function
\tssa/PASS/crash          raise an internal error in a pass
\tssa/check/on            verify the code after every pass
\tmaymorestack=FUNC       call a function before each stack check
\tssa/help                print this text

PASS is all, or one of:

",
        );
        let optional = optional_passes();
        for pass in timed_passes().chain([STACK_ALLOC]) {
            let kind = if optional.contains(&pass) { "optional" } else { "required" };
            let _ = writeln!(text, "\t{:24}{kind}", flag_name(pass));
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Settings, String> {
        Settings::parse(&Vec::from_iter(text.split(',').map(str::to_owned)))
    }

    #[test]
    fn later_settings_take_back_earlier_ones() {
        let settings = parse("ssa/all/off,ssa/prove/on,ssa/check_bce,ssa/prove/debug=2,ssa/prove/debug=0").unwrap();
        assert!(settings.off.contains(&INLINE) && !settings.off.contains(&"prove"));
        assert_eq!((settings.level(CHECK_BCE), settings.level("prove")), (1, 0));
    }

    #[test]
    fn says_what_is_wrong() {
        for (setting, problem) in [
            ("ssa/porve/off", "the nearest is prove"),
            ("ssa/regalloc/off", "the pass regalloc is required"),
            ("ssa/prove/loud", "no setting loud"),
            ("ssa/prove/debug=x", "x is not a level"),
            ("wb", "unknown setting"),
        ] {
            assert!(parse(setting).err().is_some_and(|message| message.contains(problem)), "{setting}");
        }
    }
}

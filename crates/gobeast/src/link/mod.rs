//! The link action: compiles the whole program, then has the real linker put it together.

mod constants;
pub(crate) mod modes;
mod objects;
pub(crate) mod progress;
mod roots;
mod store;

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use base::Name;
use cache::Salt;
use program::meter::step;
use world::World;

use self::store::Store;
use crate::failure::Failure;
use crate::flags::{self, Flag};
use crate::importcfg::{ImportConfig, open_archive};
use crate::reports::{self, Request};
use crate::{support, trace};

const VALUED: &str = "B D E H I L R T X benchmark benchmarkprofile buildid buildmode capturehostobjs cpuprofile \
                      debugtextsize debugtramp extar extld extldflags funcalign importcfg installsuffix k libgcc \
                      linkmode macos macsdk memprofile memprofilerate o pluginpath r randlayout strictdups tmpdir";

/// Everything that decides the linked program and that the go command does not know of.
pub(crate) fn cache_key() -> String {
    fingerprint(|name| is_setting(name) || reports::VARIABLES.contains(&name)) + &reports::link_key()
}

fn is_setting(variable: &str) -> bool {
    variable.starts_with("GOBEAST")
        && !variable.starts_with(store::VARIABLES)
        && !reports::VARIABLES.contains(&variable)
        && ![progress::VARIABLE, trace::VARIABLE].contains(&variable)
}

/// Stands for this compiler and some of its environment.
fn fingerprint(counts: impl Fn(&str) -> bool) -> String {
    let settings = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(&counts));
    let settings = settings.map(|(name, value)| format!(" {name:?}={value:?}"));
    let mut settings = Vec::from_iter(settings);
    settings.sort();
    env!("LINK_FINGERPRINT").to_owned() + &settings.concat()
}

/// Gives the linker's exit code.
pub(crate) fn run(linker: &OsStr, args: &[String]) -> Result<i32, Failure> {
    progress::shown_during(|| link(linker, args))
}

fn link(linker: &OsStr, args: &[String]) -> Result<i32, Failure> {
    support::check_environment()?;
    let (flags, inputs) = flags::split(args, VALUED)?;
    flags.iter().try_for_each(support::check_flag)?;
    let last = |name: &str| flags.iter().rfind(|flag| flag.name == name);
    let (Some(importcfg), Some(output), [main]) = (last("importcfg"), last("o"), inputs) else {
        return Err(Failure::new("link needs -importcfg, -o and one archive"));
    };

    let imports = ImportConfig::read(importcfg.value)?;
    let paths = imports.files.values().filter(|&path| path != main).chain([main]).map(String::as_str);
    let definitions = flags.iter().filter(|flag| flag.name == "X").filter_map(|flag| flag.value.split_once('='));
    let set_by_linker = Vec::from_iter(definitions.map(|(name, _)| name.to_owned()));
    let world = step("loading", || open_world(paths, &set_by_linker))?;
    if last("checklinkname").is_none_or(Flag::is_on)
        && let Some((package, symbol)) = world.forbidden_linkname()
    {
        return Err(Failure::verbatim(format!("link: {package}: invalid reference to {symbol}\n")));
    }

    let header_line = objects::header_line(world)?;
    // The linker's abbreviations differ in the older version of DWARF.
    let dwarf = header_line.split([':', ',']).any(|experiment| experiment == "dwarf5")
        && !last("w").or(last("s")).is_some_and(Flag::is_on);
    let request = Request::from_environment()?;
    let (options, store) = prepare(world, dwarf, request.as_ref())?;
    let cache = store.as_ref().map(|store| store.cache);
    let program::Output { contents, reports } =
        program::compile(world, &roots::roots(world, &options), &options, cache)
            .map_err(|message| Failure::verbatim(format!("{}\n", message.trim_end())))?;
    // After a broken assertion the next link is much the same.
    reports::deliver(world, reports, request.as_ref(), true).inspect_err(|_| store.iter().for_each(Store::save))?;

    let near_output = Path::new(output.value).parent().unwrap_or(Path::new(""));
    let dir =
        tempfile::tempdir_in(near_output).map_err(|error| Failure::io("write in", near_output.display(), error))?;
    let stage = objects::Stage { world, options: &options, header_line: &header_line, contents, dir: dir.path() };
    let staged = step("writing objects", || stage.write(&imports.other_lines))?;
    let mut command = Command::new(linker);
    // Packages share an object, so the linker cannot tell which one a linkname comes from.
    command
        .args(&args[..args.len() - 1])
        .args((!dwarf).then_some("-w"))
        .args(["-checklinkname=0", "-importcfg"])
        .args([staged.importcfg, staged.main]);
    let status = step("linking", || {
        let running = command.spawn();
        store.inspect(Store::save);
        running.and_then(|mut child| child.wait())
    });
    let status = status.map_err(|error| Failure::io("run", linker.display(), error))?;

    Ok(status.code().unwrap_or(2))
}

/// Makes the reports of packages that are not linked. Of the archives' packages, the user has `named` some, and has yet
/// to hear of those that are `reported`.
pub(crate) fn inspect(
    archives: &[&str],
    named: &[Name],
    reported: &[Name],
    request: Option<&Request>,
) -> Result<(), Failure> {
    let world = open_world(archives.iter().copied(), &[])?;
    let (options, store) = prepare(world, true, request)?;
    let cache = store.as_ref().map(|store| store.cache);
    let reports = program::inspect(world, named, reported, &options, cache).map_err(Failure::new)?;
    store.inspect(Store::save);
    reports::deliver(world, reports, request, false)
}

fn open_world<'a>(paths: impl Iterator<Item = &'a str>, set_by_linker: &[String]) -> Result<&'static World, Failure> {
    let loader = Arc::default();
    let archives = paths.map(|path| open_archive(path, &loader)).collect::<Result<_, _>>().map_err(Failure::new)?;
    let mut world = World::new(archives, set_by_linker);
    world.place_goroot(&env::var("GOROOT").unwrap_or_default());
    Ok(Box::leak(Box::new(world)))
}

/// Reads the settings, opens the cache and starts the threads.
fn prepare(
    world: &'static World,
    dwarf: bool,
    request: Option<&Request>,
) -> Result<(program::Options, Option<Store>), Failure> {
    let modes::Modes { beast, stack } = modes::Modes::read()?;
    let profile = world.find_package("main".into()).filter(|_| beast).map_or("", |main| &main.options.profile);
    let options = program::Options {
        profile: program::Profile::parse(profile).map_err(Failure::new)?,
        has_profile: !profile.is_empty(),
        platform: support::platform(world.packages().iter().any(|package| package.options.shared))?,
        dwarf,
        beast,
        stack,
        ssa_func: request.map(Request::name),
        switches: reports::switches()?,
        survey: crate::explain::mailbox::request()?,
    };
    let store = Store::open(world, Salt::new(world, &(fingerprint(is_setting), &options)))?;
    let threads = rayon::ThreadPoolBuilder::new().stack_size(syntax::STACK_BYTES).use_current_thread();
    threads.build_global().map_err(|error| Failure::io("start", "threads", error))?;
    Ok((options, store))
}

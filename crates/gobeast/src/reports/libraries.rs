//! Reports on the packages that a build names and that none of its programs contains.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use std::process::Command;

use base::Name;
use serde::Deserialize;

use super::Request;
use crate::failure::Failure;
use crate::go_flags::GoLine;
use crate::{link, subcommand};

/// The flags of a build that `go list` lacks, or that would make it repeat work or output.
pub(super) const BUILD_ONLY: [&str; 10] = ["C", "a", "beast", "stack", "json", "o", "off", "v", "work", "x"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Listed {
    import_path: String,
    name: String,
    /// The archive.
    export: String,
    deps: Vec<String>,
    dep_only: bool,
}

pub(super) fn report(line: &GoLine, go: &dyn Fn(&str) -> Command, request: Option<&Request>) -> Result<(), Failure> {
    let args = line.without(&BUILD_ONLY);
    // Only programs can be installed by version.
    if args
        .last()
        .is_some_and(|arg| !arg.to_string_lossy().starts_with(['-', '.', '/']) && arg.to_string_lossy().contains('@'))
    {
        return Ok(());
    }
    let list = |args: &[&OsString]| {
        subcommand::json::<Listed>(
            go("list").args(["-export", "-deps", "-json=ImportPath,Name,Export,Deps,DepOnly"]).args(args),
        )
    };
    let packages = list(&args)?;
    let (programs, libraries): (Vec<_>, Vec<_>) =
        packages.iter().filter(|package| !package.dep_only).partition(|package| package.name == "main");
    // A package that is built for one program's profile is listed as `path [program]`.
    let linked = programs.iter().flat_map(|program| &program.deps).filter_map(|path| path.split(' ').next());
    let linked = BTreeSet::from_iter(linked);
    let libraries = Vec::from_iter(libraries.into_iter().filter(|package| !linked.contains(&*package.import_path)));
    if libraries.is_empty() {
        return Ok(());
    }

    let needed =
        BTreeSet::from_iter(libraries.iter().flat_map(|library| library.deps.iter().chain([&library.import_path])));
    // All code calls the runtime. It is listed apart, since `-gcflags` would apply to it if it were named with the rest.
    let runtime = if needed.contains(&"runtime".to_owned()) { Vec::new() } else { list(&[&"runtime".into()])? };
    let chosen = runtime.iter().chain(packages.iter().filter(|package| needed.contains(&package.import_path)));
    let archives = BTreeMap::from_iter(chosen.map(|package| (&package.import_path, &*package.export)));

    for settings in subcommand::json::<BTreeMap<String, String>>(
        go("env").args(["-json", "GOCACHE", "GOROOT"]).args(platform::SETTINGS),
    )? {
        // SAFETY: no other thread runs yet.
        settings.iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) });
    }
    let archives = Vec::from_iter(archives.into_values().filter(|path| !path.is_empty()));
    let named = Vec::from_iter(libraries.iter().map(|library| Name::new(&library.import_path)));
    let reported =
        Vec::from_iter(needed.into_iter().filter(|path| !linked.contains(path.as_str())).map(|path| Name::new(path)));
    crate::on_large_stack(|| link::inspect(&archives, &named, &reported, request))
}

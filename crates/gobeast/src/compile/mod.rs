//! The compile action: from the source of one package to its archive. No machine code is made here.

mod assembly;
mod coverage;
mod fast_paths;
mod options;
mod paths;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use archive::{Contents, Loader, Summary};
use base::{Assertion, Diagnostic, HashMap, Name, Pos};
use serde::Deserialize;

use self::options::Options;
pub(crate) use self::options::{asks_for_help, debug_settings};
use crate::failure::Failure;
use crate::importcfg::{ImportConfig, open_archive};
use crate::{files, support};

/// How many errors are shown without `-e`.
const MAX_ERRORS: usize = 10;

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct EmbedConfig {
    patterns: BTreeMap<String, Vec<String>>,
    files: BTreeMap<String, String>,
}

pub(crate) fn run(args: &[String]) -> Result<(), Failure> {
    support::check_environment()?;
    let mut options = Options::parse(args)?;
    let report = |source: &syntax::Package, errors| source_errors(source, errors, options.all_errors);

    let mut source = syntax::Package::default();
    let mut errors = Vec::new();
    for path in options.files {
        errors.extend(source.parse_file(path, files::read(path)?).err().unwrap_or_default());
    }
    for (name, text) in fast_paths::files(&options.path).filter(|_| options.stored.std) {
        errors.extend(source.parse_file(&name, text).err().unwrap_or_default());
    }
    if !errors.is_empty() {
        return Err(report(&source, errors));
    }

    let imports = options.importcfg.map(ImportConfig::read).transpose()?.unwrap_or_default();
    let importer = &mut importer(&imports);
    let Options { path, lang, complete, .. } = options;
    let config = check::Config { path, lang, complete, origin: options.origin(), importer };
    let checked = check::check(&source, config).map_err(|errors| report(&source, errors))?;

    let embed: EmbedConfig = options.embedcfg.map(files::read_json).transpose()?.unwrap_or_default();
    let read =
        &|name: &str| std::fs::read(embed.files.get(name).map_or(name, String::as_str)).map_err(|e| e.to_string());
    let coverage = options.coveragecfg.map(|path| coverage::read(path, options.path)).transpose()?;
    options.stored.counter_prefix = coverage.as_ref().map(|&(_, prefix)| prefix);
    let goroot = std::env::var_os("GOROOT").filter(|dir| !dir.is_empty());
    let recorded = |path| paths::recorded_path(path, options.trimpath, goroot.as_ref().map(Path::new));
    let config = treegen::Config {
        files: source.file_table.iter().map(|file| recorded(&file.path).into()).collect(),
        embeds: treegen::Embeds { patterns: &embed.patterns, read },
        coverage: coverage.as_ref().map(|(coverage, _)| coverage),
    };
    if options.is_reported {
        let real =
            Vec::from_iter(source.file_table.iter().map(|file| Name::from(paths::recorded_path(&file.path, "", None))));
        // Generated files are in a directory that is different in each build.
        let lasts = |(real, recorded): (Name, &Name)| if recorded.contains('/') { real } else { *recorded };
        let files = Vec::from_iter(real.into_iter().zip(&config.files).map(lasts));
        options.stored.source_files = if files == config.files { Vec::new() } else { crate::reports::portable(files) };
    }
    options.stored.disabled_directives =
        source.files.iter().flat_map(|file| &file.disabled_directives).copied().collect();
    // The cover tool puts statements between a comment and its loop.
    if coverage.is_none() {
        options.stored.assertions = assertions(&source, &options.path).map_err(|errors| report(&source, errors))?;
    }
    let output = treegen::generate(&source, &checked, config).map_err(|error| report(&source, vec![error]))?;

    if let Some(path) = options.asmhdr {
        files::write(Path::new(path), assembly::header(&checked.package).as_bytes())?;
    }
    let assembly_defs = options.symabis.map(assembly::read_definitions).transpose()?.unwrap_or_default();
    let archive = archive::write(&Contents {
        build_id: options.build_id,
        summary: &Summary { info: output.info, options: options.stored, assembly_defs },
        package: &checked.package,
        funcs: &output.funcs,
        vars: &output.vars,
    });
    files::write(Path::new(options.output), &archive)?;
    // The process is about to end, and freeing these trees takes a good part of the time that making them took.
    std::mem::forget((output.funcs, output.vars, checked));
    std::mem::forget(source);
    Ok(())
}

/// Those of other people's modules are left out: they must not fail a build that cannot change them.
fn assertions(source: &syntax::Package, package: &str) -> Result<Vec<Assertion>, Vec<Diagnostic>> {
    let downloads = std::env::var_os("GOMODCACHE").filter(|dir| !dir.is_empty());
    let vendored = Path::new("vendor").join(package);
    let is_own = |pos: Pos| {
        let path = Path::new(source.file_table[pos.file as usize].path.as_str());
        !downloads.as_ref().is_some_and(|dir| path.starts_with(dir))
            && !path.parent().is_some_and(|dir| dir.ends_with(&vendored))
    };
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for comment in source.files.iter().flat_map(|file| &file.assertions) {
        match comment {
            Ok(assertion) => found.extend(is_own(assertion.pos).then_some(*assertion)),
            Err(error) => errors.extend(is_own(error.pos).then(|| error.clone())),
        }
    }
    if errors.is_empty() { Ok(found) } else { Err(errors) }
}

fn importer(config: &ImportConfig) -> impl FnMut(&str) -> Result<&'static types::Package, String> {
    let loader = Arc::new(Loader::default());
    let mut loaded = HashMap::<String, &'static types::Package>::default();
    move |path| {
        let path = config.renames.get(path).map_or(path, String::as_str);
        if let Some(&package) = loaded.get(path) {
            return Ok(package);
        }
        let archive = open_archive(config.files.get(path).ok_or("the build has no such package")?, &loader)?;
        let package = Box::leak(Box::new(archive.package(|name| name.starts_with(char::is_uppercase))));
        Ok(*loaded.entry(path.into()).or_insert(package))
    }
}

fn source_errors(source: &syntax::Package, mut errors: Vec<Diagnostic>, all: bool) -> Failure {
    let file = |error: &Diagnostic| source.file_table.get(error.pos.file as usize).map_or(Name::default(), |f| f.path);
    errors.sort_by_key(|error| (file(error), error.pos));
    errors.dedup();
    let shown = if all { errors.len() } else { errors.len().min(MAX_ERRORS) };
    let mut text = String::new();
    for error in &errors[..shown] {
        let _ = writeln!(text, "{}: {}", source.describe(error.pos), error.message);
    }
    if shown < errors.len() {
        let _ = writeln!(text, "{}: too many errors", source.describe(errors[shown - 1].pos));
    }
    Failure::verbatim(text)
}

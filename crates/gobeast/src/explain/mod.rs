//! `gobeast explain`: builds the packages, has each link survey its program, and shows what they have found.

mod filter;
pub(crate) mod mailbox;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use explain::{Assembly, Diff, Place, Profile, Report, Survey};
use program::SurveyRequest;
use serde::Deserialize;

use self::filter::Filter;
use self::mailbox::Mailbox;
use crate::failure::Failure;
use crate::go_flags::GoLine;
use crate::reports::Paths;
use crate::{files, subcommand};

pub(crate) const USAGE: &str = "\
usage: gobeast explain [flags] [build flags] [packages]

Lists the heap allocations, bounds checks, indirect calls, calls not inlined and loops
not vectorized that are left in your code, the hottest first, each with its causes.

\t-test            explain the packages' test binaries
\t-profile FILE    rank by a CPU or allocation profile
\t-kind LIST       only these of alloc,bounds,indirect,call,loop,directive
\t-func TEXT       only functions whose name contains the text
\t-at FILE[:LINE]  only this file or line
\t-top N           list N findings, or all for 0 (default 8)
\t-html FILE       write a page with the annotated source and the assembly
\t-json            print all findings as JSON
\t-diff OLD.json   compare with earlier JSON, and exit with 1 if there is a new finding
";

const VALUED: [&str; 7] = ["profile", "kind", "func", "at", "top", "html", "diff"];
const SWITCHES: [&str; 2] = ["test", "json"];
const DEFAULT_TOP: usize = 8;

/// Gives the exit code.
pub(crate) fn run(args: &[OsString]) -> Result<i32, Failure> {
    let line = subcommand::parse(args, &VALUED, USAGE)?;
    let (filter, top) = (Filter::new(&line)?, subcommand::number(&line, "top")?);
    let profile =
        line.last("profile").map(|path| read(path, Profile::parse).map(|profile| (path, profile))).transpose()?;
    let old = line.last("diff").map(|path| read(path, Report::from_json)).transpose()?;
    if old.is_some() && (line.is_on("json") || profile.is_some()) {
        return Err(Failure::new("-diff cannot be combined with -json or -profile"));
    }

    let Survey { findings, mut assembly, files } = survey(&line)?;
    let mut report = Report::new(findings);
    if let Some((path, profile)) = &profile {
        let hint = if line.is_on("test") { "" } else { "; a profile of a test or a benchmark needs -test" };
        report.rank_by(profile, &files).map_err(|problem| Failure::io("use", path, problem + hint))?;
    }
    let sources = localize(&mut report, &mut assembly);
    filter.apply(&mut report);
    if let Some(path) = line.last("html") {
        files::write(Path::new(path), report.html(&sources, &assembly).as_bytes())?;
    }
    if let Some(mut old) = old {
        filter.apply(&mut old);
        let diff = Diff::new(&old, &report);
        subcommand::print(&diff.to_string());
        return Ok(i32::from(!diff.lost.is_empty()));
    }
    subcommand::print(&match line.last("html") {
        _ if line.is_on("json") => report.to_json(),
        Some(path) => format!("Wrote {} findings to {path}\n", report.findings.len()),
        None => report
            .text(Some(top.unwrap_or(DEFAULT_TOP)).filter(|&top| top > 0), top != Some(0) && line.last("at").is_none()),
    });
    Ok(0)
}

fn read<T>(path: &str, parse: fn(&[u8]) -> Result<T, String>) -> Result<T, Failure> {
    parse(&files::read(path)?).map_err(|problem| Failure::io("read", path, problem))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Listed {
    import_path: String,
    name: String,
    dep_only: bool,
    module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Module {
    main: bool,
}

fn survey(line: &GoLine) -> Result<Survey, Failure> {
    let (flags, is_test) = (line.only_flags(&[&VALUED[..], &SWITCHES, &["C"]].concat()), line.is_on("test"));
    let mut list = subcommand::own("list")?;
    list.args(["-deps", "-json=ImportPath,Name,DepOnly,Module"])
        .args(is_test.then_some("-test"))
        .args(&flags)
        .args(line.operands());
    let listed = subcommand::json::<Listed>(&mut list)?;
    if listed.is_empty() {
        return Err(Failure::new("no package matches"));
    }
    let has_program = listed.iter().any(|package| package.name == "main");
    let compiled_as = |package: &Listed| match package.import_path.split(' ').next() {
        // A package that is compiled for one test is listed as `path [test]`.
        Some(path) if is_test || package.name != "main" => path.to_owned(),
        _ => "main".to_owned(),
    };
    let packages = listed.iter().filter(|package| !package.dep_only || package.module.main).map(compiled_as).collect();

    let mailbox = Mailbox::new(&SurveyRequest { packages, assembly: line.last("html").is_some() })?;
    let mut build = subcommand::own(if is_test { "test" } else { "build" })?;
    if is_test {
        build.args(["-exec=true", "-count=1", "-vet=off"]);
    } else if has_program {
        build.arg("-o").arg(mailbox.path().join("programs/"));
    }
    build.args(&flags).arg("-trimpath=false").args(line.operands()).env(mailbox::VARIABLE, mailbox.path());
    subcommand::output(&mut build)?;
    let problem =
        if is_test { "these packages have no test files" } else { "these packages have only test files; add -test" };
    let survey = mailbox.collect()?.filter(|survey| !survey.files.is_empty());
    survey.ok_or_else(|| Failure::new(problem))
}

/// Names files as the go command does, and quotes each finding's line. Gives the text of the user's files.
fn localize(report: &mut Report, assembly: &mut [Assembly]) -> BTreeMap<String, String> {
    let (mut paths, mut sources) = (Paths::here(), BTreeMap::new());
    report.findings.iter_mut().for_each(|finding| paths.shorten_finding(finding));
    assembly.iter_mut().for_each(|code| code.file = paths.shorten(code.file.as_str().into()));
    for file in report.findings.iter().map(|finding| &finding.place.file).chain(assembly.iter().map(|code| &code.file))
    {
        // Generated files, and those that a `//line` directive names, may not be there.
        sources.entry(file.clone()).or_insert_with(|| files::read_text(file).unwrap_or_default());
    }
    let lines = BTreeMap::from_iter(sources.iter().map(|(file, text)| (file, Vec::from_iter(text.lines()))));
    for finding in &mut report.findings {
        let Place { file, line, .. } = &finding.place;
        finding.source = lines[file].get((*line as usize).wrapping_sub(1)).map_or("", |text| text.trim()).to_owned();
    }
    sources
}

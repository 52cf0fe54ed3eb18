//! Type-checks real packages from source, as the go command lists them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use gobeast_check::{Checked, Config, Origin, check};
use serde::Deserialize;
use syntax::GoVersion;

#[derive(Deserialize, Default)]
#[serde(rename_all = "PascalCase", default)]
struct Listed {
    import_path: String,
    dir: PathBuf,
    go_files: Vec<String>,
    import_map: HashMap<String, String>,
}

pub(crate) fn go(args: &[&str]) -> String {
    let mut command = Command::new("go");
    command.args(args).env("GOTOOLCHAIN", "go1.27.3").env("CGO_ENABLED", "0").current_dir(std::env::temp_dir());
    let output = command.output().expect("the go command runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn on_big_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(syntax::STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

pub(crate) type Packages = HashMap<String, &'static types::Package>;

/// Checks the packages that `go list -deps` gives for `args`, which must all be valid, and shows each to `inspect`.
pub(crate) fn check_listed(args: &[&str], mut inspect: impl FnMut(&syntax::Package, &Checked<'_>)) -> Packages {
    let json = go(&[&["list", "-deps", "-pgo=off", "-json=ImportPath,Dir,GoFiles,ImportMap"], args].concat());
    let mut packages = Packages::new();
    let mut errors = Vec::new();
    for listed in serde_json::Deserializer::from_str(&json).into_iter::<Listed>().map(Result::unwrap) {
        if listed.import_path == "unsafe" || listed.import_path.ends_with(".test") {
            continue;
        }
        let mut syntax = syntax::Package::default();
        let parsed = listed.go_files.iter().try_for_each(|file| {
            let path = listed.dir.join(file);
            syntax.parse_file(path.to_str().unwrap(), std::fs::read(&path).unwrap())
        });
        let mut lacks_import = false;
        let importer = &mut |path: &str| {
            let found = packages.get(listed.import_map.get(path).map_or(path, String::as_str)).copied();
            lacks_import |= found.is_none();
            found.ok_or_else(String::new)
        };
        // A variant built for a test is listed as `path [path.test]`.
        let path = listed.import_path.split(' ').next().unwrap().into();
        match parsed.and_then(|()| {
            check(&syntax, Config { path, lang: GoVersion::LATEST, complete: false, origin: Origin::Runtime, importer })
        }) {
            Ok(checked) => {
                inspect(&syntax, &checked);
                packages.insert(listed.import_path, Box::leak(Box::new(checked.package)));
            }
            Err(_) if lacks_import && !errors.is_empty() => {}
            Err(found) => {
                errors.extend(
                    found.iter().take(5).map(|error| format!("{}: {}", syntax.describe(error.pos), error.message)),
                );
            }
        }
    }
    assert!(errors.is_empty(), "valid code was rejected:\n{}", errors.join("\n"));
    packages
}

//! The paths by which the user knows source files.

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use base::{HashMap, Name};
use world::World;

const CHECKOUT: &str = "$CHECKOUT/";

/// The workspace or module that the go command runs in.
fn checkout() -> Option<PathBuf> {
    let here = Paths::here().here;
    ["go.work", "go.mod"]
        .iter()
        .find_map(|name| here.ancestors().find(|dir| dir.join(name).exists()))
        .map(PathBuf::from)
}

/// Names files for an archive. Under `-trimpath` the go command shares one archive between all copies of a checkout.
pub(crate) fn portable(files: Vec<Name>) -> Vec<Name> {
    let Some(checkout) = checkout() else { return files };
    let name = |file: Name| {
        Path::new(file.as_str())
            .strip_prefix(&checkout)
            .map_or(file, |rest| format!("{CHECKOUT}{}", rest.display()).into())
    };
    files.into_iter().map(name).collect()
}

pub(crate) struct Paths {
    here: PathBuf,
    /// Where the files are whose recorded names `-trimpath` has changed.
    untrimmed: HashMap<Name, Name>,
    shortened: HashMap<Name, String>,
}

impl Paths {
    pub(super) fn new(world: &World) -> Self {
        let pairs = world.packages().iter().flat_map(|package| package.files.iter().zip(&package.options.source_files));
        let checkout = checkout().unwrap_or_default();
        let place = |file: Name| {
            file.strip_prefix(CHECKOUT).map_or(file, |rest| format!("{}/{rest}", checkout.display()).into())
        };
        Self { untrimmed: pairs.map(|(&recorded, &real)| (recorded, place(real))).collect(), ..Self::here() }
    }

    pub(crate) fn here() -> Self {
        let physical = env::current_dir().unwrap_or_default();
        // The go command goes by the shell's name for the directory.
        let logical =
            env::var_os("PWD").map(PathBuf::from).filter(|dir| dir.canonicalize().is_ok_and(|dir| dir == physical));
        Self { here: logical.unwrap_or(physical), untrimmed: HashMap::default(), shortened: HashMap::default() }
    }

    pub(super) fn real(&self, file: Name) -> &'static Path {
        Path::new(self.untrimmed.get(&file).unwrap_or(&file).as_str())
    }

    pub(super) fn read(&self, file: Name) -> Result<String, String> {
        let bytes = fs::read(self.real(file)).map_err(|error| format!("cannot read {file}: {error}"))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub(crate) fn shorten_finding(&mut self, finding: &mut explain::Finding) {
        for place in finding.causes.iter_mut().map(|cause| &mut cause.place).chain([&mut finding.place]) {
            place.file = self.shorten(place.file.as_str().into());
        }
    }

    pub(crate) fn shorten(&mut self, file: Name) -> String {
        let real = self.real(file);
        self.shortened.entry(file).or_insert_with(|| shorten(real, &self.here).display().to_string()).clone()
    }
}

/// Chains of causes often lead into the standard library, whose folder has a long name that differs between machines.
pub(super) fn abbreviate_goroot<'a>(findings: impl Iterator<Item = &'a mut explain::Finding>) {
    let Some(goroot) = env::var_os("GOROOT").filter(|dir| !dir.is_empty()) else { return };
    for cause in findings.flat_map(|finding| &mut finding.causes) {
        if let Ok(rest) = Path::new(&cause.place.file).strip_prefix(&goroot) {
            cause.place.file = format!("$GOROOT/{}", rest.display());
        }
    }
}

/// As the go command does with a compiler's messages: relative to `here`, if that makes the directory's name shorter.
fn shorten(file: &Path, here: &Path) -> PathBuf {
    let Some((dir, name)) = file.parent().zip(file.file_name()).filter(|_| file.is_absolute()) else {
        return file.into();
    };
    let shared = dir.components().zip(here.components()).take_while(|(a, b)| a == b).count();
    let ups = here.components().skip(shared).map(|_| Component::ParentDir);
    let relative = Some(PathBuf::from_iter(ups.chain(dir.components().skip(shared))));
    let relative = relative.filter(|path| path != Path::new("")).unwrap_or_else(|| ".".into());
    if relative.as_os_str().len() < dir.as_os_str().len() { relative.join(name) } else { file.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_relative_if_that_is_shorter() {
        let short = |file| shorten(Path::new(file), Path::new("/home/app/cmd")).display().to_string();
        assert_eq!(short("/home/app/cmd/a.go"), "./a.go");
        assert_eq!(short("/home/app/cmd/x/a.go"), "x/a.go");
        assert_eq!(short("/home/app/lib/a.go"), "../lib/a.go");
        assert_eq!(short("/go/fmt/a.go"), "/go/fmt/a.go");
        assert_eq!(short("_testmain.go"), "_testmain.go");
    }
}

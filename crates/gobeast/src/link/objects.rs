//! Writes the archives that the real linker reads.
//!
//! The runtime's archive holds all Go code and data, cut into objects that are written in parallel. Every other package keeps
//! an archive of its own, with an empty object and what the assembler and the C compiler made, because the linker detects cgo
//! package by package.
//! Functions built under `-N` are the exception: they go in their own package's object, because debuggers read from
//! each object's compile unit whether its code is optimized.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use archive::ar;
use base::{HashMap, Name};
use goobj::{CompileUnit, ObjectHeader, PackageDetails, SymRef, Symbol};
use ir::{Abi, Sym};
use program::{Contents, PackedFunction, meter};
use world::{Package, World};

use super::constants::{self, Constant};
use super::roots::exported_name;
use crate::failure::Failure;

pub(super) struct Staged {
    pub(super) importcfg: PathBuf,
    pub(super) main: PathBuf,
}

/// For each object. Threads write a few objects each at a time, so little is ever unpacked.
const FUNCTIONS: usize = 1000;
const OTHER_SYMBOLS: usize = 20_000;
const OBJECTS_PER_THREAD: usize = 4;

pub(super) struct Stage<'a> {
    pub(super) world: &'a World,
    pub(super) options: &'a program::Options,
    pub(super) header_line: &'a str,
    pub(super) contents: Contents,
    pub(super) dir: &'a Path,
}

enum Share<'a> {
    Functions(&'a [&'a PackedFunction]),
    Others(&'a [Symbol]),
}

impl Stage<'_> {
    /// `other_lines` are those of the go command's importcfg that name no package.
    pub(super) fn write(mut self, other_lines: &str) -> Result<Staged, Failure> {
        let inlined = Arc::new(std::mem::take(&mut self.contents.inlined));
        let unit = self.options.dwarf.then_some(CompileUnit { inlined, package: None });
        let header = ObjectHeader { header_line: self.header_line.to_owned(), unit, ..ObjectHeader::default() };
        let mut by_package = HashMap::<Option<Name>, Vec<&PackedFunction>>::default();
        self.contents
            .functions
            .iter()
            .for_each(|function| by_package.entry(function.package).or_default().push(function));
        let functions = |package: Option<Name>| by_package.get(&package).map_or(&[][..], Vec::as_slice);

        let packages = self.world.packages();
        let written = meter::in_parallel(packages.iter().collect(), |package| {
            let path = self.archive_path(package);
            let object = self.object(
                &self.first_header(package, header.clone()),
                Share::Functions(functions(Some(package.info.path))),
            );
            let members = std::iter::once(member(&object)).chain(package.archive.appended_members().iter().copied());
            fs::write(&path, ar::write(members)).map_err(|error| Failure::io("write", path.display(), error))
        });
        written.into_iter().collect::<Result<(), _>>()?;

        let runtime = self.archive_path(self.world.package("runtime".into()));
        let shares = functions(None)
            .chunks(FUNCTIONS)
            .map(Share::Functions)
            .chain(self.contents.others.chunks(OTHER_SYMBOLS).map(Share::Others));
        self.append(&runtime, &header, shares).map_err(|error| Failure::io("write", runtime.display(), error))?;

        let mut importcfg = other_lines.to_owned();
        for package in packages {
            let _ = writeln!(importcfg, "packagefile {}={}", package.info.path, self.archive_path(package).display());
        }
        let staged = Staged {
            importcfg: self.dir.join("importcfg"),
            main: self.archive_path(self.world.package("main".into())),
        };
        fs::write(&staged.importcfg, importcfg)
            .map_err(|error| Failure::io("write", staged.importcfg.display(), error))?;
        drop(by_package);
        rayon::spawn(|| drop(self.contents));
        Ok(staged)
    }

    fn archive_path(&self, package: &Package) -> PathBuf {
        self.dir.join(format!("{:x}.a", u128::from_le_bytes(package.stamp.0)))
    }

    fn append<'a>(
        &self,
        archive: &Path,
        header: &ObjectHeader,
        mut shares: impl Iterator<Item = Share<'a>>,
    ) -> io::Result<()> {
        let mut file = fs::File::options().append(true).open(archive)?;
        loop {
            let batch = Vec::from_iter(shares.by_ref().take(OBJECTS_PER_THREAD * rayon::current_num_threads()));
            if batch.is_empty() {
                return Ok(());
            }
            for object in meter::in_parallel(batch, |share| self.object(header, share)) {
                member(&object).append_to(&mut file)?;
            }
        }
    }

    fn object(&self, header: &ObjectHeader, share: Share<'_>) -> Vec<u8> {
        match share {
            Share::Others(symbols) => goobj::write_object(header, symbols),
            Share::Functions(functions) => {
                let symbols = functions.iter().flat_map(|function| function.unpack(&self.options.platform));
                goobj::write_object(header, &Vec::from_iter(symbols))
            }
        }
    }

    fn first_header(&self, package: &Package, mut header: ObjectHeader) -> ObjectHeader {
        let info = &package.info;
        header.unit.iter_mut().for_each(|unit| unit.package = Some(details(package)));
        ObjectHeader {
            is_main: info.path == "main",
            cgo_pragmas: info.cgo_pragmas.iter().map(|pragma| with_abi(self.world, pragma)).collect(),
            imports: info.imports.iter().map(|import| import.to_string()).collect(),
            ..header
        }
    }
}

fn member(object: &[u8]) -> ar::Member<'_> {
    ar::Member { name: b"_go_.o", data: object }
}

/// Delve looks for these words of gc's, to learn the calling convention and whether variables can be trusted.
fn details(package: &Package) -> PackageDetails {
    let is_unoptimized = package.options.no_optimize && !package.is_runtime;
    let flags = format!("gobeast{} regabi", if is_unoptimized { " -N -l" } else { "" });
    let describe = |Constant { name, ty, bits }| (name, SymRef::data(Sym::descriptor(ty).name()), bits);
    let constants = constants::described(package).into_iter().map(describe).collect();
    PackageDetails { package_path: package.info.path, package_name: package.info.name, flags, constants }
}

/// The line that names the release, target and experiments. The assembler spells it exactly as the linker wants it.
pub(super) fn header_line(world: &World) -> Result<String, Failure> {
    let members = world.find_package("runtime".into()).map_or(&[][..], |runtime| runtime.archive.appended_members());
    let object = members.iter().find(|member| member.data.starts_with(b"go object "));
    let line = object.and_then(|object| object.data.split(|&byte| byte == b'\n').next());
    let line = line.ok_or_else(|| Failure::new("the runtime's archive has no assembly"))?;
    Ok(String::from_utf8_lossy(line).into_owned())
}

/// The export of a function with the register ABI must say so, after the name that C sees.
fn with_abi(world: &World, pragma: &[String]) -> Vec<String> {
    let mut words = pragma.to_vec();
    if exported_name(pragma).and_then(|name| world.defined_func(name)).is_some_and(|func| func.abi() == Abi::Internal) {
        words.resize(3, pragma[1].clone());
        words.push("ABIInternal".into());
    }
    words
}

//! Writes the archives that the real linker reads.
//!
//! One object in the runtime's archive holds all Go code and data. Every other package keeps an archive of its own, with
//! an empty object and what the assembler and the C compiler made, because the linker detects cgo package by package.
//! Functions built under `-N` are the exception: they go in their own package's object, because debuggers read from
//! each object's compile unit whether its code is optimized.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use archive::ar;
use base::{HashMap, Name};
use goobj::{CompileUnit, ObjectHeader, SymRef, Symbol};
use ir::{Abi, Sym};
use world::{Package, World};

use super::constants::{self, Constant};
use super::roots::exported_name;
use crate::failure::Failure;

pub(super) struct Staged {
    pub(super) importcfg: PathBuf,
    pub(super) main: PathBuf,
}

/// `other_lines` are those of the go command's importcfg that name no package.
pub(super) fn stage(
    world: &World,
    symbols: &[Symbol],
    header_line: &str,
    dwarf: bool,
    other_lines: &str,
    dir: &Path,
) -> Result<Staged, Failure> {
    let write = |path: &Path, bytes: &[u8]| fs::write(path, bytes).map_err(|e| Failure::io("write", path.display(), e));
    let (mut by_package, runtime) = (HashMap::<Name, Vec<&Symbol>>::default(), Name::new("runtime"));
    for symbol in symbols {
        let source = symbol.func.as_ref().and_then(|func| func.source.as_ref());
        by_package.entry(source.map_or(runtime, |source| source.package)).or_default().push(symbol);
    }
    let staged = Staged { importcfg: dir.join("importcfg"), main: dir.join("main.a") };
    let mut importcfg = other_lines.to_owned();
    for (index, package) in world.packages().iter().enumerate() {
        let info = &package.info;
        let header = ObjectHeader {
            header_line: header_line.to_owned(),
            is_main: info.path == "main",
            cgo_pragmas: info.cgo_pragmas.iter().map(|pragma| with_abi(world, pragma)).collect(),
            imports: info.imports.iter().map(|import| import.to_string()).collect(),
            unit: dwarf.then(|| compile_unit(package)),
        };
        let object = goobj::write_object(&header, &by_package.remove(&info.path).unwrap_or_default());
        let own = ar::Member { name: b"_go_.o", data: &object };
        let path = if header.is_main { staged.main.clone() } else { dir.join(format!("{index}.a")) };
        write(&path, &ar::write(std::iter::once(own).chain(package.archive.appended_members().iter().copied())))?;
        let _ = writeln!(importcfg, "packagefile {}={}", info.path, path.display());
    }
    write(&staged.importcfg, importcfg.as_bytes())?;
    Ok(staged)
}

/// Delve looks for these words of gc's, to learn the calling convention and whether variables can be trusted.
fn compile_unit(package: &Package) -> CompileUnit {
    let is_unoptimized = package.options.no_optimize && !package.is_runtime;
    let flags = format!("gobeast{} regabi", if is_unoptimized { " -N -l" } else { "" });
    let describe = |Constant { name, ty, bits }| (name, SymRef::data(Sym::descriptor(ty).name()), bits);
    let constants = constants::described(package).into_iter().map(describe).collect();
    CompileUnit { package_path: package.info.path, package_name: package.info.name, flags, constants }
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

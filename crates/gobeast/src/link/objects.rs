//! Writes the archives that the real linker reads.
//!
//! One object in the runtime's archive holds all Go code and data. Every other package keeps an archive of its own, with
//! an empty object and what the assembler and the C compiler made, because the linker detects cgo package by package.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use archive::ar;
use goobj::{ObjectHeader, Symbol};
use ir::Abi;
use world::World;

use super::roots::exported_name;
use crate::failure::Failure;

pub(super) struct Staged {
    pub(super) importcfg: PathBuf,
    pub(super) main: PathBuf,
}

/// `other_lines` are those of the go command's importcfg that name no package.
pub(super) fn stage(world: &World, symbols: &[Symbol], other_lines: &str, dir: &Path) -> Result<Staged, Failure> {
    let write = |path: &Path, bytes: &[u8]| fs::write(path, bytes).map_err(|e| Failure::io("write", path.display(), e));
    let header_line = header_line(world).ok_or_else(|| Failure::new("the runtime's archive has no assembly"))?;
    let staged = Staged { importcfg: dir.join("importcfg"), main: dir.join("main.a") };
    let mut importcfg = other_lines.to_owned();
    for (index, package) in world.packages().iter().enumerate() {
        let info = &package.info;
        let header = ObjectHeader {
            header_line: header_line.clone(),
            is_main: info.path == "main",
            cgo_pragmas: info.cgo_pragmas.iter().map(|pragma| with_abi(world, pragma)).collect(),
            imports: info.imports.iter().map(|import| import.to_string()).collect(),
        };
        let object = goobj::write_object(&header, if info.path == "runtime" { symbols } else { &[] });
        let own = ar::Member { name: b"_go_.o", data: &object };
        let path = if header.is_main { staged.main.clone() } else { dir.join(format!("{index}.a")) };
        write(&path, &ar::write(std::iter::once(own).chain(package.archive.appended_members().iter().copied())))?;
        let _ = writeln!(importcfg, "packagefile {}={}", info.path, path.display());
    }
    write(&staged.importcfg, importcfg.as_bytes())?;
    Ok(staged)
}

/// The line that names the release, target and experiments. The assembler spells it exactly as the linker wants it.
fn header_line(world: &World) -> Option<String> {
    let members = world.find_package("runtime".into())?.archive.appended_members();
    let object = members.iter().find(|member| member.data.starts_with(b"go object "))?;
    Some(String::from_utf8_lossy(object.data.split(|&byte| byte == b'\n').next()?).into_owned())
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

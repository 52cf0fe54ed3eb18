//! The records from which the linker orders package initialization.

use base::{HashSet, Name};
use goobj::{RelocKind, Section, SymRef};
use tree::DeclName;
use types::{PTR_SIZE, escape_path};
use world::World;

use crate::image::Image;
use crate::{Builder, Built};

/// A task is a state, a count and that many functions. A package with nothing to run or to wait for has none.
pub fn init_tasks(world: &World) -> Built {
    let mut builder = Builder { world, built: Built::default() };
    let task = |path: Name| SymRef::data(format!("{}..inittask", escape_path(&path)));
    let mut with_task = HashSet::default();
    for info in world.packages().iter().map(|package| &package.info) {
        let imports = Vec::from_iter(info.imports.iter().copied().filter(|import| with_task.contains(import)));
        let funcs = info.init_funcs.iter().map(|&name| DeclName { pkg: info.path, name });
        let funcs = Vec::from_iter(funcs.filter(|&decl| !is_empty(world, decl)));
        if imports.is_empty() && funcs.is_empty() && info.path != "main" && info.path != "runtime" {
            continue;
        }
        with_task.insert(info.path);
        let mut image = Image::default();
        image.bytes(4, &(funcs.len() as u32).to_le_bytes());
        imports.into_iter().for_each(|import| image.relocate(0, 0, RelocKind::InitOrder, task(import), 0));
        for (&decl, index) in funcs.iter().zip(1..) {
            image.address(index * PTR_SIZE, builder.refer(world.func(decl, &[])), 0);
        }
        builder.add(image.finish(task(info.path), Section::NoPtrData, (1 + funcs.len() as u64) * PTR_SIZE));
    }
    builder.built
}

fn is_empty(world: &World, decl: DeclName) -> bool {
    world.func_unit(decl).decl.funcs[0].body.as_ref().is_some_and(Vec::is_empty)
}

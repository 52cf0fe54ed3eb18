//! What the compiler and the assembler tell each other about a package.

use std::fmt::Write;

use archive::AssemblyDef;
use types::{Basic, Constant, Kind, ObjectKind, Package};

use crate::failure::Failure;
use crate::files;

/// Reads the `def name ABI` lines of a symabis file. References are taken from the finished objects instead.
pub(super) fn read_definitions(path: &str) -> Result<Vec<AssemblyDef>, Failure> {
    let text = files::read_text(path)?;
    let defs = text.lines().filter_map(|line| line.strip_prefix("def ")?.rsplit_once(' '));
    Ok(defs.map(|(name, abi)| AssemblyDef { name: name.into(), internal: abi == "ABIInternal" }).collect())
}

/// The text of `go_asm.h`: the package's constants and the layouts of its structs.
pub(super) fn header(package: &Package) -> String {
    let mut text = String::new();
    let mut define = |name: String, value: &dyn std::fmt::Display| _ = writeln!(text, "#define {name} {value}");
    for object in package.objects() {
        let (name, ty) = (object.name, object.ty);
        match &object.kind {
            ObjectKind::Const(_) if ty.is(Basic::is_float) || ty.is(Basic::is_complex) => {}
            ObjectKind::Const(Constant::Int(value)) => define(format!("const_{name}"), value),
            ObjectKind::Const(Constant::Bool(value)) => define(format!("const_{name}"), value),
            ObjectKind::Const(Constant::String(bytes)) => {
                let escaped = String::from_iter(bytes.iter().map(|byte| format!("\\x{byte:02x}")));
                define(format!("const_{name}"), &format!("\"{escaped}\""));
            }
            ObjectKind::Type | ObjectKind::Alias { .. }
                if matches!(ty.under(), Kind::Struct(_)) && !ty.has_params() =>
            {
                define(format!("{name}__size"), &ty.size());
                for (index, field) in ty.fields().iter().enumerate().filter(|(_, field)| !field.ident.name.is_blank()) {
                    define(format!("{name}_{}", field.ident.name), &ty.field_offset(index));
                }
            }
            _ => {}
        }
    }
    text
}

//! The directives that only the runtime, the standard library or cgo's output may use.
//!
//! The `//go:cgo_*` directives reach the linker's command line. The go command screens the flags that it hands to cgo,
//! and ignores source files whose names start with `_`, so a downloaded package cannot write one of its own.

use syntax::FileName;
use syntax::ast::{Decl, Pragma};

use crate::Origin;
use crate::checker::Checker;

impl Checker<'_> {
    pub(crate) fn check_privileges(&mut self, file_table: &[FileName], origin: Origin) {
        for file in self.files {
            let path = file_table[file.index as usize].path;
            let is_generated = path.rsplit('/').next().is_some_and(|name| name.starts_with("_cgo_"));
            let allows_cgo = is_generated || origin != Origin::User;
            let funcs =
                file.decls.iter().filter_map(|decl| if let Decl::Func(func) = decl { Some(func) } else { None });
            for pragma in funcs.flat_map(|func| &func.pragmas).chain(&file.cgo_pragmas) {
                if let Some(place) = required_place(pragma, origin, allows_cgo) {
                    report!(self, pragma.pos, "//go:{} only allowed in {place}", pragma.verb);
                }
            }
            file.cgo_pragmas.iter().for_each(|pragma| self.check_cgo_arguments(pragma));
        }
    }

    fn check_cgo_arguments(&mut self, pragma: &Pragma) {
        let quoted: Vec<_> = pragma.args.iter().map(|arg| arg.starts_with('"')).collect();
        let (is_valid, usage) = match pragma.verb {
            "cgo_export_static" | "cgo_export_dynamic" => {
                (matches!(quoted[..], [false] | [false, false]), "local [remote]")
            }
            "cgo_import_dynamic" => {
                (matches!(quoted[..], [false] | [false, false] | [false, false, true]), "local [remote [\"library\"]]")
            }
            "cgo_import_static" => (quoted == [false], "local"),
            "cgo_dynamic_linker" => (quoted == [true], "\"path\""),
            "cgo_ldflag" => (quoted == [true], "\"arg\""),
            _ => return,
        };
        if !is_valid {
            report!(self, pragma.pos, "usage: //go:{} {usage}", pragma.verb);
        } else if let [_, _, library] = &pragma.args[..]
            && may_be_flag(library.trim_matches('"'))
        {
            report!(self, pragma.pos, "invalid library name {library} in cgo_import_dynamic directive");
        }
    }
}

/// The only place where the directive may stand, if this is not it.
fn required_place(pragma: &Pragma, origin: Origin, allows_cgo: bool) -> Option<&'static str> {
    match pragma.verb {
        "systemstack" | "nowritebarrier" | "nowritebarrierrec" | "yeswritebarrierrec" => {
            (origin != Origin::Runtime).then_some("runtime")
        }
        "uintptrkeepalive" => (origin == Origin::User).then_some("the standard library"),
        // Packages that call a system library without cgo, such as golang.org/x/sys, depend on this form.
        "cgo_import_dynamic" if pragma.args.len() > 2 => None,
        verb => (verb.starts_with("cgo_") && !allows_cgo).then_some("cgo-generated code"),
    }
}

/// Whether a linker could take the name for something other than a file.
fn may_be_flag(library: &str) -> bool {
    library.starts_with(|first: char| first.is_ascii() && !first.is_ascii_alphanumeric() && !"._/".contains(first))
}

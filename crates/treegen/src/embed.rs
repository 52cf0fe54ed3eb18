//! Gathers the files of a `//go:embed` variable.

use std::collections::BTreeMap;

use base::Diagnostic;
use syntax::ast;
use tree::EmbeddedFile;
use types::{Basic, Kind, Type};

/// What the go command has found for the package's patterns.
pub struct Embeds<'a> {
    /// The names of the files that each pattern matches.
    pub patterns: &'a BTreeMap<String, Vec<String>>,
    pub read: &'a dyn Fn(&str) -> Result<Vec<u8>, String>,
}

impl Embeds<'_> {
    pub(crate) fn files(&self, spec: &ast::ValueSpec, ty: Type) -> Result<Vec<EmbeddedFile>, Diagnostic> {
        let fail = |message| Diagnostic { pos: spec.names[0].pos, message };
        let is_tree = ty.is_named("embed", "FS");
        let is_bytes = matches!(ty.under(), Kind::Slice(elem) if elem.basic() == Some(Basic::Uint8));
        if !is_tree && !is_bytes && !ty.is(Basic::is_string) {
            return Err(fail(format!("go:embed cannot apply to var of type {ty}")));
        }
        // `embed.FS` searches by directory, then by name within it.
        let key = |path| str::rsplit_once(path, '/').unwrap_or((".", path));
        let mut entries = BTreeMap::new();
        for pattern in spec.embeds.iter().flat_map(|pragma| &pragma.args) {
            let unknown = || fail(format!("invalid go:embed: build system did not map pattern: {pattern}"));
            for name in self.patterns.get(pattern).ok_or_else(unknown)? {
                entries.insert(key(name), name.as_str());
                for (slash, _) in name.match_indices('/').filter(|_| is_tree) {
                    entries.insert(key(&name[..slash]), &name[..=slash]);
                }
            }
        }
        if !is_tree && entries.len() != 1 {
            return Err(fail(format!("invalid go:embed: multiple files for type {ty}")));
        }
        let load = |name: &str| {
            let data = if name.ends_with('/') { Ok(Vec::new()) } else { (self.read)(name) };
            Ok(EmbeddedFile { name: name.into(), data: data.map_err(|error| fail(format!("embed {name}: {error}")))? })
        };
        entries.into_values().map(load).collect()
    }
}

//! Turns Go source text into syntax trees.

pub mod ast;
mod directive;
mod labels;
pub mod literal;
mod parser;
mod print;
mod scanner;
mod token;
mod version;

use base::{Diagnostic, Name, Pos};

pub use version::GoVersion;

/// How deep expressions, types and statements may nest. A chain such as `a + b + c` nests once per operator, and a
/// call twice.
pub const MAX_DEPTH: u32 = 50_000;

/// How deep loops, function literals and types may nest, together. Beyond this their cost is quadratic: the name of a
/// closure or type holds those around or inside it, and a loop's counter is live in all the loops inside.
pub const MAX_COSTLY_DEPTH: u32 = 1000;

/// The stack that a thread needs to parse and check code nested [`MAX_DEPTH`] deep.
pub const STACK_BYTES: usize = 1 << 30;

/// The parsed files of one package.
#[derive(Debug, Default)]
pub struct Package {
    pub files: Vec<ast::File>,
    /// What [`Pos::file`] indexes.
    pub file_table: Vec<FileName>,
    /// Every [`ast::NodeId`] of the package is below this.
    pub node_count: u32,
    local_types: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileName {
    /// The path given to [`Package::parse_file`], or the one in a line directive.
    pub path: Name,
    pub from_directive: bool,
}

impl Package {
    /// Parses one more file. The source stays in memory until the process ends, because the tree points into it.
    pub fn parse_file(&mut self, path: &str, source: Vec<u8>) -> Result<(), Vec<Diagnostic>> {
        let scanned = scanner::scan(path, source.leak(), &mut self.file_table).map_err(|error| vec![error])?;
        self.files.push(parser::parse(scanned, &mut self.node_count, &mut self.local_types)?);
        Ok(())
    }

    pub fn describe(&self, pos: Pos) -> String {
        describe(&self.file_table, pos)
    }
}

/// Formats a position as `file:line:col`, leaving out an unknown column.
pub fn describe(file_table: &[FileName], pos: Pos) -> String {
    let path = file_table.get(pos.file as usize).map_or("", |file| file.path.as_str());
    match pos.col {
        0 => format!("{path}:{}", pos.line),
        col => format!("{path}:{}:{col}", pos.line),
    }
}

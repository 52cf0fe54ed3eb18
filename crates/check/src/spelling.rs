//! Remembers where the source says `byte` or `uint8`, and `rune` or `int32`, so that messages can follow it. The types
//! themselves do not tell.

use base::{HashMap, Pos};
use syntax::ast::Ident;
use types::{Kind, Synonyms, Type};

#[derive(Default)]
pub(crate) struct Spellings {
    /// The place of each use of one of the four names, and the choices that held after it.
    uses: Vec<(Pos, Synonyms)>,
    by_type: HashMap<Type, Synonyms>,
}

impl Spellings {
    fn latest(&self) -> Synonyms {
        self.uses.last().map(|&(_, synonyms)| synonyms).unwrap_or_default()
    }

    pub(crate) fn note_predeclared(&mut self, ident: Ident) {
        let synonyms = match &*ident.name {
            name @ ("byte" | "uint8") => Synonyms { byte: name == "byte", ..self.latest() },
            name @ ("rune" | "int32") => Synonyms { rune: name == "rune", ..self.latest() },
            _ => return,
        };
        self.uses.push((ident.pos, synonyms));
    }

    /// Gives what [`Self::end_type`] takes.
    pub(crate) fn begin_type(&self) -> usize {
        self.uses.len()
    }

    pub(crate) fn end_type(&mut self, begin: usize, ty: Type) {
        if self.uses.len() > begin {
            self.by_type.insert(ty, self.latest());
        }
    }

    /// As the type was last written.
    pub(crate) fn of_type(&self, ty: Type) -> Synonyms {
        match ty.kind() {
            Kind::Basic(_) => self.latest(),
            _ => self.by_type.get(&ty).copied().unwrap_or_default(),
        }
    }

    /// As what follows a declared name on its line has it.
    pub(crate) fn after(&self, name: Pos) -> Option<Synonyms> {
        let follows = |pos: Pos| (pos.file, pos.line) == (name.file, name.line) && pos.col >= name.col;
        self.uses.iter().find(|&&(pos, _)| follows(pos)).map(|&(_, synonyms)| synonyms)
    }
}

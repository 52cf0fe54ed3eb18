//! What only the whole program can tell: which functions an indirect call can reach, and which variables never change.
//!
//! The world is not quite closed, and each opening costs precision for the types and variables that it touches alone:
//!
//! | Opening | What it touches |
//! |---|---|
//! | Reflection | every type that can be reached from a value in an interface, or that is asserted |
//! | `unsafe.Pointer` | every type that can be reached from one that is cast to or from it |
//! | `//go:linkname` | the types in all declarations of the name |
//! | Assembly, C and the linker | the variables that they name, and the types of what they define or name |
//! | Conversions that ignore tags | the signatures and interfaces that spell out a struct type |

mod flow;
mod methods;

use base::{HashMap, HashSet};
use goobj::RelocKind;
use ir::{Sym, SymKind};
use serde::{Deserialize, Serialize};
use types::{Kind, Type};

pub(crate) use self::flow::Likely;
pub(crate) use self::methods::Liveness;
use crate::Program;

/// A call with more possible targets stays indirect.
const MAX_TARGETS: usize = 4;

/// The functions that a call can reach, or why it must stay indirect.
type Targets = Result<Vec<Sym>, &'static str>;

pub(crate) const NO_TARGET: &str = "the program makes no value that it could call";
const RETAGGED: &str = "its type spells out a struct, so a conversion may have changed that type";

#[derive(Default)]
pub(crate) struct Census {
    exposed: HashSet<Type>,
    /// The interfaces and signatures whose values can be made without the compiler seeing it.
    open: HashSet<Type>,
    /// The types that are converted to each interface.
    implementers: HashMap<Type, Vec<Type>>,
    /// The code of every function value, by signature.
    functions: HashMap<Type, Vec<Sym>>,
    /// The variables that are assigned, or whose address is used for more than reading.
    written: HashSet<Sym>,
    /// The program calls `reflect.StructOf`, whose types can have methods that no declaration has.
    makes_types: bool,
}

/// What a variable holds for as long as the program runs.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Content {
    Number(i64),
    Address(Sym, i32),
    /// Some address without a symbol of its own.
    Fixed,
}

/// Identical for the interface or function types whose values can be converted to each other.
fn class(ty: Type) -> Option<Type> {
    match ty.under() {
        Kind::Func(sig) => Some(Type::func(sig.params.clone(), sig.results.clone())),
        Kind::Interface(_) => Some(ty.underlying()),
        _ => None,
    }
}

/// Whether a conversion can give its values another type without changing them, by changing tags.
fn spells_struct(ty: Type) -> bool {
    let mut found = matches!(ty.kind(), Kind::Struct(fields) if !fields.is_empty());
    ty.kind().for_each_part(|part| found = found || spells_struct(part));
    found
}

impl Census {
    pub(crate) fn expose(&mut self, mut types: Vec<Type>) {
        while let Some(ty) = types.pop() {
            if self.exposed.insert(ty) {
                self.open.extend(class(ty));
                ty.under().for_each_part(|part| types.push(part));
            }
        }
    }

    pub(crate) fn note_write(&mut self, variable: Sym) {
        self.written.insert(variable);
    }

    /// Takes note of a symbol that code or data refers to for the first time.
    pub(crate) fn note_symbol(&mut self, sym: Sym) {
        match *sym.kind() {
            SymKind::Itab { ty, iface } => self.implementers.entry(iface.underlying()).or_default().push(ty),
            SymKind::AssertCache { iface, .. } => _ = self.open.insert(iface.underlying()),
            _ => {}
        }
    }

    pub(crate) fn note_function_value(&mut self, sig: Type, code: Sym) {
        self.functions.entry(class(sig).unwrap_or(sig)).or_default().push(code);
    }

    pub(crate) fn note_made_types(&mut self) {
        self.makes_types = true;
    }
}

/// In an order that the rest of the program has no say in.
fn few(targets: impl Iterator<Item = Sym>) -> Targets {
    let mut found = Vec::new();
    for target in targets {
        found.extend((!found.contains(&target)).then_some(target));
        if found.len() > MAX_TARGETS {
            return Err("it has more than 4 possible targets");
        } else if !target.is_compiled_func() {
            return Err("a possible target is written in assembly");
        }
    }
    found.sort_by_key(|target| target.name());
    if found.is_empty() { Err(NO_TARGET) } else { Ok(found) }
}

impl Program<'_> {
    pub(crate) fn method_targets(&self, iface: Type, index: usize) -> Targets {
        let (census, method) =
            (&self.census, *iface.interface().and_then(|iface| iface.methods.get(index)).ok_or(NO_TARGET)?);
        if spells_struct(iface.underlying()) {
            return Err(RETAGGED);
        }
        let types = match census.open.contains(&iface.underlying()) {
            true if census.makes_types => return Err("reflect.StructOf can make types with this method"),
            true => self.methods.receivers(method),
            false => census.implementers.get(&iface.underlying()).ok_or(NO_TARGET)?,
        };
        let possible = types.iter().filter(|ty| ty.implements(iface) && self.methods.is_live(**ty, method));
        few(possible.map(|&ty| self.world.interface_entry(ty, method.ident)))
    }

    pub(crate) fn closure_targets(&self, sig: Type) -> Targets {
        match class(sig).ok_or(NO_TARGET)? {
            sig if self.census.open.contains(&sig) => {
                Err("reflection, unsafe, assembly or a linkname can make functions of its type")
            }
            sig if spells_struct(sig) => Err(RETAGGED),
            sig => few(self.census.functions.get(&sig).into_iter().flatten().copied()),
        }
    }

    /// A variable that starts as zero is left alone: libraries test such variables to hide things from the compiler.
    pub(crate) fn content(&self, variable: Sym, offset: u32, size: u8) -> Option<Content> {
        let SymKind::Global { decl, .. } = *variable.kind() else { return None };
        let is_fixed = !self.census.written.contains(&variable)
            && !self.world.package(decl.pkg).is_runtime
            && !self.world.is_set_by_linker(variable)
            && matches!(self.world.var_unit(decl).decl.init, tree::VarInit::Static(_));
        if !is_fixed {
            return None;
        }
        let rebuilt;
        let built = match self.variables.get(&variable) {
            Some(Some(built)) => built,
            _ => {
                rebuilt = data::build(self.world, variable, &|_, _, _| false);
                &rebuilt
            }
        };
        let (image, end) = (built.symbols.last()?, offset.checked_add(size.into())?);
        if u64::from(end) > image.size || (image.relocs.is_empty() && image.data.iter().all(|&byte| byte == 0)) {
            return None;
        }
        let Some(reloc) = image.relocs.iter().find(|r| r.offset < end && offset < r.offset + u32::from(r.size)) else {
            let bytes = (offset..end).rev().map(|at| image.data.get(at as usize).copied().unwrap_or(0));
            return Some(Content::Number(bytes.fold(0, |number, byte| number << 8 | i64::from(byte))));
        };
        let is_whole = (reloc.offset, reloc.size, reloc.kind) == (offset, size, RelocKind::Addr);
        let target = built.references.iter().find(|&&sym| is_whole && Some(data::symbol_ref(sym)) == reloc.target);
        Some(target.zip(reloc.addend.try_into().ok()).map_or(Content::Fixed, |(&sym, at)| Content::Address(sym, at)))
    }
}

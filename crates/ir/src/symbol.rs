//! The things in a program that have an address.
//!
//! A [`Sym`] says what it is, not only what it is called, so its code or data can be made when it is first reached.

use std::fmt;
use std::sync::OnceLock;

use base::{Interned, Interner, Name};
use serde::{Deserialize, Serialize};
use tree::DeclName;
use types::{Ident, Style, Type};

static SYMBOLS: Interner<SymData> = Interner::new();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sym(Interned<SymData>);
base::serialize_as_stamp!(Sym);

struct SymData {
    kind: SymKind,
    name: OnceLock<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Abi {
    /// Arguments on the stack: assembly's default. Data symbols have this ABI too.
    Stack,
    /// Arguments in registers.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SymKind {
    /// A function with a Go body: entry `index` of the declaration's `funcs`, instantiated with `args`.
    Func {
        name: Name,
        decl: DeclName,
        args: Vec<Type>,
        index: u32,
    },
    /// A copy of a function for some of its parameters, by number. Each is known to be the address of a symbol, or if
    /// that is code, a closure of it.
    Specialized {
        of: Sym,
        known: Box<[(u8, Sym)]>,
        /// The first of these parameters is an index below the second.
        in_bounds: Option<[u8; 2]>,
    },
    /// A method of `receiver` that is promoted, needs a dereference, or belongs to an interface.
    MethodWrapper {
        name: Name,
        receiver: Type,
        method: Ident,
        args: Vec<Type>,
    },
    /// A method of a `receiver` that is the data word of an interface, but that the calling convention passes in memory.
    DataWordMethod {
        name: Name,
        receiver: Type,
        method: Ident,
    },
    /// The code of the method value `x.M`: a closure that holds `x`.
    BoundMethod {
        name: Name,
        receiver: Type,
        method: Ident,
        args: Vec<Type>,
    },
    /// Takes the arguments of the function type `sig` in the other ABI than `target`, whose name it shares.
    AbiBridge {
        target: Sym,
        sig: Type,
    },
    /// `func(p, q unsafe.Pointer) bool` for a struct or array.
    Equal(Type),
    /// `func(p unsafe.Pointer, seed uintptr) uintptr` for a struct or array.
    Hash(Type),
    /// Code or data that assembly, C or the linker defines.
    Extern {
        name: Name,
        abi: Abi,
    },

    Global {
        name: Name,
        decl: DeclName,
    },
    Descriptor(Type),
    Itab {
        ty: Type,
        iface: Type,
    },
    /// The bytes of a string constant.
    String(Box<[u8]>),
    /// A read-only closure without captures: one word, the address of an `Abi::Internal` function.
    FuncValue(Sym),
    /// A read-only value.
    Constant(Box<Blob>),
    /// The writable `abi.TypeAssert` of assertions to an interface.
    AssertCache {
        iface: Type,
        can_fail: bool,
    },
    /// Read-only zero bytes, at least this many.
    Zeros(u64),
    /// The pointer bitmap of a type, as a stack object's record wants it.
    PointerMask(Type),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub bytes: Vec<u8>,
    /// The word at each offset is the symbol's address plus the addend.
    pub addresses: Vec<(u32, Sym, i64)>,
}

impl Sym {
    pub fn new(kind: SymKind) -> Self {
        Self(SYMBOLS.intern(kind, |known, kind| known.kind == *kind, |kind| SymData { kind, name: OnceLock::new() }))
    }

    pub fn descriptor(ty: Type) -> Self {
        Self::new(SymKind::Descriptor(ty))
    }

    pub fn string(bytes: &[u8]) -> Self {
        Self::new(SymKind::String(bytes.into()))
    }

    pub fn func_value(code: Sym) -> Self {
        Self::new(SymKind::FuncValue(code))
    }

    /// The first word of an interface of type `iface` that holds a `ty`.
    pub fn type_word(ty: Type, iface: Type) -> Self {
        if iface.is_empty_interface() { Self::descriptor(ty) } else { Self::new(SymKind::Itab { ty, iface }) }
    }

    pub fn kind(self) -> &'static SymKind {
        &self.0.get().kind
    }

    /// Whether this compiler makes its machine code.
    pub fn is_compiled_func(self) -> bool {
        use SymKind::*;
        matches!(
            self.kind(),
            Func { .. }
                | Specialized { .. }
                | MethodWrapper { .. }
                | DataWordMethod { .. }
                | BoundMethod { .. }
                | AbiBridge { .. }
                | Equal(_)
                | Hash(_)
        )
    }

    /// Whether a linkname has put the function into another package. Its callers there know it by a declaration that lets
    /// every argument escape, and its code may rely on that.
    pub fn is_renamed(self) -> bool {
        matches!(self.kind(), SymKind::Func { name, decl, .. } if !name.starts_with(&types::escape_path(&decl.pkg)))
    }

    /// The function that this is a copy of, or else itself.
    pub fn origin(self) -> Self {
        if let SymKind::Specialized { of, .. } = self.kind() { *of } else { self }
    }

    pub fn abi(self) -> Abi {
        match self.kind() {
            SymKind::Extern { abi, .. } => *abi,
            SymKind::AbiBridge { target, .. } if target.abi() == Abi::Internal => Abi::Stack,
            _ if self.is_compiled_func() => Abi::Internal,
            _ => Abi::Stack,
        }
    }

    /// The name that the linker knows. With the ABI, it identifies the symbol.
    pub fn name(self) -> Name {
        *self.0.get().name.get_or_init(|| self.spell())
    }

    fn spell(self) -> Name {
        let link = |ty: &Type| ty.spell(Style::Link);
        Name::from(match self.kind() {
            SymKind::Func { name, .. }
            | SymKind::MethodWrapper { name, .. }
            | SymKind::DataWordMethod { name, .. }
            | SymKind::BoundMethod { name, .. }
            | SymKind::Extern { name, .. }
            | SymKind::Global { name, .. } => return *name,
            SymKind::AbiBridge { target, .. } => return target.name(),
            SymKind::Specialized { of, known, in_bounds } => {
                format!("{of:?}·{}", &digest(format!("{known:?}{in_bounds:?}").as_bytes())[..12])
            }
            SymKind::Equal(ty) => format!("type:.eq.{}", link(ty)),
            SymKind::Hash(ty) => format!("type:.hash.{}", link(ty)),
            SymKind::Descriptor(ty) => format!("type:{}", link(ty)),
            SymKind::Itab { ty, iface } => format!("go:itab.{},{}", link(ty), link(iface)),
            SymKind::String(bytes) if bytes.len() <= 40 => format!("go:string.\"{}\"", bytes.escape_ascii()),
            SymKind::String(bytes) => format!("go:string.{}", digest(bytes)),
            SymKind::FuncValue(code) => format!("{}·f", code.name()),
            SymKind::Constant(blob) => {
                let mut content = blob.bytes.clone();
                for (offset, target, addend) in &blob.addresses {
                    content.extend(format!("\0{offset}={target:?}+{addend}").bytes());
                }
                format!("go:const.{}.{}", blob.bytes.len(), digest(&content))
            }
            SymKind::AssertCache { iface, can_fail } => format!("go:assert.{can_fail}.{}", link(iface)),
            SymKind::Zeros(size) => format!("go:zeros.{size}"),
            SymKind::PointerMask(ty) => format!("runtime.gcbits.{}", link(ty)),
        })
    }
}

fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

impl fmt::Debug for Sym {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

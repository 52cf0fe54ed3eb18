//! Packages, functions and variables.

use base::{Name, Pos};
use serde::{Deserialize, Serialize};

use crate::{Expr, Stmt};

/// An index into the type table of the unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeRef(pub u32);

/// An index into [`Func::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LocalId(pub u32);

/// A declaration with the table of the types it mentions. `T` is `types::Type` in memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit<T, D> {
    /// The type parameters, as types: the receiver's, then the function's own.
    pub params: Vec<T>,
    pub types: Vec<T>,
    pub decl: D,
}

/// A package-level function, method or variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeclName {
    /// The import path; `main` for a command.
    pub pkg: Name,
    /// As gc spells it after the package: `F`, `T.M`, `(*T).M`, `init`, `init.0`. Without type arguments.
    pub name: Name,
}

/// Everything but types and bodies that the link step needs from a package.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PackageInfo {
    pub path: Name,
    pub name: Name,
    /// What `Pos::file` indexes, with `-trimpath` applied.
    pub files: Vec<Name>,
    /// The paths of the direct imports, in source order.
    pub imports: Vec<Name>,
    /// What initialization runs, in order: `init`, if any variable needs code, then `init.0`, `init.1`, ...
    pub init_funcs: Vec<Name>,
    pub linknames: Vec<Linkname>,
    /// The `//go:cgo_*` pragmas, each split into words.
    pub cgo_pragmas: Vec<Vec<String>>,
}

/// `//go:linkname local target`. With no target in the source, `target` is the declaration's own symbol.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Linkname {
    pub local: Name,
    pub target: Name,
    /// Spelled `//go:linknamestd`, which offers the symbol to the standard library alone.
    pub std_only: bool,
    /// `local` is a function that the package refers to.
    pub is_used: bool,
    pub pos: Pos,
}

/// A function or method, followed by the closures inside it at any depth.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FuncDecl {
    pub funcs: Vec<Func>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Func {
    /// What a closure adds to the name of the declaration, as in gc: `.func1`, `.func1.2`, `-range1`, `.gowrap1`,
    /// `.func1.deferwrap1`. Empty for the declaration itself.
    pub suffix: Name,
    pub kind: FuncKind,
    pub pos: Pos,
    /// The closing brace.
    pub end: Pos,
    pub pragmas: Pragmas,
    pub locals: Vec<Local>,
    /// A method's receiver comes first. Unnamed and blank ones have locals too.
    pub params: Vec<LocalId>,
    pub results: Vec<LocalId>,
    /// The locals that stand for the enclosing function's variables, in the order of `ExprKind::Closure::captures`.
    pub captures: Vec<LocalId>,
    /// None when assembly or a linkname supplies the code.
    pub body: Option<Vec<Stmt>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FuncKind {
    Declared,
    Literal,
    /// The body of a range over a function.
    RangeBody,
    /// Makes the call of a `go` or `defer` statement. Hidden from tracebacks and from `recover`.
    Wrapper,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pragmas {
    pub noinline: bool,
    pub nosplit: bool,
    pub noescape: bool,
    pub systemstack: bool,
    pub nowritebarrier: bool,
    pub nowritebarrierrec: bool,
    pub yeswritebarrierrec: bool,
    pub cgo_unsafe_args: bool,
    pub uintptrkeepalive: bool,
    pub uintptrescapes: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Local {
    /// Empty for a temporary.
    pub name: Name,
    pub ty: TypeRef,
    pub pos: Pos,
    /// The line of the first statement after its scope, if the function has one.
    pub scope_end: Option<u32>,
    /// The variable, or a field or array element of it, is the operand of [`crate::ExprKind::AddrOf`], or a closure
    /// shares it.
    ///
    /// A closure gets a copy of a captured variable only when its address is never taken and nothing assigns to it
    /// after the closure is made (results count as assigned by `return`). Otherwise the two share it, and this is set
    /// in the declaring function and in every closure that captures it.
    pub address_taken: bool,
    /// The only value that a captured variable ever has. Closures need no room for it.
    pub constant: Option<crate::Const>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VarDecl {
    pub ty: TypeRef,
    pub pos: Pos,
    pub init: VarInit,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum VarInit {
    /// Zero when the program starts; `init` may assign to it.
    Zero,
    /// Laid out by the linker. Built from `Const`, `Zero`, `Struct`, `Array`, `SliceLit`, `AddrOf` of a global (or a
    /// constant path into one), `NewValue`, `Func`, `Method`, a `Closure` of `init` without captures, and `Convert`
    /// to an interface, between types of the same representation, or from a constant string to `[]byte`.
    Static(Expr),
    /// `//go:embed` on a string, a byte slice or an `embed.FS`. Directories have a name that ends in `/`. Sorted as
    /// `embed.FS` searches them.
    Embed(Vec<EmbeddedFile>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EmbeddedFile {
    pub name: String,
    pub data: Vec<u8>,
}

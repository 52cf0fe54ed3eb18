//! Expressions.

use base::{Name, Pos};
use serde::{Deserialize, Serialize};

use crate::{DeclName, LocalId, Stmt, TypeRef};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    /// Never untyped. A tuple for a call without exactly one result, and for [`ExprKind::CommaOk`].
    pub ty: TypeRef,
    pub pos: Pos,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    Const(Const),
    /// The zero value of any type, `nil` included.
    Zero,
    Local(LocalId),
    Global(DeclName),
    /// `_` as the target of an assignment.
    Blank,
    /// A package-level function, with its type arguments.
    Func(DeclName, Vec<TypeRef>),
    /// The method expression `T.M`, whose type takes the receiver first. `x.M(a)` is a call of it with `x, a`.
    Method(MethodRef),
    /// The method value `x.M`. The operand has the type `MethodRef::receiver`.
    BoundMethod(MethodRef, Box<Expr>),
    /// `func` indexes [`crate::FuncDecl::funcs`].
    Closure {
        func: u32,
        captures: Vec<LocalId>,
    },

    /// A field of a struct. A selection through a pointer has an explicit `Deref`.
    Field(Box<Expr>, u32),
    Deref(Box<Expr>),
    /// Of an addressable expression.
    AddrOf(Box<Expr>),
    /// Of an array, pointer to array, slice, string or map. A key has the map's key type.
    Index(Box<Expr>, Box<Expr>),
    /// Of a slice, string or pointer to array. An array operand has an explicit `AddrOf`.
    Slice {
        operand: Box<Expr>,
        low: Option<Box<Expr>>,
        high: Option<Box<Expr>>,
        max: Option<Box<Expr>>,
    },

    Unary(UnaryOp, Box<Expr>),
    /// But for shifts, the operands have one type: comparing an interface with another type converts the latter. A
    /// slice, map or function is compared with `Zero`.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Any conversion to `ty`, explicit or implicit, to interfaces too.
    Convert(Box<Expr>),
    /// `x.(T)`, where `T` is `ty`.
    Assert(Box<Expr>),
    Receive(Box<Expr>),
    /// The two-valued form of a map `Index`, an `Assert` or a `Receive`.
    CommaOk(Box<Expr>),
    /// There is one argument for each parameter, of exactly its type. Variadic ones are a `SliceLit` or `Zero`.
    Call(Box<Expr>, Vec<Expr>),
    Builtin(Builtin, Vec<Expr>),

    /// Fields by index, in the order of evaluation. The others are zero.
    Struct(Vec<(u32, Expr)>),
    /// Elements by index, in the order of evaluation. The others are zero.
    Array(Vec<(u64, Expr)>),
    /// As `Array`, with the length.
    SliceLit(u64, Vec<(u64, Expr)>),
    MapLit(Vec<(Expr, Expr)>),
    /// A pointer to a new variable with this value: `&T{...}`, `new(x)`, and `new(T)` with `Zero`.
    NewValue(Box<Expr>),
    /// Runs the statements, then gives the value. Ordered like a call. `f(g())` spreads its values this way.
    Seq(Vec<Stmt>, Box<Expr>),
}

/// A constant of the expression's type, in any numeric form that fits it: under a type parameter, `Int(1)` may
/// become a float.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Const {
    Bool(bool),
    Int(i128),
    Float(Float),
    Complex(Float, Float),
    String(Vec<u8>),
}

/// An exact value rounded to each width; rounding it twice could give another result.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Float {
    pub double: f64,
    pub single: f32,
}

/// A method in the method set of `receiver`, which may be an interface or a type parameter. The method may be
/// promoted or need a dereference; but for a call or method value on a concrete type, the operand has already been
/// adjusted so that `receiver` is the declared receiver type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodRef {
    pub receiver: TypeRef,
    pub name: Name,
    /// The path and name of the package, if the method is not exported.
    pub pkg: Option<(Name, Name)>,
    /// A generic method's own type arguments.
    pub type_args: Vec<TypeRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOp {
    Neg,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    AndNot,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    LogicalAnd,
    LogicalOr,
}

/// Arguments are as in the source, converted to the types that the builtin wants. Sizes keep their integer types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Builtin {
    /// `append(s, a, b)`
    Append,
    /// `append(s, t...)`, where `t` is a slice or a string.
    AppendSlice,
    Cap,
    Clear,
    Close,
    Complex,
    Copy,
    Delete,
    Imag,
    Len,
    /// The type is the expression's; only sizes are arguments.
    Make,
    Max,
    Min,
    Panic,
    Print,
    Println,
    Real,
    Recover,
    UnsafeAdd,
    UnsafeSlice,
    UnsafeSliceData,
    UnsafeString,
    UnsafeStringData,
    /// Of a type that depends on type parameters. The argument is a `Zero` of that type.
    Sizeof,
    Alignof,
    /// The argument is a chain of `Field`s on a `Zero` of the struct type.
    Offsetof,
    /// Keeps its argument computed, as the body of `for b.Loop()` requires.
    KeepAlive,
    /// Gives the `any` by which the body of a range over a function defers in this function's frame.
    DeferFrame,
    /// Panics with a `internal/abi.RF_State`, an `int`: an iterator has misused its `yield`.
    PanicRangeState,
}

impl MethodRef {
    /// Whether it has the name of one of the methods by which reflection finds methods.
    pub fn may_reflect(&self) -> bool {
        self.name == "Method" || self.name == "MethodByName"
    }
}

impl Expr {
    /// Visits the direct operands in lexical order. The statements of a `Seq` are left out.
    pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        use ExprKind::*;
        match &self.kind {
            Const(_) | Zero | Local(_) | Global(_) | Blank | Func(..) | Method(_) | Closure { .. } => {}
            BoundMethod(_, x)
            | Field(x, _)
            | Deref(x)
            | AddrOf(x)
            | Unary(_, x)
            | Convert(x)
            | Assert(x)
            | Receive(x)
            | CommaOk(x)
            | NewValue(x)
            | Seq(_, x) => visit(x),
            Index(x, y) | Binary(_, x, y) => [x, y].into_iter().for_each(|operand| visit(operand)),
            Slice { operand, low, high, max } => {
                visit(operand);
                [low, high, max].into_iter().flatten().for_each(|bound| visit(bound));
            }
            Call(callee, args) => std::iter::once(&**callee).chain(args).for_each(visit),
            Builtin(_, args) => args.iter().for_each(visit),
            Struct(fields) => fields.iter().for_each(|(_, value)| visit(value)),
            Array(elems) | SliceLit(_, elems) => elems.iter().for_each(|(_, value)| visit(value)),
            MapLit(entries) => entries.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
        }
    }
}

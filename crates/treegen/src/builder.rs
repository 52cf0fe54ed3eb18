//! The state of one unit while it is built, and constructors for its nodes.

use base::{HashMap, Name, Pos};
use check::Checked;
use syntax::GoVersion;
use tree::{BinaryOp, Const, Expr, ExprKind, Func, FuncDecl, Label, Stmt, StmtKind, TypeRef, Unit};
use types::{Basic, Kind, Type};

use crate::control::{Breakable, Target};
use crate::func::Frame;
use crate::variables::Variables;

pub(crate) struct Builder<'a> {
    pub(crate) checked: &'a Checked<'a>,
    /// Of the file that is being read.
    pub(crate) version: GoVersion,
    pub(crate) types: TypeTable,
    pub(crate) funcs: Vec<Func>,
    /// The functions that enclose the current point, outermost first.
    pub(crate) frames: Vec<Frame>,
    pub(crate) variables: Variables,
    pub(crate) breakables: Vec<Breakable>,
    /// The source's labels, by the index of the function or literal whose scope they have.
    pub(crate) labels: HashMap<(u32, Name), Target>,
    /// Where `fallthrough` leads, in each enclosing clause.
    pub(crate) fallthrough: Vec<Label>,
}

#[derive(Default)]
pub(crate) struct TypeTable {
    pub(crate) list: Vec<Type>,
    refs: HashMap<Type, TypeRef>,
}

impl TypeTable {
    pub(crate) fn add(&mut self, ty: Type) -> TypeRef {
        *self.refs.entry(ty).or_insert_with(|| {
            self.list.push(ty);
            TypeRef(self.list.len() as u32 - 1)
        })
    }

    pub(crate) fn get(&self, ty: TypeRef) -> Type {
        self.list[ty.0 as usize]
    }
}

impl<'a> Builder<'a> {
    pub(crate) fn new(checked: &'a Checked<'a>, version: GoVersion) -> Self {
        Self {
            checked,
            version,
            types: TypeTable::default(),
            funcs: Vec::new(),
            frames: Vec::new(),
            variables: Variables::default(),
            breakables: Vec::new(),
            labels: HashMap::default(),
            fallthrough: Vec::new(),
        }
    }

    pub(crate) fn finish(mut self, params: Vec<Type>) -> Unit<Type, FuncDecl> {
        self.variables.mark_shared(&mut self.funcs);
        self.variables.mark_constant(&mut self.funcs);
        Unit { params, types: self.types.list, decl: FuncDecl { funcs: self.funcs } }
    }

    pub(crate) fn type_of(&self, expr: &Expr) -> Type {
        self.types.get(expr.ty)
    }

    pub(crate) fn node(&mut self, ty: Type, pos: Pos, kind: ExprKind) -> Expr {
        Expr { ty: self.types.add(ty), pos, kind }
    }

    pub(crate) fn int(&mut self, value: i128, pos: Pos) -> Expr {
        self.node(Basic::Int.ty(), pos, ExprKind::Const(Const::Int(value)))
    }

    pub(crate) fn test(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Expr {
        self.node(Basic::Bool.ty(), right.pos, ExprKind::Binary(op, left.into(), right.into()))
    }

    /// The conversion that assigning the value to a `to` implies.
    pub(crate) fn convert(&mut self, value: Expr, to: Type) -> Expr {
        match self.type_of(&value) {
            from if from == to => value,
            from if from == Basic::UntypedNil.ty() => self.node(to, value.pos, ExprKind::Zero),
            _ => self.node(to, value.pos, ExprKind::Convert(value.into())),
        }
    }

    pub(crate) fn emit(&mut self, pos: Pos, kind: StmtKind) {
        self.frame().stmts.push(Stmt { pos, kind });
    }

    pub(crate) fn emit_if(&mut self, cond: Expr, then: impl FnOnce(&mut Self)) {
        let then = self.collect(then);
        self.emit(cond.pos, StmtKind::If { cond, then, otherwise: Vec::new() });
    }

    /// Gives the statements that `build` emits.
    pub(crate) fn collect(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.frame().stmts);
        build(self);
        std::mem::replace(&mut self.frame().stmts, outer)
    }
}

pub(crate) fn tuple(types: Vec<Type>) -> Type {
    Type::new(Kind::Tuple(types))
}

/// The underlying types that a value of this type may have; for an unrestricted type parameter, none.
pub(crate) fn type_set(ty: Type) -> impl Iterator<Item = Type> {
    let (terms, own) = match ty.kind() {
        Kind::Param(param) => (param.constraint().and_then(|bound| bound.interface()?.terms.as_ref()), None),
        _ => (None, Some(ty)),
    };
    terms.into_iter().flatten().map(|term| term.ty).chain(own).map(Type::underlying)
}

/// The underlying type. For a type parameter it is the first in its type set, which stands for all of them in the
/// operations that need a common one.
pub(crate) fn core(ty: Type) -> Type {
    type_set(ty).next().unwrap_or(ty)
}

/// The element type of an operand that the checker has found to have one.
pub(crate) fn elem(ty: Type) -> Type {
    core(ty).elem().unwrap_or_else(|| panic!("{ty} has no elements"))
}

pub(crate) fn signature(ty: Type) -> &'static types::Signature {
    core(ty).signature().unwrap_or_else(|| panic!("{ty} is not a function"))
}

/// Whether evaluating the expression calls a function or receives from a channel.
pub(crate) fn has_call(expr: &Expr) -> bool {
    let mut found =
        matches!(expr.kind, ExprKind::Call(..) | ExprKind::Builtin(..) | ExprKind::Receive(_) | ExprKind::Seq(..));
    expr.for_each_operand(|operand| found = found || has_call(operand));
    found
}

/// Whether the value is the same wherever and whenever it is computed, at no cost.
pub(crate) fn is_fixed(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Const(_) | ExprKind::Zero | ExprKind::Func(..) | ExprKind::Method(_))
}

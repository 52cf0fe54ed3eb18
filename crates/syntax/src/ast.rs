//! The syntax tree. Types are expressions, since only the checker can tell them apart.
//!
//! A node's `pos` is the one that tracebacks show, which is not always its first token: see [`ExprKind`] and
//! [`Stmt`].

use base::{Diagnostic, Name, Pos};

use crate::GoVersion;

/// Numbers the expressions, identifiers and clauses of a package densely, to index side tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub id: NodeId,
    pub pos: Pos,
    pub name: Name,
}

#[derive(Debug)]
pub struct File {
    /// The file's own entry in the file table.
    pub index: u32,
    pub package: Ident,
    /// The lowest Go version that the `//go:build` line admits, if it asks for one.
    pub go_version: Option<GoVersion>,
    pub imports: Vec<Import>,
    pub decls: Vec<Decl>,
    pub linknames: Vec<Linkname>,
    /// The `//go:cgo_*` directives, except `cgo_unsafe_args`, which belongs to a function.
    pub cgo_pragmas: Vec<Pragma>,
    /// Each `//gobeast:` comment, or what is wrong with it.
    pub assertions: Vec<Result<base::Assertion, Diagnostic>>,
    /// The comments that would be directives but for a space, each without it.
    pub disabled_directives: Vec<(Pos, Name)>,
    /// Errors that leave the tree fit to be checked. The type checker reports them with its own.
    pub flaws: Vec<Diagnostic>,
}

/// A `//go:verb args` comment.
#[derive(Clone, Debug)]
pub struct Pragma {
    pub pos: Pos,
    /// Without `go:`.
    pub verb: &'static str,
    /// Split at spaces. Quoted arguments keep their quotes, except the patterns of `go:embed`.
    pub args: Vec<String>,
}

/// `//go:linkname local [target]`.
#[derive(Clone, Copy, Debug)]
pub struct Linkname {
    pub pos: Pos,
    pub local: Name,
    pub target: Option<Name>,
    /// Spelled `//go:linknamestd`.
    pub std_only: bool,
}

#[derive(Debug)]
pub struct Import {
    /// Of the name if there is one, or else of the path.
    pub pos: Pos,
    /// May be `.` or `_`.
    pub name: Option<Ident>,
    pub path: String,
    pub path_pos: Pos,
}

/// One keyword with its specs.
#[derive(Debug)]
pub enum Decl {
    /// A spec's index is its `iota`.
    Const(Vec<ValueSpec>),
    Var(Vec<ValueSpec>),
    Type(Vec<TypeSpec>),
    Func(Box<FuncDecl>),
}

#[derive(Debug)]
pub struct ValueSpec {
    pub names: Vec<Ident>,
    pub ty: Option<Expr>,
    pub values: Vec<Expr>,
    /// The `//go:embed` lines before a variable.
    pub embeds: Vec<Pragma>,
}

#[derive(Debug)]
pub struct TypeSpec {
    pub name: Ident,
    pub type_params: Vec<Field>,
    pub is_alias: bool,
    /// Numbers the package's types defined inside functions from 1, in source order. 0 for all others.
    pub local_index: u32,
    pub ty: Expr,
}

#[derive(Debug)]
pub struct FuncDecl {
    /// Of the token after `func`.
    pub pos: Pos,
    pub pragmas: Vec<Pragma>,
    /// Has at most one name.
    pub recv: Option<Field>,
    pub name: Ident,
    pub type_params: Vec<Field>,
    pub ty: FuncType,
    pub body: Option<Block>,
}

impl FuncDecl {
    pub fn has_pragma(&self, verb: &str) -> bool {
        self.pragmas.iter().any(|pragma| pragma.verb == verb)
    }
}

#[derive(Debug)]
pub struct FuncType {
    /// The type of a variadic parameter is [`ExprKind::Dots`].
    pub params: Vec<Field>,
    pub results: Vec<Field>,
}

/// Parameters, struct fields or an interface element. No names means unnamed or embedded.
#[derive(Debug)]
pub struct Field {
    pub names: Vec<Ident>,
    pub ty: Expr,
    pub tag: Option<Vec<u8>>,
}

#[derive(Debug)]
pub struct Expr {
    pub id: NodeId,
    pub pos: Pos,
    pub kind: ExprKind,
}

/// Positioned at the first token unless noted.
#[derive(Debug)]
pub enum ExprKind {
    Name(Name),
    /// The text as written; [`crate::literal`] decodes it.
    Literal(LiteralKind, &'static str),
    /// At the `{`.
    Composite(Box<Composite>),
    FuncLit(Box<FuncLit>),
    Paren(Box<Expr>),
    /// At the dot.
    Selector(Box<Expr>, Ident),
    /// Indexing or instantiation, with at least one index. At the `[`.
    Index(Box<Expr>, Vec<Expr>),
    /// At the `[`.
    Slice(Box<Slice>),
    /// `x.(T)`. At the dot.
    Assert(Box<Expr>, Box<Expr>),
    /// `x.(type)`. The parser moves it into [`TypeSwitch`], and refuses it anywhere else.
    TypeGuard(Box<Expr>),
    /// A call or conversion. At the `(`.
    Call(Box<Call>),
    /// [`UnaryOp::Deref`] also spells pointer types.
    Unary(UnaryOp, Box<Expr>),
    /// [`BinaryOp::Or`] also spells unions. At the operator.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// The length, which `[...]T` lacks, and the element.
    ArrayType(Option<Box<Expr>>, Box<Expr>),
    SliceType(Box<Expr>),
    /// `...T`.
    Dots(Box<Expr>),
    StructType(Vec<Field>),
    /// A method has one name and a function type.
    InterfaceType(Vec<Field>),
    FuncType(Box<FuncType>),
    MapType(Box<Expr>, Box<Expr>),
    ChanType(ChanDir, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralKind {
    Int,
    Float,
    Imaginary,
    Rune,
    String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChanDir {
    Both,
    Send,
    Recv,
}

#[derive(Debug)]
pub struct Composite {
    /// Absent when the enclosing literal implies it.
    pub ty: Option<Expr>,
    pub elements: Vec<Element>,
    pub close: Pos,
}

#[derive(Debug)]
pub struct Element {
    pub key: Option<Expr>,
    pub value: Expr,
}

#[derive(Debug)]
pub struct FuncLit {
    pub ty: FuncType,
    pub body: Block,
}

#[derive(Debug)]
pub struct Slice {
    pub operand: Expr,
    pub low: Option<Expr>,
    pub high: Option<Expr>,
    pub max: Option<Expr>,
}

#[derive(Debug)]
pub struct Call {
    pub callee: Expr,
    pub args: Vec<Expr>,
    /// The last argument is followed by `...`.
    pub spread: bool,
    pub close: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Neg,
    Not,
    Complement,
    Deref,
    Addr,
    Recv,
    Tilde,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    OrOr,
    AndAnd,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Add,
    Sub,
    Or,
    Xor,
    Mul,
    Div,
    Rem,
    And,
    AndNot,
    Shl,
    Shr,
}

impl BinaryOp {
    pub fn precedence(self) -> u8 {
        match self {
            Self::OrOr => 1,
            Self::AndAnd => 2,
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge => 3,
            Self::Add | Self::Sub | Self::Or | Self::Xor => 4,
            Self::Mul | Self::Div | Self::Rem | Self::And | Self::AndNot | Self::Shl | Self::Shr => 5,
        }
    }

    pub fn is_comparison(self) -> bool {
        self.precedence() == 3
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }
}

impl Expr {
    /// The position of the first token.
    pub fn start_pos(&self) -> Pos {
        let mut expr = self;
        loop {
            expr = match &expr.kind {
                ExprKind::Selector(first, _)
                | ExprKind::Index(first, _)
                | ExprKind::Assert(first, _)
                | ExprKind::TypeGuard(first)
                | ExprKind::Binary(_, first, _) => first,
                ExprKind::Slice(slice) => &slice.operand,
                ExprKind::Call(call) => &call.callee,
                ExprKind::Composite(literal) => match &literal.ty {
                    Some(ty) => ty,
                    None => return expr.pos,
                },
                _ => return expr.pos,
            };
        }
    }

    pub fn unparen(&self) -> &Expr {
        let mut expr = self;
        while let ExprKind::Paren(inner) = &expr.kind {
            expr = inner;
        }
        expr
    }

    /// The expression as an identifier with the same id, if it is one.
    pub fn as_ident(&self) -> Option<Ident> {
        match self.kind {
            ExprKind::Name(name) => Some(Ident { id: self.id, pos: self.pos, name }),
            _ => None,
        }
    }

    /// Whether this is `_`, in parentheses or not.
    pub fn is_blank(&self) -> bool {
        matches!(self.unparen().kind, ExprKind::Name(name) if name.is_blank())
    }
}

impl From<Ident> for Expr {
    fn from(ident: Ident) -> Self {
        Self { id: ident.id, pos: ident.pos, kind: ExprKind::Name(ident.name) }
    }
}

#[derive(Debug)]
pub struct Block {
    pub open: Pos,
    pub stmts: Vec<Stmt>,
    pub close: Pos,
}

#[derive(Debug)]
pub struct Stmt {
    /// The operator of an assignment, send, `++` or `--`; an expression's own position; or else the first token.
    pub pos: Pos,
    pub kind: StmtKind,
}

#[derive(Debug)]
pub enum StmtKind {
    /// Appears only after a label.
    Empty,
    Decl(Decl),
    Labeled(Ident, Box<Stmt>),
    Block(Block),
    Expr(Expr),
    /// The channel and the value.
    Send(Box<Expr>, Box<Expr>),
    /// `x++` with [`BinaryOp::Add`], `x--` with [`BinaryOp::Sub`].
    IncDec(BinaryOp, Expr),
    /// `x op= y`.
    OpAssign(BinaryOp, Box<Expr>, Box<Expr>),
    Assign(Vec<Expr>, Vec<Expr>),
    /// `:=`.
    Define(Vec<Ident>, Vec<Expr>),
    /// Holds a call.
    Go(Expr),
    /// Holds a call.
    Defer(Expr),
    Return(Vec<Expr>),
    Break(Option<Ident>),
    Continue(Option<Ident>),
    Goto(Ident),
    Fallthrough,
    If(Box<If>),
    For(Box<For>),
    Range(Box<Range>),
    Switch(Box<Switch>),
    TypeSwitch(Box<TypeSwitch>),
    Select(Box<Select>),
}

#[derive(Debug)]
pub struct If {
    pub init: Option<Stmt>,
    pub cond: Expr,
    pub then: Block,
    /// An `if` or a block.
    pub otherwise: Option<Stmt>,
}

#[derive(Debug)]
pub struct For {
    pub init: Option<Stmt>,
    pub cond: Option<Expr>,
    pub post: Option<Stmt>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Range {
    /// Of the `range` keyword.
    pub pos: Pos,
    pub key: Option<Expr>,
    pub value: Option<Expr>,
    /// With `:=`; the key and the value are then names.
    pub define: bool,
    pub operand: Expr,
    pub body: Block,
}

#[derive(Debug)]
pub struct Switch {
    pub init: Option<Stmt>,
    pub tag: Option<Expr>,
    pub clauses: Vec<CaseClause>,
    pub close: Pos,
}

#[derive(Debug)]
pub struct TypeSwitch {
    pub init: Option<Stmt>,
    /// The `v` of `v := x.(type)`.
    pub binding: Option<Ident>,
    pub operand: Expr,
    pub clauses: Vec<CaseClause>,
    pub close: Pos,
}

#[derive(Debug)]
pub struct CaseClause {
    pub id: NodeId,
    pub pos: Pos,
    /// Empty for `default`.
    pub cases: Vec<Expr>,
    pub colon: Pos,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Select {
    pub clauses: Vec<CommClause>,
    pub close: Pos,
}

#[derive(Debug)]
pub struct CommClause {
    pub pos: Pos,
    /// Absent for `default`.
    pub comm: Option<Stmt>,
    pub colon: Pos,
    pub body: Vec<Stmt>,
}

impl Stmt {
    /// The labels before the statement, outermost first, each with what it labels.
    pub fn labels(&self) -> impl Iterator<Item = (Ident, &Stmt)> {
        fn split(stmt: &Stmt) -> Option<(Ident, &Stmt)> {
            if let StmtKind::Labeled(label, inner) = &stmt.kind { Some((*label, inner)) } else { None }
        }
        std::iter::successors(split(self), |&(_, inner)| split(inner))
    }

    pub fn unlabeled(&self) -> &Stmt {
        self.labels().last().map_or(self, |(_, inner)| inner)
    }

    /// Visits the statement lists directly inside this statement, leaving out function literals.
    pub fn for_each_block<'a>(&'a self, mut visit: impl FnMut(&'a [Stmt])) {
        match &self.kind {
            StmtKind::Block(block) => visit(&block.stmts),
            StmtKind::If(stmt) => {
                visit(&stmt.then.stmts);
                visit(stmt.otherwise.as_slice());
            }
            StmtKind::For(stmt) => visit(&stmt.body.stmts),
            StmtKind::Range(stmt) => visit(&stmt.body.stmts),
            StmtKind::Switch(switch) => switch.clauses.iter().for_each(|clause| visit(&clause.body)),
            StmtKind::TypeSwitch(switch) => switch.clauses.iter().for_each(|clause| visit(&clause.body)),
            StmtKind::Select(select) => select.clauses.iter().for_each(|clause| visit(&clause.body)),
            _ => {}
        }
    }
}

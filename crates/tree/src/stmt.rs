//! Statements.
//!
//! Every jump is a [`StmtKind::Goto`]: `break`, `continue` and `fallthrough` name a [`StmtKind::Label`] placed where
//! they lead. Initialization statements stand before the statement that had them.

use base::Pos;
use serde::{Deserialize, Serialize};

use crate::{BinaryOp, Expr, LocalId, TypeRef};

/// Numbered from 0 in each function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label(pub u32);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stmt {
    pub pos: Pos,
    pub kind: StmtKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum StmtKind {
    /// Makes a new variable each time it runs, with the value or else zero. Every local but parameters, results and
    /// captures is declared before use, temporaries too.
    ///
    /// The value is computed first, so `Declare(x, Local(x))` copies the `x` that there was.
    Declare(LocalId, Option<Expr>),
    Expr(Expr),
    /// Targets and values in pairs of one type, assigned in parallel. A `Blank` target takes any type.
    Assign(Vec<Expr>, Vec<Expr>),
    /// The values of a call or a `CommaOk`. Each goes through a conversion to its target's type, where they differ.
    AssignTuple(Vec<Expr>, Expr),
    /// `x op= y`, `x++` and `x--`.
    AssignOp(BinaryOp, Expr, Expr),
    /// The channel, and a value of its element type.
    Send(Expr, Expr),
    /// One value of exactly the right type for each result; or none, when the results hold their values already.
    Return(Vec<Expr>),
    If {
        cond: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    /// The post statement ends the body, after the label of `continue`.
    Loop {
        cond: Option<Expr>,
        body: Vec<Stmt>,
    },
    /// Over an integer, array, pointer to array, slice, string, map or channel. Each iteration declares `key` and
    /// `value` anew, with exactly the types that the operand yields; a channel's element is the key.
    ///
    /// An array operand that Go leaves unevaluated has been replaced by its length.
    Range {
        key: Option<LocalId>,
        value: Option<LocalId>,
        operand: Expr,
        body: Vec<Stmt>,
    },
    /// Every value has the tag's type. A switch with no tag, or with cases that convert it, is a chain of `If`s.
    Switch {
        tag: Expr,
        cases: Vec<SwitchCase>,
        default: Vec<Stmt>,
    },
    TypeSwitch {
        operand: Expr,
        cases: Vec<TypeCase>,
        default: Option<TypeCase>,
    },
    Select {
        cases: Vec<SelectCase>,
        default: Option<Vec<Stmt>>,
    },
    Label(Label),
    Goto(Label),
    /// Starts a `func()`.
    Go(Expr),
    /// Defers a `func()`. In the body of a range over a function, `frame` is what the enclosing function got from
    /// [`crate::Builtin::DeferFrame`].
    Defer {
        func: Expr,
        frame: Option<Expr>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SwitchCase {
    pub values: Vec<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeCase {
    pub pos: Pos,
    /// None stands for `nil`.
    pub types: Vec<Option<TypeRef>>,
    /// Declared on entry: of the case's type if there is exactly one, else of the operand's.
    pub binding: Option<LocalId>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SelectCase {
    pub pos: Pos,
    pub channel: Expr,
    pub comm: Comm,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Comm {
    Send(Expr),
    /// The locals are declared on entry, with the element type and a boolean type.
    Receive {
        value: Option<LocalId>,
        ok: Option<LocalId>,
    },
}

impl Stmt {
    /// Visits the lists of statements that it holds, in lexical order, but with `default` last.
    pub fn for_each_body<'a>(&'a self, mut visit: impl FnMut(&'a [Stmt])) {
        let visit = |body: &'a Vec<Stmt>| visit(body);
        match &self.kind {
            StmtKind::If { then, otherwise, .. } => [then, otherwise].into_iter().for_each(visit),
            StmtKind::Loop { body, .. } | StmtKind::Range { body, .. } => [body].into_iter().for_each(visit),
            StmtKind::Switch { cases, default, .. } => {
                cases.iter().map(|case| &case.body).chain([default]).for_each(visit)
            }
            StmtKind::TypeSwitch { cases, default, .. } => {
                cases.iter().chain(default).map(|case| &case.body).for_each(visit)
            }
            StmtKind::Select { cases, default } => cases.iter().map(|case| &case.body).chain(default).for_each(visit),
            _ => {}
        }
    }
}

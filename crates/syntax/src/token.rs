//! The tokens that the scanner hands to the parser.

use base::{Name, Pos};

use crate::ast::{BinaryOp, LiteralKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Eof,
    Name,
    Literal(LiteralKind),
    Binary(BinaryOp),
    OpAssign(BinaryOp),
    IncDec(BinaryOp),
    Not,
    Tilde,
    Arrow,
    Assign,
    Define,
    OpenParen,
    OpenBracket,
    OpenBrace,
    CloseParen,
    CloseBracket,
    CloseBrace,
    Comma,
    /// Written, or inserted at the end of a line.
    Semi,
    Colon,
    Dot,
    Dots,
    Break,
    Case,
    Chan,
    Const,
    Continue,
    Default,
    Defer,
    Else,
    Fallthrough,
    For,
    Func,
    Go,
    Goto,
    If,
    Import,
    Interface,
    Map,
    Package,
    Range,
    Return,
    Select,
    Struct,
    Switch,
    Type,
    Var,
}

pub(crate) const STAR: Kind = Kind::Binary(BinaryOp::Mul);

pub(crate) const KEYWORDS: [(&str, Kind); 25] = [
    ("break", Kind::Break),
    ("case", Kind::Case),
    ("chan", Kind::Chan),
    ("const", Kind::Const),
    ("continue", Kind::Continue),
    ("default", Kind::Default),
    ("defer", Kind::Defer),
    ("else", Kind::Else),
    ("fallthrough", Kind::Fallthrough),
    ("for", Kind::For),
    ("func", Kind::Func),
    ("go", Kind::Go),
    ("goto", Kind::Goto),
    ("if", Kind::If),
    ("import", Kind::Import),
    ("interface", Kind::Interface),
    ("map", Kind::Map),
    ("package", Kind::Package),
    ("range", Kind::Range),
    ("return", Kind::Return),
    ("select", Kind::Select),
    ("struct", Kind::Struct),
    ("switch", Kind::Switch),
    ("type", Kind::Type),
    ("var", Kind::Var),
];

impl Kind {
    /// Whether a line that ends with this token gets a semicolon.
    pub(crate) fn ends_statement(self) -> bool {
        matches!(
            self,
            Self::Name
                | Self::Literal(_)
                | Self::IncDec(_)
                | Self::CloseParen
                | Self::CloseBracket
                | Self::CloseBrace
                | Self::Break
                | Self::Continue
                | Self::Fallthrough
                | Self::Return
        )
    }

    pub(crate) fn starts_type(self) -> bool {
        matches!(
            self,
            Self::Name
                | STAR
                | Self::Arrow
                | Self::Func
                | Self::OpenBracket
                | Self::OpenParen
                | Self::Chan
                | Self::Map
                | Self::Struct
                | Self::Interface
        )
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) pos: Pos,
    /// The token's bytes in the source; none for an inserted semicolon.
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// Meaningful for [`Kind::Name`] only.
    pub(crate) name: Name,
}

//! The result of evaluating an expression, and how messages describe it.

use base::Pos;
use syntax::ast::Expr;
use types::{Constant, Kind, Style, Type};

use crate::checked::Link;
use crate::checker::{Checker, Located};
use crate::typing::type_set::is_untyped;
use crate::{EntityId, Mode};

#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub(crate) expr: &'a Expr,
    pub(crate) mode: Mode,
    pub(crate) ty: Type,
    pub(crate) generic: Generic,
}

pub(crate) type Operands<'a> = smallvec::SmallVec<[Operand<'a>; 4]>;

/// What still lacks type arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Generic {
    No,
    /// An index into [`Checker::generic_funcs`].
    Func(u32),
    Type(EntityId),
}

impl<'a> Operand<'a> {
    pub(crate) fn new(expr: &'a Expr, mode: Mode, ty: Type) -> Self {
        Self { expr, mode, ty, generic: Generic::No }
    }

    pub(crate) fn is_constant(&self) -> bool {
        matches!(self.mode, Mode::Constant(_))
    }

    pub(crate) fn is_nil(&self) -> bool {
        self.mode == Mode::Nil
    }

    pub(crate) fn is_generic(&self) -> bool {
        self.generic != Generic::No
    }
}

impl Located for Operand<'_> {
    fn location(&self) -> Pos {
        self.expr.start_pos()
    }
}

impl Checker<'_> {
    pub(crate) fn value_of(&self, x: Operand<'_>) -> Option<&Constant> {
        if let Mode::Constant(id) = x.mode { Some(self.constant(id)) } else { None }
    }

    /// Spells the type of a name as its declaration does.
    pub(crate) fn show_type_of(&self, x: Operand<'_>) -> String {
        let declared = match self.node(x.expr.unparen().id).link {
            Link::Uses(id) => self.spellings.after(self.entity(id).pos),
            _ => None,
        };
        x.ty.spell_with(Style::Source(self.pkg.path), declared.unwrap_or_else(|| self.spellings.of_type(x.ty)))
    }

    /// As in `x (variable of type int)`.
    pub(crate) fn describe(&self, x: Operand<'_>) -> String {
        let text = x.expr.to_string();
        let what = match x.mode {
            Mode::Nil => return text,
            Mode::NoValue => return format!("{text} (no value)"),
            Mode::Builtin(_) => return format!("{text} (built-in)"),
            Mode::Type => return format!("{text} (type)"),
            Mode::Constant(id) => match self.constant(id).to_string() {
                value if value == text => "constant".into(),
                value => format!("constant {value}"),
            },
            Mode::Variable => "variable".into(),
            Mode::MapIndex => "map index expression".into(),
            Mode::CommaOk => "comma, ok expression".into(),
            Mode::Value | Mode::None => "value".into(),
        };
        let ty = self.show_type_of(x);
        if is_untyped(x.ty) {
            return format!("{text} ({ty} {what})");
        }
        let kind = match x.ty.under() {
            Kind::Param(param) => {
                let constraint = self.show(param.constraint().unwrap_or_else(Type::any));
                return format!("{text} ({what} of type {ty} constrained by {constraint})");
            }
            _ if x.ty.decl().is_none() => return format!("{text} ({what} of type {ty})"),
            Kind::Basic(basic) => basic.name(),
            Kind::Pointer(_) => "pointer",
            Kind::Slice(_) => "slice",
            Kind::Array(..) => "array",
            Kind::Map(..) => "map",
            Kind::Chan(..) => "chan",
            Kind::Func(_) => "func",
            Kind::Interface(_) => "interface",
            Kind::Struct(_) | Kind::Named(..) | Kind::Tuple(_) => "struct",
        };
        format!("{text} ({what} of {kind} type {ty})")
    }
}

//! Prints expressions for messages, leaving out the bodies of literals.

use std::fmt::{Display, Formatter, Result};

use crate::ast::{BinaryOp, ChanDir, Expr, ExprKind, Field, FuncType, UnaryOp};

impl Display for UnaryOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Self::Plus => "+",
            Self::Neg => "-",
            Self::Not => "!",
            Self::Complement => "^",
            Self::Deref => "*",
            Self::Addr => "&",
            Self::Recv => "<-",
            Self::Tilde => "~",
        })
    }
}

impl Display for BinaryOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Self::OrOr => "||",
            Self::AndAnd => "&&",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::Add => "+",
            Self::Sub => "-",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::And => "&",
            Self::AndNot => "&^",
            Self::Shl => "<<",
            Self::Shr => ">>",
        })
    }
}

struct Joined<'a, T>(&'a [T], &'a str);

impl<T: Display> Display for Joined<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.0.iter().enumerate().try_for_each(|(i, item)| write!(f, "{}{item}", if i > 0 { self.1 } else { "" }))
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (index, ident) in self.names.iter().enumerate() {
            write!(f, "{}{} ", ident.name, if index + 1 < self.names.len() { "," } else { "" })?;
        }
        self.ty.fmt(f)
    }
}

/// Without the `func` keyword.
impl Display for FuncType {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "({})", Joined(&self.params, ", "))?;
        match self.results.as_slice() {
            [] => Ok(()),
            [only] if only.names.is_empty() => write!(f, " {only}"),
            results => write!(f, " ({})", Joined(results, ", ")),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.kind {
            ExprKind::Name(name) => f.write_str(name),
            ExprKind::Literal(_, text) => f.write_str(text),
            ExprKind::Composite(literal) => {
                literal.ty.iter().try_for_each(|ty| ty.fmt(f))?;
                f.write_str(if literal.elements.is_empty() { "{}" } else { "{…}" })
            }
            ExprKind::FuncLit(literal) => {
                write!(f, "func{} {}", literal.ty, if literal.body.stmts.is_empty() { "{}" } else { "{…}" })
            }
            ExprKind::Paren(inner) => write!(f, "({inner})"),
            ExprKind::Selector(operand, member) => write!(f, "{operand}.{}", member.name),
            ExprKind::Index(operand, indices) => write!(f, "{operand}[{}]", Joined(indices, ", ")),
            ExprKind::Slice(slice) => {
                let bound = |bound: &Option<Expr>| bound.as_ref().map(Expr::to_string).unwrap_or_default();
                write!(f, "{}[{}:{}", slice.operand, bound(&slice.low), bound(&slice.high))?;
                slice.max.iter().try_for_each(|max| write!(f, ":{max}"))?;
                f.write_str("]")
            }
            ExprKind::Assert(operand, ty) => write!(f, "{operand}.({ty})"),
            ExprKind::TypeGuard(operand) => write!(f, "{operand}.(type)"),
            ExprKind::Call(call) => {
                write!(f, "{}({}{})", call.callee, Joined(&call.args, ", "), if call.spread { "..." } else { "" })
            }
            ExprKind::Unary(op, operand) => write!(f, "{op}{operand}"),
            ExprKind::Binary(op, left, right) => write!(f, "{left} {op} {right}"),
            ExprKind::ArrayType(Some(len), elem) => write!(f, "[{len}]{elem}"),
            ExprKind::ArrayType(None, elem) => write!(f, "[...]{elem}"),
            ExprKind::SliceType(elem) => write!(f, "[]{elem}"),
            ExprKind::Dots(elem) => write!(f, "...{elem}"),
            ExprKind::StructType(fields) => write!(f, "struct{{{}}}", Joined(fields, "; ")),
            ExprKind::InterfaceType(elements) => {
                let element = |field: &Field| match (field.names.first(), &field.ty.kind) {
                    (Some(method), ExprKind::FuncType(signature)) => format!("{}{signature}", method.name),
                    _ => field.to_string(),
                };
                write!(f, "interface{{{}}}", elements.iter().map(element).collect::<Vec<_>>().join("; "))
            }
            ExprKind::FuncType(signature) => write!(f, "func{signature}"),
            ExprKind::MapType(key, value) => write!(f, "map[{key}]{value}"),
            ExprKind::ChanType(ChanDir::Both, elem) => write!(f, "chan {elem}"),
            ExprKind::ChanType(ChanDir::Send, elem) => write!(f, "chan<- {elem}"),
            ExprKind::ChanType(ChanDir::Recv, elem) => write!(f, "<-chan {elem}"),
        }
    }
}

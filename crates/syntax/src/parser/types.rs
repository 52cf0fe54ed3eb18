//! Type expressions and parameter lists.

use super::{Parse, Parser};
use crate::ast::{BinaryOp, ChanDir, Expr, ExprKind, Field, FuncType, Ident, LiteralKind, UnaryOp};
use crate::literal;
use crate::token::{Kind, STAR};

impl Parser {
    pub(super) fn ty(&mut self) -> Parse<Expr> {
        self.costly(|parser| parser.nested(Self::type_literal))
    }

    pub(super) fn optional_type(&mut self) -> Parse<Option<Expr>> {
        if self.kind.starts_type() { self.ty().map(Some) } else { Ok(None) }
    }

    fn boxed_type(&mut self) -> Parse<Box<Expr>> {
        self.ty().map(Box::new)
    }

    fn channel_elem(&mut self) -> Parse<Box<Expr>> {
        if self.kind.starts_type() { self.boxed_type() } else { self.fail(self.pos(), "missing channel element type") }
    }

    fn type_literal(&mut self) -> Parse<Expr> {
        let first = self.kind;
        if first == Kind::Name {
            return self.type_name();
        }
        if !first.starts_type() {
            return self.expected("type");
        }
        let pos = self.advance();
        let kind = match first {
            STAR => ExprKind::Unary(UnaryOp::Deref, self.boxed_type()?),
            Kind::Arrow => {
                self.expect(Kind::Chan, "chan")?;
                ExprKind::ChanType(ChanDir::Recv, self.channel_elem()?)
            }
            Kind::Chan => {
                let dir = if self.eat(Kind::Arrow) { ChanDir::Send } else { ChanDir::Both };
                ExprKind::ChanType(dir, self.channel_elem()?)
            }
            Kind::Func if self.kind == Kind::OpenBracket => {
                return self.fail(self.pos(), "function type must have no type parameters");
            }
            Kind::Func => ExprKind::FuncType(Box::new(self.signature()?)),
            Kind::OpenBracket if self.eat(Kind::CloseBracket) => ExprKind::SliceType(self.boxed_type()?),
            Kind::OpenBracket => {
                let len = if self.eat(Kind::Dots) { None } else { Some(Box::new(self.bracketed(Self::expr)?)) };
                self.expect(Kind::CloseBracket, "]")?;
                ExprKind::ArrayType(len, self.boxed_type()?)
            }
            Kind::Map => {
                self.expect(Kind::OpenBracket, "[")?;
                let key = self.boxed_type()?;
                self.expect(Kind::CloseBracket, "]")?;
                ExprKind::MapType(key, self.boxed_type()?)
            }
            Kind::Struct => ExprKind::StructType(self.members("struct type", Self::struct_field)?),
            Kind::Interface => ExprKind::InterfaceType(self.members("interface type", Self::interface_element)?),
            _ => {
                let inner = self.boxed_type()?;
                self.expect(Kind::CloseParen, ")")?;
                ExprKind::Paren(inner)
            }
        };
        Ok(self.node(pos, kind))
    }

    /// `T`, `pkg.T`, or either with type arguments.
    fn type_name(&mut self) -> Parse<Expr> {
        let mut ty = Expr::from(self.ident()?);
        if self.kind == Kind::Dot {
            let pos = self.advance();
            let kind = ExprKind::Selector(Box::new(ty), self.ident()?);
            ty = self.node(pos, kind);
        }
        if self.kind == Kind::OpenBracket {
            let pos = self.advance();
            if self.kind == Kind::CloseBracket {
                return self.expected("type argument list");
            }
            let mut args = Vec::new();
            self.list("type argument list", Kind::Comma, Kind::CloseBracket, |p| p.ty().map(|arg| args.push(arg)))?;
            ty = self.node(pos, ExprKind::Index(Box::new(ty), args));
        }
        Ok(ty)
    }

    fn members(&mut self, context: &str, member: fn(&mut Self) -> Parse<Field>) -> Parse<Vec<Field>> {
        self.expect(Kind::OpenBrace, "{")?;
        let mut fields = Vec::new();
        self.list(context, Kind::Semi, Kind::CloseBrace, |parser| member(parser).map(|field| fields.push(field)))?;
        Ok(fields)
    }

    /// At a name: whether a type follows it, which tells `a [n]T` from `a[T]`.
    fn type_follows_name(&self) -> bool {
        if self.peek(1) != Kind::OpenBracket || self.peek(2) == Kind::CloseBracket {
            return self.peek(1).starts_type();
        }
        let (mut open, mut ahead) = (1, 2);
        while open > 0 {
            match self.peek(ahead) {
                Kind::OpenBracket => open += 1,
                Kind::CloseBracket => open -= 1,
                Kind::Eof => return false,
                _ => {}
            }
            ahead += 1;
        }
        self.peek(ahead).starts_type()
    }

    fn struct_field(&mut self) -> Parse<Field> {
        let (names, ty) = match (self.kind, self.peek(1)) {
            (Kind::Name, next) if next == Kind::Comma || self.type_follows_name() => (self.idents()?, self.ty()?),
            (Kind::Name, _) | (STAR, Kind::Name) => (Vec::new(), self.ty()?),
            (Kind::OpenParen, _) | (STAR, Kind::OpenParen) => {
                self.report(self.pos(), "syntax error: cannot parenthesize embedded type");
                (Vec::new(), self.ty()?)
            }
            _ => return self.expected("field name or embedded type"),
        };
        let tag = match self.kind {
            Kind::Literal(LiteralKind::String) => Some(literal::string_value(self.text())),
            Kind::Literal(_) => return self.fail(self.pos(), "struct field tag must be a string"),
            _ => None,
        };
        if tag.is_some() {
            self.advance();
        }
        Ok(Field { names, ty, tag })
    }

    fn interface_element(&mut self) -> Parse<Field> {
        if self.kind == Kind::Name && self.peek(1) == Kind::OpenParen {
            let names = vec![self.ident()?];
            let pos = self.pos();
            let kind = ExprKind::FuncType(Box::new(self.signature()?));
            return Ok(Field { names, ty: self.node(pos, kind), tag: None });
        }
        if self.kind == Kind::Name && self.peek(1) == Kind::OpenBracket && self.type_follows_name() {
            self.advance();
            return self.fail(self.pos(), "interface method must have no type parameters");
        }
        Ok(Field { names: Vec::new(), ty: self.union()?, tag: None })
    }

    fn union(&mut self) -> Parse<Expr> {
        self.chain(|parser| {
            let mut union = parser.term()?;
            while parser.kind == Kind::Binary(BinaryOp::Or) {
                let pos = parser.advance();
                let term = parser.term()?;
                union = parser.link(pos, ExprKind::Binary(BinaryOp::Or, Box::new(union), Box::new(term)))?;
            }
            Ok(union)
        })
    }

    fn term(&mut self) -> Parse<Expr> {
        if self.kind != Kind::Tilde {
            return self.ty();
        }
        let pos = self.advance();
        let kind = ExprKind::Unary(UnaryOp::Tilde, self.boxed_type()?);
        Ok(self.node(pos, kind))
    }

    pub(super) fn type_params(&mut self) -> Parse<Vec<Field>> {
        self.advance();
        if self.kind == Kind::CloseBracket {
            return self.fail(self.pos(), "empty type parameter list");
        }
        let mut fields = Vec::new();
        self.list("type parameter list", Kind::Comma, Kind::CloseBracket, |parser| {
            let names = parser.idents()?;
            if parser.kind == Kind::CloseBracket {
                return parser.fail(parser.pos(), "missing type constraint");
            }
            fields.push(Field { names, ty: parser.union()?, tag: None });
            Ok(())
        })?;
        Ok(fields)
    }

    pub(super) fn signature(&mut self) -> Parse<FuncType> {
        let params = self.params()?;
        let results = if self.kind == Kind::OpenParen {
            self.params()?
        } else {
            self.optional_type()?.map(unnamed).into_iter().collect()
        };
        Ok(FuncType { params, results })
    }

    pub(super) fn params(&mut self) -> Parse<Vec<Field>> {
        self.expect(Kind::OpenParen, "(")?;
        let mut fields = Vec::new();
        // Entries without a name of their own: types, unless a named parameter turns them into more names.
        let mut bare: Vec<Expr> = Vec::new();
        self.list("parameter list", Kind::Comma, Kind::CloseParen, |parser| {
            if parser.kind != Kind::Name || (parser.peek(1) != Kind::Dots && !parser.type_follows_name()) {
                bare.push(parser.param_type()?);
                return Ok(());
            }
            let mut names: Vec<Ident> = Vec::with_capacity(bare.len() + 1);
            for entry in bare.drain(..) {
                let Some(name) = entry.as_ident() else {
                    return parser.fail(entry.start_pos(), "missing parameter name");
                };
                names.push(name);
            }
            names.push(parser.ident()?);
            fields.push(Field { names, ty: parser.param_type()?, tag: None });
            Ok(())
        })?;
        match bare.last() {
            None => Ok(fields),
            Some(_) if fields.is_empty() => Ok(bare.into_iter().map(unnamed).collect()),
            Some(last) if last.as_ident().is_some() => self.fail(last.pos, "missing parameter type"),
            Some(last) => self.fail(last.start_pos(), "missing parameter name"),
        }
    }

    fn param_type(&mut self) -> Parse<Expr> {
        if self.kind != Kind::Dots {
            return if self.kind.starts_type() { self.ty() } else { self.expected(")") };
        }
        let pos = self.advance();
        let kind = ExprKind::Dots(self.boxed_type()?);
        Ok(self.node(pos, kind))
    }
}

fn unnamed(ty: Expr) -> Field {
    Field { names: Vec::new(), ty, tag: None }
}

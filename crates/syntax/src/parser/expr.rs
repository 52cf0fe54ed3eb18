//! Expressions.

use super::{Parse, Parser};
use crate::ast::{BinaryOp, Call, ChanDir, Composite, Element, Expr, ExprKind, FuncLit, Slice, UnaryOp};
use crate::token::{Kind, STAR};

impl Parser {
    pub(super) fn expr(&mut self) -> Parse<Expr> {
        self.binary(0)
    }

    pub(super) fn exprs(&mut self) -> Parse<Vec<Expr>> {
        let first = self.expr()?;
        self.exprs_after(first)
    }

    pub(super) fn exprs_after(&mut self, first: Expr) -> Parse<Vec<Expr>> {
        let mut list = vec![first];
        while self.eat(Kind::Comma) {
            list.push(self.expr()?);
        }
        Ok(list)
    }

    /// Parses operators that bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Parse<Expr> {
        self.chain(|parser| {
            let mut left = parser.nested(Self::unary)?;
            while let Kind::Binary(op) = parser.kind
                && op.precedence() > floor
            {
                let pos = parser.advance();
                let right = parser.binary(op.precedence())?;
                left = parser.link(pos, ExprKind::Binary(op, Box::new(left), Box::new(right)))?;
            }
            Ok(left)
        })
    }

    fn unary(&mut self) -> Parse<Expr> {
        let op = match self.kind {
            Kind::Binary(BinaryOp::Add) => UnaryOp::Plus,
            Kind::Binary(BinaryOp::Sub) => UnaryOp::Neg,
            Kind::Binary(BinaryOp::Xor) => UnaryOp::Complement,
            Kind::Binary(BinaryOp::And) => UnaryOp::Addr,
            STAR => UnaryOp::Deref,
            Kind::Not => UnaryOp::Not,
            Kind::Tilde => UnaryOp::Tilde,
            Kind::Arrow => UnaryOp::Recv,
            _ => return self.primary(),
        };
        let pos = self.advance();
        let mut operand = self.nested(Self::unary)?;
        if op == UnaryOp::Recv && matches!(operand.kind, ExprKind::ChanType(..)) {
            self.bind_arrow(&mut operand)?;
            return Ok(Expr { pos, ..operand });
        }
        Ok(self.node(pos, ExprKind::Unary(op, Box::new(operand))))
    }

    /// Makes a channel type take the arrow before it. An arrow it already had passes on to its element.
    fn bind_arrow(&mut self, ty: &mut Expr) -> Parse<()> {
        match &mut ty.kind {
            ExprKind::ChanType(dir, elem) if *dir != ChanDir::Recv => match std::mem::replace(dir, ChanDir::Recv) {
                ChanDir::Send => self.bind_arrow(elem),
                _ => Ok(()),
            },
            _ => self.fail(ty.pos, &format!("unexpected {ty}, expected chan")),
        }
    }

    fn operand(&mut self) -> Parse<Expr> {
        match self.kind {
            Kind::Name => self.ident().map(Expr::from),
            Kind::Literal(kind) => {
                let literal = ExprKind::Literal(kind, self.text());
                let pos = self.advance();
                Ok(self.node(pos, literal))
            }
            Kind::OpenParen => {
                let pos = self.advance();
                let inner = self.bracketed(Self::expr)?;
                self.expect(Kind::CloseParen, ")")?;
                Ok(self.node(pos, ExprKind::Paren(Box::new(inner))))
            }
            Kind::Func => match self.ty()? {
                Expr { id, pos, kind: ExprKind::FuncType(ty) } if self.kind == Kind::OpenBrace => {
                    let body = self.func_body()?;
                    Ok(Expr { id, pos, kind: ExprKind::FuncLit(Box::new(FuncLit { ty: *ty, body })) })
                }
                ty => Ok(ty),
            },
            Kind::OpenBracket | Kind::Chan | Kind::Map | Kind::Struct | Kind::Interface => self.ty(),
            _ => self.expected("expression"),
        }
    }

    fn primary(&mut self) -> Parse<Expr> {
        let mut expr = self.operand()?;
        loop {
            let pos = self.pos();
            let kind = match self.kind {
                Kind::Dot => self.after_dot(expr)?,
                Kind::OpenBracket => self.bracketed(|parser| parser.index_or_slice(expr))?,
                Kind::OpenParen => self.call(expr)?,
                Kind::OpenBrace if self.opens_literal(expr.unparen()) => {
                    if matches!(expr.kind, ExprKind::Paren(_)) {
                        return self.fail(pos, "cannot parenthesize type in composite literal");
                    }
                    self.composite(Some(expr))?
                }
                _ => return Ok(expr),
            };
            expr = self.link(pos, kind)?;
        }
    }

    fn opens_literal(&self, ty: &Expr) -> bool {
        match ty.kind {
            ExprKind::Name(_) | ExprKind::Selector(..) | ExprKind::Index(..) => !self.in_header,
            ExprKind::ArrayType(..) | ExprKind::SliceType(_) | ExprKind::StructType(_) | ExprKind::MapType(..) => true,
            _ => false,
        }
    }

    fn after_dot(&mut self, operand: Expr) -> Parse<ExprKind> {
        let pos = self.advance();
        let operand = Box::new(operand);
        if self.kind == Kind::Name {
            return Ok(ExprKind::Selector(operand, self.ident()?));
        }
        self.expect(Kind::OpenParen, "name or (")?;
        let kind = if self.eat(Kind::Type) {
            self.loose_guards.push(pos);
            ExprKind::TypeGuard(operand)
        } else {
            ExprKind::Assert(operand, Box::new(self.ty()?))
        };
        self.expect(Kind::CloseParen, ")")?;
        Ok(kind)
    }

    fn index_or_slice(&mut self, operand: Expr) -> Parse<ExprKind> {
        self.advance();
        let low = match self.kind {
            Kind::CloseBracket => return self.expected("operand"),
            Kind::Colon => None,
            _ => Some(self.expr()?),
        };
        let low = match low {
            Some(first) if self.kind != Kind::Colon => {
                let mut indices = vec![first];
                while self.eat(Kind::Comma) && self.kind != Kind::CloseBracket {
                    indices.push(self.expr()?);
                }
                self.expect(Kind::CloseBracket, "comma, : or ]")?;
                return Ok(ExprKind::Index(Box::new(operand), indices));
            }
            low => low,
        };
        self.advance();
        let high = if matches!(self.kind, Kind::Colon | Kind::CloseBracket) { None } else { Some(self.expr()?) };
        let mut max = None;
        if self.kind == Kind::Colon {
            let colon = self.advance();
            if high.is_none() {
                self.flaw(colon, "middle index required in 3-index slice");
            }
            if self.kind == Kind::CloseBracket {
                self.flaw(self.pos(), "final index required in 3-index slice");
            } else {
                max = Some(self.expr()?);
            }
        }
        self.expect(Kind::CloseBracket, "]")?;
        Ok(ExprKind::Slice(Box::new(Slice { operand, low, high, max })))
    }

    fn call(&mut self, callee: Expr) -> Parse<ExprKind> {
        self.advance();
        let (mut args, mut spread) = (Vec::new(), false);
        let close = self.list("argument list", Kind::Comma, Kind::CloseParen, |parser| {
            if spread {
                return parser.expected(")");
            }
            args.push(parser.expr()?);
            spread = parser.eat(Kind::Dots);
            Ok(())
        })?;
        Ok(ExprKind::Call(Box::new(Call { callee, args, spread, close })))
    }

    fn composite(&mut self, ty: Option<Expr>) -> Parse<ExprKind> {
        self.advance();
        let mut elements = Vec::new();
        let close = self.list("composite literal", Kind::Comma, Kind::CloseBrace, |parser| {
            let first = parser.element()?;
            elements.push(if parser.eat(Kind::Colon) {
                Element { key: Some(first), value: parser.element()? }
            } else {
                Element { key: None, value: first }
            });
            Ok(())
        })?;
        Ok(ExprKind::Composite(Box::new(Composite { ty, elements, close })))
    }

    fn element(&mut self) -> Parse<Expr> {
        if self.kind != Kind::OpenBrace {
            return self.expr();
        }
        let pos = self.pos();
        let kind = self.nested(|parser| parser.composite(None))?;
        Ok(self.node(pos, kind))
    }
}

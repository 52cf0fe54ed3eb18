//! Statements.

use base::Pos;

use super::{Parse, Parser};
use crate::ast::{
    Block, CaseClause, CommClause, Expr, ExprKind, For, Ident, If, Range, Select, Stmt, StmtKind, Switch, TypeSwitch,
};
use crate::token::Kind;

impl Parser {
    pub(super) fn func_body(&mut self) -> Parse<Block> {
        let (outer, errors) = (std::mem::take(&mut self.has_labels), self.errors.len());
        let body = self.costly(|parser| parser.block("function signature"));
        // A statement lost to an error may have held a label or its only use.
        if let (true, Ok(body)) = (std::mem::replace(&mut self.has_labels, outer), &body)
            && self.errors.len() == errors
        {
            crate::labels::check(body).into_iter().for_each(|error| self.flaw(error.pos, error.message));
        }
        body
    }

    /// Parses the block that must follow `context`.
    fn block(&mut self, context: &str) -> Parse<Block> {
        let open = self.open_brace(context)?;
        let stmts = self.bracketed(|parser| Ok(parser.stmts()))?;
        Ok(Block { open, stmts, close: self.expect(Kind::CloseBrace, "}")? })
    }

    fn open_brace(&mut self, context: &str) -> Parse<Pos> {
        if self.kind == Kind::OpenBrace { Ok(self.advance()) } else { self.expected(&format!("{{ after {context}")) }
    }

    fn at_list_end(&self) -> bool {
        matches!(self.kind, Kind::Eof | Kind::CloseBrace | Kind::Case | Kind::Default)
    }

    fn stmts(&mut self) -> Vec<Stmt> {
        let mut stmts = Vec::new();
        while !self.at_list_end() {
            if self.eat(Kind::Semi) {
                continue;
            }
            let start = self.cursor;
            match self.nested(Self::terminated_stmt) {
                Ok(stmt) => stmts.push(stmt),
                Err(_) => self.recover(start),
            }
        }
        stmts
    }

    fn terminated_stmt(&mut self) -> Parse<Stmt> {
        let stmt = self.stmt()?;
        if self.eat(Kind::Semi) || self.kind == Kind::CloseBrace {
            Ok(stmt)
        } else {
            self.unexpected(" at end of statement")
        }
    }

    fn stmt(&mut self) -> Parse<Stmt> {
        let pos = self.pos();
        let kind = match self.kind {
            Kind::Name if self.peek(1) == Kind::Colon => self.labeled()?,
            Kind::OpenBrace => StmtKind::Block(self.block("")?),
            Kind::Const | Kind::Var | Kind::Type => StmtKind::Decl(self.decl()?),
            Kind::If => self.if_stmt()?,
            Kind::For => {
                let (first, kind) = (self.cursor, self.costly(Self::for_stmt)?);
                self.claim_assertions(first, true);
                kind
            }
            Kind::Switch => self.switch_stmt()?,
            Kind::Select => self.select_stmt()?,
            Kind::Go => StmtKind::Go(self.delayed_call("go")?),
            Kind::Defer => StmtKind::Defer(self.delayed_call("defer")?),
            Kind::Break => StmtKind::Break(self.branch_label()?),
            Kind::Continue => StmtKind::Continue(self.branch_label()?),
            Kind::Goto => {
                self.advance();
                StmtKind::Goto(self.label()?)
            }
            Kind::Fallthrough => {
                self.advance();
                StmtKind::Fallthrough
            }
            Kind::Return => {
                self.advance();
                let bare = matches!(self.kind, Kind::Semi | Kind::CloseBrace);
                StmtKind::Return(if bare { Vec::new() } else { self.exprs()? })
            }
            Kind::Else | Kind::Import | Kind::Package | Kind::CloseParen | Kind::Dot => return self.expected("}"),
            _ => return self.simple_stmt(),
        };
        Ok(Stmt { pos, kind })
    }

    fn labeled(&mut self) -> Parse<StmtKind> {
        let label = self.label()?;
        let colon = self.advance();
        let stmt = match self.kind {
            Kind::Semi | Kind::CloseBrace => Stmt { pos: self.pos(), kind: StmtKind::Empty },
            Kind::Case | Kind::Default => return self.fail(colon, "missing statement after label"),
            _ => self.nested(Self::stmt)?,
        };
        Ok(StmtKind::Labeled(label, Box::new(stmt)))
    }

    fn branch_label(&mut self) -> Parse<Option<Ident>> {
        self.advance();
        if self.kind == Kind::Name { self.label().map(Some) } else { Ok(None) }
    }

    fn label(&mut self) -> Parse<Ident> {
        self.has_labels = true;
        self.ident()
    }

    fn delayed_call(&mut self, keyword: &str) -> Parse<Expr> {
        self.advance();
        let call = self.expr()?;
        match call.kind {
            ExprKind::Call(_) => {}
            ExprKind::Paren(_) => self.report(call.pos, format!("expression in {keyword} must not be parenthesized")),
            _ => self.report(call.start_pos(), format!("expression in {keyword} must be function call")),
        }
        Ok(call)
    }

    fn simple_stmt(&mut self) -> Parse<Stmt> {
        let first = self.expr()?;
        self.simple_stmt_after(first)
    }

    fn simple_stmt_after(&mut self, first: Expr) -> Parse<Stmt> {
        let operator = self.kind;
        let pos = match operator {
            Kind::Comma | Kind::Assign | Kind::Define => {
                let targets = self.exprs_after(first)?;
                return self.assignment(targets);
            }
            Kind::OpAssign(_) | Kind::IncDec(_) | Kind::Arrow => self.advance(),
            _ => first.pos,
        };
        let kind = match operator {
            Kind::OpAssign(op) => StmtKind::OpAssign(op, Box::new(first), Box::new(self.expr()?)),
            Kind::IncDec(op) => StmtKind::IncDec(op, first),
            Kind::Arrow => StmtKind::Send(Box::new(first), Box::new(self.expr()?)),
            _ => StmtKind::Expr(first),
        };
        Ok(Stmt { pos, kind })
    }

    fn assignment(&mut self, targets: Vec<Expr>) -> Parse<Stmt> {
        let pos = self.pos();
        let kind = if self.eat(Kind::Define) {
            match self.defined_names(&targets) {
                Some(names) => StmtKind::Define(names, self.exprs()?),
                None => StmtKind::Assign(targets, self.exprs()?),
            }
        } else {
            self.expect(Kind::Assign, ":= or = or comma")?;
            StmtKind::Assign(targets, self.exprs()?)
        };
        Ok(Stmt { pos, kind })
    }

    /// Puts `_` for a target that is not a name. Gives nothing if none is.
    fn defined_names(&mut self, targets: &[Expr]) -> Option<Vec<Ident>> {
        let name = |target: &Expr| {
            target.as_ident().unwrap_or_else(|| {
                self.flaw(target.start_pos(), format!("non-name {target} on left side of :="));
                Ident { id: self.id(), pos: target.pos, name: "_".into() }
            })
        };
        Some(targets.iter().map(name).collect()).filter(|_| targets.iter().any(|target| target.as_ident().is_some()))
    }

    /// Steps over the keyword and parses the header that follows it.
    fn header<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.advance();
        self.in_header = true;
        let result = parse(self);
        self.in_header = false;
        result
    }

    fn optional_stmt(&mut self) -> Parse<Option<Stmt>> {
        match self.kind {
            Kind::Semi | Kind::OpenBrace => Ok(None),
            Kind::Var => self.fail(self.pos(), "var declaration not allowed in initializer"),
            _ => self.simple_stmt().map(Some),
        }
    }

    /// Parses `[init;] [subject]`.
    fn init_and_subject(&mut self) -> Parse<(Option<Stmt>, Option<Stmt>)> {
        let first = self.optional_stmt()?;
        if self.eat(Kind::Semi) { Ok((first, self.optional_stmt()?)) } else { Ok((None, first)) }
    }

    fn condition(&mut self, stmt: Option<Stmt>) -> Parse<Option<Expr>> {
        match stmt {
            None => Ok(None),
            Some(Stmt { kind: StmtKind::Expr(expr), .. }) => Ok(Some(expr)),
            Some(Stmt { pos, kind: StmtKind::Assign(left, right) }) => {
                self.fail(pos, &format!("cannot use assignment {} = {} as value", left[0], right[0]))
            }
            Some(Stmt { pos, kind: StmtKind::Define(names, values) }) => {
                self.fail(pos, &format!("cannot use {} := {} as value", names[0].name, values[0]))
            }
            Some(Stmt { pos, kind: StmtKind::Send(channel, value) }) => {
                self.fail(pos, &format!("cannot use {channel} <- {value} as value"))
            }
            Some(stmt) => self.fail(stmt.pos, "cannot use a statement as value"),
        }
    }

    fn if_stmt(&mut self) -> Parse<StmtKind> {
        let (init, subject) = self.header(Self::init_and_subject)?;
        let Some(cond) = self.condition(subject)? else {
            let before = self.tokens[self.cursor - 1];
            if before.start == before.end {
                return self.fail(before.pos, "unexpected newline, expected { after if clause");
            }
            let pos = if before.kind == Kind::Semi { before.pos } else { self.pos() };
            return self.fail(pos, "missing condition in if statement");
        };
        let then = self.block("if clause")?;
        let otherwise = match (self.eat(Kind::Else), self.kind) {
            (false, _) => None,
            (true, Kind::If | Kind::OpenBrace) => Some(self.nested(Self::stmt)?),
            _ => return self.fail(self.pos(), "else must be followed by if or statement block"),
        };
        Ok(StmtKind::If(Box::new(If { init, cond, then, otherwise })))
    }

    fn for_stmt(&mut self) -> Parse<StmtKind> {
        self.header(|parser| {
            let first = match parser.kind {
                Kind::Range => return parser.range(Vec::new(), false),
                Kind::Semi | Kind::OpenBrace | Kind::Var => parser.optional_stmt()?,
                _ => Some(match parser.expr()? {
                    first if matches!(parser.kind, Kind::Comma | Kind::Assign | Kind::Define) => {
                        let targets = parser.exprs_after(first)?;
                        if matches!(parser.kind, Kind::Assign | Kind::Define) && parser.peek(1) == Kind::Range {
                            let define = parser.kind == Kind::Define;
                            parser.advance();
                            return parser.range(targets, define);
                        }
                        parser.assignment(targets)?
                    }
                    first => parser.simple_stmt_after(first)?,
                }),
            };
            let (init, cond, post) = if parser.eat(Kind::Semi) {
                let cond = parser.optional_stmt()?;
                parser.expect(Kind::Semi, "for loop condition")?;
                (first, cond, parser.optional_stmt()?)
            } else {
                (None, first, None)
            };
            if let Some(Stmt { pos, kind: StmtKind::Define(..) }) = post {
                parser.report(pos, "syntax error: cannot declare in post statement of for loop");
            }
            let cond = parser.condition(cond)?;
            Ok(StmtKind::For(Box::new(For { init, cond, post, body: parser.block("for clause")? })))
        })
    }

    fn range(&mut self, targets: Vec<Expr>, define: bool) -> Parse<StmtKind> {
        if define {
            self.defined_names(&targets);
        }
        let mut targets = targets.into_iter();
        let (key, value) = (targets.next(), targets.next());
        if let Some(extra) = targets.next() {
            self.flaw(extra.start_pos(), "range clause permits at most two iteration variables");
        }
        let pos = self.advance();
        let operand = self.expr()?;
        Ok(StmtKind::Range(Box::new(Range { pos, key, value, define, operand, body: self.block("for clause")? })))
    }

    fn switch_stmt(&mut self) -> Parse<StmtKind> {
        let (init, subject) = self.header(Self::init_and_subject)?;
        let (binding, subject) = match subject {
            Some(Stmt { kind: StmtKind::Define(names, mut values), .. })
                if names.len() == 1 && matches!(values[..], [Expr { kind: ExprKind::TypeGuard(_), .. }]) =>
            {
                (Some(names[0]), values.pop())
            }
            subject => (None, self.condition(subject)?),
        };
        if matches!(subject, Some(Expr { kind: ExprKind::TypeGuard(_), .. })) {
            self.loose_guards.pop();
        }
        let (clauses, close) = self.clauses("switch clause", Self::exprs, |parser, pos, cases, colon, body| {
            CaseClause { id: parser.id(), pos, cases: cases.unwrap_or_default(), colon, body }
        })?;
        Ok(match subject {
            Some(Expr { kind: ExprKind::TypeGuard(operand), .. }) => {
                StmtKind::TypeSwitch(Box::new(TypeSwitch { init, binding, operand: *operand, clauses, close }))
            }
            tag => StmtKind::Switch(Box::new(Switch { init, tag, clauses, close })),
        })
    }

    fn select_stmt(&mut self) -> Parse<StmtKind> {
        self.advance();
        let (clauses, close) = self.clauses("select", Self::simple_stmt, |_, pos, comm, colon, body| CommClause {
            pos,
            comm,
            colon,
            body,
        })?;
        Ok(StmtKind::Select(Box::new(Select { clauses, close })))
    }

    /// Parses the braces of a `switch` or `select`. `build` gets no head for the `default` clause.
    fn clauses<Head, Clause>(
        &mut self,
        context: &str,
        head: fn(&mut Self) -> Parse<Head>,
        build: impl Fn(&mut Self, Pos, Option<Head>, Pos, Vec<Stmt>) -> Clause,
    ) -> Parse<(Vec<Clause>, Pos)> {
        self.open_brace(context)?;
        let mut clauses = Vec::new();
        while self.kind != Kind::CloseBrace {
            let is_case = self.kind == Kind::Case;
            let pos = if is_case { self.advance() } else { self.expect(Kind::Default, "case or default or }")? };
            let head = if is_case { Some(head(self)?) } else { None };
            let colon = self.expect(Kind::Colon, ":")?;
            let body = self.stmts();
            clauses.push(build(self, pos, head, colon, body));
        }
        Ok((clauses, self.advance()))
    }
}

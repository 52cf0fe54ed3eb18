//! Files, declarations and the `//go:` directives attached to them.

use base::Name;

use super::{Parse, Parser};
use crate::ast::{
    BinaryOp, Decl, Expr, ExprKind, Field, File, FuncDecl, Ident, Import, Linkname, LiteralKind, Pragma, TypeSpec,
    UnaryOp, ValueSpec,
};
use crate::scanner::Directive;
use crate::token::{Kind, STAR};
use crate::{GoVersion, directive, literal};

impl Parser {
    pub(super) fn file(&mut self, index: u32) -> Parse<File> {
        let constraints = self.claim_pragmas(|verb| verb == "build");
        let go_version = constraints.last().and_then(|pragma| GoVersion::implied_by(&pragma.args.join(" ")));
        if !self.eat(Kind::Package) {
            return self.fail(self.pos(), "package statement must be first");
        }
        let package = self.ident()?;
        if !self.eat(Kind::Semi) {
            return self.unexpected(" after package clause");
        }
        let (imports, decls, linknames, cgo_pragmas, assertions, disabled_directives, flaws) = Default::default();
        let mut file = File {
            index,
            package,
            go_version,
            imports,
            decls,
            linknames,
            cgo_pragmas,
            assertions,
            disabled_directives,
            flaws,
        };
        while self.kind != Kind::Eof {
            let start = self.cursor;
            if self.top_level_decl(&mut file).is_err() {
                self.recover(start);
                while !matches!(self.kind, Kind::Eof | Kind::Const | Kind::Var | Kind::Type | Kind::Func) {
                    self.recover(self.cursor);
                }
            }
        }
        for pos in std::mem::take(&mut self.loose_guards) {
            self.report(pos, "syntax error: use of .(type) outside type switch");
        }
        if self.errors.is_empty() {
            self.file_pragmas(&mut file);
        }
        Ok(file)
    }

    fn top_level_decl(&mut self, file: &mut File) -> Parse<()> {
        self.declaration_line = self.pos().line;
        match self.kind {
            Kind::Import if file.decls.is_empty() => file.imports.extend(self.group(Self::import)?),
            Kind::Import => return self.fail(self.pos(), "imports must appear before other declarations"),
            Kind::Const | Kind::Var | Kind::Type => file.decls.push(self.decl()?),
            Kind::Func => file.decls.push(Decl::Func(Box::new(self.func_decl()?))),
            _ => return self.fail(self.pos(), "non-declaration statement outside function body"),
        }
        if self.kind != Kind::Eof && !self.eat(Kind::Semi) {
            return self.unexpected(" after top level declaration");
        }
        Ok(())
    }

    /// Parses a constant, variable or type declaration.
    pub(super) fn decl(&mut self) -> Parse<Decl> {
        Ok(match self.kind {
            Kind::Const => Decl::Const(self.group(Self::const_spec)?),
            Kind::Type => Decl::Type(self.group(Self::type_spec)?),
            _ => {
                let embeds = if self.peek(1) == Kind::OpenParen { Vec::new() } else { self.claim_embeds() };
                let mut specs = self.group(Self::var_spec)?;
                if let Some(first) = specs.first_mut() {
                    first.embeds.extend(embeds);
                }
                Decl::Var(specs)
            }
        })
    }

    fn group<T>(&mut self, spec: fn(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        self.advance();
        if !self.eat(Kind::OpenParen) {
            return Ok(vec![spec(self)?]);
        }
        let mut specs = Vec::new();
        self.list("grouped declaration", Kind::Semi, Kind::CloseParen, |parser| spec(parser).map(|s| specs.push(s)))?;
        Ok(specs)
    }

    fn import(&mut self) -> Parse<Import> {
        let pos = self.pos();
        let name = match self.kind {
            Kind::Name => Some(self.ident()?),
            Kind::Dot => Some(Ident { id: self.id(), pos: self.advance(), name: Name::new(".") }),
            _ => None,
        };
        match self.kind {
            Kind::Literal(LiteralKind::String) => {
                let path = String::from_utf8_lossy(&literal::string_value(self.text())).into_owned();
                Ok(Import { pos, name, path, path_pos: self.advance() })
            }
            Kind::Literal(_) => self.fail(self.pos(), "import path must be a string"),
            _ => self.fail(self.pos(), "missing import path; require quoted string"),
        }
    }

    fn const_spec(&mut self) -> Parse<ValueSpec> {
        let names = self.idents()?;
        let ty = self.optional_type()?;
        let values = if self.eat(Kind::Assign) { self.exprs()? } else { Vec::new() };
        Ok(ValueSpec { names, ty, values, embeds: Vec::new() })
    }

    fn var_spec(&mut self) -> Parse<ValueSpec> {
        let embeds = self.claim_embeds();
        let names = self.idents()?;
        let ty = if self.kind == Kind::Assign { None } else { Some(self.ty()?) };
        let values = if self.eat(Kind::Assign) { self.exprs()? } else { Vec::new() };
        Ok(ValueSpec { names, ty, values, embeds })
    }

    fn type_spec(&mut self) -> Parse<TypeSpec> {
        let name = self.ident()?;
        let type_params = if self.at_type_params()? { self.type_params()? } else { Vec::new() };
        let is_alias = self.eat(Kind::Assign);
        let is_local = self.depth > 0 && !is_alias;
        self.local_types += u32::from(is_local);
        let local_index = if is_local { self.local_types } else { 0 };
        let Some(ty) = self.optional_type()? else { return self.unexpected(" in type declaration") };
        Ok(TypeSpec { name, type_params, is_alias, local_index, ty })
    }

    /// Tells `type T[P C] ...` from `type T [N]E`.
    fn at_type_params(&mut self) -> Parse<bool> {
        if self.kind != Kind::OpenBracket || self.peek(1) != Kind::Name {
            return Ok(false);
        }
        match self.peek(2) {
            // `P *C` and `P (C)` are lengths, unless a comma follows or they hold something that only a type can be.
            STAR | Kind::OpenParen => {
                let (start, counters) = (self.cursor, (self.next_id, self.local_types));
                self.advance();
                let expr = self.bracketed(Self::expr)?;
                let found = self.kind == Kind::Comma || declares_type_param(&expr);
                self.seek(start);
                (self.next_id, self.local_types) = counters;
                Ok(found)
            }
            next => Ok(next.starts_type() || matches!(next, Kind::Comma | Kind::Tilde)),
        }
    }

    fn func_decl(&mut self) -> Parse<FuncDecl> {
        let (first, pragmas) = (self.cursor, self.claim_pragmas(directive::applies_to_function));
        self.advance();
        let pos = self.pos();
        let recv = if self.kind == Kind::OpenParen { self.receiver()? } else { None };
        let name = self.ident()?;
        let type_params = if self.kind == Kind::OpenBracket { self.type_params()? } else { Vec::new() };
        let ty = self.signature()?;
        if self.kind == Kind::Semi && self.peek(1) == Kind::OpenBrace {
            self.advance();
            return self.fail(self.pos(), "unexpected semicolon or newline before {");
        }
        let body = if self.kind == Kind::OpenBrace { Some(self.func_body()?) } else { None };
        if body.is_some() {
            self.claim_assertions(first, false);
        }
        Ok(FuncDecl { pos, pragmas, recv, name, type_params, ty, body })
    }

    fn receiver(&mut self) -> Parse<Option<Field>> {
        let fields = self.params()?;
        match fields.as_slice() {
            [] => self.report(self.pos(), "method has no receiver"),
            [only] if only.names.len() <= 1 => {}
            _ => self.report(self.pos(), "method has multiple receivers"),
        }
        Ok(fields.into_iter().next())
    }

    fn claim_embeds(&mut self) -> Vec<Pragma> {
        self.claim_pragmas(|verb| verb == "embed")
    }

    /// Takes the wanted directives that stand just before the current token.
    fn claim_pragmas(&mut self, wanted: fn(&str) -> bool) -> Vec<Pragma> {
        let mut pragmas = Vec::new();
        let first = self.directives.partition_point(|directive| directive.next_token < self.cursor);
        for index in first..self.directives.len() {
            let directive = self.directives[index];
            if directive.next_token != self.cursor {
                break;
            }
            if directive.alone_on_line && wanted(split_verb(directive).0) {
                self.claimed[index] = true;
                pragmas.push(self.pragma(directive));
            }
        }
        pragmas
    }

    fn pragma(&mut self, directive: Directive) -> Pragma {
        let (verb, mut rest) = split_verb(directive);
        // gc ignores a quotation that never ends here, and the runtime for darwin has two.
        if verb.starts_with("cgo_") && rest.matches('"').count() % 2 == 1 {
            rest = rest.rsplit_once('"').map_or(rest, |parts| parts.0);
        }
        let args = directive::split_args(rest).unwrap_or_else(|| {
            self.report(directive.pos, format!("invalid quoted string in //go:{verb}: {rest}"));
            Vec::new()
        });
        if verb == "embed" && args.is_empty() {
            self.report(directive.pos, "usage: //go:embed pattern...");
        }
        let args = args.into_iter().map(|arg| if verb == "embed" { directive::unquote(arg) } else { arg.into() });
        Pragma { pos: directive.pos, verb, args: args.collect() }
    }

    /// Collects the directives that apply to the whole file, and reports those that no declaration took.
    fn file_pragmas(&mut self, file: &mut File) {
        let directives = std::mem::take(&mut self.directives).into_iter().zip(std::mem::take(&mut self.claimed));
        for (directive, _) in directives.filter(|&(_, claimed)| !claimed) {
            let pos = directive.pos;
            let (verb, rest) = split_verb(directive);
            if !directive.alone_on_line || verb == "build" || directive::applies_to_function(verb) {
                self.report(pos, "misplaced compiler directive");
            } else if verb == "embed" {
                self.report(pos, "misplaced go:embed directive");
            } else if verb == "linkname" || verb == "linknamestd" {
                let mut names = rest.split_whitespace().map(Name::new);
                match (names.next(), names.next(), names.next()) {
                    (Some(local), target, None) => {
                        file.linknames.push(Linkname { pos, local, target, std_only: verb == "linknamestd" });
                    }
                    _ => self.report(pos, format!("usage: //go:{verb} localname [linkname]")),
                }
            } else if verb.starts_with("cgo_") {
                file.cgo_pragmas.push(self.pragma(directive));
            }
        }
    }
}

fn split_verb(directive: Directive) -> (&'static str, &'static str) {
    directive.text.split_once([' ', '\t']).unwrap_or((directive.text, ""))
}

/// Whether `expr`, which starts with a name, can only be that name followed by a constraint.
fn declares_type_param(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Or, left, right) => declares_type_param(left) || is_type_element(right),
        ExprKind::Binary(BinaryOp::Mul, left, right) => left.as_ident().is_some() && is_type_element(right),
        ExprKind::Call(call) => call.callee.as_ident().is_some() && matches!(&call.args[..], [a] if is_type_element(a)),
        _ => false,
    }
}

fn is_type_element(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::ArrayType(..)
        | ExprKind::SliceType(_)
        | ExprKind::StructType(_)
        | ExprKind::InterfaceType(_)
        | ExprKind::FuncType(_)
        | ExprKind::MapType(..)
        | ExprKind::ChanType(..)
        | ExprKind::Unary(UnaryOp::Tilde, _) => true,
        ExprKind::Unary(_, inner) | ExprKind::Paren(inner) => is_type_element(inner),
        ExprKind::Binary(_, left, right) => is_type_element(left) || is_type_element(right),
        _ => false,
    }
}

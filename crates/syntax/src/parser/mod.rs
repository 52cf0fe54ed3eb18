//! A recursive-descent parser. This file holds the cursor, error recovery and the nesting limit.

mod assertion;
mod decl;
mod expr;
mod stmt;
mod types;

use base::{Diagnostic, Pos};

use crate::ast::{Expr, ExprKind, File, Ident, NodeId};
use crate::scanner::{Directive, Scanned};
use crate::token::{KEYWORDS, Kind, Token};
use crate::{MAX_COSTLY_DEPTH, MAX_DEPTH};

/// Parsing stops after this many errors in a file.
const MAX_ERRORS: usize = 100;

/// An error was reported; the enclosing statement or declaration is skipped.
struct Failed;

type Parse<T> = Result<T, Failed>;

struct Parser {
    source: &'static str,
    tokens: Vec<Token>,
    cursor: usize,
    /// The kind of the token at the cursor.
    kind: Kind,
    directives: Vec<Directive>,
    /// Per directive: whether a declaration took it.
    claimed: Vec<bool>,
    demands: Vec<Directive>,
    /// Per demand: what it asserts. It is an error until a function or a loop takes it.
    assertions: Vec<Result<base::Assertion, Diagnostic>>,
    /// Where the current top-level declaration starts.
    declaration_line: u32,
    errors: Vec<(u32, Diagnostic)>,
    /// See [`File::flaws`].
    flaws: Vec<(u32, Diagnostic)>,
    /// Whether the function being parsed has a label, or a jump to one.
    has_labels: bool,
    next_id: u32,
    local_types: u32,
    /// In the header of an `if`, `for` or `switch`, where `name {` opens the body and not a literal.
    in_header: bool,
    /// The `x.(type)` expressions that no switch has taken.
    loose_guards: Vec<Pos>,
    depth: u32,
    /// How many loops, functions and types are open.
    costly_depth: u32,
    /// The depth of the deepest node in the operator chain being parsed.
    deepest: u32,
}

pub(crate) fn parse(scanned: Scanned, node_count: &mut u32, local_types: &mut u32) -> Result<File, Vec<Diagnostic>> {
    let Scanned { file, source, tokens, directives, demands, disabled_directives, errors } = scanned;
    let mut parser = Parser {
        source,
        kind: tokens[0].kind,
        tokens,
        cursor: 0,
        claimed: vec![false; directives.len()],
        directives,
        assertions: demands.iter().map(|comment| Err(assertion::unclaimed(comment))).collect(),
        demands,
        declaration_line: 0,
        errors,
        flaws: Vec::new(),
        has_labels: false,
        next_id: *node_count,
        local_types: *local_types,
        in_header: false,
        loose_guards: Vec::new(),
        depth: 0,
        costly_depth: 0,
        deepest: 0,
    };
    let file = parser.file(file);
    (*node_count, *local_types) = (parser.next_id, parser.local_types);
    let mut errors = parser.errors;
    match file {
        Ok(file) if errors.is_empty() => Ok(File {
            assertions: parser.assertions,
            disabled_directives,
            flaws: parser.flaws.into_iter().map(|(_, flaw)| flaw).collect(),
            ..file
        }),
        _ => {
            errors.extend(parser.flaws);
            errors.sort_by_key(|&(offset, _)| offset);
            errors.dedup_by_key(|(_, error)| (error.pos.file, error.pos.line));
            Err(errors.into_iter().take(MAX_ERRORS).map(|(_, error)| error).collect())
        }
    }
}

impl Parser {
    fn token(&self) -> &Token {
        &self.tokens[self.cursor]
    }

    fn pos(&self) -> Pos {
        self.token().pos
    }

    fn text(&self) -> &'static str {
        &self.source[self.token().start as usize..self.token().end as usize]
    }

    fn peek(&self, ahead: usize) -> Kind {
        self.tokens.get(self.cursor + ahead).map_or(Kind::Eof, |token| token.kind)
    }

    fn seek(&mut self, cursor: usize) {
        self.cursor = cursor.min(self.tokens.len() - 1);
        self.kind = self.token().kind;
    }

    /// Steps over a token and returns its position.
    fn advance(&mut self) -> Pos {
        let pos = self.pos();
        self.seek(self.cursor + 1);
        pos
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.kind == kind;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, kind: Kind, spelling: &str) -> Parse<Pos> {
        if self.kind == kind { Ok(self.advance()) } else { self.expected(spelling) }
    }

    fn id(&mut self) -> NodeId {
        self.next_id += 1;
        NodeId(self.next_id - 1)
    }

    fn node(&mut self, pos: Pos, kind: ExprKind) -> Expr {
        Expr { id: self.id(), pos, kind }
    }

    fn ident(&mut self) -> Parse<Ident> {
        let name = self.token().name;
        let pos = self.expect(Kind::Name, "name")?;
        Ok(Ident { id: self.id(), pos, name })
    }

    fn idents(&mut self) -> Parse<Vec<Ident>> {
        let mut names = vec![self.ident()?];
        while self.eat(Kind::Comma) {
            names.push(self.ident()?);
        }
        Ok(names)
    }

    /// Reports an error that leaves the parser in step with the source.
    fn report(&mut self, pos: Pos, message: impl Into<String>) {
        self.errors.push((self.token().start, Diagnostic { pos, message: message.into() }));
    }

    /// Reports an error that need not keep the file from being type-checked.
    fn flaw(&mut self, pos: Pos, message: impl Into<String>) {
        self.flaws.push((self.token().start, Diagnostic { pos, message: message.into() }));
    }

    #[cold]
    fn fail<T>(&mut self, pos: Pos, message: &str) -> Parse<T> {
        // After an earlier error, running into the end of the file says nothing new.
        if self.kind != Kind::Eof || self.errors.is_empty() {
            self.report(pos, format!("syntax error: {message}"));
        }
        Err(Failed)
    }

    #[cold]
    fn expected<T>(&mut self, what: &str) -> Parse<T> {
        self.unexpected(&format!(", expected {what}"))
    }

    #[cold]
    fn unexpected<T>(&mut self, context: &str) -> Parse<T> {
        let text = self.text();
        let found = match self.kind {
            Kind::Eof => "EOF".into(),
            Kind::Semi if self.token().start as usize == self.source.len() => "EOF".into(),
            Kind::Semi if text.is_empty() => "newline".into(),
            Kind::Semi => "semicolon".into(),
            Kind::Comma => "comma".into(),
            Kind::Name => format!("name {text}"),
            Kind::Literal(_) => format!("literal {text}"),
            kind if KEYWORDS.iter().any(|&(_, keyword)| keyword == kind) => format!("keyword {text}"),
            _ => text.into(),
        };
        self.fail(self.pos(), &format!("unexpected {found}{context}"))
    }

    /// Parses items up to and including `close`, whose position it returns. The last separator is optional.
    fn list(
        &mut self,
        context: &str,
        separator: Kind,
        close: Kind,
        mut item: impl FnMut(&mut Self) -> Parse<()>,
    ) -> Parse<Pos> {
        self.bracketed(|parser| {
            while parser.kind != close {
                item(parser)?;
                if !parser.eat(separator) && parser.kind != close {
                    let separator = if separator == Kind::Comma { "comma" } else { "semicolon or newline" };
                    let close = match close {
                        Kind::CloseParen => ')',
                        Kind::CloseBracket => ']',
                        _ => '}',
                    };
                    return parser.unexpected(&format!(" in {context}; possibly missing {separator} or {close}"));
                }
            }
            Ok(parser.advance())
        })
    }

    /// Parses something between brackets, where a `{` cannot open the body of an enclosing statement.
    fn bracketed<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let outer = std::mem::replace(&mut self.in_header, false);
        let result = parse(self);
        self.in_header = outer;
        result
    }

    /// Parses something one level further down the tree.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let result = if self.depth > MAX_DEPTH { self.too_deep("code is", MAX_DEPTH) } else { parse(self) };
        self.depth -= 1;
        result
    }

    /// Parses a loop, the body of a function, or a type.
    fn costly<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.costly_depth == MAX_COSTLY_DEPTH {
            return self.too_deep("loops, functions and types are", MAX_COSTLY_DEPTH);
        }
        self.costly_depth += 1;
        let result = parse(self);
        self.costly_depth -= 1;
        result
    }

    /// Parses a left-leaning chain, which grows at its root: `parse` calls [`Self::link`] for each new root.
    fn chain(&mut self, parse: impl FnOnce(&mut Self) -> Parse<Expr>) -> Parse<Expr> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let result = parse(self);
        self.deepest = self.deepest.max(outer);
        result
    }

    fn link(&mut self, pos: Pos, kind: ExprKind) -> Parse<Expr> {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH { self.too_deep("code is", MAX_DEPTH) } else { Ok(self.node(pos, kind)) }
    }

    #[cold]
    fn too_deep<T>(&mut self, subject: &str, limit: u32) -> Parse<T> {
        self.report(self.pos(), format!("{subject} nested too deeply: the limit is {limit} levels"));
        self.seek(usize::MAX);
        Err(Failed)
    }

    /// At a semicolon. One that is written out may only separate the parts of a header.
    fn ends_line(&self, in_header: bool) -> bool {
        let is_last = self.tokens.get(self.cursor + 1).is_none_or(|next| next.pos.line != self.pos().line);
        self.text().is_empty() || is_last && !in_header
    }

    /// After an error, skips the rest of the statement or declaration that began at token `start`.
    fn recover(&mut self, start: usize) {
        self.in_header = false;
        self.loose_guards.clear();
        if self.kind == Kind::Eof || self.errors.len() >= MAX_ERRORS {
            return self.seek(usize::MAX);
        }
        let failed_at = self.cursor;
        let has_header = matches!(self.tokens[start].kind, Kind::If | Kind::For | Kind::Switch);
        let grouped = matches!(self.tokens[start].kind, Kind::Const | Kind::Var | Kind::Type | Kind::Import);
        self.seek(start);
        let mut open = 0;
        loop {
            match self.kind {
                Kind::Eof => return,
                Kind::OpenBrace => open += 1,
                Kind::OpenParen if grouped => open += 1,
                Kind::CloseBrace | Kind::Case | Kind::Default
                    if open == 0 && self.cursor >= failed_at && self.cursor > start =>
                {
                    return;
                }
                Kind::CloseBrace if open > 0 => open -= 1,
                Kind::CloseParen if grouped && open > 0 => open -= 1,
                Kind::Semi if open == 0 && self.cursor >= failed_at && self.ends_line(has_header) => {
                    self.advance();
                    // Lines that continue the broken one would only repeat its error.
                    if !matches!(self.kind, Kind::CloseParen | Kind::CloseBracket | Kind::Dot | Kind::Else) {
                        return;
                    }
                }
                _ => {}
            }
            self.advance();
        }
    }
}

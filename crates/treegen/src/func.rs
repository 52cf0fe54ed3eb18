//! Functions and closures: their parameters, pragmas and names.

use base::{HashMap, Name, Pos};
use syntax::ast;
use tree::{Expr, ExprKind, Func, FuncDecl, FuncKind, Label, LocalId, Pragmas, Stmt, Unit};
use types::Type;

use crate::builder::{Builder, signature};
use crate::range::RangeBody;
use crate::scopes::Scopes;
use crate::variables::Var;

/// A function whose body is being read.
#[derive(Default)]
pub(crate) struct Frame {
    /// In the unit's `funcs`.
    pub(crate) index: u32,
    /// The statement list that is being filled.
    pub(crate) stmts: Vec<Stmt>,
    /// The variable of each local.
    pub(crate) vars: Vec<Var>,
    pub(crate) results: Vec<Var>,
    pub(crate) captured: HashMap<Var, LocalId>,
    /// What it captures, as locals of the enclosing function.
    pub(crate) outer_captures: Vec<LocalId>,
    pub(crate) range_body: Option<RangeBody>,
    pub(crate) scopes: Scopes,
    labels: u32,
    literals: u32,
    range_bodies: u32,
    wrappers: u32,
}

/// What a closure is made for, which decides its name.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Literal,
    RangeBody,
    Go,
    Defer,
}

impl Builder<'_> {
    pub(crate) fn declared_func(mut self, decl: &ast::FuncDecl) -> Unit<Type, FuncDecl> {
        let info = self.checked.func(decl);
        self.begin_func(
            Name::default(),
            FuncKind::Declared,
            decl.pos,
            decl.body.as_ref().map_or(decl.pos, |b| b.close),
        );
        self.func().pragmas = pragmas(decl);
        let receiver = self.param_vars(decl.recv.as_slice(), info.receiver.as_slice());
        self.add_params(&receiver);
        self.declare_signature(&decl.ty, info.ty);
        if let Some(body) = &decl.body {
            self.stmts(&body.stmts);
            self.end_func();
        }
        self.finish(info.receiver_params.iter().chain(&info.params).map(|param| param.ty()).collect())
    }

    pub(crate) fn func_literal(&mut self, literal: &ast::FuncLit, ty: Type, pos: Pos) -> Expr {
        self.begin_closure(Purpose::Literal, pos, literal.body.close);
        self.declare_signature(&literal.ty, ty);
        self.stmts(&literal.body.stmts);
        self.end_closure(ty)
    }

    pub(crate) fn begin_func(&mut self, suffix: Name, kind: FuncKind, pos: Pos, end: Pos) {
        self.frames.push(Frame { index: self.funcs.len() as u32, ..Frame::default() });
        self.funcs.push(Func {
            suffix,
            kind,
            pos,
            end,
            pragmas: Pragmas::default(),
            locals: Vec::new(),
            params: Vec::new(),
            results: Vec::new(),
            captures: Vec::new(),
            body: None,
        });
    }

    pub(crate) fn end_func(&mut self) -> Frame {
        self.func().body = Some(std::mem::take(&mut self.frame().stmts));
        self.frames.pop().expect("a function is open")
    }

    pub(crate) fn begin_closure(&mut self, purpose: Purpose, pos: Pos, end: Pos) {
        let depth = self.frames.len() - 1;
        let parent = &mut self.frames[depth];
        let (kind, word, count) = match purpose {
            Purpose::Literal => (FuncKind::Literal, if depth == 0 { ".func" } else { "." }, &mut parent.literals),
            Purpose::RangeBody => (FuncKind::RangeBody, "-range", &mut parent.range_bodies),
            Purpose::Go => (FuncKind::Wrapper, ".gowrap", &mut parent.wrappers),
            Purpose::Defer => (FuncKind::Wrapper, ".deferwrap", &mut parent.wrappers),
        };
        *count += 1;
        let suffix = format!("{}{word}{count}", self.funcs[parent.index as usize].suffix);
        self.begin_func(suffix.into(), kind, pos, end);
    }

    pub(crate) fn end_closure(&mut self, ty: Type) -> Expr {
        let pos = self.func().pos;
        let frame = self.end_func();
        self.node(ty, pos, ExprKind::Closure { func: frame.index, captures: frame.outer_captures })
    }

    pub(crate) fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is open")
    }

    pub(crate) fn func(&mut self) -> &mut Func {
        let index = self.frame().index;
        &mut self.funcs[index as usize]
    }

    /// The frame of the innermost function that the source spells with `func`.
    pub(crate) fn source_func_depth(&self) -> usize {
        self.frames.iter().rposition(|frame| frame.range_body.is_none()).unwrap_or(0)
    }

    pub(crate) fn new_label(&mut self) -> Label {
        let frame = self.frame();
        frame.labels += 1;
        Label(frame.labels - 1)
    }

    pub(crate) fn add_params(&mut self, vars: &[Var]) {
        for &var in vars {
            let local = self.local(var);
            self.func().params.push(local);
        }
    }

    pub(crate) fn add_results(&mut self, vars: Vec<Var>) {
        for &var in &vars {
            self.variables.never_copy(var);
            let local = self.local(var);
            self.func().results.push(local);
        }
        self.frame().results = vars;
    }

    fn declare_signature(&mut self, syntax: &ast::FuncType, ty: Type) {
        let params = self.param_vars(&syntax.params, &signature(ty).params);
        self.add_params(&params);
        let results = self.param_vars(&syntax.results, &signature(ty).results);
        self.add_results(results);
    }

    fn param_vars(&mut self, fields: &[ast::Field], types: &[Type]) -> Vec<Var> {
        let mut vars = Vec::with_capacity(types.len());
        for field in fields {
            if field.names.is_empty() {
                vars.push(self.temp(types[vars.len()], field.ty.pos));
            }
            vars.extend(field.names.iter().map(|name| self.new_var(name.id)));
        }
        vars
    }
}

fn pragmas(decl: &ast::FuncDecl) -> Pragmas {
    Pragmas {
        noinline: decl.has_pragma("noinline"),
        nosplit: decl.has_pragma("nosplit"),
        noescape: decl.has_pragma("noescape"),
        systemstack: decl.has_pragma("systemstack"),
        nowritebarrier: decl.has_pragma("nowritebarrier"),
        nowritebarrierrec: decl.has_pragma("nowritebarrierrec"),
        yeswritebarrierrec: decl.has_pragma("yeswritebarrierrec"),
        cgo_unsafe_args: decl.has_pragma("cgo_unsafe_args"),
        uintptrkeepalive: decl.has_pragma("uintptrkeepalive"),
        uintptrescapes: decl.has_pragma("uintptrescapes"),
    }
}

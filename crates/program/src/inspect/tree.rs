//! The typed tree of a function as text, one node to a line.

use base::Pos;
use base::listing::{Line, Paragraph};
use tree::{Comm, Const, Expr, ExprKind, Func, FuncDecl, LocalId, MethodRef, Stmt, StmtKind, TypeRef, Unit};
use types::{Style, Type};
use world::Package;

/// Deeper nodes are indented no further, so that the text grows in step with the tree.
const MAX_INDENT: usize = 40;

pub(super) fn listing(unit: &Unit<Type, FuncDecl>, func: &Func, package: &Package) -> Paragraph {
    let mut printer = Printer { unit, func, package, depth: 0, lines: Vec::new() };
    for (role, locals) in [("Param", &func.params), ("Result", &func.results), ("Capture", &func.captures)] {
        locals.iter().for_each(|&local| printer.line(func.pos, format!("{role} {}", printer.declared(local))));
    }
    printer.block(func.pos, "Body", func.body.as_deref().unwrap_or_default());
    Paragraph { lines: printer.lines, ..Paragraph::default() }
}

struct Printer<'a> {
    unit: &'a Unit<Type, FuncDecl>,
    func: &'a Func,
    package: &'a Package,
    depth: usize,
    lines: Vec<Line>,
}

impl Printer<'_> {
    fn line(&mut self, pos: Pos, text: String) {
        let source = self.package.files.get(pos.file as usize).map(|&file| (file, pos.line));
        let text = "  ".repeat(self.depth.min(MAX_INDENT)) + text.trim_end();
        self.lines.push(Line { value: String::new(), source, text });
    }

    fn node(&mut self, pos: Pos, text: impl Into<String>, children: impl FnOnce(&mut Self)) {
        self.line(pos, text.into());
        self.depth += 1;
        children(self);
        self.depth -= 1;
    }

    fn with<'e>(&mut self, pos: Pos, text: impl Into<String>, operands: impl IntoIterator<Item = &'e Expr>) {
        self.node(pos, text, |this| operands.into_iter().for_each(|operand| this.expr(operand)));
    }

    fn block(&mut self, pos: Pos, text: impl Into<String>, body: &[Stmt]) {
        self.node(pos, text, |this| body.iter().for_each(|stmt| this.stmt(stmt)));
    }

    fn ty(&self, ty: TypeRef) -> String {
        self.unit.types[ty.0 as usize].spell(Style::Source(self.package.info.path))
    }

    fn name(&self, id: LocalId) -> String {
        let name = self.func.locals[id.0 as usize].name;
        if name.is_empty() { format!("~t{}", id.0) } else { name.to_string() }
    }

    fn names<'i>(&self, ids: impl IntoIterator<Item = &'i LocalId>) -> String {
        Vec::from_iter(ids.into_iter().map(|&id| self.name(id))).join(", ")
    }

    fn declared(&self, id: LocalId) -> String {
        format!("{} <{}>", self.name(id), self.ty(self.func.locals[id.0 as usize].ty))
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let pos = stmt.pos;
        match &stmt.kind {
            StmtKind::Declare(id, value) => self.with(pos, format!("Declare {}", self.declared(*id)), value),
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::Assign(targets, values) => self.with(pos, "Assign", targets.iter().chain(values)),
            StmtKind::AssignTuple(targets, value) => self.with(pos, "AssignTuple", targets.iter().chain([value])),
            StmtKind::AssignOp(op, target, value) => self.with(pos, format!("Assign {op:?}"), [target, value]),
            StmtKind::Send(channel, value) => self.with(pos, "Send", [channel, value]),
            StmtKind::Return(values) => self.with(pos, "Return", values),
            StmtKind::If { cond, then, otherwise } => {
                self.with(pos, "If", [cond]);
                self.block(pos, "Then", then);
                if !otherwise.is_empty() {
                    self.block(pos, "Else", otherwise);
                }
            }
            StmtKind::Loop { cond, body } => {
                self.with(pos, "Loop", cond);
                self.block(pos, "Do", body);
            }
            StmtKind::Range { key, value, operand, body } => {
                self.with(pos, format!("Range {}", self.names(key.iter().chain(value))), [operand]);
                self.block(pos, "Do", body);
            }
            StmtKind::Switch { tag, cases, default } => {
                self.with(pos, "Switch", [tag]);
                for case in cases {
                    let pos = case.values.first().map_or(pos, |value| value.pos);
                    self.with(pos, "Case", &case.values);
                    self.block(pos, "Then", &case.body);
                }
                self.block(pos, "Default", default);
            }
            StmtKind::TypeSwitch { operand, cases, default } => {
                self.with(pos, "TypeSwitch", [operand]);
                for case in cases {
                    let types = Vec::from_iter(case.types.iter().map(|ty| ty.map_or("nil".into(), |ty| self.ty(ty))));
                    self.block(case.pos, format!("Case {}", types.join(", ")), &case.body);
                }
                default.iter().for_each(|case| self.block(case.pos, "Default", &case.body));
            }
            StmtKind::Select { cases, default } => {
                self.line(pos, "Select".into());
                for case in cases {
                    match &case.comm {
                        Comm::Send(value) => self.with(case.pos, "Case Send", [&case.channel, value]),
                        Comm::Receive { value, ok } => {
                            self.with(
                                case.pos,
                                format!("Case Receive {}", self.names(value.iter().chain(ok))),
                                [&case.channel],
                            );
                        }
                    }
                    self.block(case.pos, "Then", &case.body);
                }
                default.iter().for_each(|body| self.block(pos, "Default", body));
            }
            StmtKind::Label(label) => self.line(pos, format!("Label L{}", label.0)),
            StmtKind::Goto(label) => self.line(pos, format!("Goto L{}", label.0)),
            StmtKind::Go(func) => self.with(pos, "Go", [func]),
            StmtKind::Defer { func, frame } => self.with(pos, "Defer", [func].into_iter().chain(frame)),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        self.node(expr.pos, format!("{} <{}>", self.label(expr), self.ty(expr.ty)), |this| {
            if let ExprKind::Seq(stmts, _) = &expr.kind {
                stmts.iter().for_each(|stmt| this.stmt(stmt));
            }
            expr.for_each_operand(|operand| this.expr(operand));
        });
    }

    fn label(&self, expr: &Expr) -> String {
        let method = |method: &MethodRef| format!("({}).{}", self.ty(method.receiver), method.name);
        let plain = match &expr.kind {
            ExprKind::Const(Const::Bool(value)) => return format!("Const {value}"),
            ExprKind::Const(Const::Int(value)) => return format!("Const {value}"),
            ExprKind::Const(Const::Float(value)) => return format!("Const {:?}", value.double),
            ExprKind::Const(Const::Complex(re, im)) => return format!("Const {:?}{:+?}i", re.double, im.double),
            ExprKind::Const(Const::String(bytes)) => return format!("Const {:?}", String::from_utf8_lossy(bytes)),
            ExprKind::Local(id) => return format!("Local {}", self.name(*id)),
            ExprKind::Global(decl) => return format!("Global {}.{}", decl.pkg, decl.name),
            ExprKind::Func(decl, _) => return format!("Func {}.{}", decl.pkg, decl.name),
            ExprKind::Method(named) => return format!("Method {}", method(named)),
            ExprKind::BoundMethod(named, _) => return format!("BoundMethod {}", method(named)),
            ExprKind::Closure { func, captures } => {
                return format!("Closure {} [{}]", self.unit.decl.funcs[*func as usize].suffix, self.names(captures));
            }
            ExprKind::Field(operand, index) => {
                let field = self.unit.types[operand.ty.0 as usize].fields().get(*index as usize);
                return format!("Field {}", field.map_or(index.to_string(), |field| field.ident.name.to_string()));
            }
            ExprKind::Slice { low, high, max, .. } => {
                let part = |bound: &Option<_>, text| if bound.is_some() { text } else { "" };
                return format!("Slice [{}:{}{}]", part(low, "low"), part(high, "high"), part(max, ":max"));
            }
            ExprKind::Unary(op, _) => return format!("{op:?}"),
            ExprKind::Binary(op, ..) => return format!("{op:?}"),
            ExprKind::Builtin(builtin, _) => return format!("{builtin:?}"),
            ExprKind::Zero => "Zero",
            ExprKind::Blank => "Blank",
            ExprKind::Deref(_) => "Deref",
            ExprKind::AddrOf(_) => "AddrOf",
            ExprKind::Index(..) => "Index",
            ExprKind::Convert(_) => "Convert",
            ExprKind::Assert(_) => "Assert",
            ExprKind::Receive(_) => "Receive",
            ExprKind::CommaOk(_) => "CommaOk",
            ExprKind::Call(..) => "Call",
            ExprKind::Struct(_) => "Struct",
            ExprKind::Array(_) => "Array",
            ExprKind::SliceLit(..) => "SliceLit",
            ExprKind::MapLit(_) => "MapLit",
            ExprKind::NewValue(_) => "NewValue",
            ExprKind::Seq(..) => "Seq",
        };
        plain.to_owned()
    }
}

//! The calls that register a package which the cover tool has instrumented.

use base::{Name, Pos};
use tree::{Const, DeclName, Expr, ExprKind, StmtKind};
use types::{Basic, Type};

use crate::builder::{Builder, tuple};

/// What the cover tool has added to the package.
pub struct Coverage {
    /// The array that describes the counters.
    pub meta_var: Name,
    pub meta_len: u32,
    pub meta_hash: [u8; 16],
    /// The variable that receives the package's number.
    pub pkg_id_var: Name,
    /// The number of a package that runs before it can be registered.
    pub fixed_pkg_id: Option<i32>,
    /// A value of `internal/coverage.CounterMode`.
    pub mode: u8,
    /// A value of `internal/coverage.CounterGranularity`.
    pub granularity: u8,
}

impl Coverage {
    /// The mode of the generated main package of a test, which has no counters of its own.
    pub const TEST_MAIN: u8 = 5;
}

impl Builder<'_> {
    pub(crate) fn register_coverage(&mut self, coverage: &Coverage, pos: Pos) {
        let package = &self.checked.package;
        let (Some(meta), Some(id)) = (package.lookup(coverage.meta_var), package.lookup(coverage.pkg_id_var)) else {
            return;
        };
        if coverage.mode == Coverage::TEST_MAIN {
            return;
        }
        let [meta, id] = [meta, id]
            .map(|var| self.node(var.ty, pos, ExprKind::Global(DeclName { pkg: package.pkg.path, name: var.name })));
        let meta = self.address_of(meta, pos);
        let mut number = |basic: Basic, value: i128| self.node(basic.ty(), pos, ExprKind::Const(Const::Int(value)));
        let hash = (0..).zip(coverage.meta_hash.map(|byte| number(Basic::Uint8, byte.into()))).collect();
        let len = number(Basic::Uint32, coverage.meta_len.into());
        let fixed_id = number(Basic::Int, coverage.fixed_pkg_id.unwrap_or(-1).into());
        let [mode, granularity] = [coverage.mode, coverage.granularity].map(|value| number(Basic::Uint8, value.into()));
        let args = vec![
            self.convert(meta, Basic::UnsafePointer.ty()),
            len,
            self.node(Basic::Uint8.ty().array(16), pos, ExprKind::Array(hash)),
            self.node(Basic::String.ty(), pos, ExprKind::Const(Const::String(package.pkg.path.as_bytes().to_vec()))),
            fixed_id,
            mode,
            granularity,
        ];
        let call = self.call_unexported("runtime", "addCovMeta", args, Some(Basic::Uint32.ty()), pos);
        self.assign(vec![coverage.fixed_pkg_id.is_none().then_some(id)], vec![call], pos);
    }

    /// Makes a program write its counters when it exits.
    pub(crate) fn install_coverage_hook(&mut self, coverage: &Coverage, pos: Pos) {
        let is_test = ExprKind::Const(Const::Bool(coverage.mode == Coverage::TEST_MAIN));
        let is_test = self.node(Basic::Bool.ty(), pos, is_test);
        let call = self.call_unexported("runtime/coverage", "initHook", vec![is_test], None, pos);
        self.emit(pos, StmtKind::Expr(call));
    }

    fn call_unexported(&mut self, pkg: &str, name: &str, args: Vec<Expr>, result: Option<Type>, pos: Pos) -> Expr {
        let ty = Type::func(args.iter().map(|arg| self.type_of(arg)).collect(), result.into_iter().collect());
        let callee = self.node(ty, pos, ExprKind::Func(DeclName { pkg: pkg.into(), name: name.into() }, Vec::new()));
        self.node(result.unwrap_or_else(|| tuple(Vec::new())), pos, ExprKind::Call(callee.into(), args))
    }
}

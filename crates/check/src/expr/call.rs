//! Calls.

use smallvec::SmallVec;
use syntax::ast::{Call, Expr};
use types::{Kind, Signature, Type};

use super::Operand;
use crate::Mode;
use crate::checker::{Check, Checker};
use crate::typing::type_set::core;

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, expr: &'a Expr, call: &'a Call) -> Check<Operand<'a>> {
        let mut callee = self.any_expr(&call.callee)?;
        match callee.mode {
            Mode::Type => {
                let target = self.as_value_or_type(callee)?.ty;
                return self.conversion(expr, call, target);
            }
            Mode::Builtin(builtin) => {
                let result = self.builtin(expr, call, builtin)?;
                self.effects += u32::from(!result.is_constant());
                return Ok(result);
            }
            _ => self.single_value(callee)?,
        };
        self.effects += 1;
        let Some(mut signature) = core(callee.ty).and_then(Type::signature) else {
            return fail!(
                self,
                callee,
                "invalid operation: cannot call {}: {} is not a function",
                self.describe(callee),
                self.show(callee.ty)
            );
        };
        let mut args = self.values(&call.args)?;
        self.check_argument_count(call, signature, &args)?;
        if callee.is_generic() || args.iter().any(Operand::is_generic) {
            let params: SmallVec<[Type; 4]> = (0..args.len()).map(|index| param_type(signature, call, index)).collect();
            self.infer_call(&mut callee, &params, &mut args, call.close)?;
            signature = callee.ty.signature().unwrap_or(signature);
        }
        for (index, &arg) in args.iter().enumerate() {
            // A wrong argument leaves the type of the result known.
            let _ = self.assign(arg, param_type(signature, call, index), &format_args!("argument to {}", call.callee));
        }
        Ok(match signature.results[..] {
            [] => no_value(expr),
            [only] => Operand::new(expr, Mode::Value, only),
            _ => Operand::new(expr, Mode::Value, Type::new(Kind::Tuple(signature.results.clone()))),
        })
    }

    fn check_argument_count(&mut self, call: &Call, signature: &Signature, args: &[Operand<'a>]) -> Check<()> {
        let (callee, wanted) = (&call.callee, signature.params.len());
        if call.spread && !signature.variadic {
            return fail!(self, call.close, "cannot use ... in call to non-variadic {callee}");
        }
        if call.spread && args.len() > call.args.len() {
            return fail!(self, call.close, "cannot use ... with {}-valued {}", args.len(), call.args[0]);
        }
        let is_open = signature.variadic && !call.spread;
        let (at, problem) = match args.get(wanted) {
            Some(extra) if !is_open => (extra.expr.start_pos(), "too many"),
            _ if args.len() + usize::from(is_open) < wanted => (call.close, "not enough"),
            _ => return Ok(()),
        };
        let details = self.have_and_want(args, &signature.params, signature.variadic);
        fail!(self, at, "{problem} arguments in call to {callee}{details}")
    }
}

/// The type that the argument at `index` must have.
fn param_type(signature: &Signature, call: &Call, index: usize) -> Type {
    match signature.params.split_last() {
        Some((last, fixed)) if signature.variadic && !call.spread && index >= fixed.len() => {
            last.elem().unwrap_or(*last)
        }
        _ => signature.params[index],
    }
}

pub(super) fn no_value(expr: &Expr) -> Operand<'_> {
    static EMPTY: std::sync::LazyLock<Type> = std::sync::LazyLock::new(|| Type::new(Kind::Tuple(Vec::new())));
    Operand::new(expr, Mode::NoValue, *EMPTY)
}

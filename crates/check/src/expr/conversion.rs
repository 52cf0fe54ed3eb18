//! Explicit conversions.

use syntax::ast::{Call, Expr};
use types::{Basic, Constant, Type};

use super::Operand;
use super::untyped::{Misfit, represent};
use crate::Mode;
use crate::checker::{Check, Checker};
use crate::typing::type_set::{all, default_type, is_param, is_untyped};

impl<'a> Checker<'a> {
    pub(super) fn conversion(&mut self, expr: &'a Expr, call: &'a Call, target: Type) -> Check<Operand<'a>> {
        self.complete(target)?;
        self.valid(target, expr)?;
        let arg = match &call.args[..] {
            [] => return fail!(self, call.close, "missing argument in conversion to {}", self.show(target)),
            [arg] if call.spread => {
                return fail!(self, arg, "invalid use of ... in conversion to {}", self.show(target));
            }
            [arg] => arg,
            [.., last] => return fail!(self, last, "too many arguments in conversion to {}", self.show(target)),
        };
        let x = self.value_or_generic(arg)?;
        let x = self.infer_func_value(x, Some(target))?;
        if target.interface().is_some_and(|iface| iface.terms.is_some() || iface.comparable) {
            let target = self.show(target);
            return fail!(
                self,
                expr,
                "cannot use interface {target} in conversion (contains specific type constraints or is comparable)"
            );
        }
        let cause = match self.value_of(x).cloned() {
            Some(value) if is_constant_type(target) => match convert_constant(&value, x.ty, target) {
                Ok(value) => return self.constant_operand(expr, target, Some(value)),
                Err(Misfit::Overflows) if x.ty.is(Basic::is_integer) => {
                    return fail!(self, x, "constant {value} overflows {}", self.show(target));
                }
                Err(Misfit::Truncated) => Err(" (truncated)".into()),
                Err(_) => Err(String::new()),
            },
            Some(value) if is_param(target) => {
                let fits = all(target, |term| match is_constant_type(term) {
                    true => convert_constant(&value, x.ty, term).is_ok(),
                    false => self.convertible(default_type(x.ty), term).is_ok(),
                });
                if fits && self.try_give_type(x, target).is_err() {
                    self.give_type(x, default_type(x.ty))?;
                }
                if fits { Ok(()) } else { Err(String::new()) }
            }
            _ if !is_untyped(x.ty) => self.convertible(x.ty, target),
            _ => match self.try_give_type(x, target) {
                Ok(typed) => self.convertible(typed.ty, target),
                Err(_) if !x.is_constant() => Err(String::new()),
                Err(_) => {
                    let typed = self.give_type(x, default_type(x.ty))?;
                    self.convertible(typed.ty, target)
                }
            },
        };
        match cause {
            Ok(()) => Ok(Operand::new(expr, Mode::Value, target)),
            Err(cause) => fail!(self, x, "cannot convert {} to type {}{cause}", self.describe(x), self.show(target)),
        }
    }
}

fn is_constant_type(ty: Type) -> bool {
    ty.is(|basic| basic != Basic::UnsafePointer)
}

fn convert_constant(value: &Constant, from: Type, to: Type) -> Result<Constant, Misfit> {
    if from.is(Basic::is_integer) && to.is(Basic::is_string) {
        let c = value.to_i128().and_then(|code| char::from_u32(code.try_into().ok()?));
        return Ok(Constant::String(c.unwrap_or(char::REPLACEMENT_CHARACTER).to_string().into_bytes().into()));
    }
    Ok(represent(value, to.basic().unwrap_or(Basic::Invalid))?.unwrap_or_else(|| value.clone()))
}

//! Calls of the predeclared functions.

use std::cmp::Ordering;

use syntax::ast::{Call, Expr};
use types::{Basic, ChanDir, Constant, Kind, Type};

use super::Operand;
use super::call::no_value;
use crate::checker::{Check, Checker};
use crate::typing::type_set::{
    all, all_basic, common, core_kind, default_type, is_bytes, is_numeric, is_ordered, is_untyped,
};
use crate::{Builtin, Mode};

impl Builtin {
    /// The fewest and the most arguments, and the `N` of the `go1.N` that introduced it.
    fn outline(self) -> (usize, usize, u32) {
        match self {
            Self::Recover => (0, 0, 0),
            Self::Print | Self::Println => (0, usize::MAX, 0),
            Self::Append => (1, usize::MAX, 0),
            Self::Max | Self::Min => (1, usize::MAX, 21),
            Self::Make => (1, 3, 0),
            Self::Clear => (1, 1, 21),
            Self::Complex | Self::Copy | Self::Delete => (2, 2, 0),
            Self::Add | Self::Slice => (2, 2, 17),
            Self::String => (2, 2, 20),
            Self::SliceData | Self::StringData => (1, 1, 20),
            _ => (1, 1, 0),
        }
    }

    /// Whether a call may stand as a statement.
    pub(crate) fn has_effect(self) -> bool {
        use Builtin::{Clear, Close, Copy, Delete, Panic, Print, Println, Recover};
        matches!(self, Clear | Close | Copy | Delete | Panic | Print | Println | Recover)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn builtin(&mut self, expr: &'a Expr, call: &'a Call, builtin: Builtin) -> Check<Operand<'a>> {
        let (name, (fewest, most, since)) = (builtin.name(), builtin.outline());
        self.require_version(since, expr, format_args!("built-in {name}"));
        if call.spread && builtin != Builtin::Append {
            return fail!(self, call.close, "invalid operation: invalid use of ... with built-in {name}");
        }
        if matches!(builtin, Builtin::Alignof | Builtin::Sizeof)
            && let [arg] = &call.args[..]
            && self.postpone_func_operand(arg)
        {
            return self.constant_operand(expr, Basic::Uintptr.ty(), Some(Constant::int(types::PTR_SIZE)));
        }
        let effects = self.effects;
        let takes_syntax = matches!(builtin, Builtin::Make | Builtin::New | Builtin::Offsetof);
        let mut args = if takes_syntax { Default::default() } else { self.values(&call.args)? };
        for (index, arg) in args.iter_mut().enumerate() {
            if builtin != Builtin::Append || index == 0 {
                *arg = self.infer_func_value(*arg, None)?;
            }
        }
        let count = if takes_syntax { call.args.len() } else { args.len() };
        if !(fewest..=most).contains(&count) {
            let (problem, wanted) = if count < fewest { ("not enough", fewest) } else { ("too many", most) };
            return fail!(
                self,
                call.close,
                "invalid operation: {problem} arguments for {expr} (expected {wanted}, found {count})"
            );
        }
        let context = &format_args!("argument to built-in {name}");
        let value = |ty| Operand::new(expr, Mode::Value, ty);
        match builtin {
            Builtin::Append => self.append(call, &args).map(value),
            Builtin::Cap | Builtin::Len => self.length(expr, builtin, args[0], effects == self.effects),
            Builtin::Clear if all(args[0].ty, |ty| matches!(ty.under(), Kind::Map(..) | Kind::Slice(_))) => {
                Ok(no_value(expr))
            }
            Builtin::Clear => self.bad_argument(args[0], "must be a map or slice"),
            Builtin::Close => self.close(args[0]).map(|()| no_value(expr)),
            Builtin::Complex => self.complex(expr, args[0], args[1]),
            Builtin::Copy => self.copy(args[0], args[1]).map(|()| value(Basic::Int.ty())),
            Builtin::Delete => {
                let key = common(args[0].ty, |ty| if let Kind::Map(key, _) = *ty.under() { Some(key) } else { None });
                let Some(key) = key else { return self.bad_argument(args[0], "is not a map") };
                self.assign(args[1], key, context).map(|_| no_value(expr))
            }
            Builtin::Imag | Builtin::Real => self.complex_part(expr, builtin, args[0]),
            Builtin::Make => self.make(expr, &call.args).map(value),
            Builtin::Max => self.extreme(expr, &args, Ordering::Greater),
            Builtin::Min => self.extreme(expr, &args, Ordering::Less),
            Builtin::New => self.allocated_type(expr, &call.args[0]).map(|ty| value(ty.pointer())),
            Builtin::Panic => self.assign(args[0], Type::any(), context).map(|_| no_value(expr)),
            Builtin::Print | Builtin::Println => {
                args.iter().try_for_each(|&arg| self.with_default_type(arg, context).map(drop)).map(|()| no_value(expr))
            }
            Builtin::Recover => Ok(value(Type::any())),
            Builtin::Offsetof => self.offset_of(expr, &call.args[0]),
            Builtin::Alignof | Builtin::Sizeof => {
                let x = self.with_default_type(args[0], context)?;
                self.measure(expr, x, if builtin == Builtin::Sizeof { Type::size } else { Type::align })
            }
            Builtin::Add | Builtin::Slice | Builtin::SliceData | Builtin::String | Builtin::StringData => {
                self.pointer_builtin(builtin, &args, context).map(value)
            }
        }
    }

    pub(super) fn bad_argument<T>(&mut self, x: Operand<'a>, problem: &str) -> Check<T> {
        fail!(self, x, "invalid argument: {} {problem}", self.describe(x))
    }

    fn append(&mut self, call: &Call, args: &[Operand<'a>]) -> Check<Type> {
        let (slice, context) = (args[0], &"argument to append");
        let Some(elem) = common(slice.ty, slice_elem) else { return self.bad_argument(slice, "is not a slice") };
        match *args {
            _ if !call.spread => args[1..].iter().for_each(|&arg| _ = self.assign(arg, elem, context)),
            [_, more] if call.args.len() == 2 && elem == Basic::Uint8.ty() && is_text(more.ty) => {
                self.give_type(more, default_type(more.ty))?;
            }
            [_, more] if call.args.len() == 2 => drop(self.assign(more, elem.slice(), context)),
            _ => {
                let problem = if call.args.len() < 2 { "not enough" } else { "too many" };
                return fail!(self, call.close, "{problem} arguments in call to append");
            }
        }
        Ok(slice.ty)
    }

    fn copy(&mut self, target: Operand<'a>, source: Operand<'a>) -> Check<()> {
        let Some(elem) = common(target.ty, slice_elem) else { return self.bad_argument(target, "is not a slice") };
        let source_elem = if is_text(source.ty) { Some(Basic::Uint8.ty()) } else { common(source.ty, slice_elem) };
        match source_elem {
            None => self.bad_argument(source, "is not a slice"),
            Some(other) if other != elem => {
                let (a, b) = (self.describe(target), self.describe(source));
                let types = format!("{} and {}", self.show(elem), self.show(other));
                fail!(
                    self,
                    target,
                    "invalid argument: arguments to copy {a} and {b} have different element types {types}"
                )
            }
            Some(_) => self.give_type(source, default_type(source.ty)).map(drop),
        }
    }

    /// `is_pure` says that the operand holds no call or receive.
    fn length(&mut self, expr: &'a Expr, builtin: Builtin, x: Operand<'a>, is_pure: bool) -> Check<Operand<'a>> {
        let is_len = builtin == Builtin::Len;
        let has_length = all(x.ty, |ty| match self.through_array_pointer(ty).under() {
            Kind::Basic(basic) => is_len && basic.is_string(),
            Kind::Map(..) => is_len,
            kind => matches!(kind, Kind::Array(..) | Kind::Slice(_) | Kind::Chan(..)),
        });
        if !has_length {
            return self.bad_argument(x, &format!("for built-in {}", builtin.name()));
        }
        let known = match self.through_array_pointer(x.ty).under() {
            Kind::Array(_, len) if is_pure => Some(*len),
            _ => self.value_of(x).and_then(Constant::as_bytes).map(|bytes| bytes.len() as u64),
        };
        match known {
            Some(len) => self.constant_operand(expr, Basic::Int.ty(), Some(Constant::int(len))),
            None => Ok(Operand::new(expr, Mode::Value, Basic::Int.ty())),
        }
    }

    fn close(&mut self, x: Operand<'a>) -> Check<()> {
        if !all(x.ty, |ty| matches!(ty.under(), Kind::Chan(..))) {
            return fail!(self, x, "invalid operation: cannot close non-channel {}", self.describe(x));
        }
        if !all(x.ty, |ty| !matches!(ty.under(), Kind::Chan(ChanDir::Recv, _))) {
            return fail!(self, x, "invalid operation: cannot close receive-only channel {}", self.describe(x));
        }
        Ok(())
    }

    fn complex(&mut self, expr: &'a Expr, mut x: Operand<'a>, mut y: Operand<'a>) -> Check<Operand<'a>> {
        let is_real = |x| self.value_of(x).is_some_and(Constant::is_real);
        if is_untyped(x.ty) && is_untyped(y.ty) && is_real(x) && is_real(y) {
            (x.ty, y.ty) = (Basic::UntypedFloat.ty(), Basic::UntypedFloat.ty());
        } else if is_untyped(x.ty) && is_untyped(y.ty) {
            x = self.give_type(x, Basic::Float64.ty())?;
        }
        let (x, y) = self.match_operands(x, y, expr)?;
        if x.ty != y.ty {
            return fail!(
                self,
                x,
                "invalid operation: {expr} (mismatched types {} and {})",
                self.show(x.ty),
                self.show(y.ty)
            );
        }
        let ty = match x.ty.basic() {
            Some(Basic::Float32) => Basic::Complex64.ty(),
            Some(Basic::Float64) => Basic::Complex128.ty(),
            Some(Basic::UntypedFloat) => Basic::UntypedComplex.ty(),
            _ => {
                return fail!(
                    self,
                    x,
                    "invalid argument: arguments have type {}, expected floating-point",
                    self.show(x.ty)
                );
            }
        };
        match self.value_of(x).zip(self.value_of(y)) {
            Some((real, imag)) => self.constant_operand(expr, ty, Some(Constant::complex(real.clone(), imag.clone()))),
            None => Ok(Operand::new(expr, Mode::Value, ty)),
        }
    }

    fn complex_part(&mut self, expr: &'a Expr, builtin: Builtin, x: Operand<'a>) -> Check<Operand<'a>> {
        let ty = match x.ty.basic() {
            Some(Basic::Complex64) => Basic::Float32.ty(),
            Some(Basic::Complex128) => Basic::Float64.ty(),
            Some(basic) if basic.is_untyped() && is_numeric(basic) && x.is_constant() => Basic::UntypedFloat.ty(),
            _ => {
                return fail!(
                    self,
                    x,
                    "invalid argument: argument has type {}, expected complex type",
                    self.show(x.ty)
                );
            }
        };
        match self.value_of(x).map(if builtin == Builtin::Real { Constant::real } else { Constant::imag }) {
            Some(part) => self.constant_operand(expr, ty, Some(part.clone())),
            None => Ok(Operand::new(expr, Mode::Value, ty)),
        }
    }

    fn make(&mut self, expr: &Expr, args: &'a [Expr]) -> Check<Type> {
        let ty = self.var_type(&args[0]);
        self.complete(ty)?;
        self.valid(ty, expr)?;
        let fewest = match core_kind(ty) {
            Some(Kind::Slice(_)) => 2,
            Some(Kind::Map(..) | Kind::Chan(..)) => 1,
            _ => {
                return fail!(
                    self,
                    args[0],
                    "invalid argument: cannot make {}; type must be slice, map, or channel",
                    args[0]
                );
            }
        };
        if !(fewest..=fewest + 1).contains(&args.len()) {
            return fail!(
                self,
                expr,
                "invalid operation: {expr} expects {fewest} or {} arguments; found {}",
                fewest + 1,
                args.len()
            );
        }
        let mut sizes = [None; 2];
        for (size, arg) in sizes.iter_mut().zip(&args[1..]) {
            *size = self.index_value(arg, None).unwrap_or(None);
        }
        if matches!(sizes, [Some(len), Some(cap)] if len > cap) {
            report!(self, args[1], "invalid argument: length and capacity swapped");
        }
        Ok(ty)
    }

    fn allocated_type(&mut self, expr: &Expr, arg: &'a Expr) -> Check<Type> {
        let x = self.value_or_type(arg)?;
        if x.mode == Mode::Type {
            self.check_var_type(arg, x.ty);
            return Ok(x.ty);
        }
        let x = self.with_default_type(x, &"argument to new")?;
        self.require_version(26, expr, expr);
        Ok(x.ty)
    }

    /// `min` and `max`: the result is the argument that compares as `wanted` with the others.
    fn extreme(&mut self, expr: &'a Expr, args: &[Operand<'a>], wanted: Ordering) -> Check<Operand<'a>> {
        let mut best = args[0];
        for &arg in args {
            if !all_basic(arg.ty, is_ordered) {
                return self.bad_argument(arg, "cannot be ordered");
            }
            let (x, y) = self.match_operands(best, arg, expr)?;
            if x.ty != y.ty {
                let (a, b) = (self.show(x.ty), self.show(y.ty));
                return fail!(
                    self,
                    y,
                    "invalid argument: mismatched types {a} (previous argument) and {b} (type of {})",
                    y.expr
                );
            }
            best = match self.value_of(y).zip(self.value_of(x)) {
                Some((new, old)) if new.compare(old) == Some(wanted) => y,
                Some(_) => x,
                None if x.is_constant() => y,
                None => x,
            };
        }
        if best.is_constant() {
            return Ok(best);
        }
        let ty = default_type(best.ty);
        args.iter().try_for_each(|&arg| self.give_type(arg, ty).map(drop))?;
        Ok(Operand::new(expr, Mode::Value, ty))
    }
}

pub(super) fn slice_elem(ty: Type) -> Option<Type> {
    if let Kind::Slice(elem) = *ty.under() { Some(elem) } else { None }
}

/// Whether every value of the type is a string or a slice of bytes.
fn is_text(ty: Type) -> bool {
    all(ty, |ty| ty.is(Basic::is_string) || is_bytes(ty))
}

//! The built-in functions, and those of package `unsafe`.

use ir::{Cond, Helper, Op, Shape, Ty, Value};
use tree::{Builtin, Expr, ExprKind};
use types::{Basic, Kind, Type};

use crate::{Builder, Val, array_len, elem_of, one};

impl<'a> Builder<'a> {
    /// `ty` is the type of the result.
    pub(crate) fn builtin(&mut self, builtin: Builtin, ty: Type, args: &'a [Expr]) -> Val {
        let operand_ty = args.first().map_or(ty, |first| self.ty(first.ty));
        match builtin {
            Builtin::Append | Builtin::AppendSlice => return self.append(builtin, args, None),
            Builtin::Len | Builtin::Cap => return one(self.length(builtin, &args[0])),
            Builtin::Sizeof => return one(self.c.word(operand_ty.size() as i64)),
            Builtin::Alignof => return one(self.c.word(operand_ty.align() as i64)),
            Builtin::Offsetof => return one(self.c.word(self.offset_of(&args[0]) as i64)),
            _ => args.iter().for_each(|arg| self.prepare(arg)),
        }
        match builtin {
            Builtin::Make => return self.make(ty, args),
            Builtin::Delete => self.map_delete(&args[0], &args[1]),
            Builtin::Print | Builtin::Println => self.print(args, builtin == Builtin::Println),
            Builtin::UnsafeAdd => {
                let (pointer, (offset, _)) = (self.eval(&args[0])[0], self.index_operand(&args[1]));
                self.c.func.attrs.offsets_unchecked = true;
                return one(self.c.binary(Op::PtrAdd, pointer, offset));
            }
            Builtin::UnsafeSlice => {
                let (pointer, len) = self.unsafe_sequence("slice", elem_of(ty), &args[0], &args[1]);
                return [pointer, len, len][..].into();
            }
            Builtin::UnsafeString => {
                let (pointer, len) = self.unsafe_sequence("string", elem_of(ty), &args[0], &args[1]);
                return [pointer, len][..].into();
            }
            _ => {
                let values = args.iter().map(|arg| self.eval(arg)).collect();
                return self.builtin_on_values(builtin, operand_ty, values);
            }
        }
        Val::new()
    }

    /// `ty` is the type of the first argument.
    fn builtin_on_values(&mut self, builtin: Builtin, ty: Type, args: Vec<Val>) -> Val {
        match builtin {
            Builtin::Complex => return args.into_iter().flatten().collect(),
            Builtin::Real | Builtin::UnsafeSliceData | Builtin::UnsafeStringData => return one(args[0][0]),
            Builtin::Imag => return one(args[0][1]),
            Builtin::Min | Builtin::Max => {
                let pick = |x, y| self.min_max(ty, x, y, builtin == Builtin::Max);
                return args.into_iter().reduce(pick).unwrap_or_default();
            }
            Builtin::Copy => {
                let (to, from) = (&args[0], &args[1]);
                let count = self.min_max(Basic::Int.ty(), one(to[1]), one(from[1]), false);
                self.copy_elements(elem_of(ty), to[0], from[0], count[0]);
                return count;
            }
            Builtin::Recover => return self.helper(Helper::Recover, &[], &[Ty::I64, Ty::Ptr]),
            Builtin::DeferFrame => return self.helper(Helper::DeferFrame, &[], &[Ty::I64, Ty::Ptr]),
            Builtin::Clear if matches!(ty.under(), Kind::Map(..)) => {
                let descriptor = self.c.descriptor(ty);
                self.helper(Helper::MapClear, &[descriptor, args[0][0]], &[]);
            }
            Builtin::Clear => self.clear_elements(elem_of(ty), args[0][0], args[0][1]),
            Builtin::Close => _ = self.helper(Helper::ChanClose, &args[0], &[]),
            Builtin::Panic => self.fail(Helper::Panic, &args[0]),
            Builtin::PanicRangeState => self.fail(Helper::PanicRangeState, &args[0]),
            Builtin::KeepAlive => args.iter().for_each(|value| self.keep_alive(value, true)),
            _ => unreachable!("{builtin:?} needs its expressions"),
        }
        Val::new()
    }

    fn offset_of(&self, e: &Expr) -> u64 {
        let ExprKind::Field(operand, index) = &e.kind else { return 0 };
        self.offset_of(operand) + self.ty(operand.ty).field_offset(*index as usize)
    }

    fn length(&mut self, builtin: Builtin, operand: &'a Expr) -> Value {
        let ty = self.ty(operand.ty);
        if let ExprKind::Convert(text) = &operand.kind
            && builtin == Builtin::Len
            && self.ty(text.ty).is(Basic::is_string)
            && let Kind::Slice(elem) = ty.under()
        {
            let text = self.value(text);
            return if elem.size() == 1 { text[1] } else { self.helper(Helper::CountRunes, &text, &[Ty::I64])[0] };
        }
        self.prepare(operand);
        if let Some(len) = array_len(ty.pointee().unwrap_or(ty)) {
            // It is no constant, so the operand is evaluated and may panic.
            self.eval(operand);
            return self.c.word(len as i64);
        }
        let value = self.eval_borrowed(operand);
        match (ty.under(), builtin) {
            (Kind::Map(..), _) => self.map_len(value[0]),
            (Kind::Chan(..), Builtin::Len) => self.helper(Helper::ChanLen, &value, &[Ty::I64])[0],
            (Kind::Chan(..), _) => self.helper(Helper::ChanCap, &value, &[Ty::I64])[0],
            (_, Builtin::Len) => self.bounded(elem_of(ty), value[1]),
            _ => self.bounded(elem_of(ty), value[2]),
        }
    }

    fn make(&mut self, ty: Type, args: &'a [Expr]) -> Val {
        let sizes: Vec<_> = args.iter().map(|arg| self.index_operand(arg).0).collect();
        let size = sizes.first().copied().unwrap_or_else(|| self.c.word(0));
        match *ty.under() {
            Kind::Slice(elem) => {
                let cap = sizes.get(1).copied().unwrap_or(size);
                let array = self.c.emit(Op::MakeSlice(elem), Ty::Ptr, &[size, cap]);
                [self.c.reinterpret(array, Shape::value_types(&[ty])[0]), size, cap][..].into()
            }
            Kind::Map(..) => one(self.make_map(ty, size)),
            _ => {
                let descriptor = self.c.descriptor(ty);
                self.helper(Helper::MakeChan, &[descriptor, size], &[Ty::Ptr])
            }
        }
    }

    fn print(&mut self, args: &'a [Expr], line: bool) {
        let values: Vec<_> = args.iter().map(|arg| (self.ty(arg.ty), self.eval(arg))).collect();
        self.helper(Helper::PrintLock, &[], &[]);
        // Neighbouring constants and separators go out in one write.
        let mut text = Vec::new();
        for (index, (ty, mut value)) in values.into_iter().enumerate() {
            text.extend((line && index > 0).then_some(b' '));
            if let ExprKind::Const(tree::Const::String(constant)) = &args[index].kind
                && !ty.is_named("runtime", "quoted")
            {
                text.extend_from_slice(constant);
                continue;
            }
            self.print_text(&std::mem::take(&mut text));
            let helper = match ty.under() {
                _ if ty.is_named("runtime", "hex") => Helper::PrintHex,
                _ if ty.is_named("runtime", "quoted") => Helper::PrintQuoted,
                Kind::Basic(basic) if basic.is_integer() => {
                    value[0] = self.c.resize(value[0], Ty::I64, !basic.is_unsigned());
                    if basic.is_unsigned() { Helper::PrintUint } else { Helper::PrintInt }
                }
                Kind::Basic(Basic::Bool) => Helper::PrintBool,
                Kind::Basic(Basic::Float32) => Helper::PrintFloat32,
                Kind::Basic(Basic::Float64) => Helper::PrintFloat64,
                Kind::Basic(Basic::Complex64) => Helper::PrintComplex64,
                Kind::Basic(Basic::Complex128) => Helper::PrintComplex128,
                Kind::Basic(Basic::String) => Helper::PrintString,
                Kind::Slice(_) => Helper::PrintSlice,
                Kind::Interface(iface) if iface.methods.is_empty() => Helper::PrintEface,
                Kind::Interface(_) => Helper::PrintIface,
                _ => Helper::PrintPointer,
            };
            self.helper(helper, &value, &[]);
        }
        text.extend(line.then_some(b'\n'));
        self.print_text(&text);
        self.helper(Helper::PrintUnlock, &[], &[]);
    }

    fn print_text(&mut self, text: &[u8]) {
        match text {
            b"" => {}
            b" " => _ = self.helper(Helper::PrintSpace, &[], &[]),
            b"\n" => _ = self.helper(Helper::PrintNewline, &[], &[]),
            _ => {
                let string = [self.c.address(ir::Sym::string(text)), self.c.word(text.len() as i64)];
                self.helper(Helper::PrintString, &string, &[]);
            }
        }
    }

    pub(crate) fn is_nonzero(&mut self, x: Value) -> Value {
        self.c.cmp_imm(Cond::Ne, x, 0)
    }
}

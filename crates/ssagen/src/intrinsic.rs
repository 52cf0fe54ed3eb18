//! Library functions that become instructions. Some have no other definition.

use ir::{Atomic, Callee, Cond, Helper, Op, Processor, Rounding, Support, Ty, Value};
use tree::{DeclName, Expr, ExprKind};

use crate::{Builder, Val, one};

/// The control byte of an empty slot in a map's group.
const EMPTY_SLOT: i64 = 0x80;

#[derive(Clone, Copy)]
enum Intrinsic {
    /// One instruction on the arguments, with a result of the first argument's type.
    Plain(Op),
    /// One instruction on the arguments, with a result of this type.
    Typed(Op, Ty),
    /// One instruction with two `I64` results.
    Pair(Op),
    /// As `Plain`, where the processor has the instruction.
    Featured(Op),
    /// Counts bits of the argument, and gives an `int`.
    Count(Op),
    Atomic(Atomic),
    Custom(fn(&mut Builder<'_>, &[Value]) -> Val),
}

fn find(processor: &dyn Processor, pkg: &str, name: &str) -> Option<Intrinsic> {
    use Intrinsic::{Count, Custom, Featured, Pair, Plain, Typed};
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let has = |op| processor.support(op) == Support::Always;
    Some(match (pkg, name) {
        ("runtime", "getg") => Typed(Op::GetG, Ty::Ptr),
        ("runtime", "publicationBarrier") => Typed(Op::Atomic(Atomic::Publish), Ty::Void),
        ("runtime", "memclrNoHeapPointers") => Custom(|b, args| b.helper(Helper::Memclr, args, &[])),
        ("runtime", "KeepAlive") => Custom(|b, args| {
            b.keep_alive(args, false);
            Val::new()
        }),
        ("runtime", "slicebytetostringtmp") => Custom(|_, args| args.into()),
        ("internal/runtime/sys", "GetCallerPC") => Typed(Op::CallerPc, Ty::I64),
        ("internal/runtime/sys", "GetCallerSP") => Typed(Op::CallerSp, Ty::I64),
        ("internal/runtime/sys", "GetClosurePtr") => Custom(|b, _| {
            b.c.func.attrs.has_context = true;
            one(b.at_entry(|b| b.c.emit(Op::ClosurePtr, Ty::I64, &[])))
        }),
        ("internal/runtime/sys", "Prefetch") => Typed(Op::Prefetch { streaming: false }, Ty::Void),
        ("internal/runtime/sys", "PrefetchStreamed") => Typed(Op::Prefetch { streaming: true }, Ty::Void),
        ("internal/runtime/math", "MulUintptr") => Custom(|b, args| {
            let product = b.c.tuple(Op::MulWide, &[Ty::I64, Ty::I64], args);
            [product[1], b.is_nonzero(product[0])][..].into()
        }),
        ("crypto/internal/constanttime", "boolToUint8") => Custom(|_, args| args.into()),
        ("crypto/internal/constanttime", "Select") => Custom(|b, args| {
            let first = b.is_nonzero(args[0]);
            one(b.c.select(first, args[1], args[2]))
        }),

        ("math", "sqrt") => Plain(Op::Sqrt),
        ("math", "Abs") => Plain(Op::Abs),
        ("math", "Floor") => Featured(Op::Round(Rounding::Down)),
        ("math", "Ceil") => Featured(Op::Round(Rounding::Up)),
        ("math", "Trunc") => Featured(Op::Round(Rounding::Zero)),
        ("math", "RoundToEven") => Featured(Op::Round(Rounding::Even)),
        ("math", "Round") => Featured(Op::Round(Rounding::Away)),
        ("math", "FMA") => Featured(Op::FusedMulAdd),

        ("math/bits" | "internal/runtime/math", "Add" | "Add64") => Pair(Op::AddCarry),
        ("math/bits", "Sub" | "Sub64") => Pair(Op::SubBorrow),
        ("math/bits" | "internal/runtime/math", "Mul" | "Mul64") => Pair(Op::MulWide),
        ("math/bits", "Div" | "Div64") if has(Op::DivWide) => Custom(|b, args| {
            let (zero, overflows) = (b.c.cmp_imm(Cond::Eq, args[2], 0), b.c.cmp(Cond::BelowEq, args[2], args[0]));
            b.panic_if(zero, "panicdivide");
            b.panic_if(overflows, "panicoverflow");
            b.c.tuple(Op::DivWide, &[Ty::I64, Ty::I64], args)
        }),
        ("math/bits" | "internal/runtime/sys", _) => match stem {
            "TrailingZeros" => Count(Op::TrailingZeros),
            "Len" => Count(Op::BitLen),
            "OnesCount" => Featured(Op::PopCount),
            "Reverse" if has(Op::BitReverse) => Custom(|b, args| one(b.reverse_bits(args[0]))),
            "RotateLeft" => Plain(Op::RotateLeft),
            "ReverseBytes" | "Bswap" => Plain(Op::ByteSwap),
            _ => return None,
        },

        // These agree on a set of slots having one bit for each, where their Go bodies use one byte.
        ("internal/runtime/maps", _) if !has(Op::MatchBytes) => return None,
        ("internal/runtime/maps", "bitsetFirst") => Count(Op::TrailingZeros),
        ("internal/runtime/maps", "bitsetRemoveBelow") => Custom(|b, args| {
            let all = b.c.word(-1);
            let kept = b.c.binary(Op::Shl, all, args[1]);
            one(b.c.binary(Op::And, args[0], kept))
        }),
        ("internal/runtime/maps", "bitsetLowestSet") => Custom(|b, args| {
            let lowest = b.c.binary_imm(Op::And, args[0], 1);
            one(b.is_nonzero(lowest))
        }),
        ("internal/runtime/maps", "bitsetShiftOutLowest") => Custom(|b, args| one(b.c.binary_imm(Op::Shr, args[0], 1))),
        ("internal/runtime/maps", "ctrlGroupMatchH2") => Custom(|b, args| {
            let byte = b.c.resize(args[1], Ty::I8, false);
            one(b.c.binary(Op::MatchBytes, args[0], byte))
        }),
        ("internal/runtime/maps", "ctrlGroupMatchEmpty") => Custom(|b, args| {
            let byte = b.c.int(Ty::I8, EMPTY_SLOT);
            one(b.c.binary(Op::MatchBytes, args[0], byte))
        }),
        ("internal/runtime/maps", "ctrlGroupMatchEmptyOrDeleted") => Plain(Op::ByteSigns),
        ("internal/runtime/maps", "ctrlGroupMatchFull") => Custom(|b, args| {
            let vacant = b.c.unary(Op::ByteSigns, args[0]);
            one(b.c.binary_imm(Op::Xor, vacant, 0xff))
        }),

        // Those that store a pointer do more, or are meant to be seen as calls.
        ("sync/atomic" | "internal/runtime/atomic", _) if name != "LoadPointer" && name.contains("Pointer") => {
            return None;
        }
        ("sync/atomic" | "internal/runtime/atomic", _) => {
            let operations = [
                ("Load", Atomic::Load),
                ("Store", Atomic::Store),
                ("Swap", Atomic::Swap),
                ("Xchg", Atomic::Swap),
                ("Add", Atomic::Add),
                ("Xadd", Atomic::Add),
                ("CompareAndSwap", Atomic::CompareAndSwap),
                ("Cas", Atomic::CompareAndSwap),
                ("And", Atomic::And),
                ("Or", Atomic::Or),
            ];
            Intrinsic::Atomic(operations.into_iter().find(|(prefix, _)| name.starts_with(prefix))?.1)
        }
        _ => return None,
    })
}

impl<'a> Builder<'a> {
    /// `sig` is the function's type. The arguments have been prepared.
    pub(crate) fn intrinsic(&mut self, name: DeclName, sig: types::Type, args: &'a [Expr]) -> Option<Val> {
        if name.pkg == "internal/abi" {
            return self.abi_intrinsic(&name.name, args.first()?);
        }
        let intrinsic = find(self.options.processor, &name.pkg, &name.name)?;
        // The portable body is what runs where the instruction is missing.
        if let Intrinsic::Featured(op) = intrinsic
            && (self.options.processor.support(op) == Support::Never || self.c.func.sym() == self.world.func(name, &[]))
        {
            return None;
        }
        let args: Val = args.iter().flat_map(|arg| self.eval(arg)).collect();
        let result = ir::Shape::value_types(&sig.signature()?.results).first().copied();
        Some(match intrinsic {
            Intrinsic::Plain(op) => one(self.c.emit(op, self.c.ty(args[0]), &args)),
            Intrinsic::Typed(op, ty) => [self.c.emit(op, ty, &args)][..usize::from(ty != Ty::Void)].into(),
            Intrinsic::Pair(op) => self.c.tuple(op, &[Ty::I64, Ty::I64], &args),
            Intrinsic::Count(op) => one(self.count_bits(op, args[0])),
            Intrinsic::Custom(emit) => emit(self, &args),
            Intrinsic::Featured(op) => {
                let instruction = |this: &mut Self| match op {
                    Op::PopCount => one(this.count_bits(op, args[0])),
                    _ => one(this.c.emit(op, Ty::F64, &args)),
                };
                let Support::When(feature) = self.options.processor.support(op) else { return Some(instruction(self)) };
                let flag = self.c.address(self.world.global(DeclName { pkg: "runtime".into(), name: feature.into() }));
                let constant = !self.c.func.attrs.runtime;
                let present = self.c.emit(Op::Load { offset: 0, constant }, Ty::I8, &[flag]);
                self.choose(present, instruction, |this| {
                    this.c.mark_cold();
                    this.c.call(Callee::Static(this.world.func(name, &[])), sig, &args)
                })
            }
            Intrinsic::Atomic(atomic) => {
                self.c.effect(Op::NilCheck, &args[..1]);
                let value = self.c.emit(Op::Atomic(atomic), result.unwrap_or(Ty::Void), &args);
                match (result, atomic) {
                    (None, _) => Val::new(),
                    (_, Atomic::Add) => one(self.c.binary(Op::Add, value, args[1])),
                    _ => one(value),
                }
            }
        })
    }

    fn count_bits(&mut self, op: Op, x: Value) -> Value {
        let ty = self.c.ty(x);
        let mut wide = self.c.resize(x, if ty == Ty::I64 { ty } else { Ty::I32 }, false);
        if op == Op::TrailingZeros && ty.bits() < 32 {
            wide = self.c.binary_imm(Op::Or, wide, 1 << ty.bits());
        }
        let count = self.c.unary(op, wide);
        self.c.resize(count, Ty::I64, false)
    }

    fn reverse_bits(&mut self, x: Value) -> Value {
        let ty = self.c.ty(x);
        if ty.bits() >= 32 {
            return self.c.unary(Op::BitReverse, x);
        }
        let wide = self.c.resize(x, Ty::I32, false);
        let reversed = self.c.unary(Op::BitReverse, wide);
        let lowered = self.c.binary_imm(Op::Shr, reversed, (32 - ty.bits()).into());
        self.c.resize(lowered, ty, false)
    }

    fn abi_intrinsic(&mut self, name: &str, argument: &'a Expr) -> Option<Val> {
        let named = match &argument.kind {
            ExprKind::Convert(inner) => match &inner.kind {
                ExprKind::Func(func, args) => Some((*func, self.type_list(args))),
                _ => None,
            },
            _ => None,
        };
        Some(match (name, named) {
            ("FuncPCABI0", Some((func, _))) => one(self.c.static_address(self.world.func_abi0(func))),
            ("FuncPCABIInternal", Some((func, args))) => one(self.c.static_address(self.world.func_entry(func, &args))),
            ("FuncPCABI0" | "FuncPCABIInternal", None) => {
                let closure = self.eval(argument)[1];
                one(self.c.load(Ty::I64, closure, 0))
            }
            ("EscapeNonString", _) => {
                let value = self.eval(argument);
                self.escape_non_strings(
                    self.ty(argument.ty),
                    crate::place::Place::of_value(self.ty(argument.ty), value),
                );
                Val::new()
            }
            _ => return None,
        })
    }

    /// Sends every pointer of a value to the heap, but for those of strings.
    fn escape_non_strings(&mut self, ty: types::Type, place: crate::place::Place) {
        match ty.under() {
            _ if !ty.has_pointers() => {}
            types::Kind::Basic(types::Basic::String) => {}
            types::Kind::Struct(fields) => {
                for (index, field) in fields.iter().enumerate() {
                    self.escape_non_strings(field.ty, place.clone().field(ty, index));
                }
            }
            types::Kind::Array(elem, _) if elem.is(types::Basic::is_string) => {}
            _ => {
                let value = self.read(ty, &place);
                self.escape(ty, &value);
            }
        }
    }
}

//! Making interface values, and asking what they hold.

use ir::{Cond, Helper, Op, Origin, Shape, Sym, SymKind, Ty, Value};
use types::Type;

use crate::{Builder, Val, one};

/// Offsets in the runtime's `ITab`. A type descriptor has its hash at the same offset.
const ITAB_TYPE: i32 = 8;
pub(crate) const HASH: i32 = 16;
pub(crate) const ITAB_METHODS: i32 = 24;

impl Builder<'_> {
    pub(crate) fn make_interface(&mut self, ty: Type, iface: Type, value: &Val) -> Val {
        self.uses.boxed.push(ty);
        let word = self.c.static_address(Sym::type_word(ty, iface));
        let data = match Shape::of(ty) {
            Shape::Memory if ty.is_direct_interface() => self.c.load(Ty::Ptr, value[0], 0),
            Shape::Scalars(_) if ty.is_direct_interface() => value[0],
            Shape::Scalars(_) => self.c.emit(Op::Box(ty), Ty::Ptr, value),
            Shape::Memory => {
                let copy = self.c.emit(Op::New { ty, origin: Origin::Expression }, Ty::Ptr, &[]);
                self.store(ty, copy, 0, value);
                copy
            }
        };
        [word, data][..].into()
    }

    /// The value behind the data word of an interface that holds a `ty`.
    pub(crate) fn unbox(&mut self, ty: Type, data: Value) -> Val {
        if !ty.is_direct_interface() {
            return self.load(ty, data, 0);
        }
        if Shape::of(ty) != Shape::Memory {
            return one(data);
        }
        let copy = self.temporary(ty);
        self.c.store(copy, 0, data);
        one(copy)
    }

    /// The descriptor behind the first word of an interface that is not nil.
    fn dynamic_type(&mut self, iface: Type, word: Value) -> Value {
        if iface.is_empty_interface() { word } else { self.c.load_constant(Ty::I64, word, ITAB_TYPE) }
    }

    pub(crate) fn convert_interface(&mut self, from: Type, to: Type, value: &Val) -> Val {
        [self.rewrap(from, to, value[0], false), value[1]][..].into()
    }

    /// The first word of a `to` with the dynamic type behind `word`; nil if that is nil or, with `can_fail`, lacks a
    /// method.
    fn rewrap(&mut self, from: Type, to: Type, word: Value, can_fail: bool) -> Value {
        // Each interface type has itabs of its own, even if another has the same methods.
        if from == to || (from.is_empty_interface() && to.is_empty_interface()) {
            return word;
        }
        let (join, result) = self.c.join_block(&[Ty::I64]);
        let (is_nil, nil) = (self.c.cmp_imm(Cond::Eq, word, 0), self.c.word(0));
        self.c.jump_if(is_nil, join, &[nil]);
        let ty = self.dynamic_type(from, word);
        if to.is_empty_interface() {
            self.c.enter(join, &[ty]);
            return result[0];
        }
        let site = self.c.address(Sym::new(SymKind::AssertCache { iface: to, can_fail }));
        let itab = self.helper(Helper::TypeAssert, &[site, ty], &[Ty::I64]);
        self.c.enter(join, &itab);
        result[0]
    }

    /// Whether an interface with this first word holds the concrete type `ty`.
    pub(crate) fn has_type(&mut self, iface: Type, ty: Type, word: Value) -> Value {
        // Only an instance of a generic function can ask for an impossible type.
        if !ty.implements(iface) {
            return self.c.bool(false);
        }
        self.uses.exposed.push(ty);
        let wanted = self.c.static_address(Sym::type_word(ty, iface));
        self.c.cmp(Cond::Eq, word, wanted)
    }

    /// Tests an interface for a type. Gives the outcome, and for an interface type the first word of the result.
    pub(crate) fn test_type(&mut self, from: Type, to: Type, word: Value) -> (Value, Value) {
        if !to.is_interface() {
            return (self.has_type(from, to, word), word);
        }
        let word = self.rewrap(from, to, word, true);
        (self.c.cmp_imm(Cond::Ne, word, 0), word)
    }

    /// The result of an assertion that has succeeded.
    pub(crate) fn asserted(&mut self, to: Type, word: Value, data: Value) -> Val {
        if to.is_interface() { [word, data][..].into() } else { self.unbox(to, data) }
    }

    pub(crate) fn assert(&mut self, from: Type, to: Type, value: &Val) -> Val {
        let (fine, failed) = (self.c.new_block(), self.c.new_block());
        let holds =
            if to.is_interface() { self.c.cmp_imm(Cond::Ne, value[0], 0) } else { self.has_type(from, to, value[0]) };
        self.c.branch(holds, fine, failed);
        self.c.block = failed;
        let wanted = self.c.descriptor(to);
        if to.is_interface() {
            self.fail(Helper::PanicAssertNil, &[wanted]);
        } else {
            let helper = if from.is_empty_interface() { Helper::PanicAssertEmpty } else { Helper::PanicAssert };
            let iface = self.c.descriptor(from);
            self.fail(helper, &[value[0], wanted, iface]);
        }
        self.c.block = fine;
        if to.is_interface() { self.convert_interface(from, to, value) } else { self.unbox(to, value[1]) }
    }

    pub(crate) fn assert_ok(&mut self, from: Type, to: Type, value: &Val) -> Val {
        let (holds, word) = self.test_type(from, to, value[0]);
        if Shape::of(to) == Shape::Memory {
            let result = self.temporary(to);
            self.when(holds, |this| {
                let held = this.unbox(to, value[1]);
                this.store(to, result, 0, &held);
            });
            return [result, holds][..].into();
        }
        let with = |this: &mut Self, value: Val, ok| value.into_iter().chain([this.c.bool(ok)]).collect();
        self.choose(
            holds,
            |this| {
                let held = this.asserted(to, word, value[1]);
                with(this, held, true)
            },
            |this| {
                let zero = this.zero_value(to);
                with(this, zero, false)
            },
        )
    }
}

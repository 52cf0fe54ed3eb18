//! Maps.

use ir::{Cond, Helper, Op, Shape, Sym, SymKind, Ty, Value, Values};
use tree::{Expr, ExprKind};
use types::{Basic, Kind, Type};

use crate::{Builder, Val, elem_of, one};

/// The largest element that is stored in the table itself, and the size of the runtime's own zero value.
const MAX_DIRECT_ELEM: u64 = 128;
const RUNTIME_ZERO_SIZE: u64 = 1024;
const GROUP_SLOTS: i64 = 8;
/// The control word of a group with every slot empty.
const EMPTY_GROUP: i64 = 0x8080_8080_8080_8080_u64 as i64;
/// From this many constant entries on, a literal is filled in by a loop.
const LOOPED_ENTRIES: usize = 16;

/// How the runtime's helpers take a key. It indexes the lists of helpers below.
#[derive(Clone, Copy, PartialEq)]
enum KeyClass {
    ByAddress,
    Word32,
    Word64,
    String,
}

pub(crate) fn key_of(map: Type) -> Type {
    if let Kind::Map(key, _) = map.under() { *key } else { Basic::Invalid.ty() }
}

impl<'a> Builder<'a> {
    /// The operands that every keyed helper starts with.
    fn keyed(&mut self, ty: Type, map: Value, key: &Val) -> (KeyClass, Values) {
        let key_ty = key_of(ty);
        let class = match key_ty.size() {
            _ if elem_of(ty).size() > MAX_DIRECT_ELEM => KeyClass::ByAddress,
            _ if key_ty.is(Basic::is_string) => KeyClass::String,
            4 if data::is_plain_memory(key_ty) => KeyClass::Word32,
            8 if data::is_plain_memory(key_ty) => KeyClass::Word64,
            _ => KeyClass::ByAddress,
        };
        let mut operands: Values = [self.c.descriptor(ty), map][..].into();
        match class {
            KeyClass::ByAddress => operands.push(self.spill(key_ty, key)),
            KeyClass::String => operands.extend_from_slice(key),
            _ if matches!(Shape::of(key_ty), Shape::Scalars(scalars) if scalars.len() == 1) => operands.push(key[0]),
            _ => {
                let address = self.spill(key_ty, key);
                let word = if key_ty.has_pointers() { Ty::Ptr } else { Ty::int(key_ty.size()) };
                operands.push(self.c.load(word, address, 0));
            }
        }
        (class, operands)
    }

    /// The address of the element or of a zero value; with `ok`, also whether the key is there.
    pub(crate) fn map_lookup(&mut self, map: &'a Expr, key: &'a Expr, ok: bool) -> Values {
        use Helper::*;
        let ty = self.ty(map.ty);
        let (map, key) = (self.eval(map)[0], self.eval_borrowed(key));
        let (class, mut operands) = self.keyed(ty, map, &key);
        let (mut helper, large) = match ok {
            true => ([MapFind, MapFind32, MapFind64, MapFindString][class as usize], MapFindLarge),
            false => ([MapGet, MapGet32, MapGet64, MapGetString][class as usize], MapGetLarge),
        };
        if elem_of(ty).size() > RUNTIME_ZERO_SIZE {
            operands.push(self.c.address(Sym::new(SymKind::Zeros(elem_of(ty).size()))));
            helper = large;
        }
        self.helper(helper, &operands, &[Ty::Ptr, Ty::I8][..1 + usize::from(ok)])
    }

    /// The address of the key's element, which is added if it is missing.
    pub(crate) fn map_slot(&mut self, ty: Type, map: Value, key: &Val) -> Value {
        use Helper::*;
        let (class, operands) = self.keyed(ty, map, key);
        let word64 = if key_of(ty).has_pointers() { MapAssignPointer } else { MapAssign64 };
        self.helper([MapAssign, MapAssign32, word64, MapAssignString][class as usize], &operands, &[Ty::Ptr])[0]
    }

    pub(crate) fn map_delete(&mut self, map: &'a Expr, key: &'a Expr) {
        use Helper::*;
        let ty = self.ty(map.ty);
        let (map, key) = (self.eval(map)[0], self.eval_borrowed(key));
        let (class, operands) = self.keyed(ty, map, &key);
        self.helper([MapDelete, MapDelete32, MapDelete64, MapDeleteString][class as usize], &operands, &[]);
    }

    pub(crate) fn map_len(&mut self, map: Value) -> Value {
        let (present, zero) = (self.c.cmp_imm(Cond::Ne, map, 0), self.c.word(0));
        self.choose(present, |this| one(this.c.load(Ty::I64, map, 0)), |_| one(zero))[0]
    }

    pub(crate) fn make_map(&mut self, ty: Type, hint: Value) -> Value {
        let header_ty = self.world.named_type("internal/runtime/maps", "Map");
        let field = |name: &str| {
            let index = header_ty.fields().iter().position(|field| field.ident.name == name);
            header_ty.field_offset(index.expect("the runtime's map has the field")) as i32
        };
        let header = self.scratch(header_ty);
        let descriptor = self.c.descriptor(ty);
        let limit = self.c.word(GROUP_SLOTS);
        let small = self.c.cmp(Cond::Le, hint, limit);
        let in_frame = self.c.cmp_imm(Cond::Ne, header, 0);
        let small_in_frame = |this: &mut Self| {
            // The first group is in the frame too, unless it is too large for that.
            let group = this.scratch(data::map_group_type(key_of(ty), elem_of(ty)));
            let has_group = this.c.cmp_imm(Cond::Ne, group, 0);
            this.when(has_group, |this| {
                let empty = this.c.word(EMPTY_GROUP);
                this.c.store(group, 0, empty);
                this.c.effect(Op::Store { offset: field("dirPtr"), barrier: false }, &[header, group]);
            });
            let seed = this.helper(Helper::Rand, &[], &[Ty::I64])[0];
            this.c.store(header, field("seed"), seed);
            one(header)
        };
        self.choose(
            small,
            |this| this.choose(in_frame, small_in_frame, |this| this.helper(Helper::MakeMapSmall, &[], &[Ty::Ptr])),
            |this| this.helper(Helper::MakeMap, &[descriptor, hint, header], &[Ty::Ptr]),
        )[0]
    }

    pub(crate) fn map_literal(&mut self, ty: Type, entries: &'a [(Expr, Expr)]) -> Val {
        let hint = self.c.word(entries.len() as i64);
        let map = self.make_map(ty, hint);
        let (key_ty, elem) = (key_of(ty), elem_of(ty));
        let is_constant = |e: &Expr| matches!(e.kind, ExprKind::Const(_));
        let mut looped: Vec<_> = entries.iter().filter(|(key, _)| is_constant(key)).collect();
        looped.retain(|(_, value)| self.is_constant_data(value));
        if looped.len() < LOOPED_ENTRIES {
            looped.clear();
        } else {
            let keys = self.constant_array(key_ty, looped.iter().map(|(key, _)| key));
            let values = self.constant_array(elem, looped.iter().map(|(_, value)| value));
            let count = self.c.word(looped.len() as i64);
            self.count_up(count, true, |this, index| {
                let (key, value) = (this.element(key_ty, keys, index), this.element(elem, values, index));
                let (key, value) = (this.load(key_ty, key, 0), this.load(elem, value, 0));
                let slot = this.map_slot(ty, map, &key);
                this.store(elem, slot, 0, &value);
            });
        }
        for (key, value) in entries {
            if !looped.is_empty() && is_constant(key) && self.is_constant_data(value) {
                continue;
            }
            self.prepare(key);
            self.prepare(value);
            let (key_value, value) = (self.eval(key), self.eval(value));
            let slot = self.at(key, |this| this.map_slot(ty, map, &key_value));
            self.store(elem, slot, 0, &value);
        }
        one(map)
    }
}

//! Equality and order.

use ir::{Block, Callee, Cond, Helper, Op, Shape, Sym, SymKind, Ty, Value};
use tree::{BinaryOp, Expr, ExprKind};
use types::{Basic, Kind, Type};

use crate::place::Place;
use crate::{Builder, Val, elem_of};

impl<'a> Builder<'a> {
    pub(crate) fn comparison(&mut self, op: BinaryOp, x: &'a Expr, y: &'a Expr) -> Value {
        let ty = self.ty(x.ty);
        if matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
            let equal = self.equal_exprs(ty, x, y);
            return if op == BinaryOp::Ne { self.c.not(equal) } else { equal };
        }
        let (x, y) = (self.eval_borrowed(x), self.eval_borrowed(y));
        match op {
            BinaryOp::Lt => self.less(ty, &x, &y, false),
            BinaryOp::Le => self.less(ty, &x, &y, true),
            BinaryOp::Gt => self.less(ty, &y, &x, false),
            _ => self.less(ty, &y, &x, true),
        }
    }

    pub(crate) fn less(&mut self, ty: Type, x: &Val, y: &Val, or_equal: bool) -> Value {
        let signed = if or_equal { Cond::Le } else { Cond::Lt };
        if ty.is(Basic::is_string) {
            let order = self.helper(Helper::CompareStrings, &[x[0], x[1], y[0], y[1]], &[Ty::I64])[0];
            return self.c.cmp_imm(signed, order, 0);
        }
        let unsigned = if or_equal { Cond::BelowEq } else { Cond::Below };
        self.c.cmp(if ty.is(Basic::is_unsigned) { unsigned } else { signed }, x[0], y[0])
    }

    fn equal_exprs(&mut self, ty: Type, x: &'a Expr, y: &'a Expr) -> Value {
        if ty.is_interface() || matches!(ty.under(), Kind::Slice(_)) {
            for (value, other) in [(x, y), (y, x)] {
                if matches!(other.kind, ExprKind::Zero) {
                    let first = self.eval(value)[0];
                    return self.c.cmp_imm(Cond::Eq, first, 0);
                }
            }
        }
        // Against a value of a known type, there is no need to box it or to ask the runtime.
        for (boxed, other, swapped) in [(y, x, false), (x, y, true)] {
            if let ExprKind::Convert(inner) = &boxed.kind
                && let concrete = self.ty(inner.ty)
                && ty.is_interface()
                && !concrete.is_interface()
                && concrete.is_comparable()
            {
                if swapped {
                    self.hoist(inner);
                }
                let (iface, value) = (self.eval(other), self.eval(inner));
                return self.test(|this, differ| {
                    let holds = this.has_type(ty, concrete, iface[0]);
                    this.c.jump_unless(holds, differ, &[]);
                    let held = this.unbox(concrete, iface[1]);
                    this.require_equal(concrete, &held, &value, differ);
                });
            }
        }
        let (x, y) = (self.eval_borrowed(x), self.eval_borrowed(y));
        self.equal(ty, &x, &y)
    }

    pub(crate) fn equal(&mut self, ty: Type, x: &Val, y: &Val) -> Value {
        match ty.under() {
            Kind::Struct(_) | Kind::Array(..) | Kind::Interface(_) => {}
            _ if x.len() == 2 => {}
            _ => return self.c.cmp(Cond::Eq, x[0], y[0]),
        }
        self.test(|this, differ| this.require_equal(ty, x, y, differ))
    }

    /// True if the code that `emit` makes runs to its end, false if it leaves for the block that it is given.
    pub(crate) fn test(&mut self, emit: impl FnOnce(&mut Self, Block)) -> Value {
        let (failed, (join, result)) = (self.c.new_block(), self.c.join_block(&[Ty::I8]));
        emit(self, failed);
        let (yes, no) = (self.c.bool(true), self.c.bool(false));
        self.c.jump(join, &[yes]);
        self.c.block = failed;
        self.c.enter(join, &[no]);
        result[0]
    }

    /// Leaves for `differ` unless the values are equal. Parts are compared in order, since one may panic.
    pub(crate) fn require_equal(&mut self, ty: Type, x: &Val, y: &Val, differ: Block) {
        let require = |this: &mut Self, x, y| {
            let same = this.c.cmp(Cond::Eq, x, y);
            this.c.jump_unless(same, differ, &[]);
        };
        let same = match ty.under() {
            _ if Shape::of(ty) == Shape::Memory && data::is_plain_memory(ty) => {
                let size = self.c.word(ty.size() as i64);
                self.helper(Helper::Memequal, &[x[0], y[0], size], &[Ty::I8])[0]
            }
            _ if Shape::of(ty) == Shape::Memory => {
                let [x, y] = [x[0], y[0]].map(|address| self.c.reinterpret(address, Ty::Ptr));
                self.c.call_scalars(Callee::Static(Sym::new(SymKind::Equal(ty))), &[x, y], &[Ty::I8])[0]
            }
            _ if ty.size() == 0 => return,
            Kind::Struct(_) => {
                return self.require_equal_fields(ty, &Place::Values(x.clone()), &Place::Values(y.clone()), differ);
            }
            Kind::Array(..) => return self.require_equal(elem_of(ty), x, y, differ),
            Kind::Basic(Basic::String) => {
                require(self, x[1], y[1]);
                let len = if self.c.func[x[1]].op.is_constant() { x[1] } else { y[1] };
                self.helper(Helper::Memequal, &[x[0], y[0], len], &[Ty::I8])[0]
            }
            Kind::Interface(iface) => {
                require(self, x[0], y[0]);
                let helper = if iface.methods.is_empty() { Helper::EfaceEq } else { Helper::IfaceEq };
                self.helper(helper, &[x[0], x[1], y[1]], &[Ty::I8])[0]
            }
            _ => return x.iter().zip(y).for_each(|(&x, &y)| require(self, x, y)),
        };
        self.c.jump_unless(same, differ, &[]);
    }

    pub(crate) fn require_equal_fields(&mut self, ty: Type, x: &Place, y: &Place, differ: Block) {
        // The bytes of strings wait until the cheaper fields are known to be equal, but not past a field that may panic.
        let mut texts = Vec::new();
        for (index, field) in ty.fields().iter().enumerate().filter(|(_, field)| !field.ident.name.is_blank()) {
            if matches!(field.ty.under(), Kind::Interface(_) | Kind::Struct(_) | Kind::Array(..)) {
                self.require_equal_texts(ty, [x, y], std::mem::take(&mut texts), differ);
            }
            let [x, y] = [x, y].map(|side| self.read(field.ty, &side.clone().field(ty, index)));
            if field.ty.is(Basic::is_string) {
                self.require_equal(Basic::Int.ty(), &x[1..].into(), &y[1..].into(), differ);
                texts.push(index);
            } else {
                self.require_equal(field.ty, &x, &y, differ);
            }
        }
        self.require_equal_texts(ty, [x, y], texts, differ);
    }

    fn require_equal_texts(&mut self, ty: Type, sides: [&Place; 2], fields: Vec<usize>, differ: Block) {
        for index in fields {
            let [x, y] = sides.map(|side| self.read(Basic::String.ty(), &side.clone().field(ty, index)));
            self.require_equal(Basic::String.ty(), &x, &y, differ);
        }
    }

    pub(crate) fn min_max(&mut self, ty: Type, x: Val, y: Val, max: bool) -> Val {
        let extreme = if max { Op::FloatMax } else { Op::FloatMin };
        if ty.is(Basic::is_float) && self.has_instruction(extreme) {
            return crate::one(self.c.binary(extreme, x[0], y[0]));
        }
        let (low, high) = if max { (&x, &y) } else { (&y, &x) };
        let takes_second = self.less(ty, low, high, false);
        if !ty.is(Basic::is_float) {
            return x
                .iter()
                .zip(&y)
                .map(|(&x, &y)| self.c.emit(Op::Select, self.c.ty(x), &[takes_second, y, x]))
                .collect();
        }
        let float = self.c.ty(x[0]);
        let (join, result) = self.c.join_block(&[float]);
        self.c.jump_if(takes_second, join, &y);
        let takes_first = self.less(ty, high, low, false);
        self.c.jump_if(takes_first, join, &x);
        // Equal numbers have equal bits, but for zeros; those and NaNs are left to the runtime.
        let (equal, zero) = (self.c.cmp(Cond::Eq, x[0], y[0]), self.c.int(float, 0));
        let nonzero = self.c.cmp(Cond::Ne, x[0], zero);
        let same = self.c.binary(Op::And, equal, nonzero);
        self.c.jump_if(same, join, &x);
        self.c.mark_cold();
        let helper = match (max, float) {
            (false, Ty::F32) => Helper::MinFloat32,
            (false, _) => Helper::MinFloat64,
            (true, Ty::F32) => Helper::MaxFloat32,
            (true, _) => Helper::MaxFloat64,
        };
        let exact = self.helper(helper, &[x[0], y[0]], &[float]);
        self.c.enter(join, &exact);
        result
    }
}

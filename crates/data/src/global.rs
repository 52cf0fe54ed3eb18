//! Package-level variables, with the values that they have when the program starts.

use goobj::{Section, SymRef, Symbol};
use ir::Sym;
use tree::{Const, DeclName, EmbeddedFile, Expr, ExprKind, Float, TypeRef, VarInit};
use types::{Basic, Ident, Kind, PTR_SIZE, Pkg, Type};

use crate::Builder;
use crate::image::Image;

impl Builder<'_> {
    pub(crate) fn global(&mut self, id: SymRef, decl: DeclName) -> Symbol {
        let unit = self.world.var_unit(decl);
        let ty = unit.types[unit.decl.ty.0 as usize];
        let mut image = Image::default();
        let mut writer = ValueWriter { builder: self, types: &unit.types, id, decl, parts: 0 };
        match &unit.decl.init {
            VarInit::Zero => {}
            VarInit::Static(value) => writer.value(&mut image, 0, value),
            VarInit::Embed(files) => writer.embedded(&mut image, ty, files),
        }
        let mut symbol = self.variable(image, id, ty);
        // The cover tool's other variables share the prefix, but are not arrays of counters.
        let prefix = self.world.package(decl.pkg).options.counter_prefix;
        if prefix.is_some_and(|prefix| decl.name.starts_with(&*prefix)) && ty.elem() == Some(Basic::Uint32.ty()) {
            // Neighbouring counters may be set by one store, which the linker of some targets wants aligned.
            (symbol.section, symbol.align) = (Section::CoverageCounter, symbol.align.min(types::PTR_SIZE as u32));
        }
        symbol
    }
}

struct ValueWriter<'a, 'w> {
    builder: &'a mut Builder<'w>,
    types: &'a [Type],
    id: SymRef,
    decl: DeclName,
    /// How many symbols have been made for what the variable points to.
    parts: u32,
}

impl ValueWriter<'_, '_> {
    fn ty(&self, ty: TypeRef) -> Type {
        self.types[ty.0 as usize]
    }

    fn list(&self, types: &[TypeRef]) -> Vec<Type> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    fn value(&mut self, image: &mut Image, at: u64, value: &Expr) {
        let (ty, world) = (self.ty(value.ty), self.builder.world);
        let code = match &value.kind {
            ExprKind::Func(decl, args) => world.func_entry(*decl, &self.list(args)),
            ExprKind::Method(method) => {
                let ident = Ident { name: method.name, pkg: method.pkg.map(|(path, name)| Pkg { path, name }) };
                world.method(self.ty(method.receiver), ident, &self.list(&method.type_args))
            }
            ExprKind::Closure { func, .. } => {
                world.closure(world.func(DeclName { name: "init".into(), ..self.decl }, &[]), *func)
            }
            ExprKind::Zero => return,
            ExprKind::Const(constant) => return self.constant(image, at, ty, constant),
            ExprKind::Struct(fields) => {
                return fields
                    .iter()
                    .for_each(|(index, field)| self.value(image, at + ty.field_offset(*index as usize), field));
            }
            ExprKind::Array(elements) => return self.elements(image, at, elements),
            ExprKind::SliceLit(len, elements) => {
                let mut backing = Image::default();
                self.elements(&mut backing, 0, elements);
                let array = ty.elem().expect("a slice has elements").array(*len);
                return image.slice(at, self.writable(backing, array), 0, *len);
            }
            ExprKind::NewValue(target) => {
                let mut pointee = Image::default();
                self.value(&mut pointee, 0, target);
                return image.address(at, self.writable(pointee, self.ty(target.ty)), 0);
            }
            ExprKind::AddrOf(place) => {
                let (global, offset) = self.place(place);
                return image.address(at, self.builder.refer(global), offset as i64);
            }
            ExprKind::Convert(operand) => return self.conversion(image, at, ty, operand),
            _ => unreachable!("{} has no static value", self.id.name),
        };
        image.address(at, self.builder.refer(Sym::func_value(code)), 0);
    }

    fn elements(&mut self, image: &mut Image, at: u64, elements: &[(u64, Expr)]) {
        for (index, element) in elements {
            self.value(image, at + index * self.ty(element.ty).size(), element);
        }
    }

    fn place(&self, place: &Expr) -> (Sym, u64) {
        let (whole, offset) = match &place.kind {
            ExprKind::Global(decl) => return (self.builder.world.global(*decl), 0),
            ExprKind::Field(whole, index) => (whole, self.ty(whole.ty).field_offset(*index as usize)),
            ExprKind::Index(whole, index) => match index.kind {
                ExprKind::Const(Const::Int(index)) => (whole, index as u64 * self.ty(place.ty).size()),
                _ => unreachable!("a static index is an integer"),
            },
            _ => unreachable!("{} has no static value", self.id.name),
        };
        let (global, base) = self.place(whole);
        (global, base + offset)
    }

    fn conversion(&mut self, image: &mut Image, at: u64, to: Type, operand: &Expr) {
        let from = self.ty(operand.ty);
        if let (Kind::Slice(_), ExprKind::Const(Const::String(bytes))) = (to.under(), &operand.kind) {
            return self.byte_slice(image, at, bytes);
        }
        if !to.is_interface() {
            if [from, to].iter().any(|ty| ty.basic() == Some(Basic::UnsafePointer)) {
                self.builder.built.exposed.extend([from, to].into_iter().filter_map(Type::pointee));
            }
            return self.value(image, at, operand);
        }
        self.builder.built.boxed.push(from);
        image.address(at, self.builder.refer(Sym::type_word(from, to)), 0);
        if from.is_direct_interface() {
            return self.value(image, at + PTR_SIZE, operand);
        }
        let mut boxed = Image::default();
        self.value(&mut boxed, 0, operand);
        image.address(at + PTR_SIZE, self.writable(boxed, from), 0);
    }

    fn constant(&mut self, image: &mut Image, at: u64, ty: Type, constant: &Const) {
        let zero = Float { double: 0.0, single: 0.0 };
        let parts = match *constant {
            Const::Bool(value) => return image.bytes(at, &[value.into()]),
            Const::String(ref bytes) => return self.string(image, at, bytes),
            Const::Int(value) if !ty.is(Basic::is_float) && !ty.is(Basic::is_complex) => {
                return image.bytes(at, &value.to_le_bytes()[..ty.size() as usize]);
            }
            Const::Int(value) => [Float { double: value as f64, single: value as f32 }, zero],
            Const::Float(value) => [value, zero],
            Const::Complex(real, imag) => [real, imag],
        };
        let bytes = match ty.align() {
            4 => parts.map(|part| part.single.to_le_bytes()).concat(),
            _ => parts.map(|part| part.double.to_le_bytes()).concat(),
        };
        image.bytes(at, &bytes[..ty.size() as usize]);
    }

    fn string(&mut self, image: &mut Image, at: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            image.address(at, self.builder.refer(Sym::string(bytes)), 0);
            image.words(at + PTR_SIZE, &[bytes.len() as u64]);
        }
    }

    fn byte_slice(&mut self, image: &mut Image, at: u64, bytes: &[u8]) {
        let (mut backing, len) = (Image::default(), bytes.len() as u64);
        backing.bytes(0, bytes);
        image.slice(at, self.writable(backing, Basic::Uint8.ty().array(len)), 0, len);
    }

    fn embedded(&mut self, image: &mut Image, ty: Type, files: &[EmbeddedFile]) {
        match ty.under() {
            Kind::Basic(_) => self.string(image, 0, &files[0].data),
            Kind::Slice(_) => self.byte_slice(image, 0, &files[0].data),
            _ => {
                // An `embed.FS` points at a slice of files, whose array follows it.
                let (file, id) = (self.builder.world.named_type("embed", "file"), self.next_part());
                let (mut table, mut at) = (Image::default(), 3 * PTR_SIZE);
                table.slice(0, id, at, files.len() as u64);
                for EmbeddedFile { name, data } in files {
                    self.string(&mut table, at, name.as_bytes());
                    self.string(&mut table, at + file.field_offset(1), data);
                    table.bytes(at + file.field_offset(2), &blake3::hash(data).as_bytes()[..16]);
                    at += file.size();
                }
                image.address(0, self.builder.add(table.read_only(id, at)), 0);
            }
        }
    }

    fn writable(&mut self, image: Image, ty: Type) -> SymRef {
        if ty.size() == 0 {
            return self.builder.runtime_var("zerobase");
        }
        let id = self.next_part();
        let symbol = self.builder.variable(image, id, ty);
        self.builder.add(Symbol { align: ty.align() as u32, ..symbol })
    }

    fn next_part(&mut self) -> SymRef {
        self.parts += 1;
        SymRef::data(format!("{}..part{}", self.id.name, self.parts))
    }
}

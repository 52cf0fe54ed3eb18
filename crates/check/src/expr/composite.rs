//! Composite literals.

use base::{HashMap, HashSet};
use syntax::ast::{Composite, Element, Expr, ExprKind};
use types::{Kind, Lookup, Member, Selection, Type};

use super::Operand;
use super::selector::similar_member;
use crate::checker::{Check, Checker};
use crate::typing::type_set::core;
use crate::{Mode, Selected, SelectionKind};

/// For each field path that a struct literal has touched: the key that did, and whether it gave that very field.
type GivenFields = HashMap<smallvec::SmallVec<[u32; 4]>, (base::Name, bool)>;

impl<'a> Checker<'a> {
    /// `implied` is the element or key type of the enclosing literal.
    pub(super) fn composite(
        &mut self,
        expr: &'a Expr,
        literal: &'a Composite,
        implied: Option<Type>,
    ) -> Check<Operand<'a>> {
        let (ty, base) = match (&literal.ty, implied) {
            (Some(syntax @ Expr { kind: ExprKind::ArrayType(None, elem), .. }), _) => {
                let elem = self.var_type(elem);
                let ty = elem.array(self.indexed_elements(&literal.elements, elem, None));
                self.record(syntax, Ok(Operand::new(syntax, Mode::Type, ty)))?;
                return Ok(Operand::new(expr, Mode::Value, ty));
            }
            (Some(syntax), _) => {
                let ty = self.type_expr(syntax);
                (ty, ty)
            }
            (None, Some(ty)) => {
                self.complete(ty)?;
                (ty, core(ty).and_then(Type::pointee).unwrap_or(ty))
            }
            (None, None) => return fail!(self, expr, "missing type in composite literal"),
        };
        self.complete(base)?;
        self.valid(base, expr)?;
        match core(base).map(|core| (core, core.kind())) {
            Some((core, Kind::Struct(_))) => {
                self.struct_elements(literal, base, core);
                if self.has_errors() {
                    self.salvage_parts(expr);
                }
            }
            Some((_, &Kind::Array(elem, len))) => drop(self.indexed_elements(&literal.elements, elem, Some(len))),
            Some((_, &Kind::Slice(elem))) => drop(self.indexed_elements(&literal.elements, elem, None)),
            Some((_, &Kind::Map(key, elem))) => self.map_elements(&literal.elements, key, elem),
            _ => return fail!(self, expr, "invalid composite literal type {}", self.show(ty)),
        }
        Ok(Operand::new(expr, Mode::Value, ty))
    }

    /// Checks an element or key, which may be a literal that leaves out its type.
    fn element(&mut self, expr: &'a Expr, ty: Type, context: &str) -> Check<Operand<'a>> {
        match &expr.kind {
            ExprKind::Composite(literal) if literal.ty.is_none() => {
                let result = self.composite(expr, literal, Some(ty));
                self.record(expr, result)
            }
            _ => self.assign_expr(expr, ty, &context),
        }
    }

    /// Returns the length that the elements imply.
    fn indexed_elements(&mut self, elements: &'a [Element], elem: Type, limit: Option<u64>) -> u64 {
        let has_keys = elements.iter().any(|element| element.key.is_some());
        let mut seen = HashSet::default();
        let (mut next, mut len) = (0, 0);
        for Element { key, value } in elements {
            let index = match (key, limit) {
                (Some(key), _) => self.index_value(key, limit).and_then(|index| match index {
                    Some(index) => Ok(index),
                    None => fail!(self, key, "index {key} must be integer constant"),
                }),
                (None, Some(limit)) if next >= limit => {
                    fail!(self, value, "index {next} is out of bounds (>= {limit})")
                }
                (None, _) => Ok(next),
            };
            if let Ok(index) = index {
                if has_keys && !seen.insert(index) {
                    report!(self, key.as_ref().unwrap_or(value), "duplicate index {index} in array or slice literal");
                }
                next = index;
            }
            next += 1;
            len = len.max(next);
            let _ = self.element(value, elem, "array or slice literal");
        }
        len
    }

    fn map_elements(&mut self, elements: &'a [Element], key_type: Type, elem: Type) {
        let mut seen = HashSet::default();
        for Element { key, value } in elements {
            match key.as_ref().map(|key| self.element(key, key_type, "map literal")) {
                None => report!(self, value, "missing key in map literal"),
                Some(Ok(x)) if self.value_of(x).is_some_and(|constant| !seen.insert((x.ty, constant.clone()))) => {
                    report!(self, x, "duplicate key {} in map literal", x.expr);
                }
                Some(_) => {}
            }
            let _ = self.element(value, elem, "map literal");
        }
    }

    fn struct_elements(&mut self, literal: &'a Composite, ty: Type, core: Type) {
        let Some(first) = literal.elements.first() else { return };
        let fields = core.fields();
        let mut given = GivenFields::default();
        for (index, Element { key, value }) in literal.elements.iter().enumerate() {
            let field = match (key, fields.get(index)) {
                _ if key.is_some() != first.key.is_some() => {
                    return report!(
                        self,
                        key.as_ref().unwrap_or(value),
                        "mixture of field:value and value elements in struct literal"
                    );
                }
                (Some(key), _) => self.struct_key(key, ty, core, &mut given),
                (None, None) => {
                    return report!(self, value, "too many values in struct literal of type {}", self.show(ty));
                }
                (None, Some(field)) if field.ident.pkg.is_some_and(|pkg| pkg != self.pkg) => {
                    let (name, ty) = (field.ident.name, self.show(ty));
                    fail!(self, value, "implicit assignment to unexported field {name} in struct literal of type {ty}")
                }
                (None, Some(field)) => Ok(field.ty),
            };
            let _ = field.and_then(|field| self.assign_expr(value, field, &"struct literal"));
        }
        if first.key.is_none() && literal.elements.len() < fields.len() {
            report!(self, literal.close, "too few values in struct literal of type {}", self.show(ty));
        }
    }

    /// Resolves a key to a field, and returns the field's type.
    fn struct_key(&mut self, key: &'a Expr, ty: Type, core: Type, given: &mut GivenFields) -> Check<Type> {
        self.visited[key.id.index()] = true;
        let ExprKind::Name(name) = key.kind else {
            return fail!(self, key, "invalid field name {key} in struct literal");
        };
        let (selection, field) = match self.lookup(core, self.member_ident(name)) {
            Lookup::Found(selection @ Selection { member: Member::Field(field), .. }) if !name.is_blank() => {
                (selection, field)
            }
            Lookup::Ambiguous if !name.is_blank() => {
                return fail!(self, key, "ambiguous field {name} in struct literal");
            }
            _ => {
                let shown = self.show(ty);
                return match similar_member(core, &name).filter(|&(what, _)| what == "field") {
                    Some((_, other)) if other == name => {
                        fail!(self, key, "cannot refer to unexported field {name} in struct literal of type {shown}")
                    }
                    Some((_, other)) => {
                        fail!(
                            self,
                            key,
                            "unknown field {name} in struct literal of type {shown}, but does have {other}"
                        )
                    }
                    None => fail!(self, key, "unknown field {name} in struct literal of type {shown}"),
                };
            }
        };
        let path = &selection.path;
        if path.len() > 1 {
            self.require_version(27, key, format_args!("use of promoted field {name} in struct literal"));
        }
        if selection.indirect {
            return fail!(self, key, "invalid implicit pointer indirection to reach {name}");
        }
        for len in 1..path.len() {
            if let (outer, true) = *given.entry(path[..len].into()).or_insert((name, false)) {
                return fail!(self, key, "cannot specify promoted field {name} and enclosing embedded field {outer}");
            }
        }
        match given.insert(path.clone(), (name, true)) {
            Some((_, true)) => return fail!(self, key, "duplicate field name {name} in struct literal"),
            Some((inner, false)) => {
                return fail!(self, key, "cannot specify embedded field {name} and enclosed promoted field {inner}");
            }
            None => {}
        }
        self.record_selection(key, Selected { kind: SelectionKind::Field, receiver: ty, selection });
        Ok(field.ty)
    }
}

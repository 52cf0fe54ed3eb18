//! Selectors: qualified names, fields, method values and method expressions.

use syntax::ast::{Expr, Ident};
use types::{Kind, Lookup, Member, Signature, Type};

use super::Operand;
use crate::checked::Link;
use crate::checker::{Check, Checker, Reported, invalid};
use crate::typing::has_invalid_parts;
use crate::typing::type_set::is_param;
use crate::{Mode, Selected, SelectionKind};

impl<'a> Checker<'a> {
    pub(super) fn selector(&mut self, expr: &'a Expr, operand: &'a Expr, member: Ident) -> Check<Operand<'a>> {
        if let Some(id) = self.qualified_name(expr, operand, member) {
            return self.entity_operand(expr, id?);
        }
        let x = self.value_or_type(operand)?;
        let selection = match self.lookup(x.ty, self.member_ident(member.name)) {
            _ if member.name.is_blank() => return self.report_missing_member(expr, x.ty, member),
            Lookup::Found(selection) => selection,
            // A method that has the name of a field is reported where it is declared.
            Lookup::Ambiguous if self.declares_method(x.ty, member) => return Err(Reported),
            Lookup::Ambiguous => return fail!(self, member, "ambiguous selector {expr}"),
            Lookup::Missing => return self.report_missing_member(expr, x.ty, member),
        };
        let (name, found) = (member.name, selection.member);
        let is_addressable = x.mode == Mode::Variable || selection.indirect;
        let kind = match (found, x.mode) {
            (Member::Field(_), Mode::Type) => {
                return fail!(
                    self,
                    member,
                    "operand for field selector {name} must be value of type {}",
                    self.show(x.ty)
                );
            }
            (Member::Field(_), _) => SelectionKind::Field,
            (_, Mode::Type) if selection.is_in_method_set() => SelectionKind::MethodExpr,
            (_, Mode::Type) => {
                let ty = self.show(x.ty);
                return fail!(self, member, "invalid method expression {expr} (needs pointer receiver (*{ty}).{name})");
            }
            _ if is_addressable || selection.is_in_method_set() => SelectionKind::MethodValue,
            _ => return fail!(self, member, "cannot call pointer method {name} on {}", self.show(x.ty)),
        };
        self.record_selection(expr, Selected { kind, receiver: x.ty, selection });
        let mode = if kind == SelectionKind::Field && is_addressable { Mode::Variable } else { Mode::Value };
        let mut result = Operand::new(expr, mode, found.ty());
        if let Member::Method { holder, method } = found {
            if let Some(&id) = holder.decl().and_then(|decl| self.methods.get(&(decl, name))) {
                self.mention(id);
            }
            if !method.params.is_empty() {
                result =
                    self.generic_func(expr, method.ty, &method.params, (&method.receiver_params, holder.type_args()));
            }
        }
        if let (SelectionKind::MethodExpr, Some(signature)) = (kind, result.ty.signature()) {
            self.check_var_type(operand, x.ty);
            let params = [&[x.ty], &signature.params[..]].concat();
            result.ty = Type::new(Kind::Func(Signature { params, ..signature.clone() }));
        }
        Ok(result)
    }

    fn declares_method(&self, ty: Type, member: Ident) -> bool {
        ty.pointee().unwrap_or(ty).decl().is_some_and(|decl| self.methods.contains_key(&(decl, member.name)))
    }

    pub(super) fn record_selection(&mut self, expr: &Expr, selected: Selected) {
        self.node_mut(expr.id).link = Link::Selects(self.tables.selections.len() as u32);
        self.tables.selections.push(selected);
    }

    fn report_missing_member<T>(&mut self, expr: &Expr, ty: Type, member: Ident) -> Check<T> {
        if has_invalid_parts(ty) {
            self.valid(invalid(), expr)?;
        }
        let (name, shown) = (member.name, self.show(ty));
        let cause = match (ty.pointee(), similar_member(ty, &name)) {
            (Some(base), _) if base.is_interface() => "is pointer to interface, not interface".into(),
            (Some(base), _) if is_param(base) => "is pointer to type parameter, not type parameter".into(),
            (_, Some((_, other))) if other == name && ty.is_defined_pointer() => {
                format!("has no field or method {name}")
            }
            (_, Some((what, other))) if other == name => {
                return fail!(self, member, "{expr} undefined (cannot refer to unexported {what} {name})");
            }
            (_, Some((what, other))) => format!("has no field or method {name}, but does have {what} {other}"),
            (_, None) => format!("has no field or method {name}"),
        };
        fail!(self, member, "{expr} undefined (type {shown} {cause})")
    }
}

/// A field or method whose name differs at most in case.
pub(super) fn similar_member(ty: Type, name: &str) -> Option<(&'static str, base::Name)> {
    let base = ty.pointee().unwrap_or(ty);
    let fields = base.fields().iter().map(|field| ("field", field.ident.name));
    let holder = if base.is_interface() { base } else { base.pointer() };
    let methods = holder.method_set().into_iter().map(|method| ("method", method.ident.name));
    fields.chain(methods).find(|(_, other)| !other.is_blank() && other.eq_ignore_ascii_case(name))
}

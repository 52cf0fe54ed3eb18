//! Composite literals.

use base::Pos;
use syntax::ast;
use tree::{Expr, ExprKind};
use types::{Kind, Member, Type};

use crate::builder::{Builder, core, is_fixed};

/// A value, and the indices of the fields that lead to its place in a struct.
type FieldValue = (Vec<u32>, Expr);

impl Builder<'_> {
    pub(crate) fn composite(&mut self, literal: &ast::Composite, ty: Type, pos: Pos) -> Expr {
        let kind =
            match *core(ty).kind() {
                Kind::Pointer(target) => ExprKind::NewValue(self.composite(literal, target, pos).into()),
                Kind::Array(elem, _) => ExprKind::Array(self.elements(literal, elem)),
                Kind::Slice(elem) => {
                    let elements = self.elements(literal, elem);
                    ExprKind::SliceLit(elements.iter().map(|&(index, _)| index + 1).max().unwrap_or(0), elements)
                }
                Kind::Map(key, elem) => ExprKind::MapLit(Vec::from_iter(literal.elements.iter().filter_map(|entry| {
                    Some((self.expr_as(entry.key.as_ref()?, key), self.expr_as(&entry.value, elem)))
                }))),
                _ => return self.struct_literal(literal, ty, pos),
            };
        self.node(ty, pos, kind)
    }

    fn elements(&mut self, literal: &ast::Composite, ty: Type) -> Vec<(u64, Expr)> {
        let mut next = 0;
        Vec::from_iter(literal.elements.iter().map(|element| {
            let given = element.key.as_ref().and_then(|key| self.checked.constant(key)?.to_i128());
            let index = given.map_or(next, |index| index as u64);
            next = index + 1;
            (index, self.expr_as(&element.value, ty))
        }))
    }

    fn struct_literal(&mut self, literal: &ast::Composite, ty: Type, pos: Pos) -> Expr {
        let mut values = Vec::<FieldValue>::with_capacity(literal.elements.len());
        for (element, index) in literal.elements.iter().zip(0..) {
            let selected = element.key.as_ref().and_then(|key| self.checked.selection(key));
            let field = match selected.map(|key| key.selection.member) {
                Some(Member::Field(field)) => field,
                _ => core(ty).fields()[index as usize],
            };
            let mut value = self.expr_as(&element.value, field.ty);
            if field.ident.name.is_blank() {
                if is_fixed(&value) {
                    continue;
                }
                // A blank field stays zero.
                let effects = self.collect(|this| this.discard(value));
                let zero = self.node(field.ty, pos, ExprKind::Zero);
                value = self.node(field.ty, pos, ExprKind::Seq(effects, zero.into()));
            }
            values.push((selected.map_or_else(|| vec![index], |key| key.selection.path.to_vec()), value));
        }
        if !is_interleaved(&values) {
            return self.nest(values, 0, ty, pos);
        }
        // Grouping the promoted fields by their embedded struct would reorder the values' effects.
        let effects = self.collect(|this| {
            let slots = Vec::from_iter(values.iter_mut().map(|(_, value)| value).filter(|value| !is_fixed(value)));
            let saved = this.save_all(slots.iter().map(|slot| (**slot).clone()).collect(), pos);
            slots.into_iter().zip(saved).for_each(|(slot, var)| *slot = this.read(var, pos));
        });
        values.sort_by(|(a, _), (b, _)| a.cmp(b));
        let value = self.nest(values, 0, ty, pos);
        if effects.is_empty() { value } else { self.node(ty, pos, ExprKind::Seq(effects, value.into())) }
    }

    /// Makes a struct from values whose paths agree before `depth`.
    fn nest(&mut self, values: Vec<FieldValue>, depth: usize, ty: Type, pos: Pos) -> Expr {
        let mut fields = Vec::with_capacity(values.len());
        let mut values = values.into_iter().peekable();
        while let Some((path, value)) = values.next() {
            let index = path[depth];
            if path.len() == depth + 1 {
                fields.push((index, value));
                continue;
            }
            let mut promoted = vec![(path, value)];
            promoted.extend(std::iter::from_fn(|| values.next_if(|(path, _)| path[depth] == index)));
            fields.push((index, self.nest(promoted, depth + 1, core(ty).fields()[index as usize].ty, pos)));
        }
        self.node(ty, pos, ExprKind::Struct(fields))
    }
}

/// Whether the fields of some embedded struct are not next to each other.
fn is_interleaved(values: &[FieldValue]) -> bool {
    let common = |a: usize, b: usize| values[a].0.iter().zip(&values[b].0).take_while(|(x, y)| x == y).count();
    (2..values.len())
        .any(|at| values[at].0.len() > 1 && (0..at).any(|earlier| common(earlier, at) > common(at - 1, at)))
}

//! Instantiates generic types and functions.

mod cycles;
mod infer;
mod unify;

use base::Pos;
use syntax::ast::{Expr, ExprKind, NodeId};
use types::{Kind, Subst, Type, TypeParam};

pub(crate) use cycles::ParamFlow;

use crate::checker::{Check, Checker, invalid};
use crate::expr::{Generic, Operand};
use crate::{EntityId, Mode};

/// One use of a generic function or method, before all its type arguments are known.
#[derive(Clone)]
pub(crate) struct GenericFunc {
    /// The name or selector.
    node: NodeId,
    declared: &'static [TypeParam],
    /// Copies of `declared` for this use alone, so that a function can infer its own arguments from its parameters.
    params: Vec<TypeParam>,
    /// The arguments that are written out.
    written: Vec<(Type, Pos)>,
}

impl<'a> Checker<'a> {
    /// Makes the operand for a use of a function whose type mentions `declared`. `outer` gives a method's receiver
    /// its type arguments.
    pub(crate) fn generic_func(
        &mut self,
        expr: &'a Expr,
        ty: Type,
        declared: &'static [TypeParam],
        outer: (&[TypeParam], &[Type]),
    ) -> Operand<'a> {
        let params: Vec<_> = declared.iter().map(|param| TypeParam::new(param.name())).collect();
        let from = [declared, outer.0].concat();
        let to: Vec<_> = params.iter().map(|param| param.ty()).chain(outer.1.iter().copied()).collect();
        let renaming = Subst::new(&from, &to);
        for (param, original) in params.iter().zip(declared) {
            param.set_constraint(renaming.apply(original.constraint().unwrap_or_else(Type::any)));
        }
        self.generic_funcs.push(GenericFunc { node: expr.id, declared, params, written: Vec::new() });
        let generic = Generic::Func(self.generic_funcs.len() as u32 - 1);
        Operand { generic, ..Operand::new(expr, Mode::Value, renaming.apply(ty)) }
    }

    fn type_args(&mut self, expr: &Expr, args: &'a [Expr], want: usize) -> Check<Vec<(Type, Pos)>> {
        self.require_version(18, expr.pos, "instantiation");
        let types: Vec<_> = args.iter().map(|arg| (self.var_type(arg), arg.start_pos())).collect();
        if let Some(extra) = args.get(want) {
            return fail!(self, extra, "too many type arguments in {expr}: have {}, want {want}", args.len());
        }
        if types.iter().any(|&(ty, _)| ty == invalid()) {
            self.valid(invalid(), expr)?;
        }
        Ok(types)
    }

    pub(crate) fn instantiate_type(&mut self, id: EntityId, expr: &'a Expr, args: &'a [Expr]) -> Check<Type> {
        let params = self.detail(id).params;
        let args = self.type_args(expr, args, params.len())?;
        if args.len() < params.len() {
            let (name, have, want) = (self.entity(id).name, args.len(), params.len());
            return fail!(self, expr, "not enough type arguments for type {name}: have {have}, want {want}");
        }
        let types: Vec<_> = args.iter().map(|&(ty, _)| ty).collect();
        let instance = Subst::new(params, &types).apply(self.entity(id).ty);
        self.verify(params, params.to_vec(), args);
        Ok(instance)
    }

    /// Checks `f[args]`, which may leave the last arguments to be inferred.
    pub(crate) fn index_generic_func(
        &mut self,
        expr: &'a Expr,
        x: Operand<'a>,
        index: u32,
        args: &'a [Expr],
    ) -> Check<Operand<'a>> {
        let func = &self.generic_funcs[index as usize];
        if !func.written.is_empty() {
            return fail!(self, x, "cannot use generic function {} without instantiation", x.expr);
        }
        let want = func.params.len();
        let written = self.type_args(expr, args, want)?;
        let types: Vec<_> = written.iter().map(|&(ty, _)| ty).collect();
        self.generic_funcs[index as usize].written = written;
        let x = Operand { expr, ..x };
        Ok(if types.len() == want { self.instantiate_func(x, index, types) } else { x })
    }

    fn instantiate_func(&mut self, x: Operand<'a>, index: u32, types: Vec<Type>) -> Operand<'a> {
        let GenericFunc { node, declared, params, written } = self.generic_funcs[index as usize].clone();
        let ty = Subst::new(&params, &types).apply(x.ty);
        let mut expr = x.expr;
        self.node_mut(expr.id).ty = ty;
        while let ExprKind::Paren(inner) | ExprKind::Index(inner, _) = &expr.kind {
            expr = inner;
            self.node_mut(expr.id).ty = ty;
        }
        let pos = |index: usize| written.get(index).map_or_else(|| x.expr.start_pos(), |&(_, pos)| pos);
        self.verify(declared, params, types.iter().enumerate().map(|(index, &ty)| (ty, pos(index))).collect());
        self.tables.type_args.insert(node, types);
        Operand::new(x.expr, Mode::Value, ty)
    }

    /// Checks that the arguments satisfy the constraints of `params`, which stand for `declared`.
    fn verify(&mut self, declared: &'static [TypeParam], params: Vec<TypeParam>, args: Vec<(Type, Pos)>) {
        self.when_settled(move |checker| {
            let types: Vec<_> = args.iter().map(|&(ty, _)| ty).collect();
            for (param, &(ty, pos)) in params.iter().zip(&args) {
                let constraint = Subst::new(&params, &types).apply(param.constraint().unwrap_or_else(Type::any));
                checker.check_allocatable(ty, pos, "a type argument");
                if let Err(message) = checker.satisfies(ty, constraint) {
                    return checker.report(pos, message);
                }
            }
            declared.iter().zip(args).for_each(|(&param, (ty, pos))| checker.param_flow.record(param, ty, pos));
        });
    }
}

/// Visits each type parameter that a type is spelled with.
fn for_each_param(ty: Type, visit: &mut impl FnMut(TypeParam)) {
    let mut seen = base::HashSet::default();
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        match ty.kind() {
            Kind::Param(param) => visit(*param),
            kind if ty.has_params() && seen.insert(ty) => kind.for_each_part(|part| pending.push(part)),
            _ => {}
        }
    }
}

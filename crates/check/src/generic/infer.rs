//! Infers the type arguments that a use of a generic function leaves out.

use std::fmt;

use base::Pos;
use syntax::ast::{Expr, ExprKind};
use types::{Subst, Type};

use super::for_each_param;
use super::unify::{Match, Unifier};
use crate::checker::{Check, Checker};
use crate::expr::{Generic, Operand};
use crate::typing::type_set::{constraint_of, core, default_type, is_untyped, terms, wider_untyped};
use crate::typing::{Lack, has_invalid_parts};

/// One round of inference, for a callee and the generic functions among its arguments.
struct Inference<'a> {
    unifier: Unifier,
    /// The type arguments that are written out, with each other parameter standing for itself.
    written: Vec<Type>,
    pos: Pos,
    context: Context<'a>,
}

/// Starts each message with the callee, if there is one.
struct Context<'a>(Option<&'a Expr>);

impl fmt::Display for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |callee| write!(f, "in call to {callee}, "))
    }
}

impl<'a> Checker<'a> {
    /// Instantiates a generic function that is used as a value, of type `target` if the context gives one.
    pub(crate) fn infer_func_value(&mut self, mut x: Operand<'a>, target: Option<Type>) -> Check<Operand<'a>> {
        let Generic::Func(index) = x.generic else { return Ok(x) };
        let target = target.and_then(core).filter(|target| target.signature().is_some());
        if target.is_none() && self.generic_funcs[index as usize].written.is_empty() {
            return fail!(self, x, "cannot use generic function {} without instantiation", x.expr);
        }
        let mut inference = self.start_inference([x].iter(), x.expr.start_pos());
        if let Some(target) = target {
            self.require_version(21, x, "implicitly instantiated function in assignment");
            let ty = inference.with_written(x.ty);
            if !inference.unifier.unify(self, ty, target, Match::Assignable) {
                let (have, want) = (self.show(inference.so_far(x.ty)), self.show(target));
                return fail!(self, x, "inferred type {have} for {} does not match type {want}", x.expr);
            }
        }
        self.apply_constraints(&mut inference)?;
        self.finish_inference(&inference, [&mut x].into_iter())?;
        Ok(x)
    }

    /// Instantiates the callee and the arguments that are generic. `params` has the type that each argument is for.
    pub(crate) fn infer_call(
        &mut self,
        callee: &mut Operand<'a>,
        params: &[Type],
        args: &mut [Operand<'a>],
        close: Pos,
    ) -> Check<()> {
        if callee.is_generic() {
            self.require_version(18, *callee, "implicit function instantiation");
        }
        if let Some(arg) = args.iter().find(|arg| arg.is_generic() && !matches!(arg.expr.kind, ExprKind::Index(..))) {
            self.require_version(21, arg, "implicitly instantiated function as argument");
        }
        let mut inference = self.start_inference(std::iter::once(&*callee).chain(&*args), close);
        inference.context = Context(Some(callee.expr));
        let mut constants = Vec::new();
        for (&param, &arg) in params.iter().zip(&*args) {
            let (param, ty) = (inference.with_written(param), inference.with_written(arg.ty));
            if is_untyped(ty) {
                constants.extend(inference.unifier.index_of(param).filter(|_| !arg.is_nil()).map(|index| (index, arg)));
            } else if (inference.is_open(param) || inference.is_open(ty))
                && !inference.unifier.unify(self, param, ty, Match::Assignable)
            {
                let (context, have, known) = (&inference.context, self.show(ty), inference.so_far(param));
                let want = match known == param {
                    true => self.show(param),
                    false => format!("inferred type {} for {}", self.show(known), self.show(param)),
                };
                return fail!(self, arg, "{context}type {have} of {} does not match {want}", arg.expr);
            }
        }
        self.apply_constraints(&mut inference)?;
        self.apply_constants(&mut inference, &constants)?;
        self.finish_inference(&inference, std::iter::once(callee).chain(args))
    }

    fn start_inference<'x>(&self, operands: impl Iterator<Item = &'x Operand<'x>>, pos: Pos) -> Inference<'a> {
        let (mut params, mut bindings) = (Vec::new(), Vec::new());
        for x in operands {
            if let Generic::Func(index) = x.generic {
                let func = &self.generic_funcs[index as usize];
                params.extend(&func.params);
                bindings.extend((0..func.params.len()).map(|index| func.written.get(index).map(|&(ty, _)| ty)));
            }
        }
        let unifier = Unifier::new(params, bindings);
        let written = (0..unifier.params.len()).map(|i| unifier.get(i).unwrap_or(unifier.params[i].ty())).collect();
        Inference { unifier, written, pos, context: Context(None) }
    }

    /// Learns from each parameter's constraint, until nothing new turns up.
    fn apply_constraints(&mut self, inference: &mut Inference) -> Check<()> {
        loop {
            let unknown = inference.unifier.unknown_count();
            for index in 0..inference.unifier.params.len() {
                if let Err(message) = self.apply_constraint(inference, index) {
                    return fail!(self, inference.pos, "{}{message}", inference.context);
                }
            }
            if inference.unifier.unknown_count() == unknown {
                return Ok(());
            }
        }
    }

    fn apply_constraint(&mut self, inference: &mut Inference, index: usize) -> Result<(), String> {
        let unifier = &mut inference.unifier;
        let param = unifier.params[index];
        let (Some(constraint), Some(iface)) = (param.constraint(), constraint_of(param.ty())) else { return Ok(()) };
        let only = match terms(param.ty())[..] {
            [term] if !term.tilde => Some(term.ty),
            _ => None,
        };
        let Some(known) = unifier.get(index) else {
            only.into_iter().for_each(|ty| unifier.set(index, ty));
            return Ok(());
        };
        if let Some(shape) = only.or_else(|| core(param.ty()))
            && !unifier.unify(self, known, shape, Match::Loose)
        {
            return self.unsatisfied(known, constraint, "");
        }
        for &wanted in &iface.methods {
            let lack = match self.method_of(known, wanted.ident) {
                Ok(found) if inference.unifier.unify(self, found, wanted.ty, Match::Exact) => continue,
                Ok(found) => Lack::WrongType(found),
                // The methods of a type such as `*T` show only once `T` is put in.
                Err(_) if inference.is_open(known) || has_invalid_parts(known) => continue,
                Err(lack) => lack,
            };
            return self.unsatisfied(known, constraint, &format!(" {}", self.explain_lack(known, wanted, lack)));
        }
        Ok(())
    }

    /// Gives each parameter that is still unknown the default type of the untyped arguments passed for it.
    fn apply_constants(&mut self, inference: &mut Inference, constants: &[(usize, Operand<'a>)]) -> Check<()> {
        let unifier = &mut inference.unifier;
        let mut widest: Vec<Option<Type>> = vec![None; unifier.params.len()];
        for &(index, arg) in constants.iter().filter(|&&(index, _)| unifier.get(index).is_none()) {
            let earlier = widest[index].unwrap_or(arg.ty);
            widest[index] = wider_untyped(earlier, arg.ty);
            if widest[index].is_none() {
                let (context, name) = (&inference.context, unifier.params[index].name());
                return fail!(self, arg, "{context}mismatched types {earlier} and {} (cannot infer {name})", arg.ty);
            }
        }
        for (index, ty) in widest.into_iter().enumerate() {
            ty.into_iter().for_each(|ty| unifier.set(index, default_type(ty)));
        }
        Ok(())
    }

    fn finish_inference<'x>(
        &mut self,
        inference: &Inference,
        operands: impl Iterator<Item = &'x mut Operand<'a>>,
    ) -> Check<()>
    where
        'a: 'x,
    {
        // Arguments may be given in terms of each other. Each round closes at least one, unless they form a cycle.
        let params = &inference.unifier.params;
        let mut types: Vec<_> = (0..params.len()).map(|i| inference.unifier.get(i).unwrap_or(params[i].ty())).collect();
        let mut open: Vec<_> = (0..params.len()).filter(|&index| inference.is_open(types[index])).collect();
        while let Some(&first) = open.first() {
            let is_ready = |&index: &usize| {
                let mut ready = true;
                for_each_param(types[index], &mut |param| ready &= open.iter().all(|&other| params[other] != param));
                ready
            };
            let Some(place) = open.iter().position(is_ready) else {
                let unknown = open.iter().copied().find(|&index| inference.unifier.get(index).is_none());
                let name = params[unknown.unwrap_or(first)].name();
                return fail!(self, inference.pos, "{}cannot infer {name}", inference.context);
            };
            let index = open.remove(place);
            types[index] = Subst::new(params, &types).apply(types[index]);
        }
        let mut types = types.into_iter();
        for x in operands {
            if let Generic::Func(index) = x.generic {
                let own = types.by_ref().take(self.generic_funcs[index as usize].params.len()).collect();
                *x = self.instantiate_func(*x, index, own);
            }
        }
        Ok(())
    }
}

impl Inference<'_> {
    fn with_written(&self, ty: Type) -> Type {
        Subst::new(&self.unifier.params, &self.written).apply(ty)
    }

    /// The type with what is known so far put in, for messages.
    fn so_far(&self, ty: Type) -> Type {
        let known: Vec<_> = self.written.iter().enumerate().map(|(i, &ty)| self.unifier.get(i).unwrap_or(ty)).collect();
        Subst::new(&self.unifier.params, &known).apply(ty)
    }

    /// Whether the type mentions a parameter that is being inferred.
    fn is_open(&self, ty: Type) -> bool {
        let mut found = false;
        for_each_param(ty, &mut |param| found |= self.unifier.params.contains(&param));
        found
    }
}

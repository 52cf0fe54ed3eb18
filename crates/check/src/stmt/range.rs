//! Range clauses.

use syntax::ast::Range;
use types::{Basic, ChanDir, Kind, Signature, Type};

use crate::checker::{Check, Checker, invalid};
use crate::expr::Operand;
use crate::typing::type_set::{core, is_untyped};
use crate::{EntityKind, Mode};

impl<'a> Checker<'a> {
    pub(super) fn range_clause(&mut self, range: &'a Range) {
        let targets = [&range.key, &range.value];
        let assigned =
            targets.map(|target| target.as_ref().filter(|_| !range.define).map(|target| self.target(target)));
        let yielded = self.value(&range.operand).and_then(|x| {
            let x = match assigned[0] {
                // An untyped count takes the type of the variable that it runs through.
                Some(Ok(Some(ty))) if is_untyped(x.ty) && x.ty.is(Basic::is_integer) && !ty.is_interface() => {
                    self.assign(x, ty, &"range clause")?
                }
                _ if x.is_nil() => x,
                _ => self.with_default_type(x, &"range clause")?,
            };
            Ok((x, self.yielded_types(x)?))
        });
        for (index, target) in targets.into_iter().enumerate() {
            let Some(target) = target else { continue };
            let ty = yielded.and_then(|(x, types)| match types[index] {
                Some(ty) => Ok(ty),
                None => {
                    let limit =
                        if types[0].is_some() { "only one iteration variable" } else { "no iteration variables" };
                    fail!(self, target, "range over {} permits {limit}", self.describe(x))
                }
            });
            match (target.as_ident().filter(|_| range.define), ty, assigned[index]) {
                (Some(name), ..) => {
                    let id = self.define(name, EntityKind::Local, ty.unwrap_or(invalid()));
                    self.bind_variable(id);
                }
                (None, Ok(ty), Some(Ok(Some(wanted)))) => {
                    let _ = self.assign(Operand::new(target, Mode::Value, ty), wanted, &"range clause");
                }
                _ => {}
            }
        }
    }

    /// The types of the key and the value.
    fn yielded_types(&mut self, x: Operand<'a>) -> Check<[Option<Type>; 2]> {
        let int = Some(Basic::Int.ty());
        let cause = match core(x.ty).map(|core| self.through_array_pointer(core).under()) {
            Some(Kind::Basic(Basic::String)) => return Ok([int, Some(Basic::Int32.ty())]),
            Some(Kind::Basic(basic)) if basic.is_integer() => {
                self.require_version(22, x, format_args!("range over {}", x.expr));
                return Ok([Some(x.ty), None]);
            }
            Some(&(Kind::Array(elem, _) | Kind::Slice(elem))) => return Ok([int, Some(elem)]),
            Some(&Kind::Map(key, elem)) => return Ok([Some(key), Some(elem)]),
            Some(Kind::Chan(ChanDir::Send, _)) => ": receive from send-only channel",
            Some(&Kind::Chan(_, elem)) => return Ok([Some(elem), None]),
            Some(Kind::Func(iterator)) => match yield_params(iterator) {
                Some(params) => {
                    self.require_version(23, x, format_args!("range over {}", x.expr));
                    return Ok([params.first().copied(), params.get(1).copied()]);
                }
                None => ": func must be func(yield func(...) bool), with at most two values to yield and no ...",
            },
            Some(_) => "",
            None => ": no common underlying type",
        };
        fail!(self, x, "cannot range over {}{cause}", self.describe(x))
    }
}

fn yield_params(iterator: &Signature) -> Option<&'static [Type]> {
    let ([callback], []) = (&iterator.params[..], &iterator.results[..]) else { return None };
    let callback = core(*callback)?.signature()?;
    (callback.params.len() <= 2 && !callback.variadic && callback.results == [Basic::Bool.ty()])
        .then_some(&callback.params[..])
}

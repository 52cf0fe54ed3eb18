//! Finds fields and methods through embedded fields.

use base::HashSet;
use smallvec::SmallVec;

use crate::{Field, Ident, InterfaceMethod, Kind, Method, Type};

#[derive(Clone, Debug)]
pub enum Lookup {
    Found(Selection),
    Ambiguous,
    Missing,
}

#[derive(Clone, Debug)]
pub struct Selection {
    /// The indices of the embedded fields that lead to the member's holder. A field's own index comes last.
    pub path: SmallVec<[u32; 4]>,
    /// The operand, or an embedded field on the way, is a pointer.
    pub indirect: bool,
    pub member: Member,
}

#[derive(Clone, Copy, Debug)]
pub enum Member {
    Field(Field),
    /// Declared on the defined type `holder`.
    Method {
        holder: Type,
        method: &'static Method,
    },
    /// Of `holder`, an interface or a type parameter; `index` is its place among the interface's methods.
    InterfaceMethod {
        holder: Type,
        index: usize,
        method: InterfaceMethod,
    },
}

#[derive(Clone, Debug)]
pub struct MethodSetEntry {
    pub ident: Ident,
    /// Without the receiver.
    pub ty: Type,
    pub selection: Selection,
}

impl Member {
    fn ident(&self) -> Ident {
        match self {
            Self::Field(field) => field.ident,
            Self::Method { method, .. } => method.ident,
            Self::InterfaceMethod { method, .. } => method.ident,
        }
    }

    /// For a method, without the receiver.
    pub fn ty(&self) -> Type {
        match *self {
            Self::Field(field) => field.ty,
            Self::Method { holder, method } => holder.method_type(method),
            Self::InterfaceMethod { method, .. } => method.ty,
        }
    }
}

impl Selection {
    /// Whether the member is in the method set of the operand's type, with no address taken.
    pub fn is_in_method_set(&self) -> bool {
        match self.member {
            Member::Field(_) => false,
            Member::Method { method, .. } => self.indirect || !method.pointer_receiver,
            Member::InterfaceMethod { .. } => true,
        }
    }
}

/// A type reached through embedded fields.
struct Embedded {
    ty: Type,
    path: SmallVec<[u32; 4]>,
    indirect: bool,
    /// It is reached in several ways at this depth.
    repeated: bool,
}

impl Type {
    /// Such a type has its target's fields, but no methods.
    pub fn is_defined_pointer(self) -> bool {
        self.decl().is_some() && self.pointee().is_some()
    }

    /// Resolves the selector `x.ident` for an `x` of this type.
    pub fn lookup(self, ident: Ident) -> Lookup {
        self.lookup_with(ident, &mut |_| {})
    }

    /// As [`Type::lookup`]; `complete` is shown each type before its fields and methods are read.
    pub fn lookup_with(self, ident: Ident, complete: &mut dyn FnMut(Type)) -> Lookup {
        let mut result = Lookup::Missing;
        self.walk_members(complete, &mut |candidate| candidate == ident, &mut |found| {
            result = match found {
                [] => return true,
                // The method is not there, yet it hides what lies deeper.
                [(only, false)] if self.is_defined_pointer() && !matches!(only.member, Member::Field(_)) => {
                    Lookup::Missing
                }
                [(only, false)] => Lookup::Found(only.clone()),
                _ => Lookup::Ambiguous,
            };
            false
        });
        result
    }

    /// The methods that interfaces and reflection can see, in table order. Generic methods are not among them.
    pub fn method_set(self) -> Vec<MethodSetEntry> {
        let mut entries = Vec::new();
        if self.is_defined_pointer() {
            return entries;
        }
        let mut hidden = HashSet::default();
        self.walk_members(&mut |_| {}, &mut |ident| !ident.name.is_blank(), &mut |found| {
            let mut counts = base::HashMap::<Ident, usize>::default();
            for (selection, repeated) in found {
                *counts.entry(selection.member.ident()).or_default() += 1 + usize::from(*repeated);
            }
            for (selection, _) in found {
                let ident = selection.member.ident();
                let generic = matches!(selection.member, Member::Method { method, .. } if !method.params.is_empty());
                if hidden.insert(ident) && counts[&ident] == 1 && selection.is_in_method_set() && !generic {
                    entries.push(MethodSetEntry { ident, ty: selection.member.ty(), selection: selection.clone() });
                }
            }
            true
        });
        entries.sort_by_key(|entry| entry.ident.sort_key());
        entries
    }

    /// Whether a type without type parameters has every method of the interface.
    pub fn implements(self, iface: Type) -> bool {
        iface.interface().is_some_and(|iface| {
            iface.methods.iter().all(|wanted| match self.lookup(wanted.ident) {
                Lookup::Found(found) => {
                    let generic = matches!(found.member, Member::Method { method, .. } if !method.params.is_empty());
                    found.is_in_method_set() && !generic && found.member.ty() == wanted.ty
                }
                _ => false,
            })
        })
    }

    /// Shows `level` the `wanted` members of each embedding depth in turn, for as long as it returns true.
    fn walk_members(
        self,
        complete: &mut dyn FnMut(Type),
        wanted: &mut dyn FnMut(Ident) -> bool,
        level: &mut dyn FnMut(&[(Selection, bool)]) -> bool,
    ) {
        complete(self);
        let start = self.pointee().unwrap_or(self);
        let mut current = vec![Embedded { ty: start, path: SmallVec::new(), indirect: start != self, repeated: false }];
        // Instances of one declaration have the same names in them, and may embed ever larger instances.
        let origin = |ty: Type| ty.decl().ok_or(ty);
        let mut seen = HashSet::default();
        while !current.is_empty() {
            let mut found = SmallVec::<[(Selection, bool); 1]>::new();
            let mut next = Vec::<Embedded>::new();
            for at in &current {
                complete(at.ty);
                let mut add = |member: Member, field: Option<usize>| {
                    if wanted(member.ident()) {
                        let path = at.path.iter().copied().chain(field.map(|index| index as u32)).collect();
                        found.push((Selection { path, indirect: at.indirect, member }, at.repeated));
                    }
                };
                let holder = at.ty;
                for method in holder.decl().map_or(&[][..], |decl| decl.methods()) {
                    add(Member::Method { holder, method }, None);
                }
                let iface = match holder.kind() {
                    Kind::Param(param) => param.constraint().inspect(|&ty| complete(ty)).and_then(Type::interface),
                    _ => holder.interface(),
                };
                // A pointer to an interface has no methods.
                if let Some(iface) = iface.filter(|_| !(at.indirect && at.path.is_empty())) {
                    for (index, &method) in iface.methods.iter().enumerate() {
                        add(Member::InterfaceMethod { holder, index, method }, None);
                    }
                }
                for (index, field) in holder.fields().iter().enumerate() {
                    add(Member::Field(*field), Some(index));
                    if !field.embedded {
                        continue;
                    }
                    let ty = if let Kind::Pointer(target) = field.ty.kind() { *target } else { field.ty };
                    if let Some(earlier) = next.iter_mut().find(|earlier| origin(earlier.ty) == origin(ty)) {
                        earlier.repeated = true;
                    } else if origin(ty) != origin(start) && seen.insert(origin(ty)) {
                        let path = at.path.iter().copied().chain([index as u32]).collect();
                        next.push(Embedded {
                            ty,
                            path,
                            indirect: at.indirect || ty != field.ty,
                            repeated: at.repeated,
                        });
                    }
                }
            }
            if !level(&found) {
                return;
            }
            current = next;
        }
    }
}

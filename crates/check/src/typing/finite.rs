//! Keeps types from containing themselves, and measures them while others are still being declared.
//!
//! A declaration is tested before it gets its underlying type. The one that would close a cycle gets the invalid type,
//! so no later walk over fields and elements can go on forever.

use base::{HashMap, HashSet};
use types::{Basic, Field, Kind, Type, TypeDecl, TypeParam};

use crate::EntityId;
use crate::checker::{Check, Checker};

#[derive(Default)]
pub(crate) struct Containment {
    /// Declarations whose contents are all complete, with the type parameters that they hold by value.
    closed: HashMap<TypeDecl, Vec<TypeParam>>,
    shapes: HashMap<Type, Option<Type>>,
}

/// A search for `target` among what a type holds by value.
struct Search {
    target: TypeDecl,
    path: Vec<EntityId>,
    /// Declarations searched in vain that hold something incomplete.
    open: HashMap<TypeDecl, Vec<TypeParam>>,
}

/// What the search finds in one declaration.
#[derive(Default)]
struct Contents {
    params: Vec<TypeParam>,
    is_open: bool,
    seen: HashSet<Type>,
}

impl Checker<'_> {
    pub(crate) fn check_finite(&mut self, decl: TypeDecl, ty: Type) -> Check<()> {
        let path = self.type_entities.get(&decl).copied().into_iter().collect();
        self.search(ty, &mut Search { target: decl, path, open: HashMap::default() }, &mut Contents::default())
    }

    fn search(&mut self, ty: Type, search: &mut Search, contents: &mut Contents) -> Check<()> {
        match ty.kind() {
            Kind::Param(param) => contents.params.push(*param),
            Kind::Array(elem, _) => self.search(*elem, search, contents)?,
            Kind::Struct(fields) if contents.seen.insert(ty) => {
                fields.iter().try_for_each(|field| self.search(field.ty, search, contents))?;
            }
            Kind::Interface(iface) => {
                iface.terms.iter().flatten().try_for_each(|term| self.search(term.ty, search, contents))?;
            }
            Kind::Named(decl, _) if *decl == search.target => return self.report_cycle(search.path.clone()),
            Kind::Named(decl, args) if args.is_empty() && decl.pkg() != self.pkg => {}
            Kind::Named(decl, args) if contents.seen.insert(ty) => {
                // Whether an argument is held by value cannot wait: the cycle would not pass through this declaration.
                if !args.is_empty() {
                    self.complete(ty)?;
                }
                let held = self.search_decl(*decl, search)?;
                contents.is_open |= !self.containment.closed.contains_key(decl);
                for (_, &arg) in decl.params().iter().zip(args).filter(|(param, _)| held.contains(param)) {
                    self.search(arg, search, contents)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn search_decl(&mut self, decl: TypeDecl, search: &mut Search) -> Check<Vec<TypeParam>> {
        if let Some(held) = self.containment.closed.get(&decl).or(search.open.get(&decl)) {
            return Ok(held.clone());
        }
        let Some(underlying) = decl.underlying() else { return Ok(Vec::new()) };
        let (mut contents, depth) = (Contents::default(), search.path.len());
        search.path.extend(self.type_entities.get(&decl));
        self.search(underlying, search, &mut contents)?;
        search.path.truncate(depth);
        let results = if contents.is_open { &mut search.open } else { &mut self.containment.closed };
        results.insert(decl, contents.params.clone());
        Ok(contents.params)
    }

    /// A type with the same size, alignment and offsets that refers to no declaration, so its layout can be computed
    /// at any time. There is none if the layout depends on a type parameter.
    pub(crate) fn shape(&mut self, ty: Type) -> Check<Option<Type>> {
        if let Some(&known) = self.containment.shapes.get(&ty) {
            return Ok(known);
        }
        self.complete(ty)?;
        let word = Basic::Uintptr.ty();
        let shape = match ty.under() {
            Kind::Param(_) => None,
            // Its alignment comes from its name.
            Kind::Struct(fields) if fields.is_empty() => Some(ty),
            Kind::Struct(fields) => {
                let shapes: Check<Option<Vec<_>>> = fields.iter().map(|field| self.shape(field.ty)).collect();
                let field = |ty| Field::synthetic("_", ty);
                shapes?.map(|shapes| Type::new(Kind::Struct(shapes.into_iter().map(field).collect())))
            }
            Kind::Array(elem, len) => self.shape(*elem)?.map(|elem| elem.array(*len)),
            Kind::Pointer(_) => Some(word),
            Kind::Slice(_) => Some(word.slice()),
            _ => Some(ty.underlying()),
        };
        self.containment.shapes.insert(ty, shape);
        Ok(shape)
    }
}

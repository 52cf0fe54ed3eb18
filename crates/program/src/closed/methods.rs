//! Which methods can be called through an interface or by reflection.
//!
//! A method is live when a value of its type can be in an interface, and some call through an interface has its name
//! and type, or reflection may ask for it.

use base::{HashMap, HashSet, Name};
use ssagen::MethodUses;
use types::{Ident, InterfaceMethod, Kind, Type};

#[derive(Default)]
pub(crate) struct Liveness {
    boxed: HashSet<Type>,
    called: HashSet<InterfaceMethod>,
    named: HashSet<Name>,
    reflected: bool,
    /// The methods of boxed types that are not live yet, by name; and those names in a repeatable order.
    waiting: HashMap<Name, Vec<(Type, InterfaceMethod)>>,
    waiting_names: Vec<Name>,
    /// The methods that have become live since they were last taken.
    fresh: Vec<(Type, Ident)>,
    /// The types whose methods are live, by method.
    receivers: HashMap<InterfaceMethod, Vec<Type>>,
    /// The types that have been found to be boxed since they were last taken.
    fresh_types: Vec<Type>,
    /// How many have ever become live.
    pub count: usize,
}

impl Liveness {
    pub(crate) fn is_live(&self, ty: Type, method: InterfaceMethod) -> bool {
        self.boxed.contains(&ty) && self.is_wanted(method)
    }

    fn is_wanted(&self, method: InterfaceMethod) -> bool {
        self.called.contains(&method) || self.is_reflected(method.ident)
    }

    fn is_reflected(&self, ident: Ident) -> bool {
        ident.pkg.is_none() && (self.reflected || self.named.contains(&ident.name))
    }

    pub(crate) fn take_fresh(&mut self) -> Vec<(Type, Ident)> {
        std::mem::take(&mut self.fresh)
    }

    pub(crate) fn take_fresh_types(&mut self) -> Vec<Type> {
        std::mem::take(&mut self.fresh_types)
    }

    pub(super) fn receivers(&self, method: InterfaceMethod) -> &[Type] {
        self.receivers.get(&method).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn add(&mut self, uses: MethodUses) {
        let mut names: Vec<_> =
            uses.called.into_iter().filter(|&m| self.called.insert(m)).map(|m| m.ident.name).collect();
        names.extend(uses.named.into_iter().filter(|&name| self.named.insert(name)));
        if uses.reflected && !std::mem::replace(&mut self.reflected, true) {
            names.extend(&self.waiting_names);
        }
        let mut types = uses.boxed;
        for name in names {
            for (ty, method) in self.waiting.get_mut(&name).map(std::mem::take).unwrap_or_default() {
                self.consider(ty, method, &mut types);
            }
        }

        // Reflection can get from a value to any of its parts, and to a pointer to each.
        while let Some(ty) = types.pop() {
            if !self.boxed.insert(ty) {
                continue;
            }
            self.fresh_types.push(ty);
            ty.under().for_each_part(|part| types.push(part));
            if ty.is_interface() {
                continue;
            }
            if matches!(ty.kind(), Kind::Named(..) | Kind::Struct(_)) {
                types.push(ty.pointer());
            }
            for entry in ty.method_set() {
                self.consider(ty, InterfaceMethod { ident: entry.ident, ty: entry.ty }, &mut types);
            }
        }
    }

    fn consider(&mut self, ty: Type, method: InterfaceMethod, newly_boxed: &mut Vec<Type>) {
        if self.is_wanted(method) {
            self.fresh.push((ty, method.ident));
            self.receivers.entry(method).or_default().push(ty);
            self.count += 1;
            // Called by reflection, it gives values of its result types.
            newly_boxed.extend(method.ident.pkg.is_none().then_some(method.ty));
            return;
        }
        let waiting = self.waiting.entry(method.ident.name).or_insert_with(|| {
            self.waiting_names.push(method.ident.name);
            Vec::new()
        });
        waiting.push((ty, method));
    }
}

//! Finds the code of a method for a given receiver type, and names the wrappers that adapt receivers.

use ir::{Sym, SymKind};
use tree::DeclName;
use types::{Ident, Kind, Style, Type, escape_path};

use crate::World;
use crate::linkage::bracketed;

impl World {
    /// Code with the register ABI that takes a `receiver` first. `args` are a generic method's own type arguments.
    pub fn method(&self, receiver: Type, ident: Ident, args: &[Type]) -> Sym {
        self.methods.get((receiver, ident, args.to_vec()), || {
            let (holder, is_pointer) = split_pointer(receiver);
            if let Some(decl) = holder.decl()
                && decl.methods().iter().any(|method| method.ident == ident && method.pointer_receiver == is_pointer)
            {
                let (ty, method) = (decl.name(), ident.name);
                let name = if is_pointer { format!("(*{ty}).{method}") } else { format!("{ty}.{method}") };
                let declared = DeclName { pkg: decl.pkg().path, name: name.into() };
                return self.func_entry(declared, &[holder.type_args(), args].concat());
            }
            let name = method_name(receiver, ident, args).into();
            Sym::new(SymKind::MethodWrapper { name, receiver, method: ident, args: args.to_vec() })
        })
    }

    /// The code of a method value, whose closure holds a `receiver`.
    pub fn bound_method(&self, receiver: Type, ident: Ident, args: &[Type]) -> Sym {
        let name = (method_name(receiver, ident, args) + "-fm").into();
        Sym::new(SymKind::BoundMethod { name, receiver, method: ident, args: args.to_vec() })
    }

    /// The code that a call through an interface holding a `ty` runs. It takes the interface's data word.
    pub fn interface_entry(&self, ty: Type, ident: Ident) -> Sym {
        if ty.is_direct_interface() && ir::Shape::of(ty) == ir::Shape::Memory {
            let name = (method_name(ty, ident, &[]) + "-word").into();
            return Sym::new(SymKind::DataWordMethod { name, receiver: ty, method: ident });
        }
        self.method(if ty.is_direct_interface() { ty } else { ty.pointer() }, ident, &[])
    }
}

fn split_pointer(receiver: Type) -> (Type, bool) {
    if let Kind::Pointer(holder) = receiver.kind() { (*holder, true) } else { (receiver, false) }
}

fn method_name(receiver: Type, ident: Ident, args: &[Type]) -> String {
    let (holder, is_pointer) = split_pointer(receiver);
    let home = holder.decl().map(|decl| decl.pkg()).filter(|pkg| !pkg.path.is_empty());
    let spelled = holder.spell(Style::Link);
    let (prefix, ty) = match home {
        Some(pkg) => spelled.split_at(escape_path(&pkg.path).len() + 1),
        None => ("go:", spelled.as_str()),
    };
    let (open, close) = if is_pointer { ("(*", ")") } else { ("", "") };
    // A type can have unexported methods of one name from several packages.
    let foreign = ident.pkg.filter(|&pkg| Some(pkg) != home).map(|pkg| escape_path(&pkg.path) + ".");
    format!("{prefix}{open}{ty}{close}.{}{}{}", foreign.unwrap_or_default(), ident.name, bracketed(args))
}

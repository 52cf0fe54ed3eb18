//! Spells types for messages, for reflection and for the linker.

use std::fmt::{self, Write};

use base::Name;

use crate::{Basic, ChanDir, Field, Ident, Interface, Kind, Pkg, Signature, Type, TypeDecl};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// As written in the package with this path.
    Source(Name),
    /// As `reflect.Type.String` gives it.
    Reflect,
    /// With import paths: different types have different spellings.
    Link,
}

/// Which name [`Style::Source`] gives the two types that have two.
#[derive(Clone, Copy)]
pub struct Synonyms {
    /// Rather than `uint8`.
    pub byte: bool,
    /// Rather than `int32`.
    pub rune: bool,
}

impl Default for Synonyms {
    fn default() -> Self {
        Self { byte: true, rune: false }
    }
}

impl Type {
    pub fn spell(self, style: Style) -> String {
        self.spell_with(style, Synonyms::default())
    }

    pub fn spell_with(self, style: Style, synonyms: Synonyms) -> String {
        let mut printer = Printer { out: String::new(), style, synonyms };
        printer.ty(self);
        printer.out
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell(Style::Source(Name::default())))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An import path as the prefix of a symbol name, in which the first dot after the last slash ends the path.
pub fn escape_path(path: &str) -> String {
    let last_element = path.rfind('/').unwrap_or(0);
    let mut out = String::with_capacity(path.len());
    for (index, byte) in path.bytes().enumerate() {
        if !byte.is_ascii_graphic() || matches!(byte, b'%' | b'"') || (byte == b'.' && index >= last_element) {
            let _ = write!(out, "%{byte:02x}");
        } else {
            out.push(char::from(byte));
        }
    }
    out
}

struct Printer {
    out: String,
    style: Style,
    synonyms: Synonyms,
}

impl Printer {
    fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn is_source(&self) -> bool {
        matches!(self.style, Style::Source(_))
    }

    fn ty(&mut self, ty: Type) -> &mut Self {
        match ty.kind() {
            Kind::Basic(Basic::Uint8) if self.is_source() && self.synonyms.byte => self.text("byte"),
            Kind::Basic(Basic::Int32) if self.is_source() && self.synonyms.rune => self.text("rune"),
            Kind::Basic(basic) => self.text(basic.name()),
            &Kind::Pointer(elem) => self.text("*").ty(elem),
            &Kind::Slice(elem) => self.text("[]").ty(elem),
            &Kind::Array(elem, len) => self.text(&format!("[{len}]")).ty(elem),
            &Kind::Map(key, elem) => self.text("map[").ty(key).text("]").ty(elem),
            &Kind::Chan(ChanDir::Recv, elem) => self.text("<-chan ").ty(elem),
            &Kind::Chan(ChanDir::Send, elem) => self.text("chan<- ").ty(elem),
            &Kind::Chan(ChanDir::Both, elem) => match elem.kind() {
                Kind::Chan(ChanDir::Recv, _) => self.text("chan (").ty(elem).text(")"),
                _ => self.text("chan ").ty(elem),
            },
            Kind::Func(sig) => self.text("func").signature(sig),
            Kind::Struct(fields) => self.text("struct").braced(fields, Self::field),
            Kind::Interface(iface) => self.interface(iface),
            Kind::Named(decl, args) => self.named(*decl, args),
            Kind::Param(param) => self.text(&param.name()),
            Kind::Tuple(types) => self.text("(").list(types, ", ").text(")"),
        }
    }

    fn list(&mut self, types: &[Type], separator: &str) -> &mut Self {
        for (index, &ty) in types.iter().enumerate() {
            self.text(if index > 0 { separator } else { "" }).ty(ty);
        }
        self
    }

    fn braced<T>(&mut self, items: &[T], mut item: impl FnMut(&mut Self, &T)) -> &mut Self {
        let (open, close) = match items {
            _ if self.is_source() => ("{", "}"),
            [] => (" {", "}"),
            _ => (" { ", " }"),
        };
        self.text(open);
        for (index, each) in items.iter().enumerate() {
            item(self.text(if index > 0 { "; " } else { "" }), each);
        }
        self.text(close)
    }

    fn signature(&mut self, sig: &Signature) -> &mut Self {
        self.text("(");
        match sig.params.split_last().filter(|_| sig.variadic) {
            Some((&last, fixed)) => {
                self.list(fixed, ", ").text(if fixed.is_empty() { "..." } else { ", ..." });
                self.ty(last.elem().unwrap_or(last))
            }
            None => self.list(&sig.params, ", "),
        };
        match sig.results[..] {
            [] => self.text(")"),
            [only] => self.text(") ").ty(only),
            _ => self.text(") (").list(&sig.results, ", ").text(")"),
        }
    }

    fn qualifier(&mut self, pkg: Pkg) -> &mut Self {
        match self.style {
            _ if pkg.path.is_empty() => self,
            Style::Source(home) if home == pkg.path => self,
            Style::Source(_) | Style::Reflect => self.text(&pkg.name).text("."),
            Style::Link => self.text(&escape_path(&pkg.path)).text("."),
        }
    }

    fn ident(&mut self, ident: Ident, qualified: bool) -> &mut Self {
        if let Some(pkg) = ident.pkg.filter(|_| qualified) {
            self.qualifier(pkg);
        }
        self.text(&ident.name)
    }

    fn field(&mut self, field: &Field) {
        let qualified = self.style == Style::Link;
        if field.embedded {
            // A field embedded through an alias has a name of its own.
            let target = if let Kind::Pointer(target) = field.ty.kind() { *target } else { field.ty };
            let implied = match (target.kind(), qualified) {
                (Kind::Named(decl, _), true) => Ident::new(decl.name(), decl.pkg()) == field.ident,
                (Kind::Named(decl, _), false) => decl.name() == field.ident.name,
                (Kind::Basic(basic), false) => field.ident.name == basic.name(),
                _ => false,
            };
            if !implied && !self.is_source() {
                self.ident(field.ident, qualified).text(" = ");
            }
        } else {
            self.ident(field.ident, qualified).text(" ");
        }
        self.ty(field.ty);
        if !field.tag.is_empty() {
            self.text(" ").quoted(field.tag);
        }
    }

    fn quoted(&mut self, bytes: &[u8]) {
        self.out.push('"');
        for chunk in bytes.utf8_chunks() {
            for c in chunk.valid().chars() {
                let _ = match "\"\\\x07\x08\x0c\n\r\t\x0b".find(c) {
                    Some(index) => write!(self.out, "\\{}", &"\"\\abfnrtv"[index..=index]),
                    None if c.is_ascii_control() => write!(self.out, "\\x{:02x}", u32::from(c)),
                    None if c.is_control() => write!(self.out, "\\u{:04x}", u32::from(c)),
                    None => self.out.write_char(c),
                };
            }
            for byte in chunk.invalid() {
                let _ = write!(self.out, "\\x{byte:02x}");
            }
        }
        self.out.push('"');
    }

    fn interface(&mut self, iface: &Interface) -> &mut Self {
        if self.is_source() && *iface == Interface::default() {
            return self.text("any");
        }
        let (style, synonyms) = (self.style, self.synonyms);
        let spell = |print: &dyn Fn(&mut Self)| {
            let mut printer = Printer { out: String::new(), style, synonyms };
            print(&mut printer);
            printer.out
        };
        let mut parts = Vec::from_iter(iface.comparable.then(|| "comparable".to_owned()));
        for method in &iface.methods {
            let Kind::Func(sig) = method.ty.kind() else { continue };
            parts.push(spell(&|p| _ = p.ident(method.ident, !p.is_source()).signature(sig)));
        }
        if let Some(terms) = &iface.terms {
            let terms = terms.iter().map(|term| spell(&|p| _ = p.text(if term.tilde { "~" } else { "" }).ty(term.ty)));
            parts.push(terms.collect::<Vec<_>>().join(" | "));
        }
        self.text("interface").braced(&parts, |p, part| _ = p.text(part))
    }

    fn named(&mut self, decl: TypeDecl, args: &[Type]) -> &mut Self {
        self.qualifier(decl.pkg()).text(&decl.name());
        let (implicit, own) = args.split_at(decl.implicit_params().min(args.len()));
        let outer = self.style;
        if self.is_source() {
            return if own.is_empty() { self } else { self.text("[").list(own, ", ").text("]") };
        }
        if !args.is_empty() {
            self.style = Style::Link;
            let separator = if implicit.is_empty() || own.is_empty() { "" } else { ";" };
            self.text("[").list(implicit, ",").text(separator).list(own, ",").text("]");
            self.style = outer;
        }
        if outer == Style::Link && decl.local_index() != 0 {
            let _ = write!(self.out, "·{}", decl.local_index());
        }
        self
    }
}

//! What `-m` says about indirect calls and specialized copies.

use base::{HashMap, HashSet, RemarkKind};
use ir::{Callee, Cfg, Function, Loc, Loops, Op, Sym, SymKind};
use types::Style;

use crate::{Node, Program};

/// The calls of a function, by place and kind.
pub(super) type Calls = HashSet<(Loc, Callee)>;

pub(super) fn calls(func: &Function) -> Calls {
    let call = |inst: ir::Value| {
        if let Op::Call { callee, .. } = func[inst].op { Some((func[inst].loc, callee)) } else { None }
    };
    func.insts().filter_map(call).collect()
}

impl Program<'_> {
    fn spell(&self, ty: types::Type, within: &Function) -> String {
        ty.spell(Style::Source(self.home(within)))
    }

    pub(crate) fn indirect_name(&self, within: &Function, callee: Callee) -> String {
        let Callee::Method(iface, index) = callee else { return "a function value".to_owned() };
        let method = iface.interface().and_then(|iface| iface.methods.get(usize::from(index)));
        format!("{}.{}", self.spell(iface, within), method.map(|method| method.ident.name).unwrap_or_default())
    }

    /// Speaks of the indirect calls among those from `before` a pass that have direct ones in their place now.
    pub(super) fn remark_devirtualized(&self, func: &Function, before: &Calls) {
        let (now, mut targets) = (calls(func), HashMap::<Loc, Vec<String>>::default());
        for &(loc, callee) in now.difference(before) {
            if let Callee::Static(sym) | Callee::KnownClosure(sym) = callee {
                targets.entry(loc).or_default().push(self.short_name(sym, func).to_string());
            }
        }
        for &(loc, callee) in before.iter().filter(|call| matches!(call.1, Callee::Method(..) | Callee::Closure)) {
            let Some(targets) = targets.get_mut(&loc) else { continue };
            targets.sort();
            let targets = targets.join(" or ") + if now.contains(&(loc, callee)) { ", behind a test" } else { "" };
            let kind = RemarkKind::Devirtualized { call: self.indirect_name(func, callee), targets };
            self.remark(func, loc, kind);
        }
    }

    /// Speaks of the calls of copies in an optimized function, and at level 2 of the calls that are still indirect.
    pub(crate) fn remark_final_calls(&self, node: &Node, func: &Function) {
        let level = self.explain_level(func);
        if level == 0 {
            return;
        }
        let cfg = Cfg::new(func);
        let cold = Loops::cold_blocks(func, &cfg);
        for (block, &call) in
            cfg.order.iter().flat_map(|&block| func[block].insts.iter().map(move |inst| (block, inst)))
        {
            let Op::Call { callee, sig } = func[call].op else { continue };
            let kind = match callee {
                Callee::Static(copy) if copy.origin() != copy => RemarkKind::Specialized {
                    callee: self.short_name(copy.origin(), func),
                    copy: self.short_name(copy, func),
                    facts: self.facts_of_copy(copy, func),
                },
                Callee::Method(..) | Callee::Closure if level > 1 => {
                    let targets = || match callee {
                        Callee::Method(iface, index) => self.method_targets(iface, index.into()),
                        _ => self.closure_targets(sig),
                    };
                    let reason = match () {
                        () if !self.options.beast => "-beast=off",
                        () if func.attrs.unoptimized => "compiled with -N",
                        () if func.attrs.runtime => "it is in the runtime",
                        () if !node.sees_whole_program => "its function is compiled alone",
                        () if let Err(reason) = targets() => reason,
                        () if cold[block] => "it has several targets, and is on a rare path",
                        () => {
                            "the choice is left to callers, or devirtualization is switched off or has had all its rounds"
                        }
                    };
                    RemarkKind::Indirect { call: self.indirect_name(func, callee), reason }
                }
                _ => continue,
            };
            self.remark(func, func[call].loc, kind);
        }
    }

    fn facts_of_copy(&self, copy: Sym, within: &Function) -> String {
        let SymKind::Specialized { known, in_bounds, .. } = copy.kind() else { return String::new() };
        let fact = |&(_, sym): &(u8, Sym)| match *sym.kind() {
            SymKind::Itab { ty, .. } | SymKind::Descriptor(ty) => self.spell(ty, within),
            SymKind::FuncValue(code) => self.short_name(code, within).to_string(),
            _ => self.short_name(sym, within).to_string(),
        };
        Vec::from_iter(known.iter().map(fact).chain(in_bounds.map(|_| "an index in range".to_owned()))).join(" and ")
    }
}

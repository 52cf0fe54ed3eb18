//! Keeps values in the flags, then tells each constant whether it may clear its register with XOR.

use codegen::FlagEffect;
use codegen::mir::{Kind, Mir};

use crate::Amd64;
use crate::inst::{FlagUse, Inst};

pub(crate) fn polish(mir: &mut Mir<Amd64>) {
    let effect = |inst: &Inst| match inst {
        Inst::CarryOut => FlagEffect::Saves { inverted: false },
        Inst::CarryIn => FlagEffect::Restores { inverted: false },
        Inst::Plain(plain) if plain.only_compares() && plain.mem.is_none() => FlagEffect::Compares,
        _ if inst.flag_use().writes => FlagEffect::Overwrites,
        _ => FlagEffect::Keeps,
    };
    codegen::reuse_flags(mir, effect, |a, b| matches!((a, b), (Inst::Plain(a), Inst::Plain(b)) if a == b));

    let mut live = false;
    for inst in mir.insts.iter_mut().rev() {
        if let Kind::Target(Inst::Const { keep_flags, .. }) = &mut inst.kind {
            *keep_flags = live;
        }
        let FlagUse { reads, writes } = match &inst.kind {
            Kind::Target(own) => own.flag_use(),
            kind => FlagUse { reads: matches!(kind, Kind::Branch(_)), writes: !inst.keeps_flags() },
        };
        live = reads || (live && !writes);
    }
}

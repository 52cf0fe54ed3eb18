//! What the runtime is told about a function: its frame, its stack maps and its positions.

use codegen::Compiled;
use goobj::{Func, RelocKind};
use ir::{Bounds, Callee, Cursor, Edge, ExitKind, Frame, Function, Loc, Op, Sym, SymKind, Ty, Value};
use types::{Basic, Type};

use crate::harness::{code, compile, frame, function, line, typed};

const ARGUMENT_MAPS: usize = 0;
const LOCAL_MAPS: usize = 1;
const STACK_OBJECTS: usize = 2;
const OPEN_DEFERS: usize = 4;

const PREEMPTION: usize = 0;
const MAP_INDEX: usize = 1;
const BOUNDS: usize = 4;

struct Subject(Compiled);

impl Subject {
    fn of(func: &Function) -> Self {
        Self(compile(func, 1, false))
    }

    fn info(&self) -> &Func {
        self.0.symbol.func.as_ref().unwrap()
    }

    /// An offset inside the call of a function.
    fn call(&self, name: &str) -> u32 {
        let mut calls = self.0.symbol.relocs.iter().filter(|reloc| reloc.kind == RelocKind::Call);
        calls.find(|reloc| reloc.target.unwrap().name == name).unwrap().offset
    }

    fn data(&self, index: usize) -> Option<&[u8]> {
        Some(&self.info().funcdata.get(index)?.as_ref()?.bytes)
    }

    /// One character for each word, from low addresses to high: `p` for a live pointer.
    fn map(&self, which: usize, callee: &str) -> String {
        let (bytes, index) = (self.data(which).unwrap(), self.info().pcdata[MAP_INDEX].at(self.call(callee)).unwrap());
        let words = usize::from(bytes[4]);
        let map = &bytes[8 + index as usize * words.div_ceil(8)..];
        (0..words).map(|word| if map[word / 8] >> (word % 8) & 1 == 1 { 'p' } else { '-' }).collect()
    }
}

fn call(c: &mut Cursor<'_>, name: &str, args: &[Value], results: &[Ty]) -> Vec<Value> {
    c.call_scalars(Callee::Static(code(name)), args, results).to_vec()
}

#[test]
fn pointers_are_listed_exactly_while_they_live() {
    let subject = Subject::of(&function(&[Ty::I64, Ty::Ptr, Ty::Ptr], &[Ty::I64], |c, params| {
        let made = call(c, "make", &[], &[Ty::Ptr]);
        call(c, "first", &[params[1]], &[]);
        call(c, "second", &[], &[]);
        c.effect(Op::KeepAlive, &made);
        call(c, "third", &[], &[]);
        vec![params[0]]
    }));
    let maps = |callee| [ARGUMENT_MAPS, LOCAL_MAPS].map(|which| subject.map(which, callee));
    assert_eq!(maps("runtime.morestack_noctxt"), ["-pp", "-"]);
    assert_eq!(maps("make"), ["-p-", "-"]);
    assert_eq!(maps("first"), ["---", "p"]);
    assert_eq!(maps("second"), ["---", "p"]);
    assert_eq!(maps("third"), ["---", "-"]);
    assert_eq!((subject.info().args, subject.info().locals), (24, 24));
}

#[test]
fn slots_share_memory_unless_their_address_is_taken() {
    let ty = Basic::String.ty().array(2);
    let subject = |expose: bool| {
        Subject::of(&function(&[], &[], |c, _| {
            for name in ["first", "second"] {
                let slot = c.slot(ty);
                c.zero(ty, slot);
                call(c, name, &[], &[]);
                let pointer = if expose { slot } else { c.load(Ty::Ptr, slot, 16) };
                call(c, "use", &[pointer], &[]);
            }
            vec![]
        }))
    };
    let (shared, apart) = (subject(false), subject(true));
    assert_eq!((shared.map(LOCAL_MAPS, "second").as_str(), shared.data(STACK_OBJECTS)), ("p-p-", None));
    assert_eq!([apart.map(LOCAL_MAPS, "first"), apart.map(LOCAL_MAPS, "second")], ["----p-p-", "p-p-----"]);
    let objects = apart.data(STACK_OBJECTS).unwrap().as_chunks().0.iter().map(|&word| i32::from_le_bytes(word));
    assert_eq!(objects.collect::<Vec<_>>(), [2, 0, -64, 32, 24, 0, -32, 32, 24, 0]);
    assert!(apart.0.references.contains(&Sym::new(SymKind::PointerMask(ty))));
}

#[test]
fn pinned_slots_are_listed_at_panics_and_recovery() {
    let subject = Subject::of(&function(&[Ty::I8], &[], |c, params| {
        let slots = [Ty::I8.go_type(), Ty::Ptr.go_type().array(2)]
            .map(|ty| c.emit(Op::Slot { ty, pinned: true }, Ty::Ptr, &[]));
        let (body, recovery) = (c.new_block(), c.new_block());
        c.exit(ExitKind::Recoverable, &slots, [body, recovery].map(|to| Edge::new(to, &[])));
        c.block = body;
        c.effect(Op::PanicIf(code("runtime.panicdivide")), params);
        c.exit(ExitKind::Return, &[], []);
        c.block = recovery;
        call(c, "runtime.deferreturn", &[], &[])
    }));
    assert_eq!(subject.map(LOCAL_MAPS, "runtime.panicdivide"), "pp");
    assert_eq!(subject.map(LOCAL_MAPS, "runtime.deferreturn"), "pp");
    assert_eq!(subject.data(OPEN_DEFERS), Some(&[17, 16][..]));
    assert!(subject.0.listing.unwrap().contains("MOVUPS\tX15, 8(SP)"));
}

#[test]
fn a_leaf_builds_a_frame_only_to_panic() {
    let subject = Subject::of(&function(&[Ty::I64; 2], &[], |c, params| {
        let limit = c.word(1000);
        c.effect(Op::BoundsCheck { kind: Bounds::SliceLen, signed: true }, &[params[1], limit]);
        vec![]
    }));
    let (info, pc) = (subject.info(), subject.call("runtime.panicBounds"));
    assert!(subject.0.symbol.flags.nosplit);
    assert_eq!((info.locals, info.stack_depths.at(0), info.stack_depths.at(pc + 4)), (0, Some(0), Some(8)));
    // Both in registers, signed, the index in BX and the limit in AX.
    assert_eq!(info.pcdata[BOUNDS].at(pc), Some((0b111 | 3 << 3) * 9 + 1));
}

#[test]
fn a_barrier_is_unpreemptible_from_its_test_to_its_store() {
    let subject = Subject::of(&function(&[Ty::Ptr; 2], &[], |c, params| {
        c.store(params[0], 0, params[1]);
        vec![]
    }));
    let listing = subject.0.listing.as_ref().unwrap();
    let preemptible: Vec<&str> = (listing.lines().skip(2).filter(|line| line.contains(")\t")))
        .filter(|line| subject.info().pcdata[PREEMPTION].at(line[8..13].parse().unwrap()) == Some(-1))
        .filter_map(|line| line.rsplit('\t').next())
        .collect();
    assert_eq!(preemptible, ["RET"]);
}

#[test]
fn each_inlined_call_has_an_instruction_at_its_position() {
    let subject = Subject::of(&function(&[], &[], |c, _| {
        for (name, caller) in [("outer", 0), ("vanished", 0), ("inner", 1)] {
            c.func.frames.push(Frame { call: Some(Loc { pos: line(10 + caller), frame: caller }), ..frame(name) });
        }
        c.loc = Loc { pos: line(30), frame: 3 };
        call(c, "g", &[], &[])
    }));
    let info = subject.info();
    let position = |pc| (info.inlines.at(pc).unwrap(), info.lines.at(pc).unwrap());
    let calls = info.inline_tree.iter().map(|call| (call.callee.name.as_str(), call.parent, position(call.parent_pc)));
    assert_eq!(calls.collect::<Vec<_>>(), [("outer", -1, (-1, 10)), ("inner", 0, (0, 11))]);
    assert_eq!(position(subject.call("g")), (1, 30));
}

#[test]
fn an_alignment_of_no_bytes_does_not_hold_a_position() {
    let subject = Subject::of(&function(&[Ty::Ptr, Ty::I64], &[], |c, params| {
        // Four bytes each, so that the loop is aligned as it is.
        c.loc = Loc { pos: line(5), frame: 0 };
        (1..=4).for_each(|word| c.store(params[0], 8 * word, params[1]));
        c.loc.pos = line(10);
        c.func.frames.push(Frame { call: Some(c.loc), ..frame("spin") });
        let header = c.new_block();
        c.enter(header, &[]);
        c.loc = Loc { pos: line(30), frame: 1 };
        c.store(params[0], 0, params[1]);
        c.jump(header, &[]);
        c.block = c.new_block();
        vec![]
    }));
    let info = subject.info();
    let lines = [15, 16, info.inline_tree[0].parent_pc].map(|pc| info.lines.at(pc));
    assert_eq!(lines, [Some(5), Some(30), Some(10)]);
}

#[test]
fn a_bridge_to_assembly_restores_the_fixed_registers() {
    let target = Sym::new(SymKind::Extern { name: "asm".into(), abi: ir::Abi::Stack });
    let sig = Type::func(vec![Ty::I8.go_type(), Ty::Ptr.go_type()], vec![Ty::Ptr.go_type()]);
    let mut func = typed("asm", sig, |c, params| c.call(Callee::Static(target), sig, params).to_vec());
    func.frames[0].func = Sym::new(SymKind::AbiBridge { target, sig });
    let subject = Subject::of(&func);
    let (flags, listing) = (subject.0.symbol.flags, subject.0.listing.as_ref().unwrap());
    assert!(flags.dupok && flags.nosplit && flags.abi_wrapper);
    assert_eq!((subject.info().id, subject.info().locals), (23, 32));
    assert!(listing.contains("XORPS\tX15, X15") && listing.contains("MOVQ\t(TLS), R14"), "{listing}");

    let [maps, arginfo] = &codegen::args_stackmap("asm".into(), sig)[..] else { panic!("not two symbols") };
    assert_eq!(maps.data, [2, 0, 0, 0, 3, 0, 0, 0, 0b010, 0b110]);
    assert_eq!(arginfo.data, [0, 1, 8, 8, 0xff]);
}

#[test]
fn a_huge_frame_is_refused() {
    let ty = Ty::I64.go_type().array(1 << 40);
    let func = function(&[], &[], |c, _| {
        let slot = c.slot(ty);
        c.zero(ty, slot);
        vec![]
    });
    let result =
        codegen::compile(&gobeast_amd64::Amd64 { level: 1, position_independent: false }, &func, &Default::default());
    assert_eq!(result.err().unwrap(), "a.go:1: f: stack frame too large (>1GB)");
}

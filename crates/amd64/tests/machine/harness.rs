//! Makes functions, links them into executable memory, and calls them in Go's register ABI.

use std::arch::asm;

use base::{HashMap, Name, Pos};
use codegen::{Compiled, Options, symbol_ref};
use gobeast_amd64::Amd64;
use goobj::{RelocKind, Section, SymRef, Symbol};
use ir::{Abi, Attrs, Cursor, ExitKind, Frame, Function, Sym, SymKind, Ty, Value};
use memmap2::{Mmap, MmapMut};
use types::Type;

pub(crate) const INTEGERS: [Ty; 4] = [Ty::I8, Ty::I16, Ty::I32, Ty::I64];

pub(crate) fn code(name: &str) -> Sym {
    Sym::new(SymKind::Extern { name: name.into(), abi: Abi::Internal })
}

pub(crate) fn line(line: u32) -> Pos {
    Pos { file: 0, line, col: 1 }
}

pub(crate) fn frame(name: &str) -> Frame {
    let files = Box::leak(Box::new([Name::from("a.go")]));
    Frame { func: code(name), files, pos: line(1), wrapper: false, unpreemptible: false, call: None }
}

/// Builds a function from a body that takes the parameters and gives the results.
pub(crate) fn typed(name: &str, sig: Type, body: impl FnOnce(&mut Cursor<'_>, &[Value]) -> Vec<Value>) -> Function {
    let mut func = Function::new(frame(name), sig, Attrs::default());
    let params = func[Function::ENTRY].params.clone();
    let mut cursor = Cursor::new(&mut func, Function::ENTRY);
    let results = body(&mut cursor, &params);
    cursor.exit(ExitKind::Return, &results, []);
    func
}

pub(crate) fn signature(params: &[Ty], results: &[Ty]) -> Type {
    let types = |types: &[Ty]| types.iter().map(|ty| ty.go_type()).collect();
    Type::func(types(params), types(results))
}

/// A function called `f`, of scalars.
pub(crate) fn function(
    params: &[Ty],
    results: &[Ty],
    body: impl FnOnce(&mut Cursor<'_>, &[Value]) -> Vec<Value>,
) -> Function {
    typed("f", signature(params, results), body)
}

pub(crate) fn compile(func: &Function, level: u8, position_independent: bool) -> Compiled {
    ir::verify(func, true).unwrap_or_else(|problem| panic!("{problem}\n{func}"));
    codegen::compile(
        &Amd64 { level, position_independent },
        func,
        &Options { listing: true, dwarf: true, stack_hook: None },
    )
    .unwrap_or_else(|problem| panic!("{problem}\n{func}"))
}

/// The values of `GOAMD64` with their own instructions that this processor can run.
pub(crate) fn levels() -> &'static [u8] {
    let has_v3 =
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("fma");
    if has_v3 { &[1, 3] } else { &[1] }
}

pub(crate) struct Image {
    memory: Mmap,
    pub listing: String,
}

/// Stands for the goroutine. Its stack guard is zero, so every check passes.
#[repr(C)]
#[derive(Default)]
pub(crate) struct Goroutine {
    unused: [u64; 4],
    /// Where a stand-in for the write barrier may put pointers.
    pub buffer: u64,
}

impl Image {
    /// The first function is the entry. Calls of undefined functions go to a trap.
    pub(crate) fn link(funcs: &[&Function], level: u8, given: &[Symbol]) -> Self {
        let (mut symbols, mut listing) = (Vec::new(), String::new());
        for compiled in funcs.iter().map(|func| compile(func, level, true)) {
            listing += &compiled.listing.unwrap();
            symbols.push(compiled.symbol);
            symbols.extend(compiled.extra);
            for sym in compiled.references {
                if let SymKind::Constant(blob) = sym.kind() {
                    symbols.push(Symbol::new(symbol_ref(sym), Section::ReadOnly, 8, blob.bytes.clone()));
                }
            }
        }
        symbols.extend_from_slice(given);
        let mut bytes = Vec::new();
        let mut starts = Vec::new();
        for symbol in &symbols {
            starts.push(bytes.len());
            bytes.extend(&symbol.data);
            bytes.resize(bytes.len().next_multiple_of(32), 0xcc);
        }
        let trap = bytes.len();
        bytes.push(0xcc);
        let addresses: HashMap<SymRef, usize> = symbols.iter().map(|symbol| symbol.id).zip(starts.clone()).collect();
        let mut memory = MmapMut::map_anon(bytes.len()).unwrap();
        for (symbol, start) in symbols.iter().zip(starts) {
            for reloc in &symbol.relocs {
                let Some(target) = reloc.target else { continue };
                let target = *addresses.get(&target).unwrap_or(&trap) as i64 + reloc.addend;
                let (field, size) = (start + reloc.offset as usize, usize::from(reloc.size));
                let value = match reloc.kind {
                    RelocKind::Addr => target + memory.as_ptr() as i64,
                    _ => target - (field + size) as i64,
                };
                bytes[field..field + size].copy_from_slice(&value.to_le_bytes()[..size]);
            }
        }
        memory.copy_from_slice(&bytes);
        Self { memory: memory.make_exec().unwrap(), listing }
    }

    pub(crate) fn of(func: &Function, level: u8) -> Self {
        Self::link(&[func], level, &[])
    }

    /// Passes up to four integers, and gives the first two results.
    pub(crate) fn call(&self, args: &[u64]) -> [u64; 2] {
        self.call_on(&mut Goroutine::default(), args)
    }

    pub(crate) fn call_on(&self, goroutine: &mut Goroutine, args: &[u64]) -> [u64; 2] {
        let arg = |index: usize| args.get(index).copied().unwrap_or(0);
        let (first, second);
        // SAFETY: the code is the compiler's output for a function of at most four integer arguments, and every
        // register that Go's convention may change is saved or declared.
        unsafe {
            asm!(
                "push rbx",
                "sub rsp, 64",
                "mov rbx, rdx",
                "xorps xmm15, xmm15",
                "call rsi",
                "mov rdx, rbx",
                "add rsp, 64",
                "pop rbx",
                inout("rax") arg(0) => first,
                inout("rdx") arg(1) => second,
                in("rcx") arg(2),
                in("rdi") arg(3),
                in("rsi") self.memory.as_ptr(),
                in("r14") goroutine,
                out("r12") _,
                out("r13") _,
                out("r15") _,
                clobber_abi("sysv64"),
            );
        }
        [first, second]
    }
}

/// A fixed sequence of arbitrary numbers.
pub(crate) struct Random(pub u64);

impl Random {
    pub(crate) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 31)).wrapping_mul(0xd6e8_feb8_6659_fd93);
        mixed ^ (mixed >> 32)
    }

    pub(crate) fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

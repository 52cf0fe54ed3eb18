//! Runs the per-function passes on behalf of the program, and watches them.

use ir::{Function, Op, Sym, SymKind, Ty};

use crate::Program;

/// Offsets in the runtime's `ITab`. A type descriptor has its hash at the same offset.
const ITAB_TYPE: i64 = 8;
const HASH: i64 = 16;
const ITAB_METHODS: i64 = 24;

impl opt::Program for Program<'_> {
    fn read_metadata(&self, sym: Sym, offset: i64, ty: Ty) -> Option<Op> {
        match (sym.kind(), offset, ty) {
            (&(SymKind::Descriptor(of) | SymKind::Itab { ty: of, .. }), HASH, Ty::I32) => {
                Some(Op::Const(ty.wrap(data::type_hash(of).into())))
            }
            (&SymKind::Itab { ty, .. }, ITAB_TYPE, Ty::I64 | Ty::Ptr) => Some(Op::Addr(Sym::descriptor(ty), 0)),
            (&SymKind::Itab { ty, iface }, ITAB_METHODS.., Ty::I64) if offset % 8 == 0 => {
                let method = iface.interface()?.methods.get((offset - ITAB_METHODS) as usize / 8)?;
                Some(Op::Addr(self.world.interface_entry(ty, method.ident), 0))
            }
            _ => None,
        }
    }
}

impl Program<'_> {
    /// The package whose flags apply to a function.
    pub(crate) fn package_of(&self, sym: Sym) -> Option<&world::Package> {
        if let SymKind::Func { decl, .. } = sym.kind() { Some(self.world.package(decl.pkg)) } else { None }
    }

    /// Whether the function's package was given `-d=setting`.
    pub(crate) fn debugs(&self, sym: Sym, setting: &str) -> bool {
        let named = |given: &String| given.split('=').next() == Some(setting);
        self.package_of(sym).is_some_and(|package| package.options.debug.iter().any(named))
    }

    pub(crate) fn run_passes(&self, steps: &[opt::Step], func: &mut Function) {
        let settings = self.package_of(func.sym()).map_or(&[][..], |package| &package.options.debug);
        let switched_off =
            |setting: &String| Some(setting.strip_prefix("ssa/")?.strip_suffix("/off")?.replace('_', " "));
        let disabled: Vec<_> = settings.iter().filter_map(switched_off).collect();
        let mut cx =
            opt::Context { program: self, disabled: &disabled, observer: &mut |pass, func| self.observe(pass, func) };
        self.working_on(func.sym(), || opt::run(steps, func, &mut cx));
    }

    /// Sees a function after a pass.
    pub(crate) fn observe(&self, pass: &'static str, func: &Function) {
        if self.is_watched(func.sym()) {
            self.log.snapshot(func.sym(), pass, func.to_string());
        }
        if cfg!(debug_assertions) || self.debugs(func.sym(), "ssa/check/on") {
            let lowered = pass == "writebarrier";
            ir::verify(func, lowered).unwrap_or_else(|problem| panic!("after {pass}: {problem}\n{func}"));
        }
    }

    /// Whether `GOSSAFUNC` names the function, with or without its package.
    pub(crate) fn is_watched(&self, sym: Sym) -> bool {
        self.options.ssa_func.as_deref().is_some_and(|wanted| {
            sym.is_compiled_func()
                && sym.name().strip_suffix(wanted).is_some_and(|rest| {
                    rest.is_empty()
                        || rest.ends_with('/')
                        || (rest.ends_with('.')
                            && !rest[..rest.len() - 1].rsplit('/').next().unwrap_or("").contains('.'))
                })
        })
    }

    /// Says which function an internal error is about.
    pub(crate) fn working_on<T>(&self, sym: Sym, work: impl FnOnce() -> T) -> T {
        struct Blame(Sym);
        impl Drop for Blame {
            fn drop(&mut self) {
                if std::thread::panicking() {
                    eprintln!("while compiling {:?}", self.0);
                }
            }
        }
        let _blame = Blame(sym);
        work()
    }
}

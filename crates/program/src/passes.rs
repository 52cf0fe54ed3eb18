//! Runs passes on behalf of the program: skips those that are switched off, and shows the others to whoever asks.

use std::time::Instant;

use ir::{Function, Op, Sym, SymKind, Ty};

use crate::settings::{DROP_CHECKS, STACK_ALLOC, START, optional_passes};
use crate::switches::Place;
use crate::{Program, Settings, blame};

/// The runtime does not link or run unless its constant branches are folded.
const NEEDED_BY_RUNTIME: [&str; 2] = ["opt", STACK_ALLOC];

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
            (&SymKind::Descriptor(of), 1.., Ty::I8) => {
                Some(Op::Const(ty.wrap(data::descriptor_byte(of, offset as u64)?.into())))
            }
            (&SymKind::Descriptor(of), ..) => match data::descriptor_word(self.world, of, offset.try_into().ok()?)? {
                data::Word::Number(number) => ty.is_int().then(|| Op::Const(ty.wrap(number as i64))),
                data::Word::Address(target) => (ty.bytes() == 8 && !ty.is_float()).then_some(Op::Addr(target, 0)),
            },
            (&SymKind::Itab { ty, .. }, ITAB_TYPE, Ty::I64 | Ty::Ptr) => Some(Op::Addr(Sym::descriptor(ty), 0)),
            (&SymKind::Itab { ty, iface }, ITAB_METHODS.., Ty::I64) if offset % 8 == 0 => {
                let method = iface.interface()?.methods.get((offset - ITAB_METHODS) as usize / 8)?;
                Some(Op::Addr(self.world.interface_entry(ty, method.ident), 0))
            }
            _ => None,
        }
    }

    fn vector_sets(&self) -> Vec<opt::VectorSet> {
        let locate = |[variable, field]: [&str; 2]| {
            let decl = tree::DeclName { pkg: "internal/cpu".into(), name: variable.into() };
            let features = self.world.var_type(decl);
            let flag = features.fields().iter().position(|known| known.ident.name == field);
            (self.world.global(decl), features.field_offset(flag.expect("the runtime tests for the unit")) as i32)
        };
        let units = self.options.platform.processor().vector_units().into_iter();
        units.map(|unit| opt::VectorSet { ty: unit.ty, flag: unit.flag.map(locate), cost: unit.cost }).collect()
    }
}

impl Program<'_> {
    /// The package whose flags apply to a function.
    pub(crate) fn package_of(&self, sym: Sym) -> Option<&world::Package> {
        if let SymKind::Func { decl, .. } = sym.origin().kind() { Some(self.world.package(decl.pkg)) } else { None }
    }

    /// None unless the function's package was given `-d`.
    pub(crate) fn settings_of(&self, sym: Sym) -> Option<&Settings> {
        if let SymKind::Func { decl, .. } = sym.origin().kind() { self.settings.get(&decl.pkg) } else { None }
    }

    /// Whether `-off` or `-d` has switched an optional pass off.
    pub(crate) fn is_off(&self, sym: Sym, pass: &str) -> bool {
        let by_flag = self.settings_of(sym).is_some_and(|settings| settings.off.contains(&pass));
        if !by_flag && self.options.switches.is_empty() {
            return false;
        }
        let package = self.package_of(sym);
        let place = Place {
            func: sym.origin().name().as_str(),
            package: package.map(|package| package.info.path.as_str()),
            is_standard: package.is_some_and(|package| package.options.std),
        };
        let is_needed = match package {
            Some(package) if package.is_runtime => NEEDED_BY_RUNTIME.contains(&pass),
            // These run where nothing may be allocated: between fork and exec, or below the runtime.
            _ => pass == STACK_ALLOC && (place.package == Some("syscall") || package.is_none()),
        };
        !is_needed && self.options.switches.decide(place, pass).unwrap_or(by_flag)
    }

    /// What `-off` changes about a function, for the key of its cached code.
    pub(crate) fn switched_off(&self, sym: Sym) -> Vec<&'static str> {
        let passes = if self.options.switches.is_empty() { Vec::new() } else { optional_passes() };
        passes.into_iter().filter(|pass| self.is_off(sym, pass)).collect()
    }

    /// Applies the flags to a function that has just been built.
    pub(crate) fn start(&self, func: &mut Function) {
        func.attrs.heap_only = !func.attrs.pragmas.nosplit && self.is_off(func.sym(), STACK_ALLOC);
        if self.is_reported(func.sym()) {
            func.identities = Some(Box::default());
        }
        self.pass(START, func, |_| false);
        self.drop_bounds_checks(func);
    }

    /// Does what `-B` asks.
    pub(crate) fn drop_bounds_checks(&self, func: &mut Function) {
        if !self.package_of(func.sym()).is_some_and(|package| package.options.no_bounds_checks) {
            return;
        }
        self.pass(DROP_CHECKS, func, |func| {
            for block in func.blocks.keys() {
                let insts = std::mem::take(&mut func[block].insts).into_iter();
                let (checks, rest): (Vec<_>, _) =
                    insts.partition(|&inst| matches!(func[inst].op, Op::BoundsCheck { .. }));
                checks.into_iter().for_each(|check| func.explain(check, |_| "-B".to_owned()));
                func[block].insts = rest;
            }
            false
        });
    }

    pub(crate) fn run_passes(&self, steps: &[opt::Step], func: &mut Function, facts: &dyn opt::Program) {
        opt::schedule(steps, func, &mut |pass, func| match pass.required {
            true => self.pass(pass.name, func, |func| pass.apply(func, facts)),
            false => self.optional_pass(pass.name, func, |func| pass.apply(func, facts)),
        });
    }

    /// As [`Program::pass`], but gives false if the pass is switched off.
    pub(crate) fn optional_pass(
        &self,
        name: &'static str,
        func: &mut Function,
        run: impl FnOnce(&mut Function) -> bool,
    ) -> bool {
        !func.attrs.unoptimized && !self.is_off(func.sym(), name) && self.pass(name, func, run)
    }

    /// Everything that changes a function runs inside this, so that the reports miss nothing.
    pub(crate) fn pass(
        &self,
        name: &'static str,
        func: &mut Function,
        run: impl FnOnce(&mut Function) -> bool,
    ) -> bool {
        let (sym, settings) = (func.sym(), self.settings_of(func.sym()));
        blame::working_on(sym, name, || {
            assert!(!settings.is_some_and(|settings| settings.crash.contains(&name)), "a crash was asked for");
            let changed = if func.identities.is_some() {
                func.reasons = Some(Vec::new());
                let calls = self.calls_before_pass(func);
                let start = Instant::now();
                let changed = run(func);
                let (time, reasons) = (start.elapsed(), func.reasons.take().unwrap_or_default());
                self.record_pass(name, func, time, &reasons);
                calls.inspect(|before| self.remark_pass(name, func, before, &reasons));
                changed
            } else {
                run(func)
            };
            if cfg!(debug_assertions) || settings.is_some_and(|settings| settings.verify) {
                let lowered = name == "writebarrier";
                ir::verify(func, lowered).unwrap_or_else(|problem| panic!("{problem}\n{func}"));
            }
            changed
        })
    }
}

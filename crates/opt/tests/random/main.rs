//! Checks every pass on random functions: the IR stays well formed, and gives the same results, the same memory and
//! the same first panic. `GOBEAST_SEEDS` sets how many functions are tried.

mod generator;
mod interpreter;
mod vectors;

use std::collections::HashSet;

use gobeast_opt as opt;
use ir::{Function, Ty, VectorOp};

/// A run that takes more blocks is left out. Its counter has probably wrapped.
const FUEL: u32 = 2000;

/// A processor with vectors of this type.
struct Machine(Ty);

impl opt::Program for Machine {
    fn vector_sets(&self) -> Vec<opt::VectorSet> {
        let cost = |op, lane| match (op, lane) {
            (VectorOp::Mul | VectorOp::Shl | VectorOp::Shr | VectorOp::Sar, Ty::I8) => None,
            (VectorOp::Mul | VectorOp::Sar, Ty::I64) => None,
            _ => Some(1),
        };
        vec![opt::VectorSet { ty: self.0, flag: None, cost }]
    }
}

#[test]
fn passes_keep_the_meaning_of_random_functions() {
    let seeds = std::env::var("GOBEAST_SEEDS").map_or(1500, |count| count.parse().expect("a number"));
    let mut active = HashSet::new();
    for seed in 0..seeds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut func = generator::function(&mut rng);
        let mut input = || {
            let numbers = (0..generator::PARAMS).map(|_| generator::number(&mut rng).into());
            std::iter::once(interpreter::BUFFER).chain(numbers).collect::<Vec<i128>>()
        };
        let cases: Vec<_> =
            (0..10).map(|_| input()).filter_map(|args| Some((interpreter::run(&func, &args, FUEL)?, args))).collect();
        let mut before = func.to_string();
        let mut check = |pass: &'static str, func: &Function| {
            let after = func.to_string();
            if after == before {
                return;
            }
            let story = || format!("seed {seed}, pass {pass}\n{before}\n{after}");
            ir::verify(func, false).unwrap_or_else(|problem| panic!("{problem}: {}", story()));
            for (expected, args) in &cases {
                assert!(
                    interpreter::run(func, args, 20 * FUEL).as_ref() == Some(expected),
                    "for {args:?}, {}",
                    story()
                );
            }
            active.insert(pass);
            before = after;
        };
        let machine = Machine(if seed % 2 == 0 { Ty::V256 } else { Ty::V128 });
        let mut cx = opt::Context { program: &machine, disabled: &[], observer: &mut check };
        [opt::SIMPLIFY, opt::OPTIMIZE, opt::FINISH].into_iter().for_each(|steps| opt::run(steps, &mut func, &mut cx));
    }
    for pass in
        ["generic cse", "sccp", "prove", "range test", "unroll constant", "loop versioning", "vectorize", "unroll"]
    {
        assert!(active.contains(pass), "no function has exercised {pass}");
    }
}

//! Checks every pass on random functions: the IR stays well formed, and gives the same results, the same memory and
//! the same first panic. `GOBEAST_SEEDS` sets how many functions are tried.

mod generator;
mod interpreter;

use gobeast_opt as opt;
use ir::{Function, Op, Sym, Ty};

struct NoProgram;

impl opt::Program for NoProgram {
    fn read_metadata(&self, _: Sym, _: i64, _: Ty) -> Option<Op> {
        None
    }
}

#[test]
fn passes_keep_the_meaning_of_random_functions() {
    let seeds = std::env::var("GOBEAST_SEEDS").map_or(4000, |count| count.parse().expect("a number"));
    for seed in 0..seeds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut func = generator::function(&mut rng);
        let mut input = || {
            let numbers = (0..generator::PARAMS).map(|_| generator::number(&mut rng).into());
            std::iter::once(interpreter::BUFFER).chain(numbers).collect::<Vec<i128>>()
        };
        let cases: Vec<_> = (0..12).map(|_| input()).map(|args| (interpreter::run(&func, &args), args)).collect();
        let mut before = func.clone();
        let mut check = |pass: &'static str, after: &Function| {
            let story = || format!("seed {seed}, pass {pass}\n{before}\n{after}");
            ir::verify(after, false).unwrap_or_else(|problem| panic!("{problem}: {}", story()));
            for (expected, args) in &cases {
                assert_eq!(&interpreter::run(after, args), expected, "for {args:?}, {}", story());
            }
            before = after.clone();
        };
        let mut cx = opt::Context { program: &NoProgram, disabled: &[], observer: &mut check };
        [opt::SIMPLIFY, opt::OPTIMIZE, opt::FINISH].into_iter().for_each(|steps| opt::run(steps, &mut func, &mut cx));
    }
}

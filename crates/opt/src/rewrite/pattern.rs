//! Reads and matches the rules of [`super::rules`].
//!
//! A rule is `pattern => result`, perhaps with `if guard && guard`. `x`, `y` and `z` stand for any value, `c` and `d`
//! for constants, and `WIDTH` for the number of bits. Operators are Go's, with `~` for complement; `u` makes one
//! unsigned, and `>>s` keeps the sign. There is no precedence: an operand with a binary operator is in parentheses.

use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec::IntoIter;

use base::HashMap;
use ir::{Cond, Function, Op, Ty, Value};

use super::evaluate;
use super::rules::RULES;

pub(super) enum Term {
    Variable(usize),
    Constant(usize),
    Number(i64),
    Width,
    Apply(Op, Vec<Term>),
}

pub(super) struct Rule {
    pub text: &'static str,
    pattern: Term,
    pub result: Term,
    guards: Vec<Term>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Bindings {
    pub variables: [Option<Value>; 3],
    constants: [Option<i64>; 2],
}

static BY_OPERATION: LazyLock<HashMap<Op, Vec<Rule>>> = LazyLock::new(|| {
    let mut rules = HashMap::<Op, Vec<Rule>>::default();
    for rule in RULES.lines().filter(|line| !line.is_empty()).map(parse) {
        let Term::Apply(op, _) = rule.pattern else { panic!("{} matches no operation", rule.text) };
        rules.entry(op).or_default().push(rule);
    }
    rules
});

/// The first rule that applies to an instruction on integers of type `ty`.
pub(super) fn find(func: &Function, inst: Value, ty: Ty) -> Option<(&'static Rule, Bindings)> {
    let rules = BY_OPERATION.get(&func[inst].op)?;
    // Most rules are ruled out by the operations of the operands alone.
    let [x, y] = [func[inst].args.first()?, func[inst].args.last()?].map(|&arg| &func[arg].op);
    let is_possible = |rule: &&Rule| match &rule.pattern {
        Term::Apply(op, terms) => {
            let fits = |x, y| terms[0].may_match(x) && terms[terms.len() - 1].may_match(y);
            fits(x, y) || (op.is_commutative() && fits(y, x))
        }
        _ => false,
    };
    rules.iter().filter(is_possible).find_map(|rule| {
        let mut found = None;
        rule.pattern.matches(func, inst, Bindings::default(), &mut |bound| {
            found = rule.guards.iter().all(|guard| guard.fold(ty, &bound) == Some(1)).then_some(bound);
            found.is_some()
        });
        Some((rule, found?))
    })
}

impl Term {
    #[inline]
    fn may_match(&self, op: &Op) -> bool {
        match self {
            Self::Variable(_) => true,
            Self::Apply(wanted, _) => std::mem::discriminant(wanted) == std::mem::discriminant(op),
            &Self::Number(number) => matches!(*op, Op::Const(bits) if bits == number),
            _ => matches!(op, Op::Const(_)),
        }
    }

    /// Offers each way of matching to `accept`, until it takes one.
    fn matches(&self, func: &Function, value: Value, mut bound: Bindings, accept: Accept<'_>) -> bool {
        let inst = &func[value];
        match (self, inst.op) {
            (&Self::Variable(at), _) => *bound.variables[at].get_or_insert(value) == value && accept(bound),
            (&Self::Constant(at), Op::Const(bits)) => *bound.constants[at].get_or_insert(bits) == bits && accept(bound),
            (&Self::Number(number), Op::Const(bits)) => number == bits && accept(bound),
            (Self::Apply(op, terms), given) if *op == given => match (&terms[..], &inst.args[..]) {
                ([only], &[x]) => only.matches(func, x, bound, accept),
                ([left, right], &[x, y]) => {
                    let mut both = |x, y| left.matches(func, x, bound, &mut |b| right.matches(func, y, b, accept));
                    both(x, y) || (op.is_commutative() && !func[y].op.is_constant() && both(y, x))
                }
                _ => false,
            },
            _ => false,
        }
    }

    /// The value of a term that names no variable.
    pub(super) fn fold(&self, ty: Ty, bound: &Bindings) -> Option<i64> {
        let bits = match self {
            Self::Variable(_) => return None,
            &Self::Constant(at) => bound.constants[at]?,
            &Self::Number(number) => number,
            Self::Width => ty.bits().into(),
            Self::Apply(op, terms) => {
                let (x, y) = (terms[0].fold(ty, bound)?, terms[terms.len() - 1].fold(ty, bound)?);
                match *op {
                    Op::Cmp(cond) => evaluate::compare(cond, ty, x, y).into(),
                    op => evaluate::integer(op, ty, x, y)?,
                }
            }
        };
        Some(ty.wrap(bits))
    }
}

type Accept<'a> = &'a mut dyn FnMut(Bindings) -> bool;
type Tokens = Peekable<IntoIter<&'static str>>;

const OPERATORS: [(&str, Op); 20] = [
    ("+", Op::Add),
    ("-", Op::Sub),
    ("*", Op::Mul),
    ("/", Op::Div),
    ("/u", Op::UDiv),
    ("%", Op::Rem),
    ("%u", Op::URem),
    ("&", Op::And),
    ("|", Op::Or),
    ("^", Op::Xor),
    ("<<", Op::Shl),
    (">>", Op::Shr),
    (">>s", Op::Sar),
    ("rotl", Op::RotateLeft),
    ("==", Op::Cmp(Cond::Eq)),
    ("!=", Op::Cmp(Cond::Ne)),
    ("<", Op::Cmp(Cond::Lt)),
    ("<=", Op::Cmp(Cond::Le)),
    ("<u", Op::Cmp(Cond::Below)),
    ("<=u", Op::Cmp(Cond::BelowEq)),
];
const PREFIXES: [(&str, Op); 4] =
    [("-", Op::Neg), ("~", Op::Not), ("ctz", Op::TrailingZeros), ("popcount", Op::PopCount)];

fn parse(text: &'static str) -> Rule {
    let (pattern, rest) = text.split_once(" => ").unwrap_or_else(|| panic!("{text} has no result"));
    let (result, guards) = rest.split_once(" if ").unwrap_or((rest, ""));
    let guards = guards.split_terminator(" && ").map(parse_term).collect();
    Rule { text, pattern: parse_term(pattern), result: parse_term(result), guards }
}

fn parse_term(text: &'static str) -> Term {
    let mut tokens = Vec::new();
    for piece in text.split(' ').flat_map(|word| word.split_inclusive(['(', ')', '-', '~'])) {
        let (word, mark) = piece.split_at(piece.trim_end_matches(['(', ')', '-', '~']).len());
        tokens.extend([word, mark].into_iter().filter(|token| !token.is_empty()));
    }
    let mut tokens = tokens.into_iter().peekable();
    let term = expression(&mut tokens);
    assert!(tokens.next().is_none(), "{text} lacks parentheses");
    term
}

fn expression(tokens: &mut Tokens) -> Term {
    let left = operand(tokens);
    let Some(&(_, op)) = OPERATORS.iter().find(|(name, _)| tokens.next_if_eq(name).is_some()) else { return left };
    Term::Apply(op, vec![left, operand(tokens)])
}

fn operand(tokens: &mut Tokens) -> Term {
    if let Some(&(_, op)) = PREFIXES.iter().find(|(name, _)| tokens.next_if_eq(name).is_some()) {
        return match (op, operand(tokens)) {
            (Op::Neg, Term::Number(number)) => Term::Number(-number),
            (_, inner) => Term::Apply(op, vec![inner]),
        };
    }
    match tokens.next().unwrap_or_default() {
        "(" => (expression(tokens), tokens.next()).0,
        "WIDTH" => Term::Width,
        name @ ("x" | "y" | "z") => Term::Variable(usize::from(name.as_bytes()[0] - b'x')),
        name @ ("c" | "d") => Term::Constant(usize::from(name == "d")),
        number => Term::Number(number.parse().unwrap_or_else(|_| panic!("{number:?} is not an operand"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Computes with unbounded integers, and shares nothing with the optimizer's folding. None where the IR leaves the
    /// result open. `inputs` are x, y, z, c and d.
    fn compute(term: &Term, width: u32, inputs: &[i128; 5]) -> Option<i128> {
        let unsigned = |n: i128| n & ((1 << width) - 1);
        let exact = match term {
            &Term::Variable(at) => inputs[at],
            &Term::Constant(at) => inputs[3 + at],
            &Term::Number(number) => number.into(),
            Term::Width => width.into(),
            Term::Apply(op, terms) => {
                let x = compute(&terms[0], width, inputs)?;
                let y = terms.get(1).map_or(Some(0), |term| compute(term, width, inputs))?;
                let (ux, uy, width) = (unsigned(x), unsigned(y), i128::from(width));
                match op {
                    Op::Shl | Op::Shr | Op::Sar if uy >= width => return None,
                    Op::Add => x + y,
                    Op::Sub => x - y,
                    Op::Mul => x * y,
                    Op::Div => x.checked_div(y)?,
                    Op::Rem => x.checked_rem(y)?,
                    Op::UDiv => ux.checked_div(uy)?,
                    Op::URem => ux.checked_rem(uy)?,
                    Op::Neg => -x,
                    Op::Not => !x,
                    Op::And => x & y,
                    Op::Or => x | y,
                    Op::Xor => x ^ y,
                    Op::Shl => x << y,
                    Op::Shr => ux >> y,
                    Op::Sar => x >> y,
                    Op::RotateLeft => ux << (uy % width) | ux >> (width - uy % width),
                    Op::TrailingZeros => width.min(ux.trailing_zeros().into()),
                    Op::PopCount => ux.count_ones().into(),
                    Op::Cmp(Cond::Eq) => (x == y).into(),
                    Op::Cmp(Cond::Ne) => (x != y).into(),
                    Op::Cmp(Cond::Lt) => (x < y).into(),
                    Op::Cmp(Cond::Le) => (x <= y).into(),
                    Op::Cmp(Cond::Below) => (ux < uy).into(),
                    Op::Cmp(Cond::BelowEq) => (ux <= uy).into(),
                    _ => panic!("{op:?} is not in the notation"),
                }
            }
        };
        Some(exact << (128 - width) >> (128 - width))
    }

    /// The inputs on which a rule is wrong: all of them are tried at 5 bits, and a sample at each real width.
    fn counterexample(rule: &Rule) -> Option<(u32, [i128; 5])> {
        let words = Vec::from_iter(rule.text.split(|c: char| !c.is_alphabetic()));
        let used = Vec::from_iter((0..5).filter(|&at| words.contains(&["x", "y", "z", "c", "d"][at])));
        let every = (0..1i128 << (5 * used.len())).map(|all| {
            let mut inputs = [0; 5];
            used.iter().zip(0..).for_each(|(&at, place)| inputs[at] = all >> (5 * place));
            (5, inputs)
        });
        let mut rng = fastrand::Rng::with_seed(1);
        let sampled = (0..20_000).map(|round| {
            let width = 8 << (round % 4);
            let number = |_| match rng.u8(..4) {
                0 => rng.i128(-2..=width),
                1 => (1 << rng.i128(0..width)) - rng.i128(0..2),
                2 => -1 << rng.i128(0..width),
                _ => rng.i64(..).into(),
            };
            (width as u32, std::array::from_fn(number))
        });
        let mut applied = 0;
        let found = every.chain(sampled).find(|(width, inputs)| {
            let of = |term| compute(term, *width, inputs);
            let applies = of(&rule.pattern).is_some() && rule.guards.iter().all(|guard| of(guard) == Some(1));
            applied += u32::from(applies);
            applies && of(&rule.result) != of(&rule.pattern)
        });
        assert!(applied > 0, "{} never applies", rule.text);
        found
    }

    #[test]
    fn every_rule_is_true() {
        for rule in BY_OPERATION.values().flatten() {
            assert_eq!(counterexample(rule), None, "{}", rule.text);
        }
    }

    #[test]
    fn false_rules_are_caught() {
        for text in ["(x * c) / c => x", "x < (x + 1) => 1", "x / c => x >>s ctz(c) if popcount(c) == 1"] {
            assert!(counterexample(&parse(text)).is_some(), "{text}");
        }
    }
}

//! Guesses which relations of block parameters are worth proving.
//!
//! A parameter is one version of a variable. It is worth relating to whatever the nearby versions are compared with,
//! and to the other variables of the same loop.

use base::HashMap;
use ir::{Block, Cfg, Dominators, ExitKind, Function, Op, SecondaryMap, Value};
use smallvec::{SmallVec, smallvec};

use super::range::Range;
use crate::params;

const MAX_VERSIONS: usize = 10;
const MAX_PARTNERS: usize = 6;
/// A block with more is a large switch's join, or the like.
const MAX_EDGES: usize = 12;
const MAX_PARAMS: usize = 24;

type List = SmallVec<[Value; 4]>;

/// `low <= high + k` on entry to a block. At least one of the two is its parameter.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub low: Value,
    pub high: Value,
    /// The least `k` that is worth trying, or that has not been refuted. Above [`Candidate::LOOSEST`], it is dropped.
    pub floor: i64,
}

impl Candidate {
    pub(super) const LOOSEST: i64 = 16;
}

#[derive(Default)]
pub(super) struct Guesses {
    pub relations: HashMap<Block, Vec<Candidate>>,
    /// What holds of a loop's parameters whatever the path.
    pub ranges: HashMap<Value, Range>,
}

struct Survey<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    /// Each value's block, and its number there if it is a parameter.
    home: SecondaryMap<Value, Option<(Block, u32)>>,
    versions: HashMap<Value, List>,
    partners: HashMap<Value, List>,
    checked: base::HashSet<Value>,
}

pub(super) fn guess(func: &Function, cfg: &Cfg, dom: &Dominators) -> Guesses {
    let mut guesses = Guesses::default();
    let integers = |block: Block| func[block].params.iter().copied().filter(|&param| func[param].ty.is_int());
    let joins = Vec::from_iter(cfg.order[1..].iter().copied().filter(|&block| integers(block).next().is_some()));
    if joins.is_empty() {
        return guesses;
    }
    let survey = Survey::new(func, cfg, &joins);
    for block in joins {
        let preds = cfg.preds(block);
        let latches = &preds[preds.partition_point(|&pred| cfg.rank(pred) < cfg.rank(block))..];
        if !latches.iter().all(|&latch| dom.dominates(block, latch)) {
            continue;
        }
        let variables = Vec::from_iter(integers(block).take(MAX_PARAMS).map(|param| (param, survey.nearby(param))));
        let is_checked = variables.iter().flat_map(|each| &each.1).any(|version| survey.checked.contains(version));
        let mut found = Vec::<Candidate>::new();
        for (param, versions) in variables {
            if !versions.iter().any(|version| survey.partners.contains_key(version)) {
                continue;
            }
            let mut add = |low, high, floor| {
                if low != high && !found.iter().any(|known| (known.low, known.high) == (low, high)) {
                    found.push(Candidate { low, high, floor });
                }
            };
            let rises = if latches.is_empty() { None } else { survey.rises(param) };
            if !latches.is_empty() {
                guesses.ranges.extend(survey.range_by_induction(param).map(|range| (param, range)));
                let start = survey.inputs(param).next().filter(|_| preds.len() == latches.len() + 1);
                match (start, rises) {
                    (Some(start), Some(true)) => add(start, param, 0),
                    (Some(start), Some(false)) => add(param, start, 0),
                    _ => {}
                }
            }
            if !is_checked || preds.len() > MAX_EDGES {
                continue;
            }
            for other in survey.others(dom, block, param, &versions) {
                let floor = match () {
                    () if latches.is_empty() => -Candidate::LOOSEST,
                    () => i64::from(survey.ends_loop(block, param, other)) - 1,
                };
                add(param, other, floor);
                // What only rises stays above its start, which says more.
                if rises != Some(true) || func[block].params.contains(&other) {
                    add(other, param, floor);
                }
            }
        }
        guesses.relations.extend((!found.is_empty()).then_some((block, found)));
    }
    guesses
}

impl<'a> Survey<'a> {
    fn new(func: &'a Function, cfg: &'a Cfg, joins: &[Block]) -> Self {
        let (versions, partners, checked) = Default::default();
        let mut this =
            Self { func, cfg, home: SecondaryMap::with_capacity(func.values.len()), versions, partners, checked };
        for &block in &cfg.order {
            func[block].params.iter().zip(0..).for_each(|(&param, index)| this.home[param] = Some((block, index)));
            func[block].insts.iter().for_each(|&inst| this.home[inst] = Some((block, 0)));
        }
        let link = |lists: &mut HashMap<Value, List>, from: Value, to: Value| {
            let list = lists.entry(from).or_default();
            if list.len() < MAX_VERSIONS && !list.contains(&to) {
                list.push(to);
            }
        };
        for &param in joins.iter().flat_map(|&block| &func[block].params).filter(|&&param| func[param].ty.is_int()) {
            for input in List::from_iter(this.inputs(param).take(MAX_EDGES).filter_map(|input| this.variable(input))) {
                link(&mut this.versions, param, input);
                link(&mut this.versions, input, param);
            }
        }
        for &inst in cfg.order.iter().flat_map(|&block| &func[block].insts) {
            let (op @ (Op::Cmp(_) | Op::BoundsCheck { .. }), &[x, y]) = (func[inst].op, &func[inst].args[..]) else {
                continue;
            };
            for (side, other) in [(x, y), (y, x)] {
                let Some(variable) = this.variable(side).filter(|_| func[side].ty.is_int()) else { continue };
                link(&mut this.partners, variable, func.without_addend(other).0);
                this.checked.extend(matches!(op, Op::BoundsCheck { .. }).then_some(variable));
            }
        }
        this
    }

    fn is_join(&self, value: Value) -> bool {
        self.func[value].op == Op::Param && self.home[value].is_some_and(|home| home.0 != Function::ENTRY)
    }

    fn inputs(&self, param: Value) -> impl Iterator<Item = Value> + use<'a> {
        let (block, index) = self.home[param].unwrap_or((Function::ENTRY, 0));
        params::inputs(self.func, self.cfg, block, index as usize)
    }

    /// The parameter that a value is a step away from.
    fn variable(&self, mut value: Value) -> Option<Value> {
        for _ in 0..4 {
            value = match (self.func[value].op, &self.func[value].args[..]) {
                _ if self.is_join(value) => return Some(value),
                (Op::Add, &[x, y]) if !self.is_join(x) && self.is_join(y) => y,
                (Op::Add | Op::Sub | Op::Shl | Op::Mul | Op::Shr | Op::Sar | Op::Div | Op::UDiv, &[x, _]) => x,
                (Op::SignExtend | Op::ZeroExtend, &[x]) => x,
                _ => return None,
            };
        }
        None
    }

    fn nearby(&self, param: Value) -> List {
        let (mut found, mut next): (List, _) = (smallvec![param], 0);
        while let Some(&version) = found.get(next) {
            next += 1;
            for &other in self.versions.get(&version).into_iter().flatten() {
                if found.len() < MAX_VERSIONS && !found.contains(&other) {
                    found.push(other);
                }
            }
        }
        found
    }

    /// The values to compare a parameter with.
    fn others(&self, dom: &Dominators, block: Block, param: Value, versions: &[Value]) -> List {
        let func = self.func;
        let is_header = self.cfg.is_loop_header(block);
        let is_available = |value: Value| match self.home[value] {
            Some((home, _)) => dom.dominates(home, block) && (home != block || func[value].op == Op::Param),
            // A join learns its range from its edges.
            None => is_header,
        };
        let partners = versions.iter().flat_map(|version| self.partners.get(version)).flatten();
        let siblings = versions.iter().filter_map(|&version| self.home[version]).flat_map(|home| &func[home.0].params);
        let siblings = siblings
            .take(MAX_PARAMS)
            .filter(|&sibling| self.partners.contains_key(sibling) && !versions.contains(sibling));
        let mut found = List::new();
        for &other in partners.chain(siblings) {
            let suits = other != param && func[other].ty == func[param].ty && is_available(other);
            if suits && found.len() < MAX_PARTNERS && !found.contains(&other) {
                found.push(other);
            }
        }
        found
    }

    /// Whether a header's own branch compares the two, so that they will be equal in the end.
    fn ends_loop(&self, header: Block, a: Value, b: Value) -> bool {
        let exit = &self.func[header].exit;
        exit.kind == ExitKind::Branch && [a, b].iter().all(|side| self.func[exit.args[0]].args.contains(side))
    }

    /// Which way a header's parameter seems to move.
    fn rises(&self, param: Value) -> Option<bool> {
        let mut work: List = self.inputs(param).skip(1).take(MAX_EDGES).collect();
        for _ in 0..MAX_VERSIONS {
            let value = work.pop()?;
            match (self.func[value].op, &self.func[value].args[..]) {
                (Op::Add, &[_, step]) => return Some(self.func.as_const(step).is_none_or(|step| step > 0)),
                (Op::Result(_), _) => return Some(true),
                (Op::Sub | Op::Shr | Op::Sar | Op::Div | Op::UDiv, _) => return Some(false),
                _ if value != param && self.is_join(value) => work.extend(self.inputs(value).take(MAX_EDGES)),
                _ => {}
            }
        }
        None
    }

    /// The range of a variable that is only ever set to bounded values; or its low bits, if constants are added to it.
    fn range_by_induction(&self, param: Value) -> Option<Range> {
        let (func, ty) = (self.func, self.func[param].ty);
        let plain = |value: Value| {
            func.as_const(value).map_or(Range::full(func[value].ty), |c| Range::exactly(func[value].ty, c))
        };
        let (mut seen, mut next): (SmallVec<[Value; 16]>, _) = (smallvec![param], 0);
        let (mut range, mut steps) = (None::<Range>, 0);
        while let Some(&value) = seen.get(next) {
            next += 1;
            let inputs: List = match (func[value].op, &func[value].args[..]) {
                _ if self.is_join(value) => self.inputs(value).collect(),
                (Op::Select, &[_, x, y]) => smallvec![x, y],
                (Op::Add, &[x, step]) if let Some(step) = func.as_const(step) => {
                    steps |= step as u64;
                    smallvec![x]
                }
                (op, args) => {
                    let leaf = match (op, args) {
                        (Op::And | Op::Shr | Op::URem | Op::ZeroExtend, &[x, ..]) => {
                            Range::of(op, ty, plain(x), plain(args[args.len() - 1]))
                        }
                        _ => plain(value),
                    };
                    range = Some(range.map_or(leaf, |known| known.union(leaf)));
                    continue;
                }
            };
            for input in inputs {
                if seen.len() > 3 * MAX_VERSIONS {
                    return None;
                }
                seen.extend((!seen.contains(&input)).then_some(input));
            }
        }
        let any = range?.bits | steps;
        if steps == 0 { range } else { Some(Range::with_bits(ty, any | any.wrapping_neg())) }
    }
}

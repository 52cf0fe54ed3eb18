//! Puts loops that do several iterations at once, in the lanes of vectors, ahead of a plain loop, which does the rest.
//!
//! It takes the loops that [`super::version`] has freed of checks. [`reduction`] finds their accumulators, [`recipe`]
//! translates one iteration, this file tests at run time what the translation assumes, and [`builder`] writes the loops.
//! [`scan`] does so for loops that can end early.
//! Results are the same to the bit: only integers are summed out of order, and no byte is touched that lies outside
//! what the plain loop covers.

mod builder;
mod lanes;
mod recipe;
mod reduction;
mod scan;

use ir::{Cond, Function, Op, Ty, Value};

use self::recipe::Recipe;
use super::preview::{Preview, Sweep};
use super::progress::{Progress, Test};
use super::{Shape, may_grow};
use crate::alias::{Aliases, Region};
use crate::{Program, VectorSet};

const MAX_OVERLAP_TESTS: usize = 12;
/// A recipe is repeated in the main loop for as long as that stays within this cost.
const UNROLLED_COST: usize = 24;

type Refusal = &'static str;

/// A loop's form for one kind of processor.
struct Version {
    set: VectorSet,
    lanes: u32,
    /// In instructions, for that many iterations.
    cost: usize,
}

/// Two accesses of which one writes.
enum Hazard {
    /// They move together, and the later must not be a few iterations ahead of the earlier.
    Near(Sweep, Sweep),
    Crossing(Sweep, Sweep),
}

pub(crate) fn run(func: &mut Function, program: &dyn Program) -> bool {
    let shapes = if may_grow(func) { Shape::all(func) } else { Vec::new() };
    let (mut changed, mut aliases) = (false, None);
    for shape in shapes {
        let outcome = vectorize(func, program, &mut aliases, &shape);
        changed |= outcome.is_ok();
        func.explain(func[shape.header].exit.args[0], |_| match outcome {
            Ok(lanes) => format!("loop vectorized: {lanes} lanes"),
            Err(refusal) => format!("loop not vectorized: {refusal}"),
        });
    }
    changed
}

/// Gives the number of lanes.
fn vectorize(
    func: &mut Function,
    program: &dyn Program,
    aliases: &mut Option<Aliases>,
    shape: &Shape,
) -> Result<u32, Refusal> {
    if !shape.is_self_contained(func) {
        return Err("it makes a call");
    }
    let progress = Progress::new(func, shape, |_| false);
    let test = progress.test(func).ok_or("the number of iterations is not known when it starts")?;
    let recipe = Recipe::new(func, &progress)?;
    let versions = versions(program, &recipe, shape.size - shape.blocks.len());
    let lanes = versions.first().ok_or("it would be no faster")?.lanes;
    if recipe.stop.is_some() {
        return scan::build(func, shape, test, &recipe, &versions).map(|()| lanes);
    }
    let aliases = aliases.get_or_insert_with(|| Aliases::new(func, &ir::Cfg::new(func)));
    let hazards = hazards(func, aliases, &progress, lanes)?;

    let mut preview = Preview::new(func, &progress);
    let fewest = versions[0].stages().fold(lanes, |fewest, stage| stage.0.min(fewest));
    let count = count(&mut preview, test, &recipe, fewest);
    preview.forbid_wrapping();
    hazards.iter().for_each(|hazard| exclude(&mut preview, hazard, lanes));
    builder::for_each_version(preview, &recipe, &versions, |builder, version| {
        let mut state = shape.starts.clone();
        state.push(count);
        // The code for old processors is kept small.
        for (lanes, parts) in version.stages().filter(|&stage| version.lanes == lanes || stage == (version.lanes, 1)) {
            state = builder.stage(&state, lanes, parts);
        }
        builder.finish(&state[..state.len() - 1]);
    });
    Ok(lanes)
}

/// The versions that beat an iteration of `scalar_cost` instructions, up to one that every processor can run.
fn versions(program: &dyn Program, recipe: &Recipe, scalar_cost: usize) -> Vec<Version> {
    let mut versions = Vec::new();
    for set in program.vector_sets() {
        // A link in a chain can take twice as long as a scalar one, which the few lanes of a later set do not make up for.
        let delay = if versions.is_empty() { 0 } else { 2 * recipe.longest_chain(&set) };
        let pays = |&(lanes, cost): &(u32, usize)| {
            4 * (cost + 2) <= 3 * lanes as usize * scalar_cost && delay < lanes as usize
        };
        let Some((lanes, cost)) = recipe.measure(&set).filter(pays) else { break };
        versions.push(Version { set, lanes, cost });
        if set.flag.is_none() {
            break;
        }
    }
    versions
}

impl Version {
    /// The loops that run one after the other: the lanes of each, and how often it repeats the recipe.
    fn stages(&self) -> impl Iterator<Item = (u32, usize)> {
        let unrolled = [4, 2].into_iter().find(|parts| parts * self.cost <= UNROLLED_COST);
        let tail = (self.lanes >= 16).then_some((self.lanes / 4, 1));
        unrolled.map(|parts| (self.lanes, parts)).into_iter().chain([(self.lanes, 1)]).chain(tail)
    }
}

/// How many iterations the vectors may do: at least `lanes`.
fn count(preview: &mut Preview<'_>, test: Test, recipe: &Recipe, lanes: u32) -> Value {
    let fewest = i64::from(lanes) + i64::from(recipe.has_gaps);
    let mut last = preview.count(test, fewest);
    for &limit in &recipe.limits {
        let other = preview.count(limit, fewest);
        let is_less = preview.c.cmp(Cond::Lt, other, last);
        last = preview.c.select(is_less, other, last);
    }
    preview.last = Some(last);
    // A load with gaps reads up to the element of the next iteration, so there must be one.
    preview.c.binary_imm(Op::Add, last, (!recipe.has_gaps).into())
}

fn hazards(func: &Function, aliases: &Aliases, progress: &Progress<'_>, lanes: u32) -> Result<Vec<Hazard>, Refusal> {
    let access = |inst| Some((inst, Region::read_by(func, inst).or(Region::written_by(func, inst))?));
    let accesses = Vec::from_iter(progress.shape.insts(func).filter_map(access));
    let step = |inst: Value| progress.step(func[inst].args[0]).unwrap_or(0);
    let (mut hazards, mut sweeps, mut crossing) = (Vec::new(), Vec::new(), Vec::new());
    for (place, &(later, b)) in accesses.iter().enumerate() {
        for &(earlier, a) in &accesses[..place] {
            if [earlier, later].iter().all(|&inst| func[inst].ty != Ty::Void) {
                continue;
            }
            let (first, second) = (Sweep::of(func, earlier, a), Sweep::of(func, later, b));
            if a.shares_base(&b) {
                let is_ahead = (1..step(later) * i64::from(lanes)).contains(&(b.offset - a.offset));
                if is_ahead || (step(later) == 0 && aliases.may_overlap(func, &a, &b)) {
                    return Err("an iteration depends on memory that an earlier one writes");
                }
            } else if !aliases.may_overlap(func, &a, &b) {
            } else if step(earlier) == step(later) && step(later) != 0 {
                hazards.push(Hazard::Near(first, second));
            } else {
                let pair = (first.add_to(&mut sweeps), second.add_to(&mut sweeps));
                crossing.extend((!crossing.contains(&pair)).then_some(pair));
            }
        }
    }
    hazards.extend(crossing.into_iter().map(|(a, b)| Hazard::Crossing(sweeps[a], sweeps[b])));
    if hazards.len() > MAX_OVERLAP_TESTS { Err("too many slices may overlap") } else { Ok(hazards) }
}

fn exclude(preview: &mut Preview<'_>, hazard: &Hazard, lanes: u32) {
    match hazard {
        Hazard::Crossing(a, b) => preview.require_apart(a, b),
        Hazard::Near(earlier, later) => {
            let width = preview.progress.step(later.address()).unwrap_or(0) * i64::from(lanes);
            let (earlier, later) = (preview.start(earlier), preview.start(later));
            let lead = preview.c.binary(Op::Sub, later, earlier);
            let (lead, unsafe_leads) = (preview.c.binary_imm(Op::Add, lead, -1), preview.c.word(width - 1));
            preview.require_that(Cond::BelowEq, unsafe_leads, lead);
        }
    }
}

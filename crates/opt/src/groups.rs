//! Vectorizes straight code: stores of neighbouring elements whose values are computed alike.
//!
//! ~~~text
//! p.x += q.x; p.y += q.y; p.z += q.z; p.w += q.w   =>   two loads, one addition and one store
//! ~~~
//!
//! All of a group moves down to its last store, so nothing in between may see the difference. Where a load may read what
//! an earlier store of the group has written, that is tested at run time, and the scalar code stays for when it does.

use base::{HashMap, HashSet};
use ir::{
    Blob, Block, Cfg, Cond, Cursor, Effect, Function, Loops, Op, SecondaryMap, Sym, SymKind, Ty, Value, VectorOp,
};

use crate::alias::{Aliases, Region};
use crate::loops::may_grow;
use crate::memcombine::count_uses;
use crate::{Program, VectorSet};

const MIN_LANES: usize = 4;
const MAX_BYTES: usize = 64;
/// Limits that keep the pass linear, and a group in the registers.
const MAX_PACKS: usize = 12;
const MAX_SPAN: usize = 512;
const OVERLAP_TEST_COST: usize = 4;

/// One value for each lane.
enum Pack {
    Same(Value),
    Constants(Vec<u8>),
    /// Of neighbours, the lowest first.
    Loads(Vec<Value>),
    /// With the earlier packs that are its operands, and the count of a shift.
    Operation(VectorOp, Vec<usize>, Option<Value>),
}

struct Group {
    lane: Ty,
    /// The lowest first.
    stores: Vec<Value>,
    /// The last is what is stored.
    packs: Vec<Pack>,
    /// The instructions that the vectors replace.
    members: HashSet<Value>,
    /// The first loads of the packs that must be tested for overlap with the stores.
    doubts: Vec<Value>,
}

/// Looks for the groups of one block.
struct Finder<'a> {
    func: &'a Function,
    set: &'a VectorSet,
    aliases: &'a Aliases,
    uses: &'a SecondaryMap<Value, u32>,
    insts: &'a [Value],
    places: HashMap<Value, usize>,
}

pub(crate) fn run(func: &mut Function, program: &dyn Program) -> bool {
    let has_stores = |block: Block| {
        func[block].insts.iter().filter(|&&inst| stored_lane(func, inst).is_some()).nth(MIN_LANES - 1).is_some()
    };
    let mut rows = Vec::from_iter(func.blocks.keys().filter(|&b| has_stores(b)).map(|b| (b, neighbours(func, b))));
    rows.retain(|(_, rows)| !rows.is_empty());
    if rows.is_empty() || !may_grow(func) {
        return false;
    }
    let Some(set) = program.vector_sets().into_iter().rfind(|set| set.flag.is_none()) else { return false };
    let cfg = Cfg::new(func);
    let (aliases, uses, cold) = (Aliases::new(func, &cfg), count_uses(func), Loops::cold_blocks(func, &cfg));
    let mut found = Vec::new();
    for (block, rows) in rows.into_iter().filter(|&(block, _)| !cold[block]) {
        let insts = &func[block].insts[..];
        let places = insts.iter().copied().zip(0..).collect();
        let finder = Finder { func, set: &set, aliases: &aliases, uses: &uses, insts, places };
        let mut groups = Vec::from_iter(rows.into_iter().filter_map(|stores| finder.group(stores)));
        groups.sort_by_key(|(span, _)| span[0]);
        // Each was checked as if nothing else moved.
        groups.dedup_by(|later, earlier| later.0[0] <= earlier.0[1]);
        found.extend((!groups.is_empty()).then_some((block, groups)));
    }
    let changed = !found.is_empty();
    for (block, groups) in found {
        let (insts, exit) = (std::mem::take(&mut func[block].insts), std::mem::take(&mut func[block].exit));
        let (mut c, mut done) = (Cursor::new(func, block), 0);
        for ([_, last], group) in groups {
            let (members, others): (Vec<_>, Vec<_>) =
                insts[done..=last].iter().partition(|i| group.members.contains(i));
            c.func[c.block].insts.extend(others);
            c.loc = c.func[insts[last]].loc;
            group.write(&mut c, set.ty, members);
            done = last + 1;
        }
        c.func[c.block].insts.extend(&insts[done..]);
        c.func[c.block].exit = exit;
    }
    changed
}

fn stored_lane(func: &Function, inst: Value) -> Option<Ty> {
    let Op::Store { .. } = func[inst].op else { return None };
    Some(func[func[inst].args[1]].ty).filter(|ty| ty.is_int() || ty.is_float())
}

fn follows(earlier: &Region, later: &Region) -> bool {
    earlier.shares_base(later) && earlier.ty == later.ty && earlier.end() == later.offset
}

/// The rows of stores in a block that cover neighbouring elements.
fn neighbours(func: &Function, block: Block) -> Vec<Vec<Value>> {
    let stores = func[block].insts.iter().copied().filter(|&inst| stored_lane(func, inst).is_some());
    let mut stores = Vec::from_iter(stores.filter_map(|store| Some((Region::written_by(func, store)?, store))));
    stores.sort_by_key(|(region, _)| (region.base, region.index, region.offset));
    let rows =
        stores.chunk_by(|a, b| follows(&a.0, &b.0)).flat_map(|row| row.chunks(MAX_BYTES / row[0].0.size as usize));
    rows.filter(|row| row.len() >= MIN_LANES).map(|row| row.iter().map(|store| store.1).collect()).collect()
}

impl Finder<'_> {
    /// Also gives the places of its first and last instructions.
    fn group(&self, mut stores: Vec<Value>) -> Option<([usize; 2], Group)> {
        let (func, lane) = (self.func, stored_lane(self.func, stores[0])?);
        let per_vector = (self.set.ty.bytes() / lane.bytes()) as usize;
        stores.truncate(stores.len() / per_vector * per_vector);
        if stores.len() < MIN_LANES {
            return None;
        }
        let values = Vec::from_iter(stores.iter().map(|&store| func[store].args[1]));
        let members = stores.iter().copied().collect();
        let mut group = Group { lane, stores, packs: Vec::new(), members, doubts: Vec::new() };
        self.pack(&mut group, &mut HashMap::default(), values, 0)?;

        let mut inner_uses = HashMap::<Value, u32>::default();
        let operands = group.members.iter().flat_map(|&member| match func[member].op {
            Op::Load { .. } | Op::Store { .. } => &func[member].args[1..],
            _ => &func[member].args[..],
        });
        operands.for_each(|&operand| *inner_uses.entry(operand).or_default() += 1);
        let is_inside = |member: &Value| inner_uses.get(member).copied().unwrap_or(0) == self.uses[*member];
        let splats_member = |pack: &Pack| matches!(pack, Pack::Same(value) if group.members.contains(value));
        if !group.members.iter().all(is_inside) || group.packs.iter().any(splats_member) {
            return None;
        }
        let places = || group.members.iter().map(|member| self.places[member]);
        let span = [places().min()?, places().max()?];
        group.doubts = self.doubts(&group, span)?;
        self.pays(&group, group.stores.len() / per_vector)?.then_some((span, group))
    }

    fn pack(
        &self,
        group: &mut Group,
        known: &mut HashMap<Vec<Value>, usize>,
        values: Vec<Value>,
        depth: usize,
    ) -> Option<usize> {
        if let Some(&index) = known.get(&values) {
            return Some(index);
        }
        let (func, size) = (self.func, group.lane.bytes() as usize);
        let is_alike = |value: &Value| match (func[*value].op, func[values[0]].op) {
            _ if !self.places.contains_key(value) => false,
            (Op::Load { .. }, Op::Load { .. }) => true,
            (op, first) => op == first,
        };
        let pack = if values.iter().all(|&value| value == values[0]) {
            Pack::Same(values[0])
        } else if let Some(bits) = values.iter().map(|&value| func.as_const(value)).collect::<Option<Vec<_>>>() {
            Pack::Constants(bits.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect())
        } else if depth + group.packs.len() >= MAX_PACKS || !values.iter().all(is_alike) {
            return None;
        } else if let Some(read) = values.iter().map(|&load| Region::read_by(func, load)).collect::<Option<Vec<_>>>() {
            group.members.extend(&values);
            read.is_sorted_by(follows).then(|| Pack::Loads(values.clone()))?
        } else {
            group.members.extend(&values);
            let op = vector_form(func[values[0]].op, group.lane)?;
            let mut columns = self.operands(&values);
            let count = matches!(op, VectorOp::Shl | VectorOp::Shr | VectorOp::Sar).then(|| columns.remove(1));
            let is_uniform = |counts: &Vec<Value>| {
                counts.iter().all(|&count| count == counts[0])
                    && func.as_const(counts[0]).is_some_and(|count| (0..group.lane.bits().into()).contains(&count))
            };
            if !count.as_ref().is_none_or(is_uniform) {
                return None;
            }
            let operands = columns.into_iter().map(|column| self.pack(group, known, column, depth + 1));
            Pack::Operation(op, operands.collect::<Option<_>>()?, count.map(|counts| counts[0]))
        };
        group.packs.push(pack);
        Some(*known.entry(values).or_insert(group.packs.len() - 1))
    }

    /// Each operand of the values, for all of them. Those that commute are put in the order of the first value's.
    fn operands(&self, values: &[Value]) -> Vec<Vec<Value>> {
        let (func, first) = (self.func, &self.func[values[0]]);
        let resembles = |x: Value, y: Value| match (Region::read_by(func, x), Region::read_by(func, y)) {
            _ if x == y => 2,
            (Some(x), Some(y)) => u8::from(x.shares_base(&y)),
            _ => u8::from(std::mem::discriminant(&func[x].op) == std::mem::discriminant(&func[y].op)),
        };
        let mut columns = vec![Vec::new(); first.args.len()];
        for &value in values {
            let mut args = func[value].args.clone();
            let fit = |x: usize, y: usize| resembles(args[x], first.args[0]) + resembles(args[y], first.args[1]);
            if first.op.is_commutative() && fit(1, 0) > fit(0, 1) {
                args.reverse();
            }
            columns.iter_mut().zip(args).for_each(|(column, arg)| column.push(arg));
        }
        columns
    }

    /// None if the members cannot move down to the end of the span.
    fn doubts(&self, group: &Group, [first, last]: [usize; 2]) -> Option<Vec<Value>> {
        let (func, mut doubts) = (self.func, Vec::new());
        let (mut read, mut written) = (Vec::new(), Vec::new());
        let meets = |region: Option<Region>, passed: &[Region]| {
            region.is_some_and(|region| passed.iter().any(|other| self.aliases.may_overlap(func, &region, other)))
        };
        for &inst in self.insts[first..=last].get(..).filter(|span| span.len() <= MAX_SPAN)? {
            let (reads, writes) = (Region::read_by(func, inst), Region::written_by(func, inst));
            if group.members.contains(&inst) {
                if meets(reads, &written) {
                    let holds = |pack: &&Pack| matches!(pack, Pack::Loads(loads) if loads.contains(&inst));
                    for pack in group.packs.iter().filter(holds) {
                        let Pack::Loads(loads) = pack else { continue };
                        doubts.extend((!doubts.contains(&loads[0])).then_some(loads[0]));
                    }
                    reads.filter(|region| !region.shares_base(&written[0]))?;
                }
                read.extend(reads);
                written.extend(writes);
                continue;
            }
            let passes = match func[inst].op.effect() {
                _ if reads.or(writes).is_some() => {
                    !meets(reads, &written) && !meets(writes, &written) && !meets(writes, &read)
                }
                Effect::Pure | Effect::Guarded => true,
                Effect::Checks => written.is_empty(),
                _ => false,
            };
            passes.then_some(())?;
        }
        // A wide load of what narrow stores have just written must wait for them to reach the cache.
        let recent = self.insts[first.saturating_sub(MAX_SPAN)..first].iter();
        let mut recent = recent.filter(|&&inst| stored_lane(func, inst).is_some());
        let stalls = |&store: &Value| {
            Region::written_by(func, store).is_some_and(|store| read.iter().any(|load| load.contains(&store)))
        };
        (!recent.any(stalls)).then_some(doubts)
    }

    /// None if an operation is missing.
    fn pays(&self, group: &Group, vectors: usize) -> Option<bool> {
        let cost = |op| (self.set.cost)(op, group.lane);
        let (mut vector, mut computes) = (vectors + OVERLAP_TEST_COST * group.doubts.len(), false);
        for pack in &group.packs {
            vector += match *pack {
                Pack::Same(_) => cost(VectorOp::Splat)?,
                Pack::Constants(_) | Pack::Loads(_) => vectors,
                Pack::Operation(op, ..) => {
                    computes = true;
                    vectors * cost(op)?
                }
            };
        }
        // Scalar code has one load for free in each operation.
        Some(computes && 3 * vector <= 2 * (group.members.len() - group.stores.len()))
    }
}

fn vector_form(op: Op, lane: Ty) -> Option<VectorOp> {
    Some(match op {
        Op::Add => VectorOp::Add,
        Op::Sub => VectorOp::Sub,
        Op::Mul => VectorOp::Mul,
        Op::Div if lane.is_float() => VectorOp::Div,
        Op::Sqrt => VectorOp::Sqrt,
        Op::And => VectorOp::And,
        Op::Or => VectorOp::Or,
        Op::Xor => VectorOp::Xor,
        Op::Shl => VectorOp::Shl,
        Op::Shr => VectorOp::Shr,
        Op::Sar => VectorOp::Sar,
        _ => return None,
    })
}

/// The address of a load or a store, and some bytes more.
fn address(c: &mut Cursor<'_>, access: Value, more: usize) -> Value {
    let (Op::Load { offset, .. } | Op::Store { offset, .. }) = c.func[access].op else { unreachable!("not an access") };
    c.offset(c.func[access].args[0], i64::from(offset) + more as i64)
}

impl Group {
    /// `members` are in their order.
    fn write(&self, c: &mut Cursor<'_>, ty: Ty, members: Vec<Value>) {
        let (size, lanes) = (self.stores.len() * self.lane.bytes() as usize, self.stores.len());
        c.func.explain(self.stores[0], |_| format!("vectorized with its neighbours: {lanes} lanes"));
        if self.doubts.is_empty() {
            return self.write_vectors(c, ty, size);
        }
        let (scalar, done) = (c.cold_block(), c.new_block());
        for &load in &self.doubts {
            let ends = [(self.stores[0], size - 1), (load, 0)].map(|(access, more)| address(c, access, more));
            let [last_written, first_read] = ends.map(|end| c.reinterpret(end, Ty::I64));
            let distance = c.binary(Op::Sub, last_written, first_read);
            let overlaps = c.cmp_imm(Cond::Below, distance, 2 * size as i64 - 1);
            c.jump_if(overlaps, scalar, &[]);
        }
        self.write_vectors(c, ty, size);
        c.jump(done, &[]);
        c.block = scalar;
        c.func[scalar].insts = members;
        c.enter(done, &[]);
    }

    /// Every load comes before the first store.
    fn write_vectors(&self, c: &mut Cursor<'_>, ty: Ty, size: usize) {
        let (width, mut first, mut results) = (ty.bytes() as usize, Vec::new(), Vec::new());
        let vector = |c: &mut Cursor<'_>, op, args: &[Value]| c.emit(Op::Vector(op, self.lane), ty, args);
        c.effect(Op::Vector(VectorOp::Enter, ty), &[]);
        for start in (0..size).step_by(width) {
            let mut made = Vec::new();
            for pack in &self.packs {
                let (op, args) = match pack {
                    Pack::Same(_) if start > 0 => {
                        made.push(first[made.len()]);
                        continue;
                    }
                    &Pack::Same(value) => (VectorOp::Splat, vec![value]),
                    Pack::Constants(bytes) => {
                        let blob = Blob { bytes: bytes[start..][..width].into(), addresses: Vec::new() };
                        (VectorOp::Load(width as u8), vec![c.address(Sym::new(SymKind::Constant(Box::new(blob))))])
                    }
                    Pack::Loads(loads) => (VectorOp::Load(width as u8), vec![address(c, loads[0], start)]),
                    Pack::Operation(op, packs, count) => {
                        (*op, packs.iter().map(|&at| made[at]).chain(*count).collect())
                    }
                };
                made.push(vector(c, op, &args));
            }
            results.push((start, made[made.len() - 1]));
            first = made;
        }
        for (start, result) in results {
            let to = address(c, self.stores[0], start);
            c.effect(Op::Vector(VectorOp::Store(width as u8), self.lane), &[to, result]);
        }
        c.effect(Op::Vector(VectorOp::Leave, ty), &[]);
    }
}

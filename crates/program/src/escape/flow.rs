//! Follows the pointers of one function.

use base::{HashMap, HashSet};
use ir::{
    Atomic, Block, Callee, Cfg, Dominators, ExitKind, Flow, Function, Loops, Op, Origin, SecondaryMap, Shape, Sym, Ty,
    Value,
};

use super::graph::{Edge, Graph, Place, Source};
use super::read_only::{self, Findings};
use super::{Input, Leak, Sink, Summary};

/// The largest declared variable, and the largest other object, that may be in a frame.
const MAX_VARIABLE: u64 = 128 << 10;
const MAX_OBJECT: u64 = 64 << 10;
pub(super) const HEAP: Place = 0;

/// Gives the function's summary and the allocations that must be on the heap.
pub(super) fn analyze<'a>(
    func: &'a Function,
    summary_of: &'a dyn Fn(Sym) -> Option<&'a Summary>,
) -> (Summary, HashSet<Value>) {
    let cfg = Cfg::new(func);
    let (flows, written_params) = connect(func, &cfg, summary_of, false);
    let (leaks, outliving) = flows.solve(&cfg);
    (Summary { leaks, written_params, only_reads: false }, outliving)
}

/// What has made an edge: an instruction or else the exit of the block, perhaps by a leak in a callee's summary.
#[derive(Clone, Copy)]
pub(super) struct Cause {
    pub block: Block,
    pub inst: Option<Value>,
    pub passage: Option<(Sym, Leak)>,
}

/// A function's graph, with all that is needed to tell why something escapes.
pub(super) struct Chart {
    pub graph: Graph,
    pub causes: HashMap<Edge, Vec<Cause>>,
    pub inputs: Vec<(Input, Place)>,
    pub sinks: Vec<(Sink, Place)>,
    /// The contents of each object.
    pub objects: HashMap<Value, Place>,
    pub on_heap: Vec<(Place, Value)>,
    /// See [`Flows::find_repeated`].
    pub repeated: HashSet<Value>,
}

pub(super) fn chart<'a>(func: &'a Function, summary_of: &'a dyn Fn(Sym) -> Option<&'a Summary>) -> Chart {
    let cfg = Cfg::new(func);
    let (flows, mut repeated) = (connect(func, &cfg, summary_of, true).0, HashSet::default());
    let outliving = flows.solve(&cfg).1;
    flows.find_repeated(&cfg, &mut repeated);
    let on_heap = flows.objects.iter().filter(|o| outliving.contains(&o.value) || is_of_unknown_size(func, o.value));
    Chart {
        on_heap: on_heap.map(|object| (object.contents, object.value)).collect(),
        objects: flows.objects.iter().map(|object| (object.value, object.contents)).collect(),
        inputs: flows.inputs.iter().map(|&(_, input, place)| (input, place)).collect(),
        graph: flows.graph,
        causes: flows.causes.unwrap_or_default(),
        sinks: flows.sinks,
        repeated,
    }
}

/// Builds the graph. Also gives [`Findings::written_params`].
fn connect<'a>(
    func: &'a Function,
    cfg: &Cfg,
    summary_of: &'a dyn Fn(Sym) -> Option<&'a Summary>,
    with_causes: bool,
) -> (Flows<'a>, u64) {
    let mut graph = Graph::default();
    graph.add_place();
    let mut this = Flows {
        func,
        summary_of,
        graph,
        sources: SecondaryMap::with_capacity(func.values.len()),
        inputs: Vec::new(),
        sinks: Vec::new(),
        objects: Vec::new(),
        handed_on: handed_on(func, cfg),
        cause: Cause { block: Function::ENTRY, inst: None, passage: None },
        causes: with_causes.then(HashMap::default),
    };
    for (&param, index) in func[Function::ENTRY].params.iter().zip(0..) {
        this.add_input(param, Input::Param(index));
    }
    for &block in &cfg.order[1..] {
        func[block].params.iter().for_each(|&param| _ = this.add_value(param));
    }
    for &block in &cfg.order {
        func[block].insts.iter().enumerate().for_each(|(index, &inst)| this.visit(block, index, inst));
        this.visit_exit(block);
    }
    cfg.order.iter().for_each(|&block| this.widen_joins(block));
    // Bytes that are those of a string keep it in use.
    let Findings { written_params, needless_copies } = read_only::analyze(func, summary_of);
    let shared = HashSet::from_iter(needless_copies);
    for inst in func.insts().take_while(|_| !shared.is_empty()).filter(|&inst| func[inst].op == Op::Result(0)) {
        if let (call, Some(bytes)) = (func[inst].args[0], this.sources[inst])
            && shared.contains(&call)
        {
            this.cause.inst = Some(call);
            this.flow(bytes.place, func[call].args[1], 0);
        }
    }
    (this, written_params)
}

/// The closures that are used for more than being called here.
fn handed_on(func: &Function, cfg: &Cfg) -> HashSet<Value> {
    let operands = |&inst: &Value| {
        let called = matches!(func[inst].op, Op::Call { callee: Callee::KnownClosure(_), .. });
        func[inst].args[usize::from(called)..].iter().copied()
    };
    let uses =
        cfg.order.iter().flat_map(|&block| func[block].insts.iter().flat_map(operands).chain(func[block].exit.uses()));
    uses.filter(|&value| matches!(func[value].op, Op::MakeClosure { .. })).collect()
}

struct Object {
    value: Value,
    contents: Place,
    block: Block,
}

struct Flows<'a> {
    func: &'a Function,
    summary_of: &'a dyn Fn(Sym) -> Option<&'a Summary>,
    graph: Graph,
    /// None for a value that cannot point into any frame that this analysis answers for.
    sources: SecondaryMap<Value, Option<Source>>,
    inputs: Vec<(Value, Input, Place)>,
    sinks: Vec<(Sink, Place)>,
    objects: Vec<Object>,
    handed_on: HashSet<Value>,
    /// Of the edges that are added now.
    cause: Cause,
    causes: Option<HashMap<Edge, Vec<Cause>>>,
}

impl Flows<'_> {
    fn add_value(&mut self, value: Value) -> Option<Place> {
        let place = (self.func[value].ty == Ty::Ptr).then(|| self.graph.add_place())?;
        self.sources[value] = Some(Source { place, derefs: 0 });
        Some(place)
    }

    fn add_input(&mut self, value: Value, input: Input) {
        let place = self.add_value(value);
        self.inputs.extend(place.map(|place| (value, input, place)));
    }

    fn add_object(&mut self, value: Value, block: Block) -> Place {
        let contents = self.graph.add_place();
        self.sources[value] = Some(Source { place: contents, derefs: -1 });
        self.objects.push(Object { value, contents, block });
        contents
    }

    fn sink(&mut self, sink: Sink) -> Place {
        self.sinks.iter().find(|known| known.0 == sink).map(|known| known.1).unwrap_or_else(|| {
            let place = self.graph.add_place();
            self.sinks.push((sink, place));
            place
        })
    }

    fn flow(&mut self, to: Place, value: Value, derefs: i8) {
        if let Some(source) = self.sources[value] {
            self.graph.flow(to, source.deref(derefs));
            if let Some(causes) = &mut self.causes {
                causes.entry((to, source.deref(derefs))).or_default().push(self.cause);
            }
        }
    }

    fn observe(&mut self, value: Value, derefs: i8) {
        if self.sources[value].is_some() {
            let sink = self.sink(Sink::Number);
            self.flow(sink, value, derefs);
        }
    }

    /// Records that `value`, after `derefs` dereferences, is written to memory at `address`.
    fn store(&mut self, address: Value, value: Value, derefs: i8) {
        if self.sources[value].is_none() {
            return;
        }
        let (func, root) = (self.func, self.func.root(address));
        // Moving a pointer within one object gives it no new way out.
        let origin = func.root(value);
        let moves_within = match derefs {
            0 => matches!(func[origin].op, Op::Load { .. }) && func.root(func[origin].args[0]) == root,
            _ => derefs == 1 && origin == root,
        };
        let input = self.inputs.iter().find(|input| input.0 == root).map(|&(_, input, place)| (input, place));
        let to = match (self.sources[root], input) {
            _ if moves_within => return,
            (Some(Source { place, derefs: -1 }), _) => place,
            (_, Some((input, _))) if !func.is_in_frame(root) => self.sink(Sink::Through(input)),
            _ => HEAP,
        };
        self.flow(to, value, derefs);
    }

    fn visit(&mut self, block: Block, index: usize, inst: Value) {
        let func = self.func;
        self.cause = Cause { block, inst: Some(inst), passage: None };
        let (args, is_pointer) = (&func[inst].args[..], func[inst].ty == Ty::Ptr);
        match func[inst].op {
            Op::PtrAdd => self.sources[inst] = self.sources[args[0]],
            Op::PtrToInt => self.observe(args[0], 0),
            Op::IntToPtr => self.sources[inst] = args.get(1).and_then(|&base| self.sources[base]),
            Op::Load { .. } if is_pointer => self.sources[inst] = self.sources[args[0]].map(|address| address.deref(1)),
            Op::Select => self
                .add_value(inst)
                .into_iter()
                .for_each(|place| args[1..].iter().for_each(|&arm| self.flow(place, arm, 0))),
            Op::Capture(index) => self.add_input(inst, Input::Capture(index)),
            Op::Store { .. } => self.store(args[0], args[1], 0),
            Op::Move { ty, .. } if ty.has_pointers() => self.store(args[0], args[1], 1),
            Op::Escape { contents } => self.flow(HEAP, args[0], contents.into()),
            Op::Atomic(Atomic::Publish) => {}
            Op::Atomic(atomic) => {
                args[1..].iter().filter(|_| atomic != Atomic::Load).for_each(|&value| self.flow(HEAP, value, 0));
                self.sources[inst] = self.sources[args[0]].filter(|_| is_pointer).map(|address| address.deref(1));
            }
            Op::New { .. } | Op::Slot { .. } | Op::Scratch(_) | Op::MakeSlice(_) => _ = self.add_object(inst, block),
            Op::Box(_) | Op::MakeClosure { .. } => {
                let contents = self.add_object(inst, block);
                args.iter().for_each(|&part| self.flow(contents, part, 0));
                // Whoever calls it keeps what it returns, and passes what may be on the heap.
                if let Op::MakeClosure { code, .. } = func[inst].op
                    && self.handed_on.contains(&inst)
                {
                    self.apply(code, &[], args, &|_| Some(HEAP));
                }
            }
            Op::Call { callee, sig } => self.visit_call(block, index, callee, sig),
            _ => {}
        }
    }

    fn visit_call(&mut self, block: Block, index: usize, callee: Callee, sig: types::Type) {
        let (func, Some(sig)) = (self.func, sig.signature()) else { return };
        let call = func[block].insts[index];
        let mut results = HashMap::default();
        for &inst in &func[block].insts[index + 1..] {
            let Op::Result(number) = func[inst].op else { break };
            // A result in memory is an object of this frame, and the callee's summary speaks of its contents.
            let in_memory =
                func[inst].ty == Ty::Ptr && Shape::in_memory(&sig.results).nth(number as usize).flatten().is_some();
            let place = if in_memory { Some(self.add_object(inst, block)) } else { self.add_value(inst) };
            results.extend(place.map(|place| (number, place)));
        }

        let (leading, args) = func[call].args.split_at(callee.leading_operands());
        let result = |number| results.get(&number).copied();
        let known = match callee {
            Callee::Borrowing(_) => {
                args.iter().for_each(|&arg| self.observe(arg, 0));
                true
            }
            Callee::Helper(helper) => {
                for flow in helper.flows() {
                    match *flow {
                        Flow::Keeps(at) => self.flow(HEAP, args[usize::from(at)], 0),
                        Flow::KeepsContents(at) => self.flow(HEAP, args[usize::from(at)], 1),
                        Flow::Returns(at) => {
                            result(0).into_iter().for_each(|to| self.flow(to, args[usize::from(at)], 0))
                        }
                    }
                }
                true
            }
            Callee::Static(code) => self.apply(code, args, &[], &result),
            Callee::KnownClosure(code) if matches!(func[leading[0]].op, Op::MakeClosure { .. }) => {
                self.apply(code, args, &func[leading[0]].args, &result)
            }
            // Whoever made the closure has answered for its captures.
            Callee::KnownClosure(code) => self.apply(code, args, &[], &result),
            _ => false,
        };
        if !known {
            for (&arg, in_memory) in args.iter().zip(Shape::in_memory(&sig.params)) {
                self.flow(HEAP, arg, in_memory.is_some().into());
            }
        }
    }

    /// Applies a function's summary to the operands that are known. Returns false if it has none; its captures then
    /// escape.
    fn apply(&mut self, code: Sym, args: &[Value], captures: &[Value], result: &dyn Fn(u32) -> Option<Place>) -> bool {
        let Some(summary) = (self.summary_of)(code) else {
            captures.iter().for_each(|&capture| self.flow(HEAP, capture, 0));
            return false;
        };
        let operand = |input| match input {
            Input::Param(index) => args.get(index as usize).copied(),
            Input::Capture(index) => captures.get(index as usize).copied(),
        };
        for leak in &summary.leaks {
            let (Some(value), derefs) = (operand(leak.from), leak.derefs as i8) else { continue };
            self.cause.passage = Some((code, *leak));
            match leak.to {
                Sink::Result(number) => result(number).into_iter().for_each(|to| self.flow(to, value, derefs)),
                Sink::Through(input) if let Some(address) = operand(input) => self.store(address, value, derefs),
                Sink::Number => self.observe(value, derefs),
                Sink::Through(_) | Sink::Heap => self.flow(HEAP, value, derefs),
            }
        }
        true
    }

    fn visit_exit(&mut self, block: Block) {
        let (func, exit) = (self.func, &self.func[block].exit);
        self.cause = Cause { block, inst: None, passage: None };
        if exit.kind == ExitKind::Return {
            for ((&value, in_memory), number) in
                exit.args.iter().zip(Shape::in_memory(&func.signature().results)).zip(0..)
            {
                if self.sources[value].is_some() {
                    let sink = self.sink(Sink::Result(number));
                    self.flow(sink, value, in_memory.is_some().into());
                }
            }
        }
        for edge in &exit.edges {
            for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                self.sources[param].into_iter().for_each(|param| self.flow(param.place, arg, 0));
            }
        }
    }

    /// Looks at the results of the block's calls that it hands to a join.
    fn widen_joins(&mut self, block: Block) {
        let func = self.func;
        let [edge] = &func[block].exit.edges[..] else { return };
        for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
            if let (Op::Result(_), Some(join), Some(made)) = (func[arg].op, self.sources[param], self.sources[arg])
                && self.graph.joins_two(join.place)
                && func[block].insts.contains(&arg)
            {
                self.graph.widen_join(join.place, made);
            }
        }
    }

    fn solve(&self, cfg: &Cfg) -> (Vec<Leak>, HashSet<Value>) {
        let func = self.func;
        let mut outliving: HashSet<Value> =
            self.objects.iter().map(|o| o.value).filter(|&o| func.attrs.heap_only || is_too_large(func, o)).collect();
        let mut leaks = Vec::new();
        let mut record = |to: Sink, reaching: &HashMap<Place, i8>, outliving: &mut HashSet<Value>| {
            let kept = self.objects.iter().filter(|o| to != Sink::Number && reaching.get(&o.contents) == Some(&-1));
            outliving.extend(kept.map(|o| o.value));
            for &(_, from, place) in &self.inputs {
                leaks.extend(reaching.get(&place).map(|&derefs| Leak { from, to, derefs: derefs as u8 }));
            }
        };
        for &(sink, place) in &self.sinks {
            record(sink, &self.graph.reaching([place]), &mut outliving);
        }
        self.find_repeated(cfg, &mut outliving);

        // What is on the heap, or may be, must not point into a frame.
        let on_heap = self.objects.iter().filter(|o| outliving.contains(&o.value) || is_of_unknown_size(func, o.value));
        let roots: Vec<_> = on_heap.map(|object| object.contents).chain([HEAP]).collect();
        record(Sink::Heap, &self.graph.reaching(roots), &mut outliving);

        outliving.retain(|&value| match func[value].op {
            // An operand that is lent to `fmt` goes where the array of operands goes.
            Op::New { origin: Origin::Frame, ty } => func.attrs.heap_only && ty.basic().is_some(),
            Op::MakeClosure { frame, .. } => !frame,
            _ => true,
        });
        leaks.sort_unstable();
        (leaks, outliving)
    }

    /// Adds the objects made in a loop that an earlier iteration's pointer may outlive, for they cannot share one slot.
    fn find_repeated(&self, cfg: &Cfg, outliving: &mut HashSet<Value>) {
        let func = self.func;
        let goes_back = |&block: &Block| cfg.preds(block).iter().any(|&pred| cfg.rank(pred) >= cfg.rank(block));
        if self.objects.iter().all(|object| object.block == Function::ENTRY) || !cfg.order.iter().any(goes_back) {
            return;
        }
        let loops = Loops::new(cfg, &Dominators::new(cfg));
        let params_of = |block: Block| func[block].params.iter().filter_map(|&param| Some(self.sources[param]?.place));
        let mut check = |carriers: Vec<Place>, inside: &dyn Fn(&Object) -> bool| {
            let reaching = self.graph.reaching(carriers);
            outliving.extend(
                self.objects.iter().filter(|o| inside(o) && reaching.get(&o.contents) == Some(&-1)).map(|o| o.value),
            );
        };
        if loops.irreducible {
            let carriers = cfg.order[1..].iter().flat_map(|&block| params_of(block));
            return check(carriers.chain(self.objects.iter().map(|o| o.contents)).collect(), &|o| {
                o.block != Function::ENTRY
            });
        }
        let allocating: HashSet<_> = self.objects.iter().flat_map(|object| loops.enclosing(object.block)).collect();
        for each in loops.iter().filter(|each| allocating.contains(each)) {
            let inside = |object: &Object| loops.contains(each, object.block);
            let outside = self.objects.iter().filter(|object| !inside(object)).map(|object| object.contents);
            check(params_of(loops.header(each)).chain(outside).collect(), &inside);
        }
    }
}

pub(super) fn is_of_unknown_size(func: &Function, object: Value) -> bool {
    matches!(func[object].op, Op::MakeSlice(elem) if rt::fixed_room(func, elem, &func[object].args).is_none())
}

pub(super) fn is_too_large(func: &Function, object: Value) -> bool {
    match func[object].op {
        Op::New { ty, origin: Origin::Variable(_) } => ty.size() > MAX_VARIABLE,
        Op::New { ty, origin: Origin::Expression } | Op::Scratch(ty) => ty.size() > MAX_OBJECT,
        Op::MakeSlice(elem) => func
            .as_const(func[object].args[1])
            .is_some_and(|cap| (cap as u64).saturating_mul(elem.size().max(1)) > MAX_OBJECT),
        _ => false,
    }
}

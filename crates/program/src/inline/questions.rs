//! All that the optimization of one function learns about the rest of the program.
//!
//! Each question is kept with its answer. A cached result stands if they still get the same answers.

use std::cell::RefCell;
use std::sync::PoisonError;

use base::{HashMap, Pos, Stamp};
use ir::{Function, Loc, Op, Promise, Sym, SymKind, Ty, Value};
use serde::{Deserialize, Serialize};
use types::Type;

use crate::body::Body;
use crate::closed::Content;
use crate::{Node, Program, profile};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Question {
    Callee(Sym),
    MethodTargets(Type, u16),
    ClosureTargets(Type),
    /// See [`Program::likely_targets`].
    LikelyTargets(Sym, Pos, Type, Option<u16>),
    /// The same, by the profile.
    HotTargets(profile::Site, Type, Option<u16>),
    IsHot(profile::Site, Sym),
    /// At an offset, with a size.
    Content(Sym, u32, u8),
    /// Whether every fault at an address other than nil ends the program.
    FaultsAreFatal,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Answer {
    Unknown,
    Callee(Acquaintance),
    Targets(Vec<Sym>),
    Content(Content),
    Yes,
}

/// What a caller knows of a function that it names.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Acquaintance {
    /// Of the body that can be inlined.
    version: Option<Stamp>,
    pub has_context: bool,
    /// The parameters that are worth a copy of the function when they are known.
    pub specializes: u64,
    /// Two parameters that it checks as an index and a length.
    pub checks: Option<[u8; 2]>,
    only_reads: bool,
    cannot_panic: bool,
    is_pure: bool,
    promise: Promise,
}

pub(crate) struct Caller<'a> {
    pub program: &'a Program<'a>,
    pub node: &'a Node,
    asked: RefCell<(HashMap<Question, usize>, Vec<(Question, Answer)>)>,
}

impl<'a> Caller<'a> {
    pub(super) fn new(program: &'a Program<'a>, node: &'a Node) -> Self {
        Self { program, node, asked: RefCell::default() }
    }

    pub(super) fn into_record(self) -> Vec<(Question, Answer)> {
        self.asked.into_inner().1
    }

    pub(super) fn ask(&self, question: Question) -> Answer {
        let (places, record) = &mut *self.asked.borrow_mut();
        let place = *places.entry(question).or_insert_with(|| {
            record.push((question, self.answer(question)));
            record.len() - 1
        });
        record[place].1.clone()
    }

    pub(super) fn answer(&self, question: Question) -> Answer {
        let Question::Callee(sym) = question else {
            // The first answer stands, for work that is put off must come out the same.
            let given = || self.program.given.lock().unwrap_or_else(PoisonError::into_inner);
            let known = given().get(&question).cloned();
            return match known {
                _ if !self.node.sees_whole_program || !self.program.options.beast => Answer::Unknown,
                Some(known) => known,
                None => {
                    let answer = self.program.answer(question);
                    given().entry(question).or_insert(answer).clone()
                }
            };
        };
        let Some((node, body)) = self.body_of(sym) else {
            return contract(sym).map_or(Answer::Unknown, Answer::Callee);
        };
        let traits = &body.outline.traits;
        Answer::Callee(Acquaintance {
            version: traits.is_inlinable.then_some(body.version),
            has_context: traits.attrs.has_context,
            specializes: node.dispatch.any,
            checks: traits.checks,
            only_reads: traits.only_reads,
            cannot_panic: traits.cannot_panic,
            is_pure: traits.is_pure,
            promise: traits.attrs.promise,
        })
    }

    /// A callee as far as it has been optimized by the waves before the caller's.
    pub(super) fn body_of(&self, callee: Sym) -> Option<(&'a Node, &'a Body)> {
        let node = self.program.node_before(self.node.horizon, callee)?;
        Some((node, if node.level < self.node.level { node.latest() } else { &node.built }))
    }

    pub(super) fn callee(&self, sym: Sym) -> Option<Acquaintance> {
        if let Answer::Callee(known) = self.ask(Question::Callee(sym)) { Some(known) } else { None }
    }

    /// Asks about a call, if there is a profile.
    pub(super) fn ask_profile(
        &self,
        func: &Function,
        call: Value,
        question: impl FnOnce(profile::Site) -> Question,
    ) -> Answer {
        let Loc { pos, frame } = func[call].loc;
        match self.program.options.has_profile {
            true => self.ask(question(profile::site(&func.frames[frame as usize], pos))),
            false => Answer::Unknown,
        }
    }

    pub(super) fn inlinable(&self, callee: Sym) -> Option<(&'a Node, &'a Body)> {
        self.callee(callee)?.version.and_then(|_| self.body_of(callee))
    }
}

impl opt::Program for Caller<'_> {
    fn read_metadata(&self, sym: Sym, offset: i64, ty: Ty) -> Option<Op> {
        self.program.read_metadata(sym, offset, ty)
    }

    fn summary(&self, callee: Sym) -> opt::Summary {
        let Acquaintance { only_reads, cannot_panic, is_pure, promise, .. } = self.callee(callee).unwrap_or_default();
        opt::Summary { only_reads, cannot_panic, is_pure, promise }
    }

    fn recovers_from_faults(&self) -> bool {
        self.ask(Question::FaultsAreFatal) != Answer::Yes
    }
}

impl Program<'_> {
    fn answer(&self, question: Question) -> Answer {
        let answer = match question {
            Question::Callee(_) => None,
            Question::FaultsAreFatal => {
                let switch = self.world.defined_func("runtime/debug.setPanicOnFault".into());
                switch.is_none_or(|switch| !self.reached.contains(&switch)).then_some(Answer::Yes)
            }
            Question::MethodTargets(iface, index) => self.method_targets(iface, index.into()).ok().map(Answer::Targets),
            Question::ClosureTargets(sig) => self.closure_targets(sig).ok().map(Answer::Targets),
            Question::LikelyTargets(owner, pos, ty, method) => {
                self.likely_targets(owner, pos, ty, method).map(Answer::Targets)
            }
            Question::HotTargets(site, ty, method) => self.hot_targets(site, ty, method).map(Answer::Targets),
            Question::IsHot(site, callee) => self.options.profile.is_hot(site, callee).then_some(Answer::Yes),
            Question::Content(variable, offset, size) => self.content(variable, offset, size).map(Answer::Content),
        };
        answer.unwrap_or(Answer::Unknown)
    }

    /// Whether the functions that were reached late have left true all that was said about the whole program.
    pub(crate) fn answers_hold(&self) -> bool {
        let given = self.given.lock().unwrap_or_else(PoisonError::into_inner);
        let mut facts = given
            .iter()
            .filter(|(question, _)| !matches!(question, Question::LikelyTargets(..) | Question::HotTargets(..)));
        facts.all(|(&question, said)| *said == Answer::Unknown || *said == self.answer(question))
    }
}

/// What the library's assembly is documented to do.
fn contract(sym: Sym) -> Option<Acquaintance> {
    let SymKind::Extern { name, .. } = sym.kind() else { return None };
    if name.starts_with("math.arch") {
        return Some(Acquaintance { only_reads: true, is_pure: true, ..Acquaintance::default() });
    }
    // In each of these, parameter 1 is the length of the text.
    let (min, max, below, at_most) = match name.strip_prefix("internal/bytealg.")? {
        "IndexByte" | "IndexByteString" => (-1, i64::MAX, 0b10, 0b10),
        "Index" | "IndexString" => (-1, i64::MAX, 0, 0b10),
        "Count" | "CountString" => (0, i64::MAX, 0, 0b10),
        "Compare" => (-1, 1, 0, 0),
        _ => return None,
    };
    Some(Acquaintance { only_reads: true, promise: Promise { min, max, below, at_most }, ..Acquaintance::default() })
}

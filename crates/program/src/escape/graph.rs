//! The graph of places that hold pointers.
//!
//! A place is an SSA value, or the whole contents of one object. An edge says that a place receives what another
//! holds after some number of dereferences; -1 stands for the address of the other.

use smallvec::SmallVec;

pub(super) type Place = usize;

/// Deeper dereferences count as this many, which only claims more.
const MAX_DEREFS: i8 = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub place: Place,
    pub derefs: i8,
}

impl Source {
    pub(super) fn deref(self, times: i8) -> Self {
        Self { derefs: (self.derefs + times).min(MAX_DEREFS), ..self }
    }
}

#[derive(Default)]
pub(super) struct Graph {
    inflows: Vec<SmallVec<[Source; 2]>>,
}

impl Graph {
    pub(super) fn add_place(&mut self) -> Place {
        self.inflows.push(SmallVec::new());
        self.inflows.len() - 1
    }

    pub(super) fn flow(&mut self, to: Place, from: Source) {
        if self.inflows[to].last() != Some(&from) {
            self.inflows[to].push(from);
        }
    }

    pub(super) fn joins_two(&self, join: Place) -> bool {
        self.inflows[join].len() == 2
    }

    /// Where a join chooses between an object's address and a pointer that was just `made` and stored in that object,
    /// lets the object hold either. That is what gc concludes from the one variable that the source has for both, and
    /// the standard library's tests count the allocation that follows from it.
    pub(super) fn widen_join(&mut self, join: Place, made: Source) {
        let holds = |input: &&Source| input.derefs == -1 && self.inflows[input.place].contains(&made);
        if let Some(&object) = self.inflows[join].iter().find(holds) {
            self.flow(object.place, object);
        }
    }

    /// For each place that reaches one of the roots, the fewest dereferences on the way; -1 if its address does.
    pub(super) fn reaching(&self, roots: impl IntoIterator<Item = Place>) -> base::HashMap<Place, i8> {
        let mut work: Vec<_> = roots.into_iter().collect();
        let mut fewest: base::HashMap<_, _> = work.iter().map(|&root| (root, 0)).collect();
        while let Some(place) = work.pop() {
            // Whoever has an object's address has what it holds, but not the addresses of where that came from.
            let so_far = fewest[&place].max(0);
            for source in self.inflows[place].iter().map(|source| source.deref(so_far)) {
                let known = fewest.entry(source.place).or_insert(i8::MAX);
                if source.derefs < *known {
                    *known = source.derefs;
                    work.push(source.place);
                }
            }
        }
        fewest
    }

    /// As [`Graph::reaching`] over the `usable` edges, but remembers the way. Short ways are preferred, and so are ways
    /// to the `root` over those to the `others`.
    pub(super) fn trail(
        &self,
        root: Place,
        others: impl Iterator<Item = Place>,
        usable: impl Fn(&Edge) -> bool,
    ) -> Trail {
        let (mut trail, mut next) = (Trail::default(), 0);
        for roots in [vec![root], others.collect()] {
            roots.into_iter().for_each(|place| trail.visit(Source { place, derefs: 0 }, None));
            while let Some(&(Source { place, derefs }, _)) = trail.visits.get(next) {
                for &source in self.inflows[place].iter().filter(|&&source| usable(&(place, source))) {
                    trail.visit(source.deref(derefs.max(0)), Some((next, source)));
                }
                next += 1;
            }
        }
        trail
    }
}

/// A place, and what it receives.
pub(super) type Edge = (Place, Source);

#[derive(Default)]
pub(super) struct Trail {
    /// A place with its number of dereferences, then the visit that led to it and the edge between them.
    visits: Vec<(Source, Option<(usize, Source)>)>,
    best: base::HashMap<Place, usize>,
}

impl Trail {
    fn visit(&mut self, reached: Source, before: Option<(usize, Source)>) {
        if self.best.get(&reached.place).is_none_or(|&best| reached.derefs < self.visits[best].0.derefs) {
            self.best.insert(reached.place, self.visits.len());
            self.visits.push((reached, before));
        }
    }

    /// The edges from a place to a root, and that root. None if the way has more dereferences than `start`.
    pub(super) fn from(&self, start: Source) -> Option<(Vec<Edge>, Place)> {
        let mut at = self.best.get(&start.place).copied().filter(|&at| self.visits[at].0.derefs <= start.derefs)?;
        let mut edges = Vec::new();
        while let Some((before, source)) = self.visits[at].1 {
            edges.push((self.visits[before].0.place, source));
            at = before;
        }
        Some((edges, self.visits[at].0.place))
    }
}

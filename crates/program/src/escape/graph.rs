//! The graph of places that hold pointers.
//!
//! A place is an SSA value, or the whole contents of one object. An edge says that a place receives what another
//! holds after some number of dereferences; -1 stands for the address of the other.

use smallvec::SmallVec;

pub(super) type Place = usize;

/// Deeper dereferences count as this many, which only claims more.
const MAX_DEREFS: i8 = 6;

#[derive(Clone, Copy, PartialEq)]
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
}

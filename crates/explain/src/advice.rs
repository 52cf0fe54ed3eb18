//! The change that would remove a finding, chosen by the words in which the passes describe it.

use crate::{Finding, Kind};

const REUSE: &str = "keep one object and reuse it, or take it from a sync.Pool";
const SLAB: &str = "take the objects from one slice made for many";

/// The first entry counts whose words are in what the finding is, in its reason, or in its causes.
const ALLOCATIONS: &[(&str, &str)] = &[
    ("call of fmt.Sprint", "append to a reused []byte, with strconv's Append functions or fmt.Appendf"),
    ("call of fmt.Errorf", "return an error that is made once, if this path is common"),
    ("call of errors.New", "return an error that is made once, if this path is common"),
    ("call of strings.(*Builder).Write", "call Grow first"),
    ("call of bytes.(*Buffer).Write", "call Grow first, or reuse the buffer after Reset"),
    (".ToLower allocates", "to compare, use EqualFold"),
    (".ToUpper allocates", "to compare, use EqualFold"),
    (".Split allocates", "range over SplitSeq, or use Cut"),
    (".Fields allocates", "range over FieldsSeq"),
    ("call of ", "keep its result, or use a variant that appends to your buffer"),
    ("append allocates", "give the slice its capacity with make, or reuse it as s[:0]"),
    ("map insertion", "give make the number of entries, or reuse the map after clear"),
    ("make(map)", "make it when it is first needed, reuse it after clear, or search a slice if it is small"),
    ("defer allocates", "move the loop's body into a function, so that it defers once"),
    ("concatenation", "append the parts to a []byte that is reused"),
    ("string(...)", "keep working on the bytes, or convert once and slice the string"),
    ("[]byte(...)", "use the function that takes a string, or append(buf[:0], s...)"),
    ("if it needs more than", "give it a constant capacity, or reuse a buffer"),
    ("too large for a frame", REUSE),
    (" value allocates", "keep the value in its own type, or convert it to the interface once and keep that"),
    ("when the loop makes the next one", SLAB),
];

/// The same for the last cause of an escape.
const ESCAPES: &[(&str, &str)] = &[
    (
        "whose target is unknown",
        "call a concrete type there; if the callee keeps the objects, take them from one slice",
    ),
    ("which has no Go body", "if that function keeps no pointer, mark it //go:noescape"),
    ("returned", "return a value, let the caller pass the memory in, or take the objects from one slice made for many"),
    ("sent on a channel", "send a value, not a pointer"),
    ("given to a new goroutine", "pass the goroutine a copy, or keep a worker running"),
    ("stored ", "store a value in place of the pointer, reuse the old object, or take the objects from one slice"),
];

const BOUNDS: &[(&str, &str)] = &[
    ("slow version", "test the lengths before the loop, and return or panic if they are too short"),
    ("index", "range over the slice, or test uint(i) < uint(len(s)) on a local copy of it"),
    ("slice", "test 0 <= low <= high <= len(s) first, on a local copy of the slice"),
];

const INDIRECT_CALLS: &[(&str, &str)] = &[
    ("compiled alone", "perhaps none is needed: explain a program that uses this package, or add -test"),
    ("possible targets", "test for the commonest type or function first, and call that directly"),
    ("reflect", "pass the concrete type or the function itself down to this call"),
];

const CALLS: &[(&str, &str)] = &[
    ("marked go:noinline", "remove //go:noinline"),
    ("it defers", "make the deferred call directly, if nothing before it can panic"),
    ("exceeds budget", "move the callee's rare paths into a function of their own"),
];

const LOOPS: &[(&str, &str)] = &[
    ("a check remains", "slice every operand to the same length before the loop, and test a divisor there"),
    ("floats must be accumulated", "keep several sums and add them at the end, if the rounding may change"),
    ("not neighbours", "keep each field in a slice of its own, and walk it upwards in steps of one"),
    ("it divides integers", "shift, or multiply by a reciprocal"),
];

pub fn advice(finding: &Finding) -> Option<String> {
    let find = |table: &[(&str, &str)], text: &str| {
        table.iter().find(|entry| text.contains(entry.0)).map(|entry| entry.1.to_owned())
    };
    let table = match finding.kind {
        Kind::Alloc => ALLOCATIONS,
        Kind::Bounds => BOUNDS,
        Kind::Indirect => INDIRECT_CALLS,
        Kind::Call => CALLS,
        Kind::Loop => LOOPS,
        Kind::Directive => &[],
    };
    let causes = Vec::from_iter(finding.causes.iter().map(|cause| &*cause.text));
    let text = format!("{}\n{}\n{}", finding.what, finding.why, causes.join("\n"));
    find(table, &text).or_else(|| find(ESCAPES, causes.last().filter(|_| finding.kind == Kind::Alloc)?))
}

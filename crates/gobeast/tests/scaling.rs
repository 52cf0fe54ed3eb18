//! Builds and runs small versions of the programs in `bench/scaling`, which checks their results. Nothing is timed.

mod support;

use support::{GOBEAST, gobeast, output, repository};

#[test]
fn large_functions_and_literals_compute_the_right_values() {
    let bench = repository().join("bench");
    let table = output(gobeast(&bench).args(["run", "./scaling", "-shrink", "8", "-go", GOBEAST]));
    assert!(table.contains("nested-closures"), "{table}");
}

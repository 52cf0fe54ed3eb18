//! Builds SSA by hand, compiles it, and runs or reads the machine code.
#![cfg(target_arch = "x86_64")]

mod control_flow;
mod harness;
mod memory;
mod metadata;
mod model;
mod operations;
mod selection;

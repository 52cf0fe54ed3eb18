//! Builds SSA by hand, compiles it, and runs or reads the machine code.

mod control_flow;
mod harness;
mod memory;
mod metadata;
mod model;
mod operations;
mod selection;

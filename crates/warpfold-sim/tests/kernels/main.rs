//! Small hand-built kernels: ones that must compute the right thing, and ones that must be reported.

mod builder;
mod faults;
mod memory;
mod results;
mod waiting;

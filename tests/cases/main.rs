//! Cases that run on the simulator, or on the GPU with `WARPFOLD_TEST_DEVICE=cuda`. See `docs/testing.md`.

mod checker;
mod columns;
mod defaults;
mod definitions;
mod dtypes;
mod embedding;
mod faults;
mod fuzz;
mod harness;
mod huge;
mod in_place;
mod indexing;
mod interleaved;
mod limits;
mod maths;
mod modes;
mod monoids;
mod mutations;
mod numerics;
mod pairwise;
mod plans;
mod relays;
mod rows;
mod sanitize;
mod strides;
mod suite;

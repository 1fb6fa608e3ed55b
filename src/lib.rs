//! launchlint finds the CUDA, HIP, SYCL and OpenMP launches that break on other devices, with no build and no GPU.

mod analysis;
mod atom;
mod build;
mod cli;
mod compare;
mod config;
mod devices;
mod domain;
mod engine;
mod facts;
mod fingerprint;
mod fix;
#[cfg(fuzzing)]
pub mod fuzz;
mod init;
mod ir;
mod limits;
mod lower;
mod order;
mod output;
mod overwrite;
mod parallel;
mod pipeline;
mod project;
mod report;
mod resize;
mod rules;
mod semantics;
mod server;
mod source;
mod suggest;
mod syntax;
mod witness;

pub use cli::run;

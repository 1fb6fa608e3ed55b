use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// With mimalloc's own delay of a second, the pages of one folder are still held while the next is read.
const PURGE_DELAY_MILLISECONDS: std::ffi::c_long = 50;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
    launchlint::run()
}

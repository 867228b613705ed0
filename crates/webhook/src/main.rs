use std::process::ExitCode;

use clap::Parser;

/// A review is mostly small allocations, which cost more CPU with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let options = weir_webhook::Options::parse();
    weir_runtime::run(async |stack| weir_webhook::start(stack, options).await)
}

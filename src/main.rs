//! The `hoglet` command.

mod cli;

// It asks for huge pages, which saves most of the time that filling a fresh array takes.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}

//! Runs one launch, given as JSON, with this terminal's streams: a way to try a program confined.

use std::error::Error;
use std::process::{ExitCode, Stdio};

use libremodular_sys::process_tree::{Descriptors, SUPERVISOR_ARG, Tree, supervise};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let argument = std::env::args().nth(1).ok_or("usage: run LAUNCH_AS_JSON")?;
    if argument == SUPERVISOR_ARG {
        return Ok(supervise());
    }
    let launch = serde_json::from_str(&argument)?;
    let descriptors = Descriptors::streams(Stdio::inherit(), Stdio::inherit(), Stdio::inherit());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let _context = runtime.enter();
    let ending = runtime.block_on(Tree::spawn(&launch, descriptors)?.ended());
    eprintln!("the program {ending}");
    Ok(ExitCode::SUCCESS)
}

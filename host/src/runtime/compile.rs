//! Compiles a component in a child process, under limits.
//!
//! A compile bomb then costs the hub nothing, and the compiler's memory goes with the child.

use std::io::{Read, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use libremodular_sys::process_tree::{Ending, Launch, Limits};

use crate::instance::run_to_end;
use crate::text::one_line;

pub const COMPILER_ARG: &str = "__compile";
/// A Python or JavaScript guest takes about 12 s and 1 GiB on two cores.
const MAX_TIME: Duration = Duration::from_secs(180);
const MAX_MEMORY_BYTES: u64 = 3 << 30;
const MAX_COMPILED_BYTES: u64 = 512 << 20;

/// The child: a component on stdin, native code on stdout.
pub fn main() -> ExitCode {
    let compile = || -> Result<()> {
        let mut wasm = Vec::new();
        std::io::stdin().read_to_end(&mut wasm)?;
        let compiled = super::engine(true)?.precompile_component(&wasm)?;
        std::io::stdout().write_all(&compiled)?;
        Ok(std::io::stdout().flush()?)
    };
    match compile() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = write!(std::io::stderr(), "{error:#}");
            ExitCode::FAILURE
        }
    }
}

pub async fn in_child(wasm: &[u8]) -> Result<Vec<u8>> {
    ensure!(wasm.starts_with(b"\0asm"), "module.wasm is not WebAssembly");
    ensure!(
        !wasm.starts_with(b"\0asm\x01\0\0\0"),
        "module.wasm is a core module, not a component; wrap it with `wasm-tools component new`, or build for wasm32-wasip2"
    );
    let launch = Launch {
        program: libremodular_sys::session::own_program()?,
        args: vec![COMPILER_ARG.into()],
        env: Vec::new(),
        current_dir: "/".into(),
        limits: Limits {
            memory_bytes: MAX_MEMORY_BYTES,
            processes: 64,
            disk_bytes: MAX_COMPILED_BYTES,
            files: 1,
            quota_dirs: Vec::new(),
        },
        sandbox: None,
    };
    let ran = run_to_end(&launch, wasm, MAX_COMPILED_BYTES as usize, MAX_TIME).await?;
    let late = || format!("module.wasm takes more than {MAX_TIME:?} to compile");
    let (ending, compiled, mut errors) = ran.with_context(late)?;
    match ending {
        Ending::Exited(0) => Ok(compiled),
        Ending::Exited(_) => bail!(
            "module.wasm is not a valid component: {}",
            one_line(&String::from_utf8_lossy(&errors.finish().await))
        ),
        Ending::OverLimit(_) => bail!(
            "module.wasm takes more than {} GiB to compile",
            MAX_MEMORY_BYTES >> 30
        ),
        ending => bail!("module.wasm cannot be compiled: the compiler {ending}"),
    }
}

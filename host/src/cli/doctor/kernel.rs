//! Tries the confinement: a confined copy of this program reaches for things made for the purpose.

use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use libremodular_sys::folders::real_path;
use libremodular_sys::process_tree::{Ending, Launch, Limits};
use libremodular_sys::sandbox::{IS_OFFERED, Sandbox, max_version, sandbox_version};

use super::report::{Report, Status, edit};
use crate::config::Config;
use crate::instance::run_to_end;
use crate::user::Paths;

/// The first argument with which the program is started again as the subject of the trial.
pub const TRIAL_ARG: &str = "__trial";
const CHECK: &str = "confinement";
const TRIAL_TIMEOUT: Duration = Duration::from_secs(60);
/// The subject exits with this plus the index of its first fault, apart from Rust's own statuses.
const FIRST_FAULT: u8 = 10;
const FAULTS: [&str; 4] = [
    "could not write in its own folder",
    "read a file outside its folder",
    "wrote a file outside its folder",
    "connected to a port",
];

/// Says whether the hub will start programs at all.
pub async fn check(paths: &Paths, config: &Config, report: &mut Report) -> bool {
    if !config.security.confine {
        let message = "confine = false: programs that the hub starts have all your rights";
        let reason = if IS_OFFERED {
            ""
        } else {
            ". On this system the hub cannot confine them"
        };
        report.note(CHECK, format!("{message}{reason}"));
        return true;
    }
    match trial().await {
        Ok(abi) => {
            let held = "a confined program was kept from outside files and the network";
            report.ok(CHECK, format!("{held} (Landlock ABI {abi})"));
            true
        }
        Err(error) => {
            let mut enabled = config.apps.iter().filter(|app| app.enabled);
            let status = Status::failing_if(enabled.any(|app| app.is_launched()));
            // Giving up the confinement is a decision, so no command makes it in one paste.
            let command = edit(&paths.config_file());
            report.add(CHECK, status, format!("{error:#}"), &command);
            false
        }
    }
}

async fn trial() -> Result<u8> {
    let abi = sandbox_version(max_version()).map_err(Error::msg)?;
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let folder = real_path(scratch.path())?;
    let (inside, outside) = (folder.join("inside"), folder.join("outside"));
    fs::create_dir(&inside)?;
    fs::write(&outside, "")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let program = std::env::current_exe()?;
    let launch = Launch {
        program: program.clone(),
        args: vec![TRIAL_ARG.into(), listener.local_addr()?.port().to_string()],
        env: Vec::new(),
        current_dir: inside.clone(),
        limits: Limits {
            memory_bytes: 1 << 30,
            processes: 1,
            disk_bytes: 1 << 20,
            files: 8,
            quota_dirs: Vec::new(),
        },
        sandbox: Some(Sandbox {
            write: vec![inside],
            read: vec![program],
            max_version: max_version(),
            ..Sandbox::default()
        }),
    };
    let ran = run_to_end(&launch, b"", 0, TRIAL_TIMEOUT).await?;
    let (ending, ..) = ran.context("a confined program did not end")?;
    let mut numbered = (i32::from(FIRST_FAULT)..).zip(FAULTS);
    match numbered.find(|(status, _)| ending == Ending::Exited(*status)) {
        _ if ending == Ending::Exited(0) => Ok(abi),
        Some((_, fault)) => {
            bail!("a confined program {fault}; use no `cli` or `headless` target here")
        }
        None => {
            bail!("a confined program {ending}; to go without confinement, set confine = false")
        }
    }
}

pub fn subject() -> ExitCode {
    let port = std::env::args().nth(2).and_then(|port| port.parse().ok());
    let outside = Path::new("../outside");
    let faults = [
        fs::write("own", "").is_err(),
        fs::read(outside).is_ok(),
        fs::File::options().append(true).open(outside).is_ok(),
        port.is_none_or(|port: u16| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()),
    ];
    let first = (FIRST_FAULT..).zip(faults).find(|(_, is_fault)| *is_fault);
    first.map_or(ExitCode::SUCCESS, |(status, _)| status.into())
}

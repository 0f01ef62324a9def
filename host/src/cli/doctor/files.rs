//! The hub's own files and folders.

use std::collections::BTreeMap;
use std::path::Path;

use libremodular_audit::{Damage, Intact, Verdict};
use libremodular_sys::folders::{access, can_use, disk_of};
use libremodular_sys::session::{remove_folder_command, user_id};

use super::report::{Report, Status, add_again, edit, move_aside};
use crate::cli::pipes;
use crate::config::Config;
use crate::desktop::files::Record;
use crate::package::Catalog;
use crate::text::shell_word;
use crate::user::{Paths, Token};
use libremodular_sys::private_file;

/// Below this, one checkpoint or one compiled module may not fit.
const TOO_LITTLE_MIB: u64 = 50;
const LITTLE_MIB: u64 = 500;
/// It runs without asking, so it must not put a bridge into the user's own applications.
const SETUP: &str = "libremodular-mcp setup --yes --headless";

pub fn configuration(paths: &Paths, catalog: &Catalog, report: &mut Report) -> Option<Config> {
    const CHECK: &str = "configuration";
    let file = paths.config_file();
    for broken in &catalog.broken {
        let check = format!("module {}", broken.name);
        report.fail(&check, &broken.problem, &add_again(paths, &broken.name));
    }
    let (folder, found) = (&paths.config, paths.config.metadata());
    if found.is_ok_and(|it| access(&it).anyone_may_write) {
        let message = format!("anyone can replace the files in {}", folder.display());
        report.fail(CHECK, message, &format!("chmod 700 {}", shell_word(folder)));
    }
    let parsed = match private_file::read(&file) {
        Ok(Some(text)) => Config::parse(&text, paths, catalog),
        Ok(None) => {
            let message = format!("{} does not exist, so nothing is enabled", file.display());
            report.fail(CHECK, message, SETUP);
            return None;
        }
        Err(error) => {
            report.refusal(CHECK, Status::Fail, error, &move_aside(&file));
            return None;
        }
    };
    let config = match parsed {
        Ok(config) => config,
        Err(error) => {
            let message = format!("{}: {error:#}", file.display());
            report.fail(CHECK, message, &edit(&file));
            return None;
        }
    };
    match config.apps.iter().any(|app| app.enabled) {
        true => report.ok(CHECK, file.display()),
        false => report.suggest(CHECK, "no target is enabled", SETUP),
    }
    let is_required = config.machine.as_ref().is_some_and(|it| it.require_guard);
    if config.security.allow_dangerous_scripts && !is_required {
        report.note(CHECK, "allow_dangerous_scripts has lifted the script guard");
    }
    Some(config)
}

pub fn token(paths: &Paths, config: Option<&Config>, report: &mut Report) -> bool {
    let path = paths.token();
    let Err(error) = Token::load(&path) else {
        report.ok("token", path.display());
        return true;
    };
    // A hub refuses a bad token, and misses an absent one only when it connects to a port.
    let mut apps = config.iter().flat_map(|config| &config.apps);
    let it_matters = path.exists() || apps.any(|app| app.enabled && app.socket_port().is_some());
    let otherwise = "libremodular-mcp init --rotate";
    report.refusal("token", Status::failing_if(it_matters), error, otherwise);
    false
}

pub fn audit_log(paths: &Paths, report: &mut Report) {
    const CHECK: &str = "audit log";
    let log = paths.audit_log();
    let (word, folder) = (shell_word(&log), shell_word(&paths.state));
    match libremodular_audit::verify(&log) {
        Ok(Verdict::Intact(Intact { lines, .. })) => {
            report.ok(CHECK, format!("the chain of {lines} lines is whole"));
        }
        // Going on keeps those lines as they are, so it destroys no evidence.
        Ok(Verdict::Broken(fault)) if fault.damage == Damage::Unchained => report.fail(
            CHECK,
            format!("{fault}. If that was LibreModular-MCP, a first call continues its log"),
            "libremodular-mcp state hub",
        ),
        Ok(Verdict::Broken(fault)) => report.fail(
            CHECK,
            format!(
                "the chain is broken: {fault}. Keep the files as evidence, and start a new one"
            ),
            &format!("mv {word}* \"$(mktemp -d -p {folder} broken-XXXXXX)\""),
        ),
        Err(error) => report.refusal(CHECK, Status::Fail, error.into(), &move_aside(&log)),
    }
}

pub fn record(paths: &Paths, report: &mut Report) -> Record {
    Record::load(paths).unwrap_or_else(|error| {
        let otherwise = move_aside(&paths.state.join("setup"));
        report.refusal("setup's record", Status::Note, error, &otherwise);
        Record::default()
    })
}

pub fn folders(paths: &Paths, config: Option<&Config>, report: &mut Report) {
    let apps = config.iter().flat_map(|config| &config.apps);
    let work = apps
        .filter(|app| app.enabled)
        .map(|app| paths.work_dir(&app.name));
    let own = [&paths.data, &paths.state, &paths.cache, &paths.captures];
    let (mut seen, mut disks) = (Vec::new(), Vec::new());
    for folder in own.into_iter().cloned().chain(work) {
        // One that is not there yet will be made in the nearest that is.
        let is_there = |it: &&Path| it.symlink_metadata().is_ok();
        let there = folder.ancestors().find(is_there).map(Path::to_owned);
        let Some(there) = there.filter(|there| !seen.contains(there)) else {
            continue;
        };
        if let Some((fault, command)) = fault_of(&there) {
            report.fail("folders", format!("{} {fault}", there.display()), &command);
        } else if let Some((disk, free)) = disk_of(&there)
            && !disks.contains(&disk)
        {
            disks.push(disk);
            free_space(&there, free >> 20, paths, report);
        }
        seen.push(there);
    }
}

pub fn named_pipes(config: &Config, paths: &Paths, report: &mut Report) {
    let mut roots = BTreeMap::new();
    for app in config.apps.iter().filter(|app| app.enabled) {
        for root in &app.roots.read {
            roots.entry(root).or_insert(false);
        }
        roots.extend(app.roots.write.iter().map(|root| (root, true)));
    }
    for (root, is_written) in roots {
        if let Some(warning) = pipes::warning(root, is_written, paths) {
            report.note("roots", warning);
        }
    }
}

fn fault_of(folder: &Path) -> Option<(&'static str, String)> {
    let (word, user) = (shell_word(folder), user_id());
    let Some(metadata) = folder.metadata().ok().filter(|it| it.is_dir()) else {
        return Some(("should be a folder and is not", move_aside(folder)));
    };
    (!can_use(folder)).then(|| match access(&metadata).is_own {
        true => ("is not writable", format!("chmod u+rwx {word}")),
        false => (
            "belongs to another user",
            format!("sudo chown {user} {word}"),
        ),
    })
}

fn free_space(folder: &Path, free: u64, paths: &Paths, report: &mut Report) {
    const CHECK: &str = "free space";
    let message = format!("{free} MiB under {}", folder.display());
    // The runtime folder is a small one in memory, and holds only pictures.
    let is_runtime = paths.captures.starts_with(folder) && !paths.cache.starts_with(folder);
    if free >= LITTLE_MIB || (is_runtime && free > 0) {
        return report.ok(CHECK, message);
    }
    let spare = if is_runtime {
        &paths.captures
    } else {
        &paths.cache
    };
    report.add(
        CHECK,
        Status::failing_if(free < TOO_LITTLE_MIB),
        format!("only {message}. The hub can spare this much; the rest is yours to clear"),
        &remove_folder_command(spare),
    );
}

//! The configuration that `init` writes.

use std::fmt::Write as _;

use crate::package::{Catalog, Manifest};

const HEAD: &str = "\
# LibreModular. A change here acts on the next call.
format = 1

[hub]
max_script_bytes = 262144
max_output_bytes = 1048576
max_line_bytes = 8388608
default_timeout_s = 30
max_timeout_s = 300

[security]
# true lifts the script guard. It never lifts the kernel's confinement.
allow_dangerous_scripts = false
# true puts each script's text in the audit log, beside its hash.
audit_script_text = false
# false lets the programs that the hub starts run with all your rights.
confine = true
# Folders that scripts may use besides their work directory.
extra_read_roots = []
extra_write_roots = []

";

pub fn initial(catalog: &Catalog) -> String {
    let mut text = String::from(HEAD);
    for module in &catalog.modules {
        for target in &module.manifest.targets {
            text += &block(&module.manifest, &target.name);
        }
    }
    text
}

/// People edit this with `sed`: the header is unquoted, `enabled` comes first, and one empty line
/// ends the block.
pub fn block(manifest: &Manifest, target: &str) -> String {
    let mut text = format!("[apps.{target}]\nenabled = false\n");
    if let Some(mode) = manifest.modes.first() {
        let _ = writeln!(text, "mode = \"{}\"", mode.name);
    }
    let settings = manifest.settings.iter().map(|(key, it)| (key, it.default));
    for (key, port) in settings.chain(manifest.port().map(|port| (&port.key, port.default))) {
        let _ = writeln!(text, "{key} = {port}");
    }
    text + "\n"
}

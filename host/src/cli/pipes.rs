//! The warning about a root that holds a named pipe.

use std::path::Path;

use libremodular_sys::folders::named_pipe_in;

use crate::text::one_line;
use crate::user::Paths;

pub fn warning(root: &Path, is_written: bool, paths: &Paths) -> Option<String> {
    let pipe = named_pipe_in(root, &paths.protected())?;
    let reach = if is_written {
        "send text to whatever program reads it"
    } else {
        "take what another program writes to it"
    };
    Some(format!(
        "{} is a named pipe, so even a confined script can {reach}. Move the pipe out of {}, or \
         allow a narrower folder.",
        one_line(&pipe.to_string_lossy()),
        one_line(&root.to_string_lossy())
    ))
}

//! What the caller tells the guard about one target.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A manifest's `[guard]` table: the application's own functions.
///
/// A pattern is a dotted name. `*` matches within one segment, and a leading dot stands for any
/// object.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApplicationRules {
    /// Globals that a script starts with; they resolve as if imported.
    pub names: Vec<String>,
    /// G-1.
    pub deletes: Vec<String>,
    /// G-2, including the application's quit.
    pub launches: Vec<String>,
    /// G-3.
    pub network: Vec<String>,
    /// G-5.
    pub bypasses: Vec<String>,
    /// G-4.
    pub writes: Vec<WriteRule>,
    /// Functions whose value stands for the path in their first argument.
    pub path_wrappers: Vec<String>,
}

/// Where a function takes the path that it writes. With neither `position` nor `keyword`,
/// `function` names an attribute that is assigned a path.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct WriteRule {
    pub function: String,
    /// Counted from 0, without the object that a method is called on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keyword: Option<String>,
}

/// All that a script is judged against. The guard reads nothing from the hub's own environment.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Also the value of the global `LMM_WORK_DIR`.
    pub work_dir: PathBuf,
    pub write_roots: Vec<PathBuf>,
    pub home: Option<PathBuf>,
    /// Without it a relative path cannot be evaluated, which is a warning.
    pub current_dir: Option<PathBuf>,
    /// What `os.environ` is known to hold.
    pub environment: Vec<(String, String)>,
    pub application: ApplicationRules,
}

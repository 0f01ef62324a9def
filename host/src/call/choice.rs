//! What the model chose to see or to work on. It reaches a bridge from here, as data.

use std::path::PathBuf;

use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub struct Choice {
    /// In the model's words.
    pub document: Option<String>,
    /// The file that they name, past any link, if the target may open it.
    pub path: Option<PathBuf>,
    /// Otherwise, why not.
    pub refusal: Option<String>,
    /// The name in the work directory of the hub's copy of that file.
    pub staged: Option<String>,
    /// From 1.
    pub page: Option<u32>,
    /// For a state: the first and last page that the picture will show.
    pub pages: Option<[u32; 2]>,
    /// For a state: the model itself gave `offset` or `limit`.
    pub is_paged: bool,
    /// Left, top, right and bottom, as fractions.
    pub region: Option<[f64; 4]>,
    pub view: Option<String>,
    /// Set when a part of the document is chosen.
    pub max_size: Option<u32>,
    pub api: Option<String>,
}

//! Starting a program whose folders are already over their quota.
//!
//! The hub cannot tell a runaway script's files from the user's work, so it deletes only temporary
//! ones. It gives the program a little room instead, to go on working and to tidy up.

use std::path::PathBuf;

use libremodular_confine::{Ending, Limit, MAX_DEPTH, Usage, disk_usage};

use super::Site;
use crate::contract::Failure;
use crate::sync::blocking;

/// A start over the quota may add this part of it.
const LEEWAY_DIVISOR: u64 = 8;
/// Nothing starts from this many times the quota on, so that leeway cannot add up without end.
const CEILING: u64 = 2;

impl Site {
    /// The bytes and files that `recipe`'s folders may hold from this start on.
    pub(super) async fn allowance(&self, recipe: &str) -> Result<(u64, u64), Failure> {
        let (bytes, files) = (self.limits.max_work_bytes, self.limits.max_work_files);
        let is_over =
            move |used: Usage| used.bytes > bytes || used.files > files || used.depth > MAX_DEPTH;
        let folders = self.quota_folders(recipe);
        let used = blocking(move || {
            let measure = || disk_usage(&folders, CEILING * files);
            let used = measure();
            if is_over(used) && std::fs::remove_dir_all(folders[1].join("tmp")).is_ok() {
                return measure();
            }
            used
        })
        .await;
        if !is_over(used) {
            return Ok((bytes, files));
        }

        let passed = if used.depth > MAX_DEPTH {
            format!("nested more than {MAX_DEPTH} deep")
        } else if used.files > files {
            format!("over max_work_files ({files})")
        } else {
            format!("over max_work_bytes ({bytes})")
        };
        let (name, way_out) = (&self.app.name, self.way_out(recipe));
        if used.bytes >= CEILING * bytes || used.files >= CEILING * files || used.depth > MAX_DEPTH
        {
            return Err(Failure::TooLarge(format!(
                "the folders of `{name}` are {passed}, too far for it to start. {way_out}"
            )));
        }
        self.notices.push(format!(
            "The folders of `{name}` are {passed}, and little more fits. {way_out}"
        ));
        let with_leeway =
            |used: u64, cap: u64| (used + cap / LEEWAY_DIVISOR).clamp(cap, CEILING * cap);
        Ok((
            with_leeway(used.bytes, bytes),
            with_leeway(used.files, files),
        ))
    }

    /// How many more bytes fit into `recipe`'s folders.
    pub(super) async fn room(&self, recipe: &str, allowance: u64) -> u64 {
        let (folders, files) = (self.quota_folders(recipe), self.limits.max_work_files);
        let used = blocking(move || disk_usage(&folders, CEILING * files)).await;
        allowance.saturating_sub(used.bytes)
    }

    /// Only while no program of the recipe runs. They may hold the text of an encrypted document.
    pub(super) async fn remove_temporary_files(&self, recipe: &str) {
        let folder = self.paths.profile(&self.app.name, recipe).join("tmp");
        let _ = blocking(move || std::fs::remove_dir_all(folder)).await;
    }

    /// What to add, after a space, to the news of `ending`. Empty unless the disk was the cause.
    pub(super) fn quota_advice(&self, recipe: &str, ending: &Ending) -> String {
        match ending {
            Ending::OverLimit(Limit::Disk(_) | Limit::Files(_) | Limit::Depth(_)) => {
                format!(" {}", self.way_out(recipe))
            }
            _ => String::new(),
        }
    }

    fn way_out(&self, recipe: &str) -> String {
        let [work, profile] = self.quota_folders(recipe);
        format!(
            "The user can remove files from {}, remove the profile {}, or raise the limit under \
             [hub] in config.toml and restart the hub.",
            work.display(),
            profile.display()
        )
    }

    fn quota_folders(&self, recipe: &str) -> [PathBuf; 2] {
        [
            self.work_dir.clone(),
            self.paths.profile(&self.app.name, recipe),
        ]
    }
}

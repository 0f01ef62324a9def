//! One target's share of the disk: its work directory and all its profiles.
//!
//! The hub cannot tell a runaway script's files from the user's work, so it deletes only temporary
//! ones. It gives a program that starts over the quota a little room instead, to go on working and to tidy up.

use std::path::PathBuf;

use libremodular_sys::folders::{MAX_DEPTH, Route, Usage, disk_usage};
use libremodular_sys::process_tree::{Ending, Limit};

use super::notices::Notices;
use crate::outcome::Failure;
use crate::policy::Policy;
use crate::sync::blocking;

/// A start over the quota may add this part of it.
const LEEWAY_DIVISOR: u64 = 8;
/// Nothing starts from this many times the quota on, so that leeway cannot add up without end.
const CEILING: u64 = 2;

pub struct Quota<'a>(pub &'a Policy);

impl Quota<'_> {
    /// The bytes and files that the folders may hold from this start of `recipe` on.
    pub(super) async fn allowance(
        &self,
        recipe: &str,
        notices: &Notices,
    ) -> Result<(u64, u64), Failure> {
        let (bytes, files) = (
            self.0.config.hub.max_work_bytes,
            self.0.config.hub.max_work_files,
        );
        let is_over =
            move |used: Usage| used.bytes > bytes || used.files > files || used.depth > MAX_DEPTH;
        let mut used = self.used().await;
        if is_over(used) {
            self.remove_temporary_files(recipe).await;
            used = self.used().await;
        }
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
        let (name, way_out) = (&self.0.app.name, self.way_out());
        if used.bytes >= CEILING * bytes || used.files >= CEILING * files || used.depth > MAX_DEPTH
        {
            return Err(Failure::TooLarge(format!(
                "the folders of `{name}` are {passed}, too far for it to start. {way_out}"
            )));
        }
        notices.push(format!(
            "The folders of `{name}` are {passed}, and little more fits. {way_out}"
        ));
        let with_leeway =
            |used: u64, cap: u64| (used + cap / LEEWAY_DIVISOR).clamp(cap, CEILING * cap);
        Ok((
            with_leeway(used.bytes, bytes),
            with_leeway(used.files, files),
        ))
    }

    /// How many more bytes fit.
    pub async fn room(&self, allowance: u64) -> u64 {
        allowance.saturating_sub(self.used().await.bytes)
    }

    pub async fn used(&self) -> Usage {
        let (folders, files) = (self.folders(), self.0.config.hub.max_work_files);
        blocking(move || disk_usage(&folders.map(|it| Route::to(&it).end), CEILING * files)).await
    }

    /// Only while no program of the recipe runs. They may hold the text of an encrypted document.
    pub(super) async fn remove_temporary_files(&self, recipe: &str) {
        let folder = self.0.paths.profile(&self.0.app.name, recipe).join("tmp");
        let _ = blocking(move || std::fs::remove_dir_all(folder)).await;
    }

    /// What to add, after a space, to the news of `ending`. Empty unless the disk was the cause.
    pub(super) fn advice(&self, ending: &Ending) -> String {
        match ending {
            Ending::OverLimit(Limit::Disk(_) | Limit::Files(_) | Limit::Depth(_)) => {
                format!(" {}", self.way_out())
            }
            _ => String::new(),
        }
    }

    fn way_out(&self) -> String {
        let [work, profile] = self.folders();
        format!(
            "The user can remove files from {}, remove the profiles in {}, or raise the limit under \
             [hub] in config.toml.",
            work.display(),
            profile.display()
        )
    }

    pub(super) fn folders(&self) -> [PathBuf; 2] {
        [
            self.0.work_dir.clone(),
            self.0.paths.profile(&self.0.app.name, ""),
        ]
    }
}

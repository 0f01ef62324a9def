//! A call's part in versions: listing them, going back, and making one of a working file.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Target;
use super::arguments::Execute;
use super::execute::Extras;
use super::working_file::WorkingFile;
use crate::call::{Call, ScriptProgress};
use crate::capability::contract::Page;
use crate::history::History;
use crate::instance::{Quota, WarmBridge};
use crate::outcome::{Failure, Outcome, Rollback, ScriptError};
use crate::runtime::Guest;
use crate::sync::{Shared, blocking};

/// Of the files that a version's scripts wrote.
const MAX_FILES_NOTED: usize = 20;

/// Where a script's work goes, for the length of its call.
pub struct Work {
    keeper: Option<Arc<WarmBridge>>,
    file: Option<Arc<Shared<WorkingFile>>>,
    room: u64,
    has_changed: bool,
}

impl Target {
    pub(super) fn keeper(&self) -> Option<&Arc<WarmBridge>> {
        self.launcher()?.keeper()
    }

    fn history(&self) -> Option<anyhow::Result<History>> {
        let has_versions = self.keeper().is_some() || self.working_file().is_some();
        has_versions.then(|| History::read(&self.policy.paths, self.name()))
    }

    /// Refuses before anything is stopped or started.
    pub(super) fn find_version(&self, number: u64, call: &Call) -> Result<(), Failure> {
        let none = || {
            let (name, mode) = (self.name(), &self.policy.app.mode);
            Failure::Denied(format!(
                "`{name}` keeps no versions in mode `{mode}`; undo in the application, or use a private instance"
            ))
        };
        self.history()
            .ok_or_else(none)??
            .find(number, &self.separate_file(call))
            .map(drop)
    }

    /// Adds `versions` and `versions_total` to an answer.
    pub(super) fn list_versions(
        &self,
        call: &Call,
        page: Page,
        body: &mut Value,
    ) -> anyhow::Result<()> {
        let Some(history) = self.history().transpose()? else {
            return Ok(());
        };
        let document = self.separate_file(call);
        let listed = history
            .of(&document)
            .skip(page.offset as usize)
            .take(page.limit as usize);
        body["versions"] = listed
            .map(|it| json!({ "version": it.version, "at": it.at, "description": it.description, "current": it.is_current }))
            .collect();
        body["versions_total"] = history.of(&document).count().into();
        Ok(())
    }

    /// Puts the work so far out of the script's reach, where the script could take it with it.
    pub(super) async fn prepare(
        &self,
        request: &Execute,
        guest: &mut Guest,
        call: &Call,
        warnings: &mut Vec<String>,
    ) -> Result<Work, Failure> {
        let path = call.record().choice.path.clone();
        let closes_another = path
            .filter(|_| self.policy.manifest().one_document)
            .is_some_and(|path| !self.has_open(&path));
        let keeper = self.keeper().cloned();
        if let Some(keeper) = keeper
            .as_ref()
            .filter(|_| request.restore.is_none() && (request.background || closes_another))
        {
            keeper.save_now(call).await?;
        }
        let file = self
            .stage(call)
            .await?
            .map(|file| Arc::new(Shared::new(file)));
        let mut room = 0;
        if let Some(file) = file.clone() {
            if request.restore.is_some() {
                // What the module puts back after a killed script must not land on the version.
                let looked = guest
                    .state(Page {
                        offset: u32::MAX,
                        limit: 1,
                    })
                    .await;
                warnings.extend(looked.into_iter().flat_map(|it| it.warnings));
            }
            room = Quota(&self.policy)
                .room(self.policy.config.hub.max_work_bytes)
                .await;
            let pinned = request.restore;
            match blocking(move || file.lock().keep_as_found(room, pinned)).await {
                Err(error) if pinned.is_some() => return Err(not_kept(error).into()),
                kept => warnings.extend(kept.err().map(|error| format!("{:#}", not_kept(error)))),
            }
        }
        Ok(Work {
            keeper,
            file,
            room,
            has_changed: false,
        })
    }
}

impl Work {
    /// Gives the version that was current.
    pub async fn restore(&self, number: u64, call: &Arc<Call>) -> Result<Option<u64>, Failure> {
        // It changes the work even if the script then never starts.
        call.audit("restoring").map_err(Failure::Denied)?;
        match (self.file.clone(), &self.keeper) {
            (Some(file), _) => blocking(move || file.lock().restore(number)).await,
            (None, Some(keeper)) => keeper.restore(call, number).await,
            (None, None) => Ok(None),
        }
    }

    /// A script whose result cannot be written to its document has failed.
    pub async fn commit(&mut self, mut outcome: Outcome, call: &Call) -> Outcome {
        let has_succeeded = matches!(call.record().progress, ScriptProgress::Succeeded);
        let Some(file) = self.file.clone().filter(|_| has_succeeded) else {
            return outcome;
        };
        match blocking(move || file.lock().commit()).await {
            Ok(has_changed) => self.has_changed = has_changed,
            Err(error) => {
                call.record().progress = ScriptProgress::Failed;
                outcome.rollback = Some(Rollback::Complete);
                outcome.error = Some(ScriptError {
                    kind: "NotSaved".into(),
                    message: format!("{error:#}"),
                    traceback: String::new(),
                });
            }
        }
        outcome
    }

    /// The user's file, if the script's result could not go there.
    pub fn unwritten(&self) -> Option<std::path::PathBuf> {
        self.file.as_ref()?.lock().unwritten.clone()
    }

    /// An instance's version comes later, with its checkpoint. Gives a warning if this fails.
    pub async fn keep_version(self, call: &Call) -> Option<String> {
        let (file, note) = (
            self.file.filter(|_| self.has_changed)?,
            call.note.lock().clone(),
        );
        let kept = blocking(move || file.lock().keep_version(&note, self.room)).await;
        kept.err().map(|error| format!("{:#}", not_kept(error)))
    }
}

/// With what is known only after the script.
pub fn complete_note(call: &Call, extras: &Extras) {
    let mut note = call.note.lock();
    for file in &extras.files.changed {
        if note.files.len() < MAX_FILES_NOTED && !note.files.contains(file) {
            note.files.push(file.clone());
        }
    }
    let inline = extras.capture.as_ref().map(|it| &it.inline);
    note.picture = inline.map(|it| format!("data:{};base64,{}", it.mime_type, it.base64));
}

fn not_kept(error: anyhow::Error) -> anyhow::Error {
    error.context("the document could not be kept as a version")
}

//! Asking a person for what a call lacks. A right comes from their answer alone, and only for
//! what the question showed.

mod memory;
mod wording;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use libremodular_audit::Approval;
use tokio::sync::oneshot;

pub(super) use memory::Memory;

use super::arguments::Execute;
use super::{Hub, Target};
use crate::call::{Call, Decision, Person, Question};
use crate::config::{App, Edit, written_once};
use crate::outcome::Failure;
use crate::policy::{ThisMachine, may_offer};
use crate::sync::blocking;

/// More would be a script that goes through the disk asking.
const MAX_FOLDERS_IN_A_CALL: usize = 3;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct FolderNeed {
    /// It exists, and has no link in it.
    pub folder: PathBuf,
    pub write: bool,
}

pub(super) enum Need {
    Folder(FolderNeed),
    /// The script has run, and the kernel kept it from there.
    FolderNextTime(FolderNeed),
    /// With the guard's findings.
    Waiver(String),
    Script,
}

/// What a person has allowed one call.
#[derive(Default)]
pub(super) struct Consent {
    pub folders: Vec<FolderNeed>,
    pub has_waiver: bool,
    /// Whether the script was said to be confined, and the file that it was said to work on.
    approved: Option<(bool, Option<PathBuf>)>,
    /// Nobody allowed the document's folder, so only a document that is open will do.
    pub does_without_document: bool,
    folders_asked: usize,
}

impl FolderNeed {
    /// For a path with no link in it, which need not exist.
    pub fn around(path: &Path, write: bool) -> Option<Self> {
        let folder = path.ancestors().find(|it| it.is_dir())?.to_owned();
        Some(Self { folder, write })
    }
}

impl Consent {
    /// Their approvals go on the call's line, since it acts on them.
    pub fn from_passes(passes: &[memory::Pass], call: &Call) -> Self {
        call.record().entry.approvals = passes.iter().flat_map(|it| it.approval.clone()).collect();
        Self {
            folders: passes.iter().map(|it| it.need.clone()).collect(),
            ..Self::default()
        }
    }

    pub fn approves(&self, target: &Target, call: &Call) -> bool {
        self.approved == Some(as_shown(target, call))
    }

    /// The target's settings with the folders that were allowed once, if there are any.
    pub fn widened(&self, hub: &Hub, app: &App) -> Option<App> {
        // The settings or the disk may have changed since the question.
        let mut valid = self
            .folders
            .iter()
            .filter(|need| hub.may_offer(need))
            .peekable();
        let mut app = valid.peek().map(|_| app.clone())?;
        for need in valid {
            let roots = if need.write {
                &mut app.roots.write
            } else {
                &mut app.roots.read
            };
            roots.push(need.folder.clone());
        }
        Some(app)
    }
}

fn as_shown(target: &Target, call: &Call) -> (bool, Option<PathBuf>) {
    (target.is_confined(), call.record().choice.path.clone())
}

impl Hub {
    fn may_offer(&self, need: &FolderNeed) -> bool {
        self.config.may_ask()
            && may_offer(
                &need.folder,
                need.write,
                &self.config,
                &self.paths,
                &ThisMachine,
            )
    }

    /// None if nobody was asked, or nobody agreed. Waiting is off the call's clock.
    pub(super) async fn ask(
        self: &Arc<Self>,
        need: &Need,
        request: &Execute,
        call: &Call,
        consent: &mut Consent,
    ) -> Result<Option<Decision>, Failure> {
        let name = call.record().entry.target_app.clone();
        let subject = memory::Subject::of(need, call, request);
        let is_open = match need {
            Need::Folder(it) | Need::FolderNextTime(it) => {
                consent.folders_asked += 1;
                consent.folders_asked <= MAX_FOLDERS_IN_A_CALL && self.may_offer(it)
            }
            Need::Waiver(_) | Need::Script => true,
        };
        let person = call
            .person
            .as_ref()
            .filter(|_| is_open && !self.common.asked.was_denied(&subject));
        let Some((person, _place)) = person.zip(self.common.asked.place()) else {
            return Ok(None);
        };
        let target = self.target(&name)?;
        // Nobody is asked on behalf of a call that would be turned away.
        if let Some(busy) = self
            .taken_by_job(target)
            .now_or_never()
            .filter(|_| !request.stop)
        {
            return Err(busy);
        }
        let decision = self.put(person, need, target, request, call).await?;
        if let Need::Folder(it) | Need::FolderNextTime(it) = need
            && let Some(given @ (Decision::Once | Decision::Always)) = decision
        {
            self.refreshed()
                .record_folder(name, it.clone(), given)
                .await?;
        }
        match (need, decision) {
            (_, None) => return Ok(None),
            (_, Some(Decision::Deny)) => {
                self.common.asked.note_denial(subject);
                return Ok(None);
            }
            (_, Some(Decision::Always)) => {}
            (Need::Folder(it), _) => consent.folders.push(it.clone()),
            (Need::FolderNextTime(it), _) => self.common.asked.leave_pass(call, request, it),
            // That question showed the whole script too.
            (Need::Waiver(_), _) => {
                (consent.has_waiver, consent.approved) = (true, Some(as_shown(target, call)))
            }
            (Need::Script, _) => consent.approved = Some(as_shown(target, call)),
        }
        Ok(decision)
    }

    /// For the model, whose refusal otherwise reads as if nobody had been asked.
    pub(super) fn note_on_denial(
        &self,
        need: &Need,
        request: &Execute,
        call: &Call,
    ) -> Option<String> {
        let was_denied = self
            .common
            .asked
            .was_denied(&memory::Subject::of(need, call, request));
        was_denied.then(|| "The user was asked about this, and said no. Do not try another way to the same end.".into())
    }

    /// The question is logged before it is put, and the answer before it counts.
    async fn put(
        &self,
        person: &Person,
        need: &Need,
        target: &Target,
        request: &Execute,
        call: &Call,
    ) -> Result<Option<Decision>, Failure> {
        let (kind, folder, offered): (_, _, &[_]) = match need {
            Need::Folder(it) | Need::FolderNextTime(it) => {
                let kind = if it.write { "write" } else { "read" };
                (
                    kind,
                    Some(it.folder.to_string_lossy().into()),
                    &[Decision::Deny, Decision::Once, Decision::Always],
                )
            }
            Need::Waiver(_) => ("waiver", None, &[Decision::Deny, Decision::Once]),
            Need::Script => ("script", None, &[Decision::Deny, Decision::Once]),
        };
        let message = self.redacted(wording::message(need, target, request, call));
        let approval = Approval {
            question: kind.into(),
            folder,
            decision: None,
            by: person.client.clone(),
        };
        call.record().entry.approvals.push(approval);
        call.audit("asked").map_err(Failure::Denied)?;

        call.report("waiting for the user's answer");
        let (_pause, (reply, replied)) = (call.clock.pause(), oneshot::channel());
        let exchange = async {
            person
                .questions
                .send(Question {
                    message,
                    offered,
                    reply,
                })
                .await
                .ok()?;
            replied.await.ok().filter(|it| offered.contains(it))
        };
        let waited = call
            .clock
            .within(tokio::time::timeout(self.config.hub.ask_timeout, exchange))
            .await;
        let decision = waited.ok().and_then(Result::ok).flatten();
        if let Some(approval) = call.record().entry.approvals.last_mut() {
            approval.decision = Some(decision.map_or("none", Decision::name).into());
        }
        call.audit("answered").map_err(Failure::Denied)?;
        Ok(decision)
    }

    /// `always` is for this target alone, as the question said.
    async fn record_folder(
        self: Arc<Self>,
        target: String,
        need: FolderNeed,
        decision: Decision,
    ) -> Result<(), Failure> {
        if !self.may_offer(&need) || (decision == Decision::Once && !need.write) {
            return Ok(());
        }
        let write = move || -> Result<()> {
            let mut edit = Edit::open(&self.paths, &self.catalog)?;
            if decision == Decision::Once {
                return written_once::add(&need.folder, &self.paths, &edit);
            }
            edit.add_root(
                &["apps", &target],
                need.write,
                &need.folder.to_string_lossy(),
            )?;
            edit.save(&self.catalog)
        };
        blocking(write).await.map_err(|error| {
            Failure::Denied(format!(
                "the user allowed the folder, but that could not be recorded: {error:#}"
            ))
        })
    }
}

//! A target whose document is one file in its work directory, and other files standing in for it.
//!
//! A chosen `document` is copied to a name of the hub's own, so that no path of the model's ever
//! reaches a program's commands.

use std::io::{ErrorKind, Read};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use libremodular_sys::folders::{Folder, Mark};

use super::Target;
use super::files::Roots;
use crate::call::{Call, Note};
use crate::history::{History, Parts};
use crate::outcome::Failure;
use crate::policy::Policy;
use crate::text::random_hex;

/// The most that a component can read.
const MAX_BYTES: u64 = 64 << 20;
const STAGED: &str = ".document";
const PART: &str = "file";

pub struct WorkingFile {
    policy: Arc<Policy>,
    work: Folder,
    /// In the work directory.
    name: String,
    /// The user's file, for a staged one.
    source: Option<PathBuf>,
    /// Of that file, as the hub last read or wrote it.
    mark: Option<Mark>,
    before: Vec<u8>,
    /// That file, once it has turned out to lie in no write root.
    pub unwritten: Option<PathBuf>,
}

impl Target {
    pub(super) fn working_file(&self) -> Option<&str> {
        self.launcher()
            .and(self.policy.manifest().working_file.as_deref())
    }

    /// The chosen document whose versions are its own. The working file itself counts as none.
    pub(super) fn separate_file(&self, call: &Call) -> Option<PathBuf> {
        let (own, path) = (self.working_file()?, call.record().choice.path.clone()?);
        let roots = Roots(self.policy.rights());
        let is_own = roots
            .all()
            .next()
            .is_some_and(|work| work.real.join(own) == path);
        (!is_own).then_some(path)
    }

    /// Copies the chosen document into the work directory, if there is one.
    pub(super) async fn stage(&self, call: &Call) -> Result<Option<WorkingFile>, Failure> {
        let Some(own) = self.working_file() else {
            return Ok(None);
        };
        let (source, policy) = (self.separate_file(call), self.policy.clone());
        let ending = own.rfind('.').map_or("", |dot| &own[dot..]);
        let name = source
            .as_ref()
            .map_or(own.to_owned(), |_| format!("{STAGED}{ending}"));
        let work = Folder::open_ambient(&policy.work_dir)?;
        let mut file = WorkingFile {
            policy,
            work,
            name,
            source,
            mark: None,
            before: Vec::new(),
            unwritten: None,
        };
        if file.source.is_none() {
            let choice = &mut call.record().choice;
            (choice.document, choice.path) = (None, None);
            return Ok(Some(file));
        }
        call.record().choice.staged = Some(file.name.clone());
        let copied = crate::sync::blocking(move || file.copy_in().map(|()| file)).await;
        copied
            .map(Some)
            .map_err(|error| Failure::Denied(format!("{error:#}")))
    }
}

impl WorkingFile {
    fn copy_in(&mut self) -> Result<()> {
        let (path, roots) = (self.source.clone().unwrap_or_default(), self.roots());
        let unreadable = || format!("cannot read {}", path.display());
        self.mark = roots.mark(&path);
        // A file that is gone is empty, for going back to a version of it.
        if self.mark.is_some() {
            let file = roots.open(&path).with_context(unreadable)?;
            file.take(MAX_BYTES + 1)
                .read_to_end(&mut self.before)
                .with_context(unreadable)?;
        }
        ensure!(
            self.before.len() as u64 <= MAX_BYTES,
            "{} is over {} MiB, the most that this target opens",
            path.display(),
            MAX_BYTES >> 20
        );
        self.work.write(&self.name, &self.before).with_context(|| {
            format!(
                "cannot copy it to {}",
                self.policy.work_dir.join(&self.name).display()
            )
        })
    }

    /// Before a script: what somebody else left in the file is a version too.
    pub fn keep_as_found(&mut self, room: u64, pinned: Option<u64>) -> Result<()> {
        if self.source.is_none() {
            // What cannot be read, the module reports.
            self.before = self.work.read(&self.name, MAX_BYTES).unwrap_or_default();
        }
        if self.before.is_empty() {
            return Ok(());
        }
        let (mut history, parts) = self.stored(&self.before, room)?;
        history.pinned = pinned;
        history.add_unless_kept(&self.source, parts)
    }

    pub fn restore(&mut self, number: u64) -> Result<Option<u64>, Failure> {
        let mut history = History::read(&self.policy.paths, &self.policy.app.name)?;
        let parts = history.find(number, &self.source)?.parts;
        let mut put_back = || -> Result<_> {
            let bytes = history
                .pool()?
                .get(parts.get(PART).context("it is not a file's")?)?;
            self.work.write(&self.name, &bytes)?;
            self.copy_out(bytes)?;
            history.went_back(number, &self.source)
        };
        put_back().map_err(|error| {
            Failure::Denied(format!("cannot go back to version {number}: {error:#}"))
        })
    }

    /// After a script that succeeded: writes the user's file, and says whether anything changed.
    /// What cannot go there is left in the work directory.
    pub fn commit(&mut self) -> Result<bool> {
        let after = match self.work.read(&self.name, MAX_BYTES) {
            Err(error) if self.source.is_none() || error.kind() == ErrorKind::NotFound => {
                return Ok(false);
            }
            after => after?,
        };
        let has_changed = after != self.before;
        if let Err(error) = self.copy_out(after) {
            let spare = self
                .name
                .replace(STAGED, &format!("unsaved-{}", random_hex::<4>()));
            self.work.rename(&self.name, &spare)?;
            bail!(
                "{error:#}\nThe script's result is in {}.",
                self.policy.work_dir.join(spare).display()
            );
        }
        Ok(has_changed)
    }

    pub fn keep_version(&self, note: &Note, room: u64) -> Result<()> {
        let (mut history, parts) = self.stored(&self.before, room)?;
        history.add(&self.source, parts, note)
    }

    fn copy_out(&mut self, bytes: Vec<u8>) -> Result<()> {
        if let Some(path) = self.source.as_ref().filter(|_| bytes != self.before) {
            // A link may have been put in the way since the call began.
            let (roots, name) = (Roots(self.policy.decide_anew()), path.display());
            if !roots
                .holding(path)
                .is_some_and(|(root, _)| root.purpose.is_written())
            {
                self.unwritten = Some(path.clone());
                bail!("{}", super::denied_path::outside(&self.policy, path));
            }
            let is_same = match (roots.mark(path), self.mark) {
                (Some(now), Some(then)) => now.is_same_content(&then),
                (now, then) => now.is_none() && then.is_none(),
            };
            ensure!(
                is_same,
                "{name} changed on disk while the script ran, so it was not written"
            );
            roots
                .overwrite(path, &bytes, &self.before)
                .with_context(|| format!("cannot write {name}"))?;
            self.mark = roots.mark(path);
        }
        self.before = bytes;
        Ok(())
    }

    fn stored(&self, bytes: &[u8], room: u64) -> Result<(History, Parts)> {
        let mut history = History::read(&self.policy.paths, &self.policy.app.name)?;
        history.room = room;
        let key = history.pool()?.put(bytes)?;
        Ok((history, [(PART.to_owned(), key)].into()))
    }

    fn roots(&self) -> Roots {
        Roots(self.policy.rights())
    }
}

impl Drop for WorkingFile {
    fn drop(&mut self) {
        // The copy of a user's file does not outlast its call.
        if self.source.is_some() {
            let _ = self.work.remove(&self.name);
        }
    }
}

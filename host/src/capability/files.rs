//! `files`: the target's work directory, within its quota.

use std::io::{self, ErrorKind};

use libremodular_sys::folders::{Folder, MAX_DEPTH};
use wasmtime::component::Resource;

use super::contract::{Refusal, files};
use super::{Answer, Capabilities};
use crate::instance::Quota;
use crate::outcome::Failure;
use crate::sync::blocking;
use crate::text::quoted;

/// A quarter of a module's memory.
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_NAME_BYTES: usize = 1024;
const MAX_LISTED: usize = 20_000;
/// Up to this size, handing the work to another thread would cost more than doing it.
const INLINE_BYTES: u64 = 256 << 10;

/// It carries no path: there is only the call's own work directory.
pub struct WorkDirHandle;

impl Capabilities {
    fn open(&self, action: &str, names: &[&str]) -> Answer<Folder> {
        self.count()?;
        self.not_in_probe("the work directory")?;
        if names.iter().any(|name| name.len() > MAX_NAME_BYTES) {
            Err(self
                .call
                .deny(format!("{action}: a name of over {MAX_NAME_BYTES} bytes")))?;
        }
        Ok(Folder::open_ambient(&self.policy.work_dir).map_err(Failure::from)?)
    }

    fn explain(&self, action: &str, name: &str, error: &io::Error) -> Failure {
        let what = format!("{action} {}", quoted(name));
        match error.kind() {
            ErrorKind::NotFound => {
                Failure::NotFound(format!("cannot {what}: there is no such file"))
            }
            ErrorKind::InvalidInput => self.call.deny(format!("{what}: {error}")),
            ErrorKind::FileTooLarge => Failure::TooLarge(format!(
                "cannot {what}: it is over {} MiB",
                MAX_FILE_BYTES >> 20
            )),
            ErrorKind::QuotaExceeded => {
                self.call.deny(format!("{what}: over the quota"));
                Failure::TooLarge(format!(
                    "cannot {what}: the work directory's quota is used up. Remove files from {}, or \
                     raise max_work_bytes or max_work_files under [hub]",
                    self.policy.work_dir.display()
                ))
            }
            _ => Failure::Failed(format!(
                "cannot {what} in {}: {error}",
                self.policy.work_dir.display()
            )),
        }
    }

    /// A step that is quick whatever the file's size.
    fn at_once<T>(
        &self,
        action: &str,
        names: &[&str],
        step: impl FnOnce(&Folder) -> io::Result<T>,
    ) -> Answer<T> {
        let done = step(&self.open(action, names)?);
        Ok(done.map_err(|error| self.explain(action, &names.join(" to "), &error))?)
    }

    async fn off_thread<T: Send + 'static>(
        &mut self,
        action: &str,
        name: &str,
        step: impl FnOnce(&Folder, &str) -> io::Result<T> + Send + 'static,
    ) -> Answer<T> {
        let (folder, owned) = (self.open(action, &[name])?, name.to_owned());
        let done = blocking(move || step(&folder, &owned)).await;
        Ok(done.map_err(|error| self.explain(action, name, &error))?)
    }
}

impl files::Host for Capabilities {}

impl files::HostWorkDir for Capabilities {
    async fn read(&mut self, _: Resource<WorkDirHandle>, name: String) -> Answer<Vec<u8>> {
        match self.at_once("read", &[&name], |folder| folder.read(&name, INLINE_BYTES)) {
            Err(Refusal::Failure(Failure::TooLarge(_))) => {
                let read = |folder: &Folder, name: &str| folder.read(name, MAX_FILE_BYTES);
                self.off_thread("read", &name, read).await
            }
            small => small,
        }
    }

    async fn write(
        &mut self,
        _: Resource<WorkDirHandle>,
        name: String,
        bytes: Vec<u8>,
    ) -> Answer<()> {
        let policy = self.policy.clone();
        let (used, limits) = (Quota(&policy).used().await, policy.config.hub.clone());
        let write = move |folder: &Folder, name: &str| {
            let size = bytes.len() as u64;
            if size > MAX_FILE_BYTES {
                return Err(ErrorKind::FileTooLarge.into());
            }
            // The old file counts too: both exist until the rename.
            if used.bytes.saturating_add(size) > limits.max_work_bytes
                || used.files + name.split('/').count() as u64 > limits.max_work_files
                || used.depth > MAX_DEPTH
            {
                return Err(ErrorKind::QuotaExceeded.into());
            }
            folder.write(name, &bytes)
        };
        self.off_thread("write", &name, write).await
    }

    async fn rename(
        &mut self,
        _: Resource<WorkDirHandle>,
        source: String,
        destination: String,
    ) -> Answer<()> {
        self.at_once("rename", &[&source, &destination], |folder| {
            folder.rename(&source, &destination)
        })
    }

    async fn remove(&mut self, _: Resource<WorkDirHandle>, name: String) -> Answer<()> {
        self.at_once("remove", &[&name], |folder| folder.remove(&name))
    }

    async fn entries(
        &mut self,
        _: Resource<WorkDirHandle>,
        folder: String,
    ) -> Answer<Vec<files::Entry>> {
        let list = |root: &Folder, folder: &str| root.files(folder, MAX_LISTED);
        let listed = self.off_thread("list", &folder, list).await?.into_iter();
        Ok(listed
            .map(|(name, size)| files::Entry { name, size })
            .collect())
    }

    async fn drop(&mut self, work_dir: Resource<WorkDirHandle>) -> wasmtime::Result<()> {
        self.release(work_dir)
    }
}

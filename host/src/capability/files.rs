//! `files`: the target's work directory, within its quota.

use std::io::{self, ErrorKind};

use libremodular_confine::{MAX_DEPTH, disk_usage};
use wasmtime::component::Resource;

use super::{Answer, Capabilities};
use crate::contract::{Failure, files};
use crate::sync::blocking;
use crate::text::quoted;
use crate::user::Folder;

/// A quarter of a module's memory.
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_NAME_BYTES: usize = 1024;
const MAX_LISTED: usize = 20_000;
/// Up to this size, handing the work to another thread would cost more than doing it.
const INLINE_BYTES: u64 = 256 << 10;

/// It carries no path: there is only the call's own work directory.
pub struct WorkDirHandle;

impl Capabilities {
    fn open(&self, action: &str, names: &[&str]) -> Result<Folder, Failure> {
        self.not_in_probe("the work directory")?;
        if names.iter().any(|name| name.len() > MAX_NAME_BYTES) {
            return Err(self
                .call
                .deny(format!("{action}: a name of over {MAX_NAME_BYTES} bytes")));
        }
        Ok(Folder::open_ambient(&self.authority.work_dir)?)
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
                    self.authority.work_dir.display()
                ))
            }
            _ => Failure::Failed(format!(
                "cannot {what} in {}: {error}",
                self.authority.work_dir.display()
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
        self.count()?;
        let folder = self.open(action, names);
        Ok(folder.and_then(|folder| {
            step(&folder).map_err(|error| self.explain(action, &names.join(" to "), &error))
        }))
    }

    async fn off_thread<T: Send + 'static>(
        &mut self,
        action: &str,
        name: &str,
        step: impl FnOnce(&Folder, &str) -> io::Result<T> + Send + 'static,
    ) -> Answer<T> {
        self.count()?;
        let (folder, owned) = match self.open(action, &[name]) {
            Ok(folder) => (folder, name.to_owned()),
            Err(failure) => return Ok(Err(failure)),
        };
        let done = blocking(move || step(&folder, &owned)).await;
        Ok(done.map_err(|error| self.explain(action, name, &error)))
    }
}

impl files::Host for Capabilities {}

impl files::HostWorkDir for Capabilities {
    async fn read(&mut self, _: Resource<WorkDirHandle>, name: String) -> Answer<Vec<u8>> {
        match self.at_once("read", &[&name], |folder| folder.read(&name, INLINE_BYTES))? {
            Err(Failure::TooLarge(_)) => {
                self.off_thread("read", &name, |folder, name| {
                    folder.read(name, MAX_FILE_BYTES)
                })
                .await
            }
            small => Ok(small),
        }
    }

    async fn write(
        &mut self,
        _: Resource<WorkDirHandle>,
        name: String,
        bytes: Vec<u8>,
    ) -> Answer<()> {
        let (quota, work_dir) = (self.quota, self.authority.work_dir.clone());
        let write = move |folder: &Folder, name: &str| {
            let size = bytes.len() as u64;
            if size > MAX_FILE_BYTES {
                return Err(ErrorKind::FileTooLarge.into());
            }
            // The old file counts too: both exist until the rename.
            let used = disk_usage(&[work_dir.canonicalize()?], quota.files);
            if used.bytes.saturating_add(size) > quota.bytes
                || used.files + name.split('/').count() as u64 > quota.files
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
        let listed = self
            .off_thread("list", &folder, |root, folder| {
                root.files(folder, MAX_LISTED)
            })
            .await?;
        Ok(listed.map(|all| {
            all.into_iter()
                .map(|(name, size)| files::Entry { name, size })
                .collect()
        }))
    }

    async fn drop(&mut self, work_dir: Resource<WorkDirHandle>) -> wasmtime::Result<()> {
        self.release(work_dir)
    }
}

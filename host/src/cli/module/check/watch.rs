//! `check --watch`: a new round for each change to the files that a round reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use libremodular_sys::folders::Mark;
use tokio_util::sync::CancellationToken;

use super::{scripts, sources};
use crate::cli::terminal::{BAD, label, say};
use crate::package::{COMPONENT, MANIFEST};
use crate::text::one_line;

/// Looking also sees a folder that was replaced, and one that another machine writes to.
const LOOK_EVERY: Duration = Duration::from_millis(150);

type Look = BTreeMap<PathBuf, (u64, SystemTime, SystemTime)>;

pub struct Watch {
    folder: PathBuf,
    /// What a round writes must not start the next.
    output: Option<PathBuf>,
}

impl Watch {
    pub fn new(folder: &Path, output: Option<&Path>) -> Result<Self> {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        Ok(Self {
            folder: std::path::absolute(folder)?,
            output: output.map(std::path::absolute).transpose()?,
        })
    }

    /// Goes on until `stop`. A round gets a token that the next change cancels.
    pub async fn run(
        &self,
        stop: &CancellationToken,
        round: impl AsyncFn(&CancellationToken) -> Result<()>,
    ) -> Result<()> {
        loop {
            let (seen, outdated, began) = (self.look(), stop.child_token(), Instant::now());
            let trying = async {
                let result = round(&outdated).await;
                if outdated.is_cancelled() {
                    return Ok(());
                }
                if let Err(error) = result {
                    label(BAD, "error", &format!("{error:#}"));
                }
                let seconds = began.elapsed().as_secs_f64();
                say(format!(
                    "Tried in {seconds:.1} s. Waiting for a change; Ctrl-C ends this."
                ))
            };
            let waiting = async {
                let change = self.next_change(&seen, &outdated);
                Ok(stop.run_until_cancelled(change).await)
            };
            let ((), Some(file)) = futures::try_join!(trying, waiting)? else {
                return Ok(());
            };
            let name = file.strip_prefix(&self.folder).unwrap_or(&file);
            say(format!("\n{} changed", one_line(&name.to_string_lossy())))?;
        }
    }

    /// The first file to change, once the editor or the build has finished writing.
    async fn next_change(&self, seen: &Look, outdated: &CancellationToken) -> PathBuf {
        let (mut before, mut first) = (seen.clone(), None);
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let now = self.look();
            let mut files = now.keys().chain(before.keys());
            if let Some(file) = files.find(|file| now.get(*file) != before.get(*file)) {
                outdated.cancel();
                first.get_or_insert(file.clone());
            } else if let Some(file) = first {
                return file;
            }
            before = now;
        }
    }

    fn look(&self) -> Look {
        let named = [MANIFEST, COMPONENT, scripts::FILE].map(|name| self.folder.join(name));
        let adapter = sources::matching(&self.folder, "bridge/**/*")
            .filter(|file| !file.iter().any(|part| part == "__pycache__"));
        let files = adapter.chain(named).chain(sources::find(&self.folder));
        files
            .filter(|file| Some(file) != self.output.as_ref())
            .filter_map(|file| {
                let mark = Mark::of(&file)?;
                Some((file, (mark.bytes, mark.modified, mark.touched)))
            })
            .collect()
    }
}

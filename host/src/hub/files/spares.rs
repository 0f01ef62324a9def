//! Copies of the files that a script may write over, and putting them back if it is cut off.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use libremodular_sys::folders::{Folder, Mark, file_clock};
use serde::{Deserialize, Serialize};

use super::Report;
use super::roots::Roots;
use super::store::{Record, Store};

/// Of one file during one script. A script that saves in a loop must not fill the disk.
const MAX_VERSIONS: usize = 8;
const MAX_LISTED: usize = 100;
/// What a script may run past its deadline, with a slow start before it.
const OVERRUN: Duration = Duration::from_secs(60);

#[derive(Serialize)]
pub struct Replaced {
    pub path: String,
    pub kept: String,
}

pub struct Spares {
    store: Store,
    plan: Plan,
    record: Option<Record>,
}

/// All that another hub needs to put the files back.
#[derive(Deserialize, Serialize)]
struct Plan {
    files: Vec<Watched>,
    /// Patterns for the names of the application's temporary files.
    strays: Vec<String>,
    began: SystemTime,
    deadline: SystemTime,
}

#[derive(Deserialize, Serialize)]
struct Watched {
    path: PathBuf,
    /// As the script found it, if it existed.
    first: Option<Version>,
    /// What stayed in the file for a moment while the script ran.
    #[serde(skip)]
    later: Vec<Version>,
    #[serde(skip)]
    last_seen: Option<Mark>,
}

#[derive(Deserialize, Serialize)]
struct Version {
    mark: Mark,
    /// Or why there is no copy.
    copy: Result<PathBuf, String>,
}

impl Spares {
    pub fn take(
        store: Store,
        roots: &Roots,
        paths: Vec<PathBuf>,
        strays: Vec<String>,
        deadline: SystemTime,
    ) -> Self {
        let paths: BTreeSet<_> = paths
            .iter()
            .filter_map(|path| roots.in_write_root(path))
            .collect();
        let files = paths.into_iter().map(|path| Watched {
            first: roots
                .mark(&path)
                .map(|mark| Version::keep(&store, roots, &path, mark)),
            path,
            later: Vec::new(),
            last_seen: None,
        });
        let plan = Plan {
            files: files.collect(),
            strays,
            began: file_clock(),
            deadline,
        };
        // Without the record the copies still serve this hub.
        let text = serde_json::to_string(&plan)
            .ok()
            .filter(|_| !plan.files.is_empty());
        let record = text.and_then(|text| store.record(&text).ok());
        Self {
            store,
            plan,
            record,
        }
    }

    pub fn resume(store: &Store, mut record: Record) -> Option<Self> {
        let Ok(plan) = serde_json::from_str(&record.text()) else {
            record.close();
            return None;
        };
        Some(Self {
            store: store.clone(),
            plan,
            record: Some(record),
        })
    }

    pub fn marks(&self) -> impl Iterator<Item = (PathBuf, Mark)> {
        let files = self.plan.files.iter();
        files.filter_map(|file| Some((file.path.clone(), file.first.as_ref()?.mark)))
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.plan.files.iter().any(|file| file.path == path)
    }

    /// Keeps what someone has saved since the script began, as soon as it has stopped growing.
    pub fn keep_versions_in_between(&mut self, roots: &Roots) {
        // A look that was under way when the script ended comes too late.
        for file in self.plan.files.iter_mut().filter(|_| self.record.is_some()) {
            let now = roots.mark(&file.path);
            let seen = std::mem::replace(&mut file.last_seen, now);
            let Some(now) = now.filter(|now| now.bytes > 0) else {
                continue;
            };
            let mut known = file.first.iter().chain(&file.later);
            if seen.is_some_and(|seen| seen.is_same_content(&now))
                && !known.any(|version| version.mark.is_same_content(&now))
                && file.later.len() < MAX_VERSIONS
            {
                file.later
                    .push(Version::keep(&self.store, roots, &file.path, now));
            }
        }
    }

    pub fn settle(&mut self, roots: &Roots, has_run: bool, was_cut_off: bool, report: &mut Report) {
        for file in &mut self.plan.files {
            if was_cut_off {
                report.warnings.extend(file.put_back(&self.store, roots));
            }
            let now = roots.mark(&file.path).filter(|_| has_run);
            for version in file
                .first
                .take()
                .into_iter()
                .chain(file.later.drain(..))
                .rev()
            {
                // A file that was moved away was not written over.
                let is_gone = now.is_some_and(|now| !now.is_same_content(&version.mark));
                let path = file.path.to_string_lossy().into_owned();
                match version.copy {
                    Ok(kept) if is_gone => {
                        let kept = kept.to_string_lossy().into_owned();
                        report.replaced.push(Replaced { path, kept });
                    }
                    Ok(needless) => drop(fs::remove_file(needless)),
                    Err(why) if is_gone => report.warnings.push(format!(
                        "{path} was written over, and no copy of it could be kept: {why}"
                    )),
                    Err(_) => {}
                }
            }
        }
        if was_cut_off {
            self.remove_strays(roots);
        }
        if !report.replaced.is_empty() {
            let newest: Vec<_> = report
                .replaced
                .iter()
                .map(|it| Path::new(&it.kept))
                .collect();
            self.store.prune(&newest);
        }
        if report.replaced.len() > MAX_LISTED {
            report.replaced.truncate(MAX_LISTED);
            let kept = Path::new(&report.replaced[0].kept).parent();
            report.warnings.extend(kept.map(|folder| {
                format!(
                    "More files were written over than `replaced` lists; all are kept in {}",
                    folder.display()
                )
            }));
        }
        self.record.take().into_iter().for_each(Record::close);
    }

    /// Settles for a hub that was killed. What was saved after the script's time is not its doing.
    pub fn recover(&mut self, roots: &Roots) -> Vec<String> {
        let end = self.plan.deadline + OVERRUN;
        self.plan.files.retain(|file| {
            roots
                .mark(&file.path)
                .is_some_and(|mark| mark.touched <= end)
                || file.first.is_none()
        });
        let mut report = Report::default();
        self.settle(roots, true, true, &mut report);
        let told = report.warnings.into_iter();
        told.map(|warning| format!("An earlier hub was killed in a script. {warning}"))
            .collect()
    }

    fn remove_strays(&self, roots: &Roots) {
        let patterns = self
            .plan
            .strays
            .iter()
            .flat_map(|text| glob::Pattern::new(text));
        let patterns: Vec<_> = patterns.collect();
        let mut folders = BTreeSet::new();
        let files = self
            .plan
            .files
            .iter()
            .filter(|file| folders.insert(file.path.parent()));
        for path in files.flat_map(|file| roots.beside(&file.path)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_new = |mark: Mark| {
                (self.plan.began..self.plan.deadline + OVERRUN).contains(&mark.created)
            };
            if patterns.iter().any(|pattern| pattern.matches(&name))
                && !self.covers(&path)
                && roots.mark(&path).is_some_and(is_new)
                // A pattern may also fit somebody's work.
                && keep(&self.store, roots, &path).is_ok()
            {
                let _ = roots.with_written(&path, Folder::remove);
            }
        }
    }
}

impl Watched {
    /// Says what it did, if the file has changed. What the script wrote is kept too.
    fn put_back(&mut self, store: &Store, roots: &Roots) -> Option<String> {
        let (first, now) = (self.first.as_ref()?, roots.mark(&self.path));
        if now.is_some_and(|now| now.is_same_content(&first.mark)) {
            return None;
        }
        let (copy, path) = (first.copy.as_ref().ok()?, self.path.display());
        let swap = || -> Result<String> {
            let newer = now.map(|_| keep(store, roots, &self.path)).transpose()?;
            roots.write_back(&self.path, File::open(copy)?, &first.mark)?;
            let said =
                newer.map(|newer| format!(" What it held instead is kept as {}.", newer.display()));
            Ok(said.unwrap_or_default())
        };
        Some(match swap() {
            Ok(newer) => format!(
                "{path} was put back as it was before the script, which was cut off and may have left it half written.{newer}"
            ),
            Err(error) => {
                let said = format!(
                    "{path} may be half written, and could not be put back ({error:#}). Its earlier bytes are in {}.",
                    copy.display()
                );
                // Whatever the file holds now, the copy must stay.
                self.first = None;
                said
            }
        })
    }
}

impl Version {
    fn keep(store: &Store, roots: &Roots, path: &Path, mark: Mark) -> Self {
        let copy = keep(store, roots, path).map_err(|error| format!("{error:#}"));
        Self { mark, copy }
    }
}

fn keep(store: &Store, roots: &Roots, path: &Path) -> Result<PathBuf> {
    store.keep(roots.open(path)?, path)
}

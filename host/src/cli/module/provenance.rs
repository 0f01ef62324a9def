//! Who a package comes from: the keys that it must match, and what its signature does not show.

use anyhow::{Result, bail, ensure};

use super::candidate::Candidate;
use super::description::signer;
use crate::config::MachinePolicy;
use crate::package::{Grant, Manifest, PublicKey};
use crate::user::Paths;

/// What vouches for a package that may be added.
pub struct Provenance {
    is_signed: bool,
    /// By `--trust`, or by the machine's policy.
    is_trusted: bool,
    is_pinned: bool,
    replaces: bool,
}

impl Provenance {
    /// Refuses a package unless the machine's policy, the `trusted` key and the pinned key agree.
    pub fn check(
        candidate: &Candidate,
        trusted: Option<&PublicKey>,
        paths: &Paths,
    ) -> Result<Self> {
        let (name, key) = (&candidate.manifest().name, candidate.package.key());
        let policy = MachinePolicy::load(paths)?;
        if let Some(why) = policy.as_ref().and_then(|it| it.against(&candidate.module)) {
            bail!(why);
        }
        if let Some(trusted) = trusted {
            ensure!(
                key == Some(trusted),
                "this package is {}, and --trust takes only the key {trusted}; ask its author for one signed with that",
                signer(key)
            );
        }
        let folder = candidate.installed_folder(paths);
        let pinned = Grant::pinned_key(&folder)?;
        if let Some(pinned) = &pinned {
            ensure!(
                key == Some(pinned),
                "this package is {}, and `{name}` is pinned to the key {pinned}. To take it all the \
                 same, without the folders of the installed one, first run: libremodular-mcp module remove {name}",
                signer(key)
            );
        }
        Ok(Self {
            is_signed: key.is_some(),
            is_trusted: trusted.is_some() || policy.is_some_and(|it| it.trusted_keys.is_some()),
            is_pinned: pinned.is_some(),
            replaces: folder.exists(),
        })
    }

    /// For the consent, where `granted` is the installed manifest.
    pub fn text(&self, new: &Manifest, granted: Option<&Manifest>) -> String {
        let name = &new.name;
        let mut lines = vec![match (self.is_signed, self.is_pinned, self.is_trusted) {
            (false, ..) => "It is not signed, so nothing shows who made it.".to_owned(),
            (_, true, _) => format!("It is signed with the same key as the installed `{name}`."),
            (_, _, true) => {
                format!("It is signed with a trusted key, to which `{name}` will be pinned.")
            }
            _ => format!(
                "Anyone can make a key: compare this one with its author's, or use --trust. `{name}` will be pinned to it."
            ),
        }];
        if self.replaces && !self.is_pinned {
            lines.push(format!(
                "CAUTION: nothing shows it to be the same author's as the installed `{name}`, whose \
                 folders and settings it gets. To keep those from it, first run: libremodular-mcp module remove {name}"
            ));
        }
        if let Some(old) = granted.filter(|old| is_lower(&new.version, &old.version)) {
            lines.push(format!(
                "CAUTION: its version, {}, is lower than the installed {}.",
                new.version, old.version
            ));
        }
        lines.join("\n") + "\n"
    }
}

fn is_lower(version: &str, other: &str) -> bool {
    rank(version).zip(rank(other)).is_some_and(|(a, b)| a < b)
}

/// A version is free text. This orders those like `v1.10`, with `1.10-rc2` before `1.10`.
fn rank(version: &str) -> Option<(Vec<u64>, bool, String, Vec<u64>)> {
    let numbers = |text: &str| {
        let runs = text.split(|c: char| !c.is_ascii_digit());
        Vec::from_iter(runs.flat_map(str::parse::<u64>))
    };
    let version = version.split('+').next()?;
    let version = &version[version.find(|c: char| c.is_ascii_digit())?..];
    let end = version.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (release, preview) = version.split_at(end.unwrap_or(version.len()));
    let mut release = numbers(release);
    while release.pop_if(|last| *last == 0).is_some() {}
    let stage = preview
        .to_lowercase()
        .replace(|c: char| !c.is_alphabetic(), "");
    Some((release, preview.is_empty(), stage, numbers(preview)))
}

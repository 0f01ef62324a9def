//! A package as one file: a plain tar archive, whose every byte follows from the package.
//!
//! It is not compressed, so it cannot hold more than its size, and its bytes depend on no
//! compressor's version. It is read in memory, and no name in it is ever opened.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::files::{self, COMPONENT, MANIFEST, MAX_BRIDGE_ENTRIES, Package};
use super::keys::MAX_TEXT_BYTES;
use super::signing::{SIGNATURE, SIGNER, Signed};
use crate::text::quoted;

const CHECKSUMS: &str = "SHA256SUMS";
/// Twice the largest component.
const MAX_BYTES: u64 = 128 << 20;
/// Above a line for each file with the longest path that tar holds.
const MAX_CHECKSUMS_BYTES: u64 = 128 << 10;
/// With the five files above `bridge/`, and that folder itself.
const MAX_ENTRIES: usize = MAX_BRIDGE_ENTRIES + 6;
const TAR_MARK: std::ops::Range<usize> = 257..262;
const DAMAGED: &str = "it is damaged or cut short; get it again";

/// The packed file's bytes.
pub fn pack(package: &Package) -> Result<Vec<u8>> {
    let bytes = write(package)?;
    // What nobody could add is refused while its author can still mend it.
    unpack(&bytes)?;
    Ok(bytes)
}

pub fn read(file: &Path) -> Result<Package> {
    let file = File::open(file)?;
    check_size(file.metadata()?.len())?;
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    unpack(&bytes)
}

/// Whether `file` starts as a packed one does.
pub fn is_packed(file: &Path) -> bool {
    let mut start = [0; CHECKSUMS.len() + 1];
    file.is_file()
        && (File::open(file).and_then(|mut file| file.read_exact(&mut start))).is_ok()
        && start.strip_suffix(b"\0") == Some(CHECKSUMS.as_bytes())
}

fn write(package: &Package) -> Result<Vec<u8>> {
    let mut texts = vec![(CHECKSUMS, package.checksums())];
    texts.extend(package.signed.iter().flat_map(Signed::files));
    let texts = texts.iter().map(|(name, text)| (*name, text.as_bytes()));
    let own = (package.files.iter()).map(|(name, bytes)| (name.as_str(), bytes.as_ref()));
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in texts.chain(own) {
        let mut header = tar::Header::new_ustar();
        (header.set_path(name)).with_context(|| format!("shorten the path {}", quoted(name)))?;
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header.set_cksum();
        archive.append(&header, bytes)?;
    }
    Ok(archive.into_inner()?)
}

fn unpack(bytes: &[u8]) -> Result<Package> {
    check_size(bytes.len() as u64)?;
    ensure!(
        bytes.get(TAR_MARK) == Some(b"ustar"),
        "it is not a package from `module pack`, which is a tar archive that is not compressed"
    );
    let mut found = entries(bytes)?;
    let [checksums, signature, signer] = [CHECKSUMS, SIGNATURE, SIGNER].map(|it| found.remove(it));
    let files = found.into_iter().map(|(name, bytes)| (name, bytes.into()));
    let mut package = Package {
        files: files.collect(),
        signed: None,
    };
    check_tree(&package)?;
    let actual = package.checksums();
    if let Some(signature) = signature {
        let signer = signer.unwrap_or_default();
        let signed = Signed::verify(&actual, &signature, &signer);
        package.signed = Some(signed.map_err(|error| anyhow!("{error:#}; get it again"))?);
    }
    ensure!(
        checksums.is_none_or(|listed| listed == actual.as_bytes()),
        "its files do not match their checksums, so it changed after it was packed; get it again"
    );
    ensure!(
        write(&package)? == bytes,
        "it changed after it was packed, or `module pack` did not make it; get it again"
    );
    Ok(package)
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MAX_BYTES,
        "it is over the limit of {} MiB for a packed file",
        MAX_BYTES >> 20
    );
    Ok(())
}

fn entries(bytes: &[u8]) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut found = BTreeMap::new();
    for (index, entry) in tar::Archive::new(bytes).entries()?.enumerate() {
        ensure!(index < MAX_ENTRIES, "it has over {MAX_ENTRIES} entries");
        let mut entry = entry.ok().context(DAMAGED)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let shown = quoted(&name);
        ensure!(
            !name.starts_with('/') && !name.split('/').any(|part| part == ".."),
            "{shown} leads out of the package"
        );
        ensure!(
            entry.header().entry_type().is_file(),
            "{shown} must be a regular file, not a link, a folder, a device or a sparse file"
        );
        let limit = match name.as_str() {
            CHECKSUMS => MAX_CHECKSUMS_BYTES,
            SIGNATURE | SIGNER => MAX_TEXT_BYTES,
            _ => files::limit_of(&name)?,
        };
        files::check_size(&name, entry.size(), limit)?;
        let mut content = Vec::new();
        entry.read_to_end(&mut content).ok().context(DAMAGED)?;
        ensure!(content.len() as u64 == entry.size(), DAMAGED);
        ensure!(
            found.insert(name, content).is_none(),
            "{shown} is in it twice"
        );
    }
    Ok(found)
}

/// The files must make a folder that reads back the same, also where letter case does not count.
fn check_tree(package: &Package) -> Result<()> {
    package.file(MANIFEST)?;
    package.file(COMPONENT)?;
    let names = || package.files.keys().map(String::as_str);
    let folders = names().flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at]));
    let mut seen = BTreeSet::new();
    for name in BTreeSet::from_iter(folders).into_iter().chain(names()) {
        if !seen.insert(name.to_ascii_lowercase()) {
            let name = quoted(name);
            bail!("{name} is in it twice, as a file and a folder or in two letter cases");
        }
    }
    files::check_count(seen.iter().filter(|name| name.contains('/')).count())
}

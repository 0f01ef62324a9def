use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libremodular_sys::folders::Route;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::consent::Consent;
use super::machine::Machine;
use super::{Purpose, Rights, decide};
use crate::config::Config;
use crate::package::{Bundle, Catalog, Grant, Manifest, Module, Origin};
use crate::user::Paths;

const DATA: &str = "/home/u/.local/share/libremodular-mcp";
static NO_FILES: Bundle = Bundle {
    bootstrap: "",
    core: &[],
    packages: &[],
    templates: &[],
};

/// Everything exists, and each folder of `path` has every program.
#[derive(Clone, Debug, Default)]
struct Imagined {
    links: BTreeMap<PathBuf, PathBuf>,
    path: Vec<&'static str>,
}

impl Machine for Imagined {
    fn route(&self, path: &Path) -> Route {
        Route::through(path, &|step| self.links.get(step).cloned())
    }

    fn exists(&self, _: &Path) -> bool {
        true
    }

    fn entries(&self, folder: &Path) -> Vec<PathBuf> {
        let links = self.links.keys().filter(|it| it.parent() == Some(folder));
        links.cloned().collect()
    }

    fn is_system(&self, path: &Path) -> bool {
        self.route(path).end.starts_with("/usr")
    }

    fn executables(&self, name: &str) -> Vec<PathBuf> {
        self.path
            .iter()
            .map(|folder| Path::new(folder).join(name))
            .collect()
    }
}

fn linked(links: &[(&str, &str)]) -> Imagined {
    let links = links.iter().map(|&(link, to)| (link.into(), to.into()));
    Imagined {
        links: links.collect(),
        path: Vec::new(),
    }
}

fn module(name: &str, program_folders: Option<Vec<PathBuf>>) -> Arc<Module> {
    let text = format!(
        r#"format = 1
name = "{name}"
title = "T"
version = "1"
targets = [{{ name = "{name}", usage = "" }}]
modes = [{{ name = "cli", capability = "launcher" }}]
programs.tool = {{ names = ["tool"], main = true, user_fonts = true }}
recipes = {{ one = {{ program = "tool" }}, two = {{ program = "tool" }} }}"#
    );
    let grant = Grant {
        program_folders,
        ..Grant::default()
    };
    Arc::new(Module {
        manifest: Manifest::parse(text.as_bytes()).unwrap(),
        origin: Origin::Added {
            folder: PathBuf::new(),
            grant,
        },
        bundle: &NO_FILES,
    })
}

/// Of the target `ours`, beside a disabled `theirs`.
fn rights(config: &str, shown: Option<Vec<PathBuf>>, machine: &Imagined) -> Rights {
    let paths = Paths::under("/home/u".into(), |_| None);
    let modules = vec![module("ours", shown), module("theirs", None)];
    let config = Config::parse(
        config,
        &paths,
        &Catalog {
            modules,
            broken: Vec::new(),
        },
    )
    .unwrap();
    decide(&config.apps[0], &config, &paths, machine)
}

#[test]
fn roots_are_judged_against_the_hubs_files_and_every_targets_writes() {
    let (work, inner) = (
        format!("{DATA}/work/theirs"),
        format!("{DATA}/work/theirs/in"),
    );
    let machine = linked(&[
        ("/home/u/.config", "/home/u/dotfiles/config"),
        ("/home/u/door", "/home/u/.local/state/libremodular-mcp"),
        ("/home/u/Documents", "/data/documents"),
        ("/shared/planted", "/home/u/private"),
        ("/own/planted", "/home/u/private"),
    ]);
    for (key, root, refusal) in [
        ("write", "/home/u/Documents", None),
        ("write", "/shared/folder", None),
        ("read", "/home/u", None),
        ("read", work.as_str(), None),
        ("write", "/home/u", Some("contains")),
        ("write", "/home/u/dotfiles", Some("contains")),
        ("write", "/home/u/x/../.local", Some("contains")),
        ("write", work.as_str(), Some("lies in")),
        ("read", inner.as_str(), Some("lies in")),
        ("read", "/home/u/door", Some("lies in")),
        ("read", "/shared/planted", Some("remove the link")),
        ("write", "/shared/planted/deeper", Some("remove the link")),
    ] {
        let config = format!(
            "apps.ours.extra_{key}_roots = [{root:?}]\napps.theirs.extra_write_roots = ['/shared', '/home/u']"
        );
        let decided = rights(&config, None, &machine);
        let why = decided.refused.first().map(|(_, why)| why.as_str());
        assert_eq!(why.is_some(), refusal.is_some(), "{key} {root}: {why:?}");
        assert!(
            why.zip(refusal)
                .is_none_or(|(why, words)| why.contains(words)),
            "{why:?}"
        );
        assert_eq!(
            decided.folders.iter().any(|it| it.named == Path::new(root)),
            refusal.is_none()
        );
    }
    let own = "[apps.ours]\nextra_write_roots = ['/own']\nextra_read_roots = ['/own/planted']";
    assert_eq!(rights(own, None, &machine).refused.len(), 1);
    assert!(
        rights(&format!("security.confine = false\n{own}"), None, &machine)
            .refused
            .is_empty()
    );
}

#[test]
fn a_program_opens_its_installation_and_no_folder_of_private_things() {
    for (folder, opened) in [
        ("/usr/bin", None),
        ("/home/u/venv/bin", Some("/home/u/venv/bin")),
        ("/opt/tool", Some("/opt/tool")),
        ("/home/u/bin", Some("/home/u/bin/tool")),
        ("/home/u/.local/bin", Some("/home/u/.local/bin/tool")),
        ("/home/u/Downloads", Some("/home/u/Downloads/tool")),
        ("/home/u/Tool-4.5-x64", Some("/home/u/Tool-4.5-x64")),
        ("/home/u/toolbox", Some("/home/u/toolbox/tool")),
        ("/home/u/a/program", Some("/home/u/a/program")),
        ("/home/u/program", Some("/home/u/program/tool")),
    ] {
        let machine = Imagined {
            path: vec![folder],
            ..Imagined::default()
        };
        assert_eq!(
            rights("", None, &machine).program_folders().next(),
            opened.map(PathBuf::from)
        );
    }
}

#[test]
fn a_link_opens_an_unpacked_application_and_no_more_than_consent_showed() {
    for (folder, opened) in [
        ("/home/u/apps/renamed", "/home/u/apps/renamed"),
        ("/home/u/Downloads", "/home/u/Downloads/tool"),
    ] {
        let (file, libraries) = (format!("{folder}/tool"), format!("{folder}/lib"));
        let machine = Imagined {
            path: vec!["/home/u/bin"],
            ..linked(&[("/home/u/bin/tool", &file), (&libraries, "/usr/lib")])
        };
        let first = |shown| rights("", shown, &machine).program_folders().next();
        assert_eq!(first(None), Some(opened.into()));
        assert_eq!(first(Some(vec![file.clone().into()])), Some(file.into()));
        assert_eq!(first(Some(Vec::new())), None);
    }
}

#[test]
fn a_program_that_consent_did_not_show_is_withheld_unless_the_operator_names_it() {
    let machine = Imagined {
        path: vec!["/home/u/venv/bin", "/usr/bin"],
        ..Imagined::default()
    };
    let decided = rights("", Some(Vec::new()), &machine);
    assert_eq!(decided.programs["tool"], [PathBuf::from("/usr/bin/tool")]);
    assert_eq!(decided.withheld["tool"], Path::new("/home/u/venv/bin/tool"));
    let named = rights(
        "apps.ours.program = '/home/u/venv/bin/tool'",
        Some(Vec::new()),
        &machine,
    );
    assert_eq!(
        named.programs["tool"],
        [PathBuf::from("/home/u/venv/bin/tool")]
    );
}

const PLACES: [&str; 7] = [
    "/a",
    "/a/b",
    "/a/b/lib",
    "/c",
    "/home/u",
    "/home/u/.fonts",
    "/home/u/private",
];
const ON_PATH: [&str; 5] = [
    "/usr/bin",
    "/a/bin",
    "/a/b/bin",
    "/opt/t",
    "/home/u/private/bin",
];

fn some(of: &'static [&'static str]) -> impl Strategy<Value = Vec<&'static str>> {
    subsequence(of, 0..=3)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..ProptestConfig::default() })]

    /// Even in a hub with another PATH than the shell that gave the consent.
    #[test]
    fn nothing_is_granted_that_consent_did_not_print(
        (read, write, theirs) in (some(&PLACES), some(&PLACES), some(&PLACES)),
        links in proptest::collection::vec((select(&PLACES[..]), select(&PLACES[..])), 0..3),
        (shells_path, hubs_path) in (some(&ON_PATH), some(&ON_PATH)),
    ) {
        let config = format!(
            "apps.theirs.extra_write_roots = {theirs:?}\n\
             [apps.ours]\nextra_read_roots = {read:?}\nextra_write_roots = {write:?}"
        );
        let shown = rights(&config, None, &Imagined { path: shells_path, ..linked(&links) });
        let mut consent = Consent::default();
        consent.folders("ours", &shown);
        let hub = Imagined { path: hubs_path, ..linked(&links) };
        let decided = rights(&config, Some(shown.program_folders().collect()), &hub);

        let program = &module("ours", None).manifest.programs["tool"];
        for recipe in [None, Some("one"), Some("two")] {
            let Ok(Some(sandbox)) = decided.sandbox(recipe, program, &decided.programs["tool"]) else {
                continue;
            };
            for (verb, folders) in [("reads", &sandbox.read), ("reads and writes", &sandbox.write)] {
                for folder in folders {
                    let start = format!("`ours` {verb} {} ", folder.display());
                    let is_printed = consent.0.iter().any(|it| format!("{} ", it.text).starts_with(&start));
                    prop_assert!(is_printed, "{start}");
                }
            }
            let profiles = decided.folders.iter().filter(|it| matches!(it.purpose, Purpose::Profile(_)));
            prop_assert!(profiles.filter(|it| sandbox.write.contains(&it.real)).count() <= 1);
        }
    }
}

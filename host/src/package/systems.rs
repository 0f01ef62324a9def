//! `[on.SYSTEM]`: what a manifest says differently for another operating system.
//!
//! It is laid over the rest as the text is read, so that validation, consent and all that follows
//! see one manifest: this system's.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use toml::de::{DeTable, DeValue, Deserializer};

use super::Manifest;
use super::validate::validate;
use crate::text::{quoted, without_bom};

pub const THIS_SYSTEM: &str = std::env::consts::OS;
const SYSTEMS: [&str; 3] = ["linux", "macos", "windows"];
/// The rest is what a model and an operator's configuration rely on, wherever they are.
const TABLES: [&str; 4] = ["programs", "recipes", "launch", "addon"];

/// Not yet validated.
pub fn manifest_on(system: &str, text: &str) -> Result<Manifest> {
    let mut root = DeTable::parse(text)?;
    if let Some(systems) = root.get_mut().remove("on") {
        for (name, differences) in table(systems.into_inner())? {
            let (name, differences) = (name.into_inner(), table(differences.into_inner())?);
            ensure!(
                SYSTEMS.contains(&&*name),
                "[on]: {} is not one of: {}",
                quoted(&name),
                SYSTEMS.join(", ")
            );
            ensure!(
                (differences.keys()).all(|key| TABLES.contains(&&**key.get_ref())),
                "[on.{name}] can hold only: {}",
                TABLES.join(", ")
            );
            if name == system {
                lay_over(root.get_mut(), differences);
            }
        }
    }
    let mut manifest = Manifest::deserialize(Deserializer::from(root)).map_err(|mut error| {
        error.set_input(Some(text));
        error
    })?;
    manifest.addon.iter_mut().for_each(|it| it.apply_moves());
    Ok(manifest)
}

/// So that an author learns of a mistake that only another system would meet.
pub fn check_every_system(bytes: &[u8]) -> Result<()> {
    let text = without_bom(str::from_utf8(bytes)?);
    SYSTEMS.iter().try_for_each(|system| {
        let checked = manifest_on(system, text).and_then(|it| validate(&it));
        checked.with_context(|| format!("module.toml is not valid on {system}"))
    })
}

fn table(value: DeValue<'_>) -> Result<DeTable<'_>> {
    match value {
        DeValue::Table(table) => Ok(table),
        _ => bail!("`on` must hold a table for each system, such as [on.windows]"),
    }
}

/// Tables merge, and any other value is replaced.
fn lay_over<'a>(base: &mut DeTable<'a>, differences: DeTable<'a>) {
    for (key, mut value) in differences {
        match (base.get_mut(&key).map(|it| it.get_mut()), value.get_mut()) {
            (Some(DeValue::Table(old)), DeValue::Table(new)) => lay_over(old, std::mem::take(new)),
            _ => drop(base.insert(key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bundled(name: &str) -> String {
        let folder = env!("CARGO_MANIFEST_DIR");
        std::fs::read_to_string(format!("{folder}/../modules/{name}/module.toml")).unwrap()
    }

    #[test]
    fn the_bundled_manifests_hold_on_every_system() {
        for name in ["blender", "gimp", "inkscape", "krita", "libreoffice"] {
            check_every_system(bundled(name).as_bytes()).unwrap();
            for system in ["macos", "windows"] {
                let manifest = manifest_on(system, &bundled(name)).unwrap();
                let main = manifest.programs.values().find(|it| it.main).unwrap();
                assert!(main.names[0].starts_with("{programs}/"), "{name} {system}");
                assert!(main.version.is_some(), "{name} {system}");
            }
        }
    }

    #[test]
    fn each_add_on_lies_where_its_application_looks() {
        for (name, system, start) in [
            ("blender", "linux", "{config}/blender/{version}/scripts/"),
            ("blender", "macos", "{data}/Blender/{version}/scripts/"),
            ("blender", "windows", "{config}/Blender Foundation/Blender/"),
            ("gimp", "macos", "{data}/GIMP/{version}/plug-ins/"),
            ("gimp", "windows", "{config}/GIMP/{version}/plug-ins/"),
            ("krita", "macos", "{data}/krita/pykrita/"),
            ("krita", "windows", "{config}/krita/pykrita/"),
            ("libreoffice", "macos", "{data}/LibreOffice/4/user/"),
            ("libreoffice", "windows", "{config}/LibreOffice/4/user/"),
        ] {
            let addon = manifest_on(system, &bundled(name)).unwrap().addon.unwrap();
            let files = addon.files.iter().map(|it| &it.path);
            for path in files.chain(addon.lines.iter().map(|it| &it.path)) {
                assert!(path.starts_with(start), "{path} on {system}");
            }
        }
        let addon = manifest_on("windows", &bundled("krita")).unwrap().addon;
        assert_eq!(addon.unwrap().settings[0].path, "{data}/kritarc");
    }
}

//! Ordinary, model-written scripts against each application's rules. In `tests/corpus`, each script
//! starts with a `### title` line.

use crate::support::Guard;
use std::path::Path;

/// A module, and how its scripts save to the path in `P`.
const MODULES: &[(&str, &str)] = &[
    ("blender", "bpy.ops.wm.save_as_mainfile(filepath=P)"),
    (
        "gimp",
        "Gimp.file_save(mode, image, Gio.File.new_for_path(P), None)",
    ),
    ("inkscape", "open(P, 'w')"),
    ("krita", "Krita.instance().activeDocument().saveAs(P)"),
    (
        "libreoffice",
        "doc.storeToURL(uno.systemPathToFileUrl(P), ())",
    ),
];

/// Ends the title of a script with a path that only running it would show.
const COMPUTED: &str = "(computed path)";

fn read(path: String) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(&path)).expect(&path)
}

fn guard_of(module: &str) -> Guard {
    let path = format!("../../modules/{module}/module.toml");
    let manifest: toml::Table = read(path).parse().unwrap();
    Guard::with(manifest["guard"].clone().try_into().unwrap())
}

#[test]
fn no_ordinary_script_is_refused() {
    let mut wrong = Vec::new();
    for (module, _) in MODULES {
        let guard = guard_of(module);
        let corpus = read(format!("tests/corpus/{module}.txt"));
        let scripts: Vec<_> = corpus.split("### ").skip(1).collect();
        assert!(scripts.len() >= 10, "{module}");
        for script in scripts {
            let (title, script) = script.split_once('\n').unwrap();
            let outcome = if title.ends_with(COMPUTED) {
                "warning"
            } else {
                "ok"
            };
            if guard.outcome(script) != outcome {
                wrong.push(format!("{title}: {}", guard.outcome(script)));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_application_is_kept_from_saving_outside() {
    for (module, save) in MODULES {
        let guard = guard_of(module);
        guard.expect_after("P = '/outside/a'\n", "G-4", &[save]);
        guard.expect_after("P = LMM_WORK_DIR + '/a'\n", "ok", &[save]);
    }
}

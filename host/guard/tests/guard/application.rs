//! The rules that a manifest adds.

use crate::support::Guard;
use libremodular_guard::ApplicationRules;

const RULES: &str = r#"
names = ["app", "Gio"]
deletes = [".trash"]
launches = ["app.quit", "Gio.Subprocess*"]
network = ["gi.repository.Soup"]
bypasses = ["app.run_*_file"]
path_wrappers = ["Gio.File.new_for_path"]
writes = [
    { function = "app.export.*", keyword = "filepath" },
    { function = "app.save", position = 1, keyword = "file" },
    { function = ".storeToURL", position = 0 },
    { function = ".render.filepath" },
]
"#;

fn guard() -> Guard {
    Guard::with(toml::from_str(RULES).unwrap())
}

#[test]
fn a_table_may_be_empty_but_holds_no_unknown_key() {
    assert_eq!(
        toml::from_str::<ApplicationRules>("").unwrap(),
        ApplicationRules::default()
    );
    assert!(toml::from_str::<ApplicationRules>("delete = []").is_err());
    assert!(
        toml::from_str::<ApplicationRules>("writes = [{ function = 'f', index = 0 }]").is_err()
    );
}

#[test]
fn patterns_match_whole_segments() {
    let guard = guard();
    guard.expect(
        "G-1",
        &["Gio.File.new_for_path('a').trash()", "anything().trash"],
    );
    guard.expect(
        "G-2",
        &[
            "app.quit()",
            "import app as a\na.quit()",
            "from app import *\nquit()",
            "Gio.SubprocessLauncher.new(0)",
            "from gi.repository import Gio as G\nG.Subprocess",
            "import gi.repository.Gio\ngi.repository.Gio.Subprocess",
        ],
    );
    guard.expect("G-3", &["from gi.repository import Soup"]);
    guard.expect("G-5", &["app.run_python_file(x)"]);
    guard.expect(
        "ok",
        &[
            "app.quite()",
            "other.quit()",
            "app.run_a.b_file()",
            "app = mine()\napp.quit()",
            "trash = x.trashed",
        ],
    );
}

#[test]
fn an_application_writes_where_its_rule_says() {
    let guard = guard();
    let writes = [
        "app.export.gltf(filepath=P)",
        "export = getattr(app.export, 'obj')\nexport(check=False, filepath=P)",
        "app.save('/in/a', Gio.File.new_for_path(P))",
        "app.save(image, file=Gio.File.new_for_path(path=P))",
        "load('/in/a').storeToURL('file://' + P, ())",
        "scene.render.filepath = P",
        "render = app.scenes[0].render\nrender.filepath = P",
        "setattr(scene.render, 'filepath', P)",
    ];
    guard.expect_after("P = '/outside/a'\n", "G-4", &writes);
    guard.expect_after("P = LMM_WORK_DIR + '/a'\n", "ok", &writes);
    guard.expect_after("P = choose()\n", "warning", &writes);
    guard.expect(
        "warning",
        &[
            "app.export.gltf(**options)",
            "scene.render.filepath = '//beside_the_document'",
        ],
    );
    guard.expect(
        "ok",
        &[
            "app.export.gltf()",
            "image.filepath = '/in/a'",
            "print(scene.render.filepath)",
        ],
    );
}

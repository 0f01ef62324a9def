//! What GIMP 3 replaced by something of another name, which no search for near names finds.

use libremodular_sdk::ScriptError;

/// The names that an error would miss, and what took their place.
const CHANGES: [(&[&str], &str); 7] = [
    (
        &["gimpfu", "gimpenums", "pdb", "gimp"],
        "There is no `gimpfu`, `gimp` or `pdb`: call `Gimp`'s classes and their methods.",
    ),
    (
        &["RGB", "HSV", "HSL", "gimpcolor"],
        "A colour is `Gegl.Color.new(\"#ff8800\")`.",
    ),
    (
        &["list_images", "image_list"],
        "`images()` lists the open images.",
    ),
    (
        &[
            "get_active_layer",
            "set_active_layer",
            "active_layer",
            "get_active_drawable",
            "active_drawable",
        ],
        "Several layers can be selected: `image.get_selected_layers()`, `set_selected_layers([layer])`.",
    ),
    (
        &["add_layer"],
        "Use `image.insert_layer(layer, parent, position)`; `parent` may be None.",
    ),
    (
        &["Vectors", "get_vectors", "insert_vectors"],
        "Vectors are now `Gimp.Path`, `image.get_paths()` and `image.insert_path()`.",
    ),
    (
        &["run_procedure"],
        "Use `p = Gimp.get_pdb().lookup_procedure(name)`, `c = p.create_config()`, \
         `c.set_property(key, value)`, `p.run(c)`.",
    ),
];

pub fn since_2_10(error: &ScriptError) -> Option<&'static str> {
    if !["AttributeError", "NameError", "ModuleNotFoundError"].contains(&error.kind.as_str()) {
        return None;
    }
    // Python quotes the missing name last.
    let missing = error.message.rsplit('\'').nth(1)?;
    // `Gimp.ImageType.RGB` is a slip in today's API, not the old colour class.
    if missing == "RGB" && error.message.starts_with("type object") {
        return None;
    }
    let (_, change) = CHANGES.iter().find(|(names, _)| names.contains(&missing))?;
    Some(change)
}

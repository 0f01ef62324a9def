//! The whole scene in a sentence, since its list of objects is only a page.

use libremodular_sdk::{Value, serde_json};

pub fn added_to(state: &str) -> Option<String> {
    let mut state: Value = serde_json::from_str(state).ok()?;
    let summary = of_scene(&state)?;
    state
        .as_object_mut()?
        .shift_insert(0, "summary".into(), summary.into());
    Some(state.to_string())
}

fn of_scene(state: &Value) -> Option<String> {
    let types = state["object_types"].as_object()?;
    let counts: Vec<_> = types
        .iter()
        .map(|(kind, count)| format!("{count} {}", kind.to_lowercase()))
        .collect();
    if counts.is_empty() {
        return Some("The scene is empty.".into());
    }
    let mut text = format!("Objects: {}.", counts.join(", "));
    if state["camera"].is_null() {
        text += " A render needs `scene.camera`, which is not set.";
    }
    if !types.contains_key("LIGHT") && state["render_engine"] != "BLENDER_WORKBENCH" {
        text += " There is no light, so a render may be dark.";
    }
    Some(text)
}

//! The state: the outline, with what only Inkscape or the worker can add to it.

use libremodular_sdk::{Grants, Page, Result, Value, json};

use crate::document::Document;
use crate::names::MAX_MEASURED;
use crate::outline::Outline;
use crate::text::excerpt;
use crate::{boxes, broken, part};

/// Inkscape decodes every embedded image when it opens a drawing.
const MAX_MEASURED_BYTES: usize = 8 << 20;

pub fn describe(
    grants: &Grants,
    document: &Document,
    page: Page,
    warnings: &mut Vec<String>,
) -> Result<Value> {
    let mut outline =
        Outline::read(&document.content, page).map_err(|cause| broken(document, &cause))?;
    part::page(&outline)?;
    let mut added = json!({});
    if let Some(viewed) = part::view(&outline, || boxes::measure(grants, document, &outline))? {
        let id = excerpt(&viewed.id);
        if viewed.is_hidden {
            warnings.push(format!(
                "{id:?} is hidden, so the picture shows only its place"
            ));
        }
        added["viewed"] = json!({ "id": id, "bbox": outline.bbox(viewed.area) });
    }

    // The outline is worth having even when a program fails.
    if outline.element_count > MAX_MEASURED as u64 || document.content.len() > MAX_MEASURED_BYTES {
        added["bbox_omitted"] = "the drawing is large; `view` gives one element's box".into();
    } else if outline.lists_objects() {
        match boxes::measure(grants, document, &outline) {
            Ok(boxes) => outline.add_boxes(|name| boxes.get(name).copied()),
            Err(failure) => warnings.push(format!("no object has a bbox: {}", failure.message())),
        }
    }
    if outline.has_text || outline.links_to_files {
        match missing(grants, warnings) {
            Ok(missing) => merge(&mut added, missing),
            Err(failure) => warnings.push(format!(
                "missing fonts and files were not looked for: {}",
                failure.message()
            )),
        }
    }
    let mut state = outline.into_state(warnings);
    merge(&mut state, added);
    Ok(state)
}

/// A component sees neither the system's fonts nor files outside the work directory.
fn missing(grants: &Grants, warnings: &mut Vec<String>) -> Result<Value> {
    let mut reply = grants.launcher()?.bridge("worker")?.call("state", "{}")?;
    warnings.append(&mut reply.warnings);
    reply.json()
}

fn merge(state: &mut Value, more: Value) {
    if let (Value::Object(state), Value::Object(more)) = (state, more) {
        state.extend(more);
    }
}

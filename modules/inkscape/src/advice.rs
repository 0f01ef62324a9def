//! What to tell the model about the usual mistakes.

use libremodular_sdk::{Grants, Outcome, ScriptError};

use crate::document::Document;
use crate::outline::Outline;

const HOW_TO_EDIT: &str = "Load the document with `doc = inkex.load_svg(LMM_DOCUMENT)`, edit \
    `svg = doc.getroot()`, and save it with `doc.write(LMM_DOCUMENT)`.";
/// Names that an extension, or another application's script, would be given.
const EXPECTED_NAMES: [&str; 5] = ["'svg'", "'self'", "'doc'", "'document'", "'root'"];
const EDITS: [&str; 4] = [".add(", ".set(", ".delete(", ".style ="];

pub fn broken_document(document: &Document, cause: &str) -> String {
    let name = &document.name;
    format!(
        "{name} is not a sound SVG file ({cause}). Mend it with a script that reads and \
         writes LMM_DOCUMENT as text, or write a new <svg> there."
    )
}

pub fn add(outcome: &mut Outcome, source: &str, before: &Document, grants: &Grants) {
    let Some(error) = &outcome.error else {
        if outcome.rollback.is_none() && forgot_to_save(source) && before.is_unchanged() {
            let warning = "is unchanged: an edit lasts only after `doc.write(LMM_DOCUMENT)`";
            outcome.warnings.push(format!("{} {warning}", before.name));
        }
        return;
    };
    let advice = match Outline::without_lists(&before.content) {
        Err(cause) if source.contains("LMM_DOCUMENT") => Some(broken_document(before, &cause)),
        _ => for_error(error, source),
    };
    if let Some(advice) = advice {
        outcome.advise(&advice);
    } else if outcome.hint.is_some()
        && let Ok(versions) = grants.versions("inkscape")
    {
        // The worker knows inkex's version, but not Inkscape's.
        outcome.name_version("Inkscape", &versions);
    }
}

fn forgot_to_save(source: &str) -> bool {
    source.contains("load_svg")
        && !source.contains("write")
        && EDITS.iter().any(|edit| source.contains(edit))
}

fn for_error(error: &ScriptError, source: &str) -> Option<String> {
    let about = |names: &[&str]| names.iter().any(|name| error.message.contains(name));
    let cause = match error.kind.as_str() {
        "BrokenDocument" => "The script must leave a whole SVG file at LMM_DOCUMENT.",
        "NameError" if about(&EXPECTED_NAMES) => "No document is loaded for a script.",
        "AttributeError" if about(&["_ElementTree'"]) => "`load_svg` gives a tree, not its root.",
        _ if source.contains("Extension") && error.traceback.contains("in load_raw") => {
            "A script is not run as an extension."
        }
        _ => return None,
    };
    Some(format!("{cause} {HOW_TO_EDIT}"))
}

//! What UNO's terser errors mean. The bridge advises on wrong names, since it sees the objects.

use crate::family::Family;
use libremodular_sdk::ScriptError;

/// The package that lets the office run a Python macro.
pub const PROVIDER: &str = "libreoffice-script-provider-python";

pub fn on(error: &ScriptError, family: &Family, has_document: impl Fn() -> bool) -> Option<String> {
    let says = |text| error.message.contains(text);
    let advice = if says("'NoneType' object") && !has_document() {
        return Some(family.how_to_open());
    } else if error.kind.ends_with("UndoContextNotClosedException") {
        "The script is itself an open undo step. Call it with `undo: false` to undo or redo."
    } else if says("Unsupported URL") {
        "The file is missing or unreadable, or was named by its path: LibreOffice takes \
         `uno.systemPathToFileUrl(path)`."
    } else if says("impl_store") {
        return Some(format!(
            "Check that the URL comes from `uno.systemPathToFileUrl`, that its folder is writable \
             (LMM_WORK_DIR is), and the FilterName. {} has {}, among others.",
            family.title, family.filters
        ));
    } else if error.kind.ends_with("DisposedException") {
        "The document was closed, or LibreOffice has ended. Each script gets a fresh `doc`."
    } else if error.kind.ends_with("RuntimeException") && error.traceback.contains("DataArray") {
        "A data array is a list of rows, with exactly as many rows and columns as the range."
    } else {
        return None;
    };
    Some(advice.to_owned())
}

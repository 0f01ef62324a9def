//! What Krita does otherwise than models expect. A near name cannot tell that.

use libremodular_sdk::{ScriptError, Value};

/// A piece of the error's message, and the advice.
#[rustfmt::skip]
const HABITS: &[(&str, &str)] = &[
    ("attribute 'layers'", "Layers are nodes: use `topLevelNodes()` and `childNodes()`."),
    ("attribute 'activeLayer'", "Layers are nodes: use `activeNode()`."),
    ("attribute 'addLayer'", NEW_LAYER),
    ("attribute 'createLayer'", NEW_LAYER),
    ("attribute 'createPaintLayer'", NEW_LAYER),
    ("attribute 'fill'", DRAWING),
    ("attribute 'setPixel'", DRAWING),
    ("attribute 'paintLine'", DRAWING),
    ("attribute 'paintRectangle'", DRAWING),
    ("attribute 'paintEllipse'", DRAWING),
    ("attribute 'nodeByUniqueID'", "That came in Krita 5.2; use `nodeByName`."),
    ("attribute 'findChildNodes'", "That came in Krita 5.2; walk `childNodes()`."),
    ("named 'PyQt6'", "Krita 5 has PyQt5."),
    ("compatible with PyQt6", "Krita 5 has PyQt5."),
    ("compatible with PyQt5", QT_6),
    ("'QImage' has no attribute 'Format_", QT_6),
    ("attribute 'byteCount'", QT_6),
    ("named 'PySide", "Krita has PyQt."),
];

const QT_6: &str = "Krita 6 has PyQt6. There an enum needs its full name, as in \
    `QImage.Format.Format_ARGB32`, and `byteCount()` is `sizeInBytes()`.";
const NEW_LAYER: &str = "Make a layer with `node = doc.createNode(name, \"paintlayer\")`, \
    then `doc.rootNode().addChildNode(node, None)`.";
const DRAWING: &str = "Draw with QPainter on an ARGB32 QImage, \
    then give its bytes to `node.setPixelData(data, x, y, w, h)`.";

pub fn on_error(error: &ScriptError) -> Option<&'static str> {
    let found = HABITS
        .iter()
        .find(|(piece, _)| error.message.contains(piece));
    found.map(|(_, advice)| *advice)
}

/// A warning for a document whose pixels are not the four bytes that `usage` describes.
pub fn on_document(document: &Value) -> Option<String> {
    let model = document["color_model"].as_str()?;
    let depth = document["color_depth"].as_str()?;
    let channels = match (model, depth) {
        ("RGBA", "U8") => return None,
        ("RGBA", "U16") => "blue, green, red, alpha",
        ("RGBA", _) => "red, green, blue, alpha",
        ("GRAYA", _) => "grey, alpha",
        ("CMYKA", _) => "cyan, magenta, yellow, key, alpha",
        _ => "the model's channels, then alpha",
    };
    Some(format!(
        "In `pixelData` and `setPixelData` a pixel of this document is {channels}, each as {depth}."
    ))
}

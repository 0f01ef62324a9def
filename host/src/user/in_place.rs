//! Editing a file that people also edit, so that all else in it stays as they typed it.

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use crate::text::without_bom;

/// What an editor hides: a byte-order mark, and CRLF on every line.
pub struct Layout {
    bom: String,
    line_end: &'static str,
}

impl Layout {
    /// The layout of `whole`, and its text without it.
    pub fn strip(whole: &str) -> (Self, String) {
        let text = without_bom(whole);
        let (lines, crlf) = (text.matches('\n').count(), text.matches("\r\n").count());
        let line_end = if crlf > 0 && crlf == lines {
            "\r\n"
        } else {
            "\n"
        };
        let bom = whole.strip_suffix(text).unwrap_or_default().into();
        (Self { bom, line_end }, text.replace(line_end, "\n"))
    }

    pub fn restore(&self, text: &str) -> String {
        self.bom.clone() + &text.replace('\n', self.line_end)
    }
}

/// The TOML table at `path`, which is made if need be.
pub fn section<'a>(
    document: &'a mut DocumentMut,
    path: &[impl AsRef<str>],
) -> Result<&'a mut dyn TableLike> {
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for name in path.iter().map(AsRef::as_ref) {
        if !table.contains_key(name) {
            let mut missing = Table::new();
            missing.set_implicit(true);
            table.insert(name, missing.into());
        }
        let inner = table.get_mut(name).and_then(Item::as_table_like_mut);
        table = inner.with_context(|| format!("`{name}` must be a section"))?;
    }
    Ok(table)
}

/// Sets a TOML key, and keeps the comment beside it. A new table gets a header.
pub fn put(table: &mut dyn TableLike, key: &str, mut value: Value) {
    if let Some(Item::Value(written)) = table.get_mut(key) {
        *value.decor_mut() = written.decor().clone();
        *written = value;
    } else {
        let item = Item::Value(value).into_table();
        table.insert(key, item.map_or_else(|it| it, Item::Table));
    }
}

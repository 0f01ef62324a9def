use anyhow::{Context, Result};
use serde_json::Value;
use toml_edit::{DocumentMut, TableLike};

use super::Slot;
use crate::user::in_place;

pub fn set(text: &str, slot: &Slot, old: Option<&Value>, new: Option<&Value>) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let table = in_place::section(&mut document, &slot.section)?;
    assign(table, &slot.key, old, new)?;
    Ok(document.to_string())
}

/// Touches only what differs, so that comments in and beside the value stay too.
fn assign(
    table: &mut dyn TableLike,
    key: &str,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Result<()> {
    match (table.get_mut(key), old, new) {
        _ if old == new => {}
        (_, _, None) => drop(table.remove(key)),
        (Some(item), Some(Value::Object(old)), Some(Value::Object(new))) => {
            let inner = item.as_table_like_mut().context("it is no table")?;
            let gone = old.keys().filter(|key| !new.contains_key(*key));
            for key in new.keys().chain(gone) {
                assign(inner, key, old.get(key), new.get(key))?;
            }
        }
        (_, _, Some(new)) => in_place::put(table, key, value(new)?),
    }
    Ok(())
}

fn value(json: &Value) -> Result<toml_edit::Value> {
    Ok(::toml::Value::try_from(json)?.to_string().parse()?)
}

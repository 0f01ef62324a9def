use anyhow::{Context, Result};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::Slot;

pub fn set(text: &str, slot: &Slot, old: Option<&Value>, new: Option<&Value>) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for name in &slot.section {
        if !table.contains_key(name) {
            let mut missing = Table::new();
            missing.set_implicit(true);
            table.insert(name, Item::Table(missing));
        }
        let inner = table.get_mut(name).and_then(Item::as_table_like_mut);
        table = inner.with_context(|| format!("`{name}` is no table"))?;
    }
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
        (Some(Item::Value(written)), _, Some(new)) => {
            let decor = written.decor().clone();
            *written = value(new)?;
            *written.decor_mut() = decor;
        }
        (_, _, Some(new)) => {
            let item = Item::Value(value(new)?);
            table.insert(key, item.into_table().map_or_else(|it| it, Item::Table));
        }
    }
    Ok(())
}

fn value(json: &Value) -> Result<toml_edit::Value> {
    Ok(::toml::Value::try_from(json)?.to_string().parse()?)
}

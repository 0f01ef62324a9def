//! Touches only what differs, so that the comments in and beside a value stay.

use anyhow::{Context, Result};
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, RawString, Table, TableLike};

use super::KeyPath;

pub fn set(text: &str, path: &KeyPath, old: Option<&Value>, new: Option<&Value>) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for name in &path.section {
        if !table.contains_key(name) {
            let mut missing = Table::new();
            missing.set_implicit(true);
            table.insert(name, missing.into());
        }
        let inner = table.get_mut(name).and_then(Item::as_table_like_mut);
        table = inner.with_context(|| format!("`{name}` must be a section"))?;
    }
    if new.is_some() {
        assign(table, &path.key, old, new)?;
    } else if let Some(Item::Table(removed)) = table.remove(&path.key) {
        keep_comment_above(&removed, &mut document);
    }
    Ok(document.to_string())
}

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
        (
            Some(Item::Value(toml_edit::Value::Array(list))),
            Some(Value::Array(old)),
            Some(Value::Array(new)),
        ) => {
            let (mut wanted, mut index) = (new.iter().peekable(), 0);
            for item in old {
                match wanted.next_if_eq(&item) {
                    Some(_) => index += 1,
                    None => remove(list, index),
                }
            }
            wanted.try_for_each(|item| value(item).map(|item| append(list, item)))?;
        }
        (Some(Item::Value(written)), _, Some(new)) => {
            let decor = written.decor().clone();
            *written = value(new)?;
            *written.decor_mut() = decor;
        }
        // A new table gets a header.
        (_, _, Some(new)) => {
            let item = Item::Value(value(new)?).into_table();
            table.insert(key, item.map_or_else(|it| it, Item::Table));
        }
    }
    Ok(())
}

fn value(json: &Value) -> Result<toml_edit::Value> {
    Ok(::toml::Value::try_from(json)?.to_string().parse()?)
}

fn raw(text: Option<&RawString>) -> String {
    text.and_then(RawString::as_str).unwrap_or("").to_owned()
}

/// In a list of several lines it gets a line of its own, after the last one's comment.
fn append(list: &mut Array, item: toml_edit::Value) {
    let last = list.iter().last().map(|last| last.decor().clone());
    let last = last.unwrap_or_default();
    let above_last = raw(last.prefix());
    let end = raw(last.suffix()) + &raw(Some(list.trailing()));
    let Some((comments, before_bracket)) = end.rsplit_once('\n') else {
        return list.push(item);
    };
    let indent = above_last.rsplit_once('\n').map_or("    ", |it| it.1);
    if let Some(last) = list.iter_mut().last() {
        last.decor_mut().set_suffix("");
    }
    list.push_formatted(item.decorated(format!("{comments}\n{indent}"), ""));
    list.set_trailing(format!("\n{before_bracket}"));
    list.set_trailing_comma(true);
}

/// The comment at the end of one line is kept as the start of the next value, so it moves on.
fn remove(list: &mut Array, index: usize) {
    let removed = list.remove(index);
    let above = raw(removed.decor().prefix());
    let kept = above.rsplit_once('\n').map_or("", |it| it.0);
    let join = |rest: String| match rest.contains('\n') {
        true if kept.is_empty() || rest.starts_with('\n') => format!("{kept}{rest}"),
        true => format!("{kept}\n{rest}"),
        false => above.clone(),
    };
    if let Some(next) = list.get_mut(index) {
        let prefix = join(raw(next.decor().prefix()));
        return next.decor_mut().set_prefix(prefix);
    }
    let end = raw(removed.decor().suffix()) + &raw(Some(list.trailing()));
    list.set_trailing(if end.contains('\n') || !kept.is_empty() {
        join(end)
    } else {
        end
    });
}

fn tables_in(table: &mut Table) -> impl Iterator<Item = &mut Table> {
    table.iter_mut().filter_map(|(_, item)| item.as_table_mut())
}

/// A comment above a header may be about the block before it.
fn keep_comment_above(removed: &Table, document: &mut DocumentMut) {
    let above = raw(removed.decor().prefix());
    if !above.contains('#') {
        return;
    }
    let headers = tables_in(document).flat_map(|section| match section.is_implicit() {
        true => tables_in(section).collect(),
        false => vec![section],
    });
    let later = headers.filter(|table| table.position() > removed.position());
    if let Some(next) = later.min_by_key(|table| table.position()) {
        let prefix = format!("{}\n{}", above.trim_end(), raw(next.decor().prefix()));
        return next.decor_mut().set_prefix(prefix);
    }
    let end = format!("{}\n{}", above.trim_end(), raw(Some(document.trailing())));
    document.set_trailing(end);
}

//! JSON with comments and trailing commas, as editors write it.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::KeyPath;

const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn parse(text: &str) -> Result<Value> {
    let value: Option<Value> = jsonc_parser::parse_to_serde_value(text, &DIALECT)?;
    Ok(value.unwrap_or_else(|| json!({})))
}

pub fn set(
    text: &str,
    key_path: &KeyPath,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Result<String> {
    let root = CstRootNode::parse(text, &DIALECT)?;
    let top = root.object_value_or_create().context("it is no object")?;
    let names = key_path.section.iter();
    let object = names.fold(top, |object, name| object.object_value_or_set(name));
    assign(&object, &key_path.key, old, new);
    Ok(root.to_string())
}

/// Touches only what differs, so that comments inside the value stay too.
fn assign(object: &CstObject, key: &str, old: Option<&Value>, new: Option<&Value>) {
    match (object.get(key), old, new) {
        _ if old == new => {}
        (Some(property), Some(Value::Object(old)), Some(Value::Object(new))) => {
            let inner = property.object_value_or_set();
            let gone = old.keys().filter(|key| !new.contains_key(*key));
            for key in new.keys().chain(gone) {
                assign(&inner, key, old.get(key), new.get(key));
            }
        }
        (Some(property), _, Some(new)) => property.set_value(input(new)),
        (Some(property), _, None) => property.remove(),
        (None, _, Some(new)) => drop(object.append(key, input(new))),
        (None, _, None) => {}
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            let members = members.iter().map(|(key, it)| (key.clone(), input(it)));
            CstInputValue::Object(members.collect())
        }
    }
}

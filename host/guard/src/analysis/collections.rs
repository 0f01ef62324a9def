//! Lists, tuples, sets and dictionaries that are written out in the script.

use super::values::{MAX_ALTERNATIVES, Value, Values};
use std::rc::Rc;

/// Enough for a table of rows. It keeps `a = [a]` from building a chain that overflows when dropped.
const MAX_NESTING: usize = 4;

#[derive(Clone)]
pub struct Collection(Rc<Contents>);

struct Contents {
    /// Each item under its index or key; empty when there are too many or their places are unknown.
    entries: Vec<(Values, Values)>,
    any_item: Values,
    /// What a loop sees: the items, or a dictionary's keys.
    iterated: Values,
    nesting: usize,
}

impl PartialEq for Collection {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

pub fn sequence(items: Vec<Values>) -> Value {
    let entries = (0..)
        .zip(items)
        .map(|(index, item)| (Value::Number(Some(index)).into(), item));
    build(entries.collect(), false)
}

pub fn dictionary(entries: Vec<(Values, Values)>) -> Value {
    build(entries, true)
}

/// A collection of unknown length and order.
pub fn bag(items: Values) -> Value {
    build(vec![(Values::unknown(), items)], false)
}

fn build(mut entries: Vec<(Values, Values)>, iterates_keys: bool) -> Value {
    let keys = entries.iter().flat_map(|(key, _)| key.iter());
    let items = entries.iter().flat_map(|(_, item)| item.iter());
    let inner = keys.clone().chain(items.clone()).map(|value| match value {
        Value::Collection(inner) => inner.0.nesting,
        _ => 0,
    });
    let nesting = inner.max().unwrap_or(0) + 1;
    if nesting > MAX_NESTING {
        return Value::Unknown;
    }
    let any_item: Values = items.cloned().collect();
    let iterated = match iterates_keys {
        true => keys.cloned().collect(),
        false => any_item.clone(),
    };
    if entries.len() > MAX_ALTERNATIVES || !entries.iter().all(|(key, _)| is_literal(key)) {
        entries = Vec::new();
    }
    Value::Collection(Collection(Rc::new(Contents {
        entries,
        any_item,
        iterated,
        nesting,
    })))
}

fn is_literal(key: &Values) -> bool {
    key.literal().is_some() || matches!(key.only(), Some(Value::Number(Some(_))))
}

impl Collection {
    pub fn item(&self, key: &Values) -> Values {
        let found = match key.only() {
            Some(Value::Number(Some(index @ ..0))) => usize::try_from(-(index + 1))
                .ok()
                .and_then(|back| self.0.entries.iter().nth_back(back)),
            _ => self.0.entries.iter().rfind(|(held, _)| held == key),
        };
        let item = found.map_or(&self.0.any_item, |(_, item)| item);
        item.clone().or_unknown()
    }

    /// The items in order, if that is known.
    pub fn items(&self) -> Option<Vec<Values>> {
        let ordered = !self.0.entries.is_empty() && self.0.iterated == self.0.any_item;
        let items = self.0.entries.iter().map(|(_, item)| item.clone());
        ordered.then(|| items.collect())
    }
}

impl Values {
    /// What a loop over these values sees.
    pub fn elements(&self) -> Self {
        self.each_collection(|collection| collection.0.iterated.clone())
    }

    pub fn each_collection(&self, pick: impl Fn(&Collection) -> Self) -> Self {
        let picked = self.iter().flat_map(|value| match value {
            Value::Collection(collection) => pick(collection).or_unknown(),
            _ => Self::unknown(),
        });
        picked.collect()
    }
}

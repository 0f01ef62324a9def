//! The ways to build a string from parts: f-strings, `%`, `format`, `join`.

use super::Analysis;
use super::calls::Call;
use super::values::{Value, Values};
use crate::paths::Text;

/// Each part is parsed, allocated and appended.
const STEPS_PER_PART: usize = 8;

fn literal(text: &str) -> Values {
    Value::Text(Text::new(text)).into()
}

/// Padding and precision change a value's text; a number stays a number.
fn formatted(values: &Values) -> Values {
    values.map(|value| match value {
        Value::Number(_) => Value::Number(None),
        _ => Value::Unknown,
    })
}

impl<'a> Analysis<'a> {
    pub fn concatenate(&mut self, parts: Vec<Values>) -> Values {
        self.fold_texts(parts.iter(), Text::plus)
    }

    fn join_texts(&mut self, pieces: impl IntoIterator<Item = Values>, between: &Values) -> Values {
        let parts = pieces.into_iter().flat_map(|it| [between.clone(), it]);
        self.concatenate(parts.skip(1).collect())
    }

    pub fn fold_texts<'v>(
        &mut self,
        parts: impl Iterator<Item = &'v Values>,
        append: fn(&Text, &Text) -> Text,
    ) -> Values {
        let mut whole = literal("");
        for part in parts {
            self.steps += STEPS_PER_PART + whole.weight();
            if self.steps > super::MAX_STEPS {
                return Values::unknown();
            }
            whole = whole.combine(part, |start, part| {
                Value::Text(append(&start.text(), &part.text()))
            });
        }
        whole
    }

    pub fn percent_format(&mut self, template: &str, operand: &Values) -> Values {
        let arguments = match operand.only() {
            Some(Value::Collection(collection)) => collection.items().unwrap_or_default(),
            _ => vec![operand.clone()],
        };
        let mut arguments = arguments.into_iter();
        let mut parts = Vec::new();
        let mut rest = template;
        while let Some((before, field)) = rest.split_once('%') {
            parts.push(literal(before));
            let conversion = field
                .trim_start_matches(|flag: char| flag.is_ascii_digit() || "-+ #.".contains(flag));
            let (kind, after) = conversion.split_at_checked(1).unwrap_or_default();
            parts.push(match kind {
                "%" => literal("%"),
                "s" if conversion == field => arguments.next().unwrap_or_else(Values::unknown),
                "d" | "i" | "f" | "x" => arguments
                    .next()
                    .map_or_else(Values::unknown, |_| Value::Number(None).into()),
                _ => Values::unknown(),
            });
            rest = after;
        }
        parts.push(literal(rest));
        self.concatenate(parts)
    }

    /// The string is the call's first argument.
    pub fn string_method(&mut self, method: &str, call: &Call<'a>) -> Values {
        let object = call.nth(0).only().map_or_else(Text::unknown, Value::text);
        let Some(text) = object.exact() else {
            return Values::unknown();
        };
        let (first, second) = (call.nth(1), call.nth(2));
        match (method, first.only(), first.literal(), second.literal()) {
            ("format", ..) => self.brace_format(text, call),
            ("join", Some(Value::Collection(collection)), ..) => {
                let unknown = || vec![Values::unknown()];
                self.join_texts(collection.items().unwrap_or_else(unknown), &literal(text))
            }
            ("replace", _, Some(old), Some(_)) if call.positional.len() == 3 && !old.is_empty() => {
                self.join_texts(text.split(old).map(literal), &second)
            }
            ("rstrip", _, Some(characters), _) if characters.len() == 1 => {
                literal(text.trim_end_matches(characters))
            }
            _ => Values::unknown(),
        }
    }

    fn brace_format(&mut self, template: &str, call: &Call<'a>) -> Values {
        let mut parts = Vec::new();
        let mut automatic = 0;
        let mut rest = template;
        while let Some((before, tail)) = rest.split_once('{') {
            let (field, after) = tail.split_once('}').unwrap_or(("?", ""));
            let name = field.split([':', '!']).next().unwrap_or_default();
            automatic += usize::from(name.is_empty());
            let position = match name.parse::<usize>() {
                Ok(index) => Some(index.saturating_add(1)),
                Err(_) => name.is_empty().then_some(automatic),
            };
            parts.push(literal(before));
            parts.push(match call.argument(position, Some(name)) {
                Some(values) if name == field => values,
                Some(values) => formatted(&values),
                None => Values::unknown(),
            });
            rest = after;
        }
        parts.push(literal(rest));
        self.concatenate(parts)
    }
}

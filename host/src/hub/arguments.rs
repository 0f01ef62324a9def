//! The tools' arguments, from whatever a client sent.

use std::time::Duration;

use serde_json::Value;

use super::Arguments;
use crate::capability::contract::Page;
use crate::config::Limits;
use crate::outcome::Failure;
use crate::text::{nearest, quoted};

pub const DEFAULT_PICTURE_SIZE: u32 = 1024;
/// Some clients cannot go on with a conversation that holds a larger image.
pub const MAX_PICTURE_SIZE: u32 = 2000;
const MIN_PICTURE_SIZE: u32 = 16;
const DEFAULT_LIMIT: u32 = 100;
pub const MAX_LIMIT: u32 = 1000;

pub struct Execute {
    pub script: String,
    pub timeout: Duration,
    pub capture: bool,
    pub undo: bool,
}

pub struct GetState {
    pub capture: bool,
    pub max_size: u32,
    pub page: Page,
}

struct Reader<'a> {
    arguments: Arguments,
    known: Vec<&'static str>,
    warnings: &'a mut Vec<String>,
}

impl Execute {
    pub fn parse(
        arguments: Arguments,
        limits: &Limits,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Failure> {
        let mut reader = Reader {
            arguments,
            known: Vec::new(),
            warnings,
        };
        reader.text("target_app")?;
        let script = reader.text("script_content")?;
        let seconds = |value: &Value| value.as_f64().filter(|seconds| *seconds > 0.0);
        let asked = reader.optional("timeout_s", "a number above 0", seconds)?;
        let longest = limits.max_timeout.as_secs_f64();
        if asked.is_some_and(|asked| asked > longest) {
            reader.warnings.push(format!(
                "timeout_s was lowered to {longest}, the operator's max_timeout_s"
            ));
        }
        let seconds = asked
            .unwrap_or(limits.default_timeout.as_secs_f64())
            .min(longest);
        let (capture, undo) = (reader.flag("capture", false)?, reader.flag("undo", true)?);
        reader.finish();
        Ok(Self {
            script,
            timeout: Duration::from_secs_f64(seconds),
            capture,
            undo,
        })
    }
}

impl GetState {
    pub fn parse(arguments: Arguments, warnings: &mut Vec<String>) -> Result<Self, Failure> {
        let mut reader = Reader {
            arguments,
            known: Vec::new(),
            warnings,
        };
        reader.text("target_app")?;
        let parsed = Self {
            capture: reader.flag("capture", true)?,
            max_size: reader.count(
                "max_size",
                DEFAULT_PICTURE_SIZE,
                MIN_PICTURE_SIZE,
                MAX_PICTURE_SIZE,
            )?,
            page: Page {
                offset: reader.count("offset", 0, 0, u32::MAX)?,
                limit: reader.count("limit", DEFAULT_LIMIT, 1, MAX_LIMIT)?,
            },
        };
        reader.finish();
        Ok(parsed)
    }
}

impl Reader<'_> {
    fn take(&mut self, key: &'static str) -> Option<Value> {
        self.known.push(key);
        self.arguments.remove(key).filter(|value| !value.is_null())
    }

    fn text(&mut self, key: &'static str) -> Result<String, Failure> {
        match self.take(key) {
            Some(Value::String(text)) => Ok(text),
            Some(_) => Err(wrong(key, "a string")),
            None => Err(Failure::Denied(format!("the argument `{key}` is missing"))),
        }
    }

    fn optional<T>(
        &mut self,
        key: &'static str,
        kind: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        self.take(key)
            .map(|value| read(&value).ok_or_else(|| wrong(key, kind)))
            .transpose()
    }

    fn flag(&mut self, key: &'static str, default: bool) -> Result<bool, Failure> {
        Ok(self
            .optional(key, "true or false", Value::as_bool)?
            .unwrap_or(default))
    }

    fn count(
        &mut self,
        key: &'static str,
        default: u32,
        min: u32,
        max: u32,
    ) -> Result<u32, Failure> {
        // JSON Schema counts 512.0 as an integer.
        let whole = |value: &Value| {
            value
                .as_f64()
                .filter(|n| n.fract() == 0.0 && *n >= f64::from(min))
        };
        let asked = self
            .optional(key, &format!("a whole number from {min} up"), whole)?
            .unwrap_or(default.into());
        if asked > f64::from(max) {
            self.warnings
                .push(format!("{key} was lowered to its limit of {max}"));
        }
        Ok((asked as u32).min(max))
    }

    /// Some clients add arguments of their own, so an unknown one is only a warning.
    fn finish(self) {
        for key in self.arguments.keys().take(3) {
            let meant = nearest(key, self.known.iter().copied())
                .map_or_else(|all| all, |it| format!("did you mean `{it}`?"));
            self.warnings.push(format!(
                "the unknown argument {} was ignored; {meant}",
                quoted(key)
            ));
        }
    }
}

fn wrong(key: &str, kind: &str) -> Failure {
    Failure::Denied(format!("the argument `{key}` must be {kind}"))
}

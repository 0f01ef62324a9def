//! The tools' arguments, from whatever a client sent.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::Arguments;
use crate::capability::contract::Page;
use crate::config::Limits;
use crate::outcome::Failure;
use crate::package::manifest::Argument;
use crate::text::{nearest, printable, quoted};

const DEFAULT_PICTURE_SIZE: u32 = 1024;
/// Some clients cannot go on with a conversation that holds a larger image.
pub const MAX_PICTURE_SIZE: u32 = 2000;
pub const MIN_PICTURE_SIZE: u32 = 16;
const DEFAULT_LIMIT: u32 = 100;
/// The best come first, and each entry is long.
const DEFAULT_API_LIMIT: u32 = 20;
pub const MAX_LIMIT: u32 = 1000;
/// More in a contact sheet would be too small to show anything.
pub const MAX_TILES: u32 = 24;
/// Clients give up on a call at a minute.
pub const MAX_WAIT_S: f64 = 50.0;
/// The longest path that a system takes.
const MAX_TEXT_BYTES: usize = 4096;
/// A thinner region asks for more precision than applications draw with.
const MIN_REGION_SIDE: f64 = 0.0001;

pub struct Execute {
    pub script: std::sync::Arc<str>,
    /// The call has something to do without a script.
    pub may_be_blank: bool,
    pub timeout: Duration,
    pub capture: bool,
    pub undo: bool,
    pub document: Option<String>,
    pub description: Option<String>,
    pub background: bool,
    pub stop: bool,
    pub restore: Option<u64>,
}

pub struct GetState {
    pub capture: bool,
    pub framing: Framing,
    /// Of the long lists.
    pub page: Page,
    pub is_paged: bool,
    pub document: Option<String>,
    pub file: Option<String>,
    pub api: Option<String>,
    pub wait: Duration,
}

/// What the picture shows.
pub struct Framing {
    pub max_size: u32,
    pub pages: Option<Pages>,
    pub region: Option<[f64; 4]>,
    pub view: Option<String>,
}

/// From 1.
#[derive(Clone, Copy)]
pub struct Pages {
    pub first: u32,
    /// None for all that there are.
    pub last: Option<u32>,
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
        let (background, stop) = (
            reader.flag("background", false)?,
            reader.flag("stop", false)?,
        );
        let (document, description) = (reader.words("document")?, reader.words("description")?);
        let version = |value: &Value| value.as_f64().filter(|n| n.fract() == 0.0 && *n >= 0.0);
        let restore = reader.optional("restore", "a `version` that get_state lists", version)?;
        let may_be_blank = stop || document.is_some() || restore.is_some();
        if may_be_blank {
            reader
                .arguments
                .entry("script_content")
                .or_insert("".into());
        }
        let script = reader.text("script_content")?;
        let seconds = |value: &Value| value.as_f64().filter(|seconds| *seconds > 0.0);
        let asked = reader.optional("timeout_s", "a number above 0", seconds)?;
        let (usual, longest, key) = match background {
            true => (limits.max_job, limits.max_job.as_secs_f64(), "max_job_s"),
            false => (
                limits.default_timeout,
                limits.max_timeout.as_secs_f64(),
                "max_timeout_s",
            ),
        };
        if asked.is_some_and(|asked| asked > longest) {
            reader.warnings.push(format!(
                "timeout_s was lowered to {longest}, the operator's {key}"
            ));
        }
        let seconds = asked.unwrap_or(usual.as_secs_f64()).min(longest);
        let (capture, undo) = (reader.flag("capture", false)?, reader.flag("undo", true)?);
        reader.finish();
        Ok(Self {
            script: script.into(),
            may_be_blank,
            timeout: Duration::from_secs_f64(seconds),
            capture,
            undo,
            document,
            description: description
                .map(|text| printable(&Vec::from_iter(text.split_whitespace()).join(" "))),
            background,
            stop,
            restore: restore.map(|number| number as u64),
        })
    }

    /// With a blank script, such a call needs no application.
    pub fn only_stops(&self) -> bool {
        self.document.is_none() && self.restore.is_none() && !self.capture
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
        let (file, api) = (reader.words("file")?, reader.words("api")?);
        let seconds = |value: &Value| value.as_f64().filter(|seconds| *seconds >= 0.0);
        let wait_s = reader
            .optional("wait_s", "a number from 0 up", seconds)?
            .unwrap_or(0.0);
        if wait_s > MAX_WAIT_S {
            reader
                .warnings
                .push(format!("wait_s was lowered to its limit of {MAX_WAIT_S}"));
        }
        reader
            .arguments
            .retain(|key, value| key != "page" || value != "");
        let pages = r#"a page such as "3", a range such as "2-5", or "all"; pages count from 1"#;
        let region = "four fractions from 0 to 1: left, top, right, bottom, where right and bottom are the \
                      greater, by 0.0001 or more. [0, 0, 0.5, 0.5] is the top left quarter";
        let is_given = |key| reader.arguments.get(key).is_some_and(|it| !it.is_null());
        let parsed = Self {
            is_paged: is_given("offset") || is_given("limit"),
            capture: reader.flag("capture", true)? && api.is_none(),
            framing: Framing {
                max_size: reader.count(
                    "max_size",
                    DEFAULT_PICTURE_SIZE,
                    MIN_PICTURE_SIZE,
                    MAX_PICTURE_SIZE,
                )?,
                pages: reader.optional("page", pages, Pages::parse)?,
                region: reader.optional("region", region, parse_region)?,
                view: reader.words("view")?,
            },
            page: Page {
                offset: reader.count("offset", 0, 0, u32::MAX)?,
                limit: reader.count(
                    "limit",
                    if api.is_some() {
                        DEFAULT_API_LIMIT
                    } else {
                        DEFAULT_LIMIT
                    },
                    1,
                    MAX_LIMIT,
                )?,
            },
            document: reader.words("document")?,
            wait: Duration::from_secs_f64(wait_s.min(MAX_WAIT_S)),
            file,
            api,
        };
        reader.finish();
        let asked = parsed.for_the_module();
        let other = asked.iter().find(|it| **it != Argument::Region);
        if let Some(other) = other.filter(|_| parsed.file.is_some()) {
            let other = other.name();
            return Err(Failure::Denied(format!(
                "`file` does not go with `{other}`; leave one of them out"
            )));
        }
        if parsed.api.is_some() && parsed.framing.is_chosen() {
            return Err(Failure::Denied(
                "`api` returns no picture; ask for that in another call".into(),
            ));
        }
        Ok(parsed)
    }

    pub fn for_the_module(&self) -> Vec<Argument> {
        let given = [
            (Argument::Document, self.document.is_some()),
            (Argument::Page, self.framing.pages.is_some()),
            (Argument::Region, self.framing.region.is_some()),
            (Argument::View, self.framing.view.is_some()),
            (Argument::Api, self.api.is_some()),
        ];
        given
            .into_iter()
            .filter_map(|(it, is_given)| is_given.then_some(it))
            .collect()
    }
}

impl Framing {
    pub const USUAL: Self = Self {
        max_size: DEFAULT_PICTURE_SIZE,
        pages: None,
        region: None,
        view: None,
    };

    pub fn is_chosen(&self) -> bool {
        self.pages.is_some() || self.region.is_some() || self.view.is_some()
    }
}

impl Pages {
    fn parse(value: &Value) -> Option<Self> {
        let number = value.as_f64().map(|number| number.to_string());
        let text = number.as_deref().or(value.as_str())?.trim();
        if text.eq_ignore_ascii_case("all") {
            return Some(Self {
                first: 1,
                last: None,
            });
        }
        let (first, last) = text.split_once(['-', '\u{2013}']).unwrap_or((text, text));
        let (first, last) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        (1..=last).contains(&first).then_some(Self {
            first,
            last: Some(last),
        })
    }

    /// The first and the last that one contact sheet can hold.
    pub fn shown(self) -> [u32; 2] {
        let most = self.first.saturating_add(MAX_TILES - 1);
        [self.first, self.last.map_or(most, |last| last.min(most))]
    }

    /// The page, if it is just one.
    pub fn only(self) -> Option<u32> {
        self.last.filter(|last| *last == self.first)
    }
}

fn parse_region(value: &Value) -> Option<[f64; 4]> {
    let region @ [left, top, right, bottom] = <[f64; 4]>::deserialize(value).ok()?;
    let is_inside = region.iter().all(|share| (0.0..=1.0).contains(share));
    (is_inside && (right - left).min(bottom - top) >= MIN_REGION_SIDE).then_some(region)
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

    /// Some clients fill in every argument, so a blank text counts as none.
    fn words(&mut self, key: &'static str) -> Result<Option<String>, Failure> {
        let fits = |text: &&str| text.len() <= MAX_TEXT_BYTES && !text.contains('\0');
        let read = |value: &Value| value.as_str().filter(fits).map(str::to_owned);
        let kind = format!("a string of at most {MAX_TEXT_BYTES} bytes, with no NUL");
        Ok(self
            .optional(key, &kind, read)?
            .filter(|text| !text.trim().is_empty()))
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

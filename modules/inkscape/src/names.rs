//! The ids of a document's elements, by which alone Inkscape tells their boxes.

use std::collections::HashMap;
use std::fmt::Write;

use libremodular_sdk::choices;

/// A larger drawing is measured only for a `view`: Inkscape opens 5,000 paths in about 0.15 s.
pub const MAX_MEASURED: usize = 5000;
const MADE_UP: &str = "libremodular-unnamed-";

pub struct Names {
    /// The first `MAX_MEASURED` that may draw something, and those that `view` may mean.
    pub drawn: Vec<Named>,
    pub drawn_total: usize,
    view: Option<String>,
    uses: HashMap<String, u32>,
    /// Where the start tags of the objects with no id end.
    unnamed: Vec<usize>,
}

pub struct Named {
    pub id: String,
    pub is_hidden: bool,
}

impl Names {
    pub fn new() -> Self {
        Self {
            drawn: Vec::new(),
            drawn_total: 0,
            view: choices::view(),
            uses: HashMap::new(),
            unnamed: Vec::new(),
        }
    }

    pub fn note(&mut self, id: &str, may_draw: bool, is_hidden: bool) {
        let is_viewed = self
            .view
            .as_ref()
            .is_some_and(|it| it.eq_ignore_ascii_case(id));
        if is_viewed || self.uses.len() < MAX_MEASURED {
            *self.uses.entry(id.to_owned()).or_default() += 1;
            let id = id.to_owned();
            self.drawn
                .extend(may_draw.then_some(Named { id, is_hidden }));
        }
        self.drawn_total += usize::from(may_draw);
    }

    /// Inkscape renames all but one of the elements that share an id.
    pub fn is_ambiguous(&self, id: &str) -> bool {
        self.uses.get(id).is_some_and(|&count| count > 1)
    }

    /// An id for the object whose start tag ends there.
    pub fn make_up(&mut self, end: usize) -> Option<String> {
        (self.unnamed.len() < MAX_MEASURED).then(|| {
            self.unnamed.push(end);
            format!("{MADE_UP}{end}")
        })
    }

    pub fn has_made_up(&self) -> bool {
        !self.unnamed.is_empty()
    }

    /// The document with those ids. It loses its XML declaration, which may name another encoding.
    pub fn written_into(&self, text: &str) -> String {
        let declaration = text
            .strip_prefix("<?xml")
            .filter(|rest| rest.starts_with(char::is_whitespace));
        let mut done = declaration
            .and(text.find("?>"))
            .map_or(0, |end| end + "?>".len());
        let mut copy = String::with_capacity(text.len());
        for &end in &self.unnamed {
            let place = text[..end].trim_end_matches(['/', '>']).len();
            let _ = write!(copy, "{} id=\"{MADE_UP}{end}\"", &text[done..place]);
            done = place;
        }
        copy + &text[done..]
    }
}

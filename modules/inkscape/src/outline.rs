//! What a document holds, found in one pass that keeps only the asked page of each list.

use std::error::Error;

use libremodular_sdk::{Page, Value, json};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use crate::names::Names;
use crate::size::{Area, PageSize};
use crate::text::{decode, excerpt};

#[rustfmt::skip]
const OBJECTS: [&str; 13] = [
    "circle", "ellipse", "flowRoot", "foreignObject", "g", "image", "line", "path", "polygon",
    "polyline", "rect", "text", "use",
];
/// Only the children of these are drawn where they stand; those of `defs`, for one, are not.
const CONTAINERS: [&str; 4] = ["a", "g", "svg", "switch"];

pub struct Outline {
    pub page: PageSize,
    /// Whether its picture may depend on another file.
    pub links_to_files: bool,
    pub has_text: bool,
    /// The id and the place of each `inkscape:page` element.
    pub places: Vec<(Option<String>, Area)>,
    pub names: Names,
    pub element_count: u64,
    pages: Paged,
    layers: Paged,
    objects: Paged,
    /// What Inkscape calls each listed object.
    listed: Vec<String>,
    open: Vec<Element>,
    /// The text of the listed text object that is open.
    words: Option<String>,
}

struct Paged {
    page: Page,
    total: u64,
    entries: Vec<Value>,
}

/// An element whose end has not come yet.
#[derive(Default)]
struct Element {
    draws_children: bool,
    /// A text that is drawn, or a part of one.
    is_text: bool,
    is_hidden: bool,
    /// The label, or else the id, of a layer.
    layer: Option<String>,
    collects_words: bool,
    holds_pages: bool,
}

#[derive(Default)]
struct Attributes {
    /// Not cut short.
    id: Option<String>,
    label: Option<String>,
    is_layer: bool,
    is_hidden: bool,
    /// A `tspan` that starts a new line.
    is_line: bool,
    size: PageSize,
}

impl Outline {
    pub fn without_lists(bytes: &[u8]) -> Result<Self, String> {
        let (offset, limit) = (0, 0);
        Self::read(bytes, Page { offset, limit })
    }

    /// The error says what is wrong with the document.
    pub fn read(bytes: &[u8], page: Page) -> Result<Self, String> {
        let text = decode(bytes)?;
        let mut outline = Self {
            page: PageSize::default(),
            links_to_files: text.contains("@import") || text.contains("<?xml-stylesheet"),
            has_text: false,
            places: Vec::new(),
            names: Names::new(),
            element_count: 0,
            pages: Paged::new(page),
            layers: Paged::new(page),
            objects: Paged::new(page),
            listed: Vec::new(),
            open: Vec::new(),
            words: None,
        };
        outline.links_to_files |= text.split("url(").skip(1).any(is_external);
        let mut reader = Reader::from_str(&text);
        reader.config_mut().expand_empty_elements = true;
        outline.walk(&mut reader).map_err(|cause| {
            let before = text.bytes().take(reader.buffer_position() as usize);
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            format!("line {line}: {}", excerpt(&cause))
        })?;
        Ok(outline)
    }

    pub fn lists_objects(&self) -> bool {
        !self.listed.is_empty()
    }

    /// Gives each listed object the `bbox` that `find` has for its name.
    pub fn add_boxes(&mut self, find: impl Fn(&str) -> Option<Area>) {
        for (place, name) in self.listed.iter().enumerate() {
            if let Some(area) = find(name).filter(|_| !self.names.is_ambiguous(name)) {
                self.objects.entries[place]["bbox"] = self.bbox(area);
            }
        }
    }

    pub fn bbox(&self, pixels: Area) -> Value {
        let [x, y, width, height] = self.page.in_user_units(pixels);
        json!({ "x": x, "y": y, "width": width, "height": height })
    }

    pub fn into_state(self, warnings: &mut Vec<String>) -> Value {
        warnings.extend(self.layers.warning("layers"));
        warnings.extend(self.objects.warning("objects"));
        warnings.extend(self.pages.warning("pages"));
        let mut state = json!({
            "width": self.page.width,
            "height": self.page.height,
            "view_box": self.page.view_box,
            "element_count": self.element_count,
            "layers": self.layers.entries,
            "layers_total": self.layers.total,
            "objects": self.objects.entries,
            "objects_total": self.objects.total,
        });
        if self.pages.total > 0 {
            state["pages"] = self.pages.entries.into();
            state["pages_total"] = self.pages.total.into();
        }
        state
    }

    fn walk(&mut self, reader: &mut Reader<&[u8]>) -> Result<(), String> {
        loop {
            match reader.read_event().map_err(cause)? {
                Event::Start(tag) => self.enter(&tag, reader.buffer_position() as usize)?,
                Event::End(_) => self.leave(),
                Event::Text(text) if self.open.is_empty() && !text.trim().is_empty() => {
                    return Err("there is text outside the <svg> element".into());
                }
                Event::Text(text) => self.hear(&text),
                Event::CData(text) => self.hear(&text),
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", &*name);
                    self.hear(
                        escape::unescape(&reference)
                            .as_deref()
                            .unwrap_or(&reference),
                    );
                }
                Event::Eof if self.element_count == 0 => return Err("it has no element".into()),
                Event::Eof if self.open.is_empty() => return Ok(()),
                Event::Eof => return Err("it ends before </svg>".into()),
                _ => {}
            }
        }
    }

    /// `end` is where the tag ends in the text.
    fn enter(&mut self, tag: &BytesStart, end: usize) -> Result<(), String> {
        let name = tag.local_name().into_inner();
        let found = self.attributes(tag)?;
        let drawn = self.open.last().is_none_or(|parent| parent.draws_children);
        let parent = self.open.last();
        let mut element = Element {
            is_text: (drawn && matches!(name, "text" | "flowRoot"))
                || parent.is_some_and(|it| it.is_text),
            is_hidden: found.is_hidden || parent.is_some_and(|it| it.is_hidden),
            draws_children: drawn && CONTAINERS.contains(&name),
            holds_pages: name == "namedview",
            ..Element::default()
        };
        self.has_text |= matches!(name, "text" | "flowRoot");
        let may_draw =
            element.is_text || element.draws_children || (drawn && OBJECTS.contains(&name));
        if let Some(id) = &found.id {
            self.names.note(id, may_draw, element.is_hidden);
        }
        let (id, label) = (&found.id.as_deref().map(excerpt), &found.label);
        if self.open.is_empty() {
            if name != "svg" || self.element_count > 0 {
                return Err(format!("<{name}> stands where one <svg> element should"));
            }
            self.page = found.size;
        } else if name == "page" && self.open.last().is_some_and(|it| it.holds_pages) {
            self.add_page(tag, &found);
        } else if drawn && name == "g" && found.is_layer {
            self.layers.add(|| json!({ "id": id, "label": label }));
            element.layer = label.clone().or_else(|| id.clone());
        } else if drawn && OBJECTS.contains(&name) {
            let listed = self.objects.add(|| {
                let layer = self.open.iter().rev().find_map(|each| each.layer.as_ref());
                let mut object = json!({ "id": id, "tag": name, "label": label, "layer": layer });
                if element.is_hidden {
                    object["hidden"] = true.into();
                }
                object
            });
            let known_as = found.id.or_else(|| self.names.make_up(end));
            self.listed
                .extend(listed.then(|| known_as.unwrap_or_default()));
            element.collects_words = listed && matches!(name, "text" | "flowRoot");
            self.words = element.collects_words.then(String::new);
        } else if found.is_line || name == "flowPara" {
            self.hear(" ");
        }
        self.element_count += 1;
        self.open.push(element);
        Ok(())
    }

    fn add_page(&mut self, tag: &BytesStart, found: &Attributes) {
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|name| {
            let text = tag.try_get_attribute(name).ok().flatten();
            let number = text.and_then(|text| text.value.trim().parse::<f64>().ok());
            number.filter(|it| it.is_finite()).unwrap_or_default()
        });
        let (id, label) = (found.id.as_deref().map(excerpt), &found.label);
        self.pages.add(
            || json!({ "id": id, "label": label, "x": x, "y": y, "width": width, "height": height }),
        );
        self.places.push((id, Area::at([x, y, width, height])));
    }

    fn leave(&mut self) {
        if self.open.pop().is_some_and(|each| each.collects_words)
            && let (Some(words), Some(object)) =
                (self.words.take(), self.objects.entries.last_mut())
        {
            let words: Vec<_> = words.split_whitespace().collect();
            object["text"] = excerpt(&words.join(" ")).into();
        }
    }

    fn hear(&mut self, text: &str) {
        if let Some(words) = &mut self.words {
            words.push_str(text);
        }
    }

    fn attributes(&mut self, tag: &BytesStart) -> Result<Attributes, String> {
        let mut found = Attributes::default();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            // An entity that the document declares itself stays as it is written.
            let whole = || {
                let plain = attribute.normalized_value(XmlVersion::Implicit1_0);
                plain.as_deref().unwrap_or(&attribute.value).to_owned()
            };
            let value = || Some(excerpt(&whole()));
            // Prefixes vary: lxml invents one where the document declares none.
            let (name, prefix) = attribute.key.decompose();
            match (name.into_inner(), prefix.is_some()) {
                ("id", false) => found.id = Some(whole()),
                ("display", false) => found.is_hidden |= attribute.value == "none",
                ("style", false) => found.is_hidden |= hides(&attribute.value),
                ("label", true) => found.label = value(),
                ("groupmode", true) => found.is_layer = attribute.value == "layer",
                ("role", true) => found.is_line = attribute.value == "line",
                ("width", false) if self.open.is_empty() => found.size.width = value(),
                ("height", false) if self.open.is_empty() => found.size.height = value(),
                ("viewBox", false) if self.open.is_empty() => found.size.view_box = value(),
                ("preserveAspectRatio", false) if self.open.is_empty() => {
                    found.size.aspect_ratio = value()
                }
                ("href" | "absref", _) => self.links_to_files |= is_external(&attribute.value),
                _ => {}
            }
        }
        Ok(found)
    }
}

/// The parser's own message names only the kind of error.
fn cause(error: quick_xml::Error) -> String {
    error.source().unwrap_or(&error).to_string()
}

fn hides(style: &str) -> bool {
    let mut declarations = style.split(';').filter_map(|each| each.split_once(':'));
    declarations.any(|(name, value)| name.trim() == "display" && value.trim() == "none")
}

fn is_external(link: &str) -> bool {
    let link = link.trim_start_matches([' ', '"', '\'']);
    !link.starts_with('#') && !link.starts_with("data:")
}

impl Paged {
    fn new(page: Page) -> Self {
        Self {
            page,
            total: 0,
            entries: Vec::new(),
        }
    }

    fn end(&self) -> u64 {
        u64::from(self.page.offset) + u64::from(self.page.limit)
    }

    /// Counts an item, and says whether it is on the page.
    fn add(&mut self, describe: impl FnOnce() -> Value) -> bool {
        let listed = (u64::from(self.page.offset)..self.end()).contains(&self.total);
        self.entries.extend(listed.then(describe));
        self.total += 1;
        listed
    }

    fn warning(&self, name: &str) -> Option<String> {
        let (shown, total, end) = (self.entries.len(), self.total, self.end());
        (end < total).then(|| {
            format!("{name}: showing {shown} of {total}; get_state with offset={end} gives more")
        })
    }
}

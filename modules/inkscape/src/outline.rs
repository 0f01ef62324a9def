//! What a document holds, found in one pass that keeps only the asked page of each list.

use std::error::Error;

use libremodular_sdk::{Page, Value, json};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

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
    /// What all `inkscape:page` elements cover, in the document's units.
    pub spread: Option<Area>,
    element_count: u64,
    pages: Paged,
    layers: Paged,
    objects: Paged,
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
    /// The label, or else the id, of a layer.
    layer: Option<String>,
    collects_words: bool,
    holds_pages: bool,
}

#[derive(Default)]
struct Attributes {
    id: Option<String>,
    label: Option<String>,
    is_layer: bool,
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
            spread: None,
            element_count: 0,
            pages: Paged::new(page),
            layers: Paged::new(page),
            objects: Paged::new(page),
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

    pub fn page_count(&self) -> u64 {
        self.pages.total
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
                Event::Start(tag) => self.enter(&tag)?,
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

    fn enter(&mut self, tag: &BytesStart) -> Result<(), String> {
        let name = tag.local_name().into_inner();
        let found = self.attributes(tag)?;
        let drawn = self.open.last().is_none_or(|parent| parent.draws_children);
        let mut element = Element {
            draws_children: drawn && CONTAINERS.contains(&name),
            holds_pages: name == "namedview",
            ..Element::default()
        };
        let (id, label) = (&found.id, &found.label);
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
                json!({ "id": id, "tag": name, "label": label, "layer": layer })
            });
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
        let (id, label) = (&found.id, &found.label);
        self.pages.add(
            || json!({ "id": id, "label": label, "x": x, "y": y, "width": width, "height": height }),
        );
        if width > 0.0 && height > 0.0 {
            let area = Area {
                left: x,
                top: y,
                right: x + width,
                bottom: y + height,
            };
            self.spread = Some(self.spread.map_or(area, |spread| spread.union(area)));
        }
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
            let value = || {
                let plain = attribute.normalized_value(XmlVersion::Implicit1_0);
                Some(excerpt(plain.as_deref().unwrap_or(&attribute.value)))
            };
            // Prefixes vary: lxml invents one where the document declares none.
            let (name, prefix) = attribute.key.decompose();
            match (name.into_inner(), prefix.is_some()) {
                ("id", false) => found.id = value(),
                ("label", true) => found.label = value(),
                ("groupmode", true) => found.is_layer = attribute.value == "layer",
                ("role", true) => found.is_line = attribute.value == "line",
                ("width", false) if self.open.is_empty() => found.size.width = value(),
                ("height", false) if self.open.is_empty() => found.size.height = value(),
                ("viewBox", false) if self.open.is_empty() => found.size.view_box = value(),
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

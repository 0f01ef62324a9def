//! Where Inkscape draws each element, with its stroke, its filters and its real glyphs.

use std::collections::HashMap;

use libremodular_sdk::{Grants, Result, json};

use crate::cache::{self, Stamp};
use crate::document::Document;
use crate::outline::Outline;
use crate::shell;
use crate::size::Area;

/// By id, in pixels at 96 dpi. An element that draws nothing has none.
pub fn measure(
    grants: &Grants,
    document: &Document,
    outline: &Outline,
) -> Result<HashMap<String, Area>> {
    let (folder, stamp) = (&grants.work_dir, Stamp::of(grants, document)?);
    let printed = match stamp.find(folder, cache::BOXES) {
        Some(printed) => printed,
        None => {
            let printed = shell::with(grants, document, outline, |it| {
                it.ask("measure", &json!({}))
            })?;
            if !outline.links_to_files {
                stamp.keep(folder, cache::BOXES, &printed);
            }
            printed
        }
    };
    Ok(printed.lines().filter_map(parse).collect())
}

/// `id,x,y,width,height`, where the id may hold commas.
fn parse(line: &str) -> Option<(String, Area)> {
    let mut words = line.rsplitn(5, ',');
    let mut number = || words.next()?.parse().ok().filter(|it: &f64| it.is_finite());
    let (height, width, y, x) = (number()?, number()?, number()?, number()?);
    Some((words.next()?.to_owned(), Area::at([x, y, width, height])))
}

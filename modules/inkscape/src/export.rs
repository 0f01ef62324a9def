//! The pages, or a part of them, as a PNG.

use libremodular_sdk::{Failure, Grants, Picture, Result, Value, json};

use crate::cache::{self, Stamp};
use crate::document::{self, Document};
use crate::outline::Outline;
use crate::size::{self, Area};
use crate::{boxes, broken, part, shell};

/// Both are named in the manifest's `export` lines.
const WHOLE: &str = ".capture.png";
const PART: &str = ".part.png";
/// The manifest's bound on a corner of the `export-area` line.
const MAX_COORDINATE: f64 = 1e9;
/// In pixels at 96 dpi. Inkscape takes a much smaller area for none.
const MIN_SIDE: f64 = 0.005;

pub fn whole(grants: &Grants, document: &Document) -> Result<Picture> {
    let (folder, stamp) = (&grants.work_dir, Stamp::of(grants, document)?);
    if let Some(warning) = stamp.find(folder, cache::PICTURE)
        && let Ok(png) = folder.read(WHOLE)
    {
        return Ok(with_warning(png, warning));
    }

    let outline = outline(document)?;
    let (line, arguments, warning) = match part::spread(&outline).map(bounded) {
        Some(area) => (
            "export-area",
            corners(area, size::picture(area.size())),
            all_pages(&outline),
        ),
        None => {
            let (width, height) = size::picture(outline.page.in_pixels());
            (
                "export",
                json!({ "width": width, "height": height }),
                String::new(),
            )
        }
    };
    cache::remove(folder, cache::PICTURE)?;
    let png = draw(grants, document, &outline, WHOLE, line, arguments)?;
    if !outline.links_to_files {
        stamp.keep(folder, cache::PICTURE, &warning);
    }
    Ok(with_warning(png, warning))
}

/// Drawn anew each time, with `max_size` pixels on its longer side.
pub fn part(grants: &Grants, document: &Document, max_size: u32) -> Result<Picture> {
    let outline = outline(document)?;
    let page = part::page(&outline)?;
    let viewed = part::view(&outline, || boxes::measure(grants, document, &outline))?;
    let chosen = page.or_else(|| viewed.map(|it| it.framed()));
    let uncut = chosen.or_else(|| part::spread(&outline));
    let area = bounded(part::region(
        uncut.unwrap_or_else(|| part::only_page(&outline)),
    ));
    let (width, height) = area.size();
    if width.min(height) < MIN_SIDE {
        return Err(Failure::NotFound(format!(
            "that part is too small to draw: each side needs {MIN_SIDE} pixels at 96 dpi; \
             choose a larger `region` or element"
        )));
    }
    let arguments = corners(area, size::fitted(area.size(), max_size.into()));
    let png = draw(grants, document, &outline, PART, "export-area", arguments)?;
    document::remove(&grants.work_dir, PART)?;
    Ok(with_warning(png, String::new()))
}

fn outline(document: &Document) -> Result<Outline> {
    Outline::without_lists(&document.content).map_err(|cause| broken(document, &cause))
}

fn draw(
    grants: &Grants,
    document: &Document,
    outline: &Outline,
    file: &str,
    line: &str,
    mut arguments: Value,
) -> Result<Vec<u8>> {
    arguments["file"] = file.into();
    shell::with(grants, document, outline, |shell| {
        document::remove(&grants.work_dir, file)?;
        shell.ask(line, &arguments)?;
        document::read(&grants.work_dir, file)?.ok_or_else(|| shell.failure("wrote no picture"))
    })
}

fn bounded(area: Area) -> Area {
    let [left, top, right, bottom] = [area.left, area.top, area.right, area.bottom]
        .map(|it| it.clamp(-MAX_COORDINATE, MAX_COORDINATE));
    Area {
        left,
        top,
        right,
        bottom,
    }
}

fn corners(area: Area, (width, height): (u32, u32)) -> Value {
    json!({
        "left": area.left, "top": area.top, "right": area.right, "bottom": area.bottom,
        "width": width, "height": height,
    })
}

fn all_pages(outline: &Outline) -> String {
    format!(
        "The picture shows all {} pages where they lie on the canvas; the state's `pages` gives \
         their places, and `page` shows one.",
        outline.places.len()
    )
}

fn with_warning(png: Vec<u8>, warning: String) -> Picture {
    Picture {
        png: Some(png),
        warnings: Vec::from_iter((!warning.is_empty()).then_some(warning)),
    }
}

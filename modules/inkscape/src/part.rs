//! What `page`, `view` and `region` choose of the canvas, in pixels at 96 dpi.

use std::collections::HashMap;

use libremodular_sdk::{Failure, Result, choices};

use crate::outline::Outline;
use crate::size::Area;
use crate::text::excerpt;

/// Of the ids that a refusal offers.
const MAX_OFFERED: usize = 30;

/// What `view` names.
pub struct Viewed {
    pub id: String,
    pub area: Area,
    pub is_hidden: bool,
    is_page: bool,
}

pub fn is_chosen() -> bool {
    choices::page_number().is_some() || choices::view().is_some() || choices::region().is_some()
}

/// What several pages cover together.
pub fn spread(outline: &Outline) -> Option<Area> {
    let places = outline.places.iter().map(|(_, place)| *place);
    let all = places.filter(has_extent).reduce(Area::union)?;
    (outline.places.len() > 1).then(|| outline.page.scaled(all))
}

/// The page of a drawing that lists none.
pub fn only_page(outline: &Outline) -> Area {
    let (width, height) = outline.page.in_pixels();
    Area::at([0.0, 0.0, width, height])
}

pub fn page(outline: &Outline) -> Result<Option<Area>> {
    let Some(number) = choices::page_number() else {
        return Ok(None);
    };
    let count = outline.places.len().max(1);
    choices::set_page_count(count as u32);
    let refusal = match outline.places.get((number as usize).wrapping_sub(1)) {
        _ if choices::view().is_some() => {
            "`view` finds its element on any page; leave `page` out".to_owned()
        }
        _ if count == 1 && number == 1 => return Ok(Some(only_page(outline))),
        _ if count == 1 => format!("there is no page {number}; there is only page 1"),
        Some((_, place)) if has_extent(place) => return Ok(Some(outline.page.scaled(*place))),
        Some(_) => format!("page {number} has no width or no height, so it cannot be drawn"),
        None => format!("there is no page {number}; the pages are 1 to {count}"),
    };
    Err(Failure::NotFound(refusal))
}

/// `measure` is called only for an element that exists.
pub fn view(
    outline: &Outline,
    measure: impl FnOnce() -> Result<HashMap<String, Area>>,
) -> Result<Option<Viewed>> {
    let Some(wanted) = choices::view() else {
        return Ok(None);
    };
    let mut pages = outline.places.iter();
    if let Some((_, place)) = pages.find(|(id, _)| id.as_ref() == Some(&wanted)) {
        let (id, area) = (wanted, outline.page.scaled(*place));
        return Ok(Some(Viewed {
            id,
            area,
            is_hidden: false,
            is_page: true,
        }));
    }
    let drawn = || outline.names.drawn.iter();
    let named = drawn().find(|it| it.id == wanted);
    let named = named.or_else(|| drawn().find(|it| it.id.eq_ignore_ascii_case(&wanted)));
    let shown = excerpt(&wanted);
    let refusal = match named {
        None => format!(
            "no element on the canvas has the id {shown:?}; {}",
            offer(outline, &wanted)
        ),
        Some(named) if outline.names.is_ambiguous(&named.id) => {
            format!("several elements have the id {shown:?}; give each its own, or use `region`")
        }
        Some(named) => match measure()?.remove(&named.id) {
            Some(area) => {
                let (id, is_hidden) = (named.id.clone(), named.is_hidden);
                return Ok(Some(Viewed {
                    id,
                    area,
                    is_hidden,
                    is_page: false,
                }));
            }
            None => format!(
                "the element {shown:?} draws nothing; {}",
                offer(outline, &wanted)
            ),
        },
    };
    Err(Failure::NotFound(refusal))
}

/// The `region` of that area, or all of it.
pub fn region(area: Area) -> Area {
    let (width, height) = area.size();
    choices::region().map_or(area, |part| Area {
        left: area.left + part.left * width,
        top: area.top + part.top * height,
        right: area.left + part.right * width,
        bottom: area.top + part.bottom * height,
    })
}

impl Viewed {
    /// With a margin, which shows what touches the element and gives a level line some height.
    pub fn framed(&self) -> Area {
        let (Area { left, top, .. }, (width, height)) = (self.area, self.area.size());
        let margin = if self.is_page {
            0.0
        } else {
            width.max(height) / 20.0
        };
        Area::at([
            left - margin,
            top - margin,
            width + 2.0 * margin,
            height + 2.0 * margin,
        ])
    }
}

fn has_extent(area: &Area) -> bool {
    area.right > area.left && area.bottom > area.top
}

/// Of many, those that begin most like `wanted`.
fn offer(outline: &Outline, wanted: &str) -> String {
    let (names, total) = (&outline.names.drawn, outline.names.drawn_total);
    let mut ids: Vec<_> = names.iter().map(|it| &it.id).collect();
    ids.sort_by_cached_key(|id| {
        let shared = id
            .chars()
            .zip(wanted.chars())
            .take_while(|(a, b)| a.eq_ignore_ascii_case(b));
        usize::MAX - shared.count()
    });
    let some: Vec<_> = ids
        .iter()
        .take(MAX_OFFERED)
        .map(|id| format!("{:?}", excerpt(id)))
        .collect();
    match total {
        0 => "no element has an id, so use `region`".to_owned(),
        1..=MAX_OFFERED => format!("there are: {}", some.join(", ")),
        _ => format!("of {total}, there are: {}", some.join(", ")),
    }
}

//! The picture of a call: asking the module for each part, and putting the parts together.

mod contact_sheet;
mod file;
mod gallery;
mod scale;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use contact_sheet::ContactSheet;
pub use gallery::{Capture, Gallery, Inline};

use super::arguments::{Framing, MAX_TILES, Pages};
use super::{Hub, Target};
use crate::call::Call;
use crate::outcome::Failure;
use crate::runtime::Guest;
use crate::sync::blocking;

/// A sheet gets no further tile after this long, since clients give up at a minute.
const SHEET_TIME: Duration = Duration::from_secs(40);

/// The right to draw, in one call.
pub(super) struct Drawing<'a> {
    pub hub: &'a Hub,
    pub guest: &'a mut Guest,
    pub target: &'a Target,
    pub call: &'a Call,
    pub warnings: &'a mut Vec<String>,
}

/// One of a sheet's pictures, to ask for.
#[derive(Clone)]
struct Tile {
    page: Option<u32>,
    view: Option<String>,
}

impl Drawing<'_> {
    /// Fails only if a chosen part does not exist. Any other lack of a picture is a warning.
    pub async fn capture(mut self, framing: &Framing) -> Result<Option<Capture>, Failure> {
        self.call.report("drawing the picture");
        match self.draw(framing).await {
            Err(failure @ Failure::NotFound(_)) if framing.is_chosen() => Err(failure),
            Err(failure) => {
                self.warnings.push(format!("no picture: {failure}"));
                Ok(None)
            }
            drawn => drawn,
        }
    }

    async fn draw(&mut self, framing: &Framing) -> Result<Option<Capture>, Failure> {
        let first = Tile {
            page: framing.pages.map(|it| it.first),
            view: framing.view.clone(),
        };
        let png = match (self.target.view_set(framing), framing.pages) {
            (Some(views), _) => {
                let tiles: Vec<_> = views
                    .iter()
                    .map(|view| Tile {
                        view: Some(view.clone()),
                        ..first.clone()
                    })
                    .collect();
                let Some(png) = self
                    .part(framing, &tiles[0], first_side(framing, tiles.len() as u32))
                    .await?
                else {
                    return Ok(None);
                };
                Some(self.sheet(framing, png, tiles).await?.0)
            }
            (None, Some(pages)) if pages.only().is_none() => {
                self.pages(framing, first, pages).await?
            }
            _ => self.part(framing, &first, framing.max_size).await?,
        };
        let Some(png) = png else { return Ok(None) };
        let (gallery, name) = (
            Arc::clone(&self.hub.common.gallery),
            self.target.name().to_owned(),
        );
        let (max_size, is_detail) = (framing.max_size, framing.region.is_some());
        Ok(Some(
            blocking(move || gallery.keep(&name, png, max_size, is_detail)).await?,
        ))
    }

    /// Only the first page's picture tells how many there are.
    async fn pages(
        &mut self,
        framing: &Framing,
        first: Tile,
        pages: Pages,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let expected = pages.last.map_or(4, |last| last - pages.first + 1);
        let Some(png) = self
            .part(framing, &first, first_side(framing, expected))
            .await?
        else {
            return Ok(None);
        };
        let count = self.call.record().page_count.unwrap_or(1).max(pages.first);
        let last = pages.last.unwrap_or(count);
        if last > count {
            return Err(Failure::NotFound(format!(
                "there is no page {last}; the pages are 1 to {count}"
            )));
        }
        if last == pages.first {
            return self.part(framing, &first, framing.max_size).await;
        }
        let tiles = (pages.first..=last)
            .take(MAX_TILES as usize)
            .map(|page| Tile {
                page: Some(page),
                ..first.clone()
            });
        let (sheet, shown) = self.sheet(framing, png, tiles.collect()).await?;
        let end = pages.first + (shown - 1);
        if end < last {
            let (first, next, next_end) = (
                pages.first,
                end + 1,
                last.min(end.saturating_add(MAX_TILES)),
            );
            self.warnings.push(format!(
                "The picture shows pages {first} to {end} of {count}; page=\"{next}-{next_end}\" gives the next."
            ));
        }
        Ok(Some(sheet))
    }

    /// `png` is the first tile's. Also says how many tiles there was time for.
    async fn sheet(
        &mut self,
        framing: &Framing,
        png: Vec<u8>,
        tiles: Vec<Tile>,
    ) -> Result<(Vec<u8>, u32), Failure> {
        let (began, max_size, count) = (Instant::now(), framing.max_size, tiles.len() as u32);
        let label = self.label(&tiles[0]);
        let mut sheet =
            blocking(move || ContactSheet::starting_with(&png, &label, count, max_size)).await?;
        for tile in tiles[1..]
            .iter()
            .take_while(|it| it.page.is_none() || began.elapsed() < SHEET_TIME)
        {
            self.call
                .report(format!("drawing picture {} of {count}", sheet.len() + 1));
            let png = self.part(framing, tile, sheet.tile_side()).await?;
            let label = self.label(tile);
            sheet = blocking(move || sheet.add(png.as_deref(), &label).map(|()| sheet)).await?;
        }
        let shown = sheet.len();
        Ok((blocking(move || sheet.into_png()).await?, shown))
    }

    async fn part(
        &mut self,
        framing: &Framing,
        tile: &Tile,
        side: u32,
    ) -> Result<Option<Vec<u8>>, Failure> {
        {
            let mut record = self.call.record();
            (record.label, record.operations) = (None, 0);
            let choice = &mut record.choice;
            (choice.page, choice.view) = (tile.page, tile.view.clone());
            (choice.region, choice.max_size) =
                (framing.region, framing.is_chosen().then_some(side));
        }
        self.call.clock.restart(self.hub.config.hub.default_timeout);
        let picture = self.guest.capture(side).await?;
        // Each tile would say the same.
        for warning in picture.warnings.into_iter().take(super::fit::MAX_WARNINGS) {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        Ok(picture.png)
    }

    /// It starts with what would ask for that tile alone.
    fn label(&self, tile: &Tile) -> String {
        let own = self.call.record().label.take();
        let page = tile.page.map(|page| page.to_string());
        let mut words: Vec<_> = [page, tile.view.clone(), own]
            .into_iter()
            .flatten()
            .collect();
        words.dedup();
        words.join("  ")
    }
}

impl Target {
    /// The views that the chosen one stands for.
    pub(super) fn view_set(&self, framing: &Framing) -> Option<&[String]> {
        let sets = &self.policy.manifest().target(self.name())?.view_sets;
        sets.get(&framing.view.as_ref()?.to_lowercase())
            .map(Vec::as_slice)
    }
}

/// The layout follows from the first tile's shape, so that tile is drawn larger than any needs it.
fn first_side(framing: &Framing, count: u32) -> u32 {
    let share = 1.5 / f64::from(count.min(MAX_TILES)).sqrt();
    ((f64::from(framing.max_size) * share) as u32)
        .clamp(super::arguments::MIN_PICTURE_SIZE, framing.max_size)
}

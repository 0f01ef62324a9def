//! Several pictures in one, each with a label under it.

use std::convert::Infallible;

use anyhow::Result;
use embedded_graphics::mono_font::iso_8859_1::{FONT_8X13_BOLD, FONT_10X20};
use embedded_graphics::mono_font::{MonoFont, MonoTextStyle};
use embedded_graphics::pixelcolor::BinaryColor;
use embedded_graphics::prelude::{DrawTarget, Drawable, OriginDimensions, Pixel, Point, Size};
use embedded_graphics::text::{Baseline, Text};
use image::{DynamicImage, Rgb, RgbImage, imageops};

use super::gallery::{as_png, decode, on_white};
use super::scale::shrink;

/// A smaller sheet is laid out at this size, and shrunk whole.
const MIN_SIDE: u32 = 512;
const GAP: u32 = 6;
/// Dark, so that a white page has an edge.
const GROUND: Rgb<u8> = Rgb([64, 64, 64]);
const INK: Rgb<u8> = Rgb([255, 255, 255]);

pub struct ContactSheet {
    image: RgbImage,
    font: &'static MonoFont<'static>,
    columns: u32,
    /// The width and height that each picture gets.
    cell: (u32, u32),
    len: u32,
}

impl ContactSheet {
    /// With as many columns as make `count` pictures of the first one's shape largest.
    pub fn starting_with(png: &[u8], label: &str, count: u32, max_side: u32) -> Result<Self> {
        let (first, side) = (decode(png)?, max_side.max(MIN_SIDE));
        let font = if side > 1200 {
            &FONT_10X20
        } else {
            &FONT_8X13_BOLD
        };
        let below = font.character_size.height + GAP;
        // A sliver of a first picture must not squeeze the others.
        let shape = (f64::from(first.width()) / f64::from(first.height())).clamp(0.25, 4.0);
        let layout = |columns: u32| {
            let across = ((side - GAP) / columns).saturating_sub(GAP);
            let down = ((side - GAP) / count.div_ceil(columns)).saturating_sub(below + GAP);
            let width = across.min((f64::from(down) * shape) as u32).max(1);
            ((width, ((f64::from(width) / shape) as u32).max(1)), columns)
        };
        let (cell, columns) = (1..=count)
            .map(layout)
            .max_by_key(|it| it.0)
            .unwrap_or(((1, 1), 1));
        let (width, height) = (
            columns * (cell.0 + GAP),
            count.div_ceil(columns) * (cell.1 + below + GAP),
        );
        let image = RgbImage::from_pixel(width + GAP, height + GAP, GROUND);
        let mut sheet = Self {
            image,
            font,
            columns,
            cell,
            len: 0,
        };
        sheet.place(Some(first), label);
        Ok(sheet)
    }

    pub fn tile_side(&self) -> u32 {
        self.cell
            .0
            .max(self.cell.1)
            .max(crate::hub::arguments::MIN_PICTURE_SIZE)
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    /// Without a picture, the place stays empty over its label.
    pub fn add(&mut self, png: Option<&[u8]>, label: &str) -> Result<()> {
        self.place(png.map(decode).transpose()?, label);
        Ok(())
    }

    pub fn into_png(self) -> Result<Vec<u8>> {
        as_png(&self.image.into())
    }

    fn place(&mut self, picture: Option<DynamicImage>, label: &str) {
        let ((width, height), letter) = (self.cell, self.font.character_size);
        let left = GAP + self.len % self.columns * (width + GAP);
        let top = GAP + self.len / self.columns * (height + letter.height + 2 * GAP);
        if let Some(picture) = picture {
            let (across, down) = (f64::from(picture.width()), f64::from(picture.height()));
            let ratio = (f64::from(width) / across).min(f64::from(height) / down);
            let mut picture = on_white(&picture);
            if ratio < 1.0 {
                picture = shrink(picture, ((across.max(down) * ratio) as u32).max(1));
            }
            let x = left + width.saturating_sub(picture.width()) / 2;
            let y = top + height.saturating_sub(picture.height()) / 2;
            imageops::replace(&mut self.image, &picture.into_rgb8(), x.into(), y.into());
        }
        let fitting = label
            .chars()
            .filter(|c| !c.is_control())
            .take((width / letter.width) as usize);
        let text: String = fitting.collect();
        let x = left + (width - text.chars().count() as u32 * letter.width) / 2;
        let corner = Point::new(x as i32, (top + height + GAP / 2) as i32);
        let style = MonoTextStyle::new(self.font, BinaryColor::On);
        let Ok(_) = Text::with_baseline(&text, corner, style, Baseline::Top).draw(self);
        self.len += 1;
    }
}

impl OriginDimensions for ContactSheet {
    fn size(&self) -> Size {
        self.image.dimensions().into()
    }
}

impl DrawTarget for ContactSheet {
    type Color = BinaryColor;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<BinaryColor>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        for Pixel(at, _) in pixels {
            if let Some(pixel) = self.image.get_pixel_mut_checked(at.x as u32, at.y as u32) {
                *pixel = INK;
            }
        }
        Ok(())
    }
}

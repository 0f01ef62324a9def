//! A module's picture: checked, kept as a file, and scaled for the model.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageFormat, ImageReader};

use super::scale::shrink;
use crate::sync::Shared;
use crate::text::sha256;
use libremodular_sys::private_file;

const MAX_PNG_BYTES: usize = 32 << 20;
const MAX_SIDE: u32 = 4096;
/// As base64 this is half of what an answer may hold.
const MAX_INLINE_BYTES: usize = 375_000;
/// Small print survives a coarser JPEG better than a smaller one.
const JPEG_QUALITIES: [u8; 2] = [85, 60];
const CAPTURES_KEPT: usize = 50;
const CAPTURE_LIFE: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct Inline {
    pub mime_type: &'static str,
    pub base64: String,
}

pub struct Capture {
    pub path: String,
    pub inline: Inline,
}

pub struct Gallery {
    folder: PathBuf,
    /// Looking twice at the same thing is common, and scaling is the slow part.
    last: Shared<Option<((String, u32), Inline)>>,
}

impl Gallery {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            last: Shared::default(),
        }
    }

    /// So that only one picture is in memory unpacked.
    pub(super) fn one_at_a_time<T>(&self, work: impl FnOnce() -> T) -> T {
        let _alone = self.last.lock();
        work()
    }

    /// A detail of a few pixels is enlarged, so that the model can make them out.
    pub(super) fn keep(
        &self,
        target: &str,
        mut png: Vec<u8>,
        max_size: u32,
        is_detail: bool,
    ) -> Result<Capture> {
        if is_detail {
            png = self.one_at_a_time(|| enlarged(png, max_size))?;
        }
        let png = png.as_slice();
        let key = (sha256(png), max_size);
        // Held throughout, so that only one picture is in memory unpacked.
        let mut last = self.last.lock();
        let inline = match last.take().filter(|(known, _)| *known == key) {
            Some((_, inline)) => inline,
            None => inline(png, max_size)?,
        };
        *last = Some((key, inline.clone()));
        let path = self.save(target, png)?;
        self.prune();
        Ok(Capture {
            path: path.to_string_lossy().into_owned(),
            inline,
        })
    }

    fn save(&self, target: &str, png: &[u8]) -> Result<PathBuf> {
        let mut time = chrono::Utc::now();
        loop {
            let path = self
                .folder
                .join(format!("{target}-{}.png", time.format("%Y%m%dT%H%M%S%3fZ")));
            if private_file::write_new(&path, png)? {
                return Ok(path);
            }
            time += Duration::from_millis(1);
        }
    }

    fn prune(&self) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let aged = entries
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())));
        let mut files: Vec<_> = aged.collect();
        files.sort();
        for (newer, (time, path)) in files.iter().rev().enumerate() {
            if newer >= CAPTURES_KEPT || time.elapsed().is_ok_and(|age| age > CAPTURE_LIFE) {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// The PNG itself where it fits; else scaled; else as JPEG, smaller until it does.
fn inline(png: &[u8], max_size: u32) -> Result<Inline> {
    let mut image = decode(png)?;
    let encoded = |mime_type, bytes: &[u8]| {
        (bytes.len() <= MAX_INLINE_BYTES).then(|| Inline {
            mime_type,
            base64: BASE64_STANDARD.encode(bytes),
        })
    };

    if image.width().max(image.height()) > max_size {
        image = shrink(image, max_size);
    } else if let Some(inline) = encoded("image/png", png) {
        return Ok(inline);
    }
    let mut bytes = as_png(&image)?;
    if let Some(inline) = encoded("image/png", &bytes) {
        return Ok(inline);
    }
    let mut image = on_white(&image);
    loop {
        for quality in JPEG_QUALITIES {
            bytes.clear();
            image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, quality))?;
            if let Some(inline) = encoded("image/jpeg", &bytes) {
                return Ok(inline);
            }
        }
        // The bytes go with the area.
        let share = (MAX_INLINE_BYTES as f64 / bytes.len() as f64)
            .sqrt()
            .min(0.9);
        let side = (f64::from(image.width().max(image.height())) * share) as u32;
        image = shrink(image, side);
    }
}

pub(super) fn decode(png: &[u8]) -> Result<DynamicImage> {
    ensure!(
        png.len() <= MAX_PNG_BYTES,
        "the module's picture is over {} MiB",
        MAX_PNG_BYTES >> 20
    );
    let mut limits = image::Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
    let mut reader = ImageReader::with_format(Cursor::new(png), ImageFormat::Png);
    reader.limits(limits);
    let not_png =
        || format!("the module's picture is not a PNG of at most {MAX_SIDE} pixels a side");
    reader.decode().with_context(not_png)
}

pub(super) fn as_png(image: &DynamicImage) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    image.write_to(Cursor::new(&mut bytes), ImageFormat::Png)?;
    Ok(bytes)
}

/// By a whole factor, so that each pixel stays a square of its own colour.
fn enlarged(png: Vec<u8>, max_size: u32) -> Result<Vec<u8>> {
    let image = decode(&png)?;
    let (width, height) = (image.width(), image.height());
    let factor = max_size / width.max(height);
    if factor < 2 {
        return Ok(png);
    }
    let small = image.into_rgba8();
    let pixel = |x, y| small[(x / factor, y / factor)];
    as_png(&image::RgbaImage::from_fn(width * factor, height * factor, pixel).into())
}

/// What is under a clear pixel is arbitrary.
pub(super) fn on_white(image: &DynamicImage) -> DynamicImage {
    if !image.color().has_alpha() {
        return image.to_rgb8().into();
    }
    let mut page =
        image::RgbaImage::from_pixel(image.width(), image.height(), image::Rgba([255; 4]));
    image::imageops::overlay(&mut page, &image.to_rgba8(), 0, 0);
    DynamicImage::from(page).into_rgb8().into()
}

//! `get_state` with `file`: a PNG or JPEG from the target's folders, with no application.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, ImageDecoder, ImageReader};
use libremodular_sys::folders::Route;
use serde_json::{Value, json};

use super::gallery::as_png;
use super::scale::shrink;
use super::{Capture, Framing, Hub, Target};
use crate::hub::denied_path;
use crate::hub::files::Roots;
use crate::outcome::Failure;
use crate::sync::blocking;

/// Above a medium-format camera's 150 megapixels in colour, or 64 with 16 bits and transparency.
const MAX_UNPACKED_BYTES: u64 = 512 << 20;
const MAX_FILE_BYTES: u64 = 256 << 20;

impl Hub {
    pub(in crate::hub) async fn show_file(
        &self,
        target: &Target,
        words: &str,
        framing: &Framing,
    ) -> Result<(Value, Capture), Failure> {
        let path = Route::past_no_link(&target.absolute(words)).end;
        let roots = Roots(target.policy.rights());
        if roots.holding(&path).is_none() {
            return Err(Failure::Denied(denied_path::outside(&target.policy, &path)));
        }
        let (gallery, name) = (self.common.gallery.clone(), target.name().to_owned());
        let (region, max_size, shown) =
            (framing.region, framing.max_size, path.display().to_string());
        let show = move || -> Result<_> {
            let file = roots
                .open(&path)
                .context("`file` takes a regular file, reached past no link")?;
            let (state, png) = gallery.one_at_a_time(|| drawn(file, &path, region, max_size))?;
            Ok((state, gallery.keep(&name, png, max_size, region.is_some())?))
        };
        blocking(show)
            .await
            .map_err(|error| Failure::Denied(format!("cannot show {shown}: {error:#}")))
    }
}

fn drawn(
    file: File,
    path: &Path,
    region: Option<[f64; 4]>,
    max_size: u32,
) -> Result<(Value, Vec<u8>)> {
    ensure!(
        file.metadata()?.len() <= MAX_FILE_BYTES,
        "it is over {} MiB; export a smaller one",
        MAX_FILE_BYTES >> 20
    );
    let unreadable = "it is not a whole PNG or JPEG; open other kinds with `document`";
    let reader = ImageReader::new(BufReader::new(file)).with_guessed_format()?;
    let mut decoder = reader.into_decoder().context(unreadable)?;
    let (width, height) = decoder.dimensions();
    // Scaling works on three or four bytes a pixel.
    let bytes = decoder
        .total_bytes()
        .max(u64::from(width) * u64::from(height) * 3);
    ensure!(
        bytes <= MAX_UNPACKED_BYTES,
        "its {width} x {height} pixels take over {} MiB; export a smaller one",
        MAX_UNPACKED_BYTES >> 20
    );
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder).context(unreadable)?;
    image.apply_orientation(orientation);
    let (width, height) = (image.width(), image.height());
    if let Some([left, top, right, bottom]) = region {
        let ((x, across), (y, down)) = (span(left, right, width), span(top, bottom, height));
        image = image.crop_imm(x, y, across, down);
    }
    let side = image.width().max(image.height()).min(max_size);
    let state = json!({ "file": path.to_string_lossy(), "width": width, "height": height });
    Ok((state, as_png(&shrink(image, side))?))
}

/// The first pixel and the count, which is never 0.
fn span(from: f64, to: f64, pixels: u32) -> (u32, u32) {
    let [first, end] = [from, to].map(|share| (share * f64::from(pixels)).round() as u32);
    let first = first.min(pixels - 1);
    (first, end.saturating_sub(first).max(1))
}

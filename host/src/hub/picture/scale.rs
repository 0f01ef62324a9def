//! Shrinks a picture: each new pixel is the mean of the area that it covers.
//!
//! The `image` crate's filters first copy the whole picture as floats, which takes several times as
//! long and four times the picture's memory. This keeps one row.

use image::{DynamicImage, ImageBuffer, Pixel};

/// The old pixels under a new one, along one axis.
struct Span {
    first: usize,
    weights: Vec<f32>,
}

/// `image` with its longer side, which must be at least `max_side`, brought down to that.
pub fn shrink(image: DynamicImage, max_side: u32) -> DynamicImage {
    let ratio = f64::from(max_side) / f64::from(image.width().max(image.height()));
    let size = [image.width(), image.height()].map(|side| f64::from(side) * ratio);
    let size = size.map(|side| (side.round() as u32).max(1));
    if image.color().has_alpha() {
        average::<_, 4>(&image.into_rgba8(), size).into()
    } else {
        average::<_, 3>(&image.into_rgb8(), size).into()
    }
}

fn average<P: Pixel<Subpixel = u8>, const CHANNELS: usize>(
    old: &ImageBuffer<P, Vec<u8>>,
    [width, height]: [u32; 2],
) -> ImageBuffer<P, Vec<u8>> {
    let mut new = ImageBuffer::<P, Vec<u8>>::new(width, height);
    let columns = spans(old.width(), width);
    let mut sums = vec![0f32; old.width() as usize * CHANNELS];
    let new_rows = new.chunks_exact_mut(width as usize * CHANNELS);
    for (new_row, rows) in new_rows.zip(spans(old.height(), height)) {
        sums.fill(0.0);
        let old_rows = old.chunks_exact(sums.len()).skip(rows.first);
        for (old_row, weight) in old_rows.zip(rows.weights) {
            for (sum, &value) in sums.iter_mut().zip(old_row) {
                *sum += f32::from(value) * weight;
            }
        }
        let (merged, _) = sums.as_chunks::<CHANNELS>();
        let (pixels, _) = new_row.as_chunks_mut::<CHANNELS>();
        for (pixel, span) in pixels.iter_mut().zip(&columns) {
            // The half rounds.
            let mut mean = [0.5f32; CHANNELS];
            for (part, weight) in merged.iter().skip(span.first).zip(&span.weights) {
                for (sum, value) in mean.iter_mut().zip(part) {
                    *sum += value * weight;
                }
            }
            *pixel = mean.map(|value| value as u8);
        }
    }
    new
}

fn spans(old: u32, new: u32) -> Vec<Span> {
    // In units of which an old pixel has `new` and a new pixel `old`, every edge is whole.
    let (old, new) = (old as usize, new as usize);
    let span = |index: usize| {
        let (start, end) = (index * old, (index + 1) * old);
        let overlap = |pixel: usize| end.min((pixel + 1) * new) - start.max(pixel * new);
        let covered = start / new..end.div_ceil(new);
        Span {
            first: covered.start,
            weights: covered.map(|at| overlap(at) as f32 / old as f32).collect(),
        }
    };
    (0..new).map(span).collect()
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage, Rgba, RgbaImage};

    use super::*;

    #[test]
    fn a_pixel_is_the_mean_of_its_area() {
        let ramp = RgbImage::from_fn(3, 3, |x, y| Rgb([90 * x as u8, 90 * y as u8, 255]));
        let expected = [30, 30, 255, 150, 30, 255, 30, 150, 255, 150, 150, 255];
        assert_eq!(shrink(ramp.into(), 2).as_bytes(), expected);
    }

    #[test]
    fn a_colour_and_the_proportions_stay() {
        let colour = Rgba([255, 1, 127, 200]);
        for (old, new) in [((794, 1123), (71, 100)), ((4096, 1), (100, 1))] {
            let small = shrink(RgbaImage::from_pixel(old.0, old.1, colour).into(), 100);
            assert_eq!(small, RgbaImage::from_pixel(new.0, new.1, colour).into());
        }
    }
}

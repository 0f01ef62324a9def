//! How many pixels the page gets.

/// Keeps a poster's export quick and its PNG small; the model sees less than this anyway.
const MAX_SIDE: f64 = 2048.0;
/// What Inkscape takes for a side that the document does not give.
const DEFAULT_WIDTH: f64 = 300.0;
const DEFAULT_HEIGHT: f64 = 150.0;

/// The root element's attributes.
#[derive(Default)]
pub struct PageSize {
    pub width: Option<String>,
    pub height: Option<String>,
    pub view_box: Option<String>,
}

/// At 96 dpi, or less where a side would be too long.
pub fn picture(page: &PageSize) -> (u32, u32) {
    let view_box = page.view_box.as_deref().unwrap_or_default();
    let side = |length: &Option<String>, place| {
        let mut numbers = view_box.split([' ', ',']).filter(|word| !word.is_empty());
        (length.as_deref().and_then(pixels)).or_else(|| numbers.nth(place).and_then(pixels))
    };
    let width = side(&page.width, 2).unwrap_or(DEFAULT_WIDTH);
    let height = side(&page.height, 3).unwrap_or(DEFAULT_HEIGHT);
    let scale = (MAX_SIDE / width.max(height)).min(1.0);
    let whole = |side: f64| (side * scale).round().max(1.0) as u32;
    (whole(width), whole(height))
}

/// None for a percentage, and for what is no positive length.
fn pixels(length: &str) -> Option<f64> {
    let length = length.trim();
    let number = length.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let per_unit = match length.strip_prefix(number)?.to_ascii_lowercase().as_str() {
        "" | "px" => 1.0,
        "in" => 96.0,
        "cm" => 96.0 / 2.54,
        "mm" => 96.0 / 25.4,
        "pt" => 96.0 / 72.0,
        "pc" => 16.0,
        _ => return None,
    };
    let pixels = number.trim().parse::<f64>().ok()? * per_unit;
    (pixels.is_finite() && pixels > 0.0).then_some(pixels)
}

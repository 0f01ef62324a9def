//! What the picture covers, and how many pixels it gets.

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

/// A rectangle on the canvas.
#[derive(Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }
}

impl PageSize {
    /// Width and height at 96 dpi.
    pub fn in_pixels(&self) -> (f64, f64) {
        let side = |length: &Option<String>, place| {
            (length.as_deref().and_then(pixels)).or_else(|| self.view_box_number(place))
        };
        (
            side(&self.width, 2).unwrap_or(DEFAULT_WIDTH),
            side(&self.height, 3).unwrap_or(DEFAULT_HEIGHT),
        )
    }

    /// From the document's own units to pixels at 96 dpi.
    pub fn scaled(&self, area: Area) -> Area {
        let (width, height) = self.in_pixels();
        let across = self.view_box_number(2).map_or(1.0, |units| width / units);
        let down = self.view_box_number(3).map_or(1.0, |units| height / units);
        Area {
            left: area.left * across,
            top: area.top * down,
            right: area.right * across,
            bottom: area.bottom * down,
        }
    }

    fn view_box_number(&self, place: usize) -> Option<f64> {
        let words = self.view_box.as_deref()?.split([' ', ',']);
        pixels(words.filter(|word| !word.is_empty()).nth(place)?)
    }
}

/// At 96 dpi, or less where a side would be too long.
pub fn picture((width, height): (f64, f64)) -> (u32, u32) {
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

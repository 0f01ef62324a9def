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
    pub aspect_ratio: Option<String>,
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
    pub fn at([left, top, width, height]: [f64; 4]) -> Self {
        Self {
            left,
            top,
            right: left + width,
            bottom: top + height,
        }
    }

    pub fn size(self) -> (f64, f64) {
        (self.right - self.left, self.bottom - self.top)
    }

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
            let length = length.as_deref().unwrap_or_default().trim();
            let percent = length.strip_suffix('%').and_then(pixels).unwrap_or(100.0);
            pixels(length).or_else(|| Some(self.view_box_side(place)? * percent / 100.0))
        };
        (
            side(&self.width, 2).unwrap_or(DEFAULT_WIDTH),
            side(&self.height, 3).unwrap_or(DEFAULT_HEIGHT),
        )
    }

    /// From a page's place to pixels at 96 dpi. Pages ignore where the `viewBox` starts.
    pub fn scaled(&self, area: Area) -> Area {
        let (width, height) = self.in_pixels();
        let across = self.view_box_side(2).map_or(1.0, |units| width / units);
        let down = self.view_box_side(3).map_or(1.0, |units| height / units);
        Area {
            left: area.left * across,
            top: area.top * down,
            right: area.right * across,
            bottom: area.bottom * down,
        }
    }

    /// From pixels at 96 dpi to x, y, width and height in user units, rounded to what is known.
    pub fn in_user_units(&self, area: Area) -> [f64; 4] {
        let (width, height) = self.in_pixels();
        let units = self.view_box_side(2).zip(self.view_box_side(3));
        let (units_across, units_down) = units.unwrap_or((width, height));
        let (across, down) = (width / units_across, height / units_down);
        let fit = self.aspect_ratio.as_deref().unwrap_or_default();
        let (across, down) = match (fit.contains("none"), fit.contains("slice")) {
            (true, _) => (across, down),
            (_, true) => (across.max(down), across.max(down)),
            _ => (across.min(down), across.min(down)),
        };
        let share = |least, most| match (fit.contains(least), fit.contains(most)) {
            (true, _) => 0.0,
            (_, true) => 1.0,
            _ => 0.5,
        };
        let left = area.left - (width - units_across * across) * share("xMin", "xMax");
        let top = area.top - (height - units_down * down) * share("YMin", "YMax");
        let origin = |place| units.and(self.view_box_number(place)).unwrap_or_default();
        let size = area.size();
        let steps = 10_f64.powf((100.0 * across.max(down)).log10().floor().max(0.0));
        [
            origin(0) + left / across,
            origin(1) + top / down,
            size.0 / across,
            size.1 / down,
        ]
        // The sum turns -0 into 0.
        .map(|it| (it * steps).round() / steps + 0.0)
    }

    fn view_box_number(&self, place: usize) -> Option<f64> {
        let words = self.view_box.as_deref()?.split([' ', ',']);
        let word = words.filter(|word| !word.is_empty()).nth(place)?;
        word.parse().ok().filter(|it: &f64| it.is_finite())
    }

    fn view_box_side(&self, place: usize) -> Option<f64> {
        self.view_box_number(place).filter(|&side| side > 0.0)
    }
}

/// At 96 dpi, or less where a side would be too long.
pub fn picture(size: (f64, f64)) -> (u32, u32) {
    fitted(size, size.0.max(size.1))
}

/// With `longest` pixels on its longer side.
pub fn fitted((width, height): (f64, f64), longest: f64) -> (u32, u32) {
    let scale = longest.min(MAX_SIDE) / width.max(height);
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

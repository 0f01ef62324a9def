//! What a caller takes in one answer.

#[derive(Clone, Copy)]
pub struct Capacity {
    /// Of an answer's text, as the wire carries it.
    pub text_bytes: usize,
    /// The same for a call that failed.
    pub failure_bytes: usize,
    /// Whether a failed call's picture reaches the model as a picture.
    pub shows_failure_picture: bool,
}

impl Capacity {
    pub const UNLIMITED: Self = Self {
        text_bytes: usize::MAX,
        failure_bytes: usize::MAX,
        shows_failure_picture: true,
    };
}

impl Default for Capacity {
    fn default() -> Self {
        Self::UNLIMITED
    }
}

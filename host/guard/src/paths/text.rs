//! A string of which the start is known, and the operations that scripts build paths with.

use std::path::{Component, Path, is_separator};
use std::rc::Rc;

/// Linux's `PATH_MAX`. Longer text is cut, which also stops `a = a + a` from doubling for ever.
const MAX_KNOWN: usize = 4_096;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Text {
    pub known: Rc<str>,
    pub rest: Rest,
}

/// What follows the known start.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rest {
    Nothing,
    /// Numbers and literals without `..`, which cannot leave the folder reached so far.
    Downward,
    Anything,
}

impl Text {
    pub fn new(text: &str) -> Self {
        Self::with_rest(text, Rest::Nothing)
    }

    pub fn unknown() -> Self {
        Self::with_rest("", Rest::Anything)
    }

    /// Digits, or the name of an entry in a folder.
    pub fn downward() -> Self {
        Self::with_rest("", Rest::Downward)
    }

    fn with_rest(text: &str, rest: Rest) -> Self {
        let known = text[..text.floor_char_boundary(MAX_KNOWN)].into();
        let is_cut = text.len() > MAX_KNOWN;
        let rest = if is_cut { Rest::Anything } else { rest };
        Self { known, rest }
    }

    pub fn exact(&self) -> Option<&str> {
        (self.rest == Rest::Nothing).then_some(&self.known)
    }

    pub fn plus(&self, other: &Self) -> Self {
        if self.rest == Rest::Nothing {
            return Self::with_rest(&[&*self.known, &other.known].concat(), other.rest);
        }
        let rest = match other.known.contains("..") {
            true => Rest::Anything,
            false => self.rest.max(other.rest),
        };
        let known = self.known.clone();
        Self { known, rest }
    }

    /// `os.path.join`.
    pub fn join(&self, other: &Self) -> Self {
        match self.exact() {
            _ if !drive(&other.known).is_empty() => other.clone(),
            _ if is_rooted(&other.known) => Self::new(drive(&self.known)).plus(other),
            Some(text) if text.is_empty() || text.ends_with(is_separator) => self.plus(other),
            _ => self.plus(&Self::new("/")).plus(other),
        }
    }

    /// `os.path.dirname`.
    pub fn folder(&self) -> Self {
        match self.exact().map(|text| text.rsplit_once(is_separator)) {
            Some(Some((top, _))) if top == drive(top) => Self::new(&[top, "/"].concat()),
            Some(Some((folder, _))) => Self::new(folder),
            Some(None) => Self::new(""),
            None => Self::unknown(),
        }
    }

    /// `Path.parent`, which ignores a final slash.
    pub fn parent(&self) -> Self {
        match self.exact() {
            Some(text) if text.len() > 1 => Self::new(text.trim_end_matches(is_separator)).folder(),
            _ => self.folder(),
        }
    }

    pub fn without_suffix(&self) -> Self {
        match self.exact().and_then(|text| text.rsplit_once('.')) {
            Some((stem, suffix))
                if !suffix.contains(is_separator)
                    && !stem.is_empty()
                    && !stem.ends_with(is_separator) =>
            {
                Self::new(stem)
            }
            _ => self.clone(),
        }
    }

    pub fn expand_user(&self, home: &Self) -> Self {
        match self.known.strip_prefix('~') {
            Some(tail) if tail.starts_with(is_separator) || self.exact() == Some("~") => {
                home.plus(&Self::with_rest(tail, self.rest))
            }
            Some(_) => Self::unknown(),
            None => self.clone(),
        }
    }

    /// The path that a `file:` URL names; other text is returned as it is.
    pub fn without_file_scheme(&self) -> Self {
        let after = |scheme: &str| {
            let (head, tail) = self.known.split_at_checked(scheme.len())?;
            head.eq_ignore_ascii_case(scheme).then_some(tail)
        };
        let schemes = ["file://localhost", "file://", "file:"];
        match schemes.into_iter().find_map(after) {
            Some(path) => {
                let path = percent_decoded(path);
                // As in `file:///C:/`.
                let on_drive = path.strip_prefix('/').filter(|it| !drive(it).is_empty());
                Self::with_rest(on_drive.unwrap_or(&path), self.rest)
            }
            None => self.clone(),
        }
    }
}

/// Whether it starts at the top, of some drive where there are drives.
pub fn is_rooted(path: &str) -> bool {
    Path::new(path).has_root()
}

/// The `C:` or the shared folder with which a path starts on Windows. Empty elsewhere.
fn drive(path: &str) -> &str {
    match Path::new(path).components().next() {
        Some(Component::Prefix(prefix)) => prefix.as_os_str().to_str().unwrap_or_default(),
        _ => "",
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let escape = piece
            .split_at_checked(2)
            .and_then(|(hex, tail)| Some((u8::from_str_radix(hex, 16).ok()?, tail)));
        let (byte, tail) = escape.unwrap_or((b'%', piece));
        bytes.push(byte);
        bytes.extend(tail.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

//! Dotted patterns. `*` matches within one segment; a leading dot stands for any object.

/// The one spelling of a name that has several.
pub fn canonical(name: &str) -> &str {
    name.strip_prefix("gi.repository.")
        .or_else(|| name.strip_prefix("builtins."))
        .unwrap_or(name)
}

pub fn matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_prefix('.') {
        Some(tail) => {
            let mut segments = name.rsplit('.');
            let mut fits = |glob| segments.next().is_some_and(|it| segment_matches(glob, it));
            tail.rsplit('.').all(&mut fits) && segments.next().is_some()
        }
        None => compare(pattern, name) == Some((false, false)),
    }
}

/// Whether `name` matches, or lies inside something that does.
pub fn covers(pattern: &str, name: &str) -> bool {
    if pattern.starts_with('.') {
        return matches(pattern, name);
    }
    matches!(compare(pattern, name), Some((false, _)))
}

/// Whether `name` matches, or something inside it does.
pub fn leads_to(pattern: &str, name: &str) -> bool {
    matches!(compare(pattern, name), Some((_, false)))
}

/// If the two start alike: whether the pattern has segments left, and whether the name has.
fn compare(pattern: &str, name: &str) -> Option<(bool, bool)> {
    let pattern = canonical(pattern);
    // Nearly every comparison ends here.
    if pattern.as_bytes().first() != name.as_bytes().first() && !pattern.starts_with('*') {
        return None;
    }
    let (mut wanted, mut segments) = (pattern.split('.'), name.split('.'));
    loop {
        match (wanted.next(), segments.next()) {
            (Some(glob), Some(segment)) if segment_matches(glob, segment) => {}
            (Some(_), Some(_)) => return None,
            (glob, segment) => return Some((glob.is_some(), segment.is_some())),
        }
    }
}

fn segment_matches(glob: &str, segment: &str) -> bool {
    let Some((head, rest)) = glob.split_once('*') else {
        return glob == segment;
    };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let after_head = segment.strip_prefix(head);
    let mut left = after_head.and_then(|rest| rest.strip_suffix(tail));
    for part in middle.split('*') {
        left = left.and_then(|text| Some(text.split_once(part)?.1));
    }
    left.is_some()
}

//! `{name}` in a manifest's strings.

use anyhow::{Context, Result, bail};

use crate::text::quoted;

/// Replaces each placeholder in one pass, so that a value is never read as a template.
pub fn fill(template: &str, mut value: impl FnMut(&str) -> Option<String>) -> Result<String> {
    let mut filled = String::new();
    let mut rest = template;
    while let Some(at) = rest.find(['{', '}']) {
        filled += &rest[..at];
        rest = &rest[at..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            filled += &rest[..1];
            rest = &rest[2..];
        } else if let Some((name, after)) = rest.strip_prefix('{').and_then(|r| r.split_once('}')) {
            let unknown = || format!("{} has no value for {}", quoted(template), quoted(name));
            filled += &value(name).with_context(unknown)?;
            rest = after;
        } else {
            bail!("{} has a lone brace; write it twice", quoted(template));
        }
    }
    Ok(filled + rest)
}

/// The `NAME` of a placeholder `prefix:NAME` or `program:NAME`.
pub fn program_in(placeholder: &str) -> Option<&str> {
    (placeholder.strip_prefix("prefix:")).or(placeholder.strip_prefix("program:"))
}

/// The programs that `templates` name in `{prefix:NAME}` or `{program:NAME}`.
pub fn prefixes<'a>(templates: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut names = Vec::new();
    for template in templates {
        let _ = fill(template, |name| {
            names.extend(program_in(name).map(str::to_owned));
            Some(String::new())
        });
    }
    names
}

#[cfg(test)]
mod tests {
    use super::fill;

    #[test]
    fn values_are_not_templates() {
        let value = |name: &str| (name == "a").then(|| "{b}".to_owned());
        assert_eq!(fill("x{a}{{a}}", value).unwrap(), "x{b}{a}");
        assert!(fill("{b}", value).is_err());
        assert!(fill("a}", value).is_err());
    }
}

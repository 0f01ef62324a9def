//! The history as one HTML file. It runs nothing and loads nothing, whatever its texts hold.

use super::local;
use crate::history::{History, Version};
use crate::hub::Kept;
use crate::text::one_line;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub fn render(target: &str, history: &History, replaced: &[Kept]) -> String {
    let versions: String = history
        .all()
        .iter()
        .map(|it| version(it, history))
        .collect();
    let title = format!("History of {}", escaped(target));
    let opening = match history.all() {
        [] => "There are no versions yet.".into(),
        _ => format!(
            "The newest is first. To go back: <code>libremodular-mcp history {} --restore VERSION</code>",
            escaped(target)
        ),
    };
    let row = |it: &Kept| {
        let [at, name, kept] = [&local(&it.at), &it.name, &it.kept].map(|text| escaped(text));
        format!("<tr><td>{at}<td>{name}<td><code>{kept}</code>\n")
    };
    let rows: String = replaced.iter().map(row).collect();
    let files = if rows.is_empty() {
        rows
    } else {
        format!(
            "<h2>Files that were written over</h2>\n<table>\n<tr><th>Time<th>File<th>Earlier bytes\n{rows}</table>\n"
        )
    };
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n<p>{opening}</p>\n\
         {versions}{files}</html>\n"
    )
}

fn version(it: &Version, history: &History) -> String {
    let (number, at) = (it.version, escaped(&local(&it.at)));
    let description = it
        .description
        .as_deref()
        .map_or("<i>No description</i>".into(), escaped);
    let mark = if it.is_current {
        " <mark>current</mark>"
    } else {
        ""
    };
    let path = |text: &str| format!("<code>{}</code>", escaped(text));
    let document = it
        .document
        .iter()
        .map(|it| format!("<p>Document: {}</p>", path(&it.to_string_lossy())));
    let files = it
        .files
        .iter()
        .map(|file| format!("<p>Wrote {}</p>", path(file)));
    let details: String = document.chain(files).collect();
    // A picture that has gone is no reason to withhold the rest.
    let address = it
        .picture
        .as_ref()
        .and_then(|key| String::from_utf8(history.pool().ok()?.get(key).ok()?).ok());
    let picture = address.map(|it| {
        format!(
            "<img alt=\"The picture of version {number}\" src=\"{}\">",
            escaped(&it)
        )
    });
    format!(
        "<article><div><p class=\"facts\">Version {number}, {at}{mark}</p><h2>{description}</h2>{details}</div>{}</article>\n",
        picture.unwrap_or_default()
    )
}

fn escaped(text: &str) -> String {
    let marks = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&quot;"),
    ];
    marks.iter().fold(one_line(text), |text, (mark, name)| {
        text.replace(mark, name)
    })
}

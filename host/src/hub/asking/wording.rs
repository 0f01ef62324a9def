//! The text of a question. The hub's own lines start at the margin, and nothing else does.

use super::{Execute, FolderNeed, Need, Target};
use crate::call::Call;
use crate::text::{one_line, printable, without_bom};

pub fn message(need: &Need, target: &Target, request: &Execute, call: &Call) -> String {
    let name = target.name();
    let place = match target.is_confined() {
        true => "It is confined to the target's folders and has no network.",
        false => "It is NOT CONFINED: it has all your rights.",
    };
    let (description, path) = {
        let record = call.record();
        (record.entry.description.clone(), record.choice.path.clone())
    };
    let mut lines = match need {
        Need::Folder(it) => folder(
            it,
            target,
            "A script needs it, and has not run yet.",
            "for this one script",
        ),
        Need::FolderNextTime(it) => {
            let why =
                "A script was kept from it, and failed. The model may send that script again.";
            folder(it, target, why, "for the next run of that very script")
        }
        Need::Waiver(findings) => vec![
            format!("Run this script in `{name}` although the safety guard refused it? {place}"),
            format!("The guard found:\n{}", margined(findings)),
        ],
        Need::Script => vec![format!("Run this script in `{name}`? {place}")],
    };
    if matches!(need, Need::Waiver(_) | Need::Script) {
        let document = path
            .map(|it| it.to_string_lossy().into())
            .or(request.document.clone());
        lines.extend(
            document.map(|it| format!("It works on this document:\n{}", margined(&one_line(&it)))),
        );
        lines.extend(
            request
                .restore
                .map(|it| format!("First the work goes back to version {it}.")),
        );
        lines.extend(
            request
                .stop
                .then(|| "First the background script is stopped.".into()),
        );
        lines.extend(
            request
                .background
                .then(|| "It goes on in the background.".into()),
        );
        lines.push(format!(
            "The whole script:\n{}",
            margined(without_bom(&request.script))
        ));
        lines.push("deny: it does not run.\nonce: it runs, this one time.".into());
    }
    lines.extend(description.map(|it| {
        format!(
            "The model's own description, which nobody has checked:\n{}",
            margined(&it)
        )
    }));
    lines.join("\n\n")
}

fn folder(need: &FolderNeed, target: &Target, why: &str, when: &str) -> Vec<String> {
    let (name, right) = (
        target.name(),
        if need.write { "read and write" } else { "read" },
    );
    let title = &target.policy.manifest().title;
    let mut lines = vec![
        format!(
            "Let `{name}` {right} this folder, with everything below it?\n{}",
            margined(&one_line(&need.folder.to_string_lossy()))
        ),
        why.into(),
        format!(
            "deny: no.\nonce: only {when}.\nalways: from now on, for `{name}`. `libremodular-mcp allow --remove` takes it back."
        ),
    ];
    if target.keeper().is_some() {
        lines.push(format!(
            "The hub's own {title} starts anew for that, and with `once` again afterwards. Its documents \
             come back, but its undo history goes."
        ));
    }
    lines
}

/// Split wherever Python ends a line, so that no code hides behind a comment.
fn margined(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text
        .trim_end()
        .split('\n')
        .map(|line| format!("    | {}", printable(line)));
    Vec::from_iter(lines).join("\n")
}

//! The component of a command-line tool. The manifest's recipes do all that is particular to it.

use libremodular_sdk::{
    Failure, Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script, Snapshot, Value,
    Versions, export, json, serde_json,
};

const PROGRAM: &str = "app";
const PICTURE_FILE: &str = "picture.png";

struct Tool;

export!(Tool);

impl Module for Tool {
    fn probe(grants: Grants) -> Result<Versions> {
        grants.versions(PROGRAM)
    }

    fn execute(grants: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        grants.launcher()?.run("script", "{}", script)
    }

    fn state(grants: Grants, page: Page) -> Result<Snapshot> {
        let (state, warning) = match output(&grants, "state", &json!({})) {
            Ok(Some(printed)) => (described(&printed, page), None),
            Ok(None) => (files(&grants, page)?, None),
            Err(Failure::Failed(why)) => (files(&grants, page)?, Some(why)),
            Err(failure) => return Err(failure),
        };
        Ok(Snapshot {
            versions: grants.versions(PROGRAM)?,
            state: state.to_string(),
            warnings: warning.into_iter().collect(),
        })
    }

    fn capture(grants: Grants, max_size: u32) -> Result<Picture> {
        if has(&grants, "picture")? {
            // An earlier picture must not pass for this one.
            let _ = grants.work_dir.remove(PICTURE_FILE);
        }
        match output(&grants, "picture", &json!({ "max_size": max_size })) {
            Ok(Some(png)) if png.starts_with(b"\x89PNG") => Ok(Picture {
                png: Some(png),
                warnings: Vec::new(),
            }),
            Ok(_) => grants.work_dir.picture(PICTURE_FILE),
            Err(Failure::Failed(why)) => Ok(Picture::absent(&why)),
            Err(failure) => Err(failure),
        }
    }
}

fn has(grants: &Grants, recipe: &str) -> Result<bool> {
    Ok(grants.launcher()?.recipes().iter().any(|it| it == recipe))
}

/// What a recipe prints, or none if the manifest has no such recipe.
fn output(grants: &Grants, recipe: &str, arguments: &Value) -> Result<Option<Vec<u8>>> {
    if !has(grants, recipe)? {
        return Ok(None);
    }
    let process = grants
        .launcher()?
        .start_with(recipe, &arguments.to_string())?;
    let mut printed = Vec::new();
    while let Some(chunk) = process.read()? {
        printed.extend(chunk);
    }
    match process.wait()? {
        0 => Ok(Some(printed)),
        status => Err(Failure::Failed(format!(
            "the recipe `{recipe}` ended with status {status}: {}",
            process.take_errors().trim()
        ))),
    }
}

/// An object with a page of each of its long lists, or else a page of the lines.
fn described(printed: &[u8], page: Page) -> Value {
    let object = serde_json::from_slice::<Value>(printed).ok();
    let Some(Value::Object(mut state)) = object else {
        let text = String::from_utf8_lossy(printed);
        let lines = || text.split_inclusive('\n');
        let shown: String = paged(lines(), page).collect();
        return json!({ "text": shown, "lines_total": lines().count() });
    };
    let mut totals = Vec::new();
    for (key, value) in &mut state {
        // A short list may be one value, such as a point.
        if let Value::Array(list) = value
            && list.len() > page.limit as usize
        {
            totals.push((format!("{key}_total"), list.len()));
            *list = paged(list.drain(..), page).collect();
        }
    }
    for (key, total) in totals {
        state.entry(key).or_insert(total.into());
    }
    state.into()
}

fn paged<T>(all: impl Iterator<Item = T>, page: Page) -> impl Iterator<Item = T> {
    all.skip(page.offset as usize).take(page.limit as usize)
}

fn files(grants: &Grants, page: Page) -> Result<Value> {
    let entries = grants.work_dir.entries("")?;
    let shown: Vec<_> = paged(entries.iter(), page)
        .map(|it| json!({ "name": it.name, "bytes": it.size }))
        .collect();
    Ok(json!({ "files": shown, "files_total": entries.len() }))
}

//! Joins the bridge core and a package's adapter into one self-contained ASCII file.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Module, Package};

/// The bootstrap's line that the settings and sources replace.
const PAYLOAD: &str = "_LMM_PAYLOAD";

/// What a bridge uses where its environment says nothing. A launched bridge needs none of it.
#[derive(Default)]
pub struct BridgeSettings {
    pub port: Option<u16>,
    pub token_path: Option<PathBuf>,
    pub values: BTreeMap<String, u16>,
}

impl Module {
    /// The package's files without the component, and the assembled bridge under its own name.
    pub fn unpack(
        &self,
        package: &Package,
        settings: &BridgeSettings,
    ) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut files = BTreeMap::new();
        for (name, bytes) in &package.files {
            if name.starts_with("bridge/") {
                files.insert(name.clone(), bytes.to_vec());
            }
        }
        if let Some(bridge) = &self.manifest.bridge {
            let source = self.assemble(package, settings)?;
            files.insert(bridge.file.clone(), source.into());
        }
        Ok(files)
    }

    pub fn assemble(&self, package: &Package, settings: &BridgeSettings) -> Result<String> {
        package.file("bridge/__init__.py")?;
        let adapter = package.files.iter().filter_map(|(path, bytes)| {
            let name = path.strip_prefix("bridge/")?;
            (!name.contains('/')).then(|| (format!("lmm_adapter/{name}"), bytes.as_ref()))
        });
        let core = self.bundle.core.iter();
        let all = core.map(|&(path, it)| (path.to_owned(), it)).chain(adapter);
        let mut sources = String::new();
        for (path, bytes) in all.filter(|(path, _)| path.ends_with(".py")) {
            let text = str::from_utf8(bytes).with_context(|| format!("{path} is not UTF-8"))?;
            let text = crate::text::without_bom(text).replace("\r\n", "\n");
            writeln!(sources, "{}: {},", literal(&path), literal(&text))?;
        }

        let honoured = self.manifest.targets.iter().flat_map(|it| &it.honours);
        let or_none = |value: Option<String>| value.unwrap_or_else(|| "None".into());
        let token_path = settings.token_path.as_ref();
        let payload = format!(
            "{PAYLOAD} = {{\n'settings': {{'module': {}, 'version': {}, 'port': {}, 'token_path': {}, 'values': {}, 'honours': {}}},\n'sources': {{\n{sources}}}}}",
            literal(&self.manifest.name),
            literal(crate::VERSION),
            or_none(settings.port.map(|port| port.to_string())),
            or_none(token_path.map(|path| literal(&path.to_string_lossy()))),
            serde_json::to_string(&settings.values)?,
            serde_json::to_string(&Vec::from_iter(honoured))?,
        );
        let lines = self.bundle.bootstrap.lines();
        let lines = lines.map(|line| match line.starts_with(PAYLOAD) {
            true => &payload,
            false => line,
        });
        Ok(lines.collect::<Vec<_>>().join("\n") + "\n")
    }
}

/// `text` as an ASCII Python string that stays readable.
fn literal(text: &str) -> String {
    let quotes = if text.contains('\n') { "'''" } else { "'" };
    let mut literal = String::from(quotes);
    for c in text.chars() {
        match c {
            '\\' | '\'' => literal.extend(['\\', c]),
            '\n' | ' '..='~' => literal.push(c),
            _ => literal += &format!("\\U{:08x}", u32::from(c)),
        }
    }
    literal + quotes
}

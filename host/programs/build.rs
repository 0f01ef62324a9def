//! Embeds the bridge core, every package under `modules/` and the templates for new modules, so
//! that the programs need no files.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = Path::new("../..").canonicalize()?;
    let (bridges, modules) = (root.join("bridges"), root.join("modules"));
    watch(&bridges);
    // A new module changes this file. Watching all of `modules` would also watch its target folder.
    watch(&modules.join("Cargo.lock"));

    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        // The guard needs 2 MiB of stack. This is what the main thread has on other systems.
        let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|it| it == "msvc");
        let flag = if is_msvc { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }

    let mut packages = String::new();
    for folder in sorted(&modules)? {
        if !folder.join("module.wasm").is_file() {
            continue;
        }
        packages += "&[";
        for part in ["module.toml", "module.wasm", "bridge"] {
            watch(&folder.join(part));
            packages += &entries(&folder.join(part), part)?;
        }
        packages += "],";
    }
    let mut templates = String::new();
    for (path, name) in [
        ("wit", "common/wit"),
        ("modules/sdk/Cargo.toml", "rust/vendor/sdk/Cargo.toml"),
        ("modules/sdk/src", "rust/vendor/sdk/src"),
        ("modules/templates", ""),
    ] {
        watch(&root.join(path));
        templates += &entries(&root.join(path), name)?;
    }
    let bundle = format!(
        "libremodular_host::Bundle {{ bootstrap: include_str!({:?}), core: &[{}], packages: &[{packages}], templates: &[{templates}] }}",
        bridges.join("bootstrap.py"),
        entries(&bridges.join("lmm_bridge"), "lmm_bridge")?,
    );
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out.join("bundle.rs"), bundle)
}

/// Has Cargo run this script again when anything at or below `path` changes.
fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// `(name, bytes),` for the file at `path`, or for each file below it.
fn entries(path: &Path, name: &str) -> io::Result<String> {
    if path.is_file() {
        return Ok(format!("({name:?}, include_bytes!({path:?})),"));
    }
    let mut all = String::new();
    for child in sorted(path)? {
        let part = child.file_name().unwrap_or_default().to_string_lossy();
        if part != "__pycache__" && !part.starts_with('.') {
            all += &entries(&child, format!("{name}/{part}").trim_start_matches('/'))?;
        }
    }
    Ok(all)
}

fn sorted(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

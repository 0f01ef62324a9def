//! The rules that a package must meet to be added. One that was granted before keeps loading.

use anyhow::{Result, ensure};

use super::{Catalog, Manifest};
use crate::text::quoted;

/// What lies there is run or read by the desktop, a shell or an MCP client, and by no application.
const SHARED: &str = "applications autostart bash bash-completion claude code cursor dbus-1 \
    environment fish flatpak git gnome-shell gtk-3 gtk-4 hypr i3 kde kdeglobals lxsession mime \
    mimeapps nautilus nvim openbox opencode pip plasma-workspace sway systemd user-dirs xfce4 zed \
    zsh com microsoft npm packages programs python temp";

impl Catalog {
    /// Refuses a manifest that could take what is meant for another module, or run outside its
    /// own application.
    pub fn check_admissible(&self, new: &Manifest) -> Result<()> {
        let all = self.modules.iter().map(|module| &module.manifest);
        let others: Vec<_> = all.filter(|other| other.name != new.name).collect();
        for other in &others {
            let name = &other.name;
            ensure!(
                new.target(name).is_none(),
                "the target `{name}` has the name of another module; rename it"
            );
            ensure!(
                other.target(&new.name).is_none(),
                "`{}` is the name of a target of the module `{name}`; choose another name",
                new.name
            );
        }
        for broken in self.broken.iter().filter(|it| it.name != new.name) {
            let name = &broken.name;
            for target in &broken.targets {
                ensure!(
                    new.target(target).is_none() || self.module_of_target(target).is_some(),
                    "the target `{target}` belongs to the refused module `{name}`; first run: libremodular-mcp module remove {name}"
                );
            }
        }
        let names = new.programs.values().flat_map(|program| &program.names);
        let own = names.chain(new.programs.keys()).chain([&new.name]);
        let own: Vec<_> = own.map(|name| name.to_lowercase()).collect();
        for (path, owner) in addon_owners(new) {
            let is_meant = |name: &str| owner == name || owner.strip_suffix("rc") == Some(name);
            let mut theirs = others.iter().flat_map(|other| addon_owners(other));
            ensure!(
                own.iter().any(|name| is_meant(name))
                    && !SHARED.split(' ').any(is_meant)
                    && !theirs.any(|(_, name)| is_meant(&name)),
                "the add-on's path {} is not in its application's own folder, which has the name \
                 of the module or of one of its programs, and is nothing else's",
                quoted(path)
            );
        }
        Ok(())
    }
}

/// Each of the add-on's paths, with the first name in it, in lower case and without an extension.
fn addon_owners(manifest: &Manifest) -> impl Iterator<Item = (&str, String)> {
    let paths = manifest.addon.iter().flat_map(|addon| addon.paths());
    paths.map(|path| {
        let first = path.split(['/', '\\', '.']).nth(1).unwrap_or_default();
        (path.as_str(), first.to_lowercase())
    })
}

//! Where this system puts applications, and what installs them.

use std::env;
use std::path::{Path, PathBuf};

/// Each of Linux's package managers, with the systems that others name as their kin.
const FAMILIES: [(&str, &str); 5] = [
    ("apt", "debian ubuntu"),
    ("dnf", "fedora rhel centos"),
    ("pacman", "arch"),
    ("zypper", "suse opensuse"),
    ("apk", "alpine"),
];

/// The folders in which each application has a folder of its own.
pub fn program_folders(home: &Path) -> Vec<PathBuf> {
    match env::consts::OS {
        "windows" => {
            let named = |variable| env::var_os(variable).map(PathBuf::from);
            // Some clients withhold the variable.
            let shared = named("ProgramFiles").unwrap_or_else(|| r"C:\Program Files".into());
            let local = named("LOCALAPPDATA").unwrap_or_else(|| home.join(r"AppData\Local"));
            vec![shared, local.join("Programs")]
        }
        "macos" => vec!["/Applications".into(), home.join("Applications")],
        _ => vec![
            "/opt".into(),
            home.join(".local/opt"),
            home.join("Applications"),
        ],
    }
}

/// The name of the system's own package manager, if it is a known one.
pub fn package_manager() -> Option<&'static str> {
    match env::consts::OS {
        "windows" => Some("winget"),
        "macos" => Some("brew"),
        _ => {
            let mut files = ["/etc/os-release", "/usr/lib/os-release"].into_iter();
            manager_in(&files.find_map(|file| std::fs::read_to_string(file).ok())?)
        }
    }
}

fn manager_in(os_release: &str) -> Option<&'static str> {
    let pairs = os_release.lines().filter_map(|line| line.split_once('='));
    let values = pairs.filter(|(key, _)| ["ID", "ID_LIKE"].contains(key));
    let mut names = values.flat_map(|(_, it)| it.split(|c: char| !c.is_ascii_alphanumeric()));
    names.find_map(|name| {
        let mut families = FAMILIES.into_iter();
        let family = families.find(|(_, members)| members.split(' ').any(|it| it == name));
        family.map(|(manager, _)| manager)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_system_has_the_manager_of_its_kin() {
        for (text, manager) in [
            ("NAME=\"Arch\"\nID=fedora\n", Some("dnf")),
            ("ID=pop\nID_LIKE=\"ubuntu debian\"", Some("apt")),
            ("ID='manjaro'\r\nID_LIKE='arch'\r\n", Some("pacman")),
            ("ID=\"opensuse-tumbleweed\"", Some("zypper")),
            ("ID=nixos\nID_LIKE=\"\"\nVARIANT_ID=debian", None),
        ] {
            assert_eq!(super::manager_in(text), manager, "{text}");
        }
    }
}

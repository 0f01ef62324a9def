//! Turns a sandbox into Landlock rules.

use std::error::Error;
use std::fs::File;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope, make_bitflags,
};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

use super::{WAY_OUT, system};
use crate::linux::checked;
use crate::sandbox::Sandbox;

type Rights = BitFlags<AccessFs>;

const READ: Rights = make_bitflags!(AccessFs::{ReadFile | ReadDir | Execute});
/// No devices and no sockets, and nothing written here can be run. `ReadFile` and `WriteFile` also
/// open named pipes, and no right tells those apart: see `docs/security.md`.
const WRITE: Rights = make_bitflags!(AccessFs::{
    ReadFile | ReadDir | WriteFile | Truncate | RemoveFile | RemoveDir | Refer
        | MakeReg | MakeDir | MakeSym | MakeFifo
});

/// The version of the sandbox that will be used, which is Landlock's, or why there is none.
pub fn sandbox_version(max_version: Option<u8>) -> Result<u8, String> {
    const ASK_VERSION: libc::c_long = 1;
    let call = libc::SYS_landlock_create_ruleset;
    // SAFETY: with this flag the kernel reads no memory and only returns a number.
    let answer = unsafe { libc::syscall(call, 0usize, 0usize, ASK_VERSION) };
    let abi = checked(answer).map_or(0, |abi| u8::try_from(abi).unwrap_or(u8::MAX));
    match abi.min(max_version.unwrap_or(u8::MAX)) {
        0 => Err(format!(
            "this kernel offers no Landlock, so nothing can be confined: use Linux 5.13 or later \
             with `landlock` in its `lsm=` list; {WAY_OUT}"
        )),
        abi => Ok(abi),
    }
}

pub struct Rules {
    abi: ABI,
    ruleset: RulesetCreated,
    /// A rule names an inode, and procfs makes a new one for a path that nobody holds open.
    pinned: Vec<File>,
}

impl Rules {
    pub fn new(program: &Path, sandbox: &Sandbox, abi: u8) -> Result<Self, Box<dyn Error>> {
        let mut rules = Self::denying_all(ABI::from(i32::from(abi)))?;
        let hidden = &sandbox.hidden;
        for (paths, rights) in [(&sandbox.write, WRITE), (&sandbox.read, READ)] {
            for path in paths {
                // A folder inside a hidden one is meant, and must not be cut away with it.
                let inside = hidden.iter().filter(|it| !path.starts_with(it));
                for piece in system::carve(path, &inside.cloned().collect::<Vec<_>>()) {
                    rules.allow(&piece, rights)?;
                }
            }
        }
        let settings = system::settings_of(program, hidden);
        for piece in system::readable(hidden).into_iter().chain(settings) {
            rules.allow(&piece, READ)?;
        }
        rules.allow(Path::new("/dev/null"), WRITE)?;
        for folder in system::LISTABLE {
            rules.allow(Path::new(folder), AccessFs::ReadDir.into())?;
        }
        Ok(rules)
    }

    /// Restricts the calling process, which alone in its tree can read its folder in `/proc`.
    pub fn enforce(&self) -> Result<(), Box<dyn Error>> {
        let own = PathBeneath::new(File::open("/proc/self")?, AccessFs::ReadFile);
        self.ruleset.try_clone()?.add_rule(own)?.restrict_self()?;
        Ok(())
    }

    fn denying_all(abi: ABI) -> Result<Self, Box<dyn Error>> {
        let mut ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(abi))?;
        // Seccomp closes these at every version; where Landlock can, it does so as well.
        if abi >= ABI::V4 {
            ruleset = ruleset.handle_access(AccessNet::from_all(abi))?;
        }
        if abi >= ABI::V6 {
            ruleset = ruleset.scope(Scope::from_all(abi))?;
        }
        Ok(Self {
            abi,
            ruleset: ruleset.create()?,
            pinned: Vec::new(),
        })
    }

    /// Grants a path that has no links in it. One that cannot be opened so stays denied.
    fn allow(&mut self, path: &Path, rights: Rights) -> Result<(), Box<dyn Error>> {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let Ok(fd) = openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) else {
            return Ok(());
        };
        let file = File::from(fd);
        let possible = if file.metadata()?.is_dir() {
            AccessFs::from_all(self.abi)
        } else {
            AccessFs::from_file(self.abi)
        };
        (&mut self.ruleset).add_rule(PathBeneath::new(&file, rights & possible))?;
        if path.starts_with("/proc") {
            self.pinned.push(file);
        }
        Ok(())
    }
}

//! Runs real programs under the supervisor, at this kernel's Landlock version and at the first.
//! Started as root, it runs everything again as an ordinary user. Arguments select tests by name.

mod escapes;
mod grants;
mod lifetime;
mod limits;
mod outside;
mod scene;

use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, ExitCode};

use libremodular_sys::process_tree::{SUPERVISOR_ARG, supervise};

use scene::Scene;

const NOBODY: u32 = 65534;

type Test = (&'static str, Box<dyn Fn(Scene)>);

#[macro_export]
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub fn all() -> Vec<$crate::Test> {
            vec![$((stringify!($name), Box::new($name))),*]
        }
    };
}

fn main() -> ExitCode {
    let mut wanted: Vec<_> = std::env::args().skip(1).collect();
    if wanted.first().is_some_and(|first| first == SUPERVISOR_ARG) {
        return supervise();
    }
    wanted.retain(|word| !word.starts_with('-'));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _context = runtime.enter();
    let user = rustix::process::getuid();

    let mut passed = true;
    let tests = [
        escapes::all(),
        grants::all(),
        lifetime::all(),
        limits::all(),
    ];
    for (name, test) in tests.iter().flatten() {
        if !wanted.is_empty() && !wanted.iter().any(|word| name.contains(word)) {
            continue;
        }
        for (abi, label) in [(None, "this kernel's ABI"), (Some(1), "ABI 1")] {
            let ok = catch_unwind(AssertUnwindSafe(|| test(Scene::new(abi)))).is_ok();
            let verdict = if ok { "ok" } else { "FAILED" };
            println!(
                "test {name} (user {}, {label}) ... {verdict}",
                user.as_raw()
            );
            passed &= ok;
        }
    }
    if user.is_root() {
        let mut again = Command::new("/proc/self/exe");
        again
            .args(wanted)
            .uid(NOBODY)
            .gid(NOBODY)
            .current_dir("/")
            .env_remove("TMPDIR");
        passed &= again.status().unwrap().success();
    }
    ExitCode::from(u8::from(!passed))
}

//! A throwaway folder and a launch of Python in it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use libremodular_sys::process_tree::{Descriptors, Ending, Launch, Limits, Tree};
use libremodular_sys::sandbox::Sandbox;

pub const SECRET: &str = "s3cr3t";
pub const MIB: u64 = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(60);

const PRELUDE: &str = "
import ctypes, fcntl, os, resource, signal, socket, struct, sys, time
libc = ctypes.CDLL(None, use_errno=True)
def mark(name, text=''):
    with open(name + '.part', 'w') as file: file.write(str(text))
    os.rename(name + '.part', name)
def rest():
    time.sleep(120); os._exit(0)
def refused(call, *arguments):
    try: call(*arguments)
    except OSError: return True
print('began')
";

pub struct Scene {
    folder: tempfile::TempDir,
    pub launch: Launch,
}

impl Scene {
    /// `work` is the program's own, `shown` is a read root, and `private` is not granted.
    pub fn new(max_abi: Option<u8>) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("a scene")
            .tempdir()
            .unwrap();
        let at = |name| folder.path().join(name);
        let launch = Launch {
            program: "/usr/bin/python3".into(),
            args: Vec::new(),
            env: vec![("TMPDIR".into(), at("work").display().to_string())],
            current_dir: at("work"),
            limits: Limits {
                memory_bytes: 1024 * MIB,
                processes: 32,
                disk_bytes: 256 * MIB,
                files: 5000,
                quota_dirs: vec![at("work")],
            },
            sandbox: Some(Sandbox {
                write: vec![at("work")],
                read: vec![at("shown")],
                max_version: max_abi,
                ..Sandbox::default()
            }),
        };
        fs::create_dir(at("work")).unwrap();
        let scene = Self { folder, launch };
        scene.write("shown/file", "public");
        scene.write("private/file", SECRET);
        scene
    }

    pub fn at(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        fs::write(self.at(name), text).unwrap();
    }

    pub fn sandbox(&mut self) -> &mut Sandbox {
        self.launch.sandbox.as_mut().unwrap()
    }

    pub fn descriptors(&self) -> Descriptors {
        let output = File::create(self.at("output")).unwrap();
        let (stdout, stderr) = (output.try_clone().unwrap().into(), output.into());
        Descriptors {
            stdin: Stdio::null(),
            stdout,
            stderr,
            bridge: None,
            hold: None,
        }
    }

    pub fn start_with(&self, script: &str, descriptors: Descriptors) -> Tree {
        let args = vec!["-ISuc".into(), format!("{PRELUDE}{script}")];
        Tree::spawn(
            &Launch {
                args,
                ..self.launch.clone()
            },
            descriptors,
        )
        .unwrap()
    }

    pub fn start(&self, script: &str) -> Tree {
        self.start_with(script, self.descriptors())
    }

    pub fn run(&self, script: &str) -> Ending {
        finish(self.start(script).ended())
    }

    #[track_caller]
    pub fn expect(&self, script: &str, ending: Ending) {
        assert_eq!(self.run(script), ending, "{script}\n{}", self.output());
    }

    #[track_caller]
    pub fn succeeds(&self, script: &str) {
        self.expect(script, Ending::Exited(0));
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.at("output")).unwrap()).into_owned()
    }

    /// Waits for the script to call `mark(name)`, and returns the text.
    pub fn marked(&self, name: &str) -> String {
        let path = self.at("work").join(name);
        eventually(|| path.exists());
        fs::read_to_string(path).unwrap()
    }
}

pub fn finish<T>(future: impl Future<Output = T>) -> T {
    let limited = tokio::time::timeout(PATIENCE, future);
    tokio::runtime::Handle::current()
        .block_on(limited)
        .expect("an answer in time")
}

#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

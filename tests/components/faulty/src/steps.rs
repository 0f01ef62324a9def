//! What each verb does.

use std::hint::black_box;
use std::mem::forget;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use libremodular_sdk::{
    Connection, Failure, Grants, Outcome, Process, Result, Script, ScriptError, Socket, Value,
    connect, log, serde_json,
};

static KEPT: Mutex<Option<Script>> = Mutex::new(None);

pub struct Actor {
    grants: Grants,
    script: Option<Script>,
    /// The script's handle, remembered after it is used up.
    handle: u32,
    processes: Vec<Process>,
    pub outcome: Outcome,
    /// The file that was read last.
    pub bytes: Option<Vec<u8>>,
}

impl Actor {
    pub fn obey(grants: Grants, script: Option<Script>, orders: &[u8]) -> Result<Self> {
        let mut actor = Self {
            handle: script.as_ref().map_or(0, Script::handle),
            grants,
            script,
            processes: Vec::new(),
            outcome: Outcome {
                stdout: String::new(),
                stderr: String::new(),
                value: "{}".into(),
                error: None,
                hint: None,
                rollback: None,
                warnings: Vec::new(),
            },
            bytes: None,
        };
        let steps: Vec<Value> = serde_json::from_slice(orders).expect("orders");
        steps.iter().try_for_each(|step| actor.take(step, 0))?;
        Ok(actor)
    }

    /// A text argument may be `[piece, count]`. In a short one, `#` stands for `round`.
    fn take(&mut self, step: &Value, round: u64) -> Result<()> {
        let number = |index: usize| step[index].as_u64().expect("a number");
        let text = |index: usize| match &step[index] {
            Value::String(text) => text.replace('#', &round.to_string()),
            Value::Array(pair) => {
                let count = pair[1].as_u64().expect("a count");
                pair[0].as_str().expect("a piece").repeat(count as usize)
            }
            other => other.to_string(),
        };
        let files = &self.grants.work_dir;
        match text(0).as_str() {
            "repeat" => (0..number(1)).try_for_each(|round| self.take(&step[2], round))?,
            "ignore" => drop(self.take(&step[1], round)),

            "read" => self.bytes = Some(files.read(&text(1))?),
            "write" => files.write(&text(1), text(2).as_bytes())?,
            "rename" => files.rename(&text(1), &text(2))?,
            "remove" => files.remove(&text(1))?,
            "list" => self.outcome.stdout = format!("{:?}", files.entries(&text(1))?),

            "bridge" => drop(self.grants.launcher()?.bridge(&text(1))?),
            "hoard sockets" => forget(self.socket()?),
            "greet" => drop(self.socket()?.greet()?),
            "call" => drop(self.socket()?.call(&text(1), &text(2))?),
            "version" => drop(self.grants.launcher()?.version(&text(1))?),
            "start" => (self.processes).push(self.grants.launcher()?.start(&text(1))?),
            "start with" => {
                let process = self.grants.launcher()?.start_with(&text(1), &text(2))?;
                self.processes.push(process);
            }
            "start and drop" => drop(self.grants.launcher()?.start(&text(1))?),
            "command" => self.process().command(&text(1), &text(2))?,
            "listen" => self.bytes = self.process().read()?,
            "wait" => drop(self.process().wait()?),
            "take errors" => drop(self.process().take_errors()),
            "ask if new" => _ = self.process().is_new(),
            "keep" => self.process().keep(),
            "let go" => self.processes.clear(),
            "use a socket" => drop(self.grants.socket.as_ref().expect("a socket").greet()?),
            "forge a socket" => {
                // SAFETY: the hub checks handles; that it does is what is tested.
                drop(unsafe { Socket::from_handle(files.handle()) }.greet()?);
            }

            "connect" => forget(connect()?),
            "send" => self.outcome.value = connect()?.send(&text(1), &text(2))?,
            "forge a connection" => {
                // SAFETY: as for the socket.
                drop(unsafe { Connection::from_handle(files.handle()) }.messages());
            }
            "send the script" => self.outcome = connect()?.run(self.script()?)?,

            "run recipe" => {
                let script = self.script()?;
                self.outcome = self.grants.launcher()?.run(&text(1), &text(2), script)?;
            }
            "run" => self.outcome = self.socket()?.run(self.script()?, "{}")?,
            "run with" => self.outcome = self.socket()?.run(self.script()?, &text(1))?,
            "run into a trap" => {
                let (socket, script) = (self.socket()?, self.script()?);
                crate::allocator::BROKEN.store(true, Ordering::Relaxed);
                socket.run(script, "{}")?;
            }
            "feed" => {
                let script = self.script()?;
                self.outcome = self.process().feed(script)?;
            }
            // SAFETY: as for the socket.
            "revive the script" => self.script = Some(unsafe { Script::from_handle(self.handle) }),
            // SAFETY: as for the socket.
            "forge a script" => self.script = Some(unsafe { Script::from_handle(number(1) as _) }),
            "keep the script" => *KEPT.lock().unwrap() = self.script.take(),
            "take the kept script" => self.script = KEPT.lock().unwrap().take(),

            "loop" => loop {
                black_box(());
            },
            "recurse" => _ = recurse(u64::MAX),
            "allocate" => forget(black_box(vec![1u8; number(1) as usize])),
            "trap" => std::process::abort(),
            "log" => log(&text(1)),
            "fail" => return Err(Failure::Failed(text(1))),

            "value" => self.outcome.value = text(1),
            "stdout" => self.outcome.stdout = text(1),
            "show" => {
                let bytes = self.bytes.as_deref().unwrap_or_default();
                self.outcome.stdout = String::from_utf8_lossy(bytes).into();
            }
            "hint" => self.outcome.hint = Some(text(1)),
            "warnings" => self.outcome.warnings = vec![text(1); number(2) as usize],
            "overlapping warnings" => {
                let one = text(1).leak();
                // SAFETY: none is written to or freed: the hub ends the instance as it reads them.
                let alias =
                    |_| unsafe { String::from_raw_parts(one.as_mut_ptr(), one.len(), one.len()) };
                self.outcome.warnings = (0..number(2)).map(alias).collect();
            }
            "hide the error" => self.outcome.error = None,
            "invent an error" => {
                self.outcome.error = Some(ScriptError {
                    kind: "Invented".into(),
                    message: step[1].as_str().unwrap_or_default().into(),
                    traceback: String::new(),
                });
            }

            "wasi" => crate::wasi::ask(&text(1), &text(2))?,
            // For the package's bridge, which reads the same orders.
            "the bridge" => {}
            verb => panic!("no such verb: {verb}"),
        }
        Ok(())
    }

    fn socket(&self) -> Result<Socket> {
        self.grants.launcher()?.bridge("bridge")
    }

    fn process(&self) -> &Process {
        self.processes.last().expect("a process")
    }

    fn script(&mut self) -> Result<Script> {
        let missing = || Failure::Failed("it holds no script".into());
        self.script.take().ok_or_else(missing)
    }
}

fn recurse(depth: u64) -> u64 {
    match depth {
        0 => 0,
        _ => black_box(recurse(black_box(depth - 1))) + 1,
    }
}

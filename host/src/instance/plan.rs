//! One start of one program: its folders, its arguments and its environment.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use libremodular_sys::folders::Folder;
use libremodular_sys::process_tree::{Launch, Limits, profile_environment};
use libremodular_sys::sandbox::{max_version, sandbox_version};

use super::Programs;
use super::unpack::Unpacked;
use crate::outcome::Failure;
use crate::package::fill;
use crate::package::manifest::{Environment, Program};
use crate::policy::Purpose;

pub(super) struct Plan<'a> {
    pub programs: &'a Programs,
    /// None for a probe, which works in a throwaway folder.
    pub recipe: Option<&'a str>,
    pub program: &'a Program,
    pub path: &'a Path,
    pub args: &'a [String],
    pub env: &'a Environment,
    pub work: &'a Path,
    pub profile: &'a Path,
}

impl Plan<'_> {
    /// Makes the plan's folders and files, and says how to launch it. Refuses, with the reason,
    /// when the promised confinement cannot be had. `values` fill the recipe's own placeholders.
    pub async fn prepare(
        &self,
        profile_files: &BTreeMap<String, String>,
        values: &BTreeMap<String, String>,
    ) -> Result<Launch, Failure> {
        let policy = &self.programs.policy;
        let (rights, limits) = (policy.decide_anew(), &policy.config.hub);
        let mut used = self.programs.found();
        used.push(self.path.to_owned());
        let mut sandbox = rights
            .sandbox(self.recipe, self.program, &used)
            .map_err(Failure::Denied)?;
        if rights.is_confined {
            sandbox_version(max_version()).map_err(Failure::Denied)?;
        }

        let unpacked = self.programs.unpacked().await?;
        let value = |name: &str| {
            self.placeholder(name, unpacked)
                .or(values.get(name).cloned())
        };
        let fill = |template: &String| fill(template, value);
        let readable = [Purpose::Replaced, Purpose::SharedWork].map(|it| rights.folders_for(it));
        for folder in readable
            .into_iter()
            .flatten()
            .filter(|_| self.recipe.is_some())
        {
            Folder::open_ambient(&folder.real)?;
        }
        Folder::open_ambient(self.work)?;
        let profile = Folder::open_ambient(self.profile)?;
        let (variables, folders) = profile_environment(self.path, self.profile);
        let furnish = || -> Result<()> {
            folders
                .iter()
                .try_for_each(|name| profile.create_folder(name))?;
            for (name, source) in profile_files {
                profile.write(name, unpacked.file(&fill(source)?)?)?;
            }
            for fonts in rights
                .folders_for(Purpose::Fonts)
                .filter(|_| self.program.user_fonts)
            {
                profile.link(
                    &text(fonts.named.strip_prefix(&policy.paths.home)?),
                    &fonts.named,
                )?;
            }
            Ok(())
        };
        let name = self.profile.display();
        furnish().with_context(|| {
            format!("cannot prepare the profile {name}; it is safe to remove it")
        })?;

        let own = vec![self.work.to_owned(), self.profile.to_owned()];
        if let Some(sandbox) = sandbox.as_mut().filter(|_| self.recipe.is_none()) {
            sandbox.write.clone_from(&own);
        }
        let mut env = Environment::from([
            ("LMM_WORK_DIR".into(), text(self.work)),
            ("LMM_TARGET".into(), policy.app.name.clone()),
        ]);
        env.extend(
            variables
                .iter()
                .map(|(key, value)| (key.to_string(), text(value))),
        );
        for (key, template) in self.env {
            env.insert(key.clone(), fill(template)?);
        }
        Ok(Launch {
            program: self.path.to_owned(),
            args: self.args.iter().map(fill).collect::<Result<_>>()?,
            env: env.into_iter().collect(),
            current_dir: self.work.to_owned(),
            limits: Limits {
                memory_bytes: limits.max_memory_bytes,
                processes: limits.max_processes,
                disk_bytes: limits.max_work_bytes,
                files: limits.max_work_files,
                quota_dirs: own,
            },
            sandbox,
        })
    }

    fn placeholder(&self, name: &str, unpacked: &Unpacked) -> Option<String> {
        let manifest = self.programs.policy.manifest();
        Some(match name {
            "work" => text(self.work),
            "profile" => text(self.profile),
            "profile_url" => file_url(self.profile),
            "package" => text(&unpacked.folder),
            "bridge" => text(&unpacked.folder.join(&manifest.bridge.as_ref()?.file)),
            _ => text(&match name.split_once(':')? {
                ("program", name) => self.programs.file(name)?,
                (_, name) => self.programs.prefix(name)?,
            }),
        })
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn file_url(path: &Path) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.');
    let part = |part: Component| match part {
        Component::RootDir => String::new(),
        Component::Prefix(drive) => match text(drive.as_os_str().as_ref()).replace('\\', "/") {
            shared if shared.starts_with("//") => shared[2..].into(),
            letter => format!("/{letter}"),
        },
        name => format!(
            "/{}",
            percent_encoding::percent_encode(name.as_os_str().as_encoded_bytes(), ESCAPED)
        ),
    };
    format!("file://{}", String::from_iter(path.components().map(part)))
}

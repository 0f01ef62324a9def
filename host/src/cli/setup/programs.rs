//! The hub's own part of the plan: programs that are still there when a cache has been emptied.

use anyhow::{Result, ensure};

use super::plan::Plan;
use crate::desktop::lasting_copy::LastingCopy;
use crate::user::Paths;

pub(super) fn plan_lasting_copy(paths: &Paths, plan: &mut Plan) -> Result<()> {
    let Some(copy) = LastingCopy::needed(paths) else {
        return Ok(());
    };
    plan.heading("The programs, which run from a cache now");
    plan.add(copy.edits()?, None);
    // No client may be told to start a file that is not this program.
    ensure!(
        plan.problems.is_empty(),
        "{}",
        plan.problems.join("\nerror: ")
    );
    plan.advice.push(format!(
        "To run libremodular-mcp and libremodular-launch by name, add {} to your PATH.",
        copy.folder.display()
    ));
    Ok(())
}

//! Gives the parser and the analysis, which both recurse, a stack that fits the script.

use crate::analysis::{self, Exhausted};
use crate::policy::Policy;
use crate::report::{Findings, Unreadable};
use crate::syntax::{self, Tokens};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A tree is never deeper than its script has tokens; one this deep is dropped within 1 MiB.
const INLINE_TOKENS: usize = 2_000;
/// How deep the analysis goes on the caller's stack before it starts over on its own.
const INLINE_DEPTH: usize = 64;
/// About where Python's own compiler gives up on a chain such as `a + a + ...`.
const MAX_DEPTH: usize = 3_000;
/// Stack for one level of the analysis and for dropping one node, with room to spare in an
/// unoptimised build. Pages that are never touched cost nothing.
const BYTES_PER_LEVEL: usize = 16 * 1024;
const BYTES_PER_TOKEN: usize = 512;

type Outcome = Result<Findings, Unreadable>;

pub fn examine(text: &str, policy: &Policy) -> Outcome {
    catch_unwind(AssertUnwindSafe(|| on_a_fitting_stack(text, policy)))
        .unwrap_or_else(|_| Err(parser_failed()))
}

fn on_a_fitting_stack(text: &str, policy: &Policy) -> Outcome {
    let mut tokens = syntax::tokenize(text)?;
    if tokens.count() <= INLINE_TOKENS {
        match parse_and_analyse(text, tokens, policy, INLINE_DEPTH)? {
            Ok(findings) => return Ok(findings),
            Err(_) => tokens = syntax::tokenize(text)?,
        }
    }
    let size = MAX_DEPTH * BYTES_PER_LEVEL + tokens.count() * BYTES_PER_TOKEN;
    let analysed = std::thread::scope(|scope| {
        std::thread::Builder::new()
            .name("guard".into())
            .stack_size(size)
            .spawn_scoped(scope, || parse_and_analyse(text, tokens, policy, MAX_DEPTH))
            .map_err(|error| Unreadable::form(0, format!("no room to read the script: {error}")))?
            .join()
            .unwrap_or_else(|_| Err(parser_failed()))
    })?;
    analysed.map_err(|limit| match limit {
        Exhausted::Depth(at) => Unreadable::form(
            at,
            format!("an expression nested or chained over {MAX_DEPTH} deep"),
        ),
        Exhausted::Steps(at) => Unreadable::form(at, "too many values to follow; split the script"),
    })
}

fn parse_and_analyse(
    text: &str,
    mut tokens: Tokens,
    policy: &Policy,
    max_depth: usize,
) -> Result<Result<Findings, Exhausted>, Unreadable> {
    let findings = std::mem::take(&mut tokens.findings);
    let body = syntax::parse(text, tokens)?;
    Ok(analysis::analyse(&body, policy, findings, max_depth))
}

fn parser_failed() -> Unreadable {
    Unreadable::form(0, "a script on which the guard's parser failed")
}

//! `kubectl weir completion`, and the answers to kubectl's own completion.

use std::cmp::Ordering;
use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;
use clap::{FromArgMatches, ValueEnum};
use clap_complete::Shell;

use crate::connection::{self, Connection};
use crate::{live, output};

/// kubectl runs `kubectl_complete-weir` with the words so far.
const HOOK: &str = "#!/bin/sh\nexec kubectl-weir __complete -- \"$@\"\n";
/// A key press must not hang on a cluster that is away.
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// A shell, to complete `kubectl-weir`; or kubectl, for the script kubectl_complete-weir
    shell: For,
}

#[derive(ValueEnum, Clone, Copy)]
enum For {
    Kubectl,
    Bash,
    Zsh,
    Fish,
    Powershell,
}

pub fn script(args: &Args, mut command: clap::Command) -> Result<()> {
    let shell = match args.shell {
        For::Kubectl => return output::raw(HOOK),
        For::Bash => Shell::Bash,
        For::Zsh => Shell::Zsh,
        For::Fish => Shell::Fish,
        For::Powershell => Shell::PowerShell,
    };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "kubectl-weir", &mut script);
    output::raw(&String::from_utf8_lossy(&script))
}

/// Prints the candidates for the last word, and then Cobra's directive: 4 keeps the shell from offering files.
pub async fn answer(words: Vec<OsString>, mut command: clap::Command) -> Result<()> {
    let words = arrange(words);
    let (last, typed) = (words.len() - 1, words[words.len() - 1].to_string_lossy().into_owned());

    let mut candidates = Vec::new();
    if let Some(connection) = naming(command.clone(), &words[..last]).filter(|_| !typed.starts_with('-')) {
        let names = async { Some(live::names(&connection.client().await.ok()?).await) };
        candidates = connection::within(TIMEOUT, names).await.flatten().unwrap_or_default();
        candidates.retain(|name| name.starts_with(&typed));
    } else {
        let directory = std::env::current_dir().ok();
        let found = clap_complete::engine::complete(&mut command, words, last, directory.as_deref());
        candidates.extend(found.unwrap_or_default().iter().filter(|it| !it.is_hide_set()).map(|it| {
            let help = it.get_help().map(|help| format!("\t{help}")).unwrap_or_default();
            format!("{}{}", it.get_value().display(), help.lines().next().unwrap_or_default())
        }));
    }
    let is_folder = |candidate: &String| candidate.ends_with('/');
    // 2 more keeps it from ending the word.
    candidates.push(if candidates.iter().any(is_folder) { ":6\n" } else { ":4\n" }.into());
    output::raw(&candidates.join("\n"))
}

/// The command line as clap can read it, with the word that is being typed still last.
fn arrange(mut words: Vec<OsString>) -> Vec<OsString> {
    let typed = words.pop().unwrap_or_default();
    words.insert(0, "kubectl-weir".into());
    match crate::command_at(&words).cmp(&words.len()) {
        Ordering::Less => words = crate::command_first(words),
        // The command is being typed, and only commands have these flags.
        Ordering::Equal => words.truncate(1),
        // A flag's value is, which any command with a connection can complete.
        Ordering::Greater => words.insert(1, "status".into()),
    }
    words.push(typed);
    words
}

/// The connection that `words` describe, if the next word would name a resource.
fn naming(command: clap::Command, words: &[OsString]) -> Option<Connection> {
    const NEXT: &str = "the-next-word";
    let matches = command.ignore_errors(true).try_get_matches_from(words.iter().chain([&NEXT.into()])).ok()?;
    let (_, matches) = matches.subcommand()?;
    matches.try_get_raw("target").ok()??.find(|word| *word == NEXT)?;
    Connection::from_arg_matches(matches).ok()
}

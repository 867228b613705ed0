//! The flags of every command that writes, and what it says of a write.

use super::workload::Workload;
use crate::output;

/// What every command that writes has in common.
#[derive(clap::Args)]
pub struct Writing {
    /// Only print it. With =server, the API server and the webhook check it too
    #[arg(long, value_name = "WHERE", num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    pub dry_run: Option<DryRun>,
    /// Print it in this format
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<output::Format>,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum DryRun {
    Client,
    Server,
}

impl Writing {
    pub fn announce(&self, workload: &Workload, Effect { is_change, message, warnings }: &Effect) {
        let verb = match (is_change, self.dry_run) {
            (false, _) => "unchanged",
            (true, Some(_)) => "would be edited (dry run)",
            (true, None) => "edited",
        };
        output::note(format_args!("{workload} {verb}: {}", output::plain(message)));
        warnings.iter().for_each(|warning| output::note(format_args!("warning: {}", output::plain(warning))));
    }
}

/// What a write brings about.
pub struct Effect {
    pub is_change: bool,
    pub message: String,
    pub warnings: Vec<String>,
}

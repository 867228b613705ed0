//! What a listing of storage shows, and what it cannot.
//!
//! A checkpoint lies in its run's folder. A savepoint's name has only six digits of its job's id, which all runs of one
//! name share. Ids grow from run to run only as long as each goes on from the one before, so after a run that began
//! elsewhere, a savepoint with a higher id may well be older.

use weir_core::inspection::{Listing, Problem, Snapshot};
use weir_core::job_id::{self, Beginning};
use weir_core::redact::Secrets;

/// How many snapshots a message names.
const MAX_NAMED: usize = 5;

/// Why no snapshot can be taken for the newest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unsure {
    Unreadable(Problem),
    NoFolders,
    Nothing,
    OlderThanSeen,
    SeveralLives,
    WhoseSavepoint,
    WhichSide,
    /// The run that began at a named path has left nothing of its own.
    NamedOrigin,
    NotRetained,
    Gone(String),
    OnlyInHa,
}

impl Unsure {
    /// Completes "storage does not settle it, because".
    pub fn words(&self, secrets: &Secrets) -> String {
        match self {
            Self::Unreadable(problem) => return format!("it cannot be read: {}", problem.describe(secrets)),
            Self::Gone(path) => return format!("the job's last snapshot, {path}, is gone or damaged"),
            Self::NoFolders => "execution.checkpointing.create-subdir is off, so nothing says whose a checkpoint is",
            Self::Nothing => "it has no whole snapshot that is known to be the last run's",
            Self::OlderThanSeen => "all that it has whole is older than that",
            Self::SeveralLives => {
                "the job's checkpoints were counted more than once, so the highest need not be the newest"
            }
            Self::WhoseSavepoint => "it has a savepoint that may be the newest, or may be another run's",
            Self::WhichSide => "an earlier side has a higher checkpoint than the last one",
            Self::NamedOrigin => "the last run began at a path that was named for it, and has left no checkpoint",
            Self::NotRetained => "the job does not retain its checkpoints, so later ones may have been deleted",
            Self::OnlyInHa => "it lacks the checkpoint that the high-availability metadata holds",
        }
        .into()
    }
}

#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub listing: &'a Listing,
    /// The id is the user's own, so every run has the same folder.
    reuses_id: bool,
}

impl<'a> Evidence<'a> {
    /// Unless some part of it could not be read.
    pub fn of(listing: &'a Listing, reuses_id: bool) -> Result<Self, Unsure> {
        let doubt = || listing.checkpoints.iter().chain(&listing.savepoints).find_map(Snapshot::doubt);
        listing
            .problem
            .as_ref()
            .or_else(doubt)
            .map_or(Ok(Self { listing, reuses_id }), |it| Err(Unsure::Unreadable(it.clone())))
    }

    /// The highest that is whole, of the newest run that has any.
    pub fn checkpoint(self) -> Option<&'a Snapshot> {
        self.listing.checkpoints.iter().find(|checkpoint| checkpoint.is_whole())
    }

    /// The whole ones with a higher id, highest first.
    pub fn savepoints_after(self, id: i64) -> Vec<&'a Snapshot> {
        self.listing.savepoints.iter().filter(|savepoint| savepoint.id > id && savepoint.is_whole()).collect()
    }

    /// Those among them that a job may have been stopped with. The others have committed no output, so the checkpoint
    /// before them is still the one to go on from.
    pub fn stops_after(self, id: i64) -> Vec<&'a Snapshot> {
        self.savepoints_after(id).into_iter().filter(|savepoint| savepoint.stopped_job != Some(false)).collect()
    }

    /// An object store may have no trace of a run that ended with a savepoint.
    pub fn may_hide_runs(self) -> bool {
        !self.listing.runs.iter().any(|run| run.has_empty_folders)
    }

    /// None of those that may have stopped a job is left out of the listing, or has lost a file.
    pub fn has_all_savepoints(self) -> bool {
        let is_damaged = |it: &Snapshot| it.stopped_job != Some(false) && it.missing_file.is_some();
        !self.listing.has_more_savepoints && !self.listing.savepoints.iter().any(is_damaged)
    }

    /// No job of another name is known whose savepoints would be named alike.
    pub fn is_one_name(self) -> bool {
        let mut ids = self.listing.runs.iter().map(|run| &run.id).chain(&self.listing.other_runs);
        ids.next().is_none_or(|first| ids.all(|id| job_id::have_one_prefix(first, id)))
    }

    /// Whether every run that could have written one of the savepoints went on from the one before.
    pub fn is_one_line(self) -> bool {
        let runs = self.listing.runs.iter().map(|run| &run.id);
        let mut ids: Vec<_> = runs.chain(&self.listing.other_runs).collect();
        ids.sort();
        let follows = |pair: &[&String]| {
            job_id::have_one_prefix(pair[0], pair[1]) && Beginning::of(pair[1]) == Some(Beginning::Continued)
        };
        !self.reuses_id && !self.may_hide_runs() && !self.listing.has_more_runs && ids.windows(2).all(follows)
    }
}

/// A sentence that lists what was found.
pub fn list<'a>(listings: impl Iterator<Item = &'a Listing> + Clone) -> String {
    let describe = |snapshot: &Snapshot| {
        let damage = if snapshot.is_whole() { "" } else { ", not whole" };
        format!("{} (id {}{damage})", snapshot.path, snapshot.id)
    };
    let of_listing = |listing: &'a Listing| {
        let unread =
            listing.runs.iter().flat_map(|run| run.checkpoints.iter().map(move |id| format!("{}/chk-{id}", run.id)));
        let is_unread = |name: &String| !listing.checkpoints.iter().any(|read| read.path.ends_with(name));
        let read = listing.checkpoints.iter().take(2).chain(listing.savepoints.iter().take(3)).map(describe);
        read.chain(listing.loose_checkpoints.iter().map(|id| format!("chk-{id}"))).chain(unread.filter(is_unread))
    };
    let mut found: Vec<_> = listings.flat_map(of_listing).take(MAX_NAMED + 1).collect();
    if let Some(last) = found.get_mut(MAX_NAMED) {
        *last = "more".into();
    }
    if found.is_empty() { "Weir found nothing there.".into() } else { format!("Weir found {}.", found.join(", ")) }
}

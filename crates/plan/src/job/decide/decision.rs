//! All that can be decided about a job.

use std::sync::Arc;

use super::gates::Hold;
use super::restart::{Cause, Restart};
use super::stability::Trial;
use super::stop::StopStep;
use crate::engine::{Effects, Wait};
use crate::event::Event;
use crate::job::host::LaunchAttempt;
use crate::job::last_point::LastPoint;
use crate::job::recovery::Searching;
use crate::job::stored_point::StoredPoint;
use crate::specs::Target;
use crate::time::Millis;

/// Only `Steady` and `Wait` end the reconcile. Each of the others changes what is known, and is followed by another.
/// A decision carries all that its transition needs, so that asks for nothing.
#[derive(Clone, Debug)]
pub enum Decision {
    /// Nothing has to be stopped or started.
    Steady(Steady),
    Wait(Wait),

    /// Records an edit that needs no restart.
    Record,
    /// The run is let through its gate, with this savepoint.
    OpenGate(String),
    /// The cluster has the recorded size.
    Rescaled,
    /// Notes how a spec that is not yet stable is doing.
    Trial(Trial),
    /// A restart is wanted, and a gate has something to say about it.
    Gate(Hold),
    Stop(Restart, StopStep),
    /// The restore point is looked for in storage.
    Search(Box<Searching>),
    Stopped(Stopped),
    /// What was left of the last run is gone, and no other is wanted.
    Suspend,
    /// The first half of a launch, with the id of the checkpoint in the high-availability store if it starts from that.
    /// No job can run yet.
    Create(LaunchAttempt, Option<i64>),
    /// The successor, which this identifies, exists. Only now may a cluster's job run.
    Release(Arc<str>),
    /// Takes over the session job with this id, which an earlier resource of this name has left running.
    Adopt(Arc<str>),
    /// The successor's cluster has all its objects.
    EndLaunch,
    /// What has come of a session job's submission, short of a run.
    Submission(Submission),
}

#[derive(Clone, Debug, Default)]
pub struct Steady {
    pub effects: Effects,
    /// A rescale waits for Flink to answer, for as long as the patience lasts.
    pub awaits_flink: bool,
}

/// No run can add to this restore point any more.
#[derive(Clone, Debug, PartialEq)]
pub struct Stopped {
    /// `None` where nothing was running, and nothing else has to be announced.
    pub cause: Option<Cause>,
    pub target: Target,
    pub point: StoredPoint,
    /// The state that is given up for that.
    pub given_up: Option<LastPoint>,
    /// When the savepoint that ended the run was asked for, if one did.
    pub savepoint_time: Option<Millis>,
    /// When a successor that cannot be launched is given up for the stable spec.
    pub rollback_at: Option<Millis>,
    /// What a search of storage has come to, if the point is from one.
    pub found: Option<Event>,
}

impl Stopped {
    pub fn at(target: Target, point: StoredPoint) -> Self {
        Self { cause: None, target, point, given_up: None, savepoint_time: None, rollback_at: None, found: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Submission {
    /// The attempt of this time, or an earlier one, may yet start the job.
    InDoubt(Millis),
    /// No attempt has led to a job, or still can.
    Void,
    /// The same, except that one may have run unseen and been forgotten.
    Forgotten,
    /// Apache's operator had yet to replace the id of the job that it was giving up.
    OfPredecessor,
}

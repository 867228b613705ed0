//! What the companion has found. Each list answers the request's of the same name, in its order.

use serde::Deserialize;

use super::problem::Problem;

/// How much of the end of a pod's log is read for its report, in bytes.
pub const MAX_REPORT: usize = 2 << 20;
const MARK: &str = "weir-report ";
const VERSION: u32 = 1;

macro_rules! facts {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $($(#[$about])* pub $field: $type,)*
        }
    )*};
}

facts! {
    Report {
        version: u32,
        /// The image's release, such as `1.20.3`.
        flink: String,
        /// Flink's configuration, plugins or security could not be set up.
        problem: Option<Problem>,
        program: Option<ProgramFacts>,
        graph: Option<GraphFacts>,
        directories: Vec<Attempt>,
        snapshots: Vec<Snapshot>,
        searches: Vec<Listing>,
    }

    Attempt {
        problem: Option<Problem>,
    }

    ProgramFacts {
        jar: Option<JarFacts>,
        /// `None` if neither the request nor the jar names one.
        entry_class: Option<ClassFacts>,
    }

    JarFacts {
        problem: Option<Problem>,
        /// For a local jar that is missing, those in its folder.
        siblings: Option<Vec<String>>,
    }

    ClassFacts {
        name: String,
        problem: Option<Problem>,
        has_main: bool,
        /// For a class that is missing, those that may have been meant.
        candidates: Vec<String>,
    }

    GraphFacts {
        problem: Option<Problem>,
        vertices: Vec<GraphVertex>,
        /// It is a SQL job's, and its operators' ids follow from what their state means.
        is_compiled: bool,
        is_batch: bool,
        /// The job's code chooses a restore path of its own.
        names_savepoint: bool,
    }

    GraphVertex {
        id: String,
        name: String,
        parallelism: i32,
        /// Below 1 if the job leaves it to the state.
        max_parallelism: i32,
        /// Vertices of one group share their slots.
        slot_group: String,
        /// Every id under which it would take state.
        operators: Vec<String>,
    }

    /// A checkpoint or savepoint.
    Snapshot {
        path: String,
        id: i64,
        format: u32,
        /// When its metadata was written, in epoch milliseconds by the store's clock.
        written: i64,
        /// Whether it is the savepoint that a job was stopped with. Flink stores that from 1.16.
        stopped_job: Option<bool>,
        operators: Vec<Operator>,
        problem: Option<Problem>,
        missing_file: Option<String>,
    }

    Operator {
        id: String,
        /// Flink stores it from 2.0.
        name: Option<String>,
        max_parallelism: i32,
        has_state: bool,
        size: u64,
    }

    Listing {
        problem: Option<Problem>,
        /// The newest of the runs that were asked for, newest first.
        runs: Vec<Run>,
        /// The ids of all other runs whose savepoints would be named like theirs.
        other_runs: Vec<String>,
        has_more_runs: bool,
        /// The ids of checkpoints that lie in no run's folder.
        loose_checkpoints: Vec<i64>,
        /// Those of the newest run that has any, from the highest down to the first that is whole.
        checkpoints: Vec<Snapshot>,
        /// Those later than the newest run's checkpoint, highest first. Of many, the middle ones are left out.
        savepoints: Vec<Snapshot>,
        has_more_savepoints: bool,
    }

    /// The folder of one job id's checkpoints.
    Run {
        id: String,
        /// The ids of those that have metadata, highest first.
        checkpoints: Vec<i64>,
        /// The store lists the empty folders that Flink makes, so it would also list a run that left no file.
        has_empty_folders: bool,
    }
}

impl Report {
    /// The last one in a pod's log.
    pub fn in_log(log: &str) -> Result<Self, String> {
        let text = log.lines().rev().find_map(|line| line.strip_prefix(MARK)).ok_or("it printed no report")?;
        match serde_json::from_str::<Self>(text) {
            Ok(report) if report.version == VERSION => Ok(report),
            Ok(report) => Err(format!("its report has the unknown version {}", report.version)),
            Err(error) if error.is_eof() => Err(format!("its report is cut short, or above {} MiB", MAX_REPORT >> 20)),
            // The error would quote the report.
            Err(error) => Err(format!("its report cannot be read at column {}", error.column())),
        }
    }
}

impl Snapshot {
    pub fn is_whole(&self) -> bool {
        self.problem.is_none() && self.missing_file.is_none()
    }

    /// Why it is not known whether it is whole, as opposed to being known that it is not.
    pub fn doubt(&self) -> Option<&Problem> {
        self.problem.as_ref().filter(|problem| !problem.is_absence() && !problem.is_truncation())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_report_in_a_log_counts() {
        let log = "Picked up options\nweir-report {\"version\":1}\n\nweir-report {\"version\":1,\"flink\":\"2.3.0\",\"new\":0}\n";
        assert_eq!(Report::in_log(log).unwrap().flink, "2.3.0");
    }

    #[test]
    fn a_log_without_a_usable_report_says_why_and_quotes_nothing() {
        for (log, why) in [
            ("bash: java: not found", "no report"),
            ("weir-report {\"version\":2}", "version 2"),
            ("weir-report {\"version\":1,\"flink\":\"hunter", "cut short"),
            ("weir-report {\"version\":\"hunter22\"}", "column"),
        ] {
            let error = Report::in_log(log).unwrap_err();
            assert!(error.contains(why) && !error.contains("hunter"), "{error}");
        }
    }
}

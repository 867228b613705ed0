//! What the companion is asked.

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub program: Option<Program>,
    /// Runs the program's `main`.
    pub graph: Option<Graph>,
    pub directories: Vec<Directory>,
    /// The paths of checkpoints or savepoints to read.
    pub snapshots: Vec<String>,
    pub searches: Vec<Search>,
    /// Whether the files that a snapshot refers to are looked for, which takes a request for each.
    pub verify_files: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Program {
    pub jar: Option<String>,
    /// Without one, the jar's manifest names it.
    pub entry_class: Option<String>,
    pub class_path: Vec<String>,
    /// Every jar below it is on the class path too.
    pub library_folder: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Graph {
    pub args: Vec<String>,
    pub parallelism: i32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Directory {
    /// The setting that names it.
    #[serde(skip)]
    pub key: &'static str,
    pub path: String,
    /// Otherwise only its file system is looked for.
    pub write: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Search {
    /// A job's id, or how the ids of several runs begin.
    pub job: String,
    pub checkpoints: Option<String>,
    pub savepoints: Option<String>,
    /// Only savepoints with a higher id matter.
    pub after: i64,
}

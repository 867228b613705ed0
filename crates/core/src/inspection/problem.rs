//! An exception that the companion has met, and what kind of fault it shows.

use serde::Deserialize;

use crate::companion;
use crate::redact::Secrets;

/// In characters.
const MAX_QUOTED: usize = 300;

/// Each is how the name of a class ends.
const OF_THE_MOMENT: [&str; 9] = [
    "TimeoutException",
    "ConnectException",
    "SocketException",
    "UnknownHostException",
    "NoRouteToHostException",
    "NoHttpResponseException",
    "InterruptedIOException",
    "ServiceUnavailableException",
    "OutOfMemoryError",
];
const OF_THE_COMPANION: [&str; 4] =
    ["NoSuchMethodError", "NoSuchFieldError", "NoClassDefFoundError", "IncompatibleClassChangeError"];

/// The exception and its causes, outermost first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Problem(pub Vec<Thrown>);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Thrown {
    pub class: String,
    pub message: String,
}

impl Problem {
    pub fn new(class: &str, message: &str) -> Self {
        Self(vec![Thrown { class: class.into(), message: message.into() }])
    }

    /// Whether the outermost exception's class has a name that ends so.
    pub fn is(&self, class: &str) -> bool {
        self.0.first().is_some_and(|thrown| thrown.class.ends_with(class))
    }

    pub fn is_absence(&self) -> bool {
        self.is("FileNotFoundException") || self.is("NoSuchFileException")
    }

    pub fn is_truncation(&self) -> bool {
        self.is("java.io.EOFException")
    }

    pub fn lacks_file_system(&self) -> bool {
        self.is("UnsupportedFileSystemSchemeException")
    }

    /// Whether the job would meet it too. A network's trouble passes, and a class of Flink's that has moved is missed
    /// only by the companion. What the job's own code throws, Flink wraps.
    pub fn is_definite(&self) -> bool {
        let may_pass = self.0.iter().any(|thrown| OF_THE_MOMENT.iter().any(|class| thrown.class.ends_with(class)));
        !may_pass && !OF_THE_COMPANION.iter().any(|class| self.is(class))
    }

    /// The companion's own account of a mistake in the spec, if that is what it is.
    pub fn mistake(&self, secrets: &Secrets) -> Option<String> {
        let thrown = self.0.last().filter(|thrown| thrown.class == companion::EXCEPTION_CLASS)?;
        Some(secrets.hide(&thrown.message).trim_end_matches('.').to_owned())
    }

    /// The cause that a person can act on, fit for status.
    pub fn describe(&self, secrets: &Secrets) -> String {
        // Below this one is only Flink's attempt with Hadoop.
        let cause = if self.lacks_file_system() { self.0.first() } else { self.0.last() };
        let Some(Thrown { class, message }) = cause else { return "an unknown error".into() };
        let message = secrets.hide(message);
        let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let quoted: String = words.chars().take(MAX_QUOTED).collect();
        if quoted.is_empty() { class.clone() } else { format!("{class}: {}", quoted.trim_end_matches('.')) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::FlinkConfig;

    fn chain(classes: &[&str]) -> Problem {
        Problem(classes.iter().flat_map(|class| Problem::new(class, "").0).collect())
    }

    #[test]
    fn only_what_the_job_would_meet_too_is_definite() {
        for (classes, expected) in [
            (&["java.io.IOException", "java.nio.file.AccessDeniedException"][..], true),
            (&["java.io.IOException", "java.net.SocketTimeoutException"], false),
            (&["ProgramInvocationException", "java.net.ConnectException"], false),
            (&["ProgramInvocationException", "java.lang.NoClassDefFoundError"], true),
            (&["java.lang.NoClassDefFoundError"], false),
            (&["java.lang.OutOfMemoryError"], false),
        ] {
            assert_eq!(chain(classes).is_definite(), expected, "{classes:?}");
        }
    }

    #[test]
    fn a_secret_is_hidden_with_its_line_breaks_and_its_last_dot() {
        let config: FlinkConfig = [("private-key", "first\nsecond\n"), ("password", "hunter22.")].into_iter().collect();
        let secrets = Secrets::of(&config, &[]);
        for message in ["first\nsecond", "first second", "hunter22."] {
            let problem = Problem::new(companion::EXCEPTION_CLASS, message);
            assert_eq!(problem.describe(&secrets), "weir.SpecException: ***");
            assert_eq!(problem.mistake(&secrets).as_deref(), Some("***"));
        }
    }

    #[test]
    fn what_is_quoted_is_one_short_line_without_credentials() {
        let config: FlinkConfig = [("s3.secret-key", "hunter22")].into_iter().collect();
        let secrets = Secrets::of(&config, &["--password".into(), "swordfish".into()]);
        let message = format!("hunter22 and swordfish\nat s3://me:key@bucket/a?token=t {}", "é".repeat(1000));
        let text = Problem::new("Refused", &message).describe(&secrets);
        assert!(text.starts_with("Refused: *** and *** at s3://bucket/a é"), "{text}");
        assert_eq!(text.chars().count(), "Refused: ".len() + MAX_QUOTED);
    }
}

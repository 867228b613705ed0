//! What the API server's answer to a dry run says about a launch.

/// An object that did not pass its dry run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    pub title: String,
    /// `None` if there was no reply.
    pub code: Option<u16>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Weight {
    /// The launch would be refused too.
    Refusal,
    /// It is about the dry run, or about room that the old cluster will free.
    Beside,
    /// Asking again may get an answer.
    Unanswered,
}

impl Objection {
    pub(crate) fn weight(&self) -> Weight {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| self.message.contains(phrase));
        match self.code {
            Some(403) if says(&["exceeded quota", "status unknown for quota", "cannot create resource"]) => {
                Weight::Beside
            }
            Some(400) if says(&["does not support dry run"]) => Weight::Beside,
            Some(400 | 403 | 413 | 422) => Weight::Refusal,
            // A webhook chooses its own code.
            Some(_) if says(&["denied the request"]) => Weight::Refusal,
            Some(409) => Weight::Beside,
            _ => Weight::Unanswered,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_stop_the_launch_is_a_refusal() {
        for (code, message, expected) in [
            (Some(422), "Deployment.apps \"a\" is invalid", Weight::Refusal),
            (Some(403), "error looking up service account ns/a", Weight::Refusal),
            (Some(403), "violates PodSecurity \"restricted:latest\"", Weight::Refusal),
            (Some(403), "failed quota: small: must specify limits.cpu", Weight::Refusal),
            (Some(500), "admission webhook \"a\" denied the request", Weight::Refusal),
            (Some(403), "exceeded quota: small", Weight::Beside),
            (Some(403), "User \"a\" cannot create resource \"pods\"", Weight::Beside),
            (Some(400), "admission webhook \"a\" does not support dry run", Weight::Beside),
            (Some(500), "failed calling webhook", Weight::Unanswered),
            (None, "no answer within 15s", Weight::Unanswered),
        ] {
            assert_eq!(
                Objection { title: String::new(), code, message: message.into() }.weight(),
                expected,
                "{message}"
            );
        }
    }
}

//! Credentials that are written into a resource, where anyone who can read it sees them.

use crate::config::is_read_by_weir;

pub(super) const EXPOSED: &str = "looks like a credential, which anyone who can read this resource can see; keep it in \
     a Secret, and write ${secret:NAME/KEY}";
const EXPOSED_TO_WEIR: &str =
    "looks like a credential, which anyone who can read this resource can see; keep it in a Secret if you can";
const CREDENTIAL_ENDINGS: [&str; 8] =
    ["password", "secret", "secretkey", "secretaccesskey", "apikey", "token", "basicauth", "httpheader"];

/// For a setting that looks like a credential.
pub(super) fn warning(key: &str, value: &str) -> Option<&'static str> {
    is_credential(key, value).then(|| if is_read_by_weir(key) { EXPOSED_TO_WEIR } else { EXPOSED })
}

pub(super) fn is_credential(key: &str, value: &str) -> bool {
    let value = value.trim();
    // These name or mount a Secret, or are filled in later.
    if value.is_empty() || value.contains("${") || key.starts_with("kubernetes.secrets") {
        return false;
    }
    let letters = || key.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
    let starts_with = |word: &str| letters().take(word.len()).eq(word.bytes());
    let ends_with = |word: &str| letters().rev().take(word.len()).eq(word.bytes().rev());
    CREDENTIAL_ENDINGS.into_iter().any(ends_with)
        || starts_with("fsazureaccountkey") && !starts_with("fsazureaccountkeyprovider")
        || ends_with("jaasconfig") && value.contains("password")
}

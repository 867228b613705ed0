//! Keeps credentials out of messages, which end up in status, events and logs.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use url::Url;

use crate::config::{FlinkConfig, settings};
use crate::{secret, sql};

const HIDDEN: &str = "***";
/// A shorter value would match ordinary words and numbers.
const MIN_SECRET: usize = 6;
const MAX_URI: usize = 200;
const SECRET_WORDS: [&str; 11] = [
    "password",
    "passwd",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "accountkey",
    "privatekey",
    "basicauth",
    "jaasconfig",
    "httpheader",
];

static URI: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)([a-z][a-z0-9]*)://([^\s/?]*@)?([^\s?]*)(\?\S*)?").expect("the pattern is tested")
});

/// The values that a job's configuration and arguments hold under a name that sounds secret, longest first.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(config: &FlinkConfig, args: &[String]) -> Self {
        let args = args.iter().map(String::as_str);
        let flags = args.clone().zip(args.clone().skip(1)).filter(|(flag, _)| flag.starts_with('-'));
        let in_sql: Vec<_> = args.clone().filter(|arg| arg.contains('\'')).flat_map(sql::literals).collect();
        let options = in_sql.iter().filter_map(|literal| Some((literal.name.as_deref()?, literal.value.as_str())));
        let named = config.iter().chain(flags).chain(args.filter_map(|arg| arg.split_once('='))).chain(options);
        let is_plain = |value: &str| !value.starts_with("--") && !secret::is_reference(value);
        let secret = named.filter(|(name, value)| sounds_secret(name) && is_plain(value));
        // Some messages have been put on one line by the time that they get here, and some have not.
        let mut values: Vec<String> =
            secret.flat_map(|(_, value)| [value.trim().to_owned(), value.trim().replace('\n', " ")]).collect();
        values.dedup();
        values.extend(config.get(&settings::ARTIFACTS_HTTP_HEADERS).into_iter().flatten().map(|(_, value)| value));
        values.retain(|value| value.len() >= MIN_SECRET);
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    /// The text without these values, and without the user, password or query of any URI.
    pub fn hide(&self, text: &str) -> String {
        let text = self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN));
        let bare = |uri: &Captures<'_>| {
            // In Azure's addresses, that place holds the container.
            let is_azure = ["abfs", "wasb"].iter().any(|scheme| uri[1].starts_with(scheme));
            let container = uri.get(2).map(|user| user.as_str()).filter(|user| is_azure && !user.contains(':'));
            format!("{}://{}{}", &uri[1], container.unwrap_or_default(), &uri[3])
        };
        URI.replace_all(&text, bare).into_owned()
    }
}

/// A jar's address, fit to show.
pub fn uri(text: &str) -> String {
    let Ok(mut url) = Url::parse(text) else { return "the jar".into() };
    url.set_fragment(None);
    Secrets::default().hide(url.as_str()).chars().take(MAX_URI).collect()
}

/// A regular expression for the names of variables that sound secret, such as `AWS_ACCESS_KEY_ID`.
pub(crate) fn secret_name_pattern() -> String {
    let words = SECRET_WORDS.map(|word| word.chars().map(String::from).collect::<Vec<_>>().join("_?"));
    format!("(?i:.*({}).*)", words.join("|"))
}

fn sounds_secret(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    SECRET_WORDS.iter().any(|word| letters.contains(word))
}

//! Keeps credentials out of messages, which end up in status, events and logs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use url::Url;

use crate::config::{FlinkConfig, settings};
use crate::{secret, sql};

const HIDDEN: &str = "***";
/// A shorter value would match ordinary words and numbers.
const MIN_SECRET: usize = 6;
const MAX_URI: usize = 200;
/// A text is searched once for each secret, and this many bytes in all.
const MAX_SEARCHED: usize = 16 << 20;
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

/// The values that a job's configuration and arguments hold under a name that sounds secret.
#[derive(Clone, Default)]
pub struct Secrets(BTreeSet<String>);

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
        let mut values: BTreeSet<String> =
            secret.flat_map(|(_, value)| [value.trim().to_owned(), value.trim().replace('\n', " ")]).collect();
        values.extend(config.get(&settings::ARTIFACTS_HTTP_HEADERS).into_iter().flatten().map(|(_, value)| value));
        values.retain(|value| value.len() >= MIN_SECRET);
        Self(values)
    }

    /// The text without these values, and without the user, password or query of any URI. One that is too long
    /// to search for all of them is cut short.
    pub fn hide(&self, text: &str) -> String {
        let end = text.floor_char_boundary(MAX_SEARCHED / self.0.len().max(1));
        let mut shown = self.masked(text, end);
        if end < text.len() {
            // In half a URI, the user and password would pass for a host and port.
            let whole_words = shown.trim_end_matches(|c: char| !c.is_whitespace());
            shown = format!("{whole_words}…");
        }
        let bare = |uri: &Captures<'_>| {
            // In Azure's addresses, that place holds the container.
            let is_azure = ["abfs", "wasb"].iter().any(|scheme| uri[1].starts_with(scheme));
            let container = uri.get(2).map(|user| user.as_str()).filter(|user| is_azure && !user.contains(':'));
            format!("{}://{}{}", &uri[1], container.unwrap_or_default(), &uri[3])
        };
        URI.replace_all(&shown, bare).into_owned()
    }

    /// The text up to `end`, without any value that begins there, even one that goes on past it.
    fn masked(&self, text: &str, end: usize) -> String {
        let mut is_secret = vec![false; end];
        for secret in &self.0 {
            let searched = &text[..text.floor_char_boundary(end + secret.len())];
            for (start, _) in searched.match_indices(secret.as_str()) {
                is_secret[start.min(end)..end.min(start + secret.len())].fill(true);
            }
        }
        let mut shown = String::new();
        for (at, c) in text[..end].char_indices() {
            if !is_secret[at] {
                shown.push(c);
            } else if at == 0 || !is_secret[at - 1] {
                shown.push_str(HIDDEN);
            }
        }
        shown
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_that_overlap_are_hidden_whole() {
        let config: FlinkConfig = [("token", "abcdéfgh"), ("password", "fghijk")].into_iter().collect();
        assert_eq!(Secrets::of(&config, &[]).hide("abcdéfghijk, é, fghijk"), "***, é, ***");
    }

    #[test]
    fn a_text_too_long_for_its_secrets_is_cut_without_showing_part_of_one() {
        let config: FlinkConfig = (0..4096).map(|n| (format!("token.{n}"), format!("hunter two {n:04}"))).collect();
        let secrets = Secrets::of(&config, &[]);
        // The cut falls eight bytes after this.
        let head = "x ".repeat((MAX_SEARCHED / 4096 - 8) / 2);
        for across in ["hunter two 0007", "s3://me:key@bucket"] {
            assert_eq!(secrets.hide(&format!("{head}{across} {head}")), format!("{head}…"));
        }
    }
}

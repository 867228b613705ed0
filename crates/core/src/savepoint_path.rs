//! Compares savepoints' paths, which users and Flink spell differently.

/// The scheme is left out, since one file system may have several, such as `s3` and `s3a`.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    let path = path.trim();
    let rest = path.split_once(":/").map_or(path, |(_, rest)| rest);
    rest.split('/').filter(|part| !["", ".", "_metadata"].contains(part))
}

pub fn is_same(one: &str, other: &str) -> bool {
    parts(one).eq(parts(other))
}

/// One spelling for all that are the same, to index by.
pub fn canonical(path: &str) -> String {
    Vec::from_iter(parts(path)).join("/")
}

pub fn is_within(path: &str, directory: &str) -> bool {
    let mut path = parts(path);
    parts(directory).all(|part| path.next() == Some(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_savepoint_are_the_same() {
        for other in ["file:///sp/one", "/sp/one/", " file:/sp//one/_metadata"] {
            assert!(is_same("file:/sp/one", other) && is_within(other, "file:///sp/"), "{other}");
            assert_eq!(canonical(other), "sp/one");
        }
        assert!(is_same("s3://bucket/one", "s3a://bucket/one"));
        assert!(!is_same("s3://bucket/one", "s3://bucket/one-more") && !is_within("/spare/one", "/sp"));
    }
}

//! Reads a long list a page at a time, so that no reconcile holds a whole namespace.

use kube::api::{ListParams, ObjectList};

use super::code;

pub(super) const PAGE: u32 = 100;

/// Shows `visit` every object that `list` has. A kind without its CRD has none.
pub async fn visit_all<O: Clone, Page: Future<Output = kube::Result<ObjectList<O>>>>(
    list: impl Fn(ListParams) -> Page,
    mut visit: impl FnMut(&O),
) -> kube::Result<()> {
    let mut params = ListParams::default().limit(PAGE);
    loop {
        let page = match list(params.clone()).await {
            Err(error) if code(&error) == Some(404) && params.continue_token.is_none() => return Ok(()),
            page => page?,
        };
        page.iter().for_each(&mut visit);
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use kube::core::Status;
    use serde_json::json;

    use super::*;

    /// Each page is its items, or the code that it is refused with.
    async fn read(pages: &[Result<&[u8], u16>]) -> Result<Vec<u8>, Option<u16>> {
        let list = |params: ListParams| async move {
            let number = params.continue_token.map_or(0, |token| token.parse().unwrap());
            let next = if number + 1 < pages.len() { (number + 1).to_string() } else { String::new() };
            let items = pages[number].map_err(|code| kube::Error::Api(Status { code, ..Status::default() }.into()))?;
            Ok(serde_json::from_value(json!({ "metadata": { "continue": next }, "items": items })).unwrap())
        };
        let mut seen = Vec::new();
        visit_all(list, |item: &u8| seen.push(*item)).await.map_err(|error| code(&error))?;
        Ok(seen)
    }

    #[tokio::test]
    async fn every_page_is_read_even_after_an_empty_one() {
        assert_eq!(read(&[Ok(&[1, 2]), Ok(&[]), Ok(&[3])]).await, Ok(vec![1, 2, 3]));
    }

    #[tokio::test]
    async fn a_list_that_breaks_off_is_not_taken_for_the_whole() {
        assert_eq!(read(&[Err(404)]).await, Ok(vec![]));
        for code in [404, 410] {
            assert_eq!(read(&[Ok(&[1]), Err(code)]).await, Err(Some(code)));
        }
    }
}

//! Filtering memories by source. A path matches everything under it, and so does a URL that ends in `/`.
//! The SQL functions `is_within` and `imported_file` implement the same rule.

/// Recall cannot filter by a folder that is nested deeper than this.
const FOLDERS_MAX: usize = 64;

/// Unlike a path, a URL without a final `/` does not match the pages under it.
fn is_url(source: &str) -> bool {
    source.contains("://") && !source.starts_with("file://")
}

/// The key that a filter by `source` looks up.
pub fn key(source: &str) -> String {
    if is_url(source) { source.into() } else { format!("{}/", source.trim_end_matches('/')) }
}

/// The keys that find a memory with this source.
pub fn keys(source: &str) -> Vec<String> {
    if source.is_empty() {
        return Vec::new();
    }
    let folders = source.match_indices('/').filter_map(|(at, _)| source.get(..=at));
    // A scheme such as `https://` is not a folder.
    let folders = folders.filter(|it| !it.trim_end_matches('/').ends_with(':')).take(FOLDERS_MAX);
    folders.map(String::from).chain([format!("{source}/")]).chain(is_url(source).then(|| source.into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(filter: &str, source: &str) -> bool {
        keys(source).contains(&key(filter))
    }

    #[test]
    fn a_folder_matches_everything_under_it() {
        for filter in ["/notes", "/notes/", "/notes/old", "/notes/old/keys.md"] {
            assert!(finds(filter, "/notes/old/keys.md"), "{filter}");
        }
    }

    #[test]
    fn a_prefix_of_a_folder_name_does_not_match() {
        assert!(!finds("/notes", "/notes-2024/keys.md"));
    }

    #[test]
    fn a_scheme_alone_finds_only_itself() {
        assert!(finds("tool://", "tool://"));
        assert!(!finds("tool://", "tool://notes/keys.md"));
    }

    #[test]
    fn a_url_is_a_folder_only_with_a_final_slash() {
        let page = "https://wiki.example.test/team/rota";
        assert!(finds(page, page));
        assert!(finds("https://wiki.example.test/team/", page));
        assert!(!finds("https://wiki.example.test/team", page));
    }
}

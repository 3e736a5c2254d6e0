//! The OpenAPI document, its page and the manual agree with the code.

use std::{collections::BTreeMap, fs};

use cg_domain::access::policy::Visibility;
use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{App, Home, send};

#[test]
fn the_committed_openapi_document_is_the_generated_one() {
    let is_current = Home::new(&[]).cg(&["openapi"]) == include_str!("../../../docs/openapi.json");
    assert!(is_current, "run `cargo run -- openapi > docs/openapi.json`, and review the difference");
}

/// The generator keeps one schema for each name, and silently drops the others. So this reads the source.
#[test]
fn no_two_types_share_a_schema_name() {
    let declared = r"(?:named_enum! \{|ToSchema for|#\[derive\(.*ToSchema.*)((?:\s*(?:#\[|//).*)*)\s*(?:pub\S* )?(?:struct |enum )?(\w+)";
    let declared = Regex::new(declared).unwrap();
    let renamed = Regex::new(r"\bas = (\w+)").unwrap();
    let mut files = BTreeMap::<String, Vec<_>>::new();
    let paths = ignore::Walk::new(env!("CARGO_MANIFEST_DIR")).map(|entry| entry.unwrap().into_path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "rs")) {
        for found in declared.captures_iter(&fs::read_to_string(&path).unwrap()) {
            let name = renamed.captures(&found[1]).map_or(found[2].into(), |it| it[1].into());
            files.entry(name).or_default().push(path.clone());
        }
    }
    let shared = Vec::from_iter(files.iter().filter(|(_, files)| files.len() > 1));
    assert!(shared.is_empty(), "give one of each `#[schema(as = …)]`: {shared:#?}");

    let document: Value = serde_json::from_str(include_str!("../../../docs/openapi.json")).unwrap();
    // Ids come from a macro, and the rest of a generic type's name from its argument.
    let names = document["components"]["schemas"].as_object().unwrap().keys().filter(|name| !name.ends_with("Id"));
    let unseen = Vec::from_iter(names.filter(|name| !files.contains_key(name.split('_').next().unwrap())));
    assert!(unseen.is_empty(), "this test does not find where these are declared: {unseen:?}");
}

#[test]
fn the_document_spells_enums_as_the_wire_does() {
    let document: Value = serde_json::from_str(include_str!("../../../docs/openapi.json")).unwrap();
    assert_eq!(document["components"]["schemas"]["Visibility"]["enum"], json!(Visibility::ALL));
}

#[test]
fn the_manual_lists_every_error_code() {
    for code in cg_domain::Code::ALL {
        let row = format!("| {} | `{}` | {} |", code.status(), code.name(), code.meaning());
        assert!(include_str!("../../../docs/api.md").contains(&row), "docs/api.md lacks\n{row}");
    }
}

#[test]
fn the_manual_lists_every_setting() {
    for (name, _) in cg_config::DEFAULTS.lines().filter_map(|line| line.trim_start_matches("# ").split_once(" = ")) {
        assert!(
            include_str!("../../../docs/configuration.md").contains(&format!("`CG_{}`", name.to_uppercase())),
            "{name}"
        );
    }
}

#[test]
fn the_api_page_loads_nothing_from_other_sites() {
    let app = App::hosted();
    let get = |path: &str| send(app.request(Method::GET, path));
    let page = get("/docs").text;
    let links = page.split(['"']).filter(|part| [".js", ".css", ".png"].iter().any(|end| part.ends_with(end)));
    let statuses: Vec<_> = links.map(|link| get(&format!("/docs/{}", link.trim_start_matches("./"))).status).collect();
    assert!(statuses.len() > 2, "{page}");
    assert!(statuses.iter().all(|status| *status == 200), "{page}");
    assert!(!page.contains("://"), "{page}");
    assert!(get("/docs/swagger-initializer.js").text.contains("/openapi.json"));
}

use reqwest::Method;

use crate::support::{App, Home, send};

#[test]
fn the_committed_openapi_document_is_the_generated_one() {
    let is_current = Home::new(&[]).cg(&["openapi"]) == include_str!("../../docs/openapi.json");
    assert!(is_current, "run `cargo run -- openapi > docs/openapi.json`, and review the difference");
}

#[test]
fn the_manual_has_every_error_code_and_setting() {
    for code in cg_domain::Code::ALL {
        let row = format!("| {} | `{}` | {} |", code.status(), code.name(), code.meaning());
        assert!(include_str!("../../docs/api.md").contains(&row), "docs/api.md lacks\n{row}");
    }
    for (name, _) in cg_config::DEFAULTS.lines().filter_map(|line| line.trim_start_matches("# ").split_once(" = ")) {
        assert!(
            include_str!("../../docs/configuration.md").contains(&format!("`CG_{}`", name.to_uppercase())),
            "{name}"
        );
    }
}

#[test]
fn the_api_page_comes_from_the_service_alone() {
    let app = App::hosted();
    let get = |path: &str| send(app.request(Method::GET, path));
    let page = get("/docs").text;
    let links = page.split(['"']).filter(|part| [".js", ".css", ".png"].iter().any(|end| part.ends_with(end)));
    let statuses: Vec<_> = links.map(|link| get(&format!("/docs/{}", link.trim_start_matches("./"))).status).collect();
    assert!(statuses.len() > 2 && statuses.iter().all(|status| *status == 200) && !page.contains("://"), "{page}");
    assert!(get("/docs/swagger-initializer.js").text.contains("/openapi.json"));
}

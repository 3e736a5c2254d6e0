use uuid::Uuid;

use super::*;
use crate::memories::claim;

fn entities(memory: &str) -> Vec<Entity> {
    claim::extract(memory, Uuid::nil).into_iter().flat_map(|claim| claim.entities).collect()
}

#[track_caller]
fn check(memory: &str, names: &[&str]) {
    assert_eq!(Vec::from_iter(entities(memory).into_iter().map(|it| it.name)), names, "{memory}");
}

#[track_caller]
fn check_keys(memory: &str, keys: &[&str]) {
    assert_eq!(Vec::from_iter(entities(memory).into_iter().map(|it| it.key)), keys, "{memory}");
}

#[track_caller]
fn check_kind(memory: &str, kind: &str) {
    assert_eq!(Vec::from_iter(entities(memory).into_iter().map(|it| it.kind)), [kind], "{memory}");
}

#[test]
fn capitalised_words_and_acronyms_are_entities() {
    check("Yesterday Acme Corp told Dr. Okafor about Dana's AWS bill", &["Acme Corp", "Okafor", "Dana", "AWS"]);
}

#[test]
fn markup_and_first_words_are_not_entities() {
    check(
        "Each node needs [Meilisearch](configuration.md#search). Able to lead projects. See Dana Reyes for Postgres.",
        &["Meilisearch", "Dana Reyes", "Postgres"],
    );
}

#[test]
fn a_common_word_that_opens_a_sentence_is_not_an_entity() {
    check("The lunch is ready. It is hot. I'm in. Parcels leave at noon. Tidied up. Moreover, it rained.", &[]);
    check("Defrost the freezer. Mark the date. Long-term plans wait. Note: Skilled in sales.", &[]);
}

#[test]
fn a_name_may_open_a_sentence() {
    for name in ["Postgres", "Redis", "Dana", "Mark", "Heron", "Kestrel", "Norland Freight", "Blue Harbor", "New York"]
    {
        check(&format!("{name} pays at dawn."), &[name]);
    }
}

#[test]
fn an_opening_verb_is_no_part_of_a_name() {
    check("Install Docker first. Visited Oslo. Ask Norland Freight.", &["Docker", "Oslo", "Norland Freight"]);
}

#[test]
fn a_common_opener_is_a_name_if_the_memory_capitalises_it_elsewhere() {
    check("Search runs at night.", &[]);
    check("Search runs at night. Dana owns Search.", &["Search", "Dana", "Search"]);
}

#[test]
fn a_department_is_a_name_as_a_subject() {
    check("Billing runs on Kestrel. Billing address on file.", &["Billing", "Kestrel"]);
}

#[test]
fn a_rare_opener_is_no_name_if_the_memory_has_it_in_lower_case() {
    check("Kiln doors stay shut. Never open the kiln.", &[]);
}

#[test]
fn title_case_makes_no_name() {
    check("# Getting Started With Backups\n\n**Known Issues And Limits**", &[]);
    check("## Deploying Kestrel To Production\n\n## Acme Corp Renewal Notes", &["Kestrel", "Acme Corp"]);
}

#[test]
fn names_are_read_without_markup() {
    check(
        "Ask **Dana** _Reyes_ about [[People/Omar Haddad|Omar]] and [[Kestrel]].",
        &["Dana Reyes", "Omar", "Kestrel"],
    );
    check("It is <b>Heron</b>, at https://example.test/Wiki/Page or <a href=\"X\">Docs</a>.", &["Heron"]);
    check("See [Tokens](identity.md#tokens) and [Getting Started](Start.md).", &[]);
}

#[test]
fn cells_and_labels_open_a_clause() {
    check("| Owner | Status |\n|---|---|\n| Dana Reyes | Waiting for parts |", &["Dana Reyes"]);
    check("User: Thinking of Oslo.\nAssistant: Sounds good.", &["Oslo"]);
    check(
        "Full Name: Dana Reyes; EAN: 7; Employer: Norland Freight; State: Active",
        &["Dana Reyes", "Norland Freight"],
    );
}

#[test]
fn a_cell_may_hold_only_a_name() {
    check("| Li Wei | Blue Harbor | San Francisco | Senior Engineer |", &["Li Wei", "Blue Harbor", "San Francisco"]);
}

#[test]
fn a_quoted_title_is_one_name() {
    check("We sang \"Time to Go Home\" twice.", &["Time to Go Home"]);
}

#[test]
fn coined_spellings_are_names() {
    for name in ["37signals", "payment_service", "iOS", "Node.js", "C++", "GitHub", "OPS-2291"] {
        check(&format!("We rely on {name} now."), &[name]);
    }
    check("It calls `payment_service` first.", &["payment_service"]);
}

#[test]
fn code_files_and_quantities_are_not_names() {
    check("Set `max_depth`, user_id and CG_PORT in Cargo.toml or /etc/App, then run `Make All` on v1.2.3.", &[]);
    check("It takes 30seconds and 5 GB per API call in Q3, so NEVER use DELETE.", &[]);
}

#[test]
fn small_words_join_the_parts_of_a_name() {
    for name in ["Bank of America", "Ludwig van Beethoven", "J. R. Hale", "Procter & Gamble"] {
        check(&format!("{name} called."), &[name]);
    }
    check("We met Dana of Acme.", &["Dana", "Acme"]);
}

#[test]
fn dates_are_not_names() {
    check("On Monday Dana leaves until March 3. June owns the rota.", &["Dana", "June"]);
}

#[test]
fn an_entity_is_listed_once_whatever_its_case() {
    check("Oslo, Bergen (Norway) and OSLO", &["Oslo", "Bergen", "Norway"]);
}

#[test]
fn a_number_joins_a_name_only_if_it_identifies_it() {
    check("Room 14 runs Postgres 16", &["Room 14", "Postgres"]);
    check("Cold room 14 is by Loading bay 2, and Dana bought 3", &["Cold room 14", "Loading bay 2", "Dana"]);
}

#[test]
fn a_short_form_has_the_key_of_its_full_name() {
    check_keys("Dana Reyes joined. Reyes leads. Ask Dana.", &["dana reyes"; 3]);
    check_keys("Acme pays late. We bill Acme Corp.", &["acme corp"; 2]);
    check_keys("The World Health Organization (WHO) met. WHO agreed.", &["world health organization"; 2]);
}

#[test]
fn a_short_form_keeps_its_own_name() {
    check("Dana Reyes joined. Reyes leads.", &["Dana Reyes", "Reyes"]);
}

#[test]
fn a_doubtful_short_form_keeps_its_own_key() {
    check_keys("Dana Reyes met Dana Lund. Dana left.", &["dana reyes", "dana lund", "dana"]);
    check_keys("Heute ruft der Kunde Brandl an. Wo ist der Kunde?", &["kunde brandl", "kunde"]);
    check_keys("We use Google Cloud. Google is big.", &["google cloud", "google"]);
}

#[test]
fn a_type_needs_plain_evidence() {
    check_kind("Ask Ms. Okafor.", "person");
    check_kind("Dana Reyes called.", "person");
    check_kind("It is from Acme, Inc.", "company");
    check_kind("Bank of America called.", "organization");
    for name in ["San Francisco", "Norland Freight", "Victoria Station", "Grace Period"] {
        check_kind(&format!("We spoke about {name}."), "topic");
    }
}

#[test]
fn another_languages_stop_words_are_not_names() {
    check("Wir fahren mit Anneke nach Köln.", &["Anneke", "Köln"]);
    check("Мы были там, где живёт Анна.", &["Анна"]);
}

#[test]
fn a_name_ends_at_a_script_without_spaces() {
    check("我们使用Redis和Postgres", &["Redis", "Postgres"]);
}

#[test]
fn a_masked_secret_is_not_an_entity() {
    check("It uses [REDACTED:github_token]", &[]);
}

#[test]
fn an_entity_id_depends_only_on_the_org_and_the_folded_name() {
    let id = |name, org| find(name)[0].id(&OrgId::stored(org));
    assert_eq!(id("ACME Corp", "one"), id("Acme  Corp", "one"));
    assert_ne!(id("Acme Corp", "one"), id("Acme Corp", "two"));
}

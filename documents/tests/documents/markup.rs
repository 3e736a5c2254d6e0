use cg_documents::Format::{AsciiDoc, Org, Rst};

use crate::check;

#[test]
fn rst_tildes_underline_a_heading() {
    check(Rst, "Plan\n====\n\nSteps\n~~~~~\n\nGo.\n", "---\ntitle: \"Plan\"\n---\n\n# Plan\n\n## Steps\n\nGo.");
}

#[test]
fn rst_literal_blocks_are_fenced() {
    check(Rst, "Run::\n\n    # build\n    make\n\nDone.", "Run:\n\n```\n# build\nmake\n```\n\nDone.");
}

#[test]
fn rst_directives_may_be_upper_case() {
    check(Rst, ".. CODE-BLOCK:: sh\n   :linenos:\n\n   make\n\n.. NOTE:: Slow.", "```sh\nmake\n```\n\nNote: Slow.");
}

#[test]
fn rst_includes_are_not_followed() {
    check(Rst, ".. include:: Cargo.toml\n\n.. a comment\n\nText", "Text");
}

#[test]
fn rst_inline_markup_keeps_its_text() {
    check(
        Rst,
        "**Call** :func:`~run` with ``a_b``, see `docs <x.html>`_, 2 * 3 * 4.",
        "Call `run` with `a_b`, see docs, 2 * 3 * 4.",
    );
}

#[test]
fn rst_lists_nest() {
    check(Rst, "#. One\n   more\n\n   * Inner\n\n#. Two", "1. One more\n   - Inner\n2. Two");
}

#[test]
fn rst_grid_tables_are_read() {
    check(
        Rst,
        "+---------+------+\n| Service | Port |\n+=========+======+\n| Gateway | 8443 |\n+---------+------+",
        "| Service | Port |\n| --- | --- |\n| Gateway | 8443 |",
    );
}

#[test]
fn rst_simple_tables_are_read() {
    check(
        Rst,
        "======= ====\nService Port\n======= ====\nGateway 8443\n======= ====",
        "| Service | Port |\n| --- | --- |\n| Gateway | 8443 |",
    );
}

#[test]
fn rst_list_tables_are_read() {
    check(
        Rst,
        ".. list-table::\n   :header-rows: 1\n\n   * - Service\n     - Port\n   * - Gateway\n     - 8443",
        "| Service | Port |\n| --- | --- |\n| Gateway | 8443 |",
    );
}

#[test]
fn asciidoc_header_gives_front_matter() {
    check(
        AsciiDoc,
        "= Q&A\nDana\nv1, 2025-03-14\n\n== Steps\n\nGo.",
        "---\ntitle: \"Q&A\"\ndate: \"2025-03-14\"\n---\n\n# Q&A\n\n## Steps\n\nGo.",
    );
}

#[test]
fn asciidoc_listings_are_kept_as_written() {
    check(AsciiDoc, "[source,sh]\n----\n# build\n\nnote: slow\n----", "```sh\n# build\n\nnote: slow\n```");
}

#[test]
fn asciidoc_keywords_may_be_in_any_case() {
    check(AsciiDoc, "[SOURCE,sh]\n----\nmake\n----\n\n[note]\nSlow.", "```sh\nmake\n```\n\nNote: Slow.");
}

#[test]
fn asciidoc_includes_are_not_followed() {
    check(AsciiDoc, "include::Cargo.toml[]", "Cargo.toml");
}

#[test]
fn asciidoc_tables_are_read() {
    check(
        AsciiDoc,
        "|===\n|Service |Port\n\n|Gateway |8443\n|===",
        "| Service | Port |\n| --- | --- |\n| Gateway | 8443 |",
    );
}

#[test]
fn org_keywords_give_front_matter() {
    check(
        Org,
        "#+TITLE: Plan\n#+date: <2025-03-14 Fri>\n\nSet max_age.",
        "---\ntitle: \"Plan\"\ndate: \"2025-03-14\"\n---\n\nSet max_age.",
    );
}

#[test]
fn org_tasks_keep_their_state() {
    check(
        Org,
        "* TODO Renew :ops:\nDEADLINE: <2025-03-14 Fri>\n- [X] Ask",
        "# TODO Renew\n\nDeadline: 2025-03-14 Fri\nTags: ops\n\n- [x] Ask",
    );
}

#[test]
fn org_blocks_may_be_in_any_case() {
    check(Org, "#+begin_src sh\n# a\n#+end_src\n#+BEGIN_SRC sh\nb\n#+END_SRC", "```sh\n# a\n```\n\n```sh\nb\n```");
}

#[test]
fn org_includes_are_not_followed() {
    check(Org, "#+INCLUDE: \"Cargo.toml\"\n# a comment\nText", "Text");
}

#[test]
fn org_tables_are_read() {
    check(
        Org,
        "| Service | Port |\n|---+---|\n| Gateway | 8443 |",
        "| Service | Port |\n| --- | --- |\n| Gateway | 8443 |",
    );
}

#[test]
fn org_footnotes_are_kept() {
    check(Org, "Paid.[fn:1]\n\n[fn:1] In euros.", "Paid.[fn:1]\n\n[fn:1] In euros.");
}

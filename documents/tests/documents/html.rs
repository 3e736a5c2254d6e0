use cg_documents::Format::Html;

use crate::check;

#[test]
fn the_head_gives_front_matter() {
    check(
        Html,
        "<title>A \"plan\"</title><meta name=date content=2025-03-14T09:00:00Z><p>Text",
        "---\ntitle: \"A \\\"plan\\\"\"\ndate: \"2025-03-14\"\n---\n\nText",
    );
}

#[test]
fn tags_may_be_upper_case() {
    check(Html, "<H2>Tools</H2>\n<UL><LI>Stripe</UL>", "## Tools\n\n- Stripe");
}

#[test]
fn prose_is_not_escaped() {
    check(
        Html,
        "<p><b>Set</b> max_age * 2 [days], see <a href=/x>the\nguide</a>.",
        "Set max_age * 2 [days], see the guide.",
    );
}

#[test]
fn a_paragraph_cannot_become_a_heading() {
    check(Html, "<p># of seats", "\\# of seats");
}

#[test]
fn the_site_is_left_out() {
    check(
        Html,
        concat!(
            "<nav>Home</nav><div class=cookie-banner>We use cookies</div><script>x()</script><p>",
            "Dana owns billing, and approves every refund above two thousand euros.</p><footer>Legal</footer>",
        ),
        "Dana owns billing, and approves every refund above two thousand euros.",
    );
}

#[test]
fn only_the_main_part_is_read() {
    check(
        Html,
        concat!(
            "<h1>Billing</h1><div>Press S</div><main><p>",
            "Dana owns billing, and approves every refund above two thousand euros.</p></main>",
        ),
        "# Billing\n\nDana owns billing, and approves every refund above two thousand euros.",
    );
}

#[test]
fn a_section_named_navigation_is_kept() {
    check(
        Html,
        concat!(
            "<section id=navigation><h2>Navigation</h2>Use maps.</section><p>",
            "Dana owns billing, and approves every refund above two thousand euros.</p>",
        ),
        "## Navigation\n\nUse maps.\n\nDana owns billing, and approves every refund above two thousand euros.",
    );
}

#[test]
fn code_keeps_its_lines() {
    check(Html, "<pre><code class=language-sh># build\n  make</code></pre>", "```sh\n# build\n  make\n```");
}

#[test]
fn a_nested_list_may_follow_its_parent() {
    check(Html, "<ul><li>a</ul><ul><ul><li>b</ul></ul><ul><li>c</ul>", "- a\n  - b\n- c");
}

#[test]
fn a_merged_cell_is_repeated_in_each_row() {
    check(
        Html,
        "<table><tr><th>Team<th>Name<tr><td rowspan=2>North<td>Dana<tr><td>Tom</table>",
        "| Team | Name |\n| --- | --- |\n| North | Dana |\n| North | Tom |",
    );
}

#[test]
fn a_layout_table_gives_its_blocks() {
    check(Html, "<table><tr><td><h1>Plan</h1><td>One<tr><td>Two<td></table>", "# Plan\n\nOne\n\nTwo");
}

#[test]
fn struck_text_stays_marked() {
    check(Html, "<p>Due <del>Monday</del> Friday", "Due ~~Monday~~ Friday");
}

#[test]
fn a_script_may_close_itself() {
    check(Html, "<script src=a.js /><p>Text", "Text");
}

//! Org files, by way of HTML.

use orgize::ParseConfig;
use orgize::ast::Headline;
use orgize::config::UseSubSuperscript;
use orgize::export::{Container, Event, HtmlEscape, HtmlExport, TraversalContext, Traverser};
use orgize::rowan::ast::AstNode;
use regex::Captures;

use crate::markdown::{self, FrontMatter};
use crate::{Document, html, pattern};

pub fn read(text: &str) -> Result<Document, String> {
    // Otherwise the end of every snake_case name is a subscript.
    let config = ParseConfig { use_sub_superscript: UseSubSuperscript::Nil, ..ParseConfig::default() };
    let org = config.parse(usual_case(text));
    let keyword = |name: &str| {
        org.keywords().find(|keyword| keyword.key().eq_ignore_ascii_case(name)).map(|found| found.value().to_string())
    };
    let front = FrontMatter {
        modified: None,
        title: keyword("title"),
        date: keyword("date").filter(|date| !date.contains("{{{")),
    };
    let mut export = Export::default();
    org.traverse(&mut export);
    Ok(markdown::document(front, &html::fragment(&export.html.finish())?))
}

/// Org ignores the case of its keywords, and the parser does not always.
fn usual_case(text: &str) -> String {
    let keyword = pattern!(r"(?im)^[ \t]*(#\+(begin_\w+|end_\w+|caption:|name:|results:)|:(properties|logbook|end):$)");
    // The first line may hold settings for Emacs.
    let text = pattern!(r"\A(.*?)-\*-.*-\*-").replace(text, "$1");
    let mut text =
        keyword.replace_all(&text, |found: &Captures| found.get_match().as_str().to_uppercase()).into_owned();
    text.push('\n');
    text
}

/// The library's HTML export, with what it leaves out put back.
#[derive(Default)]
struct Export {
    html: HtmlExport,
    /// The box of a list item, until its first paragraph starts.
    checkbox: Option<String>,
}

impl Export {
    fn text(&mut self, text: &str) {
        self.html.push_str(HtmlEscape(text).to_string());
    }

    fn code(&mut self, language: &str, code: &str) {
        let lines: Vec<&str> = code.lines().collect();
        let code = markdown::dedent(&lines).join("\n");
        self.html.push_str(format!("<pre class=\"language-{}\">{}</pre>", HtmlEscape(language), HtmlEscape(code)));
    }

    fn headline(&mut self, headline: &Headline, context: &mut TraversalContext) {
        let level = headline.level().min(6);
        self.html.push_str(format!("<h{level}>"));
        if let Some(state) = headline.todo_keyword() {
            self.text(&format!("{} ", &*state));
        }
        for element in headline.title() {
            self.element(element, context);
        }
        self.html.push_str(format!("</h{level}><p>"));
        let times =
            [("Scheduled", headline.scheduled()), ("Deadline", headline.deadline()), ("Closed", headline.closed())];
        for (name, time) in times {
            if let Some(time) = time {
                self.text(&format!("{name}: {}", time.raw().trim_matches(['<', '>', '[', ']'])));
                self.html.push_str("<br>");
            }
        }
        let tags: Vec<String> = headline.tags().map(|tag| tag.to_string()).collect();
        if !tags.is_empty() {
            self.text(&format!("Tags: {}", tags.join(", ")));
            self.html.push_str("<br>");
        }
        for (name, value) in headline.properties().iter().flat_map(|drawer| drawer.iter()) {
            let name = name.to_lowercase();
            if !matches!(name.as_str(), "id" | "custom_id" | "unnumbered") && !name.starts_with("export_") {
                self.text(&format!("{name}: {}", &*value));
                self.html.push_str("<br>");
            }
        }
        self.html.push_str("</p>");
    }
}

impl Traverser for Export {
    fn event(&mut self, event: Event, context: &mut TraversalContext) {
        match event {
            Event::Enter(Container::Headline(headline)) if headline.is_commented() => context.skip(),
            Event::Enter(Container::Headline(headline)) => self.headline(&headline, context),
            Event::Enter(Container::SourceBlock(block)) => {
                self.code(block.language().as_deref().unwrap_or_default(), &block.value());
                context.skip();
            }
            Event::Enter(Container::FixedWidth(block)) => {
                self.code("", &block.value());
                context.skip();
            }
            Event::Enter(Container::ListItem(item)) => {
                self.checkbox = item.checkbox().map(|state| format!("[{}] ", state.to_lowercase()));
                self.html.event(Event::Enter(Container::ListItem(item)), context);
            }
            Event::Enter(Container::Paragraph(_)) => {
                let checkbox = self.checkbox.take().unwrap_or_default();
                self.html.push_str("<p>");
                self.text(&checkbox);
            }
            Event::Enter(Container::FnRef(note)) => {
                self.text(&note.syntax().to_string());
                context.skip();
            }
            Event::Enter(Container::FnDef(note)) => {
                self.html.push_str(format!("<p>{}</p>", HtmlEscape(note.syntax().to_string())));
                context.skip();
            }
            Event::Enter(Container::Drawer(drawer)) if &*drawer.name() == "LOGBOOK" => context.skip(),
            Event::Enter(
                Container::PropertyDrawer(_)
                | Container::Comment(_)
                | Container::CommentBlock(_)
                | Container::ExportBlock(_),
            ) => context.skip(),
            Event::Timestamp(time) => self.text(&time.raw().replace(['<', '>', '[', ']'], "")),
            Event::Macros(call) => self.text(&call.syntax().to_string()),
            Event::InlineSrc(code) => self.text(&markdown::code_span(&code.value())),
            Event::LatexFragment(formula) => self.text(&formula.syntax().to_string()),
            event => self.html.event(event, context),
        }
    }
}

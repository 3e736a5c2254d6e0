//! The command list of `cg --help`. clap lists commands in one column with no headings, so this lays them out itself.

use clap::{Command, CommandFactory};

use super::Cli;

/// Every command, under its heading.
const HEADINGS: &[(&str, &[&str])] = &[
    ("Memories", &["store", "import", "sources", "memories", "edit", "forget", "history", "claims"]),
    ("End users", &["users"]),
    ("Recall", &["recall", "pack", "explain", "relate", "eval", "reindex"]),
    (
        "Coding tools and sessions",
        &[
            "init",
            "doctor",
            "hook",
            "mcp",
            "session",
            "checkpoint",
            "resume",
            "context-diff",
            "memdir",
            "verify",
            "capabilities",
        ],
    ),
    ("Workflows", &["workflow"]),
    ("Evolution", &["evolve", "feedback", "link", "evidence", "expand", "scopes", "skills", "tools"]),
    ("Trust", &["summary", "sentinel", "discover"]),
    ("Live updates", &["watch", "notifications", "follow", "unfollow", "following", "followers", "feed"]),
    ("Payments", &["offers", "buy", "purchases", "payout"]),
    ("Identity", &["auth", "agents", "keys", "people"]),
    ("Orgs and federation", &["org", "usage", "audit", "policy", "export", "admin", "federation"]),
    (
        "The service",
        &["console", "demo", "serve", "start", "status", "stop", "jobs", "backup", "restore", "openapi", "completions"],
    ),
];

/// The commands that are listed without `--all`.
const COMMON: [&str; 21] = [
    "store", "import", "memories", "edit", "forget", "history", "recall", "pack", "explain", "init", "doctor", "users",
    "session", "auth", "agents", "keys", "console", "demo", "serve", "status", "stop",
];

const COLUMNS_WITHOUT_TERMINAL: usize = 100;

/// Prints a usage error or a help page, and exits. The list is built only here, so it does not slow other commands.
pub fn exit(error: clap::Error) -> ! {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let is_help = |word| ["help", "--help", "-h"].iter().any(|it| word == it);
    let wants_all = arguments.len() == 2 && arguments.iter().any(is_help) && arguments.contains(&"--all".into());
    let parsed = match wants_all {
        true => with_command_list(true).try_get_matches_from(["cg", "--help"]),
        false => with_command_list(false).try_get_matches(),
    };
    parsed.err().unwrap_or(error).exit()
}

/// The names of the commands that people run.
fn shown(cli: &Command) -> impl Iterator<Item = &str> {
    cli.get_subcommands().filter(|command| !command.is_hide_set()).map(Command::get_name)
}

fn with_command_list(all: bool) -> Command {
    let cli = Cli::command();
    let header = cli.get_styles().get_header();
    let literal = cli.get_styles().get_literal();
    let is_listed = |name: &str| all || COMMON.contains(&name);
    let names = shown(&cli);
    let width = names.filter(|name| is_listed(name)).map(str::len).max().unwrap_or(0);
    let mut list = String::new();
    for (heading, names) in HEADINGS.iter().filter(|(_, names)| names.iter().any(|name| is_listed(name))) {
        list += &format!("{header}{heading}:{header:#}\n");
        for command in names.iter().filter(|name| is_listed(name)).filter_map(|name| cli.find_subcommand(name)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            list += &format!("  {literal}{:width$}{literal:#}  {}\n", command.get_name(), wrapped(&about, width + 4));
        }
        list.push('\n');
    }
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{list}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    let mut footer = "`cg COMMAND --help` describes a command.".to_owned();
    if !all {
        footer += &format!(" `cg help --all` lists all {} commands.", shown(&cli).count());
    }
    cli.help_template(template).after_help(footer)
}

/// Wraps a text that starts at the column `indent` to the terminal's width.
fn wrapped(text: &str, indent: usize) -> String {
    let columns = console::Term::stdout().size_checked().map_or(COLUMNS_WITHOUT_TERMINAL, |(_, it)| it.into());
    let mut lines = Vec::<String>::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if indent + line.len() + word.len() < columns => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines.join(&format!("\n{:indent$}", ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(all: bool) -> Vec<String> {
        let help = with_command_list(all).render_help().to_string();
        let first_words = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        sorted(first_words.filter(|word| word.starts_with(char::is_alphabetic)))
    }

    fn sorted<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let mut names = Vec::from_iter(names.into_iter().map(String::from));
        names.sort();
        names
    }

    #[test]
    fn every_command_is_under_exactly_one_heading() {
        let under_headings = sorted(HEADINGS.iter().flat_map(|(_, names)| names.iter().copied()));
        assert_eq!(under_headings, sorted(shown(&Cli::command())));
    }

    #[test]
    fn the_short_help_lists_the_common_commands() {
        assert_eq!(listed(false), sorted(COMMON));
    }

    #[test]
    fn the_full_help_lists_every_command() {
        assert_eq!(listed(true), sorted(shown(&Cli::command())));
    }
}

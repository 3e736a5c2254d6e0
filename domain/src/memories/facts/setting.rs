//! What surrounds a statement and says what it is about: its file, its row, its speaker and the sentence before it.
//! "The port is 8081" and "The port is 9200" are about different things if they are in two services' READMEs.

use crate::{
    memories::{Memory, claim::VisibleClaim},
    text::{self, outline::speaker_of, terms},
};

/// A subject of at most this many words, with no name, may belong to the sentence before it.
const GENERIC_WORDS_MAX: usize = 4;
/// How much of a claim's opening is looked for in its memory.
const OPENING_CHARS: usize = 40;

#[derive(Debug, Clone)]
pub struct Setting {
    user: Option<String>,
    document: Option<Document>,
    /// For a record of an imported file, a digest of the fields beside its text.
    row: Option<u64>,
    /// Who "I" is, in a conversation.
    speaker: Option<String>,
    /// The first word of substance in the sentence before, if the statement needs it.
    topic: Option<String>,
    /// The statement itself says whom or what it is about.
    has_subject: bool,
}

/// A path without the digits of dates, so that the files of a journal are one document.
#[derive(Debug, Clone, PartialEq)]
struct Document {
    folder: String,
    name: String,
}

impl Setting {
    pub fn of(claim: &VisibleClaim) -> Self {
        let memory = &claim.memory;
        let words = || claim.statement.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let is_personal = words().any(|word| ["i", "my", "me", "mine"].iter().any(|it| word.eq_ignore_ascii_case(it)));
        let subject = words().skip(1).take_while(|word| !super::words::is_copula(word));
        let has_subject = is_personal || subject.into_iter().any(|word| word.starts_with(char::is_uppercase));
        let is_generic = !has_subject && terms::words(&claim.statement).len() <= GENERIC_WORDS_MAX;
        let before = claim.position().checked_sub(1).and_then(|at| memory.claims.get(at)).filter(|_| is_generic);
        Self {
            user: memory.subject_user().map(Into::into),
            document: Document::of(memory),
            row: row(memory),
            speaker: is_personal.then(|| speaker(claim)).flatten(),
            topic: before.and_then(|it| terms::words(&it.statement).into_iter().next()),
            has_subject,
        }
    }

    /// Whether anything around two statements says that they are about different things.
    pub fn tells_apart(&self, other: &Self) -> bool {
        fn differ<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
            one.as_ref().zip(other.as_ref()).is_some_and(|(one, other)| one != other)
        }
        let have_subjects = self.has_subject && other.has_subject;
        let documents = self.document.as_ref().zip(other.document.as_ref());
        self.user != other.user
            || differ(&self.speaker, &other.speaker)
            || differ(&self.topic, &other.topic)
            || documents.is_some_and(|(one, other)| one.folder != other.folder)
            || (!have_subjects && (differ(&self.document, &other.document) || differ(&self.row, &other.row)))
    }
}

impl Document {
    fn of(memory: &Memory) -> Option<Self> {
        let path = memory.source_uri.as_str();
        let (folder, name) = path.rsplit_once(['/', '\\']).unwrap_or(("", path));
        let has_extension = name.rsplit_once('.').is_some_and(|(_, it)| it.starts_with(char::is_alphabetic));
        let is_document = has_extension || !memory.source_metadata.section_refs.is_empty();
        is_document.then(|| Self { folder: undated(folder), name: undated(name) })
    }
}

/// `notes/2025/01-10.md` loses its digits, and `node1.md` keeps its own.
fn undated(path: &str) -> String {
    let parts = path.split(|c: char| !c.is_alphanumeric());
    let is_date = |part: &&str| part.len() != 1 && part.chars().all(|c| c.is_ascii_digit());
    parts.filter(|part| !is_date(part)).collect::<Vec<_>>().join(" ")
}

fn row(memory: &Memory) -> Option<u64> {
    let is_record = !memory.imported_file().is_empty() && !memory.is_message();
    is_record.then(|| text::fingerprint(&format!("{} {:?}", memory.source_uri, memory.source_metadata.metadata)))
}

fn speaker(claim: &VisibleClaim) -> Option<String> {
    let content = &claim.memory.content;
    let label = speaker_of(content, content.find(text::first_chars(&claim.statement, OPENING_CHARS))?)?;
    content.get(label).map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::memories::{
        SourceMetadata,
        draft::{Submission, tests::stored},
    };

    /// The setting of the text's last claim.
    fn setting(content: &str, source_uri: &str, source_metadata: SourceMetadata) -> Setting {
        let source_uri = source_uri.into();
        let submission = Submission { content: content.into(), source_uri, source_metadata, ..Default::default() };
        Setting::of(&VisibleClaim::all(&Arc::new(stored(submission).unwrap())).last().unwrap())
    }

    fn in_file(content: &str, path: &str) -> Setting {
        setting(content, path, SourceMetadata::default())
    }

    fn alone(content: &str) -> Setting {
        in_file(content, "")
    }

    fn with_metadata(content: &str, source_label: &str, key: &str, value: &str) -> Setting {
        let metadata = [(key.into(), value.into())].into();
        setting(content, "", SourceMetadata { metadata, source_label: source_label.into(), ..Default::default() })
    }

    #[test]
    fn two_folders_tell_even_a_named_subject_apart() {
        let one = in_file("The Redis port is 6379.", "/shop/README.md");
        assert!(one.tells_apart(&in_file("The Redis port is 6380.", "/blog/README.md")));
    }

    #[test]
    fn two_files_of_a_folder_tell_an_unnamed_subject_apart() {
        assert!(in_file("The port is 80.", "/node1.md").tells_apart(&in_file("The port is 81.", "/node2.md")));
    }

    #[test]
    fn a_named_subject_is_the_same_throughout_a_folder() {
        let one = in_file("The Heron port is 80.", "/notes/plan.md");
        assert!(!one.tells_apart(&in_file("The Heron port is 81.", "/notes/review.md")));
    }

    #[test]
    fn the_files_of_a_journal_are_one_document() {
        let one = in_file("The port is 80.", "/notes/2025/12-30.md");
        assert!(!one.tells_apart(&in_file("The port is 81.", "/notes/2026/01-04.md")));
    }

    #[test]
    fn two_conversations_tell_nothing_apart() {
        assert!(!in_file("The port is 80.", "chat:north").tells_apart(&in_file("The port is 81.", "chat:south")));
    }

    #[test]
    fn rows_are_told_apart_by_their_other_fields() {
        let one = with_metadata("The price is 4 euros.", "/menu.csv", "item", "soup");
        assert!(one.tells_apart(&with_metadata("The price is 6 euros.", "/menu.csv", "item", "salad")));
    }

    #[test]
    fn two_speakers_each_have_their_own_facts() {
        assert!(alone("Ana: Hello. My editor is Vim.").tells_apart(&alone("Ben: Hello. My editor is Helix.")));
    }

    #[test]
    fn the_sentence_before_says_what_an_unnamed_subject_belongs_to() {
        let one = alone("Billing is written in Go. The port is 8081.");
        assert!(one.tells_apart(&alone("Search is written in Go. The port is 9200.")));
        assert!(!one.tells_apart(&alone("Billing has moved. The port is 8082.")));
    }

    #[test]
    fn two_users_are_told_apart_whatever_they_say() {
        let one = with_metadata("The Heron port is 80.", "", "user_id", "u1");
        assert!(one.tells_apart(&with_metadata("The Heron port is 81.", "", "user_id", "U1")));
        assert!(one.tells_apart(&alone("The Heron port is 81.")));
    }
}

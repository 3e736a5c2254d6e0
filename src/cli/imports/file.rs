//! Tells how a file is to be read, and sends what it holds.

use std::{
    io::{self, BufRead, Cursor},
    path::Path,
};

use anyhow::{Result, bail};
use cg_documents::chats;
use cg_domain::{core::time::Timestamp, imports::Format};
use serde_json::{Value, json};

use super::{
    Importer, PIECE_BYTES_MIN,
    converter::Conversion,
    prose,
    renames::Renames,
    sender::{BatchKey, Rename, Skip},
    source::{Kind, Source},
    table,
};
use crate::cli::options::{merged, source_uri};

impl Importer<'_> {
    /// `renames` is there for a file that was found in a folder, which is skipped if its form is unknown. A file that was
    /// named on the command line must be read.
    pub(super) fn read_file(&mut self, path: &Path, source: Source, renames: Option<&mut Renames>) -> Result<()> {
        let options = self.options;
        let is_named = renames.is_none();
        let name = path.display().to_string();
        // Standard input has no path, so its source is a fingerprint of its first bytes.
        let piped = |head: &str| format!("stdin:{:016x}", cg_domain::text::fingerprint(head));
        let uri = if path == "-" { piped(&source.head) } else { source_uri(&path.to_string_lossy()) };
        let takes_documents = options.format.is_none_or(|format| format == Format::Files);
        let conversion = match source.kind {
            Kind::Document(format) => Some(Conversion::Document(format)),
            Kind::Table
                if options.content_field.is_none()
                    && table::has_no_text_column(&source.head, |it| options.is_content_field(it)) =>
            {
                Some(Conversion::Table(table::delimiter(&source.head)))
            }
            _ => None,
        };
        if let Some(conversion) = conversion.filter(|_| takes_documents) {
            return match self.converter.convert(conversion, source.text) {
                Ok(document) => {
                    document.warnings.iter().for_each(|warning| self.sender.warn(&name, warning));
                    let uri = if path == "-" { piped(&document.markdown) } else { uri };
                    self.send_text(path, &uri, Format::Files, Cursor::new(document.markdown), renames)
                }
                Err(cause) => {
                    self.sender.fail(&name, 0, &cause);
                    Ok(())
                }
            };
        }
        let is_text = matches!(source.kind, Kind::Prose | Kind::Skill);
        let format = match (source.kind, options.format) {
            (Kind::Binary, _) if is_named && options.paths.len() == 1 => {
                bail!("{name} is not text; if it is UTF-16, add --encoding utf-16le")
            }
            (Kind::Binary | Kind::Export | Kind::Document(_), _) => None,
            (_, Some(format)) if is_named => Some(format),
            (Kind::Skill, None | Some(Format::Skills)) => Some(Format::Skills),
            (_, None | Some(Format::Files)) if is_text || (is_named && source.kind == Kind::Unknown) => {
                Some(Format::Files)
            }
            (Kind::Prose | Kind::Skill | Kind::Unknown, _) | (_, Some(Format::Files | Format::Skills)) => None,
            (_, format) => Some(format.unwrap_or(Format::Records)),
        };
        match format {
            Some(format @ (Format::Files | Format::Skills)) => self.send_text(path, &uri, format, source.text, renames),
            Some(format) => {
                let date_order = options.date_order.or_else(|| options.date_order_of(path, source.kind));
                options.send_records(
                    &name,
                    source,
                    &BatchKey { format, source: uri, date_order },
                    is_named,
                    &mut self.sender,
                )
            }
            None => {
                self.sender.skip(&name, if source.kind == Kind::Binary { Skip::Binary } else { Skip::UnknownForm });
                Ok(())
            }
        }
    }

    fn send_text(
        &mut self,
        path: &Path,
        uri: &str,
        format: Format,
        text: impl BufRead,
        mut renames: Option<&mut Renames>,
    ) -> Result<()> {
        let name = path.display().to_string();
        let batch_key = self.key_of_texts(format);
        let sender = &mut self.sender;
        let modified_at = path.metadata().and_then(|it| it.modified()).ok().map(Timestamp::from);
        let mut renamed_from = None;
        prose::read(text, &mut |line, part| match part {
            Ok(_) if format == Format::Skills && line > 1 => Ok(()),
            Ok(part) => {
                let content = part.get("content").and_then(Value::as_str).unwrap_or_default();
                if let Some(from) =
                    renames.take().filter(|_| format == Format::Files).and_then(|it| it.former_path(uri, content))
                {
                    sender.totals.renamed.push(Rename { from: from.clone(), to: uri.into() });
                    renamed_from = Some(from);
                }
                let memories = 1 + content.matches('\n').count() + content.len() / PIECE_BYTES_MIN;
                let file = json!({ "path": uri, "modified_at": modified_at, "renamed_from": renamed_from });
                sender.add(&batch_key, (&name, line), merged(part, file), memories)
            }
            Err(problem) => {
                sender.fail(&name, line, &problem);
                Ok(())
            }
        })
    }

    fn key_of_texts(&self, format: Format) -> BatchKey {
        BatchKey { format, source: String::new(), date_order: self.options.date_order }
    }

    /// Sends the file as an empty one, so that its sections are archived.
    pub(super) fn archive(&mut self, uri: String, memories: usize) -> Result<()> {
        self.sender.add(
            &self.key_of_texts(Format::Files),
            (&uri, 0),
            json!({ "path": uri, "content": "" }),
            memories,
        )?;
        self.sender.totals.gone.push(uri);
        Ok(())
    }

    /// Reads an export of Slack, ChatGPT or Claude.ai.
    pub(super) fn read_chats(&mut self, path: &Path) -> Result<()> {
        let name = path.display().to_string();
        let source = path.canonicalize()?.display().to_string();
        let batch_key = BatchKey { format: Format::Messages, source, date_order: None };
        let sender = &mut self.sender;
        let is_shared = sender.is_shared();
        let mut stop = None;
        let read = chats::read(path, &mut |message| match message {
            Ok(message) if message.is_private && is_shared => {
                sender.totals.private_messages += 1;
                Ok(())
            }
            Ok(chats::Message { id, thread, label, speaker, text, sent_at, .. }) => {
                let memories = 1 + text.len() / PIECE_BYTES_MIN;
                let record = json!({ "id": id, "thread": thread, "label": label, "speaker": speaker, "text": text, "date": sent_at });
                stop = sender.add(&batch_key, (&name, 0), record, memories).err();
                stop.as_ref().map_or(Ok(()), |_| Err(io::ErrorKind::Other.into()))
            }
            Err((file, cause)) => {
                sender.fail(&format!("{name}: {file}"), 0, &cause);
                Ok(())
            }
        });
        match (stop, read) {
            (Some(error), _) => return Err(error),
            (None, Ok(skipped)) => self.sender.totals.skipped_messages += skipped,
            (None, Err(error)) => self.sender.fail(&name, 0, &error.to_string()),
        }
        Ok(())
    }
}

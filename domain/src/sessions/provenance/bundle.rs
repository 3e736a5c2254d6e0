//! A session's log as one JSON object. Events are streamed one at a time, so memory use does not grow with the log.

use std::{cell::Cell, io};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value, json, value::RawValue};

use super::{
    public::Submission,
    summary::{Capability, Metrics, Summary},
};
use crate::sessions::{
    chain::{self, PublicKey, Seal},
    event::{CONTENT_ERASED, Event},
};

pub const LINE_BYTES_MAX: usize = 2 * crate::core::limits::MASKED_BYTES_MAX;
/// The limit for the parts of a bundle other than its events.
pub const PART_BYTES_MAX: usize = 64 << 20;
/// The most JSON values in the non-event parts together, and in each event. A short value takes a hundred times its
/// length in memory once parsed.
pub const VALUES_MAX: usize = 2_000_000;
/// An object takes as much memory as this many other values.
const VALUES_PER_OBJECT: usize = 8;
const FIELDS_MAX: usize = 100;

/// All of a bundle but its events.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct BundleHeader {
    pub session: About,
    pub keys: Vec<NamedKey>,
    pub commitments: Vec<Seal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Metrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Vec<Capability>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submission: Option<Submission>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct About {
    pub session_id: String,
    pub agent_id: String,
    /// Not signed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NamedKey {
    pub key_id: String,
    pub public_key: PublicKey,
}

impl From<PublicKey> for NamedKey {
    fn from(public_key: PublicKey) -> Self {
        Self { key_id: public_key.id(), public_key }
    }
}

impl BundleHeader {
    /// The bundle's text up to its first event.
    pub fn opening(&self) -> String {
        let text = serde_json::to_string(self).unwrap_or_default();
        format!("{},\"events\":[", text.strip_suffix('}').unwrap_or_default())
    }
}

/// The bundle's text after its last event.
pub fn closing(Summary { metrics, claims, .. }: &Summary) -> String {
    format!("\n],\"metrics\":{},\"claims\":{}}}\n", json!(metrics), json!(claims))
}

pub fn line(event: &Event, with_body: bool) -> String {
    let text = |json| String::from_utf8(json).expect("JSON is UTF-8");
    let salt = event.salt.as_ref().filter(|_| with_body || event.header.event_type == CONTENT_ERASED);
    let body = salt.map(|salt| {
        format!(",\"salt\":\"{}\",\"body\":{}", chain::base64(salt), text(crate::core::json::canonical(&event.body)))
    });
    let header = text(crate::core::json::canonical(&event.header));
    format!("{{\"header\":{header},\"event_hash\":\"{}\"{}}}", event.hash, body.unwrap_or_default())
}

/// Hands each event's JSON to `take`, and returns the other fields. They may come in any order.
pub fn read(
    input: impl io::BufRead,
    mut take: impl FnMut(&str) -> io::Result<()>,
) -> serde_json::Result<Map<String, Value>> {
    let left = Cell::new(PART_BYTES_MAX);
    let mut parser = serde_json::Deserializer::from_reader(LimitedReader(input, &left));
    let fields = parser.deserialize_map(Fields(&mut take, &left))?;
    parser.end().map(|()| fields)
}

/// Parses JSON, rejecting duplicate keys, which two parsers could read differently. Also fails if there are more values
/// than `values_left`.
pub fn parse_strict(json: &RawValue, values_left: &mut usize) -> serde_json::Result<Value> {
    let values = structural_bytes(json.get())
        .map(|delimiter| if delimiter == b'{' { VALUES_PER_OBJECT } else { usize::from(delimiter != b':') });
    let too_many = || Error::custom(format!("a bundle may have {VALUES_MAX} values beside its events"));
    *values_left = values_left.checked_sub(values.sum()).ok_or_else(too_many)?;
    let value: Value = serde_json::from_str(json.get())?;
    let has_unique_keys =
        keys_in(&value) == structural_bytes(json.get()).filter(|delimiter| *delimiter == b':').count();
    if has_unique_keys { Ok(value) } else { Err(Error::custom("a field comes twice")) }
}

fn keys_in(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.len() + fields.values().map(keys_in).sum::<usize>(),
        Value::Array(items) => items.iter().map(keys_in).sum(),
        _ => 0,
    }
}

/// The `{`, `[`, `,` and `:` bytes that are outside strings.
fn structural_bytes(json: &str) -> impl Iterator<Item = u8> {
    let mut is_in_string = false;
    let mut is_escaped = false;
    json.bytes().filter(move |byte| {
        is_in_string ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        !is_in_string && b"{[,:".contains(byte)
    })
}

/// Fails once its byte budget is used up, so that no single value can exhaust memory.
struct LimitedReader<'a, R>(R, &'a Cell<usize>);

impl<R: io::Read> io::Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.set(self.1.get().checked_sub(count).ok_or_else(|| io::Error::other("a part is past its limit"))?);
        Ok(count)
    }
}

type Take<'a> = &'a mut dyn FnMut(&str) -> io::Result<()>;

struct Fields<'a>(Take<'a>, &'a Cell<usize>);

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = Map<String, Value>;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a session's bundle")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Map::new();
        let mut values_left = VALUES_MAX;
        while let Some(name) = map.next_key::<String>()? {
            let value = match name.as_str() {
                "events" => map.next_value_seed(Events(self.0, self.1)).map(|()| Value::Null)?,
                _ => parse_strict(&map.next_value::<Box<RawValue>>()?, &mut values_left).map_err(Error::custom)?,
            };
            if fields.insert(name, value).is_some() {
                return Err(Error::custom("a field comes twice"));
            }
            if fields.len() > FIELDS_MAX {
                return Err(Error::custom(format!("a bundle may have {FIELDS_MAX} fields")));
            }
        }
        Ok(fields)
    }
}

struct Events<'a>(Take<'a>, &'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Events<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Events<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let left_for_the_rest = self.1.replace(LINE_BYTES_MAX);
        while let Some(event) = list.next_element::<Box<RawValue>>()? {
            (self.0)(event.get()).map_err(Error::custom)?;
            self.1.set(LINE_BYTES_MAX);
        }
        self.1.set(left_for_the_rest);
        Ok(())
    }
}

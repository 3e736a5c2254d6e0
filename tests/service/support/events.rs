//! A reader of server-sent events.

use std::io::{BufRead, BufReader, Lines};

use reqwest::{Method, blocking::Response};
use serde_json::Value;

use super::Agent;

pub struct Events {
    lines: Lines<BufReader<Response>>,
    pub last_id: String,
}

impl Events {
    /// Opens a stream of the events from now on.
    pub fn open(agent: &Agent, channel: &str) -> Self {
        let mut events = Self::resume(agent, channel, "");
        assert_eq!(events.frame().unwrap().0, "READY");
        events
    }

    pub fn resume(agent: &Agent, channel: &str, last_id: &str) -> Self {
        let request =
            agent.request(Method::GET, &format!("/v1/stream/{channel}?heartbeat=1")).header("Last-Event-ID", last_id);
        let response = request.send().unwrap().error_for_status().unwrap();
        Self { lines: BufReader::new(response).lines(), last_id: last_id.into() }
    }

    /// The next whole frame's name and data, or `None` when the stream has ended.
    pub fn frame(&mut self) -> Option<(String, Value)> {
        let mut id = None;
        let mut name = String::new();
        let mut data = String::new();
        loop {
            match self.lines.next()?.ok()?.split_once(": ") {
                Some(("id", text)) => id = Some(text.to_owned()),
                Some(("event", text)) => name = text.into(),
                Some((_, text)) => data = text.into(),
                None => break,
            }
        }
        let data = serde_json::from_str(&data).ok()?;
        self.last_id = id.unwrap_or(self.last_id.clone());
        Some((name, data))
    }

    /// The next event that is no heartbeat, as its name and its text.
    pub fn next(&mut self) -> Option<String> {
        let (name, data) = (0..120).map_while(|_| self.frame()).find(|(name, _)| name != "HEARTBEAT")?;
        let text = ["statement", "message", "summary", "name"].iter().find_map(|field| data[field].as_str());
        Some(format!("{name} {}", text.unwrap()))
    }

    /// The events up to and including the first one that ends with `last`.
    #[track_caller]
    pub fn through(&mut self, last: &str) -> Vec<String> {
        let mut events: Vec<String> = Vec::new();
        while !events.last().is_some_and(|event| event.ends_with(last)) {
            events.push(self.next().unwrap_or_else(|| panic!("no {last} after {events:?}")));
        }
        events
    }
}

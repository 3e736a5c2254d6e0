//! Server-sent events.

use std::{convert::Infallible, time::Duration};

use actix_web::{HttpResponse, web::Bytes};
use futures_util::stream;
use tokio::sync::mpsc;

/// A reader that takes nothing for this long is dropped. It loses nothing, since it can resume.
const STALL_MAX: Duration = Duration::from_secs(10);

/// Sends what `next` returns until that is `None`. It is called only when the reader has room, so no event waits in a
/// queue after its access check.
pub fn respond(mut next: impl AsyncFnMut() -> Option<String> + 'static) -> HttpResponse {
    let (frames, mut written) = mpsc::channel(1);
    actix::spawn(async move {
        while let Ok(Ok(room)) = tokio::time::timeout(STALL_MAX, frames.reserve()).await {
            tokio::select! {
                () = frames.closed() => break,
                text = next() => match text {
                    Some(text) => room.send(Ok::<_, Infallible>(Bytes::from(text))),
                    None => break,
                },
            }
        }
    });
    let mut response = HttpResponse::Ok();
    // `X-Accel-Buffering` keeps nginx from buffering events.
    response.insert_header(("Cache-Control", "no-store")).insert_header(("X-Accel-Buffering", "no"));
    response
        .content_type("text/event-stream")
        .force_close()
        .streaming(stream::poll_fn(move |context| written.poll_recv(context)))
}

/// JSON has no raw line break, so stored text cannot end a frame or start one.
pub fn frame(id: Option<&str>, name: Option<&str>, data: &impl serde::Serialize) -> String {
    let line = |field, value: Option<&str>| value.map(|value| format!("{field}: {value}\n")).unwrap_or_default();
    format!("{}{}data: {}\n\n", line("id", id), line("event", name), serde_json::to_string(data).unwrap_or_default())
}

//! A small HTTP server that stands in for what cannot run here.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::Arc,
};

/// Answers each request's path and body with a status, a content type and a body. Returns its address.
pub fn serve(answer: impl Fn(&str, &str) -> (u16, &'static str, String) + Send + Sync + 'static) -> String {
    serve_with_head(move |head, body| answer(head[0].split(' ').nth(1).unwrap(), body))
}

/// The same, with the request's first line and its headers in place of the path.
/// Further headers may follow the content type.
pub fn serve_with_head<Kind: std::fmt::Display, Body: AsRef<[u8]>>(
    answer: impl Fn(&[String], &str) -> (u16, Kind, Body) + Send + Sync + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let answer = Arc::new(answer);
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            std::thread::spawn(move || {
                let mut reader = BufReader::new(&stream);
                let head: Vec<_> =
                    reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let length =
                    head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.unwrap_or(0)];
                reader.read_exact(&mut body).ok()?;
                let (status, kind, reply) = answer(head.first().map(|_| &head)?, &String::from_utf8_lossy(&body));
                write!(
                    &stream,
                    "HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                    reply.as_ref().len()
                )
                .ok()?;
                (&stream).write_all(reply.as_ref()).ok()
            });
        }
    });
    url
}

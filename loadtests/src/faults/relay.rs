//! A TCP relay on loopback that can cut its connections, or lose the replies that confirm a write.

use std::{
    collections::HashMap,
    io::{self, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::Arc,
};

use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Mode {
    #[default]
    Open,
    /// Ends every connection, old and new.
    Cut,
    /// Drops the connection in place of a reply with this text, so the client cannot know that the server acted.
    Losing(&'static str),
    Closed,
}

#[derive(Default)]
struct State {
    mode: Mode,
    clients: HashMap<usize, Arc<TcpStream>>,
    lost_replies: usize,
}

pub struct Relay {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Relay {
    pub fn to(server: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let relay = Self { address: listener.local_addr()?, state: Arc::default() };
        let shared = Arc::clone(&relay.state);
        std::thread::spawn(move || {
            for (number, client) in listener.incoming().flatten().map(Arc::new).enumerate() {
                let mut state = shared.lock();
                match state.mode {
                    Mode::Closed => return,
                    Mode::Cut => continue,
                    Mode::Open | Mode::Losing(_) => state.clients.insert(number, Arc::clone(&client)),
                };
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || {
                    let _either_end_may_fail = carry(&client, server, &shared);
                    shared.lock().clients.remove(&number);
                });
            }
        });
        Ok(relay)
    }

    pub fn set(&self, mode: Mode) {
        let mut state = self.state.lock();
        (state.mode, state.lost_replies) = (mode, 0);
        if matches!(mode, Mode::Cut | Mode::Closed) {
            state.clients.values().for_each(|client| end(client));
        }
    }

    /// Since the mode was set.
    pub fn lost_replies(&self) -> usize {
        self.state.lock().lost_replies
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.set(Mode::Closed);
        let _wakes_the_listener = TcpStream::connect(self.address);
    }
}

fn carry(client: &TcpStream, server: SocketAddr, state: &Mutex<State>) -> io::Result<()> {
    let server = TcpStream::connect(server)?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let is_lost = |reply: &[u8]| {
        let Mode::Losing(text) = state.lock().mode else { return false };
        let is_lost = String::from_utf8_lossy(reply).contains(text);
        state.lock().lost_replies += usize::from(is_lost);
        is_lost
    };
    std::thread::scope(|scope| {
        scope.spawn(|| pump(client, &server, |_| false));
        pump(&server, client, is_lost);
    });
    Ok(())
}

fn pump(mut from: &TcpStream, mut to: &TcpStream, is_lost: impl Fn(&[u8]) -> bool) {
    let mut buffer = [0; 16 << 10];
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        let (bytes, _) = buffer.split_at(count);
        if is_lost(bytes) || to.write_all(bytes).is_err() {
            break;
        }
    }
    end(from);
    end(to);
}

fn end(stream: &TcpStream) {
    let _it_may_have_ended = stream.shutdown(Shutdown::Both);
}

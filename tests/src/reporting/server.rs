//! A loopback server that keeps what it receives, and answers as a test tells it to.
//!
//! Asked to CONNECT, it acts as a proxy, and then as the server at the tunnel's end.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::wait_until;

#[derive(Clone)]
pub enum Answer {
    Status(u16),
    /// A status, and one header line.
    With(u16, String),
    /// Bytes that need not be HTTP. The connection is closed after them.
    Raw(&'static str),
    Never,
    /// 204, after that many milliseconds.
    After(u64),
    /// A head that never ends, a byte at a time.
    Drip,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub head: String,
    pub body: String,
    pub at: Instant,
}

#[derive(Clone, Debug, Default)]
pub struct Received {
    pub connections: usize,
    /// The head of each CONNECT.
    pub tunnels: Vec<String>,
    pub requests: Vec<Request>,
}

pub struct Server {
    pub address: SocketAddr,
    state: Arc<State>,
    thread: JoinHandle<()>,
}

struct State {
    tls: Option<Arc<ServerConfig>>,
    /// One for each request. The last is repeated.
    answers: Mutex<Vec<Answer>>,
    received: Mutex<Received>,
    finishing: AtomicBool,
}

impl Server {
    pub fn accepting() -> Self {
        Self::answering(&[Answer::Status(204)])
    }

    pub fn answering(answers: &[Answer]) -> Self {
        Self::start(None, answers)
    }

    pub fn https(tls: Arc<ServerConfig>) -> Self {
        Self::start(Some(tls), &[Answer::Status(204)])
    }

    fn start(tls: Option<Arc<ServerConfig>>, answers: &[Answer]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let state = Arc::new(State {
            tls,
            answers: Mutex::new(answers.to_vec()),
            received: Mutex::default(),
            finishing: AtomicBool::new(false),
        });
        Self {
            address: listener.local_addr().unwrap(),
            state: Arc::clone(&state),
            thread: thread::spawn(move || state.accept(&listener)),
        }
    }

    pub fn url(&self) -> String {
        let secure = if self.state.tls.is_some() { "s" } else { "" };
        format!("http{secure}://{}/v1/reports", self.address)
    }

    /// How every request is answered from now on.
    pub fn answer(&self, answer: Answer) {
        *self.state.answers.lock().unwrap() = vec![answer];
    }

    /// What was sent since the last call.
    pub fn take(&self) -> Received {
        std::mem::take(&mut self.state.received.lock().unwrap())
    }

    pub fn so_far(&self) -> Received {
        self.state.received.lock().unwrap().clone()
    }

    /// Until it has had that many reports, repeats included.
    #[track_caller]
    pub fn wait_for(&self, reports: usize) {
        wait_until(&format!("{reports} reports"), || {
            let received = self.state.received.lock().unwrap();
            received.bodies().count().max(received.requests.len()) >= reports
        });
    }

    /// All that was ever sent. Call it once the clients have exited.
    pub fn finish(self) -> Received {
        self.state.finishing.store(true, Ordering::SeqCst);
        self.thread.join().unwrap();
        self.state.received.lock().unwrap().clone()
    }
}

impl Received {
    /// Each line of each request.
    pub fn bodies(&self) -> impl Iterator<Item = &str> {
        self.requests
            .iter()
            .flat_map(|request| request.body.lines())
    }
}

impl State {
    fn accept(&self, listener: &TcpListener) {
        thread::scope(|scope| {
            loop {
                // Read first, so that a connection made before `finish` is never missed.
                let finishing = self.finishing.load(Ordering::SeqCst);
                match listener.accept() {
                    Ok((stream, _)) => {
                        self.received.lock().unwrap().connections += 1;
                        scope.spawn(|| self.open(stream));
                    }
                    Err(_) if finishing => break,
                    Err(_) => thread::sleep(Duration::from_millis(2)),
                }
            }
        });
    }

    fn open(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        let mut first = [0];
        stream.peek(&mut first)?;
        if first == *b"C" {
            let head = read_head(&mut BufReader::new(&stream))?;
            self.received.lock().unwrap().tunnels.push(head);
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        }
        match self.tls.clone().map(ServerConnection::new) {
            Some(tls) => self.serve(StreamOwned::new(tls.unwrap(), stream)),
            None => self.serve(stream),
        }
    }

    fn serve(&self, stream: impl Read + Write) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        let head = read_head(&mut stream)?;
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body)?;
        let (body, at) = (String::from_utf8(body).unwrap(), Instant::now());

        let mut received = self.received.lock().unwrap();
        let answers = self.answers.lock().unwrap().clone();
        let answer = &answers[received.requests.len().min(answers.len() - 1)];
        received.requests.push(Request { head, body, at });
        drop(received);

        let mut stream = stream.into_inner();
        let text = match answer {
            Answer::Status(code) => format!("HTTP/1.1 {code} X\r\ncontent-length: 0\r\n\r\n"),
            Answer::With(code, header) => {
                format!("HTTP/1.1 {code} X\r\n{header}\r\ncontent-length: 0\r\n\r\n")
            }
            Answer::After(milliseconds) => {
                thread::sleep(Duration::from_millis(*milliseconds));
                "HTTP/1.1 204 X\r\n\r\n".to_owned()
            }
            Answer::Raw(text) => (*text).to_owned(),
            Answer::Never => return io::copy(&mut stream, &mut io::sink()).map(drop),
            Answer::Drip => {
                stream.write_all(b"HTTP/1.1 200 OK\r\nx-slow: ")?;
                loop {
                    thread::sleep(Duration::from_millis(50));
                    stream.write_all(b"a")?;
                }
            }
        };
        stream.write_all(text.as_bytes())?;
        stream.flush()
    }
}

fn read_head(stream: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

// Just enough msgpack to talk to the referee over stdin and stdout. Nothing here needs changing.
#![allow(dead_code)] // A bot need not use all of it.

use std::fs::File;
use std::io::{stdin, stdout, Read, StdinLock, Write};
use std::sync::Mutex;

/// Any msgpack value. Asking for the wrong type gives 0, false, "", no items or nil.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Nil,
    Bool(bool),
    Number(f64),
    Text(String),
    Array(Vec<Value>),
    Map(Vec<(Value, Value)>),
}
use Value::*;

impl Value {
    pub fn is_true(&self) -> bool {
        *self == Bool(true)
    }

    pub fn number(&self) -> f64 {
        if let Number(number) = self { *number } else { 0.0 }
    }

    pub fn text(&self) -> &str {
        if let Text(text) = self { text } else { "" }
    }

    pub fn items(&self) -> &[Value] {
        if let Array(items) = self { items } else { &[] }
    }

    pub fn strings(&self) -> Vec<&str> {
        self.items().iter().map(Value::text).collect()
    }

    pub fn get(&self, key: &str) -> &Value {
        let entries = if let Map(entries) = self { &entries[..] } else { &[] };
        entries.iter().find(|(name, _)| name.text() == key).map_or(&Nil, |(_, value)| value)
    }
}

static NOTE: Mutex<Option<String>> = Mutex::new(None);

/// Sends this text with the next move. Replays show its first 200 characters.
pub fn set_note(text: &str) {
    *NOTE.lock().unwrap() = Some(text.chars().take(200).collect());
}

/// Declares functions of the system. Edition 2024 needs `unsafe extern`, which older compilers refuse.
/// Only from that edition on does `_` match as an expression, so that it picks the right form.
macro_rules! system_functions {
    ($edition:expr, $($functions:tt)*) => { unsafe extern "system" { $($functions)* } };
    (_, $($functions:tt)*) => { extern "system" { $($functions)* } };
}

/// Returns the real stdout, and sends whatever the bot prints to the log.
#[cfg(unix)]
fn take_stdout() -> File {
    use std::os::unix::io::FromRawFd;
    system_functions! { _,
        fn dup(from: i32) -> i32;
        fn dup2(from: i32, to: i32) -> i32;
    }
    let answers = unsafe { File::from_raw_fd(dup(1)) };
    unsafe { dup2(2, 1) };
    answers
}

#[cfg(windows)]
fn take_stdout() -> File {
    use std::os::windows::io::{AsRawHandle, FromRawHandle, RawHandle};
    const STD_OUTPUT_HANDLE: u32 = -11i32 as u32;
    system_functions! { _,
        fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
    }
    let answers = unsafe { File::from_raw_handle(stdout().as_raw_handle()) };
    unsafe { SetStdHandle(STD_OUTPUT_HANDLE, std::io::stderr().as_raw_handle()) };
    answers
}

pub struct Wire {
    input: StdinLock<'static>,
    answers: File,
}

impl Wire {
    pub fn open() -> Wire {
        Wire { input: stdin().lock(), answers: take_stdout() }
    }

    pub fn send_ready(&mut self) {
        self.send(&[vec![0x81], string("type"), string("ready")]); // a map of one
    }

    pub fn send_move(&mut self, id: u32, choice: &str) {
        // This is a map of two, or of three with a note. The id is a uint 32.
        let mut parts = vec![vec![0x82], string("id"), head(0xce, id), string("move"), string(choice)];
        if let Some(note) = NOTE.lock().unwrap().take() {
            parts[0] = vec![0x83];
            parts.extend([string("note"), string(&note)]);
        }
        self.send(&parts);
    }

    fn send(&mut self, parts: &[Vec<u8>]) {
        stdout().flush().ok(); // A print!() with no newline must reach the log before the answer does.
        self.answers.write_all(&parts.concat()).expect("the referee has gone");
    }

    /// Waits for the next value. At the end of the input, it returns None.
    pub fn receive(&mut self) -> Option<Value> {
        let tag = self.unsigned(1)?;
        // After some tags comes a number, or the length of what follows. In others it is part of the tag.
        let n = match tag {
            0x80..=0x9f => tag & 0x0f,
            0xa0..=0xbf => tag & 0x1f,
            0xca..=0xd3 => self.unsigned(1 << (tag & 3))?,
            0xd9..=0xdb => self.unsigned(1 << (tag - 0xd9))?,
            0xdc..=0xdf => self.unsigned(2 << (tag & 1))?,
            _ => tag,
        };
        Some(match tag {
            0xc0 => Nil,
            0xc2 | 0xc3 => Bool(tag == 0xc3),
            0xca => Number(f32::from_bits(n as u32) as f64),
            0xcb => Number(f64::from_bits(n)),
            0x00..=0x7f | 0xcc..=0xcf => Number(n as f64),
            0xd0 | 0xe0..=0xff => Number(n as i8 as f64),
            0xd1 => Number(n as i16 as f64),
            0xd2 => Number(n as i32 as f64),
            0xd3 => Number(n as i64 as f64),
            0xa0..=0xbf | 0xd9..=0xdb => Text(String::from_utf8(self.bytes(n)?).expect("not UTF-8")),
            0x90..=0x9f | 0xdc | 0xdd => Array((0..n).map(|_| self.receive()).collect::<Option<_>>()?),
            0x80..=0x8f | 0xde | 0xdf => {
                Map((0..n).map(|_| self.receive().zip(self.receive())).collect::<Option<_>>()?)
            }
            _ => panic!("unexpected msgpack tag {tag:#x}"),
        })
    }

    fn bytes(&mut self, size: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; size as usize];
        self.input.read_exact(&mut bytes).ok()?;
        Some(bytes)
    }

    fn unsigned(&mut self, size: u64) -> Option<u64> {
        Some(self.bytes(size)?.iter().fold(0, |number, &byte| number << 8 | byte as u64))
    }
}

fn head(tag: u8, number: u32) -> Vec<u8> {
    [&[tag][..], &number.to_be_bytes()].concat()
}

fn string(text: &str) -> Vec<u8> {
    [head(0xdb, text.len() as u32), text.into()].concat() // str 32
}

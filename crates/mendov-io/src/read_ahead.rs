//! Reading and decompressing on a second thread.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use crate::decompress::Bytes;

const BLOCK: usize = 512 << 10;
const BLOCKS: usize = 4;

/// A buffer and how much of it is filled; nothing filled means the end.
type Block = (Vec<u8>, usize);

pub(crate) struct ReadAhead {
    filled: Receiver<io::Result<Block>>,
    emptied: SyncSender<Vec<u8>>,
    block: Block,
    position: usize,
    ended: bool,
}

impl ReadAhead {
    pub(crate) fn new(mut source: Bytes) -> io::Result<Self> {
        let (fill, filled) = sync_channel(BLOCKS);
        let (emptied, empty) = sync_channel::<Vec<u8>>(BLOCKS + 1);
        std::thread::Builder::new().spawn(move || {
            let fresh = std::iter::repeat_with(|| vec![0; BLOCK]).take(BLOCKS);
            for mut buffer in fresh.chain(empty.iter().filter(|buffer| !buffer.is_empty())) {
                let result = read_block(&mut source, &mut buffer);
                let last = !matches!(result, Ok(1..));
                if fill.send(result.map(|count| (buffer, count))).is_err() || last {
                    return;
                }
            }
        })?;
        Ok(Self { filled, emptied, block: (Vec::new(), 0), position: 0, ended: false })
    }
}

pub(crate) fn read_block(source: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut count = 0;
    while count < buffer.len() {
        match source.read(&mut buffer[count..]) {
            Ok(0) => break,
            Ok(more) => count += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(count)
}

impl BufRead for ReadAhead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position == self.block.1 && !self.ended {
            let next = self.filled.recv().map_err(io::Error::other)??;
            let (spent, _) = std::mem::replace(&mut self.block, next);
            // The thread is gone once it has read everything.
            let _ = self.emptied.send(spent);
            self.position = 0;
            self.ended = self.block.1 == 0;
        }
        Ok(&self.block.0[self.position..self.block.1])
    }

    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

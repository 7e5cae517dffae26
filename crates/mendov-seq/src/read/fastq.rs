//! The part of FASTQ that FASTA lacks.

use mendov_io::{Input, Result};

use super::text::Text;

impl Text {
    /// Passes the `+` line and one quality for each symbol. Counting them is the only way to
    /// find their end, because a quality may be `@` and the lines may be wrapped.
    pub(super) fn skip_qualities(&mut self, input: &mut Input) -> Result<()> {
        let complete = !input.peek()?.is_empty();
        let line = self.line;
        self.take_line(input)?;
        let mut qualities = 0;
        while qualities < self.position && !input.peek()?.is_empty() {
            self.take_line(input)?;
            qualities += self.scratch.trim_ascii().len();
        }
        if complete && qualities == self.position {
            return Ok(());
        }
        let length = self.position;
        let message = format!(
            "the record has length {length} but not as many qualities; the FASTQ file is truncated or damaged"
        );
        Err(input.error(message).at_line(line))
    }
}

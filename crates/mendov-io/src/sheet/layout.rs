//! Telling from a table's first lines how its cells are set apart.

/// What all rows of one table share.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    /// None for runs of white space.
    pub separator: Option<u8>,
    /// Whether each row is a list in square brackets, as Python prints a matrix.
    pub is_listed: bool,
    /// Empty columns to the left of the table.
    pub margin: usize,
}

const SEPARATORS: [u8; 3] = *b"\t;,";

impl Layout {
    /// All but the margin, which needs the cells.
    pub fn of(lines: &[&[u8]]) -> Self {
        // Titles come first, so the later half of the sample decides.
        let later = &lines[lines.len() / 2..];
        let is_listed = mostly(later, |line| unlisted(line).is_some());
        let lines: Vec<_> =
            lines.iter().map(|&line| unlisted(line).filter(|_| is_listed).unwrap_or(line)).collect();
        let later = &lines[lines.len() / 2..];
        let separator = if mostly(later, |line| line.trim_ascii().starts_with(b"|")) {
            Some(b'|')
        } else {
            // A footer may outvote the later rows of a small table, and so may short rows.
            let has_fraction = |line: &[u8]| line.windows(2).any(|w| w[0] == b'.' && w[1].is_ascii_digit());
            let may_have_footer = lines.last().is_some_and(|line| !has_fraction(line));
            let is_unspaced = !lines.iter().any(|line| line.trim_ascii().contains(&b' '));
            vote(later)
                .or_else(|| vote(&lines).filter(|_| may_have_footer))
                .or_else(|| vote(&lines[..lines.len().min(1)]).filter(|_| is_unspaced))
        };
        // Columns lined up by hand have runs of tabs, or tabs and spaces, between them. A row's name may
        // be several numbers.
        let is_padded = |part: &[u8]| {
            part.trim_ascii()
                .split(|&byte| byte == b'\t')
                .skip(1)
                .any(|cell| words(cell).filter(|word| word[0].is_ascii_digit()).count() > 1)
        };
        let separator = separator.filter(|&byte| byte != b'\t' || !mostly(later, is_padded));
        let separator = separator.filter(|&byte| byte != b',' || !is_one_decimal_column(&lines));
        Self { separator, is_listed, margin: 0 }
    }
}

/// Whether the lines below any heading are like `1,05`, and some cannot be two whole numbers.
fn is_one_decimal_column(lines: &[&[u8]]) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let rows = lines.iter().skip_while(|line| !line.contains(&b','));
    let parts: Option<Vec<(&str, &str)>> =
        rows.map(|line| str::from_utf8(line).ok()?.trim().split_once(',')).collect();
    parts.is_some_and(|parts| {
        let is_decimal = |(whole, rest): &(&str, &str)| {
            is_digits(whole.trim_start_matches('-')) && rest.split(['e', 'E']).next().is_some_and(is_digits)
        };
        parts.iter().all(is_decimal)
            && parts.iter().any(|&(whole, rest)| {
                whole == "-0" || rest.len() > 9 || (rest.len() > 1 && rest.starts_with('0'))
            })
    })
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b' ').filter(|word| !word.is_empty())
}

/// Whether most lines pass the test in a part that is outside quotes.
fn mostly(lines: &[&[u8]], test: impl Fn(&[u8]) -> bool) -> bool {
    2 * lines.iter().filter(|line| line.split(|&byte| byte == b'"').step_by(2).any(&test)).count()
        > lines.len()
}

fn vote(lines: &[&[u8]]) -> Option<u8> {
    let is_decimal = |word: &[u8]| {
        word.iter().filter(|&&byte| byte == b',').count() == 1
            && word.windows(3).any(|w| w[0].is_ascii_digit() && w[1] == b',' && w[2].is_ascii_digit())
    };
    let has_spaced_decimals = |part: &[u8]| {
        words(part).count() > 1 && words(part).all(|word| !word.contains(&b',') || is_decimal(word))
    };
    SEPARATORS.into_iter().find(|&byte| {
        mostly(lines, |part| memchr::memchr_iter(byte, part).any(|at| !is_in_index(part, at)))
            && !(byte == b',' && mostly(lines, has_spaced_decimals))
    })
}

/// Whether the byte at `at` is the comma of an index, as in `theta[1,2]` or R's `[,1]`.
pub(super) fn is_in_index(line: &[u8], at: usize) -> bool {
    const MOST_BYTES: usize = 24;
    let is_other = |byte: &&u8| !matches!(byte, b'0'..=b'9' | b',');
    line.get(at) == Some(&b',')
        && line[..at].iter().rev().take(MOST_BYTES).find(is_other) == Some(&b'[')
        && line[at..].iter().take(MOST_BYTES).find(is_other) == Some(&b']')
}

/// What is between the brackets of `[[1, 2],` or `array([[1, 2]])`.
pub(super) fn unlisted(line: &[u8]) -> Option<&[u8]> {
    let start = line.iter().position(|&byte| byte == b'[')?;
    let end = line.iter().position(|&byte| byte == b']')?;
    let is_alone = matches!(line[..start].trim_ascii(), b"" | b"array(")
        && line[end..].iter().all(|byte| b"]), ".contains(byte));
    let inside = line.get(start + 1..end).filter(|_| is_alone)?;
    Some(inside.strip_prefix(b"[").unwrap_or(inside))
}

/// Reads UTF-8, or UTF-16 with a byte order mark, which is what PowerShell writes. The mark is
/// dropped. An error is the line, counted from 1, of the first bytes that are neither.
pub fn decode_text(bytes: &[u8]) -> Result<String, usize> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => Ok(text.to_owned()),
            Err(error) => Err(line_after(&rest[..error.valid_up_to()])),
        },
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, usize> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::new();
    for letter in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(letter.map_err(|_| line_after(text.as_bytes()))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(line_after(text.as_bytes())) }
}

fn line_after(bytes: &[u8]) -> usize {
    bytes.split(|byte| *byte == b'\n').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_read_whole_or_refused_at_its_line() {
        for bytes in
            [&b"a\nb"[..], b"\xef\xbb\xbfa\nb", b"\xff\xfea\0\n\0b\0", b"\xfe\xff\0a\0\n\0b"]
        {
            assert_eq!(decode_text(bytes), Ok("a\nb".into()));
        }
        for bytes in [&b"a\n\xe9"[..], b"\xff\xfea\0\n\0b", b"\xfe\xff\0a\0\n\xd8\0"] {
            assert_eq!(decode_text(bytes), Err(2));
        }
    }
}

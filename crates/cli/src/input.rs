use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tideline_shell::MOST_SCRIPT_BYTES;

/// Reads UTF-8, or UTF-16 with a byte order mark, which is what PowerShell writes.
pub(crate) fn read_script(path: &Path) -> Result<String, String> {
    let unreadable = |error: io::Error| format!("cannot read {}: {error}", path.display());
    let source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).map_err(unreadable)?),
    };
    // Enough to be over the limit in any encoding, without reading an endless stream.
    let most = 4 * MOST_SCRIPT_BYTES;
    let mut bytes = Vec::new();
    source.take(most as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() == most {
        return Ok(String::from_utf8_lossy(&bytes).into_owned());
    }
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map_err(|_| format!("{} is not valid UTF-16.", path.display()))
    };
    match bytes[..] {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + valid.iter().filter(|byte| **byte == b'\n').count();
            format!("line {line}: this is not UTF-8. Save the script as UTF-8.")
        }),
    }
}

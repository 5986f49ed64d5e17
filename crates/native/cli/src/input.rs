use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tideline_base::decode_text;
use tideline_session::MOST_SCRIPT_BYTES;

/// No more than `most` of them, since the file may be an endless stream.
pub(crate) fn read_bytes(path: &Path, most: usize) -> Result<Vec<u8>, String> {
    let unreadable = |error: io::Error| format!("cannot read {}: {error}", path.display());
    let source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).map_err(unreadable)?),
    };
    let mut bytes = Vec::new();
    source.take(most as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

pub(crate) fn read_script(path: &Path) -> Result<String, String> {
    // Enough to be over the limit in any encoding.
    let most = 4 * MOST_SCRIPT_BYTES;
    let bytes = read_bytes(path, most)?;
    if bytes.len() == most {
        return Ok(String::from_utf8_lossy(&bytes).into_owned());
    }
    decode_text(&bytes)
        .map_err(|line| format!("line {line}: this is not UTF-8. Save the file as UTF-8."))
}

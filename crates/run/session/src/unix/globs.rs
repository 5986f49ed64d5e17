//! `*` and `?` in paths.

use tideline_base::price;
use tideline_script::Word;
use tideline_tools::Files;
use wildmatch::WildMatch;

use super::listings::listed;
use super::outcome::{Done, Outcome};
use super::places::resolved;

/// A pattern that matches nothing stays as it is, as in a shell.
pub(super) fn expand(words: &[Word], files: &Files, outcome: &mut Outcome) -> Done<Vec<String>> {
    let mut expanded = Vec::new();
    for word in words {
        let found = if word.is_glob { matches_of(&word.text, files, outcome)? } else { Vec::new() };
        expanded.extend(found.is_empty().then(|| word.text.clone()));
        expanded.extend(found);
    }
    Ok(expanded)
}

fn matches_of(pattern: &str, files: &Files, outcome: &mut Outcome) -> Done<Vec<String>> {
    let mut found = vec![String::new()];
    for piece in pattern.split_inclusive('/') {
        let (name, slash) = piece.split_at(piece.trim_end_matches('/').len());
        if !name.contains(['*', '?']) {
            outcome.spend(price::GLANCE * piece.len() as u64, found.len())?;
            found.iter_mut().for_each(|start| *start += piece);
            continue;
        }
        let wanted = WildMatch::new(name);
        for start in std::mem::take(&mut found) {
            for child in listed(files, &resolved(files, &start, outcome)?, outcome)? {
                let length = child.name.len();
                outcome.spend(price::BYTE, length * length.min(name.len()))?;
                let is_hidden = child.name.starts_with('.') && !name.starts_with('.');
                if !is_hidden
                    && wanted.matches(&child.name)
                    && (slash.is_empty() || child.is_directory)
                {
                    outcome.spend(price::GLANCE, 20 + start.len() + length)?;
                    found.push(format!("{start}{}{slash}", child.name));
                }
            }
        }
    }
    let mut existing = Vec::new();
    for path in found {
        if files.disk.exists(&resolved(files, &path, outcome)?) {
            existing.push(path);
        }
    }
    Ok(existing)
}

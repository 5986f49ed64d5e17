//! The prompts that are copied along with commands.

use super::typography::is_invisible;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Prompt {
    #[default]
    None,
    Shell,
    /// `>`: a shell's in some manuals, and a console producer's.
    Angle,
    ZooKeeper,
}

/// A bare `#` is no prompt: it cannot be told from a command that was commented out.
pub(crate) fn strip(line: &str) -> (Prompt, &str) {
    let line = line.trim_start_matches(|it: char| it.is_whitespace() || is_invisible(it));
    let found = match line.strip_prefix("[zk").and_then(|rest| rest.split_once(']')) {
        Some((state, rest)) if state.is_empty() || state.starts_with([':', ' ']) => {
            Some((Prompt::ZooKeeper, rest))
        }
        _ if line.starts_with(['>', '＞']) => {
            Some((Prompt::Angle, line.trim_start_matches(['>', '＞'])))
        }
        _ => after_shell_prompt(line).map(|rest| (Prompt::Shell, rest)),
    };
    found.map_or((Prompt::None, line), |(prompt, rest)| (prompt, rest.trim_start()))
}

/// A terminal echoes `^C` with no line break, so whatever is printed next follows it.
pub(crate) fn is_echoed_interrupt(text: &str) -> bool {
    let is_output =
        |rest: &str| rest.starts_with("Processed a total") || strip(rest) == (Prompt::Shell, "");
    text.strip_prefix("^C").is_some_and(is_output)
}

fn after_shell_prompt(line: &str) -> Option<&str> {
    // Python's environments put their name in front.
    let line =
        line.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(line, |it| it.1);
    let first = line.split(' ').next().unwrap_or_default();
    if first == "➜" {
        // Then come the directory and perhaps the state of a git repository.
        let rest = line[first.len()..].trim_start().split_once(' ')?.1;
        let rest =
            rest.strip_prefix("git:(").and_then(|it| it.split_once(") ")).map_or(rest, |it| it.1);
        return Some(rest.trim_start_matches('✗'));
    }
    let drive = line.strip_prefix("PS ").unwrap_or(line);
    if drive.get(1..3) == Some(":\\") || line.starts_with("PS /") || line.starts_with("PS>") {
        let (place, rest) = line.split_once('>')?;
        return (!place.contains(" -") && !place.contains(".bat")).then_some(rest);
    }
    if line.starts_with('[') {
        let rest = line.split_once(']')?.1.trim_start();
        return rest.strip_prefix(['$', '#', '%']);
    }
    let (place, rest) = line.split_at(line.find(['$', '#', '%', '❯', '＄', 'λ'])?);
    let mut after_sign = rest.chars();
    after_sign.next();
    let (rest, words) = (after_sign.as_str(), place.split_whitespace().count());
    let is_spaced = rest.is_empty() || rest.starts_with(char::is_whitespace);
    let is_prompt = match place.trim_end() {
        "" => {
            !line.starts_with('#')
                && (is_spaced
                    || rest.starts_with("bin/")
                    || rest.starts_with("./")
                    || rest.starts_with("kafka-"))
        }
        _ if first.contains('@') => words <= 4 && (is_spaced || words == 1),
        // macOS before zsh: `laptop:kafka learner$`
        _ if first.contains(':') => words <= 2 && is_spaced && !place.ends_with(' '),
        // A container's: `bash-5.1#` or `/opt/kafka $`
        place => {
            words == 1
                && is_spaced
                && (place.starts_with("bash-") || place.starts_with("sh-") || is_directory(place))
        }
    };
    is_prompt.then_some(rest)
}

fn is_directory(place: &str) -> bool {
    place.starts_with(['/', '~']) && crate::pipeline::programs::named(place).is_none()
}

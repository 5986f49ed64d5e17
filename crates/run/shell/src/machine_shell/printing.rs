//! `echo`, `printf` and `seq`.

use tideline_script::{Options, unescape};

use super::utilities::Outcome;

pub(super) fn echo(options: &Options, outcome: &mut Outcome) {
    let text = options.operands.join(" ");
    outcome.output = if options.has('e') { unescape(&text) } else { text };
    outcome.output.extend((!options.has('n')).then_some('\n'));
}

/// The format is used again for as long as values are left.
pub(super) fn printf(words: &[String], outcome: &mut Outcome) -> Result<(), String> {
    let Some((format, mut values)) = words.split_first() else { return Ok(()) };
    let format = unescape(format);
    loop {
        let before = values.len();
        fill(&format, &mut values, outcome)?;
        if values.is_empty() || values.len() == before || outcome.is_full() {
            return Ok(());
        }
    }
}

fn fill(mut format: &str, values: &mut &[String], outcome: &mut Outcome) -> Result<(), String> {
    while let Some((plain, directive)) = format.split_once('%') {
        outcome.output += plain;
        let after =
            directive.trim_start_matches(|it: char| it.is_ascii_digit() || "-.".contains(it));
        let (shape, kind) = (&directive[..directive.len() - after.len()], after.chars().next());
        let digits = shape.trim_start_matches('-').trim_end_matches(".0");
        let width =
            if digits.is_empty() { Some(0) } else { digits.parse::<u8>().ok().map(usize::from) };
        let is_whole = kind != Some('f') || shape.ends_with(".0");
        let (Some(kind), Some(width), true) =
            (kind.filter(|it| "%sdigf".contains(*it)), width, is_whole)
        else {
            return Err(format!(
                "Tideline's formats have `%s`, `%d` and `%g` with a width, but not `%{shape}{}`.",
                kind.unwrap_or(' ')
            ));
        };
        format = &after[1..];
        let mut value =
            if kind == '%' { "%" } else { values.split_off_first().map_or("", String::as_str) };
        if !matches!(kind, '%' | 's') && value.parse::<i64>().is_err() {
            if !value.is_empty() {
                outcome.fail(&format!("{value}: invalid number"));
            }
            value = "0";
        }
        outcome.output += &match shape.chars().next() {
            Some('-') => format!("{value:<width$}"),
            Some('0') if kind != 's' => {
                format!("{:0width$}", value.parse::<i64>().unwrap_or_default())
            }
            _ => format!("{value:>width$}"),
        };
    }
    outcome.output += format;
    Ok(())
}

/// The first number, the step and the last.
fn range(options: &Options) -> [i64; 3] {
    let numbers: Vec<i64> = options.operands.iter().filter_map(|it| it.parse().ok()).collect();
    match numbers[..] {
        [first, step, last] => [first, step, last],
        [first, last] => [first, 1, last],
        _ => [1, 1, numbers.first().copied().unwrap_or_default()],
    }
}

pub(super) fn check_seq(options: &Options) -> Result<(), String> {
    let [first, step, last] = range(options);
    let count = (last - first).checked_div(step).ok_or("`seq` cannot count in steps of 0.")?;
    crate::limits::check_numbers(count.max(-1).saturating_add(1).unsigned_abs())?;
    fill(options.value('f').unwrap_or_default(), &mut &[][..], &mut Outcome::of("seq"))
}

pub(super) fn seq(options: &Options, outcome: &mut Outcome) -> Result<(), String> {
    let [first, step, last] = range(options);
    let widest = first.to_string().len().max(last.to_string().len());
    let plain = if options.has('w') { format!("%0{widest}d") } else { "%d".into() };
    let mut number = first;
    while (step > 0 && number <= last) || (step < 0 && number >= last) {
        fill(options.value('f').unwrap_or(&plain), &mut &[number.to_string()][..], outcome)?;
        number += step;
        let is_last = (number - last).signum() == step.signum();
        outcome.output += options.value('s').filter(|_| !is_last).unwrap_or("\n");
        if outcome.is_full() {
            break;
        }
    }
    Ok(())
}

//! `docs/commands.md` is written from what `help` and `--help` print.

use tideline_script::{TOOLS, UTILITIES, usages};

use crate::{Terminal, new, old};

/// 0.10 has these only as classes.
const OLD_CLASSES: [(&str, &str); 2] = [
    ("kafka-get-offsets.sh", "kafka-run-class.sh kafka.tools.GetOffsetShell"),
    ("kafka-dump-log.sh", "kafka-run-class.sh kafka.tools.DumpLogSegments"),
];

fn table<'a>(heading: &str, rows: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let row = |(usage, meaning): (&str, &str)| {
        format!(
            "| `{}` | {} |\n",
            usage.replace('|', "\\|"),
            meaning.replace('|', "\\|").replace("__", "\\_\\_")
        )
    };
    format!("| {heading} | Meaning |\n|---|---|\n{}", rows.map(row).collect::<String>())
}

/// Each flag with its meaning. A tool that the profile lacks has none.
fn flags(terminal: &mut Terminal, command: &str) -> Vec<(String, String)> {
    let help = terminal.run(&format!("{command} --help")).output;
    let rows = help.split("\n--").skip(1).map(|row| row.split_once('\n').expect(row));
    let rows = rows.filter(|(usage, _)| *usage != "help").map(|(usage, meaning)| {
        assert!(
            meaning.trim().len() > 5 && !meaning.trim().starts_with("It may"),
            "flags.txt lacks --{usage} of {command}"
        );
        (format!("--{usage}"), meaning.trim().to_owned())
    });
    rows.collect()
}

fn tool(name: &str, summary: &str, [old, new]: &mut [Terminal; 2]) -> String {
    let class = OLD_CLASSES.iter().find(|(script, _)| *script == name).map(|(_, class)| *class);
    let (old_flags, new_flags) = (flags(old, class.unwrap_or(name)), flags(new, name));
    let is_in_both = !old_flags.is_empty() && !new_flags.is_empty();
    let only_old = old_flags.iter().filter(|row| !new_flags.contains(row)).map(|row| (row, "0.10"));
    let rows = new_flags.iter().map(|row| (row, if old_flags.contains(row) { "" } else { "3.9" }));
    let rows: Vec<(&str, String)> = (only_old.chain(rows))
        .map(|((usage, meaning), only)| match is_in_both && !only.is_empty() {
            true => (usage.as_str(), format!("**{only} only.** {meaning}")),
            false => (usage.as_str(), meaning.clone()),
        })
        .collect();
    let class = class.map(|class| format!(" In 0.10 it is `{class}`.")).unwrap_or_default();
    let details = match name {
        "kafka-run-class.sh" => {
            let classes = |terminal: &mut Terminal| {
                let help = terminal.output("kafka-run-class.sh --help");
                help.lines()
                    .skip(1)
                    .map(|class| format!("`{}`", class.trim()))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            format!("- 0.10: {}\n- 3.9: {}\n", classes(old), classes(new))
        }
        _ if rows.is_empty() => "See [ZooKeeper's client](tools.md#zookeepers-client).\n".into(),
        _ => table("Flag", rows.iter().map(|(usage, meaning)| (*usage, meaning.as_str()))),
    };
    format!("\n### {name}\n\n{summary}{class}\n\n{details}")
}

#[test]
fn the_command_reference_is_current() {
    let mut terminals = [old(""), new("")];
    let text = format!(
        "# Commands

<!-- Generated. To rewrite it: UPDATE_EXPECT=1 cargo test -p tideline-session --test tools reference -->

`help`, `help COMMAND` and `COMMAND --help` print the same.

## Tideline's own

[Scripts](scripts.md) explains time, conditions and settings.

{}
## The shell's

[The shell](shell.md) explains pipes, machines and pasted text.

{}
## Kafka's tools

[Tools](tools.md) explains how they find a server, and where they differ from the real ones.
{}",
        table("Command", usages().iter().map(|it| (it.synopsis, it.summary))),
        table("Command", UTILITIES.iter().map(|it| (it.synopsis, it.summary))),
        TOOLS.iter().map(|(name, summary)| tool(name, summary, &mut terminals)).collect::<String>(),
    );
    expect_test::expect_file!["../../../../../docs/commands.md"].assert_eq(&text);
}

//! The table of options that `--help` prints.

use super::Tool;

const MEANINGS: &str = include_str!("flags.txt");

impl Tool {
    /// `flags` are names, each with what follows it in its tool's list.
    pub(super) fn option_table(&self, flags: &mut dyn Iterator<Item = (&str, &str)>) -> String {
        let class = self.arguments.first().and_then(|class| class.rsplit('.').next());
        let tool = class.filter(|_| self.program == "kafka-run-class.sh").unwrap_or(self.program);
        let sections = || MEANINGS.split("\n[").filter_map(|section| section.split_once("]\n"));
        let own = sections().filter(|(names, _)| names.split(' ').any(|name| name == tool));
        let rows = own.chain(sections().take(1)).flat_map(|(_, rows)| rows.lines());
        let rows: Vec<(&str, &str)> = rows.filter_map(|row| row.split_once(": ")).collect();
        let mut table = String::new();
        for (name, marks) in flags {
            let row = rows.iter().find(|(usage, _)| usage.split(' ').next() == Some(name));
            let (usage, meaning) = row.copied().unwrap_or((name, ""));
            let repeats = if marks.ends_with('…') { " It may be given again." } else { "" };
            table += &format!("\n--{usage}\n    {meaning}{repeats}");
        }
        table
    }
}

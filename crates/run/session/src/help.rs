//! What `help` prints.

use tideline_base::join;
use tideline_script::{TOOLS, UTILITIES, Utility, usages};

/// About one of Tideline's commands or the shell's, or else a list of everything.
pub(crate) fn text(about: Option<&str>) -> String {
    if let Some(name) = about {
        let own =
            usages().iter().filter(|it| it.name() == name).map(|it| (it.synopsis, it.summary));
        let all = own.chain(Utility::named(name).map(|it| (it.synopsis, it.summary)));
        return join(all.map(|(synopsis, summary)| format!("{synopsis}\n  {summary}")), "\n");
    }
    let own = join(usages().iter().map(|usage| usage.synopsis), "\n");
    let tools = join(TOOLS.iter().map(|(name, summary)| format!("{name} …  {summary}")), "\n");
    let utilities = join(UTILITIES.iter().map(Utility::name), ", ");
    format!(
        "{own}\n\nKafka's tools, each with --help:\n{tools}\n\nThe shell, with pipes, redirection and here-documents:\n{utilities}"
    )
}

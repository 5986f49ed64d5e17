//! What makes the built site a release: its offline worker, an archive and an npm package.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::workspace::Workspace;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const WORKER: &str = "worker.js";
const NPM_NAME: &str = "tideline-playground";

/// Their paths from `dir`, in order.
pub(crate) fn files(dir: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            names.push(entry.path().strip_prefix(dir)?.display().to_string());
        }
    }
    Ok(names)
}

/// Tells the worker what to keep. Any change to the site changes the worker, and so has browsers
/// fetch the site again.
pub(crate) fn seal(sh: &Shell, site: &Path) -> Result<()> {
    let page = site.join("index.html");
    let tag = format!(r#"<meta name="tideline-release" content="{VERSION}"></head>"#);
    sh.write_file(&page, sh.read_file(&page)?.replacen("</head>", &tag, 1))?;
    let (mut names, mut hasher) = (files(site)?, DefaultHasher::new());
    for name in &names {
        hasher.write(name.as_bytes());
        hasher.write(&sh.read_binary_file(site.join(name))?);
    }
    // Few visitors will look at the docs' pictures, which are a quarter of the site.
    names.retain(|name| name != WORKER && !name.starts_with("docs/pictures/"));
    let release = json!({"id": format!("{:016x}", hasher.finish()), "files": names});
    let worker = site.join(WORKER);
    Ok(sh.write_file(&worker, format!("const RELEASE = {release};\n{}", sh.read_file(&worker)?))?)
}

/// Gives the folder that holds the archive and the npm package.
pub(crate) fn pack(workspace: &Workspace, site: &Path) -> Result<PathBuf> {
    let sh = &workspace.sh;
    let (output, staging) = (workspace.root.join("packages"), sh.create_temp_dir()?);
    sh.remove_path(&output)?;
    sh.create_dir(&output)?;
    let (staging, name) = (staging.path(), format!("tideline-{VERSION}"));
    let copy = staging.join(&name);
    cmd!(sh, "cp -R {site} {copy}").quiet().run()?;
    sh.copy_file("LICENSE", &copy)?;
    let archive = output.join(format!("{name}.tar.gz"));
    cmd!(sh, "tar -czf {archive} -C {staging} {name}").quiet().run()?;

    // These hold nothing but types.
    for types in ["api", "embed-api", "state"] {
        sh.copy_file(format!("www/src/{types}.ts"), copy.join(format!("{types}.d.ts")))?;
    }
    sh.copy_file("docs/embedding.md", copy.join("README.md"))?;
    let manifest = json!({
        "name": NPM_NAME,
        "version": VERSION,
        "description": "A Kafka cluster that runs inside a web page, as static files",
        "license": env!("CARGO_PKG_LICENSE"),
        "types": "embed-api.d.ts",
    });
    sh.write_file(copy.join("package.json"), format!("{manifest:#}\n"))?;
    cmd!(sh, "npm pack --silent --pack-destination {output} {copy}")
        .quiet()
        .ignore_stdout()
        .run()?;
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worker_lists_the_site_and_changes_with_any_file() -> Result<()> {
        let sh = Shell::new()?;
        let worker = |lesson: &str| -> Result<String> {
            let site = sh.create_temp_dir()?;
            for (name, text) in [("index.html", "</head>"), (WORKER, ""), ("a/b.md", lesson)] {
                sh.write_file(site.path().join(name), text)?;
            }
            seal(&sh, site.path())?;
            Ok(sh.read_file(site.path().join(WORKER))?)
        };
        assert!(worker("one")?.contains(r#""files":["a/b.md","index.html"]"#));
        assert_eq!(worker("one")?, worker("one")?);
        assert_ne!(worker("one")?, worker("two")?);
        Ok(())
    }
}

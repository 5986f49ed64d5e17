//! `tideline check` and `tideline grade`: a teacher's commands.

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tideline_course::{Examiner, Fault, HandIn, Mark, Material, Problem};

use crate::{CHECK_FAILED, input, print};

#[derive(clap::Args)]
pub(crate) struct Check {
    /// Lessons and exercises, as Markdown files or links
    #[arg(required = true)]
    files: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct Grade {
    /// Your own copy of the exercise, as a Markdown file or a link
    exercise: String,
    /// Hand-ins: files, folders of them, links, or files that list links
    #[arg(required = true)]
    hand_ins: Vec<String>,
    /// Also write the marks to this file, or with - print them in place of the table
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Give a hand-in up after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    time_limit: u64,
}

fn is_link(argument: &str) -> bool {
    argument.contains("://")
}

fn read(argument: &str) -> Result<String, String> {
    if is_link(argument) {
        Ok(argument.to_owned())
    } else {
        input::read_script(Path::new(argument))
    }
}

fn read_material(argument: &str) -> Result<Material, String> {
    Material::open(&read(argument)?).map_err(|problem| blame(argument, &problem))
}

fn blame(argument: &str, problem: &Problem) -> String {
    format!("{}: {problem}", if is_link(argument) { "the link" } else { argument })
}

impl Check {
    pub(crate) fn execute(&self) -> Result<u8, String> {
        let mut status = 0;
        for file in &self.files {
            let checked = read_material(file).and_then(|material| {
                material.check().map_err(|problem| blame(file, &problem))?;
                Ok(format!("{}: ok\n", material.id()))
            });
            match checked {
                Ok(line) => print(&line)?,
                Err(problem) => {
                    eprintln!("tideline: {problem}");
                    status = CHECK_FAILED;
                }
            }
        }
        Ok(status)
    }
}

impl Grade {
    pub(crate) fn execute(&self) -> Result<u8, String> {
        let Material::Exercise(exercise) = read_material(&self.exercise)? else {
            return Err(blame(&self.exercise, &Problem::new("This is a lesson, not an exercise.")));
        };
        let examiner = Examiner::new(exercise).map_err(|it| blame(&self.exercise, &it))?;
        let mut marks = Vec::new();
        for (index, argument) in self.hand_ins.iter().enumerate() {
            for file in files_in(argument) {
                let source =
                    if is_link(&file) { format!("link {}", index + 1) } else { file.clone() };
                let found = match read(&file) {
                    Ok(text) => HandIn::find(&source, &text),
                    Err(cause) => vec![(source, Err(Problem::new(cause)))],
                };
                marks.extend(found.iter().map(|(source, it)| self.mark(&examiner, source, it)));
            }
        }
        let csv = tideline_course::csv(examiner.exercise(), &marks);
        if self.csv.as_deref() == Some(Path::new("-")) {
            return print(&csv).map(|()| 0);
        }
        print(&tideline_course::table(&marks))?;
        if let Some(path) = &self.csv {
            fs::write(path, csv).map_err(|it| format!("cannot write {}: {it}", path.display()))?;
        }
        Ok(0)
    }

    #[expect(clippy::disallowed_methods, reason = "some steps cost far more than others")]
    fn mark(&self, examiner: &Examiner, source: &str, hand_in: &Result<HandIn, Problem>) -> Mark {
        let (start, limit) = (Instant::now(), Duration::from_secs(self.time_limit));
        let replay = || examiner.go_on(&mut examiner.begin(hand_in), &|| start.elapsed() > limit);
        let verdict = match panic::catch_unwind(AssertUnwindSafe(replay)) {
            Ok(Some(verdict)) => verdict,
            Ok(None) => examiner.reject(Fault::TooLong),
            Err(_) => examiner.reject(Fault::Unreadable("It met a bug in Tideline.".into())),
        };
        examiner.mark(source, hand_in, verdict)
    }
}

/// A folder stands for every file below it, in order: course sites export a folder a student.
fn files_in(argument: &str) -> Vec<String> {
    let Ok(entries) = fs::read_dir(argument) else { return vec![argument.to_owned()] };
    let is_wanted = |entry: &fs::DirEntry| {
        let may_loop = entry.path().is_symlink() && entry.path().is_dir();
        !may_loop && !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut paths: Vec<PathBuf> = entries.flatten().filter(is_wanted).map(|it| it.path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| files_in(&path.to_string_lossy())).collect()
}

//! An exercise: a set-up, a task, the commands that may be used, and goals.

use tideline_script::{Command, Condition, lines};

use crate::document::{Block, Document, Part, is_cluster};
use crate::markdown::{self, Node};
use crate::rules::Rules;
use crate::{Problem, plain_lines};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exercise {
    pub id: String,
    pub title: String,
    pub task: Vec<Node>,
    pub goals: Vec<Goal>,
    pub hints: Vec<Vec<Node>>,
    /// The prose below the solution.
    pub explanation: Vec<Node>,
    pub(crate) set_up: Block,
    pub(crate) rules: Rules,
    pub(crate) trial: Block,
    pub(crate) solution: Block,
    pub(crate) wrong_answers: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Goal {
    /// The author's words, or else the condition.
    pub text: String,
    /// It is about the trial, not about the student's own part of the run.
    pub is_for_trial: bool,
    pub(crate) when: When,
    pub(crate) condition: Condition,
    pub(crate) line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    AtEnd,
    Always,
    Once,
}

impl Exercise {
    pub(crate) fn of(Document { id, title, parts, .. }: Document) -> Result<Exercise, Problem> {
        let mut exercise = Exercise { id, title, ..Exercise::default() };
        for part in parts {
            match part {
                Part::Prose { node, .. } if exercise.solution.name.is_empty() => {
                    exercise.task.push(node)
                }
                Part::Prose { node, .. } => exercise.explanation.push(node),
                Part::Block(block) => exercise.add(block)?,
            }
        }
        let set_up = exercise.set_up.commands();
        let later = set_up.iter().skip(1).cloned().chain(exercise.trial.commands());
        if let Some(second) = later.into_iter().find(is_cluster) {
            return Err(Problem::at(second.number, "An exercise has only one `cluster`."));
        }
        match set_up.first() {
            None => {
                Err(Problem::new("An exercise needs a `setup` block that begins with `cluster`."))
            }
            Some(first) if !is_cluster(first) => {
                let fault = first.parse().err().map(|error| error.to_string());
                Err(Problem::at(
                    first.number,
                    fault.unwrap_or("The set-up must begin with `cluster`.".into()),
                ))
            }
            _ if exercise.goals.is_empty() => Err(Problem::new(
                "An exercise needs a `goals` block with a condition on each line.",
            )),
            _ if exercise.rules.written().is_empty() => Err(Problem::new(
                "An exercise needs an `allow` block with a command on each line, or `*` for all.",
            )),
            _ => Ok(exercise),
        }
    }

    fn add(&mut self, block: Block) -> Result<(), Problem> {
        let single = match block.name {
            "allow" => {
                return block.rows().try_for_each(|(line, row)| {
                    self.rules.add(row).map_err(|cause| Problem::at(line, cause))
                });
            }
            "goals" => {
                for (line, row) in block.rows() {
                    self.goals.push(Goal::parse(line, row, !self.trial.name.is_empty())?);
                }
                return Ok(());
            }
            "hint" => {
                self.hints.push(markdown::parse(&block.text));
                return Ok(());
            }
            "wrong" => {
                self.wrong_answers.push(block);
                return Ok(());
            }
            "setup" => &mut self.set_up,
            "trial" => &mut self.trial,
            _ => &mut self.solution,
        };
        if !single.name.is_empty() {
            let cause =
                format!("There is a `{}` block on line {} already.", block.name, single.line);
            return Err(Problem::at(block.line, cause));
        }
        *single = block;
        Ok(())
    }

    /// The text that this was read from, with its solution and wrong answers emptied.
    pub fn without_answers(&self, text: &str) -> String {
        let answers = || self.wrong_answers.iter().chain([&self.solution]);
        let is_answer = |number: usize| {
            answers().any(|it| (it.line + 1..=it.line + it.text.lines().count()).contains(&number))
        };
        let text = plain_lines(text);
        let rows = (1..).zip(text.split_inclusive('\n'));
        rows.filter(|(number, _)| !is_answer(*number)).map(|(_, row)| row).collect()
    }

    /// What is done to the cluster after the student's work. It may be empty.
    pub fn trial(&self) -> &str {
        &self.trial.text
    }

    /// It may be empty.
    pub fn solution(&self) -> &str {
        &self.solution.text
    }

    pub fn wrong_answers(&self) -> impl Iterator<Item = &str> {
        self.wrong_answers.iter().map(|block| block.text.as_str())
    }

    /// The lines of the `allow` block.
    pub fn allowed(&self) -> &[String] {
        self.rules.written()
    }

    /// The partition that the log view is to show.
    pub fn focus(&self) -> Option<String> {
        self.set_up.option("focus")
    }
}

impl Goal {
    /// `[always|once] CONDITION [# words]`
    fn parse(line: usize, row: &str, is_for_trial: bool) -> Result<Goal, Problem> {
        let command = lines(&format!("expect {row}")).pop().unwrap_or_default();
        let source = command.text.strip_prefix("expect").unwrap_or_default().trim().to_owned();
        let comment = row.char_indices().skip(source.chars().count()).find(|(_, it)| *it == '#');
        let text = comment.map(|(at, _)| row[at + 1..].trim()).filter(|text| !text.is_empty());
        let (when, written) = match source.split_once(' ') {
            Some(("always", rest)) => (When::Always, rest),
            Some(("once", rest)) => (When::Once, rest),
            _ => (When::AtEnd, source.as_str()),
        };
        match lines(&format!("expect {written}")).pop().unwrap_or_default().parse() {
            Ok(Command::Expect(condition)) => {
                let text = text.unwrap_or(&source).to_owned();
                Ok(Goal { text, is_for_trial, when, condition, line })
            }
            Ok(_) => Err(Problem::at(line, "A goal is a condition, such as `lost = 0`.")),
            Err(error) => Err(Problem::at(line, error.to_string())),
        }
    }
}

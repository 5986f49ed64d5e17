//! `kafka-delete-records.sh`

use serde_json::Value;
use tideline_base::Map;
use tideline_protocol::{ErrorCode, Offset, Request, TopicPartition};

use super::errors::plain_exception;
use super::options::Flags;
use super::reassign::hint_at_format;
use super::run::{Run, Step, hint, say, throw};
use crate::cluster::DEFAULT_REQUEST_TIMEOUT;

const FLAGS: Flags = Flags {
    summary: "Deletes the records of partitions up to an offset.",
    shared: "",
    old: "",
    new: "bootstrap-server= offset-json-file= !command-config",
};

const EXAMPLE: &str = r#"{"version":1,"partitions":[{"topic":"orders","partition":0,"offset":5}]}"#;

pub(super) fn main(run: &mut Run) -> Step {
    if run.dialect.pick(true, false) {
        return run.missing_here(
            "There only retention deletes records: lower the topic's retention.ms with kafka-configs.sh.",
        );
    }
    let Some(options) = run.options(&FLAGS)? else { return Ok(()) };
    run.connect(&options)?;
    let text = &run.file(options.required("offset-json-file")?)?;
    let targets = parse(text).inspect_err(|_| hint_at_format(run, text, EXAMPLE))?;
    let mut offsets = Map::new();
    for (name, offset) in targets {
        if offsets.insert(name.clone(), offset).is_some() {
            throw!("Offset json file contains duplicate topic partitions: {name}");
        }
    }
    say!(run, "Executing records delete operation\nRecords delete operation completed:");
    let partitions: Vec<_> = offsets.keys().cloned().collect();
    let answers = run.ask_leaders("deleteRecords", &partitions, &|led| Request::DeleteRecords {
        partitions: led.iter().map(|name| (name.clone(), offsets[name])).collect(),
        timeout: DEFAULT_REQUEST_TIMEOUT,
    })?;
    for (name, answer) in answers.iter() {
        match *answer {
            Ok(start) => say!(run, "partition: {name}\tlow_watermark: {start}"),
            Err(error) => {
                say!(run, "partition: {name}\terror: {}", plain_exception(error));
                explain(run, name, error);
            }
        }
    }
    Ok(())
}

fn explain(run: &mut Run, name: &TopicPartition, error: ErrorCode) {
    match error {
        ErrorCode::OffsetOutOfRange => {
            hint!(
                run,
                "The offset for {name} may be at most its high watermark, which -1 stands for."
            )
        }
        ErrorCode::PolicyViolation => {
            hint!(run, "The cleanup.policy of {} must include `delete`.", name.topic)
        }
        _ => {}
    }
}

fn parse(text: &str) -> Step<Vec<(TopicPartition, Offset)>> {
    let Ok(json) = serde_json::from_str::<Value>(text) else {
        throw!("The input string is not a valid JSON");
    };
    if let Some(version) = json.get("version").filter(|version| **version != 1) {
        throw!("Not supported version field value {version}");
    }
    let Some(entries) = json["partitions"].as_array() else { throw!("Missing partitions field") };
    let target = |entry: &Value| {
        let missing = |field| format!("No such field exists: `{field}`");
        let topic = entry["topic"].as_str().ok_or_else(|| missing("topic"))?;
        let number = entry["partition"].as_i64().and_then(|number| number.try_into().ok());
        let name = TopicPartition::new(&topic.into(), number.ok_or_else(|| missing("partition"))?);
        Ok((name, Offset(entry["offset"].as_i64().ok_or_else(|| missing("offset"))?)))
    };
    entries.iter().map(target).collect()
}

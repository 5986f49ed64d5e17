//! Dates as Java prints them, in UTC. jiff's `strftime` would bring every other format to the page.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// `2017-07-14 02:40:00,000`, as log4j writes milliseconds since 1970.
pub fn date_and_time(timestamp: i64) -> String {
    let at = in_utc(timestamp);
    let (year, month, day, millis) = (at.year(), at.month(), at.day(), at.millisecond());
    format!("{year}-{month:02}-{day:02} {},{millis:03}", clock(at))
}

/// As `java.util.Date` prints itself.
pub fn java_date(timestamp: i64) -> String {
    const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
    const MONTHS: [&str; 12] =
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let at = in_utc(timestamp);
    let weekday = WEEKDAYS[at.weekday().to_monday_zero_offset() as usize];
    let month = MONTHS[at.month() as usize - 1];
    format!("{weekday} {month} {:02} {} UTC {}", at.day(), clock(at), at.year())
}

fn in_utc(timestamp: i64) -> DateTime {
    Offset::UTC.to_datetime(Timestamp::from_millisecond(timestamp).unwrap_or(Timestamp::MAX))
}

fn clock(at: DateTime) -> String {
    format!("{:02}:{:02}:{:02}", at.hour(), at.minute(), at.second())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Time;

    #[test]
    fn dates_cross_years_and_leap_days() {
        assert_eq!(date_and_time(0), "1970-01-01 00:00:00,000");
        assert_eq!(date_and_time(1_500_000_000_007), "2017-07-14 02:40:00,007");
        assert_eq!(date_and_time(1_583_020_799_999), "2020-02-29 23:59:59,999");
    }

    #[test]
    fn dates_print_as_in_java() {
        assert_eq!(java_date(0), "Thu Jan 01 00:00:00 UTC 1970");
        assert_eq!(java_date(1_500_000_000_999), "Fri Jul 14 02:40:00 UTC 2017");
        assert_eq!(java_date(Time(1000).timestamp()), "Fri Jul 14 02:40:01 UTC 2017");
        assert_eq!(java_date(Time(18 * 86_400_000).timestamp()), "Tue Aug 01 02:40:00 UTC 2017");
    }
}

//! Dates, without the weight of a time-zone library.

/// `2017-07-14 02:40:00,000`, in UTC, as log4j writes milliseconds since 1970.
pub(crate) fn date_and_time(timestamp: i64) -> String {
    let seconds = timestamp / 1000;
    let (mut year, mut month, mut day) = (1970, 1, seconds / 86_400);
    loop {
        let length = match month {
            2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if day < length {
            break;
        }
        (year, month, day) = (year + month / 12, month % 12 + 1, day - length);
    }
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    let (day, millis) = (day + 1, timestamp % 1000);
    format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02},{millis:03}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_cross_years_and_leap_days() {
        assert_eq!(date_and_time(0), "1970-01-01 00:00:00,000");
        assert_eq!(date_and_time(1_500_000_000_007), "2017-07-14 02:40:00,007");
        assert_eq!(date_and_time(1_583_020_799_999), "2020-02-29 23:59:59,999");
    }
}

//! Dates, without the weight of a time-zone library.

/// `2017-07-14 02:40:00,000`, in UTC, as log4j writes milliseconds since 1970.
pub fn date_and_time(timestamp: i64) -> String {
    let [year, month, day, hour, minute, second] = fields(timestamp);
    let millis = timestamp % 1000;
    format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02},{millis:03}")
}

/// As `java.util.Date` prints itself.
pub fn java_date(timestamp: i64) -> String {
    let [year, month, day, hour, minute, second] = fields(timestamp);
    let weekday = &"ThuFriSatSunMonTueWed"[(timestamp / 86_400_000) as usize % 7 * 3..][..3];
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[(month as usize - 1) * 3..][..3];
    format!("{weekday} {month} {day:02} {hour:02}:{minute:02}:{second:02} UTC {year}")
}

fn fields(timestamp: i64) -> [i64; 6] {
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
    [year, month, day + 1, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60]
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

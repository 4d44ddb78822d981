//! Numbers as the messages of a hunt show them.

use yang_records::Number;

/// A number with commas between its thousands.
pub(super) fn grouped(number: &Number) -> String {
    let mut text = number.to_string();
    let first = usize::from(number.is_negative());
    for at in (first + 1..text.find('.').unwrap_or(text.len())).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// A count, in the same form.
pub(super) fn thousands(count: u64) -> String {
    grouped(&Number::new(count.into(), 0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn thousands_are_set_apart() {
        let grouped = ["0", "-999.50", "1000", "-1000000000.00"].map(|text| super::grouped(&text.parse().unwrap()));
        assert_eq!(grouped, ["0", "-999.50", "1,000", "-1,000,000,000.00"]);
    }
}

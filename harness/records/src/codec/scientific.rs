//! External floating point, such as `+9.999E+99`: a decimal mantissa and exponent in characters.

use crate::Number;

/// A compiled picture of this kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scientific {
    /// What stands for plus before the mantissa, and before the exponent.
    plus: [char; 2],
    /// The digits before and after the point, and those of the exponent.
    whole: usize,
    places: usize,
    exponent: usize,
    /// None for a `V`.
    point: Option<char>,
}

impl Scientific {
    /// None unless the runs are a sign, nines around a point, `E`, a sign and nines.
    pub fn new(runs: &[(char, usize)]) -> Option<Self> {
        let [(first @ ('+' | '-'), 1), mantissa @ .., ('E', 1), (second @ ('+' | '-'), 1), ('9', exponent @ 1..=3)] =
            runs
        else {
            return None;
        };
        let (whole, point, places) = match *mantissa {
            [('9', whole), (point, 1), ('9', places)] => (whole, point, places),
            [(point, 1), ('9', places)] => (0, point, places),
            [('9', whole), (point, 1)] => (whole, point, 0),
            [('9', whole)] => (whole, 'V', 0),
            _ => return None,
        };
        let plus = [first, second].map(|&sign| if sign == '+' { '+' } else { ' ' });
        let shown = Some(point).filter(|&point| point != 'V');
        ".,V".contains(point).then_some(Self { plus, whole, places, exponent: *exponent, point: shown })
    }

    pub fn digits(self) -> usize {
        self.whole + self.places
    }

    pub fn read(self, text: &str) -> Option<Number> {
        let (mantissa, exponent) = text.split_once('E')?;
        let (sign, mantissa) = split_sign(mantissa)?;
        let (whole, rest) = mantissa.split_at_checked(self.whole)?;
        let places = self.point.map_or(Some(rest), |point| rest.strip_prefix(point))?;
        let (exponent_sign, exponent) = split_sign(exponent)?;
        let is_whole = places.len() == self.places && exponent.len() == self.exponent;
        let is_digits = [whole, places, exponent].iter().all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
        let number = format!("{sign}0{whole}.{places}0e{exponent_sign}{exponent}");
        (is_whole && is_digits).then(|| number.parse::<Number>().ok())?.map(|number| number.normalized())
    }

    /// The characters of a number, with no leading zero, unless the picture would lose some of it.
    pub fn write(self, number: &Number) -> Option<String> {
        let all = number.digits();
        let significant = all.trim_matches('0');
        let leading_place = all.trim_start_matches('0').len() as i64 - i64::from(number.scale());
        let power = if number.is_zero() { 0 } else { leading_place - self.whole as i64 };
        let exponent = format!("{:01$}", power.abs(), self.exponent);
        if significant.len() > self.digits() || exponent.len() > self.exponent {
            return None;
        }
        let mut mantissa = format!("{significant:0<0$}", self.digits());
        if let Some(point) = self.point {
            mantissa.insert(self.whole, point);
        }
        let sign = if number.is_negative() { '-' } else { self.plus[0] };
        Some(format!("{sign}{mantissa}E{}{exponent}", if power < 0 { '-' } else { self.plus[1] }))
    }
}

fn split_sign(text: &str) -> Option<(char, &str)> {
    match text.strip_prefix('-') {
        Some(rest) => Some(('-', rest)),
        None => Some(('+', text.strip_prefix(['+', ' '])?)),
    }
}

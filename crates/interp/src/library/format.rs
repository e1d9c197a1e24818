//! The conversions of `printf`.

use super::arguments::{Arguments, read_string};
use crate::cell::{low_bits, sign_extend};
use crate::machine::Machine;
use crate::stop::{Fault, Result};

/// A conversion up to its length and letter, as in `%-08.3`.
#[derive(Clone, Copy, Default)]
struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
}

/// Beyond this many digits, those of every `f64` are zeros.
const MAX_DIGITS: usize = 1100;
const MAX_WIDTH: u64 = 1 << 24;

impl Spec {
    fn sign(self, is_negative: bool) -> &'static str {
        match () {
            () if is_negative => "-",
            () if self.plus => "+",
            () if self.space => " ",
            () => "",
        }
    }

    fn pad(self, out: &mut Vec<u8>, prefix: &str, body: &[u8]) {
        let padding = |fill, wanted: bool| {
            std::iter::repeat_n(
                fill,
                usize::from(wanted) * self.width.saturating_sub(prefix.len() + body.len()),
            )
        };
        out.extend(
            padding(b' ', !self.left && !self.zeros)
                .chain(prefix.bytes())
                .chain(padding(b'0', !self.left && self.zeros)),
        );
        out.extend(body.iter().copied().chain(padding(b' ', self.left)));
    }

    fn integer(self, out: &mut Vec<u8>, letter: u8, magnitude: u64, prefix: &str) {
        let digits = match letter {
            _ if magnitude == 0 && self.precision == Some(0) => String::new(),
            b'o' => format!("{magnitude:o}"),
            b'x' => format!("{magnitude:x}"),
            b'X' => format!("{magnitude:X}"),
            _ => magnitude.to_string(),
        };
        let leading_zero = self.alternate && letter == b'o' && !digits.starts_with('0');
        let digits = "0".repeat(
            self.precision
                .unwrap_or(0)
                .saturating_sub(digits.len())
                .max(leading_zero.into()),
        ) + &digits;
        Spec {
            zeros: self.zeros && self.precision.is_none(),
            ..self
        }
        .pad(out, prefix, digits.as_bytes());
    }

    /// The digits of a finite float that is not negative, for `f`, `e` or `g`.
    fn digits(self, letter: u8, value: f64) -> String {
        let precision = self.precision.unwrap_or(6);
        let finish = |digits: &str, places: usize| {
            let point = if places == 0 && self.alternate {
                "."
            } else {
                ""
            };
            let digits = format!(
                "{digits}{point}{}",
                "0".repeat(places.saturating_sub(MAX_DIGITS))
            );
            let is_trimmed = letter == b'g' && !self.alternate && places > 0;
            if is_trimmed {
                digits
                    .trim_end_matches('0')
                    .trim_end_matches('.')
                    .to_owned()
            } else {
                digits
            }
        };
        let fixed = |places: usize| finish(&format!("{value:.*}", places.min(MAX_DIGITS)), places);
        let places = if letter == b'g' {
            precision.max(1) - 1
        } else {
            precision
        };
        let scientific = format!("{value:.*e}", places.min(MAX_DIGITS));
        let (mantissa, exponent) = scientific.split_once('e').expect("the value is finite");
        let exponent: isize = exponent.parse().expect("Rust prints a number here");
        match letter {
            b'f' => fixed(places),
            b'g' if (-4..=places as isize).contains(&exponent) => {
                fixed((places as isize - exponent) as usize)
            }
            _ => format!("{}e{exponent:+03}", finish(mantissa, places)),
        }
    }

    fn float(self, out: &mut Vec<u8>, letter: u8, value: f64) {
        let text = match value.abs() {
            value if value.is_nan() => "nan".to_owned(),
            f64::INFINITY => "inf".to_owned(),
            value => self.digits(letter.to_ascii_lowercase(), value),
        };
        let text = if letter.is_ascii_uppercase() {
            text.to_ascii_uppercase()
        } else {
            text
        };
        Spec {
            zeros: self.zeros && value.is_finite(),
            ..self
        }
        .pad(out, self.sign(value.is_sign_negative()), text.as_bytes());
    }
}

/// A float as `%g` prints it.
pub(super) fn general(value: f64) -> String {
    let mut text = Vec::new();
    Spec::default().float(&mut text, b'g', value);
    String::from_utf8_lossy(&text).into_owned()
}

/// Takes a format and its arguments, and gives the text.
pub(super) fn format(
    machine: &mut Machine<'_>,
    template: &[u8],
    arguments: &mut Arguments<'_>,
) -> Result<Vec<u8>> {
    let mut rest = template;
    let mut out = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            out.push(byte);
            continue;
        }
        let spec = read_spec(machine, &mut rest, arguments)?;
        let start = out.len();
        let length = take_while(&mut rest, |byte| b"hljztLq".contains(byte));
        let width = match length {
            b"hh" => 8,
            b"h" => 16,
            b"" => 32,
            b"l" | b"z" | b"t" => machine.program.pointer_bits(),
            _ => 64,
        };
        let text = Spec {
            zeros: false,
            ..spec
        };
        match rest.split_off_first().copied().unwrap_or(b' ') {
            b'%' => out.push(b'%'),
            b'd' | b'i' => {
                let value = sign_extend(arguments.int(machine)? as u64, width);
                spec.integer(&mut out, b'd', value.unsigned_abs(), spec.sign(value < 0));
            }
            letter @ (b'u' | b'o' | b'x' | b'X') => {
                let value = arguments.size(machine)? & low_bits(width);
                let prefix = if spec.alternate && value != 0 && letter | 0x20 == b'x' {
                    format!("0{}", letter as char)
                } else {
                    String::new()
                };
                spec.integer(&mut out, letter, value, &prefix);
            }
            b'c' if length.is_empty() => text.pad(&mut out, "", &[arguments.int(machine)? as u8]),
            b's' if length.is_empty() => {
                let pointer = arguments.pointer(machine)?;
                text.pad(
                    &mut out,
                    "",
                    &read_string(
                        machine,
                        pointer,
                        spec.precision.map_or(u64::MAX, |most| most as u64),
                    )?,
                );
            }
            b'p' => match arguments.pointer(machine)? {
                pointer if pointer.bits == 0 => text.pad(&mut out, "", b"(nil)"),
                pointer => spec.integer(
                    &mut out,
                    b'x',
                    machine.world.memory.expose(pointer).bits,
                    "0x",
                ),
            },
            letter @ (b'f' | b'F' | b'e' | b'E' | b'g' | b'G') => spec.float(
                &mut out,
                letter,
                arguments.float(machine, length == b"L")?.0,
            ),
            letter => {
                return Err(Fault::unsupported(format!(
                    "the conversion '%{}{}' of 'printf'",
                    length.escape_ascii(),
                    letter.escape_ascii()
                )));
            }
        }
        machine.world.spend((out.len() - start) as u64)?;
    }
    Ok(out)
}

pub(super) fn take_while<'a>(rest: &mut &'a [u8], test: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| test(byte)).count());
    taken
}

fn read_spec(
    machine: &mut Machine<'_>,
    rest: &mut &[u8],
    arguments: &mut Arguments<'_>,
) -> Result<Spec> {
    let flags = take_while(rest, |byte| b"-+ #0'".contains(byte));
    let mut number = |rest: &mut &[u8]| {
        let value = if let Some(after) = rest.strip_prefix(b"*") {
            *rest = after;
            i64::from(arguments.int(machine)? as i32)
        } else {
            let digits = take_while(rest, u8::is_ascii_digit).iter();
            digits.fold(0i64, |value, digit| {
                value
                    .saturating_mul(10)
                    .saturating_add((digit - b'0').into())
            })
        };
        if value.unsigned_abs() > MAX_WIDTH {
            Err(Fault::unsupported(
                "a conversion of 'printf' that is so wide",
            ))
        } else {
            Ok(value)
        }
    };
    let width = number(rest)?;
    let mut precision = None;
    if let Some(after) = rest.strip_prefix(b".") {
        *rest = after;
        precision = usize::try_from(number(rest)?).ok();
    }
    let [left, plus, space, alternate, zeros] = b"-+ #0".map(|flag| flags.contains(&flag));
    Ok(Spec {
        left: left || width < 0,
        plus,
        space,
        alternate,
        zeros,
        width: width.unsigned_abs() as usize,
        precision,
    })
}

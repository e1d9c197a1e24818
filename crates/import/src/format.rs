//! Assembly formats. Those of dialect files are nearly MLIR's own, so a format is copied once it is
//! known to use nothing else.

/// A format, and what keeps it from being used.
pub(crate) struct Format {
    pub(crate) text: String,
    pub(crate) obstacle: Option<String>,
    /// The attributes and types that it spells without `qualified`, outside any hook.
    pub(crate) short_spellings: Vec<String>,
    /// The operands and results whose types it spells, `operands` and `results` included.
    pub(crate) typed: Vec<String>,
}

/// Splits off a literal, a word with any `$`, or one mark.
fn next_token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    *rest = rest.trim_start();
    while let Some(comment) = rest.strip_prefix("//") {
        *rest = comment
            .split_once('\n')
            .map_or("", |(_, after)| after)
            .trim_start();
    }
    let first = rest.chars().next()?;
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let after = &rest[first.len_utf8()..];
    let length = match first {
        '`' => after.find('`').map_or(after.len(), |end| end + 1),
        _ if first == '$' || is_in_word(first) => {
            after.find(|c| !is_in_word(c)).unwrap_or(after.len())
        }
        _ => 0,
    };
    let (token, after) = rest.split_at(first.len_utf8() + length);
    *rest = after;
    Some(token)
}

pub(crate) fn tokens(mut format: &str) -> Vec<&str> {
    std::iter::from_fn(|| next_token(&mut format)).collect()
}

/// What a format of literals and `$value` prints for `value`.
pub(crate) fn fill_in(format: &str, value: &str) -> Option<String> {
    let printed = |token| match token {
        "$value" | "params" => Some(value),
        _ => str::strip_prefix(token, '`')?.strip_suffix('`'),
    };
    tokens(format).into_iter().map(printed).collect()
}

impl Format {
    /// `params` names the parameters of a type or an attribute.
    pub(crate) fn translate(tokens: &[&str], dialect: &str, params: &[&str]) -> Self {
        let mut format = Self {
            text: String::new(),
            obstacle: None,
            short_spellings: Vec::new(),
            typed: Vec::new(),
        };
        // What precedes each parenthesis that is open.
        let mut calls: Vec<&str> = Vec::new();
        let mut previous = "";
        let mut rest = tokens.iter().copied();
        while let Some(token) = rest.next() {
            let call = calls.last().copied().unwrap_or_default();
            let is_typed = matches!(call, "type" | "functional-type");
            let is_short = !calls.contains(&"qualified") && call != "functional-type";
            let mut text = token.replace(char::is_control, " ");
            match token {
                "(" => calls.push(previous),
                ")" => _ = calls.pop(),
                "custom" => text = format.hook(&mut rest, dialect),
                "params" if call == "struct" => text = "fields".to_owned(),
                "params" => {
                    text = params
                        .iter()
                        .map(|name| format!("${name}"))
                        .collect::<Vec<_>>()
                        .join(" `,` ")
                }
                "prop-dict" | "successors" | "ref" => {
                    format.refuse(format!("its format has '{token}'"))
                }
                "operands" | "results" if is_typed => format.typed.push(token.to_owned()),
                _ => {
                    if let Some(name) = token.strip_prefix('$') {
                        format.typed.extend(is_typed.then(|| name.to_owned()));
                        format
                            .short_spellings
                            .extend(is_short.then(|| match is_typed {
                                true => format!("type({name})"),
                                false => name.to_owned(),
                            }));
                    }
                }
            }
            let is_call = token == "("
                && previous.starts_with(char::is_alphabetic)
                && !previous.contains("-dict")
                && !matches!(previous, "operands" | "regions" | "params" | "custom");
            let hugs =
                is_call || matches!(previous, "" | "(") || matches!(token, ")" | "^" | "?" | ",");
            format.text.extend([if hugs { "" } else { " " }, &text]);
            previous = token;
        }
        format
    }

    pub(crate) fn refuse(&mut self, reason: String) {
        self.obstacle.get_or_insert(reason);
    }

    /// Reads `<Name>(arguments)`, and gives the call of a hook that Rust would have to supply.
    fn hook<'t>(&mut self, rest: &mut impl Iterator<Item = &'t str>, dialect: &str) -> String {
        let name = rest
            .nth(1)
            .unwrap_or_default()
            .replace(char::is_control, " ");
        self.refuse(format!("custom<{name}> is written in C++"));
        let mut arguments = Vec::new();
        let mut depth = 0;
        for token in rest {
            match token {
                "(" => depth += 1,
                ")" if depth <= 1 => break,
                ")" => depth -= 1,
                _ if token.starts_with('$') && !arguments.contains(&token) => arguments.push(token),
                _ => {}
            }
        }
        format!("custom<{dialect}.{name}>({})", arguments.join(", "))
    }
}

//! One declaration of the file that is being written.

use std::fmt::Write;

use crate::ImportGap;

/// A format's line is continued past this length.
const LINE_LENGTH: usize = 110;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Op,
    Type,
    Attr,
}

pub(crate) struct Declaration {
    kind: Kind,
    name: String,
    pub(crate) clauses: Vec<String>,
    pub(crate) comments: Vec<String>,
    pub(crate) format: Option<String>,
    /// Why the custom form is kept as text. The format, if there is one, is then a comment.
    obstacle: Option<String>,
    is_left_out: bool,
}

/// Text from the records, made fit for one line of a comment or a message.
fn one_line(text: &str) -> String {
    text.lines()
        .next()
        .unwrap_or_default()
        .replace(char::is_control, " ")
}

impl Declaration {
    pub(crate) fn new(kind: Kind, name: &str) -> Self {
        let mut declaration = Self {
            kind,
            name: one_line(name),
            clauses: Vec::new(),
            comments: Vec::new(),
            format: None,
            obstacle: None,
            is_left_out: false,
        };
        if !crate::records::is_identifier(name) {
            declaration.leave_out("a dialect file cannot hold its name");
        }
        declaration
    }

    /// Declares nothing, so that it is read as that of an unknown dialect is.
    pub(crate) fn leave_out(&mut self, reason: &str) {
        self.obstacle = Some(one_line(reason));
        self.is_left_out = true;
    }

    /// Gives up the custom form of an op. If that was done before, something else is wrong with it.
    pub(crate) fn refuse_syntax(&mut self, reason: &str) {
        if self.obstacle.is_none() {
            self.obstacle = Some(one_line(reason));
        } else {
            self.leave_out(reason);
        }
    }

    pub(crate) fn is_left_out(&self) -> bool {
        self.is_left_out
    }

    pub(crate) fn is_missing_op(&self) -> bool {
        self.kind == Kind::Op && self.is_left_out
    }

    pub(crate) fn is_op(&self) -> bool {
        self.kind == Kind::Op
    }

    /// Its name as MLIR spells it.
    pub(crate) fn label(&self, dialect: &str) -> String {
        let sigil = match self.kind {
            Kind::Op => "",
            Kind::Type => "!",
            Kind::Attr => "#",
        };
        format!("{sigil}{dialect}.{}", self.name)
    }

    pub(crate) fn gap(&self, dialect: &str) -> Option<ImportGap> {
        Some(ImportGap {
            name: self.label(dialect),
            reason: self.obstacle.clone()?,
        })
    }

    pub(crate) fn write(&self, out: &mut String) {
        let heading = match self.kind {
            Kind::Op => "op",
            Kind::Type => "type",
            Kind::Attr => "attr",
        };
        if let Some(reason) = self.obstacle.as_ref().filter(|_| self.is_left_out) {
            _ = writeln!(out, "// {heading} {} is left out: {reason}", self.name);
            return;
        }
        _ = writeln!(out, "{heading} {}", self.name);
        for clause in &self.clauses {
            _ = writeln!(out, "  {clause}");
        }
        for comment in &self.comments {
            _ = writeln!(out, "  // {}", one_line(comment));
        }
        if let Some(reason) = &self.obstacle {
            _ = writeln!(out, "  // Kept as text: {reason}");
        }
        if let Some(format) = &self.format {
            let margin = if self.obstacle.is_some() {
                "  // "
            } else {
                "  "
            };
            write_format(format, margin, out);
        }
    }
}

fn write_format(format: &str, margin: &str, out: &mut String) {
    let mut line = format!("{margin}format");
    let mut is_in_literal = false;
    for word in format.split(' ') {
        if line.len() + word.len() >= LINE_LENGTH && !is_in_literal {
            _ = writeln!(out, "{line}");
            line = format!("{margin} ");
        }
        line.push(' ');
        line.push_str(word);
        is_in_literal ^= word.matches('`').count() % 2 == 1;
    }
    _ = writeln!(out, "{line}");
}

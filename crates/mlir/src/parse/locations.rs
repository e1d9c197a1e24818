//! `loc(...)`.

use inreg_base::leading_number;
use inreg_ir::{Attr, AttrKind, Family, Location, LocationKind, Op, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Parsed, Parser};

/// The `loc(...)` after an op or an argument.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Trailing {
    #[default]
    Absent,
    Known(Attr),
    /// An alias, at this offset, that must be defined further on.
    Late(u32),
}

/// What gets the value of a late alias.
#[derive(Clone, Copy)]
pub(super) enum Located {
    Op(Op),
    Argument(Value),
}

pub(super) type LateLocation = (Located, u32);

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn trailing_location(&mut self) -> Parsed<Trailing> {
        if self.peek() != b'l' {
            return Ok(Trailing::Absent);
        }
        // This is how MLIR prints them all.
        if let Some([b'l', b'o', b'c', b'(', b'#', b'l', b'o', b'c', digits @ ..]) =
            self.rest().first_chunk::<16>()
            && let (number, length @ 1..8) = leading_number(*digits)
            && digits[0] != b'0'
            && digits[length] == b')'
            && let Some(attr) = self.aliases().numbered_location(number as usize)
            && self.cx.family(attr) == Family::Location
        {
            self.advance("loc(#loc)".len() + length);
            return Ok(Trailing::Known(attr));
        }
        self.any_trailing_location()
    }

    fn any_trailing_location(&mut self) -> Parsed<Trailing> {
        if !self.eat_word("loc") {
            return Ok(Trailing::Absent);
        }
        self.enclosed(b'(', b')', |p| {
            if p.peek() != b'#' {
                return p.location().map(Trailing::Known);
            }
            let start = p.offset();
            let name = p.peek_alias();
            let trailing = match p.aliases().lookup(name, u32::MAX) {
                Some(attr) => Trailing::Known(p.as_location(start, attr)?),
                None if name.has_dot => return p.location().map(Trailing::Known),
                None => Trailing::Late(start),
            };
            p.advance(name.text.len());
            Ok(trailing)
        })
    }

    /// Gives an op or an argument, which starts at `offset`, its location.
    #[inline]
    pub(super) fn locate(&mut self, target: Located, offset: u32, trailing: Trailing) {
        match (trailing, target) {
            (Trailing::Absent, _) => {}
            (Trailing::Late(alias), _) => self.late_locations.push((target, alias)),
            (Trailing::Known(attr), Located::Op(op)) => self.body.set_location(
                op,
                Location {
                    offset,
                    attr: Some(attr),
                },
            ),
            (Trailing::Known(attr), Located::Argument(value)) => {
                self.body.set_value_location(
                    value,
                    Location {
                        offset,
                        attr: Some(attr),
                    },
                );
            }
        }
    }

    /// Looks up the aliases that were used before they were defined.
    pub(super) fn settle_late_locations(&mut self) -> Parsed<()> {
        let end = self.offset();
        for (target, alias) in std::mem::take(&mut self.late_locations) {
            let attr = self.late_location(alias)?;
            let location = match target {
                Located::Op(op) => self.body.location(op),
                Located::Argument(value) => self.body.value_location(value),
            };
            self.locate(target, location.offset, Trailing::Known(attr));
        }
        self.seek(end);
        Ok(())
    }

    /// The location that the alias at an offset stands for, now that all are defined.
    pub(super) fn late_location(&mut self, alias: u32) -> Parsed<Attr> {
        self.seek(alias);
        match self.aliases().lookup(self.peek_alias(), u32::MAX) {
            Some(attr) => self.as_location(alias, attr),
            None => self.error("this location's alias is never defined"),
        }
    }

    #[inline]
    fn as_location(&self, offset: u32, attr: Attr) -> Parsed<Attr> {
        let is_location = self.cx.family(attr) == Family::Location
            || matches!(self.cx.attr(attr), AttrKind::Opaque { .. });
        if is_location {
            Ok(attr)
        } else {
            self.error_at(offset, "this is not a location")
        }
    }

    /// What is inside `loc(...)`.
    pub(super) fn location(&mut self) -> Parsed<Attr> {
        let cx = self.cx;
        let start = self.offset();
        let kind = match self.peek() {
            b'#' => {
                return self
                    .dialect_attr()
                    .and_then(|attr| self.as_location(start, attr));
            }
            b'"' => self.file_or_name()?,
            _ if self.eat_word("unknown") => return Ok(Attr::UNKNOWN_LOCATION),
            _ if self.eat_word("fused") => return self.nested(Self::fused),
            _ if self.eat_word("callsite") => self.nested(|p| {
                p.expect(b'(')?;
                let callee = p.location()?;
                p.expect_word("at")?;
                let caller = p.location()?;
                p.expect(b')')
                    .map(|()| LocationKind::CallSite { callee, caller })
            })?,
            _ => return self.expected("a location"),
        };
        Ok(cx.intern_attr(AttrKind::Location(kind)))
    }

    fn file_or_name(&mut self) -> Parsed<LocationKind<'static>> {
        let name = self.file_name()?;
        if self.peek() == b'(' {
            return self
                .nested(|p| p.enclosed(b'(', b')', Self::location))
                .map(|child| LocationKind::Named { name, child });
        } else if !self.eat(b':') {
            return Ok(LocationKind::Named {
                name,
                child: Attr::UNKNOWN_LOCATION,
            });
        }
        let line = self.integer()?;
        let column = if self.eat(b':') { self.integer()? } else { 0 };
        let mut end_line = line;
        let mut end_column = column;
        if self.eat_word("to") {
            end_line = if self.peek() == b':' {
                line
            } else {
                self.integer()?
            };
            self.expect(b':')?;
            end_column = self.integer()?;
        }
        Ok(LocationKind::File {
            file: name,
            line,
            column,
            end_line,
            end_column,
        })
    }

    /// Neighbouring locations are mostly in one file, and threads would queue to intern its name.
    fn file_name(&mut self) -> Parsed<inreg_ir::Name> {
        let text = self.string()?;
        if self.cx.bytes(self.last_file) != &*text {
            self.last_file = self.cx.name(text);
        }
        Ok(self.last_file)
    }

    /// As in MLIR, a fusion is flattened, and loses its unknown and repeated parts.
    fn fused(&mut self) -> Parsed<Attr> {
        let cx = self.cx;
        let mut parts = SmallVec::<[Attr; 4]>::new();
        let metadata = if self.peek() == b'<' {
            Some(self.enclosed(b'<', b'>', Self::attr)?)
        } else {
            None
        };
        self.list(b'[', b']', |p| {
            let part = p.location()?;
            match cx.attr(part) {
                AttrKind::Location(LocationKind::Fused {
                    metadata: same,
                    parts: inner,
                }) if same == metadata => {
                    parts.extend_from_slice(inner);
                }
                AttrKind::Location(LocationKind::Unknown) => {}
                _ => parts.push(part),
            }
            Ok(())
        })?;
        if parts.len() > 1 {
            let mut seen = FxHashSet::default();
            parts.retain(|part| seen.insert(*part));
        } else if parts.is_empty() {
            parts.push(Attr::UNKNOWN_LOCATION);
        }
        match (metadata, &parts[..]) {
            (None, &[only]) => Ok(only),
            _ => Ok(cx.intern_attr(AttrKind::Location(LocationKind::Fused {
                metadata,
                parts: &parts,
            }))),
        }
    }
}

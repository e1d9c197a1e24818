//! The names of a function's values and blocks, which share one namespace and may be used before
//! they are defined.

use inreg_base::NameKeys;
use inreg_ir::{Block, Location, Type, Value};
use rustc_hash::FxHashMap;

use super::{Reader, reset};
use crate::cursor::{Cursor, Ident, Result, Span, error_at};
use crate::prelude::redefinition;
use crate::spelling::{BlockText, Mention, Mentioned};

#[derive(Clone, Copy)]
enum Entity {
    Value(Value),
    Block(Block),
}

#[derive(Clone, Copy)]
struct Local {
    entity: Entity,
    is_defined: bool,
    /// Where it is defined, or else first used.
    offset: u32,
}

/// A name where it is defined. The span has the `%` of a value, and lacks the colon of a label.
pub(super) type Written<'s> = Option<(Ident<'s>, Span)>;

#[derive(Default)]
pub(super) struct Locals<'s> {
    /// Those whose number is below `dense_limit`, which all are unless the numbers have gaps.
    numbered: Vec<Option<Local>>,
    dense_limit: u32,
    sparse: FxHashMap<u32, Option<Local>>,
    keys: NameKeys<'s>,
    /// By key.
    named: Vec<Option<Local>>,
    next_number: u32,
    undefined: usize,
    pub(super) entry: Option<Block>,
    /// Whether the first block has been defined.
    has_block: bool,
}

impl<'s> Locals<'s> {
    /// Starts a function of `length` bytes.
    pub(super) fn start(&mut self, length: usize) {
        self.numbered.clear();
        reset(&mut self.sparse);
        self.keys.clear();
        self.named.clear();
        self.dense_limit = length as u32 / 4;
        self.next_number = 0;
        self.undefined = 0;
        self.entry = None;
        self.has_block = false;
    }

    #[inline(always)]
    fn slot(&mut self, ident: &Ident<'s>) -> &mut Option<Local> {
        match *ident {
            Ident::Number(number) if number < self.dense_limit => {
                if number as usize >= self.numbered.len() {
                    self.numbered.resize(number as usize + 16, None);
                }
                &mut self.numbered[number as usize]
            }
            Ident::Number(number) => self.sparse.entry(number).or_default(),
            Ident::Text(ref name) => {
                let key = self.keys.key(name);
                self.named.extend((key == self.named.len()).then_some(None));
                &mut self.named[key]
            }
        }
    }

    /// The name of a definition. One that has none, or the empty one, takes the next number.
    #[inline(always)]
    fn claim(&mut self, written: Option<Ident<'s>>, offset: usize) -> Result<Ident<'s>> {
        let written = written.filter(|ident| !ident.is_empty());
        let ident = written.unwrap_or(Ident::Number(self.next_number));
        if let Ident::Number(number) = ident {
            if number < self.next_number || number == u32::MAX {
                return Err(error_at(
                    offset,
                    format!("numbers must go up, and the next is %{}", self.next_number),
                ));
            }
            self.next_number = number + 1;
        }
        Ok(ident)
    }

    pub(super) fn block_named(&mut self, label: &Ident<'s>) -> Option<Block> {
        match self.slot(label).as_ref()?.entity {
            Entity::Block(block) => Some(block),
            Entity::Value(_) => None,
        }
    }

    /// Fails at the first use of a name that was never defined.
    pub(super) fn finish(&self, text: &[u8]) -> Result<()> {
        if self.undefined == 0 {
            return Ok(());
        }
        let all = self
            .numbered
            .iter()
            .chain(self.sparse.values())
            .chain(&self.named)
            .flatten();
        let offset = all
            .filter(|local| !local.is_defined)
            .map(|local| local.offset)
            .min()
            .expect("they were counted");
        Err(error_at(
            offset as usize,
            format!(
                "'%{}' is not defined",
                Cursor::new(text, offset as usize).ident()?
            ),
        ))
    }
}

impl<'s> Reader<'_, 's, '_> {
    /// Reads `%name` as a value.
    #[inline]
    pub(super) fn local(&mut self, ty: Type) -> Result<Value> {
        if let Some((number, length)) = self.cursor.peek_numeric_ident(1)
            && let Some(&Some(Local {
                entity: Entity::Value(value),
                ..
            })) = self.locals.numbered.get(number as usize)
            && self.body.ty(value) == ty
        {
            self.cursor.advance(length);
            return Ok(value);
        }
        self.any_local(ty)
    }

    #[inline(never)]
    fn any_local(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor.offset();
        let ident = self.cursor.ident()?;
        match self.locals.slot(&ident) {
            &mut Some(Local {
                entity: Entity::Value(value),
                is_defined,
                offset,
            }) => {
                if self.body.ty(value) != ty {
                    return Err(self.mismatch(
                        &ident,
                        (start, ty),
                        (offset, self.body.ty(value)),
                        is_defined,
                    ));
                }
                Ok(value)
            }
            Some(_) => Err(error_at(
                start,
                format!("'%{ident}' is a label, not a value"),
            )),
            vacant => {
                let value = self.body.new_value(
                    ty,
                    Location {
                        offset: start as u32,
                        attr: None,
                    },
                );
                *vacant = Some(Local {
                    entity: Entity::Value(value),
                    is_defined: false,
                    offset: start as u32,
                });
                self.locals.undefined += 1;
                Ok(value)
            }
        }
    }

    #[cold]
    fn mismatch(
        &self,
        ident: &Ident<'_>,
        used: (usize, Type),
        other: (u32, Type),
        is_defined: bool,
    ) -> inreg_base::Diagnostic {
        let verb = if is_defined { "defined" } else { "first used" };
        let message = format!(
            "'%{ident}' is used as {}, but is {verb} as {}",
            self.show(used.1),
            self.show(other.1)
        );
        error_at(used.0, message).with_note(other.0, format!("{verb} here"))
    }

    /// Defines a value. The caller must make it a result or an argument.
    #[inline(always)]
    pub(super) fn define(
        &mut self,
        written: Written<'s>,
        ty: Type,
        location: Location,
    ) -> Result<Value> {
        let offset = location.offset;
        let text = written.as_ref().map(|&(_, text)| text);
        let ident = self
            .locals
            .claim(written.map(|(ident, _)| ident), offset as usize)?;
        let slot = self.locals.slot(&ident);
        let earlier = *slot;
        let value = match earlier {
            None => self.body.new_value(ty, location),
            Some(Local {
                is_defined: true,
                offset: first,
                ..
            }) => {
                return Err(redefinition(format!("%{ident}"), first, offset));
            }
            Some(Local {
                entity: Entity::Value(value),
                ..
            }) => value,
            Some(used) => {
                return Err(error_at(
                    used.offset as usize,
                    format!("'%{ident}' is a value, not a label"),
                ));
            }
        };
        *slot = Some(Local {
            entity: Entity::Value(value),
            is_defined: true,
            offset,
        });
        if let Some(used) = earlier {
            if self.body.ty(value) != ty {
                return Err(self.mismatch(
                    &ident,
                    (used.offset as usize, self.body.ty(value)),
                    (offset, ty),
                    true,
                ));
            }
            self.body.set_value_location(value, location);
            self.locals.undefined -= 1;
        }
        match (ident, text) {
            (Ident::Number(_), Some(text)) => self.spelling.mentions.push(Mention {
                text,
                what: Mentioned::Definition(value),
            }),
            (Ident::Number(_), None) => {}
            (Ident::Text(name), _) => self.names.set_value(value, &name),
        }
        Ok(value)
    }

    /// Reads `%name` as a block.
    #[inline]
    pub(super) fn block_reference(&mut self) -> Result<Block> {
        if self.cursor.peek() != b'%' {
            return Err(self.cursor.expected("the name of a block"));
        }
        let start = self.cursor.offset();
        let ident = self.cursor.ident()?;
        let block = match self.locals.slot(&ident) {
            &mut Some(Local {
                entity: Entity::Block(block),
                ..
            }) => block,
            Some(_) => {
                return Err(error_at(
                    start,
                    format!("'%{ident}' is a value, not a label"),
                ));
            }
            vacant => {
                let block = self.body.new_block();
                *vacant = Some(Local {
                    entity: Entity::Block(block),
                    is_defined: false,
                    offset: start as u32,
                });
                self.locals.undefined += 1;
                block
            }
        };
        if matches!(ident, Ident::Number(_)) {
            let text = Span::new(start, self.cursor.last_end());
            self.spelling.mentions.push(Mention {
                text,
                what: Mentioned::Block(block),
            });
        }
        Ok(block)
    }

    /// Defines the block that starts at `offset`, with the text of its label's line. The first is
    /// made already.
    pub(super) fn define_block(
        &mut self,
        written: Written<'s>,
        offset: usize,
        line: Span,
    ) -> Result<Block> {
        let label = written
            .as_ref()
            .map_or_else(Span::default, |&(_, text)| text);
        let ident = self.locals.claim(written.map(|(ident, _)| ident), offset)?;
        let entry = self.locals.entry.filter(|_| !self.locals.has_block);
        let slot = self.locals.slot(&ident);
        let earlier = *slot;
        let block = match earlier {
            None => entry.unwrap_or_else(|| self.body.new_block()),
            Some(Local {
                is_defined: true,
                offset: first,
                ..
            }) => {
                return Err(redefinition(format!("%{ident}"), first, offset as u32));
            }
            Some(Local {
                entity: Entity::Block(block),
                ..
            }) => block,
            Some(used) => {
                return Err(error_at(
                    used.offset as usize,
                    format!("'%{ident}' is a label, not a value"),
                ));
            }
        };
        *slot = Some(Local {
            entity: Entity::Block(block),
            is_defined: true,
            offset: offset as u32,
        });
        self.locals.undefined -= usize::from(earlier.is_some());
        self.locals.has_block = true;
        match ident {
            Ident::Number(number) => self.spelling.block_numbers.push((number, block)),
            Ident::Text(name) => self.names.set_block(block, &name),
        }
        self.spelling
            .blocks
            .grow(self.body.block_count(), BlockText::default());
        self.spelling.blocks[block] = BlockText {
            line,
            label,
            was_read: true,
        };
        Ok(block)
    }
}

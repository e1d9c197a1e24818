//! What `%value` and `^block` mean.
//!
//! A value is visible in the region that defines it and in those nested inside. A block is visible
//! only in its own region. Both may be used before they are defined.

use inreg_base::{Diagnostic, Id, IdMap, NameKeys, define_id, leading_number};
use inreg_ir::{Block, Location, Type, Value};
use rustc_hash::FxHashMap;

use super::cursor::is_suffix_byte;
use super::{Parsed, Parser};

define_id! {
    /// A name. The usual ones, `%7` and `^bb7`, get even ids straight from their number, with no
    /// hashing.
    pub(super) struct Key
}

/// Larger numbers are hashed like any name, so that tables by key stay small.
const MAX_DIGITS: usize = 6;

/// A value as the text names it, such as `%x` or `%7#1`.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub(super) key: Key,
    pub(super) index: u32,
    /// Where the name starts.
    pub offset: u32,
}

impl Use {
    /// Whether two uses name the same value.
    pub fn is_same(self, other: Use) -> bool {
        (self.key, self.index) == (other.key, other.index)
    }
}

/// The consecutive values that one name stands for.
#[derive(Clone, Copy)]
struct Binding {
    first: Value,
    count: u32,
    offset: u32,
}

#[derive(Clone, Copy)]
struct Label {
    block: Block,
    region_depth: u32,
    /// Where it was first used, until it is defined.
    pending: Option<u32>,
}

#[derive(Default)]
pub(super) struct Names<'s> {
    /// Gives the odd keys.
    keys: NameKeys<'s>,
    values: IdMap<Key, Binding>,
    /// The names that the open regions have bound, in order.
    bound: Vec<Key>,
    /// Stand-ins for values that were used and are not yet defined.
    forward: FxHashMap<(Key, u32), (Value, Use)>,
    has_replaced: bool,
    labels: IdMap<Key, Label>,
    /// The labels of the open regions, each with the one that it hides.
    hidden_labels: Vec<(Key, Option<Label>)>,
}

/// Where a region's names start in [`Names`].
#[derive(Default)]
pub(super) struct Scope {
    values: usize,
    labels: usize,
}

impl<'s> Parser<'s, '_> {
    /// Reads a name that starts with `sigil`. `prefix` is what usually comes before its number.
    #[inline(always)]
    fn key(&mut self, sigil: u8, prefix: &str, what: &str) -> Parsed<Key> {
        let found = if self.peek() == sigil {
            self.key_at(self.at, prefix)
        } else {
            None
        };
        let Some((key, end)) = found else {
            return self.expected(what);
        };
        self.advance(end - self.at);
        Ok(key)
    }

    /// The name after the sigil at `at`, and where it ends.
    #[inline(always)]
    pub(super) fn key_at(&mut self, at: usize, prefix: &str) -> Option<(Key, usize)> {
        let start = at + 1 + prefix.len();
        if let Some(&digits) = self.text.get(start..).and_then(<[u8]>::first_chunk)
            && self.has_str_at(at + 1, prefix)
        {
            let (number, length) = leading_number(digits);
            let end = start + length;
            let is_whole = prefix.is_empty() || !is_suffix_byte(self.byte_at(end));
            if is_whole
                && (length == 1 || ((2..=MAX_DIGITS).contains(&length) && digits[0] != b'0'))
            {
                return Some((Key::new(2 * number as usize), end));
            }
        }
        self.other_key_at(at, prefix)
    }

    fn other_key_at(&mut self, at: usize, prefix: &str) -> Option<(Key, usize)> {
        let name = Some(self.suffix_at(at)).filter(|name| !name.is_empty())?;
        // A usual name comes here if it is at the very end of the text.
        let is_usual = |digits: &&[u8]| match digits {
            [] | [b'0', _, ..] => false,
            _ => digits.len() <= MAX_DIGITS && digits.iter().all(u8::is_ascii_digit),
        };
        let unprefixed = self
            .has_str_at(at + 1, prefix)
            .then(|| &name[prefix.len()..]);
        let key = match unprefixed.filter(is_usual) {
            Some(digits) => {
                2 * digits
                    .iter()
                    .fold(0, |number, digit| 10 * number + usize::from(digit - b'0'))
            }
            None => 2 * self.names.keys.key(&name.into()) + 1,
        };
        Some((Key::new(key), at + 1 + name.len()))
    }

    /// The first value that a name stands for, if it is visible here.
    pub(super) fn bound_value(&self, key: Key) -> Option<Value> {
        Some(self.names.values.get(key)?.first)
    }

    /// The names that have been bound since a scope was opened.
    pub(super) fn bound_since(&self, scope: &Scope) -> &[Key] {
        &self.names.bound[scope.values..]
    }

    /// Which of the values that a name stands for `value` is.
    pub(super) fn index_in_binding(&self, key: Key, value: Value) -> Option<u32> {
        let binding = self.names.values.get(key)?;
        u32::try_from(value.index().checked_sub(binding.first.index())?)
            .ok()
            .filter(|&index| index < binding.count)
    }

    /// The name that starts at `offset`, for a message.
    fn name_at(&mut self, offset: u32) -> String {
        self.seek(offset);
        String::from_utf8_lossy(&self.rest()[..1 + self.peek_suffix().len()]).into_owned()
    }

    /// Reads the name of a value that is being defined.
    #[inline]
    pub fn value_name(&mut self) -> Parsed<Use> {
        Ok(Use {
            offset: self.offset(),
            key: self.key(b'%', "", "a value, such as %x")?,
            index: 0,
        })
    }

    /// Reads a use of a value.
    #[inline]
    pub fn value(&mut self) -> Parsed<Use> {
        let mut value = self.value_name()?;
        if self.peek() == b'#' && self.byte_at(self.at + 1).is_ascii_digit() {
            self.at += 1;
            value.index = self.integer()?;
        }
        Ok(value)
    }

    /// Reads any number of uses, with commas between them.
    #[inline]
    pub fn values(&mut self, uses: &mut Vec<Use>) -> Parsed<()> {
        if self.peek() == b'%' {
            self.commas(|p| p.value().map(|value| uses.push(value)))
        } else {
            Ok(())
        }
    }

    /// The value that a use names, which must have type `ty`.
    #[inline]
    pub fn resolve(&mut self, used: Use, ty: Type) -> Parsed<Value> {
        match self.names.values.get(used.key) {
            Some(binding) if used.index < binding.count => {
                let value = Value::new(binding.first.index() + used.index as usize);
                if self.body.ty(value) == ty {
                    Ok(value)
                } else {
                    self.reconcile(used, ty, value, binding.offset)
                }
            }
            Some(Binding { count, .. }) => {
                let name = self.name_at(used.offset);
                self.error_at(
                    used.offset,
                    format!("{name} stands for only {count} value(s)"),
                )
            }
            None => self.forward_reference(used, ty),
        }
    }

    fn forward_reference(&mut self, used: Use, ty: Type) -> Parsed<Value> {
        let stand_in = || {
            (
                self.body.new_value(
                    ty,
                    Location {
                        offset: used.offset,
                        attr: None,
                    },
                ),
                used,
            )
        };
        let (value, first) = *self
            .names
            .forward
            .entry((used.key, used.index))
            .or_insert_with(stand_in);
        if self.body.ty(value) == ty {
            Ok(value)
        } else {
            self.reconcile(used, ty, value, first.offset)
        }
    }

    /// A use disagrees with its value about the type. That is an error unless one of the two
    /// belongs to
    /// an op that is kept as text: its results get their types from the first uses that spell one.
    #[cold]
    fn reconcile(
        &mut self,
        used: Use,
        wanted: Type,
        value: Value,
        elsewhere: u32,
    ) -> Parsed<Value> {
        let unknown = self.unknown_type();
        if self.body.ty(value) == unknown {
            self.body.set_type(value, wanted);
        }
        if wanted == unknown || wanted == self.body.ty(value) {
            return Ok(value);
        }
        let wanted = self.cx.show_type(wanted);
        let actual = self.cx.show_type(self.body.ty(value));
        let message = format!(
            "{} is used as {wanted}, but it is {actual}",
            self.name_at(used.offset)
        );
        Err(Diagnostic::new(used.offset, message)
            .with_note(elsewhere, format!("it is {actual} here")))
    }

    /// Lets a name stand for `count` consecutive values.
    #[inline]
    pub(super) fn bind(&mut self, name: Use, first: Value, count: u32) -> Parsed<()> {
        if let Some(earlier) = self.names.values.insert(
            name.key,
            Binding {
                first,
                count,
                offset: name.offset,
            },
        ) {
            let error = Diagnostic::new(
                name.offset,
                format!("{} is defined twice", self.name_at(name.offset)),
            );
            return Err(error.with_note(earlier.offset, "first defined here"));
        }
        self.names.bound.push(name.key);
        for index in 0..if self.names.forward.is_empty() {
            0
        } else {
            count
        } {
            if let Some((stand_in, used)) = self.names.forward.remove(&(name.key, index)) {
                let value = self.resolve(used, self.body.ty(stand_in))?;
                self.body.replace_later(stand_in, value);
                self.names.has_replaced = true;
            }
        }
        Ok(())
    }

    /// Reads a use of a block of the current region.
    pub fn block_use(&mut self) -> Parsed<Block> {
        let offset = self.offset();
        let key = self.key(b'^', "bb", "a block, such as ^bb1")?;
        Ok(self.block_named(key, offset))
    }

    pub(super) fn block_named(&mut self, key: Key, offset: u32) -> Block {
        self.label(key, offset, None).block
    }

    /// Reads the name of a block that is being defined. It names `entry`, if that is given.
    pub(super) fn block_definition(&mut self, entry: Option<Block>) -> Parsed<Block> {
        let offset = self.offset();
        let key = self.key(b'^', "bb", "a block, such as ^bb1")?;
        let label = self.label(key, offset, entry);
        if label.pending.is_none() {
            let name = self.name_at(offset);
            return self.error_at(offset, format!("{name} is defined twice"));
        }
        self.names.labels.insert(
            key,
            Label {
                pending: None,
                ..label
            },
        );
        Ok(label.block)
    }

    fn label(&mut self, key: Key, offset: u32, block: Option<Block>) -> Label {
        let region_depth = self.region_depth;
        self.names
            .labels
            .get(key)
            .filter(|label| label.region_depth == region_depth)
            .unwrap_or_else(|| {
                let label = Label {
                    block: block.unwrap_or_else(|| self.body.new_block()),
                    region_depth,
                    pending: Some(offset),
                };
                self.names
                    .hidden_labels
                    .push((key, self.names.labels.insert(key, label)));
                label
            })
    }

    pub(super) fn open_scope(&self) -> Scope {
        Scope {
            values: self.names.bound.len(),
            labels: self.names.hidden_labels.len(),
        }
    }

    pub(super) fn close_scope(&mut self, scope: Scope) -> Parsed<()> {
        let Names {
            values,
            bound,
            labels,
            hidden_labels,
            ..
        } = &mut self.names;
        bound
            .drain(scope.values..)
            .for_each(|key| _ = values.remove(key));
        let restore = |(key, hidden)| match hidden {
            Some(hidden) => labels.insert(key, hidden),
            None => labels.remove(key),
        };
        let Some(offset) = hidden_labels
            .drain(scope.labels..)
            .filter_map(restore)
            .filter_map(|label| label.pending)
            .min()
        else {
            return Ok(());
        };
        let name = self.name_at(offset);
        self.error_at(offset, format!("{name} is not defined in this region"))
    }

    /// Ends the outermost scope. Every name that was used must have been defined.
    pub(super) fn settle_names(&mut self) -> Parsed<()> {
        self.close_scope(Scope::default())?;
        if let Some(offset) = self
            .names
            .forward
            .values()
            .map(|(_, used)| used.offset)
            .min()
        {
            let name = self.name_at(offset);
            return self.error_at(offset, format!("{name} is not defined"));
        }
        if std::mem::take(&mut self.names.has_replaced) {
            self.body.refresh_all();
        }
        self.names.keys.clear();
        Ok(())
    }
}

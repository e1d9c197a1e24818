//! A function as the analyses see it: a tree of [scopes], and a list of accesses to memory.
//!
//! A model is read in one walk and holds no borrow of the body, so a pass may change the body while
//! it consults the model. The model goes on describing the function as it was.

mod accesses;
pub(crate) mod address;
mod blocks;
mod build;
mod integers;
pub(crate) mod linear;
mod loops;
mod maps;
pub(crate) mod scopes;
pub(crate) mod vars;

use std::ops::Index;

use inreg_analysis::{Aliases, Origin, Pointer};
use inreg_base::{IdMap, IdVec};
use inreg_ir::{Block, Body, Dominance, Op, Value};

pub(crate) use self::accesses::PlainAccess;
use self::address::{Address, AddressInfo};

pub(crate) use self::loops::MOST_TRIPS;
use self::scopes::{Position, Scope, Scopes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Read,
    Write,
}

/// Some memory, at a point of the function. There need not be an access there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) scope: Scope,
    pub(crate) position: Position,
    /// The same point for the alias analysis, or a later one.
    pub(crate) time: inreg_analysis::Position,
    pub(crate) pointer: Pointer,
    /// `None` for any part of what the pointer points into.
    pub(crate) address: Option<Address>,
}

/// One way in which an op touches memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub(crate) op: Op,
    pub(crate) mode: Mode,
    pub(crate) site: Site,
    /// Present, as the site's address is, just if the op is a plain load or store.
    pub(crate) transfer: Option<Transfer>,
    /// How many ops before it may end the program or never finish.
    pub(crate) stops_before: u32,
}

/// The parts of a plain load or store.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub(crate) address: Address,
    /// What is loaded or stored.
    pub(crate) value: Value,
}

impl Access {
    /// The parts of an access that is known to be a load or a store.
    pub(crate) fn plain(&self) -> Transfer {
        self.transfer.expect("the access is a load or a store")
    }
}

#[derive(Default)]
pub(crate) struct Model {
    pub(crate) scopes: Scopes,
    /// By position.
    pub(crate) accesses: Vec<Access>,
    /// The ops that may end the program or never finish.
    pub(crate) stops: Vec<Op>,
    aliases: Option<Aliases>,
    pub(crate) dominance: Dominance,
    addresses: IdVec<Address, AddressInfo>,
    block_scopes: IdMap<Block, Scope>,
    /// The scope of each op that allocates.
    allocations: IdMap<Op, Scope>,
    /// The integers that addresses and conditions are made of.
    followed: IdMap<Value, ()>,
}

impl Index<Position> for Model {
    type Output = Access;

    fn index(&self, position: Position) -> &Access {
        &self.accesses[position as usize]
    }
}

impl Index<Address> for Model {
    type Output = AddressInfo;

    fn index(&self, address: Address) -> &AddressInfo {
        &self.addresses[address]
    }
}

impl Model {
    pub(crate) fn aliases(&self) -> &Aliases {
        self.aliases.as_ref().expect("the model has been read")
    }

    /// The scope of a block, unless the block cannot be reached.
    pub(crate) fn scope_of(&self, block: Block) -> Option<Scope> {
        self.block_scopes.get(block)
    }

    /// The accesses in a scope, in order.
    pub(crate) fn accesses_in(&self, scope: Scope) -> &[Access] {
        let range = &self.scopes[scope].accesses;
        &self.accesses[range.start as usize..range.end as usize]
    }

    /// The scope in which a pointer's object is allocated, if the function allocates it.
    pub(crate) fn allocation_scope(&self, pointer: Pointer) -> Option<Scope> {
        match self.aliases().origin(pointer) {
            Origin::Heap(op) | Origin::Stack(op) => self.allocations.get(op),
            _ => None,
        }
    }

    /// The scope in which a value is defined.
    pub(crate) fn home_of(&self, body: &Body<'_>, value: Value) -> Scope {
        body.defining_block(value)
            .and_then(|block| self.block_scopes.get(block))
            .unwrap_or(Scope::ROOT)
    }

    /// Whether the model might be sharper if it knew more about a value.
    pub(crate) fn depends_on(&self, body: &Body<'_>, value: Value) -> bool {
        self.followed.contains(value) || inreg_analysis::is_memref(body, value)
    }

    /// The plain loads or stores, in order.
    pub(crate) fn transfers(&self, mode: Mode) -> impl Iterator<Item = &Access> {
        self.accesses
            .iter()
            .filter(move |access| access.mode == mode && access.transfer.is_some())
    }

    /// The same memory as `site`, just before the op that `scope` belongs to.
    pub(crate) fn before(&self, scope: Scope, site: Site) -> Site {
        Site {
            scope: self.scopes.outside(scope),
            position: self.scopes[scope].alternatives.start,
            ..site
        }
    }
}

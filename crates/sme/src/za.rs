//! The tiles of the ZA array, and how they overlap.
//!
//! With elements of E bytes there are E tiles, and row r of tile t is row r * E + t of ZA. The
//! pattern repeats every 16 rows, so 16 bits say which rows a tile has. Two tiles are either
//! disjoint, or one holds the other.

use std::fmt;

/// How many rows of ZA there are for each unit of `vscale`.
pub(crate) const ROWS: u32 = 16;

/// The bytes in an element of a tile: 1, 2, 4, 8 or 16. It is also the number of such tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Width(pub(crate) u8);

impl Width {
    pub(crate) const BYTE: Width = Width(1);
    pub(crate) const QUAD: Width = Width(16);

    /// The rows of a tile for each unit of `vscale`, which is also its share of ZA in sixteenths.
    pub(crate) fn rows(self) -> u32 {
        ROWS / u32::from(self.0)
    }

    pub(crate) fn tiles(self) -> impl Iterator<Item = Tile> {
        (0..self.0).map(move |number| Tile {
            width: self,
            number,
        })
    }

    /// The position among the widths, from the narrowest.
    pub(crate) fn rank(self) -> usize {
        self.0.trailing_zeros() as usize
    }
}

/// A tile, such as `za3.s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tile {
    pub(crate) width: Width,
    pub(crate) number: u8,
}

impl Tile {
    /// A bit for each of the first 16 rows of ZA that it has.
    pub(crate) fn mask(self) -> u16 {
        [0xffff, 0x5555, 0x1111, 0x0101, 0x0001][self.width.rank()] << self.number
    }

    /// The tile of twice the size that holds this one.
    fn parent(self) -> Option<Tile> {
        let count = self.width.0 / 2;
        (count > 0).then(|| Tile {
            width: Width(count),
            number: self.number % count,
        })
    }

    /// A tile that has none of the rows `taken`. It comes from the smallest gap, so that larger
    /// gaps stay whole.
    pub(crate) fn best_fit(width: Width, taken: u16) -> Option<Tile> {
        let is_free = |tile: &Tile| tile.mask() & taken == 0;
        let gap = |&tile: &Tile| {
            std::iter::successors(Some(tile), |tile| tile.parent())
                .take_while(is_free)
                .count()
        };
        width.tiles().filter(is_free).min_by_key(gap)
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "za{}.{}",
            self.number,
            ['b', 'h', 's', 'd', 'q'][self.width.rank()]
        )
    }
}

//! The README's chart of how much faster inreg is.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const WIDTH: i32 = 720;
const LEFT: i32 = 190;
const LONGEST_BAR: f64 = 330.0;
const BAR_HEIGHT: i32 = 17;
const ROW_HEIGHT: i32 = 48;

/// One race, and by how many times inreg won it.
pub(crate) struct Row {
    pub(crate) title: String,
    pub(crate) elapsed: f64,
    pub(crate) processor: f64,
}

pub(crate) fn draw(path: &Path, rows: &[Row]) -> Result<()> {
    let height = ROW_HEIGHT * (rows.len() as i32 + 1);
    let area = SVGBackend::new(path, (WIDTH as u32, height as u32)).into_drawing_area();
    let write = |text: &str, side: HPos, at: (i32, i32)| {
        area.draw_text(
            text,
            &TextStyle::from(("sans-serif", 17)).pos(Pos::new(side, VPos::Center)),
            at,
        )
    };
    let scale = LONGEST_BAR
        / rows
            .iter()
            .map(|row| row.elapsed.max(row.processor))
            .fold(1.0, f64::max);
    area.fill(&WHITE)?;
    write(
        "Times faster than mlir-opt and opt 22",
        HPos::Left,
        (LEFT, ROW_HEIGHT / 2),
    )?;
    for (row, top) in rows.iter().zip((ROW_HEIGHT..).step_by(ROW_HEIGHT as usize)) {
        write(&row.title, HPos::Right, (LEFT - 10, top + BAR_HEIGHT))?;
        for (ratio, meaning, colour, top) in [
            (row.elapsed, "elapsed", RGBColor(31, 95, 160), top),
            (
                row.processor,
                "in processor time",
                RGBColor(158, 196, 228),
                top + BAR_HEIGHT,
            ),
        ] {
            let right = LEFT + (ratio * scale) as i32;
            area.draw(&Rectangle::new(
                [(LEFT, top), (right, top + BAR_HEIGHT)],
                colour.filled(),
            ))?;
            write(
                &format!("{ratio:.1}x {meaning}"),
                HPos::Left,
                (right + 6, top + BAR_HEIGHT / 2),
            )?;
        }
    }
    Ok(area.present()?)
}

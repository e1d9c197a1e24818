//! The built-in ops whose `role` clauses say all that they do with slots.

use inreg_dialects::{fir, gpu, hlfir, omp};
use inreg_ir::Context;
use inreg_slots::{Interfaces, RoleFamily};

/// They are listed by their roles, so that no declaration is compiled at start-up.
pub(super) fn register(cx: &mut Context) {
    Interfaces::add_role_family(cx, RoleFamily::Allocation, &[fir::ALLOCA]);
    Interfaces::add_role_family(
        cx,
        RoleFamily::Access,
        &[fir::LOAD, fir::STORE, hlfir::ASSIGN],
    );
    Interfaces::add_role_family(cx, RoleFamily::Alias, &[fir::DECLARE, hlfir::DECLARE]);
    Interfaces::add_role_family(
        cx,
        RoleFamily::Field,
        &[fir::COORDINATE_OF, fir::ARRAY_COOR, hlfir::DESIGNATE],
    );
    let with_regions = [
        fir::IF,
        fir::DO_LOOP,
        fir::ITERATE_WHILE,
        fir::DO_CONCURRENT,
        fir::DO_CONCURRENT_LOOP,
        gpu::LAUNCH,
        omp::PARALLEL,
        omp::TEAMS,
        omp::DISTRIBUTE,
        omp::WSLOOP,
        omp::SIMD,
        omp::LOOP,
        omp::LOOP_NEST,
        omp::SECTIONS,
        omp::SECTION,
        omp::SINGLE,
        omp::MASTER,
        omp::MASKED,
        omp::CRITICAL,
        omp::ORDERED_REGION,
        omp::TASKGROUP,
        omp::TARGET_DATA,
    ];
    Interfaces::add_role_family(cx, RoleFamily::Regions, &with_regions);
}

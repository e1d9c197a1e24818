//! Bufferization, on generated programs. `SEEDS=1000..5000` in the environment tries others.

use inreg_testkit::{TENSORS, test_whole_programs};

fn test(passes: &str, seeds: std::ops::Range<u64>) {
    let chosen = std::env::var("SEEDS").ok().map(|text| {
        let (first, end) = text.split_once("..").expect("SEEDS is a range");
        first.parse().unwrap()..end.parse().unwrap()
    });
    test_whole_programs(TENSORS, chosen.unwrap_or(seeds), &passes.parse().unwrap())
        .unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn bufferized_programs_print_the_same_and_free_everything() {
    test("one-shot-bufferize", 0..100);
}

#[test]
fn fusion_keeps_that_so() {
    test("linalg-fuse-elementwise-ops,one-shot-bufferize", 200..260);
}

#[test]
fn so_do_dynamic_layouts_at_function_boundaries() {
    let passes = "one-shot-bufferize{function-boundary-type-conversion=fully-dynamic-layout-map}"
        .parse()
        .unwrap();
    let mut judged = 0;
    for seed in 300..350 {
        match test_whole_programs(TENSORS, seed..seed + 1, &passes) {
            Ok(_) => judged += 1,
            Err(failure) => assert!(
                failure.to_string().contains("a call through a value"),
                "{failure}"
            ),
        }
    }
    assert!(judged >= 25, "only {judged} programs were bufferized");
}

#[test]
fn other_passes_before_and_after_keep_that_so() {
    test(
        "promote,one-shot-bufferize,promote,convert-linalg-to-loops",
        100..130,
    );
}

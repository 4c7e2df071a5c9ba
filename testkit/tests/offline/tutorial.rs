//! The tutorial's test fails as its page shows. `scripts/packages tutorial` follows the whole page.

use keyq_testkit::code_blocks;

#[allow(dead_code, reason = "it has the program's `main`")]
mod program {
    include!("tutorial.rs.in");
}

#[test]
fn the_tutorial_finds_its_bug_and_prints_the_report_on_its_page() {
    let blocks = |language| code_blocks("docs/tutorial.md", language);
    let on_the_page = blocks("rust").concat().replace("#[test]\n", "pub ");
    assert_eq!(include_str!("tutorial.rs.in"), on_the_page, "copy the page's code into that file");
    let report = std::panic::catch_unwind(program::each_step_is_recorded_once).unwrap_err();
    assert_eq!(report.downcast_ref::<String>().unwrap(), blocks("text")[0].trim_end());
}

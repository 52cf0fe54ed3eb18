//! The standard library and the toolchain, with their tests, must type-check.

mod support;

#[test]
fn std_and_cmd_are_valid() {
    support::on_big_stack(|| {
        let packages = support::check_listed(&["-test", "std", "cmd"], |_, _| {});
        assert!(packages["runtime"].lookup("g".into()).is_some());
    });
}

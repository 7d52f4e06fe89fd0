//! Compiles the Rust examples of each page. `tests/tests/docs.rs` fails if a page with one is not here.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        // With `concat!`, an example's own `include_str!` starts here, as in a host's `src/`.
        #[cfg(doctest)]
        #[doc = concat!(include_str!(concat!("../../../", $path)))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    tutorial "docs/tutorial.md"
    server "docs/how-to/server.md"
    command_line_tool "docs/how-to/command-line-tool.md"
    migrate "docs/how-to/migrate.md"
    recipes "docs/how-to/recipes.md"
    requests "docs/operators/requests.md"
    reviewing "docs/reviewing.md"
    survey "docs/survey.md"
    tallies "docs/tallies.md"
    tracing "docs/operators/tracing.md"
}

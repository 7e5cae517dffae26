//! Lets the extension take Python's symbols from the interpreter that loads it, as macOS needs.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}

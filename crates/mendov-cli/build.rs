//! Marks the validation tests as ignored unless `MENDOV_DATA` names their data.

fn main() {
    println!("cargo::rerun-if-env-changed=MENDOV_DATA");
    println!("cargo::rustc-check-cfg=cfg(has_data)");
    if std::env::var_os("MENDOV_DATA").is_some() {
        println!("cargo::rustc-cfg=has_data");
    }
}
